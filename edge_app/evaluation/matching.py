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


def _is_the_same_sign(label: SignLabel, find: Sign) -> bool:
    """Only a speed has a value to compare, and any but a limit may leave its value out."""
    has_a_speed = label.value is not None and (find.value is not None or label.kind == "speed_limit")
    speeds_differ = has_a_speed and (label.value, label.unit) != (find.value, find.unit)
    return label.kind == find.kind and not speeds_differ and same_place(label, find)


def agrees(label: SignLabel, find: Sign) -> bool:
    """Where the label states its conditions, the find must be conditional exactly when it is."""
    is_as_conditional = label.conditions is None or bool(label.conditions) == bool(find.conditions)
    return _is_the_same_sign(label, find) and is_as_conditional


def is_wrong_limit(labels: Sequence[SignLabel], find: Sign) -> bool:
    """A needless condition is a miss, but a lost one is a wrong limit. An unreadable limit allows any value."""
    return find.kind == "speed_limit" and not any(
        _is_the_same_sign(label, find) and (find.conditions or not label.conditions) for label in labels
    )
