import json
import time
from pathlib import Path

import pytest

from edge_app.bus.limit_file import LimitFile
from edge_app.messages import LimitMessage

DAY_S = 86400
THIS_BOOT = Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def known(value):
    return LimitMessage(state="known", value=value, unit="km/h", sign=value, age_s=7, expires_in_s=800)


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
    recalled = LimitFile(tmp_path / "limit.json", "DE").recall(0)
    assert (recalled and recalled.value) == value
    assert not recalled or recalled.seen_ns / -1e9 == pytest.approx(ago_s + 7, abs=2)


@pytest.mark.parametrize(("region", "value"), [("DE", 50), ("FR", None)])
def test_a_limit_stays_in_its_country(tmp_path, region, value):
    LimitFile(tmp_path / "limit.json", "DE").send_state(known(50), None)
    recalled = LimitFile(tmp_path / "limit.json", region).recall(0)
    assert (recalled and recalled.value) == value


def test_a_limit_that_a_full_disk_kept_from_being_replaced_is_not_remembered(tmp_path):
    file = LimitFile(tmp_path / "limit.json", "DE")
    file.send_state(known(100), None)
    (tmp_path / "limit.json.partial").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        file.send_state(known(30), None)
    assert LimitFile(tmp_path / "limit.json", "DE").recall(0) is None
