"""When a followed sign's meaning may be announced, and when a new reading must not replace it."""

from __future__ import annotations

import copy

from edge_app.geometry import covered, grow
from edge_app.messages import Sign
from edge_app.picture import Size
from edge_app.signs.conditions import UNCERTAIN
from edge_app.signs.meaning import Meaning
from edge_app.signs.panels import Panel, written_number
from edge_app.signs.speed import is_contested
from edge_app.tracking.course import MAY_BE_ON_A_VEHICLE
from edge_app.tracking.track import Track
from edge_app.tracking.votes import SignRecord
from edge_app.vision.faces import LIMIT_FACES, Face

_LEGIBLE_DIGITS_PX, _CLEAR_DIGITS_PX, _LEAST_DIGITS_PX = 15.0, 24.0, 10.0
"""Small print is 0.4 as high: it can be seen at the first size and read at the second."""
_LEGENDLESS_DIGITS_PX = 20.0
_LAST_CHANCE_S = 0.25
_LEAST_SIGN_PX = 24.0
_LEAST_UNREAD_STOP_PX = 42.0
"""Smaller, a red logo looks the same. A stop sign on our road grows well past this."""
_EDGE_MARGIN = 0.2
"""Of the sign's size: this near the frame's edge, its words are cut and smeared."""
_WHOLLY = 0.99
_SOME_GROWTH = 0.1
_TIME_TO_COMPARE_NS = 1_500_000_000
"""A thing that has not grown by then either keeps its distance, or is seen from a standing vehicle."""


def _still_shows(panel: Panel, value: int) -> bool:
    """Whether nothing that is now seen speaks against a number."""
    if panel.sign and is_contested(panel.sign):
        return False
    numbers = {written_number(word) for word in panel.numerals}
    if panel.sign:
        numbers.add(panel.sign.number if panel.sign.face in (*LIMIT_FACES, Face.ADVISORY, Face.LIMIT_AHEAD) else 0)
    return numbers <= {value, None}


def tells_less(meaning: Meaning, held: Sign, size: Size) -> bool:
    """A sign does not change because a pole crosses it or the frame's edge cuts it."""
    sign, box = meaning.sign, meaning.panel.box
    if held.kind == "town_entry" and meaning.panel.sign and meaning.panel.sign.face is Face.TOWN_ENTRY:
        return sign.kind != held.kind and not sign.text  # one look can take its skyline for its paper
    if not held.value:
        return not sign.value and held.text is not None and set((sign.text or "").split()) < set(held.text.split())
    if (sign.kind, sign.value, sign.unit) == (held.kind, held.value, held.unit):
        # Marks keep their own memory. Lettering that only stood in line has none but this.
        return not meaning.around.marks and set(sign.conditions) - UNCERTAIN < set(held.conditions) - UNCERTAIN
    is_at_the_edge = covered(grow(box, _EDGE_MARGIN * box[2], _EDGE_MARGIN * box[3]), (0, 0, *size)) < _WHOLLY
    return is_at_the_edge or (sign.value is None and meaning.in_doubt and _still_shows(meaning.panel, held.value))


def is_ripe(meaning: Meaning, track: Track, size: Size) -> bool:
    sign, panel = meaning.sign, meaning.panel
    if panel.sign and max(panel.box[2:]) < _LEAST_SIGN_PX:
        return False
    if sign.kind == "stop" and "STOP" not in panel.text and max(panel.box[2:]) < _LEAST_UNREAD_STOP_PX:
        return False
    if sign.kind == "speed_limit":
        return _is_a_ripe_limit(meaning, track, size)
    if sign.kind == "speed_limit_end" and not panel.text:
        return track.course.is_approaching  # a clock or a wheel must not pass for one
    is_by_the_road = track.course.is_approaching or track.course.watched_ns >= _TIME_TO_COMPARE_NS
    if sign.kind != "text" and not is_by_the_road:
        return _is_leaving(track, size) and track.course.growth > _SOME_GROWTH
    may_yet_be_a_speed = meaning.in_doubt or (sign.kind == "text" and panel.text.isdigit())
    return bool(sign.value) or not may_yet_be_a_speed or _is_leaving(track, size)


def _is_a_ripe_limit(meaning: Meaning, track: Track, size: Size) -> bool:
    """A limit waits until a plaque that qualifies it could have been read, or until it is about to leave."""
    panel = meaning.panel
    is_a_disc = panel.sign is not None and panel.sign.face is Face.ROUND_LIMIT
    if is_a_disc and not track.course.is_approaching:
        return False
    record = track.record
    if isinstance(record, SignRecord) and (not record.steady or record.voted.on_a_vehicle > MAY_BE_ON_A_VEHICLE):
        return False
    # With so many looks to be had, a number that the reader never spells is not a number.
    digits_px = max((word.box[3] for word in panel.numerals), default=0.0)
    if _is_leaving(track, size):
        return digits_px >= _LEAST_DIGITS_PX
    if UNCERTAIN.intersection(meaning.sign.conditions):
        return digits_px >= _CLEAR_DIGITS_PX
    is_legend_read = is_a_disc or any(map(str.isalpha, panel.text))
    return digits_px >= (_LEGIBLE_DIGITS_PX if is_legend_read else _LEGENDLESS_DIGITS_PX)


def _is_leaving(track: Track, size: Size) -> bool:
    soon = copy.copy(track.motion)
    soon.predict(_LAST_CHANCE_S)
    return covered(soon.box, (0, 0, *size)) < _WHOLLY
