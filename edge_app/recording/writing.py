"""Writes a run as a row of files. A disk's trouble stops the writing for a while, and is never raised."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from edge_app.messages import Hint, RecordingHealth
from edge_app.recording.file import RecordingFile
from edge_app.recording.folder import RecordingFolder
from edge_app.recording.format import EVENTS, HINTS, IMAGES, POSITION, VIDEO, LocationFix, StoredPacket, Timestamp

_FILE_BYTES, _FILE_NS, _FILES_IN_THE_CAP = 256_000_000, 300_000_000_000, 8
_KEY_FRAME_WAIT_NS = 60_000_000_000
_RETRY_NS = 5_000_000_000
_CLOCK_JUMP_NS = 5_000_000_000
_BETWEEN_JUMPS_NS = 30_000_000_000
"""Or a clock that keeps jumping would fill the folder with stubs."""
log = logging.getLogger(__name__)


class RecordingWriter:
    def __init__(self, path: Path, cap_bytes: int, metadata: Mapping[str, str], health: RecordingHealth) -> None:
        self._path, self._cap_bytes, self._metadata, self._health = path, cap_bytes, metadata, health
        self._file_bytes = min(_FILE_BYTES, cap_bytes // _FILES_IN_THE_CAP)
        self._folder: RecordingFolder | None = None
        self._file: RecordingFile | None = None
        self._to_unix_ns = 0
        """Fixed within a file, so that setting the clock tears nothing."""
        self._next_to_unix_ns: int | None = None
        self._now_ns = self._file_due_ns = self._retry_ns = self._next_jump_ns = 0
        self._packet_ns = self._uncommitted_frames = self._unflushed_bytes = 0
        self._serial: int | None = None

    def set_clock(self, now_ns: int, unix_ns: int) -> None:
        """Call it before the first `flush`. After a jump, a new file begins at the next key frame."""
        self._now_ns, to_unix_ns = now_ns, unix_ns - now_ns
        if self._next_to_unix_ns is None:
            self._next_to_unix_ns = to_unix_ns
        elif abs(to_unix_ns - self._next_to_unix_ns) > _CLOCK_JUMP_NS and now_ns >= self._next_jump_ns:
            self._next_to_unix_ns, self._next_jump_ns = to_unix_ns, now_ns + _BETWEEN_JUMPS_NS
            self._file_due_ns = min(self._file_due_ns, now_ns)

    def add_event(self, topic: str, content: bytes, time_ns: int) -> None:
        self._add(EVENTS + topic, content, time_ns)

    def add_struct(self, topic: str, value: Struct, time_ns: int) -> None:
        self._add(topic, msgspec.json.encode(value), time_ns)

    def add_hint(self, hint: Hint, time_ns: int) -> None:
        self.add_struct(HINTS, hint, time_ns)
        if hint.position:
            fix = LocationFix(Timestamp.at(time_ns + self._to_unix_ns), hint.position.latitude, hint.position.longitude)
            self.add_struct(POSITION, fix, time_ns)

    def add_packet(self, packet: StoredPacket, now_ns: int) -> None:
        """After a gap nothing could be decoded until a key frame, so nothing is stored."""
        if packet.key:
            self._end_file_beyond(self._file_bytes, self._file_due_ns)
        if self._file is None or not (packet.key or packet.serial - 1 == self._serial):
            self._health.dropped_frames += packet.frame is not None
            return
        # Viewers decode in the order of these times.
        self._packet_ns = max(self._packet_ns + 1, packet.capture_ns or self._packet_ns or now_ns)
        packet.timestamp, self._serial = Timestamp.at(self._packet_ns + self._to_unix_ns), packet.serial
        self._uncommitted_frames += packet.frame is not None
        self.add_struct(IMAGES if packet.format == "jpeg" else VIDEO, packet, self._packet_ns)

    def flush(self) -> None:
        """Called often: what it has written survives a kill. It also opens the first file, and one after trouble."""
        with self._guarded():
            if self._file is None and self._now_ns >= self._retry_ns:
                self._open()
            self._commit(last=False)
        self._end_file_beyond(2 * self._file_bytes, self._file_due_ns + _KEY_FRAME_WAIT_NS)  # no key frame came

    def close(self) -> None:
        with self._guarded():
            self._commit(last=True)
        self._let_go()

    def _add(self, topic: str, content: bytes, time_ns: int) -> None:
        if self._file:
            self._file.add(topic, content, max(time_ns + self._to_unix_ns, 0))
            self._unflushed_bytes += len(content)
            if self._unflushed_bytes > self._file_bytes:
                self.flush()

    def _open(self) -> None:
        self._folder = self._folder or RecordingFolder(self._path, self._cap_bytes)
        self._to_unix_ns, self._file_due_ns = self._next_to_unix_ns or 0, self._now_ns + _FILE_NS
        self._file = self._folder.new_file(self._metadata, max(self._now_ns + self._to_unix_ns, 0))
        self._commit(last=False)

    def _commit(self, last: bool) -> None:
        if self._folder and self._file:
            (self._file.end_file if last else self._file.end_chunk)()
            self._folder.commit(self._file, last)
            self._health.frames += self._uncommitted_frames
            self._health.state, self._health.file, self._health.detail = "recording", self._file.path.name, None
            self._uncommitted_frames = self._unflushed_bytes = 0

    def _end_file_beyond(self, size: int, due_ns: int) -> None:
        file = self._file
        if file and (file.size > size or self._now_ns >= due_ns):
            with self._guarded():
                self._commit(last=True)
                file.close()
                self._open()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or str(error)
            if cause != self._health.detail:
                log.error("recording in %s has stopped: %s", self._path, cause)
            self._health.state, self._health.file, self._health.detail = "stopped", None, cause
            self._health.dropped_frames += self._uncommitted_frames
            self._uncommitted_frames, self._serial, self._retry_ns = 0, None, self._now_ns + _RETRY_NS
            self._let_go()

    def _let_go(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
        if self._folder:
            self._folder.close()
        self._file = self._folder = None
