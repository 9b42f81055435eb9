"""What to give up under load, in what order, and when to take it back."""

from __future__ import annotations

from collections import deque

from msgspec.structs import replace

from edge_app.config import BudgetConfig

FEWER_PARTICLES = "fewer_particles"
SHED_ORDER = ("fewer_regions", "smaller_roi_input", FEWER_PARTICLES, "fewer_key_frames")
"""Level n gives up the first n. The budget can hold until the last."""
_MOST_UNTRACKED = 0.1
_MOST_DETECTION_LAG_NS = 270_000_000
_CALM_REVIEWS, _MOST_CALM_REVIEWS = 3, 24
"""Good seconds before a level is taken back. Each relapse doubles them, so that a slow board does not keep trying."""
_RECENT_FRAMES, _MOST_RECENT_UNTRACKED = 12, 2
"""More than this is answered at once, as a second of it would cost a third of a minute's allowance."""
_QUICK_LEVELS = len(SHED_ORDER) - 1
_MOST_UNEXAMINED_FRAMES = 10
_SLOW_CAMERA_FPS = 10
"""Lag is seen only when a frame comes, so at this rate or less the time between frames is allowed for."""


def at_level(budget: BudgetConfig, level: int) -> BudgetConfig:
    cuts = (
        {"max_regions": max(budget.max_regions // 3, 1)},
        {"roi_pixels": budget.roi_pixels // 2},
        {"particles": max(budget.particles // 2, 16), "max_regions": max(budget.max_regions // 8, 1)},
        {"key_interval_ms": 2 * budget.key_interval_ms},
    )
    return replace(budget, **{key: value for cut in cuts[:level] for key, value in cut.items()})


class LoadGovernor:
    """Raises the level after a bad second, and lowers it after a few good ones."""

    def __init__(self) -> None:
        self.level = 0
        self._frames = self._untracked = self._unexamined = self._calm = 0
        self._lags_ns: list[int] = []
        self._recent: deque[bool] = deque(maxlen=_RECENT_FRAMES)
        self._all_running = self._has_eased = False
        self._patience = _CALM_REVIEWS

    def frame_answered(self, tracked: bool) -> None:
        self._frames += 1
        self._unexamined += 1
        self._untracked += not tracked
        self._recent.append(tracked)
        is_slow_not_dead = self._all_running and any(self._recent) and len(self._recent) > _RECENT_FRAMES // 2
        if is_slow_not_dead and self._recent.count(False) > _MOST_RECENT_UNTRACKED and self.level < _QUICK_LEVELS:
            self._raise_level()
            self._untracked = 0

    def _raise_level(self) -> None:
        self._patience = min(2 * self._patience, _MOST_CALM_REVIEWS) if self._has_eased else self._patience
        self.level, self._calm, self._has_eased = min(self.level + 1, len(SHED_ORDER)), 0, False
        self._recent.clear()

    def key_frame_examined(self, lag_ns: int) -> None:
        self._lags_ns.append(lag_ns)
        self._unexamined = 0

    def _is_lagging(self) -> bool:
        if not self._frames:
            return False
        if not self._lags_ns:
            return self._unexamined > _MOST_UNEXAMINED_FRAMES
        frame_gap_ns = 1e9 / self._frames if self._frames <= _SLOW_CAMERA_FPS else 0
        late = sum(lag_ns > _MOST_DETECTION_LAG_NS + frame_gap_ns for lag_ns in self._lags_ns)
        return 2 * late >= len(self._lags_ns)

    def review(self, all_running: bool) -> None:
        """Called each second. A dead stage is not load, and shedding would not cure it."""
        strained = all_running and (self._is_lagging() or self._untracked > max(_MOST_UNTRACKED * self._frames, 2))
        self._calm, self._all_running = self._calm + 1, all_running
        if strained:
            self._raise_level()
        elif self._calm >= self._patience and self.level:
            self.level, self._has_eased = self.level - 1, True
        elif self._calm >= _MOST_CALM_REVIEWS:
            self._patience, self._has_eased = _CALM_REVIEWS, False
        self._frames, self._untracked, self._lags_ns = 0, 0, []
