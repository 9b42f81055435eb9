"""Mends words that the detector broke. Where two boxes touch, the reader says whether there is a space."""

from __future__ import annotations

from msgspec.structs import replace

from edge_app.geometry import around, centre, shared_height, shared_width, union
from edge_app.picture import Picture
from edge_app.reading.reader import Reader, least_confidence
from edge_app.vision.findings import WordRegion

_TOUCHING_HEIGHTS, _OVERLAP_HEIGHTS = 0.12, 0.25
_ON_ONE_LINE = 0.55
"""The share of the taller box's height that the two have in common."""
_MOST_DOUBT_ADDED = 0.1
_LEAST_CONFIDENCE = 0.3


def _touch(left: WordRegion, right: WordRegion) -> bool:
    height = max(left.box[3], right.box[3])
    return (
        -shared_width(left.box, right.box) < _TOUCHING_HEIGHTS * height
        and shared_height(left.box, right.box) > _ON_ONE_LINE * height
    )


def _as_one(left: WordRegion, right: WordRegion) -> WordRegion:
    (left_x, left_y), (right_x, right_y) = centre(left.box), centre(right.box)
    both, height = union((left.box, right.box)), max(left.box[3], right.box[3])
    slope = (right_y - left_y) / max(right_x - left_x, 2 * height)
    longer = max(left, right, key=lambda word: word.box[2])
    box = around(*centre(both), both[2], height)
    return replace(longer, box=box, slope=slope, belief=max(left.belief, right.belief))


def _joined(reader: Reader, picture: Picture, left: WordRegion, right: WordRegion) -> WordRegion | None:
    overlap = shared_width(left.box, right.box) > _OVERLAP_HEIGHTS * left.box[3]
    are_words = all(reader.decode.knows(word.text or "") for word in (left, right))
    has_a_number = (left.text or "").isdigit() or (right.text or "").isdigit()  # which a bolt must not lengthen
    if not overlap and (are_words or has_a_number):
        return None
    whole, *more = reader.read(picture, _as_one(left, right))
    is_as_sure = whole.confidence >= max(least_confidence((left, right)) - _MOST_DOUBT_ADDED, _LEAST_CONFIDENCE)
    return whole if is_as_sure and whole.text and not more else None


def join_fragments(reader: Reader, picture: Picture, words: list[WordRegion]) -> list[WordRegion]:
    kept: list[WordRegion] = []
    for word in sorted((word for word in words if word.was_read), key=lambda word: word.box[0]):
        place = next((place for place, left in enumerate(kept) if _touch(left, word)), None)
        if place is not None and (whole := _joined(reader, picture, kept[place], word)):
            kept[place] = whole
        else:
            kept.append(word)
    return kept + [word for word in words if not word.was_read]
