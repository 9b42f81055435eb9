"""Scores the frames published for labelled clips."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from edge_app.evaluation.drives import judge_drive
from edge_app.evaluation.in_force import in_force_figures, judge_in_force
from edge_app.evaluation.labels import ClipLabel
from edge_app.evaluation.tally import Figures, Tally, pooled
from edge_app.evaluation.tracks import identity_figures, judge_tracks
from edge_app.messages import FrameMessage, LimitMessage


def score_clips(labels: Iterable[ClipLabel], answers: Iterable[Sequence[FrameMessage]]) -> Figures:
    """For each label, in order, the frames that `replay` published."""
    return clip_figures(pooled(judge_clip(label, frames) for label, frames in zip(labels, answers, strict=True)))


def judge_clip(
    label: ClipLabel,
    frames: Sequence[FrameMessage],
    limits: Sequence[LimitMessage] | None = None,
    cut_short: bool = False,
) -> Tally:
    """`limits` has the limit in force on each of the frames."""
    tally, judged = Tally(), {truth.frame for truth in label.frames if truth.signs is not None}
    if label.frames:
        tally = judge_tracks(label, frames)
    if label.legible is not None:
        # The label of the whole clip covers every frame, so it alone says which signs are false.
        tally.mistakes = [mistake for mistake in tally.mistakes if mistake.kind not in ("wrong limit", "false sign")]
        del tally.counts["wrong_limits"], tally.counts["false_signs"]
        tally, judged = pooled((tally, judge_drive(label, frames))), {frame.frame for frame in frames}
    if limits is not None and (label.legible is not None or label.after or label.in_force):
        in_force = judge_in_force(label, [(frame.frame, limit) for frame, limit in zip(frames, limits, strict=True)])
        tally = pooled((tally, in_force))
    tally.count(clips=1, unanswered=cut_short or not frames, frames=len(frames))
    if len(frames) > 1:
        interval_s = (frames[-1].capture_ns - frames[0].capture_ns) / 1e9 / (len(frames) - 1)
        tally.seconds = interval_s * sum(frame.frame in judged for frame in frames)
    return tally


def clip_figures(tally: Tally) -> Figures:
    counts, figures = tally.counts, tally.pick("clips", "unanswered", "frames")
    if "legible" in counts:
        figures |= tally.pick("legible", "read", "false", "tracks_on_legible", "limits", "limits_read")
    if "orders" in counts:
        figures |= tally.pick("orders", "orders_read", "false_orders")
    if "frames_in_force" in counts:
        figures |= in_force_figures(tally)
    if "words" in counts:
        figures |= tally.box_figures()
        figures |= tally.pick("words", "words_read") | {"read_recall": tally.share("words_read", "words")}
    if tally.associations and not counts["incomplete"]:
        figures |= identity_figures(tally.associations)
    if "signs" in counts:
        figures |= tally.pick("signs", "signs_right") | {"sign_recall": tally.share("signs_right", "signs")}
        figures |= {f"confirm_p{rank}_ms": _percentile(tally.confirm_ms, rank) for rank in (50, 95)}
    if "false_signs" in counts:
        figures |= tally.pick("wrong_limits", "false_signs") | {"seconds": round(tally.seconds, 1)}
        hours = tally.seconds / 3600
        figures["false_signs_per_hour"] = round(counts["false_signs"] / hours, 1) if hours else None
    return figures


def _percentile(times_ms: Sequence[float], rank: int) -> int | None:
    """By nearest rank; None where that falls on a sign that was never confirmed."""
    time_ms = sorted(times_ms)[math.ceil(len(times_ms) * rank / 100) - 1] if times_ms else math.inf
    return round(time_ms) if math.isfinite(time_ms) else None
