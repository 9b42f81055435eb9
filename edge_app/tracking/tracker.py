"""Follows tracks on every frame, and merges detections into them whenever those arrive."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from edge_app.config import BudgetConfig
from edge_app.geometry import Box, area, covered, grow, shared_area
from edge_app.tracking.following import Frame
from edge_app.tracking.merging import joined_in, same_place
from edge_app.tracking.methods import Method
from edge_app.tracking.track import Region, Track
from edge_app.tracking.vehicle import VehicleMotion
from edge_app.vision.findings import Findings, WordRegion
from edge_app.vision.looks import look_at_sign
from edge_app.vision.thog import Floats

_TRACKS_PER_REGION = 1.5
_CATCH_UP_STEPS = 6
_COAST_NS, _UNCONFIRMED_COAST_NS = 1_200_000_000, 300_000_000
"""How long a lost track may come back: about as long as a passing van hides a sign."""
_JOINS_TO_YIELD = 3
"""Words that the detector runs together this often are one word."""
_LEAST_IN_VIEW = 0.5
_SMALLEST_PX, _LARGEST_FRAME_HEIGHTS = 2.0, 2
_NEIGHBOUR_HEIGHTS = 3
_SHORTEST_STEP_S = 1e-3
_MOSTLY = 0.5
_CUT_OFF_HEIGHTS = 0.4


def evenly_spaced(frames: Sequence[Frame], most: int) -> list[Frame]:
    """At most so many, in order, and always the last."""
    stride = max(math.ceil(len(frames) / most), 1)
    first = (len(frames) - 1) % stride
    return list(frames[first::stride])


class Tracker:
    """`ids` never repeats."""

    def __init__(self, method: Method, ids: Iterator[int], budget: BudgetConfig) -> None:
        self._method, self._follower, self._ids = method, method.follower, ids
        self.budget, self.vehicle = budget, VehicleMotion()
        self.tracks: list[Track] = []
        self.time_ns = 0

    def advance(self, frame: Frame) -> None:
        self._step(self.tracks, frame, self.time_ns)
        self.time_ns, view = frame.time_ns, (0, 0, frame.luma.shape[1], frame.luma.shape[0])
        for track in self.tracks:
            if covered(track.motion.box, view) < _LEAST_IN_VIEW:
                track.lose(frame.time_ns)
        self.tracks = [track for track in self.tracks if self._is_worth_keeping(track, view[3])]

    def merge(self, findings: Findings, frames: Sequence[Frame], looked_for: Collection[int] | None) -> None:
        """`frames` runs from the detections' frame to the present. `looked_for` is None after a whole-frame look."""
        then = frames[0]
        regions: list[Region] = [*findings.signs, *findings.words]
        looks = self._follower.appearances(then, regions)
        old, boxes_then = list(self.tracks), [track.box_at(then.time_ns) for track in self.tracks]
        pairs = self._method.match(old, boxes_then, regions, looks)
        seen, behind = {old[row].id for row, _ in pairs}, []
        for row, column in pairs:
            track, region = old[row], regions[column]
            if self._follower.correct(track, boxes_then[row], region.box, then.time_ns):
                behind.append(track)
            track.template = looks[column]
            if track.text and isinstance(region, WordRegion) and _is_cut_off(region.box, then):
                region = replace(region, was_read=False)
            track.observe(region, then.time_ns)
        for column in sorted(set(range(len(regions))) - {column for _, column in pairs}):
            region = regions[column]
            if isinstance(region, WordRegion):
                parts = joined_in(region.box, old, boxes_then)
                for part in parts:
                    part.joins += 1
                parts_stand = bool(parts) and all(part.joins <= _JOINS_TO_YIELD for part in parts)
                if parts_stand or not region.was_read:
                    seen.update(part.id for part in parts)
                    continue
            if self._has_room_for(region, findings):
                behind.append(self._start(region, looks[column], then, old, boxes_then))
        for track, box in zip(old, boxes_then, strict=True):
            was_looked_for = (looked_for is None or track.id in looked_for) and track.history[0][0] < then.time_ns
            if was_looked_for and track.id not in seen:
                track.miss(then.time_ns, self.time_ns, counts=not _was_glimpsed(track, box, regions))
        self._catch_up(behind, frames)
        self._drop_doubles()

    def _is_worth_keeping(self, track: Track, frame_height: int) -> bool:
        coast_ns = _COAST_NS if track.confirmed else _UNCONFIRMED_COAST_NS
        may_come_back = track.lost_ns is None or self.time_ns - track.lost_ns < coast_ns
        return may_come_back and _SMALLEST_PX < track.motion.height < _LARGEST_FRAME_HEIGHTS * frame_height

    def _has_room_for(self, region: Region, findings: Findings) -> bool:
        """Shop fronts must not crowd out a numbered sign and its words."""
        most = _TRACKS_PER_REGION * self.budget.max_regions
        if any(covered(region.box, look_at_sign(sign.box).box) > _MOSTLY for sign in findings.signs if sign.number):
            most += self.budget.max_regions
        return sum(track.lost_ns is None for track in self.tracks) < most

    def _start(
        self, region: Region, template: Floats, frame: Frame, others: Sequence[Track], boxes_then: Sequence[Box]
    ) -> Track:
        track = Track(next(self._ids), region, template, frame.time_ns, self._method.word_record, self._method.patience)
        reach = _NEIGHBOUR_HEIGHTS * region.box[3]
        nearby = grow(region.box, reach, reach)
        neighbours = [
            other
            for other, box in zip(others, boxes_then, strict=True)
            if other.lost_ns is None and other.hits > 1 and shared_area(box, nearby)
        ]
        if neighbours:
            track.motion.move_with(min(neighbours, key=lambda other: other.motion.surprise).motion)
        else:
            self._follower.set_going(track, self.vehicle, frame)
        self.tracks.append(track)
        return track

    def _catch_up(self, tracks: list[Track], frames: Sequence[Frame]) -> None:
        before_ns = frames[0].time_ns
        for frame in evenly_spaced(frames[1:], _CATCH_UP_STEPS):
            self._step(tracks, frame, before_ns)
            before_ns = frame.time_ns

    def _drop_doubles(self) -> None:
        """Of two tracks on one thing the senior stays, so that its id does."""
        live = sorted((t for t in self.tracks if t.lost_ns is None), key=lambda t: (not t.confirmed, t.id))
        doubles = {
            live[junior]
            for senior, junior in same_place([t.motion.box for t in live])
            if live[senior].is_word == live[junior].is_word
        }
        self.tracks = [track for track in self.tracks if track not in doubles]

    def _step(self, tracks: Sequence[Track], frame: Frame, before_ns: int) -> None:
        seconds = max((frame.time_ns - before_ns) / 1e9, _SHORTEST_STEP_S)
        for track in tracks:
            track.motion.predict(seconds)
        if live := [track for track in tracks if track.lost_ns is None]:
            self._follower.measure(live, frame, seconds, self.budget.particles)
        for track in tracks:
            track.history.append((frame.time_ns, track.motion.box))


def _is_cut_off(box: Box, frame: Frame) -> bool:
    """Whether the frame's edge may hide a letter."""
    margin = _CUT_OFF_HEIGHTS * box[3]
    return box[0] < margin or box[0] + box[2] > frame.luma.shape[1] - margin or box[1] <= 0


def _was_glimpsed(track: Track, box: Box, regions: Sequence[Region]) -> bool:
    """Whether a settled track lies under some detection, although it was paired with none."""
    return track.settled and not track.joins and any(shared_area(box, r.box) > _MOSTLY * area(box) for r in regions)
