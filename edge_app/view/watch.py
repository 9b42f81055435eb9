"""Follows the service's frames and signs for all pages at once, on a thread that no page's slow link can hold up."""

from __future__ import annotations

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from edge_app.bus.previews import PictureClient, Preview, Wanted
from edge_app.client import Subscriber
from edge_app.errors import SignTrackError
from edge_app.messages import FrameMessage, LimitMessage, SignMessage
from edge_app.view.cards import Cards
from edge_app.view.crops import Crops

_LINGER_S = 5.0
"""After the last page has asked: long enough that no sign is missed during a reload."""
_QUIET_S = 0.5
_TOO_LATE_TO_CUT_NS = 1_000_000_000


class Newest(NamedTuple):
    frame: FrameMessage
    heard_s: float


class Watch:
    """It subscribes only while pages ask, and keeps its cards in between."""

    def __init__(self, endpoint: str) -> None:
        self._endpoint, self._cards = endpoint, Cards()
        self._pictures, self._asking = PictureClient(), threading.Lock()
        self._crops = Crops("", self._ask)
        self._newest: Newest | None = None
        self._clock_offset_s: float | None = None
        """From the clock of the service, which may be on another machine, to this one's."""
        self._wanted, self._wanted_until_s = threading.Event(), 0.0
        threading.Thread(target=self._run, daemon=True).start()

    def glimpse(self, longest_px: int, shown_frame: int, held_versions: Collection[str]) -> dict[str, object]:
        """The newest frame unless the page shows it already, the order of the cards, and one card that it lacks."""
        self._wanted_until_s = time.monotonic() + _LINGER_S
        self._wanted.set()
        now_s, newest, cards = time.monotonic(), self._newest, self._cards.newest_first
        answer: dict[str, object] = {"order": list(cards)}
        if newest and newest.frame.frame != shown_frame:
            preview = self._ask(newest.frame.run, Wanted(newest.frame.frame, longest_px))
            answer["picture"] = {"frame": newest.frame, "preview": preview, "age_s": now_s - newest.heard_s}
        if lacking := [(key, card) for key, card in cards.items() if card.version not in held_versions]:
            key, card = max(lacking, key=lambda item: item[0] == self._cards.behind_the_limit)
            answer["card"] = {
                "key": key,
                "version": card.version,
                "sign": card.sign,
                "age_s": now_s - card.seen_s,
                "jpeg": card.crop and card.crop.jpeg,
            }
        return answer

    def _ask(self, run: str, wanted: Wanted) -> Preview:
        with self._asking:
            return self._pictures.ask(run, wanted)

    def _run(self) -> None:
        while self._wanted.wait():
            with Subscriber(self._endpoint, ("frame", "sign", "limit"), _QUIET_S) as subscriber:
                while time.monotonic() < self._wanted_until_s:
                    with suppress(SignTrackError):  # the page's own stream reports a service that is not understood
                        self._note(subscriber.receive())
            self._wanted.clear()
            self._newest = None
            with self._asking:
                self._pictures.close()

    def _note(self, message: object) -> None:
        if isinstance(message, FrameMessage | SignMessage) and message.run != self._crops.run:
            self._crops, self._clock_offset_s = Crops(message.run, self._ask), None
        if isinstance(message, LimitMessage):
            self._cards.note_limit(message)
        elif isinstance(message, FrameMessage):
            self._newest = Newest(message, time.monotonic())
            self._on_this_clock(message.capture_ns)
            if time.monotonic_ns() - message.capture_ns < _TOO_LATE_TO_CUT_NS:  # or it would never catch up
                self._crops.see(message)
        elif isinstance(message, SignMessage):
            in_view_s = (message.last_seen_ns - message.first_seen_ns) / 1e9
            self._cards.note_sign(message, self._on_this_clock(message.last_seen_ns) - in_view_s, self._crops)

    def _on_this_clock(self, time_ns: int) -> float:
        """The first time that a run tells is taken for now."""
        if self._clock_offset_s is None:
            self._clock_offset_s = time.monotonic() - time_ns / 1e9
        return time_ns / 1e9 + self._clock_offset_s
