"""Many looks at what stands with a limit, added up. What was once clearly seen on a post stays there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from edge_app.geometry import Box, covered, iou, shared_area
from edge_app.vision.faces import Mark
from edge_app.vision.findings import MarkRegion

_LEAST_SHARE = 0.3
"""Of the looks that could have seen a mark, by weight. Scenery sliding behind a sign is marked in fewer."""
_CLEAR_BELIEF, _CLEAR_FACE_PX, _CLEAR_LOOKS = 0.9, 30.0, 2
_TRUSTED_TEXT = 0.75
_IN_VIEW = 0.9
_ROOM_FOR_PLATES: Box = (0.0, -0.45, 1.0, 2.1)
"""A plate above and one below, in the face's widths and heights."""
_MOST_MARKS = 16


@dataclass
class _Tally:
    mark: MarkRegion
    chances: float
    seen: float = 0.0
    clear_looks: int = 0
    kinds: defaultdict[Mark, float] = field(default_factory=lambda: defaultdict(float))
    texts: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, mark: MarkRegion, weight: float, face_px: float) -> None:
        self.seen += weight * mark.belief
        self.clear_looks += mark.belief > _CLEAR_BELIEF and face_px >= _CLEAR_FACE_PX
        self.kinds[mark.kind] += weight * mark.belief * mark.kind_confidence
        if mark.text and mark.text_confidence >= _TRUSTED_TEXT:
            self.texts[mark.text] += weight * mark.text_confidence
        kind = max(self.kinds, key=self.kinds.__getitem__)
        text = max(self.texts, key=self.texts.__getitem__, default=None)
        self.mark = replace(mark, kind=kind, kind_confidence=self.kinds[kind] / self.seen, text=text)

    @property
    def stands(self) -> bool:
        return self.clear_looks >= _CLEAR_LOOKS or self.seen >= _LEAST_SHARE * self.chances


class PostVotes:
    def __init__(self) -> None:
        self._tallies: list[_Tally] = []
        self._looks: list[tuple[Box, float]] = []
        self.was_seen_whole = False

    @property
    def marks(self) -> list[MarkRegion] | None:
        """None until the post has been searched."""
        return [tally.mark for tally in self._tallies if tally.stands] if self._looks else None

    def add(self, marks: Sequence[MarkRegion], view: Box, face_px: float, weight: float) -> None:
        """`view` is the frame, in the face's widths and heights."""
        self.was_seen_whole = self.was_seen_whole or covered(_ROOM_FOR_PLATES, view) > _IN_VIEW
        fresh = list(marks)
        for tally in list(self._tallies):
            if covered(tally.mark.place, view) <= _IN_VIEW:  # a mark that the frame cuts keeps its last whole shape
                fresh = [mark for mark in fresh if not shared_area(mark.place, tally.mark.place)]
                continue
            tally.chances += weight
            nearest = max(marks, key=lambda mark: iou(mark.place, tally.mark.place), default=None)
            if nearest in fresh and shared_area(nearest.place, tally.mark.place):
                fresh.remove(nearest)
                tally.add(nearest, weight, face_px)
            elif nearest and shared_area(nearest.place, tally.mark.place):  # two marks have turned out to be one
                self._tallies.remove(tally)
        self._looks = [*self._looks[-_MOST_MARKS:], (view, weight)]
        for mark in fresh:
            chances = sum(each for seen, each in self._looks if covered(mark.place, seen) > _IN_VIEW)
            self._tallies.append(_Tally(mark, max(chances, weight)))
            self._tallies[-1].add(mark, weight, face_px)
        self._tallies = sorted(self._tallies, key=lambda tally: -tally.seen)[:_MOST_MARKS]
