"""One input, read on a thread of its own and reopened after any fault, so that its troubles delay nothing else."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from edge_app.messages import Hint, InputHealth
from edge_app.vehicle.fixes import NoFixError

Reading = Hint | ValueError
"""What the input said, or why that was not believed."""
Reader = Callable[[], Iterator[Reading]]
_RETRY_S = 0.5
_SILENT_NS = 2_500_000_000
_MOST_WAITING = 64
log = logging.getLogger(__name__)


class Source:
    def __init__(self, name: str, read: Reader, health: InputHealth) -> None:
        self._name, self._read, self._health = name, read, health
        self._waiting: deque[tuple[int, Hint]] = deque(maxlen=_MOST_WAITING)
        self._heard_ns = time.monotonic_ns()
        self._closing = threading.Event()
        health.state = "connecting"
        threading.Thread(target=self._run, daemon=True).start()

    def take(self) -> list[tuple[int, Hint]]:
        """What it has said since the last call, each with its time of arrival."""
        if time.monotonic_ns() - self._heard_ns > _SILENT_NS:
            self._health.state = "silent"
        return [self._waiting.popleft() for _ in range(len(self._waiting))]

    def close(self) -> None:
        """Does not wait: the thread ends at its next reading or fault."""
        self._closing.set()

    def _run(self) -> None:
        health = self._health
        while not self._closing.is_set():
            try:
                for reading in self._read():
                    if self._closing.is_set():
                        return
                    self._note(reading)
                raise ConnectionError("the connection was closed")
            except Exception as error:  # noqa: BLE001  (drivers raise anything, termios.error among it)
                self._heard_ns = time.monotonic_ns()
                health.reconnects += health.state != "disconnected"
                health.state, health.detail = "disconnected", str(error)[:200].encode(errors="replace").decode()
                log.warning(f"{self._name} input: %s", health.detail)  # noqa: G004  (each has its own log quota)
            self._closing.wait(_RETRY_S)

    def _note(self, reading: Reading) -> None:
        health, now_ns = self._health, time.monotonic_ns()
        if isinstance(reading, Hint):
            self._waiting.append((now_ns, reading))
            self._heard_ns, health.state = now_ns, "ok"
            health.accepted += 1
        elif isinstance(reading, NoFixError):
            self._heard_ns, health.state = now_ns, "no_fix"
        else:
            health.rejected += 1
            health.detail = str(reading)[:200]
