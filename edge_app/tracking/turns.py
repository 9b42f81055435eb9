"""Tells a turn into another road from a bend in this one."""

from __future__ import annotations

import math
from typing import Literal

from edge_app.signs.odometer import STANDING_MPS

Steering = Literal["ahead", "swinging", "turned"]
_TURN_DEG = 45.0
_TIGHTEST_BEND_M = 35.0
"""Junctions are turned on a radius under 25 m; a road that is merely bending has twice that."""
_LEAST_RATE_DPS = 4.0
_FASTEST_BEND_DPS = 13.0
"""Without a speed: a radius of 60 m at 50 km/h."""
_CREEPING_RADIANS_PER_GROWTH = 3.0
"""A slow turn swings the scene round while hardly coming nearer to it."""
_PAUSE_S = 1.0
"""Of driving straight on, before a turn is over. Waiting half-way round does not count."""
_STANDING_GROWTH_PER_S = 0.01
_SMOOTHING_S = 0.3
_SWINGING_DEG = 12.0


class TurnWatch:
    def __init__(self) -> None:
        self._rate_dps = self._growth_per_s = self._turned_deg = self._straight_s = 0.0
        self._is_tight = False

    @property
    def steering(self) -> Steering:
        """`turned` lasts from half-way round until the turn ends."""
        if not self._is_tight or abs(self._turned_deg) < _SWINGING_DEG:
            return "ahead"
        return "turned" if abs(self._turned_deg) >= _TURN_DEG else "swinging"

    def add(self, seconds: float, rate_dps: float, growth_per_s: float, speed_mps: float | None) -> None:
        blend = min(seconds / _SMOOTHING_S, 1.0)
        self._rate_dps += blend * (rate_dps - self._rate_dps)
        self._growth_per_s += blend * (growth_per_s - self._growth_per_s)
        self._is_tight = abs(self._rate_dps) > _LEAST_RATE_DPS and self._is_tighter_than_a_bend(speed_mps)
        is_standing = (
            self._growth_per_s < _STANDING_GROWTH_PER_S if speed_mps is None else abs(speed_mps) < STANDING_MPS
        )
        if self._is_tight:
            self._turned_deg, self._straight_s = self._turned_deg + rate_dps * seconds, 0.0
        elif not is_standing:
            self._straight_s += seconds
            if self._straight_s > _PAUSE_S:
                self._turned_deg = 0.0

    def _is_tighter_than_a_bend(self, speed_mps: float | None) -> bool:
        radians_per_s = math.radians(abs(self._rate_dps))
        if speed_mps is not None:
            return abs(speed_mps) < _TIGHTEST_BEND_M * radians_per_s
        is_creeping_round = radians_per_s > _CREEPING_RADIANS_PER_GROWTH * self._growth_per_s
        return abs(self._rate_dps) > _FASTEST_BEND_DPS or is_creeping_round
