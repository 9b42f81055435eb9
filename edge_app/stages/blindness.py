"""Whether signs could be passing unseen."""

from __future__ import annotations

from edge_app.stages.topics import Captured

_BLIND_AFTER_NS = 1_000_000_000


class SightWatch:
    def __init__(self) -> None:
        self._examined_ns = self._frame_gap_ns = self._captured_ns = 0
        self.picture_is_usable = False

    def captured(self, message: Captured) -> None:
        ref = message.ref
        follows_another = ref.frame > ref.scene and self._captured_ns
        self._frame_gap_ns = ref.capture_ns - self._captured_ns if follows_another else 0
        self.picture_is_usable, self._captured_ns = message.camera == "ok", ref.capture_ns

    def examined(self, now_ns: int) -> None:
        self._examined_ns = now_ns

    def is_detecting(self, now_ns: int, shed_key_interval_ms: float) -> bool:
        """Whether detections are still coming through the whole chain."""
        patience_ns = _BLIND_AFTER_NS + 2 * (self._frame_gap_ns + shed_key_interval_ms * 1e6)
        return self._examined_ns > 0 and now_ns - self._examined_ns < patience_ns
