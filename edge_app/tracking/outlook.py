"""What the picture as a whole says: whether signs can be seen in it, and how the vehicle is moving."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

from edge_app.geometry import Box, in_pixels
from edge_app.picture import Plane
from edge_app.tracking.turns import TurnWatch
from edge_app.vision.flow import Flow, scene_flow
from edge_app.vision.visibility import THUMBNAIL_SIZE, thumbnail, visibility

_INTERVAL_NS = 95_000_000
"""Ten looks a second are enough for a turn, at any frame rate."""
_LONGEST_FLOW_S = 0.6
_MISTED_SHARPNESS = 0.5
"""Against what is usual for this camera."""
_USUAL_SHARPNESS_S, _MISTED_SHARPNESS_S = 10.0, 300.0
"""How quickly a sharpness becomes the usual one. A soft picture does so only in the end."""
_IGNORED_LUMA = 128
_REMEMBERED_LOOKS = 16


class Outlook:
    def __init__(self, fov_deg: float) -> None:
        self._focal_widths = 0.5 / math.tan(math.radians(fov_deg / 2))
        self._before: Plane | None = None
        self._usable: deque[tuple[int, bool]] = deque(maxlen=_REMEMBERED_LOOKS)
        self._usual_sharpness = 0.0
        self.turns = TurnWatch()
        self.growth = 0.0
        """How much the scenery has grown since the start, in the log of its size."""

    def was_usable(self, time_ns: int) -> bool:
        return next((usable for seen_ns, usable in reversed(self._usable) if seen_ns <= time_ns), False)

    def cut(self) -> None:
        """The next picture does not follow from the last."""
        self._before = None

    def add(
        self, luma: Plane, time_ns: int, ignored: Sequence[Box], speed_mps: float | None, yaw_rate_dps: float | None
    ) -> None:
        """`ignored` is in shares of the frame. The vehicle's own yaw rate, if it gives one, replaces the picture's."""
        if self._usable and time_ns - self._usable[-1][0] < _INTERVAL_NS:
            return
        seconds = (time_ns - self._usable[-1][0]) / 1e9 if self._usable else _INTERVAL_NS / 1e9
        small = thumbnail(luma)
        for box in ignored:
            x, y, width, height = map(round, in_pixels(box, THUMBNAIL_SIZE))
            small[y : y + height, x : x + width] = _IGNORED_LUMA
        is_usable = self._is_usable(small, seconds)
        self._usable.append((time_ns, is_usable))
        before, self._before = self._before, small if is_usable else None
        if seconds > _LONGEST_FLOW_S:
            return
        flow = scene_flow(before, small) if before is not None and is_usable else Flow()
        self.growth += flow.growth
        if yaw_rate_dps is None:
            yaw_rate_dps = math.degrees(flow.pan_widths / self._focal_widths) / seconds
        self.turns.add(seconds, yaw_rate_dps, flow.growth / seconds, speed_mps)

    def _is_usable(self, small: Plane, seconds: float) -> bool:
        fault, sharpness = visibility(small)
        if fault:
            return False
        usual = self._usual_sharpness or sharpness
        is_misted = sharpness < _MISTED_SHARPNESS * usual
        blend = min(seconds / (_MISTED_SHARPNESS_S if is_misted else _USUAL_SHARPNESS_S), 1.0)
        self._usual_sharpness = usual + blend * (sharpness - usual)
        return not is_misted
