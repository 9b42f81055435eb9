"""Finds what is printed with a limit, on its face, its board or its plates, whether or not it can be read."""

from __future__ import annotations

import cv2
import numpy as np

from edge_app.geometry import Box, in_shares_of
from edge_app.inference import Model, softmax
from edge_app.picture import Picture
from edge_app.vision.faces import Mark
from edge_app.vision.findings import MarkRegion

INPUT_SIZE = (112, 128)
STRIDE = 4
_BESIDE, _ABOVE, _BELOW = 1.5, 1.25, 2.25
"""The room around the face, in its own widths and heights: enough for SCHOOL above and two plates below."""
_LEAST_BELIEF = 0.35
_LEAST_CELLS = 3
"""A cell is a seventh of the face across; the shortest legend fills about four."""


def post_window(face: Box) -> Box:
    x, y, width, height = face
    return x - _BESIDE * width, y - _ABOVE * height, (1 + 2 * _BESIDE) * width, (1 + _ABOVE + _BELOW) * height


def find_marks(model: Model, picture: Picture, face: Box) -> list[MarkRegion]:
    """Each patch of print and each pictogram that belongs to the sign with this face."""
    window = post_window(face)
    patch = picture.patch(window, INPUT_SIZE)
    beliefs = softmax(model(patch.luma[None, None], patch.chroma[None])[0][0].transpose(1, 2, 0))
    marked = 1 - beliefs[..., Mark.NOTHING]
    count, labels, spans, _ = cv2.connectedComponentsWithStats((marked > _LEAST_BELIEF).view(np.uint8), connectivity=4)
    cell_width, cell_height = (STRIDE * side / pixels for side, pixels in zip(window[2:], INPUT_SIZE, strict=True))
    marks = []
    for label in range(1, count):
        column, row, columns, rows, cells = spans[label].tolist()
        if cells >= _LEAST_CELLS:
            inside = labels == label
            box = (
                window[0] + column * cell_width,
                window[1] + row * cell_height,
                columns * cell_width,
                rows * cell_height,
            )
            kinds = beliefs[inside].sum(0)[1:]
            belief, kind = float(np.sort(marked[inside])[-_LEAST_CELLS]), Mark(1 + int(kinds.argmax()))
            marks.append(MarkRegion(in_shares_of(face, box), kind, belief, float(kinds.max() / kinds.sum())))
    return marks
