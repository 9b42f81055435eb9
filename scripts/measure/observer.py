"""Runs the real service and records what a plain pyzmq subscriber in another process sees."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
import zmq

Record = dict[str, Any]


class Observer:
    """Each message is kept with its `topic` and the `received_ns` of its arrival."""

    def __init__(self, *arguments: object, endpoint: str | None = None, env: dict[str, str] | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="observer-")
        self.endpoint = endpoint or f"ipc://{self._folder.name}/events"
        self.messages: list[Record] = []
        self._socket = zmq.Context.instance().socket(zmq.SUB)
        self._socket.setsockopt(zmq.RECONNECT_IVL, 10)
        self._socket.subscribe(b"")
        self._socket.connect(self.endpoint)
        self._log = Path(self._folder.name) / "log"
        command = [sys.executable, "-m", "edge_app", "run", "--publish", self.endpoint, *map(str, arguments)]
        self.started_ns = time.monotonic_ns()
        with self._log.open("wb") as log:
            self.service = subprocess.Popen(command, stdout=log, stderr=log, env=env, start_new_session=True)

    def __enter__(self) -> Observer:
        return self

    def __exit__(self, *_: object) -> None:
        self.service.terminate()
        self.service.wait(30)
        self._socket.close(0)
        self._folder.cleanup()

    @property
    def log(self) -> str:
        return self._log.read_text()

    def on(self, topic: str, since_ns: int = 0) -> list[Record]:
        return [
            message for message in self.messages if message["topic"] == topic and message["received_ns"] >= since_ns
        ]

    def _receive(self, wait_ms: int = 50) -> Record | None:
        if not self._socket.poll(wait_ms):
            return None
        topic, payload = self._socket.recv_multipart()
        self.messages.append({"received_ns": time.monotonic_ns(), "topic": topic.decode(), **json.loads(payload)})
        return self.messages[-1]

    def listen(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._receive()

    def until(self, topic: str, test: Callable[[Record], object] = bool, timeout_s: float = 60) -> Record:
        """The next message on `topic` that passes `test`."""
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            message = self._receive()
            if message and message["topic"] == topic and test(message):
                return message
            if message is None and self.service.poll() is not None:
                break
        raise TimeoutError(f"no such {topic} message came; the service logged: {self.log}")

    def until_exit(self, timeout_s: float = 90) -> int:
        deadline = time.monotonic() + timeout_s
        while (self._receive() or self.service.poll() is None) and time.monotonic() < deadline:
            pass
        return self.service.wait(0)

    def processes(self) -> list[psutil.Process]:
        supervisor = psutil.Process(self.service.pid)
        return [supervisor, *supervisor.children(recursive=True)]
