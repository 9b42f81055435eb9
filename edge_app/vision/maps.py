"""Turns the ROI net's output maps into boxes.

Word channels: core logit; log of the height in cells; then, in word heights, the offset down to the centre
line and the distances to the word's left and right ends. Sign channels: centre logit; offset to the centre
in cells (x, y); log of the width and height in cells.
"""

from __future__ import annotations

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
_END_CELLS_HEIGHTS = 0.4
"""The cells this near an end say where it is."""
_MOST_FINDS = 2500
"""Several times what any work limit keeps."""
Maps = NDArray[np.float32]


@njit(cache=True, inline="always")
def _is_core(maps: Maps, row: int, column: int) -> bool:
    """A low threshold keeps a faint word whole; what the net says of ends and centre lines keeps words apart."""
    if maps[0, row, column] <= _FAINT_LOGIT:
        return False
    is_between_the_ends = min(maps[3, row, column], maps[4, row, column]) > _END_HEIGHTS
    is_inside = is_between_the_ends and abs(maps[2, row, column]) < _CENTRE_HEIGHTS
    return bool(is_inside or maps[0, row, column] > _CORE_LOGIT)


@njit(cache=True)
def _spread(maps: Maps, taken: NDArray[np.bool_], cells: NDArray[np.int64]) -> int:
    """Fills `cells` with the row and column of each core cell that is joined to the first. Returns their count."""
    count, done = 1, 0
    while done < count:
        y, x = cells[done, 0], cells[done, 1]
        done += 1
        for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            is_in_the_map = 0 <= row < taken.shape[0] and 0 <= column < taken.shape[1]
            if is_in_the_map and not taken[row, column] and _is_core(maps, row, column):
                taken[row, column], cells[count, 0], cells[count, 1] = True, row, column
                count += 1
    return count


@njit(cache=True)
def _fit_word(maps: Maps, cells: NDArray[np.int64], word: NDArray[np.float64]) -> None:
    first = last = cells[0, 1]
    for column in cells[:, 1]:
        first, last = min(first, column), max(last, column)
    mass = sum_x = sum_y = sum_xx = sum_xy = sum_height = 0.0
    left = right = left_mass = right_mass = 0.0
    for row, column in cells:
        belief, height = 1 / (1 + np.exp(-maps[0, row, column])), np.exp(np.float64(maps[1, row, column]))
        x, y = column + 0.5, row + 0.5 + maps[2, row, column] * height
        mass += belief
        sum_x += belief * x
        sum_y += belief * y
        sum_xx += belief * x * x
        sum_xy += belief * x * y
        sum_height += belief * height
        if column - first <= _END_CELLS_HEIGHTS * height:
            left += belief * (x - maps[3, row, column] * height)
            left_mass += belief
        if last - column <= _END_CELLS_HEIGHTS * height:
            right += belief * (x + maps[4, row, column] * height)
            right_mass += belief
    height, x, y = sum_height / mass, sum_x / mass, sum_y / mass
    left, right = min(left / left_mass, first + 0.25), max(right / right_mass, last + 0.75)
    # The added term holds short words level: their few cells say little about slope.
    slope = (sum_xy / mass - x * y) / (sum_xx / mass - x * x + 0.05 * height * height)
    slope = min(max(slope, -_MAX_SLOPE), _MAX_SLOPE)
    middle = y + slope * ((left + right) / 2 - x)
    for field, value in enumerate((left, middle - height / 2, right - left, height)):
        word[field] = value * WORD_STRIDE
    word[4], word[5] = slope, mass / len(cells)


@njit(cache=True)
def decode_words(maps: Maps) -> NDArray[np.float64]:
    """Rows of x, y, width, height, slope and belief, in input pixels."""
    rows, columns = maps.shape[1:]
    taken, cells = np.zeros((rows, columns), np.bool_), np.empty((rows * columns, 2), np.int64)
    words, count = np.empty((_MOST_FINDS, 6)), 0
    for row in range(rows):
        for column in range(columns):
            if _is_core(maps, row, column) and not taken[row, column] and count < _MOST_FINDS:
                taken[row, column], cells[0, 0], cells[0, 1] = True, row, column
                _fit_word(maps, cells[: _spread(maps, taken, cells)], words[count])
                count += 1
    return words[:count]


@njit(cache=True)
def _is_a_peak(heat: Maps, row: int, column: int) -> bool:
    for y in range(max(row - 1, 0), min(row + 2, heat.shape[0])):
        for x in range(max(column - 1, 0), min(column + 2, heat.shape[1])):
            if heat[y, x] > heat[row, column]:
                return False
    return True


@njit(cache=True)
def decode_signs(maps: Maps) -> NDArray[np.float64]:
    """Rows of x, y, width, height and belief, in input pixels."""
    signs, count = np.empty((_MOST_FINDS, 5)), 0
    for row in range(maps.shape[1]):
        for column in range(maps.shape[2]):
            if maps[0, row, column] > _SIGN_LOGIT and _is_a_peak(maps[0], row, column) and count < _MOST_FINDS:
                width, height = np.exp(maps[3, row, column]), np.exp(maps[4, row, column])
                left = column + 0.5 + maps[1, row, column] - width / 2
                top = row + 0.5 + maps[2, row, column] - height / 2
                for field, value in enumerate((left, top, np.float64(width), np.float64(height))):
                    signs[count, field] = value * SIGN_STRIDE
                signs[count, 4] = 1 / (1 + np.exp(-maps[0, row, column]))
                count += 1
    return signs[:count]
