"""The figures on a limit's plates: a zone, a weight, a length."""

from __future__ import annotations

import re
from collections.abc import Iterable

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_ZONE = re.compile(r"(\d+ )?(SHARED |TEMPO )?(Z[OÓ]N[AE]?|AREA|STREFA|SONE)( \d+)?")
WEIGHT = re.compile(rf"{_NUMBER} ?(T|TONNES|TONS)\b")
_SHORT_TON_T = 0.907
_METRES = {"M": 1.0, "KM": 1000.0, "FT": 0.3048, "FEET": 0.3048, "YDS": 0.9144, "YARDS": 0.9144}
_METRES |= {"MILE": 1609.3, "MILES": 1609.3}
_LENGTH = re.compile(
    rf"(?:(?P<along>FOR|NEXT|AUF|SUR) |(?:IN|NACH|NA|AFTER) )?(?P<length>{_NUMBER} ?(?P<unit>{'|'.join(_METRES)}))"
)
_SHORTEST_M, _LONGEST_M = 20.0, 20_000.0
"""Beyond these, a digit or a separator was misread."""


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def is_zone(wordings: Iterable[str]) -> bool:
    return any(map(_ZONE.fullmatch, wordings))


def weights_t(wordings: Iterable[str]) -> set[float]:
    found = (match for wording in wordings for match in WEIGHT.findall(wording))
    return {_number(number) * (_SHORT_TON_T if unit == "TONS" else 1.0) for number, unit in found}


def bare_length(wording: str) -> str:
    """FOR 300 M becomes 300 M. Any other wording stays."""
    return found["length"] if (found := _LENGTH.fullmatch(wording)) else wording


def says_along(wording: str) -> bool:
    return bool((found := _LENGTH.fullmatch(wording)) and found["along"])


def length_m(wordings: Iterable[str]) -> float | None:
    """None unless they give one plausible length."""
    found = filter(None, map(_LENGTH.fullmatch, wordings))
    lengths = {_number(match[3]) * _METRES[match["unit"]] for match in found}
    return min(lengths) if len(lengths) == 1 and _SHORTEST_M <= min(lengths) <= _LONGEST_M else None
