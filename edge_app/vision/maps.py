"""Turns the ROI net's output maps into boxes.

Word channels: core logit; log of the height in cells; then, in word heights, the offset down to the centre
line and the distances to the word's left and right ends. Sign channels: centre logit; offset to the centre
in cells (x, y); log of the width and height in cells.
"""

from __future__ import annotations

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

WORD_STRIDE = 4
SIGN_STRIDE = 8
END_REACH = 1.5
"""Distances to a word's ends are only learnt up to this many heights."""

_CORE_LOGIT, _FAINT_LOGIT = 0.3, -1.6
_END_HEIGHTS, _CENTRE_HEIGHTS = 0.6, 0.17
_SIGN_LOGIT = -1.3
_MAX_SLOPE = 0.45
Maps = NDArray[np.float32]


@njit(cache=True)
def _fit_words(maps: Maps, labels: NDArray[np.int32], spans: NDArray[np.int32]) -> NDArray[np.float64]:
    words = np.empty((len(spans) - 1, 6))
    for label in range(1, len(spans)):
        first, top, columns, rows, cells = spans[label]
        mass = sum_x = sum_y = sum_xx = sum_xy = sum_height = 0.0
        left = right = left_mass = right_mass = 0.0
        for row in range(top, top + rows):
            for column in range(first, first + columns):
                if labels[row, column] != label:
                    continue
                belief, height = 1 / (1 + np.exp(-maps[0, row, column])), np.exp(np.float64(maps[1, row, column]))
                x, y = column + 0.5, row + 0.5 + maps[2, row, column] * height
                mass += belief
                sum_x += belief * x
                sum_y += belief * y
                sum_xx += belief * x * x
                sum_xy += belief * x * y
                sum_height += belief * height
                if column - first <= 0.4 * height:
                    left += belief * (x - maps[3, row, column] * height)
                    left_mass += belief
                if first + columns - 1 - column <= 0.4 * height:
                    right += belief * (x + maps[4, row, column] * height)
                    right_mass += belief
        height, x, y = sum_height / mass, sum_x / mass, sum_y / mass
        left, right = min(left / left_mass, first + 0.25), max(right / right_mass, first + columns - 0.25)
        # The added term holds short words level: their few cells say little about slope.
        slope = (sum_xy / mass - x * y) / (sum_xx / mass - x * x + 0.05 * height * height)
        slope = min(max(slope, -_MAX_SLOPE), _MAX_SLOPE)
        middle = y + slope * ((left + right) / 2 - x)
        for field, value in enumerate((left, middle - height / 2, right - left, height)):
            words[label - 1, field] = value * WORD_STRIDE
        words[label - 1, 4], words[label - 1, 5] = slope, mass / cells
    return words


def decode_words(maps: Maps) -> NDArray[np.float64]:
    """Rows of x, y, width, height, slope and belief, in input pixels."""
    # A low threshold keeps a faint word whole; what the net says of ends and centre lines keeps words apart.
    inside = (np.minimum(maps[3], maps[4]) > _END_HEIGHTS) & (np.abs(maps[2]) < _CENTRE_HEIGHTS)
    core = (maps[0] > np.where(inside, np.float32(_FAINT_LOGIT), np.float32(_CORE_LOGIT))).view(np.uint8)
    _, labels, spans, _ = cv2.connectedComponentsWithStats(core, connectivity=4)
    return _fit_words(maps, np.asarray(labels, np.int32), np.asarray(spans, np.int32))


def decode_signs(maps: Maps) -> NDArray[np.float64]:
    """Rows of x, y, width, height and belief, in input pixels."""
    heat = maps[0]
    rows, columns = np.nonzero((heat > _SIGN_LOGIT) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))))
    logit, dx, dy, log_width, log_height = maps[:, rows, columns]
    width, height = np.exp(log_width), np.exp(log_height)
    boxes = np.stack([columns + 0.5 + dx - width / 2, rows + 0.5 + dy - height / 2, width, height], 1)
    return np.column_stack([boxes * SIGN_STRIDE, 1 / (1 + np.exp(-logit))])
