import os
import re
import shutil
import subprocess
import sys

import pytest

from edge_app.config import CanConfig, load_config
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
def test_install_from_a_bundle_upgrade_roll_back_and_uninstall(tmp_path):
    wheels, root = tmp_path / "wheels", tmp_path / "root"
    install, config = [wheels / "install.sh", "--root", root], root / "etc/signtrack/config.toml"
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {"PYTHON": sys.executable}
    output("bash", ROOT / "scripts/install.sh", "--bundle", wheels, env=env)
    output(*install, "--region", "gb", "--can", "can1:250000", "--argus", env=env)
    assert (load_config(config).region, load_config(config).can) == ("GB", CanConfig("can1", bitrate=250000))
    assert (root / "etc/signtrack/can-can1.env").read_text() == "BITRATE=250000\n"
    assert {path.name for path in root.glob("etc/systemd/system/*.wants/*")} == {
        "signtrack.service",
        "signtrack-can@can1.service",
        "signtrack-argus.path",
    }

    cache = root / "var/cache/signtrack/numba"
    kernels = {path: path.stat().st_mtime_ns for path in cache.rglob("*.nb?")}
    demo = output(root / "usr/local/bin/signtrack", "demo", cwd=tmp_path, env=env | {"NUMBA_CACHE_DIR": str(cache)})
    assert "speed_limit 35 mph" in demo and "frames answered" in demo
    assert kernels and kernels == {path: path.stat().st_mtime_ns for path in cache.rglob("*.nb?")}

    edited = config.read_text() + "# mine\n[limit]\nmax_age_s = 60\n"
    config.write_text(edited)
    before = (root / "opt/signtrack/current").resolve()
    output(*install, "--wheels", wheels, env=env)
    assert config.read_text() == edited and (root / "opt/signtrack/previous").resolve() == before

    config.write_text(edited + "a_later_key = 1\n")
    output(*install, "--rollback")
    assert config.read_text() == edited and (root / "opt/signtrack/current").resolve() == before
    config.with_suffix(".toml.rolled-back").unlink()

    output(*install, "--uninstall")
    assert {path.name for path in root.rglob("*") if not path.is_dir()} == {"config.toml", "can-can1.env"}
    output(*install, "--uninstall", "--purge")
    assert not config.exists()
