import json
import time
from pathlib import Path

import pytest

from edge_app.bus.limit_file import LimitFile
from edge_app.config import LimitConfig
from edge_app.messages import Position
from tests.test_limit import END, TOWN, Road, limit

DAY_S = 86400
THIS_BOOT = Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def park(path, road):
    file = LimitFile(path, road.config.region, LimitConfig())
    file.memory = road.journey.memory
    file.send_state(road.state, None)
    return file


def wake(path, region="DE", **said):
    road = Road(region)
    road.journey.begin(road.time_ns, LimitFile(path, region, LimitConfig()).recall(road.time_ns))
    road.said = said
    road.step()
    return road


def past(*signs, **said):
    road = Road("DE", **said)
    road.follows(*signs)
    return road


def saved_in_format_1(path, boot_id, ago_s):
    clocks = {"uptime_s": max(time.clock_gettime(time.CLOCK_BOOTTIME) - ago_s, 0), "wall_clock_s": time.time() - ago_s}
    limit = {"format": 1, "value": 50, "unit": "km/h", "age_s": 7, "expires_in_s": 800, "boot_id": boot_id}
    path.write_text(json.dumps(limit | clocks))


@pytest.mark.parametrize(
    ("boot_id", "ago_s", "value"),
    [(THIS_BOOT, 5, 50), (THIS_BOOT, 3600, None), ("x", DAY_S, 50), ("x", 30 * DAY_S, None), ("x", -DAY_S, None)],
    ids=["a restart", "an outage", "overnight", "a month", "the clock went back"],
)
def test_a_limit_is_remembered_only_if_the_vehicle_cannot_have_gone_far(tmp_path, boot_id, ago_s, value):
    saved_in_format_1(tmp_path / "limit.json", boot_id, ago_s)
    recalled = wake(tmp_path / "limit.json").state
    assert recalled.value == value
    assert not value or recalled.age_s == pytest.approx(ago_s + 7, abs=2)


@pytest.mark.parametrize(("region", "value"), [("DE", 50), ("FR", None)])
def test_a_limit_stays_in_its_country(tmp_path, region, value):
    park(tmp_path / "limit.json", past(limit(50)))
    assert wake(tmp_path / "limit.json", region).state.value == value


def test_a_limit_that_a_full_disk_kept_from_being_replaced_is_not_remembered(tmp_path):
    file = park(tmp_path / "limit.json", past(limit(100)))
    (tmp_path / "limit.json.partial").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        file.send_state(past(limit(30)).state, None)
    assert wake(tmp_path / "limit.json").state.value is None


@pytest.mark.parametrize(("latitude", "expected"), [(50.0003, [30, 50]), (50.02, [None, None])], ids=["here", "towed"])
def test_a_parked_vehicle_keeps_all_that_was_in_force_unless_it_wakes_elsewhere(tmp_path, latitude, expected):
    path = tmp_path / "limit.json"
    park(path, past(TOWN, limit(30), speed_mps=0, position=Position(50.0, 8.0)))
    assert path.read_text().startswith('{"format":1')
    overnight = json.loads(path.read_text()) | {"boot_id": "x", "wall_clock_s": time.time() - DAY_S / 2}
    path.write_text(json.dumps(overnight))
    road = wake(path, speed_mps=0)
    assert (road.drive(30, usable=False).state, road.state.value) == ("remembered", 30)
    road.said["position"] = Position(latitude, 8.0)
    assert [road.step().value, road.passes(END).value] == expected
