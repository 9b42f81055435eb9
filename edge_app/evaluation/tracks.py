"""Judges a clip against a label that gives each word's and sign's box and track, frame by frame."""

from __future__ import annotations

import importlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from edge_app.errors import SignTrackError
from edge_app.evaluation.labels import ClipLabel, SignLabel, WordLabel
from edge_app.evaluation.matching import (
    agrees,
    is_wrong_limit,
    judged_words,
    lucas,
    reads,
    same_place,
    scored,
    spelling,
    spellings,
)
from edge_app.evaluation.tally import Figures, Mistake, Tally
from edge_app.geometry import area, covered, iou
from edge_app.messages import FrameMessage, TrackedSign, TrackedWord

_LEAST_IOU = 0.5
_LEAST_STRETCH_FRAMES = 1000


class WordView(NamedTuple):
    frame: int
    labels: list[WordLabel]
    finds: list[TrackedWord]


def judge_tracks(label: ClipLabel, frames: Sequence[FrameMessage]) -> Tally:
    """All is missed in a labelled frame that has no answer."""
    tally, answers, views = Tally(), {frame.frame: frame for frame in frames}, []
    for truth in sorted(label.frames, key=lambda truth: truth.frame):
        if truth.words is not None:
            shown = answers[truth.frame].words if truth.frame in answers else []
            finds = judged_words(truth.words, (word for word in shown if word.box[1] < label.captions_below_y))
            views.append(WordView(truth.frame, scored(truth.words), finds))
    if views:
        tally.count(incomplete=not label.complete)
        tally.box_scores = [lucas(view.labels, view.finds) for view in views if view.labels]
        _judge_readings(tally, label.video, views)
    if views and label.complete:
        tally.associations += map(_associate, _stretches(views))
        tally.mistakes += _false_words(label.video, views)
    if any(truth.signs is not None for truth in label.frames):
        _judge_confirmations(tally, label, frames)
        _judge_signs(tally, label, answers)
    return tally


def _motmetrics() -> ModuleType:
    """It brings pandas and SciPy, which a vehicle does not need."""
    try:
        return importlib.import_module("motmetrics")
    except ModuleNotFoundError as error:
        raise SignTrackError("scoring word tracks needs the eval extra: pip install '.[eval]'") from error


def identity_figures(associations: list[Any]) -> Figures:
    """MOTA is undefined without a scored word, and IDF1 without a find either."""
    names = {"mota": "mota", "idf1": "idf1", "num_switches": "id_switches"}
    overall = _motmetrics().metrics.create().compute_many(associations, list(names), generate_overall=True).iloc[-1]
    figures: Figures = {
        ours: round(float(overall[theirs]), 3) if math.isfinite(overall[theirs]) else None
        for theirs, ours in names.items()
    }
    return figures | {"id_switches": int(overall["num_switches"])}


def _stretches(views: Sequence[WordView]) -> Iterator[Sequence[WordView]]:
    """IDF1 takes memory by the square of the tracks. A cut that no track crosses changes no figure."""
    tracks = [
        [*((0, label.track) for label in labels), *((1, find.track) for find in finds)] for _, labels, finds in views
    ]
    last_seen = {track: index for index, present in enumerate(tracks) for track in present}
    start = reach = 0
    for index, present in enumerate(tracks):
        if index > reach and index - start >= _LEAST_STRETCH_FRAMES:
            yield views[start:index]
            start = index
        reach = max([reach, *(last_seen[track] for track in present)])
    yield views[start:]


def _associate(views: Sequence[WordView]) -> object:
    accumulator = _motmetrics().MOTAccumulator(auto_id=True)
    for _, labels, finds in views:
        # Its own `iou_matrix` needs NumPy 1.
        overlaps = [iou(label.box, find.box) for label in labels for find in finds]
        distances = [1 - overlap if overlap >= _LEAST_IOU else math.nan for overlap in overlaps]
        accumulator.update([label.track for label in labels], [find.track for find in finds], distances)
    return accumulator


def _judge_readings(tally: Tally, video: str, views: Sequence[WordView]) -> None:
    """A word is read if the last text published on it is right."""
    largest: dict[int | None, tuple[WordLabel, int]] = {}
    last_found: dict[int | None, tuple[WordLabel, TrackedWord, int]] = {}
    for frame, labels, finds in views:
        for label in labels:
            if label.track not in largest or area(label.box) > area(largest[label.track][0].box):
                largest[label.track] = label, frame
            if there := [find for find in finds if same_place(label, find)]:
                best = max(there, key=lambda find: (reads(label, find), bool(find.text)))
                if best.text or label.track not in last_found:
                    last_found[label.track] = label, best, frame
    tally.count(words=0, words_read=0)
    for track, (label, frame) in largest.items():
        found, has_text = last_found.get(track), bool(spelling(label.text))
        is_read = has_text and found is not None and reads(found[0], found[1])
        tally.count(words=has_text, words_read=is_read)
        if not found:
            tally.mistakes.append(Mistake("missed word", video, label, None, frame))
        elif has_text and not is_read:
            tally.mistakes.append(Mistake("misread word", video, *found))


def _false_words(video: str, views: Sequence[WordView]) -> list[Mistake]:
    """The tracks that never lie on a word."""
    sightings: defaultdict[int, list[tuple[TrackedWord, int]]] = defaultdict(list)
    on_a_word = set()
    for frame, labels, finds in views:
        for find in finds:
            sightings[find.track].append((find, frame))
            if any(same_place(label, find) for label in labels):
                on_a_word.add(find.track)
    return [
        Mistake("false word", video, None, *seen[len(seen) // 2])
        for track, seen in sightings.items()
        if track not in on_a_word
    ]


def _judge_confirmations(tally: Tally, clip: ClipLabel, frames: Sequence[FrameMessage]) -> None:
    """A sign's clock starts on its first scored frame, and one that is never confirmed takes for ever."""
    answers = {frame.frame: frame for frame in frames}
    first_scored: dict[int | None, int] = {}
    largest: dict[int | None, tuple[SignLabel, int]] = {}
    confirmed: dict[int | None, int] = {}
    for truth in sorted(clip.frames, key=lambda truth: truth.frame):
        finds = answers[truth.frame].signs if truth.frame in answers else []
        for label in truth.signs or ():
            if any(agrees(label, find) for find in finds):
                confirmed.setdefault(label.track, truth.frame)
            if not label.ignore:
                first_scored.setdefault(label.track, truth.frame)
                if label.track not in largest or area(label.box) > area(largest[label.track][0].box):
                    largest[label.track] = label, truth.frame
    tally.count(signs=len(first_scored), signs_right=len(first_scored.keys() & confirmed.keys()))
    for track, start in first_scored.items():
        if track not in confirmed:
            tally.confirm_ms.append(math.inf)
            tally.mistakes.append(Mistake("missed sign", clip.video, largest[track][0], None, largest[track][1]))
        elif confirmed[track] <= start:
            tally.confirm_ms.append(0.0)
        else:
            tally.confirm_ms.append((answers[confirmed[track]].capture_ns - answers[start].capture_ns) / 1e6)


def _is_vouched_for(find: TrackedSign, signs: Sequence[SignLabel], words: Sequence[WordLabel]) -> bool:
    """A panel of words need not be labelled as a sign too."""
    inside = [word for word in words if covered(word.box, find.box) >= 0.5]
    return (
        find.kind == "speed_limit"
        or any(agrees(label, find) or (label.ignore and same_place(label, find)) for label in signs)
        or any(word.ignore or set(spellings(word.text)) & set(spellings(find.text)) for word in inside)
    )


def _judge_signs(tally: Tally, clip: ClipLabel, answers: dict[int, FrameMessage]) -> None:
    wrong: dict[int, Mistake] = {}
    doubted: dict[int, Mistake] = {}
    wrong_limits, vouched = set(), set()
    for truth in clip.frames:
        if truth.signs is None or truth.frame not in answers:
            continue
        for find in answers[truth.frame].signs:
            under = next((label for label in truth.signs if same_place(label, find)), None)
            if is_wrong_limit(truth.signs, find):
                wrong_limits.add((find.value, find.unit))
                wrong.setdefault(find.track, Mistake("wrong limit", clip.video, under, find, truth.frame))
            if _is_vouched_for(find, truth.signs, truth.words or ()):
                vouched.add(find.track)
            elif clip.complete and find.box[1] < clip.captions_below_y:
                doubted.setdefault(find.track, Mistake("false sign", clip.video, under, find, truth.frame))
    false = [*wrong.values(), *(mistake for track, mistake in doubted.items() if track not in vouched)]
    tally.count(wrong_limits=len(wrong_limits), false_signs=len(false))
    tally.mistakes += false
