"""How a viewer asks a service on this machine for pictures. Imports nothing heavy."""

from __future__ import annotations

import socket
from contextlib import suppress
from typing import Annotated, BinaryIO

import msgspec
from msgspec import Meta, Struct

LONGEST_SIDE_PX = 1 << 15
Side = Annotated[int, Meta(ge=0, le=LONGEST_SIDE_PX)]
_PATIENCE_S = 1.0
_MAX_ANSWER_BYTES = 8 << 20
_ELSEWHERE = "Pictures stay on the service's own machine. Run signtrack view there to see them."


class Wanted(Struct, frozen=True):
    """As much of a `box` as lies in the frame, or the whole frame."""

    frame: Annotated[int, Meta(ge=0, le=1 << 62)]
    longest_px: Annotated[int, Meta(ge=16, le=1920)]
    box: tuple[Side, Side, Side, Side] | None = None


class Preview(Struct, frozen=True):
    """`size` is the frame's, and `regions` are what the last key frame proposed. Without a `jpeg`, `why` says why."""

    jpeg: bytes | None = None
    size: tuple[int, int] = (0, 0)
    regions: list[tuple[float, float, float, float]] = []
    why: str | None = None


def address_of(run: str) -> str:
    """An abstract socket: no network reaches it, and a subscriber can name it whatever endpoint it came by."""
    return f"\0signtrack-pictures-{run[:64]}"


def line_of(message: Wanted | Preview) -> bytes:
    return msgspec.json.encode(message) + b"\n"


class PictureClient:
    """Connects on demand, and again after any trouble or a restart of the service."""

    def __init__(self) -> None:
        self._run = ""
        self._answering_run: str | None = None
        self._link: tuple[socket.socket, BinaryIO] | None = None

    def ask(self, run: str, wanted: Wanted) -> Preview:
        try:
            if run != self._run or self._link is None:
                self.close()
                channel = socket.socket(socket.AF_UNIX)
                self._run, self._link = run, (channel, channel.makefile("rb"))
                channel.settimeout(_PATIENCE_S)
                channel.connect(address_of(run))
            channel, answers = self._link
            with suppress(BrokenPipeError):  # a refusal can come before the question, and is still there to read
                channel.sendall(line_of(wanted))
            preview = msgspec.json.decode(answers.readline(_MAX_ANSWER_BYTES), type=Preview)
            self._answering_run = run
        except (OSError, msgspec.DecodeError) as error:
            is_elsewhere = isinstance(error, ConnectionRefusedError) and run != self._answering_run
            preview = Preview(why=_ELSEWHERE if is_elsewhere else "The service is too busy to send pictures.")
        if preview.why:
            self.close()
        return preview

    def close(self) -> None:
        for part in self._link or ():
            part.close()
        self._link = None
