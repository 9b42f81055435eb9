"""Speed, yaw rate, rain and darkness from the vehicle's CAN bus. Nothing is ever sent."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import can
import cantools
import msgspec
from can.interfaces.slcan import slcanBus
from cantools.database.can import Database, Message, Signal
from cantools.database.errors import DecodeError, UnsupportedDatabaseFormatError

from edge_app.config import CanInputConfig
from edge_app.errors import SignTrackError
from edge_app.messages import Hint
from edge_app.vehicle.source import Reading

_J1939 = Path(__file__).with_name("j1939.dbc")
_MAX_DBC_BYTES = 16 << 20
_EVERY_ID_BIT, _PGN_BITS = 0x1FFFFFFF, 0x03FFFF00
_KMH, _DEGREES = 1 / 3.6, 1.0
_FACTORS = {
    "speed": {"km/h": _KMH, "kph": _KMH, "kmh": _KMH, "km/hr": _KMH, "mph": 0.44704, "m/s": 1.0},
    "yaw_rate": {"deg/s": _DEGREES, "°/s": _DEGREES, "deg/sec": _DEGREES, "rad/s": math.degrees(1)},
}
_HINT_FIELDS = {"speed": "speed_mps", "yaw_rate": "yaw_rate_dps", "wet": "wet", "night": "night"}
_NO_VALUE_WORDS = ("sna", "invalid", "error", "fault", "init", "available", "unknown", "reserved", "undefined")
"""In the name that a DBC gives a raw value."""


class Tap(NamedTuple):
    """One signal, and the field of a hint that it fills. A switch has no `factor`."""

    field: str
    message: Message
    signal: Signal
    id_mask: int
    factor: float | None

    def hears(self, frame: can.Message) -> bool:
        is_same_id = not (frame.arbitration_id ^ self.message.frame_id) & self.id_mask
        return is_same_id and frame.is_extended_id == self.message.is_extended_frame

    def value_in(self, frame: can.Message) -> float | bool | None:
        """None if the frame does not carry it, or its sender does not know."""
        decoded = self.message.decode_simple(bytes(frame.data), decode_choices=False, scaling=False)
        raw, signal = decoded.get(self.signal.name), self.signal
        if not isinstance(raw, int | float):
            return None
        name = str(signal.choices.get(int(raw), "")).lower() if signal.choices else ""
        value = raw * signal.scale + signal.offset
        slack = abs(signal.scale) / 2
        is_too_low = signal.minimum is not None and value < signal.minimum - slack
        is_too_high = signal.maximum is not None and value > signal.maximum + slack
        if is_too_low or is_too_high or any(word in name for word in _NO_VALUE_WORDS):
            return None
        return value != 0 if self.factor is None else value * self.factor


def _load(path: Path) -> Database:
    try:
        if path.stat().st_size > _MAX_DBC_BYTES:
            raise SignTrackError(f"can_input.dbc {path}: it is over the limit of {_MAX_DBC_BYTES >> 20} MB")
        text = path.read_text("utf-8-sig", errors="replace")
        database = cantools.database.load_string(text, "dbc", strict=False)
    except OSError as error:
        raise SignTrackError(f"can_input.dbc {path}: {error.strerror}") from error
    except UnsupportedDatabaseFormatError as error:
        raise SignTrackError(f"can_input.dbc {path}: not a DBC file ({str(error)[:120]})") from error
    assert isinstance(database, Database)
    return database


def _find(database: Database, key: str, name: str) -> tuple[Message, Signal]:
    known = {f"{m.name}.{signal.name}": (m, signal) for m in database.messages for signal in m.signals}
    found = [full for full, (_, signal) in known.items() if name in (full, signal.name)]
    if len(found) > 1:
        raise SignTrackError(f"can_input.{key}: {name!r} is in several messages; write it as {found[0]!r}")
    if not found:
        nearest = difflib.get_close_matches(name, [signal.name for _, signal in known.values()], 1, 0)
        advice = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise SignTrackError(f"can_input.{key}: the DBC has no signal {name!r}{advice}")
    return known[found[0]]


def _tap(database: Database, key: str, name: str, config: CanInputConfig) -> Tap:
    message, signal = _find(database, key, name)
    factor = None
    if key in _FACTORS:
        unit = getattr(config, f"{key}_unit") or signal.unit or ""
        # A degree sign in a Windows code page does not decode.
        factor = _FACTORS[key].get(unit.lower().replace(" ", "").replace("\ufffd", "°"))
        if factor is None:
            raise SignTrackError(f"can_input.{key}: the DBC gives {name!r} the unit {unit!r}; set can_input.{key}_unit")
        if key == "yaw_rate" and config.yaw_positive == "right":
            factor = -factor
    is_j1939 = message.is_extended_frame and (config.j1939 or message.protocol == "j1939")
    return Tap(_HINT_FIELDS[key], message, signal, _PGN_BITS if is_j1939 else _EVERY_ID_BIT, factor)


class CanSignals:
    """Refuses bad settings at once, and opens nothing until it is read."""

    def __init__(self, config: CanInputConfig) -> None:
        self._config, self._interface = config, config.interface.strip().lower()
        if self._interface not in can.VALID_INTERFACES:
            valid = ", ".join(sorted(can.VALID_INTERFACES))
            raise SignTrackError(f"can_input.interface {config.interface!r} must be one of {valid}")
        self._taps: list[Tap] = []
        if config.dbc:
            database = _load(Path(config.dbc))
            self._taps += [_tap(database, key, name, config) for key in _HINT_FIELDS if (name := getattr(config, key))]
        if config.j1939 and not config.speed:
            self._taps.append(_tap(_load(_J1939), "speed", "WheelBasedVehicleSpeed", CanInputConfig(j1939=True)))

    def decode(self, frame: can.Message) -> Reading | None:
        if frame.is_error_frame or frame.is_remote_frame:
            return None
        try:
            values = {tap.field: tap.value_in(frame) for tap in self._taps if tap.hears(frame)}
            return msgspec.convert(values, Hint) if any(value is not None for value in values.values()) else None
        except (DecodeError, msgspec.ValidationError) as error:
            return ValueError(f"frame {frame.arbitration_id:#x}: {error}")

    def read(self) -> Iterator[Reading]:
        options: dict[str, Any] = {"listen_only": True, "sleep_after_open": 0} if self._interface == "slcan" else {}
        options["can_filters"] = [
            {"can_id": tap.message.frame_id, "can_mask": tap.id_mask, "extended": tap.message.is_extended_frame}
            for tap in self._taps
        ]
        config = self._config
        bus = can.Bus(config.channel, self._interface, ignore_config=True, bitrate=config.bitrate, **options)
        try:
            if isinstance(bus, slcanBus):
                bus.serialPortOrig.timeout = 1.0  # or it wakes a thousand times a second
            while True:
                try:
                    frame = bus.recv(1.0)
                except (ValueError, IndexError):
                    yield ValueError("the adapter sent a damaged frame")
                    continue
                if frame and (reading := self.decode(frame)):
                    yield reading
        finally:
            with suppress(Exception):  # the adapter may be gone
                bus.shutdown()
            if isinstance(bus, slcanBus):
                bus.serialPortOrig.close()
