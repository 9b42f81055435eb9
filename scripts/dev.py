"""Set up `.venv` in this checkout if need be, then run the demo, the tests or the linters.

usage: python3 scripts/dev.py demo | test [PYTEST ARGUMENTS] | lint
"""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / ".venv/bin"
TASKS = {
    "demo": (".", [["signtrack", "demo"]]),
    "test": (".[test]", [["pytest", "--numprocesses=2", "--dist=worksteal", *sys.argv[2:]]]),
    "lint": (".[lint]", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]),
}


def run(program: str, *arguments: str) -> None:
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(status)


def interpreter() -> str:
    """This Python, unless it is newer than ONNX Runtime is built for."""
    newest = (ROOT / ".python-version").read_text().strip()
    if sys.version_info[:2] <= tuple(map(int, newest.split("."))):
        return sys.executable
    return shutil.which(f"python{newest}") or sys.exit(f"Install Python {newest}: ONNX Runtime has no later build yet.")


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[sys.argv[1]]
    installed, wanted = ROOT / f".venv/installed-for-{sys.argv[1]}", (ROOT / "pyproject.toml").read_bytes()
    if not installed.exists() or installed.read_bytes() != wanted:
        print("Installing into .venv ...", flush=True)
        subprocess.check_call([interpreter(), "-m", "venv", ROOT / ".venv"])
        run("pip", "install", "--quiet", "--disable-pip-version-check", "--editable", requirement)
        installed.write_bytes(wanted)
    for command in commands:
        run(*command)


if __name__ == "__main__":
    main()
