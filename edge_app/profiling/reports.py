"""A verdict as words, as one self-contained HTML page, and as a trace for Perfetto."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import msgspec

from edge_app.drawing.pages import render
from edge_app.messages import Times
from edge_app.profiling.bottleneck import StageFigures
from edge_app.profiling.trial import Observations
from edge_app.profiling.verdict import SensorFigures, Verdict, latencies_ms
from edge_app.stages import wording

STAGE_COLUMNS = ("stage", "median ms", "slow ms", "worst ms", "budget ms", "used", "cores", "MB")
_ROOM_ABOVE_A_PLOT = 1.1


class StageRow(NamedTuple):
    """Text for each of `STAGE_COLUMNS`, and then the share of its budget as a number."""

    name: str
    median: str
    slow: str
    worst: str
    budget: str
    used: str
    cores: str
    memory: str
    share: float


class Plot(NamedTuple):
    """Each point is the seconds into the trial, and milliseconds."""

    title: str
    points: list[tuple[float, float]]
    budget_ms: float | None

    @property
    def top_ms(self) -> int:
        return math.ceil(_ROOM_ABOVE_A_PLOT * max([self.budget_ms or 0.1, *(ms for _, ms in self.points)]))


def headline(verdict: Verdict) -> str:
    outcome = f"{verdict.hw} {'holds' if verdict.holds_time else 'misses'} its {verdict.budget_ms:g} ms budget"
    if verdict.pss_mb > verdict.memory_cap_mb:
        excess = f"needs {verdict.pss_mb:,.0f} MB of memory, over its cap of {verdict.memory_cap_mb:,} MB"
        outcome = f"{verdict.hw} {excess}; it keeps time" if verdict.holds_time else f"{outcome}, and {excess}"
    return f"Estimate: {outcome}" if verdict.estimate else outcome


def _spread(times: Times) -> str:
    return f"median {times.p50_ms:,.1f} ms, slow {times.p99_ms:,.1f} ms, worst {times.max_ms:,.1f} ms"


def _sensors(board: SensorFigures) -> str:
    readings = (board.max_temperature_c, "°C"), (board.max_power_w, "W")
    peaks = [f"up to {value:.1f} {unit}" for value, unit in readings if value is not None]
    return ", ".join([*peaks, "throttled" if board.throttled else "not throttled"])


def summary_rows(verdict: Verdict) -> list[tuple[str, str]]:
    rows = {
        "estimate": verdict.estimate_note,
        "missed": "; ".join(verdict.misses),
        "bottleneck": f"{verdict.bottleneck}: {verdict.bottleneck_reason}",
        "what would help": None if verdict.holds else verdict.advice,
        "source": verdict.source,
        "frames": f"{verdict.frames:,}: {verdict.in_time:.1%} in time, {verdict.tracked:.1%} tracked",
        "key frames": f"{verdict.key_frames_per_s} searched each second",
        "camera to subscriber": _spread(verdict.latency),
        "time to confirm a sign": _spread(verdict.time_to_confirm) if verdict.time_to_confirm else "no sign passed",
        "processor": f"{sum(stage.cpu for stage in verdict.stages.values()):.2f} of {verdict.cores} cores",
        "memory": f"{verdict.pss_mb:,.0f} of {verdict.memory_cap_mb:,} MB",
        "load at its worst": wording.load(verdict.shed_level),
        "left out": wording.shed_work(verdict.shed),
        "degraded": "; ".join(verdict.degraded),
        "board": verdict.board and _sensors(verdict.board),
    }
    return [(label, text) for label, text in rows.items() if text]


def _stage_row(name: str, stage: StageFigures) -> StageRow:
    median, slow, worst = (f"{ms:,.1f}" if stage.times.max_ms else "" for ms in msgspec.structs.astuple(stage.times))
    budget, used = (f"{stage.budget_ms:g}", f"{stage.share:,.0%}") if stage.budget_ms else ("", "")
    return StageRow(name, median, slow, worst, budget, used, f"{stage.cpu:.2f}", f"{stage.pss_mb:,.0f}", stage.share)


def stage_rows(verdict: Verdict) -> list[StageRow]:
    return [_stage_row(name, stage) for name, stage in verdict.stages.items()]


def html_page(verdict: Verdict, seen: Observations) -> str:
    start_ns = seen.frames[0][1].capture_ns
    captured_s = [(frame.capture_ns - start_ns) / 1e9 for _, frame in seen.frames]
    plots = [Plot("camera to subscriber", list(zip(captured_s, latencies_ms(seen), strict=True)), verdict.budget_ms)]
    for name, spans in seen.spans.items():
        points = [((at_ns - start_ns) / 1e9, length_ns / 1e6) for at_ns, length_ns in spans]
        plots.append(Plot(name, points, verdict.stages[name].budget_ms if name in verdict.stages else None))
    return render(
        Path(__file__).with_name("report.html"),
        headline=headline(verdict),
        holds=verdict.holds,
        mark=" (estimate)" if verdict.estimate else "",
        summary=summary_rows(verdict),
        stages=stage_rows(verdict),
        plots=plots,
        seconds=max(at_s for plot in plots for at_s, _ in plot.points),
    )


def perfetto_trace(verdict: Verdict, seen: Observations) -> bytes:
    """Chrome's trace event format, with a process for each stage."""
    events: list[dict[str, object]] = []
    for pid, name in enumerate((*seen.spans, "subscriber"), start=1):
        events.append(
            {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name + " (estimate)" * verdict.estimate}}
        )
        events += [
            {"ph": "X", "name": name, "pid": pid, "tid": pid, "ts": at / 1e3, "dur": ns / 1e3}
            for at, ns in seen.spans.get(name, ())
        ]
    for (at_ns, _), ms in zip(seen.frames, latencies_ms(seen), strict=True):
        events.append({"ph": "C", "name": "latency", "pid": len(seen.spans) + 1, "ts": at_ns / 1e3, "args": {"ms": ms}})
    return msgspec.json.encode({"traceEvents": events, "displayTimeUnit": "ms"})
