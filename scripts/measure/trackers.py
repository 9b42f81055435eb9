"""The tracking methods side by side: on one rendered drive under four conditions, and on the real drives."""

from __future__ import annotations

import argparse
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import get_args, get_type_hints

import cv2
import msgspec
import numpy as np

from edge_app.config import Config, TrackingConfig
from edge_app.errors import SignTrackError
from edge_app.evaluation.running import measure
from edge_app.evaluation.sets import load_set
from edge_app.vision.faces import Face
from scripts.measure.tables import DRIVE_COLUMNS, cells, print_header, print_row
from scripts.rendering import blanks, drive, limits, paints
from scripts.rendering.drive_truth import frame_label
from scripts.rendering.sprite import Sprite
from scripts.rendering.vocabulary import ROAD_WORDS

METHODS = get_args(get_type_hints(TrackingConfig)["method"])
CONDITIONS = ("plain", "occlusion", "shake", "changing light")
COLUMNS = {
    "p": "box_precision",
    "r": "box_recall",
    "f": "box_f",
    "MOTA": "mota",
    "IDF1": "idf1",
    "id switches": "id_switches",
    "words read": "words_read/words",
    "signs right": "signs_right/signs",
    "false signs": "false_signs",
    "CPU ms a frame": "cpu_ms",
}
SIZE, SPEED_M_S, FIRST_POST_M, POST_SPACING_M = (960, 540), 12.0, 40.0, 16.0
ROUGH_ROAD = 5.0
LONG_WORDS = [word for word in ROAD_WORDS if 3 < len(word) < 9 and word.isascii() and word.isalpha()]


def any_sign(rng: Random, index: int) -> tuple[Sprite, float]:
    """With its width in metres. One in three is a limit, and the rest are boards of words."""
    if index % 3 == 0:
        draw = limits.round_limit if index % 2 else limits.speed_limit_panel
        return draw(rng, 10 * rng.randint(3, 8)), 1.1
    rows = [(word, 0.15) for word in rng.sample(LONG_WORDS, rng.randint(2, 3))]
    ground, ink = rng.choice((("green", "white"), ("blue", "white"), ("yellow", "black"), ("white", "black")))
    return blanks.panel(rng, rows, paints.paint(rng, ground), paints.paint(rng, ink), Face.LETTERED_PANEL), 2.4


def pole(rng: Random, right: float, ahead: float) -> drive.Prop:
    sprite = Sprite.blank(16, 320, Face.NOT_A_SIGN)
    sprite.board(0, 1, paints.paint(rng, "grey", "black"))
    return drive.Prop(sprite, 0.35, right, 3.5, ahead)


def scene(rng: Random, posts: int) -> tuple[list[drive.Prop], list[drive.Prop]]:
    """The signs and trees, and for each sign a pole that sweeps across it while it is legible."""
    props, poles = [], []
    for index in range(posts):
        (sprite, width), ahead = any_sign(rng, index), FIRST_POST_M + index * POST_SPACING_M
        right = (-1) ** index * (3.0 + width / 2)
        props += drive.on_a_post(rng, [sprite], width, right, ahead)
        crossing_m, gap_m = rng.uniform(14, 20), rng.uniform(5, 7)
        poles.append(pole(rng, right * (1 - gap_m / crossing_m), ahead - gap_m))
    road_m = range(8, round(FIRST_POST_M + posts * POST_SPACING_M) + 100, 9)
    return props + [drive.tree(rng, rng.choice((-1, 1)) * rng.uniform(10, 24), ahead) for ahead in road_m], poles


def relit(bgr: np.ndarray, time_s: float) -> np.ndarray:
    """Warm sun and blue shade take turns every 0.8 s, each change taking about four frames."""
    sun = 0.5 + 0.5 * math.tanh(5 * math.sin(math.pi * time_s / 0.8))
    return cv2.transform(bgr, np.diag(sun * np.array([0.95, 1.1, 1.25]) + (1 - sun) * np.array([0.45, 0.35, 0.28])))


def render(folder: Path, condition: str, posts: int, seed: int) -> Path:
    """Writes the clip, and returns the path of its label."""
    rng, labels, path = Random(f"trackers {seed}"), [], folder / f"{condition.replace(' ', '_')}.json"
    props, poles = scene(rng, posts)
    props += poles if condition == "occlusion" else []
    seconds = (FIRST_POST_M + (posts - 1) * POST_SPACING_M - 4) / SPEED_M_S
    roughness = ROUGH_ROAD if condition == "shake" else 1.0

    def pictures() -> Iterator[np.ndarray]:
        for frame, shot in enumerate(drive.shots(rng, drive.open_road(SIZE), props, SPEED_M_S, seconds, 1, roughness)):
            labels.append(frame_label(frame, shot, props))
            yield relit(shot.bgr, frame / drive.FPS) if condition == "changing light" else shot.bgr

    drive.write_video(path.with_suffix(".mp4"), pictures(), 24)
    path.write_bytes(msgspec.json.encode({"format": 1, "region": "DE", "frames": labels}))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds `drives`; without it, none is played")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--posts", type=int, default=9, help="how many signs the rendered drive passes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the rendered clips and their labels")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    configs = {method: Config(tracking=TrackingConfig(method=method)) for method in arguments.methods}
    drives = arguments.data and load_set(arguments.data / "drives")
    print_header("Rendered drives", ["condition", "method", *COLUMNS])
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for condition in CONDITIONS:
            rendered = load_set(render(folder, condition, arguments.posts, arguments.seed))
            for method, config in configs.items():
                print_row(condition, method, *cells(measure(rendered, config), COLUMNS.values()))
    if drives:
        print_header("Real drives", ["method", *DRIVE_COLUMNS])
        for method, config in configs.items():
            print_row(method, *cells(measure(drives, config), DRIVE_COLUMNS.values()))


if __name__ == "__main__":
    try:
        main()
    except SignTrackError as error:
        raise SystemExit(error) from error
