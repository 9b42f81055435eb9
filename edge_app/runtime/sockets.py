"""The ZeroMQ sockets between stages: each binds one inbox, in a folder that only this user can enter."""

from __future__ import annotations

import functools
import math
import operator
import select
from collections.abc import Sequence
from pathlib import Path

import msgspec
import zmq

from edge_app.memory.state import Report
from edge_app.stages.table import StageSpec, readers_of
from edge_app.stages.topics import Topic

_QUEUE_LENGTH, _ARCHIVE_QUEUE_LENGTH = 16, 128
_MOST_AT_ONCE = 64
_MAX_MESSAGE_BYTES, _MAX_ARCHIVE_MESSAGE_BYTES = 1 << 20, 32 << 20
_RECONNECT_MS = 20


def _queue_length(reader: StageSpec) -> int:
    return _ARCHIVE_QUEUE_LENGTH if reader.archives else _QUEUE_LENGTH


class StageSockets:
    def __init__(self, spec: StageSpec, running: Sequence[StageSpec], folder: Path) -> None:
        # Those on the frame's deadline come last in the table.
        self._most_urgent_first = sorted(running, key=lambda other: (other.archives, -running.index(other)))
        self._context, self._folder = zmq.Context(), folder
        options = {
            zmq.LINGER: 0,
            zmq.RCVHWM: _queue_length(spec),
            zmq.MAXMSGSIZE: _MAX_ARCHIVE_MESSAGE_BYTES if spec.archives else _MAX_MESSAGE_BYTES,
            zmq.RECONNECT_IVL: _RECONNECT_MS,
        }
        for option, value in options.items():
            self._context.setsockopt(option, value)
        self._outboxes: dict[str, zmq.Socket[bytes]] = {}
        self._inbox: zmq.Socket[bytes] | None = None
        if spec.reads:
            self._decoder = msgspec.msgpack.Decoder(functools.reduce(operator.or_, spec.reads))
            self._inbox = self._context.socket(zmq.PULL)
            self._inbox.bind(f"ipc://{folder / spec.name}")

    def receive(self, wait_ns: int, report: Report) -> list[Topic]:
        if self._inbox is None:
            select.select([], [], [], wait_ns / 1e9)
            return []
        messages, wait_ms = [], math.ceil(wait_ns / 1e6)
        for _ in range(_MOST_AT_ONCE):
            if not self._inbox.poll(wait_ms):
                break
            wait_ms = 0
            try:
                messages.append(self._decoder.decode(self._inbox.recv()))
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                report.count_shed("malformed_messages")
        return messages

    def send(self, messages: Sequence[Topic], report: Report) -> None:
        """Never waits: what a stalled stage cannot take is dropped."""
        for message in messages:
            encoded = msgspec.msgpack.encode(message)
            for reader in readers_of(message, self._most_urgent_first):
                if reader.name not in self._outboxes:
                    self._outboxes[reader.name] = self._context.socket(zmq.PUSH)
                    self._outboxes[reader.name].setsockopt(zmq.SNDHWM, _queue_length(reader))
                    self._outboxes[reader.name].connect(f"ipc://{self._folder / reader.name}")
                try:
                    self._outboxes[reader.name].send(encoded, zmq.NOBLOCK)
                except zmq.Again:
                    report.count_shed("unrecorded_messages" if reader.archives else "stalled_stage")
