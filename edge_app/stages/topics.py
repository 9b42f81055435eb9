"""The messages that stages send each other."""

from __future__ import annotations

from msgspec import Struct

from edge_app.geometry import Box
from edge_app.memory.ring import FrameRef
from edge_app.messages import CameraState, Position, TrackedSign, TrackedWord
from edge_app.recording.format import Checkpoint, Coded
from edge_app.signs.passing import Whole
from edge_app.signs.roadside import Sighting
from edge_app.tracking.turns import Steering
from edge_app.vision.findings import Findings
from edge_app.vision.looks import Look

_HINTS_LAPSE_NS = 1_200_000_000
"""Time for one repeat to go missing."""


class Topic(Struct, frozen=True, tag=True):
    @property
    def replaces(self) -> object:
        """A waiting message is stale once another arrives with the same key."""
        return type(self)


class Captured(Topic, frozen=True):
    ref: FrameRef
    camera: CameraState


class Ended(Topic, frozen=True):
    """The file is over."""

    error: str | None = None


class Examination(Topic, frozen=True):
    """One frame on its way through detection. `looked_for` lists tracks, and is None for a key frame."""

    ref: FrameRef
    looked_for: list[int] | None
    settled: list[Box]
    findings: Findings

    @property
    def replaces(self) -> object:
        return type(self), self.looked_for is None


class Regions(Examination, frozen=True): ...


class Segmented(Examination, frozen=True): ...


class Validated(Examination, frozen=True): ...


class Readings(Examination, frozen=True): ...


class Focus(Topic, frozen=True):
    """Where the tracker wants a closer look, by track, and where it needs none. `followed` holds all its tracks."""

    ref: FrameRef
    looks: dict[int, Look]
    settled: list[Box]
    followed: Box | None = None


class Tracks(Topic, frozen=True):
    """`velocities`, in pixels a second, and `first_seen_ns` are by track."""

    ref: FrameRef
    examined: FrameRef | None
    words: list[TrackedWord]
    signs: list[TrackedSign]
    velocities: dict[int, tuple[float, float]]
    first_seen_ns: dict[int, int]
    sightings: list[Sighting] = []
    examined_was_usable: bool = True
    steering: Steering = "ahead"
    wholes: dict[int, Whole] = {}
    """Only on the first frame after a look."""


class Hints(Topic, frozen=True):
    """Everything fresh that the vehicle has said. Boxes are in shares of the frame.

    A positive yaw rate turns left.
    """

    speed_mps: float | None = None
    yaw_rate_dps: float | None = None
    look: list[Box] = []
    ignore: list[Box] = []
    position: Position | None = None
    time_ns: int = 0
    utc_s: float | None = None
    wet: bool | None = None
    night: bool | None = None
    trailer: bool | None = None
    country: str | None = None
    local_s: float | None = None
    """This and `country` are worked out from the rest, and are not recorded."""
    marks: list[tuple[int, str]] = []
    """The time and the note of each mark since the last of these messages."""

    def at(self, now_ns: int) -> Hints:
        """They lapse unless they are repeated, so that a dead hints stage leaves none in force."""
        return self if now_ns - self.time_ns <= _HINTS_LAPSE_NS else Hints()


class Footage(Topic, frozen=True):
    """The camera's `count`th frame, for the recorder, which encodes it from the ring unless it comes `coded`."""

    ref: FrameRef
    count: int
    coded: Coded | None


class Published(Topic, frozen=True):
    """Each topic and its JSON, for the recorder."""

    time_ns: int
    contents: list[tuple[str, bytes]]
    sign_seen_ns: int | None
    doubt_seen_ns: int | None = None
    checkpoint: Checkpoint | None = None
    """Comes with each `limit`."""


class Load(Topic, frozen=True):
    level: int
