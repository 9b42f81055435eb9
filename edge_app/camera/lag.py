"""Notices a stream that falls behind real time, by its own stamps."""

from __future__ import annotations

_MOST_LAG_NS = 1_000_000_000
"""At motorway speed, a sign seen this late is 35 m behind."""
_CLOCK_DRIFT = 2e-4
"""A camera's crystal may run this much slower than ours without its stream being late."""


class LagWatch:
    """For one connection. The clocks share no zero, so lag counts from the frame that came most promptly."""

    def __init__(self) -> None:
        self._promptest: tuple[int, int] | None = None

    def is_lagging(self, delivered_ns: int, stamp_ns: int | None) -> bool:
        if stamp_ns is None:
            return False
        best_delivered_ns, best_stamp_ns = self._promptest or (delivered_ns, stamp_ns)
        lag_ns = (delivered_ns - best_delivered_ns) * (1 - _CLOCK_DRIFT) - (stamp_ns - best_stamp_ns)
        if lag_ns <= 0:
            self._promptest = delivered_ns, stamp_ns
        return lag_ns > _MOST_LAG_NS
