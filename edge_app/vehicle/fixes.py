"""A receiver's fixes, and which of them to believe."""

from __future__ import annotations

from typing import NamedTuple

from edge_app.earth import metres_between
from edge_app.messages import Hint, Position

_FASTEST_MPS = 90.0
_SCATTER_M = 50.0
"""How far an honest fix may lie from the last, among tall buildings."""
_SPEED_SCATTER_MPS, _HARDEST_BRAKING_MPS2 = 15.0, 10.0
_CLOCK_SCATTER_S = 5.0
_CONVINCING_S = 10.0
"""After so long of fixes that agree with each other, it is the old place that was wrong."""
_LONGEST_DERIVED_S = 15.0
"""Over a longer step, the straight line says little about the speed."""


class NoFixError(ValueError):
    """The receiver is well, but does not know where it is."""


class Fix(NamedTuple):
    """`time_s` is on any steady clock. A receiver may not tell its speed, or the date."""

    time_s: float
    position: Position
    speed_mps: float | None = None
    utc_s: float | None = None

    def hint(self) -> Hint:
        return Hint(position=self.position, speed_mps=self.speed_mps, utc_s=self.utc_s)


def checked_fix(time_s: float, latitude: float, longitude: float, speed: float | None, utc_s: float | None) -> Fix:
    """Raises ValueError for what no road vehicle could report."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 180) or latitude == longitude == 0:
        raise ValueError(f"{latitude}, {longitude} is no position")
    if speed is not None and not 0 <= speed <= _FASTEST_MPS:
        raise ValueError(f"{speed:.0f} m/s is no road vehicle's speed")
    return Fix(time_s, Position(latitude, longitude), speed, utc_s if utc_s and 0 < utc_s < 1e10 else None)


def _follows(before: Fix, fix: Fix) -> bool:
    seconds = fix.time_s - before.time_s
    is_in_reach = metres_between(before.position, fix.position) <= _SCATTER_M + _FASTEST_MPS * seconds
    speed_change = 0.0 if fix.speed_mps is None or before.speed_mps is None else abs(fix.speed_mps - before.speed_mps)
    clock_change = 0.0 if fix.utc_s is None or before.utc_s is None else abs(fix.utc_s - before.utc_s - seconds)
    is_smooth = speed_change <= _SPEED_SCATTER_MPS + _HARDEST_BRAKING_MPS2 * seconds
    return is_in_reach and is_smooth and clock_change <= _CLOCK_SCATTER_S


def speed_between(before: Fix, fix: Fix) -> float | None:
    seconds = fix.time_s - before.time_s
    if not 0 < seconds <= _LONGEST_DERIVED_S:
        return None
    speed_mps = metres_between(before.position, fix.position) / seconds
    return speed_mps if speed_mps <= _FASTEST_MPS else None


class JumpFilter:
    """A fix is believed if it follows from the last. The first, and the first after a gap, needs a second."""

    def __init__(self) -> None:
        self._believed: Fix | None = None
        self._doubted: list[Fix] = []

    @property
    def has_jumped(self) -> bool:
        return bool(self._believed and self._doubted)

    def believe(self, fix: Fix) -> list[Fix]:
        """The fixes that this one makes believable, oldest first."""
        if self._believed and fix.time_s - self._believed.time_s > _CONVINCING_S:
            self._believed = None
        if self._believed and _follows(self._believed, fix):
            self._doubted = [fix]
        else:
            self._doubted = [*self._doubted, fix] if self._doubted and _follows(self._doubted[-1], fix) else [fix]
            if self._believed or len(self._doubted) == 1:
                return []
        believed, self._believed, self._doubted = self._doubted[-2:], fix, []
        return believed
