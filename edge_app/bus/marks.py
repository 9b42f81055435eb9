"""How a program on this machine marks a moment in a running service's recording. Imports nothing heavy."""

from __future__ import annotations

import socket
from contextlib import suppress

from edge_app.bus.peers import may_see_camera
from edge_app.errors import SignTrackError
from edge_app.messages import LONGEST_NOTE

_PATIENCE_S = 5.0
_NOTE_PATIENCE_S = 0.1
_MOST_WAITING = 4
_MAX_BYTES = 4 * LONGEST_NOTE + 1
_KEPT = b"kept"
_NOT_ADMITTED = "only a member of the video group may mark another user's recording"


def _address_of(run: str) -> str:
    """An abstract socket, which no network reaches."""
    return f"\0signtrack-marks-{run[:64]}"


def send_mark(run: str, note: str = "") -> None:
    """Returns once the recorder has the mark. `run` is the one in the service's messages."""
    if len(note) > LONGEST_NOTE:
        raise SignTrackError(f"a mark's note may have up to {LONGEST_NOTE} characters")
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as recorder:
            recorder.settimeout(_PATIENCE_S)
            recorder.connect(_address_of(run))
            recorder.send(note.encode(errors="replace") + b"\n")
            answer = recorder.recv(_MAX_BYTES)
    except ConnectionRefusedError as error:
        raise SignTrackError("the service is not recording, or runs on another machine") from error
    except OSError as error:
        raise SignTrackError("the recorder is too busy to answer") from error
    if answer != _KEPT:
        raise SignTrackError(answer.decode(errors="replace") or "the recorder is restarting")


class MarkServer:
    def __init__(self, run: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
        self._socket.bind(_address_of(run))
        self._socket.listen(_MOST_WAITING)

    def take(self, refusal: str | None) -> list[str]:
        """The notes of the marks that wait. With a `refusal`, their senders get that instead."""
        notes = []
        with suppress(OSError):  # none waits, or its sender has left
            for _ in range(_MOST_WAITING):
                with self._socket.accept()[0] as sender:
                    is_admitted = may_see_camera(sender)
                    sender.settimeout(_NOTE_PATIENCE_S if is_admitted else 0)
                    content, why_not = sender.recv(_MAX_BYTES), refusal if is_admitted else _NOT_ADMITTED
                    if content and not why_not:
                        notes.append(content.removesuffix(b"\n").decode(errors="replace")[:LONGEST_NOTE])
                    sender.send(why_not.encode() if why_not else _KEPT)
        return notes

    def close(self) -> None:
        self._socket.close()
