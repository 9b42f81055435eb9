"""Starts, watches and restarts the stages, and answers to systemd.

Stages are forked from this process after it has loaded the libraries and kernels. They share that memory, and a
replacement is up in a fraction of a second. Forking is safe because it has no thread, ZeroMQ context or model.
"""

from __future__ import annotations

import gc
import logging
import multiprocessing.connection
import os
import signal
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from pathlib import Path

from edge_app.bus.outputs import check_outputs
from edge_app.camera.feed import check_source
from edge_app.camera_address import redact
from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.inference import Model
from edge_app.memory.ring import FrameRing
from edge_app.memory.state import Process, Report, Roster, SharedState
from edge_app.recording.folder import check_not_played
from edge_app.recording.reading import with_recorded_region
from edge_app.runtime import footprint, instance, systemd, worker
from edge_app.runtime.condition import ConditionWatch
from edge_app.runtime.paths import check_service_paths
from edge_app.runtime.previews import PreviewServer
from edge_app.runtime.stalls import STALL_S, StallDetector
from edge_app.stages import table
from edge_app.stages.stage import Context, Trial
from edge_app.stages.vehicle_state import track_of
from edge_app.vehicle.inputs import readers

_POLL_S = 0.02
_SLOWEST_START_S, _SLOWEST_ENGINE_BUILD_S = 30.0, 600.0
_SHORT_LIFE_S, _SHORT_LIVES_IN_A_LOOP, _LONGEST_BACK_OFF_S = 3.0, 3, 8.0
_STOP_GRACE_S, _ARCHIVE_GRACE_S = 1.5, 3.0
_COMPILE_ALLOWANCE_US = 600_000_000
log = logging.getLogger(__name__)


@dataclass
class Child:
    spec: table.StageSpec
    stall_detector: StallDetector
    status: Process = field(default_factory=Process)
    process: BaseProcess | None = None
    started_s: float = 0.0
    start_at_s: float = 0.0
    short_lives: int = 0
    has_worked: bool = False


def compile_kernels(specs: Iterable[table.StageSpec] = table.STAGES) -> None:
    with footprint.without_blas():
        for spec in specs:
            spec.stage_class().compile_kernels()


def serve(config: Config, trial: Trial) -> None:
    """Returns at the end of a file, or on SIGTERM or Ctrl-C."""
    check_source(config.camera.source)
    check_outputs(config)
    readers(config)
    check_not_played(config)
    config = with_recorded_region(config)
    track = None if config.has_inputs else track_of(config.camera.source, config)
    specs = table.live_stages(config)
    with instance.claim(config.publish.endpoint) as sockets:
        check_service_paths(config)
        systemd.notify("STATUS=Loading", f"EXTEND_TIMEOUT_USEC={_COMPILE_ALLOWANCE_US}")
        compile_kernels(specs)
        Model(config.models.path("validator"))  # ONNX Runtime builds its tables at the first model
        footprint.release_free_heap()
        footprint.unmap_library_pages()
        gc.freeze()  # the collector would otherwise touch, and so copy, every shared page
        shared = SharedState(spec.name for spec in specs)
        context = Context(config, FrameRing(shared=True), shared, uuid.uuid4().hex, trial, is_live=True, track=track)
        Supervisor(context, sockets).run()


class Supervisor:
    def __init__(self, context: Context, sockets: Path) -> None:
        self._context, self._sockets = context, sockets
        self._children = [Child(spec, StallDetector(spec.role)) for spec in table.live_stages(context.config)]
        self._stopping = self._has_answered = False
        self._condition = ConditionWatch()
        self._status: str | None = None
        self._awake_since_s = self._polled_s = self._fed_s = 0.0

    def run(self) -> None:
        for number in worker.STOP_SIGNALS:
            signal.signal(number, self._on_signal)
        previews = PreviewServer(self._context)
        try:
            while not self._stopping and not self._poll():
                sentinels = [child.process.sentinel for child in self._children if child.process]
                wait_s = 4 * _POLL_S if self._others_are_up() else _POLL_S
                readable = multiprocessing.connection.wait([*sentinels, previews.socket], wait_s)
                previews.reap()
                if previews.socket in readable:
                    previews.accept()
        finally:
            systemd.notify("STOPPING=1")
            for archives, grace_s in ((False, _STOP_GRACE_S), (True, _ARCHIVE_GRACE_S)):
                self._stop((child for child in self._children if child.spec.archives == archives), grace_s)
            previews.close()

    def _on_signal(self, *_: object) -> None:
        self._stopping = True

    def _report(self, spec: table.StageSpec) -> Report:
        return self._context.shared.reports[spec.name].read(Report)

    def _poll(self) -> bool:
        """True once the file has been answered to its end."""
        now_s = time.monotonic()
        if now_s - self._polled_s > STALL_S / 2:  # the whole machine stood still: that is no stage's fault
            self._awake_since_s = now_s
        self._polled_s = now_s
        for child in self._children:
            if child.process:
                self._watch(child, child.process, now_s)
            elif now_s >= child.start_at_s and (child.spec is not table.CAMERA or self._others_are_up()):
                self._start(child, now_s)
        self._context.shared.roster.write(Roster({child.spec.name: child.status for child in self._children}))
        publisher = self._report(table.PUBLISHER)
        if publisher.finished and publisher.error:
            raise SignTrackError(publisher.error)
        self._has_answered |= publisher.progress_ns > 0
        self._tell_systemd(now_s)
        return publisher.finished

    def _others_are_up(self) -> bool:
        return all(child.has_worked for child in self._children if child.spec is not table.CAMERA)

    def _start(self, child: Child, now_s: float) -> None:
        child.process = worker.fork(worker.work, child.spec, self._context, self._sockets, os.getpid())
        child.started_s = now_s
        child.status.pid = child.process.pid

    def _watch(self, child: Child, process: BaseProcess, now_s: float) -> None:
        alive, report = process.is_alive(), self._report(child.spec)
        beating = report.pid == process.pid
        silent_s = now_s - max(report.beat_ns / 1e9 if beating else child.started_s, self._awake_since_s)
        start_s = _SLOWEST_ENGINE_BUILD_S if self._context.config.inference.providers else _SLOWEST_START_S
        if alive and (
            child.stall_detector.is_healthy(report.pid, report.beat_ns, silent_s) if beating else silent_s <= start_s
        ):
            if now_s - child.started_s > _SHORT_LIFE_S:
                child.short_lives = 0
            if beating and child.short_lives < _SHORT_LIVES_IN_A_LOOP:
                if report.degraded and not child.has_worked:
                    log.warning("%s is degraded: %s", child.spec.name, report.degraded)
                child.status.state, child.has_worked = "running", True
            return
        process.kill()
        process.join(_STOP_GRACE_S)
        refused = process.exitcode == worker.REFUSED
        error = report.error if refused else redact(report.error or "", self._context.config.camera.source)
        if error and not self._has_answered and (refused or not child.has_worked):
            raise SignTrackError(error)
        if alive:
            cause = "stopped responding"
        elif error:
            cause = f"failed: {error}"
        else:
            cause = f"exited with status {process.exitcode}"
        self._schedule_restart(child, cause, now_s)

    def _schedule_restart(self, child: Child, cause: str, now_s: float) -> None:
        child.short_lives += now_s - child.started_s <= _SHORT_LIFE_S
        excess = child.short_lives - _SHORT_LIVES_IN_A_LOOP
        child.process, child.start_at_s = (
            None,
            now_s + (min(2.0 ** min(excess - 1, 8), _LONGEST_BACK_OFF_S) if excess >= 0 else 0),
        )
        child.status = Process(None, "crash_loop" if excess >= 0 else "restarting", child.status.restarts + 1)
        if excess >= 0:
            log.error("%s is in a crash loop; it %s", child.spec.name, cause)
        else:
            log.warning("restarting %s, which %s", child.spec.name, cause)

    def _tell_systemd(self, now_s: float) -> None:
        """Ready once the publisher runs: the buses then say "blind", and the boot need not wait for a camera."""
        reports = {child.spec.name: self._report(child.spec) for child in self._children}
        if not reports[table.PUBLISHER.name].beat_ns:
            return
        pipeline = [child for child in self._children if child.spec in table.STAGES]
        starting = not all(child.has_worked for child in pipeline) and not any(c.status.restarts for c in pipeline)
        all_running = all(child.status.state == "running" for child in pipeline)
        status = self._condition.status(reports, starting, all_running, now_s)
        if self._status is None:
            systemd.notify("READY=1")
            log.info("publishing on %s", self._context.config.publish.endpoint)
        if self._status != (shown := status or "Blind: making no progress"):
            self._status = shown
            systemd.notify(f"STATUS={shown}")
        interval_s = systemd.watchdog_interval_s()
        if status and interval_s and now_s - self._fed_s >= interval_s:
            self._fed_s = now_s
            systemd.notify("WATCHDOG=1")

    @staticmethod
    def _stop(children: Iterable[Child], grace_s: float) -> None:
        processes = [child.process for child in children if child.process]
        for process in processes:
            process.terminate()
        deadline_s = time.monotonic() + grace_s
        for process in processes:
            process.join(max(deadline_s - time.monotonic(), 0))
            process.kill()
            process.join(_STOP_GRACE_S)
