"""Helpers for the two stages that tell the others about the vehicle: hints, and the camera when it plays a file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from edge_app.camera.files import filmed_between
from edge_app.camera_address import is_live
from edge_app.config import Config
from edge_app.messages import Hint
from edge_app.recording.reading import is_recording
from edge_app.stages.topics import Hints
from edge_app.vehicle.place import Locator
from edge_app.vehicle.track import Track, load_track, track_beside


def said_in(hint: Hint) -> dict[str, Any]:
    return {name: value for name, value in asdict(hint).items() if value is not None}


def located(hints: Hints, locator: Locator) -> Hints:
    """With the country and the local time."""
    if hints.position:
        locator.move(hints.position)
    local_s = None if hints.utc_s is None else locator.local_s(hints.utc_s)
    return replace(hints, country=locator.country, local_s=local_s)


def track_of(source: str, config: Config) -> Track | None:
    """The GPX or NMEA file beside a video. A recording has its own hints."""
    video = Path(source)
    if is_live(source) or is_recording(video) or not (path := track_beside(video)):
        return None
    return load_track(path, config.track.offset_s, filmed_between(video))
