"""Train `sign_face.onnx`. Needs `roi.onnx`, whose false finds are the hard negatives."""

from __future__ import annotations

from functools import cached_property
from random import Random

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from edge_app.geometry import Box, around, centre, grow, shared_area
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.vision.faces import LIMIT_FACES, NO_DIGIT, Face
from edge_app.vision.maps import decode_signs
from edge_app.vision.sign_face import face_patch
from scripts.rendering import damage, signs
from scripts.rendering.sprite import Sprite, bounds, corners, paste, placement, project
from scripts.training import loop
from scripts.training.datasets import ROAD_SETS, Label, is_panel, photos
from scripts.training.job import Job, run
from scripts.training.nets import SignFaceNet
from scripts.training.roi_scenes import log_uniform

BATCH = 128
SOURCES = {"gtsrb": 45, "gtsdb": 22, "eu_limits": 25, "us_limits": 8}
UNKNOWN = -100
"""The target that `cross_entropy` skips."""
FACE_OF_KIND = {
    "speed_limit_end": Face.LIMIT_END, "stop": Face.STOP, "yield": Face.YIELD, "no_entry": Face.NO_ENTRY,
    "road_work": Face.ROAD_WORK, "other": Face.SYMBOL, "speed_limit": Face.ROUND_LIMIT,
    "speed_advisory": Face.ADVISORY, "speed_limit_ahead": Face.LIMIT_AHEAD, "height_limit": Face.HEIGHT_LIMIT,
    "weight_limit": Face.WEIGHT_LIMIT, "route": Face.ROUTE, "parking": Face.PARKING,
}  # fmt: skip
Example = tuple[np.ndarray, Box, Face, int | None]


def cut_out(bgr: np.ndarray, box: Box) -> tuple[np.ndarray, Box]:
    x, y, w, h = grow(box, box[2] * 0.4, box[3] * 0.4)
    left, top = max(int(x), 0), max(int(y), 0)
    return bgr[top : int(y + h) + 1, left : int(x + w) + 1], (box[0] - left, box[1] - top, box[2], box[3])


def real_example(bgr: np.ndarray, sign: Label, region: str) -> Example:
    face = FACE_OF_KIND[sign["kind"]]
    if face is Face.ROUND_LIMIT and is_panel(sign, region):
        face = Face.SPEED_LIMIT_PANEL if sign["unit"] == "mph" else Face.MAXIMUM_PANEL
    return *cut_out(bgr, sign["box"]), face, sign.get("value")


def false_finds(job: Job) -> list[Example]:
    """What the ROI net takes for a sign where none is labelled, its threshold lowered."""
    roi, found = Model(job.model("roi")), []
    for photo in job.corpus.photos((*ROAD_SETS, "icdar2015", "svt", "icdar2003")):
        labelled = [grow(item["box"], 4, item["box"][3]) for item in photo.words + photo.signs]
        for zoom in (0.7, 1.0) if photo.bgr.shape[1] > 500 else (1.0, 1.5, 2.2):
            size = [round(side * zoom / 32) * 32 for side in photo.bgr.shape[1::-1]]
            patch = Picture.from_bgr(photo.bgr).patch((0, 0, size[0] / zoom, size[1] / zoom), tuple(size))
            maps = roi(patch.luma[None, None], patch.chroma[None])[1][0]
            maps[0] += 1.8
            for *found_box, belief in decode_signs(maps):
                box = tuple(value / zoom for value in found_box)
                inside = shared_area(box, (0, 0, *photo.bgr.shape[1::-1])) > 0.8 * box[2] * box[3]
                # A firm find is more often a sign that nobody labelled.
                if belief < 0.7 and inside and not any(shared_area(box, other) for other in labelled):
                    found.append((*cut_out(photo.bgr, box), Face.NOT_A_SIGN, None))
    return found


class FaceMaker:
    def __init__(self, job: Job) -> None:
        self._job, self._corpus = job, job.corpus
        self._sprites = loop.Pool(signs.any_sign, 4000, 3)
        shares = job.corpus.shares(SOURCES)
        sets = {name: photos(job.corpus.sets[name]) for name in shares}
        real = {
            name: [
                real_example(p.bgr, sign, job.corpus.region_of(name))
                for p in each
                for sign in p.signs
                if sign["kind"] in FACE_OF_KIND
            ]
            for name, each in sets.items()
        }
        self._real, self._shares = list(filter(None, real.values())), [shares[name] for name in real if real[name]]

    @cached_property
    def _false(self) -> list[Example]:
        return false_finds(self._job)

    def __call__(self, rng: Random) -> tuple[np.ndarray, ...]:
        bgr, box, face, value = rng.choices(
            (self._rendered, self._photographed, self._scenery), (68, 20 * bool(self._real), 12)
        )[0](rng)
        x, y = (middle + rng.gauss(0, 0.035) * side for middle, side in zip(centre(box), box[2:], strict=True))
        size = rng.gauss(1, 0.05 if rng.random() < 0.75 else 0.11)
        patch = face_patch(Picture.from_bgr(bgr), around(x, y, *(side * size * rng.gauss(1, 0.04) for side in box[2:])))
        digits = [UNKNOWN] * 3 if value is None else [NO_DIGIT if c == " " else int(c) for c in f"{value:3d}"]
        return patch.luma[None], patch.chroma, np.array([face, *digits])

    def _rendered(self, rng: Random) -> Example:
        sprite = self._sprites.draw(rng)
        width = log_uniform(rng, 17, 72) * sprite.width / signs.SIZE
        size = round(width * 1.5), round(width * (sprite.height / sprite.width + 0.5))
        bgr = self._corpus.empty_patch(rng, *size)
        roll = rng.gauss(0, 3) if rng.random() < 0.8 else rng.uniform(-17, 17)
        squeeze = rng.uniform(0.55, 1) if rng.random() < 0.35 else 1.0
        matrix = placement(
            sprite, (size[0] / 2, size[1] / 2), width, roll, squeeze, (rng.gauss(0, 0.03), rng.gauss(0, 0.05))
        )
        gain = log_uniform(rng, 0.2, 1.15)
        light = tuple(gain * rng.uniform(0.9, 1.1) for _ in range(3))
        self._surround(rng, bgr, sprite, matrix, light)
        paste(bgr, sprite, matrix, light, rng.random() ** 2 * 70 * gain)
        if rng.random() < 0.25:  # paint bleeds either way under headlamps and backlight
            spread = (cv2.dilate if rng.random() < 0.6 else cv2.erode)(bgr, np.ones((2, 2), np.uint8))
            bgr = cv2.addWeighted(bgr, 0.4, spread, 0.6, 0)
        bgr = self._under_trees(rng, bgr, width)
        if rng.random() < 0.15:  # dusk, shade and tinted windscreens cast far more colour than white balance does
            bgr = cv2.transform(bgr, np.diag(rng.choice(((1.2, 0.95, 0.7), (1.1, 1.05, 0.8), (0.75, 0.95, 1.15)))))
        bgr = damage.degrade(rng, bgr, width * signs.SIZE / sprite.width / 27)
        box = sprite.outline(matrix)
        if sprite.in_the_clear is not None and rng.random() < 0.6:  # the ROI net boxes what it can see
            share = rng.uniform(0.5, 1)
            box = tuple(share * np.array(bounds(project(sprite.in_the_clear, matrix))) + (1 - share) * np.array(box))
        if sprite.face is Face.LIMIT_AHEAD and sprite.width > signs.SIZE and width > 45 and rng.random() < 0.6:
            # The ROI net may box only the limit that a warning diamond pictures.
            box = bounds(project(np.concatenate([quad for _, quad in sprite.words]), matrix))
            box = grow(box, rng.uniform(0.08, 0.35) * box[2], rng.uniform(0.08, 0.25) * box[3])
        return bgr, box, sprite.face, sprite.value

    def _under_trees(self, rng: Random, bgr: np.ndarray, sign_px: float) -> np.ndarray:
        """Dappled light, dirt and reflections take their pattern from real scenery."""
        if rng.random() < 0.18:
            pattern = self._corpus.empty_patch(rng, *bgr.shape[1::-1]).mean(2, dtype=np.float32, keepdims=True)
            pattern = (pattern - pattern.mean()) / (pattern.std() + 6) * rng.uniform(0.1, 0.35)
            bgr = cv2.convertScaleAbs(bgr * np.clip(0.9 + pattern, 0.35, 1.4))
        return damage.twigs(rng, bgr, sign_px) if rng.random() < 0.17 else bgr

    def _surround(
        self, rng: Random, bgr: np.ndarray, sprite: Sprite, matrix: np.ndarray, light: tuple[float, ...]
    ) -> None:
        """The post, a backing board, and other signs above and below."""
        bright = () if sprite.face is Face.SPEED_LIMIT_PANEL else ("yellow", "lime")
        backing = Sprite.blank(16, 16, Face.NOT_A_SIGN)
        backing.board(0, 0.1, signs.paint(rng, "grey", "grey", "white", "black", *bright))
        wide = rng.random() < 0.15
        spread = np.array([sprite.width * (1.35 if wide else 0.1), sprite.height * (1.5 if wide else 2.5)]) / 16
        linear = matrix[:, :2] * spread
        paste(bgr, backing, np.column_stack([linear, np.array(bgr.shape[1::-1]) / 2 - linear @ (8, 8)]), light)
        for above in (True, False):
            if rng.random() < 0.2:
                other = self._sprites.draw(rng)
                shift = (sprite.width - other.width) / 2, -other.height - 4 if above else sprite.height + 4
                paste(bgr, other, np.column_stack([matrix[:, :2], project(np.array([shift]), matrix)[0]]), light)

    def _photographed(self, rng: Random) -> Example:
        bgr, box, face, value = rng.choice(rng.choices(self._real, self._shares)[0])
        zoom = min(1.0, log_uniform(rng, 22, 90) / box[2])
        bgr, box = cv2.resize(bgr, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), tuple(v * zoom for v in box)
        matrix = cv2.getRotationMatrix2D(centre(box), rng.gauss(0, 4), 1)
        bgr = cv2.warpAffine(bgr, matrix, bgr.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        if face in LIMIT_FACES and value and rng.random() < 0.07:  # hidden numbers must not be a rendered look only
            x, y, w, h = box
            left = rng.choice((x - w * 0.5, x + w * 0.55))
            cv2.fillPoly(
                bgr, [corners(left, y - h, left + w * 0.95, y + 2 * h).astype(np.int32)], signs.any_colour(rng)
            )
            face, value = Face.OBSCURED_LIMIT, None
        bgr = self._under_trees(rng, bgr, box[2])
        return damage.degrade(rng, bgr, box[2] / 35) if rng.random() < 0.5 else bgr, box, face, value

    def _scenery(self, rng: Random) -> Example:
        if self._false and rng.random() < 0.7:
            bgr, box, _, _ = rng.choice(self._false)
            return damage.expose(rng, bgr[:, ::-1].copy() if rng.random() < 0.5 else bgr), box, Face.NOT_A_SIGN, None
        side = rng.randint(24, 90)
        bgr = self._corpus.empty_patch(rng, side, side)
        if rng.random() < 0.6:  # clutter, or a few letters of something larger
            sprite = rng.choice((signs.clutter, signs.text_block))(rng)
            matrix = placement(sprite, (side / 2, side / 2), side * sprite.width / rng.uniform(40, 110))
            if sprite.words:
                matrix[:, 2] += side / 2 - np.array(centre(bounds(project(rng.choice(sprite.words)[1], matrix))))
            paste(bgr, sprite, matrix)
        return damage.degrade(rng, bgr, 1.2), grow((0, 0, side, side), -side / 6, -side / 6), Face.NOT_A_SIGN, None


def train(job: Job) -> None:
    pool = loop.Pool(FaceMaker(job), size=60_000, uses=3)

    def batch_loss(net: nn.Module, rng: Random) -> dict[str, Tensor]:
        luma, chroma, truth = loop.stack([pool.draw(rng) for _ in range(BATCH)])
        faces, digits = loop.forward_bf16(net, luma, chroma)
        return {
            "face": functional.cross_entropy(faces, truth[:, 0]),
            "digits": 2 * functional.cross_entropy(digits.flatten(0, 1), truth[:, 1:].flatten()),
        }

    net = loop.fit(SignFaceNet, batch_loss, job)
    loop.export(net, loop.plane_feeds(pool, 600), ["face", "digits"], {0: "batch"}, job.candidate)


if __name__ == "__main__":
    run(__doc__, "sign_face", train, steps=40_000)
