"""A GStreamer pipeline as a child process: OpenCV's and PyAV's wheels lack GStreamer."""

from __future__ import annotations

import re
import shlex
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from edge_app.camera_address import redact

GST_LAUNCH = "gst-launch-1.0"
# Rows are written with their padding, so sizes that need any are scaled to the nearest that does not.
_CAPS = "video/x-raw,format=I420,width=[8,16384,8],height=[2,16384,2]"
# Matroska carries each frame's stamp and colours. `identity` plays a source that is not live at its own rate.
_ENDING = f"videoconvert ! videoscale add-borders=false ! {_CAPS} ! identity sync=true ! matroskamux streamable=true"
_LONGEST_COMPLAINT = 300


def scan_plugins() -> None:
    """GStreamer builds its plugin registry on first use, which takes seconds."""
    if shutil.which(GST_LAUNCH):
        subprocess.run(
            [GST_LAUNCH, "-q", "fakesrc", "num-buffers=1", "!", "fakesink"], capture_output=True, check=False
        )


def pipeline_arguments(source: str) -> list[str]:
    """The user's pipeline, with our sink in place of any of theirs."""
    pipeline = re.sub(r"!\s*(appsink|fdsink)\b[^!]*$", "", source.removeprefix("gst:"))
    return shlex.split(f"{pipeline} ! {_ENDING} ! fdsink sync=false async=false")


class PipelineOutput:
    """A file for FFmpeg to read, which ends when the pipeline does or falls silent."""

    def __init__(self, source: str, frames: socket.socket, complaints: IO[bytes]) -> None:
        self._source, self.frames, self._complaints = source, frames, complaints
        self.has_timed_out = False

    def read(self, size: int) -> bytes:
        try:
            return b"" if self.has_timed_out else self.frames.recv(size)
        except TimeoutError:
            self.has_timed_out = True
            return b""

    def complaint(self) -> str:
        self._complaints.seek(0)
        line = self._complaints.readline().decode(errors="replace").strip()
        return redact(line, self._source)[:_LONGEST_COMPLAINT]


@contextmanager
def running(source: str) -> Iterator[PipelineOutput]:
    """Frames come on a socket of their own, because `nvarguscamerasrc` prints to standard output."""
    ours, theirs = socket.socketpair()
    command = ["setpriv", "--pdeathsig", "KILL", GST_LAUNCH, "-q", *pipeline_arguments(source), f"fd={theirs.fileno()}"]
    with (
        ours,
        theirs,
        tempfile.TemporaryFile("a+b") as complaints,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=complaints, pass_fds=[theirs.fileno()]
        ) as child,
    ):
        theirs.close()
        try:
            yield PipelineOutput(source, ours, complaints)
        finally:
            child.kill()  # after a CSI error, an orderly teardown hangs
