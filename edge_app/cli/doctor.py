"""`doctor`."""

from __future__ import annotations

from pathlib import Path

from edge_app.cli import text
from edge_app.setup.doctor import check_up

_SERVICE_CONFIG = Path("/etc/signtrack/config.toml")


def doctor(path: Path | None, hw: str | None, as_json: bool) -> int:
    findings = list(check_up(path or (_SERVICE_CONFIG if _SERVICE_CONFIG.exists() else None), hw))
    for finding in findings:
        if as_json:
            text.say_json(finding)
        else:
            text.say(f"{finding.state:8}{finding.check:15}{finding.detail}")
            if finding.fix:
                text.say(f"{'':8}{'fix':15}{finding.fix}")
    return int(any(finding.state == "problem" for finding in findings))
