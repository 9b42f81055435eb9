"""How a sign has moved through the picture, and so whether it stands by our road."""

from __future__ import annotations

import math
import statistics
from typing import Literal, NamedTuple

from edge_app.geometry import Box, centre
from edge_app.picture import Size

Standing = Literal["ours", "unsure", "not_ours"]
_PANEL_ASPECT = 0.8
"""A sign seen from the side is narrower, but no lower."""
_MOST_LOOKS = 24
_SIZE_NOISE = 0.02
_APPROACH_GROWTH, _APPROACH_ERRORS = 0.15, 3.5
"""In the log of its size, and in standard errors of that."""
_PLAIN_GROWTH = 0.35
"""Two looks this much larger than the first two need no fit, which loose boxes can spoil."""
_TIMING_GROWTH = 1.25
"""Two sizes this far apart give the time to contact within about a tenth."""
_UNKNOWN_CONTACT_S, _LONGEST_CONTACT_S = 1.0, 20.0
_OUR_VERGE_SIZES, _ANOTHER_ROAD_SIZES = 13.0, 22.0
"""To the side, in the sign's own size: 10 m and 16 m for a 75 cm disc."""
_TIME_TO_MOVE_NS, _MOVED_SIZES = 250_000_000, 0.6
_MOVING_SCENE = 0.3
_KEEPS_PACE, _LAGS_THE_SCENE = 0.15, 0.4
"""A sign's growth against the scene's. By the time it is passed, one by the road has outgrown nearly everything."""
MAY_BE_ON_A_VEHICLE, ON_A_VEHICLE = 0.6, 0.8
"""The face net's mean belief. A sign in front of a wall or a large board can reach a half."""


class Sample(NamedTuple):
    time_ns: int
    size_px: float
    place: tuple[float, float]


class Course:
    def __init__(self) -> None:
        self._looks: list[Sample] = []
        self.is_approaching = False
        self.largest_px = 0.0
        self._scene_growth: tuple[float, float] | None = None
        self._scene_ns = -1

    def add(self, box: Box, time_ns: int) -> None:
        if self._looks and time_ns <= self._looks[-1].time_ns:
            return
        self._looks.append(Sample(time_ns, max(box[2], _PANEL_ASPECT * box[3]), centre(box)))
        self.largest_px = max(self.largest_px, self._looks[-1].size_px)
        if len(self._looks) > _MOST_LOOKS:  # thinned, not cut, so that a crawl still shows its growth
            del self._looks[1:-4:2]
        self.is_approaching = self.is_approaching or self._has_surely_grown()

    def compare_with(self, scene_growth: float) -> None:
        """Notes how far the scenery had grown, if there has been a look since the last call."""
        if self._scene_ns != self._looks[-1].time_ns:
            self._scene_ns = self._looks[-1].time_ns
            self._scene_growth = self._scene_growth[0] if self._scene_growth else scene_growth, scene_growth

    @property
    def pace(self) -> float | None:
        """Its growth against the scenery's while it was watched. None if the scenery has hardly moved."""
        first, last = self._scene_growth or (0.0, 0.0)
        return self.growth / (last - first) if last - first > _MOVING_SCENE else None

    @property
    def keeps_its_distance(self) -> bool:
        """As the vehicle ahead does, or a caption on the picture."""
        return self.pace is not None and self.pace < _KEEPS_PACE and not self.is_approaching

    @property
    def is_standing_still(self) -> bool:
        """Watched for a while, it has neither grown nor moved, so it is not being passed."""
        first, last = self._looks[0], self._looks[-1]
        has_moved = math.dist(first.place, last.place) > _MOVED_SIZES * last.size_px
        return self.watched_ns > _TIME_TO_MOVE_NS and not (self.is_approaching or has_moved)

    @property
    def watched_ns(self) -> int:
        return self._looks[-1].time_ns - self._looks[0].time_ns

    @property
    def growth(self) -> float:
        """In the log of its size."""
        return math.log(self.largest_px / self._looks[0].size_px)

    @property
    def pass_ns(self) -> int:
        last = max(self._looks, key=lambda look: look.size_px)
        smaller = (look for look in reversed(self._looks) if look.size_px * _TIMING_GROWTH < last.size_px)
        before = next((look for look in smaller if look.time_ns < last.time_ns), self._looks[0])
        if before is last:
            return self._looks[-1].time_ns + int(_UNKNOWN_CONTACT_S * 1e9)
        contact_ns = (last.time_ns - before.time_ns) * before.size_px / (last.size_px - before.size_px)
        return last.time_ns + int(min(contact_ns, _LONGEST_CONTACT_S * 1e9))

    def offset(self, frame: Size) -> tuple[float, float]:
        """From the picture's centre, in the sign's own size, where it was largest."""
        _, size_px, (x, y) = max(self._looks, key=lambda look: look.size_px)
        return (x - frame[0] / 2) / size_px, (y - frame[1] / 2) / size_px

    def standing(self, frame: Size, on_a_vehicle: float) -> Standing:
        aside = abs(self.offset(frame)[0])
        if on_a_vehicle > ON_A_VEHICLE or self.keeps_its_distance or aside > _ANOTHER_ROAD_SIZES:
            return "not_ours"
        lags_the_scene = self.pace is not None and self.pace < _LAGS_THE_SCENE
        may_be_moving = on_a_vehicle > MAY_BE_ON_A_VEHICLE or lags_the_scene or not self.is_approaching
        return "unsure" if may_be_moving or aside > _OUR_VERGE_SIZES else "ours"

    def _has_surely_grown(self) -> bool:
        sizes = [math.log(look.size_px) for look in self._looks]
        if len(sizes) < 3 or sizes[-1] - min(sizes) < _APPROACH_GROWTH / 2:  # the second is most, and saves the fit
            return sizes[-1] - sizes[0] > 2 * _APPROACH_GROWTH
        if min(sizes[-2:]) - max(sizes[:2]) > _PLAIN_GROWTH:
            return True
        times = [(look.time_ns - self._looks[0].time_ns) / 1e9 for look in self._looks]
        rate, start = statistics.linear_regression(times, sizes)
        residuals = [size - start - rate * time for time, size in zip(times, sizes, strict=True)]
        scatter = max(math.hypot(*residuals) / math.sqrt(len(times) - 2), _SIZE_NOISE)
        error = scatter / (math.dist(times, [statistics.fmean(times)] * len(times)))
        return rate > _APPROACH_ERRORS * error and rate * times[-1] > _APPROACH_GROWTH
