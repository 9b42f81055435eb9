"""A typed subscriber. It needs only pyzmq and msgspec, and notices gaps, restarts and silence."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import msgspec
import zmq

from edge_app.errors import SignTrackError
from edge_app.messages import DEFAULT_ENDPOINT, SCHEMA_VERSION, TOPICS, Message


@dataclass(frozen=True)
class Gap:
    """Messages on a topic were lost, usually because this subscriber fell behind."""

    topic: str
    missed: int


@dataclass(frozen=True)
class Restart:
    """The service started again: track and sign ids begin anew."""

    run: str


@dataclass(frozen=True)
class Silence:
    """Nothing arrived for this long. The last limit can no longer be relied on."""

    seconds: float


Notice = Gap | Restart | Silence


class Subscriber:
    """Iterate over it for messages, with notices in between. `Silence` repeats for as long as it lasts."""

    def __init__(
        self, endpoint: str = DEFAULT_ENDPOINT, topics: Iterable[str] = tuple(TOPICS), silence_s: float = 2.0
    ) -> None:
        self._topics, self._silence_s = set(topics), silence_s
        if unknown := self._topics - TOPICS.keys():
            raise SignTrackError(f"topic {unknown.pop()!r} must be one of {', '.join(TOPICS)}")
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        self._socket.setsockopt(zmq.LINGER, 0)
        for topic in self._topics | {"limit"}:  # `limit` comes each second, so an empty road is not silence
            self._socket.subscribe(topic)
        try:
            self._socket.connect(endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise SignTrackError(f"cannot listen on {endpoint}: {zmq.strerror(error.errno or 0)}") from error
        self._run: str | None = None
        self._sequences: dict[str, int] = {}
        self._pending: deque[Message | Notice] = deque()

    def receive(self) -> Message | Notice:
        while not self._pending:
            if not self._socket.poll(round(self._silence_s * 1000)):
                return Silence(self._silence_s)
            topic, *payload = self._socket.recv_multipart()
            if kind := TOPICS.get(topic.decode(errors="replace")):
                self._take(self._decode(b"".join(payload), kind))
        return self._pending.popleft()

    def is_behind(self) -> bool:
        """Whether newer messages are waiting already."""
        return bool(self._pending or self._socket.poll(0))

    @staticmethod
    def _decode(payload: bytes, kind: type[Message]) -> Message:
        try:
            message = msgspec.json.decode(payload, type=kind)
        except msgspec.DecodeError as error:
            raise SignTrackError(f"a {kind.topic} message is not in schema {SCHEMA_VERSION}: {error}") from error
        if message.schema != SCHEMA_VERSION:
            raise SignTrackError(f"the service speaks schema {message.schema}, and this client {SCHEMA_VERSION}")
        return message

    def _take(self, message: Message) -> None:
        if self._run not in (None, message.run):
            self._sequences.clear()
            self._pending.append(Restart(message.run))
        self._run = message.run
        if message.topic in self._topics:
            missed = message.seq - self._sequences.get(message.topic, message.seq - 1) - 1
            self._sequences[message.topic] = message.seq
            self._pending += [Gap(message.topic, missed), message] if missed > 0 else [message]

    def __iter__(self) -> Iterator[Message | Notice]:
        while True:
            yield self.receive()

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Subscriber:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
