"""Whether signs could be passing unseen, counted from the last usable frame that detection examined."""

from __future__ import annotations

from msgspec import Struct

from edge_app.camera.watch import PERSISTS_NS
from edge_app.messages import CameraState

_BLIND_AFTER_NS = 1_000_000_000
_HARMLESS_GAP_NS = 600_000_000
"""A sign is in view for about twice this, even at motorway speed."""
_RECOVERY = 0.5
"""Each second of sight makes up for so much blindness, so that a flickering picture does not pass for a good one."""
_START_UP_NS = 10_000_000_000
"""How long a remembered limit waits for the camera's first frame."""


class Sight(Struct):
    started_ns: int | None = None
    examined_ns: int | None = None
    """When detection last finished a frame, usable or not."""
    usable_ns: int | None = None
    """The capture time of the last usable one."""
    unseen_ns: int = 0
    camera: CameraState = "connecting"
    frame_gap_ns: int = 0
    captured_ns: int | None = None
    pace: float = 1.0
    """How much a blind second counts: nothing when parked, and one at an unknown speed."""
    paced_ns: int | None = None
    excused_ns: int = 0
    """What the pace has taken off the time since the last usable frame."""

    def captured(self, camera: CameraState, capture_ns: int, follows_another: bool) -> None:
        if camera == "frozen" and self.camera == "ok":  # it was frozen for so long before that was sure
            self.unseen_ns += int(self.pace * PERSISTS_NS)
        self.frame_gap_ns = capture_ns - self.captured_ns if follows_another and self.captured_ns else 0
        self.camera, self.captured_ns = camera, capture_ns

    def examined(self, capture_ns: int, is_usable: bool, now_ns: int) -> None:
        self.examined_ns = now_ns
        if is_usable and self.camera == "ok":
            gap_ns = 0 if self.usable_ns is None else max(capture_ns - self.usable_ns, 0)
            change_ns = max(gap_ns - self.excused_ns, 0) if gap_ns > _HARMLESS_GAP_NS else -int(_RECOVERY * gap_ns)
            self.unseen_ns, self.usable_ns = max(self.unseen_ns + change_ns, 0), capture_ns
            self.excused_ns = int((1 - self.pace) * ((self.paced_ns or capture_ns) - capture_ns))

    def travel(self, now_ns: int, pace: float) -> None:
        """`pace` has held since the last call."""
        self.excused_ns += int((1 - pace) * (now_ns - (now_ns if self.paced_ns is None else self.paced_ns)))
        self.pace, self.paced_ns = pace, now_ns

    def is_detecting(self, now_ns: int) -> bool:
        """Whether detections are still coming through the whole chain."""
        return self.examined_ns is not None and now_ns - self.examined_ns < self._patience_ns

    def is_blind(self, now_ns: int) -> bool:
        return self.camera != "ok" or self.usable_ns is None or now_ns - self.usable_ns >= self._patience_ns

    def may_have_missed_a_sign(self, now_ns: int, most_ns: int) -> bool:
        """Once it has said so, the count starts afresh."""
        if self.usable_ns is None:
            self.started_ns = now_ns if self.started_ns is None else self.started_ns
            return now_ns - self.started_ns - self.excused_ns > max(most_ns, _START_UP_NS)
        waiting_ns = now_ns - self.usable_ns
        if self.unseen_ns + (waiting_ns - self.excused_ns if waiting_ns > _HARMLESS_GAP_NS else 0) <= most_ns:
            return False
        self.unseen_ns = 0
        return True

    @property
    def _patience_ns(self) -> int:
        return _BLIND_AFTER_NS + 2 * min(self.frame_gap_ns, _BLIND_AFTER_NS)
