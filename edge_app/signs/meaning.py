"""What the panels in view mean. Stills pass one look's findings; video passes its tracks' votes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from edge_app.countries import speed_unit
from edge_app.geometry import clip, rounded, shared_height, shared_width
from edge_app.messages import UNREAD_PLAQUE, Sign, Unit
from edge_app.picture import Size
from edge_app.signs.panels import Panel, find_panels
from edge_app.signs.plaques import has_unread_print, plaques_of
from edge_app.signs.rules import PLAIN_TEXT, Rule, Rules
from edge_app.signs.speed import SMALLEST_SIGN_PX, posted_speed
from edge_app.vision.colour import colour_name
from edge_app.vision.faces import LIMIT_FACES, Face
from edge_app.vision.findings import Findings

_SURE_FACE, _SURE_WORD = 0.85, 0.8
_SURE_OF = {Face.OBSCURED_LIMIT: 0.0}
"""A likely hidden number is reason enough to hold back."""


class Meaning(NamedTuple):
    """`in_doubt` marks what looks like a speed sign but has no number beyond doubt."""

    sign: Sign
    panel: Panel
    in_doubt: bool
    plaques: list[Panel]


def says_something(sign: Sign) -> bool:
    """A few pixels of shape and colour are too easily a lamp or a leaf."""
    return sign.text is not None or (sign.kind != "text" and max(sign.box[2:]) >= SMALLEST_SIGN_PX)


def _face(panel: Panel) -> Face | None:
    """A doubtful face proves nothing."""
    sign = panel.sign
    if sign is None:
        return None
    return sign.face if sign.face_confidence >= _SURE_OF.get(sign.face, _SURE_FACE) else None


def _is_a_sticker(panel: Panel, panels: Sequence[Panel]) -> bool:
    """Lorries carry a row of three discs, or two that touch. Limits by lane or vehicle class stand further apart."""
    sign = panel.sign
    if sign is None or sign.face is not Face.ROUND_LIMIT:
        return False
    gaps = sorted(
        -shared_width(sign.box, other.box) / sign.box[2]
        for other in (each.sign for each in panels)
        if other and other.face is sign.face and other.number != sign.number
        if shared_height(sign.box, other.box) > 0.7 * max(sign.box[3], other.box[3])
    )
    return bool(gaps) and (gaps[0] < 0.1 or (len(gaps) > 1 and gaps[0] < 0.3 and gaps[1] < 1.6))


class Interpreter:
    def __init__(self, rules: Rules, country: str | None) -> None:
        self._rules, self._country_unit = rules, speed_unit(country)
        self._first_rule = functools.lru_cache(maxsize=256)(rules.first_fitting)

    def __call__(self, findings: Findings, size: Size) -> list[Meaning]:
        """Words must have no text unless it is trusted."""
        panels = find_panels(findings)
        meanings = [self._interpret(panel, panels, size) for panel in panels]
        plaques = [plaque for meaning in meanings if meaning.sign.value for plaque in meaning.plaques]
        return [meaning for meaning in meanings if not any(meaning.panel is plaque for plaque in plaques)]

    def _interpret(self, panel: Panel, panels: Sequence[Panel], size: Size) -> Meaning:
        neighbours = [other for other in panels if other is not panel and panel.is_stacked_with(other)]
        face = _face(panel)
        # Only a sure word may speak against a sure face.
        text = panel.spelling(_SURE_WORD) if face in LIMIT_FACES else panel.text
        rule = self._first_rule(face, text, colour_name(panel.paper), tuple(other.text for other in neighbours))
        confidences = [word.confidence for word in panel.words if word.text]
        score = panel.sign.face_confidence if rule.faces and panel.sign else sum(confidences) / max(len(confidences), 1)
        unit = self._unit(rule, panel)
        speed = posted_speed(panel, unit, size) if rule.speed else None
        in_doubt = rule.speed is not None and speed is None
        if rule.kind == "speed_limit" and (speed is None or _is_a_sticker(panel, panels)):
            rule, speed = PLAIN_TEXT, None
        plaques = plaques_of(panel, panels) if rule.kind.startswith("speed") else []
        sign = Sign(
            box=rounded(clip(panel.box, size)),
            kind=rule.kind,
            value=speed.value if speed else None,
            unit=unit if speed else None,
            conditions=self._conditions(panel, plaques) if rule.kind.startswith("speed") else [],
            text="\n".join(panel.rows) or None,
            score=round(score * (speed.confidence if speed else 1), 3),
        )
        return Meaning(
            sign,
            panel,
            in_doubt or face is Face.OBSCURED_LIMIT,
            [p for p in plaques if self._rules.conditions_in(p.text)],
        )

    def _unit(self, rule: Rule, panel: Panel) -> Unit | None:
        if rule.speed == "region":
            return self._country_unit
        if rule.speed == "legend":
            return self._rules.unit_in(panel.text)
        return rule.speed

    def _conditions(self, panel: Panel, plaques: Sequence[Panel]) -> list[str]:
        # The 80 of a disc that says "80 km" is no distance.
        legend = " ".join(word.text for word in panel.words if word.text and word not in panel.numerals)
        names = {name for text in (legend, *(p.text for p in plaques)) for name in self._rules.conditions_in(text)}
        return sorted(names) or [UNREAD_PLAQUE] * has_unread_print(panel, plaques)
