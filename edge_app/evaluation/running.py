"""Runs the pipeline over a labelled set, as `detect` and `replay` do, and scores it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.evaluation.clips import clip_figures, judge_clip
from edge_app.evaluation.labels import ClipLabel, StillLabel
from edge_app.evaluation.sets import LabelledSet
from edge_app.evaluation.stills import judge_still, still_figures
from edge_app.evaluation.tally import Figures, Tally, pooled
from edge_app.hardware.profiles import AS_IT_IS, Timing
from edge_app.messages import FrameMessage, LimitMessage, Still

Watcher = Callable[[int, str], None]
"""Told how many pictures or clips are done, and what is in hand."""


class Outcome(NamedTuple):
    """`fault` names a file that could not be read to its end."""

    source: str
    tally: Tally
    fault: SignTrackError | None


@dataclass(frozen=True)
class Evaluation:
    outcomes: list[Outcome]

    @property
    def tally(self) -> Tally:
        return pooled(outcome.tally for outcome in self.outcomes)

    @property
    def faults(self) -> list[SignTrackError]:
        return [outcome.fault for outcome in self.outcomes if outcome.fault]

    @property
    def figures(self) -> Figures:
        """`cpu_ms` is for each picture or frame, with its decoding."""
        tally = self.tally
        figures = clip_figures(tally) if "clips" in tally.counts else still_figures(tally)
        timed = tally.counts["timed"]
        return figures | {"cpu_ms": round(tally.counts["cpu_ns"] / 1e6 / timed, 1) if timed else None}


def measure(labelled: LabelledSet, config: Config) -> Figures:
    """For a script that compares figures, to which a bad file must be an error."""
    evaluation = evaluate(labelled, config)
    if evaluation.faults:
        raise evaluation.faults[0]
    return evaluation.figures


def evaluate(
    labelled: LabelledSet, config: Config, timing: Timing = AS_IT_IS, watch: Watcher = lambda done, what: None
) -> Evaluation:
    """A bad file counts as unanswered, and all that it leaves unseen as missed."""
    if labelled.stills:
        return Evaluation(list(_read_stills(labelled.stills, config, watch)))
    return Evaluation([_play(label, config, timing, done, watch) for done, label in enumerate(labelled.clips)])


def _read_stills(labels: Iterable[StillLabel], config: Config, watch: Watcher) -> Iterator[Outcome]:
    from edge_app.camera.stills import load_still
    from edge_app.runtime.still import StillReader

    read, is_warm = StillReader(config), False
    for done, label in enumerate(labels):
        watch(done, label.image)
        start_ns = time.process_time_ns()
        try:
            picture = load_still(Path(label.image))
        except SignTrackError as error:
            yield Outcome(label.image, judge_still(label, None), error)
            continue
        if not is_warm:  # kernels load on first use, which is no part of a picture's cost
            warm_ns = time.process_time_ns()
            is_warm = read(picture) is not None
            start_ns += time.process_time_ns() - warm_ns
        answer = Still(label.image, *read(picture))
        cpu_ns, tally = time.process_time_ns() - start_ns, judge_still(label, answer)
        tally.count(timed=1, cpu_ns=cpu_ns)
        yield Outcome(label.image, tally, None)


def _play(label: ClipLabel, config: Config, timing: Timing, done: int, watch: Watcher) -> Outcome:
    from edge_app.camera.files import play
    from edge_app.runtime.replay import replay
    from edge_app.runtime.supervisor import compile_kernels
    from edge_app.stages.vehicle_state import track_of

    # Not through `camera.source`, where a label could name a camera or a GStreamer pipeline.
    pictures = play(Path(label.video), config.camera.folder_fps, 0, config.models.threads)
    frames, fault, start_ns = list[FrameMessage](), None, 0
    limit, limits = LimitMessage(state="unknown"), list[LimitMessage]()
    compile_kernels()
    try:
        track = track_of(str(Path(label.video).absolute()), config)
        for message in replay(replace(config, region=label.region or config.region), timing, pictures, track):
            start_ns = start_ns or time.process_time_ns()  # once the models are loaded
            if isinstance(message, LimitMessage):
                limit = message
            elif isinstance(message, FrameMessage):
                frames.append(message)
                limits.append(limit)
                watch(done, f"{label.video}, frame {message.frame}")
    except SignTrackError as error:
        if not start_ns:
            raise  # the pipeline did not start, so no figure would mean anything
        fault = error
    cpu_ns, last_labelled = time.process_time_ns() - start_ns, max((each.frame for each in label.frames), default=-1)
    if not fault and last_labelled > frames[-1].frame:
        fault = SignTrackError(f"{label.video}: it ends at frame {frames[-1].frame}, but {last_labelled} is labelled")
    tally = judge_clip(label, frames, limits, cut_short=fault is not None)
    tally.count(timed=len(frames), cpu_ns=cpu_ns if frames else 0)
    return Outcome(label.video, tally, fault)
