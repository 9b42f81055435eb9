"""T-HOG (Minetto and others): gradient directions in the top, middle and bottom band of a word."""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge_app.picture import Plane

BANDS, BINS = 3, 18
SIZE = BANDS * BINS
Floats = NDArray[np.float32]

_HEIGHT_PX = 21
_MAX_WIDTH_PX = 126
_MARGIN_HEIGHTS = 0.1
_NOISE_FLOOR = 2.0


@njit(cache=True, fastmath=True)
def sample(luma: Plane, left: float, top: float, step_x: float, step_y: float, out: Floats) -> None:
    """Fills `out` with bilinear samples on a grid, averaging four where the grid is coarser than the pixels."""
    taps = 2 if step_y > 1.6 else 1
    last_x, last_y = luma.shape[1] - 1, luma.shape[0] - 1
    columns = out.shape[1] * taps
    lefts, rights, shares = np.empty(columns, np.uint32), np.empty(columns, np.uint32), np.empty(columns, np.float32)
    for column in range(columns):
        x = min(max(left + (column + 0.5) * step_x / taps - 0.5, 0.0), last_x)
        lefts[column], rights[column], shares[column] = int(x), min(int(x) + 1, last_x), x - int(x)
    out[:] = 0
    weight = np.float32(1 / (taps * taps))
    for row in range(out.shape[0] * taps):
        y = min(max(top + (row + 0.5) * step_y / taps - 0.5, 0.0), last_y)
        above, below, down, target = (
            luma[int(y)],
            luma[min(int(y) + 1, last_y)],
            np.float32(y - int(y)),
            out[row >> (taps - 1)],
        )
        for column in range(columns):
            a, b, share = lefts[column], rights[column], shares[column]
            upper = np.float32(above[a]) + share * (np.float32(above[b]) - np.float32(above[a]))
            lower = np.float32(below[a]) + share * (np.float32(below[b]) - np.float32(below[a]))
            target[np.uint32(column >> (taps - 1))] += weight * (upper + down * (lower - upper))


@njit(cache=True, fastmath=True, error_model="numpy")
def gradients(patch: Floats) -> tuple[Floats, Floats]:
    """Strength, and direction in bins from 0 up to `BINS`, of all but the patch's outermost pixels."""
    shape = (patch.shape[0] - 2, patch.shape[1] - 2)
    strength, direction = np.empty(shape, np.float32), np.empty(shape, np.float32)
    quarter = np.float32(BINS / 4)
    for y in range(shape[0]):
        above, here, below = patch[y], patch[y + 1], patch[y + 2]
        for x in range(shape[1]):
            dx, dy = here[x + 2] - here[x], below[x + 1] - above[x + 1]
            strength[y, x] = max(np.sqrt(dx * dx + dy * dy) - np.float32(_NOISE_FLOOR), np.float32(0))
            # A cubic stands in for the arctangent, within 0.3°, so that the loop vectorises.
            ratio = (abs(dy) - abs(dx)) / (abs(dy) + abs(dx) + np.float32(1e-6))
            angle = quarter * (np.float32(0.5) + ratio * (np.float32(0.625) - np.float32(0.125) * ratio * ratio))
            angle = quarter + quarter - angle if dx < 0 else angle
            direction[y, x] = min(np.float32(BINS) - angle if dy < 0 else angle, np.float32(BINS - 1e-3))
    return strength, direction


@njit(cache=True, fastmath=True, inline="always")
def add_vote(histogram: Floats, strength: np.float32, direction: np.float32) -> None:
    """Shares a gradient between its two nearest bins."""
    low = np.uint32(direction)
    share = strength * (direction - np.float32(low))
    histogram[low] += strength - share
    histogram[np.uint32(0 if low == BINS - 1 else low + 1)] += share


@njit(cache=True, fastmath=True)
def describe(luma: Plane, boxes: NDArray[np.float64]) -> Floats:
    """One descriptor for each box. Each band sums to a third, so that the whole sums to one."""
    descriptors = np.full((len(boxes), BANDS, BINS), 1e-3, np.float32)
    for index, (x, y, width, height) in enumerate(boxes):
        margin = _MARGIN_HEIGHTS * height
        step_y = (height + 2 * margin) / _HEIGHT_PX
        columns = min(max(int((width + 2 * margin) / step_y), 4), _MAX_WIDTH_PX)
        step_x, patch = (width + 2 * margin) / columns, np.empty((_HEIGHT_PX + 2, columns + 2), np.float32)
        sample(luma, x - margin - step_x, y - margin - step_y, step_x, step_y, patch)
        strength, direction = gradients(patch)
        for row in range(_HEIGHT_PX):
            band = descriptors[index, row * BANDS // _HEIGHT_PX]
            for column in range(columns):
                add_vote(band, strength[row, column], direction[row, column])
        for band in descriptors[index]:
            total = BANDS * band.sum()
            for b in range(BINS):
                band[b] /= total
    return descriptors.reshape(len(boxes), SIZE)
