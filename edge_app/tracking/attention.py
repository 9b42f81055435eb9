"""Work follows need: which tracks get a closer look, and which are not read again."""

from __future__ import annotations

from collections.abc import Sequence

from edge_app.geometry import Box, covered
from edge_app.tracking.track import Track
from edge_app.tracking.votes import SignRecord
from edge_app.vision.faces import LIMIT_FACES, WORDLESS_FACES, Face
from edge_app.vision.looks import CLOSE_SIGN_PX, LEGIBLE_SIGN_PX, LEGIBLE_WORD_PX, Look, look_at_sign, look_at_word

_MOST_WORD_LOOKS = 4
"""Between key frames. Shop fronts hold dozens of words, which can wait for the next."""


def _face(track: Track) -> Face | None:
    return track.record.voted.face if isinstance(track.record, SignRecord) else None


def wanted_looks(tracks: Sequence[Track]) -> dict[int, Look]:
    """Most urgent first: signs, then words from the largest down."""
    looks: dict[int, Look] = {}
    spare = _MOST_WORD_LOOKS
    for track in sorted(
        tracks, key=lambda track: (track.is_word, _face(track) not in LIMIT_FACES, -track.motion.height)
    ):
        box = track.motion.box
        if track.is_word:
            if track.wants_a_look and box[3] >= LEGIBLE_WORD_PX + 1:
                on_a_sign = next(
                    (look for look in looks.values() if covered(box, look.box) == 1 and look.zoom * box[3] > 9), None
                )
                if on_a_sign or (spare := spare - 1) >= 0:
                    looks[track.id] = on_a_sign or look_at_word(box)
        elif box[2] >= LEGIBLE_SIGN_PX and _face(track) not in WORDLESS_FACES:
            unproven = (
                _face(track) is Face.ROUND_LIMIT and not track.approaching and track.lost_ns is None and track.hits < 30
            )
            grows = (
                _face(track) in LIMIT_FACES
                and track.lost_ns is None
                and track.motion.growth > 0.3
                and box[2] < CLOSE_SIGN_PX
            )
            if track.wants_a_look or unproven or grows:
                looks[track.id] = look_at_sign(box)
    return looks


def settled_boxes(tracks: Sequence[Track]) -> list[Box]:
    """The words that another read would tell nothing new about.

    A limit's number is read for as long as it is in view, because a lit sign can change it.
    """
    limits = [track.motion.box for track in tracks if _face(track) in LIMIT_FACES]
    return [
        track.motion.box
        for track in tracks
        if track.is_word and not track.wants_a_look and track.lost_ns is None
        if not ((track.text or "").isdigit() and any(covered(track.motion.box, limit) > 0.5 for limit in limits))
    ]
