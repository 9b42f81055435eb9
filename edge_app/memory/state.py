"""Small values in shared memory that outlive the process that writes them."""

from __future__ import annotations

import mmap
import zlib
from collections.abc import Iterable
from typing import TypeVar

import msgspec
from msgspec import Struct

from edge_app.messages import CameraHealth, HintsHealth, InputHealth, RecordingHealth, StageState, Times

Value = TypeVar("Value")
_HALF_BYTES = 1 << 20


class SharedValue:
    """One writer, any readers, no lock for a killed writer to hold: it fills one half while they read the other."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, mmap.PAGESIZE + 2 * _HALF_BYTES)
        self._header = memoryview(self._memory)[:40].cast("q")
        """The current half, then the length and the checksum of each."""

    def write(self, value: object) -> None:
        encoded, half = msgspec.msgpack.encode(value), 1 - self._header[0]
        self._half(half)[: len(encoded)] = encoded
        self._header[1 + half], self._header[3 + half] = len(encoded), zlib.crc32(encoded)
        self._header[0] = half

    def read(self, kind: type[Value]) -> Value:
        """`kind()` if nothing was written yet."""
        while True:
            half = self._header[0]
            encoded = bytes(self._half(half)[: self._header[1 + half]])
            if zlib.crc32(encoded) == self._header[3 + half]:
                return msgspec.msgpack.decode(encoded, type=kind) if encoded else kind()

    def _half(self, half: int) -> memoryview:
        return memoryview(self._memory)[mmap.PAGESIZE + half * _HALF_BYTES :][:_HALF_BYTES]


class Report(Struct):
    """What a stage says of itself. It writes `beat_ns` from its work loop, so a hang stops it."""

    pid: int = 0
    beat_ns: int = 0
    processed: int = 0
    shed: dict[str, int] = {}
    times: Times = Times()
    provider: str | None = None
    degraded: str | None = None
    camera: CameraHealth = CameraHealth()
    recording: RecordingHealth | None = None
    hints: HintsHealth | None = None
    inputs: dict[str, InputHealth] = {}
    progress_ns: int = 0
    """The publisher's: when a frame was last `tracked` while detection was keeping up."""
    finished: bool = False
    error: str | None = None

    def count_shed(self, reason: str, count: int = 1) -> None:
        if count:
            self.shed[reason] = self.shed.get(reason, 0) + count


class Process(Struct):
    """What the supervisor says of a stage."""

    pid: int | None = None
    state: StageState = "starting"
    restarts: int = 0


class Roster(Struct):
    stages: dict[str, Process] = {}


class SharedState:
    """`restart_states` hold what each stage's successor needs after a restart, and `regions` the last key frame's."""

    def __init__(self, names: Iterable[str]) -> None:
        self.reports = {name: SharedValue() for name in names}
        self.restart_states = {name: SharedValue() for name in self.reports}
        self.roster = SharedValue()
        self.regions = SharedValue()
