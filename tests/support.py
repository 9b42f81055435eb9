import json
import os
import pty
import select
import socket
import subprocess
import sys
import termios
import time
import tty
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FULL = bool(os.environ.get("SIGNTRACK_FULL_TESTS"))


def needs(available, what):
    """Under `.ci/run` everything is installed, so a missing program fails the test instead."""
    return pytest.mark.skipif(not available and not FULL, reason=f"needs {what}")


def signtrack(*arguments):
    command = [sys.executable, "-m", "edge_app", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def limits_in(*records):
    return {(s["value"], s["unit"]) for record in records for s in record["signs"] if s["kind"] == "speed_limit"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(test, timeout_s=20):
    deadline = time.monotonic() + timeout_s
    while not (result := test()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Cable:
    """A pty under a stable name, as `/dev/serial/by-id` gives a USB adapter."""

    def __init__(self, link):
        self.link, self.received = link, b""
        self.plug()

    def plug(self):
        self._far, self._near = pty.openpty()
        tty.setraw(self._near)
        self.link.symlink_to(os.ttyname(self._near))

    def unplug(self):
        self.link.unlink()
        os.close(self._far)
        os.close(self._near)

    def block(self):
        termios.tcflow(self._near, termios.TCOOFF)

    def unblock(self):
        termios.tcflow(self._near, termios.TCOON)

    def read(self, wait_s=0.0):
        while select.select([self._far], [], [], wait_s)[0]:
            self.received, wait_s = self.received + os.read(self._far, 65536), 0
        return self.received
