"""What has been measured of one track."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from edge_app.geometry import Box
from edge_app.locating.lens import Sight
from edge_app.locating.ranging import Rangefinder, Step, is_whole, made_whole, standard_height
from edge_app.locating.route import Reckoning
from edge_app.messages import Side
from edge_app.picture import Size

_OVERHEAD_M, _WIDEST_GANTRY_M = 3.0, 9.0
"""A lower edge this far above the camera, and no further than this to one side, hangs over the road."""
_APPROACH_DISTANCES = 2.0
"""The stretch of road that a distance mostly rests on, in multiples of that distance."""
_APPROACH_STEP_M = 1.0


class Moment(NamedTuple):
    """A frame. Its boxes are either measured or predicted."""

    time_ns: int
    reckoning: Reckoning | None
    has_yaw_rate: bool
    size: Size
    is_measured: bool


class Measurement(NamedTuple):
    """The distance takes its scale from the way driven between `earlier` and `reckoning`."""

    earlier: Reckoning
    reckoning: Reckoning
    sight: Sight
    distance_m: float
    error_m: float
    width_m: float

    @property
    def side(self) -> Side:
        bearing, _, clearance = self.sight
        is_over_the_road = abs(math.sin(bearing)) * self.distance_m < _WIDEST_GANTRY_M
        if is_over_the_road and clearance * self.distance_m > _OVERHEAD_M:
            return "overhead"
        return "left" if bearing > 0 else "right"


class Target:
    """A sign's has the `id` of its events, and the last `measurement` from a whole box."""

    def __init__(self, time_ns: int) -> None:
        self.finder = Rangefinder()
        self.first_ns = self.last_ns = time_ns
        self.id: int | None = None
        self.measurement: Measurement | None = None
        self._reckoning: Reckoning | None = None
        self._approach: deque[Reckoning] = deque()

    def outline(self, box: Box, size: Size) -> Box:
        """With any part that has left the picture."""
        last_whole = self.finder.last_whole
        return made_whole(box, last_whole, size) if last_whole and not is_whole(box, size) else box

    def see(self, box: Box, kind: str | None, sight: Sight, moment: Moment) -> None:
        """A word has no `kind`."""
        (bearing, apparent_height, _), (self.last_ns, now, has_yaw_rate, size, is_measured) = sight, moment
        before, self._reckoning, step = self._reckoning, now, None
        if now and before:
            step = Step(now.metres - before.metres, now.heading - before.heading if has_yaw_rate else None)
        if (step and not is_measured) or apparent_height <= 0 or not is_whole(box, size):
            self.finder.coast(bearing, step)
            return
        self.finder.see(box, sight, step, standard_height(kind, box) if kind else None)
        if kind and now and (distance_m := self.finder.distance_m):
            earlier, width_m = self._earlier(now, distance_m), distance_m * apparent_height * box[2] / box[3]
            self.measurement = Measurement(earlier, now, sight, distance_m, self.finder.error_m, width_m)

    def _earlier(self, now: Reckoning, distance_m: float) -> Reckoning:
        approach = self._approach
        if not approach or now.metres - approach[-1].metres >= _APPROACH_STEP_M:
            approach.append(now)
        while len(approach) > 1 and now.metres - approach[0].metres > _APPROACH_DISTANCES * distance_m:
            approach.popleft()
        return approach[0]
