"""Where signs and words are: a cheap look at the reduced frame, then closer looks at what is small."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from edge_app import geometry
from edge_app.geometry import Box, area, centre, covered, grow, iou, mostly_in, shared_area
from edge_app.inference import Model
from edge_app.picture import Picture, Size
from edge_app.vision.faces import LIMIT_FACES, WORDLESS_FACES, WRITTEN_MARKS, Face
from edge_app.vision.findings import Findings, SignRegion, WordRegion
from edge_app.vision.looks import (
    CLOSE_SIGN_PX,
    LEGIBLE_SIGN_PX,
    LEGIBLE_WORD_PX,
    Look,
    frame_sign,
    join_looks,
    look_at_print,
    look_at_sign,
    look_at_word,
    look_within,
    number_on_disc,
)
from edge_app.vision.maps import decode_signs, decode_words
from edge_app.vision.post import find_marks, post_window
from edge_app.vision.red_things import red_things
from edge_app.vision.sign_face import classify_faces, classify_framings, on_a_vehicle

GRID_PX = 32
"""The net halves its input five times."""
MOST_ASPECT = 4
_SMALLEST_INPUT_PX = 72
_PYRAMID_STEP = 2.6
_TALLEST_WORD_PX, _LARGEST_SIGN_PX = 44.0, 130.0
"""What a pyramid level leaves to the next, in its own pixels."""
_CLEAR_WORD_PX = 13.0
"""Shorter words run together in the net's maps, so they get a closer look."""
_WANTED_ZOOM = 2.5
"""Against the survey's."""
_WORD_BELIEF, _SURE_WORD = 0.52, 0.85
_ROW_SHARE, _BLOCK_FILL = 0.6, 0.4
_LIKELY_SIGN = 0.85
"""The least sum of the two nets' beliefs."""
_CLOSER_BELIEF = 0.3
_SAME_SIGN_IOU, _APART_IOU = 0.4, 0.3
_TIGHTER = 0.04
_PLAIN_RED_FACES, _SURE_BY_COLOUR = (Face.NO_ENTRY, Face.YIELD, Face.STOP), 0.9
_WORTH_A_SEARCH, _SEARCHED_SIGN_PX = 0.3, 19.0
"""The belief that a face may set a limit, and the size from which its plates can be made out."""
_READABLE_PLATE_SIGN_PX = 28.0
_PRINT_FOUND = 0.4
"""The share of a mark that its words' tight boxes fill."""
_SAME_NUMBER_IOU = 0.15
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


def _distinct_words(words: Iterable[WordRegion]) -> list[WordRegion]:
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
    return sum(word.belief > _SURE_WORD for word in surer) >= 3 or (len(surer) > 1 and is_filled)


def _distinct_signs(signs: Iterable[Boxed]) -> list[Boxed]:
    kept: list[Boxed] = []
    for sign in signs:
        if all(iou(sign.box, other.box) < _SAME_SIGN_IOU for other in kept):
            kept.append(sign)
    return kept


def _is_named(sign: SignRegion) -> bool:
    return sign.face_confidence > _SURE_BY_COLOUR and sign.face not in (Face.SYMBOL, Face.LETTERED_PANEL)


def _deserves_care(sign: SignRegion) -> bool:
    """It may be a limit, and is large enough to be announced as one."""
    may_be_a_limit = sign.face in LIMIT_FACES or (sign.number_confidence > 0.8 and sign.face_confidence < 0.95)
    return may_be_a_limit and sign.box[2] >= LEGIBLE_SIGN_PX


def _matters(sign: SignRegion, signs: Sequence[SignRegion]) -> bool:
    """A board or a symbol means nothing by its face, unless it might be a limit or be on a limit's post."""
    return (
        sign.face not in (Face.SIGN_BACK, Face.LETTERED_PANEL, Face.SYMBOL)
        or sign.number_confidence > 0.6
        or any(other.face in LIMIT_FACES and shared_area(sign.box, look_at_sign(other.box).box) for other in signs)
    )


class RegionFinder:
    """`left_out` counts the regions and looks that the work limits have dropped. Nothing is found in `ignored`."""

    def __init__(self, roi: Model, sign_face: Model, post: Model) -> None:
        self._roi, self._sign_face, self._post = roi, sign_face, post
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
        levels = [self._look_at_part(picture, Look(sharp, zoom)) if sharp else self._look(picture, Look(frame, zoom))]
        while min(width, height) * zoom > 2 * _TALLEST_WORD_PX and not (sharp and len(levels) > 1):
            level = self._look(picture, Look(frame, zoom / _PYRAMID_STEP))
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
            _distinct_words(self._most(sorted(words, key=lambda w: -self._rank(w)), 3 * limits.regions)),
            _distinct_signs(self._most(sorted(signs, key=lambda s: -s.belief), limits.regions)),
        )

    def _look_at_part(self, picture: Picture, look: Look) -> Sighting:
        """Leaves out what the part's edge may have cut: 130 must not become 30."""
        sighting, frame = self._look(picture, look), (0, 0, *picture.size)

        def is_whole(box: Box) -> bool:
            surroundings = grow(box, _CUT_MARGIN * box[3], 0)
            return shared_area(surroundings, look.box) > _WHOLE_WORD * shared_area(surroundings, frame)

        return Sighting([w for w in sighting.words if is_whole(w.box)], [s for s in sighting.signs if is_whole(s.box)])

    def find(
        self,
        picture: Picture,
        limits: WorkLimits,
        settled: Sequence[Box] = (),
        wanted: Sequence[Box] = (),
        sharp: Box | None = None,
    ) -> Findings:
        """A key frame. Nothing inside a `settled` box is looked at closely again, and `wanted` boxes always are."""
        sighting, zoom = self.survey(picture, limits, sharp), limits.zoom(picture.size)
        if wanted:
            pixels_each = limits.closer_pixels / len(wanted) - 1
            looks = [look_within(box, _WANTED_ZOOM * zoom, pixels_each, limits.longest_side) for box in wanted]
            hinted, _ = self._look_closer(picture, [look for look in looks if look.zoom > zoom], limits)
            sighting = Sighting(
                _distinct_words(hinted.words + sighting.words), _distinct_signs(hinted.signs + sighting.signs)
            )
        signs = self._faces(picture, sighting.signs)
        looks = [
            look_at_sign(sign.box)
            for sign in signs
            if sign.face not in WORDLESS_FACES and LEGIBLE_SIGN_PX <= sign.box[2] < CLOSE_SIGN_PX / zoom
        ]
        looks += [
            look_at_word(word.box)
            for word in sighting.words
            if LEGIBLE_WORD_PX <= word.box[3] < _CLEAR_WORD_PX / zoom
            and not any(covered(word.box, box) > 0.6 for box in (*settled, *(look.box for look in looks)))
        ]
        closer, seen = self._look_closer(picture, looks, limits)
        unchecked = [
            w
            for w in sighting.words
            if not any(covered(w.box, box) > 0.9 for box in seen) or w.box[3] * zoom >= _CLEAR_WORD_PX
        ]
        refined = [
            next((c for c in closer.signs if c.belief > _CLOSER_BELIEF and iou(c.box, s.box) > _SAME_SIGN_IOU), None)
            for s in signs
        ]
        signs = [
            classify_framings(self._sign_face, picture, [better.box, sign.box]) if better else sign
            for sign, better in zip(signs, refined, strict=True)
        ]
        plaques = [
            c for c in closer.signs if c.belief > _CLOSER_BELIEF and all(iou(c.box, s.box) < _APART_IOU for s in signs)
        ]
        signs = [s for s in signs if s.face is not Face.NOT_A_SIGN] + self._faces(picture, _distinct_signs(plaques))
        signs = _distinct_signs([*(s for s in signs if _is_named(s)), *self._red_signs(picture, zoom, signs), *signs])
        return self._findings(picture, [*closer.words, *unchecked], signs, limits)

    def _red_signs(self, picture: Picture, zoom: float, found: Sequence[SignRegion]) -> list[SignRegion]:
        """The orders among the red things that are not yet named."""
        known = [*(sign.box for sign in found if _is_named(sign)), *self.ignored]
        boxes = [box for box in red_things(picture, zoom) if not mostly_in(box, known)]
        signs = classify_faces(self._sign_face, picture, boxes)
        return [sign for sign in signs if sign.face in _PLAIN_RED_FACES and sign.face_confidence > _SURE_BY_COLOUR]

    def revisit(self, picture: Picture, looks: Sequence[Look], limits: WorkLimits) -> Findings:
        """Only the places that the tracker asked about."""
        closer, _ = self._look_closer(picture, looks, limits)
        followed = [Candidate(look.face, 0.0) for look in looks if look.face and not mostly_in(look.face, self.ignored)]
        signs = self._faces(picture, _distinct_signs(closer.signs + followed))
        return self._findings(picture, closer.words, signs, limits)

    @staticmethod
    def _rank(word: WordRegion) -> float:
        return word.belief + 0.05 * math.log(area(word.box))

    def _most(self, items: list[Item], count: int) -> list[Item]:
        self.left_out += max(len(items) - count, 0)
        return items[:count]

    def _findings(
        self, picture: Picture, words: list[WordRegion], signs: list[SignRegion], limits: WorkLimits
    ) -> Findings:
        signs = [self._reframed(picture, sign) if _deserves_care(sign) else sign for sign in signs]
        signs = _distinct_signs(sign for sign in signs if sign.face is not Face.NOT_A_SIGN)
        signs = [self._with_its_post(picture, sign) for sign in signs if _matters(sign, signs)]
        words = [*self._missed_print(picture, signs, words), *words]
        words = _distinct_words(word for word in words if word.box[3] >= LEGIBLE_WORD_PX)
        posts = [post_window(s.box) if s.marks else look_at_sign(s.box).box for s in signs]
        words.sort(key=lambda word: (not mostly_in(word.box, posts), -self._rank(word)))
        return Findings(self._most(words, limits.regions), signs)

    def _with_its_post(self, picture: Picture, sign: SignRegion) -> SignRegion:
        if sign.limit_belief < _WORTH_A_SEARCH or max(sign.box[2:]) < _SEARCHED_SIGN_PX:
            return sign
        return replace(
            sign,
            marks=find_marks(self._post, picture, sign.box),
            on_a_vehicle=on_a_vehicle(self._sign_face, picture, sign.box),
            view=geometry.in_shares_of(sign.box, (0, 0, *picture.size)),
        )

    def _missed_print(self, picture: Picture, signs: Sequence[SignRegion], words: list[WordRegion]) -> list[WordRegion]:
        """The words of each piece of print with a limit that no look so far has taken in, and a disc's own number."""
        found, boxes = [], [word.box for word in words]
        for sign in signs:
            prints = [mark.box_on(sign.box) for mark in sign.marks or () if mark.kind in WRITTEN_MARKS]
            missed = [box for box in prints if sum(covered(box, word) for word in boxes) < _PRINT_FOUND]
            if missed and sign.box[2] >= _READABLE_PLATE_SIGN_PX:
                look = look_at_print(geometry.union(missed), sign.box)
                found += [word for word in self._look(picture, look).words if mostly_in(word.box, missed)]
            if sign.face is Face.ROUND_LIMIT and sign.number and sign.marks is not None:
                number = number_on_disc(sign.box, sign.number)
                if not any(iou(number, box) > _SAME_NUMBER_IOU for box in boxes):
                    found.append(WordRegion(number, _SURE_WORD))
        return found

    def _reframed(self, picture: Picture, sign: SignRegion) -> SignRegion:
        found = self._look(picture, frame_sign(sign.box)).signs
        box = max((c for c in found if iou(c.box, sign.box) > _SAME_SIGN_IOU), key=lambda c: c.belief, default=sign).box
        framings = [box, sign.box, grow(box, -_TIGHTER * box[2], -_TIGHTER * box[3])]
        return classify_framings(self._sign_face, picture, framings)

    def _faces(self, picture: Picture, candidates: list[Candidate]) -> list[SignRegion]:
        signs = classify_faces(self._sign_face, picture, [candidate.box for candidate in candidates])
        return [
            s
            for s, c in zip(signs, candidates, strict=True)
            if s.face is not Face.NOT_A_SIGN and s.face_confidence + c.belief > _LIKELY_SIGN
        ]

    def _look_closer(self, picture: Picture, looks: Iterable[Look], limits: WorkLimits) -> tuple[Sighting, list[Box]]:
        """What the looks saw whole, and the boxes of those that fitted the limit."""
        found, seen, pixels_left = Sighting(), [], float(limits.closer_pixels)
        for look in join_looks(looks):
            if look.pixels > pixels_left:
                self.left_out += 1
                continue
            pixels_left -= look.pixels
            sighting = self._look(picture, look)
            inner = grow(look.box, -2 / look.zoom, 0)
            found.words += [word for word in sighting.words if covered(word.box, inner) > _WHOLE_WORD]
            found.signs += [sign for sign in sighting.signs if covered(sign.box, look.box) > _WHOLE_SIGN]
            seen.append(look.box)
        found.words.sort(key=lambda word: -self._rank(word))
        found.signs.sort(key=lambda sign: -sign.belief)
        return found, seen

    def _look(self, picture: Picture, look: Look) -> Sighting:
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
