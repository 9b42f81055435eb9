"""Any source as one stream of upright, masked pictures: files loop on request, cameras reconnect for ever."""

from __future__ import annotations

import itertools
import logging
import shutil
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from edge_app.camera import files, gstreamer, live
from edge_app.camera.lag import LagWatch
from edge_app.camera.masks import masked
from edge_app.camera.take import Recorded, Take
from edge_app.camera.watch import PictureWatch
from edge_app.camera_address import check_escaping, is_live, is_mistyped_url, is_pipeline, shown
from edge_app.config import CameraConfig
from edge_app.errors import SignTrackError
from edge_app.messages import CameraState
from edge_app.picture import Picture
from edge_app.recording.format import Coded

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 4.0
_CURED_BY_RECONNECTING: dict[CameraState, tuple[int, str]] = {
    "frozen": (4_000_000_000, "the picture is frozen"),  # a dead Argus pipeline repeats its last frame
    "lagging": (2_000_000_000, "the stream is behind real time"),  # after a hiccup, it catches up sooner
}
"""How many nanoseconds each is borne for, and the cause that is then given."""
_STEADY_NS = 5_000_000_000
_FAILURES_BEFORE_RECOVERY = 3
log = logging.getLogger(__name__)


class Shot(NamedTuple):
    """`time_ns` is the capture time from a camera, and the position in a file. `first` follows a break."""

    picture: Picture
    time_ns: int
    state: CameraState
    first: bool
    coded: Coded | None
    recorded: Recorded


class Outage(NamedTuple):
    cause: str
    state: CameraState = "disconnected"


def check_source(source: str) -> None:
    """Refuses what waiting would not cure."""
    if not is_live(source):
        if is_mistyped_url(source):
            raise SignTrackError("the source is neither a file nor a URL, which begins as rtsp:// does")
        files.check_readable(Path(source))
    elif is_pipeline(source):
        if not shutil.which(gstreamer.GST_LAUNCH):
            raise SignTrackError(f"a GStreamer source needs {gstreamer.GST_LAUNCH}; install gstreamer1.0-tools")
        try:
            arguments = gstreamer.pipeline_arguments(source)
        except ValueError as error:
            raise SignTrackError(f"the GStreamer pipeline is malformed: {error}") from error
        for argument in arguments:
            check_escaping(argument)
    else:
        check_escaping(source)


def _shots(takes: Iterable[Take], config: CameraConfig, watch: PictureWatch) -> Iterator[Shot]:
    lag = LagWatch()
    for index, (picture, time_ns, coded, recorded, stamp_ns) in enumerate(takes):
        rotation = recorded.framing.rotation if config.rotation is None else config.rotation
        masks = recorded.framing.masks if config.masks is None else config.masks
        upright = picture.turned((rotation or 0) // 90)
        state = watch.state(upright.luma, time_ns)
        if lag.is_lagging(time_ns, stamp_ns):
            state = "lagging"
        yield Shot(masked(upright, masks), time_ns, state, index == 0 or recorded.cut, coded, recorded)


def supplied_shots(pictures: Iterable[tuple[Picture, int] | Take], config: CameraConfig) -> Iterator[Shot]:
    before_ns = None
    for shot in _shots(itertools.starmap(Take, pictures), config, PictureWatch()):
        if before_ns is not None and shot.time_ns <= before_ns:
            raise SignTrackError(f"the pictures' times must rise, but {shot.time_ns} ns follows {before_ns} ns")
        before_ns = shot.time_ns
        yield shot


def file_shots(
    config: CameraConfig, from_ns: int, threads: int, keep_packets: bool = False
) -> Generator[Shot, None, None]:
    keep_packets = keep_packets and not config.masks  # the packets show what the masks hide
    for start_ns in itertools.chain([from_ns], itertools.repeat(0) if config.loop else []):
        takes = files.takes(Path(config.source), config.folder_fps, start_ns, threads, keep_packets)
        yield from _shots(takes, config, PictureWatch())


def camera_shots(config: CameraConfig, keep_packets: bool = False) -> Generator[Shot | Outage, None, None]:
    failures, watch = 0, PictureWatch()
    keep_packets = keep_packets and not config.masks
    while True:
        try:
            with closing(live.connect(config, keep_packets)) as pictures:
                for shot in _shots(pictures, config, watch):
                    if shot.first:
                        connected_ns = sound_ns = shot.time_ns
                    if shot.state in _CURED_BY_RECONNECTING:
                        patience_ns, cause = _CURED_BY_RECONNECTING[shot.state]
                        if shot.time_ns - sound_ns > patience_ns:
                            outage = Outage(cause, "lagging" if shot.state == "lagging" else "disconnected")
                            break
                    else:
                        sound_ns = shot.time_ns
                        failures = 0 if shot.time_ns - connected_ns > _STEADY_NS else failures
                    yield shot
        except live.CameraLostError as error:
            outage = Outage(str(error))
        failures += 1
        log.warning("camera %s: %s; reconnecting", shown(config.source), outage.cause)
        yield outage
        if config.recovery_file and failures % _FAILURES_BEFORE_RECOVERY == 0:
            _ask_for_recovery(Path(config.recovery_file))
        time.sleep(min(_FIRST_RETRY_S * 2 ** min(failures - 1, 8), _LONGEST_RETRY_S))


def _ask_for_recovery(flag: Path) -> None:
    """A privileged systemd path unit watches this file, so the service itself needs no rights."""
    try:
        flag.open("ab").close()
    except OSError as error:
        log.warning("recovery file %s: %s", flag, error.strerror)
