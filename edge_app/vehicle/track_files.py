"""The fixes in a logger's GPX or NMEA file."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from datetime import timezone
from pathlib import Path
from xml.etree import ElementTree

import gpxpy
import gpxpy.gpx

from edge_app.errors import SignTrackError
from edge_app.vehicle.fixes import Fix, checked_fix
from edge_app.vehicle.nmea import is_rmc, parse_fix, sentences_in

MAX_BYTES = 32 << 20
_DAY_S = 86_400


def _as_text(content: bytes) -> str:
    """The GPX library takes only UTF-8, whatever the file declares."""
    root = ElementTree.fromstring(content.removeprefix(b"\xef\xbb\xbf").lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "gpx":
        raise ValueError(f"it is not GPX: its root element is <{root.tag}>")
    return ElementTree.tostring(root, encoding="unicode")


def _gpx(content: bytes) -> list[Fix]:
    try:
        document = gpxpy.parse(_as_text(content))
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"it is not whole, well-formed XML ({error})") from error
    except gpxpy.gpx.GPXException as error:
        raise ValueError(f"it is not valid GPX ({error})") from error
    points = [point for track in document.tracks for segment in track.segments for point in segment.points]
    if not points:
        raise ValueError("it has no track points; routes and waypoints are not a drive")
    if not any(point.time for point in points):
        raise ValueError("its track points have no times in ISO 8601, so they cannot be matched to the video")
    fixes = []
    for point in points:
        if point.time and point.type_of_gpx_fix != "none":
            utc_s = point.time.replace(tzinfo=point.time.tzinfo or timezone.utc).timestamp()
            with suppress(ValueError):
                fixes.append(checked_fix(utc_s, point.latitude, point.longitude, point.speed, utc_s))
    return sorted(fixes, key=lambda fix: fix.time_s)


def _nmea(content: bytes) -> list[Fix]:
    sentences = sentences_in(content)
    if not sentences:
        raise ValueError("it has no RMC or GGA sentence")
    faults = Counter[str]()
    for wants_rmc in (True, False):
        fixes: list[Fix] = []
        for sentence in (sentence for sentence in sentences if is_rmc(sentence) == wants_rmc):
            try:
                fixes.append(parse_fix(sentence))
            except ValueError as error:
                faults[str(error)] += 1
        if fixes:
            return _on_one_clock(fixes)
    raise ValueError(f"it has no usable fix: {faults.most_common(1)[0][0]}")


def _on_one_clock(fixes: list[Fix]) -> list[Fix]:
    """Without dates, each time of day is taken on the day that is nearest to the fix before."""
    if dated := [fix._replace(time_s=fix.utc_s) for fix in fixes if fix.utc_s]:
        return sorted(dated, key=lambda fix: fix.time_s)
    timed = fixes[:1]
    for fix in fixes[1:]:
        timed.append(fix._replace(time_s=fix.time_s + _DAY_S * round((timed[-1].time_s - fix.time_s) / _DAY_S)))
    return sorted(timed, key=lambda fix: fix.time_s)


def read_fixes(path: Path) -> list[Fix]:
    """In order of time, which is UTC if the file has dates."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MB")
        if not (content := path.read_bytes()):
            raise ValueError("the file is empty")
        return _gpx(content) if path.suffix.lower() == ".gpx" else _nmea(content)
    except OSError as error:
        raise SignTrackError(f"track {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise SignTrackError(f"track {path}: {error}") from error
