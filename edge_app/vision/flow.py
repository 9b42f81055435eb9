"""How the whole scene moved between two thumbnails."""

from __future__ import annotations

import statistics
from typing import NamedTuple

import cv2
import numpy as np

from edge_app.picture import Plane

_MOST_CORNERS, _LEAST_CORNERS = 48, 6
_CORNER_QUALITY, _CORNER_SPACING_PX = 0.01, 7
_SCENERY_ROWS = (0.12, 0.7)
"""Below are the road, which is too near, and the bonnet; above, a caption."""
_WINDOW_PX, _PYRAMID_LEVELS = 11, 2
_ENOUGH = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
"""Steps, and pixels moved in the last one, at which a match stops."""
_MOST_MISMATCH = 12.0
"""Grey levels between a window and its match."""
_OFF_CENTRE_WIDTHS = 0.15
"""Nearer the centre, things grow without moving."""
_PAN_DECILE = 3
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
        before,
        after,
        starts,
        starts.copy(),
        winSize=(_WINDOW_PX, _WINDOW_PX),
        maxLevel=_PYRAMID_LEVELS,
        criteria=_ENOUGH,
    )
    kept = (found.ravel() == 1) & (mismatch.ravel() < _MOST_MISMATCH)
    if kept.sum() < _LEAST_CORNERS:
        return Flow()
    places = (starts[kept, 0, 0] / width - 0.5).tolist()
    shifts = ((ends - starts)[kept, 0, 0] / width).tolist()
    low, *_, high = statistics.quantiles(shifts, n=10, method="inclusive")[_PAN_DECILE - 1 : 10 - _PAN_DECILE]
    pan = statistics.median(shifts) if low * high > 0 else 0.0
    growths = [(shift - pan) / x for x, shift in zip(places, shifts, strict=True) if abs(x) > _OFF_CENTRE_WIDTHS]
    return Flow(pan, max(statistics.median(growths or [0.0]), 0.0))
