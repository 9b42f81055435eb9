"""When a followed sign's meaning may be announced, and when a new reading must not replace it."""

from __future__ import annotations

import copy
from collections.abc import Sequence

from edge_app.geometry import centre, covered, grow
from edge_app.messages import UNREAD_PLAQUE, Sign
from edge_app.picture import Size
from edge_app.signs.meaning import Meaning
from edge_app.signs.panels import Panel
from edge_app.tracking.track import Track
from edge_app.tracking.votes import SignRecord
from edge_app.vision.faces import Face

_LEGIBLE_DIGITS_PX, _CLEAR_DIGITS_PX, _LEAST_DIGITS_PX = 15.0, 24.0, 10.0
"""Small print is 0.4 as high: it can be seen at the first size and read at the second."""
_LEGENDLESS_DIGITS_PX = 20.0
_SURELY_READ_PX = 11.0
"""Below this, AHEAD or SCHOOL can pass for another word."""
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
        # The post was clear when the limit was confirmed, so this is scenery that has slid behind it.
        stray_lettering = sign.value == held.value and not held.conditions and sign.conditions == [UNREAD_PLAQUE]
        return meaning.in_doubt or leaving or lost_its_plaque or stray_lettering
    return not sign.value and held.text is not None and set((sign.text or "").split()) < set(held.text.split())


def is_ripe(meaning: Meaning, track: Track, tracks: Sequence[Track], size: Size) -> bool:
    """A limit waits until a plaque that qualifies it could have been read, or until it is about to leave."""
    sign, panel = meaning.sign, meaning.panel
    if panel.sign and max(panel.box[2:]) < _LEAST_SIGN_PX:
        return False
    if sign.kind == "speed_limit_end" and not panel.text:
        return track.approaching  # it clears the limit, so a clock or a wheel must not pass for one
    if sign.kind != "speed_limit":
        may_yet_be_a_speed = meaning.in_doubt or (sign.kind == "text" and panel.text.isdigit())
        return bool(sign.value) or not may_yet_be_a_speed or _is_leaving(track, size)
    if panel.sign and panel.sign.face is Face.ROUND_LIMIT and not track.approaching:
        return False
    if isinstance(track.record, SignRecord) and not track.record.steady:
        return False
    # With so many looks to be had, a number that the reader never spells is not a number.
    digits_px = max((word.box[3] for word in panel.numerals), default=0.0)
    if _is_leaving(track, size):
        return digits_px >= _LEAST_DIGITS_PX
    if UNREAD_PLAQUE in sign.conditions or (not sign.conditions and any(_is_unread_print(t, panel) for t in tracks)):
        return digits_px >= _CLEAR_DIGITS_PX
    legend_read = any(map(str.isalpha, panel.text)) or (panel.sign is not None and panel.sign.face is Face.ROUND_LIMIT)
    return digits_px >= (_LEGIBLE_DIGITS_PX if legend_read else _LEGENDLESS_DIGITS_PX)


def _is_unread_print(track: Track, panel: Panel) -> bool:
    """Even an unconfirmed word counts, on the post or under the number, where AHEAD would stand."""
    box, post = track.motion.box, grow(panel.box, 0.15 * panel.box[2], 0.7 * panel.box[2])
    is_read = track.text is not None and box[3] >= _SURELY_READ_PX
    if not track.is_word or is_read or track.lost_ns is not None or covered(box, post) < 0.7:
        return False
    only_a_unit_tab = panel.sign is not None and panel.sign.face is not Face.SPEED_LIMIT_PANEL
    under_the_number = any(centre(box)[1] > word.box[1] + word.box[3] for word in panel.numerals)
    return covered(box, panel.box) < 0.5 or (under_the_number and not only_a_unit_tab)


def _is_leaving(track: Track, size: Size) -> bool:
    soon = copy.copy(track.motion)
    soon.predict(_LAST_CHANCE_S)
    return covered(soon.box, (0, 0, *size)) < 0.99
