"""The steps of `scripts/install.sh` that need the installed package."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import tomlkit
from msgspec.structs import replace

from edge_app.assets import DEMO_DRIVE
from edge_app.config import CameraConfig, load_config
from edge_app.countries import country_code
from edge_app.errors import SignTrackError
from edge_app.hardware import cores
from edge_app.hardware.machine import identify
from edge_app.hardware.profiles import configure
from edge_app.setup import running, sandbox

_LISTEN_S = 3.0
_READY_S = 180.0
_STEADY_REPORTS = 3
_MOST_RECONNECTS = 6
"""About ten seconds of trying, after which the camera is not going to open."""


def settle(path: Path, region: str, recovery_file: str, can: str) -> None:
    """Writes the installer's options into a config, keeping its comments and everything else."""
    before = load_config(path)
    document = tomlkit.parse(path.read_text("utf-8-sig"))
    if region:
        document["region"] = country_code(region)
    if recovery_file:
        document.setdefault("camera", {})["recovery_file"] = recovery_file
    if can:
        channel, bitrate = can.split(":")
        document.setdefault("can", {}).update(channel=channel, bitrate=int(bitrate))
        if before.can.interface != "socketcan":
            document["can"]["interface"] = "socketcan"
    if region or recovery_file or can:
        path.write_text(tomlkit.dumps(document), "utf-8")


def warm(path: Path) -> None:
    """Fills every cache, GPU engines too, and proves that this version works with this config."""
    if cause := cores.crash_cause(identify(), cores.runtime_version()):
        raise SignTrackError(f"{cause}; {cores.CURE}")
    from edge_app.bus.outputs import check_outputs
    from edge_app.camera import gstreamer
    from edge_app.camera_address import check_escaping, is_url
    from edge_app.runtime.replay import replay
    from edge_app.runtime.supervisor import compile_kernels
    from edge_app.vehicle.inputs import readers

    config, _ = configure(path, None, None)
    check_outputs(config)
    readers(config)
    if is_url(config.camera.source):
        check_escaping(config.camera.source)
    compile_kernels()
    gstreamer.scan_plugins()
    for _ in replay(replace(config, camera=CameraConfig(source=str(DEMO_DRIVE)))):
        pass


def survey(path: Path) -> None:
    """Prints what works in the service that is about to be replaced."""
    parts: set[str] = set()
    with suppress(SignTrackError):  # an older service may not be understood, and then sets no standard
        for health in filter(None, running.health_reports(load_config(path).publish.endpoint, _LISTEN_S)):
            parts |= running.working_parts(health)
    print(*sorted(parts))


def _has_stopped() -> bool:
    shown = sandbox.systemctl("show", "--property=SubState,Result", sandbox.SERVICE).stdout.split()
    return "Result=success" not in shown or "SubState=dead" in shown


def wait(path: Path, *worked_before: str) -> None:
    """Returns once every stage of the new service runs, and all that worked before works again."""
    missing, steady, cause = set(worked_before), 0, "it published nothing"
    for health in running.health_reports(load_config(path).publish.endpoint, _READY_S):
        if _has_stopped():
            raise SignTrackError("the new service stopped")
        if health is None:
            continue
        missing -= running.working_parts(health)
        steady = steady + 1 if running.has_settled(health) else 0
        if steady >= _STEADY_REPORTS and not missing:
            return
        cause = f"its {' and '.join(sorted(missing))} did not work as before" if missing else "a stage is down"
        if "camera" in missing and health.camera.reconnects >= _MOST_RECONNECTS:
            cause = f"its camera does not open: {health.camera.detail}"
            break
    raise SignTrackError(f"the new service is not ready, as {cause}")


_STEPS: dict[str, Callable[..., None]] = {"settle": settle, "warm": warm, "survey": survey, "wait": wait}

if __name__ == "__main__":
    step, file, *options = sys.argv[1:]
    try:
        _STEPS[step](Path(file), *options)
    except SignTrackError as error:
        sys.exit(f"install.sh: {error}")
