"""A trial's figures, and whether they hold the budget."""

from __future__ import annotations

from msgspec import Struct

from edge_app.camera_address import shown
from edge_app.messages import Times
from edge_app.profiling.bottleneck import StageFigures, by_memory, by_time
from edge_app.profiling.plan import Plan
from edge_app.profiling.trial import Observations
from edge_app.runtime.stopwatch import summarise
from edge_app.stages.budget import budget_ms_of

LEAST_IN_TIME, LEAST_TRACKED, LEAST_KEY_FRAMES_PER_S = 0.995, 0.95, 5.0


class SensorFigures(Struct, frozen=True):
    max_temperature_c: float | None
    max_power_w: float | None
    throttled: bool


class Verdict(Struct, frozen=True):
    """`holds` is for time and memory together."""

    hw: str | None
    source: str
    estimate: bool
    estimate_note: str | None
    budget_ms: float
    holds: bool
    holds_time: bool
    misses: list[str]
    bottleneck: str
    bottleneck_reason: str
    advice: str
    frames: int
    in_time: float
    tracked: float
    key_frames_per_s: float
    latency: Times
    time_to_confirm: Times | None
    limits: list[int]
    pss_mb: float
    memory_cap_mb: int
    cores: int
    stages: dict[str, StageFigures]
    shed_level: int
    shed: dict[str, int]
    degraded: list[str]
    board: SensorFigures | None


def latencies_ms(seen: Observations) -> list[float]:
    return [(arrived_ns - frame.capture_ns) / 1e6 for arrived_ns, frame in seen.frames]


def _stages(seen: Observations) -> dict[str, StageFigures]:
    first, last = seen.usage[0], seen.usage[-1]
    return {
        name: StageFigures(
            summarise(duration_ns / 1e6 for _, duration_ns in seen.spans.get(name, ())),
            round(max(cpu_s - first.cpu_s.get(name, 0), 0) * 1e9 / (last.time_ns - first.time_ns), 3),
            round(max(usage.pss_mb.get(name, 0) for usage in seen.usage), 1),
            budget_ms_of(name, seen.health[-1]),
        )
        for name, cpu_s in last.cpu_s.items()
    }


def _board(seen: Observations) -> SensorFigures:
    sensors = [usage.sensors for usage in seen.usage]
    return SensorFigures(
        max((s.temperature_c for s in sensors if s.temperature_c is not None), default=None),
        max((s.power_w for s in sensors if s.power_w is not None), default=None),
        sensors[-1].over_current_events > sensors[0].over_current_events or any(s.too_hot for s in sensors),
    )


def judge(plan: Plan, seen: Observations) -> Verdict:
    budget, frames, stages = plan.config.budget, [frame for _, frame in seen.frames], _stages(seen)
    expected, latencies = frames[-1].frame - frames[0].frame + 1, latencies_ms(seen)
    in_time = sum(latency <= budget.budget_ms for latency in latencies) / expected
    tracked = sum(frame.status == "tracked" for frame in frames) / expected
    key_rate = len({frame.examined for frame in frames} - {frames[0].examined}) / plan.seconds
    pss_mb = max(sum(usage.pss_mb.values()) for usage in seen.usage)
    are_in_time, are_tracked = in_time >= LEAST_IN_TIME, tracked >= LEAST_TRACKED
    searches_enough, fits = key_rate >= LEAST_KEY_FRAMES_PER_S, pss_mb <= budget.memory_mb
    checks = (
        (are_in_time, f"{in_time:.1%} of frames in time, under {LEAST_IN_TIME:.1%}"),
        (are_tracked, f"{tracked:.1%} of frames tracked, under {LEAST_TRACKED:.0%}"),
        (searches_enough, f"{key_rate:.1f} key frames a second, under {LEAST_KEY_FRAMES_PER_S:g}"),
        (fits, f"{pss_mb:.0f} MB of memory, over {budget.memory_mb}"),
    )
    holds_time = are_in_time and are_tracked and searches_enough
    if holds_time and not fits:
        bottleneck = by_memory(stages)
    else:
        bottleneck = by_time(
            stages, frames_are_late=not (are_in_time and are_tracked), searches_are_few=not searches_enough
        )
    confirmed = [(arrived_ns, sign) for arrived_ns, sign in seen.signs if sign.event == "confirmed"]
    return Verdict(
        hw=plan.config.hw,
        source=shown(plan.config.camera.source),
        estimate=plan.estimate is not None,
        estimate_note=plan.estimate,
        budget_ms=budget.budget_ms,
        holds=holds_time and fits,
        holds_time=holds_time,
        misses=[miss for passed, miss in checks if not passed],
        bottleneck=bottleneck.stage,
        bottleneck_reason=bottleneck.reason,
        advice=bottleneck.advice,
        frames=expected,
        in_time=round(in_time, 4),
        tracked=round(tracked, 4),
        key_frames_per_s=round(key_rate, 1),
        latency=summarise(latencies),
        time_to_confirm=summarise((at_ns - sign.first_seen_ns) / 1e6 for at_ns, sign in confirmed)
        if confirmed
        else None,
        limits=sorted({sign.value for _, sign in seen.signs if sign.kind == "speed_limit" and sign.value}),
        pss_mb=round(pss_mb, 1),
        memory_cap_mb=budget.memory_mb,
        cores=plan.cores,
        stages=stages,
        shed_level=max(health.shed_level for health in seen.health),
        shed={reason: count - seen.health[0].shed.get(reason, 0) for reason, count in seen.health[-1].shed.items()},
        degraded=seen.health[-1].degraded,
        board=_board(seen) if plan.machine.module else None,
    )
