"""ONNX Runtime before 1.27 crashes on an ARM board with cores switched off. It may do so on import, so none here."""

from __future__ import annotations

import re
from contextlib import suppress
from importlib import metadata

from edge_app.hardware.machine import Machine

_FIRST_SAFE_RUNTIME = (1, 27)
CURE = (
    "switch every core on with a power mode such as MAXN (sudo nvpmodel -m ID), or install ONNX Runtime 1.27 or later"
)


def runtime_version() -> str | None:
    for package in ("onnxruntime-gpu", "onnxruntime"):
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(package)
    return None


def crash_cause(machine: Machine, runtime: str | None) -> str | None:
    is_arm = machine.module is not None or machine.architecture == "aarch64"
    if not (is_arm and machine.cores_off and runtime):
        return None
    if tuple(map(int, re.findall(r"\d+", runtime)[:2])) >= _FIRST_SAFE_RUNTIME:
        return None
    return f"ONNX Runtime {runtime} crashes on an ARM board with cores switched off, and {machine.cores_off} are off"
