"""One MCAP file that is complete after every commit, so that a killed recorder leaves one that any reader opens."""

from __future__ import annotations

import functools
import io
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from mcap.data_stream import RecordBuilder
from mcap.records import DataEnd, Footer
from mcap.writer import MCAP0_MAGIC, Writer

from edge_app.recording.format import KINDS, METADATA
from edge_app.recording.schemas import schema_of


def _ending_without_index() -> bytes:
    builder = RecordBuilder()
    DataEnd(0).write(builder)
    Footer(0, 0, 0).write(builder)
    return bytes(builder.end()) + MCAP0_MAGIC


_ENDING = _ending_without_index()
_OWNER_ONLY = 0o600


class _Spool(io.BytesIO):
    """Holds what the writer has made since the last commit."""

    committed = 0

    def tell(self) -> int:
        return self.committed + super().tell()


class RecordingFile:
    def __init__(self, path: Path, metadata: Mapping[str, str]) -> None:
        self.path, self._spool = path, _Spool()
        self._file = io.FileIO(path, "xb", opener=functools.partial(os.open, mode=_OWNER_ONLY))
        self._writer = Writer(cast(IO[bytes], self._spool))
        self._writer.start(library="signtrack")
        self._writer.add_metadata(METADATA, dict(metadata))
        self._channels: dict[str, int] = {}
        self._ending = _ENDING

    @property
    def size(self) -> int:
        """On disk after the next commit."""
        return self._spool.tell() + len(self._ending)

    @property
    def uncommitted(self) -> int:
        return self._spool.tell() - self._spool.committed

    def fileno(self) -> int:
        return self._file.fileno()

    def add(self, topic: str, data: bytes, unix_ns: int) -> None:
        if topic not in self._channels:
            name, schema = schema_of(topic, KINDS[topic])
            schema_id = self._writer.register_schema(name, "jsonschema", schema)
            self._channels[topic] = self._writer.register_channel(topic, "json", schema_id)
        self._writer.add_message(self._channels[topic], unix_ns, data, unix_ns)

    def end_chunk(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]

    def end_file(self) -> None:
        """Adds the index, which lets a reader seek."""
        self._writer.finish()  # type: ignore[no-untyped-call]
        self._ending = b""

    def commit(self) -> None:
        """If it fails, the file is put back as the last commit left it."""
        try:
            self._write(self._spool.getvalue() + self._ending)
        except OSError:
            with suppress(OSError):
                self._file.truncate(self._spool.committed + len(_ENDING))
                self._write(_ENDING)
            raise
        self._spool.committed = self._spool.tell()
        self._spool.seek(0)
        self._spool.truncate()

    def _write(self, content: bytes) -> None:
        written = 0
        while written < len(content):
            written += os.pwrite(self.fileno(), memoryview(content)[written:], self._spool.committed + written)

    def close(self) -> None:
        self._file.close()
        if not self._spool.committed:
            self.path.unlink(missing_ok=True)
