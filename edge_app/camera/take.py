"""A picture as its source gives it, with whatever else the source knows."""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple

import av
import numpy as np

from edge_app.messages import Hint
from edge_app.picture import Picture, Plane
from edge_app.recording.format import Coded, Framing


class Recorded(NamedTuple):
    """What a recording says of a picture. `cut` follows a break."""

    frame: int = 0
    cut: bool = False
    framing: Framing = Framing()
    hint: Hint | None = None


class Take(NamedTuple):
    picture: Picture
    time_ns: int
    coded: Coded | None = None
    recorded: Recorded = Recorded()


Takes = Generator[Take, None, None]


def to_picture(frame: av.VideoFrame, clockwise_quarters: int) -> Picture:
    """Without a copy of the luma when the decoder already gives 4:2:0."""
    if frame.format.name not in ("yuv420p", "yuvj420p"):
        frame = frame.reformat(format="yuv420p")
    luma, *chroma = (_pixels(plane) for plane in frame.planes)
    return Picture(luma, np.stack(chroma)).turned(clockwise_quarters)


def _pixels(plane: av.video.plane.VideoPlane) -> Plane:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
