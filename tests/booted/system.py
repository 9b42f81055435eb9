"""A small Debian system with SignTrack's offline bundle in it, built from this machine's own package sources."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support import ROOT, eventually

PACKAGES = (
    "systemd", "systemd-sysv", "dbus", "python3", "python3-venv", "iproute2",
    "gstreamer1.0-tools", "gstreamer1.0-plugins-base", "gstreamer1.0-plugins-good",
)  # fmt: skip
PATIENCE_S = 240
DEBIAN_PYTHON = "/usr/bin/python3"
"""Wheels must be for the version that the booted system has."""
_PLAIN_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
_APT_SOURCES = (Path("/etc/apt/sources.list.d/debian.sources"), Path("/etc/apt/sources.list"))


def run(*command, check=True, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert not check or result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    return result


@contextmanager
def in_memory(folder):
    """A system is some 3 GB of small files, which a disk can take minutes to write and to remove."""
    folder.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=6G,mode=755", "tmpfs", folder)
    try:
        yield folder
    finally:
        run("umount", "--lazy", folder)


def bootstrap(folder, packages=PACKAGES):
    suite = run("sh", "-c", ". /etc/os-release && echo $VERSION_CODENAME").stdout.strip()
    sources = next(path for path in _APT_SOURCES if path.exists())
    options = "--variant=apt", "--dpkgopt=force-unsafe-io", '--aptopt=Acquire::Retries "3"'
    run("mmdebstrap", *options, f"--include={','.join(packages)}", suite, folder, sources)


def build(root, name, packages=PACKAGES):
    """SIGNTRACK_SYSTEMS names a folder in which to keep the bare systems between runs."""
    kept = os.environ.get("SIGNTRACK_SYSTEMS")
    base = Path(kept) / name if kept else root
    if not (base / "etc").exists():
        bootstrap(base, packages)
    if kept:
        run("cp", "-a", "--no-target-directory", base, root)
    run(
        "bash", ROOT / "scripts/install.sh", "--bundle", root / "srv/bundle", env=os.environ | {"PYTHON": DEBIAN_PYTHON}
    )


class Container:
    """systemd as the first process of its own namespaces, with no network but loopback."""

    def __init__(self, root):
        self.root, self._nspawn, self._init = root, None, None

    def boot(self):
        options = "--boot", "--register=no", "--keep-unit", "--private-network", "--console=passive", "--quiet"
        self._nspawn = subprocess.Popen(
            [shutil.which("systemd-nspawn"), *options, "--directory", self.root],
            stdin=subprocess.DEVNULL,
            env=_PLAIN_ENVIRONMENT,
        )
        self._init = eventually(self._find_init, PATIENCE_S)
        eventually(lambda: self("systemctl", "is-active", "multi-user.target", check=False).returncode == 0, PATIENCE_S)

    def _find_init(self):
        assert self._nspawn.poll() is None, "the container did not boot"
        for child in psutil.Process(self._nspawn.pid).children():
            try:
                if child.name() == "systemd":
                    return child
            except psutil.NoSuchProcess:
                pass
        return None

    def shut_down(self):
        if self._nspawn:
            self._nspawn.terminate()
            try:
                self._nspawn.wait(60)
            except subprocess.TimeoutExpired:
                self._init.send_signal(signal.SIGKILL)
                self._nspawn.wait()

    def _entering(self, *command):
        return ["nsenter", "--target", str(self._init.pid), "--all", *map(str, command)]

    def __call__(self, *command, check=True):
        return run(*self._entering(*command), check=check, env=_PLAIN_ENVIRONMENT)

    def show(self, name, unit="signtrack"):
        return self("systemctl", "show", "--value", "--property", name, unit).stdout.strip()

    def journal(self):
        return self("journalctl", "--unit", "signtrack", "--lines", 60, "--no-pager").stdout

    def until(self, topic, test=bool):
        """The next message on `topic` that passes `test`, as `signtrack listen` prints it."""
        with self._listening() as lines:
            for message in map(json.loads, lines):
                if message["topic"] == topic and test(message):
                    return message
        raise TimeoutError(f"no such {topic} message came; the journal has:\n{self.journal()}")

    @contextmanager
    def _listening(self):
        command = self._entering("timeout", PATIENCE_S, "signtrack", "listen", "--json")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=_PLAIN_ENVIRONMENT, **pipes) as listener:  # it ends when its pipe closes
            yield listener.stdout


if __name__ == "__main__":
    bootstrap(sys.argv[1])
