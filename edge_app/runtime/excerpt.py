"""A replay of a drive, or of a part of it, in which each frame has its time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from edge_app.camera import files
from edge_app.camera.playback import play_between
from edge_app.camera.take import Take
from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.hardware.profiles import Timing
from edge_app.messages import FrameMessage, LimitMessage, Message, SignMessage
from edge_app.picture import Picture
from edge_app.recording.lead_in import lead_in
from edge_app.recording.reading import is_recording, with_recorded_region
from edge_app.recording.timeline import PICTURES, SECOND_NS, Timeline
from edge_app.runtime.local_time import LocalClock, TimeOfDay, When, parse_when
from edge_app.runtime.replay import Replay, replay
from edge_app.stages.vehicle_state import track_of

_ROUNDING_NS = 500_000
"""Times are printed to the millisecond, and a printed time must find its own frame."""


class Span(NamedTuple):
    """From `start`, up to but without `end`."""

    start: When | None = None
    end: When | None = None

    @classmethod
    def parse(cls, start: str | None, end: str | None) -> Span:
        span = cls(*(None if text is None else parse_when(text) for text in (start, end)))
        if isinstance(span.end, float) and not isinstance(span.start, TimeOfDay) and span.end <= (span.start or 0):
            raise SignTrackError(f"--to {end} must be later than --from {start or 0}")
        return span


WHOLE = Span()


class TimedFrame(FrameMessage, frozen=True, kw_only=True):
    """`time_s` counts from the drive's first picture. Only a recording has a `local_time`, in ISO 8601."""

    time_s: float
    local_time: str | None

    @property
    def clock(self) -> str:
        if self.local_time:
            return datetime.fromisoformat(self.local_time).time().isoformat("milliseconds")[:-2]
        return f"{self.time_s:.1f} s"

    @property
    def date(self) -> str:
        return f"{datetime.fromisoformat(self.local_time):%Y-%m-%d (%Z)}" if self.local_time else ""


class Excerpt(Iterator[Message]):
    """The messages within a span. They open with the limit then in force, and the signs then in view.

    A video is played from its start to learn them. A recording says what was in force, so most of it is never read.
    """

    def __init__(self, config: Config, timing: Timing, span: Span = WHOLE) -> None:
        self._path = Path(config.camera.source)
        self._clock: LocalClock | None = None
        self._recorded_ns: deque[int] = deque()
        self._from_ns = 0
        self._replay = (self._of_recording if is_recording(self._path) else self._of_video)(config, timing, span)
        self._messages = self._from_the_start_of_the_span(self._timed(), span)

    def __next__(self) -> Message:
        return next(self._messages)

    def picture(self, message: FrameMessage) -> Picture:
        return self._replay.picture(message)

    def _of_video(self, config: Config, timing: Timing, span: Span) -> Replay:
        start, end = span
        if isinstance(start, TimeOfDay) or isinstance(end, TimeOfDay):
            raise SignTrackError(f"{self._path}: only a recording has a local time; give seconds from its start")
        self._from_ns = round((start or 0) * SECOND_NS)
        if end is None:
            return replay(config, timing)
        takes = files.takes(self._path, config.camera.folder_fps, 0, config.models.threads)
        return replay(config, timing, _lasting(takes, round(end * SECOND_NS)), track_of(config.camera.source, config))

    def _of_recording(self, config: Config, timing: Timing, span: Span) -> Replay:
        timeline, threads = Timeline(self._path), config.models.threads
        self._clock = LocalClock(timeline)
        if span == WHOLE:
            takes = files.takes(self._path, config.camera.folder_fps, 0, threads)
            return replay(with_recorded_region(config), timing, self._noting_times(takes))
        self._from_ns, to_ns = self._clock.between(*span)
        if to_ns <= self._from_ns:
            raise SignTrackError("--to must be later than --from")
        picture = timeline.first(PICTURES, self._from_ns - _ROUNDING_NS, to_ns)
        if picture is None:
            raise self._clock.nothing_at("pictures", self._from_ns or to_ns)
        start_ns, memory = (picture.unix_ns, None) if span.start is None else lead_in(timeline, picture, config.limit)
        takes = play_between(timeline, start_ns, to_ns - _ROUNDING_NS, threads)
        config = with_recorded_region(config, timeline.files_between(start_ns, to_ns))
        return replay(config, timing, self._noting_times(takes), memory=memory)

    def _noting_times(self, takes: Iterable[Take]) -> Iterator[Take]:
        for take in takes:
            self._recorded_ns.append(take.recorded.unix_ns)
            yield take

    def _timed(self) -> Iterator[tuple[Message, bool]]:
        """Each message, and whether it is a frame within the span."""
        first_ns = None
        for message in self._replay:
            if not isinstance(message, FrameMessage):
                yield message, False
                continue
            if self._clock:
                at_ns, zero_ns = self._recorded_ns.popleft(), self._clock.start_ns  # each picture has one answer
                local_time = self._clock.local(at_ns + _ROUNDING_NS).isoformat(timespec="milliseconds")
            else:
                first_ns = message.capture_ns if first_ns is None else first_ns
                at_ns, zero_ns, local_time = message.capture_ns - first_ns, 0, None
            timed = TimedFrame(**asdict(message), time_s=round((at_ns - zero_ns) / SECOND_NS, 3), local_time=local_time)
            yield timed, at_ns + _ROUNDING_NS >= self._from_ns

    def _from_the_start_of_the_span(self, messages: Iterator[tuple[Message, bool]], span: Span) -> Iterator[Message]:
        if span.start is not None:
            yield from self._opening(messages)
        yield from (message for message, _ in messages)

    def _opening(self, messages: Iterator[tuple[Message, bool]]) -> list[Message]:
        limit, in_view, length_s = LimitMessage(state="unknown"), dict[int, SignMessage](), 0.0
        for message, is_within in messages:
            if is_within:
                return [limit, *in_view.values(), message]
            if isinstance(message, TimedFrame):
                length_s = message.time_s
            elif isinstance(message, LimitMessage):
                limit = message
            elif isinstance(message, SignMessage):
                in_view[message.id] = message
                if message.event == "left":
                    del in_view[message.id]
        raise SignTrackError(f"{self._path}: it has no picture in that span; the last before it is at {length_s:.1f} s")


def _lasting(takes: Iterable[Take], length_ns: int) -> Iterator[Take]:
    first_ns = None
    for take in takes:
        first_ns = take.time_ns if first_ns is None else first_ns
        if take.time_ns - first_ns + _ROUNDING_NS >= length_ns:
            return
        yield take
