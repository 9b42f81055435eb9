"""`replay`. Whoever does the work, the output comes in the order of the drives, and a bad one spoils no other."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from edge_app.camera_address import shown
from edge_app.cli import text
from edge_app.cli.desk import with_threads
from edge_app.config import Config
from edge_app.drawing.outputs import ANNOTATED_VIDEO, VIDEO_SUFFIXES, output_paths
from edge_app.errors import SignTrackError
from edge_app.fleet import store
from edge_app.fleet.crops import Cropping
from edge_app.fleet.drives import find_drives
from edge_app.fleet.inventory import Entry, InventoryBuilder, Listing
from edge_app.fleet.inventory_files import JsonLinesWriter, writer_for
from edge_app.fleet.job import Job, Keeping, Outcome, work
from edge_app.fleet.merging import Merger
from edge_app.hardware.profiles import Timing
from edge_app.locating.calibration import load_lens
from edge_app.messages import FrameMessage, LimitMessage, Message
from edge_app.output_file import blaming, check_apart, replacing
from edge_app.runtime.excerpt import WHOLE, Span, TimedFrame

_PRINTED = ("frame", "status", "examined", "blind", "words", "signs", "time_s", "local_time")


class Options(NamedTuple):
    as_json: bool
    threads: int | None
    annotate: str | None
    inventories: Sequence[Path]
    resume: bool
    work_dir: Path | None
    cluster: str | None
    span: Span = WHOLE
    merge: bool = False
    lettering: bool = False
    crops: Path | None = None

    @property
    def listing(self) -> Listing:
        return Listing(lettering=self.lettering, crops=self.crops is not None, twins=self.merge)


class _Report:
    """Prints the drives' messages, one drive after another, and lists their signs."""

    def __init__(self, options: Options, inventories: dict[Path, JsonLinesWriter]) -> None:
        self._as_json, self._listing, self._inventories = options.as_json, options.listing, inventories
        self._merger = Merger() if options.merge else None
        self.failed = self.answered = False
        self.unplaced = self.unmerged = 0
        self._unwritten: SignTrackError | None = None

    def begin(self, drive: str) -> None:
        self._name, self._limit = text.shown(drive), LimitMessage(state="unknown")
        self._narrator, self._inventory = text.Narrator(), InventoryBuilder(self._name, self._listing)
        self._is_named, self._date = False, ""

    def tell(self, message: Message) -> None:
        self.answered |= isinstance(message, FrameMessage)
        if not self._as_json:
            self._narrate(message)
        elif isinstance(message, LimitMessage):
            self._limit = message
        elif isinstance(message, FrameMessage):
            printed = {key: getattr(message, key) for key in _PRINTED}
            text.say_json({"video": self._name, **printed, "limit": self._limit})
        for entry in self._inventory.see(message):
            self._list(entry)

    def end(self, outcome: Outcome, told: bool) -> None:
        if outcome.messages and not told:
            for message in store.messages_in(outcome.messages):
                self.tell(message)
        for entry in self._inventory.finish():
            self._list(entry)
        if self._unwritten:
            raise self._unwritten
        if outcome.error:
            text.complain(SignTrackError(outcome.error))
            self.failed = True
            if outcome.messages:
                outcome.messages.unlink(missing_ok=True)

    def finish(self) -> None:
        for entry in self._merger.finish() if self._merger else ():
            self._write(entry)
        if self._unwritten:
            raise self._unwritten

    def _narrate(self, message: Message) -> None:
        if not self._is_named:
            self._is_named = True
            text.say(f"{self._name}:")
        if isinstance(message, TimedFrame):
            self._narrator.time = message.clock
            if message.date != self._date:
                self._date = message.date
                text.say(f"{message.clock}  on {message.date}")
        self._narrator.tell(message)

    def _list(self, entry: Entry) -> None:
        self.unplaced += entry.latitude is None
        if self._merger:
            self.unmerged += entry.error_m is None
            self._merger.add(entry)
        else:
            self._write(entry)

    def _write(self, entry: Entry) -> None:
        for path, writer in self._inventories.items():
            try:
                with blaming(path):
                    writer.add(entry)
            except SignTrackError as error:  # raised here, it would pass for a fault of this drive alone
                self._unwritten = error


class _Progress:
    def __init__(self, drives: Sequence[str], is_shown: bool) -> None:
        self._drives, self._shown, self._done = drives, is_shown, 0
        if is_shown:
            text.note(f"drives to replay: {len(drives)}")

    def finished(self, index: int, outcome: Outcome) -> None:
        self._done += 1
        if self._shown:
            state = "failed" if outcome.error else "skipped, done before" if outcome.skipped else "done"
            text.note(f"[{self._done}/{len(self._drives)}] {shown(self._drives[index])}: {state}")


def _here(drives: Sequence[str], jobs: Sequence[Job], report: _Report, progress: _Progress) -> None:
    for index, job in enumerate(jobs):
        report.begin(drives[index])
        outcome = work(job, report.tell)
        progress.finished(index, outcome)
        report.end(outcome, told=not outcome.skipped)


def _elsewhere(
    drives: Sequence[str], outcomes: Generator[tuple[int, Outcome], None, None], report: _Report, progress: _Progress
) -> None:
    early, turn = dict[int, Outcome](), 0
    with closing(outcomes):
        for index, outcome in outcomes:
            progress.finished(index, outcome)
            early[index] = outcome
            while turn in early:
                report.begin(drives[turn])
                report.end(early.pop(turn), told=False)
                turn += 1


def _share_cores(config: Config, drives: int, options: Options) -> tuple[int, Config]:
    """How many processes to use, and the config with the threads of each."""
    if options.cluster or drives == 1:
        return 1, with_threads(config, options.threads)
    total = options.threads or max(len(os.sched_getaffinity(0)), config.models.threads)
    each = min(config.models.threads, total)
    processes = min(total // each, drives)
    return processes, with_threads(config, total // processes if options.threads else each)


def _work_folder(options: Options, stack: ExitStack) -> Path:
    try:
        return store.prepare((options.work_dir or store.default_folder()).absolute())
    except SignTrackError as error:
        if options.work_dir or options.resume or options.cluster:
            raise SignTrackError(f"{error}; choose another folder with --work-dir") from error
        return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="signtrack-")))  # a user with no home


def _prepare_crops(folder: Path) -> None:
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def _job(drive: str, video: Path | None, config: Config, timing: Timing, keeping: Keeping | None, how: Options) -> Job:
    cropping = Cropping(how.crops.absolute(), text.shown(drive), how.listing) if how.crops else None
    camera = replace(config.camera, source=drive, loop=False)
    return Job(replace(config, camera=camera), timing, video and video.absolute(), keeping, how.span, cropping)


def replay(names: Sequence[str], config: Config, timing: Timing, options: Options) -> int:
    if options.merge and not options.inventories:
        raise SignTrackError("--merge needs --inventory")
    load_lens(config.camera.fov_deg)  # a bad calibration is one fault, and not one for each drive
    drives = find_drives(names)
    is_a_fleet = drives != list(names) or options.resume or options.cluster is not None
    formats = {path: writer_for(path) for path in options.inventories}
    videos = output_paths(options.annotate, drives, VIDEO_SUFFIXES, ANNOTATED_VIDEO) if options.annotate else []
    check_apart([*videos, *formats], map(Path, drives))
    if options.crops:
        _prepare_crops(options.crops)
    processes, config = _share_cores(config, len(drives), options)
    with ExitStack() as stack:
        keeping = None
        if is_a_fleet or len(drives) > 1 or options.work_dir:
            keeping = Keeping(_work_folder(options, stack), store.settings_digest(config, timing), options.resume)
        jobs = [_job(drive, video, config, timing, keeping, options) for drive, video in zip_longest(drives, videos)]
        partials, writers = {}, {}
        for path, writer in formats.items():
            partials[path] = stack.enter_context(replacing(path))
            writers[path] = writer(stack.enter_context(partials[path].open("w", encoding=writer.encoding, newline="")))
        report = _Report(options, writers)
        progress = _Progress(drives, is_a_fleet or (len(drives) > 1 and sys.stderr.isatty()))
        if options.cluster is not None:
            from edge_app.fleet.cluster import on_cluster

            _elsewhere(drives, on_cluster(jobs, options.cluster), report, progress)
        elif processes > 1:
            from edge_app.fleet.processes import in_processes

            _elsewhere(drives, in_processes(jobs, processes), report, progress)
        else:
            _here(drives, jobs, report, progress)
        report.finish()
        if report.unmerged:
            text.note(f"{report.unmerged} sightings have no place of their own, so each is listed unmerged")
        for path, inventory in writers.items():
            inventory.end()
            if not report.answered:  # a mistyped name must not empty an older inventory
                partials[path].unlink()
            elif report.unplaced and path.suffix.lower() == ".geojson":
                text.note(f"{path}: {report.unplaced} signs have no position, so a map will not show them")
    return int(report.failed)
