"""publisher: answers each frame on time, and announces signs, the limit and the service's health."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from edge_app.bus.outputs import Outputs
from edge_app.locating.calibration import load_lens
from edge_app.locating.survey import Survey
from edge_app.messages import FrameMessage, HealthMessage, LimitMessage, Message, Position, SignMessage
from edge_app.signs.passing import SignLog
from edge_app.stages.deadlines import FrameAnswers
from edge_app.stages.health import HealthSurvey
from edge_app.stages.journey import Journey, load_binder
from edge_app.stages.shedding import LoadGovernor
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Captured, Ended, Hints, Load, Published, Topic, Tracks

_SECOND_NS = 1_000_000_000
_POLL_NS = 100_000_000
_STALE_NS = 300_000_000
"""A frame this much older than this process was queued while the stage was down."""


class Ledger(Struct):
    """What outlives a restart of this stage."""

    started_ns: int | None = None
    answered: int = -1
    examined: int | None = None
    sequences: dict[str, int] = {}
    frames: dict[str, int] = field(default_factory=lambda: dict.fromkeys(("tracked", "predicted", "missed", "late"), 0))
    signs: SignLog = field(default_factory=SignLog)
    journey: Journey = field(default_factory=Journey)
    positions: dict[int, Position] = {}
    """Where the vehicle was when each sign in view was last seen."""


class PublisherStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._ledger = self.restart_state.read(Ledger)
        self._journey, self._binder = self._ledger.journey, load_binder(self.config)
        self._answers = FrameAnswers(self.config.budget.budget_ms, self._ledger.answered, self._ledger.examined)
        self._governor, self._outputs = LoadGovernor(), Outputs(self.config) if context.is_live else None
        self._first_ns: int | None = None
        self._limit_due_ns = self._health_due_ns = self._restarts = self._told_level = 0
        self._limit, self._hints = LimitMessage(state="unknown"), Hints()
        self._ending: tuple[int, Ended] | None = None
        self._survey = Survey(load_lens(self.config.camera.fov_deg))
        self.wake_ns = 0

    @property
    def in_view(self) -> list[SignMessage]:
        """What each sign's next event would say."""
        return [passing.event("changed") for passing in self._ledger.signs.in_view]

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        self._begin(now_ns)
        if isinstance(message, Hints):
            self._hints = message
            self._survey.hear(message.time_ns, message.speed_mps, message.yaw_rate_dps, message.position, message.utc_s)
            self._journey.travel(message.at(now_ns), now_ns, self.config)
            return ()
        frames: list[FrameMessage] = []
        events: list[SignMessage] = []
        if isinstance(message, Ended):
            self._wind_down(message, now_ns)
        elif isinstance(message, Captured | Tracks) and message.ref.capture_ns < (self._first_ns or 0) - _STALE_NS:
            self.report.count_shed("stale_messages")
        elif isinstance(message, Captured):
            ref = message.ref
            self._survey.size = ref.size
            self._answers.expect(ref, now_ns)
            self._journey.sight.captured(message.camera, ref.capture_ns, follows_another=ref.frame > ref.scene)
            if self._answers.deadline_ns and self.wake_ns:  # the rest can wait for this frame's answer
                self.wake_ns = min(self.wake_ns, self._answers.deadline_ns)
                return ()
        elif isinstance(message, Tracks):
            events = self._take_in(message, now_ns)
            frames = self._answers.track(message, now_ns)
        return self._announce(frames, events, now_ns)

    def tick(self, now_ns: int) -> Outgoing:
        self._begin(now_ns)
        return self._announce(self._answers.overdue(now_ns), [], now_ns)

    def close(self) -> None:
        if self._outputs:
            self._outputs.close()

    def _begin(self, now_ns: int) -> None:
        if self._first_ns is None:
            self._first_ns = now_ns
        if self._ledger.started_ns is None:
            self._ledger.started_ns = now_ns
            in_mid_drive = self.context.memory and self.context.memory.continued(now_ns)
            self._journey.begin(now_ns, self._outputs.recall_limit(now_ns) if self._outputs else in_mid_drive)

    def _wind_down(self, ended: Ended, now_ns: int) -> None:
        """Leaves time for the last frames to be answered."""
        self._ending = self._ending or (now_ns + int(self.config.budget.budget_ms * 1e6) + _POLL_NS, ended)

    def _take_in(self, tracks: Tracks, now_ns: int) -> list[SignMessage]:
        ledger, ref = self._ledger, tracks.ref
        self._survey.size = ref.size
        if tracks.examined and tracks.examined.frame != self._answers.examined:
            self._journey.sight.examined(tracks.examined.capture_ns, tracks.examined_was_usable, now_ns)
            self._governor.key_frame_examined(ref.capture_ns - tracks.examined.capture_ns)
        events = ledger.signs.see(tracks.signs, ref.frame, ref.capture_ns, tracks.first_seen_ns, tracks.wholes)
        position = self._hints.at(now_ns).position
        for passing in ledger.signs.in_view:
            if position and passing.frame == ref.frame:
                ledger.positions[passing.id] = position
        self._survey.ids_by_track = ids_by_track = ledger.signs.ids_by_track()
        self._journey.roadside.see(tracks.sightings, ids_by_track, tracks.signs)
        self._journey.steer(tracks.steering)
        return events

    def _announce(self, frames: Sequence[FrameMessage], events: list[SignMessage], now_ns: int) -> Outgoing:
        ledger, blind = self._ledger, self._journey.sight.is_blind(now_ns)
        for frame in frames:
            self._count(frame, now_ns)
        finished = self._ending is not None and now_ns >= self._ending[0]
        events += ledger.signs.expire(now_ns, everything=finished)
        messages = [
            *self._limit_news(now_ns),
            *(replace(self._survey.locate(frame), blind=blind) for frame in frames),
            *map(self._placed, events),
        ]
        for_stages: list[Topic] = []
        if is_health_due := now_ns >= self._health_due_ns:
            self._health_due_ns = now_ns + _SECOND_NS
            messages.append(self._health(blind, now_ns))
        if self._governor.level != self._told_level or is_health_due:
            self._told_level = self._governor.level
            for_stages.append(Load(self._told_level))
        messages = [self._stamped(message) for message in messages]
        if messages:
            ledger.answered, ledger.examined = self._answers.answered, self._answers.examined
            self.restart_state.write(ledger)
        if self._outputs:
            self._outputs.send(messages, self._journey.memory)
            if messages and self.config.recording.folder:
                for_stages.append(self._for_recorder(messages, now_ns))
        self.wake_ns = min(
            filter(None, (self._answers.deadline_ns, self._limit_due_ns, self._health_due_ns, now_ns + _POLL_NS))
        )
        if finished and self._ending:
            self.report.finished, self.report.error, self.wake_ns = True, self._ending[1].error, None
        return [*for_stages, *(() if self._outputs else messages)]

    def _for_recorder(self, messages: Sequence[Message], now_ns: int) -> Published:
        has_limit = any(isinstance(message, LimitMessage) for message in messages)
        return Published(
            time_ns=now_ns,
            contents=[(message.topic, msgspec.json.encode(message)) for message in messages],
            sign_seen_ns=max((passing.last_seen_ns for passing in self._ledger.signs.in_view), default=None),
            doubt_seen_ns=self._journey.doubt_seen_ns,
            checkpoint=self._journey.checkpoint if has_limit else None,
        )

    def _count(self, frame: FrameMessage, now_ns: int) -> None:
        self._ledger.frames[frame.status] += 1
        self._ledger.frames["late"] += now_ns - frame.capture_ns > self.config.budget.budget_ms * 1e6
        self._governor.frame_answered(frame.status == "tracked")
        self.report.processed += 1
        if frame.status == "tracked" and self._journey.sight.is_detecting(now_ns):
            self.report.progress_ns = now_ns

    def _placed(self, event: SignMessage) -> SignMessage:
        positions = self._ledger.positions
        position = positions.pop(event.id, None) if event.event == "left" else positions.get(event.id)
        return replace(self._survey.place(event), position=position)

    def _limit_news(self, now_ns: int) -> list[Message]:
        limit = self._journey.limit(self._hints.at(now_ns), now_ns, self.config, self._binder)
        timeless = replace(limit, age_s=None, expires_in_s=None, time_ns=None, speed_mps=None)
        if timeless == self._limit and now_ns < self._limit_due_ns:
            return []
        self._limit, self._limit_due_ns = timeless, now_ns + _SECOND_NS
        return [limit]

    def _health(self, blind: bool, now_ns: int) -> HealthMessage:
        survey = HealthSurvey(self.context)
        if survey.camera.state == "ended":  # the message may have gone to a publisher that then died
            self._wind_down(Ended(survey.camera.detail), now_ns)
        self._governor.review(survey.all_running and survey.restarts == self._restarts)
        self._restarts = survey.restarts
        return survey.message(
            uptime_s=(now_ns - (self._ledger.started_ns or 0)) / 1e9,
            blind=blind,
            shed_level=self._governor.level,
            frames=self._ledger.frames,
            outputs=self._outputs.health() if self._outputs else {},
        )

    def _stamped(self, message: Message) -> Message:
        seq = self._ledger.sequences[message.topic] = self._ledger.sequences.get(message.topic, -1) + 1
        return replace(message, run=self.context.run, seq=seq)
