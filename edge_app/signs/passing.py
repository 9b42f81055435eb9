"""Turns the signs of each frame into events: one passing sign is confirmed once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from edge_app.geometry import area
from edge_app.messages import UNKNOWN_PLAQUE, UNREAD_PLAQUE, SignMessage, TrackedSign, View
from edge_app.signs.sameness import gist

_GONE_AFTER_NS = 1_500_000_000
"""Longer than a pole or a passing van hides a sign, and than a stage takes to restart."""
_MOST_TRACKS = 8


def _meaning(sign: TrackedSign) -> tuple[object, ...]:
    """What two panels share if they are the same sign, posted twice."""
    return gist(sign), [name for name in sign.conditions if name not in (UNREAD_PLAQUE, UNKNOWN_PLAQUE)]


class Passing(Struct):
    id: int
    sign: TrackedSign
    tracks: list[int]
    frame: int
    first_seen_ns: int
    last_seen_ns: int

    def event(self, name: Literal["confirmed", "changed", "left"]) -> SignMessage:
        sign = self.sign
        return SignMessage(
            event=name, id=self.id, track=sign.track, frame=self.frame, box=sign.box, kind=sign.kind, value=sign.value,
            unit=sign.unit, conditions=sign.conditions, text=sign.text, confidence=sign.score,
            first_seen_ns=self.first_seen_ns, last_seen_ns=self.last_seen_ns, measure=sign.measure,
            directions=sign.directions, best_view=View(self.frame, sign.box),
        )  # fmt: skip


class SignLog(Struct):
    in_view: list[Passing] = []
    next_id: int = 1

    def see(
        self, signs: Sequence[TrackedSign], frame: int, time_ns: int, first_seen_ns: Mapping[int, int]
    ) -> list[SignMessage]:
        events, answered = [], set()
        for sign in sorted(signs, key=lambda sign: -area(sign.box)):  # the nearest panel speaks for its twin
            own = next((passing for passing in self.in_view if sign.track in passing.tracks), None)
            twins = [passing for passing in self.in_view if _meaning(passing.sign) == _meaning(sign)]
            passing = own if own in twins else next(iter(twins), None)
            if passing is None and own and own.id not in answered:
                passing = own
            if own and own is not passing:
                own.tracks.remove(sign.track)
            if passing is None:
                passing = Passing(self.next_id, sign, [], frame, first_seen_ns.get(sign.track, time_ns), time_ns)
                self.next_id += 1
                self.in_view.append(passing)
                events.append(passing.event("confirmed"))
            if sign.track not in passing.tracks:
                passing.tracks = [*passing.tracks[-_MOST_TRACKS:], sign.track]
            if passing.id not in answered:
                answered.add(passing.id)
                changed = (_meaning(sign), sign.conditions) != (_meaning(passing.sign), passing.sign.conditions)
                passing.sign, passing.frame, passing.last_seen_ns = sign, frame, time_ns
                events += [passing.event("changed")] if changed else []
        return events

    def ids_by_track(self) -> dict[int, int]:
        return {track: passing.id for passing in self.in_view for track in passing.tracks}

    def expire(self, time_ns: int, everything: bool = False) -> list[SignMessage]:
        gone = [p for p in self.in_view if everything or time_ns - p.last_seen_ns > _GONE_AFTER_NS]
        self.in_view = [passing for passing in self.in_view if passing not in gone]
        return [passing.event("left") for passing in gone]
