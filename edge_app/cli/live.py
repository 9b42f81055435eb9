"""`run`, `listen` and `demo`."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge_app.assets import DEMO_DRIVE
from edge_app.cli import text
from edge_app.client import Silence, Subscriber
from edge_app.config import Config, PublishConfig
from edge_app.errors import SignTrackError
from edge_app.hardware import cores
from edge_app.hardware.machine import identify
from edge_app.messages import DEFAULT_ENDPOINT, FrameMessage, HealthMessage, Message
from edge_app.stages.wording import why_blind

_VIEW_NICENESS = 10


def run(config: Config, source: str | None, endpoint: str | None, loop: bool, record: Path | None) -> None:
    camera = replace(config.camera, source=source or config.camera.source, loop=loop or config.camera.loop)
    if cause := cores.crash_cause(identify(), cores.runtime_version()):  # the crash itself would name no cause
        text.note(f"signtrack: {cause}; {cores.CURE}")
    with contextlib.suppress(KeyboardInterrupt):
        if record:
            from edge_app.recording.folder import check_folder

            check_folder(record)
            config = replace(config, recording=replace(config.recording, folder=str(record), pictures="all"))
        from edge_app.runtime.supervisor import serve
        from edge_app.runtime.systemd import start_logging
        from edge_app.stages.stage import Trial

        start_logging()
        serve(replace(config, camera=camera, publish=PublishConfig(endpoint or config.publish.endpoint)), Trial())


def _condition(health: HealthMessage, before: HealthMessage | None) -> str:
    down = [f"{name} {stage.state}" for name, stage in health.stages.items() if stage.state != "running"]
    down += [f"{name} output failing" for name, output in health.outputs.items() if not output.ok]
    down += [f"{name} input {each.state}" for name, each in health.inputs.items() if each.state != "ok"]
    if health.recording and health.recording.state == "stopped":
        down.append(f"recording stopped: {health.recording.detail}")
    sight = f"blind ({why_blind(health, before)})" if health.blind else "seeing"
    return ", ".join([sight, f"camera {health.camera.state}", *down, *health.degraded])


def listen(endpoint: str | None, as_json: bool) -> None:
    narrator, condition = text.Narrator(), ""
    health: HealthMessage | None = None
    with Subscriber(endpoint or DEFAULT_ENDPOINT) as subscriber, contextlib.suppress(KeyboardInterrupt):
        for item in subscriber:
            if not isinstance(item, Message):
                notice = f"{type(item).__name__.lower()}: {dataclasses.asdict(item)}"
                if notice != condition:
                    print(text.printable(notice), file=sys.stderr)
                condition = notice
            elif as_json:
                condition = ""
                text.say_json({"topic": item.topic} | msgspec.structs.asdict(item))
            elif isinstance(item, HealthMessage):
                told, condition, health = condition, _condition(item, health), item
                if condition != told:
                    text.say(f"health: {condition}")
            else:
                narrator.tell(item)


def view(endpoint: str | None, host: str, port: int) -> None:
    from edge_app.view.server import ViewServer

    os.nice(_VIEW_NICENESS)
    Path("/proc/self/comm").write_text("st-view")
    with ViewServer(endpoint or DEFAULT_ENDPOINT, host, port) as server, contextlib.suppress(KeyboardInterrupt):
        for url in server.urls():
            text.say(f"Open {url}")
        server.serve_forever(poll_interval=3600)  # a signal ends it, so it need not wake to ask


def demo() -> None:
    text.say("Starting the service on the demo drive. The very first start takes some seconds to compile.")
    narrator, statuses = text.Narrator(), []
    with tempfile.TemporaryDirectory(prefix="signtrack-demo-") as folder:
        endpoint = f"ipc://{folder}/events"
        command = [
            sys.executable,
            "-m",
            "edge_app",
            "run",
            "--source",
            str(DEMO_DRIVE),
            "--publish",
            endpoint,
            "--region",
            "US",
        ]
        with Subscriber(endpoint, silence_s=0.3) as subscriber, subprocess.Popen(command, cwd=folder) as service:
            try:
                for item in subscriber:
                    if isinstance(item, FrameMessage):
                        statuses.append(item.status)
                    elif isinstance(item, Message):
                        narrator.tell(item)
                    elif isinstance(item, Silence) and service.poll() is not None:
                        break
            finally:
                service.terminate()
    if service.returncode:
        raise SignTrackError(f"the service exited with status {service.returncode}")
    text.say(f"{len(statuses)} frames answered, {statuses.count('tracked')} of them tracked.")
