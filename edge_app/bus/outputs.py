"""Every output that the config names. ZeroMQ never blocks; each of the others has a thread of its own."""

from __future__ import annotations

from collections.abc import Sequence

from edge_app.bus.limit_file import LimitFile, state_path
from edge_app.bus.link import Device, Link
from edge_app.bus.zeromq import PubSocket
from edge_app.config import Config
from edge_app.messages import Message, OutputHealth
from edge_app.signs.restart import Memory


def _vehicle_buses(config: Config) -> dict[str, Device]:
    """Their libraries are slow to import, so only a configured bus pays."""
    devices: dict[str, Device] = {}
    if config.can.channel:
        from edge_app.bus.can_bus import CanBus

        devices["can"] = CanBus(config.can)
    if config.serial.port:
        from edge_app.bus.serial_line import SerialLine

        devices["serial"] = SerialLine(config.serial.port, config.serial.baud)
    return devices


def check_outputs(config: Config) -> None:
    """Refuses bad settings before anything starts; opens nothing."""
    _vehicle_buses(config)


class Outputs:
    def __init__(self, config: Config) -> None:
        self._socket, devices = PubSocket(config.publish.endpoint), _vehicle_buses(config)
        path = state_path(config)
        self._limit_file = LimitFile(path, config.region, config.limit) if path else None
        if self._limit_file:
            devices["state_file"] = self._limit_file
        self._links = {name: Link(name, device) for name, device in devices.items()}

    def recall_limit(self, now_ns: int) -> Memory | None:
        return self._limit_file.recall(now_ns) if self._limit_file else None

    def send(self, messages: Sequence[Message], memory: Memory) -> None:
        if self._limit_file:
            self._limit_file.memory = memory
        for message in messages:
            self._socket.send(message)
        for link in self._links.values():
            link.offer(messages)

    def health(self) -> dict[str, OutputHealth]:
        return {name: link.health for name, link in self._links.items()}

    def close(self) -> None:
        for link in self._links.values():
            link.finish()
        self._socket.close()
