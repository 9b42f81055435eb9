"""What to give up under load, in what order, and when to take it back."""

from __future__ import annotations

from msgspec.structs import replace

from edge_app.config import BudgetConfig

SHED_ORDER = ("fewer_regions", "fewer_key_frames", "smaller_roi_input", "fewer_particles")
"""Level n gives up the first n."""
_MOST_UNTRACKED = 0.1
_MOST_DETECTION_LAG_NS = 200_000_000
_CALM_REVIEWS = 3


def at_level(budget: BudgetConfig, level: int) -> BudgetConfig:
    cuts = (
        {"max_regions": max(budget.max_regions // 3, 1)},
        {"key_interval_ms": 2 * budget.key_interval_ms},
        {"roi_pixels": budget.roi_pixels // 2},
        {"particles": max(budget.particles // 2, 16)},
    )
    return replace(budget, **{key: value for cut in cuts[:level] for key, value in cut.items()})


class LoadGovernor:
    """Raises the level after a bad second, and lowers it after a few good ones."""

    def __init__(self) -> None:
        self.level = 0
        self._frames = self._untracked = self._calm = 0
        self._lags_ns: list[int] = []

    def frame_answered(self, tracked: bool) -> None:
        self._frames += 1
        self._untracked += not tracked

    def key_frame_examined(self, lag_ns: int) -> None:
        self._lags_ns.append(lag_ns)

    def review(self, all_running: bool) -> None:
        """Called each second. A dead stage is not load, and shedding would not cure it."""
        lagging = (
            2 * sum(lag > _MOST_DETECTION_LAG_NS for lag in self._lags_ns) >= len(self._lags_ns) and self._frames > 10
        )
        strained = all_running and (lagging or self._untracked > max(_MOST_UNTRACKED * self._frames, 2))
        self._calm = 0 if strained else self._calm + 1
        if strained:
            self.level = min(self.level + 1, len(SHED_ORDER))
        elif self._calm >= _CALM_REVIEWS:
            self.level = max(self.level - 1, 0)
        self._frames, self._untracked, self._lags_ns = 0, 0, []
