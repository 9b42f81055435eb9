"""Drives with exact truth: flat objects beside a straight road, seen by a pinhole camera that shakes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from random import Random
from typing import NamedTuple

import av
import cv2
import numpy as np

from edge_app.picture import Size
from edge_app.vision.faces import Face
from scripts.rendering.paints import paint
from scripts.rendering.sprite import Sprite, paste, placement

FPS = 30
FOCAL_WIDTHS = 0.83
"""A 62° lens."""
_CAMERA_HEIGHT_M, _NEAREST_M, _FURTHEST_M = 1.3, 2.0, 130.0


@dataclass
class Prop:
    """Metres right of the camera, above the road and ahead of the start. A vehicle has a `speed` of its own."""

    sprite: Sprite
    width: float
    right: float
    up: float
    ahead: float
    speed: float = 0.0


class Shot(NamedTuple):
    """`placed` has the affine map of each prop in range, by its index, furthest first."""

    bgr: np.ndarray
    placed: dict[int, np.ndarray]


def on_a_post(rng: Random, sprites: Sequence[Sprite], width: float, right: float, ahead: float) -> list[Prop]:
    """Signs from the top down, the lowest 2 m above the road."""
    props, up = [], 2.0
    for sprite in reversed(sprites):
        height = width * sprite.height / sprite.width
        props.append(Prop(sprite, width, right, up + height / 2, ahead))
        up += height + 0.03
    post = Sprite.blank(4, 4 * up / 0.07, Face.NOT_A_SIGN)
    post.board(0, 0.1, paint(rng, "grey"))
    return [Prop(post, 0.07, right, up / 2 - 0.05, ahead + 0.01), *props]


def tree(rng: Random, right: float, ahead: float) -> Prop:
    sprite = Sprite.blank(160, 240, Face.NOT_A_SIGN)
    sprite.stroke((80, 240), (80, 110), 10, (40, 55, 75))
    for _ in range(260):
        light = rng.uniform(0.4, 1.4)
        x, y = np.clip((rng.gauss(80, 27), rng.gauss(88, 32)), 12, (148, 170))
        sprite.disc(x, y, rng.uniform(3, 11), (int(45 * light), int(115 * light), int(60 * light)))
    width = rng.uniform(4, 7)
    return Prop(sprite, width, right, width * 0.75, ahead)


def open_road(size: Size) -> np.ndarray:
    width, height = size
    rows = np.linspace(0, 1, height)[:, None, None]
    colours = np.where(rows < 0.5, (225, 170, 115) + rows * (30, 110, 200), (85, 140, 110) - rows * (40, 40, 40))
    scenery = Sprite(cv2.cvtColor(np.tile(colours.astype(np.uint8), (1, width, 1)), cv2.COLOR_BGR2BGRA))
    metre = height / 2 / _CAMERA_HEIGHT_M
    for left, right, colour in ((-5.8, 2.6, (88, 86, 84)), (2.0, 2.15, (225, 225, 225))):
        scenery.polygon(
            [(width / 2, height / 2), (width / 2 + left * metre, height), (width / 2 + right * metre, height)], colour
        )
    return np.ascontiguousarray(scenery.pixels[..., :3])


def shots(
    rng: Random,
    backdrop: np.ndarray,
    props: Sequence[Prop],
    speed: float,
    seconds: float,
    light: float = 1.0,
    roughness: float = 1.0,
    fps: float = FPS,
) -> Iterator[Shot]:
    """`roughness` multiplies the shake of a good road."""
    height, width = backdrop.shape[:2]
    focal, shake = FOCAL_WIDTHS * width, np.zeros(2)
    for index in range(round(seconds * fps)):
        shake = 0.8 * shake + [rng.gauss(0, roughness * width / 2400), rng.gauss(0, roughness * width / 1200)]
        frame, time = np.roll(backdrop, np.round(shake[::-1]).astype(int), (0, 1)), index / fps
        distances, placed = [prop.ahead - (speed - prop.speed) * time for prop in props], {}
        for number in sorted(range(len(props)), key=lambda number: -distances[number]):
            if _NEAREST_M < distances[number] < _FURTHEST_M:
                prop, scale = props[number], focal / distances[number]
                middle = (
                    np.array([width / 2, height / 2])
                    + shake
                    + scale * np.array([prop.right, _CAMERA_HEIGHT_M - prop.up])
                )
                placed[number] = placement(prop.sprite, tuple(middle), prop.width * scale)
                paste(frame, prop.sprite, placed[number], (light,) * 3, 10)
        yield Shot(cv2.GaussianBlur(frame, (3, 3), 0.6), placed)


def frames(
    rng: Random, backdrop: np.ndarray, props: Sequence[Prop], speed: float, seconds: float, light: float = 1.0
) -> Iterator[np.ndarray]:
    return (shot.bgr for shot in shots(rng, backdrop, props, speed, seconds, light))


def write_video(
    path: Path, pictures: Iterable[np.ndarray], quality: int, preset: str = "ultrafast", fps: float = FPS
) -> None:
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", Fraction(fps), {"crf": str(quality), "preset": preset, "threads": "1"})
        for index, bgr in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = bgr.shape[:2]
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420), "yuv420p"))
            )
        container.mux(stream.encode())
