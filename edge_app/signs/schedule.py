"""Days and hours as plates print them, and whether a local time falls in them."""

from __future__ import annotations

import functools
import re
from datetime import datetime
from typing import NamedTuple

from edge_app.signs.maybe import any_holds

_DAY_NAMES = (
    "MON MO MA LUN", "TUE TUES DI MAR", "WED MI WO MER", "THU THUR DO JEU", "FRI FR VR VEN", "SAT SA ZA SAM",
    "SUN SO ZO DIM",
)  # fmt: skip
"""English, German, Dutch and French, from Monday."""
_DAY = {name: day for day, names in enumerate(_DAY_NAMES) for name in names.split()}
_DAY_SETS = {"WERKTAGS": range(6), "WEEKDAYS": range(5), "DAILY": range(7)}
_ANY_DAY = rf"(?:{'|'.join(_DAY)})\b\.?"
_TO = r" ?(?:-|–|TO|BIS|T/M) ?"
_CLOCK = r"(\d\d?)(?:[:.H](\d\d))? ?(AM|PM|H|UHR)?"
_HOURS = re.compile(rf"{_CLOCK}{_TO}{_CLOCK}")
_PART = re.compile(
    rf"\b(?:(?P<hours>{_HOURS.pattern})\b|(?P<first>{_ANY_DAY})(?:{_TO}(?P<last>{_ANY_DAY}))?"
    rf"|(?P<named>{'|'.join(_DAY_SETS)})\b)"
)
_NOON, _MIDNIGHT = 12 * 60, 24 * 60
_EVERY_DAY = frozenset(range(7))


class Period(NamedTuple):
    """Minutes after midnight. One that ends before it starts runs into the next day."""

    days: frozenset[int]
    start: int
    end: int

    def holds(self, local: datetime) -> bool | None:
        minute, is_today = 60 * local.hour + local.minute, local.weekday() in self.days
        if self.start < self.end:
            return is_today and self.start <= minute < self.end
        if minute >= self.end:
            return is_today and minute >= self.start
        # Whether Mo-Fr 22-6 covers early Monday or early Saturday is anyone's guess.
        was_yesterday = (local.weekday() - 1) % 7 in self.days
        return is_today if is_today == was_yesterday else None


def _minutes(hour: str, minute: str | None, suffix: str | None) -> int:
    minutes = 60 * int(hour) + int(minute or 0)
    return minutes % _NOON + (_NOON if suffix == "PM" else 0) if suffix in ("AM", "PM") else minutes


def _span(text: str) -> tuple[int, int] | None:
    found = _HOURS.fullmatch(text)
    assert found
    start_hour, start_minute, start_suffix, end_hour, end_minute, end_suffix = found.groups()
    start, end = _minutes(start_hour, start_minute, start_suffix), _minutes(end_hour, end_minute, end_suffix)
    if not start_suffix and end_suffix in ("AM", "PM"):  # the nearest such time before the end
        start = (end - (end - start) % _NOON) % _MIDNIGHT
    may_be_am_or_pm = not end_suffix and max(start, end) < _NOON + 60
    is_a_time = max(start, end) <= _MIDNIGHT and max(int(start_minute or 0), int(end_minute or 0)) < 60
    return (start, end) if is_a_time and start != end and not may_be_am_or_pm else None


def _days(part: re.Match[str]) -> set[int]:
    if part["named"]:
        return set(_DAY_SETS[part["named"]])
    first, last = (_DAY[name.rstrip(".")] for name in (part["first"], part["last"] or part["first"]))
    return {(first + step) % 7 for step in range((last - first) % 7 + 1)}


@functools.lru_cache(maxsize=64)
def parse_schedule(text: str) -> tuple[Period, ...] | None:
    """None unless all of the text, in capitals, is days and hours."""
    parts = list(_PART.finditer(text))
    if not parts or re.search(r"\w", _PART.sub("", text)):
        return None
    groups: list[tuple[set[int], list[tuple[int, int]]]] = [(set(), [])]
    for part in parts:
        days, spans = groups[-1]
        if part["hours"]:
            if (span := _span(part["hours"])) is None:
                return None
            spans.append(span)
        elif days and spans and not parts[0]["hours"]:
            groups.append((_days(part), []))
        else:
            days |= _days(part)
    if parts[0]["hours"] and parts[-1]["hours"] and groups[0][0]:  # which hours go with those days?
        return None
    return tuple(
        Period(frozenset(days) or _EVERY_DAY, *span) for days, spans in groups for span in spans or [(0, _MIDNIGHT)]
    )


def is_in_schedule(text: str, local: datetime | None) -> bool | None:
    """None if that cannot be told."""
    periods = parse_schedule(text)
    if periods is None or local is None:
        return None
    return any_holds({period.holds(local) for period in periods})
