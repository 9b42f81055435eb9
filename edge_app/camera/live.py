"""V4L2, network and GStreamer cameras, as pictures with the CLOCK_MONOTONIC time of their delivery."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags
from av.video.reformatter import ColorRange

from edge_app.camera import gstreamer, v4l2
from edge_app.camera.packets import StreamDecoder, upright_turns
from edge_app.camera.take import Take, Takes, to_picture
from edge_app.camera_address import is_pipeline, is_v4l2
from edge_app.config import CameraConfig

_OPEN_TIMEOUTS = 3
"""Opening may take this many times the wait for one frame: Argus and RTSP servers start slowly."""
_NO_PROBING = {"probesize": "32", "analyzeduration": "1", "fpsprobesize": "0"}
_PIPELINE_READ_BYTES = 1 << 18


class CameraLostError(Exception):
    """The camera stopped delivering; connecting again may help."""


def silence(config: CameraConfig) -> str:
    return f"no picture came for {config.timeout_s:g} s"


def connect(config: CameraConfig, keep_packets: bool) -> Takes:
    try:
        if is_pipeline(config.source):
            yield from _pipeline(config)
        elif is_v4l2(config.source):
            yield from _device(config, keep_packets)
        else:
            yield from _network(config, keep_packets)
    except (av.FFmpegError, OSError) as error:
        raise CameraLostError(error.strerror or type(error).__name__) from error
    raise CameraLostError("the stream ended")


def _options(config: CameraConfig) -> dict[str, str]:
    # UDP would add a reordering buffer, and long probing would queue frames at the start.
    return {"rtsp_transport": "tcp", "analyzeduration": "200000"} | {k: str(v) for k, v in config.options.items()}


def _video_of(container: InputContainer) -> av.VideoStream:
    if not container.streams.video:
        raise CameraLostError("the stream has no video")
    return container.streams.video[0]


def _takes(container: InputContainer, packets: Iterable[av.Packet[Any]], keep_packets: bool) -> Iterator[Take]:
    decoder = StreamDecoder(_video_of(container), keep_packets)
    is_stamped = not container.format.flags & Flags.no_timestamps.value  # FFmpeg makes stamps up for the others
    for packet in packets:
        if not packet.size:  # a bad buffer, which the decoder would take for the end of the stream
            continue
        delivered_ns, stamp = time.monotonic_ns(), packet.pts if packet.dts is None else packet.dts
        stamp_ns = int(stamp * packet.time_base * 10**9) if is_stamped and stamp is not None else None
        for frame, serial in decoder.decode(packet):
            picture = to_picture(frame, upright_turns(frame))
            yield Take(picture, delivered_ns, decoder.coded(frame, serial), stamp_ns=stamp_ns)


def _network(config: CameraConfig, keep_packets: bool) -> Takes:
    timeouts = (_OPEN_TIMEOUTS * config.timeout_s, config.timeout_s)
    with av.open(config.source, options=_options(config), timeout=timeouts) as container:
        yield from _takes(container, container.demux(_video_of(container)), keep_packets)


def _detached(packet: av.Packet[Any]) -> av.Packet[Any]:
    """A copy, since the driver's own buffers are unmapped when the camera is closed. Empty if the buffer is bad."""
    if packet.is_corrupt or not packet.size:
        return av.Packet()
    copy: av.Packet[Any] = av.Packet(packet.size)
    copy.update(packet)
    copy.stream, copy.time_base = packet.stream, packet.time_base
    copy.pts, copy.dts, copy.is_keyframe = packet.pts, packet.dts, packet.is_keyframe
    return copy


def _device(config: CameraConfig, keep_packets: bool) -> Takes:
    with closing(v4l2.StallGuard(config.source)) as guard:
        try:
            with guard.within(_OPEN_TIMEOUTS * config.timeout_s):
                container = av.open(config.source, format="v4l2", options=_options(config))
            with container, closing(container.demux()) as packets:  # type: ignore[type-var]
                codec = _video_of(container).codec_context
                if codec.name == "rawvideo":
                    codec.colorspace, full_range = v4l2.colours_of(config.source)
                    codec.color_range = ColorRange.JPEG if full_range else ColorRange.MPEG
                takes = _takes(container, map(_detached, packets), keep_packets)
                while True:
                    with guard.within(config.timeout_s):
                        take = next(takes, None)
                    if take is None:
                        return
                    yield take
        except av.FFmpegError as error:
            if guard.has_fired:
                raise CameraLostError(silence(config)) from error
            raise


def _pipeline(config: CameraConfig) -> Takes:
    with gstreamer.running(config.source) as output:
        output.frames.settimeout(_OPEN_TIMEOUTS * config.timeout_s)
        with (
            suppress(av.FFmpegError),  # the pipeline's own complaint says more
            av.open(output, "r", "matroska", _NO_PROBING, buffer_size=_PIPELINE_READ_BYTES) as container,
        ):
            output.frames.settimeout(config.timeout_s)
            yield from _takes(container, container.demux(), keep_packets=False)
        raise CameraLostError(output.complaint() or (silence(config) if output.has_timed_out else "the pipeline ended"))
