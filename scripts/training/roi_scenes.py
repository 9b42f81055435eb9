"""Training crops for the ROI net: real photos with rendered signs and lettering pasted in."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np

from edge_app.geometry import Box, centre, covered, grow, shared_area
from edge_app.vision.faces import STRUCK_FACES, Face
from scripts.rendering import damage, limits, not_signs, orders, other_signs, paints, places, posts, signs
from scripts.rendering.sprite import Sprite, bounds, corners, paste, placement, project
from scripts.training.datasets import Corpus, Label, Photo, photos
from scripts.training.pool import Pool

SIDE = 256
SOURCES = {
    "gtsdb": 22, "us_limits": 9, "backgrounds": 8, "eu_limits": 7, "australia": 6, "indonesia": 5, "icdar2003": 20,
    "icdar2015": 11, "svt": 6,
}  # fmt: skip
PLAIN_WEIGHT = 6
SPRITES = {
    signs.any_sign: 56, posts.any_post: 12, orders.no_entry: 14, orders.give_way: 10, limits.limit_end: 14,
    places.town_entry: 5, places.town_exit: 3, places.motorway: 1, places.motorway_end: 1, places.home_zone: 1,
    places.home_zone_end: 1,
}  # fmt: skip
"""Extra for the plain red signs, which tail lamps speak against, and for those that leave a wrong limit if missed."""
PARTLY_LABELLED_TEXT = ("svt", "eu_limits", "australia", "indonesia")
PARTLY_LABELLED_SIGNS = ("svt", "eu_limits", "indonesia", "icdar2015", "icdar2003")
_UNLABELLED_RED_SIGNS = ("eu_limits", "icdar2003")
UNLABELLED_WEIGHT = 0.1
"""How firmly a pixel counts as empty in a set whose labels are known to be incomplete."""


@dataclass
class Scene:
    bgr: np.ndarray
    words: list[np.ndarray] = field(default_factory=list)
    signs: list[Box] = field(default_factory=list)
    unsure_words: list[Box] = field(default_factory=list)
    unsure_signs: list[Box] = field(default_factory=list)
    empty_weights: tuple[float, float] = (1.0, 1.0)

    def taken(self) -> list[Box]:
        return [*map(bounds, self.words), *self.signs, *self.unsure_signs]


def log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def any_sign_or_post(rng: Random) -> Sprite:
    return rng.choices(list(SPRITES), list(SPRITES.values()))[0](rng)


class SceneMaker:
    def __init__(self, corpus: Corpus, unlabelled_text: dict[str, list[Label]]) -> None:
        self._corpus, self._sources, self._unlabelled_text = corpus, corpus.shares(SOURCES), unlabelled_text
        self._signs, self._blocks = Pool(any_sign_or_post, 1500, 5), Pool(not_signs.text_block, 1500, 5)
        self._clutter, self._words = Pool(not_signs.clutter, 200, 5), Pool(self._photographed_word, 1500, 3)
        self._plaques = Pool(other_signs.plaque, 300, 5)
        # ICDAR 2015's crops are already in its scenes, and are framed too loosely to give a box.
        self._word_photos = [photo.bgr for photo in corpus.photos(["words"]) if "iiit" in photo.key]

    def __call__(self, rng: Random) -> Scene:
        source = rng.choices([*self._sources, None], [*self._sources.values(), PLAIN_WEIGHT])[0]
        if source is None:
            wall = np.full((SIDE, SIDE, 3), paints.any_colour(rng), np.uint8)
            scene = Scene(damage.shade(rng, wall, 0.2))
        else:
            scene = self._from_photo(rng, source, rng.choice(photos(self._corpus.sets[source])))
        wanted = rng.choice((0, 0, 1, 2) if scene.words else (0, 1, 2, 3, 4, 5))
        smallest = min([self._add_sprite(rng, scene) for _ in range(wanted)], default=SIDE)
        smallest = min([smallest, *(bounds(quad)[3] for quad in scene.words), *(box[3] / 2.5 for box in scene.signs)])
        enlargement = min(smallest / rng.uniform(5.5, 10), 3.5)
        if enlargement > 1.3 and rng.random() < 0.35:  # a closer look enlarges the few pixels that there are
            small = cv2.resize(scene.bgr, (round(SIDE / enlargement),) * 2, interpolation=cv2.INTER_AREA)
            scene.bgr = cv2.resize(damage.degrade(rng, small, 0.6), (SIDE, SIDE))
        elif wanted or rng.random() < 0.5:
            scene.bgr = damage.degrade(rng, scene.bgr, min(smallest / 13, 1.8))
        else:
            scene.bgr = damage.expose(rng, scene.bgr)
        return scene

    def _from_photo(self, rng: Random, source: str, photo: Photo) -> Scene:
        height, width = photo.bgr.shape[:2]
        words = photo.words + self._unlabelled_text.get(photo.key, [])
        subjects = [word for word in words if not word.get("ignore")] + photo.signs
        x, y, scale = rng.uniform(0, width), rng.triangular(0, height, height * 0.4), log_uniform(rng, 0.5, 1.6)
        if subjects and rng.random() < (0.5 if photo.signs else 0.8):
            subject = rng.choice(subjects)
            wanted = log_uniform(rng, 13, 110) if "kind" in subject else log_uniform(rng, 8, 70)
            scale = min(max(wanted / subject["box"][3], 0.22), 3.5 if "kind" in subject else 1.8)
            x, y = (c + rng.uniform(-90, 90) / scale for c in centre(subject["box"]))
        half = SIDE / 2 / scale
        x, y = (
            min(max(c, half), size - half) if size > 2 * half else size / 2 for c, size in ((x, width), (y, height))
        )
        left, top = max(int(x - half * 1.2), 0), max(int(y - half * 1.2), 0)
        window = photo.bgr[top : int(y + half * 1.2), left : int(x + half * 1.2)]
        zoom = np.array([scale * rng.uniform(0.88, 1.12), scale])
        if scale < 0.6:
            window = cv2.GaussianBlur(window, (0, 0), 0.35 / scale)
        mirrored = not subjects and not words and rng.random() < 0.5
        roll = np.radians(rng.gauss(0, 2.5))
        linear = np.array([[1, -roll], [roll, 1]]) * zoom * (-1 if mirrored else 1, 1)
        matrix = np.column_stack([linear, SIDE / 2 - linear @ (x, y)])
        shift = matrix[:, 2] + linear @ (left + 0.5, top + 0.5) - 0.5
        scene = Scene(
            cv2.warpAffine(window, np.column_stack([linear, shift]), (SIDE, SIDE), borderValue=paints.any_colour(rng))
        )

        def quad(box: Box) -> np.ndarray:
            return project(corners(box[0], box[1], box[0] + box[2], box[1] + box[3]), matrix)

        for word in words:
            box = bounds(quad(word["box"]))
            if word.get("ignore") or (source == "icdar2015" and box[3] > box[2]):
                scene.unsure_words.append(box)
                scene.unsure_signs.append(box)
            else:
                scene.words.append(quad(word["box"]))
        for sign in photo.signs:
            box = bounds(quad(sign["box"]))
            # Those two sets box traffic lights, and whole boards of signs, as they box a face.
            is_a_face = source != "australia" and (source != "indonesia" or not sign.get("ignore"))
            (scene.signs if is_a_face else scene.unsure_signs).append(box)
            scene.unsure_words.append(box)
            if source != "gtsdb":  # plaques and neighbours on the same post are not labelled
                scene.unsure_signs.append(grow(box, box[2] * 0.3, box[3] * 1.3))
                scene.unsure_words.append(scene.unsure_signs[-1])
            else:
                scene.unsure_signs.append((box[0], box[1] + box[3], box[2], box[3] * 0.8))
                scene.unsure_words.append(scene.unsure_signs[-1])
        if source in _UNLABELLED_RED_SIGNS:
            scene.unsure_signs += (bounds(quad(box)) for box in photo.red_things)
        scene.empty_weights = (
            UNLABELLED_WEIGHT if source in PARTLY_LABELLED_TEXT or self._lacks(source, photo, "words") else 1.0,
            UNLABELLED_WEIGHT if source in PARTLY_LABELLED_SIGNS or self._lacks(source, photo, "signs") else 1.0,
        )
        return scene

    def _lacks(self, source: str, photo: Photo, marks: str) -> bool:
        return source in self._corpus.own and (marks not in photo.label or not photo.label.get("complete", True))

    def _photographed_word(self, rng: Random) -> Sprite:
        """Real shop lettering, fading into a board of its own background colour."""
        bgr = rng.choice(self._word_photos)
        width, pad = max(round(bgr.shape[1] * 38 / len(bgr)), 8), rng.randint(8, 40)
        bgr = cv2.resize(bgr, (width, 38), interpolation=cv2.INTER_CUBIC)
        ground = np.median(np.concatenate([bgr[0], bgr[-1], bgr[:, 0], bgr[:, -1]]), 0).tolist()
        board = cv2.GaussianBlur(cv2.copyMakeBorder(bgr, *[pad] * 4, cv2.BORDER_CONSTANT, value=ground), (0, 0), 1.5)
        board[pad:-pad, pad:-pad] = bgr
        quad = corners(pad + 2, pad + 3, pad + width - 2, pad + 35)
        return Sprite(cv2.cvtColor(board, cv2.COLOR_BGR2BGRA), words=[("", quad)])

    def _add_sprite(self, rng: Random, scene: Scene) -> float:
        """Returns the size of the finest detail that must stay visible."""
        pool = rng.choices(
            (self._signs, self._blocks, self._words, self._clutter), (44, 38, 14 * bool(self._word_photos), 9)
        )[0]
        sprite = pool.draw(rng)
        width = (
            sprite.width * log_uniform(rng, 6, 64) / 32
            if pool in (self._blocks, self._words)
            else log_uniform(rng, 12, 150) * max(sprite.width / 160, 1)
        )
        spot = rng.uniform(10, SIDE - 10), rng.uniform(10, SIDE - 10)
        placed = self._place(rng, scene, sprite, spot, width, post=pool is self._signs)
        if placed and pool is self._signs and rng.random() < 0.5:
            other = rng.choice((self._signs, self._plaques)).draw(rng)
            drop = (placed[3] + other.height * width / other.width) / 2 * rng.uniform(1.0, 1.12) * rng.choice((1, -1))
            self._place(rng, scene, other, (spot[0], spot[1] + drop), width, post=False)
        return 32 * width / sprite.width * (1.5 if pool is self._signs else 1) if placed else SIDE

    def _place(
        self, rng: Random, scene: Scene, sprite: Sprite, spot: tuple[float, float], width: float, post: bool
    ) -> Box | None:
        roll = rng.gauss(0, 2) if rng.random() < 0.8 else rng.uniform(-32, 32) * (1 if sprite.face else 0.6)
        squeeze = rng.uniform(0.55, 1) if rng.random() < 0.3 else rng.uniform(0.92, 1.1)
        matrix = placement(sprite, spot, width, roll, squeeze, (rng.gauss(0, 0.04), rng.gauss(0, 0.04)))
        box = sprite.outline(matrix) if sprite.face else sprite.extent(matrix)
        if any(
            shared_area(box, other) and max(covered(box, other), covered(other, box)) > 0.08 for other in scene.taken()
        ):
            return None
        x, y = (int(min(max(c, 0), SIDE - 1)) for c in spot)
        ambient = float(scene.bgr[max(y - 30, 0) : y + 30 : 4, max(x - 30, 0) : x + 30 : 4].mean())
        gain = (
            min(max(ambient / 130 * rng.uniform(0.5, 1.8), 0.16), 1.1) if rng.random() < 0.6 else rng.uniform(0.4, 1.1)
        )
        if post and rng.random() < 0.7:
            grey = (rng.uniform(30, 190) * gain,) * 3
            cv2.line(scene.bgr, (x, y), (x, int(y + width * rng.uniform(1.5, 4))), grey, max(int(width / 12), 1))
        behind = scene.bgr.copy()
        light = tuple(gain * rng.uniform(0.92, 1.08) for _ in range(3))
        paste(scene.bgr, sprite, matrix, light, rng.random() ** 2 * 50 * gain)
        for _, quad in sprite.words:
            placed = project(quad, matrix)
            left, top, w, h = (max(round(v), 0) for v in bounds(placed))
            window = np.s_[top : top + h, left : left + w, 1]
            change = cv2.absdiff(scene.bgr[window], behind[window]) if scene.bgr[window].size else np.zeros(1)
            if (
                sprite.pixels[sprite.height // 2, 5, 3]
                or sprite.face
                or change.mean() > max(5, 0.3 * behind[window].std() if change.any() else 0)
            ):
                scene.words.append(placed)
            else:  # bare lettering that is lost in its background
                scene.unsure_words.append(bounds(placed))
        whole = sprite.extent(matrix)
        if sprite.face in (Face.OBSCURED_LIMIT, *STRUCK_FACES) or sprite.height > 2 * sprite.width:
            scene.unsure_words.append(whole)
        if sprite.face_corners is not None:  # a board or a post: only the limit's own face must be boxed
            scene.unsure_signs.append(whole)
        if sprite.face:
            scene.signs.append(box)
        elif sprite.words:
            scene.unsure_signs.append(box)
        return box
