"""The track beside a video: what the vehicle would have said at each moment of it."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

from edge_app.earth import part_way
from edge_app.errors import SignTrackError
from edge_app.messages import Hint
from edge_app.vehicle.fixes import Fix, JumpFilter, speed_between
from edge_app.vehicle.steadying import steadied

_SUFFIXES = (".gpx", ".GPX", ".nmea", ".NMEA")
_LONGEST_STEP_S = 10.0
"""Loggers that save space leave this long between points. A longer gap is a lost fix."""
_LAST_FIX_LASTS_S = 1.0
_STRAY_S = 3600.0
"""A lone fix this long before the rest has a wrong time, and must not become the start of the track."""
_SPEED_SPAN_S = 0.9
"""A speed is worked out over at least this, as the scatter of closer points would swamp it."""


class Track:
    """`start_s` is the time on the fixes' clock at which the video starts."""

    def __init__(self, fixes: Sequence[Fix], start_s: float) -> None:
        self._fixes, self._times, self._start_s = steadied(fixes), [fix.time_s for fix in fixes], start_s

    def hint_at(self, video_s: float) -> Hint | None:
        time_s = self._start_s + video_s
        index = bisect.bisect_right(self._times, time_s) - 1
        if index < 0:
            return None
        before, following = self._fixes[index], self._fixes[min(index + 1, len(self._fixes) - 1)]
        utc_s = None if before.utc_s is None else time_s
        step_s = following.time_s - before.time_s
        if not 0 < step_s <= _LONGEST_STEP_S or speed_between(before, following) is None:
            is_fresh = time_s - before.time_s <= _LAST_FIX_LASTS_S
            return before._replace(utc_s=utc_s).hint() if is_fresh else Hint(utc_s=utc_s)
        share = (time_s - before.time_s) / step_s
        if before.speed_mps is None or following.speed_mps is None:
            later = self._fixes[min(bisect.bisect(self._times, before.time_s + _SPEED_SPAN_S), len(self._fixes) - 1)]
            speed_mps = speed_between(before, later)
        else:
            speed_mps = before.speed_mps + share * (following.speed_mps - before.speed_mps)
        return Hint(position=part_way(before.position, following.position, share), speed_mps=speed_mps, utc_s=utc_s)


def track_beside(video: Path) -> Path | None:
    names = (video.parent / (video.stem + suffix) for suffix in _SUFFIXES)
    return next(filter(Path.is_file, names), None)


def _shown(utc_s: float) -> str:
    return f"{datetime.fromtimestamp(utc_s, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"


def load_track(path: Path, offset_s: float | None, filmed: tuple[float, float] | None) -> Track:
    """`offset_s` is how far into the track the video starts. `filmed` is its start and end in UTC, if it tells them."""
    from edge_app.vehicle.track_files import read_fixes  # its libraries are slow to import

    logged, jumps = {fix.time_s: fix for fix in read_fixes(path)}, JumpFilter()
    earliest = sorted(logged)[:3]
    if len(earliest) == 3 and earliest[1] - earliest[0] > _STRAY_S:
        del logged[earliest[0]]
    fixes = [believed for fix in logged.values() for believed in jumps.believe(fix)]
    if not fixes:
        raise SignTrackError(f"track {path}: it has no two fixes that agree with each other")
    first_s, last_s = min(logged), max(logged)
    if offset_s is not None or filmed is None or fixes[0].utc_s is None:
        if not (offset_s or 0) <= last_s - first_s:
            raise SignTrackError(f"track {path}: it lasts {last_s - first_s:.0f} s, less than the track offset")
        return Track(fixes, first_s + (offset_s or 0))
    if filmed[0] > last_s or filmed[1] < first_s:
        raise SignTrackError(
            f"track {path}: it runs from {_shown(first_s)} to {_shown(last_s)}, but the video says that it starts at "
            f"{_shown(filmed[0])}; give --track-offset, which is 0 if they start together"
        )
    return Track(fixes, filmed[0])
