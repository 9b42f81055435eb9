"""The live driver's loop for one stage, in its own process."""

from __future__ import annotations

import multiprocessing
import os
import signal
import time
import traceback
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType
from typing import NoReturn

from edge_app.config import PlacementConfig
from edge_app.errors import SignTrackError
from edge_app.memory.state import Report
from edge_app.messages import StageRole
from edge_app.runtime.footprint import release_free_heap
from edge_app.runtime.instance import die_with
from edge_app.runtime.mailbox import Mailbox
from edge_app.runtime.sockets import StageSockets
from edge_app.runtime.stopwatch import Stopwatch
from edge_app.stages.stage import Context, Stage
from edge_app.stages.table import StageSpec, live_stages
from edge_app.stages.topics import Topic

REFUSED = 3
"""The exit status of a stage that met a fault that the user must put right."""
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_BEAT_NS = 100_000_000
LOWEST_NICENESS = 10
_NICENESS: dict[StageRole, int] = {"every_frame": 0, "detection": 5, "input": 5, "archive": LOWEST_NICENESS}


def _stop(_signal: int, _frame: FrameType | None) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(0)


def fork(target: Callable[..., None], *arguments: object) -> BaseProcess:
    """`target` must begin with `settle_in`."""
    process = multiprocessing.get_context("fork").Process(target=target, args=arguments)
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # until the child has handlers of its own
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return process


def settle_in(name: str, niceness: int, placement: PlacementConfig, supervisor_pid: int) -> None:
    die_with(supervisor_pid, signal.SIGKILL)
    for number in STOP_SIGNALS:  # Ctrl-C reaches every process, but the supervisor decides
        signal.signal(number, _stop if number == signal.SIGTERM else signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    Path("/proc/self/comm").write_text(f"st-{name}")
    os.nice(niceness)
    cores, wanted = sorted(os.sched_getaffinity(0)), placement.detection if niceness else placement.every_frame
    if wanted and max(placement.every_frame + placement.detection) < len(cores):  # a low power mode turns cores off
        os.sched_setaffinity(0, [cores[index] for index in wanted])


def work(spec: StageSpec, context: Context, socket_folder: Path, supervisor_pid: int) -> None:
    """Runs until told to stop. A failure goes in its report, for the supervisor to log without flooding."""
    posted = context.shared.reports[spec.name]
    try:
        niceness = _NICENESS[spec.role]
        settle_in(spec.name, niceness, context.config.placement, supervisor_pid)
        stage = spec.build(context)
        release_free_heap()
        try:
            _loop(spec, stage, StageSockets(spec, live_stages(context.config), socket_folder))
        finally:
            stage.close()
    except Exception as error:
        report, refused = posted.read(Report), isinstance(error, SignTrackError)
        report.error = str(error) if refused else traceback.format_exc()
        posted.write(report)
        raise SystemExit(REFUSED if refused else 1) from error


def _loop(spec: StageSpec, stage: Stage, sockets: StageSockets) -> None:
    report, mailbox = stage.report, Mailbox(spec, stage.report)
    stopwatch = Stopwatch(spec.name, stage.context.trial)
    report.pid, report.beat_ns = os.getpid(), 0
    stopping: list[object] = []
    if spec.archives:  # it stops between two messages, once none is left
        signal.signal(signal.SIGTERM, lambda *signalled: stopping.append(signalled))
    while True:
        now_ns = time.monotonic_ns()
        if now_ns - report.beat_ns >= _BEAT_NS:
            report.beat_ns, report.times = now_ns, stopwatch.times()
            stage.context.shared.reports[spec.name].write(report)
        until_ns = report.beat_ns + _BEAT_NS if stage.wake_ns is None else min(stage.wake_ns, report.beat_ns + _BEAT_NS)
        for message in sockets.receive(0 if mailbox else max(until_ns - now_ns, 0), report):
            mailbox.put(message)
        now_ns, processed = stopwatch.start(), report.processed
        if mailbox:
            outgoing = stage.handle(mailbox.take(), now_ns)
        elif stage.wake_ns is not None and stage.wake_ns <= now_ns:
            outgoing = stage.tick(now_ns)
        elif stopping:
            return
        else:
            continue
        stopwatch.stop(counts=report.processed > processed)
        sockets.send([message for message in outgoing if isinstance(message, Topic)], report)
