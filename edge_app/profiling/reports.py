"""A verdict as words, as one self-contained HTML page, and as a trace for Perfetto."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

import msgspec

from edge_app.messages import Times
from edge_app.profiling.trial import Observations
from edge_app.profiling.verdict import Verdict, latencies_ms

STAGE_COLUMNS = ("stage", "p50 ms", "p99 ms", "max ms", "CPU cores", "PSS MB")
_PLOT_WIDTH, _PLOT_HEIGHT = 720, 160
_STYLE = """
body { font: 15px system-ui, sans-serif; max-width: 780px; margin: 2em auto; padding: 0 1em; color: #222 }
td, th { padding: 2px 18px 2px 0; text-align: left } svg { width: 100%; overflow: visible; font-size: 11px }
.holds { color: #176c2f } .misses { color: #b3261e }
"""


def headline(verdict: Verdict) -> str:
    outcome = f"{verdict.hw} {'holds' if verdict.holds else 'misses'} its {verdict.budget_ms:g} ms budget"
    return f"Estimate: {outcome}" if verdict.estimate else outcome


def _spread(times: Times) -> str:
    return f"p50 {times.p50_ms:.1f} ms, p99 {times.p99_ms:.1f} ms, max {times.max_ms:.1f} ms"


def summary_rows(verdict: Verdict) -> list[tuple[str, str]]:
    board = verdict.board
    rows = {
        "estimate": verdict.estimate_note,
        "missed": "; ".join(verdict.misses),
        "bottleneck": verdict.bottleneck + ("" if verdict.holds else f": {verdict.advice}"),
        "source": verdict.source,
        "frames": f"{verdict.frames}: {verdict.in_time:.1%} in time, {verdict.tracked:.1%} tracked",
        "key frames": f"{verdict.key_frames_per_s} a second",
        "latency": _spread(verdict.latency),
        "first seen to confirmed": _spread(verdict.time_to_confirm) if verdict.time_to_confirm else "no sign passed",
        "memory": f"{verdict.pss_mb:.0f} MB PSS",
        "shed": ", ".join([f"level {verdict.shed_level}", *(f"{k} {n}" for k, n in verdict.shed.items() if n)]),
        "degraded": "; ".join(verdict.degraded),
        "board": board
        and f"{board.max_temperature_c} °C, {board.max_power_w} W, {'' if board.throttled else 'not '}throttled",
    }
    return [(label, text) for label, text in rows.items() if text]


def stage_rows(verdict: Verdict) -> list[tuple[str, ...]]:
    return [
        (
            name,
            *(f"{ms:.1f}" if s.times.max_ms else "" for ms in msgspec.structs.astuple(s.times)),
            f"{s.cpu:.2f}",
            f"{s.pss_mb:.0f}",
        )
        for name, s in verdict.stages.items()
    ]


def _plot(title: str, points: Sequence[tuple[float, float]], seconds: float, line_ms: float | None = None) -> str:
    top = 1.1 * max([line_ms or 0.1, *(ms for _, ms in points)])

    def y(ms: float) -> float:
        return round(_PLOT_HEIGHT * (1 - ms / top), 1)

    dots = "".join(f"M{_PLOT_WIDTH * at / seconds:.1f} {y(ms)}h0" for at, ms in points)
    ticks = "".join(f'<text x="-6" y="{y(ms) + 4}" text-anchor="end">{ms:.3g}</text>' for ms in (0, top / 2, top))
    line = f'<path d="M0 {y(line_ms)}H{_PLOT_WIDTH}" stroke="#b3261e" stroke-dasharray="5"/>' if line_ms else ""
    return (
        f'<h3>{escape(title)}</h3><svg viewBox="-40 -6 {_PLOT_WIDTH + 44} {_PLOT_HEIGHT + 26}" role="img">{ticks}{line}'
        f'<path d="M0 0V{_PLOT_HEIGHT}H{_PLOT_WIDTH}" fill="none" stroke="#999"/>'
        f'<text x="{_PLOT_WIDTH}" y="{_PLOT_HEIGHT + 16}" text-anchor="end">{seconds:.0f} s</text>'
        f'<path d="{dots}" stroke="#1a5fb4" stroke-width="3" stroke-linecap="round"/></svg>'
    )


def _table(rows: Sequence[Sequence[str]], head: Sequence[str] = ()) -> str:
    cells = [("th", head), *(("td", row) for row in rows)]
    return (
        "<table>"
        + "".join("<tr>" + "".join(f"<{t}>{escape(c)}</{t}>" for c in row) + "</tr>" for t, row in cells)
        + "</table>"
    )


def html_page(verdict: Verdict, seen: Observations) -> str:
    start_ns = seen.frames[0][1].capture_ns
    seconds, mark = (seen.frames[-1][0] - start_ns) / 1e9, " (estimate)" * verdict.estimate
    latency = [
        ((frame.capture_ns - start_ns) / 1e9, ms)
        for (_, frame), ms in zip(seen.frames, latencies_ms(seen), strict=True)
    ]
    plots = [_plot(f"Capture to subscriber, ms{mark}", latency, seconds, verdict.budget_ms)]
    for name, spans in seen.spans.items():
        plots.append(_plot(f"{name}, ms{mark}", [((at - start_ns) / 1e9, ns / 1e6) for at, ns in spans], seconds))
    title = escape(headline(verdict))
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>{_STYLE}</style>
<h1 class="{"holds" if verdict.holds else "misses"}">{title}</h1>
{_table(summary_rows(verdict))}
<h2>Stages{mark}</h2>
{_table(stage_rows(verdict), STAGE_COLUMNS)}
{"".join(plots)}
</html>
"""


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
