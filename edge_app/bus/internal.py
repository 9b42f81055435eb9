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

from edge_app.runtime.board import Report
from edge_app.stages.table import StageSpec, readers_of
from edge_app.stages.topics import Topic

_QUEUE_LENGTH = 16
_MOST_AT_ONCE = 64
_MAX_MESSAGE_BYTES = 1 << 20
_RECONNECT_MS = 20


class Wires:
    def __init__(self, spec: StageSpec, folder: Path) -> None:
        self._context, self._folder = zmq.Context(), folder
        options = {
            zmq.LINGER: 0,
            zmq.SNDHWM: _QUEUE_LENGTH,
            zmq.RCVHWM: _QUEUE_LENGTH,
            zmq.MAXMSGSIZE: _MAX_MESSAGE_BYTES,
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
            for reader in reversed(readers_of(message)):  # those on the frame's deadline come last in the table
                if reader.name not in self._outboxes:
                    self._outboxes[reader.name] = self._context.socket(zmq.PUSH)
                    self._outboxes[reader.name].connect(f"ipc://{self._folder / reader.name}")
                try:
                    self._outboxes[reader.name].send(encoded, zmq.NOBLOCK)
                except zmq.Again:
                    report.count_shed("stalled_stage")
