"""The unit of a speed. A printed one wins; a legend implies one only where it does in that country."""

from __future__ import annotations

from collections.abc import Sequence

from edge_app.countries import legend_unit, speed_unit
from edge_app.messages import Unit
from edge_app.signs.panels import Panel
from edge_app.signs.rules import Rule, Rules
from edge_app.vision.faces import Face

_UNIT_OF_FACE: dict[Face | None, Unit] = {Face.SPEED_LIMIT_PANEL: "mph", Face.MAXIMUM_PANEL: "km/h"}


def printed_unit(texts: Sequence[str], rules: Rules) -> Unit | None:
    return next(filter(None, map(rules.unit_in, texts)), None)


def implied_unit(rule: Rule, panel: Panel, rules: Rules, country: str | None) -> Unit | None:
    if rule.speed == "region":
        return speed_unit(country)
    if rule.speed != "legend":
        return rule.speed
    usual = rules.legend_in(panel.text) or _UNIT_OF_FACE.get(panel.sign.face if panel.sign else None)
    return usual and legend_unit(usual, country)
