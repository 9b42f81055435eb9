"""The inventory as CSV, JSON Lines and GeoJSON. Each is written an entry at a time."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, TextIO

import msgspec

from edge_app.errors import SignTrackError
from edge_app.fleet.inventory import Entry

_FORMULA_START = re.compile(r"(?:^|(?<=[\r\n;]))(?=\s*[=+\-@]|')")
"""Also after a line break or semicolon, where a spreadsheet that expects semicolons starts a cell."""
_GUARD = re.compile(r"(?:^|(?<=[\r\n;]))'")
_LISTS = ("conditions", "earlier_values", "box")


class JsonLinesWriter:
    encoding: ClassVar[str] = "utf-8"

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.begin()

    def begin(self) -> None:
        pass

    def add(self, entry: Entry) -> None:
        self.file.write(msgspec.json.encode(entry).decode() + "\n")

    def end(self) -> None:
        pass


class CsvWriter(JsonLinesWriter):
    encoding = "utf-8-sig"  # without the mark, Excel garbles accents

    def begin(self) -> None:
        self._rows = csv.writer(self.file)
        self._rows.writerow(Entry.__struct_fields__)

    def add(self, entry: Entry) -> None:
        self._rows.writerow(map(self._cell, msgspec.structs.astuple(entry)))

    @staticmethod
    def _cell(value: object) -> object:
        if isinstance(value, list | tuple):
            value = " | ".join(map(str, value))
        return _FORMULA_START.sub("'", value) if isinstance(value, str) else value


class GeoJsonWriter(JsonLinesWriter):
    """A sign without a position has a null geometry, as RFC 7946 provides."""

    def begin(self) -> None:
        self.file.write('{"type":"FeatureCollection","features":[')
        self._separator = "\n"

    def add(self, entry: Entry) -> None:
        point = None if entry.latitude is None else {"type": "Point", "coordinates": [entry.longitude, entry.latitude]}
        feature = {"type": "Feature", "geometry": point, "properties": entry}
        self.file.write(self._separator + msgspec.json.encode(feature).decode())
        self._separator = ",\n"

    def end(self) -> None:
        self.file.write("\n]}\n")


_WRITERS = {".csv": CsvWriter, ".jsonl": JsonLinesWriter, ".geojson": GeoJsonWriter}


def writer_for(path: Path) -> type[JsonLinesWriter]:
    if path.suffix.lower() not in _WRITERS:
        raise SignTrackError(f"inventory {path}: the name must end in one of {', '.join(_WRITERS)}")
    return _WRITERS[path.suffix.lower()]


def is_csv_header(line: str) -> bool:
    return {"drive", "kind", "confirmed_frame"} <= set(re.findall(r"\w+", line)) and not line.lstrip().startswith("{")


def csv_entries(header: str, lines: Iterator[str]) -> Iterator[Entry]:
    """Also as a spreadsheet saves it again: with semicolons and decimal commas, or with columns added."""
    delimiter = max(",;\t", key=header.count)
    for row in csv.DictReader(itertools.chain([header], lines), delimiter=delimiter):
        cells = {name: _GUARD.sub("", cell) for name, cell in row.items() if name and cell}
        for name in cells.keys() - {"drive", "text", "conditions"}:
            cells[name] = cells[name].replace(",", ".")
        lists = {name: cells[name].split(" | ") for name in _LISTS if name in cells}
        yield msgspec.convert(cells | lists, Entry, strict=False)


class _Feature(msgspec.Struct):
    properties: Entry


class _FeatureCollection(msgspec.Struct):
    features: list[_Feature]


def geojson_entries(document: str) -> list[Entry]:
    return [feature.properties for feature in msgspec.json.decode(document, type=_FeatureCollection).features]
