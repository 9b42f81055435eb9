"""Keeps the recorder's files under their cap. Ordinary footage goes first, and marks last."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from edge_app.errors import SignTrackError
from edge_app.recording.format import Kept
from edge_app.recording.reading import opening_of
from edge_app.recording.thinning import thin

_WHOLE_SHARE = 0.25
"""Of the cap stays whole however many moments there are: only that shows a sign that was missed altogether."""
_MARKED_SHARE = 0.25
"""Marks outlast other moments while they take no more than this."""
_MOST_WITHOUT_PICTURES = 2000
"""A week of driving. Such files are so small that the cap would allow too many to list."""
_HEAD_START_FILES = 0.5
"""Thinning begins so far below the cap, and has until then to finish."""
_LONGEST_WAIT_S = 2.0
_COPY = ".signtrack-thinning"
log = logging.getLogger(__name__)


class Stored(NamedTuple):
    path: Path
    size: int
    kept: Kept


def next_to_shrink(files: Sequence[Stored], cap_bytes: int) -> Stored:
    """Of files in their order. A whole one is then thinned, and any other removed."""
    whole, marked = ([file for file in files if file.kept == kept] for kept in ("all", "marks"))
    if sum(file.size for file in whole) > _WHOLE_SHARE * cap_bytes:
        return whole[0]
    spares_marks = sum(file.size for file in marked) <= _MARKED_SHARE * cap_bytes
    thinned = [file for file in files if file.kept != "all" and not (spares_marks and file.kept == "marks")]
    return (thinned or whole or marked)[0]


def _kept_in(path: Path) -> Kept | None:
    """None unless it is ours: the name is not proof enough to delete by."""
    with suppress(SignTrackError):
        return opening_of(path).kept if path.is_file() and not path.is_symlink() else None
    return None


class Cap:
    """Every method may raise `OSError`. Files are thinned on a thread, one at a time."""

    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self._cap_bytes, self._copy = cap_bytes, folder / _COPY
        with suppress(OSError):  # left by a kill
            self._copy.unlink()
        self._files: dict[Path, Stored] = {}
        self._thread, self._stop = ThreadPoolExecutor(1), threading.Event()
        self._thinning: tuple[Path, Future[Kept | None]] | None = None

    def count(self, paths: Sequence[Path]) -> None:
        """These are the finished files, oldest first."""
        kinds = {path: self._files[path].kept if path in self._files else _kept_in(path) for path in paths}
        self._files = {path: Stored(path, path.stat().st_size, kept) for path, kept in kinds.items() if kept}
        for path in [path for path, kept in kinds.items() if kept == "events"][:-_MOST_WITHOUT_PICTURES]:
            self._remove(path)

    def make_room(self, writing_bytes: int) -> None:
        """For the file being written. After the cap is lowered, it takes many calls."""
        deadline_s = time.monotonic() + _LONGEST_WAIT_S
        while self._files or self._thinning:
            copy_bytes = next((file.size for file in self._files.values() if file.kept == "all"), 0)
            free_bytes = self._cap_bytes - sum(file.size for file in self._files.values()) - writing_bytes - copy_bytes
            if self._thinning:
                is_urgent = -2 * copy_bytes < free_bytes < 0  # further over the cap, a short wait would not help
                if not wait([self._thinning[1]], max(deadline_s - time.monotonic(), 0) if is_urgent else 0).done:
                    return
                self._finish_thinning(*self._thinning)
            elif free_bytes >= _HEAD_START_FILES * copy_bytes:
                return
            elif (file := next_to_shrink(list(self._files.values()), self._cap_bytes)).kept == "all":
                self._thinning = file.path, self._thread.submit(thin, file.path, self._copy, self._stop)
            else:
                self._remove(file.path)

    def close(self) -> None:
        self._stop.set()
        self._thread.shutdown()
        with suppress(OSError):
            self._copy.unlink()

    def _finish_thinning(self, path: Path, work: Future[Kept | None]) -> None:
        self._thinning, kept = None, None
        try:
            kept = work.result()
        except (OSError, SignTrackError) as error:
            log.warning("removing %s whole, since its moments could not be copied: %s", path.name, error)
        if kept and path.exists():  # its owner may have renamed it meanwhile
            self._files[path] = Stored(path, self._copy.replace(path).stat().st_size, kept)
        else:
            self._copy.unlink(missing_ok=True)
            self._remove(path)

    def _remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self._files.pop(path, None)
