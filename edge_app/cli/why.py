"""`why`."""

from __future__ import annotations

import math
import shlex
from collections.abc import Iterator
from pathlib import Path

from edge_app.cli import text
from edge_app.drawing.close_up import with_close_up
from edge_app.drawing.outputs import save_picture
from edge_app.errors import SignTrackError
from edge_app.explanation.told import Grounds, Told, told_between, view_of
from edge_app.messages import ConditionalLimit, SignMessage
from edge_app.recording.format import MOMENTS, KeptMoment
from edge_app.recording.reading import FOR_EVER, is_recording
from edge_app.recording.timeline import SECOND_NS, Timeline
from edge_app.runtime.local_time import LocalClock, TimeOfDay, When, shown_time
from edge_app.signs.limit import Posted
from edge_app.signs.wording import why_limit

_APPROACH_NS, _AFTERWARDS_NS = 4 * SECOND_NS, 3 * SECOND_NS
"""Around a sign's last sighting: enough to confirm it, and for it to take effect."""
_VERDICTS = {"yes": "which applies", "no": "which does not apply", "undecided": "which may or may not apply"}
Row = tuple[str, str]


def _what(sign: Posted) -> str:
    if sign.says == "unread":
        return "one that may be a limit, but was not read"
    name = text.in_words(sign.kind or sign.says)
    return f"{name} {text.describe_speed(sign.value, sign.unit)}" if sign.value else name


def _sign_rows(sign: Posted, event: SignMessage | None) -> Iterator[Row]:
    notes = [f"confidence {event.confidence:.2f}"] if event else []
    if not sign.is_ours:
        notes.append("perhaps for another road")
    yield "sign", ", ".join([_what(sign), *notes])
    if sign.wordings:
        yield "reads", ", ".join(f'"{line}"' for line in sign.wordings)
    if sign.says != "unread":
        yield "plaques", ", ".join(map(text.in_words, sign.conditions)) or "none that limits it"


def _signs(told: Told) -> list[tuple[Posted, SignMessage | None]]:
    """Where the state does not name them, as for a town's limit or in an older recording, their events do."""
    events = {event.id: event for event in told.events}
    signs = list(told.grounds.signs if told.grounds else ())
    signs += [
        Posted("limit", it.value, it.unit, tuple(it.conditions), sign=it.id, kind=it.kind, wordings=_lines(it))
        for it in told.events
        if all(sign.sign != it.id for sign in signs)
    ]
    return [(sign, events.get(sign.sign or 0)) for sign in signs]


def _lines(event: SignMessage) -> tuple[str, ...]:
    return tuple((event.text or "").splitlines())


def _also(limit: ConditionalLimit) -> str:
    conditions = ", ".join(map(text.in_words, limit.conditions))
    return f"{text.describe_speed(limit.value, limit.unit)} ({conditions}), {_VERDICTS[limit.verdict]}"


class _Account:
    def __init__(self, recording: Path, pictures: Path, as_json: bool) -> None:
        self.timeline, self._pictures, self._as_json = Timeline(recording), pictures, as_json
        self.clock = LocalClock(self.timeline)

    def tell(self, told: Told) -> None:
        view, picture = view_of(self.timeline, told), None
        if view:
            taken = self.clock.local(view.unix_ns)
            picture = self._pictures / f"why-{taken:%Y%m%d-%H%M%S}-{view.frame}.jpg"
            save_picture(with_close_up(view.picture, view.boxes, f"frame {view.frame}, {shown_time(taken)}"), picture)
        if self._as_json:
            text.say_json(self._record(told, picture))
            return
        text.say(f"{self._time(told.unix_ns)}  limit in force: {text.describe_limit(told.limit)}")
        for name, says in self._rows(told, picture):
            text.say(f"  {name:8} {says}")

    def tell_marks(self, from_ns: int, to_ns: int) -> int:
        count = 0
        for logged in self.timeline.logged([MOMENTS], from_ns, to_ns):
            if (moment := logged.read_as(KeptMoment)).why == "mark":
                count += 1
                if self._as_json:
                    text.say_json({"local_time": self._iso(logged.unix_ns), "mark": moment.note})
                else:
                    text.say(f"{self._time(logged.unix_ns)}  marked" + (f': "{moment.note}"' if moment.note else ""))
        return count

    def _time(self, unix_ns: int) -> str:
        return shown_time(self.clock.local(unix_ns))

    def _iso(self, unix_ns: int) -> str:
        return self.clock.local(unix_ns).isoformat(timespec="milliseconds")

    def _span(self, grounds: Grounds) -> tuple[str, str]:
        end_ns = math.ceil((grounds.unix_ns + _AFTERWARDS_NS) / SECOND_NS) * SECOND_NS
        return self._time(grounds.unix_ns - _APPROACH_NS), self._time(end_ns)

    def _rows(self, told: Told, picture: Path | None) -> Iterator[Row]:
        limit, grounds = told.limit, told.grounds
        yield "why", why_limit(limit)
        if limit.rule:
            yield "rule", limit.rule
        if grounds:
            yield "when", self._time(grounds.unix_ns)
        for sign, event in _signs(told):
            yield from _sign_rows(sign, event)
        yield from (("also", _also(conditional)) for conditional in limit.conditional)
        if limit.blind:
            yield "blind", "no usable picture" if told.camera in (None, "ok") else f"the camera was {told.camera}"
        yield "picture", text.shown(str(picture)) if picture else "not in the recording"
        if grounds and picture:
            start, end = self._span(grounds)
            yield "replay", shlex.join(["--from", start, "--to", end])

    def _record(self, told: Told, picture: Path | None) -> dict[str, object]:
        signs = [
            {
                "kind": sign.kind,
                "value": sign.value,
                "unit": sign.unit,
                "conditions": sign.conditions,
                "lines": sign.wordings,
                "is_read": sign.says != "unread",
                "is_ours": sign.is_ours,
                "event": event,
            }
            for sign, event in _signs(told)
        ]
        start, end = self._span(told.grounds) if told.grounds else (None, None)
        return {
            "local_time": self._iso(told.unix_ns),
            "limit": told.limit,
            "why": why_limit(told.limit),
            "when": told.grounds and self._iso(told.grounds.unix_ns),
            "signs": signs,
            "camera": told.camera,
            "picture": picture and text.shown(str(picture)),
            "from": start,
            "to": end,
        }


def why(recording: Path, when: When | None, pictures: Path, as_json: bool) -> None:
    if not is_recording(recording):
        cause = "not a recording" if recording.exists() else "no such file or folder"
        raise SignTrackError(f"{recording}: {cause}; give what run --record wrote")
    account = _Account(recording, pictures, as_json)
    if when is None:
        if not account.tell_marks(0, FOR_EVER):
            text.note(f"it has no marks, and {account.clock.extent()}; give a time")
    else:
        from_ns = account.clock.find(when)
        to_ns = from_ns + (when.lasts_ns if isinstance(when, TimeOfDay) else 0)
        limits = list(told_between(account.timeline, from_ns, to_ns))
        if not limits:
            raise account.clock.nothing_at("messages", from_ns)
        for told in limits:
            account.tell(told)
        account.tell_marks(from_ns, to_ns)
    if account.timeline.damage:
        raise account.timeline.damage
