"""Feeds one output from its own thread, so that its troubles delay nothing else."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence

from edge_app.messages import HealthMessage, LimitMessage, Message, OutputHealth, SignMessage

_RETRY_S = 0.25
_EVENT_LIFE_S = 1.0
_STATE_LIFE_S = 1.5
"""A publisher that has hung must fall silent, not repeat its last limit."""
_MOST_EVENTS = 64
log = logging.getLogger(__name__)


class CongestedError(Exception):
    """The device is there but takes no data. Its backlog has been discarded, and it stays open."""


class Device(ABC):
    cycle_s = 1.0
    """The state is repeated this often, changed or not."""

    def open(self) -> None:  # noqa: B027
        """Called again after any error."""

    def close(self) -> None:  # noqa: B027
        """Must not block."""

    @abstractmethod
    def send_state(self, limit: LimitMessage, health: HealthMessage) -> None: ...

    def send_sign(self, sign: SignMessage) -> None:  # noqa: B027
        """Events are optional."""


class Link:
    """Holds the newest state and a second of events; an output that recovers gets the present, not a backlog."""

    def __init__(self, name: str, device: Device) -> None:
        self._name, self._device = name, device
        self.health = OutputHealth(ok=False, errors=0, detail="opening")
        self._limit: LimitMessage | None = None
        self._service: HealthMessage | None = None
        self._events: deque[tuple[float, SignMessage]] = deque(maxlen=_MOST_EVENTS)
        self._news, self._offered_s, self._finishing = threading.Event(), 0.0, False
        self._sent: tuple[LimitMessage | None, float] = None, 0.0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def offer(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if isinstance(message, LimitMessage):
                self._limit, self._offered_s = message, time.monotonic()
            elif isinstance(message, HealthMessage):
                self._service = message
            elif isinstance(message, SignMessage):
                self._events.append((time.monotonic(), message))
            else:
                continue
            self._news.set()

    def finish(self) -> None:
        self._finishing = True
        self._news.set()
        self._thread.join(_RETRY_S)

    def _run(self) -> None:
        is_open = False
        while True:
            finishing = self._finishing
            try:
                if not is_open:
                    self._device.open()
                    is_open = True
                self._send_what_is_due()
            except Exception as error:  # noqa: BLE001  (drivers raise anything, termios.error among it)
                self.health, self._sent = OutputHealth(False, self.health.errors + 1, str(error)), (None, 0.0)
                log.warning(f"{self._name} output: %s", error)  # noqa: G004  (each output has its own log quota)
                if not isinstance(error, CongestedError):
                    is_open = False
                    with contextlib.suppress(Exception):
                        self._device.close()
                time.sleep(_RETRY_S)
            if finishing:
                return
            self._news.wait(max(self._sent[1] + self._device.cycle_s - time.monotonic(), 0.02))
            self._news.clear()

    def _send_what_is_due(self) -> None:
        while True:
            limit, now_s = self._limit, time.monotonic()
            due = limit is not self._sent[0] or now_s - self._sent[1] >= self._device.cycle_s
            if limit and self._service and due and now_s - self._offered_s < _STATE_LIFE_S:
                self._device.send_state(limit, self._service)
                self._sent, self.health = (limit, now_s), OutputHealth(True, self.health.errors, None)
            if not self._events:
                return
            offered_s, sign = self._events.popleft()
            if now_s - offered_s < _EVENT_LIFE_S:
                self._device.send_sign(sign)
