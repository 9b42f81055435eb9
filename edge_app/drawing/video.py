"""A replay's frames, plain or with what it found on them, as H.264 video."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from edge_app.drawing.outputs import VIDEO_CONTAINERS
from edge_app.drawing.overlay import annotated, draw_status
from edge_app.messages import LimitMessage
from edge_app.output_file import replacing
from edge_app.picture import Picture
from edge_app.runtime.excerpt import TimedFrame

_TICKS_PER_S = 90_000
_TO_WATCH = {"preset": "ultrafast", "crf": "24"}
_TO_TEST_ON = {"preset": "ultrafast", "crf": "12"}
"""Fine enough that a misreading in the drive is a misreading in the copy."""


class Video:
    """Keeps each frame's own time. Frames of another size are scaled to the first one's."""

    def __init__(self, container: OutputContainer, threads: int, encoding: dict[str, str]) -> None:
        self._container, self._stream = container, container.add_stream("libx264", 30, dict(encoding))
        self._encoder = self._stream.codec_context
        self._encoder.time_base, self._encoder.thread_count = Fraction(1, _TICKS_PER_S), threads
        self._encoder.pix_fmt, self._encoder.max_b_frames = "yuv420p", 0
        self._start_ns, self._last_tick = 0, -1

    def add(self, picture: Picture, frame: TimedFrame, limit: LimitMessage) -> None:
        """With what was found drawn on it."""
        canvas = annotated(picture.to_bgr(), frame.words, frame.signs)
        draw_status(canvas, frame.frame, " ".join(filter(None, (frame.date, frame.clock))), limit)
        self._encode(av.VideoFrame.from_ndarray(canvas, "bgr24"), frame.capture_ns)

    def add_picture(self, picture: Picture, time_ns: int) -> None:
        self._encode(av.VideoFrame.from_ndarray(picture.to_i420(), "yuv420p"), time_ns)

    def _encode(self, image: av.VideoFrame, time_ns: int) -> None:
        if self._last_tick < 0:
            self._start_ns = time_ns
            self._encoder.width, self._encoder.height = (side + side % 2 for side in (image.width, image.height))
        tick = round((time_ns - self._start_ns) * _TICKS_PER_S / 1e9)
        image.pts = self._last_tick = max(tick, self._last_tick + 1)
        self._container.mux(self._stream.encode(image))

    def finish(self) -> bool:
        """Whether there was a frame."""
        if self._last_tick >= 0:
            self._container.mux(self._stream.encode())
        return self._last_tick >= 0


@contextmanager
def _video(path: Path, threads: int, encoding: dict[str, str]) -> Iterator[Video]:
    with (
        replacing(path) as partial,
        av.open(f"file:{partial}", "w", VIDEO_CONTAINERS[path.suffix.lower()]) as container,
    ):
        yield (video := Video(container, threads, encoding))
        if not video.finish():
            partial.unlink()


def annotated_video(path: Path, threads: int) -> AbstractContextManager[Video]:
    return _video(path, threads, _TO_WATCH)


def plain_video(path: Path, threads: int) -> AbstractContextManager[Video]:
    return _video(path, threads, _TO_TEST_ON)
