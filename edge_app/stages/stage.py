"""A stage: messages in, messages out. The drivers supply the clock and carry the messages."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from edge_app.camera.take import Take
from edge_app.config import Config
from edge_app.geometry import Box
from edge_app.hardware import gpu
from edge_app.hardware.profiles import AS_IT_IS, Timing
from edge_app.inference import Model, load_on_cpu
from edge_app.memory.ring import FrameRing
from edge_app.memory.state import Report, SharedState
from edge_app.messages import Message
from edge_app.picture import Picture
from edge_app.signs.restart import Memory
from edge_app.stages.topics import Examination, Topic
from edge_app.vehicle.track import Track
from edge_app.vision.findings import Findings

Outgoing = Sequence[Topic | Message]


@dataclass(frozen=True)
class Trial:
    """How a run imitates another board and records its work. The service proper has none of it."""

    timing: Timing = AS_IT_IS
    spans_folder: Path | None = None


@dataclass(frozen=True)
class Context:
    """`run` is the id in its messages. `pictures` take the place of the camera."""

    config: Config
    ring: FrameRing
    shared: SharedState
    run: str = ""
    trial: Trial = field(default_factory=Trial)
    pictures: Iterable[tuple[Picture, int] | Take] | None = None
    is_live: bool = False
    """The clock is real, and the buses are open."""
    is_still: bool = False
    """A still has no deadline and no second chance."""
    track: Track | None = None
    """Where the vehicle was while the video was filmed."""
    memory: Memory | None = None
    """What was in force where a replay begins."""


class Stage:
    def __init__(self, name: str, context: Context) -> None:
        self.name, self.context, self.config = name, context, context.config
        self.report = context.shared.reports[name].read(Report)
        self.report.error = self.report.degraded = None
        self.restart_state = context.shared.restart_states[name]
        self.wake_ns: int | None = None
        """When `tick` is next due."""

    @staticmethod
    def compile_kernels() -> None:
        """Runs once before any stage starts, so that nothing compiles or loads on a frame's time."""

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        return ()

    def tick(self, now_ns: int) -> Outgoing:
        return ()

    def close(self) -> None:
        """The service is stopping."""

    def load_model(self, name: str) -> Model:
        path, inference = self.config.models.path(name), self.config.inference
        model = load_on_cpu(path, self.config.models.threads, self.config.models.int8)
        if inference.providers and self.name in inference.gpu_stages:
            model, shortfall = gpu.accelerate(model, path, self.config)
            self.report.degraded = shortfall or self.report.degraded
        self.report.provider = model.provider
        return model


class RefiningStage(Stage, ABC):
    """A link of the detection chain: it adds to the findings on a frame and passes them on."""

    writes: ClassVar[type[Examination]]

    @abstractmethod
    def refine(self, picture: Picture, findings: Findings, settled: Sequence[Box]) -> Findings: ...

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        assert isinstance(message, Examination)
        ring, ref = self.context.ring, message.ref
        findings = self.refine(ring.view(ref), message.findings, message.settled) if ring.holds(ref) else None
        if findings is None or not ring.holds(ref):
            self.report.count_shed("overwritten_frames")
            return ()
        self.report.processed += 1
        return [self.writes(ref, message.looked_for, message.settled, findings)]
