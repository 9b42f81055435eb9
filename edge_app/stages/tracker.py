"""tracker: measures every track on every frame, and says what the signs mean."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial

from edge_app.geometry import Box, clip, rounded
from edge_app.locating.calibration import load_lens
from edge_app.memory.ring import SLOTS, FrameRef
from edge_app.messages import View
from edge_app.picture import Plane, Size
from edge_app.signs.meaning import Interpreter
from edge_app.signs.passing import Whole
from edge_app.signs.plaques import with_marks_read
from edge_app.signs.rules import load_rules
from edge_app.stages import shedding
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Captured, Focus, Hints, Load, Readings, Topic, Tracks
from edge_app.tracking.attention import followed_area, settled_boxes, wanted_looks
from edge_app.tracking.following import Frame, ParticleFollower
from edge_app.tracking.methods import tracking_method
from edge_app.tracking.outlook import Outlook
from edge_app.tracking.scene import Scene
from edge_app.tracking.tracker import Tracker
from edge_app.tracking.vehicle import VehicleMotion
from edge_app.vision.validator import textness

_LONGEST_GAP_NS = 1_100_000_000
_REMEMBERED_LOOKS = 64


def _no_opinion(_luma: Plane, boxes: Sequence[Box]) -> list[float]:
    return [0.0] * len(boxes)


class TrackerStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._textness = (
            partial(textness, self.load_model("validator")) if self.config.detection.validator else _no_opinion
        )
        self._hints, self._outlook = Hints(), Outlook(load_lens(self.config.camera.fov_deg).pinhole_fov_deg)
        self._examined_was_usable, self._faulty_ns = False, -1
        self._rules, self._country = load_rules(self.config.signs.rules), self.config.region
        self._ids, self._level = self._new_ids(), 0
        self._examined: FrameRef | None = None
        self._put_off: deque[Readings] = deque(maxlen=3)
        self._forget()
        self._method.follower.compile_kernels()  # only the production method's were compiled before the fork

    @staticmethod
    def compile_kernels() -> None:
        ParticleFollower(_no_opinion).compile_kernels()

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        if isinstance(message, Load):
            self._level = message.level
        elif isinstance(message, Hints):
            self._hints = message
            if message.country not in (None, self._country):  # the signs in view may mean something else here
                self._country = message.country
                self._scene = Scene(Interpreter(self._rules, self._country))
        elif isinstance(message, Captured):
            if self.wake_ns is not None:  # there was no pause since the last frame
                self.tick(now_ns)
            self._hints = self._hints.at(now_ns)
            if message.camera != "ok":
                self._faulty_ns = message.ref.capture_ns
            self.wake_ns = now_ns
            return self._advance(message.ref)
        elif isinstance(message, Readings):
            self._put_off.append(message)
            while self._put_off and not self._level:  # under load a merge waits until a frame has been answered
                self._merge(self._put_off.popleft())
        return ()

    def tick(self, now_ns: int) -> Outgoing:
        """What no answer waits for is done just after one."""
        if self._refs and self.context.ring.holds(ref := self._refs[-1]):
            hints, luma = self._hints, self.context.ring.view(ref).luma
            self._outlook.add(luma, ref.capture_ns, hints.ignore, hints.speed_mps, hints.yaw_rate_dps)
        if self._put_off:  # one to a frame
            self._merge(self._put_off.popleft())
        self.wake_ns = None
        return ()

    def _new_ids(self) -> Iterator[int]:
        while True:
            identity = self.restart_state.read(int) + 1
            self.restart_state.write(identity)  # a successor must not hand out the same id
            yield identity

    def _forget(self) -> None:
        self._method = tracking_method(self.config.tracking, self._textness)
        self._tracker = Tracker(self._method, self._ids, self.config.budget)
        self._scene = Scene(Interpreter(self._rules, self._country))
        self._outlook.cut()
        self._wholes: dict[int, Whole] = {}
        self._looked_at: deque[FrameRef] = deque(maxlen=_REMEMBERED_LOOKS)
        self._refs: deque[FrameRef] = deque(maxlen=SLOTS)

    def _frame(self, ref: FrameRef) -> Frame:
        picture = self.context.ring.view(ref)
        return Frame(picture.luma, ref.capture_ns, picture.chroma)

    def _was_overwritten(self, ref: FrameRef) -> bool:
        gone = not self.context.ring.holds(ref)
        self.report.count_shed("overwritten_frames", gone)
        return gone

    def _advance(self, ref: FrameRef) -> Outgoing:
        if self._was_overwritten(ref):
            return ()
        last = self._refs[-1] if self._refs else ref
        if ref.scene != last.scene or ref.capture_ns - last.capture_ns > _LONGEST_GAP_NS:
            self._forget()
        self._refs.append(ref)
        self._tracker.budget = shedding.at_level(self.config.budget, self._level)
        hints, frame = self._hints, self._frame(ref)
        self._tracker.vehicle = VehicleMotion(hints.speed_mps or 0.0, hints.yaw_rate_dps or 0.0)
        self._tracker.advance(frame)
        if self._was_overwritten(ref):
            self._forget()
            return ()
        self.report.processed += 1
        self.report.count_shed(shedding.FEWER_PARTICLES, self._tracker.budget.particles < self.config.budget.particles)
        tracks, wholes, self._wholes = self._tracker.tracks, self._wholes, {}
        velocities = {track.id: (track.motion.vx, track.motion.vy) for track in tracks}
        return [
            Tracks(
                ref=ref,
                examined=self._examined,
                words=self._scene.words(tracks, ref.size),
                signs=self._scene.signs(tracks, ref.size),
                velocities=velocities,
                first_seen_ns={track.id: track.first_seen_ns for track in tracks},
                # What a frozen picture shows is not being passed.
                sightings=list(self._scene.limit_watch.sightings(ref.size, since_ns=self._faulty_ns)),
                examined_was_usable=self._examined_was_usable,
                steering=self._outlook.turns.steering,
                wholes=wholes,
            ),
            Focus(ref, wanted_looks(tracks, for_words=not self._level), settled_boxes(tracks), followed_area(tracks)),
        ]

    def _merge(self, readings: Readings) -> None:
        ref = readings.ref
        if (
            not self._refs
            or ref.scene != self._refs[-1].scene
            or ref.frame > self._refs[-1].frame
            or self._was_overwritten(ref)
        ):
            return
        frames = [self._frame(each) for each in (ref, *(later for later in self._refs if later.frame > ref.frame))]
        self._tracker.merge(with_marks_read(readings.findings), frames, readings.looked_for)
        if self._was_overwritten(ref):
            self._forget()
            return
        self._scene.reconsider(self._tracker.tracks, ref.size, self._outlook.growth)
        self._looked_at.append(ref)
        self._wholes = self._describe_wholes(ref.size)
        if readings.looked_for is None:
            self._examined, self._examined_was_usable = ref, self._outlook.was_usable(ref.capture_ns)

    def _describe_wholes(self, size: Size) -> dict[int, Whole]:
        frames, parts = {ref.capture_ns: ref.frame for ref in self._looked_at}, self._scene.parts()
        return {
            identity: Whole(View(frames[time_ns], rounded(clip(box, size))), worth, parts.get(identity, []))
            for identity, (worth, time_ns, box) in self._scene.best_views(self._tracker.tracks, size).items()
            if time_ns in frames
        }
