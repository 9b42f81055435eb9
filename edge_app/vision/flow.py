"""How the whole scene moved between two thumbnails."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from edge_app.picture import Plane

_MOST_CORNERS, _LEAST_CORNERS = 48, 6
_CORNER_QUALITY, _CORNER_SPACING_PX = 0.01, 7
_SCENERY_ROWS = (0.12, 0.7)
"""Below are the road, which is too near, and the bonnet; above, a caption."""
_WINDOW_PX, _PYRAMID_LEVELS = 11, 2
_MOST_MISMATCH = 12.0
"""Grey levels between a window and its match."""
_OFF_CENTRE_WIDTHS = 0.15
"""Nearer the centre, things grow without moving."""
_PAN_QUANTILE = 30
"""A turn moves everything one way. A near wall or a passing van moves only its own side."""


class Flow(NamedTuple):
    pan_widths: float = 0.0
    """Positive when the scene slides to the right, as it does in a turn to the left."""
    growth: float = 0.0
    """In the log of the scenery's size."""


def scene_flow(before: Plane, after: Plane) -> Flow:
    height, width = before.shape
    top, bottom = (round(share * height) for share in _SCENERY_ROWS)
    corners = cv2.goodFeaturesToTrack(before[top:bottom], _MOST_CORNERS, _CORNER_QUALITY, _CORNER_SPACING_PX)
    if corners is None or len(corners) < _LEAST_CORNERS:
        return Flow()
    starts = corners + np.array([0, top], np.float32)
    ends, found, mismatch = cv2.calcOpticalFlowPyrLK(
        before, after, starts, starts.copy(), winSize=(_WINDOW_PX, _WINDOW_PX), maxLevel=_PYRAMID_LEVELS
    )
    kept = (found.ravel() == 1) & (mismatch.ravel() < _MOST_MISMATCH)
    if kept.sum() < _LEAST_CORNERS:
        return Flow()
    across, shifts = starts[kept, 0, 0] / width - 0.5, (ends - starts)[kept, 0, 0] / width
    low, high = np.percentile(shifts, (_PAN_QUANTILE, 100 - _PAN_QUANTILE))
    pan = float(np.median(shifts)) if low * high > 0 else 0.0
    aside = np.abs(across) > _OFF_CENTRE_WIDTHS
    growth = float(np.median((shifts[aside] - pan) / across[aside])) if aside.any() else 0.0
    return Flow(pan, max(growth, 0.0))
