"""What the panels in view mean. Stills pass one look's findings; video passes its tracks' votes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from edge_app.findings import Findings
from edge_app.geometry import clip, rounded, shared_height, shared_width
from edge_app.messages import UNREAD_PLAQUE, Sign, Unit
from edge_app.picture import Size
from edge_app.reading.countries import speed_unit
from edge_app.reading.panels import Panel, find_panels
from edge_app.reading.rules import Rule, Rules
from edge_app.reading.speed import posted_speed
from edge_app.vision.colour import colour_name
from edge_app.vision.faces import Face

_SURE_FACE = 0.7
_PLAIN_TEXT = Rule("text")
_LIMIT_LINES = 3
"""SPEED, LIMIT and the number: a panel with more lines states a condition."""


class Meaning(NamedTuple):
    sign: Sign
    panel: Panel


def _face(panel: Panel) -> Face | None:
    """A doubtful face proves nothing, but a likely hidden number is reason enough to hold back."""
    sign = panel.sign
    return sign.face if sign and (sign.face_confidence >= _SURE_FACE or sign.face is Face.OBSCURED_LIMIT) else None


def _is_sticker(panel: Panel, panels: Sequence[Panel]) -> bool:
    """Lorries carry a row of discs, one for each class of road; lanes' limits hang further apart."""
    sign = panel.sign
    return sign is not None and any(
        other.sign.face is sign.face is Face.ROUND_LIMIT
        and other.sign.number != sign.number
        and shared_height(sign.box, other.box) > 0.7 * max(sign.box[3], other.box[3])
        and -shared_width(sign.box, other.box) < 0.3 * sign.box[2]
        for other in panels
        if other.sign
    )


def _is_plaque(panel: Panel) -> bool:
    """Neither another sign on the post nor a second limit, such as TRUCKS 55."""
    if panel.numerals and len(panel.lines) > 1 and len(panel.lines[-1]) == 1 and panel.lines[-1][0] in panel.numerals:
        return False
    return _is_wide(panel) or _face(panel) in (None, Face.LETTERED_PANEL)


def _is_wide(panel: Panel) -> bool:
    return panel.box[2] > 1.3 * panel.box[3]


class Interpreter:
    def __init__(self, rules: Rules, country: str | None) -> None:
        self._rules, self._country_unit = rules, speed_unit(country)

    def __call__(self, findings: Findings, size: Size) -> list[Meaning]:
        """Words must have no text unless it is trusted."""
        panels = find_panels(findings)
        signs = ((self._interpret(panel, panels, size), panel) for panel in panels)
        return [Meaning(sign, panel) for sign, panel in signs if sign]

    def _interpret(self, panel: Panel, panels: Sequence[Panel], size: Size) -> Sign | None:
        neighbours = [other for other in panels if other is not panel and panel.is_stacked_with(other)]
        tests = _face(panel), panel.text, colour_name(panel.paper), [other.text for other in neighbours]
        rule = next((rule for rule in self._rules.sign if rule.fits(*tests)), _PLAIN_TEXT)
        confidences = [word.confidence for word in panel.words if word.text]
        score = panel.sign.face_confidence if rule.faces and panel.sign else sum(confidences) / max(len(confidences), 1)
        unit = self._unit(rule, panel)
        speed = posted_speed(panel, unit, size) if rule.speed else None
        if rule.kind == "speed_limit" and (speed is None or _is_sticker(panel, panels)):
            rule, speed = _PLAIN_TEXT, None
        if rule.kind == "text" and not panel.rows:
            return None
        return Sign(
            box=rounded(clip(panel.box, size)),
            kind=rule.kind,
            value=speed.value if speed else None,
            unit=unit if speed else None,
            conditions=self._conditions(panel, neighbours, panels) if rule.kind.startswith("speed") else [],
            text="\n".join(panel.rows) or None,
            score=round(score * (speed.confidence if speed else 1), 3),
        )

    def _unit(self, rule: Rule, panel: Panel) -> Unit | None:
        if rule.speed == "region":
            return self._country_unit
        if rule.speed == "legend":
            return self._rules.unit_in(panel.text)
        return rule.speed

    def _conditions(self, panel: Panel, neighbours: Sequence[Panel], panels: Sequence[Panel]) -> list[str]:
        plaques = list(filter(_is_plaque, neighbours))
        further = [p for p in panels if p is not panel and _is_plaque(p) and any(p.is_stacked_with(q) for q in plaques if q.text)]
        names = [name for part in (panel, *plaques, *further) for name in self._rules.conditions_in(part.text)]
        small_print = len(panel.lines) > _LIMIT_LINES and len(panel.rows) < len(panel.lines)
        if not names and (small_print or any(_is_wide(p) and not p.text for p in plaques)):
            return [UNREAD_PLAQUE]
        return sorted(set(names))
