"""A picture at several sizes, so that rules made for one letter height find every other."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from edge_app.picture import Picture, Plane, Size

_SMALLEST_SIDE_PX = 24


def resized(plane: Plane, size: Size) -> Plane:
    """Halving by area and then sampling is several times faster than OpenCV's reduction by any other factor."""
    source: cv2.typing.MatLike = plane
    while source.shape[1] >= 1.7 * size[0] and source.shape[0] >= 1.7 * size[1]:
        source = cv2.resize(source, (source.shape[1] // 2, source.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(source, size, interpolation=cv2.INTER_LINEAR), np.uint8)


def scaled(picture: Picture, scale: float) -> Picture:
    width, height = (max(round(side * scale), 1) for side in picture.size)
    chroma = np.stack([resized(plane, ((width + 1) // 2, (height + 1) // 2)) for plane in picture.chroma])
    return Picture(resized(picture.luma, (width, height)), chroma)


def within(picture: Picture, pixels: int) -> Picture:
    return scaled(picture, min(math.sqrt(pixels / picture.luma.size), 1.0))


def pyramid(picture: Picture, step: float) -> Iterator[Picture]:
    """The picture, then ever smaller copies, each `step` times the one before."""
    yield picture
    while min(picture.size) * step >= _SMALLEST_SIDE_PX:
        picture = scaled(picture, step)
        yield picture
