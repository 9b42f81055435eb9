"""The speed limit in force."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from edge_app.config import LimitConfig
from edge_app.messages import UNREAD_PLAQUE, ConditionalLimit, LimitMessage, Unit, UnknownReason
from edge_app.signs.passing import Passing

_UNCERTAIN = {UNREAD_PLAQUE, "distance"}
"""With these the sign may or may not be the limit: 300 m can mean "in 300 m" or "for 300 m"."""
_LIMIT_KINDS = ("speed_limit", "speed_limit_end")
_MOST_RECENT = 16


class InForce(Struct, frozen=True):
    """A limit has a `value`, or else a `reason` for having none. A remembered one has no `sign`."""

    value: int | None = None
    unit: Unit | None = None
    sign: int | None = None
    seen_ns: int = 0
    expires_ns: int = 0
    reason: UnknownReason | None = "no_sign_yet"
    conditional: tuple[ConditionalLimit, ...] = ()


def _after(before: InForce, passing: Passing, others: Sequence[Passing], config: LimitConfig) -> InForce:
    sign, seen_ns = passing.sign, passing.last_seen_ns
    beside = [other.sign for other in others if other.id in passing.beside and other.sign.kind == "speed_limit"]
    conditional = tuple(
        ConditionalLimit(s.value, s.unit, s.conditions) for s in (sign, *beside) if s.value and s.conditions
    )
    general = [other for other in beside if not other.conditions]
    if sign.kind not in _LIMIT_KINDS or (sign.kind == "speed_limit_end" and general):
        return before
    if sign.conditions and (general or not set(sign.conditions) <= _UNCERTAIN):
        kept = tuple(limit for limit in before.conditional if not set(limit.conditions) & set(sign.conditions))
        added = conditional[:1] if sign.value else ()
        expires_ns = before.expires_ns if before.value else seen_ns + int(config.max_age_s * 1e9)
        return InForce(before.value, before.unit, before.sign, before.seen_ns, expires_ns, before.reason, kept + added)
    if sign.kind == "speed_limit_end":
        return InForce(reason="ended")
    # Lanes with different limits leave ours unknown.
    if sign.conditions or any(other.value != sign.value for other in general):
        return before if before.value == sign.value and not general else InForce(reason="ambiguous")
    return InForce(sign.value, sign.unit, passing.id, seen_ns, seen_ns + int(config.max_age_s * 1e9), None, conditional)


class CurrentLimit(Struct):
    """Signs in view are replayed onto `behind` each time, so a sign whose meaning changes undoes its effect."""

    behind: InForce = InForce()
    recent: list[Passing] = []
    blind_since_ns: int | None = None

    def update(self, in_view: Sequence[Passing], blind: bool, time_ns: int, config: LimitConfig) -> LimitMessage:
        latest = {passing.id: passing for passing in in_view}
        known = {passing.id for passing in self.recent}
        self.recent = [latest.get(passing.id, passing) for passing in self.recent]
        self.recent += [p for p in in_view if p.id not in known and p.sign.kind in _LIMIT_KINDS]
        if len(self.recent) > _MOST_RECENT:  # a sign that never leaves the view must not hold all later ones here
            del self.recent[next((i for i, p in enumerate(self.recent) if p.id not in latest), 0)]
        limit = self.behind
        for passing in self.recent:
            limit = _after(limit, passing, self.recent, config)
        if not any(passing.id in latest for passing in self.recent):
            self.behind, self.recent = limit, []
        self.blind_since_ns = (time_ns if self.blind_since_ns is None else self.blind_since_ns) if blind else None
        if self.blind_since_ns is not None and time_ns - self.blind_since_ns > config.max_blind_s * 1e9:
            limit = self.behind = InForce(reason="blind")
            self.recent = []
        elif (limit.value or limit.conditional) and time_ns > limit.expires_ns:
            limit = self.behind = InForce(reason=limit.reason or "expired")
        if limit.value is None:
            return LimitMessage(state="unknown", reason=limit.reason, conditional=list(limit.conditional), blind=blind)
        return LimitMessage(
            state="remembered" if limit.sign is None else "known",
            value=limit.value,
            unit=limit.unit,
            sign=limit.sign,
            age_s=round(max(time_ns - limit.seen_ns, 0) / 1e9, 1),
            expires_in_s=round((limit.expires_ns - time_ns) / 1e9, 1),
            conditional=list(limit.conditional),
            blind=blind,
        )
