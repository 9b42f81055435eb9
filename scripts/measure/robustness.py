"""Recall on real `check` pictures against letter height and bad conditions, beside the peer."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

import cv2
import numpy as np

from edge_app.geometry import Box, centre, covered
from scripts.measure import peers
from scripts.measure.tables import print_header, print_row
from scripts.rendering import damage
from scripts.rendering.sprite import bounds, corners, project
from scripts.training.datasets import Label, Photo, photos

CANVAS = (960, 544)
HEIGHTS_PX, USUAL_HEIGHT_PX = (8, 12, 16, 24, 32, 64), 20
DIGITS_TO_SIGN = 0.4
PICTURES = 90
Spoil = Callable[[Random, np.ndarray], np.ndarray]


def night(rng: Random, bgr: np.ndarray) -> np.ndarray:
    dark = 255 * 0.22 * (bgr / np.float32(255)) ** 1.4 * (0.75, 0.9, 1.1)
    return np.clip(dark + 3 * damage.noise(rng, bgr.shape) + 4, 0, 255).astype(np.uint8)


def rain(rng: Random, bgr: np.ndarray) -> np.ndarray:
    """Mist, streaks, and water on the windscreen."""
    streaks = damage.motion_blur((damage.noise(rng, bgr.shape[:2]) > 2.3) * np.float32(700), 19, rng.uniform(70, 110))
    ripples = cv2.resize(damage.noise(rng, (34, 60, 2)), bgr.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    grid = np.dstack(np.meshgrid(*map(np.arange, bgr.shape[1::-1]))).astype(np.float32)
    wet = cv2.GaussianBlur(cv2.remap(bgr, grid + ripples, None, cv2.INTER_LINEAR), (0, 0), 1.0)
    return np.clip(0.6 * wet + 50 + streaks[..., None], 0, 255).astype(np.uint8)


def glare(rng: Random, bgr: np.ndarray) -> np.ndarray:
    """A low sun near the sign."""
    rows, columns = np.ogrid[: bgr.shape[0], : bgr.shape[1]]
    x, y = (side / 2 + rng.uniform(-90, 90) for side in bgr.shape[1::-1])
    veil = 0.9 * np.exp(-np.hypot(columns - x, rows - y) / 350)[..., None]
    return np.clip(bgr * (1 - veil) + veil * (235, 255, 275), 0, 255).astype(np.uint8)


CONDITIONS: dict[str, tuple[Spoil | None, float]] = {
    "clear": (None, 0),
    "night": (night, 0),
    "rain": (rain, 0),
    "glare": (glare, 0),
    "motion blur, 9 px": (lambda rng, bgr: damage.motion_blur(bgr, 9, rng.gauss(0, 20)), 0),
    "roll, 8°": (None, 8),
    "roll, 15°": (None, 15),
    "JPEG quality 8": (lambda _, bgr: damage.compress(bgr, 8), 0),
}


def letter_height(item: Label) -> float:
    return item["box"][3] * (DIGITS_TO_SIGN if "kind" in item else 1)


def staged(rng: Random, photo: Photo, height_px: float, spoil: Spoil | None, roll: float) -> tuple[np.ndarray, Label]:
    """The photo scaled so that its middling word or sign has this letter height. Only those near it are scored."""
    items = photo.words + photo.signs
    scored = [item for item in items if not item.get("ignore")]
    usual = statistics.median_low(map(letter_height, scored))
    subject, zoom = next(item for item in scored if letter_height(item) == usual), height_px / usual
    source = cv2.resize(photo.bgr, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) if zoom < 1 else photo.bgr
    middle, left_to_do = np.multiply(centre(subject["box"]), min(zoom, 1)), max(zoom, 1)
    matrix = cv2.getRotationMatrix2D(tuple(middle), roll * rng.choice((-1, 1)), left_to_do)
    matrix[:, 2] += np.divide(CANVAS, 2) - middle + (rng.uniform(-8, 8), rng.uniform(-8, 8))
    bgr = cv2.warpAffine(source, matrix, CANVAS, flags=cv2.INTER_CUBIC, borderValue=(110, 110, 110))

    def moved(item: Label) -> Label:
        x, y, width, height = item["box"]
        box: Box = bounds(project(corners(x, y, x + width, y + height) * min(zoom, 1), matrix))
        counts = 0.8 < letter_height(item) / usual < 1.25 and covered(box, (0, 0, *CANVAS)) > 0.999
        return item | {"box": list(box), "ignore": item.get("ignore") or not counts}

    label = {"image": photo.key.replace("/", " "), "complete": False}
    return spoil(rng, bgr) if spoil else bgr, label | {"signs" if photo.signs else "words": list(map(moved, items))}


def subjects(data: Path, names: tuple[str, ...]) -> list[Photo]:
    """Those whose own letters are high enough that the condition, not the original, is what is measured."""
    every = [photo for name in names for photo in photos(data / name, "check")]
    heights = [[letter_height(i) for i in photo.words + photo.signs if not i.get("ignore")] for photo in every]
    clear = [photo for photo, each in zip(every, heights, strict=True) if each and statistics.median_low(each) >= 14]
    return Random(0).sample(clear, min(len(clear), PICTURES))


def trials() -> Iterator[tuple[str, Callable[[Random, Photo], tuple[np.ndarray, Label]]]]:
    for height_px in HEIGHTS_PX:
        yield f"{height_px} px", partial(staged, height_px=height_px, spoil=None, roll=0)
    for name, (spoil, roll) in CONDITIONS.items():
        yield name, partial(staged, height_px=USUAL_HEIGHT_PX, spoil=spoil, roll=roll)


def main() -> None:
    arguments, scorer, readers = peers.set_up(peers.make_parser(__doc__, ["signtrack", "tiny"]))
    data = arguments.data
    groups = {"signs": subjects(data, ("gtsdb", "us_limits", "eu_limits")), "words": subjects(data, ("icdar2003",))}
    print_header("Recall", ["", *(f"{group}: {name}" for group in groups for name in readers), "wrong limits"])
    for title, stage in trials():
        cells, wrong = [], 0
        for group in groups.values():
            scenes = [stage(Random(photo.key), photo) for photo in group]
            for name, read in readers.items():
                outputs = [read(bgr)[0] | {"image": label["image"]} for bgr, label in scenes]
                score = scorer["score_stills"]([label for _, label in scenes], outputs)
                cells.append(
                    score.get("read_recall", score.get("sign_recall" if name == "signtrack" else "legend_read"))
                )
                wrong += score.get("wrong_limits", 0)
        print_row(title, *(f"{cell:.2f}" for cell in cells), wrong)


if __name__ == "__main__":
    main()
