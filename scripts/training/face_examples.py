"""What the face net and its validator learn from: rendered signs, photographed ones, and things that are neither."""

from __future__ import annotations

from functools import cached_property
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from edge_app.geometry import Box, centre, grow
from edge_app.inference import load_on_cpu
from edge_app.picture import Picture
from edge_app.vision.faces import LIMIT_FACES, Face
from edge_app.vision.sign_face import classify_faces, face_patch, mounting_window
from scripts.rendering import damage, limits, not_signs, paints, posts, signs, vehicles
from scripts.rendering.blanks import SIZE
from scripts.rendering.sprite import Sprite, bounds, corners, paste, placement, project
from scripts.training import roadside
from scripts.training.datasets import Label, is_panel
from scripts.training.job import Job
from scripts.training.mining import false_finds
from scripts.training.pool import Pool
from scripts.training.roi_scenes import log_uniform

SOURCES = {"gtsrb": 42, "gtsdb": 20, "eu_limits": 18, "us_limits": 7, "indonesia": 13}
NOT_OURS = (
    Face.NOT_A_SIGN, Face.SYMBOL, Face.LETTERED_PANEL, Face.PARKING, Face.SIGN_BACK, Face.NUMBER_PLATE, Face.ROUTE,
    Face.VEHICLE,
)  # fmt: skip
FACE_OF_KIND = {
    "speed_limit_end": Face.LIMIT_END, "stop": Face.STOP, "yield": Face.YIELD, "no_entry": Face.NO_ENTRY,
    "road_work": Face.ROAD_WORK, "other": Face.SYMBOL, "speed_limit": Face.ROUND_LIMIT,
    "speed_advisory": Face.ADVISORY, "speed_limit_ahead": Face.LIMIT_AHEAD, "height_limit": Face.HEIGHT_LIMIT,
    "weight_limit": Face.WEIGHT_LIMIT, "route": Face.ROUTE, "parking": Face.PARKING, "width_limit": Face.WIDTH_LIMIT,
    "length_limit": Face.LENGTH_LIMIT, "town_entry": Face.TOWN_ENTRY, "town_exit": Face.TOWN_EXIT,
    "home_zone": Face.HOME_ZONE, "home_zone_end": Face.HOME_ZONE_END, "motorway": Face.MOTORWAY,
    "motorway_end": Face.MOTORWAY_END,
}  # fmt: skip
_MOST_ROLL_DEG = 35
_LEAST_EASY_ONES = 500


class Example(NamedTuple):
    """Any of `faces` is a right answer: a label may say only that a thing is none of ours."""

    bgr: np.ndarray
    box: Box
    faces: tuple[Face, ...]
    value: int | None = None

    def patch(self, rng: Random) -> Picture:
        return face_patch(Picture.from_bgr(self.bgr), roadside.as_detected(rng, self.box))


def cut_out(bgr: np.ndarray, box: Box) -> tuple[np.ndarray, Box]:
    x, y, w, h = grow(box, box[2] * 0.4, box[3] * 0.4)
    left, top = max(int(x), 0), max(int(y), 0)
    return bgr[top : int(y + h) + 1, left : int(x + w) + 1], (box[0] - left, box[1] - top, box[2], box[3])


def real_example(bgr: np.ndarray, sign: Label, region: str) -> Example:
    face = FACE_OF_KIND[sign["kind"]]
    if face is Face.ROUND_LIMIT and is_panel(sign, region):
        face = Face.SPEED_LIMIT_PANEL if sign["unit"] == "mph" else Face.MAXIMUM_PANEL
    # The sets count a ban on lorries among their other signs.
    faces = (*NOT_OURS, Face.WEIGHT_LIMIT) if face is Face.SYMBOL and region == "DE" else (face,)
    return Example(*cut_out(bgr, sign["box"]), NOT_OURS if faces == (Face.SYMBOL,) else faces, sign.get("value"))


def _reduced(rng: Random, example: Example, least_px: float, most_px: float) -> tuple[np.ndarray, Box]:
    zoom = min(1.0, log_uniform(rng, least_px, most_px) / example.box[2])
    size = [max(round(side * zoom), 2) for side in example.bgr.shape[1::-1]]
    return cv2.resize(example.bgr, size, interpolation=cv2.INTER_AREA), tuple(v * zoom for v in example.box)


class FaceMaker:
    def __init__(self, job: Job) -> None:
        self._job, self._corpus = job, job.corpus
        self._sprites, self._decoys = Pool(signs.any_sign, 4000, 3), Pool(not_signs.any_decoy, 1000, 3)
        self._stickers, self._posts = Pool(self._vehicle_with_stickers, 400, 6), Pool(posts.any_post, 400, 6)
        shares = job.corpus.shares(SOURCES)
        labelled = {name: [(p.bgr, sign) for p in job.corpus.photos_of(name) for sign in p.signs] for name in shares}
        real = {
            name: [real_example(*pair, job.corpus.region_of(name)) for pair in pairs if pair[1]["kind"] in FACE_OF_KIND]
            for name, pairs in labelled.items()
        }
        self._real, self._shares = list(filter(None, real.values())), [shares[name] for name in real if real[name]]
        self._mountings = [
            Example(*cut_out(bgr, mounting_window(sign["box"])), (Face.NOT_A_SIGN,))
            for pairs in labelled.values()
            for bgr, sign in pairs
            if sign["box"][2] < bgr.shape[1] / 5
        ]

    @cached_property
    def _false(self) -> list[Example]:
        """Mostly those that fool the current net, if there is one."""
        examples = [Example(*cut_out(photo.bgr, box), NOT_OURS) for photo, box in false_finds(self._job)]
        if not self._job.model("sign_face").exists():
            return examples
        net = load_on_cpu(self._job.model("sign_face"))
        verdicts = (classify_faces(net, Picture.from_bgr(each.bgr), [each.box])[0] for each in examples)
        fooling = [each for each, verdict in zip(examples, verdicts, strict=True) if verdict.face not in NOT_OURS]
        return fooling + examples[:: max(len(examples) // (len(fooling) + _LEAST_EASY_ONES), 1)]

    def __call__(self, rng: Random) -> Example:
        makers = {
            self._sign: 60, self._photographed: 15 * bool(self._real), self._decoy: 5, self._scenery: 4,
            self._mined: 10 * bool(self._false), self._mounting: 8,
        }  # fmt: skip
        return rng.choices(list(makers), list(makers.values()))[0](rng)

    def _sign(self, rng: Random) -> Example:
        return self._rendered(rng, self._sprites.draw(rng))

    def _decoy(self, rng: Random) -> Example:
        return self._rendered(rng, self._decoys.draw(rng))._replace(faces=NOT_OURS)

    def _rendered(self, rng: Random, sprite: Sprite) -> Example:
        _, _, face_width, face_height = bounds(sprite.face_outline)
        scale_px = log_uniform(rng, 17, 72)
        width = scale_px * max(face_width / SIZE, 1)
        size = round(width * 1.6), round(width * (face_height / face_width + 0.6))
        bgr, light = self._corpus.empty_patch(rng, *size), roadside.any_light(rng)
        matrix = roadside.any_view(rng, sprite, (size[0] / 2, size[1] / 2), width, _MOST_ROLL_DEG)
        self._surround(rng, bgr, sprite, matrix, light)
        bgr = roadside.photograph(rng, self._corpus, bgr, sprite, matrix, light, scale_px)
        return Example(bgr, self._framing(rng, sprite, matrix, width), (sprite.face,), sprite.value)

    @staticmethod
    def _framing(rng: Random, sprite: Sprite, matrix: np.ndarray, width: float) -> Box:
        """The ROI net may box less than the face, or the whole board that it is printed on."""
        box = sprite.outline(matrix)
        if sprite.in_the_clear is not None and rng.random() < 0.6:
            share = rng.uniform(0.5, 1)
            return tuple(share * np.array(bounds(project(sprite.in_the_clear, matrix))) + (1 - share) * np.array(box))
        if sprite.face is Face.LIMIT_AHEAD and sprite.width > SIZE and width > 45 and rng.random() < 0.6:
            pictured = bounds(project(np.concatenate([quad for _, quad in sprite.words]), matrix))
            return grow(pictured, rng.uniform(0.08, 0.35) * pictured[2], rng.uniform(0.08, 0.25) * pictured[3])
        if sprite.face_corners is not None and sprite.width <= SIZE and sprite.height < 185 and rng.random() < 0.3:
            return sprite.extent(matrix)
        return box

    def _surround(
        self, rng: Random, bgr: np.ndarray, sprite: Sprite, matrix: np.ndarray, light: roadside.Light
    ) -> None:
        """The post or a backing board, and other signs above and below."""
        if rng.random() < 0.15 and sprite.face is not Face.TOWN_ENTRY:
            bright = () if sprite.face is Face.SPEED_LIMIT_PANEL else ("yellow", "lime", "blue")
            backing = Sprite.blank(16, 16, Face.NOT_A_SIGN)
            backing.board(0, 0.1, paints.paint(rng, "grey", "grey", "white", "white", "black", *bright))
            linear = matrix[:, :2] * np.array([sprite.width * 1.35, sprite.height * 1.5]) / 16
            paste(bgr, backing, np.column_stack([linear, np.array(bgr.shape[1::-1]) / 2 - linear @ (8, 8)]), light)
        elif rng.random() < 0.85:
            roadside.put_up_post(rng, bgr, sprite, matrix, light)
        for above in (True, False):
            if rng.random() < 0.2:
                other = self._sprites.draw(rng)
                shift = (sprite.width - other.width) / 2, -other.height - 4 if above else sprite.height + 4
                paste(bgr, other, np.column_stack([matrix[:, :2], project(np.array([shift]), matrix)[0]]), light)

    def _photographed(self, rng: Random) -> Example:
        example = rng.choice(rng.choices(self._real, self._shares)[0])
        bgr, box = _reduced(rng, example, 22, 90)
        matrix = cv2.getRotationMatrix2D(centre(box), rng.gauss(0, 4 if rng.random() < 0.8 else 14), 1)
        bgr = cv2.warpAffine(bgr, matrix, bgr.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        if example.faces[0] in LIMIT_FACES and example.value and rng.random() < 0.1:
            example = example._replace(faces=(self._spoil(rng, bgr, box),), value=None)
        bgr = roadside.under_trees(rng, self._corpus, bgr, box[2])
        return example._replace(bgr=damage.degrade(rng, bgr, box[2] / 35) if rng.random() < 0.5 else bgr, box=box)

    @staticmethod
    def _spoil(rng: Random, bgr: np.ndarray, box: Box) -> Face:
        """Hides or tapes over a real limit, so that neither is known by a rendered look alone."""
        x, y, w, h = box
        if rng.random() < 0.7:
            left = rng.choice((x - w * 0.5, x + w * 0.55))
            cover = corners(left, y - h, left + w * 0.95, y + 2 * h)
            cv2.fillPoly(bgr, [cover.astype(np.int32)], paints.any_colour(rng))
            return Face.OBSCURED_LIMIT
        tape = np.multiply(paints.paint(rng, "orange", "black", "red"), bgr.max() / 255).tolist()
        ends = corners(x + 0.13 * w, y + 0.13 * h, x + 0.87 * w, y + 0.87 * h).round().astype(int).tolist()
        for start in (0, 1):
            cv2.line(bgr, ends[start], ends[start + 2], tape, max(round(w * rng.uniform(0.06, 0.11)), 2), cv2.LINE_AA)
        return Face.STRUCK_LIMIT

    def _mined(self, rng: Random) -> Example:
        example = rng.choice(self._false)
        bgr, box = _reduced(rng, example, 24, 140)
        if rng.random() < 0.5:
            bgr, box = bgr[:, ::-1].copy(), (bgr.shape[1] - box[0] - box[2], *box[1:])
        if rng.random() < 0.2:  # a blue logo teaches as much as a red one, once it is red
            bgr = bgr[..., ::-1].copy()
        return example._replace(bgr=damage.expose(rng, bgr), box=box)

    def _scenery(self, rng: Random) -> Example:
        side = rng.randint(24, 90)
        bgr = self._corpus.empty_patch(rng, side, side)
        if rng.random() < 0.6:  # clutter, or a few letters of something larger
            sprite = rng.choice((not_signs.clutter, not_signs.text_block))(rng)
            matrix = placement(sprite, (side / 2, side / 2), side * sprite.width / rng.uniform(40, 110))
            if sprite.words:
                matrix[:, 2] += side / 2 - np.array(centre(bounds(project(rng.choice(sprite.words)[1], matrix))))
            paste(bgr, sprite, matrix)
        return Example(
            damage.degrade(rng, bgr, 1.2), grow((0, 0, side, side), -side / 6, -side / 6), (Face.NOT_A_SIGN,)
        )

    @staticmethod
    def _vehicle_with_stickers(rng: Random) -> Sprite:
        if rng.random() < 0.25:  # a school bus's panel
            return vehicles.with_marking(rng, [posts.boarded_disc(rng)], rng.uniform(45, 90))
        stickers = [limits.round_limit(rng) for _ in range(rng.choice((1, 1, 2, 3)))]
        return vehicles.with_marking(rng, stickers, rng.uniform(30, 75))

    def _mounting(self, rng: Random) -> Example:
        """The wide view that tells a limit on a vehicle from one by the road."""
        draw, side = rng.random(), 96
        if draw < 0.2 and self._mountings:
            example = rng.choice(self._mountings)
            bgr, box = _reduced(rng, example, 60, 90)
            return example._replace(bgr=damage.expose(rng, bgr), box=box)
        is_on_a_vehicle = draw > 0.55
        sprite = (self._stickers if is_on_a_vehicle else self._posts).draw(rng)
        bgr, light = self._corpus.empty_patch(rng, side, side), roadside.any_light(rng)
        face_px = side / 1.4 / mounting_window((0, 0, 1, 1))[2]
        if not is_on_a_vehicle and rng.random() < 0.3:  # a wall, a shop front, or traffic behind the sign
            behind = rng.choice((not_signs.clutter, not_signs.text_block, vehicles.vehicle_back))(rng)
            place = rng.uniform(0, side), rng.uniform(0, side)
            is_traffic = behind.face_corners is not None
            paste(
                bgr, behind, placement(behind, place, rng.uniform(8, 24) if is_traffic else rng.uniform(30, 120)), light
            )
        matrix = roadside.any_view(rng, sprite, (side / 2, side / 2), face_px, 6)
        if not is_on_a_vehicle and rng.random() < 0.85:
            roadside.put_up_post(rng, bgr, sprite, matrix, light)
        paste(bgr, sprite, matrix, light)
        face = Face.VEHICLE if is_on_a_vehicle else Face.NOT_A_SIGN
        return Example(damage.degrade(rng, bgr, 0.6), mounting_window(sprite.outline(matrix)), (face,))
