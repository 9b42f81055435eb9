"""Labelled sets: a folder of pictures with `train.jsonl` and `check.jsonl`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from random import Random
from typing import Any

import cv2
import msgspec
import numpy as np

from edge_app.errors import SignTrackError
from edge_app.evaluation.sets import load_set
from edge_app.geometry import Box, shared_area

Label = dict[str, Any]
ROAD_SETS = ("gtsdb", "us_limits", "backgrounds")
FREE_SETS = ("eu_limits", "australia", "indonesia")
"""CC0 and CC BY."""
_RED_ABOVE_V, _SMALLEST_RED_PX = 146, 12
_REGIONS = {"us_limits": "US", "australia": "AU", "indonesia": "ID"}
PUBLIC_SETS = (*ROAD_SETS, *FREE_SETS, "gtsrb", "icdar2003", "icdar2015", "svt", "words")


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

    @cached_property
    def red_things(self) -> list[Box]:
        """Patches of red of about a sign's shape."""
        is_red = cv2.cvtColor(self.bgr, cv2.COLOR_BGR2YCrCb)[..., 1] > _RED_ABOVE_V
        patches = cv2.connectedComponentsWithStats(is_red.view(np.uint8))[2][1:, :4].tolist()
        return [(x, y, w, h) for x, y, w, h in patches if min(w, h) >= _SMALLEST_RED_PX and 0.5 < w / h < 2]


def labels(folder: Path, split: str = "train") -> list[Label]:
    """Each `image` is a path that can be opened."""
    return msgspec.to_builtins(load_set(folder / f"{split}.jsonl").stills)


@cache
def photos(folder: Path, split: str = "train") -> list[Photo]:
    found = []
    for label in labels(folder, split):
        path = Path(label["image"])
        if not path.is_file() or (bgr := cv2.imread(str(path))) is None:
            raise SignTrackError(f"{path}: missing, or not a picture")
        found.append(Photo(label["image"].removeprefix(str(folder.parent)).lstrip("/"), bgr, label))
    return found


def is_panel(limit: Label, region: str) -> bool:
    """North America's limits are panels, and the rest of the world's are round."""
    return region in ("US", "CA") and limit.get("unit") is not None


class Corpus:
    """The sets in some folders. A public one is known by its name and has set uses; any other serves every use."""

    def __init__(self, folders: Iterable[Path], free_only: bool = False, region: str = "DE") -> None:
        self.region = region
        self.sets: dict[str, Path] = {}
        for folder in map(Path.resolve, folders):
            is_a_set = (folder / "train.jsonl").exists()
            found = [folder] if is_a_set else sorted(path.parent for path in folder.glob("*/train.jsonl"))
            if not found:
                raise SignTrackError(f"{folder}: no train.jsonl here, or in any folder directly inside")
            for each in found:
                if self.sets.setdefault(each.name, each) != each:
                    raise SignTrackError(f"two sets are named {each.name}; rename one")
        self.own = [name for name in self.sets if name not in PUBLIC_SETS]
        if free_only:
            self.sets = {name: path for name, path in self.sets.items() if name in (*FREE_SETS, *self.own)}
        if not self.sets:
            raise SignTrackError(f"none of these sets is yours or freely licensed ({', '.join(FREE_SETS)})")

    def region_of(self, name: str) -> str:
        return self.region if name in self.own else _REGIONS.get(name, "DE")

    def names(self, public: Iterable[str]) -> list[str]:
        """Those of `public` that are here, and the user's own."""
        return [name for name in (*public, *self.own) if name in self.sets]

    def photos_of(self, name: str) -> list[Photo]:
        return photos(self.sets[name])

    def photos(self, public: Iterable[str], split: str = "train") -> list[Photo]:
        return [photo for name in self.names(public) for photo in photos(self.sets[name], split)]

    def shares(self, public: Mapping[str, float]) -> dict[str, float]:
        """How often to draw from each set, with the same total as `public`. The user's own get half."""
        here = {name: weight for name, weight in public.items() if name in self.sets}
        here |= dict.fromkeys(self.own, (sum(here.values()) or 1) / max(len(self.own), 1))
        return {name: weight * sum(public.values()) / sum(here.values()) for name, weight in here.items()}

    def empty_patch(self, rng: Random, width: int, height: int) -> np.ndarray:
        """A piece of scenery with nothing labelled in it, or plain grey where the pictures have none."""
        for _ in range(100):
            photo = rng.choice(self.photos_of(rng.choice(self.names((*ROAD_SETS, *FREE_SETS)) or list(self.sets))))
            (rows, columns), scale = photo.bgr.shape[:2], rng.uniform(0.4, 1.8)
            w, h = max(min(round(width * scale), columns), 1), max(min(round(height * scale), rows), 1)
            x, y = rng.randint(0, columns - w), rng.randint(0, (rows - h) * 3 // 4)
            window: Box = (x, y, w, h)
            if "text" not in photo.label and not any(shared_area(window, i["box"]) for i in photo.words + photo.signs):
                return cv2.resize(photo.bgr[y : y + h, x : x + w], (width, height))
        return np.full((height, width, 3), rng.randrange(256), np.uint8)
