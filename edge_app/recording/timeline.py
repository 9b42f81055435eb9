"""Finds a time in a recording by the files' names and indexes, so that a long one costs no more than a short one."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Iterator
from pathlib import Path

from edge_app.errors import SignTrackError
from edge_app.recording.format import IMAGES, VIDEO, PacketHead, begun_ns, numbered_files
from edge_app.recording.reading import FOR_EVER, Logged, index_of, is_recording, logged_in, opening_of

PICTURES = (VIDEO, IMAGES)
SECOND_NS = 1_000_000_000
LONGEST_FILE_NS = 610 * SECOND_NS
_NAME_ERROR_NS = 2 * SECOND_NS
_WRITTEN_LATE_NS = 45 * SECOND_NS
"""Pictures that waited in memory for a sign or a mark go into a file that began after them."""
_LOOKS_BACK_NS = (3 * SECOND_NS, 30 * SECOND_NS, LONGEST_FILE_NS)


class _AnyTopic:
    def __contains__(self, topic: object) -> bool:
        return True


ANY_TOPIC = _AnyTopic()


def _bounds(files: list[Path]) -> Iterator[tuple[Path, int, int]]:
    """The times between which each file's messages must lie, by the names alone."""
    starts = [begun_ns(file) for file in files]
    for file, start_ns, next_ns in itertools.zip_longest(files, starts, starts[1:]):
        if start_ns is None or len(files) == 1:
            yield file, 0, FOR_EVER
        else:
            end_ns = start_ns + LONGEST_FILE_NS
            if next_ns is not None and next_ns >= start_ns:  # else the clock was set back
                end_ns = min(end_ns, next_ns + _NAME_ERROR_NS)
            yield file, start_ns - _WRITTEN_LATE_NS, end_ns


class Timeline:
    """A recording's files. Times are Unix times, in nanoseconds."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: SignTrackError | None = None
        self.bounds = list(_bounds([file for _, file in numbered_files(path)] if path.is_dir() else [path]))

    def files_between(self, from_ns: int, to_ns: int) -> list[Path]:
        """Those that may hold such a time."""
        return list(self._near(from_ns, to_ns))

    def logged(self, topics: Container[str], from_ns: int, to_ns: int, run: str | None = None) -> Iterator[Logged]:
        """A file is read up to any damage, which is left in `damage`."""
        for file in self._near(from_ns, to_ns):
            try:
                if run in (opening_of(file).run, None):
                    yield from logged_in(file, topics, from_ns, to_ns)
            except SignTrackError as error:
                self.damage = self.damage or error

    def first(self, topics: Container[str], from_ns: int = 0, to_ns: int = FOR_EVER) -> Logged | None:
        return next(self.logged(topics, from_ns, to_ns), None)

    def latest(
        self,
        topics: Container[str],
        at_ns: int,
        within_ns: int,
        run: str | None = None,
        fits: Callable[[Logged], bool] = bool,
    ) -> Logged | None:
        """The last that `fits`, up to and at that time. It looks further back only if it must."""
        for back_ns in sorted({min(back_ns, within_ns) for back_ns in _LOOKS_BACK_NS}):
            fitting = filter(fits, self.logged(topics, at_ns - back_ns, at_ns + 1, run))
            if found := max(fitting, key=lambda logged: logged.unix_ns, default=None):
                return found
        return None

    def key_frame_before(self, at_ns: int) -> int:
        """Where decoding must begin for the picture at that time, if there is one."""
        if not self.first(PICTURES, at_ns - _LOOKS_BACK_NS[0], at_ns + 1):
            return at_ns
        key = self.latest(PICTURES, at_ns, LONGEST_FILE_NS, fits=lambda logged: logged.read_as(PacketHead).key)
        return key.unix_ns if key else at_ns

    def last_ns(self) -> int | None:
        """The time at which its newest file ends."""
        for file in filter(is_recording, (file for file, *_ in reversed(self.bounds))):
            index = index_of(file)
            if index and index.chunk_indexes:
                return max(chunk.message_end_time for chunk in index.chunk_indexes)
            if end_ns := max((logged.unix_ns for logged in logged_in(file, ANY_TOPIC)), default=None):
                return end_ns
        return None

    def _near(self, from_ns: int, to_ns: int) -> Iterator[Path]:
        """Without the empty files that a power cut can leave."""
        near = (file for file, start_ns, end_ns in self.bounds if start_ns < to_ns and end_ns >= from_ns)
        return filter(is_recording, near)
