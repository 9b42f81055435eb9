"""Decodes a stream, and for the recorder keeps the packets that each picture came from."""

from __future__ import annotations

import time
from collections import deque
from typing import Any

import av
from av.bitstream import BitStreamFilterContext

from edge_app.recording.format import DECODERS, Codec, Coded, StoredPacket

_CODECS = {decoder: codec for codec, decoder in DECODERS.items()}
_ANNEX_B = {"h264": "h264_mp4toannexb", "h265": "hevc_mp4toannexb"}
_MOST_UNSHOWN = 300


def upright_turns(frame: av.VideoFrame) -> int:
    return -round(frame.rotation / 90) % 4


class StreamDecoder:
    def __init__(self, stream: av.VideoStream, keep_packets: bool) -> None:
        self._stream = stream
        self._codec: Codec | None = _CODECS.get(stream.codec_context.name) if keep_packets else None
        self._serial = time.monotonic_ns() // 1000  # so that no stream follows on from the one before
        self._packets: deque[StoredPacket] = deque(maxlen=_MOST_UNSHOWN)
        self._stamps: dict[int, int | None] = {}
        self._setup, self._filter = stream.codec_context.extradata or b"", None
        if self._codec in _ANNEX_B and self._setup:
            # The same slices, framed and headed so that any key frame can begin a file.
            in_band = self._setup.startswith((b"\0\0\1", b"\0\0\0\1"))
            self._filter = BitStreamFilterContext("dump_extra" if in_band else _ANNEX_B[self._codec], stream)
            self._setup = b""

    def decode(self, packet: av.Packet[Any]) -> list[tuple[av.VideoFrame, int]]:
        """Each frame with its packet's serial. Skips a damaged packet, as a player does."""
        if self._codec and packet.size:  # a decoder reorders pictures, and the stamp is what it carries along
            self._serial += 1
            self._stamps[self._serial], packet.pts = packet.pts, self._serial
            self._stamps.pop(self._serial - _MOST_UNSHOWN, None)
        try:
            frames = [(frame, frame.pts or 0) for frame in self._stream.decode(packet)]
        except (av.InvalidDataError, av.error.ArgumentError, av.error.PermissionError):  # decoders differ
            frames = []
        if self._codec:
            if packet.size:
                self._keep(packet, self._codec)
            for frame, serial in frames:
                frame.pts = self._stamps.get(serial)
        return frames

    def _keep(self, packet: av.Packet[Any], codec: Codec) -> None:
        key, data = packet.is_keyframe, bytes(packet)
        if self._filter:
            try:
                data = b"".join(map(bytes, self._filter.filter(packet)))
            except av.FFmpegError:
                data = b""  # damaged; its place is kept, or the frames after it would be dropped too
        self._packets.append(
            StoredPacket(data=data, format=codec, serial=self._serial, key=key, setup=self._setup * key)
        )

    def coded(self, frame: av.VideoFrame, serial: int) -> Coded | None:
        if not self._codec:
            return None
        packets = list(self._packets)
        self._packets.clear()
        return Coded(packets, serial, upright_turns(frame))
