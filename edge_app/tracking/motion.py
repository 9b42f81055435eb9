"""How a thing beside the road moves in the picture: it grows, and speeds up towards the edge."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edge_app.geometry import Box, around, centre

_GROWTH_RANGE = (-1.0, 5.0)
_LEAST_SPREAD, _UNKNOWN_SPREAD, _MOST_SPREAD = 0.1, 0.5, 0.8


@dataclass
class Motion:
    """Centre and size in pixels, velocity in pixels a second, and `growth` as 1 / seconds to contact."""

    x: float
    y: float
    width: float
    height: float
    vx: float = 0.0
    vy: float = 0.0
    growth: float = 0.0
    surprise: float = _UNKNOWN_SPREAD
    """How far recent predictions were out, in box heights."""
    steps: int = 0

    @classmethod
    def at(cls, box: Box) -> Motion:
        return cls(*centre(box), box[2], box[3])

    @property
    def box(self) -> Box:
        return around(self.x, self.y, self.width, self.height)

    @property
    def spread(self) -> float:
        """Camera shake moves everything by a pixel or two, which is a lot for a small word."""
        return min(_LEAST_SPREAD + self.surprise + 1.2 / self.height, _MOST_SPREAD)

    def move_with(self, other: Motion) -> None:
        """Start with the motion of a neighbour on the same panel."""
        self.vx, self.vy = other.vx + other.growth * (self.x - other.x), other.vy + other.growth * (self.y - other.y)
        self.growth, self.surprise, self.steps = other.growth, other.surprise + 0.1, min(other.steps, 2)

    def predict(self, seconds: float) -> None:
        nearer = 1 / (1 - min(self.growth * seconds, 0.3))
        self.x += self.vx * seconds * nearer
        self.y += self.vy * seconds * nearer
        self.width *= nearer
        self.height *= nearer
        self.vx *= nearer**2
        self.vy *= nearer**2
        self.grow_by(self.growth * (nearer - 1))

    def measure(self, offset: Sequence[float], seconds: float) -> None:
        """Take in a particle filter's mean offset: x and y in pixels, then the logs of width and height."""
        dx, dy, zoom = offset[0], offset[1], (offset[2] + offset[3]) / 2
        self.steps += 1
        gain = max(1 / self.steps, 0.4)
        self.x += dx
        self.y += dy
        seconds = max(seconds, 0.015)  # a network camera delivers frames in bursts
        self.vx += gain * dx / seconds
        self.vy += gain * dy / seconds
        self.width *= math.exp(0.5 * zoom + 0.2 * (offset[2] - zoom))
        self.height *= math.exp(0.5 * zoom + 0.2 * (offset[3] - zoom))
        self.grow_by(0.06 * zoom / max(seconds, 0.03))
        self.surprise += 0.45 * (math.hypot(dx, dy) / self.height - self.surprise)

    def fuse(self, then: Box, detected: Box, trust: float, seconds: float) -> None:
        """Move towards a detection by its difference from where this track was `seconds` after the last one."""
        (was_x, was_y), (x, y) = centre(then), centre(detected)
        self.x += trust * (x - was_x)
        self.y += trust * (y - was_y)
        wider, taller = math.log(detected[2] / then[2]), math.log(detected[3] / then[3])
        self.width *= math.exp(trust * wider)
        self.height *= math.exp(trust * taller)
        # Only what width and height agree on is growth; the rest is the detector's framing.
        agreed = min(wider, taller, key=abs) if wider * taller > 0 else 0.0
        self.grow_by(0.3 * min(max(agreed, -0.2), 0.2) / max(seconds, 0.15))

    def grow_by(self, change: float) -> None:
        self.growth = min(max(self.growth + change, _GROWTH_RANGE[0]), _GROWTH_RANGE[1])
