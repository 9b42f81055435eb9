"""Notices a camera that delivers frames but shows nothing."""

from __future__ import annotations

import cv2
import numpy as np

from edge_app.messages import CameraState
from edge_app.picture import Plane

_THUMBNAIL = (48, 27)
_BLACK_LEVEL = 30
_LEAST_DETAIL = 7
_PERSISTS_NS = 1_000_000_000


class PictureWatch:
    """A fault must last a second: a wiper, a tunnel mouth or a repeated frame is none."""

    def __init__(self) -> None:
        self._before: Plane = np.zeros((0, 0), np.uint8)
        self._good_ns: int | None = None

    def state(self, luma: Plane, time_ns: int) -> CameraState:
        step = max(luma.shape[1] // 240, 1)
        sparse = np.ascontiguousarray(luma[::step, ::step])
        fault = self._fault(sparse)
        self._before = sparse
        if fault is None or self._good_ns is None:
            self._good_ns = time_ns
        return fault if fault and time_ns - self._good_ns >= _PERSISTS_NS else "ok"

    def _fault(self, sparse: Plane) -> CameraState | None:
        thumbnail = cv2.resize(sparse, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.int16)  # averages noise away
        if thumbnail.max() < _BLACK_LEVEL:
            return "black"
        if max(np.abs(np.diff(thumbnail, axis=axis)).max() for axis in (0, 1)) < _LEAST_DETAIL:
            return "covered"
        return "frozen" if np.array_equal(sparse, self._before) else None
