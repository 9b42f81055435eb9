"""The CAN output. `signtrack.dbc` is the one definition of its frames."""

from __future__ import annotations

import errno
from collections import Counter
from pathlib import Path
from typing import Any

import can
import cantools
import serial
from can.interfaces.slcan import slcanBus
from crccheck.crc import Crc8Autosar

from edge_app.bus.acknowledgement import Acknowledgements
from edge_app.bus.link import CongestedError, Device
from edge_app.config import CanConfig
from edge_app.errors import SignTrackError
from edge_app.messages import SIGN_KINDS, ConditionalLimit, HealthMessage, LimitMessage, SignMessage
from edge_app.signs.overspeed import KMH_PER_MPS

DBC = Path(__file__).with_name("signtrack.dbc")
_SEND_TIMEOUT_S = 0.05
_PROBE_AFTER_S = 5.0
"""A driver can lose a frame without a word, so one that has not left by now is followed by another heartbeat."""
_EVERY_ID_BIT = 0x1FFFFFFF
_NO_SPEED, _NO_AGE = 255, 0xFFFFFF
_DATA_IDS = {"Limit": 1, "SignEvent": 2, "Heartbeat": 3, "Status": 4, "Conditional": 5}
_CONDITION_SIGNALS = {
    "school": "School",
    "when_flashing": "WhenFlashing",
    "trucks": "Trucks",
    "night": "Night",
    "times": "Times",
    "wet": "Wet",
}
_FURTHER_CONDITION_SIGNALS = {"snow": "Snow", "trailers": "Trailers", "buses": "Buses", "distance": "Distance"}


def _condition_signals(conditions: list[str], signals: dict[str, str]) -> dict[str, int]:
    named = {signal: int(name in conditions) for name, signal in signals.items()}
    return named | {"OtherCondition": int(any(name not in signals for name in conditions))}


class CanBus(Device):
    """A queued frame cannot be taken back, and is sent whenever another node wakes, however much later.

    So on SocketCAN each frame waits for the one before to leave, and a heartbeat goes ahead of any news.
    """

    cycle_s = 0.1

    def __init__(self, config: CanConfig) -> None:
        self._config, self._interface = config, config.interface.strip().lower()
        if self._interface not in can.VALID_INTERFACES:
            raise SignTrackError(
                f"can.interface {config.interface!r} must be one of {', '.join(sorted(can.VALID_INTERFACES))}"
            )
        database = cantools.database.load_file(DBC)
        assert isinstance(database, cantools.database.can.Database)
        self._database = database
        self._ids = config.ids
        self._counters: Counter[str] = Counter()
        self._bus: can.BusABC | None = None
        self._acknowledgements: Acknowledgements | None = None
        self._heartbeat: dict[str, float | str] | None = None

    def open(self) -> None:
        options: dict[str, Any] = {}
        if self._interface == "slcan":
            options = {"sleep_after_open": 0}
        elif self._interface == "socketcan":
            ours = [{"can_id": can_id, "can_mask": _EVERY_ID_BIT} for can_id in self._ids.values()]
            options = {"receive_own_messages": True, "can_filters": ours}
        self._bus = can.Bus(
            self._config.channel, self._interface, ignore_config=True, bitrate=self._config.bitrate, **options
        )
        self._acknowledgements = Acknowledgements(self._bus) if self._interface == "socketcan" else None

    def close(self) -> None:
        bus, self._bus = self._bus, None
        if isinstance(bus, slcanBus):
            bus.serialPortOrig.close()  # its shutdown gives up before this if the adapter is gone
        if bus:
            bus.shutdown()

    def send_state(self, limit: LimitMessage, health: HealthMessage) -> None:
        self._heartbeat = {
            "Blind": int(limit.blind),
            "CameraState": health.camera.state,
            "ShedLevel": health.shed_level,
            "StagesDown": health.stages_down,
            "RunId": int(health.run[:8], 16),
        }
        self._send("Heartbeat", **self._heartbeat)
        self._send(
            "Limit",
            LimitValue=limit.value or _NO_SPEED,
            LimitUnit=limit.unit or "unknown",
            LimitState=limit.state,
            Blind=int(limit.blind),
            UnknownReason=limit.reason or "none",
            LimitAge=_NO_AGE if limit.age_s is None else min(int(limit.age_s), _NO_AGE - 1),
            SourceSign=(limit.sign or 0) % 256,
        )
        self._send(
            "Status",
            Overspeed=int(limit.overspeed),
            Basis=limit.basis or "none",
            Unlimited=int(limit.unlimited),
            ConditionalCount=len(limit.conditional),
            VehicleSpeed="unknown" if limit.speed_mps is None else abs(limit.speed_mps) * KMH_PER_MPS,
        )
        for index, conditional in enumerate(limit.conditional):
            self._send_conditional(index, conditional)

    def _send_conditional(self, index: int, limit: ConditionalLimit) -> None:
        self._send(
            "Conditional",
            ConditionalValue=limit.value,
            ConditionalUnit=limit.unit or "unknown",
            Applies=limit.verdict,
            ConditionalIndex=index,
            **_condition_signals(limit.conditions, _CONDITION_SIGNALS | _FURTHER_CONDITION_SIGNALS),
        )

    def send_sign(self, sign: SignMessage) -> None:
        if self._acknowledgements and self._heartbeat:
            self._send("Heartbeat", **self._heartbeat)
        self._send(
            "SignEvent",
            Event=sign.event,
            SignKind=sign.kind if sign.kind in SIGN_KINDS else "text",
            SignValue=sign.value or _NO_SPEED,
            SignUnit=sign.unit or "unknown",
            SignId=sign.id % 256,
            Confidence=round(100 * sign.confidence),
            **_condition_signals(sign.conditions, _CONDITION_SIGNALS),
        )

    def _send(self, name: str, **signals: float | str) -> None:
        if name not in self._ids:
            return
        if self._acknowledgements and not self._acknowledgements.is_clear():
            if self._heartbeat and self._acknowledgements.waited_s > _PROBE_AFTER_S:
                self._queue("Heartbeat", self._heartbeat | {"Blind": 1})  # it may well be delivered late
            raise CongestedError(f"no other node on {self._config.channel} acknowledges frames")
        self._queue(name, signals)

    def _queue(self, name: str, signals: dict[str, float | str]) -> None:
        assert self._bus
        fixed = {"Crc": 0, "Counter": self._counters[name] % 16, "DataId": _DATA_IDS[name]}
        payload = self._database.encode_message(f"SignTrack{name}", signals | fixed)[1:]
        data = bytes([Crc8Autosar.calc(payload)]) + payload
        message = can.Message(arbitration_id=self._ids[name], is_extended_id=self._config.extended_ids, data=data)
        try:
            self._bus.send(message, _SEND_TIMEOUT_S)
        except can.CanOperationError as error:
            if isinstance(self._bus, slcanBus) and isinstance(error.__cause__, serial.SerialTimeoutException):
                self._bus.serialPortOrig.reset_output_buffer()
                self._bus.serialPortOrig.write(b"\r")  # ends the frame that was cut short
            elif error.error_code != errno.ENOBUFS:
                raise
            raise CongestedError(f"{self._config.channel} is not taking frames") from error
        self._counters[name] += 1
        if self._acknowledgements:
            self._acknowledgements.expect(message)
