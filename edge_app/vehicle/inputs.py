"""The inputs that the config names. Their libraries are slow to import, so only a configured one pays."""

from __future__ import annotations

import functools
import os

from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.vehicle.source import Reader


def _check_ports_differ(config: Config) -> None:
    """SocketCAN can be shared. A serial device cannot, and an adapter that only listens cannot send."""
    names = {
        "gnss.port": config.gnss.port,
        "serial.port": config.serial.port,
        "can.channel": config.can.channel,
        "can_input.channel": config.can_input.channel,
    }
    users: dict[str, str] = {}
    for key, name in names.items():
        if name and name.startswith("/") and users.setdefault(path := os.path.realpath(name.split("@")[0]), key) != key:
            raise SignTrackError(f"{users[path]} and {key} are the same device, {path}; each needs its own")


def readers(config: Config) -> dict[str, Reader]:
    """Most trusted first. Refuses bad settings, and opens nothing."""
    found: dict[str, Reader] = {}
    if config.can_input.channel:
        from edge_app.vehicle.can_signals import CanSignals

        found["can"] = CanSignals(config.can_input).read
    if config.gnss.port or config.gnss.gpsd:
        from edge_app.vehicle.gnss import read_gnss

        found["gnss"] = functools.partial(read_gnss, config.gnss)
    if found:
        _check_ports_differ(config)
    return found
