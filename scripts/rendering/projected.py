"""Drives without pixels: a vehicle on a winding road, its receiver's track, and the exact boxes of what it passes."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from edge_app.earth import displaced
from edge_app.geometry import Box, area, around, clip, rounded
from edge_app.locating.lens import Lens
from edge_app.locating.survey import Survey
from edge_app.messages import FrameMessage, Message, Position, TrackedSign
from edge_app.signs.passing import SignLog
from edge_app.vehicle.fixes import Fix
from edge_app.vehicle.track import Track

ORIGIN = Position(52.1, 5.3)
START_UTC_S = 1_800_000_000.0
SIZE, FOV_DEG, CAMERA_HEIGHT_M = (1280, 720), 75.0, 1.3
_FOCAL_PX = SIZE[0] / 2 / math.tan(math.radians(FOV_DEG / 2))
_STEP_S = 0.1
_SMALLEST_PX = 14
_MOST_ASKEW_DEG = 50


class Post(NamedTuple):
    """`point` is east + i north in metres, and `facing` is in radians from east towards north."""

    point: complex
    facing: float
    kind: str = "speed_limit"
    value: int | None = 50
    text: str | None = None
    height_m: float = 0.75
    up_m: float = 2.4

    @property
    def position(self) -> Position:
        return displaced(ORIGIN, self.point)

    @property
    def facing_deg(self) -> float:
        return (90 - math.degrees(self.facing)) % 360


@dataclass
class Ride:
    """The vehicle, each tenth of a second."""

    points: np.ndarray
    headings: np.ndarray
    speeds: np.ndarray

    @classmethod
    def of(cls, speeds: Sequence[float], yaw_rates_dps: Sequence[float], heading: float = 0.0) -> Ride:
        headings = heading + np.cumsum(np.radians(yaw_rates_dps)) * _STEP_S
        velocities = np.array(speeds) * np.exp(1j * headings)
        return cls((np.cumsum(velocities) - velocities / 2) * _STEP_S, headings, np.array(speeds))

    @classmethod
    def straight(cls, speed: float, seconds: float, heading: float = 0.0) -> Ride:
        steps = round(seconds / _STEP_S)
        return cls.of([speed] * steps, [0.0] * steps, heading)

    @classmethod
    def winding(cls, rng: Random, seconds: float) -> Ride:
        """Every few seconds a new bend, at up to 2 m/s² sideways, and a new speed between 20 and 110 km/h."""
        speeds, rates, speed = [], [], rng.uniform(8, 25)
        while len(speeds) < seconds / _STEP_S:
            sideways, forwards = rng.choice((0, rng.uniform(-2, 2))), rng.choice((0, rng.uniform(-1.5, 1.5)))
            for _ in range(rng.randint(30, 80)):
                speed = min(max(speed + forwards * _STEP_S, 5.5), 30.5)
                speeds.append(speed)
                rates.append(math.degrees(sideways / max(speed, 10)))
        return cls.of(speeds, rates, rng.uniform(0, math.tau))

    @property
    def seconds(self) -> float:
        return (len(self.points) - 1) * _STEP_S

    def backwards(self) -> Ride:
        """In the other lane."""
        points = self.points + 3.5j * np.exp(1j * self.headings)
        return Ride(points[::-1], self.headings[::-1] + math.pi, self.speeds[::-1])

    def post(self, time_s: float, left_m: float, **what: object) -> Post:
        """Beside where the vehicle is at that time, and facing it."""
        step = round(time_s / _STEP_S)
        point = self.points[step] + cmath.rect(left_m, self.headings[step] + math.pi / 2)
        return Post(complex(point), self.headings[step] + math.pi, **what)

    def fixes(self, rng: Random, scatter_m: float = 0.0, bias_m: float = 0.0, speeds: bool = True) -> list[Fix]:
        """One a second. Both errors are standard deviations, east and north; the bias is the same in every fix."""

        def error(deviation_m: float) -> complex:
            return complex(rng.gauss(0, deviation_m), rng.gauss(0, deviation_m))

        bias = error(bias_m)
        return [
            Fix(
                START_UTC_S + step * _STEP_S,
                displaced(ORIGIN, complex(self.points[step]) + bias + error(scatter_m)),
                float(self.speeds[step]) if speeds else None,
                START_UTC_S + step * _STEP_S,
            )
            for step in range(0, len(self.points), round(1 / _STEP_S))
        ]

    def seen(self, step: int, post: Post) -> complex:
        """Ahead + i left of the camera."""
        return complex((post.point - self.points[step]) * cmath.exp(-1j * self.headings[step]))

    def box(self, step: int, post: Post) -> Box | None:
        """None while it is too small, turned away, or mostly out of the picture."""
        seen = self.seen(step, post)
        is_facing_us = -math.cos(post.facing - self.headings[step]) > math.cos(math.radians(_MOST_ASKEW_DEG))
        if not is_facing_us or not 1 < seen.real < _FOCAL_PX * post.height_m / _SMALLEST_PX:
            return None
        scale = _FOCAL_PX / seen.real
        x, y = SIZE[0] / 2 - seen.imag * scale, SIZE[1] / 2 - (post.up_m - CAMERA_HEIGHT_M) * scale
        box = around(x, y, post.height_m * scale, post.height_m * scale)
        return rounded(clip(box, SIZE)) if area(clip(box, SIZE)) > area(box) / 2 else None


def messages(ride: Ride, posts: Sequence[Post], fixes: Sequence[Fix], yaw_rates: bool = False) -> Iterator[Message]:
    """Frames and sign events at ten frames a second, as if the tracker were perfect. A post's index is its track."""
    survey, log, track = Survey(Lens.with_field_of_view(FOV_DEG)), SignLog(), Track(fixes, START_UTC_S)
    rates_dps = np.degrees(np.diff(ride.headings, append=ride.headings[-1])) / _STEP_S
    for step in range(len(ride.points)):
        time_ns = round(step * _STEP_S * 1e9)
        if hint := track.hint_at(step * _STEP_S):
            survey.hear(time_ns, hint.speed_mps, rates_dps[step] if yaw_rates else None, hint.position, hint.utc_s)
        signs = [
            TrackedSign(track=index, box=box, kind=post.kind, value=post.value, unit=post.value and "km/h",
                        text=post.text, score=0.9)
            for index, post in enumerate(posts)
            if (box := ride.box(step, post))
        ]  # fmt: skip
        events = log.see(signs, step, time_ns, {}) + log.expire(time_ns, everything=step == len(ride.points) - 1)
        frame = FrameMessage(
            frame=step, capture_ns=time_ns, status="tracked", examined=step, blind=False, words=[], signs=signs
        )
        survey.size, survey.ids_by_track = SIZE, log.ids_by_track()
        yield survey.locate(frame)
        yield from map(survey.place, events)
