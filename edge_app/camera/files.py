"""Video files, recordings and folders of images, as pictures with their time from the start."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

import av
from av.container import InputContainer

from edge_app.camera.packets import StreamDecoder, upright_turns
from edge_app.camera.playback import play_recording
from edge_app.camera.stills import SUFFIXES, load_still
from edge_app.camera.take import Take, Takes, to_picture
from edge_app.errors import SignTrackError
from edge_app.picture import Picture
from edge_app.recording.reading import is_recording, opening_of

Timed = Generator[tuple[Picture, int], None, None]
_MAX_GAP_NS = 5_000_000_000
_MISSING_END_S = 0.5
_FIRST_REAL_YEAR = 2005
"""A camera whose clock was never set counts from 1904, 1970 or 2000."""

DRIVE_SUFFIXES = (
    ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".flv", ".wmv", ".3gp",
    ".ogv", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".y4m", ".mcap",
)  # fmt: skip


def by_number(path: Path) -> str:
    """A sorting key under which 9.jpg comes before 10.jpg."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)


def _images_in(folder: Path) -> list[Path]:
    images = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    if not images:
        raise SignTrackError(f"{folder}: the folder holds no images")
    return sorted(images, key=by_number)


def files_read(path: Path) -> list[Path]:
    """The file, or a folder's pictures and recordings."""
    with suppress(OSError):
        return [file for file in path.iterdir() if file.suffix.lower() in (*SUFFIXES, ".mcap")]
    return [path]


def _open_video(path: Path) -> InputContainer:
    try:
        if path.stat().st_size == 0:
            raise SignTrackError(f"{path}: the file is empty")
        # A playlist posing as a video must not reach the network.
        container = av.open(f"file:{path}", options={"protocol_whitelist": "file"})
    except OSError as error:
        raise SignTrackError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise SignTrackError(f"{path}: not a video, or truncated before its index") from error
    if not container.streams.video or container.format.name == "tty":
        container.close()
        raise SignTrackError(f"{path}: not a video")
    return container


def check_readable(path: Path) -> None:
    if is_recording(path):
        if not path.is_dir():
            opening_of(path)
    elif path.is_dir():
        _images_in(path)
    else:
        _open_video(path).close()


def filmed_between(path: Path) -> tuple[float, float] | None:
    """When the video says that it starts and ends, in UTC."""
    if path.is_dir():
        return None
    with _open_video(path) as container:
        stamp, seconds = container.metadata.get("creation_time", ""), (container.duration or 0) / av.time_base
    try:
        start = datetime.fromisoformat(stamp.replace("Z", "+00:00"))
    except ValueError:
        return None
    start_s = start.replace(tzinfo=start.tzinfo or timezone.utc).timestamp()
    return (start_s, start_s + seconds) if start.year >= _FIRST_REAL_YEAR else None


def _decode(
    container: InputContainer, decoder: StreamDecoder, path: Path, from_start: bool
) -> Iterator[tuple[av.VideoFrame, int]]:
    """A missing end is an error, after the last good frame."""
    stream, packets, frames, reached_s, cut_short = container.streams.video[0], 0, 0, 0.0, False
    try:
        for packet in container.demux():
            if packet.size:
                cut_short = packet.is_corrupt
                reached_s = max(
                    reached_s,
                    float(((packet.pts or packet.dts or 0) + (packet.duration or 0)) * (packet.time_base or 0)),
                )
            if packet.stream is stream:
                packets += packet.size > 0
                decoded = decoder.decode(packet)
                frames += len(decoded)
                yield from decoded
    except av.FFmpegError as error:
        raise SignTrackError(f"{path}: damaged or truncated after {frames} frames ({error.strerror})") from error
    if "mp4" in container.format.name and stream.frames:
        cut_short |= from_start and packets < stream.frames
    elif "matroska" in container.format.name:
        cut_short |= reached_s + _MISSING_END_S < (container.duration or 0) / av.time_base
    if cut_short:
        raise SignTrackError(f"{path}: the video is truncated after {frames} frames")
    if from_start and not frames:
        raise SignTrackError(f"{path}: the video has no frame that can be decoded")


def _video(path: Path, from_ns: int, threads: int, keep_packets: bool) -> Takes:
    with _open_video(path) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
        usual_gap_ns, start_ns = int(1e9 / (stream.guessed_rate or 30)), (container.start_time or 0) * 1000
        can_seek = from_ns > 0 and container.duration is not None
        if can_seek:
            container.seek((start_ns + from_ns) // 1000)
        time_ns = stamp_before_ns = None
        decoder = StreamDecoder(stream, keep_packets)
        for frame, serial in _decode(container, decoder, path, from_start=not can_seek):
            stamp_ns = None if frame.time is None else round(frame.time * 1e9) - start_ns
            gap_ns = 0 if stamp_ns is None or stamp_before_ns is None else stamp_ns - stamp_before_ns
            # Raw streams have no stamps, and joined files have stamps that jump.
            time_ns = (
                (stamp_ns or 0)
                if time_ns is None
                else time_ns + (gap_ns if 0 < gap_ns <= _MAX_GAP_NS else usual_gap_ns)
            )
            stamp_before_ns = stamp_ns
            if time_ns >= from_ns or not from_ns:
                yield Take(to_picture(frame, upright_turns(frame)), time_ns, decoder.coded(frame, serial))


def takes(path: Path, folder_fps: float, from_ns: int, threads: int, keep_packets: bool = False) -> Takes:
    if is_recording(path):
        yield from play_recording(path, from_ns, threads)
    elif not path.is_dir():
        yield from _video(path, from_ns, threads, keep_packets)
    else:
        for index, image in enumerate(_images_in(path)):
            if (time_ns := round(index * 1e9 / folder_fps)) >= from_ns:
                yield Take(load_still(image), time_ns)


def play(path: Path, folder_fps: float, from_ns: int, threads: int) -> Timed:
    for take in takes(path, folder_fps, from_ns, threads):
        yield take.picture, take.time_ns
