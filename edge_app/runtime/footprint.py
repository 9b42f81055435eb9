"""Gives back the memory that only starting needed."""

from __future__ import annotations

import ctypes
import gc
import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

_LIBC = ctypes.CDLL(None)
_BLAS = "scipy.linalg"


@contextmanager
def without_blas() -> Iterator[None]:
    """If SciPy is installed, numba loads its linear algebra, which no kernel uses, in 12 MB."""
    is_loaded = _BLAS in sys.modules
    sys.modules.setdefault(_BLAS, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if not is_loaded:
            del sys.modules[_BLAS]


def release_free_heap() -> None:
    """glibc keeps what was freed, such as the garbage of loading a model, unless it is asked."""
    gc.collect()
    _LIBC.malloc_trim(0)


def unmap_library_pages() -> None:
    """Most of what has run so far, LLVM above all, never runs again. A page that does is mapped again when touched."""
    for area in psutil.Process().memory_maps(grouped=False):
        if ".so" in area.path and "w" not in area.perms and not area.anonymous and not area.swap:
            start, end = (int(address, 16) for address in area.addr.split("-"))
            _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
