"""The one config file. Every key has a default; docs/configuration.md explains them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from edge_app.assets import MODELS
from edge_app.camera_address import is_live
from edge_app.countries import country_code
from edge_app.messages import DEFAULT_ENDPOINT, Share
from edge_app.toml_file import load_toml

Seconds = Annotated[float, Meta(gt=0, le=7 * 86400)]
CanId = Annotated[int, Meta(ge=0, le=0x1FFFFFFF)]
Core = Annotated[int, Meta(ge=0)]
Rotation = Literal[0, 90, 180, 270]
Mask = tuple[Share, Share, Share, Share]
VehicleClass = Literal["car", "van", "truck", "bus"]
DASHCAM_FOV_DEG = 75.0
_MAX_STANDARD_CAN_ID = 0x7FF
_STATUS_ID, _CONDITIONAL_ID = 0x5A3, 0x5A4
_USUAL_MASS_T: dict[VehicleClass, float] = {"car": 2.0, "van": 3.5, "truck": 18.0, "bus": 18.0}
"""A truck or a bus of unstated mass is taken to be heavy, which gives it the lower limits."""


class CameraConfig(Struct, frozen=True):
    """A recording supplies the `rotation` and `masks` that are left unset."""

    source: str = "/dev/video0"
    loop: bool = False
    folder_fps: Annotated[float, Meta(ge=0.1, le=240)] = 30.0
    rotation: Rotation | None = None
    masks: list[Mask] | None = None
    options: dict[str, str | int] = {}
    fov_deg: Annotated[float, Meta(ge=10, le=170)] | Annotated[str, Meta(min_length=1)] = DASHCAM_FOV_DEG
    """Or the path of a calibration file."""
    timeout_s: Seconds = 3.0
    recovery_file: str | None = None


class BudgetConfig(Struct, frozen=True):
    budget_ms: Annotated[float, Meta(ge=1, le=1000)] = 33.0
    key_interval_ms: Annotated[float, Meta(ge=0, le=1000)] = 150.0
    roi_pixels: Annotated[int, Meta(ge=160 * 96, le=3840 * 2176)] = 960 * 544
    max_regions: Annotated[int, Meta(ge=1, le=500)] = 40
    particles: Annotated[int, Meta(ge=16, le=1000)] = 64
    memory_mb: Annotated[int, Meta(gt=0)] = 800


DetectorName = Literal["roi", "swt", "threshold", "stroke"]


class DetectionConfig(Struct, frozen=True):
    detector: DetectorName = "roi"
    threshold_windows: Literal["stripes", "sliding"] = "sliding"
    confirm_by_threshold: bool = False
    swt: bool = True
    validator: bool = True


class TrackingConfig(Struct, frozen=True):
    method: Literal["thog", "hsv", "detection", "centroid"] = "thog"
    votes: bool = True

    @property
    def detects_every_frame(self) -> bool:
        return self.method == "detection"


class InferenceConfig(Struct, frozen=True):
    providers: list[Literal["tensorrt", "cuda"]] = []
    precision: Literal["fp32", "fp16"] = "fp32"
    gpu_stages: list[Literal["roi", "validator", "reader", "tracker"]] = field(default_factory=lambda: ["roi"])
    required: bool = False


class PlacementConfig(Struct, frozen=True):
    """Cores count from 0 among those that the service may use. None means any."""

    every_frame: list[Core] = []
    detection: list[Core] = []


class ModelsConfig(Struct, frozen=True):
    folder: str = str(MODELS)
    recogniser: str | None = None
    threads: Annotated[int, Meta(ge=1, le=256)] = 1
    int8: bool = True
    weights: Literal["default", "free"] = "default"

    @property
    def location(self) -> Path:
        return Path(self.folder, "free" if self.weights == "free" else "")

    def path(self, name: str) -> Path:
        return self.location / f"{name}.onnx"


class SignsConfig(Struct, frozen=True):
    rules: list[str] = []
    law: list[str] = []


class LimitConfig(Struct, frozen=True):
    max_age_s: Seconds = 900.0
    max_blind_s: Seconds = 2.0
    state_file: str | None = None
    max_distance_m: Annotated[float, Meta(ge=10, le=1e6)] = 25_000.0
    max_blind_m: Annotated[float, Meta(ge=1, le=1e6)] = 40.0


class VehicleConfig(Struct, frozen=True):
    """`mass_t` is the permitted mass, with any trailer's. A recording supplies this table if it is left empty."""

    kind: VehicleClass | None = field(default=None, name="class")
    mass_t: Annotated[float, Meta(ge=0.1, le=100)] | None = None
    trailer: bool = False
    overspeed_tolerance_kmh: Annotated[float, Meta(ge=0, le=50)] = 3.0
    subregion: str | None = None
    time_zone: str | None = None
    clock: Literal["gnss", "system"] = "gnss"

    def __post_init__(self) -> None:
        if self.subregion and not re.fullmatch(r"[A-Za-z]{2}-[A-Za-z0-9]{1,3}", self.subregion):
            raise ValueError(f"subregion {self.subregion!r} must be an ISO 3166-2 code, such as BE-VLG")
        if self.time_zone:
            from zoneinfo import ZoneInfo

            try:
                ZoneInfo(self.time_zone)
            except (KeyError, ValueError, OSError):
                raise ValueError(f"time_zone {self.time_zone!r} must be an IANA name, such as Europe/Berlin") from None

    @property
    def permitted_mass_t(self) -> float:
        return self.mass_t or _USUAL_MASS_T[self.kind or "car"]


class GnssConfig(Struct, frozen=True):
    port: str | None = None
    baud: Annotated[int, Meta(gt=0)] = 9600
    gpsd: str | None = None

    def __post_init__(self) -> None:
        if self.port and self.gpsd:
            raise ValueError("give either port or gpsd, not both")
        if self.gpsd and not re.fullmatch(r"[\w.-]+(:\d{1,5})?", self.gpsd):
            raise ValueError(f"gpsd {self.gpsd!r} must be a host, or a host and port such as 127.0.0.1:2947")


class CanInputConfig(Struct, frozen=True):
    """`speed`, `yaw_rate`, `wet` and `night` name signals of the `dbc`."""

    channel: str | None = None
    interface: str = "socketcan"
    bitrate: Annotated[int, Meta(gt=0)] = 250_000
    j1939: bool = False
    dbc: str | None = None
    speed: str | None = None
    speed_unit: Literal["km/h", "mph", "m/s"] | None = None
    yaw_rate: str | None = None
    yaw_rate_unit: Literal["deg/s", "rad/s"] | None = None
    yaw_positive: Literal["left", "right"] = "left"
    wet: str | None = None
    night: str | None = None

    def __post_init__(self) -> None:
        names_signals = any((self.speed, self.yaw_rate, self.wet, self.night))
        if names_signals != bool(self.dbc):
            raise ValueError("dbc goes with the names of its signals: speed, yaw_rate, wet or night")
        if self.channel and not (self.dbc or self.j1939):
            raise ValueError("say what to read: j1939 = true, or a dbc and its signals")


class TrackConfig(Struct, frozen=True):
    offset_s: Annotated[float, Meta(ge=-1e7, le=1e7)] | None = None


class PublishConfig(Struct, frozen=True):
    endpoint: str = DEFAULT_ENDPOINT


class CanConfig(Struct, frozen=True):
    channel: str | None = None
    interface: str = "socketcan"
    bitrate: Annotated[int, Meta(gt=0)] = 500_000
    extended_ids: bool = False
    limit_id: CanId = 0x5A0
    sign_id: CanId = 0x5A1
    heartbeat_id: CanId = 0x5A2
    status_id: CanId | None = None
    conditional_id: CanId | None = None

    def __post_init__(self) -> None:
        ids = list(self.ids.values())
        if len(set(ids)) < len(ids):
            raise ValueError("limit_id, sign_id, heartbeat_id, status_id and conditional_id must differ")
        if max(ids) > _MAX_STANDARD_CAN_ID and not self.extended_ids:
            raise ValueError(f"id {max(ids):#x} needs extended_ids = true")

    @property
    def ids(self) -> dict[str, int]:
        """By frame. One whose default id has been given to another frame is not sent."""
        named = {"Limit": self.limit_id, "SignEvent": self.sign_id, "Heartbeat": self.heartbeat_id}
        optional = {"Status": self.status_id, "Conditional": self.conditional_id}
        named |= {name: can_id for name, can_id in optional.items() if can_id is not None}
        defaults = {"Status": _STATUS_ID, "Conditional": _CONDITIONAL_ID}
        return {name: can_id for name, can_id in defaults.items() if can_id not in named.values()} | named


class SerialConfig(Struct, frozen=True):
    port: str | None = None
    baud: Annotated[int, Meta(gt=0)] = 115_200


class RecordingConfig(Struct, frozen=True):
    folder: str | None = None
    pictures: Literal["all", "signs"] = "all"
    before_s: Annotated[float, Meta(ge=0, le=30)] = 3.0
    after_s: Annotated[float, Meta(ge=0, le=600)] = 2.0
    mark_before_s: Annotated[float, Meta(ge=0, le=30)] = 20.0
    max_mb: Annotated[int, Meta(ge=1)] = 10_000
    encode: bool = False


class HintsConfig(Struct, frozen=True):
    endpoint: str | None = None
    max_age_s: Annotated[float, Meta(ge=0.05, le=60)] = 1.0
    position_max_age_s: Annotated[float, Meta(ge=0.05, le=60)] = 2.0


class Config(Struct, frozen=True):
    region: str | None = None
    hw: str | None = None
    camera: CameraConfig = field(default_factory=CameraConfig)
    budget: BudgetConfig = field(default_factory=BudgetConfig)
    detection: DetectionConfig = field(default_factory=DetectionConfig)
    tracking: TrackingConfig = field(default_factory=TrackingConfig)
    inference: InferenceConfig = field(default_factory=InferenceConfig)
    placement: PlacementConfig = field(default_factory=PlacementConfig)
    models: ModelsConfig = field(default_factory=ModelsConfig)
    signs: SignsConfig = field(default_factory=SignsConfig)
    limit: LimitConfig = field(default_factory=LimitConfig)
    publish: PublishConfig = field(default_factory=PublishConfig)
    can: CanConfig = field(default_factory=CanConfig)
    serial: SerialConfig = field(default_factory=SerialConfig)
    recording: RecordingConfig = field(default_factory=RecordingConfig)
    hints: HintsConfig = field(default_factory=HintsConfig)
    vehicle: VehicleConfig = field(default_factory=VehicleConfig)
    gnss: GnssConfig = field(default_factory=GnssConfig)
    can_input: CanInputConfig = field(default_factory=CanInputConfig)
    track: TrackConfig = field(default_factory=TrackConfig)

    @property
    def has_inputs(self) -> bool:
        """Whether a running service hears from the vehicle."""
        sources = (self.hints.endpoint, self.gnss.port, self.gnss.gpsd, self.can_input.channel)
        return any(sources) or (self.vehicle.clock == "system" and is_live(self.camera.source))


def load_config(path: Path | None, region: str | None = None, defaults: Mapping[str, Struct] | None = None) -> Config:
    """The file's settings, with its paths taken from its own folder. `region` overrides the file's."""
    if path:
        config = _anchored(load_toml(path, Config, "config", defaults), path.absolute().parent)
    else:
        config = replace(Config(), **defaults or {})
    region = region or config.region
    return replace(config, region=country_code(region) if region else None)


def with_detector(config: Config, detector: DetectorName | None) -> Config:
    return replace(config, detection=replace(config.detection, detector=detector or config.detection.detector))


def with_vehicle(config: Config, kind: VehicleClass | None, track_offset_s: float | None = None) -> Config:
    """The command line's choices. The mass that the config gives for another class no longer holds."""
    vehicle = config.vehicle
    if kind:
        vehicle = replace(vehicle, kind=kind, mass_t=vehicle.mass_t if vehicle.kind in (None, kind) else None)
    return replace(
        config, vehicle=vehicle, track=config.track if track_offset_s is None else TrackConfig(track_offset_s)
    )


def _anchored(config: Config, folder: Path) -> Config:
    def anchor(name: str) -> str:
        return str(folder / Path(name).expanduser())

    camera, models, limit = config.camera, config.models, config.limit
    return replace(
        config,
        hw=anchor(config.hw) if config.hw and config.hw.endswith(".toml") else config.hw,
        camera=replace(
            camera,
            source=camera.source if is_live(camera.source) else anchor(camera.source),
            fov_deg=anchor(camera.fov_deg) if isinstance(camera.fov_deg, str) else camera.fov_deg,
            recovery_file=camera.recovery_file and anchor(camera.recovery_file),
        ),
        models=replace(
            models, folder=anchor(models.folder), recogniser=models.recogniser and anchor(models.recogniser)
        ),
        signs=SignsConfig(list(map(anchor, config.signs.rules)), list(map(anchor, config.signs.law))),
        can_input=replace(config.can_input, dbc=config.can_input.dbc and anchor(config.can_input.dbc)),
        limit=replace(limit, state_file=limit.state_file and anchor(limit.state_file)),
        recording=replace(config.recording, folder=config.recording.folder and anchor(config.recording.folder)),
    )
