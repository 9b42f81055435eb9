"""The number on a speed sign, from two independent opinions: the face net's and the reader's."""

from __future__ import annotations

from typing import NamedTuple

from edge_app import geometry
from edge_app.geometry import centre, clip, covered, grow
from edge_app.messages import Unit
from edge_app.picture import Size
from edge_app.signs.panels import Panel, written_number
from edge_app.vision.faces import Face
from edge_app.vision.findings import WordRegion

_HIGHEST = {"mph": 85, "km/h": 160, None: 160}
_SURE_ALONE = 0.9
_SURE_TOGETHER = 0.4
_SURE_WITHOUT_RED = 0.96
SMALLEST_SIGN_PX = 19
_NUMBERED_FACES = (Face.ROUND_LIMIT, Face.SPEED_LIMIT_PANEL, Face.MAXIMUM_PANEL, Face.ADVISORY, Face.LIMIT_AHEAD)


class Speed(NamedTuple):
    value: int
    confidence: float


def _is_whole(panel: Panel, numeral: WordRegion | None, size: Size) -> bool:
    """A number at the frame's edge, or off its sign's centre line, may have lost a digit."""
    frame = (0, 0, *size)
    if numeral is None:
        return covered(grow(panel.box, -0.04 * panel.box[2], -0.04 * panel.box[3]), frame) > 0.999
    height = numeral.box[3]
    others = [word.box for word in panel.words if word is not numeral]
    line = next(line for line in panel.lines if numeral in line)
    axis = centre(panel.sign.box if panel.sign else geometry.union(others or [numeral.box]))[0]
    offset = abs(centre(geometry.union(word.box for word in line))[0] - axis)
    whole_disc = panel.sign and panel.sign.face is Face.ROUND_LIMIT and clip(panel.box, size)[2] > 0.85 * panel.box[3]
    margin = (0.05 if whole_disc else 0.3) * height
    return covered(grow(numeral.box, margin, 0.05 * height), frame) > 0.999 and offset < 0.3 * height


def posted_speed(panel: Panel, unit: Unit | None, size: Size) -> Speed | None:
    """None unless the number is whole, legal and beyond reasonable doubt."""
    numeral = max(panel.numerals, key=lambda word: word.box[3], default=None)
    read = Speed(written_number(numeral) or 0, numeral.confidence) if numeral else None
    sign, seen = panel.sign, None
    if sign and sign.face in _NUMBERED_FACES and sign.number:
        seen = Speed(sign.number, sign.number_confidence)
    if not _is_whole(panel, numeral, size) or (sign and max(sign.box[2:]) < SMALLEST_SIGN_PX):
        return None
    # Without red, a disc may be a car's wheel or a round route marker. Faded rims are common, though.
    is_pale_disc = sign is not None and sign.face is Face.ROUND_LIMIT and not sign.has_red_rim
    if sign and is_pale_disc and (read is None or sign.face_confidence < _SURE_WITHOUT_RED):
        return None
    if read and seen and read.value == seen.value:
        speed = Speed(read.value, 1 - (1 - read.confidence) * (1 - seen.confidence))
        sure = min(read.confidence, seen.confidence) >= (_SURE_TOGETHER if speed.value % 5 == 0 else 0.98)
    elif opinions := sorted(filter(None, (read, seen)), key=lambda opinion: -opinion.confidence):
        speed, *dissent = opinions
        doubt = 1 - speed.confidence
        sure = (
            speed.value % 5 == 0
            and speed.confidence >= _SURE_ALONE
            and all(1 - d.confidence > max(20 * doubt, 0.2 * (d.value % 5 == 0)) for d in dissent)
        )
    else:
        return None
    return speed if sure and 3 <= speed.value <= _HIGHEST[unit] else None
