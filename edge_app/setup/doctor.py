"""What `doctor` checks. Libraries are imported inside the checks, since a broken one is a finding."""

from __future__ import annotations

import functools
import importlib
import os
import pwd
import socket
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import metadata
from pathlib import Path
from typing import Literal

from msgspec import Struct

from edge_app.assets import CHAIN_MODELS, version
from edge_app.camera_address import is_live, is_v4l2, redact, shown
from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.hardware import cores
from edge_app.hardware.machine import identify
from edge_app.hardware.profiles import configure
from edge_app.messages import HealthMessage
from edge_app.setup import sandbox

_RIVALS = {
    "onnxruntime": ("onnxruntime", "onnxruntime-gpu"),
    "cv2": ("opencv-python-headless", "opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless"),
}
"""Packages that write the same folder."""
_LEAST_FREE_MB = 200
_SERVICE_ANSWER_S = 15.0


class Finding(Struct, frozen=True):
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str
    fix: str | None = None


class CheckError(SignTrackError):
    """A fault with a fix of its own, in place of its check's usual one."""

    def __init__(self, detail: str, fix: str, state: Literal["warning", "problem"] = "problem") -> None:
        super().__init__(detail)
        self.fix, self.state = fix, state


def _packages(config: Config) -> str:
    installed = {(package.name or "").lower().replace("_", "-") for package in metadata.distributions()}
    for rivals in _RIVALS.values():
        if len(both := [name for name in rivals if name in installed]) > 1:
            raise CheckError(
                f"{' and '.join(both)} overwrite each other", f"pip uninstall {' '.join(both)}, then install one"
            )
    return ", ".join(
        f"{name} {importlib.import_module(name).__version__}" for name in ("numpy", "numba", "av", *_RIVALS)
    )


def _models(config: Config) -> str:
    from edge_app.inference import load_on_cpu
    from edge_app.reading.paddle import PaddleReader
    from edge_app.signs.rules import load_rules

    names = [*CHAIN_MODELS, "stroke_filter"] if config.detection.detector == "stroke" else CHAIN_MODELS
    for name in names:
        load_on_cpu(config.models.path(name), int8=config.models.int8)
    if config.models.recogniser:
        PaddleReader(Path(config.models.recogniser), 1)
    return f"{len(names)} models and {len(load_rules(config.signs.rules).sign)} sign rules load"


def _providers(config: Config) -> str:
    from edge_app.hardware import gpu
    from edge_app.inference import CPU, Model

    if not config.inference.providers:
        return "the CPU, as asked"
    path = config.models.path("roi")
    model, shortfall = gpu.accelerate(Model(path), path, config)
    if shortfall and model.provider != CPU:
        raise CheckError(
            shortfall, f"set inference.providers to what this machine has; {model.provider} works", "warning"
        )
    if shortfall:
        raise SignTrackError(shortfall)
    return f"{model.provider} agrees with the CPU"


def _caches(config: Config) -> str:
    from edge_app.runtime.supervisor import compile_kernels
    from edge_app.tracking.particles import follow

    compile_kernels()
    if follow.stats.cache_misses:
        fix = "none: they are cached now. If this recurs, set NUMBA_CACHE_DIR to a folder that lasts"
        raise CheckError("the kernels had to be compiled", fix, "warning")
    return "the kernels load from their cache"


def _device(path: Path) -> None:
    """Opens nothing, as that resets some adapters. The kernel's answer covers a unit's `DeviceAllow=` too."""
    if not os.access(path, os.R_OK | os.W_OK) and stat.S_ISCHR(path.stat().st_mode):
        user = pwd.getpwuid(os.geteuid()).pw_name
        raise CheckError(f"{path} is closed to {user}", f"sudo usermod -aG {path.group()} {user}, then log in again")


@functools.cache
def _service_health(endpoint: str) -> HealthMessage | None:
    """None unless the installed service is being checked, and is running."""
    from edge_app.runtime.instance import is_claimed
    from edge_app.setup import running

    if not (sandbox.is_inside() and is_claimed(endpoint)):
        return None
    return next(filter(running.has_settled, filter(None, running.health_reports(endpoint, _SERVICE_ANSWER_S))), None)


def _camera(config: Config) -> str:
    from edge_app.camera import feed
    from edge_app.locating.calibration import load_lens
    from edge_app.setup.running import PICTURE_STATES

    camera, name = config.camera, shown(config.camera.source)
    try:
        load_lens(camera.fov_deg)
    except SignTrackError as error:
        raise CheckError(str(error), "mend that file, or give camera.fov_deg in degrees") from error
    if camera.source == Config().camera.source and not Path(camera.source).exists():
        raise CheckError(f"{camera.source} is not there", "plug a camera in, or set camera.source", "warning")
    feed.check_source(camera.source)
    if health := _service_health(config.publish.endpoint):  # it holds the camera
        if health.camera.state not in PICTURE_STATES:
            raise SignTrackError(f"{name}, in the running service: {health.camera.detail}")
        return f"{name} gives the running service {health.camera.width}x{health.camera.height}"
    if is_v4l2(camera.source):
        _device(Path(camera.source))
    with closing(feed.camera_shots(camera) if is_live(camera.source) else feed.file_shots(camera, 0, 1)) as shots:
        shot = next(shots)
    if isinstance(shot, feed.Outage):
        raise SignTrackError(f"{name}: {shot.cause}")
    return "{} gives {}x{}".format(name, *shot.picture.size)


def _check_output(config: Config, name: str) -> None:
    health = _service_health(config.publish.endpoint)
    if health and (output := health.outputs.get(name)) and not output.ok:
        raise SignTrackError(f"in the running service: {output.detail}")


def _can_channel(channel: str, interface: str, install_option: str) -> None:
    if interface.lower() == "socketcan":
        flags = Path("/sys/class/net") / channel / "flags"
        if not flags.exists() or not int(flags.read_text(), 16) & 1:
            raise CheckError(
                f"{channel} is {'down' if flags.exists() else 'not there'}", f"sudo scripts/install.sh {install_option}"
            )
        with socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW) as link:
            link.bind((channel,))
    elif channel.startswith("/"):
        _device(Path(channel.split("@")[0]))


def _can(config: Config) -> str:
    from edge_app.bus.outputs import check_outputs

    check_outputs(config)
    channel = config.can.channel
    if channel:
        _can_channel(channel, config.can.interface, f"--can {channel}:{config.can.bitrate}")
        _check_output(config, "can")
    return f"{channel} is there; nothing was sent" if channel else "not configured"


def _serial(config: Config) -> str:
    if config.serial.port:
        _device(Path(config.serial.port))
        _check_output(config, "serial")
    return f"{config.serial.port} is there; nothing was sent" if config.serial.port else "not configured"


def _inputs(config: Config) -> str:
    from edge_app.signs.law import load_laws
    from edge_app.vehicle.inputs import readers

    load_laws(config.signs.law)
    names, channel = list(readers(config)), config.can_input.channel
    if config.gnss.port:
        _device(Path(config.gnss.port))
    if channel:
        _can_channel(channel, config.can_input.interface, f"--can-input {channel}:{config.can_input.bitrate}")
    health = _service_health(config.publish.endpoint) if names else None
    for name, each in health.inputs.items() if health else ():
        if each.state != "ok":
            fix = "check its cable and speed; a receiver needs the sky, and CAN the ignition"
            raise CheckError(f"in the running service, {name} is {each.state}: {each.detail}", fix, "warning")
    return f"{' and '.join(names)} {'heard' if health else 'set up; nothing was opened'}" if names else "not configured"


def _endpoint(config: Config) -> str:
    from edge_app.bus.zeromq import PubSocket
    from edge_app.runtime.instance import claim, is_claimed
    from edge_app.runtime.paths import check_service_paths

    if is_claimed(config.publish.endpoint):
        taken = f"a running SignTrack is publishing on {config.publish.endpoint}"
        if sandbox.is_inside():
            return taken
        raise CheckError(taken, "none, if that is the service; it may also be holding the camera", "warning")
    with claim(config.publish.endpoint):
        check_service_paths(config)
        PubSocket(config.publish.endpoint).close()
    return f"{config.publish.endpoint} is free"


def _state(config: Config) -> str:
    from edge_app.bus.limit_file import state_path

    path = state_path(config)
    if path is None:
        return "a file source leaves no limit behind"
    tempfile.TemporaryFile(dir=next(folder for folder in path.absolute().parents if folder.exists())).close()
    return f"{path} can be written"


def _shared_memory(config: Config) -> str:
    import psutil

    from edge_app.memory.ring import FrameRef, FrameRing

    FrameRing(shared=True).view(FrameRef(0, 0, (1920, 1080), 0))
    free_mb = psutil.virtual_memory().available // 10**6
    if free_mb < _LEAST_FREE_MB:
        raise CheckError(f"only {free_mb} MB of memory is free", "stop other programs")
    return f"the frame ring maps, and {free_mb} MB is free"


LAST_CHECK = "shared memory"
_CHECKS: dict[str, tuple[Callable[[Config], str], str]] = {
    "packages": (_packages, "install SignTrack again, into a virtual environment of its own"),
    "models": (_models, "install SignTrack again, or correct the config's [models] and [signs]"),
    "providers": (_providers, "install with --gpu and this JetPack's onnxruntime-gpu, or set inference.providers = []"),
    "caches": (_caches, "set NUMBA_CACHE_DIR to a folder that this user can write"),
    "camera": (_camera, "check the camera's cable, power and address, and camera.source"),
    "can": (_can, "plug the adapter in, or correct the config's [can]"),
    "serial": (_serial, "plug the adapter in, or set serial.port to a name in /dev/serial/by-id"),
    "inputs": (_inputs, "plug the device in, or correct the config's [gnss], [can_input] or signs.law"),
    "endpoint": (_endpoint, "choose another publish.endpoint, or correct the path that is named"),
    "state": (_state, "set limit.state_file to a place that this user can write"),
    LAST_CHECK: (_shared_memory, "lift any limit on address space and file size"),
}


def check_up(path: Path | None, hw: str | None) -> Iterator[Finding]:
    yield Finding("version", "ok", f"signtrack {version()}")
    if cause := cores.crash_cause(identify(), cores.runtime_version()):
        yield Finding("cores", "problem", cause, cores.CURE)
        return  # the other checks would meet that crash
    try:
        config, profile = configure(path, None, hw)
        yield Finding("config", "ok", f"{path or 'defaults'}, with profile {config.hw} ({profile.timing.basis})")
    except SignTrackError as error:
        config = Config()
        yield Finding(
            "config", "problem", str(error), "correct it, or read it with sudo; the other checks use defaults"
        )
    for name, (check, fix) in _CHECKS.items():
        try:
            finding = Finding(name, "ok", check(config))
        except CheckError as error:
            finding = Finding(name, error.state, str(error), error.fix)
        except SignTrackError as error:
            finding = Finding(name, "problem", str(error), fix)
        except Exception as error:  # noqa: BLE001  (whatever goes wrong is what the user came to learn)
            finding = Finding(name, "problem", redact(str(error), config.camera.source), fix)
        yield finding
