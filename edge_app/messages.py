"""Everything that SignTrack publishes. Imports nothing heavy, so that subscribers can use it."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta, Struct

SCHEMA_VERSION = 1
DEFAULT_ENDPOINT = "tcp://127.0.0.1:5590"
UNREAD_PLAQUE = "unread_plaque"
"""The condition of a limit with a plaque that is too small, too blurred or too foreign to read."""
UNKNOWN_PLAQUE = "unknown_plaque"
"""That of one with words or a pictogram that no rule accounts for."""

PixelBox = Annotated[tuple[float, float, float, float], Meta(description="x, y, width and height in source pixels")]
Instant = Annotated[int, Meta(description="CLOCK_MONOTONIC, in nanoseconds")]
Probability = Annotated[float, Meta(ge=0, le=1)]
Unit = Literal["mph", "km/h"]
SIGN_KINDS = (
    "speed_limit", "speed_limit_end", "speed_advisory", "speed_limit_ahead", "stop", "yield", "no_entry",
    "height_limit", "weight_limit", "route", "exit", "street_name", "guide", "parking", "road_work", "detour", "text",
    "width_limit", "length_limit", "town_entry", "town_exit", "home_zone", "home_zone_end", "motorway", "motorway_end",
)  # fmt: skip
KIND_NAME = r"^[a-z][a-z0-9_]{0,31}$"
SignKind = Annotated[
    str,
    Meta(pattern=KIND_NAME, description=f"{', '.join(SIGN_KINDS)}, or a kind from the user's rules"),
]
FrameStatus = Literal["tracked", "predicted", "missed"]
StageState = Literal["starting", "running", "restarting", "crash_loop"]
StageRole = Literal["every_frame", "detection", "input", "archive"]
CameraState = Literal["connecting", "ok", "frozen", "black", "covered", "disconnected", "ended", "lagging"]
UnknownReason = Literal["no_sign_yet", "ended", "expired", "blind", "ambiguous", "unread_sign", "turned"]
Basis = Literal["sign", "zone", "town", "rural", "motorway"]
LimitRule = Literal[
    "unread_sign", "several_limits", "uncertain_limit", "new_limit", "end_of_limit", "conditional_limit",
    "distance_reached", "expiry", "turned", "border", "moved", "blind", "law",
]  # fmt: skip
Side = Literal["left", "right", "overhead"]
Arrow = Literal["left", "up_left", "up", "up_right", "right", "down_right", "down", "down_left"]


class Located(Struct, frozen=True, kw_only=True):
    """Seen from the camera, with the bearing positive to the left. The error is one standard deviation."""

    bearing_deg: float | None = None
    distance_m: float | None = None
    distance_error_m: float | None = None


class Word(Located, frozen=True, kw_only=True):
    """One word. `text` is null until it is read with confidence, and in a script that the reader lacks."""

    box: PixelBox
    text: str | None
    score: Probability


class Measure(Struct, frozen=True):
    """The number on a height, width, length or weight limit. `ton` is the short ton of North America."""

    value: float
    unit: Literal["m", "ft", "t", "ton"]


class Direction(Struct, frozen=True):
    """A destination, and the arrow that goes with it."""

    text: str
    arrow: Arrow


class Sign(Located, frozen=True, kw_only=True):
    """One panel. Only the three kinds that state a speed have a `value`; `text` has a line for each row."""

    box: PixelBox
    kind: SignKind
    value: int | None = None
    unit: Unit | None = None
    conditions: list[str] = []
    text: str | None = None
    score: Probability
    measure: Measure | None = None
    directions: list[Direction] = []


class TrackedWord(Word, frozen=True, kw_only=True):
    """A word with an id that stays the same while it is in view."""

    track: int


class TrackedSign(Sign, frozen=True, kw_only=True):
    """A sign with an id that stays the same while it is in view."""

    track: int


class Still(Struct, frozen=True):
    """What `signtrack detect --json` prints for a picture."""

    image: str
    words: list[Word]
    signs: list[Sign]


class Position(Struct, frozen=True):
    """Where the vehicle said it was, in WGS 84 degrees."""

    latitude: Annotated[float, Meta(ge=-90, le=90)]
    longitude: Annotated[float, Meta(ge=-180, le=180)]


class Place(Position, frozen=True):
    """Where a sign stands. `facing_deg` is the way its face looks, clockwise from north."""

    error_m: float
    side: Side
    facing_deg: float


class View(Struct, frozen=True):
    """The frame that shows a sign best, and its box there."""

    frame: int
    box: PixelBox


Share = Annotated[float, Meta(ge=0, le=1)]
Regions = Annotated[list[tuple[Share, Share, Share, Share]], Meta(max_length=64)]
LONGEST_NOTE = 200
Note = Annotated[str, Meta(max_length=LONGEST_NOTE)]


class Hint(Struct, frozen=True, omit_defaults=True):
    """What the rest of the vehicle may send; docs/hints.md explains it. A null field says nothing."""

    time_ns: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None
    speed_mps: Annotated[float, Meta(ge=-30, le=150)] | None = None
    yaw_rate_dps: Annotated[float, Meta(ge=-180, le=180)] | None = None
    position: Position | None = None
    look: Regions | None = None
    ignore: Regions | None = None
    utc_s: Annotated[float, Meta(ge=0, le=1e10)] | None = None
    wet: bool | None = None
    night: bool | None = None
    trailer: bool | None = None
    mark: Note | bool | None = None


class Message(Struct, frozen=True, kw_only=True):
    """`run` changes when the service restarts. `seq` counts from 0 in each topic, so a jump is a gap."""

    topic: ClassVar[str]
    schema: int = SCHEMA_VERSION
    run: str = ""
    seq: int = 0


class FrameMessage(Message, frozen=True, kw_only=True):
    """The one answer to a camera frame. `examined` is the newest frame that detection has finished."""

    topic = "frame"
    frame: int
    capture_ns: Instant
    status: FrameStatus
    examined: int | None
    blind: bool
    words: list[TrackedWord]
    signs: list[TrackedSign]


class SignMessage(Message, frozen=True, kw_only=True):
    """A passing sign. All its events have the same `id`, even if it stands on both sides of the road."""

    topic = "sign"
    event: Literal["confirmed", "changed", "left"]
    id: int
    track: int
    frame: int
    box: PixelBox
    kind: SignKind
    value: int | None
    unit: Unit | None
    conditions: list[str]
    text: str | None
    confidence: Probability
    first_seen_ns: Instant
    last_seen_ns: Instant
    position: Position | None = None
    measure: Measure | None = None
    directions: list[Direction] = []
    best_view: View | None = None
    part_of: int | None = None
    bearing_deg: float | None = None
    distance_m: float | None = None
    distance_error_m: float | None = None
    place: Place | None = None
    other_places: list[Place] = []
    utc_s: float | None = None


class ConditionalLimit(Struct, frozen=True):
    """A limit that holds only for some vehicles or at some times. `applies` is null if that cannot be decided."""

    value: int
    unit: Unit | None
    conditions: list[str]
    applies: bool | None = None

    @property
    def verdict(self) -> str:
        """`applies`, as CAN and serial name it."""
        return "undecided" if self.applies is None else "yes" if self.applies else "no"


class LimitMessage(Message, frozen=True, kw_only=True):
    """The limit that binds this vehicle now. `sign` is the `id` of its source; a remembered limit has none."""

    topic = "limit"
    state: Literal["known", "remembered", "unknown"]
    value: int | None = None
    unit: Unit | None = None
    sign: int | None = None
    age_s: float | None = None
    expires_in_s: float | None = None
    reason: UnknownReason | None = None
    conditional: list[ConditionalLimit] = []
    blind: bool = False
    time_ns: Instant | None = None
    basis: Basis | None = None
    unlimited: bool = False
    overspeed: bool = False
    speed_mps: float | None = None
    country: str | None = None
    rule: LimitRule | None = None


class Times(Struct, frozen=True):
    """Milliseconds for each piece of recent work."""

    p50_ms: float = 0.0
    p99_ms: float = 0.0
    max_ms: float = 0.0


class StageHealth(Struct, frozen=True):
    """`processed` counts work done since the service started, across restarts."""

    pid: int | None
    state: StageState
    restarts: int
    processed: int
    times: Times
    provider: str | None
    role: StageRole | None = None


class CameraHealth(Struct, frozen=True):
    """`detail` is the last error, without any password."""

    state: CameraState = "connecting"
    width: int = 0
    height: int = 0
    resolution_changes: int = 0
    reconnects: int = 0
    detail: str | None = None


class OutputHealth(Struct, frozen=True):
    """CAN, serial, or the file that remembers the limit."""

    ok: bool
    errors: int
    detail: str | None


class RecordingHealth(Struct):
    """Counts of frames since the service started. `detail` says why it has stopped."""

    state: Literal["starting", "recording", "stopped"] = "starting"
    file: str | None = None
    frames: int = 0
    dropped_frames: int = 0
    detail: str | None = None


class HintsHealth(Struct):
    """Counts of messages since the service started. `detail` says what was wrong with the last malformed one."""

    accepted: int = 0
    stale: int = 0
    malformed: int = 0
    excess: int = 0
    fresh: list[str] = []
    detail: str | None = None


class InputHealth(Struct):
    """GNSS or CAN. The counts are of readings since the service started, and `detail` is the last fault."""

    state: Literal["connecting", "ok", "no_fix", "silent", "disconnected"] = "connecting"
    accepted: int = 0
    rejected: int = 0
    reconnects: int = 0
    detail: str | None = None


class HealthMessage(Message, frozen=True, kw_only=True):
    """`shed` counts dropped work by reason; `shed_level` is 0 when nothing is being given up."""

    topic = "health"
    uptime_s: float
    blind: bool
    stages: dict[str, StageHealth]
    provider: str | None
    degraded: list[str]
    shed: dict[str, int]
    shed_level: int
    frames: dict[str, int]
    camera: CameraHealth
    outputs: dict[str, OutputHealth]
    budget_ms: float | None = None
    key_interval_ms: float | None = None
    recording: RecordingHealth | None = None
    hints: HintsHealth | None = None
    version: str | None = None
    inputs: dict[str, InputHealth] = {}

    @property
    def stages_down(self) -> int:
        """Among those that the answers depend on."""
        return sum(stage.state != "running" for stage in self.stages.values() if stage.role != "archive")


TOPICS: dict[str, type[Message]] = {
    kind.topic: kind for kind in (FrameMessage, SignMessage, LimitMessage, HealthMessage)
}


def json_schema() -> dict[str, Any]:
    """A message on a topic is valid against `properties[topic]`."""
    references, definitions = msgspec.json.schema_components(TOPICS.values())
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "SignTrack messages, by topic",
        "properties": dict(zip(TOPICS, references, strict=True)),
        "$defs": definitions,
    }
