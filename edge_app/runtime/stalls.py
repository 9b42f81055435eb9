"""Tells a stage that hangs from one that is only waiting for a CPU, which a restart would not cure."""

from __future__ import annotations

import psutil

_LONGEST_S = 10.0


class StallDetector:
    def __init__(self) -> None:
        self._beat_ns, self._cpu_s = 0, 0.0

    def is_healthy(self, pid: int, beat_ns: int, silent_s: float, stall_s: float) -> bool:
        """Whether a silence is short, or is that of a process that is ready to run and has hardly been let."""
        if silent_s <= stall_s / 3:
            return True
        try:
            process = psutil.Process(pid)
            cpu_s, is_ready = sum(process.cpu_times()[:2]), process.status() == psutil.STATUS_RUNNING
        except psutil.NoSuchProcess:
            return False
        if beat_ns != self._beat_ns:
            self._beat_ns, self._cpu_s = beat_ns, cpu_s
        return silent_s <= stall_s or (is_ready and cpu_s - self._cpu_s < stall_s / 2 and silent_s <= _LONGEST_S)
