"""A replay's frames, with what it found on them, as H.264 video."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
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
_ENCODING = {"preset": "ultrafast", "crf": "24"}


class AnnotatedVideo:
    """Keeps each frame's own time. Frames of another size are scaled to the first one's."""

    def __init__(self, container: OutputContainer, threads: int) -> None:
        self._container, self._stream = container, container.add_stream("libx264", 30, _ENCODING)
        self._encoder = self._stream.codec_context
        self._encoder.time_base, self._encoder.thread_count = Fraction(1, _TICKS_PER_S), threads
        self._encoder.pix_fmt, self._encoder.max_b_frames = "yuv420p", 0
        self._start_ns, self._last_tick = 0, -1

    def add(self, picture: Picture, frame: TimedFrame, limit: LimitMessage) -> None:
        canvas = annotated(picture.to_bgr(), frame.words, frame.signs)
        draw_status(canvas, frame.frame, " ".join(filter(None, (frame.date, frame.clock))), limit)
        image = av.VideoFrame.from_ndarray(canvas, "bgr24")
        if self._last_tick < 0:
            self._start_ns = frame.capture_ns
            self._encoder.width, self._encoder.height = (side + side % 2 for side in picture.size)
        tick = round((frame.capture_ns - self._start_ns) * _TICKS_PER_S / 1e9)
        image.pts = self._last_tick = max(tick, self._last_tick + 1)
        self._container.mux(self._stream.encode(image))

    def finish(self) -> bool:
        """Whether there was a frame."""
        if self._last_tick >= 0:
            self._container.mux(self._stream.encode())
        return self._last_tick >= 0


@contextmanager
def annotated_video(path: Path, threads: int) -> Iterator[AnnotatedVideo]:
    with (
        replacing(path) as partial,
        av.open(f"file:{partial}", "w", VIDEO_CONTAINERS[path.suffix.lower()]) as container,
    ):
        yield (video := AnnotatedVideo(container, threads))
        if not video.finish():
            partial.unlink()
