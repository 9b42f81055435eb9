"""What the signs passed have put in force: one pure function from events to a state.

docs/signs.md has a row for each rule. `binding.py` says what that state means for one vehicle at one moment.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from edge_app.messages import LimitMessage, LimitRule, SignKind, Unit, UnknownReason
from edge_app.signs.conditions import BY_DISTANCE, may_bind_everyone
from edge_app.signs.law import RoadKind
from edge_app.signs.odometer import Moment
from edge_app.signs.plates import is_zone, length_m

_BOARD_OF_LIMITS = 3
"""So many different limits at one place are a notice of a country's rules, or one for each lane."""
_ROAD_AFTER: dict[SignKind | None, RoadKind] = {
    "town_entry": "town", "town_exit": "rural", "motorway": "motorway", "motorway_end": "rural",
}  # fmt: skip
_FASTEST: dict[tuple[RoadKind, Unit | None], int] = {
    ("town", "km/h"): 80, ("town", "mph"): 50, ("rural", "km/h"): 110, ("rural", "mph"): 70,
}  # fmt: skip
"""A higher limit shows that the sign which ended this kind of road was missed."""
_FASTEST_TOWN_ZONE = 30
"""A zone this slow is nearly always in a town, whose sign must then have been missed."""
_MOTORWAY_LIVES = 4
"""A motorway may go so much further without a sign, and is hard to leave unawares."""
_MOST_CONDITIONAL = 8
_MOST_UNMEASURED_S = 1.0
"""Of driving at an unknown speed, before a distance on a plate can no longer be followed."""


class Source(Struct, frozen=True):
    """The sign that set something. That lapses when the odometer's `wear` passes `expires`."""

    sign: int | None
    seen_ns: int
    expires: float
    remembered: bool = False


class Posting(Struct, frozen=True, kw_only=True):
    """A limit that has been passed, `at` that moment."""

    value: int
    unit: Unit | None
    source: Source
    at: Moment = Moment()
    conditions: tuple[str, ...] = ()
    wordings: tuple[str, ...] = ()
    is_sure: bool = True
    """False if it may be another road's, or has lapsed."""

    def holds_here(self, now: Moment) -> bool | None:
        """By the distance on its plate, if it has one. None if that cannot be followed."""
        if not BY_DISTANCE.intersection(self.conditions):
            return True
        length = length_m(self.wordings)
        if length is None:
            return None
        is_a_stretch = "stretch" in self.conditions
        if now.metres - self.at.metres >= length:
            return not is_a_stretch
        is_followed = self.at.speed_mps is not None and now.unmeasured_s - self.at.unmeasured_s <= _MOST_UNMEASURED_S
        return is_a_stretch if is_followed else None


class Road(Struct, frozen=True):
    kind: RoadKind
    source: Source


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


class Cause(Struct, frozen=True):
    """The rule that last decided the general limit, when it did, and the signs that it went by."""

    rule: LimitRule
    time_ns: int | None = None
    signs: tuple[Posted, ...] = ()


class InForce(Struct, frozen=True, kw_only=True):
    """The first of `posted`, `home_zone`, `zone` and `road` gives the general limit, unless there is a `reason`."""

    reason: UnknownReason | None = "no_sign_yet"
    posted: Posting | None = None
    home_zone: Source | None = None
    zone: Posting | None = None
    on_town_sign: Posting | None = None
    """In some countries it holds for the whole town."""
    road: Road | None = None
    conditional: tuple[Posting, ...] = ()
    country: str | None = None
    cause: Cause | None = None


class Passed(Struct, frozen=True):
    """The signs at one place along the road."""

    signs: tuple[Posted, ...]
    seen_ns: int
    at: Moment

    def source(self, sign: Posted, lives: float = 1) -> Source:
        return Source(sign.sign, self.seen_ns, self.at.wear + lives)

    def posting(self, sign: Posted) -> Posting:
        assert sign.value
        return Posting(
            value=sign.value,
            unit=sign.unit,
            source=self.source(sign),
            at=self.at,
            conditions=sign.conditions,
            wordings=sign.wordings,
            is_sure=sign.is_ours,
        )

    def road(self, kind: RoadKind, sign: Posted) -> Road:
        return Road(kind, self.source(sign, _MOTORWAY_LIVES if kind == "motorway" else 1))


class Lost(Struct, frozen=True):
    """The vehicle has turned, has been blind for long enough to miss a sign, or is not where it was."""

    reason: Literal["turned", "blind", "moved"]


class Entered(Struct, frozen=True):
    country: str


Event = Passed | Lost | Entered | Moment


def _is_for_everyone(sign: Posted, place: Passed) -> bool:
    is_by_distance = sign.says == "limit" and bool(sign.conditions) and BY_DISTANCE.issuperset(sign.conditions)
    if is_by_distance and sign.is_ours and place.posting(sign).holds_here(place.at) is not None:
        return False
    return may_bind_everyone(sign.conditions)


def _general(place: Passed, says: str) -> list[Posted]:
    return [sign for sign in place.signs if sign.says == says and _is_for_everyone(sign, place)]


def _speeds(signs: list[Posted]) -> set[tuple[int | None, Unit | None]]:
    return {(sign.value, sign.unit) for sign in signs}


def _nothing_known(state: InForce, reason: UnknownReason) -> InForce:
    return InForce(reason=reason, country=state.country)


def _in_doubt(state: InForce, place: Passed) -> InForce:
    """The kind of road outlives a doubt about a number."""
    return replace(_past_the_ends(state, place), reason="ambiguous", posted=None, conditional=())


def _is_sure_end(sign: Posted) -> bool:
    """A length under a motorway sign says that it is still to come. One on a town's says where the next town is."""
    is_still_ahead = sign.kind != "town_exit" and length_m(sign.wordings) is not None
    return sign.is_ours and not sign.conditions and not is_still_ahead


def _past_one_end(state: InForce, sign: Posted, place: Passed) -> InForce:
    if sign.kind in _ROAD_AFTER:
        return InForce(reason=None, road=place.road(_ROAD_AFTER[sign.kind], sign), country=state.country)
    past = replace(state, reason=None, posted=None, conditional=())
    if sign.kind in ("home_zone", "home_zone_end"):
        return replace(past, home_zone=place.source(sign) if sign.kind == "home_zone" else None)
    ends_only_what_was_posted = not is_zone(sign.wordings) and bool(state.posted or state.conditional)
    return replace(past, zone=state.zone if ends_only_what_was_posted else None)


def _past_the_ends(state: InForce, place: Passed) -> InForce:
    """The state after the end, town, home-zone and motorway signs of this place."""
    ends = _general(place, "end")
    sure = {(sign.kind, is_zone(sign.wordings)): sign for sign in ends if _is_sure_end(sign)}
    is_contradicted = len({_ROAD_AFTER[kind] for kind, _ in sure if kind in _ROAD_AFTER}) > 1
    if is_contradicted or any((sign.kind, is_zone(sign.wordings)) not in sure for sign in ends):
        is_same_road = all(sign.kind == "speed_limit_end" for sign in ends)
        return replace(_nothing_known(state, "ended"), road=state.road if is_same_road else None)
    for sign in sorted(sure.values(), key=lambda sign: sign.kind not in _ROAD_AFTER):
        state = _past_one_end(state, sign, place)
    return state


def unread_sign(state: InForce, place: Passed) -> InForce | None:
    """It may have been a town's or a zone's."""
    return _nothing_known(state, "unread_sign") if _general(place, "unread") else None


def several_limits(state: InForce, place: Passed) -> InForce | None:
    limits = [sign for sign in place.signs if sign.says == "limit"]
    is_a_board = len(_speeds(limits)) >= _BOARD_OF_LIMITS and any(sign.conditions for sign in _general(place, "limit"))
    if is_a_board:  # its pictures of town and motorway signs begin neither
        return _nothing_known(state, "ambiguous")
    return _in_doubt(state, place) if len(_speeds(_general(place, "limit"))) > 1 else None


def uncertain_limit(state: InForce, place: Passed) -> InForce | None:
    """One that repeats the limit in force changes nothing, whatever its plaque says."""
    limits = _general(place, "limit")
    if not any(sign.conditions for sign in limits) and (not limits or any(sign.is_ours for sign in limits)):
        return None
    current = state.zone if any(is_zone(sign.wordings) for sign in limits) else state.posted or state.zone
    is_a_repeat = current and _speeds(limits) == {(current.value, current.unit)} and not _general(place, "end")
    return state if is_a_repeat else _in_doubt(state, place)


def _road_under(limit: Posted, state: InForce, place: Passed) -> Road | None:
    """A limit that suits the kind of road renews it."""
    if state.road is None or (limit.value or 0) > _FASTEST.get((state.road.kind, limit.unit), limit.value or 0):
        return None
    if state.road.kind != "town" and is_zone(limit.wordings) and (limit.value or 0) <= _FASTEST_TOWN_ZONE:
        return None
    return place.road(state.road.kind, limit)


def new_limit(state: InForce, place: Passed) -> InForce | None:
    if not (limits := _general(place, "limit")):
        return None
    sign = max(limits, key=lambda sign: is_zone(sign.wordings))
    state, posting = _past_the_ends(state, place), replace(place.posting(sign), is_sure=True)
    state = replace(state, reason=None, conditional=(), home_zone=None, road=_road_under(sign, state, place))
    if is_zone(sign.wordings):
        return replace(state, posted=None, zone=posting)
    is_on_town_sign = any(other.kind == "town_entry" for other in place.signs)
    has_left_the_zone = state.zone is not None and posting.value > state.zone.value
    return replace(
        state,
        posted=posting,
        zone=None if has_left_the_zone else state.zone,
        on_town_sign=posting if is_on_town_sign else state.on_town_sign,
    )


def end_of_limit(state: InForce, place: Passed) -> InForce | None:
    return _past_the_ends(state, place) if _general(place, "end") else None


RULES: dict[LimitRule, Callable[[InForce, Passed], InForce | None]] = {
    "unread_sign": unread_sign,
    "several_limits": several_limits,
    "uncertain_limit": uncertain_limit,
    "new_limit": new_limit,
    "end_of_limit": end_of_limit,
}
"""The first that has an answer decides the general limit."""


def _replaces(sign: Posted, earlier: Posting) -> bool:
    if not sign.is_ours:
        return False
    if sign.says == "end":
        return bool(set(sign.conditions) & set(earlier.conditions))
    return set(sign.conditions) == set(earlier.conditions) and not BY_DISTANCE.intersection(sign.conditions)


def conditional_limit(state: InForce, place: Passed) -> InForce:
    """A limit or an end that is only for some replaces the earlier ones for the same few."""
    signs = [sign for sign in place.signs if not _is_for_everyone(sign, place)]
    kept = [limit for limit in state.conditional if not any(_replaces(sign, limit) for sign in signs)]
    without_twins = {(sign.value, sign.conditions, sign.wordings, sign.is_ours): sign for sign in signs if sign.value}
    kept += map(place.posting, without_twins.values())
    return replace(state, conditional=tuple(kept[-_MOST_CONDITIONAL:]))


def distance_reached(state: InForce, now: Moment) -> InForce:
    """A limit "in 300 m" becomes the posted one there, and one "for 300 m" ends."""
    for limit in state.conditional:
        others = tuple(other for other in state.conditional if other is not limit)
        if "stretch" in limit.conditions and limit.holds_here(now) is False:
            state = replace(state, conditional=others)
        elif limit.conditions == ("distance",) and limit.holds_here(now):
            state = replace(state, reason=None, posted=replace(limit, conditions=()), conditional=others)
    return state


def expiry(state: InForce, now: Moment) -> InForce:
    def has_lapsed(source: Source | None) -> bool:
        return source is not None and now.wear > source.expires

    if state.road and has_lapsed(state.road.source):
        state = replace(state, road=None, reason=state.reason or (None if state.posted or state.zone else "expired"))
    if has_lapsed(state.home_zone) or any(has_lapsed(each.source) for each in (state.posted, state.zone) if each):
        posted = None if state.posted and has_lapsed(state.posted.source) else state.posted
        state = replace(state, posted=posted, home_zone=None, zone=None, reason=None if posted else "expired")
    if any(limit.is_sure and has_lapsed(limit.source) for limit in state.conditional):
        lapsed = (replace(limit, is_sure=False) if has_lapsed(limit.source) else limit for limit in state.conditional)
        state = replace(state, conditional=tuple(lapsed))
    return state


def turned(state: InForce) -> InForce:
    """Outside towns, a sharp bend looks like a turn and is just where limits are posted, so no default follows one."""
    road = None if state.road and state.road.kind == "motorway" else state.road
    is_in_an_area = bool(state.zone or state.home_zone or (road and road.kind == "town"))
    is_on_open_road = road is not None and not state.posted and not state.conditional
    return replace(
        state,
        reason=None if state.reason is None and (is_in_an_area or is_on_open_road) else "turned",
        posted=None,
        road=road,
        conditional=tuple(limit for limit in state.conditional if is_zone(limit.wordings)),
    )


def border(state: InForce, country: str) -> InForce:
    return replace(state, country=country) if state.country in (None, country) else InForce(country=country)


def moved(state: InForce) -> InForce:
    return _nothing_known(state, "no_sign_yet")


def blind(state: InForce) -> InForce:
    return _nothing_known(state, "blind")


def _by_rule(rule: LimitRule, before: InForce, now: InForce) -> InForce:
    """`now`, with this rule as its cause if it has changed the general limit."""
    if now is before:
        return now
    was, has_become = ((state.reason, state.posted, state.home_zone, state.zone) for state in (before, now))
    return replace(now, cause=before.cause if was == has_become else Cause(rule))


def _past(state: InForce, place: Passed) -> InForce:
    for name, rule in RULES.items():
        if answer := rule(state, place):
            return state if answer is state else replace(answer, cause=Cause(name, place.seen_ns, place.signs))
    return state


def _at(state: InForce, now: Moment) -> InForce:
    state = _by_rule("distance_reached", state, distance_reached(state, now))
    state = _by_rule("expiry", state, expiry(state, now))
    if state.cause and state.cause.time_ns is None:  # only signs come with a time of their own
        return replace(state, cause=replace(state.cause, time_ns=now.time_ns))
    return state


def after(state: InForce, event: Event) -> InForce:
    if isinstance(event, Moment):
        return _at(state, event)
    if isinstance(event, Entered):
        return _by_rule("border", state, border(state, event.country))
    if isinstance(event, Passed):
        return conditional_limit(_past(state, event), event)
    if replace(state, cause=None) == _nothing_known(state, "no_sign_yet"):  # it has nothing to lose
        return state
    return _by_rule(event.reason, state, {"turned": turned, "blind": blind, "moved": moved}[event.reason](state))


def rule_behind(state: InForce, limit: LimitMessage) -> LimitRule | None:
    """The state's own cause, unless a conditional limit or the law for this vehicle had the last word."""
    if any(each.applies and each.value == limit.value for each in limit.conditional):
        return "conditional_limit"
    if state.reason is None and limit.reason == "ambiguous":
        return "conditional_limit" if state.conditional else "law"
    general = state.posted or (None if state.home_zone else state.zone)
    if limit.value and general and limit.value < general.value:
        return "law"
    return state.cause.rule if state.cause else None
