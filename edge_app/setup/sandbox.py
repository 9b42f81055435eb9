"""Runs a command as the installed service is run: as its user, under all of its unit's limits and drop-ins."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from edge_app.errors import SignTrackError

SERVICE = "signtrack.service"
SERVICE_CONFIG = Path("/etc/signtrack/config.toml")
_RUNTIME_UNITS = Path("/run/systemd/system")
# The service's own run folder is shared, so it must outlive this unit.
_OVERRIDES = """
[Service]
Type=oneshot
ExecStart=
ExecStart=/usr/bin/env {command}
ExecStartPost=
ExecStop=
ExecStopPost=
Restart=no
WatchdogSec=0
TimeoutStartSec=900
RuntimeDirectoryPreserve=yes
StandardOutput=file:{output}
StandardError=journal
"""


def systemctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["systemctl", *arguments], capture_output=True, text=True, check=False)


def is_inside() -> bool:
    return os.environ.get("RUNTIME_DIRECTORY") == "/run/signtrack"


def is_available() -> bool:
    return os.geteuid() == 0 and _RUNTIME_UNITS.is_dir() and systemctl("cat", SERVICE).returncode == 0


def output_of(*command: str) -> str:
    """What it printed, whatever its exit status."""
    unit = _RUNTIME_UNITS / f"signtrack-check-{os.getpid()}.service"
    with tempfile.NamedTemporaryFile("r", prefix="signtrack-check-", dir="/run") as output:
        quoted = " ".join('"' + word.replace("%", "%%").replace('"', '\\"') + '"' for word in command)
        unit.write_text(systemctl("cat", SERVICE).stdout + _OVERRIDES.format(command=quoted, output=output.name))
        try:
            systemctl("start", unit.name)
        finally:
            systemctl("stop", unit.name)
            systemctl("reset-failed", unit.name)
            unit.unlink()
        printed = output.read()
    if not printed:
        raise SignTrackError(f"nothing can run in the service's sandbox; see journalctl -u {unit.stem}")
    return printed
