"""Readiness, the watchdog and the journal."""

from __future__ import annotations

import contextlib
import logging
import os
import socket
import sys
import time

_REPEAT_AFTER_S = 30.0
_BURST = 5
_PRIORITIES = {logging.ERROR: 3, logging.WARNING: 4}


def notify(*states: str) -> None:
    """Does nothing outside systemd."""
    address = os.environ.get("NOTIFY_SOCKET")
    if address:
        with (
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as channel,
            contextlib.suppress(OSError),
        ):
            channel.sendto("\n".join(states).encode(), "\0" + address[1:] if address[0] == "@" else address)


def watchdog_interval_s() -> float | None:
    microseconds = os.environ.get("WATCHDOG_USEC")
    return int(microseconds) / 1e6 / 4 if microseconds else None


class QuietHandler(logging.Handler):
    """Writes at most a few of each kind of line in half a minute, and says how many it held back."""

    def __init__(self) -> None:
        super().__init__()
        self._windows: dict[object, tuple[float, int]] = {}

    def emit(self, record: logging.LogRecord) -> None:
        started, count = self._windows.get(record.msg, (time.monotonic(), 0))
        note = ""
        if time.monotonic() - started > _REPEAT_AFTER_S:
            note = f" ({count - _BURST} more like this were not logged)" if count > _BURST else ""
            started, count = time.monotonic(), 0
        self._windows[record.msg] = started, count + 1
        if count < _BURST:
            prefix = f"<{_PRIORITIES.get(record.levelno, 6)}>" if "JOURNAL_STREAM" in os.environ else "signtrack: "
            with contextlib.suppress(OSError):
                sys.stderr.write("".join(f"{prefix}{line}\n" for line in (record.getMessage() + note).splitlines()))


def start_logging() -> None:
    logger = logging.getLogger("edge_app")
    logger.setLevel(logging.INFO if sys.stderr.isatty() or "JOURNAL_STREAM" in os.environ else logging.WARNING)
    logger.addHandler(QuietHandler())
    # Libraries would repeat what `health` says, without a limit and perhaps with a password.
    logging.getLogger().addHandler(logging.NullHandler())
