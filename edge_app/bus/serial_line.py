"""The serial output: NMEA-style checksummed lines."""

from __future__ import annotations

import functools
import operator
from urllib.parse import quote

import serial

from edge_app.bus.link import CongestedError, Device
from edge_app.messages import HealthMessage, LimitMessage, SignMessage
from edge_app.signs.overspeed import KMH_PER_MPS

_WRITE_TIMEOUT_S = 0.2
_MAX_TEXT_CHARACTERS = 40


def sentence(name: str, *fields: object) -> bytes:
    """Fields are percent-encoded, so that nothing read from a sign can end a field or a line."""
    body = ",".join([name, *("" if field is None else quote(str(field), safe=" /|") for field in fields)]).encode()
    return b"$%s*%02X\r\n" % (body, functools.reduce(operator.xor, body))


class SerialLine(Device):
    cycle_s = 1.1
    """Only a safety net: the publisher renews the limit each second."""

    def __init__(self, port: str, baud: int) -> None:
        self._port = serial.Serial(baudrate=baud, write_timeout=_WRITE_TIMEOUT_S)
        self._port.port = port
        self._line_is_broken = False

    def open(self) -> None:
        self._port.open()

    def close(self) -> None:
        try:
            self._port.reset_output_buffer()  # or closing would wait for it to drain
        finally:
            self._port.close()

    def send_state(self, limit: LimitMessage, health: HealthMessage) -> None:
        age_s = None if limit.age_s is None else int(limit.age_s)
        down = health.stages_down
        others = limit.conditional
        speed_kmh = None if limit.speed_mps is None else round(limit.speed_mps * KMH_PER_MPS, 1)
        status = (limit.basis, int(limit.overspeed), speed_kmh, int(limit.unlimited), limit.country, len(others))
        self._write(
            sentence(
                "PSTKL",
                limit.seq,
                limit.state,
                limit.value,
                limit.unit,
                age_s,
                "blind" if limit.blind else "seeing",
                limit.reason,
            )
            + sentence("PSTKH", health.seq, health.run[:8], health.camera.state, down, health.shed_level)
            + sentence("PSTKV", limit.seq, *status)
            + b"".join(
                sentence("PSTKC", limit.seq, index, each.value, each.unit, "|".join(each.conditions), each.verdict)
                for index, each in enumerate(others)
            )
        )

    def send_sign(self, sign: SignMessage) -> None:
        text = (sign.text or "").replace("\n", " ")[:_MAX_TEXT_CHARACTERS]
        fields = (
            sign.seq,
            sign.event,
            sign.id,
            sign.kind,
            sign.value,
            sign.unit,
            "|".join(sign.conditions),
            round(100 * sign.confidence),
            text,
        )
        self._write(sentence("PSTKS", *fields))

    def _write(self, lines: bytes) -> None:
        try:
            # More than a second's worth waiting in the driver would deliver old limits as new.
            if self._port.out_waiting > self._port.baudrate // 10:
                raise serial.SerialTimeoutException
            self._port.write(b"\r\n" * self._line_is_broken + lines)
            self._line_is_broken = False
        except serial.SerialTimeoutException as error:
            self._port.reset_output_buffer()
            self._line_is_broken = True
            raise CongestedError(f"{self._port.port} is not taking data") from error
