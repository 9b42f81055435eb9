"""Follows tracks on every frame, and merges detections into them whenever those arrive."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edge_app.config import Config
from edge_app.findings import Findings, WordRegion
from edge_app.geometry import Box, area, covered, grow, iou, shared_area
from edge_app.picture import Plane
from edge_app.tracking import appearance, particles
from edge_app.tracking.merging import joined_in, match, nearest_centroids, same_place
from edge_app.tracking.motion import Motion
from edge_app.tracking.track import Region, Track, pose
from edge_app.tracking.vehicle import VehicleMotion
from edge_app.vision.looks import look_at_sign
from edge_app.vision.thog import Floats

_TRACKS_PER_REGION = 1.5
_READ_WORD_CHECKS = 4
"""A word that has been read is validated on one frame in so many."""
_CATCH_UP_STEPS = 6
_SAME_DISTANCE, _LOST_DISTANCE = 0.36, 0.52
"""T-HOG distances: below the first a match is sure, above the second it is something else."""
_COAST_NS = 1_200_000_000
_MISSES_TO_LOSE, _JOINS_TO_YIELD = 4, 3
_LEAST_IN_VIEW = 0.5
_DETECTION_TRUST = 0.7
_SMALLEST_PX = 2.0


class Frame(NamedTuple):
    """`chroma` is given only to follow by colour."""

    luma: Plane
    time_ns: int
    chroma: Plane | None = None


class Tracker:
    """`textness` is the validator, and `ids` never repeats."""

    def __init__(
        self, textness: Callable[[Plane, Sequence[Box]], list[float]], ids: Iterator[int], config: Config
    ) -> None:
        self._textness, self._ids = textness, ids
        self._rng = np.random.default_rng(0)
        self._config, self._has_particles = config.tracking, config.tracking.method in ("thog", "hsv")
        self.budget, self.vehicle = config.budget, VehicleMotion()
        self.tracks: list[Track] = []
        self.time_ns = 0

    def advance(self, frame: Frame) -> None:
        self._step(self.tracks, frame, self.time_ns)
        self.time_ns, view = frame.time_ns, (0, 0, frame.luma.shape[1], frame.luma.shape[0])
        for track in self.tracks:
            if covered(track.motion.box, view) < _LEAST_IN_VIEW:
                track.lose(frame.time_ns)
        self.tracks = [
            track
            for track in self.tracks
            if _SMALLEST_PX < track.motion.height < 2 * view[3]
            and (track.lost_ns is None or frame.time_ns - track.lost_ns < _COAST_NS / (1 if track.confirmed else 4))
        ]

    def merge(self, findings: Findings, frames: Sequence[Frame], looked_for: Collection[int] | None) -> None:
        """`frames` runs from the detections' frame to the present. `looked_for` is None after a whole-frame look."""
        luma, then_ns, chroma = frames[0]
        regions: list[Region] = [*findings.signs, *findings.words]
        looks = appearance.templates(
            luma, chroma, np.array([pose(r.box, isinstance(r, WordRegion)) for r in regions], np.float64).reshape(-1, 4)
        )
        old, boxes_then = list(self.tracks), [track.box_at(then_ns) for track in self.tracks]
        by_centroid = self._config.method == "centroid"
        pairs = nearest_centroids(old, boxes_then, regions) if by_centroid else match(old, boxes_then, regions, looks)
        seen, behind = {old[row].id for row, _ in pairs}, []
        for row, column in pairs:
            track, region = old[row], regions[column]
            if not self._has_particles:
                track.motion = Motion.at(region.box)
            elif track.lost_ns is None and iou(boxes_then[row], region.box) > 0.3:
                track.motion.fuse(boxes_then[row], region.box, _DETECTION_TRUST, (then_ns - track.detected_ns) / 1e9)
            else:
                self._relocate(track, region.box, then_ns)
                behind.append(track)
            track.template = looks[column]
            track.observe(region, then_ns)
        for column in sorted(set(range(len(regions))) - {column for _, column in pairs}):
            region = regions[column]
            if isinstance(region, WordRegion):
                parts = joined_in(region.box, old, boxes_then)
                for part in parts:
                    part.joins += 1
                if (parts and all(part.joins <= _JOINS_TO_YIELD for part in parts)) or not region.was_read:
                    seen.update(part.id for part in parts)
                    continue
            # Shop fronts must not crowd out a numbered sign and its words.
            room = _TRACKS_PER_REGION * self.budget.max_regions - sum(t.lost_ns is None for t in self.tracks)
            urgent = any(
                covered(region.box, look_at_sign(sign.box).box) > 0.5 for sign in findings.signs if sign.number
            )
            if room > (-self.budget.max_regions if urgent else 0):
                behind.append(self._start(region, looks[column], frames[0], old, boxes_then))
        for track, box in zip(old, boxes_then, strict=True):
            if (
                track.id not in seen
                and (looked_for is None or track.id in looked_for)
                and track.history[0][0] < then_ns
            ):
                glimpsed = (
                    track.settled
                    and not track.joins
                    and any(shared_area(box, region.box) > 0.5 * area(box) for region in regions)
                )
                track.misses += not glimpsed
                if track.misses >= (_MISSES_TO_LOSE if track.confirmed else 2) or self._config.method == "detection":
                    track.lose(self.time_ns)
        self._catch_up(behind, frames)
        self._drop_doubles()

    def _start(
        self,
        region: Region,
        template: Floats,
        frame: Frame,
        others: Sequence[Track],
        boxes_then: Sequence[Box],
    ) -> Track:
        track = Track(next(self._ids), region, template, frame.time_ns, self._config)
        nearby = grow(region.box, 3 * region.box[3], 3 * region.box[3])
        neighbours = [
            o
            for o, box in zip(others, boxes_then, strict=True)
            if o.lost_ns is None and o.hits > 1 and shared_area(box, nearby)
        ]
        if neighbours:
            track.motion.move_with(min(neighbours, key=lambda other: other.motion.surprise).motion)
        elif self._has_particles:
            self.vehicle.set_going(track.motion, track.is_word, (frame.luma.shape[1], frame.luma.shape[0]))
        self.tracks.append(track)
        return track

    @staticmethod
    def _relocate(track: Track, box: Box, time_ns: int) -> None:
        """Put a strayed track back on its detection, moving as it must have to get there."""
        last, motion = Motion.at(track.box_at(track.detected_ns)), Motion.at(box)
        seconds = max((time_ns - track.detected_ns) / 1e9, 0.03)
        motion.vx, motion.vy = (motion.x - last.x) / seconds, (motion.y - last.y) / seconds
        motion.growth, motion.steps = track.motion.growth, 1
        track.motion, track.particles = motion, np.zeros((0, 4))
        track.history.clear()
        track.history.append((time_ns, box))

    def _catch_up(self, tracks: list[Track], frames: Sequence[Frame]) -> None:
        stride = -(-(len(frames) - 1) // _CATCH_UP_STEPS) or 1
        before_ns = frames[0].time_ns
        for frame in frames[:0:-stride][::-1]:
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
        seconds = max((frame.time_ns - before_ns) / 1e9, 1e-3)
        for track in tracks:
            track.motion.predict(seconds)
        live = [track for track in tracks if track.lost_ns is None]
        if live and self._has_particles:
            self._measure(live, frame, seconds)
        for track in tracks:
            track.history.append((frame.time_ns, track.motion.box))

    def _measure(self, tracks: Sequence[Track], frame: Frame, seconds: float) -> None:
        count = self.budget.particles
        poses, spreads = (
            np.array([pose(t.motion.box, t.is_word) for t in tracks], np.float64),
            np.array([t.motion.spread for t in tracks]),
        )
        clouds = np.stack([t.particles if len(t.particles) == count else np.zeros((count, 4)) for t in tracks])
        templates = np.stack([track.template for track in tracks])
        noise = self._rng.standard_normal((particles.LAYERS, count, 4))
        offsets, distances = particles.follow(frame.luma, frame.chroma, poses, spreads, clouds, templates, noise)
        sureness = np.clip((_LOST_DISTANCE - distances) / (_LOST_DISTANCE - _SAME_DISTANCE), 0, 1)
        for track, cloud, template, offset in zip(
            tracks, clouds, templates, _shared(poses, offsets, sureness).tolist(), strict=True
        ):
            track.particles, track.template = cloud, template
            track.motion.measure(offset, seconds)
        due = [t for t in tracks if t.is_word and (t.text is None or t.motion.steps % _READ_WORD_CHECKS == 1)]
        for track, score in zip(due, self._textness(frame.luma, [track.motion.box for track in due]), strict=True):
            track.textness = score
        for track, distance in zip(tracks, distances.tolist(), strict=True):
            support = min((_LOST_DISTANCE - distance) / (_LOST_DISTANCE - _SAME_DISTANCE), 1.0)
            if track.is_word:  # a good read outweighs the validator's doubts about small or blurred letters
                support += 0.7 * min(max(track.textness, -2.0 if track.text is None else -0.5), 0.3)
            track.rescore(support, frame.time_ns)


def _shared(poses: particles.Doubles, offsets: particles.Doubles, sureness: particles.Doubles) -> particles.Doubles:
    """Offsets with x and y in pixels. Words on one panel move together: an unsure match follows its neighbours."""
    gaps = np.abs(poses[:, None, :2] - poses[None, :, :2]) - (poses[:, None, 2:] + poses[None, :, 2:]) / 2
    weights = (gaps.max(2) < 1.5 * poses[:, 3:]) * sureness**2
    in_pixels = np.column_stack([offsets[:, :2] * poses[:, 3:], offsets[:, 2:]])
    common = weights @ in_pixels / (weights.sum(1, keepdims=True) + 0.02)
    own = 0.85 * sureness[:, None]
    return np.asarray(own * in_pixels + (1 - own) * common)
