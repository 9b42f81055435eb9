"""publisher: answers each frame on time, and announces signs, the limit and the service's health."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from edge_app.bus.outputs import Outputs
from edge_app.messages import FrameMessage, HealthMessage, LimitMessage, Message, Position, SignMessage
from edge_app.signs.limit import CurrentLimit
from edge_app.signs.passing import SignLog
from edge_app.stages.blindness import SightWatch
from edge_app.stages.deadlines import FrameAnswers
from edge_app.stages.health import HealthSurvey
from edge_app.stages.shedding import LoadGovernor
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Captured, Ended, Hints, Load, Published, Topic, Tracks

_SECOND_NS = 1_000_000_000
_POLL_NS = 100_000_000
_STALE_NS = 300_000_000


class Ledger(Struct):
    """What outlives a restart of this stage."""

    started_ns: int | None = None
    answered: int = -1
    examined: int | None = None
    sequences: dict[str, int] = {}
    frames: dict[str, int] = field(default_factory=lambda: dict.fromkeys(("tracked", "predicted", "missed", "late"), 0))
    signs: SignLog = field(default_factory=SignLog)
    limit: CurrentLimit = field(default_factory=CurrentLimit)
    positions: dict[int, Position] = {}
    """Where the vehicle was when each sign in view was last seen."""


class PublisherStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._ledger = self.restart_state.read(Ledger)
        self._answers = FrameAnswers(self.config.budget.budget_ms, self._ledger.answered, self._ledger.examined)
        self._governor, self._outputs = LoadGovernor(), Outputs(self.config) if context.is_live else None
        self._first_ns: int | None = None
        self._limit_due_ns = self._health_due_ns = 0
        self._sight, self._limit, self._restarts = SightWatch(), LimitMessage(state="unknown"), 0
        self._ending: tuple[int, Ended] | None = None
        self._position: Position | None = None
        self.wake_ns = 0

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        self._begin(now_ns)
        if isinstance(message, Hints):
            self._position = message.position
            return ()
        frames: list[FrameMessage] = []
        events: list[SignMessage] = []
        if isinstance(message, Ended):
            self._wind_down(message, now_ns)
        elif isinstance(message, Captured | Tracks) and message.ref.capture_ns < (self._first_ns or 0) - _STALE_NS:
            self.report.count_shed("stale_messages")  # queued while this stage was down
        elif isinstance(message, Captured):
            self._answers.expect(message.ref, now_ns)
            self._sight.captured(message)
        elif isinstance(message, Tracks):
            if message.examined and message.examined.frame != self._answers.examined:
                self._sight.examined(now_ns)
                self._governor.key_frame_examined(message.ref.capture_ns - message.examined.capture_ns)
            frames = self._answers.track(message, now_ns)
            events += self._ledger.signs.see(
                message.signs, message.ref.frame, message.ref.capture_ns, message.first_seen_ns
            )
            for passing in self._ledger.signs.in_view:
                if self._position and passing.frame == message.ref.frame:
                    self._ledger.positions[passing.id] = self._position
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
            if self._outputs and (remembered := self._outputs.recall_limit(now_ns)):
                self._ledger.limit.behind = remembered

    def _wind_down(self, ended: Ended, now_ns: int) -> None:
        """Leaves time for the last frames to be answered."""
        self._ending = self._ending or (now_ns + int(self.config.budget.budget_ms * 1e6) + _POLL_NS, ended)

    def _announce(self, frames: Sequence[FrameMessage], events: list[SignMessage], now_ns: int) -> Outgoing:
        ledger = self._ledger
        seeing = self._sight.is_detecting(now_ns, self.config.budget.key_interval_ms if self._governor.level > 1 else 0)
        blind = not (seeing and self._sight.picture_is_usable)
        for frame in frames:
            ledger.frames[frame.status] += 1
            ledger.frames["late"] += now_ns - frame.capture_ns > self.config.budget.budget_ms * 1e6
            self._governor.frame_answered(frame.status == "tracked")
            self.report.processed += 1
            if frame.status == "tracked" and seeing:
                self.report.progress_ns = now_ns
        finished = self._ending is not None and now_ns >= self._ending[0]
        events += ledger.signs.expire(now_ns, everything=finished)
        messages = [
            *(replace(frame, blind=blind) for frame in frames),
            *map(self._placed, events),
            *self._limit_news(blind, now_ns),
        ]
        for_stages: list[Topic] = []
        if now_ns >= self._health_due_ns:
            self._health_due_ns = now_ns + _SECOND_NS
            messages.append(self._health(blind, now_ns))
            for_stages.append(Load(self._governor.level))
        messages = [self._stamped(message) for message in messages]
        if messages:
            ledger.answered, ledger.examined = self._answers.answered, self._answers.examined
            self.restart_state.write(ledger)
        if self._outputs:
            self._outputs.send(messages)
            if messages and self.config.recording.folder:
                contents = [(message.topic, msgspec.json.encode(message)) for message in messages]
                seen_ns = max((passing.last_seen_ns for passing in ledger.signs.in_view), default=None)
                for_stages.append(Published(now_ns, contents, seen_ns))
        self.wake_ns = min(
            filter(None, (self._answers.deadline_ns, self._limit_due_ns, self._health_due_ns, now_ns + _POLL_NS))
        )
        if finished and self._ending:
            self.report.finished, self.report.error, self.wake_ns = True, self._ending[1].error, None
        return [*for_stages, *(() if self._outputs else messages)]

    def _placed(self, event: SignMessage) -> SignMessage:
        positions = self._ledger.positions
        return replace(
            event, position=positions.pop(event.id, None) if event.event == "left" else positions.get(event.id)
        )

    def _limit_news(self, blind: bool, now_ns: int) -> list[Message]:
        limit = self._ledger.limit.update(self._ledger.signs.in_view, blind, now_ns, self.config.limit)
        timeless = replace(limit, age_s=None, expires_in_s=None)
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
