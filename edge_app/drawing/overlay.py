"""Boxes and their labels on a picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge_app.drawing.labels import AMBER, BLACK, GREEN, GREY, WHITE, Colour, label, paste
from edge_app.geometry import Box, area, covered, shared_area, union
from edge_app.messages import LimitMessage, Sign, TrackedSign, Word
from edge_app.picture import Plane

_PIXELS_PER_FONT_PIXEL = 64
_SMALLEST_FONT_PX = 12


class Mark(NamedTuple):
    box: Box
    text: str | None
    colour: Colour


def _font_px(canvas: Plane) -> int:
    return max(round(max(canvas.shape) / _PIXELS_PER_FONT_PIXEL), _SMALLEST_FONT_PX)


def _place(tile: Plane, box: Box, taken: Sequence[Box], canvas: Plane) -> Box:
    """Where a label hides least: over, under or beside its box, or beside the sign that the box is on."""
    (height, width), (rows, columns) = tile.shape[:2], canvas.shape[:2]
    x, y, _, box_height = box
    left, _, panel_width, _ = max((other for other in taken if covered(box, other) > 0.7), key=area, default=box)
    beside = [
        (side, y + (box_height - height) / 2 + step * height)
        for step in (0, 0.5, -0.5, 1, -1)
        for side in (left + panel_width + 3, left - width - 3)
    ]
    places = [
        (max(min(at_x, columns - width), 0), max(min(at_y, rows - height), 0), width, height)
        for at_x, at_y in ((x, y - height), (x, y + box_height), *beside)
    ]
    reach = union(places)
    near = [other for other in taken if shared_area(other, reach)]
    return min(places, key=lambda place: round(4 * sum(covered(place, other) for other in near)))


def draw_marks(canvas: Plane, marks: Sequence[Mark], font_px: int | None = None) -> Plane:
    """Draws on `canvas` itself. Earlier marks get the better places for their labels."""
    font_px, taken = font_px or _font_px(canvas), [mark.box for mark in marks]
    for box, _, colour in marks:
        cv2.rectangle(canvas, [round(side) for side in box], colour, max(font_px // 10, 1))
    for box, text, colour in marks:
        if text:
            tile = label(text, font_px, colour)
            taken.append(place := _place(tile, box, taken, canvas))
            paste(canvas, tile, round(place[0]), round(place[1]))
    return canvas


def _caption(sign: Sign) -> str:
    track = f"#{sign.track}" if isinstance(sign, TrackedSign) else None
    conditions = sign.conditions and f"({', '.join(sign.conditions)})"
    return " ".join(map(str, filter(None, (track, sign.kind, sign.value, sign.unit, conditions)))).replace("_", " ")


def annotated(bgr: Plane, words: Sequence[Word], signs: Sequence[Sign]) -> Plane:
    """Signs in amber, words in green, and words that are not read yet in grey."""
    marks = [Mark(sign.box, _caption(sign), AMBER) for sign in signs]
    marks += [Mark(word.box, word.text, GREEN if word.text else GREY) for word in words]
    return draw_marks(np.ascontiguousarray(bgr), marks)


def draw_lines(canvas: Plane, lines: Sequence[str]) -> None:
    """In the top left corner."""
    for row, text in enumerate(lines):
        tile = label(text, _font_px(canvas), BLACK, WHITE)
        paste(canvas, tile, 0, row * len(tile))


def draw_status(canvas: Plane, frame: int, time: str, limit: LimitMessage) -> None:
    in_force = f"{limit.value} {limit.unit or ''}" if limit.value else "unknown"
    draw_lines(canvas, (f"limit in force: {in_force}", f"frame {frame}", time))
