"""What the vehicle's speed and yaw rate say about how a sign will move, before the sign has been followed."""

from __future__ import annotations

import math
from typing import NamedTuple

from edge_app.picture import Size
from edge_app.tracking.motion import Motion

_FOCAL_WIDTHS = 0.65
_SIGN_HEIGHT_M, _LETTER_HEIGHT_M = 0.8, 0.3
"""Usual values. They give only a first guess, which the particles then correct."""


class VehicleMotion(NamedTuple):
    """A positive yaw rate turns left."""

    speed_mps: float = 0.0
    yaw_rate_dps: float = 0.0

    def set_going(self, motion: Motion, is_word: bool, size: Size) -> None:
        focal_px = _FOCAL_WIDTHS * size[0]
        distance_m = focal_px * (_LETTER_HEIGHT_M if is_word else _SIGN_HEIGHT_M) / motion.height
        motion.grow_by(self.speed_mps / distance_m)
        motion.vx = motion.growth * (motion.x - size[0] / 2) + focal_px * math.radians(self.yaw_rate_dps)
        motion.vy = motion.growth * (motion.y - size[1] / 2)
