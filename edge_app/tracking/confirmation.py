"""When a followed sign's meaning may be announced, and when a new reading must not replace it."""

from __future__ import annotations

import copy
from collections.abc import Sequence

from edge_app.geometry import covered, grow
from edge_app.messages import UNREAD_PLAQUE, Sign
from edge_app.picture import Size
from edge_app.reading.meaning import Meaning
from edge_app.tracking.track import Track
from edge_app.vision.faces import Face

_DIGIT_SHARE = 0.4
"""Of a sign's width, if the reader has not boxed its number."""
_LEGIBLE_DIGITS_PX, _CLEAR_DIGITS_PX, _LEAST_DIGITS_PX = 15.0, 24.0, 10.0
"""Small print is 0.4 as high: it can be seen at the first size and read at the second."""
_LAST_CHANCE_S = 0.25
_LEAST_SIGN_PX = 24.0


def tells_less(meaning: Meaning, held: Sign, size: Size) -> bool:
    """A sign does not change because a pole crosses it or the frame's edge cuts it."""
    sign, box = meaning.sign, meaning.panel.box
    leaving = covered(grow(box, 0.2 * box[2], 0.2 * box[3]), (0, 0, *size)) < 0.999
    if held.value:
        lost_its_plaque = (
            sign.value == held.value
            and sign.kind == held.kind
            and UNREAD_PLAQUE not in held.conditions
            and set(sign.conditions) - {UNREAD_PLAQUE} < set(held.conditions)
        )
        return meaning.in_doubt or leaving or lost_its_plaque
    return not sign.value and held.text is not None and set((sign.text or "").split()) < set(held.text.split())


def is_ripe(meaning: Meaning, track: Track, tracks: Sequence[Track], size: Size) -> bool:
    """A limit waits until a plaque that qualifies it could have been read, or until it is about to leave."""
    sign, panel, motion = meaning.sign, meaning.panel, track.motion
    if panel.sign and max(panel.box[2:]) < _LEAST_SIGN_PX:
        return False
    if sign.kind == "speed_limit_end" and not panel.text:
        return track.approaching  # it clears the limit, so a clock or a wheel must not pass for one
    if sign.kind != "speed_limit":
        return bool(sign.value) or not meaning.in_doubt or _is_leaving(track, size)
    if panel.sign and panel.sign.face is Face.ROUND_LIMIT and not track.approaching:
        return False
    digits_px = max((word.box[3] for word in panel.numerals), default=_DIGIT_SHARE * motion.width)
    if _is_leaving(track, size):
        return digits_px >= _LEAST_DIGITS_PX
    post = grow(panel.box, 0.15 * panel.box[2], 0.7 * panel.box[2])
    unread = UNREAD_PLAQUE in sign.conditions or any(
        other.is_word and other.text is None and other.lost_ns is None
        and covered(other.motion.box, post) > 0.7 and covered(other.motion.box, panel.box) < 0.5
        for other in tracks
    )  # fmt: skip
    if unread:
        return digits_px >= _CLEAR_DIGITS_PX
    legend_read = any(map(str.isalpha, panel.text)) or (panel.sign is not None and panel.sign.face is Face.ROUND_LIMIT)
    return digits_px >= (_LEGIBLE_DIGITS_PX if legend_read else (_LEGIBLE_DIGITS_PX + _CLEAR_DIGITS_PX) / 2)


def _is_leaving(track: Track, size: Size) -> bool:
    soon = copy.copy(track.motion)
    soon.predict(_LAST_CHANCE_S)
    return covered(soon.box, (0, 0, *size)) < 0.99
