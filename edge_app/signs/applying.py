"""Whether a limit with conditions applies to this vehicle, here and now."""

from __future__ import annotations

import re
from typing import Literal

from edge_app.signs.conditions import BY_DISTANCE, UNCERTAIN
from edge_app.signs.law import Situation
from edge_app.signs.limit import Posting
from edge_app.signs.maybe import any_holds
from edge_app.signs.odometer import Moment
from edge_app.signs.plates import WEIGHT, is_zone, length_m, weights_t
from edge_app.signs.rules import Rules
from edge_app.signs.schedule import is_in_schedule

Verdict = Literal["no", "open", "doubtful", "yes"]
"""`open` waits on what the vehicle has not said. `doubtful` may well apply, but was not all read or followed."""
_WEAKEST_FIRST: tuple[Verdict, ...] = ("no", "open", "doubtful", "yes")
_VEHICLES = frozenset({"trucks", "trailers", "buses"})
LIGHT_T = 3.5
"""A lorry on a plate means goods vehicles over this."""
_HEAVIEST_PLATE_T = 30.0
"""A higher figure has lost its comma."""


def _verdict(answer: bool | None, otherwise: Verdict) -> Verdict:
    return otherwise if answer is None else "yes" if answer else "no"


def _is_heavy_enough(limit: Posting, situation: Situation) -> bool | None:
    """A weight on a plate means any vehicle whose permitted mass is over it."""
    weights = weights_t(limit.wordings)
    if not weights:
        return situation.vehicle in ("van", "truck") and situation.mass_t > LIGHT_T
    if max(weights) > _HEAVIEST_PLATE_T:
        return None if situation.mass_t > max(weights) / 10 else False
    answers = {situation.mass_t > weight for weight in weights}
    return answers.pop() if len(answers) == 1 else None


def _is_for_this_vehicle(limit: Posting, situation: Situation) -> bool | None:
    """Several vehicles on one post mean any of them."""
    may_mean_only_cars = situation.trailer and situation.mass_t > LIGHT_T and situation.vehicle in ("truck", "bus")
    by_name = {
        "trucks": _is_heavy_enough(limit, situation),
        "trailers": None if may_mean_only_cars else situation.trailer,
        "buses": situation.vehicle == "bus",
    }
    answers = {by_name[name] for name in _VEHICLES.intersection(limit.conditions)}
    return any_holds(answers) if answers else True


def _schedule_text(limit: Posting, rules: Rules) -> str:
    """Its print, less all that is accounted for otherwise."""
    others = (text for text in limit.wordings if not (is_zone([text]) or length_m([text]) or rules.unit_in(text)))
    texts = (WEIGHT.sub("", rules.without_harmless(text)) for text in others if text != str(limit.value))
    return re.sub(r"\s+", " ", " ".join(texts))


def applies(limit: Posting, situation: Situation, now: Moment, rules: Rules) -> Verdict:
    verdicts = {
        _verdict(_is_for_this_vehicle(limit, situation), "doubtful"),
        _verdict(limit.holds_here(now), "doubtful"),
        "yes" if limit.is_sure else "doubtful",
    }
    for name in set(limit.conditions) - _VEHICLES - BY_DISTANCE:
        if name in UNCERTAIN:
            verdicts.add("doubtful")
        elif name == "times":
            verdicts.add(_verdict(is_in_schedule(_schedule_text(limit, rules), situation.local), "open"))
        else:
            verdicts.add(_verdict({"wet": situation.wet, "night": situation.night}.get(name), "open"))
    return next(verdict for verdict in _WEAKEST_FIRST if verdict in verdicts)
