"""What a recording holds. Users keep these files, so fields may be added but never changed."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from edge_app.config import Mask, Rotation, VehicleConfig

FORMAT = 1
METADATA = "signtrack"
"""The metadata record that opens every file: `format`, `version`, `run`, and `config` and `models` as JSON."""
VIDEO, IMAGES, HINTS, POSITION = "/camera/video", "/camera/images", "/hints", "/position"
EVENTS = "/signtrack/"
"""Followed by the topic that the message was published on."""
Codec = Literal["h264", "h265", "jpeg", "vp8", "vp9", "av1", "mpeg4", "mpeg2"]
DECODERS: dict[Codec, str] = {
    "h264": "h264", "h265": "hevc", "jpeg": "mjpeg", "vp8": "vp8", "vp9": "vp9", "av1": "libdav1d", "mpeg4": "mpeg4",
    "mpeg2": "mpeg2video",
}  # fmt: skip
_FILE_NAME = re.compile(r"signtrack-(\d{6,})-\d{8}T\d{6}Z\.mcap")


class Timestamp(Struct, frozen=True):
    sec: int
    nsec: int

    @classmethod
    def at(cls, unix_ns: int) -> Timestamp:
        return cls(*divmod(unix_ns, 10**9))


class StoredPacket(Struct, kw_only=True):
    """Foxglove's `CompressedVideo` and `CompressedImage`, with what a replay needs after their four fields."""

    timestamp: Timestamp = Timestamp(0, 0)
    frame_id: str = "camera"
    data: bytes
    format: Codec
    serial: int
    """Rises by one in decoding order. After a jump, decoding starts afresh at a `key` packet."""
    key: bool
    setup: bytes = b""
    """What the decoder must be told beforehand, if the packets do not say it."""
    frame: int | None = None
    """None if the service was never shown its picture."""
    capture_ns: int = 0
    scene: int = 0
    turns: int = 0
    """Quarter turns clockwise from the decoded picture to the one that `camera.rotation` applies to."""


class Coded(Struct, frozen=True):
    """The packets read since the last picture. This one came from the packet `shown`, which may be an earlier one."""

    packets: list[StoredPacket]
    shown: int
    turns: int


class LocationFix(Struct, frozen=True):
    """Foxglove's, for its map."""

    timestamp: Timestamp
    latitude: float
    longitude: float
    altitude: float = 0.0
    frame_id: str = "vehicle"
    position_covariance: tuple[float, ...] = (0.0,) * 9
    position_covariance_type: int = 0


class Framing(Struct, frozen=True):
    rotation: Rotation | None = None
    masks: list[Mask] | None = None


class Settings(Struct, frozen=True):
    """The part of the stored config that a replay inherits."""

    region: str | None = None
    camera: Framing = field(default_factory=Framing)
    vehicle: VehicleConfig = field(default_factory=VehicleConfig)


def file_name(number: int, utc: str) -> str:
    """The number gives the order, because a vehicle's clock can be set back."""
    return f"signtrack-{number:06}-{utc}.mcap"


def numbered_files(folder: Path) -> list[tuple[int, Path]]:
    """Oldest first."""
    return sorted((int(found[1]), path) for path in folder.iterdir() if (found := _FILE_NAME.fullmatch(path.name)))
