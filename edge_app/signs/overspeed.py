"""Whether the vehicle is over its limit, steadily enough to warn."""

from __future__ import annotations

from msgspec import Struct

from edge_app.messages import LimitMessage

_KMH = {"km/h": 1.0, "mph": 1.609344}
KMH_PER_MPS = 3.6
_RAISE_NS = 300_000_000
"""With a receiver that speaks once a second, this still warns within 1.5 s."""
_CLEAR_NS = 1_000_000_000
_HYSTERESIS_KMH = 2.0
"""Never more than the tolerance, so that keeping to the limit always clears the warning."""


class Overspeed(Struct):
    is_on: bool = False
    differs_since_ns: int | None = None
    limit_value: int | None = None

    def update(self, limit: LimitMessage, speed_mps: float | None, tolerance_kmh: float, now_ns: int) -> bool:
        if limit.value is None or limit.unit is None or speed_mps is None:
            self.is_on, self.differs_since_ns = False, None
            return False
        margin_kmh = max(tolerance_kmh - _HYSTERESIS_KMH, 0.0) if self.is_on else tolerance_kmh
        is_over = round(abs(speed_mps) * KMH_PER_MPS - limit.value * _KMH[limit.unit], 1) > margin_kmh
        is_new_limit, self.limit_value = limit.value != self.limit_value, limit.value
        if is_over == self.is_on or (is_new_limit and not is_over):
            self.is_on, self.differs_since_ns = is_over, None
        elif self.differs_since_ns is None:
            self.differs_since_ns = now_ns
        elif now_ns - self.differs_since_ns >= (_CLEAR_NS if self.is_on else _RAISE_NS):
            self.is_on, self.differs_since_ns = is_over, None
        return self.is_on
