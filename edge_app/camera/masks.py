"""Hides the parts of a picture that `camera.masks` names."""

from __future__ import annotations

import numpy as np

from edge_app.config import Mask
from edge_app.picture import Picture

_GREY = 128


def masked(picture: Picture, masks: list[Mask] | None) -> Picture:
    """A copy with the masks painted flat grey, so that nothing later sees what is under them."""
    if not masks:
        return picture
    picture = Picture(np.array(picture.luma), np.array(picture.chroma))
    for planes in (picture.luma, picture.chroma):
        rows, columns = planes.shape[-2:]
        for x, y, width, height in masks:
            top, bottom = round(y * rows), round((y + height) * rows)
            left, right = round(x * columns), round((x + width) * columns)
            planes[..., top:bottom, left:right] = _GREY
    return picture
