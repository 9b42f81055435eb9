"""A track's looks: T-HOG with each band cut into columns, so that a box cannot slide along its line.

Given `chroma`, these functions use the HSV histogram instead. numba compiles only the branch that is taken.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge_app.picture import Plane
from edge_app.tracking.colours import colour_bins, count_colours
from edge_app.tracking.simd import combine
from edge_app.vision.thog import BANDS, BINS, Floats, add_vote, gradients, sample

COLUMNS = 4
SIZE = BANDS * COLUMNS * BINS
ROWS_PX = 18
"""A box's height in its search window, whatever its size in the frame."""
_MAX_COLUMNS_PX = 64
_CONTEXT_HEIGHTS = 0.15
Pose = NDArray[np.float64]
"""Centre x, centre y, width and height."""


@njit(cache=True, fastmath=True, error_model="numpy")
def search_window(luma: Plane, chroma: Plane | None, pose: Pose, reach: float) -> tuple[Floats, int, float, float]:
    """Integral histograms `reach` heights around a pose: with them a particle's cost ignores its size.

    Also returns the box's width in window pixels, and the frame pixels to each window pixel in x and y.
    """
    width, height = pose[2] + 2 * _CONTEXT_HEIGHTS * pose[3], (1 + 2 * _CONTEXT_HEIGHTS) * pose[3]
    columns = min(max(int(ROWS_PX * width / height / COLUMNS + 0.5), 2) * COLUMNS, _MAX_COLUMNS_PX)
    step_x, step_y = width / columns, height / ROWS_PX
    rows_around, columns_around = int(np.ceil(reach * pose[3] / step_y)), int(np.ceil(reach * pose[3] / step_x))
    patch = np.empty((ROWS_PX + 2 * rows_around + 2, columns + 2 * columns_around + 2), np.float32)
    left, top = pose[0] - patch.shape[1] * step_x / 2, pose[1] - patch.shape[0] * step_y / 2
    sample(luma, left, top, step_x, step_y, patch)
    if chroma is not None:
        return colour_bins(patch, chroma, left, top, step_x, step_y), columns, step_x, step_y
    strength, direction = gradients(patch)
    rows, stride = strength.shape[0] + 1, strength.shape[1] + 1
    integral = np.empty((rows + 1, stride, BINS), np.float32)  # the extra row sums each column so far
    integral[0], integral[rows], integral[:, 0] = 0, 0, 0
    for y in range(1, rows):
        for x in range(1, stride):
            add_vote(integral[rows, x], strength[y - 1, x - 1], direction[y - 1, x - 1])
        for x in range(1, stride):
            combine(integral, y * stride + x, integral, y * stride + x - 1, rows * stride + x, 0, 0)
    return integral[:rows], columns, step_x, step_y


@njit(cache=True, fastmath=True, inline="always")
def _count_directions(integral: Floats, left: float, top: float, width: float, height: float, out: Floats) -> None:
    rows, stride = integral.shape[:2]
    for band in range(BANDS):
        above = min(max(int(top + height * band / BANDS), 0), rows - 1) * stride
        below = min(max(int(top + height * (band + 1) / BANDS), 0), rows - 1) * stride
        x0 = min(max(int(left), 0), stride - 1)
        for column in range(COLUMNS):
            x1 = min(max(int(left + width * (column + 1) / COLUMNS), 0), stride - 1)
            combine(out, band * COLUMNS + column, integral, below + x1, above + x0, above + x1, below + x0)
            x0 = x1


@njit(cache=True, fastmath=True, error_model="numpy")
def root_histogram(
    window: Floats, chroma: Plane | None, x: float, y: float, width: float, height: float, out: Floats
) -> None:
    """The square root of the histogram of a box, placed from the window's centre, scaled to unit length.

    The dot product of two is their Bhattacharyya coefficient.
    """
    left, top = window.shape[1] / 2 + x - width / 2, window.shape[0] / 2 + y - height / 2
    if chroma is None:
        _count_directions(window, left, top, width, height, out)
    else:
        count_colours(window, left, top, width, height, out)
    total = np.float32(1e-3)
    for index in range(len(out)):
        count = abs(out[index])  # rounding can leave an empty bin just below zero
        total += count
        out[index] = np.sqrt(count)
    scale = np.float32(1) / np.sqrt(total)
    for index in range(len(out)):
        out[index] *= scale


@njit(cache=True)
def templates(luma: Plane, chroma: Plane | None, poses: NDArray[np.float64]) -> Floats:
    found = np.empty((len(poses), SIZE), np.float32)
    for index in range(len(poses)):
        window, columns, _, _ = search_window(luma, chroma, poses[index], 0.0)
        root_histogram(window, chroma, 0.0, 0.0, float(columns), float(ROWS_PX), found[index])
    return found
