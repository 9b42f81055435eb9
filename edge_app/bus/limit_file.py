"""Keeps the limit across an ignition cycle."""

from __future__ import annotations

import logging
import os
import time
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from edge_app.bus.link import Device
from edge_app.camera_address import is_live
from edge_app.config import Config, LimitConfig
from edge_app.messages import HealthMessage, LimitMessage, Unit
from edge_app.signs.limit import InForce, Posting, Source
from edge_app.signs.odometer import Moment
from edge_app.signs.restart import Memory

_REFRESH_S = 30.0
"""Flash wears, so an unchanged limit is rewritten only this often."""
_LONGEST_RESTART_S = 60.0
"""Since the last refresh. While the computer is on, the vehicle may be driving."""
_LONGEST_PARKED_S = 3 * 86400.0
"""A long weekend. After that it may have been towed or shipped."""
_CLOCK_SLACK_S = 60.0
"""A clock that has gone back further says nothing about how long it was off."""
_TOWN_SPEED_MPS = 14.0
Duration = Annotated[float, Meta(ge=0, le=1e9)]
log = logging.getLogger(__name__)


class SavedLimit(Struct, frozen=True):
    format: Literal[1]
    value: Annotated[int, Meta(gt=0, lt=255)] | None
    unit: Unit | None
    age_s: Duration
    expires_in_s: Duration
    boot_id: str
    uptime_s: Duration
    wall_clock_s: Annotated[float, Meta(ge=0, le=1e11)]
    region: str | UnsetType | None = UNSET
    memory: Memory | None = None
    """All that was in force. Without it, `value` is taken for a posted limit."""

    def recalled(self, config: LimitConfig) -> Memory | None:
        if self.memory or self.value is None:
            return self.memory
        source = Source(None, -int(self.age_s * 1e9), self.expires_in_s / config.max_age_s)
        return Memory(InForce(reason=None, posted=Posting(value=self.value, unit=self.unit, source=source)), Moment())


def state_path(config: Config) -> Path | None:
    """A clip played at a desk leaves no limit behind for the next clip."""
    if config.limit.state_file:
        return Path(config.limit.state_file)
    if folder := os.environ.get("STATE_DIRECTORY"):
        return Path(folder) / "limit.json"
    if is_live(config.camera.source):
        return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "signtrack/limit.json"
    return None


def _clocks() -> tuple[str, float, float]:
    return (
        Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        time.clock_gettime(time.CLOCK_BOOTTIME),
        time.time(),
    )


class LimitFile(Device):
    def __init__(self, path: Path, region: str | None, config: LimitConfig) -> None:
        self._path, self._region, self._config = path, region, config
        self.memory: Memory | None = None
        """The newest, which is saved with the next limit."""
        self._written: tuple[object, float] = None, 0.0

    def recall(self, now_ns: int) -> Memory | None:
        """Time spent switched off adds to the limit's age but not to its expiry: the vehicle has not moved.

        The file is used up. One that cannot be removed could not have been kept up to date either.
        """
        try:
            saved = msgspec.json.decode(self._path.read_bytes(), type=SavedLimit)
            self._path.unlink()
        except FileNotFoundError:
            return None
        except (OSError, ValueError, msgspec.DecodeError) as error:
            log.warning("starting with no limit, as %s is unusable: %s", self._path, error)
            return None
        boot_id, uptime_s, wall_clock_s = _clocks()
        if boot_id == saved.boot_id:
            off_s, longest_s = uptime_s - saved.uptime_s, _LONGEST_RESTART_S
        else:
            off_s, longest_s = wall_clock_s - saved.wall_clock_s, _LONGEST_PARKED_S
        is_same_country = saved.region is UNSET or saved.region == self._region
        memory = saved.recalled(self._config)
        if memory is None or not is_same_country or not -_CLOCK_SLACK_S <= off_s <= longest_s:
            return None
        if memory.fix and memory.at.speed_mps != 0:  # it may have driven on after the last refresh
            unsaved_m = _REFRESH_S * (memory.at.speed_mps or _TOWN_SPEED_MPS)
            memory = replace(memory, fix=memory.fix.earlier_by(unsaved_m))
        return memory.resumed(now_ns, max(off_s, 0.0))

    def send_state(self, limit: LimitMessage, health: HealthMessage) -> None:
        memory = self.memory
        content = limit.value, limit.unit, limit.sign, memory and (memory.state, memory.at.speed_mps == 0)
        has_nothing_to_keep = limit.value is None and not (memory and memory.state.road)
        if content == self._written[0] and (has_nothing_to_keep or time.monotonic() - self._written[1] < _REFRESH_S):
            return
        boot_id, uptime_s, wall_clock_s = _clocks()
        saved = SavedLimit(
            format=1, value=limit.value, unit=limit.unit, age_s=limit.age_s or 0.0,
            expires_in_s=limit.expires_in_s or 0.0, boot_id=boot_id, uptime_s=uptime_s, wall_clock_s=wall_clock_s,
            region=self._region, memory=None if has_nothing_to_keep else memory,
        )  # fmt: skip
        try:
            self._write(saved)
        except OSError:
            if self._path.is_file():  # a full disk must not leave the old limit to be recalled
                self._path.unlink()
            raise
        self._written = content, time.monotonic()

    def _write(self, saved: SavedLimit) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        # Written whole beside the old file and then renamed, so a power cut leaves one or the other.
        partial = self._path.with_name(self._path.name + ".partial")
        with partial.open("wb") as file:
            file.write(msgspec.json.encode(saved))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self._path)
        folder = os.open(self._path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
