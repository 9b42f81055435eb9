"""Which stage limits a trial, why, and what would help."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from edge_app.messages import Times
from edge_app.stages import table

_ADVICE = {
    "camera": "use a smaller picture, or decode in hardware through GStreamer",
    "roi": "lower budget.roi_pixels, or give roi the GPU",
    "tracker": "lower budget.particles or budget.max_regions",
    "publisher": "give placement.every_frame cores of its own",
}
_USUAL_ADVICE = "lower budget.max_regions"
_WAITING_ADVICE = "stop other programs, or give placement.every_frame cores of its own"
_MEMORY_ADVICE = "use a smaller picture, lower budget.roi_pixels, or raise budget.memory_mb"
_FEW_FRAMES_ADVICE = "lower budget.key_interval_ms, stop other programs, or use a faster camera"


class StageFigures(Struct, frozen=True):
    """`cpu` is in cores."""

    times: Times
    cpu: float
    pss_mb: float
    budget_ms: float | None = None

    @property
    def share(self) -> float:
        """Of its budget, at the 99th percentile."""
        return self.times.p99_ms / self.budget_ms if self.budget_ms else 0.0


class Bottleneck(NamedTuple):
    stage: str
    reason: str
    advice: str


def by_memory(stages: Mapping[str, StageFigures]) -> Bottleneck:
    name = max(stages, key=lambda name: stages[name].pss_mb)
    return Bottleneck(name, f"it holds the most memory, {stages[name].pss_mb:,.0f} MB", _MEMORY_ADVICE)


def by_time(stages: Mapping[str, StageFigures], frames_are_late: bool, searches_are_few: bool) -> Bottleneck:
    """Of the stages that could have caused the miss, or of all if there was none, the nearest to its budget."""
    role = "every_frame" if frames_are_late else "detection" if searches_are_few else None
    suspects = {
        spec.name: stages[spec.name] for spec in table.STAGES if spec.name in stages and role in (None, spec.role)
    }
    name = max(suspects, key=lambda name: (suspects[name].share, suspects[name].times.p99_ms))
    stage, advice = suspects[name], _ADVICE.get(name, _USUAL_ADVICE)
    if not stage.budget_ms:
        return Bottleneck(name, f"it is the slowest, at {stage.times.p99_ms:,.1f} ms when slow", advice)
    margin = f"leaving {1 - stage.share:.0%}" if stage.share <= 1 else f"{stage.share - 1:,.0%} over"
    reason = f"when slow it takes {stage.times.p99_ms:,.1f} ms of its {stage.budget_ms:g} ms, {margin}"
    if role is None:
        return Bottleneck(name, f"{reason}; every other stage has more to spare", advice)
    if sum(each.share for each in suspects.values()) > 1:
        return Bottleneck(name, reason if stage.share > 1 else f"{reason}, which the other stages overrun", advice)
    fits = f"{reason}; the work fits the budget"
    if frames_are_late:
        return Bottleneck(name, f"{fits}, so late frames waited for a free core", _WAITING_ADVICE)
    return Bottleneck(name, f"{fits}, so it was given too few frames", _FEW_FRAMES_ADVICE)
