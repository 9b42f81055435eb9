"""Times as people give them, and a recording's times as the clocks along its road showed them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from edge_app.config import Config
from edge_app.countries import country_code
from edge_app.errors import SignTrackError
from edge_app.messages import Position
from edge_app.recording.format import POSITION
from edge_app.recording.reading import FOR_EVER, Logged, opening_of
from edge_app.recording.timeline import ANY_TOPIC, PICTURES, SECOND_NS, Timeline
from edge_app.vehicle.place import Locator

_SECONDS = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+) ?s?")
_LOCAL = re.compile(
    r"(?:(?P<day>\d{4}-\d\d-\d\d)[T ]+)?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[AP]M)? ?(?:(?P<utc>Z|UTC)?(?P<offset>[+-]\d\d:?\d\d)?)",
    re.IGNORECASE,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MINUTE_NS = 60 * SECOND_NS
_DAY_NS = 86400 * SECOND_NS
_ZONE_LASTS_NS = 5 * _MINUTE_NS
_MOST_LISTED = 5


class TimeOfDay(NamedTuple):
    """`lasts_ns` is a minute if it was given to the minute, and else a second."""

    given: str
    day: date | None
    time: time
    lasts_ns: int


When = float | TimeOfDay
"""A float is seconds into the drive."""


def _time_of_day(found: re.Match[str]) -> TimeOfDay:
    hour, zone = int(found["hour"]), None
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"].upper() == "PM" else 0)
    if found["utc"] or found["offset"]:
        zone = datetime.strptime(found["offset"] or "Z", "%z").tzinfo
    second, microsecond = divmod(round(float(found["second"] or 0) * 1e6), 10**6)
    day = date.fromisoformat(found["day"]) if found["day"] else None
    if day and not _EPOCH.year <= day.year < date.max.year:
        raise ValueError("no clock shows it")
    clock = time(hour, int(found["minute"]), second, microsecond, zone)
    return TimeOfDay(found[0], day, clock, SECOND_NS if found["second"] else _MINUTE_NS)


def parse_when(text: str) -> When:
    if found := _SECONDS.fullmatch(text.strip()):
        return float(found[1])
    if found := _LOCAL.fullmatch(text.strip()):
        with suppress(ValueError):
            return _time_of_day(found)
    raise SignTrackError(f"{text!r} is not a time; give seconds, or one such as 14:05, 14:05:30 or '2026-03-09 14:05'")


def _unix_ns(moment: datetime) -> int:
    return (moment.astimezone(timezone.utc) - _EPOCH) // timedelta(microseconds=1) * 1000


def _utc(unix_ns: int) -> datetime:
    return _EPOCH + timedelta(microseconds=unix_ns // 1000)


def shown_time(moment: datetime) -> str:
    """In a form that `parse_when` takes."""
    return moment.isoformat(" ", "seconds")


class LocalClock:
    """The zone is the recorded `[vehicle]`'s, or its position's, or its region's, or else this computer's."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._zones: dict[int, tzinfo | None] = {}

    @cached_property
    def _start(self) -> Logged:
        first = self._timeline.first(PICTURES) or self._timeline.first(ANY_TOPIC)
        if first is None:
            raise self._timeline.damage or SignTrackError(f"{self._timeline.path}: the recording holds no pictures")
        return first

    @property
    def start_ns(self) -> int:
        """The recording's first picture, from which its seconds count."""
        return self._start.unix_ns

    def local(self, unix_ns: int) -> datetime:
        return _utc(unix_ns).astimezone(self._zone_at(unix_ns))

    def between(self, start: When | None, end: When | None) -> tuple[int, int]:
        """As Unix times. An `end` without a date is the first such time after the `start`."""
        from_ns = 0 if start is None else self.find(start, is_start=True)
        if isinstance(end, TimeOfDay) and end.day is None and start is not None:
            today = self.local(from_ns).date()
            ends = (at for days in (0, 1) for at in self._on_day(end, today + timedelta(days), self._zone_at(from_ns)))
            return from_ns, min(at_ns for at_ns in ends if at_ns > from_ns)
        return from_ns, FOR_EVER if end is None else self.find(end, is_start=False)

    def find(self, when: When, is_start: bool = True) -> int:
        """A time of day must fit one moment. One that was not recorded fits if its day has more on its inner side."""
        if not isinstance(when, TimeOfDay):
            return self.start_ns + round(when * SECOND_NS)
        readings, first = sorted(set(self._readings(when))), self._timeline.first
        fitting = [at for at in readings if first(ANY_TOPIC, at - SECOND_NS, at + when.lasts_ns)]
        if not fitting and len(readings) > 1:
            fitting = [at for at in readings if first(ANY_TOPIC, *self._part_of_day(at, is_start))]
        fitting = fitting or readings
        if len(fitting) > 1:
            choices = ", ".join(f"'{shown_time(self.local(at_ns))}'" for at_ns in fitting[-_MOST_LISTED:])
            raise SignTrackError(
                f"{self._timeline.path}: {when.given} fits more than one moment; give one of {choices}"
            )
        return fitting[0]

    def extent(self) -> str:
        first, last = (shown_time(self.local(at_ns)) for at_ns in (self.start_ns, self._timeline.last_ns() or 0))
        return f"runs from {first} to {last}"

    def nothing_at(self, what: str, unix_ns: int) -> SignTrackError:
        lack = f"it has no {what} at {shown_time(self.local(unix_ns))}, and {self.extent()}"
        return self._timeline.damage or SignTrackError(f"{self._timeline.path}: {lack}")

    def _part_of_day(self, at_ns: int, is_after: bool) -> tuple[int, int]:
        midnight_ns = _unix_ns(self.local(at_ns).replace(hour=0, minute=0, second=0, microsecond=0))
        return (at_ns, midnight_ns + _DAY_NS) if is_after else (midnight_ns, at_ns)

    def _readings(self, when: TimeOfDay) -> Iterator[int]:
        """Each moment that it may mean, in the zone that the vehicle was in then."""
        zone = self._zone_at(self.start_ns)
        ends = (end_ns for _, *both in self._timeline.bounds for end_ns in both if 0 < end_ns < FOR_EVER)
        times = {self.start_ns, *ends}
        if len(times) == 1:
            times.add(self._timeline.last_ns() or self.start_ns)
        days = {when.day} if when.day else {_utc(at_ns).astimezone(zone).date() for at_ns in times}
        for day in days:
            for roughly_ns in self._on_day(when, day, zone):
                yield from self._on_day(when, day, self._zone_at(roughly_ns))

    @staticmethod
    def _on_day(when: TimeOfDay, day: date, zone: tzinfo | None) -> set[int]:
        """Two in the hour that the clocks repeat."""
        moment = datetime.combine(day, when.time, when.time.tzinfo or zone)
        return {_unix_ns(moment.replace(fold=fold)) for fold in (0, 1)}

    def _zone_at(self, unix_ns: int) -> tzinfo | None:
        period = unix_ns // _ZONE_LASTS_NS
        if period not in self._zones:
            self._zones[period] = self._look_up_zone(period * _ZONE_LASTS_NS)
        return self._zones[period]

    def _look_up_zone(self, from_ns: int) -> tzinfo | None:
        to_ns = from_ns + _ZONE_LASTS_NS
        recorded = self._timeline.first(ANY_TOPIC, from_ns, to_ns)
        if recorded is None and not from_ns <= self.start_ns < to_ns:
            return self._zone_at(self.start_ns)
        locator = _locator_of((recorded or self._start).file)
        if fix := self._timeline.first([POSITION], from_ns, to_ns):
            locator.move(fix.read_as(Position))
        return locator.zone(from_ns / SECOND_NS)


def _locator_of(file: Path) -> Locator:
    settings = opening_of(file).settings
    return Locator(Config(region=settings.region and country_code(settings.region), vehicle=settings.vehicle))
