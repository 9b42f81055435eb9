"""The steps of `scripts/install.sh` that need the installed package."""

from __future__ import annotations

import sys
from pathlib import Path

import tomlkit
from msgspec.structs import replace

from edge_app.assets import DEMO_DRIVE
from edge_app.bus.outputs import check_outputs
from edge_app.camera import live
from edge_app.config import CameraConfig, load_config
from edge_app.countries import country_code
from edge_app.errors import SignTrackError
from edge_app.hardware.profiles import configure
from edge_app.runtime.replay import replay
from edge_app.runtime.supervisor import compile_kernels


def settle(path: Path, region: str, recovery_file: str) -> None:
    """Writes the installer's options into a config, keeping its comments and everything else."""
    load_config(path)
    if region or recovery_file:
        document = tomlkit.parse(path.read_text("utf-8-sig"))
        if region:
            document["region"] = country_code(region)
        if recovery_file:
            document.setdefault("camera", {})["recovery_file"] = recovery_file
        path.write_text(tomlkit.dumps(document), "utf-8")


def warm(path: Path) -> None:
    """Fills every cache, GPU engines too, and proves that this version works with this config."""
    config, _ = configure(path, None, None)
    check_outputs(config)
    compile_kernels()
    live.scan_gstreamer_plugins()
    for _ in replay(replace(config, camera=CameraConfig(source=str(DEMO_DRIVE)))):
        pass


if __name__ == "__main__":
    step, file, *options = sys.argv[1:]
    try:
        if step == "settle":
            settle(Path(file), *options)
        else:
            warm(Path(file))
    except SignTrackError as error:
        sys.exit(f"install.sh: {error}")
