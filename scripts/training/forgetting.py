"""A rendered set that shows whether retraining has cost the models what they knew before.

It is drawn in Pillow's own typeface on drawn scenery, so it needs no download, and shares neither with what is taught.
"""

from __future__ import annotations

from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from edge_app.evaluation.labels import SignLabel, StillLabel, WordLabel
from edge_app.evaluation.sets import LabelledSet
from edge_app.reading.lexicon import SHIPPED_LEXICON
from scripts.rendering import damage, drive
from scripts.rendering.paints import paint
from scripts.rendering.sprite import Sprite, paste, placement, regular_polygon

PICTURES = 300
SIZE = (256, 192)
REGION = "DE"
_SIDE = 240


def _lettered(rng: Random, image: Image.Image, text: str, height: float, ink: str) -> None:
    font, middle = ImageFont.load_default(height), (image.width / 2, image.height / 2)
    ImageDraw.Draw(image).text(middle, text, paint(rng, ink), font, "mm", stroke_width=rng.randint(1, 4))


def _subject(rng: Random, words: list[str]) -> tuple[Image.Image, dict[str, object]]:
    """A picture in BGRA, and the fields of its label."""
    image, kind = (
        Image.new("RGBA", (_SIDE, _SIDE)),
        rng.choice(("limit", "limit", "limit", "stop", "no_entry", "word", "word")),
    )
    draw, red, white = ImageDraw.Draw(image), paint(rng, "red"), paint(rng, "white")
    if kind == "limit":
        value = 10 * rng.randint(1, 13)
        draw.ellipse((0, 0, _SIDE - 1, _SIDE - 1), white, red, rng.randint(20, 32))
        _lettered(rng, image, str(value), 125 if value < 100 else 96, "black")
        return image, {"kind": "speed_limit", "value": value, "unit": "km/h"}
    if kind == "stop":
        draw.polygon(regular_polygon(_SIDE / 2, _SIDE / 2, 128, 8, 22.5).ravel().tolist(), red, white, 6)
        _lettered(rng, image, "STOP", 80, "white")
    elif kind == "no_entry":
        draw.ellipse((0, 0, _SIDE - 1, _SIDE - 1), red)
        draw.rectangle((30, 98, _SIDE - 30, 142), white)
    else:
        text, image = (
            rng.choice(words).capitalize(),
            Image.new("RGBA", (_SIDE, 70), paint(rng, "green", "blue", "black")),
        )
        _lettered(rng, image, text, 48, "white")
        return image, {"text": text}
    return image, {"kind": kind}


def rendered_check(folder: Path) -> LabelledSet:
    """The same pictures each time: small, turned and spoilt, so that a model that has slipped shows it."""
    rng, labels = Random("forgetting"), []
    words = [word for word in SHIPPED_LEXICON.read_text("utf-8").split() if word.isascii() and 4 <= len(word) <= 8]
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(PICTURES):
        bgr, (image, fields) = drive.open_road(SIZE), _subject(rng, words)
        for _ in range(3):
            tree = drive.tree(rng, 0, 0).sprite
            paste(bgr, tree, placement(tree, (rng.uniform(0, SIZE[0]), rng.uniform(0, SIZE[1])), rng.uniform(90, 260)))
        sprite, width = Sprite(np.array(image)), rng.uniform(24, 44) * (2.5 if "text" in fields else 1)
        matrix = placement(
            sprite, (rng.uniform(80, 176), rng.uniform(60, 132)), width, rng.gauss(0, 6), rng.uniform(0.7, 1)
        )
        paste(bgr, sprite, matrix, (rng.uniform(0.3, 1),) * 3)
        path, box = folder / f"{index}.png", sprite.outline(matrix)
        cv2.imwrite(str(path), damage.degrade(rng, bgr, 1.2))
        marks = (
            {"words": [WordLabel(box=box, **fields)]} if "text" in fields else {"signs": [SignLabel(box=box, **fields)]}
        )
        labels.append(StillLabel(image=str(path), complete=False, **marks))
    return LabelledSet(folder, labels)
