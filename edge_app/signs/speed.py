"""The number on a speed sign, from two independent opinions: the face net's and the reader's."""

from __future__ import annotations

from typing import NamedTuple

from edge_app import geometry
from edge_app.geometry import centre, clip, covered, grow
from edge_app.messages import Unit
from edge_app.picture import Size
from edge_app.signs.panels import Panel, written_number
from edge_app.vision.faces import LIMIT_FACES, Face
from edge_app.vision.findings import SignRegion, WordRegion

_HIGHEST = {"mph": 85, "km/h": 160, None: 160}
_LOWEST, _STEP = 3, 5
_SURE_OF_AN_ODD_VALUE = 0.98
_DOUBT_RATIO, _DOUBT_OF_A_LEGAL_DISSENT = 20, 0.2
_MOST_RIVAL_BELIEF, _MOST_RIVAL_BELIEF_WITHOUT_RED = 0.1, 0.02
"""A grey ring with a faint stripe is an end, and differs little from a faded limit."""
_SURE_ALONE = 0.9
_SURE_TOGETHER = 0.4
_SURE_WITHOUT_RED = 0.96
SMALLEST_SIGN_PX = 19
_NUMBERED_FACES = (*LIMIT_FACES, Face.ADVISORY, Face.LIMIT_AHEAD, Face.BLACK_RING)
_LOOSE_BOX = 0.04
_WHOLE_DISC_ASPECT = 0.85
_CLEAR_HEIGHTS, _CLEAR_ON_A_DISC_HEIGHTS, _OFF_CENTRE_HEIGHTS = 0.3, 0.05, 0.3
"""In digit heights. A lost digit would leave the rest off centre by more than the last."""
_WHOLLY = 0.999


class Speed(NamedTuple):
    value: int
    confidence: float


def _is_whole(panel: Panel, numeral: WordRegion | None, size: Size) -> bool:
    """A number at the frame's edge, or off its sign's centre line, may have lost a digit."""
    frame = (0, 0, *size)
    if numeral is None:
        return covered(grow(panel.box, -_LOOSE_BOX * panel.box[2], -_LOOSE_BOX * panel.box[3]), frame) > _WHOLLY
    height = numeral.box[3]
    others = [word.box for word in panel.words if word is not numeral]
    line = next(line for line in panel.lines if numeral in line)
    axis = centre(panel.sign.box if panel.sign else geometry.union(others or [numeral.box]))[0]
    offset = abs(centre(geometry.union(word.box for word in line))[0] - axis)
    whole_disc = (
        panel.sign
        and panel.sign.face is Face.ROUND_LIMIT
        and clip(panel.box, size)[2] > _WHOLE_DISC_ASPECT * panel.box[3]
    )
    margin = (_CLEAR_ON_A_DISC_HEIGHTS if whole_disc else _CLEAR_HEIGHTS) * height
    is_clear = covered(grow(numeral.box, margin, _CLEAR_ON_A_DISC_HEIGHTS * height), frame) > _WHOLLY
    return is_clear and offset < _OFF_CENTRE_HEIGHTS * height


def _is_outweighed(dissent: Speed, leader: Speed) -> bool:
    """The dissenter must be far less sure than the leader, and plainly unsure if its number is a legal one."""
    least_doubt = _DOUBT_OF_A_LEGAL_DISSENT if dissent.value % _STEP == 0 else 0.0
    return 1 - dissent.confidence > max(_DOUBT_RATIO * (1 - leader.confidence), least_doubt)


def _verdict(read: Speed | None, seen: Speed | None) -> Speed | None:
    if read and seen and read.value == seen.value:
        least = _SURE_TOGETHER if read.value % _STEP == 0 else _SURE_OF_AN_ODD_VALUE
        together = Speed(read.value, 1 - (1 - read.confidence) * (1 - seen.confidence))
        return together if min(read.confidence, seen.confidence) >= least else None
    if not (opinions := sorted(filter(None, (read, seen)), key=lambda opinion: -opinion.confidence)):
        return None
    leader, *dissent = opinions
    stands_alone = leader.value % _STEP == 0 and leader.confidence >= _SURE_ALONE
    return leader if stands_alone and all(_is_outweighed(other, leader) for other in dissent) else None


def _is_a_pale_disc(sign: SignRegion) -> bool:
    return sign.face is Face.ROUND_LIMIT and not sign.has_red_rim


def is_contested(sign: SignRegion) -> bool:
    """Whether a limit's face has looked, too often, taped over, ended or like a weight."""
    most = _MOST_RIVAL_BELIEF_WITHOUT_RED if _is_a_pale_disc(sign) else _MOST_RIVAL_BELIEF
    return sign.face in LIMIT_FACES and sign.rival_belief > most


def posted_speed(panel: Panel, unit: Unit | None, size: Size) -> Speed | None:
    """None unless the number is whole, legal and beyond reasonable doubt."""
    numeral = max(panel.numerals, key=lambda word: word.box[3], default=None)
    read = Speed(written_number(numeral) or 0, numeral.confidence) if numeral else None
    sign, seen = panel.sign, None
    if sign and sign.face in _NUMBERED_FACES and sign.number:
        seen = Speed(sign.number, sign.number_confidence)
    if not _is_whole(panel, numeral, size) or (sign and (max(sign.box[2:]) < SMALLEST_SIGN_PX or is_contested(sign))):
        return None
    # Without red, a disc may be a car's wheel or a round route marker. Faded rims are common, though.
    if sign and _is_a_pale_disc(sign) and (read is None or sign.face_confidence < _SURE_WITHOUT_RED):
        return None
    speed = _verdict(read, seen)
    return speed if speed and _LOWEST <= speed.value <= _HIGHEST[unit] else None
