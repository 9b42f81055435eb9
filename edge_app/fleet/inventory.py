"""The sign inventory: one entry for each sign that a drive passed."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import PurePath
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from edge_app.fleet import osm
from edge_app.messages import (
    Direction,
    FrameMessage,
    Measure,
    Message,
    PixelBox,
    Place,
    Side,
    Sign,
    SignKind,
    SignMessage,
    Unit,
)

CROP_NAME = re.compile(r"\w*-[0-9a-f]{12}-\d+\.jpg")
_LONGEST_STEM = 40


class Entry(Struct, frozen=True, kw_only=True, gc=False):
    """A sign as it was last read. docs/fleets.md explains the fields; those after `longitude` may be missing."""

    format: Literal[1] = 1
    drive: str
    id: int
    kind: SignKind
    value: int | None = None
    unit: Unit | None = None
    conditions: list[str] = []
    text: str | None = None
    confidence: float
    earlier_values: list[int] = []
    confirmed_frame: int
    last_frame: int
    first_seen_s: float
    last_seen_s: float
    box: PixelBox
    latitude: float | None = None
    longitude: float | None = None
    error_m: float | None = None
    side: Side | None = None
    facing_deg: float | None = None
    date: str | None = None
    measure: Measure | None = None
    directions: list[Direction] = []
    osm: dict[str, str] = {}
    crop: str | None = None
    times_seen: int = 1
    first_date: str | None = None
    previous_value: float | None = None
    changed_date: str | None = None
    listing: Literal["road_signs", "all"] = "all"


class Listing(NamedTuple):
    """What an inventory holds. With `twins`, a sign that is posted twice has an entry for each panel."""

    lettering: bool = True
    crops: bool = False
    twins: bool = False

    def includes(self, sign: Sign | SignMessage | Entry) -> bool:
        return self.lettering or sign.kind != "text" or bool(sign.directions)


def crop_name(drive: str, identity: int) -> str:
    """Drives in different folders often have the same name, so the whole path counts too."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", PurePath(drive).stem)[-_LONGEST_STEM:]
    return f"{stem}-{hashlib.sha256(drive.encode(errors='replace')).hexdigest()[:12]}-{identity}.jpg"


def placed(entry: Entry, place: Place) -> Entry:
    return replace(
        entry, latitude=place.latitude, longitude=place.longitude, error_m=place.error_m, side=place.side,
        facing_deg=place.facing_deg, osm=osm.facing(entry.osm, place.facing_deg),
    )  # fmt: skip


def _date(utc_s: float | None) -> str | None:
    return None if utc_s is None else f"{datetime.fromtimestamp(utc_s, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


class _InView(NamedTuple):
    entry: Entry
    places: list[Place]


class InventoryBuilder:
    """Turns one drive's messages into entries. It remembers only the signs in view."""

    def __init__(self, drive: str, listing: Listing = Listing()) -> None:  # noqa: B008 - a tuple
        self._drive, self._listing, self._run = drive, listing, ""
        self._start_ns: int | None = None
        self._in_view: dict[int, _InView] = {}

    def see(self, message: Message) -> Iterator[Entry]:
        if message.run != self._run:  # ids and the clock begin anew
            yield from self.finish()
            self._run, self._start_ns = message.run, None
        if isinstance(message, FrameMessage) and self._start_ns is None:
            since_the_start_s = getattr(message, "time_s", 0.0)  # an excerpt's frames have it
            self._start_ns = message.capture_ns - round(since_the_start_s * 1e9)
        elif isinstance(message, SignMessage) and message.part_of is not None:  # the whole board has its words
            self._in_view.pop(message.id, None)
        elif isinstance(message, SignMessage):
            before, places = self._in_view.get(message.id) or (None, [])
            places = [message.place, *message.other_places] if message.place else places
            self._in_view[message.id] = _InView(self._entry(message, before), places)
            if message.event == "left":
                yield from self._listed(self._in_view.pop(message.id))

    def finish(self) -> list[Entry]:
        """The signs that were still in view where the messages stopped."""
        remaining, self._in_view = self._in_view, {}
        return [entry for sign in remaining.values() for entry in self._listed(sign)]

    def _listed(self, sign: _InView) -> list[Entry]:
        if not self._listing.includes(sign.entry):
            return []
        places = sign.places if self._listing.twins else sign.places[:1]
        return [placed(sign.entry, place) for place in places] or [sign.entry]

    def _entry(self, sign: SignMessage, before: Entry | None) -> Entry:
        values = (*before.earlier_values, before.value) if before else ()
        vehicle = sign.position or before
        return Entry(
            drive=self._drive, id=sign.id, kind=sign.kind, value=sign.value, unit=sign.unit,
            conditions=sign.conditions, text=sign.text, confidence=sign.confidence,
            earlier_values=sorted({value for value in values if value and value != sign.value}),
            confirmed_frame=before.confirmed_frame if before else sign.frame, last_frame=sign.frame,
            first_seen_s=self._seconds(sign.first_seen_ns), last_seen_s=self._seconds(sign.last_seen_ns), box=sign.box,
            latitude=vehicle.latitude if vehicle else None, longitude=vehicle.longitude if vehicle else None,
            date=_date(sign.utc_s), first_date=_date(sign.utc_s), measure=sign.measure, directions=sign.directions,
            osm=osm.osm_tags(sign), crop=crop_name(self._drive, sign.id) if self._listing.crops else None,
            listing="all" if self._listing.lettering else "road_signs",
        )  # fmt: skip

    def _seconds(self, instant_ns: int) -> float:
        return round((instant_ns - (self._start_ns or 0)) / 1e9, 3)
