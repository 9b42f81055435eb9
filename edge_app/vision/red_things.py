"""A second search for the plain red signs, by colour. In learning to overlook tail lamps, the ROI net misses some."""

from __future__ import annotations

import cv2
import numpy as np

from edge_app.geometry import Box, grow
from edge_app.picture import Picture

_LEAST_V, _MOST_U, _LEAST_U = 146, 132, 92
"""Redder than brick, and neither purple nor orange."""
_LEAST_PX, _ASPECTS = 18, (0.45, 1.4)
_LEAST_FILL = 0.35
"""A yield sign's ring fills about this much of its box."""
_RIM = 0.03
_MOST = 4
_BRIDGE = np.ones((3, 1), np.uint8)
"""Joins the halves of a no-entry sign where its bar reaches the rim."""


def red_things(picture: Picture, zoom: float) -> list[Box]:
    """The largest patches of sign red that have a sign's shape, in the chroma reduced by `zoom`."""
    step = max(round(1 / zoom), 1)
    u, v = picture.chroma[:, ::step, ::step]
    is_reddish = (v >= _LEAST_V).view(np.uint8)
    left, top, columns, rows = cv2.boundingRect(is_reddish)
    if 2 * step * rows < _LEAST_PX:
        return []
    top, rows = max(top - 1, 0), rows + 2  # closing must see the empty row on each side
    part = np.s_[top : top + rows, left : left + columns]
    is_red = is_reddish[part] & (u[part] <= _MOST_U) & (u[part] >= _LEAST_U)
    closed = cv2.morphologyEx(is_red, cv2.MORPH_CLOSE, _BRIDGE)
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    patches = []
    for x, y, width, height in map(cv2.boundingRect, outlines):
        if 2 * step * height >= _LEAST_PX and _ASPECTS[0] <= width / height <= _ASPECTS[1]:
            filled = cv2.countNonZero(closed[y : y + height, x : x + width])
            if filled >= _LEAST_FILL * width * height:
                patches.append((filled, [2.0 * step * side for side in (left + x, top + y, width, height)]))
    return [grow((x, y, w, h), _RIM * w, _RIM * h) for _, (x, y, w, h) in sorted(patches, reverse=True)[:_MOST]]
