"""Render the demo drive. The tests rely on the signs that it passes."""

from __future__ import annotations

from random import Random

from edge_app.assets import DEMO_DRIVE
from edge_app.vision.faces import Face
from scripts.rendering import drive, orders, paints
from scripts.rendering.lettering import sign_fonts
from scripts.rendering.sprite import Sprite

SPEED_M_S, SECONDS, SIZE = 15.0, 11.0, (1280, 720)


def board(rows: list[tuple[str, float]], ground: str, ink: str, width: int = 256) -> Sprite:
    """`rows` give each line's cap height in pixels."""
    font = next(font for font in sign_fonts()[0] if font.name == "RG2014E")
    sprite, y = Sprite.blank(width, sum(cap + 22 for _, cap in rows) + 42, Face.LETTERED_PANEL), 32.0
    for inset, colour in ((0, ground), (5, ink), (11, ground)):
        sprite.board(inset, 14 - inset / 2, paints.PAINTS[colour])
    for text, cap in rows:
        sprite.write(text, font, (width / 2, y + cap / 2), cap, width - 50, paints.PAINTS[ink])
        y += cap + 22
    return sprite


def limit(value: int) -> Sprite:
    return board([("SPEED", 44), ("LIMIT", 44), (str(value), 112)], "white", "black")


def main() -> None:
    rng = Random(4)
    posts = (
        (32, 0.8, [limit(35)]),
        (58, 2.6, [board([("Harbor Bridge", 44), ("Airport", 44)], "green", "white", 520)]),
        (84, 0.8, [board([("25", 100), ("MPH", 44)], "yellow", "black")]),
        (110, 0.8, [board([("SCHOOL", 44)], "lime", "black"), limit(20)]),
        (138, 0.8, [limit(45)]),
        (165, 0.8, [orders.stop(Random(2))]),
    )
    props = [
        prop for ahead, width, sprites in posts for prop in drive.on_a_post(rng, sprites, width, 3.2 + width / 2, ahead)
    ]
    props += [drive.tree(rng, rng.choice((-1, 1)) * rng.uniform(9, 24), ahead) for ahead in range(8, 300, 5)]
    drive.write_video(DEMO_DRIVE, drive.frames(rng, drive.open_road(SIZE), props, SPEED_M_S, SECONDS), 29, "slow")


if __name__ == "__main__":
    main()
