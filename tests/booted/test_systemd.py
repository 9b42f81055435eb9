"""The installed unit under a booted systemd, from an old release's installation to a boot without a camera.

The tests are the steps of one vehicle's life, and run in order. They need root, mmdebstrap and systemd-nspawn.
"""

import json
import shutil
import zipfile

import cv2
import pytest

from edge_app.assets import DEMO_DRIVE
from edge_app.camera.files import play
from tests.booted.system import DEBIAN_PYTHON, PATIENCE_S, Container, build, in_memory, run
from tests.support import ROOT, eventually

pytestmark = pytest.mark.timeout(900)
OLD_RELEASE = "aedae3b"
CONFIG, INSTALLER = "etc/signtrack/config.toml", "/opt/signtrack/install.sh"
OLD_CONFIG = '# mine\nregion = "US"\n[camera]\nsource = "/srv/drive.mp4"\nloop = true\n[limit]\nmax_age_s = 3600\n'
HASTILY = ("env", "PIP_COMPILE=false")
"""For releases that hardly run: compiling every library takes half a minute."""
PIPELINE = "multifilesrc location=/srv/frames/%d.jpg loop=true caps=image/jpeg,framerate=20/1 ! jpegdec"
CAMERA_CONFIG = f'region = "US"\n[camera]\nsource = "{PIPELINE}"\n'


def add_old_release(root, folder):
    run("sh", "-c", f"git -C '{ROOT}' archive {OLD_RELEASE} | tar -x -C '{folder}'")
    wheels = root / "srv/old"
    run(DEBIAN_PYTHON, "-m", "pip", "wheel", "--find-links", root / "srv/bundle", "--wheel-dir", wheels, folder)
    shutil.copy(folder / "scripts/install.sh", wheels)


def add_faulty_release(root):
    """It passes every check outside its unit, which does not let a GStreamer camera start."""
    shutil.copytree(root / "srv/bundle", root / "srv/faulty")
    (wheel,) = (root / "srv/bundle").glob("signtrack-*.whl")
    with zipfile.ZipFile(wheel) as sound, zipfile.ZipFile(root / "srv/faulty" / wheel.name, "w") as faulty:
        for name in sound.namelist():
            content = sound.read(name)
            is_unit = name.endswith("/signtrack.service")
            faulty.writestr(name, content.replace(b"SystemCallFilter=capset\n", b"") if is_unit else content)


def add_drive(root):
    shutil.copy(DEMO_DRIVE, root / "srv")
    (root / "srv/frames").mkdir()
    for index, (picture, _) in enumerate(play(DEMO_DRIVE, 30, 0, 1)):
        cv2.imwrite(str(root / f"srv/frames/{index}.jpg"), picture.to_bgr())


@pytest.fixture(scope="module")
def vehicle(tmp_path_factory):
    with in_memory(tmp_path_factory.mktemp("vehicle") / "root") as root:
        build(root, "base")
        add_old_release(root, tmp_path_factory.mktemp("old"))
        add_faulty_release(root)
        add_drive(root)
        run("chmod", "-R", "a+rX", root / "srv")
        container = Container(root)
        try:
            container.boot()
            yield container
        finally:
            container.shut_down()


def configure(vehicle, text):
    (vehicle.root / CONFIG).write_text(text)
    vehicle("systemctl", "restart", "signtrack")


def release(vehicle):
    return (vehicle.root / "opt/signtrack/current").readlink()


def findings(vehicle):
    lines = vehicle("signtrack", "doctor", "--json", check=False).stdout.splitlines()
    return {finding["check"]: finding for finding in map(json.loads, lines)}


def is_seeing(health):
    return not health["blind"]


def test_an_upgrade_keeps_an_old_releases_config_and_limit(vehicle):
    (vehicle.root / CONFIG).parent.mkdir()
    (vehicle.root / CONFIG).write_text(OLD_CONFIG)
    vehicle(*HASTILY, "bash", "/srv/old/install.sh", "--wheels", "/srv/old")
    state = vehicle.root / "var/lib/signtrack/limit.json"
    saved = eventually(lambda: state.exists() and '"value":35' in (text := state.read_text()) and text, PATIENCE_S)
    assert "version" not in vehicle.until("health")

    assert "gives the running service 1280x720" in vehicle("/srv/bundle/install.sh").stdout
    assert (vehicle.root / CONFIG).read_text() == OLD_CONFIG
    assert vehicle("signtrack", "--version").stdout == f"signtrack {vehicle.until('health')['version']}\n"

    vehicle("systemctl", "stop", "signtrack")
    # As after an ignition cycle. On the same boot, the file would have gone stale while the installer ran.
    state.write_text(json.dumps(json.loads(saved) | {"boot_id": "an earlier boot"}))
    configure(vehicle, "[limit]\nmax_blind_s = 3600\n")
    limit = vehicle.until("limit")
    assert (limit["state"], limit["value"], limit["blind"]) == ("remembered", 35, True)


def test_a_gstreamer_camera_gives_a_limit_inside_the_sandbox(vehicle):
    configure(vehicle, CAMERA_CONFIG)
    assert vehicle.until("limit", lambda limit: (limit["state"], limit["value"]) == ("known", 35))["unit"] == "mph"
    assert "nvpmodel.service" in vehicle.show("After")


def test_the_watchdog_replaces_a_frozen_service(vehicle):
    before = vehicle.until("health")["run"]
    vehicle("systemctl", "kill", "--kill-who=main", "--signal=STOP", "signtrack")
    vehicle.until("health", lambda health: health["run"] != before and is_seeing(health))
    assert "Watchdog timeout" in vehicle.journal()


def test_doctor_meets_the_limits_of_the_unit(vehicle):
    vehicle("systemctl", "stop", "signtrack")
    assert {name: finding for name, finding in findings(vehicle).items() if finding["state"] == "problem"} == {}
    drop_in = vehicle.root / "etc/systemd/system/signtrack.service.d/strict.conf"
    drop_in.parent.mkdir()
    drop_in.write_text("[Service]\nSystemCallFilter=~capset\n")
    vehicle("systemctl", "daemon-reload")
    camera = findings(vehicle)["camera"]
    drop_in.unlink()
    vehicle("systemctl", "daemon-reload")
    vehicle("systemctl", "start", "signtrack")
    assert camera["state"] == "problem" and "Operation not permitted" in camera["detail"]


def test_an_upgrade_that_loses_the_camera_goes_back_by_itself(vehicle):
    before = release(vehicle)
    vehicle.until("health", is_seeing)
    result = vehicle(*HASTILY, "/srv/faulty/install.sh", "--region", "DE", "--can", "can0", check=False)
    assert result.returncode == 1 and "its camera does not open" in result.stderr, result.stdout + result.stderr
    assert (release(vehicle), (vehicle.root / CONFIG).read_text()) == (before, CAMERA_CONFIG)
    assert not list(vehicle.root.glob("etc/systemd/system/*.wants/signtrack-can*"))
    assert vehicle.until("health", is_seeing)["camera"]["width"] == 1280


def test_a_rollback_brings_the_old_release_back_and_can_be_undone(vehicle):
    new = release(vehicle)
    configure(vehicle, OLD_CONFIG)
    vehicle(INSTALLER, "--rollback")
    assert "version" not in vehicle.until("health", is_seeing)
    vehicle(INSTALLER, "--rollback")
    assert release(vehicle) == new and vehicle.until("health", is_seeing)["version"]


def test_without_a_camera_the_boot_ends_and_the_service_stays_up_and_says_blind(vehicle):
    (vehicle.root / CONFIG).write_text("")
    vehicle.shut_down()
    vehicle.boot()
    assert (vehicle.show("ActiveState"), vehicle.show("NRestarts")) == ("active", "0")
    beyond_the_watchdog_s = 15
    health = vehicle.until("health", lambda health: health["uptime_s"] > beyond_the_watchdog_s)
    assert (health["blind"], health["camera"]["state"]) == (True, "disconnected")
    assert (vehicle.show("StatusText"), vehicle.show("NRestarts")) == ("Blind: waiting for the camera", "0")
