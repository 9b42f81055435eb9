"""`profile`."""

from __future__ import annotations

from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from edge_app.cli import text
from edge_app.errors import SignTrackError
from edge_app.output_file import check_apart, check_folder_exists, write_whole
from edge_app.profiling import reports, tuning
from edge_app.profiling.plan import Plan
from edge_app.profiling.trial import Observations, run_trial
from edge_app.profiling.verdict import Verdict, judge
from edge_app.runtime.paths import input_files


def _run(plan: Plan) -> Observations:
    console, budget = Console(stderr=True), plan.config.budget
    with Progress(console=console, transient=True, disable=not console.is_terminal, refresh_per_second=1) as progress:
        task = progress.add_task(f"{budget.roi_pixels} ROI pixels, {budget.max_regions} regions", total=1)
        return run_trial(plan, lambda done: progress.update(task, completed=done))


def _show(verdict: Verdict) -> None:
    console, summary, stages = (
        Console(markup=False, highlight=False),
        Table.grid(padding=(0, 2)),
        Table(*reports.STAGE_COLUMNS, caption="slow: 99 in 100 pieces of work are quicker"),
    )
    for row in reports.summary_rows(verdict):
        summary.add_row(*map(text.printable, row))
    for cells in reports.stage_rows(verdict):
        stages.add_row(*map(str, cells[: len(reports.STAGE_COLUMNS)]))
    console.print(stages, summary)
    console.print(reports.headline(verdict), style="bold green" if verdict.holds else "bold red")


def profile(
    plan: Plan, config_file: Path | None, tuned: Path | None, html: Path | None, trace: Path | None, as_json: bool
) -> int:
    written = [path for path in (tuned, html, trace) if path]
    check_apart(written, input_files(plan.config, config_file))
    for path in written:
        check_folder_exists(path)
    if tuned and tuned.exists():
        raise SignTrackError(f"{tuned} exists already; remove it, or choose another file with --out")
    if tuned:
        plan, seen, verdict = tuning.tune(plan, _run)
    else:
        seen = _run(plan)
        verdict = judge(plan, seen)
    if as_json:
        text.say_json(verdict)
    else:
        _show(verdict)
    if html:
        write_whole(html, reports.html_page(verdict, seen).encode(errors="replace"))
    if trace:
        write_whole(trace, reports.perfetto_trace(verdict, seen))
    if tuned and verdict.holds:
        write_whole(tuned, tuning.profile_text(plan).encode())
        if not as_json:
            text.say(f"Wrote {tuned}. Use it with --hw {tuned}.")
    return 0 if verdict.holds else 1
