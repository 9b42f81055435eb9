"""Gives words and signs their bearing and distance, and sign events their place and time."""

from __future__ import annotations

import cmath
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from edge_app.earth import displaced, offset_m
from edge_app.geometry import covered
from edge_app.locating.lens import Lens
from edge_app.locating.ranging import Rangefinder, is_whole, standard_height
from edge_app.locating.route import GNSS_ERROR_M, Route
from edge_app.locating.target import Moment, Target
from edge_app.messages import FrameMessage, Place, Position, Sign, SignMessage, TrackedSign, TrackedWord, Word
from edge_app.picture import Size

Item = TypeVar("Item", bound=Word | Sign | SignMessage)
Tracked = TypeVar("Tracked", TrackedWord, TrackedSign)
AnyWord = TypeVar("AnyWord", bound=Word)
_ON_A_SIGN = 0.7
"""The share of a word that lies in its sign's box."""
_KEPT_NS = 15_000_000_000
"""After a track was last seen. Its sign's event may go on with another track."""
_LEAST_APART_M, _APART_ERRORS = 1.5, 4.0
_SURE_TWIN_M = 4.0
"""The largest error with which a second panel is put on the map."""


def _located(item: Item, bearing: float, finder: Rangefinder) -> Item:
    bearing_deg = round(math.degrees(bearing) * 100) / 100  # several times as quick as rounding to digits
    if finder.distance_m is None:
        return replace(item, bearing_deg=bearing_deg)
    distance_m, error_m = round(finder.distance_m * 100) / 100, math.ceil(finder.error_m * 100) / 100
    return replace(item, bearing_deg=bearing_deg, distance_m=distance_m, distance_error_m=error_m)


def _with_their_signs(words: Sequence[AnyWord], signs: Sequence[Sign]) -> list[AnyWord]:
    """A word on a sign has the sign's distance, if that is known: the larger box is the surer."""
    ranged = [sign for sign in signs if sign.distance_m is not None]

    def with_its_sign(word: AnyWord) -> AnyWord:
        for sign in ranged:
            if covered(word.box, sign.box) > _ON_A_SIGN:
                return replace(word, distance_m=sign.distance_m, distance_error_m=sign.distance_error_m)
        return word

    return list(map(with_its_sign, words) if ranged else words)


def located_in_still(
    lens: Lens, size: Size, words: Sequence[Word], signs: Sequence[Sign]
) -> tuple[list[Word], list[Sign]]:
    """Only a standard sign, and the words on it, have a distance."""

    def located(item: Item, kind: str = "") -> Item:
        (sight,), finder = lens.sights([item.box], size), Rangefinder()
        if is_whole(item.box, size) and sight[1] > 0:
            finder.see(item.box, sight, None, standard_height(kind, item.box))
        return _located(item, sight[0], finder)

    signs = [located(sign, sign.kind) for sign in signs]
    return _with_their_signs([located(word) for word in words], signs), signs


class _Panel(NamedTuple):
    target: Target
    place: Place
    width_m: float
    error_m: float
    """Without the receiver's, which is the same for all the panels of one event."""

    def is_apart_from(self, other: _Panel) -> bool:
        """A track that was lost and found again is still one panel, and so is a piece of a board."""
        ours, theirs = self.target, other.target
        gap = offset_m(self.place, other.place) * cmath.rect(1, math.radians(self.place.facing_deg))
        least_m = _LEAST_APART_M + max(self.width_m, other.width_m) / 2
        were_seen_together = max(ours.first_ns, theirs.first_ns) < min(ours.last_ns, theirs.last_ns)
        are_side_by_side = were_seen_together and abs(gap.real) > least_m  # across the road, distances hardly err
        return are_side_by_side or abs(gap) > least_m + _APART_ERRORS * math.hypot(self.error_m, other.error_m)


class Survey:
    """Pass every frame through `locate` before its events through `place`.

    Keep `size` at the picture's, and `ids_by_track` at which tracks belong to which sign's events.
    """

    def __init__(self, lens: Lens) -> None:
        self._lens, self._route = lens, Route()
        self.size: Size = (0, 0)
        self.ids_by_track: Mapping[int, int] = {}
        self._words: dict[int, Target] = {}
        self._signs: dict[int, Target] = {}
        self._sweep_ns = 0
        self._utc_at_zero_s: float | None = None

    def hear(
        self,
        time_ns: int,
        speed_mps: float | None,
        yaw_rate_dps: float | None,
        position: Position | None,
        utc_s: float | None,
    ) -> None:
        """All that the vehicle says at this time."""
        self._route.hear(time_ns, speed_mps, yaw_rate_dps, position)
        if utc_s is not None:
            self._utc_at_zero_s = utc_s - time_ns / 1e9

    def locate(self, frame: FrameMessage) -> FrameMessage:
        if frame.capture_ns >= self._sweep_ns:
            self._sweep(frame.capture_ns)
        if not frame.words and not frame.signs:
            return frame
        time_ns, route = frame.capture_ns, self._route
        has_yaw_rate, is_measured = route.yaw_rate_dps is not None, frame.status == "tracked"
        moment = Moment(time_ns, route.reckoning(time_ns), has_yaw_rate, self.size, is_measured)
        signs, words = self._follow(self._signs, frame.signs, moment), self._follow(self._words, frame.words, moment)
        for sign in signs:
            self._signs[sign.track].id = self.ids_by_track.get(sign.track)
        return replace(frame, signs=signs, words=_with_their_signs(words, signs))

    def _follow(self, known: dict[int, Target], items: Sequence[Tracked], moment: Moment) -> list[Tracked]:
        targets = [known.get(item.track) or known.setdefault(item.track, Target(moment.time_ns)) for item in items]
        outlines = [target.outline(item.box, self.size) for item, target in zip(items, targets, strict=True)]
        located = []
        for item, target, sight in zip(items, targets, self._lens.sights(outlines, self.size), strict=True):
            target.see(item.box, item.kind if isinstance(item, Sign) else None, sight, moment)
            located.append(_located(item, sight[0], target.finder))
        return located

    def place(self, event: SignMessage) -> SignMessage:
        own = self._signs.get(event.track)
        if own:
            event = _located(event, own.finder.bearing, own.finder)
        elif self.size[0]:  # its frame was answered before the tracker had found it
            event = _located(event, self._lens.sights([event.box], self.size)[0][0], Rangefinder())
        if self._utc_at_zero_s is not None:
            event = replace(event, utc_s=round(self._utc_at_zero_s + event.last_seen_ns / 1e9, 3))
        panels = self._panels([each for each in self._signs.values() if each is own or each.id == event.id])
        if not panels:
            return event
        main = next((panel for panel in panels if panel.target is own), panels[0])
        twins = [panel.place for panel in panels if panel is not main and panel.error_m < _SURE_TWIN_M]
        return replace(event, place=main.place, other_places=twins)

    def _panels(self, targets: Sequence[Target]) -> list[_Panel]:
        """The surest first."""
        panels: list[_Panel] = []
        for panel in sorted(filter(None, map(self._panel, targets)), key=lambda panel: panel.error_m):
            if all(map(panel.is_apart_from, panels)):
                panels.append(panel)
        return panels

    def _panel(self, target: Target) -> _Panel | None:
        """A sign is taken to face the traffic that reads it."""
        seen = target.measurement
        pose = self._route.pose(seen.reckoning) if seen else None
        if seen is None or pose is None:
            return None
        distance_m = seen.distance_m * self._route.scale(seen.earlier, seen.reckoning)
        position = displaced(pose.position, cmath.rect(distance_m, pose.heading + seen.sight[0]))
        place = Place(
            latitude=round(position.latitude, 7),
            longitude=round(position.longitude, 7),
            error_m=round(math.hypot(GNSS_ERROR_M, seen.error_m), 1),
            side=seen.side,
            facing_deg=round(270 - math.degrees(pose.heading)) % 360.0,
        )
        return _Panel(target, place, seen.width_m, seen.error_m)

    def _sweep(self, now_ns: int) -> None:
        self._sweep_ns = now_ns + _KEPT_NS // 10
        self._words = {track: each for track, each in self._words.items() if now_ns - each.last_ns < _KEPT_NS}
        self._signs = {track: each for track, each in self._signs.items() if now_ns - each.last_ns < _KEPT_NS}
