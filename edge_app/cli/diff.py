"""`diff`."""

from __future__ import annotations

from edge_app.cli import text
from edge_app.errors import SignTrackError
from edge_app.fleet.changes import Change, changes_between
from edge_app.fleet.inventory import Entry
from edge_app.fleet.saved_output import read_output

_SAME, _DIFFERENT, _TROUBLE = 0, 1, 2
_MEANING = ("kind", "value", "unit", "conditions", "text", "confidence", "box")
_IN_A_DRIVE = ("earlier_values", "confirmed_frame", "last_frame")


def _fields(sign: Entry | None, of_stills: bool) -> dict[str, object] | None:
    keys = _MEANING if of_stills else _MEANING + _IN_A_DRIVE
    return {key: getattr(sign, key) for key in keys} if sign else None


def _line(change: Change, of_stills: bool) -> str:
    signs = [sign for sign in (change.a, change.b) if sign]
    first = signs[0]
    place = f"at {list(map(round, first.box))}" if of_stills else f"frames {first.confirmed_frame}-{first.last_frame}"
    meanings = (
        text.describe_sign(sign) + "".join(f" (earlier {value})" for value in sign.earlier_values) for sign in signs
    )
    return f"{text.shown(change.source)}  {place}  {change.change}  {' -> '.join(meanings)}"


def diff(name_a: str, name_b: str, as_json: bool) -> int:
    try:
        if name_a == name_b == "-":
            raise SignTrackError("only one of the two outputs can be standard input")
        a, b = read_output(name_a), read_output(name_b)
        changes, of_stills = list(changes_between(a, b)), bool(a.of_stills or b.of_stills)
    except SignTrackError as error:
        text.complain(error)
        return _TROUBLE
    for change in changes:
        if as_json:
            sides = {"a": _fields(change.a, of_stills), "b": _fields(change.b, of_stills)}
            text.say_json({"change": change.change, "source": text.shown(change.source)} | sides)
        else:
            text.say(_line(change, of_stills))
    return _DIFFERENT if changes else _SAME
