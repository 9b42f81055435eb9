"""The sign inventory: one entry for each sign that a drive passed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from edge_app.messages import FrameMessage, Message, PixelBox, SignKind, SignMessage, Unit


class Entry(Struct, frozen=True, kw_only=True):
    """A sign as it was last read. `earlier_values` are other numbers that were published for it on the way."""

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


class InventoryBuilder:
    """Turns one drive's messages into entries. It remembers only the signs in view."""

    def __init__(self, drive: str) -> None:
        self._drive, self._run = drive, ""
        self._start_ns: int | None = None
        self._in_view: dict[int, Entry] = {}

    def see(self, message: Message) -> Iterator[Entry]:
        if message.run != self._run:  # ids and the clock begin anew
            yield from self.finish()
            self._run, self._start_ns = message.run, None
        if isinstance(message, FrameMessage) and self._start_ns is None:
            self._start_ns = message.capture_ns
        elif isinstance(message, SignMessage):
            self._in_view[message.id] = self._entry(message, self._in_view.get(message.id))
            if message.event == "left":
                yield self._in_view.pop(message.id)

    def finish(self) -> list[Entry]:
        """The signs that were still in view where the messages stopped."""
        remaining, self._in_view = self._in_view, {}
        return list(remaining.values())

    def _entry(self, sign: SignMessage, before: Entry | None) -> Entry:
        values = (*before.earlier_values, before.value) if before else ()
        place = sign.position or before
        return Entry(
            drive=self._drive, id=sign.id, kind=sign.kind, value=sign.value, unit=sign.unit,
            conditions=sign.conditions, text=sign.text, confidence=sign.confidence,
            earlier_values=sorted({value for value in values if value and value != sign.value}),
            confirmed_frame=before.confirmed_frame if before else sign.frame, last_frame=sign.frame,
            first_seen_s=self._seconds(sign.first_seen_ns), last_seen_s=self._seconds(sign.last_seen_ns), box=sign.box,
            latitude=place.latitude if place else None, longitude=place.longitude if place else None,
        )  # fmt: skip

    def _seconds(self, instant_ns: int) -> float:
        return round((instant_ns - (self._start_ns or 0)) / 1e9, 3)
