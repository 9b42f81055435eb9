"""When a find counts as the thing that was labelled."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TypeVar

from edge_app.evaluation.labels import Marked, SignLabel, WordLabel
from edge_app.geometry import Box, area, shared_area, union
from edge_app.messages import Sign, Word
from edge_app.reading.alphabet import plain

AnyWord = TypeVar("AnyWord", bound=Word)
AnyMark = TypeVar("AnyMark", bound=Marked)
_LEAST_SHARED, _MOST_OVERSIZE, _GOOD_MATCH = 0.5, 6, 0.5


def spelling(text: str | None) -> str:
    """Only letters and digits are compared, whatever their case."""
    return plain(text or "")


def spellings(text: str | None) -> list[str]:
    """One for each word; a hyphen parts words."""
    return list(filter(None, map(spelling, (text or "").replace("-", " ").split())))


def scored(marks: Iterable[AnyMark] | None) -> list[AnyMark]:
    return [mark for mark in marks or () if not mark.ignore]


def lucas_match(a: Box, b: Box) -> float:
    """The intersection over the smallest box that holds both."""
    shared = shared_area(a, b)
    return shared / area(union((a, b))) if shared else 0.0


def lucas(labels: Sequence[WordLabel], finds: Sequence[Word]) -> tuple[float, float]:
    """Precision and recall: the mean best match of the finds, and of the labels."""
    if not labels or not finds:
        return 0.0, 0.0
    matches = [[lucas_match(label.box, find.box) for label in labels] for find in finds]
    return fmean(map(max, matches)), fmean(map(max, zip(*matches, strict=True)))


def same_place(label: Marked, find: Word | Sign) -> bool:
    labelled, found = area(label.box), area(find.box)
    enough = _LEAST_SHARED * min(labelled, found)
    return 0 < enough <= shared_area(label.box, find.box) and found <= _MOST_OVERSIZE * labelled


def judged_words(labels: Sequence[WordLabel], finds: Iterable[AnyWord]) -> list[AnyWord]:
    """Leaves out the finds on ignored words, unless they match a scored word well."""
    wanted, ignored = scored(labels), [label for label in labels if label.ignore]
    return [
        find
        for find in finds
        if not any(same_place(label, find) for label in ignored)
        or any(lucas_match(label.box, find.box) >= _GOOD_MATCH for label in wanted)
    ]


def reads(label: WordLabel, find: Word) -> bool:
    return same_place(label, find) and spelling(find.text) == spelling(label.text)


def agrees(label: SignLabel, find: Sign) -> bool:
    return (label.kind, label.value, label.unit) == (find.kind, find.value, find.unit) and same_place(label, find)


def is_wrong_limit(labels: Sequence[SignLabel], find: Sign) -> bool:
    """An ignored label vouches only for its own value, and an unreadable limit for any."""
    return find.kind == "speed_limit" and not any(
        agrees(label, find) or (label.kind == "speed_limit" and label.value is None and same_place(label, find))
        for label in labels
    )
