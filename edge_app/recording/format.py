"""What a recording holds. Users keep these files, so fields may be added but never changed."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from edge_app.config import Mask, Rotation, VehicleConfig
from edge_app.messages import TOPICS, Hint
from edge_app.signs.restart import Memory

FORMAT = 1
METADATA = "signtrack"
"""The metadata record that opens every file: `format`, `version`, `run`, and `config` and `models` as JSON."""
KEPT = "kept"
"""The key that a thinned file adds to it."""
Kept = Literal["all", "marks", "moments", "events"]
"""A file is whole, has the pictures of its moments with or without a mark among them, or has no pictures left."""
VIDEO, IMAGES, HINTS, POSITION = "/camera/video", "/camera/images", "/hints", "/position"
MOMENTS, CHECKPOINTS = "/moments", "/checkpoints"
EVENTS = "/signtrack/"
"""Followed by the topic that the message was published on."""
Codec = Literal["h264", "h265", "jpeg", "vp8", "vp9", "av1", "mpeg4", "mpeg2"]
DECODERS: dict[Codec, str] = {
    "h264": "h264", "h265": "hevc", "jpeg": "mjpeg", "vp8": "vp8", "vp9": "vp9", "av1": "libdav1d", "mpeg4": "mpeg4",
    "mpeg2": "mpeg2video",
}  # fmt: skip
_NAME_TIME = "%Y%m%dT%H%M%S"
_FILE_NAME = re.compile(r"signtrack-(\d{6,})-(\d{8}T\d{6})Z\.mcap")


class Timestamp(Struct, frozen=True):
    sec: int
    nsec: int

    @classmethod
    def at(cls, unix_ns: int) -> Timestamp:
        return cls(*divmod(unix_ns, 10**9))

    @property
    def unix_ns(self) -> int:
        return self.sec * 10**9 + self.nsec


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


class PacketHead(Struct, frozen=True):
    """A `StoredPacket` without its picture, which is most of the work of reading one."""

    key: bool
    frame: int | None = None
    capture_ns: int = 0


class KeptMoment(Struct, frozen=True):
    """Footage that matters, on the run's monotonic clock. `time_ns` is when the thing happened."""

    why: Literal["limit", "doubt", "mark"]
    time_ns: int
    from_ns: int
    to_ns: int
    note: str = ""


class Checkpoint(Struct, frozen=True):
    """All that was in force. It `is_settled` while no sign that bears on the limit is in view or just passed."""

    memory: Memory
    is_settled: bool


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


KINDS: dict[str, type[Struct]] = {
    VIDEO: StoredPacket,
    IMAGES: StoredPacket,
    HINTS: Hint,
    POSITION: LocationFix,
    MOMENTS: KeptMoment,
    CHECKPOINTS: Checkpoint,
    **{EVENTS + topic: kind for topic, kind in TOPICS.items()},
}


class Framing(Struct, frozen=True):
    rotation: Rotation | None = None
    masks: list[Mask] | None = None
    fov_deg: float | None = None


class Settings(Struct, frozen=True):
    """The part of the stored config that a replay inherits."""

    region: str | None = None
    camera: Framing = field(default_factory=Framing)
    vehicle: VehicleConfig = field(default_factory=VehicleConfig)


def file_name(number: int, unix_ns: int) -> str:
    """The number gives the order, because a vehicle's clock can be set back."""
    return f"signtrack-{number:06}-{datetime.fromtimestamp(unix_ns // 10**9, timezone.utc):{_NAME_TIME}}Z.mcap"


def begun_ns(file: Path) -> int | None:
    """The Unix time in a file's name, if it has one."""
    found = _FILE_NAME.fullmatch(file.name)
    with suppress(ValueError):
        if found:
            return int(datetime.strptime(found[2], _NAME_TIME).replace(tzinfo=timezone.utc).timestamp()) * 10**9
    return None


def numbered_files(folder: Path) -> list[tuple[int, Path]]:
    """Oldest first."""
    return sorted((int(found[1]), path) for path in folder.iterdir() if (found := _FILE_NAME.fullmatch(path.name)))
