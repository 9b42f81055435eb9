"""Judges a clip against a label that says what it shows, but not where or when."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from edge_app.evaluation.labels import ClipLabel
from edge_app.evaluation.matching import spelling, spellings
from edge_app.evaluation.tally import Mistake, Tally
from edge_app.messages import FrameMessage, Sign, TrackedSign, TrackedWord

_FRAMES_TO_BE_FALSE = 3
_ORDERS = ("stop", "yield", "no_entry", "speed_limit_end")


def judge_drive(label: ClipLabel, frames: Sequence[FrameMessage]) -> Tally:
    tally, legible = Tally(), {spelling(word): word for word in label.legible or ()}
    allowed = legible.keys() | map(spelling, label.marginal)
    _judge_words(tally, label, frames, legible, allowed)
    _judge_limits(tally, label, frames)
    _judge_signs(tally, label, frames, allowed)
    if label.kinds is not None:
        _judge_orders(tally, label.video, set(label.kinds), frames)
    return tally


def _judge_words(
    tally: Tally, label: ClipLabel, frames: Sequence[FrameMessage], legible: dict[str, str], allowed: set[str]
) -> None:
    last_text: dict[int, str | None] = {}
    sightings: defaultdict[str, dict[int, TrackedWord]] = defaultdict(dict)
    for frame in frames:
        for word in frame.words:
            if word.box[1] < label.captions_below_y:
                last_text[word.track] = word.text
                for spelt in spellings(word.text):
                    sightings[spelt][frame.frame] = word
    ends_right = [spelt for text in last_text.values() for spelt in spellings(text) if spelt in legible]
    false = [
        list(seen.items())[len(seen) // 2]
        for spelt, seen in sightings.items()
        if label.complete and spelt not in allowed and len(seen) >= _FRAMES_TO_BE_FALSE
    ]
    tally.count(legible=len(legible), read=len(set(ends_right)), false=len(false), tracks_on_legible=len(ends_right))
    tally.mistakes += (Mistake("false word", label.video, None, word, frame) for frame, word in false)
    tally.mistakes += (Mistake("missed word", label.video, legible[key]) for key in legible if key not in ends_right)


def _judge_limits(tally: Tally, label: ClipLabel, frames: Sequence[FrameMessage]) -> None:
    posted = dict.fromkeys(label.limits)
    stated = {(sign.value, sign.unit) for frame in frames for sign in frame.signs if sign.kind == "speed_limit"}
    missed = [limit for limit in posted if limit not in stated]
    tally.count(limits=len(posted), limits_read=len(posted) - len(missed), wrong_limits=len(stated - posted.keys()))
    tally.mistakes += (Mistake("missed sign", label.video, f"speed_limit {n} {unit or ''}") for n, unit in missed)


def _judge_orders(tally: Tally, video: str, passed: set[str], frames: Sequence[FrameMessage]) -> None:
    announced = {sign.kind: (sign, frame.frame) for frame in frames for sign in frame.signs if sign.kind in _ORDERS}
    false = [seen for kind, seen in announced.items() if kind not in passed]
    tally.count(orders=len(passed), orders_read=len(announced.keys() & passed), false_orders=len(false))
    tally.mistakes += (Mistake("false sign", video, None, *seen) for seen in false)


def _legend(sign: Sign) -> set[str]:
    return set(spellings(f"{sign.text or ''} {sign.value or ''} {'STOP' if sign.kind == 'stop' else ''}"))


def _judge_signs(tally: Tally, label: ClipLabel, frames: Sequence[FrameMessage], allowed: set[str]) -> None:
    """Such a label can contradict only a limit, or a legend of which no word is in the clip."""
    wrong: dict[int, tuple[TrackedSign, int]] = {}
    lettered: dict[int, tuple[TrackedSign, int]] = {}
    vouched: set[int] = set()
    for frame in frames:
        for sign in frame.signs:
            is_limit = sign.kind == "speed_limit"
            if is_limit and (sign.value, sign.unit) not in label.limits:
                wrong.setdefault(sign.track, (sign, frame.frame))
            if is_limit or _legend(sign) & allowed:
                vouched.add(sign.track)
            elif label.complete and _legend(sign) and sign.box[1] < label.captions_below_y:
                lettered.setdefault(sign.track, (sign, frame.frame))
    false = [seen for track, seen in lettered.items() if track not in vouched]
    tally.count(false_signs=len(wrong) + len(false))
    tally.mistakes += (Mistake("wrong limit", label.video, None, *seen) for seen in wrong.values())
    tally.mistakes += (Mistake("false sign", label.video, None, *seen) for seen in false)
