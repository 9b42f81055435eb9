import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import FULL, ROOT, needs

needs_systemd = needs(shutil.which("systemd-analyze"), "systemd-analyze")


def output(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@needs_systemd
def test_the_units_are_clean_and_hardened():
    assert output("systemd-analyze", "verify", *(ROOT / "systemd").glob("signtrack*")) == ""
    report = output("systemd-analyze", "security", "--offline=true", ROOT / "systemd/signtrack.service")
    assert float(re.search(r"Overall exposure level.*: ([\d.]+)", report)[1]) <= 3.0


@pytest.mark.skipif(not FULL, reason="downloads every dependency; set SIGNTRACK_FULL_TESTS=1")
def test_install_from_wheels_upgrade_and_uninstall(tmp_path):
    wheels, root = tmp_path / "wheels", tmp_path / "root"
    output(sys.executable, "-m", "pip", "wheel", "--quiet", "--wheel-dir", wheels, ROOT)
    install, config = ["bash", ROOT / "scripts/install.sh", "--root", root], root / "etc/signtrack/config.toml"
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {"PYTHON": sys.executable}
    output(*install, "--wheels", wheels, "--region", "gb", "--can", "can1:250000", "--argus", env=env)
    assert 'region = "GB"' in config.read_text()
    assert (root / "etc/signtrack/can-can1.env").read_text() == "BITRATE=250000\n"
    assert {path.name for path in root.glob("etc/systemd/system/*.wants/*")} == {
        "signtrack.service",
        "signtrack-can@can1.service",
        "signtrack-argus.path",
    }

    cache = root / "var/cache/signtrack/numba"
    kernels = {path: path.stat().st_mtime_ns for path in cache.rglob("*.nb?")}
    demo = output(root / "usr/local/bin/signtrack", "demo", cwd=tmp_path, env=env | {"NUMBA_CACHE_DIR": str(cache)})
    assert "speed_limit 35 mph" in demo and "330 frames answered" in demo
    assert kernels and kernels == {path: path.stat().st_mtime_ns for path in cache.rglob("*.nb?")}

    edited = config.read_text() + "# mine\n[limit]\nmax_age_s = 60\n"
    config.write_text(edited)
    before = (root / "opt/signtrack/current").resolve()
    output(*install, "--wheels", wheels, env=env)
    assert config.read_text() == edited and not before.exists()

    output(*install, "--uninstall")
    assert {path.name for path in root.rglob("*") if not path.is_dir()} == {"config.toml", "can-can1.env"}
    output(*install, "--uninstall", "--purge")
    assert not config.exists()
