"""Work follows need: which tracks get a closer look, and which are not read again."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from edge_app.geometry import Box, covered, grow, union
from edge_app.tracking.track import Track
from edge_app.tracking.votes import SignRecord
from edge_app.vision.faces import LIMIT_FACES, PLACE_FACES, POST_FACES, WORDLESS_FACES, Face
from edge_app.vision.looks import CLOSE_SIGN_PX, LEGIBLE_SIGN_PX, LEGIBLE_WORD_PX, Look, look_at_sign, look_at_word

_MOST_WORD_LOOKS = 4
"""Between key frames. Shop fronts hold dozens of words, which can wait for the next."""
_SURELY_MATTERS = 0.9
_LOOKS_TO_PROVE = 30
_NEARING_PER_S = 0.3
_READABLE_IN_A_LOOK_PX = 9
_ROOM_HEIGHTS = 1.5


def _face(track: Track) -> Face | None:
    return track.record.voted.face if isinstance(track.record, SignRecord) else None


def _may_set_a_limit(track: Track) -> bool:
    if not isinstance(track.record, SignRecord):
        return False
    voted = track.record.voted
    return max(voted.limit_belief, voted.face_confidence if voted.face in PLACE_FACES else 0.0) > _SURELY_MATTERS


def _is_worth_a_look(track: Track) -> bool:
    """For its words, or because missing it would leave a wrong limit."""
    face = _face(track)
    return track.motion.width >= LEGIBLE_SIGN_PX and (face in PLACE_FACES or face not in WORDLESS_FACES)


def _is_a_limit_to_watch(track: Track) -> bool:
    """Its plates come into reach as it nears, and a disc must be seen to grow."""
    if _face(track) not in POST_FACES or track.lost_ns is not None:
        return False
    is_unproven = not track.course.is_approaching and track.hits < _LOOKS_TO_PROVE
    return is_unproven or (track.motion.growth > _NEARING_PER_S and track.motion.width < CLOSE_SIGN_PX)


def wanted_looks(tracks: Sequence[Track], for_words: bool = True) -> dict[int, Look]:
    """Most urgent first: signs, then words from the largest down. Without `for_words`, only those on signs."""
    looks: dict[int, Look] = {}
    spare = _MOST_WORD_LOOKS if for_words else 0
    for track in sorted(
        tracks, key=lambda track: (track.is_word, _face(track) not in LIMIT_FACES, -track.motion.height)
    ):
        box = track.motion.box
        if track.is_word:
            if track.wants_a_look and box[3] >= LEGIBLE_WORD_PX + 1:
                on_a_sign = next(
                    (
                        look
                        for look in looks.values()
                        if covered(box, look.box) == 1 and look.zoom * box[3] > _READABLE_IN_A_LOOK_PX
                    ),
                    None,
                )
                if on_a_sign or (spare := spare - 1) >= 0:
                    looks[track.id] = on_a_sign or look_at_word(box)
        elif _is_worth_a_look(track) and (track.wants_a_look or _is_a_limit_to_watch(track)):
            looks[track.id] = replace(look_at_sign(box), face=box if _may_set_a_limit(track) else None)
    return looks


def settled_boxes(tracks: Sequence[Track]) -> list[Box]:
    """The words that another read would tell nothing new about.

    A limit's number is read for as long as it is in view, because a lit sign can change it.
    """
    limits = [track.motion.box for track in tracks if _face(track) in LIMIT_FACES]
    return [
        track.motion.box
        for track in tracks
        if track.is_word and not (track.wants_a_look or track.may_have_changed) and track.lost_ns is None
        if not ((track.text or "").isdigit() and any(covered(track.motion.box, limit) > 0.5 for limit in limits))
    ]


def followed_area(tracks: Sequence[Track]) -> Box | None:
    """Holds every track that is in view, with room for its plates and for its next move."""
    boxes = [
        grow(track.motion.box, _ROOM_HEIGHTS * track.motion.height, _ROOM_HEIGHTS * track.motion.height)
        for track in tracks
        if track.lost_ns is None
    ]
    return union(boxes) if boxes else None
