"""The way that the vehicle has come: reckoned from its speed and yaw rate, and laid over its fixes."""

from __future__ import annotations

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from edge_app.earth import displaced, metres_between, offset_m
from edge_app.locating.smoothing import Way, smoothed
from edge_app.messages import Position

GNSS_ERROR_M = 2.0
"""One standard deviation, east and north. Most of a receiver's error lasts for minutes, so no smoothing removes it."""
_SCATTERS_M = (0.2, 1.5)
"""Of the mean of a second's fixes: from a receiver that filters them, and from one that does not."""
_SHARED_SCATTER = 0.48
"""Positions that were interpolated between two fixes share each with the next second's."""
_ACCELERATIONS_MPS2 = (0.03, 0.1, 0.3, 1.0, 3.0)
_SWERVES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
"""In radians a second: turning that the yaw rate, if there is one, does not account for."""
_SPEED_LASTS_NS = 2_500_000_000
_SPEED_SPAN_NS = 900_000_000
_CRAWL_MPS = 2.0
_MILESTONE_S, _MOST_MILESTONES = 0.95, 20
"""Just under a second, so that fixes a second apart each have their own."""
_FURTHEST_FROM_A_FIX_S = 3.0
_JUMP_M, _FASTEST_MPS = 50.0, 90.0
_LEAST_STEP_M, _LEAST_BASELINE_M = 0.1, 2.0
_BELIEVABLE_SCALES = (0.4, 2.5)
"""Outside these the fixes and the speed do not tell of the same journey, and so give no heading."""


class Reckoning(NamedTuple):
    """Since the start, in a frame of its own: `point` is ahead + i left, and `heading` is in radians to the left.

    `clock_s` slows at a crawl and stops with the vehicle, so that a wait does not wipe out the way there.
    """

    metres: float = 0.0
    clock_s: float = 0.0
    point: complex = 0j
    heading: float = 0.0


class Pose(NamedTuple):
    """`heading` is in radians from east towards north."""

    position: Position
    heading: float


class _Fix(NamedTuple):
    time_ns: int
    position: Position


class _Milestone:
    """The mean of about a second's fixes, and of the reckoning at each."""

    def __init__(self, reckoning: Reckoning, position: Position) -> None:
        self.start_s = self.clock_s = reckoning.clock_s
        self.reckoned, self.position, self._count = reckoning.point, position, 1

    def add(self, reckoning: Reckoning, position: Position) -> None:
        self._count += 1
        self.clock_s += (reckoning.clock_s - self.clock_s) / self._count
        self.reckoned += (reckoning.point - self.reckoned) / self._count
        self.position = displaced(self.position, offset_m(self.position, position) / self._count)


class _Fit(NamedTuple):
    """`points` are from `origin`. `turns` lead from the reckoning's frame to the earth's, between each two."""

    origin: Position
    clocks_s: list[float]
    points: Way
    turns: Way

    def pose(self, reckoning: Reckoning) -> Pose | None:
        clocks, clock_s = np.array(self.clocks_s), reckoning.clock_s
        turn = complex(np.interp(clock_s, (clocks[:-1] + clocks[1:]) / 2, self.turns))
        is_near_a_fix = np.abs(clocks - clock_s).min() <= _FURTHEST_FROM_A_FIX_S
        if not is_near_a_fix or not _BELIEVABLE_SCALES[0] < abs(turn) < _BELIEVABLE_SCALES[1]:
            return None
        before = min(max(int(np.searchsorted(clocks, clock_s)) - 1, 0), len(clocks) - 2)
        share = (clock_s - clocks[before]) / (clocks[before + 1] - clocks[before])
        point = self.points[before] + share * (self.points[before + 1] - self.points[before])
        return Pose(displaced(self.origin, complex(point)), reckoning.heading + cmath.phase(turn))


class Route:
    def __init__(self) -> None:
        self._reckoning, self._time_ns = Reckoning(), 0
        self._speed_mps: float | None = None
        self.yaw_rate_dps: float | None = None
        self._last_fix: _Fix | None = None
        self._speed_from: _Fix | None = None
        self._fixes_speed_mps: float | None = None
        self._milestones: deque[_Milestone] = deque(maxlen=_MOST_MILESTONES)
        self._fit: _Fit | None = None

    def hear(self, time_ns: int, speed_mps: float | None, yaw_rate_dps: float | None, at: Position | None) -> None:
        """All that the vehicle says at this time. Without a speed, the fixes give one."""
        reckoning = self.reckoning(time_ns)
        self._reckoning, self._time_ns = reckoning or self._reckoning, time_ns
        is_repeated = self._last_fix is not None and self._last_fix.position == at
        fix = _Fix(time_ns, at) if at and not is_repeated else None
        if fix:
            self._check_for_a_jump(fix)
            self._work_out_speed(fix)
        is_moving_on = self._last_fix and time_ns - self._last_fix.time_ns <= _SPEED_LASTS_NS
        self._speed_mps = self._fixes_speed_mps if speed_mps is None and is_moving_on else speed_mps
        self.yaw_rate_dps = yaw_rate_dps
        if self._speed_mps is None:
            return
        if reckoning is None:
            self._forget()
        if fix:
            self._add(fix.position)

    def reckoning(self, time_ns: int) -> Reckoning | None:
        """For a time close to the last that was heard. None if the speed is not known."""
        if self._speed_mps is None or time_ns - self._time_ns > _SPEED_LASTS_NS:
            return None
        before, seconds = self._reckoning, (time_ns - self._time_ns) / 1e9
        step_m, turn = self._speed_mps * seconds, math.radians(self.yaw_rate_dps or 0.0) * seconds
        return Reckoning(
            metres=before.metres + step_m,
            clock_s=before.clock_s + seconds * min(abs(self._speed_mps) / _CRAWL_MPS, 1.0),
            point=before.point + cmath.rect(step_m, before.heading + turn / 2),
            heading=before.heading + turn,
        )

    def pose(self, reckoning: Reckoning) -> Pose | None:
        """Where the vehicle was at that reckoning, by the fixes before it and since."""
        self._fit = self._fit or self._fitted()
        return self._fit.pose(reckoning) if self._fit else None

    def scale(self, earlier: Reckoning, later: Reckoning) -> float:
        """The true way between the two, over the reckoned one; 1 where the fixes cannot tell."""
        start, end, reckoned_m = self.pose(earlier), self.pose(later), abs(later.point - earlier.point)
        if start is None or end is None or reckoned_m < _LEAST_BASELINE_M:
            return 1.0
        return metres_between(start.position, end.position) / reckoned_m

    def _forget(self) -> None:
        """What was reckoned before has no bearing on what follows."""
        self._milestones.clear()
        self._fit = None
        self._reckoning = self._reckoning._replace(clock_s=self._reckoning.clock_s + 2 * _FURTHEST_FROM_A_FIX_S)

    def _check_for_a_jump(self, fix: _Fix) -> None:
        last, self._last_fix = self._last_fix, fix
        reach_m = _JUMP_M + _FASTEST_MPS * (fix.time_ns - last.time_ns) / 1e9 if last else 0.0
        if last and metres_between(last.position, fix.position) > reach_m:
            self._forget()
            self._speed_from = self._fixes_speed_mps = None

    def _add(self, position: Position) -> None:
        if self._milestones and self._reckoning.clock_s - self._milestones[-1].start_s < _MILESTONE_S:
            self._milestones[-1].add(self._reckoning, position)
        else:
            self._milestones.append(_Milestone(self._reckoning, position))
        self._fit = None

    def _work_out_speed(self, fix: _Fix) -> None:
        start = self._speed_from = self._speed_from or fix
        span_ns = fix.time_ns - start.time_ns
        if span_ns >= _SPEED_SPAN_NS:
            speed_mps = metres_between(start.position, fix.position) * 1e9 / span_ns
            self._speed_from, self._fixes_speed_mps = fix, speed_mps if span_ns <= _SPEED_LASTS_NS else None

    def _fitted(self) -> _Fit | None:
        if len(self._milestones) < 2:
            return None
        origin = self._milestones[-1].position
        clocks_s = [each.clock_s for each in self._milestones]
        # A speed that was worked out from the fixes has their scatter.
        reckoned = np.array([each.reckoned for each in self._milestones])
        clocks, scatters_m = np.array(clocks_s, complex), (0.05, *_SCATTERS_M)
        reckoned = smoothed(reckoned, clocks, scatters_m, _ACCELERATIONS_MPS2, _SHARED_SCATTER)
        if np.abs(np.diff(reckoned)).min() < _LEAST_STEP_M:
            return None
        fixes = np.array([offset_m(origin, each.position) for each in self._milestones])
        points = smoothed(fixes, reckoned, _SCATTERS_M, _SWERVES, _SHARED_SCATTER)
        return _Fit(origin, clocks_s, points, np.diff(points) / np.diff(reckoned))
