"""Live fixes, from a serial port or from gpsd."""

from __future__ import annotations

import time
from collections.abc import Iterator
from datetime import datetime

import msgspec
import serial
from gpsdclient.client import GPSDClient
from msgspec import Struct

from edge_app.config import GnssConfig
from edge_app.vehicle.fixes import Fix, JumpFilter, NoFixError, checked_fix, speed_between
from edge_app.vehicle.nmea import is_rmc, parse_fix, sentences_in
from edge_app.vehicle.source import Reading

_GPSD_PORT = 2947
_GPSD_PATIENCE_S = 5.0
"""Watching afresh also makes gpsd try a receiver that it has lost."""
_LONGEST_LINE_BYTES = 512
_2D_FIX = 2
_NOT_MEASURED_STATUSES = (5, 7, 8)
"""Dead reckoning alone, a surveyed place, simulated."""
_SHORTEST_DERIVED_S = 0.8
"""Over less, the scatter of two positions swamps the speed between them."""


class Tpv(Struct):
    """gpsd's report of time, position and velocity."""

    mode: int = 0
    status: int = 1
    time: datetime | None = None
    lat: float | None = None
    lon: float | None = None
    speed: float | None = None


def _from_serial(port: str, baud: int) -> Iterator[Fix | ValueError]:
    has_rmc = False
    with serial.Serial(port, baud) as line:
        while True:
            content = line.read_until(b"\n", _LONGEST_LINE_BYTES)
            if b"$" not in content and content.strip():
                yield ValueError("what arrives is not NMEA; check gnss.baud")
            for sentence in sentences_in(content):
                has_rmc |= is_rmc(sentence)
                if is_rmc(sentence) or not has_rmc:
                    try:
                        yield parse_fix(sentence)._replace(time_s=time.monotonic())
                    except ValueError as error:
                        yield error


def _gpsd_fix(report: str) -> Fix | ValueError:
    try:
        tpv = msgspec.json.decode(report, type=Tpv)
        if tpv.mode < _2D_FIX or tpv.status in _NOT_MEASURED_STATUSES or tpv.lat is None or tpv.lon is None:
            return NoFixError("the receiver has no fix")
        return checked_fix(time.monotonic(), tpv.lat, tpv.lon, tpv.speed, tpv.time.timestamp() if tpv.time else None)
    except (ValueError, msgspec.DecodeError) as error:
        return ValueError(str(error))


def _from_gpsd(address: str) -> Iterator[Fix | ValueError]:
    host, _, port = address.partition(":")
    try:
        with GPSDClient(host, int(port or _GPSD_PORT), _GPSD_PATIENCE_S) as client:
            yield from map(_gpsd_fix, client.json_stream(filter="TPV"))
    except TimeoutError:
        raise TimeoutError(f"gpsd on {address} reports nothing; is its receiver plugged in?") from None
    except OSError as error:
        raise OSError(f"gpsd on {address}: {error.strerror or error}") from error


def read_gnss(config: GnssConfig) -> Iterator[Reading]:
    jumps = JumpFilter()
    anchor: Fix | None = None
    for fix in _from_serial(config.port, config.baud) if config.port else _from_gpsd(config.gpsd or ""):
        if isinstance(fix, ValueError):
            yield fix
        elif jumps.believe(fix):
            speed_mps = fix.speed_mps
            if anchor is None or fix.time_s - anchor.time_s >= _SHORTEST_DERIVED_S:
                speed_mps = speed_between(anchor, fix) if anchor and speed_mps is None else speed_mps
                anchor = fix
            yield fix._replace(speed_mps=speed_mps).hint()
        elif jumps.has_jumped:
            yield ValueError("the position, speed or time jumped")
