"""The appearance that SnooperTrack compares T-HOG with: 10 by 10 bins of hue and saturation, and 10 of value."""

from __future__ import annotations

import numpy as np
from numba import njit

from edge_app.picture import Plane
from edge_app.vision.thog import Floats, sample

_STEPS = 10
_LEAST_SATURATION, _LEAST_VALUE = 0.1, 0.2
"""Below either, hue is noise, and a pixel counts by its value."""


@njit(cache=True, fastmath=True)
def _bin(y: float, u: float, v: float) -> int:
    y, u, v = (y - 16) / 219, (u - 128) / 224, (v - 128) / 224
    red, green, blue = y + 1.402 * v, y - 0.344 * u - 0.714 * v, y + 1.772 * u
    value = max(red, green, blue)
    spread = value - min(red, green, blue)
    if value < _LEAST_VALUE or spread < _LEAST_SATURATION * value:
        return _STEPS * _STEPS + min(max(int(value * _STEPS), 0), _STEPS - 1)
    if value == red:
        sixths = (green - blue) / spread
    else:
        sixths = 2 + (blue - red) / spread if value == green else 4 + (red - green) / spread
    return int((sixths + 6) / 6 * _STEPS) % _STEPS * _STEPS + min(int(spread / value * _STEPS), _STEPS - 1)


@njit(cache=True, fastmath=True)
def colour_bins(patch: Floats, chroma: Plane, left: float, top: float, step_x: float, step_y: float) -> Floats:
    """The bin of each pixel of a luma patch that was sampled on this grid, as rows by columns by 1."""
    u, v = np.empty_like(patch), np.empty_like(patch)
    sample(chroma[0], left / 2, top / 2, step_x / 2, step_y / 2, u)
    sample(chroma[1], left / 2, top / 2, step_x / 2, step_y / 2, v)
    bins = np.empty((patch.shape[0] - 1, patch.shape[1] - 1, 1), np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            bins[y, x, 0] = _bin(patch[y + 1, x + 1], u[y + 1, x + 1], v[y + 1, x + 1])
    return bins


@njit(cache=True, fastmath=True)
def count_colours(bins: Floats, left: float, top: float, width: float, height: float, out: Floats) -> None:
    out[:] = 0
    for y in range(max(int(top), 0), min(int(top + height), bins.shape[0])):
        for x in range(max(int(left), 0), min(int(left + width), bins.shape[1])):
            out[np.uint32(bins[y, x, 0])] += 1
