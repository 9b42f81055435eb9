"""The limit in force, and why it is what it is, in people's words. Imports nothing heavy."""

from __future__ import annotations

from edge_app.messages import Basis, LimitMessage, LimitRule, UnknownReason

_WHY_UNKNOWN: dict[UnknownReason, str] = {
    "no_sign_yet": "No limit sign has been passed yet",
    "ended": "The last limit has ended, and the one that follows it is not known",
    "expired": "The last sign is too far behind to trust",
    "blind": "The camera could not see for long enough to miss a sign",
    "ambiguous": "The signs leave more than one limit possible",
    "unread_sign": "A sign that may be a limit was passed, but could not be read",
    "turned": "The vehicle has turned onto another road",
}
_WHY_UNKNOWN_BY_RULE: dict[tuple[UnknownReason | None, LimitRule | None], str] = {
    ("ambiguous", "several_limits"): "Different limits were posted at one place",
    ("ambiguous", "uncertain_limit"): "A limit was passed that has an unclear plaque, or may be for another road",
    ("ambiguous", "conditional_limit"): "A lower limit with a plaque may or may not bind this vehicle",
    ("ambiguous", "law"): "The law may set this vehicle more than one limit here",
    ("no_sign_yet", "border"): "No limit sign has been passed since the border",
    ("no_sign_yet", "moved"): "The vehicle was moved, and has passed no limit sign since",
}
_WHOSE: dict[Basis | None, str] = {
    "zone": "the limit of the zone",
    "town": "the limit for towns",
    "rural": "the limit for country roads",
    "motorway": "the limit for motorways",
}
_WHY_KNOWN: dict[LimitRule | None, str] = {
    "end_of_limit": "A sign {ago} ended the last limit or began this kind of road, so {whose} holds",
    "conditional_limit": "A limit with a plaque was passed {ago}, and it binds this vehicle now",
    "distance_reached": "A sign passed {ago} announced this limit, and its distance has been driven",
    "turned": "The vehicle has turned, so {whose} holds",
    "law": "The law allows this vehicle less than the sign passed {ago}",
}
_UNITS_S = (("days", 86400), ("h", 3600), ("min", 60))
_FEWEST_OF_A_UNIT = 2


def duration(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    for name, length_s in _UNITS_S:
        if seconds >= _FEWEST_OF_A_UNIT * length_s:
            return f"{round(seconds / length_s)} {name}"
    return f"{round(seconds)} s"


def _ago(age_s: float | None) -> str:
    if age_s is None:
        return "earlier"
    return "just now" if age_s < 1 else f"{duration(age_s)} ago"


def why_limit(limit: LimitMessage) -> str:
    """A sentence or two, with no text from a sign in them."""
    if limit.unlimited:
        return "The law sets no limit on this kind of road."
    if limit.value is None:
        by_reason = _WHY_UNKNOWN[limit.reason or "no_sign_yet"]
        return _WHY_UNKNOWN_BY_RULE.get((limit.reason, limit.rule), by_reason) + "."
    usual = "A sign passed {ago} set {whose}" if limit.basis in _WHOSE else "A limit sign was passed {ago}"
    why = _WHY_KNOWN.get(limit.rule, usual).format(
        ago=_ago(limit.age_s), whose=_WHOSE.get(limit.basis, "the posted limit")
    )
    return f"{why}. It is remembered from before the service started." if limit.state == "remembered" else f"{why}."
