"""The small plates above and below a speed sign that say when it applies."""

from __future__ import annotations

from collections.abc import Sequence

from edge_app.geometry import centre
from edge_app.signs.panels import Panel
from edge_app.vision.colour import colour_name, same_paint
from edge_app.vision.faces import Face

_LIMIT_LINES = 3
"""SPEED, LIMIT and the number: a panel with more lines states a condition."""


def is_plate(panel: Panel) -> bool:
    return panel.box[2] > 1.3 * panel.box[3]


def _could_be_a_plaque(panel: Panel) -> bool:
    """Neither another sign on the post nor a second limit, such as TRUCKS 55."""
    if len(panel.lines) > 1 and len(panel.lines[-1]) == 1 and panel.lines[-1][0] in panel.numerals:
        return False
    return is_plate(panel) or panel.sign is None or panel.sign.face is Face.LETTERED_PANEL


def plaques_of(sign: Panel, panels: Sequence[Panel]) -> list[Panel]:
    """Those next to the sign, and those next to them."""
    others = [panel for panel in panels if panel is not sign and _could_be_a_plaque(panel)]
    nearest = [panel for panel in others if sign.is_stacked_with(panel)]
    return nearest + [p for p in others if p.text and any(p is not q and p.is_stacked_with(q) for q in nearest)]


def _hangs_on_the_post(plaque: Panel, sign: Panel) -> bool:
    """Shop lettering behind a sign is neither in line with it nor in a plaque's colours."""
    in_line = (
        abs(centre(plaque.box)[0] - centre(sign.box)[0]) < 0.15 * sign.box[2] and plaque.box[2] < 1.4 * sign.box[2]
    )
    return in_line and (same_paint(plaque.paper, sign.paper) or colour_name(plaque.paper) in ("white", "yellow"))


def has_unread_print(sign: Panel, plaques: Sequence[Panel]) -> bool:
    lines = [line for line in sign.lines if same_paint(line[0].paper, sign.paper)]
    small_print = len(lines) > _LIMIT_LINES and not all(any(word.text for word in line) for line in lines)
    return small_print or any(is_plate(p) and not p.text and _hangs_on_the_post(p, sign) for p in plaques)
