"""`doctor`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import msgspec

from edge_app.cli import text
from edge_app.setup import sandbox
from edge_app.setup.doctor import LAST_CHECK, Finding, check_up

_CONFIG = sandbox.SERVICE_CONFIG


def _in_the_sandbox(hw: str | None) -> Iterator[Finding]:
    yield Finding("sandbox", "ok", f"these checks ran as {sandbox.SERVICE} does")
    options = ["--hw", str(Path(hw).absolute()) if Path(hw).exists() else hw] if hw else []
    printed = sandbox.output_of("signtrack", "doctor", "--json", "--config", str(_CONFIG), *options)
    findings = [msgspec.json.decode(line, type=Finding) for line in printed.splitlines() if line.startswith("{")]
    yield from findings
    if not any(finding.check == LAST_CHECK or finding.state == "problem" for finding in findings):
        yield Finding("sandbox", "problem", "the checks crashed there", "see journalctl -t signtrack")


def _findings(path: Path | None, hw: str | None) -> Iterator[Finding]:
    """The service's own config is checked where the service runs, which takes root."""
    is_the_services = _CONFIG.exists() and (path is None or path.resolve() == _CONFIG.resolve())
    if is_the_services and sandbox.is_available():
        yield from _in_the_sandbox(hw)
        return
    if is_the_services and not sandbox.is_inside():
        yield Finding("sandbox", "warning", "these checks ran outside the service's sandbox", "sudo signtrack doctor")
    yield from check_up(_CONFIG if is_the_services else path, hw)


def doctor(path: Path | None, hw: str | None, as_json: bool) -> int:
    status = 0
    for finding in _findings(path, hw):
        status |= finding.state == "problem"
        if as_json:
            text.say_json(finding)
        else:
            text.say(f"{finding.state:8}{finding.check:15}{finding.detail}")
            if finding.fix:
                text.say(f"{'':8}{'fix':15}{finding.fix}")
    return status
