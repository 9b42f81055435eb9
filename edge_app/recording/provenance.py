"""What a recording says of the service that made it."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge_app.assets import version
from edge_app.camera_address import HIDDEN, shown
from edge_app.config import Config
from edge_app.locating.calibration import load_lens
from edge_app.recording.format import FORMAT

_HARMLESS_OPTIONS = ("input_format", "video_size", "framerate", "pixel_format", "rtsp_transport")
"""Any other FFmpeg option may be a header, a cookie or a key."""


def _without_secrets(config: Config) -> Config:
    camera, can, serial = config.camera, config.can, config.serial
    options = {key: value if key in _HARMLESS_OPTIONS else HIDDEN for key, value in camera.options.items()}
    return replace(
        config,
        camera=replace(camera, source=shown(camera.source), options=options),
        can=replace(can, channel=can.channel and shown(can.channel)),
        can_input=replace(config.can_input, channel=config.can_input.channel and shown(config.can_input.channel)),
        serial=replace(serial, port=serial.port and shown(serial.port)),
    )


def _with_field_of_view(config: Config) -> Config:
    """In degrees, since a calibration file stays behind on the vehicle."""
    fov_deg = round(load_lens(config.camera.fov_deg).pinhole_fov_deg, 3)
    return replace(config, camera=replace(config.camera, fov_deg=fov_deg))


def _checksums(config: Config) -> dict[str, str]:
    folders = {"": config.models.location, "recogniser/": config.models.recogniser}
    checksums = {}
    for prefix, folder in folders.items():
        for model in sorted(Path(folder).glob("*.onnx")) if folder else ():
            with suppress(OSError):  # the stage that needs it says so
                checksums[prefix + model.name] = hashlib.sha256(model.read_bytes()).hexdigest()
    return checksums


def provenance(config: Config, run: str) -> dict[str, str]:
    as_json = {
        "config": msgspec.to_builtins(_with_field_of_view(_without_secrets(config))),
        "models": _checksums(config),
    }
    as_text = {"format": str(FORMAT), "version": version(), "run": run}
    # Unlike msgspec, this copes with a file name that is not UTF-8.
    return as_text | {key: json.dumps(value) for key, value in as_json.items()}
