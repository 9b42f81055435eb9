"""The one declaration of the pipeline. The supervisor, `replay`, `detect` and `health` all read it."""

from __future__ import annotations

import pkgutil
from collections.abc import Sequence
from typing import NamedTuple

from edge_app.config import Config
from edge_app.messages import StageRole
from edge_app.stages import topics
from edge_app.stages.stage import Context, Stage


class StageSpec(NamedTuple):
    name: str
    entry: str
    """Imported on demand, so that `detect` does not pay for the tracker's libraries."""
    reads: tuple[type[topics.Topic], ...]
    """Most urgent first."""
    delay_ms: float
    """How long `replay` takes its work to last."""
    role: StageRole = "detection"
    """Each frame's answer waits for the `every_frame` stages, so the others yield the CPU to them."""
    keeps_every_message: bool = False

    @property
    def archives(self) -> bool:
        """Nothing waits for it: it yields to all others, may fall seconds behind, and catches up before it stops."""
        return self.role == "archive"

    def stage_class(self) -> type[Stage]:
        found: type[Stage] = pkgutil.resolve_name(f"edge_app.stages.{self.entry}")
        return found

    def build(self, context: Context) -> Stage:
        return self.stage_class()(self.name, context)


CAMERA = StageSpec("camera", "camera:CameraStage", (), 0, role="every_frame")
DETECTION = (
    StageSpec("roi", "roi:RoiStage", (topics.Load, topics.Hints, topics.Captured, topics.Focus), 12),
    StageSpec("swt", "swt:SwtStage", (topics.Load, topics.Hints, topics.Regions), 3),
    StageSpec("validator", "validator:ValidatorStage", (topics.Segmented,), 1),
    StageSpec("reader", "reader:ReaderStage", (topics.Validated,), 5),
)
TRACKER = StageSpec(
    "tracker",
    "tracker:TrackerStage",
    (topics.Load, topics.Hints, topics.Captured, topics.Readings),
    2,
    role="every_frame",
)
PUBLISHER = StageSpec(
    "publisher",
    "publisher:PublisherStage",
    (topics.Hints, topics.Captured, topics.Tracks, topics.Ended),
    0,
    role="every_frame",
    keeps_every_message=True,
)
STAGES = (CAMERA, *DETECTION, TRACKER, PUBLISHER)
NAMES = tuple(spec.name for spec in STAGES)
HINTS = StageSpec("hints", "hints:HintsStage", (), 0, role="input")
RECORDER = StageSpec(
    "recorder",
    "recorder:RecorderStage",
    (topics.Hints, topics.Published, topics.Footage),
    0,
    role="archive",
    keeps_every_message=True,
)
ROLES = {spec.name: spec.role for spec in (*STAGES, HINTS, RECORDER)}


def live_stages(config: Config) -> tuple[StageSpec, ...]:
    """The pipeline, and the two stages that only a running service has, if they are configured."""
    extras = {HINTS: config.has_inputs, RECORDER: bool(config.recording.folder)}
    return (*STAGES, *(spec for spec, wanted in extras.items() if wanted))


def readers_of(message: topics.Topic, among: Sequence[StageSpec] = STAGES) -> list[StageSpec]:
    return [spec for spec in among if type(message) in spec.reads]
