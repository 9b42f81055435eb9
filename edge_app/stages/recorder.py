"""recorder: keeps the pictures, the hints and everything published. Nothing waits for it."""

from __future__ import annotations

import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from edge_app.bus.marks import MarkServer
from edge_app.messages import Hint, LimitMessage, RecordingHealth
from edge_app.recording.footage import AroundSigns, Encoder, SourcePackets
from edge_app.recording.format import CHECKPOINTS, MOMENTS, KeptMoment, StoredPacket
from edge_app.recording.moments import MomentFinder
from edge_app.recording.provenance import provenance
from edge_app.recording.writing import RecordingWriter
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Footage, Hints, Published, Topic

_FLUSH_NS = 400_000_000
"""With the packets that wait for their frames, a kill loses under a second."""
_RECORDED_HINTS = [name for name in Hint.__struct_fields__ if name != "mark"]
"""A mark is stored as a moment, so that a replay does not make it again."""


class RecorderStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        recording = self.config.recording
        self._health = self.report.recording = self.report.recording or RecordingHealth()
        self._writer = RecordingWriter(
            Path(recording.folder or ""), recording.max_mb * 10**6, provenance(self.config, context.run), self._health
        )
        self._source, self._encoder = SourcePackets(), Encoder(-(self.config.camera.rotation or 0) // 90)
        around = AroundSigns(recording.before_s, recording.after_s, recording.mark_before_s)
        self._around = around if recording.pictures == "signs" else None
        self._moments, self._marks = MomentFinder(recording), MarkServer(context.run) if context.is_live else None
        self._vehicle_to_unix_ns: int | None = None
        self._latest_ns = 0
        self.wake_ns: int = 0

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        if isinstance(message, Hints) and message.utc_s is not None:
            self._vehicle_to_unix_ns = round(message.utc_s * 1e9) - message.time_ns
        if now_ns >= self.wake_ns:  # a stage with messages waiting is not ticked
            self.tick(now_ns)
        if isinstance(message, Footage):
            self._latest_ns = message.ref.capture_ns
            self._keep(self._packets_of(message))
            self.report.processed += 1
        elif isinstance(message, Hints):
            self._writer.add_hint(Hint(**{name: getattr(message, name) for name in _RECORDED_HINTS}), message.time_ns)
            for time_ns, note in message.marks:
                self._note(self._moments.of_mark(note, time_ns))
        elif isinstance(message, Published):
            self._take_in(message)
        return ()

    def tick(self, now_ns: int) -> Outgoing:
        self.wake_ns = now_ns + _FLUSH_NS
        # A vehicle's computer may have no battery for its clock, so GNSS and hints are believed first.
        self._writer.set_clock(now_ns, now_ns + (self._vehicle_to_unix_ns or time.time_ns() - time.monotonic_ns()))
        if self._marks and self._health.state != "starting":
            for note in self._marks.take(self._health.detail and f"recording has stopped: {self._health.detail}"):
                self._note(self._moments.of_mark(note, now_ns))
        self._writer.flush()
        return ()

    def close(self) -> None:
        if self._marks:
            self._marks.close()
        self._keep(self._source.rest())
        self._writer.close()

    def _take_in(self, published: Published) -> None:
        for topic, content in published.contents:
            self._writer.add_event(topic, content, published.time_ns)
            if topic == LimitMessage.topic:
                self._note(self._moments.of_limit(msgspec.json.decode(content, type=LimitMessage), published.time_ns))
        if published.checkpoint:
            self._writer.add_struct(CHECKPOINTS, published.checkpoint, published.time_ns)
        if published.doubt_seen_ns:
            self._note(self._moments.of_doubt(published.doubt_seen_ns))
        if self._around and published.sign_seen_ns:
            self._store(self._around.sign_seen(published.sign_seen_ns))

    def _note(self, moment: KeptMoment | None) -> None:
        if moment:
            self._writer.add_struct(MOMENTS, moment, moment.time_ns)
            if self._around:
                self._store(self._around.release(moment.from_ns, moment.to_ns))

    def _packets_of(self, footage: Footage) -> list[StoredPacket]:
        self._health.dropped_frames += max(footage.count - self.restart_state.read(int) - 1, 0)
        self.restart_state.write(footage.count)
        if footage.coded:
            packets, found = self._source.add(footage.ref, footage.coded)
        else:
            picture = self.context.ring.copy(footage.ref)
            packets, found = self._encoder.encode(footage.ref, picture) if picture else [], picture is not None
        self._health.dropped_frames += not found
        return packets

    def _keep(self, packets: list[StoredPacket]) -> None:
        self._store(self._around.select(packets, self._latest_ns) if self._around else packets)

    def _store(self, packets: Iterable[StoredPacket]) -> None:
        for packet in packets:
            self._writer.add_packet(packet, self._latest_ns)
