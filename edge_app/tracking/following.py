"""How tracks move between detections: by particle filters, or, as the papers' baselines do, not at all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from edge_app.geometry import Box, iou
from edge_app.picture import Plane
from edge_app.tracking import appearance, particles
from edge_app.tracking.motion import Motion
from edge_app.tracking.particles import Doubles
from edge_app.tracking.track import Region, Track, pose
from edge_app.tracking.vehicle import VehicleMotion
from edge_app.vision.findings import WordRegion
from edge_app.vision.thog import Floats

Textness = Callable[[Plane, Sequence[Box]], list[float]]
"""The validator's opinion of each box."""

_SAME_DISTANCE, _LOST_DISTANCE = 0.36, 0.52
"""T-HOG distances: below the first a match is sure, above the second it is something else."""
_VALIDATION_FRAMES = 4
"""Words are validated on one frame in so many."""
_STILL_ON_IT_IOU = 0.3
_DETECTION_TRUST = 0.7
_SHORTEST_STEP_S = 0.03
_TEXTNESS_WEIGHT, _MOST_TEXTNESS = 0.7, 0.3
_LEAST_TEXTNESS_UNREAD, _LEAST_TEXTNESS_READ = -2.0, -0.5
"""A good read outweighs the validator's doubts about small or blurred letters."""
_SAME_PANEL_HEIGHTS = 1.5
_MOST_OWN_MOTION = 0.85
"""Even a sure match takes the rest from its neighbours."""
_STANDING_STILL_WEIGHT = 0.02


class Frame(NamedTuple):
    """`chroma` is needed only to follow by colour."""

    luma: Plane
    time_ns: int
    chroma: Plane | None = None


class Follower:
    """Leaves each track where it was last detected."""

    def compile_kernels(self) -> None:
        """So that nothing compiles on a frame's time."""

    def appearances(self, frame: Frame, regions: Sequence[Region]) -> Floats:
        poses = np.array([pose(region.box, isinstance(region, WordRegion)) for region in regions], np.float64)
        return appearance.templates(frame.luma, self._chroma(frame), poses.reshape(-1, 4))

    def set_going(self, track: Track, vehicle: VehicleMotion, frame: Frame) -> None:
        """Gives a new track with no neighbours its first motion."""

    def measure(self, tracks: Sequence[Track], frame: Frame, seconds: float, particle_count: int) -> None:
        """Finds the tracks on a new frame."""

    def correct(self, track: Track, box_then: Box, detected: Box, then_ns: int) -> bool:
        """Takes in a detection. True if that leaves the track on the detection's frame, behind the present."""
        track.motion = Motion.at(detected)
        return False

    def _chroma(self, frame: Frame) -> Plane | None:
        return None


class ParticleFollower(Follower):
    """SnooperTrack's filter, on T-HOG."""

    def __init__(self, textness: Textness) -> None:
        self._textness, self._rng = textness, np.random.default_rng(0)
        self._frames = 0

    def compile_kernels(self) -> None:
        frame = Frame(np.zeros((8, 8), np.uint8), 0, np.zeros((2, 4, 4), np.uint8))
        chroma, poses, noise = self._chroma(frame), np.ones((1, 4)), np.zeros((particles.LAYERS, 2, 4))
        templates = appearance.templates(frame.luma, chroma, poses)
        particles.follow(frame.luma, chroma, poses, np.ones(1), np.zeros((1, 2, 4)), templates, noise)
        _moved_together(poses, poses, np.ones(1))

    def set_going(self, track: Track, vehicle: VehicleMotion, frame: Frame) -> None:
        vehicle.set_going(track.motion, track.is_word, (frame.luma.shape[1], frame.luma.shape[0]))

    def correct(self, track: Track, box_then: Box, detected: Box, then_ns: int) -> bool:
        if track.lost_ns is None and iou(box_then, detected) > _STILL_ON_IT_IOU:
            track.motion.fuse(box_then, detected, _DETECTION_TRUST, (then_ns - track.detected_ns) / 1e9)
            return False
        _relocate(track, detected, then_ns)
        return True

    def measure(self, tracks: Sequence[Track], frame: Frame, seconds: float, particle_count: int) -> None:
        poses = np.array([pose(track.motion.box, track.is_word) for track in tracks], np.float64)
        spreads = np.array([track.motion.spread for track in tracks])
        fresh_cloud = np.zeros((particle_count, 4))
        clouds = np.array([t.particles if len(t.particles) == particle_count else fresh_cloud for t in tracks])
        templates = np.array([track.template for track in tracks])
        noise = self._rng.standard_normal((particles.LAYERS, particle_count, 4))
        offsets, distances = particles.follow(frame.luma, self._chroma(frame), poses, spreads, clouds, templates, noise)
        sureness = np.clip((_LOST_DISTANCE - distances) / (_LOST_DISTANCE - _SAME_DISTANCE), 0, 1)
        moves = _moved_together(poses, offsets, sureness).tolist()
        for track, cloud, template, move in zip(tracks, clouds, templates, moves, strict=True):
            track.particles, track.template = cloud, template
            track.motion.measure(move, seconds)
        self._validate(tracks, frame)
        for track, distance in zip(tracks, distances.tolist(), strict=True):
            track.rescore(_support(track, distance), frame.time_ns)

    def _validate(self, tracks: Sequence[Track], frame: Frame) -> None:
        self._frames += 1
        due = [track for track in tracks if track.is_word] if self._frames % _VALIDATION_FRAMES == 0 else []
        for track, score in zip(due, self._textness(frame.luma, [track.motion.box for track in due]), strict=True):
            track.textness = score


class ColourFollower(ParticleFollower):
    """The same filter on an HSV histogram, which SnooperTrack is compared with."""

    def _chroma(self, frame: Frame) -> Plane | None:
        return frame.chroma


def _support(track: Track, distance: float) -> float:
    """How far this frame speaks for the track: 1 is wholly, and below 0 is against it."""
    support = min((_LOST_DISTANCE - distance) / (_LOST_DISTANCE - _SAME_DISTANCE), 1.0)
    if track.is_word:
        least = _LEAST_TEXTNESS_UNREAD if track.text is None else _LEAST_TEXTNESS_READ
        support += _TEXTNESS_WEIGHT * min(max(track.textness, least), _MOST_TEXTNESS)
    return support


def _relocate(track: Track, box: Box, time_ns: int) -> None:
    """Put a strayed track back on its detection, moving as it must have to get there."""
    last, motion = Motion.at(track.box_at(track.detected_ns)), Motion.at(box)
    seconds = max((time_ns - track.detected_ns) / 1e9, _SHORTEST_STEP_S)
    motion.vx, motion.vy = (motion.x - last.x) / seconds, (motion.y - last.y) / seconds
    motion.growth, motion.steps = track.motion.growth, 1
    track.motion, track.particles = motion, np.zeros((0, 4))
    track.history.clear()
    track.history.append((time_ns, box))


@njit(cache=True, fastmath=True)
def _moved_together(poses: Doubles, offsets: Doubles, sureness: Doubles) -> Doubles:
    """Offsets with x and y in pixels. Words on one panel move together: an unsure match follows its neighbours."""
    in_pixels, moves = offsets.copy(), np.zeros(offsets.shape)
    for index in range(len(poses)):
        in_pixels[index, 0] *= poses[index, 3]
        in_pixels[index, 1] *= poses[index, 3]
    for index, (x, y, width, height) in enumerate(poses):
        total, own = _STANDING_STILL_WEIGHT, _MOST_OWN_MOTION * sureness[index]
        for other, (other_x, other_y, other_width, other_height) in enumerate(poses):
            gap = max(abs(x - other_x) - (width + other_width) / 2, abs(y - other_y) - (height + other_height) / 2)
            if gap < _SAME_PANEL_HEIGHTS * height:
                total += sureness[other] ** 2
                for axis in range(4):
                    moves[index, axis] += sureness[other] ** 2 * in_pixels[other, axis]
        for axis in range(4):
            moves[index, axis] = own * in_pixels[index, axis] + (1 - own) * moves[index, axis] / total
    return moves
