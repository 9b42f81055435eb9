"""Drives past rendered direction boards, and counts the destinations that end with the right arrow."""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from random import Random

import cv2
import numpy as np

from edge_app.api import SignTrack
from edge_app.messages import Direction, SignMessage
from scripts.measure.tables import print_header, print_row
from scripts.rendering import damage, drive
from scripts.rendering.direction_boards import LAYOUTS, Truth, gantry
from scripts.rendering.sprite import Sprite

SIZE, FPS, SECONDS = (1280, 720), 15, 2.4
_OUTCOMES = ("right", "wrong", "no arrow", "not read")


def film(rng: Random, sprite: Sprite, backdrop: np.ndarray, is_overhead: bool) -> Iterator[np.ndarray]:
    """Letters are 30 cm high over a motorway, and 10 cm beside a campus road."""
    scale = 3.0 if is_overhead else 1.0
    width = scale * sprite.width / 300
    right, up = (rng.uniform(-1, 1), 6.0) if is_overhead else (width / 2 + rng.uniform(0.8, 1.5), 2.0)
    props = [drive.Prop(sprite, width, right, up, ahead=scale * 14)]
    for shot in drive.shots(rng, backdrop, props, scale * 5, SECONDS, rng.uniform(0.6, 1), fps=FPS):
        yield damage.compress(shot.bgr, 70)


def outcomes(truth: Truth, directions: Iterable[Direction], lines: list[str]) -> Iterator[str]:
    """A slip in spelling is the reader's, and is not counted here."""
    arrows = {direction.text: direction.arrow for direction in directions}
    for place, arrow in truth.items():
        if found := get_close_matches(place, arrows, 1):
            yield "right" if arrows[found[0]] == arrow else "wrong"
        else:
            yield "no arrow" if any(place.split()[0] in line for line in lines) else "not read"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("--drives", type=int, default=80)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--config", type=Path)
    options = parser.parse_args()
    backdrops, signtrack = sorted((options.data / "backgrounds").glob("*.jpg")), SignTrack(options.config)
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for number in range(options.drives):
        rng, layout = Random(f"{options.seed}-{number}"), LAYOUTS[number % len(LAYOUTS)]
        sprite, truth = layout(rng)
        backdrop = cv2.resize(cv2.imread(str(rng.choice(backdrops))), SIZE)
        messages = signtrack.follow(film(rng, sprite, backdrop, layout is gantry), FPS)
        signs = [
            each for each in messages if isinstance(each, SignMessage) and each.event == "left" and not each.part_of
        ]
        directions = [direction for sign in signs for direction in sign.directions]
        counts = Counter(outcomes(truth, directions, [sign.text or "" for sign in signs]))
        if counts["right"] < len(truth):
            print(f"{options.seed}-{number}: {truth} gave {[(each.text, each.arrow) for each in directions]}")
        for name in (layout.__name__, "all"):
            totals[name] += counts
    print_header("Destinations", ["layout", *_OUTCOMES])
    for name, counts in sorted(totals.items(), key=lambda item: item[0] == "all"):
        print_row(name, *(counts[outcome] for outcome in _OUTCOMES))


if __name__ == "__main__":
    main()
