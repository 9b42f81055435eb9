"""Turns the signs of each frame into events: one passing sign is confirmed once."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from edge_app.geometry import area
from edge_app.messages import UNKNOWN_PLAQUE, UNREAD_PLAQUE, SignMessage, TrackedSign, View
from edge_app.reading.alphabet import plain
from edge_app.signs.sameness import LETTERING_KINDS, gist, is_lettering

_GONE_AFTER_NS = 1_500_000_000
"""Longer than a pole or a passing van hides a sign, and than a stage takes to restart."""
_GATHERING_NS = 700_000_000
"""A board's words are found one by one, and its pieces join up in about this time."""
_MOST_TRACKS = 8
_KEPT_SHARE = 0.8
"""A reading with fewer of the letters than this has lost some."""
_MOST_NEW_SHARE = 0.5
_LEAST_LETTERS = 2


class Whole(Struct, frozen=True):
    """What the tracker knows of a sign beyond this frame. `parts` are the tracks that it has taken in."""

    view: View
    worth: float
    parts: list[int]


def _meaning(sign: TrackedSign) -> tuple[object, ...]:
    """What two panels share if they are the same sign, posted twice."""
    return gist(sign), [name for name in sign.conditions if name not in (UNREAD_PLAQUE, UNKNOWN_PLAQUE)]


def _wording(sign: TrackedSign) -> tuple[object, ...]:
    return _meaning(sign), sign.conditions, sign.directions


def _letters(sign: TrackedSign) -> int:
    return len(plain(sign.text or ""))


def _words(sign: TrackedSign) -> set[str]:
    return set(map(plain, (sign.text or "").split()))


def _is_part_of(sign: TrackedSign, held: TrackedSign) -> bool:
    """Whether it is the held reading with words lost, and not a lit sign's next message."""
    both_lettering = is_lettering(sign.kind) and is_lettering(held.kind)
    if not (both_lettering or (sign.kind, sign.value) == (held.kind, held.value)):
        return False
    new_letters = sum(len(word) for word in _words(sign) if word not in plain(held.text or ""))
    if not new_letters:
        return _letters(sign) < _letters(held)
    return _letters(sign) < _KEPT_SHARE * _letters(held) and new_letters <= _MOST_NEW_SHARE * _letters(sign)


def _is_a_scrap(sign: TrackedSign) -> bool:
    return _letters(sign) < _LEAST_LETTERS and not (sign.text or "").isdigit()


class Passing(Struct):
    id: int
    sign: TrackedSign
    tracks: list[int]
    frame: int
    first_seen_ns: int
    last_seen_ns: int
    due_ns: int | None = None
    """When it is to be announced. None once it has been."""
    view: View | None = None
    view_worth: float = 0.0

    def event(self, name: Literal["confirmed", "changed", "left"], part_of: int | None = None) -> SignMessage:
        sign = self.sign
        return SignMessage(
            event=name, id=self.id, track=sign.track, frame=self.frame, box=sign.box, kind=sign.kind, value=sign.value,
            unit=sign.unit, conditions=sign.conditions, text=sign.text, confidence=sign.score,
            first_seen_ns=self.first_seen_ns, last_seen_ns=self.last_seen_ns, measure=sign.measure,
            directions=sign.directions, best_view=self.view or View(self.frame, sign.box), part_of=part_of,
        )  # fmt: skip

    def is_continued_by(self, sign: TrackedSign, in_frame: Collection[int]) -> bool:
        """Whether a new track says the same, or is this board again after it was hidden."""
        if _meaning(self.sign) == _meaning(sign):
            return self.sign.directions == sign.directions or not (self.sign.directions and sign.directions)
        is_hidden = not any(track in in_frame for track in self.tracks)
        shared = sum(map(len, _words(self.sign) & _words(sign)))
        is_alike = shared >= _KEPT_SHARE * min(_letters(self.sign), _letters(sign)) > _LEAST_LETTERS
        return is_hidden and is_alike and is_lettering(self.sign.kind) and is_lettering(sign.kind)

    def take(self, sign: TrackedSign, whole: Whole | None, frame: int, time_ns: int) -> None:
        """A sign keeps its fullest reading and its best picture."""
        held = self.sign
        if _is_part_of(sign, held):
            sign = replace(sign, kind=held.kind, text=held.text, directions=held.directions)
        elif _letters(sign) > _letters(held) and is_lettering(sign.kind):
            self.view_worth = 0.0  # the picture must show the new words
        if whole and whole.worth >= self.view_worth:
            self.view, self.view_worth = whole.view, whole.worth
        self.sign, self.frame, self.last_seen_ns = sign, frame, time_ns


class SignLog(Struct):
    in_view: list[Passing] = []
    next_id: int = 1

    def see(
        self,
        signs: Sequence[TrackedSign],
        frame: int,
        time_ns: int,
        first_seen_ns: Mapping[int, int],
        wholes: Mapping[int, Whole] = MappingProxyType({}),
    ) -> list[SignMessage]:
        events, answered, in_frame = [], set[int](), {sign.track for sign in signs}
        for sign in sorted(signs, key=lambda sign: -area(sign.box)):  # the nearest panel speaks for its twin
            passing, whole = self._passing_of(sign, in_frame, answered), wholes.get(sign.track)
            if passing is None:
                due_ns = time_ns + (_GATHERING_NS if sign.kind in LETTERING_KINDS else 0)
                passing = Passing(0, sign, [], frame, first_seen_ns.get(sign.track, time_ns), time_ns, due_ns)
                self.in_view.append(passing)
            if sign.track not in passing.tracks:
                passing.tracks = [*passing.tracks[-_MOST_TRACKS:], sign.track]
            if id(passing) not in answered:
                answered.add(id(passing))
                before = _wording(passing.sign)
                passing.take(sign, whole, frame, time_ns)
                if passing.due_ns is None and _wording(passing.sign) != before:
                    events.append(passing.event("changed"))
                if passing.due_ns is not None and (time_ns >= passing.due_ns or sign.kind not in LETTERING_KINDS):
                    events += self._announce(passing)
            events += self._absorb(passing, whole.parts if whole else [])
        return events

    def _passing_of(self, sign: TrackedSign, in_frame: Collection[int], answered: Collection[int]) -> Passing | None:
        own = next((passing for passing in self.in_view if sign.track in passing.tracks), None)
        if own and (is_lettering(sign.kind) or _meaning(own.sign) == _meaning(sign)):
            return own
        twin = next((each for each in self.in_view if each is not own and each.is_continued_by(sign, in_frame)), None)
        if own and twin is None and id(own) not in answered:
            return own
        if own:
            own.tracks.remove(sign.track)
        return twin

    def _announce(self, passing: Passing) -> list[SignMessage]:
        """Once. A lone character is no sign."""
        if passing.due_ns is None or (passing.sign.kind == "text" and _is_a_scrap(passing.sign)):
            return []
        passing.id, passing.due_ns = self.next_id, None
        self.next_id += 1
        return [passing.event("confirmed")]

    def _absorb(self, whole: Passing, tracks: Collection[int]) -> list[SignMessage]:
        """Ends the events of the pieces of a board. One that was announced lends its id, or says whose part it is."""
        events = []
        others = [each for each in self.in_view if each is not whole and is_lettering(each.sign.kind)]
        for piece in (each for each in others if each.sign.track in tracks):
            self.in_view.remove(piece)
            whole.first_seen_ns = min(whole.first_seen_ns, piece.first_seen_ns)
            if piece.due_ns is None and whole.due_ns is None:
                events.append(piece.event("left", part_of=whole.id))
            elif piece.due_ns is None:
                whole.id, whole.due_ns = piece.id, None
                events.append(whole.event("changed"))
        return events

    def ids_by_track(self) -> dict[int, int]:
        return {track: passing.id for passing in self.in_view if passing.due_ns is None for track in passing.tracks}

    def expire(self, time_ns: int, everything: bool = False) -> list[SignMessage]:
        """Also announces the lettering that went out of sight while it was being gathered."""
        gone = [p for p in self.in_view if everything or time_ns - p.last_seen_ns > _GONE_AFTER_NS]
        due = [p for p in self.in_view if p in gone or (p.due_ns is not None and time_ns >= p.due_ns)]
        self.in_view = [passing for passing in self.in_view if passing not in gone]
        confirmed = [event for passing in due for event in self._announce(passing)]
        return confirmed + [passing.event("left") for passing in gone if passing.due_ns is None]
