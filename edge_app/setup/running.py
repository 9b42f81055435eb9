"""Asks a running service what works. It holds the camera and the buses, so nobody else can try them."""

from __future__ import annotations

import time
from collections.abc import Iterator

from edge_app.client import Subscriber
from edge_app.messages import HealthMessage

PICTURE_STATES = ("ok", "frozen", "black", "covered", "ended")
"""Frames are coming. What they show is not down to the installation."""
_POLL_S = 0.5


def health_reports(endpoint: str, seconds: float) -> Iterator[HealthMessage | None]:
    """None now and then, so that the caller can look at other things."""
    local = endpoint.replace("*", "127.0.0.1").replace("0.0.0.0", "127.0.0.1")
    deadline_s = time.monotonic() + seconds
    with Subscriber(local, ["health"], _POLL_S) as subscriber:
        while time.monotonic() < deadline_s:
            message = subscriber.receive()
            yield message if isinstance(message, HealthMessage) else None


def has_settled(health: HealthMessage) -> bool:
    return not health.stages_down and health.camera.state != "connecting"


def working_parts(health: HealthMessage) -> set[str]:
    parts = {name for name, output in health.outputs.items() if output.ok}
    if health.camera.state in PICTURE_STATES:
        parts.add("camera")
    if health.stages["tracker"].processed and health.stages["reader"].processed:
        parts.add("detection")
    if health.provider and not health.provider.startswith("CPU"):
        parts.add("gpu")
    return parts
