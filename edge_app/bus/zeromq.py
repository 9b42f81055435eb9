"""The public PUB socket: two parts, topic and JSON."""

from __future__ import annotations

import msgspec
import zmq

from edge_app.errors import SignTrackError
from edge_app.messages import Message

_BACKLOG = 200
"""At this mark a subscriber loses new messages, so a high one would only feed it old ones for longer."""
_MAX_SUBSCRIPTION_BYTES = 1024
_HANDSHAKE_MS = 2000
_LINGER_MS = 300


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
        try:
            self._socket.bind(endpoint.replace("://localhost:", "://127.0.0.1:"))
        except zmq.ZMQError as error:
            raise SignTrackError(f"cannot publish on {endpoint}: {zmq.strerror(error.errno or 0)}") from error

    def send(self, message: Message) -> None:
        self._socket.send_multipart((message.topic.encode(), msgspec.json.encode(message)))

    def close(self) -> None:
        self._context.destroy()
