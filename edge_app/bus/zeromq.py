"""The public sockets: the one that publishes, in two parts, topic and JSON, and the one that takes hints."""

from __future__ import annotations

import contextlib

import msgspec
import zmq

from edge_app.errors import SignTrackError
from edge_app.messages import Message

_BACKLOG = 200
"""At this mark a subscriber loses new messages, so a high one would only feed it old ones for longer."""
_MAX_SUBSCRIPTION_BYTES = 1024
_HANDSHAKE_MS = 2000
_LINGER_MS = 300
_DISCONNECT_ABOVE_BYTES = 1 << 18


def _bind(socket: zmq.Socket[bytes], endpoint: str, purpose: str) -> None:
    try:
        socket.bind(endpoint.replace("://localhost:", "://127.0.0.1:"))
    except zmq.ZMQError as error:
        raise SignTrackError(f"cannot {purpose} on {endpoint}: {zmq.strerror(error.errno or 0)}") from error


class PubSocket:
    def __init__(self, endpoint: str) -> None:
        self._context = zmq.Context()
        self._socket: zmq.Socket[bytes] = self._context.socket(zmq.PUB)
        options = {
            zmq.SNDHWM: _BACKLOG,
            zmq.LINGER: _LINGER_MS,
            zmq.MAXMSGSIZE: _MAX_SUBSCRIPTION_BYTES,
            zmq.HANDSHAKE_IVL: _HANDSHAKE_MS,
            zmq.SNDBUF: 1 << 16,
        }
        for option, value in options.items():
            self._socket.setsockopt(option, value)
        _bind(self._socket, endpoint, "publish")

    def send(self, message: Message) -> None:
        self._socket.send_multipart((message.topic.encode(), msgspec.json.encode(message)))

    def close(self) -> None:
        self._context.destroy()


class SubSocket:
    """Binds, so that any number of senders can come and go, and none of them ever waits."""

    def __init__(self, endpoint: str) -> None:
        self._context = zmq.Context()
        self._socket: zmq.Socket[bytes] = self._context.socket(zmq.SUB)
        options = {zmq.RCVHWM: _BACKLOG, zmq.MAXMSGSIZE: _DISCONNECT_ABOVE_BYTES, zmq.HANDSHAKE_IVL: _HANDSHAKE_MS}
        for option, value in options.items():
            self._socket.setsockopt(option, value)
        self._socket.subscribe(b"")
        _bind(self._socket, endpoint, "listen for hints")

    def waiting(self, most: int) -> list[list[bytes]]:
        """For each sender, the last part of its messages, oldest first: it may put a topic before that."""
        by_connection: dict[object, list[bytes]] = {}
        with contextlib.suppress(zmq.Again):
            for _ in range(most):  # ZeroMQ takes from the senders in turn
                part = self._socket.recv_multipart(zmq.NOBLOCK, copy=False)[-1]
                by_connection.setdefault(part.get(zmq.SRCFD), []).append(part.bytes)
        return list(by_connection.values())

    def close(self) -> None:
        self._context.destroy(0)
