"""The inventory as CSV, JSON Lines and GeoJSON. Each is written an entry at a time."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, TextIO

import msgspec

from edge_app.errors import SignTrackError
from edge_app.fleet.inventory import Entry
from edge_app.messages import Direction, Measure

_FORMULA_START = re.compile(r"(?:^|(?<=[\r\n;]))(?=\s*[=+\-@]|')")
"""Also after a line break or semicolon, where a spreadsheet that expects semicolons starts a cell."""
_GUARD = re.compile(r"(?:^|(?<=[\r\n;]))'")
_TEXTS = {"drive", "text", "conditions", "directions", "osm", "crop"}
"""The columns in which a comma is not a decimal mark."""
_SEPARATOR = " | "
_NEXT_DIRECTION = re.compile(r" \| (?=(?:up|down|left|right)\w*: )")


def _as_text(value: object) -> str:
    match value:
        case Measure():
            return f"{value.value:g} {value.unit}"
        case Direction():
            return f"{value.arrow}: {value.text}"
        case dict():
            return _SEPARATOR.join(f"{key}={each}" for key, each in value.items())
        case list() | tuple():
            return _SEPARATOR.join(map(_as_text, value))
    return str(value)


def _from_text(name: str, cell: str) -> object:
    match name:
        case "conditions" | "earlier_values" | "box":
            return cell.split(_SEPARATOR)
        case "measure":
            return dict(zip(("value", "unit"), cell.split(), strict=False))
        case "directions":
            parts = _NEXT_DIRECTION.split(cell)
            return [dict(zip(("arrow", "text"), part.split(": ", 1), strict=False)) for part in parts]
        case "osm":
            return dict(part.partition("=")[::2] for part in cell.split(_SEPARATOR))
    return cell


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
        return value if isinstance(value, int | float | None) else _FORMULA_START.sub("'", _as_text(value))


class GeoJsonWriter(JsonLinesWriter):
    """A sign without a position has a null geometry, as RFC 7946 provides.

    Features are numbered, or GDAL would take the property `id` for their key, and that repeats in each drive.
    """

    def begin(self) -> None:
        self.file.write('{"type":"FeatureCollection","features":[')
        self._count = 0

    def add(self, entry: Entry) -> None:
        point = None if entry.latitude is None else {"type": "Point", "coordinates": [entry.longitude, entry.latitude]}
        feature = {"type": "Feature", "id": self._count + 1, "geometry": point, "properties": entry}
        self.file.write((",\n" if self._count else "\n") + msgspec.json.encode(feature).decode())
        self._count += 1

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
        for name in cells.keys() - _TEXTS:
            cells[name] = cells[name].replace(",", ".")
        yield msgspec.convert({name: _from_text(name, cell) for name, cell in cells.items()}, Entry, strict=False)


class _Feature(msgspec.Struct):
    properties: dict[str, Any]
    id: int | str | None = None


class _FeatureCollection(msgspec.Struct):
    features: list[_Feature]


def geojson_entries(document: str) -> list[Entry]:
    """Also as GDAL saves it again, with the property `id` moved up to its feature."""
    features = msgspec.json.decode(document, type=_FeatureCollection).features
    return [msgspec.convert({"id": feature.id} | feature.properties, Entry) for feature in features]
