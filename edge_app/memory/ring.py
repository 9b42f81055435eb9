"""The ring of frames in shared memory. Pixels never cross a socket: messages carry a `FrameRef`."""

from __future__ import annotations

import ctypes
import mmap
import os
import weakref

import numpy as np
from msgspec import Struct

from edge_app.errors import SignTrackError
from edge_app.picture import Picture, Plane, Size

SLOTS = 16
"""Half a second at 30 fps: a detection later than that is of no use."""
MAX_FRAME_PIXELS = 8192 * 6144
_BEING_WRITTEN = -1
_MFD_CLOEXEC = 1


class FrameRef(Struct, frozen=True, array_like=True):
    """`scene` is the first frame since the picture last jumped: a loop, a reconnection or a new size."""

    frame: int
    capture_ns: int
    size: Size
    scene: int


class _Slot:
    """Within one process a frame need not be copied."""

    def put(self, picture: Picture) -> None:
        self._picture = Picture(
            *(np.require(planes, requirements=("C", "W")) for planes in (picture.luma, picture.chroma))
        )

    def view(self, size: Size) -> Picture:
        return self._picture


def _nameless_file() -> int:
    """Through libc, since conda's builds of Python have no `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"signtrack-frame", _MFD_CLOEXEC)
    if descriptor < 0:
        raise SignTrackError(f"no shared memory for frames: {os.strerror(ctypes.get_errno())}")
    return descriptor


class _SharedSlot(_Slot):
    """A file with no name, so it is shared by forking and vanishes with its last process. It never shrinks."""

    def __init__(self) -> None:
        self._bytes: Plane = np.zeros(0, np.uint8)
        self._file = _nameless_file()
        weakref.finalize(self, os.close, self._file)

    def put(self, picture: Picture) -> None:
        target = self.view(picture.size)
        target.luma[:], target.chroma[:] = picture.luma, picture.chroma

    def view(self, size: Size) -> Picture:
        width, height = size
        rows, columns = (height + 1) // 2, (width + 1) // 2
        length = width * height + 2 * rows * columns
        if len(self._bytes) < length:
            self._bytes = self._allocate(length)
        chroma = self._bytes[width * height : length].reshape(2, rows, columns)
        return Picture(self._bytes[: width * height].reshape(height, width), chroma)

    def _allocate(self, length: int) -> Plane:
        try:
            os.posix_fallocate(self._file, 0, length)
            return np.frombuffer(mmap.mmap(self._file, length), np.uint8)
        except OSError as error:
            raise SignTrackError(f"no shared memory for a frame of {length} bytes: {error.strerror}") from error


class FrameRing:
    """`shared` is for a ring that processes forked from this one will use."""

    def __init__(self, shared: bool = False) -> None:
        header = mmap.mmap(-1, mmap.PAGESIZE)
        self._frames = np.frombuffer(header, np.int64, SLOTS)
        self._details = np.frombuffer(header, np.int64, 4 * SLOTS, self._frames.nbytes).reshape(SLOTS, -1)
        self._slots = [_SharedSlot() if shared else _Slot() for _ in range(SLOTS)]
        self._frames[:] = _BEING_WRITTEN

    def write(self, ref: FrameRef, picture: Picture) -> None:
        if picture.luma.size > MAX_FRAME_PIXELS:
            raise SignTrackError(
                f"frames of {ref.size[0]}x{ref.size[1]} are over the limit of {MAX_FRAME_PIXELS // 10**6} megapixels"
            )
        self._frames[ref.frame % SLOTS] = _BEING_WRITTEN
        self._slots[ref.frame % SLOTS].put(picture)
        self._details[ref.frame % SLOTS] = ref.capture_ns, *ref.size, ref.scene
        self._frames[ref.frame % SLOTS] = ref.frame

    def find(self, frame: int) -> FrameRef | None:
        capture_ns, width, height, scene = self._details[frame % SLOTS].tolist()
        ref = FrameRef(frame, capture_ns, (width, height), scene)
        return ref if frame >= 0 and self.holds(ref) else None

    def copy(self, ref: FrameRef) -> Picture | None:
        """None if the frame has gone."""
        if not self.holds(ref):
            return None
        view = self.view(ref)
        picture = Picture(view.luma.copy(), view.chroma.copy())
        return picture if self.holds(ref) else None

    def holds(self, ref: FrameRef) -> bool:
        """Ask before using a view, and again after: if the frame went meanwhile, the result is torn."""
        return bool(self._frames[ref.frame % SLOTS] == ref.frame)

    def view(self, ref: FrameRef) -> Picture:
        return self._slots[ref.frame % SLOTS].view(ref.size)
