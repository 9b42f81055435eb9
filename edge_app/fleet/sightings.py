"""The sightings of one sign, summed up as they come, so that memory grows with the signs and not with the passes."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from edge_app.earth import Point, in_space, on_the_ground
from edge_app.fleet.inventory import Entry, placed
from edge_app.geometry import area
from edge_app.messages import Place, Side
from edge_app.signs.sameness import gist

When = tuple[str, int]
"""A date, or "" without one, and then the order in which the sightings came."""
_LEAST_ERROR_M = 0.5
"""However many passes there are: they share the camera's aim, and the antenna's place on the vehicle."""
_SAME_PASS_S = 20.0


class Spot(Struct, gc=False):
    """A weighted mean of places. `facing` is a sum of unit vectors."""

    point: Point
    weight: float
    facing: complex
    sides: dict[Side, int]

    @classmethod
    def of(cls, entry: Entry) -> Spot | None:
        if entry.latitude is None or entry.longitude is None or entry.facing_deg is None:
            return None
        if entry.error_m is None or entry.side is None:
            return None
        point, facing = in_space(entry.latitude, entry.longitude), cmath.rect(1, math.radians(entry.facing_deg))
        return cls(point, max(entry.error_m, _LEAST_ERROR_M) ** -2, facing, {entry.side: 1})

    @property
    def side(self) -> Side:
        return max(self.sides, key=self.sides.__getitem__)

    @property
    def place(self) -> Place:
        position = on_the_ground(self.point)
        return Place(
            latitude=round(position.latitude, 7),
            longitude=round(position.longitude, 7),
            error_m=round(max(self.weight**-0.5, _LEAST_ERROR_M), 1),
            side=self.side,
            facing_deg=round(math.degrees(cmath.phase(self.facing))) % 360.0,
        )

    def add(self, other: Spot) -> None:
        self.weight += other.weight
        self.facing += other.facing
        share, (x, y, z), (other_x, other_y, other_z) = other.weight / self.weight, self.point, other.point
        self.point = x + share * (other_x - x), y + share * (other_y - y), z + share * (other_z - z)
        for side, count in other.sides.items():
            self.sides[side] = self.sides.get(side, 0) + count


class _Reading(Struct, gc=False):
    count: int
    clearest: Entry


class Sightings:
    """Of one panel while it showed one number. `apart` are those that were in view at the same time as it."""

    __slots__ = ("apart", "first", "last", "newest", "other_values", "passes", "readings", "spot")

    def __init__(self, entry: Entry, spot: Spot, when: When) -> None:
        self.spot, self.newest, self.first, self.last, self.passes = spot, entry, when, when, 1
        self.readings = {_wording(entry): _Reading(1, entry)}
        self.other_values = set(entry.earlier_values)
        self.apart: set[Sightings] = set()

    @property
    def entry(self) -> Entry:
        """The clearest sighting of the commonest reading."""
        return max(self.readings.values(), key=lambda each: (each.count, each.clearest.confidence)).clearest

    def add(self, entry: Entry, spot: Spot, when: When) -> None:
        self.passes += not is_in_the_same_pass(self.newest, entry)
        self.newest, self.first, self.last = entry, min(self.first, when), max(self.last, when)
        self.spot.add(spot)
        self.other_values.update(entry.earlier_values)
        self._count(_wording(entry), 1, entry)

    def absorb(self, other: Sightings) -> None:
        self.passes += other.passes
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.other_values |= other.other_values
        for wording, reading in other.readings.items():
            self._count(wording, reading.count, reading.clearest)

    def _count(self, wording: str, count: int, entry: Entry) -> None:
        reading = self.readings.setdefault(wording, _Reading(0, entry))
        reading.count += count
        if entry.confidence * area(entry.box) > reading.clearest.confidence * area(reading.clearest.box):
            reading.clearest = entry


def _wording(entry: Entry) -> str:
    return repr((gist(entry), entry.conditions, entry.directions))


def number_on(entry: Entry) -> float | None:
    return entry.measure.value if entry.measure else entry.value


def is_in_the_same_pass(a: Entry, b: Entry) -> bool:
    return a.drive == b.drive and max(a.first_seen_s, b.first_seen_s) - min(a.last_seen_s, b.last_seen_s) < _SAME_PASS_S


def summary(states: Sequence[Sightings], spot: Spot) -> Entry:
    """One entry for all that was seen at a spot. The number is the latest that was read.

    It has changed only if it never showed before the other: 50, 80, 50 is a slip, or road works that are over.
    """
    by_number: dict[float | None, Sightings] = {}
    for state in states:
        if (same := by_number.setdefault(number_on(state.newest), state)) is not state:
            same.absorb(state)
    read = [state for number, state in by_number.items() if number is not None] or list(by_number.values())
    current = max(read, key=lambda state: state.last)
    previous = max((state for state in read if state.last < current.first), key=lambda state: state.last, default=None)
    values = {value for state in read for value in (state.newest.value, *state.other_values) if value}
    return replace(
        placed(current.entry, spot.place),
        earlier_values=sorted(value for value in values if value != current.newest.value),
        times_seen=sum(state.passes for state in by_number.values()),
        first_date=min(state.first for state in states)[0] or None,
        date=max(state.last for state in states)[0] or None,
        previous_value=number_on(previous.newest) if previous else None,
        changed_date=(current.first[0] or None) if previous else None,
    )
