"""Judges the limit in force along a clip, which is what a vehicle acts on."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from edge_app.evaluation.labels import ClipLabel, Speed
from edge_app.evaluation.tally import Figures, Mistake, Tally
from edge_app.messages import LimitMessage


def _speed(limit: LimitMessage) -> Speed | None:
    return (limit.value, limit.unit) if limit.value else None


def _may_be_in_force(label: ClipLabel, frame: int) -> Sequence[Speed | None]:
    if not label.in_force:
        return label.limits if label.allowed is None else label.allowed
    ends = [*(stretch.from_frame for stretch in label.in_force[1:]), math.inf]
    return [
        stretch.limit
        for stretch, end in zip(label.in_force, ends, strict=True)
        if stretch.from_frame - label.slack_frames <= frame < end + label.slack_frames
    ]


def judge_in_force(label: ClipLabel, limits: Sequence[tuple[int, LimitMessage]]) -> Tally:
    """`limits` has each frame's number, and the limit in force on it."""
    tally, frames, first_wrong = Tally(), Counter[str](), dict[Speed, int]()
    for frame, limit in limits:
        if (speed := _speed(limit)) is None:
            frames["none"] += 1
        elif speed in _may_be_in_force(label, frame):
            frames["right"] += 1
        else:
            frames["wrong"] += 1
            first_wrong.setdefault(speed, frame)
    tally.count(frames_in_force=len(limits), **{f"frames_{name}": frames[name] for name in ("right", "none", "wrong")})
    if label.after:
        last = _speed(limits[-1][1]) if limits else None
        if last and last not in label.after:
            first_wrong.setdefault(last, limits[-1][0])
        is_wrong = bool(first_wrong) or not limits
        is_right = not is_wrong and last == label.after[0]
        tally.count(cases=1, cases_right=is_right, cases_safe=not (is_right or is_wrong), cases_wrong=is_wrong)
    tally.mistakes += (
        Mistake("wrong limit in force", label.video, f"{value} {unit or ''} from frame {frame}")
        for (value, unit), frame in first_wrong.items()
    )
    return tally


def in_force_figures(tally: Tally) -> Figures:
    figures = {f"limit_{name}": tally.share(f"frames_{name}", "frames_in_force") for name in ("right", "none", "wrong")}
    cases = tally.pick("cases", "cases_right", "cases_safe", "cases_wrong") if "cases" in tally.counts else {}
    return {**figures, **cases}
