"""The speed limit in force: one pure function from events to a state. docs/signs.md has a row for each rule."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from edge_app.messages import ConditionalLimit, SignKind, Unit, UnknownReason
from edge_app.signs.conditions import may_bind_everyone

_BOARD_OF_LIMITS = 3
"""So many different limits at one place are a notice of a country's rules, or one for each lane."""


class InForce(Struct, frozen=True, kw_only=True):
    """A limit has a `value`, or else a `reason` for having none."""

    value: int | None = None
    unit: Unit | None = None
    sign: int | None = None
    remembered: bool = False
    seen_ns: int = 0
    expires_ns: int = 0
    reason: UnknownReason | None = "no_sign_yet"
    conditional: tuple[ConditionalLimit, ...] = ()


class Posted(Struct, frozen=True):
    """What one sign says. `unread` is anything that may be a limit. `is_ours` is False if it may be another road's."""

    says: Literal["limit", "end", "unread"]
    value: int | None = None
    unit: Unit | None = None
    conditions: tuple[str, ...] = ()
    is_ours: bool = True
    sign: int | None = None
    kind: SignKind | None = None
    wordings: tuple[str, ...] = ()
    """The lines on its face and the text of each plate, in capitals."""


class Passed(Struct, frozen=True):
    """The signs at one place along the road. A limit that they set lapses at `expires_ns`."""

    signs: tuple[Posted, ...]
    seen_ns: int
    expires_ns: int


class Lost(Struct, frozen=True):
    """The vehicle has turned, or has been blind for long enough to miss a sign."""

    reason: Literal["turned", "blind"]


class Clock(Struct, frozen=True):
    time_ns: int


Event = Passed | Lost | Clock


def _general(place: Passed, says: str) -> list[Posted]:
    return [sign for sign in place.signs if sign.says == says and may_bind_everyone(sign.conditions)]


def _speeds(signs: list[Posted]) -> set[tuple[int | None, Unit | None]]:
    return {(sign.value, sign.unit) for sign in signs}


def unread_sign(state: InForce, place: Passed) -> InForce | None:
    return InForce(reason="unread_sign") if _general(place, "unread") else None


def several_limits(state: InForce, place: Passed) -> InForce | None:
    limits = [sign for sign in place.signs if sign.says == "limit"]
    is_a_board = len(_speeds(limits)) >= _BOARD_OF_LIMITS and any(sign.conditions for sign in _general(place, "limit"))
    return InForce(reason="ambiguous") if is_a_board or len(_speeds(_general(place, "limit"))) > 1 else None


def uncertain_limit(state: InForce, place: Passed) -> InForce | None:
    """One that repeats the limit in force changes nothing, whatever its plaque says."""
    limits = _general(place, "limit")
    if not any(sign.conditions for sign in limits) and (not limits or any(sign.is_ours for sign in limits)):
        return None
    is_a_repeat = _speeds(limits) == {(state.value, state.unit)} and not _general(place, "end")
    return state if is_a_repeat else InForce(reason="ambiguous")


def new_limit(state: InForce, place: Passed) -> InForce | None:
    if not (limits := _general(place, "limit")):
        return None
    sign = limits[0]
    return InForce(
        value=sign.value,
        unit=sign.unit,
        sign=sign.sign,
        seen_ns=place.seen_ns,
        expires_ns=place.expires_ns,
        reason=None,
    )


def end_of_limit(state: InForce, place: Passed) -> InForce | None:
    return InForce(reason="ended") if _general(place, "end") else None


RULES: tuple[Callable[[InForce, Passed], InForce | None], ...] = (
    unread_sign,
    several_limits,
    uncertain_limit,
    new_limit,
    end_of_limit,
)
"""The first that has an answer decides the general limit."""


def conditional_limit(state: InForce, sign: Posted, expires_ns: int) -> InForce:
    """A limit or an end that is only for some replaces the earlier ones for the same few."""
    kept = [limit for limit in state.conditional if not set(limit.conditions) & set(sign.conditions)]
    if sign.value:
        kept.append(ConditionalLimit(sign.value, sign.unit, list(sign.conditions)))
    return replace(state, conditional=tuple(kept), expires_ns=state.expires_ns if state.value else expires_ns)


def expiry(state: InForce, time_ns: int) -> InForce:
    has_lapsed = (state.value or state.conditional) and time_ns > state.expires_ns
    return InForce(reason=state.reason or "expired") if has_lapsed else state


def after(state: InForce, event: Event) -> InForce:
    if isinstance(event, Clock):
        return expiry(state, event.time_ns)
    if isinstance(event, Lost):
        return state if state == InForce() else InForce(reason=event.reason)
    state = next(filter(None, (rule(state, event) for rule in RULES)), state)
    for sign in event.signs:
        if sign.is_ours and not may_bind_everyone(sign.conditions):
            state = conditional_limit(state, sign, event.expires_ns)
    return state
