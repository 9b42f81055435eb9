"""Connected pieces of a stroke width map, and which of them could be letters."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge_app.picture import Plane
from edge_app.vision.swt import Widths

Pieces = NDArray[np.float64]
"""One row for each piece, ordered by left edge, with these columns."""
LEFT, TOP, RIGHT, BOTTOM, STROKE, STROKE_DEVIATION, INK_Y, INK_U, INK_V = range(9)

_NEIGHBOUR_WIDTH_RATIO = 3.0
_MIN_PIXELS = 6


class LetterRules(NamedTuple):
    """Ratios hold at any distance, unlike the thesis's pixel thresholds."""

    min_height_px: float = 8.0
    min_aspect: float = 0.06
    max_aspect: float = 2.4
    max_deviation_strokes: float = 0.55
    min_height_strokes: float = 2.2
    max_height_strokes: float = 22.0
    max_enclosed: int = 2


@njit(cache=True)
def _flood(widths: Widths, luma: Plane, chroma: Plane) -> Pieces:
    rows, columns = widths.shape
    waiting, stack = widths.copy(), np.empty((np.count_nonzero(widths), 2), np.int32)
    pieces, count = np.empty((len(stack) // _MIN_PIXELS, 9)), 0
    for first_y in range(rows):
        for first_x in range(columns):
            if waiting[first_y, first_x] == 0:
                continue
            waiting[first_y, first_x], stack[0, 0], stack[0, 1], depth = 0, first_y, first_x, 1
            left, right, bottom, pixels = first_x, first_x, first_y, 0
            total = squares = ink_y = ink_u = ink_v = 0.0
            while depth:
                depth -= 1
                y, x = stack[depth, 0], stack[depth, 1]
                width = widths[y, x]
                left, right, bottom, pixels = min(left, x), max(right, x), max(bottom, y), pixels + 1
                total, squares = total + width, squares + width * width
                ink_y, ink_u, ink_v = (
                    ink_y + luma[y, x],
                    ink_u + chroma[0, y // 2, x // 2],
                    ink_v + chroma[1, y // 2, x // 2],
                )
                for near_y in range(max(y - 1, 0), min(y + 2, rows)):
                    for near_x in range(max(x - 1, 0), min(x + 2, columns)):
                        other = waiting[np.uint32(near_y), np.uint32(near_x)]  # unsigned skips a wrap check
                        if other and max(width, other) <= _NEIGHBOUR_WIDTH_RATIO * min(width, other):
                            waiting[near_y, near_x], stack[depth, 0], stack[depth, 1] = 0, near_y, near_x
                            depth += 1
            if pixels >= _MIN_PIXELS:
                stroke = total / pixels
                deviation = np.sqrt(max(squares / pixels - stroke * stroke, 0.0))
                piece = pieces[count]
                piece[LEFT], piece[TOP], piece[RIGHT], piece[BOTTOM] = left, first_y, right + 1, bottom + 1
                piece[STROKE], piece[STROKE_DEVIATION] = stroke, deviation
                piece[INK_Y], piece[INK_U], piece[INK_V] = ink_y / pixels, ink_u / pixels, ink_v / pixels
                count += 1
    return pieces[:count]


def find_pieces(widths: Widths, luma: Plane, chroma: Plane) -> Pieces:
    """Joins neighbouring pixels of a similar stroke width."""
    pieces = _flood(widths, luma, chroma)
    return pieces[pieces[:, LEFT].argsort(kind="stable")]


@njit(cache=True)
def pick_letters(pieces: Pieces, rules: LetterRules) -> NDArray[np.bool_]:
    shaped = np.zeros(len(pieces), np.bool_)
    for index, piece in enumerate(pieces):
        width, height, stroke = piece[RIGHT] - piece[LEFT], piece[BOTTOM] - piece[TOP], piece[STROKE]
        shaped[index] = (
            height >= rules.min_height_px
            and rules.min_aspect <= width / height <= rules.max_aspect
            and piece[STROKE_DEVIATION] <= rules.max_deviation_strokes * stroke
            and rules.min_height_strokes <= height / stroke <= rules.max_height_strokes
        )
    letters = shaped.copy()
    for index in range(len(pieces)):  # a frame around letters, or a tangle of branches, is no letter
        if not shaped[index]:
            continue
        piece, enclosed = pieces[index], 0
        for later in range(index + 1, len(pieces)):
            other = pieces[later]
            if other[LEFT] >= piece[RIGHT]:
                break
            if (
                shaped[later]
                and other[RIGHT] <= piece[RIGHT]
                and other[TOP] >= piece[TOP]
                and other[BOTTOM] <= piece[BOTTOM]
            ):
                enclosed += 1
        letters[index] = enclosed <= rules.max_enclosed
    return letters
