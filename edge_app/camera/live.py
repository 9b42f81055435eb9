"""V4L2, network and GStreamer cameras, as pictures with their CLOCK_MONOTONIC capture time."""

from __future__ import annotations

import re
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from typing import IO

import av
import numpy as np

from edge_app.camera.packets import StreamDecoder, upright_turns
from edge_app.camera.take import Take, Takes, to_picture
from edge_app.camera_address import is_pipeline, is_v4l2, redact
from edge_app.config import CameraConfig
from edge_app.picture import Picture

GST_LAUNCH = "gst-launch-1.0"
_PLAUSIBLE_STAMP_AGE_NS = 500_000_000
_OPEN_TIMEOUTS = 3
"""Opening may take this many times the wait for one frame: Argus and RTSP servers start slowly."""


class CameraLostError(Exception):
    """The camera stopped delivering; connecting again may help."""


def connect(config: CameraConfig, keep_packets: bool) -> Takes:
    try:
        yield from _gstreamer(config) if is_pipeline(config.source) else _ffmpeg(config, keep_packets)
    except (av.FFmpegError, OSError) as error:
        raise CameraLostError(error.strerror or str(error)) from error
    raise CameraLostError("the stream ended")


def _ffmpeg(config: CameraConfig, keep_packets: bool) -> Takes:
    v4l2 = is_v4l2(config.source)
    # UDP would add a reordering buffer, and long probing would queue frames at the start.
    options = {"rtsp_transport": "tcp", "analyzeduration": "200000"} | {k: str(v) for k, v in config.options.items()}
    timeouts = (_OPEN_TIMEOUTS * config.timeout_s, config.timeout_s)
    with av.open(config.source, format="v4l2" if v4l2 else None, options=options, timeout=timeouts) as container:
        if not container.streams.video:
            raise CameraLostError("the stream has no video")
        stream = container.streams.video[0]
        decoder = StreamDecoder(stream, keep_packets)
        for packet in container.demux(stream):
            capture_ns = time.monotonic_ns()
            if v4l2 and packet.pts is not None and packet.time_base:
                stamp_ns = int(packet.pts * packet.time_base * 10**9)
                if 0 <= capture_ns - stamp_ns < _PLAUSIBLE_STAMP_AGE_NS:  # some drivers use another clock
                    capture_ns = stamp_ns
            for frame, serial in decoder.decode(packet):
                yield Take(to_picture(frame, upright_turns(frame)), capture_ns, decoder.coded(frame, serial))


def scan_gstreamer_plugins() -> None:
    """GStreamer builds its plugin registry on first use, which takes seconds."""
    if shutil.which(GST_LAUNCH):
        subprocess.run(
            [GST_LAUNCH, "-q", "fakesrc", "num-buffers=1", "!", "fakesink"], capture_output=True, check=False
        )


def pipeline_arguments(source: str) -> list[str]:
    """The user's pipeline, with our sink in place of any of theirs."""
    pipeline = re.sub(r"!\s*(appsink|fdsink)\b[^!]*$", "", source.removeprefix("gst:"))
    # y4menc writes rows with their padding, so sizes that need any are scaled to the nearest that does not.
    caps = "video/x-raw,format=I420,width=[8,16384,8],height=[2,16384,2]"
    return shlex.split(f"{pipeline} ! videoconvert ! videoscale add-borders=false ! {caps} ! y4menc ! fdsink sync=true")


def _gstreamer(config: CameraConfig) -> Takes:
    """OpenCV's and PyAV's wheels lack GStreamer, so the system's runs as a child.

    Frames come on a socket of their own, because `nvarguscamerasrc` prints to standard output.
    """
    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile("rb") as stream, tempfile.TemporaryFile() as complaints:
        command = [
            "setpriv",
            "--pdeathsig",
            "KILL",
            GST_LAUNCH,
            "-q",
            *pipeline_arguments(config.source),
            f"fd={theirs.fileno()}",
        ]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=complaints, pass_fds=[theirs.fileno()]
        ) as child:
            theirs.close()
            try:
                ours.settimeout(_OPEN_TIMEOUTS * config.timeout_s)
                header = stream.readline(256)
                ours.settimeout(config.timeout_s)
                yield from _y4m_frames(header, stream)
            finally:
                child.kill()  # after a CSI error, an orderly teardown hangs
        complaints.seek(0)
        complaint = redact(complaints.readline().decode(errors="replace").strip(), config.source)
        raise CameraLostError(complaint[:300] or "the pipeline ended")


def _y4m_frames(header: bytes, stream: IO[bytes]) -> Takes:
    while size := re.match(rb"YUV4MPEG2 .*?\bW(\d+) H(\d+)", header):
        width, height = map(int, size.groups())
        chroma_shape = (2, (height + 1) // 2, (width + 1) // 2)
        length = width * height + int(np.prod(chroma_shape))
        while (header := stream.readline(256)).startswith(b"FRAME"):
            capture_ns, planes = time.monotonic_ns(), np.frombuffer(stream.read(length), np.uint8)
            if len(planes) == length:
                yield Take(
                    Picture(
                        planes[: width * height].reshape(height, width), planes[width * height :].reshape(chroma_shape)
                    ),
                    capture_ns,
                )
