"""A picture as its source gives it, with whatever else the source knows."""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange

from edge_app.camera.colour import standardised
from edge_app.messages import Hint
from edge_app.picture import Picture, Plane
from edge_app.recording.format import Coded, Framing


class Recorded(NamedTuple):
    """What a recording says of a picture. `cut` follows a break."""

    frame: int = 0
    cut: bool = False
    framing: Framing = Framing()
    hint: Hint | None = None
    unix_ns: int = 0


class Take(NamedTuple):
    picture: Picture
    time_ns: int
    coded: Coded | None = None
    recorded: Recorded = Recorded()
    stamp_ns: int | None = None
    """When a live camera says that it took the picture, on a clock of its own."""


Takes = Generator[Take, None, None]


def to_picture(frame: av.VideoFrame, clockwise_quarters: int) -> Picture:
    """Without a copy of the luma when the decoder already gives 4:2:0 in limited-range BT.601."""
    matrix, full_range = frame.colorspace, frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
    if frame.format.name not in ("yuv420p", "yuvj420p"):
        source_range = ColorRange.JPEG if full_range else ColorRange.MPEG
        frame = frame.reformat(format="yuv420p", src_color_range=source_range, dst_color_range=ColorRange.MPEG)
        full_range = False
    luma, *chroma = (_pixels(plane) for plane in frame.planes)
    return standardised(Picture(luma, np.stack(chroma)), matrix, full_range).turned(clockwise_quarters)


def _pixels(plane: av.video.plane.VideoPlane) -> Plane:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
