"""What FFmpeg's V4L2 input lacks: a timeout, and the driver's word on colour."""

from __future__ import annotations

import fcntl
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge_app.camera import colour

# From linux/videodev2.h, for 64-bit machines.
_VIDIOC_G_FMT, _VIDIOC_STREAMOFF, _VIDEO_CAPTURE = 0xC0D05604, 0x40045613, 1
_FORMAT = struct.Struct("=I28xI8xII156x")
"""Of `v4l2_format`: type, colorspace, ycbcr_enc and quantization."""
_MATRIX_OF_ENCODING = {2: colour.BT709, 4: colour.BT709, 6: colour.BT2020}
_MATRIX_OF_COLOURSPACE = {3: colour.BT709, 10: colour.BT2020, 12: colour.BT709}
_COLOURSPACE_JPEG, _FULL_RANGE = 7, 1


def _descriptors(device: str) -> Iterator[int]:
    """FFmpeg does not say which it opened."""
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if link.samefile(device):
                yield int(link.name)


def colours_of(device: str) -> tuple[int, bool]:
    """The matrix of an open camera's raw pictures, and whether they are full-range."""
    for descriptor in _descriptors(device):
        answer = fcntl.ioctl(descriptor, _VIDIOC_G_FMT, _FORMAT.pack(_VIDEO_CAPTURE, 0, 0, 0))
        _, space, encoding, quantisation = _FORMAT.unpack(answer)
        matrix = _MATRIX_OF_ENCODING.get(encoding) if encoding else _MATRIX_OF_COLOURSPACE.get(space)
        return matrix or colour.BT601, quantisation == _FULL_RANGE if quantisation else space == _COLOURSPACE_JPEG
    return colour.BT601, False


class StallGuard:
    """FFmpeg waits for a buffer for ever. Switching the stream off from another thread makes that wait fail."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._changed = threading.Condition()
        self._timeout_s: float | None = None
        self._closed = self.has_fired = False
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def within(self, timeout_s: float) -> Iterator[None]:
        self._set(timeout_s)
        try:
            yield
        finally:
            self._set(None)

    def close(self) -> None:
        self._closed = True
        self._set(None)

    def _set(self, timeout_s: float | None) -> None:
        with self._changed:
            self._timeout_s = timeout_s
            self._changed.notify()

    def _watch(self) -> None:
        with self._changed:
            while not self._closed:
                if not self._changed.wait(self._timeout_s):
                    self.has_fired = True
                    for descriptor in _descriptors(self._device):
                        with suppress(OSError):
                            fcntl.ioctl(descriptor, _VIDIOC_STREAMOFF, struct.pack("=I", _VIDEO_CAPTURE))
