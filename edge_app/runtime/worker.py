"""The live driver's loop for one stage, in its own process."""

from __future__ import annotations

import ctypes
import os
import signal
import time
import traceback
from collections import deque
from pathlib import Path
from types import FrameType
from typing import NoReturn

from edge_app.bus.internal import Wires
from edge_app.errors import SignTrackError
from edge_app.messages import Times
from edge_app.runtime.board import Report
from edge_app.runtime.mailbox import Mailbox
from edge_app.stages.stage import Context, Stage
from edge_app.stages.table import StageSpec
from edge_app.stages.topics import Topic

REFUSED = 3
"""The exit status of a stage that met a fault that the user must put right."""
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_BEAT_NS = 100_000_000
_BACKGROUND_NICENESS = 5
_PR_SET_PDEATHSIG = 1


def _stop(_signal: int, _frame: FrameType | None) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(0)


def _settle_in(spec: StageSpec, supervisor_pid: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != supervisor_pid:  # it died before that took effect
        raise SystemExit(0)
    for number in STOP_SIGNALS:  # Ctrl-C reaches every process, but the supervisor decides
        signal.signal(number, _stop if number == signal.SIGTERM else signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    Path("/proc/self/comm").write_text(f"st-{spec.name}")
    if not spec.on_deadline:
        os.nice(_BACKGROUND_NICENESS)


def work(spec: StageSpec, context: Context, sockets: Path, supervisor_pid: int) -> None:
    """Runs until told to stop. A failure goes on the board, for the supervisor to log without flooding."""
    posted = context.board.reports[spec.name]
    try:
        _settle_in(spec, supervisor_pid)
        stage = spec.build(context)
        try:
            _loop(spec, stage, Wires(spec, sockets))
        finally:
            stage.close()
    except Exception as error:
        report, refused = posted.read(Report), isinstance(error, SignTrackError)
        report.error = str(error) if refused else traceback.format_exc()
        posted.write(report)
        raise SystemExit(REFUSED if refused else 1) from error


def _loop(spec: StageSpec, stage: Stage, wires: Wires) -> NoReturn:
    report, mailbox = stage.report, Mailbox(spec, stage.report)
    durations_ms: deque[float] = deque(maxlen=300)
    report.pid, report.beat_ns = os.getpid(), 0
    while True:
        now_ns = time.monotonic_ns()
        if now_ns - report.beat_ns >= _BEAT_NS:
            report.beat_ns, report.times = now_ns, _summary(sorted(durations_ms))
            stage.context.board.reports[spec.name].write(report)
        until_ns = report.beat_ns + _BEAT_NS if stage.wake_ns is None else min(stage.wake_ns, report.beat_ns + _BEAT_NS)
        for message in wires.receive(0 if mailbox else max(until_ns - now_ns, 0), report):
            mailbox.put(message)
        now_ns, processed = time.monotonic_ns(), report.processed
        if mailbox:
            outgoing = stage.handle(mailbox.take(), now_ns)
        elif stage.wake_ns is not None and stage.wake_ns <= now_ns:
            outgoing = stage.tick(now_ns)
        else:
            continue
        wires.send([message for message in outgoing if isinstance(message, Topic)], report)
        if report.processed > processed:
            durations_ms.append((time.monotonic_ns() - now_ns) / 1e6)


def _summary(ordered_ms: list[float]) -> Times:
    return (
        Times(*(round(ordered_ms[round(share * (len(ordered_ms) - 1))], 2) for share in (0.5, 0.99, 1)))
        if ordered_ms
        else Times()
    )
