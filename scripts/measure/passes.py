"""Drive past rendered limits and their look-alikes: how soon is a limit confirmed, and is one ever wrong?"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np

from edge_app.config import CameraConfig, Config
from edge_app.messages import FrameMessage, LimitMessage, SignMessage
from edge_app.runtime.replay import replay
from edge_app.vision.faces import Face
from scripts.rendering import blanks, drive, limits, orders, other_signs
from scripts.rendering.sprite import Sprite
from scripts.training.datasets import photos

SIZE = (960, 540)
FOCAL_PX = drive.FOCAL_WIDTHS * SIZE[0]
FIRST_SEEN_PX, LEGIBLE_DIGITS_PX = 14, 16
SLOW_MS = 300
ROADS = {"city": (14.0, 0.62, 3.0), "motorway": (33.0, 1.2, 6.0)}
"""Metres a second, a sign's width, and how far to the side it stands."""
LIMITS = {
    "round": (limits.round_limit, 140, "km/h"),
    "speed_limit": (limits.speed_limit_panel, 85, "mph"),
    "maximum": (limits.maximum_panel, 120, "km/h"),
}


def plain_panel(rng: Random, rows: list[blanks.Row]) -> Sprite:
    return blanks.white_panel(rng, rows, Face.LETTERED_PANEL)


def fives(rng: Random, highest: int) -> int:
    return 5 * rng.randint(1, highest // 5)


LOOK_ALIKES = {
    "route": lambda rng: [other_signs.route(rng)],
    "junction": lambda rng: [other_signs.junction_number(rng)],
    "exit": lambda rng: [plain_panel(rng, blanks.small("EXIT") + blanks.large(fives(rng, 95)))],
    "height": lambda rng: [orders.height_limit(rng)],
    "weight": lambda rng: [orders.weight_limit(rng)],
    "advisory": lambda rng: [limits.advisory(rng)],
    "minimum": lambda rng: [limits.minimum(rng)],
    "ahead": lambda rng: [limits.limit_ahead(rng)],
    "end": lambda rng: [limits.limit_end(rng)],
    "price": lambda rng: [plain_panel(rng, blanks.small("ONLY") + blanks.large(f"${fives(rng, 95)}"))],
    "hidden": lambda rng: [limits.obscured_limit(rng)],
    "school": lambda rng: [plain_panel(rng, blanks.small("SCHOOL")), limits.speed_limit_panel(rng, fives(rng, 30))],
}
ON_A_LORRY = {
    "sticker": lambda rng: (
        [limits.round_limit(rng, v) for v in rng.sample((60, 70, 80, 90, 100), rng.randint(1, 3))],
        0.25,
    ),
    "plate": lambda rng: ([plain_panel(rng, [(f"KA {fives(rng, 130)}", 0.2)])], 0.5),
}


@dataclass
class Pass:
    kind: str
    props: list[drive.Prop]
    speed: float
    seconds: float
    limit: tuple[int, str] | None = None
    legible_frame: float = 0.0


def plan(rng: Random) -> Pass:
    speed, width, right = ROADS[rng.choice(list(ROADS))]
    right *= rng.uniform(0.9, 1.3) * rng.choice((1, 1, -1))
    ahead = FOCAL_PX * width / FIRST_SEEN_PX
    seconds = (ahead - abs(right) * 1.4) / speed
    kind = rng.choice(list(LIMITS) if rng.random() < 0.4 else [*LOOK_ALIKES, *ON_A_LORRY])
    if kind in ON_A_LORRY:
        return Pass(
            kind,
            drive.lorry(rng, *ON_A_LORRY[kind](rng), rng.uniform(7, 10), speed - rng.uniform(-0.5, 1.2)),
            speed,
            2.0,
        )
    if kind in LOOK_ALIKES:
        return Pass(kind, drive.on_a_post(rng, LOOK_ALIKES[kind](rng), width, right, ahead), speed, seconds)
    draw, highest, unit = LIMITS[kind]
    sprite = draw(rng, fives(rng, highest))
    digits_m = (
        next(np.ptp(quad[:, 1]) for word, quad in sprite.words if word == str(sprite.value)) * width / sprite.width
    )
    legible_s = (ahead - FOCAL_PX * digits_m / LEGIBLE_DIGITS_PX) / speed
    return Pass(
        kind,
        drive.on_a_post(rng, [sprite], width, right, ahead),
        speed,
        seconds,
        (sprite.value, unit),
        legible_s * drive.FPS,
    )


def backdrops(data: Path) -> list[np.ndarray]:
    """Road frames that no model has seen, with their own signs painted out."""
    found = []
    for photo in photos(data / "gtsdb", "check"):
        for x, y, width, height in (map(round, sign["box"]) for sign in photo.signs):
            photo.bgr[max(y - 4, 0) : y + height + 4, max(x - 4, 0) : x + width + 4] = photo.bgr[y, max(x - 6, 0)]
        found.append(cv2.resize(photo.bgr, SIZE, interpolation=cv2.INTER_AREA))
    return found


def judge(planned: Pass, clip: Path) -> tuple[set[tuple[int, str]], int | None]:
    """The wrong limits that were published, and the frame on which the right one came into force."""
    published, frame, confirmed = set(), 0, None
    for message in replay(Config(region="DE", camera=CameraConfig(source=str(clip)))):
        if isinstance(message, FrameMessage):
            frame = message.frame
        elif isinstance(message, LimitMessage) and message.value:
            published.add((message.value, message.unit))
            if confirmed is None and (message.value, message.unit) == planned.limit:
                confirmed = frame
        elif isinstance(message, SignMessage) and message.kind == "speed_limit" and not message.conditions:
            published.add((message.value, message.unit))
    return published - {planned.limit}, confirmed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("--passes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the clips of the passes that failed")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    scenery, counts, delays = backdrops(arguments.data), Counter(), {kind: [] for kind in LIMITS}
    with tempfile.TemporaryDirectory() as folder:
        for index in range(arguments.passes):
            rng, clip = Random(f"pass {arguments.seed} {index}"), Path(folder) / "pass.mp4"
            planned, backdrop = plan(rng), rng.choice(scenery)
            pictures = drive.frames(
                rng, backdrop, planned.props, planned.speed, planned.seconds, rng.uniform(0.35, 1.0)
            )
            drive.write_video(clip, pictures, rng.randint(20, 30))
            wrong, confirmed = judge(planned, clip)
            missed = planned.limit is not None and confirmed is None
            counts.update(passes=1, limits=bool(planned.limit), wrong=bool(wrong), missed=missed)
            delay_ms = None
            if planned.limit:
                delay_ms = np.inf if missed else (confirmed - planned.legible_frame) * 1000 / drive.FPS
                delays[planned.kind].append(delay_ms)
            if wrong or (delay_ms or 0) > SLOW_MS:
                print(
                    json.dumps(
                        {
                            "pass": index,
                            "kind": planned.kind,
                            "posted": planned.limit,
                            "wrong": list(wrong),
                            "confirm_ms": delay_ms,
                        }
                    ),
                    flush=True,
                )
                if arguments.keep:
                    (arguments.keep / f"{index}.mp4").write_bytes(clip.read_bytes())
    print(json.dumps(counts))
    for kind, delays_ms in (delays | {"all": [ms for each in delays.values() for ms in each]}).items():
        p50, p95 = np.percentile(delays_ms or [np.nan], (50, 95), method="higher").round().tolist()
        print(json.dumps({"kind": kind, "passes": len(delays_ms), "confirm_p50_ms": p50, "confirm_p95_ms": p95}))


if __name__ == "__main__":
    main()
