"""Whether a sign could be seen in a picture at all."""

from __future__ import annotations

from typing import Literal, NamedTuple

import cv2
import numpy as np

from edge_app.picture import Plane

THUMBNAIL_SIZE = (160, 90)
_CELL_PX = 5
_CORE_ROWS = slice(15, 75)
"""Dashcams burn their clock and logo into the rest."""
_AHEAD = np.s_[3:, 7:25]
"""The cells of the core that headlamps light."""
_BLACK_LEVEL, _NIGHT_LEVEL = 30, 45
_LEAST_STEP = 7
"""Between neighbouring thumbnail pixels, for a cell to hold detail."""
_LEAST_DETAILED = 0.08
_SAME_SHADE, _MOST_OF_ONE_SHADE = 6, 0.85
"""A road, its verges and the sky are never all one shade; mud, a cover or a mask is."""


class Visibility(NamedTuple):
    """`sharpness` is fine detail over coarse: it falls when the lens mists, but not when the light does."""

    fault: Literal["black", "covered"] | None
    sharpness: float


def thumbnail(luma: Plane) -> Plane:
    """Averaged from a sparse sample, which takes the noise out at a small part of the cost."""
    width, height = THUMBNAIL_SIZE
    sparse = cv2.resize(luma, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.resize(sparse, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA), np.uint8)


def _cell_peaks(plane: cv2.typing.MatLike) -> Plane:
    peaks = cv2.dilate(plane, np.ones((_CELL_PX, _CELL_PX), np.uint8))
    return np.asarray(peaks[_CELL_PX // 2 :: _CELL_PX, _CELL_PX // 2 :: _CELL_PX], np.uint8)


def visibility(small: Plane) -> Visibility:
    """Of a thumbnail."""
    core = small[_CORE_ROWS]
    smooth = cv2.blur(core, (3, 3))
    steps = _cell_peaks(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    detailed = steps >= _LEAST_STEP
    fine = _cell_peaks(cv2.absdiff(core, smooth))
    ratios = np.sort(fine[detailed] / steps[detailed])
    sharpness = float(ratios[len(ratios) // 2]) if len(ratios) else 0.0
    shades = cv2.calcHist([smooth], [0], None, [256], [0, 256]).cumsum() / smooth.size
    if shades[_BLACK_LEVEL] == 1:
        return Visibility("black", sharpness)
    if shades[_NIGHT_LEVEL] > 0.5:  # at night little shows but the road ahead, and a sign would shine
        is_lit_ahead = _cell_peaks(smooth)[_AHEAD].max() > _BLACK_LEVEL and steps[_AHEAD].max() >= _LEAST_STEP / 2
        return Visibility(None if is_lit_ahead else "black", sharpness)
    of_one_shade = (shades[2 * _SAME_SHADE :] - shades[: -2 * _SAME_SHADE]).max()
    is_covered = len(ratios) < _LEAST_DETAILED * detailed.size or of_one_shade > _MOST_OF_ONE_SHADE
    return Visibility("covered" if is_covered else None, sharpness)
