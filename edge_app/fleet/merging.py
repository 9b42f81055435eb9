"""One entry for each physical sign, from all the passes. The work for a sighting does not grow with the map."""

from __future__ import annotations

import cmath
import difflib
import itertools
import math
import re
from collections.abc import Iterator
from typing import Generic, TypeVar

from msgspec import Struct

from edge_app.earth import Point
from edge_app.fleet.inventory import Entry
from edge_app.fleet.sightings import Sightings, Spot, number_on, summary
from edge_app.signs.sameness import LETTERING_KINDS, gist

Held = TypeVar("Held")
_REACH_M = 30.0
"""Places further apart are never one sign's, however unsure they are."""
_MOST_ERRORS = 5.0
"""In standard deviations. An honest sighting is further from its sign once in 270,000 times."""
_OTHER_SIDE_ERRORS = 3.5
"""What it counts as to be on the other side of the vehicle, which a sign between two lanes may be."""
_MOST_TURNED_DEG = 55.0
_ONE_PANEL_M = 1.5
_LIKE_TEXT = 0.7
"""The share of the shorter text's letters that the longer one has too, in runs and in order."""
_SHORTEST_RUN = 3


class _Grid(Generic[Held]):
    """Finds what is within reach of a point, and a little more."""

    def __init__(self) -> None:
        self._cells: dict[tuple[str, int, int, int], list[Held]] = {}

    def add(self, kind: str, point: Point, held: Held) -> None:
        x, y, z = (math.floor(metres / (2 * _REACH_M)) for metres in point)
        self._cells.setdefault((kind, x, y, z), []).append(held)

    def near(self, kind: str, point: Point) -> list[Held]:
        x, y, z = (round(metres / (2 * _REACH_M)) for metres in point)
        cells = itertools.product((kind,), (x - 1, x), (y - 1, y), (z - 1, z))
        return [held for cell in cells for held in self._cells.get(cell, ())]


def _family(entry: Entry) -> str:
    """A board's kind follows from its words, so it may change with a word that one pass missed."""
    return "text" if entry.kind in LETTERING_KINDS and entry.text else entry.kind


def _mismatch(a: Spot, b: Spot) -> float:
    """In standard deviations."""
    apart_m = math.dist(a.point, b.point)
    if apart_m > _REACH_M or abs(math.degrees(cmath.phase(a.facing * b.facing.conjugate()))) > _MOST_TURNED_DEG:
        return math.inf
    errors = apart_m / math.sqrt(1 / a.weight + 1 / b.weight)
    return errors if a.side == b.side else math.hypot(errors, _OTHER_SIDE_ERRORS)


def _read_alike(a: Entry, b: Entry) -> bool:
    """One pass may miss a row, or a letter. Different figures are different signs: EXIT 12 is not EXIT 13."""
    if a.text == b.text or a.measure or b.measure or gist(a)[-1] is None:
        return True
    shorter, longer = sorted(("".join(filter(str.isalnum, each.text or "")).casefold() for each in (a, b)), key=len)
    ours, theirs = (set(re.findall(r"\d+", each.text or "")) for each in (a, b))
    if not (ours <= theirs or theirs <= ours):
        return False
    runs = difflib.SequenceMatcher(None, shorter, longer, autojunk=False).get_matching_blocks()
    return shorter in longer or sum(run.size for run in runs if run.size >= _SHORTEST_RUN) >= _LIKE_TEXT * len(shorter)


def _were_in_view_together(a: Entry, b: Entry) -> bool:
    return a.drive == b.drive and a.confirmed_frame <= b.last_frame and b.confirmed_frame <= a.last_frame


def _are_two_panels(a: Entry, b: Entry) -> bool:
    """Within one pass the receiver's error is the same for both, so a small gap between them is real."""
    if not _were_in_view_together(a, b):
        return False
    here, there = Spot.of(a), Spot.of(b)
    assert here and there
    says_the_same = (number_on(a), a.conditions, gist(a)) == (number_on(b), b.conditions, gist(b))
    return not says_the_same or math.dist(here.point, there.point) > _ONE_PANEL_M


class _Sign(Struct):
    spot: Spot
    states: list[Sightings]


class Merger:
    """Give it the entries drive by drive, with the drives in any order."""

    def __init__(self) -> None:
        self._grid, self._count = _Grid[Sightings](), 0
        self._found: list[Sightings | Entry] = []

    def add(self, entry: Entry) -> None:
        spot, when = Spot.of(entry), (entry.date or "", self._count)
        self._count += 1
        if spot is None:
            self._found.append(entry)
            return
        best, least, others = None, _MOST_ERRORS, []
        for seen in self._grid.near(_family(entry), spot.point):
            if _are_two_panels(seen.newest, entry):
                others.append(seen)
            elif number_on(seen.newest) == number_on(entry):
                mismatch = _mismatch(seen.spot, spot)
                if mismatch < least and _read_alike(seen.newest, entry):
                    best, least = seen, mismatch
        if best:
            best.add(entry, spot, when)
        else:
            best = Sightings(entry, spot, when)
            self._grid.add(_family(entry), spot.point, best)
            self._found.append(best)
        for other in others:
            best.apart.add(other)
            other.apart.add(best)

    def finish(self) -> Iterator[Entry]:
        """In the order in which they were first passed. An entry without a place of its own stays as it came."""
        grid, found = _Grid[_Sign](), list[_Sign | Entry]()
        for each in self._found:
            if isinstance(each, Entry):
                found.append(each)
            elif sign := self._same_sign(each, grid):
                sign.spot.add(each.spot)
                sign.states.append(each)
            else:
                found.append(sign := _Sign(each.spot, [each]))
                grid.add(_family(each.newest), each.spot.point, sign)
        return (each if isinstance(each, Entry) else summary(each.states, each.spot) for each in found)

    @staticmethod
    def _same_sign(seen: Sightings, grid: _Grid[_Sign]) -> _Sign | None:
        """What stood at the same spot and was never in view with it: the same sign, though its number may differ."""
        signs = [
            sign
            for sign in grid.near(_family(seen.newest), seen.spot.point)
            if _mismatch(sign.spot, seen.spot) < _MOST_ERRORS and seen.apart.isdisjoint(sign.states)
            if _read_alike(sign.states[0].entry, seen.entry)
        ]
        return min(signs, key=lambda sign: _mismatch(sign.spot, seen.spot), default=None)
