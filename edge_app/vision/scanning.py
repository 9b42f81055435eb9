"""Runs the ROI net over a frame and over parts of it, within limits on the work."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from edge_app import geometry
from edge_app.geometry import Box, area, centre, covered, grow, iou, mostly_in, shared_area
from edge_app.inference import Model
from edge_app.picture import Picture, Size
from edge_app.vision.findings import SignRegion, WordRegion
from edge_app.vision.looks import (
    Look,
    join_looks,
)
from edge_app.vision.maps import decode_signs, decode_words

GRID_PX = 32
"""The net halves its input five times."""
MOST_ASPECT = 4
_SMALLEST_INPUT_PX = 72
_PYRAMID_STEP = 2.6
_TALLEST_WORD_PX, _LARGEST_SIGN_PX = 44.0, 130.0
"""What a pyramid level leaves to the next, in its own pixels."""
_WORD_BELIEF, SURE_WORD = 0.52, 0.85
_ROW_SHARE, _BLOCK_FILL = 0.6, 0.4
"""A coarse word is a block if lower words, of this share of its height, fill so much of it."""
SAME_SIGN_IOU = 0.4
_LEAST_SIGNS = 8
"""However much is shed."""
_WHOLE_WORD, _WHOLE_SIGN = 0.99, 0.95
"""The share of each that must be inside a look."""
_CUT_MARGIN = 0.3
Item = TypeVar("Item")


class WorkLimits(NamedTuple):
    input_pixels: int
    regions: int
    closer_pixels: int
    max_zoom: float = 1.0
    least_sign_belief: float = 0.0

    @property
    def longest_side(self) -> float:
        """Of any input. A GPU's engine is built for no longer one."""
        return math.sqrt(self.input_pixels * MOST_ASPECT)

    def zoom(self, size: Size) -> float:
        """Net input pixels for each frame pixel when the whole frame is surveyed."""
        return min(
            math.sqrt(self.input_pixels / (size[0] * size[1])), max(_SMALLEST_INPUT_PX / min(size), self.max_zoom)
        )


class Candidate(NamedTuple):
    box: Box
    belief: float


Boxed = TypeVar("Boxed", Candidate, SignRegion)


@dataclass
class Sighting:
    words: list[WordRegion] = field(default_factory=list)
    signs: list[Candidate] = field(default_factory=list)


def distinct_words(words: Iterable[WordRegion]) -> list[WordRegion]:
    """Of words in the same place, the earlier stays."""
    kept: list[WordRegion] = []
    for word in words:
        if not any(shared_area(word.box, k.box) > 0.5 * min(area(word.box), area(k.box)) for k in kept):
            kept.append(word)
    return kept


def _is_a_block(coarse: WordRegion, finer: Sequence[WordRegion]) -> bool:
    """From far enough, rows of words look like one word."""
    inside = [w for w in finer if w.box[3] < _ROW_SHARE * coarse.box[3] and covered(w.box, coarse.box) > 0.5]
    surer = [word for word in inside if word.belief > coarse.belief]
    is_filled = sum(area(word.box) for word in surer) > _BLOCK_FILL * area(coarse.box)
    return sum(word.belief > SURE_WORD for word in surer) >= 3 or (len(surer) > 1 and is_filled)


def distinct_signs(signs: Iterable[Boxed]) -> list[Boxed]:
    kept: list[Boxed] = []
    for sign in signs:
        if all(iou(sign.box, other.box) < SAME_SIGN_IOU for other in kept):
            kept.append(sign)
    return kept


def rank(word: WordRegion) -> float:
    """Higher for a word that is more worth the work."""
    return word.belief + 0.05 * math.log(area(word.box))


class Scanner:
    """`left_out` counts the regions and looks that the work limits have dropped. Nothing is found in `ignored`."""

    def __init__(self, roi: Model) -> None:
        self._roi = roi
        self.left_out = 0
        self.ignored: Sequence[Box] = ()

    def survey(self, picture: Picture, limits: WorkLimits, sharp: Box | None = None) -> Sighting:
        """The whole frame, reduced to the pixel limit, and coarser still for what is very large.

        Given a `sharp` part of it, the rest gets only the coarser look.
        """
        width, height = picture.size
        frame: Box = (0, 0, width, height)
        zoom = limits.zoom(picture.size)
        if min(width, height) < _SMALLEST_INPUT_PX:  # a tight crop: the net expects surroundings
            frame, sharp = grow(frame, 16 / zoom, 16 / zoom), None
        levels = [self._look_at_part(picture, Look(sharp, zoom)) if sharp else self.look(picture, Look(frame, zoom))]
        while min(width, height) * zoom > 2 * _TALLEST_WORD_PX and not (sharp and len(levels) > 1):
            level = self.look(picture, Look(frame, zoom / _PYRAMID_STEP))
            level.words = [w for w in level.words if w.box[3] * zoom > _TALLEST_WORD_PX]
            level.signs = [
                sign
                for sign in level.signs
                if max(sign.box[2:]) * zoom > _LARGEST_SIGN_PX or (sharp and covered(sign.box, sharp) < _WHOLE_SIGN)
            ]
            levels.append(level)
            zoom /= _PYRAMID_STEP
        words = levels[0].words
        for level in levels[1:]:
            words = [word for word in level.words if not _is_a_block(word, words)] + words
        signs = [sign for level in levels for sign in level.signs if sign.belief > limits.least_sign_belief]
        return Sighting(
            distinct_words(self.most(sorted(words, key=lambda w: -rank(w)), 3 * limits.regions)),
            distinct_signs(self.most(sorted(signs, key=lambda s: -s.belief), max(limits.regions, _LEAST_SIGNS))),
        )

    def _look_at_part(self, picture: Picture, look: Look) -> Sighting:
        """Leaves out what the part's edge may have cut: 130 must not become 30."""
        sighting, frame = self.look(picture, look), (0, 0, *picture.size)

        def is_whole(box: Box) -> bool:
            surroundings = grow(box, _CUT_MARGIN * box[3], 0)
            return shared_area(surroundings, look.box) > _WHOLE_WORD * shared_area(surroundings, frame)

        return Sighting([w for w in sighting.words if is_whole(w.box)], [s for s in sighting.signs if is_whole(s.box)])

    def most(self, items: list[Item], count: int) -> list[Item]:
        self.left_out += max(len(items) - count, 0)
        return items[:count]

    def look_closer(self, picture: Picture, looks: Iterable[Look], limits: WorkLimits) -> tuple[Sighting, list[Box]]:
        """What the looks saw whole, and the boxes of those that fitted the limit."""
        found, seen, pixels_left = Sighting(), [], float(limits.closer_pixels)
        for look in join_looks(looks):
            if look.pixels > pixels_left:
                self.left_out += 1
                continue
            pixels_left -= look.pixels
            sighting = self.look(picture, look)
            inner = grow(look.box, -2 / look.zoom, 0)
            found.words += [word for word in sighting.words if covered(word.box, inner) > _WHOLE_WORD]
            found.signs += [sign for sign in sighting.signs if covered(sign.box, look.box) > _WHOLE_SIGN]
            seen.append(look.box)
        found.words.sort(key=lambda word: -rank(word))
        found.signs.sort(key=lambda sign: -sign.belief)
        return found, seen

    def look(self, picture: Picture, look: Look) -> Sighting:
        width, height = (max(math.ceil(side * look.zoom / GRID_PX - 1e-6), 1) * GRID_PX for side in look.box[2:])
        left, top, *extent = geometry.around(*centre(look.box), width / look.zoom, height / look.zoom)
        patch = picture.patch((left, top, extent[0], extent[1]), (width, height))
        word_maps, sign_maps = self._roi(patch.luma[None, None], patch.chroma[None])

        def in_frame(x: float, y: float, w: float, h: float) -> Box:
            return left + x / look.zoom, top + y / look.zoom, w / look.zoom, h / look.zoom

        words = [
            WordRegion(geometry.clip(in_frame(*box), picture.size), belief, slope)
            for *box, slope, belief in decode_words(word_maps[0]).tolist()
            if belief >= _WORD_BELIEF
        ]
        signs = [Candidate(in_frame(*box), belief) for *box, belief in decode_signs(sign_maps[0]).tolist()]
        frame = (0, 0, *picture.size)
        return Sighting(
            [word for word in words if min(word.box[2:]) >= 2 and not mostly_in(word.box, self.ignored)],
            [sign for sign in signs if covered(sign.box, frame) > 0.4 and not mostly_in(sign.box, self.ignored)],
        )
