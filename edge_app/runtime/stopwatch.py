"""Times a stage's work. In a trial it also stretches that work and writes it down."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Iterable

from edge_app.messages import Times
from edge_app.stages.stage import Trial


def summarise(durations_ms: Iterable[float]) -> Times:
    ordered = sorted(durations_ms) or [0.0]
    return Times(*(round(ordered[round(share * (len(ordered) - 1))], 2) for share in (0.5, 0.99, 1)))


class Stopwatch:
    def __init__(self, stage: str, trial: Trial) -> None:
        self._slowdown = trial.timing.slowdown_of(stage)
        self._spans = (
            os.open(trial.spans_folder / stage, os.O_WRONLY | os.O_CREAT | os.O_APPEND) if trial.spans_folder else None
        )
        self._recent_ms: deque[float] = deque(maxlen=300)
        self._started_ns = self._started_cpu_ns = 0

    def start(self) -> int:
        self._started_ns, self._started_cpu_ns = time.monotonic_ns(), time.thread_time_ns()
        return self._started_ns

    def stop(self, counts: bool) -> None:
        if self._slowdown > 1:  # a slower core is busy for longer, so this burns the time and does not sleep
            until_ns = self._started_cpu_ns + self._slowdown * (time.thread_time_ns() - self._started_cpu_ns)
            while time.thread_time_ns() < until_ns:
                pass
        if counts:
            duration_ns = time.monotonic_ns() - self._started_ns
            self._recent_ms.append(duration_ns / 1e6)
            if self._spans is not None:
                os.write(self._spans, b"%d %d\n" % (self._started_ns, duration_ns))

    def times(self) -> Times:
        return summarise(self._recent_ms)
