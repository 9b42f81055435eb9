"""What the panels in view mean. Stills pass one look's findings; video passes its tracks' votes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from edge_app.geometry import clip, rounded, shared_height, shared_width
from edge_app.messages import Sign, Unit
from edge_app.picture import Size
from edge_app.signs.conditions import conditions_of
from edge_app.signs.directions import directions_in
from edge_app.signs.measures import measure_on
from edge_app.signs.panels import Panel, find_panels
from edge_app.signs.plaques import Surroundings, surroundings
from edge_app.signs.rules import DOUBTFUL, Appearance, Rule, Rules
from edge_app.signs.sameness import is_lettering
from edge_app.signs.speed import SMALLEST_SIGN_PX, Speed, posted_speed
from edge_app.signs.units import implied_unit, printed_unit
from edge_app.vision.colour import colour_name
from edge_app.vision.faces import MAY_SET_A_LIMIT, Face, Mark
from edge_app.vision.findings import Findings

_SURE_FACE, _SURE_WORD = 0.85, 0.8
_SURE_OF = {Face.OBSCURED_LIMIT: 0.0, Face.TOWN_ENTRY: 0.5, Face.TOWN_EXIT: 0.5}
"""Being likely is enough to take a limit away. `roadside.py` asks more of a town sign before it sets one."""
_MEASURE_FACES, _SURE_WITH_A_FIGURE = (Face.HEIGHT_LIMIT, Face.WEIGHT_LIMIT), 0.6
MAY_BE_A_LIMIT, _CONTESTED_FACE = 0.6, 0.3
"""The face net's belief in all the faces that set or end a limit."""
_LEVEL = 0.7
"""The share of their height that two discs in a row have in common."""
_STICKER_GAP_WIDTHS = 0.45
_ALONE = Surroundings([], [], False, [], [])


class Meaning(NamedTuple):
    """`in_doubt` marks what may be a speed sign, but has no number or no meaning beyond doubt."""

    sign: Sign
    panel: Panel
    in_doubt: bool
    around: Surroundings

    @property
    def owns_its_plaques(self) -> bool:
        return bool(self.sign.value) or self.sign.kind == "speed_limit_end"


def says_something(sign: Sign) -> bool:
    """A few pixels of shape and colour are too easily a lamp or a leaf."""
    return sign.text is not None or (sign.kind not in ("text", "route") and max(sign.box[2:]) >= SMALLEST_SIGN_PX)


def _sure_face(panel: Panel) -> Face | None:
    """A doubtful face proves nothing."""
    sign = panel.sign
    if sign is None:
        return None
    if sign.face is Face.STOP and panel.spelling(_SURE_WORD) == "STOP":  # the reader is a second opinion
        return sign.face
    if (
        sign.face in _MEASURE_FACES
        and sign.face_confidence >= _SURE_WITH_A_FIGURE
        and any(map(str.isdigit, panel.text))
    ):
        return sign.face
    return sign.face if sign.face_confidence >= _SURE_OF.get(sign.face, _SURE_FACE) else None


def _may_be_a_limit(panel: Panel, rule: Rule) -> bool:
    """Words that were read settle what a sign is. Its face does so only if the looks at it agree."""
    if rule.doubt and (panel.numerals or (rule.text and not rule.faces)):
        return True
    if panel.sign is None:
        return rule.doubt
    if rule.doubt or not (rule.faces or rule.text or rule.beside):
        shows_a_number = panel.text == str(panel.sign.number)
        return panel.sign.limit_belief > (_CONTESTED_FACE if shows_a_number else MAY_BE_A_LIMIT)
    is_by_another_face_alone = not (rule.text or rule.beside) and panel.sign.face not in MAY_SET_A_LIMIT
    return is_by_another_face_alone and panel.sign.limit_belief > _CONTESTED_FACE


def _is_in_a_row_of_stickers(panel: Panel, panels: Sequence[Panel]) -> bool:
    """Limits by lane or vehicle class stand further apart than a lorry's discs do."""
    sign = panel.sign
    if sign is None or sign.face is not Face.ROUND_LIMIT:
        return False
    gaps = (
        -shared_width(sign.box, other.box) / sign.box[2]
        for other in (each.sign for each in panels)
        if other and other.face is sign.face and other.number not in (sign.number, None)
        if shared_height(sign.box, other.box) > _LEVEL * max(sign.box[3], other.box[3])
    )
    return any(gap < _STICKER_GAP_WIDTHS for gap in gaps)


class Interpreter:
    def __init__(self, rules: Rules, country: str | None) -> None:
        self._rules, self._country = rules, country
        self._first_rule = functools.lru_cache(maxsize=256)(functools.partial(rules.first_fitting, country))

    def __call__(self, findings: Findings, size: Size) -> list[Meaning]:
        """Words must have no text unless it is trusted."""
        panels = find_panels(findings)
        meanings = [self._interpret(panel, panels, size) for panel in panels]
        plaques = [plaque for meaning in meanings if meaning.owns_its_plaques for plaque in meaning.around.plaques]
        return [meaning for meaning in meanings if meaning.owns_its_plaques or meaning.panel not in plaques]

    def _interpret(self, panel: Panel, panels: Sequence[Panel], size: Size) -> Meaning:
        was_searched = panel.sign is not None and panel.sign.marks is not None
        around = surroundings(panel, panels) if was_searched or panel.numerals else _ALONE
        rule = self._rule(panel, panels, around)
        speed, unit = self._speed(rule, panel, around, size) if rule.speed else (None, None)
        if rule.kind == "speed_limit" and (speed is None or _is_in_a_row_of_stickers(panel, panels)):
            rule, speed = DOUBTFUL, None
        confidences = [word.confidence for word in panel.words if word.text]
        score = panel.sign.face_confidence if rule.faces and panel.sign else sum(confidences) / max(len(confidences), 1)
        directions = directions_in(panel.lines) if is_lettering(rule.kind) else []
        sign = Sign(
            box=rounded(clip(panel.box, size)),
            kind="guide" if directions and rule.kind == "text" else rule.kind,
            directions=directions,
            value=speed.value if speed else None,
            unit=unit if speed else None,
            conditions=conditions_of(panel, around, rule, self._rules) if rule.kind.startswith("speed") else [],
            text="\n".join(panel.rows) or None,
            score=round(score * (speed.confidence if speed else 1), 3),
            measure=measure_on(rule.kind, panel.text) if all(c >= _SURE_WORD for c in confidences) else None,
        )
        return Meaning(sign, panel, _may_be_a_limit(panel, rule), around)

    def _rule(self, panel: Panel, panels: Sequence[Panel], around: Surroundings) -> Rule:
        face = _sure_face(panel)
        # Only a sure word may speak against a sure face.
        text = panel.spelling(_SURE_WORD) if face in MAY_SET_A_LIMIT else panel.text
        stacked = [other.text for other in panels if other is not panel and panel.is_stacked_with(other)]
        beside = (*stacked, *map(self._rules.without_harmless, around.wordings))
        is_a_shield = panel.sign is not None and not panel.sign.has_square_corners
        return self._first_rule(Appearance(face, text, colour_name(panel.paper), beside, is_a_shield))

    def _speed(self, rule: Rule, panel: Panel, around: Surroundings, size: Size) -> tuple[Speed | None, Unit | None]:
        printed = printed_unit((panel.text, *around.wordings), self._rules)
        unit = printed or implied_unit(rule, panel, self._rules, self._country)
        # Where miles are the rule, a unit is most often printed to say that it is not miles.
        if unit == "mph" and not printed and any(mark.kind is Mark.UNIT and not mark.text for mark in around.marks):
            return None, None
        return posted_speed(panel, unit, size), unit
