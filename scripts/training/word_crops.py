"""Training crops for the reader: rendered words, real words, other scripts and things that are not text."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from edge_app.geometry import Box, grow
from edge_app.picture import resample
from edge_app.reading import crops
from edge_app.reading.alphabet import ALPHABET, FOREIGN
from edge_app.vision.faces import STRUCK_FACES
from scripts.rendering import damage, not_signs, signs, vocabulary
from scripts.rendering.lettering import CAP_PX, LINE_PX, pick_font, set_line
from scripts.rendering.sprite import bounds, paste, placement, project
from scripts.training.datasets import Corpus, is_panel, photos

PAD = 40
_SOLID = (0.35, 0.7, 1.0)
"""The steps in which a letter is swept to draw its side."""
REAL_SETS = ("words", "icdar2003", "svt", "gtsdb", "us_limits", "eu_limits")


@dataclass
class Crop:
    luma: np.ndarray
    text: str
    exact: bool = True
    """False where the label leaves out case or punctuation, as IIIT 5K's do."""


@dataclass
class RealWord:
    luma: np.ndarray
    box: Box
    text: str
    exact: bool


def grey(bgr: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


def real_words(
    corpus: Corpus, held_out: bool = False, split: str = "train", sets: tuple[str, ...] = REAL_SETS
) -> list[RealWord]:
    """One in twenty training pictures is held out, to calibrate confidence on."""
    words = []
    for name in corpus.names(sets):
        for photo in photos(corpus.sets[name], split):
            if split == "train" and (zlib.crc32(photo.key.encode()) % 20 == 0) != held_out:
                continue
            luma = grey(photo.bgr)
            if "text" in photo.label and luma.shape[0] < 1.6 * luma.shape[1]:
                height, width = luma.shape
                box = grow((0, 0, width, height), -0.08 * min(height, width), -0.08 * height)
                words.append(RealWord(luma, box, photo.label["text"].strip(), "iiit" not in photo.key))
            words += [RealWord(luma, w["box"], w["text"], name != "svt") for w in photo.words if w.get("text")] * 2
            for sign in photo.signs:
                if sign["kind"] == "speed_limit" and sign.get("value") and sign["box"][2] >= 24:
                    x, y, w, h = sign["box"]
                    half = (0.16, 0.27, 0.33)[len(str(sign["value"])) - 1]
                    disc = (x + w * (0.5 - half), y + h * 0.28, w * half * 2, h * 0.44)
                    box = (
                        (x + w * 0.15, y + h * 0.53, w * 0.7, h * 0.37)
                        if is_panel(sign, corpus.region_of(name))
                        else disc
                    )
                    words.append(RealWord(luma, box, str(sign["value"]), True))
    return [word for word in words if word.text and set(word.text) <= set(ALPHABET)]


def cut(rng: Random, luma: np.ndarray, box: Box, slope: float, sloppiness: float = 1.0) -> np.ndarray:
    """Cut a word out as a detector would, a little off on every side."""
    x, y, w, h = box
    left, right = (max(rng.gauss(0.02, 0.12), -0.24) * h * sloppiness for _ in range(2))
    top, bottom = (max(rng.gauss(0.02, 0.09), -0.17) * h * sloppiness for _ in range(2))
    found = crops.with_margin((x - left, y - top, max(w + left + right, 1), h + top + bottom))
    size = crops.input_size((0, 0, found[2] * rng.uniform(0.85, 1.15), found[3]))
    return resample(luma, found, size, slope + rng.gauss(0, 0.12) * h / max(w, 2 * h))


def _edging(rng: Random, alpha: np.ndarray, height: float) -> np.ndarray:
    """The outline, glow, shadow or side of a raised letter."""
    draw = rng.random()
    if draw < 0.25:
        return cv2.dilate(alpha, np.ones((3, 3))) * rng.uniform(0.5, 1)
    if draw < 0.35:
        return cv2.GaussianBlur(alpha, (0, 0), 0.1 * height)
    return _side(rng, alpha, height, (1.0,) if draw < 0.6 else _SOLID) * rng.uniform(0.35, 0.9)


def _side(rng: Random, alpha: np.ndarray, height: float, steps: tuple[float, ...] = _SOLID) -> np.ndarray:
    down, across = (rng.choice((-1, 1)) * max(rng.uniform(0, 0.16) * height, 0.6) for _ in range(2))
    return np.max([np.roll(alpha, (round(down * s), round(across * s)), (0, 1)) for s in steps], 0)


def _shade(rng: Random, shape: tuple[int, ...]) -> np.ndarray:
    """One on one side of a line through the picture, and zero on the other."""
    rows, columns = np.indices(shape)
    tilt = rng.gauss(0, 0.05) if rng.random() < 0.6 else rng.uniform(-3, 3)
    beyond = rows - rng.uniform(0.3, 0.7) * shape[0] - tilt * (columns - rng.uniform(0, shape[1]))
    return np.clip(beyond / rng.uniform(1, 6), 0, 1)


class CropMaker:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._real = corpus, real_words(corpus, held_out=False)

    def __call__(self, rng: Random) -> Crop:
        kinds = (self._rendered, self._photographed, self._on_a_sign, self._not_text)
        return rng.choices(kinds, (76, 14 * bool(self._real), 5.5, 4.5))[0](rng)

    def _photographed(self, rng: Random) -> Crop:
        word = rng.choice(self._real)
        luma = cut(rng, word.luma, word.box, 0.0, 0.7)
        if rng.random() < 0.6:
            lean = rng.gauss(0, 0.15)
            matrix = np.array([[1, lean, -lean * crops.HEIGHT_PX / 2], [0, 1, 0]])
            luma = cv2.warpAffine(luma, matrix, luma.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        luma = damage.bend(rng, luma, 0.9) if rng.random() < 0.5 else luma
        luma = damage.degrade(rng, luma, 0.9) if rng.random() < 0.6 else luma
        return Crop(255 - luma if rng.random() < 0.4 else luma, word.text, word.exact)

    def _not_text(self, rng: Random) -> Crop:
        width = rng.randint(2, 9) * crops.WIDTH_STEP_PX
        bgr = self._corpus.empty_patch(rng, width, crops.HEIGHT_PX)
        if rng.random() < 0.4:
            sprite = not_signs.clutter(rng)
            paste(bgr, sprite, placement(sprite, (width / 2, crops.HEIGHT_PX / 2), rng.uniform(60, 260)))
        return Crop(damage.degrade(rng, grey(bgr), 1.2), "")

    def _on_a_sign(self, rng: Random) -> Crop:
        while not (sprite := signs.any_sign(rng)).words or sprite.face in STRUCK_FACES:
            pass
        text, quad = sprite.words[-1] if rng.random() < 0.6 else rng.choice(sprite.words)
        height = rng.uniform(6.5, 14) if rng.random() < 0.7 else rng.uniform(14, 26)
        scale = height / bounds(quad)[3]
        width, rows = (int(side * scale) + 8 for side in (sprite.width, sprite.height))
        bgr = np.full((rows, width, 3), rng.randrange(256), np.uint8)
        matrix = placement(sprite, (width / 2, rows / 2), sprite.width * scale, rng.gauss(0, 3), rng.uniform(0.7, 1.05))
        paste(bgr, sprite, matrix)
        return Crop(cut(rng, damage.degrade(rng, grey(bgr), height / 11), bounds(project(quad, matrix)), 0), text)

    def _rendered(self, rng: Random) -> Crop:
        foreign = rng.random() < 0.035
        text = vocabulary.foreign_word(rng) if foreign else vocabulary.word(rng)
        if not foreign and len(text) < 8 and rng.random() < 0.12:
            text = vocabulary.phrase(rng, 3)[:18].strip()
        ink, box = self._ink(rng, text)
        height = rng.uniform(6.5, 13) if rng.random() < 0.35 else rng.uniform(13, 28)
        scale, stretch = height / box[3], rng.uniform(0.55, 1.35) if rng.random() < 0.5 else 1.0
        if box[3] < 0.8 * CAP_PX:
            scale = max(scale * box[3] / CAP_PX, 6 / box[3])
        size = max(round(ink.shape[1] * scale * stretch), 2), round(ink.shape[0] * scale)
        zoom = np.divide(size, ink.shape[::-1])
        ink = cv2.resize(cv2.blur(ink, (max(int(0.9 / zoom[0]), 1), max(int(0.9 / zoom[1]), 1))), size)
        box = tuple(box * np.tile(zoom, 2))
        lean = rng.gauss(0, 0.16) if rng.random() < 0.5 else 0.0
        matrix = np.array([[1, lean, -lean * (box[1] + box[3] / 2)], [0, 1, 0]])
        ink = cv2.warpAffine(ink, matrix, size)
        luma = self._paint(rng, damage.bend(rng, ink, 0.05 * box[3]) if rng.random() < 0.25 else ink, box[3])
        luma = cut(rng, damage.degrade(rng, luma, height / 11), grow(box, abs(lean) * box[3] / 3, 0), 0.0)
        return Crop(luma, FOREIGN if foreign else text)

    def _ink(self, rng: Random, text: str) -> tuple[np.ndarray, Box]:
        """The word between its neighbours, rules and borders."""
        font = pick_font(rng, text)
        tracking = rng.choice((0, 0, 0.04, rng.uniform(-0.09, 0.15), rng.uniform(0, 0.45)))
        if len(text) < 9 and " " not in text and rng.random() < 0.03:
            tracking = rng.uniform(0.45, 1.1)
        small_caps = rng.uniform(0.65, 0.88) if text.isupper() and text.isalpha() and rng.random() < 0.12 else 1.0
        line = set_line(text, font, tracking, rng.uniform(0.25, 0.8), small_caps)
        if not line.words:
            return self._ink(rng, text)
        edges = np.array([edges for _, edges in line.words]) + PAD
        (left, top), (right, bottom) = edges[:, :2].min(0), edges[:, 2:].max(0)
        ink = cv2.copyMakeBorder(line.mask, PAD, PAD, PAD, PAD, cv2.BORDER_CONSTANT)
        width = ink.shape[1]
        other = np.tile(line.mask[:, ::-1], (1, 2 + 2 * PAD // line.mask.shape[1]))
        for sign in (-1, 1):
            if rng.random() < 0.3:
                shift = round(sign * CAP_PX * rng.uniform(1.25, 1.7)) + PAD
                rows = np.s_[max(shift, 0) : shift + LINE_PX]
                ink[rows] |= other[max(-shift, 0) :, :width][: len(ink[rows])]
            elif rng.random() < 0.2:
                y = int((top, bottom)[sign > 0] + sign * rng.uniform(6, 18))
                cv2.line(ink, (0, y), (width, y + rng.randint(-4, 4)), 255, rng.randint(2, 9))
            gap = int(rng.uniform(0.35, 0.8) * CAP_PX + max(tracking, 0) * CAP_PX)
            if gap < PAD and rng.random() < 0.3:
                columns = np.s_[width - PAD + gap :] if sign > 0 else np.s_[: PAD - gap]
                ink[PAD : PAD + LINE_PX, columns] |= other[:, : PAD - gap]
            elif rng.random() < 0.12:
                x = int((left, right)[sign > 0] + sign * rng.uniform(9, 20))
                cv2.line(ink, (x, 0), (x, len(ink)), 255, rng.randint(2, 9))
        if rng.random() < 0.3:
            ink = cv2.dilate(ink, np.ones((rng.randint(2, 4), rng.randint(2, 4)), np.uint8))
        elif rng.random() < 0.05:
            ink = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        if rng.random() < 0.25:  # perspective
            near, far = (rng.uniform(-0.14, 0.14) * len(ink) for _ in range(2))
            frame = np.float32([[0, 0], [width, 0], [width, len(ink)], [0, len(ink)]])
            matrix = cv2.getPerspectiveTransform(
                frame, frame + np.float32([[0, near], [0, far], [0, -far], [0, -near]])
            )
            ink = cv2.warpPerspective(ink, matrix, ink.shape[::-1])
            quad = np.float32([[[left, top], [right, top], [right, bottom], [left, bottom]]])
            return ink, bounds(cv2.perspectiveTransform(quad, matrix)[0])
        return ink, (left, top, right - left, bottom - top)

    def _paint(self, rng: Random, ink: np.ndarray, height: float) -> np.ndarray:
        contrast = rng.uniform(35, 220)
        dark = rng.uniform(0, 255 - contrast)
        ground_level, ink_level = rng.sample((dark, dark + contrast), 2)
        ground = np.full(ink.shape, ground_level, np.float32)
        if rng.random() < 0.35:
            scenery = grey(self._corpus.empty_patch(rng, *ink.shape[::-1])).astype(np.float32)
            ground += (scenery - scenery.mean()) * min(contrast * rng.uniform(0.05, 0.3) / (scenery.std() + 1), 1.5)
        alpha = ink.astype(np.float32) / 255
        if rng.random() < 0.15:  # siding, tiles and bricks
            lines = damage.noise(rng, (len(ink), 1) if rng.random() < 0.7 else (1, ink.shape[1]))
            ground += lines * contrast * rng.uniform(0.03, 0.15)
        if rng.random() < 0.15:  # a shadow's edge, or a board of two colours
            ground += _shade(rng, ink.shape) * contrast * rng.uniform(-0.6, 0.6)
        if height > 10 and rng.random() < 0.16:  # raised letters, which show more by their sides than by their faces
            ground += _side(rng, alpha, height) * (ink_level - ground)
            ink_level = ground_level + (ground_level - ink_level) * rng.uniform(-0.35, 0.7)
        elif height > 10 and rng.random() < 0.38:
            ground += _edging(rng, alpha, height) * (rng.choice((0, 255, rng.uniform(0, 255))) - ground)
        if rng.random() < 0.2:  # metal, and paint of more than one colour
            sheen = cv2.resize(damage.noise(rng, (rng.randint(1, 8), rng.randint(1, 8))), ink.shape[::-1])
            ink_level += sheen * contrast * 0.25
        if rng.random() < 0.15:  # wear, and wires or twigs in front
            alpha *= np.clip(1 - 0.3 * cv2.blur(damage.noise(rng, ink.shape), (2, 2)), 0, 1)
        luma = np.clip(ground + alpha * (ink_level - ground), 0, 255).astype(np.uint8)
        if height > 11 and rng.random() < 0.06:
            ends = [(rng.randrange(luma.shape[1]), y) for y in (0, len(luma))]
            cv2.line(luma, *ends, rng.randrange(256), 1, cv2.LINE_AA)
        return luma
