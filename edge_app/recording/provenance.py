"""What a recording says of the service that made it."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge_app.camera_address import redact
from edge_app.config import Config
from edge_app.recording.format import FORMAT

_HARMLESS_OPTIONS = ("input_format", "video_size", "framerate", "pixel_format", "rtsp_transport")
"""Any other FFmpeg option may be a header, a cookie or a key."""


def _without_secrets(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_secrets(item) for key, item in value.items()}
    return redact(value, value) if isinstance(value, str) else value


def _checksums(config: Config) -> dict[str, str]:
    folders = {"": config.models.folder, "recogniser/": config.models.recogniser}
    checksums = {}
    for prefix, folder in folders.items():
        for model in sorted(Path(folder).glob("*.onnx")) if folder else ():
            with suppress(OSError):  # the stage that needs it says so
                checksums[prefix + model.name] = hashlib.sha256(model.read_bytes()).hexdigest()
    return checksums


def provenance(config: Config, run: str) -> dict[str, str]:
    options = {key: value if key in _HARMLESS_OPTIONS else "***" for key, value in config.camera.options.items()}
    settings = _without_secrets(msgspec.to_builtins(replace(config, camera=replace(config.camera, options=options))))
    as_json = {"config": settings, "models": _checksums(config)}
    # Unlike msgspec, this copes with a file name that is not UTF-8.
    return {"format": str(FORMAT), "run": run} | {key: json.dumps(value) for key, value in as_json.items()}
