"""camera: puts each picture in the ring when it is due."""

from __future__ import annotations

import queue
import threading
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from edge_app.camera.feed import Outage, Shot, camera_shots, file_shots, supplied_shots
from edge_app.camera.live import silence
from edge_app.camera_address import is_live
from edge_app.errors import SignTrackError
from edge_app.memory.ring import FrameRef
from edge_app.messages import Hint
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Captured, Ended, Footage, Hints, Topic
from edge_app.stages.vehicle_state import located, said_in
from edge_app.vehicle.place import Locator

_DECODE_AHEAD = 2
_DECODER_THREADS = 2
_WAIT_S = 0.1
_HEAD_START_NS = 100_000_000
_MOST_LATENESS_NS = 500_000_000
_HUNG_TIMEOUTS, _HUNG_EXTRA_S = 3, 6
_ANSWER_FIRST_NS = 4_000_000
"""A caller who supplies the pictures is asked for the next only after this, and so has the last one's answer."""
_TRACK_STEP_NS = 100_000_000
Item = Shot | Outage | Ended


class Position(Struct):
    next_frame: int = 0
    file_ns: int = 0


def _until_the_end(shots: Iterator[Shot | Outage]) -> Iterator[Item]:
    try:
        yield from shots
    except SignTrackError as error:
        yield Ended(str(error))
    else:
        yield Ended()


class ReadAhead:
    """Reads on a thread, so that a slow frame to decode or a silent camera holds nothing up."""

    def __init__(self, items: Iterator[Item]) -> None:
        self._queue: queue.Queue[Item] = queue.Queue(_DECODE_AHEAD)
        self._thread = threading.Thread(target=self._fill, args=(items,), daemon=True)
        self._thread.start()

    def _fill(self, items: Iterator[Item]) -> None:
        for item in items:
            self._queue.put(item)

    def __iter__(self) -> Iterator[Item | None]:
        while self._thread.is_alive() or not self._queue.empty():
            try:
                yield self._queue.get(timeout=_WAIT_S)
            except queue.Empty:
                yield None
        raise RuntimeError("the thread that reads the camera died")


class CameraStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._position = self.restart_state.read(Position)
        self._from_camera = context.pictures is None and is_live(self.config.camera.source)
        self._recording = bool(context.is_live and self.config.recording.folder)
        self._hint: Hint | None = None
        self._locator = Locator(self.config)
        self._track_step: int | None = None
        items = _until_the_end(self._shots())
        self._items: Iterator[Item | None] = iter(ReadAhead(items)) if context.is_live else items
        self._waiting: Shot | None = None
        self._last: FrameRef | None = None
        self._file_start_ns, self._interval_ns, self._silent_s = 0, _HEAD_START_NS, 0.0
        self.wake_ns = 0

    def _shots(self) -> Iterator[Shot | Outage]:
        camera = self.config.camera
        if self.context.pictures is not None:
            return supplied_shots(self.context.pictures, camera)
        threads = _DECODER_THREADS if self.context.is_live else self.config.models.threads
        keep_packets = self._recording and not self.config.recording.encode
        if self._from_camera:
            return camera_shots(camera, keep_packets)
        return file_shots(camera, self._position.file_ns, threads, keep_packets)

    def tick(self, now_ns: int) -> Outgoing:
        if self._waiting:
            shot, self._waiting = self._waiting, None
            if self.context.pictures is not None:
                self.wake_ns = now_ns + _ANSWER_FIRST_NS
            return self._deliver(shot, self._file_start_ns + shot.time_ns)
        item = next(self._items)
        self._silent_s = self._silent_s + _WAIT_S if item is None else 0.0
        if self._silent_s > _HUNG_TIMEOUTS * self.config.camera.timeout_s + _HUNG_EXTRA_S:
            raise RuntimeError("the camera's driver is not responding")  # only a new process gets out of it
        was_delivering = self._from_camera and self.report.camera.state not in ("connecting", "disconnected", "lagging")
        if was_delivering and self._silent_s > self.config.camera.timeout_s:  # the reader may be stuck in the driver
            self._describe(state="disconnected", detail=silence(self.config.camera))
        if isinstance(item, Outage):
            self._describe(state=item.state, detail=item.cause, reconnects=self.report.camera.reconnects + 1)
        elif isinstance(item, Ended):
            self._describe(state="ended", detail=item.error)
            self.wake_ns = None
            return [item]
        elif item and self._from_camera:
            return self._deliver(item, item.time_ns)
        elif item:
            self._schedule(item, now_ns)
        return ()

    def _schedule(self, shot: Shot, now_ns: int) -> None:
        if self._last is None or shot.time_ns < self._position.file_ns:  # it begins, or begins again
            due_ns = (self._last.capture_ns if self._last else now_ns + int(_WAIT_S * 1e9)) + self._interval_ns
            self._file_start_ns = due_ns - shot.time_ns
        if now_ns - (self._file_start_ns + shot.time_ns) > _MOST_LATENESS_NS:
            self._file_start_ns = now_ns - shot.time_ns
            self.report.count_shed("slow_decoding")
        self._waiting, self.wake_ns = shot, self._file_start_ns + shot.time_ns

    def _deliver(self, shot: Shot, capture_ns: int) -> Outgoing:
        frame = max(self._position.next_frame, shot.recorded.frame)
        last, size, camera = self._last, shot.picture.size, self.report.camera
        ref = FrameRef(frame, capture_ns, size, last.scene if last and last.size == size and not shot.first else frame)
        self._position = Position(frame + 1, shot.time_ns + 1)
        self.restart_state.write(self._position)
        self.context.ring.write(ref, shot.picture)
        resized = camera.width > 0 and size != (camera.width, camera.height)
        self._describe(
            state=shot.state, width=size[0], height=size[1], resolution_changes=camera.resolution_changes + resized
        )
        self._last, self._interval_ns = ref, capture_ns - last.capture_ns if last else self._interval_ns
        self.report.processed += 1
        footage = [Footage(ref, self.report.processed, shot.coded)] if self._recording else []
        return [*self._stored_hints(shot, capture_ns), Captured(ref, shot.state), *footage]

    def _stored_hints(self, shot: Shot, capture_ns: int) -> list[Topic]:
        """A recording's or a track's. Both repeat, so a restarted stage catches up. Live inputs take their place."""
        hint, track, step = shot.recorded.hint, self.context.track, shot.time_ns // _TRACK_STEP_NS
        if track:
            hint = self._hint if step == self._track_step else track.hint_at(shot.time_ns / 1e9)
            self._track_step = step
        if hint is self._hint or (self.context.is_live and self.config.has_inputs):
            return []
        self._hint = hint
        return [located(replace(Hints(**said_in(hint or Hint())), time_ns=capture_ns), self._locator)]

    def _describe(self, **changes: object) -> None:
        self.report.camera = replace(self.report.camera, **changes)
