"""SignTrack from Python: `detect` and `replay` for arrays. docs/python.md has examples."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from edge_app.camera.masks import masked
from edge_app.camera.stills import MAX_PIXELS
from edge_app.config import DetectorName, VehicleClass, load_config, with_detector, with_vehicle
from edge_app.errors import SignTrackError
from edge_app.hardware.profiles import configure_replay
from edge_app.messages import Message, Sign, Word
from edge_app.picture import Picture, Plane
from edge_app.runtime.replay import replay
from edge_app.runtime.still import StillReader

__all__ = ["Detection", "SignTrack", "SignTrackError"]


class Detection(NamedTuple):
    words: list[Word]
    signs: list[Sign]


def _picture(bgr: object) -> Picture:
    if not isinstance(bgr, np.ndarray) or bgr.dtype != np.uint8 or bgr.shape[2:] != (3,) or not bgr.size:
        given = f"{bgr.dtype} of shape {bgr.shape}" if isinstance(bgr, np.ndarray) else type(bgr).__name__
        raise SignTrackError(f"a picture must be a uint8 BGR array of shape (height, width, 3), not {given}")
    if bgr.size > 3 * MAX_PIXELS:
        raise SignTrackError(f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels")
    return Picture.from_bgr(bgr)


def _timed(frames: Iterable[Plane | tuple[Plane, int]], fps: float) -> Iterator[tuple[Picture, int]]:
    for index, frame in enumerate(frames):
        bgr, time_ns = frame if isinstance(frame, tuple) else (frame, round(index * 1e9 / fps))
        if not isinstance(time_ns, int | np.integer):
            raise SignTrackError(f"a frame's time must be whole nanoseconds, not {time_ns!r}")
        yield _picture(bgr), int(time_ns)


class SignTrack:
    """The arguments are the command line's `--config`, `--region`, `--vehicle`, `--detector` and `--hw`.

    Use one to a thread.
    """

    def __init__(
        self,
        config: str | Path | None = None,
        *,
        region: str | None = None,
        detector: DetectorName | None = None,
        hw: str | None = None,
        vehicle: VehicleClass | None = None,
    ) -> None:
        if detector not in (None, *get_args(DetectorName)):
            raise SignTrackError(f"detector {detector!r} must be one of {', '.join(get_args(DetectorName))}")
        if vehicle not in (None, *get_args(VehicleClass)):
            raise SignTrackError(f"vehicle {vehicle!r} must be one of {', '.join(get_args(VehicleClass))}")
        path = None if config is None else Path(config)
        for_streams, self._timing = configure_replay(path, region, hw)
        self._for_streams = with_detector(with_vehicle(for_streams, vehicle), detector)
        self._for_stills = with_detector(load_config(path, region), detector)

    @functools.cached_property
    def _read_still(self) -> StillReader:
        return StillReader(self._for_stills)

    def detect(self, bgr: Plane) -> Detection:
        """The words and signs in one picture. The first call loads the models."""
        return Detection(*self._read_still(masked(_picture(bgr), self._for_stills.camera.masks)))

    def follow(self, frames: Iterable[Plane | tuple[Plane, int]], fps: float = 30.0) -> Iterator[Message]:
        """What the service would publish for these frames, which are taken one at a time.

        They are `fps` apart, unless each comes in a pair with its time in nanoseconds.
        """
        if not 0.1 <= fps <= 240:
            raise SignTrackError(f"fps must be between 0.1 and 240, not {fps}")
        return replay(self._for_streams, self._timing, _timed(frames, fps))
