"""Fixes from NMEA 0183 sentences, whoever the talker."""

from __future__ import annotations

import re
from datetime import datetime, timezone

import pynmea2

from edge_app.vehicle.fixes import Fix, NoFixError, checked_fix

_SENTENCE = re.compile(rb"\$(?!P)[A-Z]{2}(?:RMC|GGA),[ -#%-)+-~]*(?:\*[0-9A-Fa-f]{2})?")
"""Loggers put their own stamps before and after it."""
_MPS_PER_KNOT = 1852 / 3600
_NOT_MEASURED_MODES = ("N", "E", "M", "S")
"""No fix, estimated, entered by hand, simulated."""
_MEASURED_QUALITIES = range(1, 6)
_RMC_MODE_FIELD = 11


def sentences_in(content: bytes) -> list[bytes]:
    """Those that can carry a fix."""
    return _SENTENCE.findall(content)


def is_rmc(sentence: bytes) -> bool:
    """RMC has the speed and the date, which GGA lacks."""
    return sentence[3:6] == b"RMC"


def parse_fix(sentence: bytes) -> Fix:
    """`time_s` is the time of day. Raises ValueError, with the cause, for what is not to be believed."""
    try:
        parsed = pynmea2.parse(sentence.decode(), check=True)
    except pynmea2.ChecksumError:
        raise ValueError("a sentence's checksum is wrong or missing") from None
    try:
        if is_rmc(sentence):
            mode = parsed.data[_RMC_MODE_FIELD] if len(parsed.data) > _RMC_MODE_FIELD else "A"
            has_fix = parsed.status == "A" and mode not in _NOT_MEASURED_MODES
        else:
            has_fix = parsed.gps_qual in _MEASURED_QUALITIES
        if not (has_fix and parsed.lat and parsed.lon):
            raise NoFixError("the receiver has no fix")
        clock, speed, utc_s = parsed.timestamp, None, None
        if is_rmc(sentence):
            speed = None if parsed.spd_over_grnd is None else float(parsed.spd_over_grnd) * _MPS_PER_KNOT
            utc_s = parsed.datestamp and datetime.combine(parsed.datestamp, clock, timezone.utc).timestamp()
        time_s = 3600 * clock.hour + 60 * clock.minute + clock.second + clock.microsecond / 1e6
        return checked_fix(time_s, parsed.latitude, parsed.longitude, speed, utc_s)
    except (AttributeError, TypeError):  # the parser hands back a field that it cannot convert as text
        raise ValueError("a sentence's time or date is missing or malformed") from None
