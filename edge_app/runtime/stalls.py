"""Tells a stage that hangs from one that is only slow or waiting for a CPU, which a restart would not cure."""

from __future__ import annotations

import psutil

from edge_app.messages import StageRole

STALL_S = 1.5
_ARCHIVE_STALL_S = 15.0
_LONGEST_BUSY_S = 10.0
_MOST_DOUBLINGS = 4
_FORGIVEN_AFTER_S = 60.0


class StallDetector:
    """One for each stage, across its restarts. Each stall doubles its patience, so slow work gets done in the end."""

    def __init__(self, role: StageRole) -> None:
        self._role = role
        self._beat_ns, self._cpu_s = 0, 0.0
        self._stalls, self._slow_ns = 0, 0

    def is_healthy(self, pid: int, beat_ns: int, silent_s: float) -> bool:
        usual_s = _ARCHIVE_STALL_S if self._role == "archive" else STALL_S
        if silent_s <= usual_s / 3:
            if beat_ns - self._slow_ns > _FORGIVEN_AFTER_S * 1e9:
                self._stalls = 0
            return True
        self._slow_ns = beat_ns
        try:
            is_excused = self._is_excused(psutil.Process(pid), beat_ns, usual_s)
        except psutil.NoSuchProcess:
            return False
        if silent_s <= usual_s * 2**self._stalls or (is_excused and silent_s <= _LONGEST_BUSY_S):
            return True
        self._stalls = min(self._stalls + 1, _MOST_DOUBLINGS)
        return False

    def _is_excused(self, process: psutil.Process, beat_ns: int, usual_s: float) -> bool:
        """Detection's work varies with the picture and can be shed. Any other stage must have been denied a CPU."""
        cpu_s = sum(process.cpu_times()[:2])
        if beat_ns != self._beat_ns:
            self._beat_ns, self._cpu_s = beat_ns, cpu_s
        is_starved = cpu_s - self._cpu_s < usual_s / 2
        return process.status() == psutil.STATUS_RUNNING and (is_starved or self._role == "detection")
