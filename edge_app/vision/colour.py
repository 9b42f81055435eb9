"""The colours of sign paint."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from edge_app.picture import Plane
from edge_app.vision.findings import Yuv

ColourName = Literal["white", "red", "orange", "yellow", "green", "blue"]
"""White stands for every neutral shade: in shadow or against the sky, a white sign is grey or black."""

_HUE_ENDS_DEG: tuple[tuple[float, ColourName], ...] = (
    (40, "blue"),
    (122, "red"),
    (148, "orange"),
    (205, "yellow"),
    (300, "green"),
    (360, "blue"),
)
_NEUTRAL_SATURATION = 0.17


def median_colour(luma: Plane, chroma: Plane) -> Yuv:
    y, u, v = (float(np.sort(plane, None)[plane.size // 2]) for plane in (luma, *chroma))
    return y, u, v


def colour_name(colour: Yuv) -> ColourName:
    y, u, v = colour[0], colour[1] - 128, colour[2] - 128
    if math.hypot(u, v) < _NEUTRAL_SATURATION * (y + 10):
        return "white"
    hue = math.degrees(math.atan2(v, u)) % 360
    return next(name for end, name in _HUE_ENDS_DEG if hue <= end)


def same_paint(a: Yuv, b: Yuv) -> bool:
    return abs(a[0] - b[0]) < 0.3 * max(a[0], b[0]) + 10 and math.hypot(a[1] - b[1], a[2] - b[2]) < 16
