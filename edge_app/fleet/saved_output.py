"""Reads the signs back from anything that SignTrack printed, listed or recorded."""

from __future__ import annotations

import bisect
import codecs
import csv
import io
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from edge_app.errors import SignTrackError
from edge_app.fleet import inventory_files
from edge_app.fleet.changes import Output
from edge_app.fleet.inventory import Entry, InventoryBuilder
from edge_app.messages import SCHEMA_VERSION, Message, SignMessage, Still, TrackedSign
from edge_app.recording.format import EVENTS, IMAGES, VIDEO, PacketHead
from edge_app.recording.reading import Numbering, Opening, contents, files_of, is_recording
from edge_app.signs.passing import SignLog

_FRAME_NS = 33_333_333
"""For printed frames that have no time. It only decides when a hidden sign counts as a new one."""
_LONGEST_LINE = 1 << 26
_RECORDED: dict[str, type[PacketHead | SignMessage]] = {
    VIDEO: PacketHead,
    IMAGES: PacketHead,
    EVENTS + "sign": SignMessage,
}


class _Line(Struct):
    """The keys that tell the kinds of JSON apart."""

    topic: str | None = None
    image: str | None = None
    drive: str | None = None
    video: str | None = None
    schema: int = SCHEMA_VERSION


class _Frame(Struct):
    frame: int
    signs: list[TrackedSign]
    time_s: Annotated[float, Meta(ge=-1e10, le=1e10)] | None = None


class _Drive:
    """Its sign events if it has any, and otherwise those that the publisher makes of its frames."""

    def __init__(self, name: str) -> None:
        self._announced, self._inferred = (
            (InventoryBuilder(name), list[Entry]()),
            (InventoryBuilder(name), list[Entry]()),
        )
        self._log, self._frame = SignLog(), -1

    def event(self, message: Message) -> None:
        builder, entries = self._announced
        entries += builder.see(message)

    def frame(self, frame: _Frame) -> None:
        builder, entries = self._inferred
        time_ns = frame.frame * _FRAME_NS if frame.time_s is None else round(frame.time_s * 1e9)
        events = self._log.expire(time_ns, everything=frame.frame <= self._frame)
        for event in events + self._log.see(frame.signs, frame.frame, time_ns, {}):
            entries += builder.see(event)
        self._frame = frame.frame

    def entries(self) -> list[Entry]:
        for event in self._log.expire(0, everything=True):
            self._inferred[1].extend(self._inferred[0].see(event))
        return self._announced[1] + self._announced[0].finish() or self._inferred[1]


def _of_entries(entries: Iterable[Entry]) -> Output:
    signs: dict[str, list[Entry]] = {}
    for entry in entries:
        signs.setdefault(entry.drive, []).append(entry)
    return Output(signs, False if signs else None)


def _of_still(still: Still) -> list[Entry]:
    return [
        Entry(
            drive=still.image, id=index, kind=sign.kind, value=sign.value, unit=sign.unit, conditions=sign.conditions,
            text=sign.text, confidence=sign.score, confirmed_frame=0, last_frame=0, first_seen_s=0, last_seen_s=0,
            box=sign.box,
        )
        for index, sign in enumerate(still.signs, start=1)
    ]  # fmt: skip


def _of_json_lines(name: str, lines: Iterable[str]) -> Output:
    stills: dict[str, list[Entry]] = {}
    drives: dict[str, _Drive] = {}
    entries: list[Entry] = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            keys = msgspec.json.decode(line, type=_Line)
            if keys.schema != SCHEMA_VERSION:
                raise msgspec.ValidationError(f"it has schema {keys.schema}, and this release {SCHEMA_VERSION}")
            if keys.drive is not None:
                entries.append(msgspec.json.decode(line, type=Entry))
            elif keys.image is not None:
                stills[keys.image] = _of_still(msgspec.json.decode(line, type=Still))
            else:
                source = keys.video or name
                drive = drives.get(source) or drives.setdefault(source, _Drive(source))
                if keys.topic == "sign":
                    drive.event(msgspec.json.decode(line, type=SignMessage))
                elif keys.topic in (None, "frame"):
                    drive.frame(msgspec.json.decode(line, type=_Frame))
        except msgspec.DecodeError as error:
            raise SignTrackError(f"{name}: line {number} is not output of signtrack: {error}") from error
    signs = _of_entries(entries).signs
    for source, drive in drives.items():
        signs.setdefault(source, []).extend(drive.entries())
    if stills and signs:
        raise SignTrackError(f"{name}: it mixes stills with drives")
    return Output(stills or signs, bool(stills) if stills or signs else None)


def _lines(file: io.BufferedReader) -> Iterator[str]:
    """PowerShell redirects output as UTF-16."""
    wide = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    text = io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig")
    return iter(lambda: text.readline(_LONGEST_LINE), "")


def _of_text(name: str, lines: Iterator[str]) -> Output:
    first = next(lines, "")
    if inventory_files.is_csv_header(first):
        return _of_entries(inventory_files.csv_entries(first, lines))
    if first.strip() == "{" or re.match(r'\s*\{\s*"type"\s*:\s*"FeatureCollection"', first):
        return _of_entries(inventory_files.geojson_entries(first + "".join(lines)))
    return _of_json_lines(name, itertools.chain([first], lines))


def _of_recording(name: str) -> list[Entry]:
    """The signs of which it has a picture, under the frame numbers that its replay gives."""
    openings, numbering = list[Opening](), Numbering()
    pictured, runs = defaultdict[str, list[int]](list), defaultdict[str, _Drive](lambda: _Drive(name))
    for item in contents(files_of(Path(name)), _RECORDED, openings.append):
        run = openings[-1].run
        if isinstance(item, SignMessage):
            runs[run].event(item)
        elif item.frame is not None:
            numbering.of(run, item.frame)
            pictured[run].append(item.frame)
    entries = []
    for run, drive in runs.items():
        frames, offset = sorted(pictured[run]), numbering.offsets.get(run, 0)
        entries += [
            replace(sign, confirmed_frame=sign.confirmed_frame + offset, last_frame=sign.last_frame + offset)
            for sign in drive.entries()
            if bisect.bisect_left(frames, sign.confirmed_frame) < bisect.bisect_right(frames, sign.last_frame)
        ]
    return entries


def read_output(name: str) -> Output:
    """`-` is standard input."""
    if name != "-" and is_recording(Path(name)):
        return Output({name: _of_recording(name)}, False)
    try:
        with open(0 if name == "-" else name, "rb") as file:  # noqa: PTH123 - or a descriptor
            return _of_text(name, _lines(file))
    except OSError as error:
        raise SignTrackError(f"{name}: {error.strerror}") from error
    except UnicodeError as error:
        raise SignTrackError(f"{name}: not output of signtrack, nor an inventory or a recording") from error
    except (csv.Error, msgspec.DecodeError) as error:
        raise SignTrackError(f"{name}: the inventory is damaged, or from a later release: {error}") from error
