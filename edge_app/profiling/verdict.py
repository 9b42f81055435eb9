"""A trial's figures, and whether they hold the budget."""

from __future__ import annotations

from msgspec import Struct

from edge_app.camera_address import shown
from edge_app.messages import Times
from edge_app.profiling.plan import Plan
from edge_app.profiling.trial import Observations
from edge_app.runtime.stopwatch import summarise
from edge_app.stages import table

LEAST_IN_TIME, LEAST_TRACKED, LEAST_KEY_FRAMES_PER_S = 0.995, 0.95, 5.0
_ADVICE = {
    "camera": "use a smaller picture, or decode in hardware through GStreamer",
    "roi": "lower budget.roi_pixels, or give roi the GPU",
    "tracker": "lower budget.particles or budget.max_regions",
    "publisher": "give placement.every_frame cores of its own",
}


class StageFigures(Struct, frozen=True):
    """`cpu` is in cores."""

    times: Times
    cpu: float
    pss_mb: float


class SensorFigures(Struct, frozen=True):
    max_temperature_c: float | None
    max_power_w: float | None
    throttled: bool


class Verdict(Struct, frozen=True):
    hw: str | None
    source: str
    estimate: bool
    estimate_note: str | None
    budget_ms: float
    holds: bool
    misses: list[str]
    bottleneck: str
    advice: str
    frames: int
    in_time: float
    tracked: float
    key_frames_per_s: float
    latency: Times
    time_to_confirm: Times | None
    limits: list[int]
    pss_mb: float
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
    checks = (
        (in_time >= LEAST_IN_TIME, f"{in_time:.1%} of frames in time, under {LEAST_IN_TIME:.1%}"),
        (tracked >= LEAST_TRACKED, f"{tracked:.1%} of frames tracked, under {LEAST_TRACKED:.0%}"),
        (key_rate >= LEAST_KEY_FRAMES_PER_S, f"{key_rate:.1f} key frames a second, under {LEAST_KEY_FRAMES_PER_S:g}"),
        (pss_mb <= budget.memory_mb, f"{pss_mb:.0f} MB of memory, over {budget.memory_mb}"),
    )
    # Late frames are down to the stages that each frame waits for; otherwise the busiest stage sets the pace.
    late = not (checks[0][0] and checks[1][0])
    suspects = [spec.name for spec in table.STAGES if spec.name in stages and (spec.role == "every_frame" or not late)]
    bottleneck = max(suspects, key=lambda name: stages[name].times.p99_ms if late else stages[name].cpu)
    confirmed = [(arrived_ns, sign) for arrived_ns, sign in seen.signs if sign.event == "confirmed"]
    return Verdict(
        hw=plan.config.hw,
        source=shown(plan.config.camera.source),
        estimate=plan.estimate is not None,
        estimate_note=plan.estimate,
        budget_ms=budget.budget_ms,
        holds=all(passed for passed, _ in checks),
        misses=[miss for passed, miss in checks if not passed],
        bottleneck=bottleneck,
        advice=_ADVICE.get(bottleneck, "lower budget.max_regions"),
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
        stages=stages,
        shed_level=max(health.shed_level for health in seen.health),
        shed={reason: count - seen.health[0].shed.get(reason, 0) for reason, count in seen.health[-1].shed.items()},
        degraded=seen.health[-1].degraded,
        board=_board(seen) if plan.machine.module else None,
    )
