"""How far the vehicle has come: by distance where its speed is known, and else by time."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from edge_app.config import LimitConfig
from edge_app.earth import metres_between
from edge_app.messages import Position

STANDING_MPS = 0.5
"""A parked receiver's speed wanders below this."""
_LONGEST_STEP_S = 1.5
"""After a longer stall, the last speed says nothing of the time between."""
_SAME_PLACE_M = 150.0
"""Two fixes of one place differ by less, even among tall buildings."""
_ODOMETER_ERROR_RATIO = 1.3
_FASTEST_UNMEASURED_MPS = 50.0


class Moment(Struct, frozen=True):
    """Totals since the start. `wear` rises by one over a limit's life, whether that passes in metres or seconds."""

    time_ns: int = 0
    metres: float = 0.0
    unmeasured_s: float = 0.0
    """Time for which the speed was not known."""
    wear: float = 0.0
    speed_mps: float | None = None


def advanced(before: Moment, time_ns: int, speed_mps: float | None, config: LimitConfig) -> Moment:
    seconds = max(time_ns - before.time_ns, 0) / 1e9
    is_measured = before.speed_mps is not None and seconds <= _LONGEST_STEP_S
    metres = (before.speed_mps or 0.0) * seconds if is_measured else 0.0
    unmeasured_s = 0.0 if is_measured else seconds
    if speed_mps is not None:
        speed_mps = abs(speed_mps) if abs(speed_mps) >= STANDING_MPS else 0.0
    return Moment(
        time_ns=time_ns,
        metres=before.metres + metres,
        unmeasured_s=before.unmeasured_s + unmeasured_s,
        wear=before.wear + metres / config.max_distance_m + unmeasured_s / config.max_age_s,
        speed_mps=speed_mps,
    )


class LastFix(Struct, frozen=True):
    position: Position
    at: Moment

    def is_within_reach(self, position: Position, now: Moment) -> bool:
        """False if the vehicle was towed, shipped, or driven while nothing watched."""
        driven_m = _ODOMETER_ERROR_RATIO * (now.metres - self.at.metres)
        unmeasured_m = _FASTEST_UNMEASURED_MPS * (now.unmeasured_s - self.at.unmeasured_s)
        return metres_between(self.position, position) <= _SAME_PLACE_M + driven_m + unmeasured_m

    def earlier_by(self, metres: float) -> LastFix:
        return replace(self, at=replace(self.at, metres=self.at.metres - metres))
