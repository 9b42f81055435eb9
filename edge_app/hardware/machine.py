"""Which computer this is, and what a Jetson's sensors say. `root` is `/` except in tests."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path

from msgspec import Struct

ROOT = Path("/")
_SLEEPING_ZONE_C = -100


class Machine(Struct, frozen=True):
    architecture: str
    cores: int
    module: str | None = None
    power_mode: str | None = None
    cores_off: int = 0


class Sensors(Struct, frozen=True):
    temperature_c: float | None
    power_w: float | None
    over_current_events: int
    too_hot: bool


def _text(path: Path) -> str:
    """Empty if it is absent or, like a sleeping thermal zone, unreadable."""
    try:
        return path.read_bytes().decode(errors="replace").strip()
    except (OSError, TypeError):  # sysfs answers EAGAIN with no data at all
        return ""


def _number(path: Path) -> int | None:
    text = _text(path)
    return int(text) if text.lstrip("-").isdigit() else None


def _count_cores(listing: Path) -> int:
    """In a list such as `0-3,6`."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", _text(listing))
    return sum(int(last or first) - int(first) + 1 for first, last in spans)


def identify(root: Path = ROOT) -> Machine:
    module = re.search(r"p3(?:767|701)-\d{4}", _text(root / "proc/device-tree/compatible"))
    mode_id = re.search(r"pmode:(\d+)", _text(root / "var/lib/nvpmodel/status"))
    # Mode ids differ between modules; names do not.
    mode = mode_id and re.search(
        rf"^\s*< POWER_MODEL ID={int(mode_id[1])} NAME=(?:MODE_)?(\S+) >",
        _text(root / "etc/nvpmodel.conf"),
        re.MULTILINE,
    )
    cpus = root / "sys/devices/system/cpu"
    return Machine(
        architecture=platform.machine(),
        cores=len(os.sched_getaffinity(0)),
        module=module[0] if module else None,
        power_mode=mode[1] if mode else None,
        cores_off=_count_cores(cpus / "present") - _count_cores(cpus / "online"),
    )


def _power_w(root: Path) -> float | None:
    rails = {}
    for label in root.glob("sys/bus/i2c/drivers/ina3221/*/hwmon/hwmon*/in[1-6]_label"):
        millivolts, milliamps = (_number(label.with_name(f"{kind}{label.name[2]}_input")) for kind in ("in", "curr"))
        if millivolts and milliamps and _text(label) != "NC":
            rails[_text(label)] = millivolts * milliamps / 1e6
    return round(rails.get("VDD_IN", sum(rails.values())), 2) if rails else None


def read_sensors(root: Path = ROOT) -> Sensors:
    temperatures, too_hot = [], False
    for zone in root.glob("sys/devices/virtual/thermal/thermal_zone*"):
        millidegrees = _number(zone / "temp")
        if millidegrees is not None and millidegrees / 1000 > _SLEEPING_ZONE_C:
            temperatures.append(millidegrees / 1000)
            # The other kinds of trip point start the fan or shut down.
            throttles = (kind for kind in zone.glob("trip_point_*_type") if _text(kind) == "passive")
            trips = (_number(kind.with_name(kind.name.replace("type", "temp"))) for kind in throttles)
            too_hot |= any(trip and millidegrees >= trip for trip in trips)
    events = sum(_number(path) or 0 for path in root.glob("sys/class/hwmon/hwmon*/oc*_event_cnt"))
    return Sensors(max(temperatures, default=None), _power_w(root), events, too_hot)
