"""Reads a recording: one file, or the folder that the service wrote its files in."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from mcap import records
from mcap.exceptions import EndOfFile
from mcap.stream_reader import StreamReader
from msgspec.structs import replace

from edge_app.config import Config, VehicleConfig
from edge_app.countries import country_code
from edge_app.errors import SignTrackError
from edge_app.messages import TOPICS, Message
from edge_app.recording.format import EVENTS, FORMAT, METADATA, Settings, numbered_files

Stored = TypeVar("Stored")
_MAGIC = b"\x89MCAP0\r\n"
_MAX_RECORD_BYTES = 128 << 20


class Opening(NamedTuple):
    """How a file begins."""

    run: str
    settings: Settings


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


def opening_of(file: Path) -> Opening:
    with closing(_records(file)) as stored:
        record = next((record for record in stored if not isinstance(record, records.Header)), None)
    if not isinstance(record, records.Metadata) or record.name != METADATA:
        raise SignTrackError(f"{file}: not a SignTrack recording")
    if (version := record.metadata.get("format")) != str(FORMAT):
        raise SignTrackError(f"{file}: the recording is in format {version}, and this SignTrack reads up to {FORMAT}")
    return Opening(record.metadata.get("run", ""), _decode(record.metadata.get("config", ""), Settings, file))


def contents(
    path: Path, kinds: Mapping[str, type[Stored]], opened: Callable[[Opening], Any] = bool
) -> Iterator[Stored]:
    """The messages on these topics, as written. A damaged file is reported once the others have been read."""
    damage = None
    for file in files_of(path):
        topics = {}
        try:
            opened(opening_of(file))
            for record in _records(file):
                if isinstance(record, records.Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, records.Message) and (kind := kinds.get(topics.get(record.channel_id, ""))):
                    yield _decode(record.data, kind, file)
        except SignTrackError as error:
            damage = damage or error
    if damage:
        raise damage


def stored_messages(path: Path) -> Iterator[Message]:
    """What the service published while it recorded."""
    return contents(path, {EVENTS + topic: kind for topic, kind in TOPICS.items()})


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


def with_recorded_region(config: Config) -> Config:
    """A recording's country and vehicle hold unless the user names others."""
    path, openings = Path(config.camera.source), []
    for file in files_of(path) if is_recording(path) else ():
        with suppress(SignTrackError):  # playing it says so
            openings.append(opening_of(file))
    if not config.region:
        config = _with_region_of(openings, config)
    return _with_vehicle_of(openings, config) if config.vehicle == VehicleConfig() else config
