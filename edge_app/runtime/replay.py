"""The desk driver: every stage in one process, on a virtual clock, so the output is the same every time."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator

from edge_app.camera.feed import check_source
from edge_app.camera.take import Take
from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.hardware.profiles import AS_IT_IS, Timing
from edge_app.memory.ring import FrameRing
from edge_app.memory.state import SharedState
from edge_app.messages import FrameMessage, Message, SignMessage
from edge_app.picture import Picture
from edge_app.recording.reading import with_recorded_region
from edge_app.runtime.best_views import BestViews
from edge_app.runtime.mailbox import Mailbox
from edge_app.signs.restart import Memory
from edge_app.stages import table
from edge_app.stages.publisher import PublisherStage
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Topic
from edge_app.stages.vehicle_state import track_of
from edge_app.vehicle.track import Track


class Replay(Iterator[Message]):
    """The messages of a replay, made as they are asked for."""

    def __init__(self, context: Context, timing: Timing) -> None:
        self._ring, self._messages = context.ring, _drive(context, timing, self._note)
        self._best_views: BestViews | None = None

    def __next__(self) -> Message:
        return next(self._messages)

    def keep_best_views(self) -> BestViews:
        """From now on. A sign's can be asked for until the message after its `left` event."""
        self._best_views = BestViews(self._ring)
        return self._best_views

    def _note(self, publisher: PublisherStage, outgoing: Outgoing) -> None:
        if self._best_views:
            self._best_views.keep([*publisher.in_view, *(each for each in outgoing if isinstance(each, SignMessage))])

    def picture(self, message: FrameMessage) -> Picture:
        """A copy of the upright, masked picture that `message` answers. Ask before taking many more messages."""
        ref = self._ring.find(message.frame)
        picture = self._ring.copy(ref) if ref else None
        if picture is None:
            raise SignTrackError(f"the picture of frame {message.frame} is no longer held")
        return picture


def replay(
    config: Config,
    timing: Timing = AS_IT_IS,
    pictures: Iterable[tuple[Picture, int] | Take] | None = None,
    track: Track | None = None,
    memory: Memory | None = None,
) -> Replay:
    """Everything that the service would publish for `config.camera.source`, on a board with this `timing`.

    `pictures`, each with its rising time in nanoseconds, take the place of that source and are pulled one at a time.
    They may come with a `track`; a video has the one beside it. `memory` is what is in force as they begin.
    """
    if pictures is None:
        check_source(config.camera.source)
        config = with_recorded_region(config)
        track = track_of(config.camera.source, config)
    context = Context(config, FrameRing(), SharedState(table.NAMES), pictures=pictures, track=track, memory=memory)
    return Replay(context, timing)


class _Worker:
    """A stage with its mailbox, which is busy for a set time after each piece of work."""

    def __init__(self, spec: table.StageSpec, stage: Stage, timing: Timing) -> None:
        self.stage, self.mailbox, self.free_ns = stage, Mailbox(spec, stage.report), 0
        self._work_ns = int(spec.delay_ms * timing.slowdown_of(spec.name) * 1e6)

    def next_turn_ns(self, now_ns: int) -> float:
        wake_ns = now_ns if self.mailbox else self.stage.wake_ns
        return math.inf if wake_ns is None else max(wake_ns, self.free_ns, now_ns)

    def work(self, now_ns: int) -> Outgoing:
        outgoing = self.stage.handle(self.mailbox.take(), now_ns) if self.mailbox else self.stage.tick(now_ns)
        self.free_ns = now_ns + (self._work_ns if outgoing else 0)
        return outgoing


def _drive(context: Context, timing: Timing, note: Callable[[PublisherStage, Outgoing], None]) -> Iterator[Message]:
    workers = {spec.name: _Worker(spec, spec.build(context), timing) for spec in table.STAGES}
    in_flight: list[tuple[int, int, Topic]] = []
    now_ns, order, publisher = 0, itertools.count(), workers[table.PUBLISHER.name].stage

    while not publisher.report.finished:
        turns_ns = [worker.next_turn_ns(now_ns) for worker in workers.values()]
        turn_ns = min(turns_ns)
        if in_flight and in_flight[0][0] <= turn_ns:
            now_ns, _, arrived = heapq.heappop(in_flight)
            for reader in table.readers_of(arrived):
                workers[reader.name].mailbox.put(arrived)
            continue
        now_ns, worker = int(turn_ns), workers[table.NAMES[turns_ns.index(turn_ns)]]
        outgoing = worker.work(now_ns)
        if isinstance(worker.stage, PublisherStage):
            note(worker.stage, outgoing)
        for message in outgoing:
            if isinstance(message, Topic):
                heapq.heappush(in_flight, (worker.free_ns, next(order), message))
            else:
                yield message
    if publisher.report.error:
        raise SignTrackError(publisher.report.error)
