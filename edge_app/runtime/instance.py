"""One service to an endpoint, and nothing left behind by the one before."""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import signal
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_app.errors import SignTrackError

_PR_SET_PDEATHSIG = 1


def die_with(parent_pid: int, by: signal.Signals) -> None:
    """Has the kernel signal this process when its parent ends, however that happens."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, by)
    if os.getppid() != parent_pid:  # it ended before that took effect
        raise SystemExit(0)


def _name_of(endpoint: str) -> str:
    address = os.path.realpath(endpoint.removeprefix("ipc://")) if endpoint.startswith("ipc://") else endpoint
    network = Path("/proc/self/ns/net").stat().st_ino
    return "signtrack-" + hashlib.sha256(f"{network} {address}".encode()).hexdigest()[:10]


def is_claimed(endpoint: str) -> bool:
    return f" @{_name_of(endpoint)}\n".encode() in Path("/proc/net/unix").read_bytes()


@contextmanager
def claim(endpoint: str) -> Iterator[Path]:
    """Yields a private folder for the stages' sockets.

    ZeroMQ lets a second bind steal an ipc path, and frees a port while the publisher restarts. So the claim is an
    abstract socket, which the kernel releases however the service ends.
    """
    name = _name_of(endpoint)
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind("\0" + name)
        except OSError as error:
            raise SignTrackError(f"another SignTrack is already publishing on {endpoint}") from error
        parent = Path(os.environ.get("RUNTIME_DIRECTORY") or tempfile.gettempdir())
        for left_by_a_killed_run in parent.glob(f"{name}-*"):
            shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=f"{name}-", dir=parent) as folder:
            yield Path(folder)
