"""How a word is cut out for the reader. Training cuts its words the same way."""

from __future__ import annotations

from edge_app.geometry import Box, grow
from edge_app.picture import Size

HEIGHT_PX = 24
WIDTH_STEP_PX = 16
MIN_WIDTH_PX, MAX_WIDTH_PX = 32, 384
MOST_ASPECT = MAX_WIDTH_PX / HEIGHT_PX
_STRETCH = 1.3
"""Widening gives the narrowest highway letters a column each."""


def with_margin(box: Box) -> Box:
    return grow(box, 0.2 * box[3], 0.13 * box[3])


def input_size(box: Box) -> Size:
    steps = round(_STRETCH * HEIGHT_PX * box[2] / box[3] / WIDTH_STEP_PX)
    return min(max(steps * WIDTH_STEP_PX, MIN_WIDTH_PX), MAX_WIDTH_PX), HEIGHT_PX
