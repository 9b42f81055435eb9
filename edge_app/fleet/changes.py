"""Which signs differ between two outputs for the same pictures or drives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Literal, NamedTuple

from msgspec import Struct

from edge_app.errors import SignTrackError
from edge_app.fleet.inventory import Entry, Listing
from edge_app.geometry import iou
from edge_app.signs.sameness import gist

_SLACK_FRAMES = 15
"""Two runs confirm and lose a sign at slightly different moments."""
_SAME_PLACE_IOU = 0.3


class Output(NamedTuple):
    """The signs of each image or drive. `of_stills` is None when there is nothing to tell by."""

    signs: dict[str, list[Entry]]
    of_stills: bool | None


class Change(Struct, frozen=True):
    change: Literal["added", "removed", "changed"]
    source: str
    a: Entry | None
    b: Entry | None


def _meaning(sign: Entry) -> tuple[object, ...]:
    return gist(sign), sorted(sign.conditions), sign.earlier_values


def _endings(names: Iterable[str], parts: int) -> dict[tuple[str, ...], str]:
    """The last parts of each path, where they belong to no other."""
    endings = {name: PurePath(name).parts[-parts:] for name in names}
    uses = Counter(endings.values())
    return {ending: name for name, ending in endings.items() if uses[ending] == 1}


def _partners(a: Sequence[str], b: Sequence[str]) -> dict[str, str]:
    """Pairs sources by name, so that the outputs may come from different folders or machines."""
    if len(a) == len(b) == 1:
        return {a[0]: b[0]}
    partners = {name: name for name in set(a) & set(b)}
    for parts in range(max((len(PurePath(name).parts) for name in a), default=0), 0, -1):
        ours, theirs = _endings(set(a) - partners.keys(), parts), _endings(set(b) - set(partners.values()), parts)
        partners |= {name: theirs[ending] for ending, name in ours.items() if ending in theirs}
    return partners


def _in_view_together(a: Sequence[Entry], b: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """One sweep along the drive, so that a long one costs no more for each sign."""
    sides, in_view = (a, b), (list[int](), list[int]())
    starts = sorted((sign.confirmed_frame, side, i) for side in (0, 1) for i, sign in enumerate(sides[side]))
    for frame, side, index in starts:
        others = in_view[1 - side]
        others[:] = [other for other in others if sides[1 - side][other].last_frame + _SLACK_FRAMES >= frame]
        yield from ((other, index) if side else (index, other) for other in others)
        in_view[side].append(index)


def _compare(source: str, a: Sequence[Entry], b: Sequence[Entry], of_stills: bool) -> list[Change]:
    pairs = [(i, j) for i, j in _in_view_together(a, b) if not of_stills or iou(a[i].box, b[j].box) > _SAME_PLACE_IOU]
    # A sign that one run lost and found again has two entries there, and is still the same sign.
    same = [(i, j) for i, j in pairs if _meaning(a[i]) == _meaning(b[j])]
    only_a, only_b = set(range(len(a))) - {i for i, _ in same}, set(range(len(b))) - {j for _, j in same}
    changes = []
    for i, j in sorted(pairs, key=lambda p: (a[p[0]].kind != b[p[1]].kind, -iou(a[p[0]].box, b[p[1]].box))):
        if i in only_a and j in only_b and (a[i].kind == b[j].kind or iou(a[i].box, b[j].box) > 0):
            only_a.remove(i)
            only_b.remove(j)
            changes.append((a[i], Change("changed", source, a[i], b[j])))
    changes += [(a[i], Change("removed", source, a[i], None)) for i in sorted(only_a)]
    changes += [(b[j], Change("added", source, None, b[j])) for j in sorted(only_b)]
    return [change for _, change in sorted(changes, key=lambda pair: (pair[0].confirmed_frame, pair[0].id))]


def _lacks_lettering(output: Output) -> bool:
    return any(sign.listing == "road_signs" for signs in output.signs.values() for sign in signs)


def _road_signs(output: Output) -> Output:
    is_listed = Listing(lettering=False).includes
    return output._replace(signs={name: list(filter(is_listed, signs)) for name, signs in output.signs.items()})


def changes_between(a: Output, b: Output) -> Iterator[Change]:
    """Lettering that one side was never asked to list has not been removed."""
    if _lacks_lettering(a) or _lacks_lettering(b):
        a, b = _road_signs(a), _road_signs(b)
    if {a.of_stills, b.of_stills} == {True, False}:
        raise SignTrackError("one output is of stills and the other of a drive, so they cannot be compared")
    partners = _partners(list(a.signs), list(b.signs))
    for name, signs in a.signs.items():
        yield from _compare(name, signs, b.signs[partners[name]] if name in partners else [], bool(a.of_stills))
    for name in sorted(b.signs.keys() - partners.values()):
        yield from _compare(name, [], b.signs[name], bool(b.of_stills))
