"""The limit that binds this vehicle here and now, from what is in force and the country's law."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, get_args

from msgspec.structs import replace

from edge_app.config import LimitConfig
from edge_app.countries import speed_unit
from edge_app.messages import Basis, ConditionalLimit, LimitMessage, Unit, UnknownReason
from edge_app.signs.applying import LIGHT_T, Verdict, applies
from edge_app.signs.conditions import BY_DISTANCE
from edge_app.signs.law import UNLIMITED, Law, RoadKind, Situation
from edge_app.signs.limit import InForce, Posting, Source
from edge_app.signs.odometer import Moment
from edge_app.signs.plates import is_zone
from edge_app.signs.rules import Rules

_NEVER_CAPPED: dict[Unit | None, int] = {"km/h": 60, "mph": 40}
"""No cap in the shipped law is lower, so a limit up to this binds a heavy vehicle even where the law is not known."""
_MAY_RAISE = BY_DISTANCE | {"times", "night"}
"""A limit with only these conditions takes the place of the general one. Any other can only lower it."""
_APPLIES: dict[Verdict, bool | None] = {"yes": True, "no": False, "open": None, "doubtful": None}


class Limit(NamedTuple):
    """`speeds` has each figure that it may be."""

    speeds: set[float]
    unit: Unit | None
    basis: Basis
    source: Source


def _of_sign(posting: Posting, country: str | None, basis: Basis = "sign") -> Limit:
    basis = "zone" if is_zone(posting.wordings) else basis
    return Limit({posting.value}, posting.unit or speed_unit(country), basis, posting.source)


def _general(state: InForce, law: Law | None, situation: Situation) -> Limit | UnknownReason:
    """What holds for a car with no conditional limit."""
    unit = speed_unit(state.country)
    if state.reason:
        return state.reason
    if state.posted:
        return _of_sign(state.posted, state.country)
    if state.home_zone:
        return Limit({law.home_zone}, unit, "zone", state.home_zone) if law and law.home_zone else "ended"
    if state.zone:
        return _of_sign(state.zone, state.country)
    if law is None or state.road is None:
        return "ended"
    if state.on_town_sign and law.town_sign_limits_the_town:
        return _of_sign(state.on_town_sign, state.country, "town")._replace(source=state.road.source)
    speeds = law.default_on(state.road.kind, situation)
    return Limit(speeds, unit, state.road.kind, state.road.source) if speeds else "ended"


def _narrowed(general: Limit | UnknownReason, applying: list[Posting], country: str | None) -> Limit | UnknownReason:
    in_its_place = [limit for limit in applying if _MAY_RAISE.issuperset(limit.conditions)]
    if in_its_place:
        newest = [limit for limit in in_its_place if limit.source.seen_ns == in_its_place[-1].source.seen_ns]
        general = _of_sign(min(newest, key=lambda limit: limit.value), country)
    for limit in (limit for limit in applying if limit not in in_its_place):
        if isinstance(general, str) or limit.value <= min(general.speeds):
            general = _of_sign(limit, country)
        else:
            general = general._replace(speeds={min(speed, limit.value) for speed in general.speeds})
    return general


def _possible_roads(state: InForce, limit: Limit, law: Law) -> tuple[RoadKind, ...]:
    if state.road:
        return (state.road.kind,)
    if law.fastest_rural and min(limit.speeds) > law.fastest_rural:
        return ("motorway",)
    return get_args(RoadKind) if min(limit.speeds) <= _NEVER_CAPPED.get(limit.unit, 0) else ("rural", "motorway")


def _capped(limit: Limit, state: InForce, law: Law | None, situation: Situation) -> Limit | UnknownReason:
    if law is None or limit.unit != speed_unit(state.country):
        may_be_capped = situation.trailer or situation.mass_t > LIGHT_T
        is_low = max(limit.speeds) <= _NEVER_CAPPED.get(limit.unit, 0)
        return "ambiguous" if state.country and may_be_capped and not is_low else limit
    speeds = {law.wet.get(int(s), s) if situation.wet and s != UNLIMITED else s for s in limit.speeds}
    speeds = {speed for road in _possible_roads(state, limit, law) for speed in law.capped(speeds, road, situation)}
    is_lowered = speeds != limit.speeds
    return limit._replace(speeds=speeds, basis=state.road.kind if is_lowered and state.road else limit.basis)


def _binding(
    state: InForce, verdicts: list[tuple[Posting, Verdict]], law: Law | None, situation: Situation
) -> Limit | UnknownReason:
    applying = [posting for posting, verdict in verdicts if verdict == "yes"]
    limit = _narrowed(_general(state, law, situation), applying, state.country)
    if not isinstance(limit, str):
        limit = _capped(limit, state, law, situation)
    if isinstance(limit, str):
        return limit
    doubtful = (posting for posting, verdict in verdicts if verdict == "doubtful")
    may_be_lower = any(posting.value < max(limit.speeds) for posting in doubtful)
    return "ambiguous" if may_be_lower or len(limit.speeds) > 1 else limit


class Binder(NamedTuple):
    laws: Mapping[str, Law]
    rules: Rules
    config: LimitConfig

    def message(self, state: InForce, situation: Situation, now: Moment) -> LimitMessage:
        law = self.laws.get(state.country or "")
        verdicts = [(posting, applies(posting, situation, now, self.rules)) for posting in state.conditional]
        conditional = [
            ConditionalLimit(each.value, each.unit, list(each.conditions), _APPLIES[verdict])
            for each, verdict in verdicts
            if each.is_sure
        ]
        message = LimitMessage(state="unknown", conditional=conditional, country=state.country, time_ns=now.time_ns)
        limit = _binding(state, verdicts, law, situation)
        if isinstance(limit, str):
            return replace(message, reason=limit)
        if limit.speeds == {UNLIMITED}:
            return replace(message, reason="ended", basis=limit.basis, unlimited=True)
        if law and law.wet and situation.wet is None:
            in_rain = _capped(limit, state, law, situation._replace(wet=True))
            if not isinstance(in_rain, str) and max(in_rain.speeds) < min(limit.speeds):
                conditional = [*conditional, ConditionalLimit(int(max(in_rain.speeds)), limit.unit, ["wet"])]
        return replace(
            message,
            state="remembered" if limit.source.remembered else "known",
            value=int(min(limit.speeds)),
            unit=limit.unit,
            basis=limit.basis,
            conditional=conditional,
            sign=limit.source.sign,
            age_s=round(max(now.time_ns - limit.source.seen_ns, 0) / 1e9, 1),
            expires_in_s=round(max(limit.source.expires - now.wear, 0) * self.config.max_age_s, 1),
        )
