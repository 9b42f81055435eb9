"""A frame as YUV 4:2:0 planes: what decoders produce, so a whole frame is never colour-converted."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_app.geometry import Box

Plane = NDArray[np.uint8]
Size = tuple[int, int]
"""Width and height in pixels."""

_HALVE_ABOVE = 1.7
"""Bilinear sampling aliases beyond about this reduction, so the source is halved first."""


def resample(plane: Plane, box: Box, size: Size, slope: float = 0.0) -> Plane:
    """Scale `box` to `size`, levelling a line that falls by `slope`. Edge pixels repeat outside the plane."""
    x, y, width, height = box
    step_x, step_y = width / size[0], height / size[1]
    margin, fall = max(step_x, step_y) + 1, slope * width / 2
    left = min(max(int(x - margin), 0), plane.shape[1] - 1)
    top = min(max(int(y - abs(fall) - margin), 0), plane.shape[0] - 1)
    right = max(math.ceil(x + width + margin), left + 1)
    bottom = max(math.ceil(y + height + abs(fall) + margin), top + 1)
    source: cv2.typing.MatLike = plane[top:bottom, left:right]
    x, y = x - left, y - fall - top
    while min(step_x, step_y) > _HALVE_ABOVE and min(source.shape) > 1:
        even = source[: source.shape[0] // 2 * 2, : source.shape[1] // 2 * 2]
        source = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        x, y, step_x, step_y = x / 2, y / 2, step_x / 2, step_y / 2
    x, y = x + (step_x - 1) / 2, y + (slope * step_x + step_y - 1) / 2  # OpenCV counts from pixel centres
    matrix = np.array(((step_x, 0, x), (slope * step_x, step_y, y)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(source, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8)


@dataclass(frozen=True)
class Picture:
    """Limited-range planes. `chroma` stacks U and V, each at half the size of `luma`, rounded up."""

    luma: Plane
    chroma: Plane

    @classmethod
    def from_bgr(cls, bgr: Plane) -> Picture:
        height, width = bgr.shape[:2]
        if height % 2 or width % 2:
            bgr = np.pad(bgr, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        planes, rows = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420), np.uint8), bgr.shape[0]
        return cls(planes[:height, :width], planes[rows:].reshape(2, rows // 2, -1))

    def to_i420(self) -> Plane:
        """The three planes as one array, padded to an even size."""
        width, height = self.size
        luma = np.pad(self.luma, ((0, height % 2), (0, width % 2)), mode="edge")
        return np.concatenate([luma.ravel(), self.chroma.ravel()]).reshape(-1, luma.shape[1])

    def to_bgr(self) -> Plane:
        width, height = self.size
        return np.asarray(cv2.cvtColor(self.to_i420(), cv2.COLOR_YUV2BGR_I420), np.uint8)[:height, :width]

    @property
    def size(self) -> Size:
        return self.luma.shape[1], self.luma.shape[0]

    def patch(self, box: Box, size: Size, slope: float = 0.0) -> Picture:
        """A copy of `box` at `size`, which must be even."""
        x, y, width, height = box
        half_box, half_size = (x / 2, y / 2, width / 2, height / 2), (size[0] // 2, size[1] // 2)
        chroma = np.array([resample(plane, half_box, half_size, slope) for plane in self.chroma])
        return Picture(resample(self.luma, box, size, slope), chroma)

    def turned(self, clockwise_quarters: int) -> Picture:
        return Picture(np.rot90(self.luma, -clockwise_quarters), np.rot90(self.chroma, -clockwise_quarters, (1, 2)))
