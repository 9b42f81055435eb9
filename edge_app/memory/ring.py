"""The ring of frames in shared memory. Pixels never cross a socket: messages carry a `FrameRef`."""

from __future__ import annotations

import mmap

import numpy as np
from msgspec import Struct

from edge_app.errors import SignTrackError
from edge_app.picture import Picture, Size

SLOTS = 16
"""Half a second at 30 fps: a detection later than that is of no use."""
MAX_FRAME_PIXELS = 8192 * 6144
_SLOT_BYTES = 2 * MAX_FRAME_PIXELS
_BEING_WRITTEN = -1
_MAP_NORESERVE = 0x4000


class FrameRef(Struct, frozen=True, array_like=True):
    """`scene` is the first frame since the picture last jumped: a loop, a reconnection or a new size."""

    frame: int
    capture_ns: int
    size: Size
    scene: int


class FrameRing:
    """Has no name, so it is shared by forking and vanishes with its last process. Untouched pages cost nothing."""

    def __init__(self) -> None:
        memory = mmap.mmap(-1, mmap.PAGESIZE + SLOTS * _SLOT_BYTES, mmap.MAP_SHARED | _MAP_NORESERVE)
        self._frames = np.frombuffer(memory, np.int64, SLOTS)
        self._details = np.frombuffer(memory, np.int64, 4 * SLOTS, self._frames.nbytes).reshape(SLOTS, -1)
        self._slots = np.frombuffer(memory, np.uint8, offset=mmap.PAGESIZE).reshape(SLOTS, -1)
        self._frames[:] = _BEING_WRITTEN

    def write(self, ref: FrameRef, picture: Picture) -> None:
        if picture.luma.size > MAX_FRAME_PIXELS:
            raise SignTrackError(
                f"frames of {ref.size[0]}x{ref.size[1]} are over the limit of {MAX_FRAME_PIXELS // 10**6} megapixels"
            )
        self._frames[ref.frame % SLOTS] = _BEING_WRITTEN
        target = self.view(ref)
        target.luma[:], target.chroma[:] = picture.luma, picture.chroma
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
        (width, height), slot = ref.size, self._slots[ref.frame % SLOTS]
        rows, columns = (height + 1) // 2, (width + 1) // 2
        chroma = slot[width * height :][: 2 * rows * columns].reshape(2, rows, columns)
        return Picture(slot[: width * height].reshape(height, width), chroma)
