"""A recording's pictures, each with its time, frame number and hints."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import av

from edge_app.camera.take import Recorded, Take, Takes, to_picture
from edge_app.errors import SignTrackError
from edge_app.messages import Hint
from edge_app.recording.format import DECODERS, HINTS, IMAGES, VIDEO, StoredPacket
from edge_app.recording.reading import FOR_EVER, Numbering, Opening, contents, files_of
from edge_app.recording.timeline import Timeline

_LONGEST_GAP_NS = 5_000_000_000
"""A longer one, between two signs or two drives, is played as this."""
_MOST_UNSHOWN = 64
_MOST_HINTS_AHEAD = 10_000
_KINDS: dict[str, type[StoredPacket | Hint]] = {VIDEO: StoredPacket, IMAGES: StoredPacket, HINTS: Hint}


class Cue(NamedTuple):
    """A packet on the recording's own timeline. `afresh` says that it does not follow on from the one before."""

    packet: StoredPacket
    time_ns: int
    afresh: bool
    opening: Opening
    hint: Hint | None
    number: int
    unix_ns: int


def _cues(files: Sequence[Path], from_unix_ns: int = 0) -> Iterator[Cue]:
    openings: deque[Opening] = deque(maxlen=1)
    hints: deque[Hint] = deque(maxlen=_MOST_HINTS_AHEAD)
    run = serial = latest_ns = to_unix_ns = None
    numbering, number = Numbering(), 0
    offset_ns, reached_ns = 0, -_LONGEST_GAP_NS
    for item in contents(files, _KINDS, openings.append, from_unix_ns):
        if openings[0].run != run:
            run, serial, latest_ns, to_unix_ns = openings[0].run, None, None, None
            hints.clear()
        if isinstance(item, Hint):
            hints.append(item)
            continue
        afresh = item.serial - 1 != serial
        if afresh and not item.key:
            continue
        serial = item.serial
        if item.frame is not None:
            if latest_ns is None or abs(item.capture_ns - latest_ns) > _LONGEST_GAP_NS:
                offset_ns = reached_ns + _LONGEST_GAP_NS - item.capture_ns
            latest_ns, reached_ns = item.capture_ns, max(reached_ns, item.capture_ns + offset_ns)
            if item.key or to_unix_ns is None:  # other packets are stamped in the order of decoding
                to_unix_ns = item.timestamp.unix_ns - item.capture_ns
            number = numbering.of(openings[0].run, item.frame)
        while len(hints) > 1 and (hints[1].time_ns or 0) <= item.capture_ns:
            hints.popleft()
        hint = hints[0] if hints and (hints[0].time_ns or 0) <= item.capture_ns else None
        yield Cue(
            item, item.capture_ns + offset_ns, afresh, openings[0], hint, number, item.capture_ns + (to_unix_ns or 0)
        )


def _from_key_frame_before(cues: Iterator[Cue], from_ns: int) -> Iterator[Cue]:
    held: list[Cue] = []
    for cue in cues:
        if cue.packet.frame is not None and cue.time_ns >= from_ns:
            yield from (*held, cue)
            break
        held = [cue] if cue.packet.key else [*held, cue]
    yield from cues


def _decoder(packet: StoredPacket, threads: int) -> av.VideoCodecContext:
    decoder = av.CodecContext.create(DECODERS[packet.format], "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.extradata, decoder.thread_type, decoder.thread_count = packet.setup or None, "AUTO", threads
    return decoder


def _frames(cues: Iterator[Cue], threads: int) -> Iterator[tuple[av.VideoFrame, Cue]]:
    decoder, unshown, damage = None, dict[int | None, Cue](), None

    def decode(packet: av.Packet[Any] | None) -> list[tuple[av.VideoFrame, Cue]]:
        try:
            frames: list[av.VideoFrame] = decoder.decode(packet) if decoder else []
        except av.FFmpegError:  # the live service skipped it too
            return []
        return [(frame, cue) for frame in frames if (cue := unshown.pop(frame.pts, None))]

    try:
        for index, cue in enumerate(cues):
            if cue.afresh or decoder is None:
                yield from decode(None)
                decoder = _decoder(cue.packet, threads)
            if cue.packet.data:  # an empty packet would end the stream
                unshown[index], packet = cue, av.Packet(cue.packet.data)
                unshown.pop(index - _MOST_UNSHOWN, None)
                packet.pts = index
                yield from decode(packet)
    except SignTrackError as error:
        damage = error
    yield from decode(None)
    if damage:
        raise damage


def _takes(cues: Iterator[Cue], threads: int) -> Takes:
    last: Cue | None = None
    for frame, cue in _frames(cues, threads):
        packet = cue.packet
        if packet.frame is None or (last and cue.time_ns <= last.time_ns):
            continue
        cut = last is not None and (cue.afresh or packet.scene != last.packet.scene)
        last = cue
        recorded = Recorded(cue.number, cut, cue.opening.settings.camera, cue.hint, cue.unix_ns)
        yield Take(to_picture(frame, packet.turns), cue.time_ns, None, recorded)


def play_recording(path: Path, from_ns: int, threads: int) -> Takes:
    """`from_ns` is on the timeline of its own pictures."""
    take = None
    for take in _takes(_from_key_frame_before(_cues(files_of(path)), from_ns), threads):
        if take.time_ns >= from_ns or not from_ns:
            yield take
    if take is None and not from_ns:
        raise SignTrackError(f"{path}: the recording holds no pictures")


def play_between(timeline: Timeline, from_ns: int, to_ns: int = FOR_EVER, threads: int = 1) -> Takes:
    """The pictures between two Unix times. Nothing is read before the key frame that the first one needs."""
    key_ns = timeline.key_frame_before(from_ns)
    for take in _takes(_cues(timeline.files_between(key_ns, to_ns), key_ns), threads):
        if take.recorded.unix_ns >= to_ns:
            return
        if take.recorded.unix_ns >= from_ns:
            yield take
