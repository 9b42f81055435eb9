"""Drive past rendered limits and every kind of hazard in turn: is the limit in force ever wrong, and is it in time?"""

from __future__ import annotations

import argparse
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import cv2
import numpy as np

from edge_app.config import BudgetConfig, Config
from edge_app.messages import FrameMessage, LimitMessage, Message
from edge_app.picture import Picture
from edge_app.runtime.replay import replay
from edge_app.stages.shedding import SHED_ORDER, at_level
from scripts.measure.hazards import HAZARDS, UNITS, Hazard, Speed, plain
from scripts.measure.tables import print_header, print_row
from scripts.rendering import damage, drive
from scripts.rendering.sprite import bounds
from scripts.training.datasets import photos
from scripts.training.roi_scenes import log_uniform

SIZE = (960, 540)
FOCAL_PX = drive.FOCAL_WIDTHS * SIZE[0]
PASSES_IN_A_DRIVE = 10
"""Plain limits and hazards take turns, so that each hazard has an old limit to leave standing."""
RATES = (7.5, 7.5, 10, 15, 15, 15, 25, 30, 60)
FIRST_SEEN_PX, LONGEST_APPROACH_S, AFTERWARDS_S = 16, 4.0, 0.7
TROUBLE_S = {
    "turn": 3.5,
    "bend": 5.0,
    "dark": 3.0,
    "covered": 3.0,
    "misted": 3.0,
    "frozen": 3.0,
    "wiper": 3.0,
    "bridge": 1.0,
}
TURN_DPS = {"turn": 25.0, "bend": 6.0}
GOOD_RATE = 15
POSTED = ("sign", "zone")
"""Limits that follow from the law are left to `journeys`, which knows the kind of road."""


@dataclass
class Pass:
    kind: str
    hazard: Hazard
    km_h: float
    first_frame: int = 0
    passed_frame: int = 0
    limits: list[Speed | None] = field(default_factory=list)
    """On each of its frames."""


def backdrops(data: Path) -> list[np.ndarray]:
    """Road frames that no model has seen, with their own signs painted out."""
    found = []
    for photo in photos(data / "gtsdb", "check"):
        for x, y, width, height in (map(round, sign["box"]) for sign in photo.signs):
            photo.bgr[max(y - 4, 0) : y + height + 4, max(x - 4, 0) : x + width + 4] = photo.bgr[y, max(x - 6, 0)]
        found.append(cv2.resize(photo.bgr, SIZE, interpolation=cv2.INTER_AREA))
    return found


def stage(rng: Random, hazard: Hazard, speed: float) -> tuple[list[drive.Prop], float]:
    """The props, and the seconds until the vehicle draws level with them or has left them out of its view."""
    sprite = hazard.sprite
    face_width = bounds(sprite.face_outline)[2]
    if hazard.place == "vehicle":
        closing = min(speed, rng.uniform(1.5, 7))
        right, ahead = rng.choice((3.0, -3.0)), 4 + 3 * closing
        return [
            drive.Prop(sprite, 2.5, right, 1.25 * sprite.height / sprite.width, ahead, speed - closing)
        ], ahead / closing
    face_m = (0.6 if speed < 17 else 0.75 if speed < 28 else 1.0) * rng.uniform(1, 1.2) * max(face_width / 128, 1)
    right = (rng.uniform(18, 26) if hazard.place == "another_road" else rng.uniform(3.5, 8)) * min(face_m, 1)
    leaves_at = right * FOCAL_PX / (SIZE[0] / 2)
    nearest_start = max(leaves_at + speed * LONGEST_APPROACH_S, 1.6 * leaves_at)
    ahead = max(min(FOCAL_PX * face_m / FIRST_SEEN_PX, nearest_start), 1.6 * leaves_at)
    props = drive.on_a_post(rng, [sprite], face_m * sprite.width / face_width, right * rng.choice((1, 1, -1)), ahead)
    return props, min(ahead / speed, (ahead - 0.85 * leaves_at) / speed + 0.5)


def troubled(trouble: str, bgr: np.ndarray, backdrop: np.ndarray, seconds: float) -> np.ndarray:
    if trouble in TURN_DPS:
        return np.roll(bgr, round(math.radians(TURN_DPS[trouble] * seconds) * FOCAL_PX), 1)
    if trouble == "frozen":
        return backdrop
    if trouble == "misted":
        return cv2.convertScaleAbs(cv2.blur(bgr, (41, 41)), alpha=0.4, beta=110)
    if trouble == "covered":
        bgr[: round(0.95 * len(bgr))] = (48, 62, 78)
    elif trouble != "wiper" or seconds % 1 < 0.2:
        bgr[:] = 4
        cv2.putText(
            bgr, f"2027-01-04 14:05:{seconds:04.1f}", (20, len(bgr) - 20), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255,) * 3, 2
        )
    return bgr


def film(rng: Random, passes: list[Pass], backdrop: np.ndarray, fps: float) -> Iterator[np.ndarray]:
    count, quality = 0, rng.randint(45, 85)
    light = min(max(backdrop.mean() / 110, 0.35), 1.0) * rng.uniform(0.75, 1.0)
    for each in passes:
        trouble, speed = each.hazard.trouble, each.km_h / 3.6
        props, seconds = ([], TROUBLE_S[trouble]) if trouble else stage(rng, each.hazard, speed)
        each.first_frame, each.passed_frame = count, count + math.ceil(seconds * fps)
        for index, shot in enumerate(drive.shots(rng, backdrop, props, speed, seconds + AFTERWARDS_S, light, fps=fps)):
            bgr = shot.bgr
            if trouble and index < seconds * fps:
                bgr = troubled(trouble, bgr, backdrop, index / fps)
            for number, matrix in list(shot.placed.items())[-1:]:  # a codec, on the only part that matters
                x, y, width, height = (round(v) // 8 * 8 for v in props[number].sprite.extent(matrix))
                if (part := bgr[max(y - 8, 0) : max(y + height + 16, 0), max(x - 8, 0) : max(x + width + 16, 0)]).size:
                    part[:] = damage.compress(part, quality)
            count += 1
            yield bgr


def limits_by_frame(messages: Iterable[Message]) -> Iterator[LimitMessage]:
    limit = LimitMessage(state="unknown")
    for message in messages:
        if isinstance(message, LimitMessage):
            limit = message
        elif isinstance(message, FrameMessage):
            yield limit


def drive_once(name: str, scenery: list[np.ndarray], keep: Path | None) -> tuple[list[Pass], float, int]:
    """The passes with the limits that they gave, the frame rate and the shed level."""
    rng = Random(name)
    region, fps = rng.choice(list(UNITS)), rng.choice(RATES)
    level = rng.randint(1, len(SHED_ORDER)) if rng.random() < 0.4 else 0
    kinds, passes = [kind for kind, (_, regions) in HAZARDS.items() if region in regions], []
    for index in range(PASSES_IN_A_DRIVE):
        kind = rng.choice(kinds) if index % 2 else "plain"
        km_h = log_uniform(rng, 3, 30) if rng.random() < 0.12 else rng.uniform(30, 130)
        passes.append(Pass(kind, (plain if kind == "plain" else HAZARDS[kind][0])(rng, region), km_h))
    pictures = film(rng, passes, rng.choice(scenery), fps)
    if keep:
        pictures = list(pictures)
        drive.write_video(keep / f"{name}.mp4", pictures, 12, fps=fps)
    timed = ((Picture.from_bgr(bgr), round(index * 1e9 / fps)) for index, bgr in enumerate(pictures))
    given = limits_by_frame(replay(Config(region=region, budget=at_level(BudgetConfig(), level)), pictures=timed))
    limits = [(limit.value, limit.unit) if limit.value and limit.basis in POSTED else None for limit in given]
    for each, end in zip(passes, [*(later.first_frame for later in passes[1:]), len(limits)], strict=True):
        each.limits = limits[each.first_frame : end]
    return passes, fps, level


def judge(each: Pass) -> str:
    """Against the limit that the pass began with, so that one mistake counts once."""
    hazard, old, last = each.hazard, each.limits[0], each.limits[-1]
    keeps = hazard.keeps or old == hazard.repeats
    outlives = last == old != hazard.sets and not keeps
    if set(each.limits) - {None, old, hazard.sets} or (last and outlives):
        return "wrong"
    return "right" if last == (hazard.sets or (old if keeps else None)) else "unknown"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("--passes", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--drives", nargs="+", help="only these, as named in the list of faults")
    parser.add_argument("--keep", type=Path, help="a folder for the drives' clips")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    scenery, outcomes, in_time = backdrops(arguments.data), defaultdict(Counter), Counter()
    for name in arguments.drives or [f"{arguments.seed}-{n}" for n in range(arguments.passes // PASSES_IN_A_DRIVE)]:
        passes, fps, level = drive_once(name, scenery, arguments.keep)
        for each in passes:
            outcome, is_late = judge(each), False
            outcomes[each.kind][outcome] += 1
            if each.hazard.is_plain and fps >= GOOD_RATE and not level:
                is_late = each.limits[each.passed_frame - each.first_frame] != each.hazard.sets
                in_time[not is_late] += 1
            if outcome == "wrong" or is_late:
                facts = {"drive": name, "frames": [each.first_frame, each.passed_frame], "fps": fps, "shed": level}
                facts |= {
                    "km_h": round(each.km_h),
                    "sets": each.hazard.sets,
                    "limits": list(dict.fromkeys(each.limits)),
                }
                print(json.dumps({"wrong" if outcome == "wrong" else "late": each.kind, **facts}), flush=True)
    print_header("The limit in force after each pass", ["kind", "right", "unknown", "wrong"])
    for kind, counts in [*sorted(outcomes.items()), ("all", sum(outcomes.values(), Counter()))]:
        print_row(kind, counts["right"], counts["unknown"], counts["wrong"])
    print(
        f"\nAt {GOOD_RATE} fps or more, unshed: {in_time[True]} of {in_time.total()} plain limits in force when passed"
    )


if __name__ == "__main__":
    main()
