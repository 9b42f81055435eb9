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
    is_red = ((v >= _LEAST_V) & (u <= _MOST_U) & (u >= _LEAST_U)).view(np.uint8)
    if not is_red.any():
        return []
    _, _, patches, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(is_red, cv2.MORPH_CLOSE, _BRIDGE))
    width, height, filled = (patches[1:, column] for column in (2, 3, 4))
    is_sign_shaped = (
        (width >= _ASPECTS[0] * height) & (width <= _ASPECTS[1] * height) & (filled >= _LEAST_FILL * width * height)
    )
    kept = patches[1:][is_sign_shaped & (2 * step * height >= _LEAST_PX)]
    boxes = (2 * step * kept[np.argsort(-kept[:, 4], kind="stable")[:_MOST], :4]).astype(float).tolist()
    return [grow((x, y, w, h), _RIM * w, _RIM * h) for x, y, w, h in boxes]
