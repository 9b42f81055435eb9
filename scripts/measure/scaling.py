"""How the live service copes with slower cores, larger frames and more words."""

from __future__ import annotations

import argparse
import itertools
import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import msgspec
import numpy as np

from edge_app.camera.files import play
from edge_app.hardware.profiles import Timing
from edge_app.profiling.plan import make_plan
from edge_app.profiling.trial import Observations, run_trial
from edge_app.profiling.verdict import judge
from scripts.rendering import drive, vocabulary


def trial(clip: Path, seconds: float, slowdown: float = 1) -> tuple[dict[str, object], Observations]:
    plan = make_plan(None, "x86-2core", str(clip), None, seconds, None)
    plan = replace(
        plan, profile=msgspec.structs.replace(plan.profile, timing=Timing("estimated", slowdown)), estimate="slowed"
    )
    seen = run_trial(plan, lambda done: None)
    verdict = judge(plan, seen)
    figures = {
        key: getattr(verdict, key)
        for key in ("in_time", "tracked", "key_frames_per_s", "shed_level", "limits", "pss_mb")
    }
    cpu = {name: stage.cpu for name, stage in verdict.stages.items()}
    return figures | {
        "p99_ms": verdict.latency.p99_ms,
        "cpu": round(sum(cpu.values()), 2),
        "decoding_cpu": cpu["camera"],
    }, seen


def wall_of_words(count: int) -> Iterator[np.ndarray]:
    rng, wall = Random(0), np.full((1080, 1920, 3), 200, np.uint8)
    for row, column in itertools.islice(itertools.product(range(10), range(10)), count):
        word = rng.choice(vocabulary.dictionary()[3]).upper()
        cv2.putText(
            wall, word, (30 + 188 * column, 80 + 102 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (20, 20, 20), 2, cv2.LINE_AA
        )
    cv2.rectangle(wall, (0, 1040, 960, 40), (60, 60, 60), -1)
    return (np.roll(wall, round(12 * np.sin(index / 7)), 1) for index in range(88))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axis", choices=("slowdown", "resolution", "words"))
    parser.add_argument("clip", type=Path, nargs="?", help="for slowdown and resolution")
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    if arguments.axis == "slowdown":
        for slowdown in (1, 2, 4, 8):
            figures, seen = trial(arguments.clip, arguments.seconds, slowdown)
            words = {word.text.upper() for _, frame in seen.frames for word in frame.words if word.text}
            print(json.dumps({"slowdown": slowdown, **figures, "words": sorted(words)}), flush=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder) / "clip.mp4"
        for size in (480, 720, 1080, 2160) if arguments.axis == "resolution" else (0, 10, 25, 50, 100):
            if arguments.axis == "words":
                pictures = wall_of_words(size)
            else:
                pictures = (
                    cv2.resize(p.to_bgr(), (round(size * 8 / 9) * 2, size)) for p, _ in play(arguments.clip, 30, 0, 1)
                )
            drive.write_video(clip, pictures, 26)
            figures, seen = trial(clip, arguments.seconds)
            print(
                json.dumps({arguments.axis: size, **figures, "most_words": max(len(f.words) for _, f in seen.frames)}),
                flush=True,
            )


if __name__ == "__main__":
    main()
