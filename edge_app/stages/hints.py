"""hints: tells the other stages what the rest of the vehicle has said, for as long as it is fresh."""

from __future__ import annotations

import logging
from typing import Any

import msgspec
from msgspec.structs import asdict

from edge_app.bus.zeromq import SubSocket
from edge_app.config import HintsConfig
from edge_app.messages import Hint, HintsHealth
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Hints

MAX_BYTES = 16_384
MOST_EACH_TICK = 20
"""From each sender, so that one that floods costs only itself."""
_TICK_NS = 20_000_000
_MOST_DRAINED = 500
_REPEAT_NS = 500_000_000
"""A stage that has restarted knows nothing until it is told again."""
_MOST_AHEAD_NS = 100_000_000
log = logging.getLogger(__name__)


class FreshHints:
    """Each field lasts on its own, so several senders can each say what they know."""

    def __init__(self, config: HintsConfig, health: HintsHealth) -> None:
        self._config, self._health = config, health
        self._said: dict[str, tuple[int, Any]] = {}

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
        news = {
            name: (time_ns, value)
            for name, value in fields.items()
            if self._is_fresh(name, time_ns, now_ns) and time_ns >= self._said.get(name, (0, None))[0]
        }
        self._said |= news
        self._health.accepted += bool(news)
        self._health.stale += not news

    def at(self, now_ns: int) -> dict[str, Any]:
        fresh = {name: value for name, (time_ns, value) in self._said.items() if self._is_fresh(name, time_ns, now_ns)}
        self._health.fresh = sorted(fresh)
        return fresh

    @staticmethod
    def _fields(content: bytes) -> dict[str, Any]:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES} bytes")
        content = content.removeprefix(b"\xef\xbb\xbf")
        if unknown := msgspec.json.decode(content, type=dict[str, msgspec.Raw]).keys() - Hint.__struct_fields__:
            raise ValueError(f"unknown field {min(unknown)!r}")
        hint = asdict(msgspec.json.decode(content, type=Hint))
        fields = {name: value for name, value in hint.items() if value is not None}
        if not fields.keys() - {"time_ns"}:
            raise ValueError("it says nothing")
        return fields

    def _is_fresh(self, name: str, time_ns: int, now_ns: int) -> bool:
        life_s = self._config.position_max_age_s if name == "position" else self._config.max_age_s
        return now_ns - time_ns <= life_s * 1e9


class HintsStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._health = self.report.hints = self.report.hints or HintsHealth()
        self._socket, self._fresh = (
            SubSocket(self.config.hints.endpoint or ""),
            FreshHints(self.config.hints, self._health),
        )
        self._told: dict[str, Any] | None = None
        self.wake_ns = self._told_ns = 0

    def tick(self, now_ns: int) -> Outgoing:
        self.wake_ns = now_ns + _TICK_NS
        for from_one_sender in self._socket.waiting(_MOST_DRAINED):
            self._health.excess += max(len(from_one_sender) - MOST_EACH_TICK, 0)
            self.report.processed += len(from_one_sender)
            for content in from_one_sender[-MOST_EACH_TICK:]:
                self._fresh.hear(content, now_ns)
        fresh = self._fresh.at(now_ns)
        if fresh == self._told and now_ns - self._told_ns < _REPEAT_NS:
            return ()
        self._told, self._told_ns = fresh, now_ns
        return [Hints(time_ns=now_ns, **fresh)]

    def close(self) -> None:
        self._socket.close()
