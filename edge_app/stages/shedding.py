"""What to give up under load, in what order, and when to take it back."""

from __future__ import annotations

from msgspec.structs import replace

from edge_app.config import BudgetConfig

FEWER_PARTICLES = "fewer_particles"
SHED_ORDER = ("fewer_regions", "smaller_roi_input", FEWER_PARTICLES, "fewer_key_frames")
"""Level n gives up the first n. The budget can hold until the last."""
_MOST_UNTRACKED = 0.1
_MOST_DETECTION_LAG_NS = 200_000_000
_CALM_REVIEWS = 3
_MOST_UNEXAMINED_FRAMES = 10
_SLOW_CAMERA_FPS = 10
"""Lag is seen only when a frame comes, so at this rate or less the time between frames is allowed for."""


def at_level(budget: BudgetConfig, level: int) -> BudgetConfig:
    cuts = (
        {"max_regions": max(budget.max_regions // 3, 1)},
        {"roi_pixels": budget.roi_pixels // 2},
        {"particles": max(budget.particles // 2, 16)},
        {"key_interval_ms": 2 * budget.key_interval_ms},
    )
    return replace(budget, **{key: value for cut in cuts[:level] for key, value in cut.items()})


class LoadGovernor:
    """Raises the level after a bad second, and lowers it after a few good ones."""

    def __init__(self) -> None:
        self.level = 0
        self._frames = self._untracked = self._unexamined = self._calm = 0
        self._lags_ns: list[int] = []

    def frame_answered(self, tracked: bool) -> None:
        self._frames += 1
        self._unexamined += 1
        self._untracked += not tracked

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
        self._calm = 0 if strained else self._calm + 1
        if strained:
            self.level = min(self.level + 1, len(SHED_ORDER))
        elif self._calm >= _CALM_REVIEWS:
            self.level = max(self.level - 1, 0)
        self._frames, self._untracked, self._lags_ns = 0, 0, []
