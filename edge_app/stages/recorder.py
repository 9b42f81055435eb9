"""recorder: keeps the pictures, the hints and everything published. Nothing waits for it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from edge_app.messages import Hint, RecordingHealth
from edge_app.recording.footage import AroundSigns, Encoder, SourcePackets
from edge_app.recording.format import StoredPacket
from edge_app.recording.provenance import provenance
from edge_app.recording.writing import RecordingWriter
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Footage, Hints, Published, Topic

_FLUSH_NS = 400_000_000
"""With the packets that wait for their frames, a kill loses under a second."""


class RecorderStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        recording = self.config.recording
        self._health = self.report.recording = self.report.recording or RecordingHealth()
        self._writer = RecordingWriter(
            Path(recording.folder or ""), recording.max_mb * 10**6, provenance(self.config, context.run), self._health
        )
        self._source, self._encoder = SourcePackets(), Encoder(-(self.config.camera.rotation or 0) // 90)
        self._around = AroundSigns(recording.before_s, recording.after_s) if recording.pictures == "signs" else None
        self._latest_ns = 0
        self.wake_ns: int = 0

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        if now_ns >= self.wake_ns:  # a stage with messages waiting is not ticked
            self.tick(now_ns)
        if isinstance(message, Footage):
            self._latest_ns = message.ref.capture_ns
            self._keep(self._packets_of(message))
            self.report.processed += 1
        elif isinstance(message, Hints):
            hint = Hint(**{name: getattr(message, name) for name in Hint.__struct_fields__})
            self._writer.add_hint(hint, message.time_ns)
        elif isinstance(message, Published):
            for topic, content in message.contents:
                self._writer.add_event(topic, content, message.time_ns)
            if self._around and message.sign_seen_ns:
                self._store(self._around.sign_seen(message.sign_seen_ns))
        return ()

    def tick(self, now_ns: int) -> Outgoing:
        self.wake_ns = now_ns + _FLUSH_NS
        self._writer.flush()
        return ()

    def close(self) -> None:
        self._keep(self._source.rest())
        self._writer.close()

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
