"""hints: tells the other stages what the rest of the vehicle has said, for as long as it is fresh."""

from __future__ import annotations

import logging
import time
from typing import Any

import msgspec

from edge_app.bus.zeromq import SubSocket
from edge_app.config import HintsConfig
from edge_app.messages import Hint, HintsHealth, InputHealth
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Hints
from edge_app.stages.vehicle_state import located, said_in
from edge_app.vehicle.inputs import readers
from edge_app.vehicle.place import Locator
from edge_app.vehicle.source import Source

MAX_BYTES = 16_384
MOST_EACH_TICK = 20
"""From each sender, so that one that floods costs only itself."""
_MOST_MARKS_EACH_TICK = 4
_TICK_NS = 20_000_000
_MOST_DRAINED = 500
_REPEAT_NS = 500_000_000
"""A stage that has restarted knows nothing until it is told again."""
_MOST_AHEAD_NS = 100_000_000
_MOST_TRUSTED_FIRST = ("hints", "can", "gnss", "system")
_CLOCK_LIFE_S = 12 * 3600.0
"""Once told the time, the monotonic clock keeps it through any tunnel."""
log = logging.getLogger(__name__)


class FreshHints:
    """Each field lasts on its own, so several senders can each say what they know. So does each input."""

    def __init__(self, config: HintsConfig, health: HintsHealth) -> None:
        self._config, self._health = config, health
        self._said: dict[str, dict[str, tuple[int, Any]]] = {origin: {} for origin in _MOST_TRUSTED_FIRST}
        self._marks: list[tuple[int, str]] = []

    def hear(self, content: bytes, now_ns: int) -> None:
        try:
            fields = self._fields(content)
            time_ns = fields.pop("time_ns", now_ns)
            if time_ns > now_ns + _MOST_AHEAD_NS:
                raise ValueError("time_ns is in the future; it must be CLOCK_MONOTONIC on this machine")
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            self._health.malformed += 1
            self._health.detail = str(error)[:200].encode(errors="replace").decode()
            log.warning("dropped a malformed hint: %r", self._health.detail)
            return
        mark = fields.pop("mark", False)
        is_marked = mark is not False and self._is_fresh("hints", "mark", now_ns - time_ns)
        if is_marked:
            self._marks.append((time_ns, "" if mark is True else mark))
        is_news = self.add("hints", fields, time_ns, now_ns) or is_marked
        self._health.accepted += is_news
        self._health.stale += not is_news

    def add(self, origin: str, fields: dict[str, Any], time_ns: int, now_ns: int) -> bool:
        """Whether any of it is news."""
        said = self._said[origin]
        news = {
            name: (time_ns, value - time_ns / 1e9 if name == "utc_s" else value)
            for name, value in fields.items()
            if self._is_fresh(origin, name, now_ns - time_ns) and time_ns >= said.get(name, (0, None))[0]
        }
        said |= news
        return bool(news)

    def take_marks(self) -> list[tuple[int, str]]:
        """A mark does not last, but is passed on once."""
        marks, self._marks = self._marks[:_MOST_MARKS_EACH_TICK], []
        return marks

    def at(self, now_ns: int) -> dict[str, Any]:
        """`utc_s` is given for the monotonic clock's zero, so that it does not change by itself."""
        fresh = {
            name: value
            for origin in reversed(_MOST_TRUSTED_FIRST)
            for name, (time_ns, value) in self._said[origin].items()
            if self._is_fresh(origin, name, now_ns - time_ns)
        }
        self._health.fresh = sorted(fresh)
        return fresh

    @staticmethod
    def _fields(content: bytes) -> dict[str, Any]:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES} bytes")
        content = content.removeprefix(b"\xef\xbb\xbf")
        if unknown := msgspec.json.decode(content, type=dict[str, msgspec.Raw]).keys() - Hint.__struct_fields__:
            raise ValueError(f"unknown field {min(unknown)!r}")
        fields = said_in(msgspec.json.decode(content, type=Hint))
        if not fields.keys() - {"time_ns"}:
            raise ValueError("it says nothing")
        return fields

    def _is_fresh(self, origin: str, name: str, age_ns: int) -> bool:
        is_slow = name == "position" or origin == "gnss"
        life_s = self._config.position_max_age_s if is_slow else self._config.max_age_s
        return age_ns <= (_CLOCK_LIFE_S if name == "utc_s" else life_s) * 1e9


class HintsStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._health = self.report.hints = self.report.hints or HintsHealth()
        self._socket = SubSocket(self.config.hints.endpoint) if self.config.hints.endpoint else None
        self._sources = {
            origin: Source(origin, read, self.report.inputs.setdefault(origin, InputHealth()))
            for origin, read in readers(self.config).items()
        }
        self._fresh, self._locator = FreshHints(self.config.hints, self._health), Locator(self.config)
        self._told: dict[str, Any] | None = None
        self.wake_ns = self._told_ns = 0

    def tick(self, now_ns: int) -> Outgoing:
        self.wake_ns, is_due = now_ns + _TICK_NS, now_ns - self._told_ns >= _REPEAT_NS
        self._listen(now_ns)
        if is_due and self.config.vehicle.clock == "system":
            self._fresh.add("system", {"utc_s": time.time()}, now_ns, now_ns)
        fresh, marks = self._fresh.at(now_ns), self._fresh.take_marks()
        if fresh == self._told and not (is_due or marks):
            return ()
        self._told, self._told_ns = fresh, now_ns
        clock = {"utc_s": max(fresh["utc_s"] + now_ns / 1e9, 0.0)} if "utc_s" in fresh else {}
        return [located(Hints(time_ns=now_ns, marks=marks, **fresh | clock), self._locator)]

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        for source in self._sources.values():
            source.close()

    def _listen(self, now_ns: int) -> None:
        for from_one_sender in self._socket.waiting(_MOST_DRAINED) if self._socket else ():
            self._health.excess += max(len(from_one_sender) - MOST_EACH_TICK, 0)
            self.report.processed += len(from_one_sender)
            for content in from_one_sender[-MOST_EACH_TICK:]:
                self._fresh.hear(content, now_ns)
        for origin, source in self._sources.items():
            for time_ns, hint in source.take():
                self._fresh.add(origin, said_in(hint), time_ns, now_ns)
                self.report.processed += 1
