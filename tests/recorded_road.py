"""A journey past invented signs, recorded by the real recorder at 10 frames a second on a virtual clock."""

from datetime import datetime

import msgspec
import numpy as np
from msgspec.structs import replace

from edge_app.config import RecordingConfig
from edge_app.memory.ring import FrameRef, FrameRing
from edge_app.memory.state import SharedState
from edge_app.picture import Picture
from edge_app.recording.moments import gist
from edge_app.stages import table
from edge_app.stages.stage import Context
from edge_app.stages.topics import Footage, Hints, Published
from tests.pictures import bgr, town
from tests.test_limit import SECOND, STEP_NS, Road

STREET = bgr(town())[::4, ::4]


class RecordedRoad(Road):
    """Frame 0 is at `start`, by the vehicle's own clock. `noise` makes the pictures large."""

    def __init__(
        self, folder, start="2026-03-09T13:00:00+00:00", region="DE", run="run", noise=0, said=None, **settings
    ):
        self.folder, self.run, self.noise, self.frame = folder, run, noise, -1
        self.start_s, self.settings = (
            datetime.fromisoformat(start).timestamp(),
            RecordingConfig(str(folder), **settings),
        )
        self.recorder = self.told = None
        self.random, self.ring, self.after_each = np.random.default_rng(0), FrameRing(), lambda: None
        super().__init__(region, **said or {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.recorder.close()

    def step(self, *sightings, **conditions):
        limit = replace(super().step(*sightings, **conditions), run=self.run)
        if self.recorder is None:
            context = Context(
                replace(self.config, recording=self.settings), self.ring, SharedState(["recorder"]), self.run
            )
            self.recorder = table.RECORDER.build(context)
        self.frame += 1
        self.hint()
        self.film()
        is_due = self.time_ns % SECOND == STEP_NS or gist(limit) != self.told
        self.told, contents = gist(limit), [("limit", msgspec.json.encode(limit))] if is_due else []
        checkpoint = self.journey.checkpoint if is_due else None
        self.send(Published(self.time_ns, contents, None, self.journey.doubt_seen_ns, checkpoint))
        self.after_each()
        return self.state

    def hint(self, **more):
        self.send(Hints(time_ns=self.time_ns, utc_s=self.start_s + self.frame / 10, **self.said, **more))

    def film(self):
        pixels = np.roll(STREET, self.frame % 5, 0) ^ self.random.integers(0, self.noise + 1, STREET.shape, np.uint8)
        picture = Picture.from_bgr(pixels)
        ref = FrameRef(self.frame, self.time_ns, picture.size, 0)
        self.ring.write(ref, picture)
        self.send(Footage(ref, self.frame + 1, None))

    def mark(self, note=""):
        self.hint(marks=[(self.time_ns, note)])

    def send(self, message):
        self.recorder.handle(message, self.time_ns)
