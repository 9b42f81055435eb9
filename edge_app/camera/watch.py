"""Notices a camera that delivers frames but shows nothing."""

from __future__ import annotations

import cv2
import numpy as np

from edge_app.messages import CameraState
from edge_app.picture import Plane
from edge_app.vision.visibility import thumbnail, visibility

PERSISTS_NS = 1_000_000_000
"""A wiper, a tunnel mouth or a repeated frame is no fault."""
_INTERVAL_NS = 95_000_000
_LONGEST_STILLNESS_NS = 5_000_000_000
"""An encoder repeats the picture of a vehicle that stands still, but refreshes it within this."""
_MOVING_LEVELS = 0.8
"""The mean change in grey level between two looks, above which the scene is moving."""
_BRAKING_NS = 500_000_000
"""No vehicle stops this suddenly, so a picture that does has frozen."""


class PictureWatch:
    def __init__(self) -> None:
        self._before: Plane | None = None
        self._looked_ns = self._good_ns = self._changed_ns = self._moved_ns = 0
        self._state: CameraState = "ok"

    def state(self, luma: Plane, time_ns: int) -> CameraState:
        if self._before is not None and time_ns - self._looked_ns < _INTERVAL_NS:
            return self._state
        small = thumbnail(luma)
        change = np.inf if self._before is None else cv2.norm(small, self._before, cv2.NORM_L1) / small.size
        fault = visibility(small).fault
        if fault is None or self._before is None:
            self._good_ns = time_ns
        if change > _MOVING_LEVELS or (change and self._state != "frozen"):
            self._changed_ns = time_ns
        if change > _MOVING_LEVELS:
            self._moved_ns = time_ns
        self._before, self._looked_ns = small, time_ns
        if fault:
            self._state = fault if time_ns - self._good_ns >= PERSISTS_NS else "ok"
        else:
            stopped_dead = self._changed_ns - self._moved_ns < _BRAKING_NS
            patience_ns = PERSISTS_NS if stopped_dead else _LONGEST_STILLNESS_NS
            self._state = "frozen" if time_ns - self._changed_ns >= patience_ns else "ok"
        return self._state
