"""Turns the camera's frames into packets to store, and chooses which to keep."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from fractions import Fraction

import av

from edge_app.memory.ring import FrameRef
from edge_app.picture import Picture
from edge_app.recording.format import Coded, StoredPacket

_MOST_REORDERING = 20
"""H.264 and H.265 show a picture at most 16 packets after its own."""
_FRAMES_BETWEEN_KEYS = 30
_X264 = {"preset": "ultrafast", "tune": "zerolatency", "crf": "21"}
_MOST_HELD_BYTES = 48_000_000


def _label(packet: StoredPacket, ref: FrameRef, turns: int) -> StoredPacket:
    packet.frame, packet.capture_ns, packet.scene, packet.turns = ref.frame, ref.capture_ns, ref.scene, turns
    return packet


class SourcePackets:
    """Holds a compressed source's packets, in decoding order, until it is known which frame each became."""

    def __init__(self) -> None:
        self._waiting: deque[StoredPacket] = deque()

    def add(self, ref: FrameRef, coded: Coded) -> tuple[list[StoredPacket], bool]:
        """The packets that are ready, and whether this frame's own had come."""
        self._waiting += coded.packets
        own = next((packet for packet in self._waiting if packet.serial == coded.shown and packet.frame is None), None)
        if own:
            _label(own, ref, coded.turns)
        ready = []
        while self._waiting and (
            self._waiting[0].frame is not None or self._waiting[0].serial < coded.shown - _MOST_REORDERING
        ):
            ready.append(self._waiting.popleft())
        return ready, own is not None

    def rest(self) -> list[StoredPacket]:
        return list(self._waiting)


class Encoder:
    """H.264 without B-frames: the cheapest that Foxglove plays, and each picture gives its packet at once."""

    def __init__(self, turns: int) -> None:
        self._turns, self._serial = turns, 0
        self._codec: av.VideoCodecContext | None = None
        self._scene: int | None = None

    def encode(self, ref: FrameRef, picture: Picture) -> list[StoredPacket]:
        frame = av.VideoFrame.from_numpy_buffer(picture.to_i420(), "yuv420p")
        if self._codec is None or ref.scene != self._scene:
            self._codec, self._scene, self._serial = self._open(frame), ref.scene, ref.capture_ns // 1000
        self._serial += 1
        frame.pts = self._serial
        return [
            _label(
                StoredPacket(data=bytes(packet), format="h264", serial=self._serial, key=packet.is_keyframe),
                ref,
                self._turns,
            )
            for packet in self._codec.encode(frame)
        ]

    @staticmethod
    def _open(frame: av.VideoFrame) -> av.VideoCodecContext:
        codec = av.CodecContext.create("libx264", "w")
        codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "yuv420p"
        codec.time_base, codec.gop_size = Fraction(1, 30), _FRAMES_BETWEEN_KEYS
        codec.thread_count, codec.options = 1, dict(_X264)
        return codec


class AroundSigns:
    """Holds the last few seconds, from a key frame on, and lets through those that turn out to be wanted."""

    def __init__(self, before_s: float, after_s: float, held_s: float = 0) -> None:
        """`held_s` is how far back anything but a sign may ask for."""
        self._before_ns, self._after_ns = int(before_s * 1e9), int(after_s * 1e9)
        self._held_ns = int(max(before_s, held_s) * 1e9)
        self._held: deque[StoredPacket] = deque()
        self._bytes = self._until_ns = 0

    def sign_seen(self, time_ns: int) -> list[StoredPacket]:
        return self.release(time_ns - self._before_ns, time_ns + self._after_ns)

    def release(self, from_ns: int, to_ns: int) -> list[StoredPacket]:
        """What is held from before then is lost, since packets are stored in order."""
        if to_ns <= self._until_ns:
            return []
        self._drop_before(from_ns)
        released, self._until_ns = list(self._held), to_ns
        self._drop(len(released))
        return released

    def select(self, packets: Iterable[StoredPacket], now_ns: int) -> list[StoredPacket]:
        if now_ns <= self._until_ns:
            return list(packets)
        for packet in packets:
            self._held.append(packet)
            self._bytes += len(packet.data)
            if packet.key:
                self._drop_before(now_ns - self._held_ns)
        while self._bytes > _MOST_HELD_BYTES:
            self._drop(1)
        return []

    def _drop_before(self, time_ns: int) -> None:
        """Up to the key frame that a picture of that time needs."""
        old_keys = (index for index, packet in enumerate(self._held) if packet.key and packet.capture_ns <= time_ns)
        self._drop(max(old_keys, default=0))

    def _drop(self, count: int) -> None:
        self._bytes -= sum(len(self._held.popleft().data) for _ in range(count))
