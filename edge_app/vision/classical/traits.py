"""How much a group of pieces looks like a word. The rules only pass or fail it; these traits rank it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_app.vision.letters import BOTTOM, INK_Y, LEFT, RIGHT, STROKE, STROKE_DEVIATION, TOP, Pieces
from edge_app.vision.words import COUNT, FIRST, Words

Doubles = NDArray[np.float64]

WEIGHTS = {
    "constant": -5.73,
    "letters": 3.42,
    "lone_letter": -2.08,
    "two_letters": -0.72,
    "height": 0.81,
    "stroke_deviation": -1.28,
    "thinness": 0.08,
    "odd_aspect": -0.47,
    "bars": -1.48,
    "recovered": 0.14,
    "letters_fill_height": 1.50,
    "uneven_heights": -3.77,
    "uneven_strokes": -1.42,
    "uneven_baseline": -2.69,
    "uneven_ink": -3.42,
    "contrast": 0.34,
    "clutter_above_and_below": -1.27,
    "clutter_at_busier_end": -1.26,
    "clutter_at_calmer_end": -1.27,
    "cut_by_frame": -0.35,
}
"""A logistic regression, as `scripts.calibrate_detectors` prints it."""
_PLENTY_OF_LETTERS, _CLEAR_HEIGHT_PX = 8, 24
_USUAL_ASPECT = 0.7
_NOISE_GREY_LEVELS = 2.0


class Sums(NamedTuple):
    """Integral images of the luma and of its square."""

    levels: Doubles
    squares: Doubles

    def deviation(self, left: Doubles, top: Doubles, right: Doubles, bottom: Doubles) -> Doubles:
        """Of the grey levels in each box, or in the nearest pixels where it leaves the picture."""
        rows, columns = self.levels.shape
        x0, y0 = left.clip(0, columns - 2).astype(int), top.clip(0, rows - 2).astype(int)
        x1, y1 = right.clip(x0 + 1, columns - 1).astype(int), bottom.clip(y0 + 1, rows - 1).astype(int)
        mean, square = ((t[y1, x1] - t[y0, x1] - t[y1, x0] + t[y0, x0]) / ((x1 - x0) * (y1 - y0)) for t in self)
        return _deviation(mean, square)


def _deviation(mean: Doubles, mean_square: Doubles) -> Doubles:
    return np.asarray(np.sqrt(np.maximum(mean_square - mean * mean, 0)))


def measure(words: Words, members: Pieces, is_letter: NDArray[np.bool_], sums: Sums) -> Doubles:
    """One row for each word, in the order of `WEIGHTS`."""
    (left, top, width, height), count = words[:, :4].T, words[:, COUNT]
    right, bottom, first, end = left + width, top + height, words[:, FIRST].astype(int), words[:, FIRST] + count

    def mean(values: NDArray[np.generic]) -> Doubles:
        running = np.concatenate([[0.0], values.cumsum()])
        return np.asarray((running[end.astype(int)] - running[first]) / count)

    def spread(values: Doubles) -> Doubles:
        return _deviation(mean(values), mean(values * values))

    widths, heights = members[:, RIGHT] - members[:, LEFT], members[:, BOTTOM] - members[:, TOP]
    strokes = members[:, STROKE]
    letter_height, stroke = mean(heights), mean(strokes)
    contrast = sums.deviation(left, top, right, bottom) + _NOISE_GREY_LEVELS
    band, reach = 1 + 0.15 * height, 1 + 0.3 * height
    above, below = (
        sums.deviation(left, top - band, right, top - 1),
        sums.deviation(left, bottom + 1, right, bottom + band),
    )
    before, after = (
        sums.deviation(left - reach, top, left - 1, bottom),
        sums.deviation(right + 1, top, right + reach, bottom),
    )
    rows, columns = sums.levels.shape
    traits = {
        "constant": np.ones(len(words)),
        "letters": np.log(np.minimum(count, _PLENTY_OF_LETTERS)),
        "lone_letter": count == 1,
        "two_letters": count == 2,
        "height": np.log(np.minimum(height, _CLEAR_HEIGHT_PX)),
        "stroke_deviation": np.minimum(mean(members[:, STROKE_DEVIATION] / strokes), 1),
        "thinness": np.log(letter_height / stroke),
        "odd_aspect": np.abs(np.log(mean(widths) / letter_height / _USUAL_ASPECT)),
        "bars": mean(widths < 2 * strokes),  # a fence is a row of perfect letters I
        "recovered": mean(~is_letter),
        "letters_fill_height": letter_height / height,
        "uneven_heights": spread(heights) / letter_height,
        "uneven_strokes": spread(strokes) / stroke,
        "uneven_baseline": spread(members[:, BOTTOM]) / letter_height,
        "uneven_ink": np.minimum(spread(members[:, INK_Y]) / contrast, 1),
        "contrast": np.log(contrast),
        "clutter_above_and_below": np.minimum((above + below) / contrast, 3),
        "clutter_at_busier_end": np.minimum(np.maximum(before, after) / contrast, 1.5),  # a part of a longer word
        "clutter_at_calmer_end": np.minimum(np.minimum(before, after) / contrast, 1.5),
        "cut_by_frame": (left < 2) | (top < 2) | (right > columns - 3) | (bottom > rows - 3),
    }
    return np.column_stack([traits[name] for name in WEIGHTS])


def log_odds(traits: Doubles) -> Doubles:
    """That each word's box is a true word's."""
    return np.asarray((traits * list(WEIGHTS.values())).sum(1))
