"""The number and unit on a height, width, length or weight limit."""

from __future__ import annotations

import re

from edge_app.messages import Measure, SignKind

_PLAUSIBLE = {
    "height_limit": (1.5, 7.0),
    "width_limit": (1.5, 5.0),
    "length_limit": (4.0, 30.0),
    "weight_limit": (1.0, 80.0),
}
"""In metres and tonnes. A number outside its range has lost its decimal mark, or a digit."""
_METRES_IN_A_FOOT = 0.3048
_FEET = re.compile(r"""(\d\d?) ?(?:'|FT) ?-? ?(\d\d?)?""")
_DECIMAL = re.compile(r"(?<![\d.,])(\d\d?)(?: ?[.,] ?(\d\d?))? ?(M|TONS?|TONNES|T)?(?![\w.,])")


def measure_on(kind: SignKind, text: str) -> Measure | None:
    """None unless the text, in capitals, holds exactly one plausible figure."""
    if kind not in _PLAUSIBLE:
        return None
    least, most = _PLAUSIBLE[kind]
    if kind != "weight_limit" and (found := _FEET.search(text)):
        feet, inches = int(found[1]), int(found[2] or 0)
        is_plausible = inches < 12 and least <= feet * _METRES_IN_A_FOOT <= most
        return Measure(round(feet + inches / 12, 2), "ft") if is_plausible else None
    figures = _DECIMAL.findall(text)
    if len(figures) != 1:
        return None
    whole, decimals, unit = figures[0]
    value = float(f"{whole}.{decimals or 0}")
    if not least <= value <= most or not (decimals or unit):
        return None
    if kind != "weight_limit":
        return Measure(value, "m") if unit in ("M", "") else None
    return Measure(value, "ton" if unit in ("TON", "TONS") else "t") if unit != "M" else None
