"""Runs the real service for a while, as one of its subscribers, and keeps everything that it saw."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import psutil
from msgspec.structs import replace

from edge_app.client import Subscriber
from edge_app.config import PublishConfig
from edge_app.errors import SignTrackError
from edge_app.hardware.machine import Sensors, read_sensors
from edge_app.messages import FrameMessage, HealthMessage, Message, SignMessage
from edge_app.profiling.plan import Plan
from edge_app.runtime.instance import die_with

_SETTLE_S, _CAMERA_WAIT_S = 1.5, 15.0


class Usage(NamedTuple):
    time_ns: int
    cpu_s: dict[str, float]
    pss_mb: dict[str, float]
    sensors: Sensors


@dataclass
class Observations:
    """Frames and signs come with when they arrived; spans are each stage's starts and durations."""

    frames: list[tuple[int, FrameMessage]] = field(default_factory=list)
    signs: list[tuple[int, SignMessage]] = field(default_factory=list)
    health: list[HealthMessage] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    spans: dict[str, list[tuple[int, int]]] = field(default_factory=dict)


def _serve(plan: Plan, endpoint: str, folder: Path, complaints: Connection, parent: int) -> None:
    from edge_app.runtime.supervisor import serve
    from edge_app.stages.stage import Trial

    die_with(parent, signal.SIGTERM)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: plan.cores])
    limit = replace(plan.config.limit, state_file=str(folder / "limit.json"))
    # Their cost is measured, but a trial must not push drives out of the user's folder or take the service's inputs.
    recording = replace(plan.config.recording, folder=plan.config.recording.folder and str(folder / "recordings"))
    hints = replace(plan.config.hints, endpoint=plan.config.hints.endpoint and f"ipc://{folder}/hints-in")
    config = replace(plan.config, publish=PublishConfig(endpoint), limit=limit, recording=recording, hints=hints)
    config = replace(config, gnss=replace(config.gnss, port=None), can_input=replace(config.can_input, channel=None))
    try:
        with contextlib.suppress(KeyboardInterrupt):
            serve(config, Trial(plan.timing, folder))
    except SignTrackError as error:
        complaints.send(str(error))


def _usage(pids: dict[str, int | None]) -> Usage:
    usage = Usage(time.monotonic_ns(), {}, {}, read_sensors())
    for name, pid in pids.items():
        if pid:
            with contextlib.suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                usage.cpu_s[name], usage.pss_mb[name] = (
                    sum(process.cpu_times()[:2]),
                    process.memory_full_info().pss / 1e6,
                )
    return usage


def _observe(
    subscriber: Subscriber,
    pid: int | None,
    stopped: Callable[[], bool],
    seconds: float,
    progress: Callable[[float], None],
) -> Observations:
    seen, samples, start_s, waiting_since_s = Observations(), [], None, None
    with ThreadPoolExecutor(1) as sampler:  # reading memory maps takes long enough to show as latency
        while not stopped() and (start_s is None or time.monotonic() < start_s + seconds):
            message, now_ns = subscriber.receive(), time.monotonic_ns()
            if start_s is None:
                if isinstance(message, FrameMessage):
                    start_s = now_ns / 1e9 + _SETTLE_S
                elif isinstance(message, HealthMessage) and message.stages["camera"].pid:
                    waiting_since_s = waiting_since_s or now_ns / 1e9
                    if now_ns / 1e9 - waiting_since_s > _CAMERA_WAIT_S:
                        raise SignTrackError(
                            f"the camera gives no frames: {message.camera.detail or message.camera.state}"
                        )
            elif isinstance(message, SignMessage):
                seen.signs.append((now_ns, message))
            elif now_ns / 1e9 >= start_s and isinstance(message, Message):
                if isinstance(message, FrameMessage):
                    seen.frames.append((now_ns, message))
                elif isinstance(message, HealthMessage):
                    seen.health.append(message)
                    pids = {"supervisor": pid} | {name: stage.pid for name, stage in message.stages.items()}
                    samples.append(sampler.submit(_usage, pids))
                    progress((now_ns / 1e9 - start_s) / seconds)
    seen.usage = [sample.result() for sample in samples]
    return seen


def run_trial(plan: Plan, progress: Callable[[float], None]) -> Observations:
    """`progress` is called with the share done."""
    processes = multiprocessing.get_context("spawn")
    heard, complaints = processes.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(prefix="signtrack-trial-") as name:
        folder = Path(name)
        endpoint = plan.endpoint or f"ipc://{folder}/events"
        service = processes.Process(target=_serve, args=(plan, endpoint, folder, complaints, os.getpid()))
        with Subscriber(endpoint.replace("*", "127.0.0.1"), silence_s=0.2) as subscriber:
            service.start()
            try:
                seen = _observe(subscriber, service.pid, lambda: not service.is_alive(), plan.seconds, progress)
            finally:
                service.terminate()
                service.join()
        if heard.poll():
            raise SignTrackError(heard.recv())
        if len(seen.frames) < 2 or len(seen.usage) < 2:
            raise SignTrackError("the service answered too few frames to measure")
        for stage in seen.health[-1].stages:
            spans = (map(int, line.split()) for line in (folder / stage).read_text().splitlines())
            seen.spans[stage] = [(start, length) for start, length in spans if start >= seen.frames[0][1].capture_ns]
    return seen
