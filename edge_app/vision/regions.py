"""Where signs and words are: a cheap look at the reduced frame, then closer looks at what is small."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from edge_app import geometry
from edge_app.geometry import Box, covered, grow, iou, mostly_in, shared_area
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.vision.faces import LIMIT_FACES, WORDLESS_FACES, WRITTEN_MARKS, Face
from edge_app.vision.findings import Findings, SignRegion, WordRegion
from edge_app.vision.looks import (
    CLOSE_SIGN_PX,
    LEGIBLE_SIGN_PX,
    LEGIBLE_WORD_PX,
    Look,
    frame_sign,
    look_at_print,
    look_at_sign,
    look_at_word,
    look_within,
    number_on_disc,
)
from edge_app.vision.post import find_marks, post_window
from edge_app.vision.red_things import red_things
from edge_app.vision.scanning import (
    SAME_SIGN_IOU,
    SURE_WORD,
    Candidate,
    Scanner,
    Sighting,
    WorkLimits,
    distinct_signs,
    distinct_words,
    rank,
)
from edge_app.vision.sign_face import classify_faces, classify_framings, on_a_vehicle

_CLEAR_WORD_PX = 13.0
"""Shorter words run together in the net's maps, so they get a closer look."""
_WANTED_ZOOM = 2.5
"""Against the survey's."""
_LIKELY_SIGN = 0.85
"""The least sum of the two nets' beliefs."""
_CLOSER_BELIEF = 0.3
_APART_IOU = 0.3
_TIGHTER = 0.04
_PLAIN_RED_FACES, _SURE_BY_COLOUR = (Face.NO_ENTRY, Face.YIELD, Face.STOP), 0.9
_WORTH_A_SEARCH, _SEARCHED_SIGN_PX = 0.3, 19.0
"""The belief that a face may set a limit, and the size from which its plates can be made out."""
_ORDER_FACES = (*_PLAIN_RED_FACES, Face.HEIGHT_LIMIT, Face.WEIGHT_LIMIT, Face.LIMIT_END)
_READABLE_PLATE_SIGN_PX = 28.0
_MOST_WORDS_WITH_LIMITS = 16
"""No work limit cuts these: shedding must not change what a limit means."""
_PRINT_FOUND = 0.4
"""The share of a mark that its words' tight boxes fill."""
_SAME_NUMBER_IOU = 0.15


def _is_named(sign: SignRegion) -> bool:
    return sign.face_confidence > _SURE_BY_COLOUR and sign.face not in (Face.SYMBOL, Face.LETTERED_PANEL)


def _deserves_care(sign: SignRegion) -> bool:
    """It may be a limit or another order, and is large enough to be announced as one."""
    may_be_a_limit = sign.face in LIMIT_FACES or (sign.number_confidence > 0.8 and sign.face_confidence < 0.95)
    is_an_unsure_order = sign.face in _ORDER_FACES and sign.face_confidence < _SURE_BY_COLOUR
    return (may_be_a_limit or is_an_unsure_order) and sign.box[2] >= LEGIBLE_SIGN_PX


def _matters(sign: SignRegion, signs: Sequence[SignRegion]) -> bool:
    """A board or a symbol means nothing by its face, unless it might be a limit or be on a limit's post."""
    return (
        sign.face not in (Face.SIGN_BACK, Face.LETTERED_PANEL, Face.SYMBOL)
        or sign.number_confidence > 0.6
        or any(other.face in LIMIT_FACES and shared_area(sign.box, look_at_sign(other.box).box) for other in signs)
    )


class RegionFinder:
    def __init__(self, roi: Model, sign_face: Model, post: Model) -> None:
        self.scanner, self._sign_face, self._post = Scanner(roi), sign_face, post

    def find(
        self,
        picture: Picture,
        limits: WorkLimits,
        settled: Sequence[Box] = (),
        wanted: Sequence[Box] = (),
        sharp: Box | None = None,
    ) -> Findings:
        """A key frame. Nothing inside a `settled` box is looked at closely again, and `wanted` boxes always are."""
        sighting, zoom = self.scanner.survey(picture, limits, sharp), limits.zoom(picture.size)
        if wanted:
            pixels_each = limits.closer_pixels / len(wanted) - 1
            looks = [look_within(box, _WANTED_ZOOM * zoom, pixels_each, limits.longest_side) for box in wanted]
            hinted, _ = self.scanner.look_closer(picture, [look for look in looks if look.zoom > zoom], limits)
            sighting = Sighting(
                distinct_words(hinted.words + sighting.words), distinct_signs(hinted.signs + sighting.signs)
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
        closer, seen = self.scanner.look_closer(picture, looks, limits)
        unchecked = [
            w
            for w in sighting.words
            if not any(covered(w.box, box) > 0.9 for box in seen) or w.box[3] * zoom >= _CLEAR_WORD_PX
        ]
        refined = [
            next((c for c in closer.signs if c.belief > _CLOSER_BELIEF and iou(c.box, s.box) > SAME_SIGN_IOU), None)
            for s in signs
        ]
        signs = [
            classify_framings(self._sign_face, picture, [better.box, sign.box]) if better else sign
            for sign, better in zip(signs, refined, strict=True)
        ]
        plaques = [
            c for c in closer.signs if c.belief > _CLOSER_BELIEF and all(iou(c.box, s.box) < _APART_IOU for s in signs)
        ]
        signs = [s for s in signs if s.face is not Face.NOT_A_SIGN] + self._faces(picture, distinct_signs(plaques))
        signs = distinct_signs([*(s for s in signs if _is_named(s)), *self._red_signs(picture, zoom, signs), *signs])
        return self._findings(picture, [*closer.words, *unchecked], signs, limits)

    def _red_signs(self, picture: Picture, zoom: float, found: Sequence[SignRegion]) -> list[SignRegion]:
        """The orders among the red things that are not yet named."""
        known = [*(sign.box for sign in found if _is_named(sign)), *self.scanner.ignored]
        boxes = [box for box in red_things(picture, zoom) if not mostly_in(box, known)]
        signs = classify_faces(self._sign_face, picture, boxes)
        return [sign for sign in signs if sign.face in _PLAIN_RED_FACES and sign.face_confidence > _SURE_BY_COLOUR]

    def revisit(self, picture: Picture, looks: Sequence[Look], limits: WorkLimits) -> Findings:
        """Only the places that the tracker asked about."""
        closer, _ = self.scanner.look_closer(picture, looks, limits)
        followed = [
            Candidate(look.face, 0.0) for look in looks if look.face and not mostly_in(look.face, self.scanner.ignored)
        ]
        signs = self._faces(picture, distinct_signs(closer.signs + followed))
        return self._findings(picture, closer.words, signs, limits)

    def _findings(
        self, picture: Picture, words: list[WordRegion], signs: list[SignRegion], limits: WorkLimits
    ) -> Findings:
        signs = [self._reframed(picture, sign) if _deserves_care(sign) else sign for sign in signs]
        signs = distinct_signs(sign for sign in signs if sign.face is not Face.NOT_A_SIGN)
        signs = [self._with_its_post(picture, sign) for sign in signs if _matters(sign, signs)]
        words = [*self._missed_print(picture, signs, words), *words]
        words = distinct_words(word for word in words if word.box[3] >= LEGIBLE_WORD_PX)
        posts = [post_window(s.box) if s.marks else look_at_sign(s.box).box for s in signs]
        limit_posts = [post for post, sign in zip(posts, signs, strict=True) if sign.marks is not None]
        with_limits = [word for word in words if mostly_in(word.box, limit_posts)][:_MOST_WORDS_WITH_LIMITS]
        others = [word for word in words if word not in with_limits]
        others.sort(key=lambda word: (not mostly_in(word.box, posts), -rank(word)))
        return Findings(with_limits + self.scanner.most(others, max(limits.regions - len(with_limits), 0)), signs)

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
                found += [word for word in self.scanner.look(picture, look).words if mostly_in(word.box, missed)]
            if sign.face is Face.ROUND_LIMIT and sign.number and sign.marks is not None:
                number = number_on_disc(sign.box, sign.number)
                if not any(iou(number, box) > _SAME_NUMBER_IOU for box in boxes):
                    found.append(WordRegion(number, SURE_WORD))
        return found

    def _reframed(self, picture: Picture, sign: SignRegion) -> SignRegion:
        found = self.scanner.look(picture, frame_sign(sign.box)).signs
        box = max((c for c in found if iou(c.box, sign.box) > SAME_SIGN_IOU), key=lambda c: c.belief, default=sign).box
        framings = [box, sign.box, grow(box, -_TIGHTER * box[2], -_TIGHTER * box[3])]
        return classify_framings(self._sign_face, picture, framings)

    def _faces(self, picture: Picture, candidates: list[Candidate]) -> list[SignRegion]:
        signs = classify_faces(self._sign_face, picture, [candidate.box for candidate in candidates])
        return [
            s
            for s, c in zip(signs, candidates, strict=True)
            if s.face is not Face.NOT_A_SIGN and s.face_confidence + c.belief > _LIKELY_SIGN
        ]
