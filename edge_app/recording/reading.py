"""Reads a recording: one file, or the folder that the service wrote its files in."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

import msgspec
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.summary import Summary
from msgspec.structs import replace

from edge_app.config import DASHCAM_FOV_DEG, Config, VehicleConfig
from edge_app.countries import country_code
from edge_app.errors import SignTrackError
from edge_app.messages import TOPICS, Message
from edge_app.recording.format import EVENTS, FORMAT, KEPT, METADATA, Kept, Settings, numbered_files

Stored = TypeVar("Stored")
_MAGIC = b"\x89MCAP0\r\n"
_MAX_RECORD_BYTES = 128 << 20
_RECORD_HEAD_BYTES = 9
FOR_EVER = 2**64
"""Later than any log time."""


class Opening(NamedTuple):
    """How a file begins."""

    run: str
    settings: Settings
    kept: Kept


class Logged(NamedTuple):
    """A message as it is stored."""

    file: Path
    topic: str
    unix_ns: int
    content: bytes

    def read_as(self, kind: type[Stored]) -> Stored:
        return _decode(self.content, kind, self.file)


def is_recording(path: Path) -> bool:
    """An MCAP file, or a folder with files that the recorder named."""
    with suppress(OSError):
        if path.is_dir():
            return bool(numbered_files(path))
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_MAGIC)) == _MAGIC
    return False


def files_of(path: Path) -> list[Path]:
    """A power cut can leave the newest file of a run empty."""
    return [file for _, file in numbered_files(path) if is_recording(file)] if path.is_dir() else [path]


def _records(file: Path) -> Generator[records.McapRecord, None, None]:
    """A missing end is no error: that is what a power cut leaves."""
    try:
        with file.open("rb") as stream:
            try:
                yield from StreamReader(stream, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES).records
            except Exception as error:  # the parser and its decompressors share no narrower base
                if not isinstance(error, EndOfFile) and stream.read(1):
                    raise SignTrackError(f"{file}: the recording is damaged near byte {stream.tell()}") from error
    except OSError as error:
        raise SignTrackError(f"{file}: {error.strerror}") from error


def _decode(content: bytes | str, kind: type[Stored], file: Path) -> Stored:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise SignTrackError(f"{file}: the recording holds a malformed {kind.__name__}: {error}") from error


def metadata_of(file: Path) -> dict[str, str]:
    with closing(_records(file)) as stored:
        record = next((record for record in stored if not isinstance(record, records.Header)), None)
    if not isinstance(record, records.Metadata) or record.name != METADATA:
        raise SignTrackError(f"{file}: not a SignTrack recording")
    if (version := record.metadata.get("format")) != str(FORMAT):
        raise SignTrackError(f"{file}: the recording is in format {version}, and this SignTrack reads up to {FORMAT}")
    return record.metadata


def opening_of(file: Path) -> Opening:
    metadata = metadata_of(file)
    kept: Kept = next((kept for kept in get_args(Kept) if kept == metadata.get(KEPT)), "all")
    return Opening(metadata.get("run", ""), _decode(metadata.get("config", ""), Settings, file), kept)


def index_of(file: Path) -> Summary | None:
    """None for a file that is still being written, or that a kill or a power cut ended."""
    with suppress(Exception), file.open("rb") as stream:  # reading it from its start names any real fault
        stream.seek(-len(_MAGIC), os.SEEK_END)
        if stream.read() == _MAGIC:
            stream.seek(0)
            return SeekingReader(stream, record_size_limit=_MAX_RECORD_BYTES).get_summary()
    return None


def _indexed_records(
    file: Path, index: Summary, topics: Container[str], from_ns: int, to_ns: int
) -> Iterator[records.McapRecord]:
    """Only the chunks that hold one of these topics at such a time."""
    wanted = {number for number, channel in index.channels.items() if channel.topic in topics}
    yield from index.channels.values()
    for chunk in index.chunk_indexes:
        is_in_time = chunk.message_end_time >= from_ns and chunk.message_start_time < to_ns
        if is_in_time and not wanted.isdisjoint(chunk.message_index_offsets):
            yield from _chunk_at(file, chunk)


def _chunk_at(file: Path, index: records.ChunkIndex) -> list[records.McapRecord]:
    try:
        with file.open("rb") as stream:
            stream.seek(index.chunk_start_offset + _RECORD_HEAD_BYTES)
            content = io.BytesIO(stream.read(min(index.chunk_length, _MAX_RECORD_BYTES)))
        return breakup_chunk(records.Chunk.read(ReadDataStream(content)), validate_crc=True)
    except OSError as error:
        raise SignTrackError(f"{file}: {error.strerror}") from error
    except Exception as error:  # the parser and its decompressors share no narrower base
        raise SignTrackError(f"{file}: the recording is damaged near byte {index.chunk_start_offset}") from error


def logged_in(file: Path, topics: Container[str], from_ns: int = 0, to_ns: int = FOR_EVER) -> Iterator[Logged]:
    """The messages on these topics between two Unix times, as written."""
    index, names = index_of(file), {}
    for record in _indexed_records(file, index, topics, from_ns, to_ns) if index else _records(file):
        if isinstance(record, records.Channel) and record.topic in topics:
            names[record.id] = record.topic
        elif isinstance(record, records.Message) and record.channel_id in names and from_ns <= record.log_time < to_ns:
            yield Logged(file, names[record.channel_id], record.log_time, record.data)


def contents(
    files: Iterable[Path], kinds: Mapping[str, type[Stored]], opened: Callable[[Opening], Any] = bool, from_ns: int = 0
) -> Iterator[Stored]:
    """The messages on these topics, as written. A damaged file is reported once the others have been read."""
    damage = None
    for file in files:
        try:
            opened(opening_of(file))
            yield from (logged.read_as(kinds[logged.topic]) for logged in logged_in(file, kinds, from_ns))
        except SignTrackError as error:
            damage = damage or error
    if damage:
        raise damage


def stored_messages(path: str | os.PathLike[str]) -> Iterator[Message]:
    """What the service published while it recorded."""
    return contents(files_of(Path(path)), {EVENTS + topic: kind for topic, kind in TOPICS.items()})


class Numbering:
    """A replay's frame numbers: a run keeps its own, unless it has to number on from the run before."""

    def __init__(self) -> None:
        self.offsets: dict[str, int] = {}
        self._next = 0

    def of(self, run: str, frame: int) -> int:
        """Ask for each picture, in the order that they are stored."""
        number = frame + self.offsets.setdefault(run, max(self._next - frame, 0))
        self._next = max(self._next, number + 1)
        return number


def _with_region_of(openings: list[Opening], config: Config) -> Config:
    regions = {opening.settings.region for opening in openings}
    if len(regions) > 1:
        named = ", ".join(sorted(region or "none" for region in regions))
        raise SignTrackError(
            f"{config.camera.source}: its files differ in region ({named}); give them one by one, or give --region"
        )
    region = next(iter(regions), None)
    return replace(config, region=country_code(region) if region else None)


def _with_vehicle_of(openings: list[Opening], config: Config) -> Config:
    vehicles = {opening.settings.vehicle for opening in openings}
    if len(vehicles) > 1:
        raise SignTrackError(
            f"{config.camera.source}: its files differ in [vehicle]; give them one by one, or give --vehicle"
        )
    return replace(config, vehicle=next(iter(vehicles), config.vehicle))


def with_recorded_region(config: Config, files: Sequence[Path] = ()) -> Config:
    """A recording's country, vehicle and lens hold unless the user names others. `files` are all that will play."""
    path, openings = Path(config.camera.source), []
    for file in files or (files_of(path) if is_recording(path) else ()):
        with suppress(SignTrackError):  # playing it says so
            openings.append(opening_of(file))
    recorded_fov_deg = openings[0].settings.camera.fov_deg if openings else None
    if recorded_fov_deg and config.camera.fov_deg == DASHCAM_FOV_DEG:
        config = replace(config, camera=replace(config.camera, fov_deg=recorded_fov_deg))
    if not config.region:
        config = _with_region_of(openings, config)
    return _with_vehicle_of(openings, config) if config.vehicle == VehicleConfig() else config
