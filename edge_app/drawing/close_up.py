"""A frame with its signs boxed, beside an enlargement of the nearest one's post."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from edge_app.drawing.labels import AMBER
from edge_app.drawing.overlay import Mark, draw_lines, draw_marks
from edge_app.geometry import Box, area, clip
from edge_app.picture import Picture, Plane

_BESIDE, _ABOVE, _BELOW = 0.75, 0.75, 2.0
"""In the sign's own size: room for its plaques."""


def with_close_up(picture: Picture, boxes: Sequence[Box], caption: str) -> Plane:
    canvas = draw_marks(np.ascontiguousarray(picture.to_bgr()), [Mark(box, None, AMBER) for box in boxes])
    draw_lines(canvas, [caption])
    x, y, width, height = max(boxes, key=area, default=(0, 0, 0, 0))
    post = (x - _BESIDE * width, y - _ABOVE * height, (1 + 2 * _BESIDE) * width, (1 + _ABOVE + _BELOW) * height)
    post = clip(post, picture.size)
    if not area(post):
        return canvas
    columns, rows = picture.size
    scale = min(rows / post[3], columns / post[2])
    size = max(int(post[2] * scale) // 2, 1) * 2, max(int(post[3] * scale) // 2, 1) * 2
    close_up = picture.patch(post, size).to_bgr()[:rows]
    return np.hstack([canvas, np.pad(close_up, ((0, rows - len(close_up)), (0, 0), (0, 0)))])
