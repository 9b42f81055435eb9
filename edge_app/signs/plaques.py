"""Gathers everything that stands with a speed sign's number: on its face, its board and its plates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from edge_app.geometry import Box, centre, covered, grow, in_shares_of, shared_area, shared_height, shared_width, union
from edge_app.signs.panels import Panel, find_panels, in_reading_order, written_number
from edge_app.vision.colour import colour_name, same_paint
from edge_app.vision.faces import WRITTEN_MARKS, Face, Mark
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
_LINED_UP_BELIEF = 0.8
"""Enough to count, but not to stay if later looks find the post clear."""
_PLATE_FACES = (Face.LETTERED_PANEL, Face.TOWN_ENTRY)
_BESIDE_WIDTHS = 0.4
_SECOND_LIMIT_MARGIN = 0.25


class Surroundings(NamedTuple):
    marks: list[MarkRegion]
    wordings: list[str]
    """What each piece of print that belongs to the sign says."""
    has_unread_print: bool
    plaques: list[Panel]
    """The panels that are part of the sign, and not signs of their own."""
    beside: list[str]
    """Lettering next to it, which may be on its board or in the scenery."""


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


def _in_line(sign: Panel, panels: Sequence[Panel]) -> list[Panel]:
    """The lettering and the plates that hang above and below a sign."""
    return [p for p in _stacked_with(sign, panels) if _hangs_on_the_post(p, sign) and (p.text or _is_a_plate(p))]


def _all_marks(sign: SignRegion, panels: Sequence[Panel]) -> list[MarkRegion] | None:
    """Two independent searches, so that a miss by one loses nothing: the post net's, and for plates in line."""
    own = next((panel for panel in panels if panel.sign is sign), None)
    if sign.marks is None or own is None:
        return sign.marks
    boxes = [mark.box_on(sign.box) for mark in sign.marks]
    missed = [
        MarkRegion(
            in_shares_of(sign.box, union(w.outline for w in p.words) if p.text else p.box), Mark.PRINT, _LINED_UP_BELIEF
        )
        for p in _in_line(own, panels)
        if not any(shared_area(box, p.box) for box in boxes) and (p.text or (p.sign and p.sign.face in _PLATE_FACES))
    ]
    return [_read(mark, sign, panels) for mark in (*sign.marks, *missed)]


def with_marks_read(findings: Findings) -> Findings:
    """For the findings of one look: only there do a mark and its words lie exactly on each other."""
    if all(sign.marks is None for sign in findings.signs):
        return findings
    panels = find_panels(findings)
    return replace(findings, signs=[replace(sign, marks=_all_marks(sign, panels)) for sign in findings.signs])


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
    face, others = sign.sign, [panel for panel in panels if panel is not sign]
    if face:
        others = [panel for panel in others if not panel.words or any(map(face.moves_with, panel.words))]
    if face and face.marks is not None:
        marks = _marks(sign, panels)
        boxes = [mark.box_on(sign.box) for mark in marks]
        plaques = [panel for panel in others if _is_marked(panel, boxes)]
        wordings, has_unread_print = [m.text for m in marks if m.text], any(m.is_unread_print for m in marks)
    else:  # lettering is all that there is to go by
        marks, plaques = [], _in_line(sign, others)
        wordings, has_unread_print = [p.text for p in plaques if p.text], not all(p.text for p in plaques)
    beside = [panel.text for panel in others if panel.text and panel not in plaques and _shares_its_board(panel, sign)]
    return Surroundings(marks, wordings, has_unread_print, plaques, beside)
