"""Gathers everything that stands with a speed sign's number: on its face, its board and its plates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from edge_app.geometry import Box, centre, covered, grow, shared_height, shared_width
from edge_app.signs.panels import Panel, find_panels, in_reading_order, written_number
from edge_app.vision.colour import colour_name, same_paint
from edge_app.vision.faces import WRITTEN_MARKS, Face
from edge_app.vision.findings import Findings, MarkRegion, SignRegion, WordRegion

_IN_A_MARK = 0.4
"""The share of a word that must lie in a mark. The net's cells are coarse."""
_WORD_REACH_HEIGHTS = 0.45
"""A mark takes in the gaps between its words and lines."""
_MARK_OVERHANG = 0.07
"""Half a cell, in face sizes."""
_MARK_READ = 0.7
"""The share of a mark that read words must cover. A missed line of two leaves more than the rest."""
_PLATE_ASPECT = 1.3
_IN_LINE_WIDTHS, _WIDEST_PLATE_WIDTHS = 0.15, 1.4
_BESIDE_WIDTHS = 0.4
_SECOND_LIMIT_MARGIN = 0.25


class Surroundings(NamedTuple):
    marks: list[MarkRegion]
    wordings: list[str]
    """What each piece of print that belongs to the sign says."""
    has_unread_print: bool
    plaques: list[Panel]
    """The panels that are part of the sign, and not signs of their own."""
    in_line: list[str]
    beside: list[str]
    """Lettering that may belong to the sign or to the scenery: above or below it, and next to it."""


def _words_in(box: Box, words: Sequence[WordRegion]) -> list[WordRegion]:
    return [word for word in words if covered(word.box, box) > _IN_A_MARK or covered(box, word.box) > _MARK_READ]


def _read(mark: MarkRegion, sign: SignRegion, panels: Sequence[Panel]) -> MarkRegion:
    """The mark with its text, if all of it is read."""
    box = mark.box_on(sign.box)
    print_itself = grow(
        box, *(-min(_MARK_OVERHANG * side, marked / 4) for side, marked in zip(sign.box[2:], box[2:], strict=True))
    )
    inside = _words_in(box, [word for panel in panels for word in panel.words])
    if mark.kind not in WRITTEN_MARKS or not inside or not all(word.text for word in inside):
        return mark
    reaches = (grow(word.outline, *[_WORD_REACH_HEIGHTS * word.box[3]] * 2) for word in inside)
    if sum(covered(print_itself, reach) for reach in reaches) < _MARK_READ:
        return mark
    # A mark may take in only some lines of a plate, and END SCHOOL ZONE is not SCHOOL ZONE.
    plates = [panel for panel in panels if panel.sign is not sign and any(word in inside for word in panel.words)]
    whole = {id(word): word for word in (*inside, *(word for plate in plates for word in plate.words))}
    text = Panel(in_reading_order(list(whole.values()))).text
    return replace(mark, text=text, text_confidence=min(word.confidence for word in inside))


def with_marks_read(findings: Findings) -> Findings:
    """For the findings of one look: only there do a mark and its words lie exactly on each other."""
    if not any(sign.marks for sign in findings.signs):
        return findings
    panels = find_panels(findings)
    signs = [replace(s, marks=s.marks and [_read(mark, s, panels) for mark in s.marks]) for s in findings.signs]
    return replace(findings, signs=signs)


def _is_a_plate(panel: Panel) -> bool:
    return panel.box[2] > _PLATE_ASPECT * panel.box[3]


def _is_a_second_limit(panel: Panel) -> bool:
    """Such as TRUCKS 55."""
    ends_on_a_number = len(panel.lines) > 1 and len(panel.lines[-1]) == 1 and panel.lines[-1][0] in panel.numerals
    return ends_on_a_number and panel.text[:1].isalpha() and (written_number(panel.lines[-1][0]) or 0) % 5 == 0


def _stacked_with(sign: Panel, panels: Sequence[Panel]) -> list[Panel]:
    """The lettering directly above and below the sign, and that next to it."""
    others = [
        panel
        for panel in panels
        if panel is not sign and not _is_a_second_limit(panel)
        if _is_a_plate(panel) or panel.sign is None or panel.sign.face is Face.LETTERED_PANEL
    ]
    nearest = [panel for panel in others if sign.is_stacked_with(panel)]
    further = [panel for panel in others if panel.text and panel not in nearest]
    return nearest + [panel for panel in further if any(map(panel.is_stacked_with, nearest))]


def _hangs_on_the_post(plaque: Panel, sign: Panel) -> bool:
    """Shop lettering behind a sign is neither in line with it nor in a plaque's colours."""
    is_in_line = abs(centre(plaque.box)[0] - centre(sign.box)[0]) < _IN_LINE_WIDTHS * sign.box[2]
    is_plaque_sized = plaque.box[2] < _WIDEST_PLATE_WIDTHS * sign.box[2]
    has_plaque_colours = same_paint(plaque.paper, sign.paper) or colour_name(plaque.paper) in ("white", "yellow")
    return is_in_line and is_plaque_sized and has_plaque_colours


def _shares_its_board(other: Panel, sign: Panel) -> bool:
    is_level = shared_height(other.box, sign.box) > 0
    return (
        is_level
        and -shared_width(other.box, sign.box) < _BESIDE_WIDTHS * sign.box[2]
        and same_paint(other.paper, sign.paper)
    )


def _marks(sign: Panel, panels: Sequence[Panel]) -> list[MarkRegion]:
    """Without those that are the print of a second limit on the post."""
    second_limits = [
        grow(panel.box, _SECOND_LIMIT_MARGIN * panel.box[2], _SECOND_LIMIT_MARGIN * panel.box[3] / 2)
        for panel in panels
        if panel is not sign and _is_a_second_limit(panel) and sign.is_stacked_with(panel)
    ]
    return [
        mark
        for mark in (sign.sign.marks if sign.sign else None) or ()
        if not any(covered(mark.box_on(sign.box), box) > _MARK_READ for box in second_limits)
    ]


def _is_marked(panel: Panel, boxes: Sequence[Box]) -> bool:
    return any(_words_in(box, panel.words) if panel.words else covered(box, panel.box) > _MARK_READ for box in boxes)


def surroundings(sign: Panel, panels: Sequence[Panel]) -> Surroundings:
    """Two independent searches, so that a miss by one loses nothing: the post net's marks, and lettering nearby."""
    marks, others = _marks(sign, panels), [panel for panel in panels if panel is not sign]
    boxes = [mark.box_on(sign.box) for mark in marks]
    if face := sign.sign:
        others = [panel for panel in others if not panel.words or any(map(face.moves_with, panel.words))]
    marked = [panel for panel in others if _is_marked(panel, boxes)]
    in_line = [p for p in _stacked_with(sign, others) if p not in marked and _hangs_on_the_post(p, sign)]
    read_in_line = [panel for panel in in_line if panel.text]
    beside = [p.text for p in others if p.text and p not in marked and _shares_its_board(p, sign)]
    texts = [panel.text for panel in read_in_line]
    if sign.sign is None or sign.sign.marks is None:  # lettering is all that there is to go by
        return Surroundings([], texts, any(_is_a_plate(p) and not p.text for p in in_line), read_in_line, [], beside)
    wordings = [mark.text for mark in marks if mark.text]
    return Surroundings(marks, wordings, any(mark.is_unread_print for mark in marks), marked, texts, beside)
