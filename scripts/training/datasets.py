"""Labelled sets: a folder of pictures with `train.jsonl` and `check.jsonl`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np

from edge_app.geometry import Box, shared_area

Label = dict[str, Any]
ROAD_SETS = ("gtsdb", "us_limits", "backgrounds")


@dataclass
class Photo:
    key: str
    bgr: np.ndarray
    label: Label

    @property
    def words(self) -> list[Label]:
        return self.label.get("words", [])

    @property
    def signs(self) -> list[Label]:
        return self.label.get("signs", [])


def labels(folder: Path, split: str = "train") -> Iterator[Label]:
    return map(json.loads, (folder / f"{split}.jsonl").read_text("utf-8").splitlines())


@cache
def photos(folder: Path, split: str = "train") -> list[Photo]:
    return [
        Photo(f"{folder.name}/{label['image']}", cv2.imread(str(folder / label["image"])), label)
        for label in labels(folder, split)
    ]


def empty_patch(rng: Random, data: Path, width: int, height: int) -> np.ndarray:
    """A piece of road scenery with nothing labelled in it."""
    while True:
        photo, scale = rng.choice(photos(data / rng.choice(ROAD_SETS))), rng.uniform(0.4, 1.8)
        w, h = min(round(width * scale), photo.bgr.shape[1]), min(round(height * scale), photo.bgr.shape[0])
        x, y = rng.randint(0, photo.bgr.shape[1] - w), rng.randint(0, (photo.bgr.shape[0] - h) * 3 // 4)
        window: Box = (x, y, w, h)
        if not any(shared_area(window, item["box"]) for item in photo.words + photo.signs):
            return cv2.resize(photo.bgr[y : y + h, x : x + w], (width, height))
