"""Copies a file without its ordinary footage. The events stay, and so do the pictures of the moments that matter."""

from __future__ import annotations

import bisect
import itertools
import os
import threading
from collections.abc import Container, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from edge_app.errors import SignTrackError
from edge_app.messages import FrameMessage
from edge_app.recording.file import RecordingFile
from edge_app.recording.format import EVENTS, KEPT, KINDS, MOMENTS, Kept, KeptMoment, PacketHead, begun_ns
from edge_app.recording.reading import Logged, logged_in, metadata_of, opening_of
from edge_app.recording.timeline import LONGEST_FILE_NS, PICTURES, Timeline

_FRAMES = EVENTS + FrameMessage.topic
_COMMIT_BYTES = 1 << 20


class _Captured(Struct):
    capture_ns: int


class _Windows:
    """The times that any of some moments covers."""

    def __init__(self, moments: Sequence[KeptMoment]) -> None:
        spans = sorted((moment.from_ns, moment.to_ns) for moment in moments)
        self._starts = [from_ns for from_ns, _ in spans]
        self._reaches = list(itertools.accumulate((to_ns for _, to_ns in spans), max))

    def __contains__(self, time_ns: int) -> bool:
        begun = bisect.bisect_right(self._starts, time_ns)
        return begun > 0 and time_ns <= self._reaches[begun - 1]


def _readable(file: Path, topics: Container[str], stop: threading.Event) -> Iterator[Logged]:
    with suppress(SignTrackError):  # what came before the damage is still worth keeping
        for logged in logged_in(file, topics):
            if stop.is_set():
                raise InterruptedError("the recorder is stopping")
            yield logged


def _moments_near(file: Path, stop: threading.Event) -> list[KeptMoment]:
    """One may be noted in the files before or after those that hold its pictures."""
    start_ns = begun_ns(file) or 0
    near = start_ns - LONGEST_FILE_NS, start_ns + LONGEST_FILE_NS
    others = Timeline(file.parent).logged([MOMENTS], *near, opening_of(file).run)
    return [logged.read_as(KeptMoment) for logged in itertools.chain(_readable(file, [MOMENTS], stop), others)]


def _wanted_pictures(heads: Sequence[PacketHead], windows: _Windows) -> list[bool]:
    """A picture needs all from its key frame to the next."""
    groups = list(itertools.accumulate(int(head.key) for head in heads))
    wanted = {group for group, head in zip(groups, heads, strict=True) if head.capture_ns in windows}
    return [group in wanted for group in groups]


def _copy(file: Path, copy: RecordingFile, pictures: Iterator[bool], windows: _Windows, stop: threading.Event) -> int:
    count = 0
    for logged in _readable(file, KINDS, stop):
        if logged.topic in PICTURES and not next(pictures, False):
            continue
        if logged.topic == _FRAMES and logged.read_as(_Captured).capture_ns not in windows:
            continue
        copy.add(logged.topic, logged.content, logged.unix_ns)
        count += 1
        if copy.uncommitted > _COMMIT_BYTES:
            copy.commit()
    return count


def thin(file: Path, target: Path, stop: threading.Event) -> Kept | None:
    """Returns what `target` holds, or None if that is nothing. Raises `OSError` once `stop` is set."""
    moments = _moments_near(file, stop)
    heads = [logged.read_as(PacketHead) for logged in _readable(file, PICTURES, stop)] if moments else []
    windows, marked = _Windows(moments), _Windows([moment for moment in moments if moment.why == "mark"])
    pictures = _wanted_pictures(heads, windows)
    kept: Kept = "moments" if any(pictures) else "events"
    if any(head.capture_ns in marked for head in heads):
        kept = "marks"
    with closing(RecordingFile(target, metadata_of(file) | {KEPT: kept})) as copy:
        count = _copy(file, copy, iter(pictures), windows, stop)
        copy.end_file()
        copy.commit()
        os.fdatasync(copy.fileno())  # or a power cut could lose both
    return kept if count else None
