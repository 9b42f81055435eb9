"""How the service as a whole is doing, as systemd is told."""

from __future__ import annotations

from collections.abc import Mapping

from edge_app.memory.state import Report
from edge_app.runtime.stalls import STALL_S
from edge_app.stages import table

_PROGRESS_S = 2.0
_OVERLOAD_S = 30.0
"""A slow stage drops work only when it comes up for air."""
_DROPPED_FOR_SLOWNESS = ("overwritten_frames", "stale_messages")
_NO_PICTURES = ("connecting", "disconnected", "lagging")


class ConditionWatch:
    def __init__(self) -> None:
        self._dropped, self._dropped_s = 0, -_OVERLOAD_S

    def status(self, reports: Mapping[str, Report], starting: bool, all_running: bool, now_s: float) -> str | None:
        """None if it is stuck in a way that a restart may cure. One would also silence the buses for a while."""
        publisher, camera = reports[table.PUBLISHER.name], reports[table.CAMERA.name].camera
        dropped = sum(report.shed.get(reason, 0) for report in reports.values() for reason in _DROPPED_FOR_SLOWNESS)
        if dropped != self._dropped:
            self._dropped, self._dropped_s = dropped, now_s
        if publisher.progress_ns and now_s - publisher.progress_ns / 1e9 < _PROGRESS_S:
            return "Answering frames"
        if now_s - publisher.beat_ns / 1e9 > STALL_S:
            return None
        if starting:
            return "Blind: starting"
        if camera.state in _NO_PICTURES:
            return "Blind: waiting for the camera"
        if all_running and now_s - self._dropped_s < _OVERLOAD_S:
            return "Blind: overloaded"
        return None
