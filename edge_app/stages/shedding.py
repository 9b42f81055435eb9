"""What to give up under load, in what order, and when to take it back."""

from __future__ import annotations

from collections import deque

from msgspec.structs import replace

from edge_app.config import BudgetConfig

FEWER_PARTICLES = "fewer_particles"
SHED_ORDER = ("fewer_regions", "smaller_roi_input", FEWER_PARTICLES, "fewer_key_frames")
"""Level n gives up the first n. The budget can hold until the last."""
_LAST_RESORT = len(SHED_ORDER)
_MOST_UNTRACKED, _MOST_UNTRACKED_FOR_THE_LAST_RESORT = 0.1, 0.5
"""Fewer key frames do little for the tracker, and cost signs."""
_MOST_DETECTION_LAG_NS = 300_000_000
_CALM_REVIEWS, _MOST_CALM_REVIEWS, _RELAPSE_FACTOR = 3, 48, 4
"""Good seconds before a level is taken back. A relapse multiplies them, so that a slow board does not keep trying."""
_RECENT_FRAMES, _MOST_RECENT_UNTRACKED = 12, 2
"""More than this does not wait for the next review."""
_MOST_UNEXAMINED_FRAMES = 12
_SLOW_CAMERA_FPS = 10
"""Lag is seen only when a frame comes, so at this rate or less the time between frames is allowed for."""


def at_level(budget: BudgetConfig, level: int) -> BudgetConfig:
    cuts = (
        {"max_regions": max(budget.max_regions // 3, 1)},
        {"roi_pixels": budget.roi_pixels // 2},
        {"particles": max(budget.particles // 2, 16), "max_regions": max(budget.max_regions // 10, 1)},
        {"key_interval_ms": 2 * budget.key_interval_ms},
    )
    return replace(budget, **{key: value for cut in cuts[:level] for key, value in cut.items()})


class LoadGovernor:
    """Raises the level after a few bad frames or a bad second, and lowers it after some good seconds."""

    def __init__(self) -> None:
        self.level = self._reviewed_level = 0
        self._frames = self._untracked = self._unexamined = self._calm = 0
        self._lags_ns: list[int] = []
        self._recent: deque[bool] = deque(maxlen=_RECENT_FRAMES)
        self._all_running, self._has_eased = True, False
        self._patience = _CALM_REVIEWS

    def frame_answered(self, tracked: bool) -> None:
        self._frames += 1
        self._unexamined += 1
        self._untracked += not tracked
        self._recent.append(tracked)
        is_slow_not_dead = self._all_running and tracked
        if is_slow_not_dead and self._recent.count(False) > _MOST_RECENT_UNTRACKED and self.level + 1 < _LAST_RESORT:
            self._raise_level()

    def key_frame_examined(self, lag_ns: int) -> None:
        self._lags_ns.append(lag_ns)
        self._unexamined = 0

    def review(self, all_running: bool) -> None:
        """Called each second. A dead stage is not load, and shedding would not cure it."""
        self._calm, self._all_running = self._calm + 1, all_running
        has_had_its_chance = self.level == self._reviewed_level
        if all_running and has_had_its_chance and self._is_strained():
            self._raise_level()
        elif self.level == _LAST_RESORT and self._calm >= _CALM_REVIEWS:
            self.level, self._calm = self.level - 1, 0
        elif self._untracked > 1 and self.level < _LAST_RESORT and all_running:
            self._calm = 0
        elif self.level and self._calm >= self._patience:
            self.level, self._has_eased = self.level - 1, True
        elif self._calm >= _MOST_CALM_REVIEWS:
            self._patience, self._has_eased = _CALM_REVIEWS, False
        self._frames, self._untracked, self._lags_ns, self._reviewed_level = 0, 0, [], self.level

    def _raise_level(self) -> None:
        if self._has_eased:
            self._patience = min(_RELAPSE_FACTOR * self._patience, _MOST_CALM_REVIEWS)
        self.level, self._calm, self._has_eased = min(self.level + 1, _LAST_RESORT), 0, False
        self._recent.clear()

    def _is_strained(self) -> bool:
        bearable = _MOST_UNTRACKED if self.level + 1 < _LAST_RESORT else _MOST_UNTRACKED_FOR_THE_LAST_RESORT
        return self._is_lagging() or self._untracked > max(bearable * self._frames, _MOST_RECENT_UNTRACKED)

    def _is_lagging(self) -> bool:
        if not self._frames:
            return False
        if not self._lags_ns:
            return self._unexamined > _MOST_UNEXAMINED_FRAMES
        frame_gap_ns = 1e9 / self._frames if self._frames <= _SLOW_CAMERA_FPS else 0
        late = sum(lag_ns > _MOST_DETECTION_LAG_NS + frame_gap_ns for lag_ns in self._lags_ns)
        return 2 * late >= len(self._lags_ns)
