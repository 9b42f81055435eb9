"""The folder of recordings: one writer, a cap on its own files, and room left for everything else."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.recording.cap import Cap
from edge_app.recording.file import RecordingFile
from edge_app.recording.format import file_name, numbered_files
from edge_app.recording.reading import is_recording

_RESERVE_BYTES, _RESERVE_SHARE = 256_000_000, 0.05
"""The lesser stays free, for the journal and the remembered limit."""
_RESERVES_TO_BEGIN = 1.25
"""Or a full disk would get a stub of a file at each retry."""


def _sync(descriptor: int) -> None:
    try:
        os.fdatasync(descriptor)
    finally:
        os.close(descriptor)


def check_folder(path: Path) -> None:
    """Refuses a folder that could never be recorded in. A full disk may yet be cleared."""
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            return
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise SignTrackError(f"cannot record in {path}: {cause}") from error
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        raise SignTrackError(f"cannot record in {path}: it is not writable")


def check_not_played(config: Config) -> None:
    """The cap could remove the very drive that is being played."""
    source, folder = Path(config.camera.source), config.recording.folder
    if folder and is_recording(source) and Path(folder).resolve() in (source.resolve(), source.resolve().parent):
        raise SignTrackError(f"cannot record in {folder} while playing from it; record in another folder")


class RecordingFolder:
    """Every method may raise `OSError`."""

    def __init__(self, path: Path, cap_bytes: int) -> None:
        self._path = path
        path.mkdir(0o700, parents=True, exist_ok=True)
        self._descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            os.close(self._descriptor)
            raise OSError(error.errno, "another SignTrack is recording there") from error
        self._cap = Cap(path, cap_bytes)
        self._syncer = ThreadPoolExecutor(1)  # a card can take seconds, and frames would be lost meanwhile
        self._syncing: Future[None] | None = None

    def new_file(self, metadata: Mapping[str, str], unix_ns: int) -> RecordingFile:
        self._check_room(0, _RESERVES_TO_BEGIN)
        named = numbered_files(self._path)
        self._cap.count([path for _, path in named])
        return RecordingFile(self._path / file_name(named[-1][0] + 1 if named else 1, unix_ns), metadata)

    def commit(self, file: RecordingFile, last: bool) -> None:
        self._cap.make_room(file.size)
        self._check_room(file.uncommitted)
        file.commit()
        if self._syncing and self._syncing.done():
            self._syncing.result()
        if last or not self._syncing or self._syncing.done():
            self._syncing = self._syncer.submit(_sync, os.dup(file.fileno()))

    def _check_room(self, needed: int, reserves: float = 1) -> None:
        disk = shutil.disk_usage(self._path)
        if disk.free - needed < reserves * min(_RESERVE_BYTES, _RESERVE_SHARE * disk.total):
            raise OSError(errno.ENOSPC, "the disk is full")

    def close(self) -> None:
        self._cap.close()
        self._syncer.shutdown(wait=False)
        os.close(self._descriptor)
