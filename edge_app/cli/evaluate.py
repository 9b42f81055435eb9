"""`eval`."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from edge_app.camera.files import files_read
from edge_app.cli import text
from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.evaluation.captions import captioned, why_units_are_missing
from edge_app.evaluation.running import Evaluation, Outcome, Watcher, evaluate
from edge_app.evaluation.sets import LabelledSet
from edge_app.evaluation.tally import Figures
from edge_app.hardware.profiles import Timing
from edge_app.output_file import check_apart, check_folder_exists, write_whole
from edge_app.runtime.paths import settings_files

_LINES_IN_A_LOG = 10
_NEVER_ALLOWED = ("wrong limit", "wrong limit in force", "false sign")
_LABEL_FILES = ("*.json", "*.jsonl", "*.xml", "*.gpx", "*.nmea", "gt_*.txt", "*/gt_*.txt")


@contextmanager
def _progress(total: int, noun: str) -> Iterator[Watcher]:
    """A bar on a terminal, and a few lines anywhere else."""
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    on_terminal, step, logged = sys.stderr.isatty(), math.ceil(total / _LINES_IN_A_LOG), set()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not on_terminal) as bar:
        task = bar.add_task("", total=total)

        def watch(done: int, what: str) -> None:
            bar.update(task, completed=done, description=text.printable(Path(what).name))
            if not on_terminal and done % step == 0 and done not in logged:
                logged.add(done)
                print(f"{noun} {done + 1} of {total}", file=sys.stderr)

        yield watch


def _report(kind: str, name: str, figures: Figures, faults: list[SignTrackError], as_json: bool) -> None:
    if as_json:
        text.say_json({kind: text.printable(name), **figures, "faults": [text.printable(str(f)) for f in faults]})
    elif kind == "clip":
        rows = (f"{figure} {value}" for figure, value, _ in captioned(figures) if figure not in ("clips", "unanswered"))
        text.say(f"{Path(name).name}: {', '.join(rows)}")
    else:
        text.say(name)
        for figure, value, caption in captioned(figures):
            text.say(f"  {figure:20} {value:>7}  {caption}")


def _failures(outcome: Outcome) -> list[str]:
    """What `--strict` does not let pass."""
    counts = outcome.tally.counts
    failures = [mistake.kind for mistake in outcome.tally.mistakes if mistake.kind in _NEVER_ALLOWED]
    if counts["cases"] > counts["cases_right"] and not failures:
        return ["it does not end with the labelled limit"]
    return list(dict.fromkeys(failures))


def check_page(html: Path, labelled: LabelledSet, config: Config, config_file: Path | None) -> None:
    media = [Path(still.image) for still in labelled.stills] + [Path(clip.video or "") for clip in labelled.clips]
    beside_clips = [Path(clip.video or "").absolute().with_suffix(".json") for clip in labelled.clips]
    in_the_set = [path for pattern in _LABEL_FILES for path in labelled.path.glob(pattern)]
    pictures = [file for path in media for file in files_read(path)]
    check_apart([html], [labelled.path, *in_the_set, *beside_clips, *pictures, *settings_files(config, config_file)])
    check_folder_exists(html)


def run(labelled: LabelledSet, config: Config, timing: Timing, html: Path | None, as_json: bool, strict: bool) -> int:
    with _progress(len(labelled.stills or labelled.clips), "picture" if labelled.stills else "clip") as watch:
        evaluation = evaluate(labelled, config, timing, watch)
    if len(labelled.clips) > 1:
        for outcome in evaluation.outcomes:
            alone = Evaluation([outcome])
            _report("clip", outcome.source, alone.figures, alone.faults, as_json)
    _report("set", str(labelled.path), evaluation.figures, evaluation.faults, as_json)
    for fault in evaluation.faults:
        text.complain(fault)
    regions = {clip.video: clip.region for clip in labelled.clips if clip.region}
    notice = why_units_are_missing(evaluation.tally.mistakes, regions, config.region)
    if notice:
        text.complain(SignTrackError(notice))
    if drafts := sum(label.draft for label in labelled.stills) + sum(label.draft for label in labelled.clips):
        text.note(f"labels that are still drafts, and so say what the models said: {drafts}")
    failures = [(each.source, failure) for each in evaluation.outcomes if strict for failure in _failures(each)]
    for source, failure in failures:
        text.note(f"failed: {source}: {failure}")
    if html:
        from edge_app.evaluation.gallery import html_page

        page = html_page(str(labelled.path), evaluation, config.camera, notice)
        write_whole(html, page.encode(errors="replace"))
    return 1 if evaluation.faults or failures else 0
