"""How far off a word or a sign is: its true height over its apparent one.

Three estimates of the true height are weighed: a standard sign's; how the thing grows as the vehicle closes in,
which holds in any bend; and how its bearing swings, which is the sharper close by, but is misled by a bend.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from edge_app.geometry import Box
from edge_app.locating.lens import Sight
from edge_app.picture import Size

_STANDARD_KINDS = frozenset(
    {"speed_limit", "speed_limit_end", "stop", "yield", "no_entry"}
    | {"height_limit", "width_limit", "length_limit", "weight_limit"}
)
_STANDARD_WIDTHS = (0.6, 1.3)
"""In heights. Any other shape is a board, or a part of the sign."""
_EDGE_PX = 1.0
_SIZE_ERROR, _SIZE_ERROR_PX = 0.03, 0.6
"""Of a box's height. It changes slowly, so more frames do not average it away."""
_BEARING_ERROR, _AIM_ERROR = math.radians(0.3), math.radians(2.0)
"""Of a box's middle, and of the camera against the way that the vehicle goes."""
_UNKNOWN_BEND, _UNTOLD_BEND = 1 / 400, 1 / 3000
"""In radians a metre: how a road usually bends, and how much of that a yaw rate misses."""
_MOST_DISSENT = 2.5
_LEAST_ERROR = 0.06
"""Of a distance, for the speed's own error and the box of the moment."""
_MOST_ERROR = 0.4
_TALLEST_M, _MOST_PRIORS = 8.0, 3.0
"""What seems taller hardly grows, because it is driving along with us."""
_RESHAPED = 1.25
"""A box whose shape jumps by this factor has gained or lost a word."""
_LEAST_STEP_M = 0.01
"""Between two samples, for each of its own heights that the thing is away."""


class Height(NamedTuple):
    """`error` is one standard deviation, as a share of the height."""

    metres: float
    error: float


STANDARD_HEIGHT = Height(0.75, 0.25)
"""Discs and octagons are 0.6 m in a town and 0.9 m on a fast road; North America's usual limit is 30 inches."""


def standard_height(kind: str, box: Box) -> Height | None:
    is_standard = kind in _STANDARD_KINDS and _STANDARD_WIDTHS[0] * box[3] < box[2] < _STANDARD_WIDTHS[1] * box[3]
    return STANDARD_HEIGHT if is_standard else None


def is_whole(box: Box, size: Size) -> bool:
    """Whether the picture's edge cuts nothing off."""
    x, y, width, height = box
    return _EDGE_PX < x < x + width < size[0] - _EDGE_PX and _EDGE_PX < y < y + height < size[1] - _EDGE_PX


def made_whole(box: Box, last_whole: Box, size: Size) -> Box:
    """A box that is leaving by the side of the picture, at the shape that it had."""
    x, y, width, height = box
    hidden_px = max(height * last_whole[2] / last_whole[3] - width, 0.0)
    if x <= _EDGE_PX:
        return x - hidden_px, y, width + hidden_px, height
    return (x, y, width + hidden_px, height) if x + width >= size[0] - _EDGE_PX else box


class Step(NamedTuple):
    """The vehicle's move since the last frame. `turn` is in radians to the left, and None without a yaw rate."""

    metres: float
    turn: float | None


class _Estimate(NamedTuple):
    """Of one over the height, in which the errors are even. Sums of these are weighted means."""

    precision: float
    evidence: float

    @classmethod
    def of(cls, per_metre: float, error: float) -> _Estimate:
        return cls(error**-2, per_metre * error**-2)

    def joined(self, other: _Estimate) -> _Estimate:
        return _Estimate(self.precision + other.precision, self.evidence + other.evidence)

    def agrees_with(self, other: _Estimate) -> bool:
        gap = self.evidence / self.precision - other.evidence / other.precision
        return gap**2 < _MOST_DISSENT**2 * (1 / self.precision + 1 / other.precision)


class _Growth:
    """A weighted straight line through: metres closed in, and distance in the thing's own heights."""

    def __init__(self) -> None:
        self._weight = self._closed = self._heights = self._closed_spread = self._joint_spread = 0.0

    def add(self, closed_m: float, heights: float, step_m: float) -> None:
        weight = step_m / heights**3  # near boxes are the surest, and standing still adds nothing
        self._weight += weight
        from_mean = closed_m - self._closed
        self._closed += from_mean * weight / self._weight
        self._heights += (heights - self._heights) * weight / self._weight
        self._closed_spread += weight * from_mean * (closed_m - self._closed)
        self._joint_spread += weight * from_mean * (heights - self._heights)

    def estimate(self, height_px: float) -> _Estimate:
        scatter = self._weight * self._heights**2 * (_SIZE_ERROR**2 + (_SIZE_ERROR_PX / height_px) ** 2)
        return _Estimate(self._closed_spread / scatter, -self._joint_spread / scatter)


class _Swing:
    """Weighted sums of how far the bearing has swung, and of how far it would have for a thing 1 m high."""

    def __init__(self) -> None:
        self._swung = self._expected = self._bend_error = self._aim_error = self._weight = 0.0

    def add(self, step: Step, bearing: float, swung: float, heights: float) -> None:
        weight = self._weight = heights**-3
        self._swung += weight * (swung + (step.turn or 0.0))
        self._expected += weight * step.metres * math.sin(bearing) / heights
        self._aim_error += weight * step.metres * _AIM_ERROR / heights
        self._bend_error += weight * step.metres * (_UNKNOWN_BEND if step.turn is None else _UNTOLD_BEND)

    def estimate(self) -> _Estimate | None:
        if self._swung * self._expected <= 0:
            return None
        per_metre = self._swung / self._expected
        error = math.hypot(self._weight * _BEARING_ERROR, self._bend_error, per_metre * self._aim_error)
        return _Estimate.of(per_metre, error / abs(self._expected))


class Rangefinder:
    """Follows one track. `distance_m` is over the ground, and None while it is unknown."""

    def __init__(self) -> None:
        self.distance_m: float | None = None
        self.error_m = self.bearing = 0.0
        self.last_whole: Box | None = None
        self._closed_m = 0.0
        self._begin(None)

    def see(self, box: Box, sight: Sight, step: Step | None, standard: Height | None) -> None:
        """A whole box."""
        bearing, heights, before = sight[0], 1 / sight[1], self.bearing
        self.coast(bearing, step)
        if self.last_whole and self._is_reshaped(self.last_whole, box):
            self._begin(Height(self.distance_m / heights, self.error_m / self.distance_m) if self.distance_m else None)
        elif step:
            self._swing.add(step, (bearing + before) / 2, bearing - before, heights)
        elif self._sampled_m is not None:
            self._begin(self._height)
        self.last_whole = box
        self._sample(heights, box[3], self._prior or standard)
        height = self._height
        self.distance_m = height.metres * heights if height else None
        self.error_m = height.error * height.metres * heights if height else 0.0

    def coast(self, bearing: float, step: Step | None) -> None:
        """In place of `see`, for a box whose size says nothing."""
        closed_m = step.metres * math.cos((bearing + self.bearing) / 2) if step else 0.0
        self.bearing, self._closed_m = bearing, self._closed_m + closed_m
        left_m = (self.distance_m or 0.0) - closed_m
        self.distance_m = left_m if step and self.distance_m and left_m > 0 else None

    def _begin(self, prior: Height | None) -> None:
        self._prior = self._height = prior
        self._growth, self._swing, self._closed_m = _Growth(), _Swing(), 0.0
        self._sampled_m: float | None = None

    def _sample(self, heights: float, height_px: float, prior: Height | None) -> None:
        least_step_m = _LEAST_STEP_M * heights
        step_m = abs(self._closed_m - (self._sampled_m or 0.0))
        if step_m >= least_step_m:
            self._growth.add(self._closed_m, heights, step_m)
            self._sampled_m, self._height = self._closed_m, self._best_height(height_px, prior)
        elif self._sampled_m is None:
            self._height = prior

    def _best_height(self, height_px: float, prior: Height | None) -> Height | None:
        estimate, swing = self._growth.estimate(height_px), self._swing.estimate()
        if prior:
            estimate = estimate.joined(_Estimate.of(1 / prior.metres, prior.error / prior.metres))
        if estimate.precision <= 0:
            return None
        if swing and swing.agrees_with(estimate):  # in a corner it does not
            estimate = estimate.joined(swing)
        tallest_m = _MOST_PRIORS * prior.metres if prior else _TALLEST_M
        if estimate.evidence * tallest_m <= estimate.precision:
            return None
        error = math.hypot(math.sqrt(estimate.precision) / estimate.evidence, _LEAST_ERROR)
        return Height(estimate.precision / estimate.evidence, error) if error <= _MOST_ERROR else None

    @staticmethod
    def _is_reshaped(before: Box, box: Box) -> bool:
        """Coming nearer changes the width as much as the height."""
        return not 1 / _RESHAPED < (box[3] * before[2]) / (box[2] * before[3]) < _RESHAPED
