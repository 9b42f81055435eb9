"""The files that a config has the program read, and those that it has the service write."""

from __future__ import annotations

import errno
import socket
from collections.abc import Iterator
from pathlib import Path

from edge_app.bus.limit_file import state_path
from edge_app.camera.files import files_read
from edge_app.config import Config
from edge_app.output_file import Output, check_apart

_LIMIT_FILE_BYTES = 4096
"""Enough of a file to tell whether it holds a remembered limit."""


def settings_files(config: Config, config_file: Path | None) -> Iterator[Path]:
    calibration = config.camera.fov_deg if isinstance(config.camera.fov_deg, str) else None
    names = (config_file, config.hw, calibration, config.can_input.dbc, *config.signs.rules, *config.signs.law)
    yield from (Path(name) for name in names if name)
    for folder in filter(None, (str(config.models.location), config.models.recogniser)):
        yield from Path(folder).glob("*")


def input_files(config: Config, config_file: Path | None) -> list[Path]:
    return [*settings_files(config, config_file), *files_read(Path(config.camera.source))]


def _is_limit_file(path: Path) -> bool:
    """A damaged one counts, or a power cut could keep the service from starting."""
    if not path.is_file():
        return False
    if path.name == "limit.json":
        return True
    with path.open("rb") as file:
        content = file.read(_LIMIT_FILE_BYTES).strip(b"\0")
    is_cut_short = b'{"format":'.startswith(content[:10]) and not content.rstrip().endswith(b"}")
    return is_cut_short or b'"boot_id"' in content


def _is_empty_file(path: Path) -> bool:
    return path.is_file() and not path.stat().st_size


def _is_abandoned_socket(path: Path) -> bool:
    if not path.is_socket():
        return False
    with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as probe:
        return probe.connect_ex(str(path)) == errno.ECONNREFUSED


def service_outputs(config: Config) -> Iterator[Output]:
    for endpoint in (config.publish.endpoint, config.hints.endpoint or ""):
        if endpoint.startswith("ipc://"):  # ZeroMQ removes whatever is at the path
            yield Output(Path(endpoint.removeprefix("ipc://")), "an unused socket", _is_abandoned_socket)
    if path := state_path(config):
        yield Output(path, "a remembered limit", _is_limit_file)
    if config.camera.recovery_file:
        yield Output(Path(config.camera.recovery_file), "an empty file", _is_empty_file)


def check_service_paths(config: Config) -> None:
    check_apart(service_outputs(config), input_files(config, None))
