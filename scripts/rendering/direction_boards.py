"""Campus boards, finger posts and gantry panels, each with the arrow of every destination."""

from __future__ import annotations

from functools import cache
from random import Random
from typing import get_args

from edge_app.messages import Arrow
from edge_app.vision.faces import Face
from scripts.rendering.lettering import Font, font_paths, pick_sign_font
from scripts.rendering.sprite import Colour, Sprite

Truth = dict[str, Arrow | None]
PLACES = (
    "Library", "Main Hall", "Canteen", "Reception", "Sports Centre", "Station", "Museum", "Hospital", "Harbour",
    "Airport", "Chemistry", "Theatre", "Lecture Rooms", "Deliveries", "Utrecht", "Bremen", "Oxford", "Town Centre",
)  # fmt: skip
_HEADINGS_DEG = dict(zip(get_args(Arrow), range(180, 540, 45), strict=True))
_GLYPHS = ("←↖↑↗→↘↓↙", "⬅⬉⬆⬈➡⬊⬇⬋")
_PAINTS = (
    ((250, 250, 250), (25, 25, 25)), ((150, 70, 10), (245, 245, 245)), ((60, 105, 10), (245, 245, 245)),
    ((20, 200, 245), (20, 20, 20)), ((30, 50, 95), (240, 240, 240)), ((45, 45, 45), (235, 235, 235)),
)  # fmt: skip
_CAP_PX, _LINE_PX = 30, 64


@cache
def _symbol_font() -> Font:
    return Font(next(path for path in font_paths("dejavu") if path.stem == "DejaVuSans-Bold"))


class Painter:
    """One board's paints, lettering and style of arrow."""

    def __init__(self, rng: Random) -> None:
        (self.paper, self.ink), self._font = rng.choice(_PAINTS), pick_sign_font(rng)
        self._glyphs, self._arrow_size = rng.choice((*_GLYPHS, None)), rng.uniform(1.2, 1.7)

    def board(self, width: float, height: float) -> Sprite:
        sprite = Sprite.blank(width, height, Face.LETTERED_PANEL)
        for inset, colour in ((0, self.paper), (4, self.ink), (7, self.paper)):
            sprite.board(inset, 8, colour)
        return sprite

    def write(self, sprite: Sprite, text: str, left: float, y: float) -> float:
        """Returns where it ends."""
        width = 0.72 * _CAP_PX * len(text)
        sprite.write(text, self._font, (left + width / 2, y), _CAP_PX, width, self.ink)
        return left + width

    def arrow(self, sprite: Sprite, arrow: Arrow, x: float, y: float, zoom: float = 1.0) -> None:
        size, ink = _CAP_PX * self._arrow_size * zoom, self.ink
        if self._glyphs:
            self._glyph(sprite, self._glyphs[get_args(Arrow).index(arrow)], (x, y), size, ink)
        else:
            sprite.arrow(x, y, size, _HEADINGS_DEG[arrow], ink)

    @staticmethod
    def _glyph(sprite: Sprite, glyph: str, centre: tuple[float, float], size: float, ink: Colour) -> None:
        sprite.write(glyph, _symbol_font(), centre, size, 2 * size, ink)
        sprite.words.pop()


def _any_arrow(rng: Random) -> Arrow:
    return rng.choices(get_args(Arrow), (5, 1, 3, 1, 5, 0.3, 0.5, 0.3))[0]


def directory(rng: Random) -> tuple[Sprite, Truth]:
    """An arrow to each line, or to the first of each group; on the left, on the right, or on the side it points to."""
    painter, places = Painter(rng), rng.sample(PLACES, rng.randint(2, 5))
    sprite, truth = painter.board(450, 30 + _LINE_PX * len(places)), {}
    style, is_grouped = rng.choice(("left", "right", "after", "pointing")), rng.random() < 0.3
    for row, place in enumerate(places):
        y, has_an_arrow = 15 + _LINE_PX * (row + 0.5), not (is_grouped and row % 2)
        if has_an_arrow:
            arrow = _any_arrow(rng)
        end, truth[place] = painter.write(sprite, place, 85, y), arrow
        is_on_the_left = style == "left" or (style == "pointing" and "right" not in arrow)
        if has_an_arrow:
            painter.arrow(sprite, arrow, 45 if is_on_the_left else end + 40 if style == "after" else 405, y)
    return sprite, truth


def one_line(rng: Random) -> tuple[Sprite, Truth]:
    painter, places = Painter(rng), rng.sample(PLACES, 2)
    sprite, x = painter.board(240 + 0.72 * _CAP_PX * len("".join(places)), 90), 25
    truth = dict(zip(places, rng.sample(("left", "up", "right"), 2), strict=True))
    for place, arrow in truth.items():
        x = painter.write(sprite, place, x, 45) + 40
        painter.arrow(sprite, arrow, x, 45)
        x += 60
    return sprite, truth


def finger_post(rng: Random) -> tuple[Sprite, Truth]:
    """The boards point by their shape alone."""
    painter, places = Painter(rng), rng.sample(PLACES, rng.randint(1, 3))
    sprite, truth = Sprite.blank(460, 92 * len(places), Face.LETTERED_PANEL), {}
    for row, place in enumerate(places):
        truth[place], top = rng.choice(("left", "right")), 92 * row
        outline = [(50, 4), (415, 4), (455, 42), (415, 80), (50, 80)]
        points = [(x if truth[place] == "right" else 460 - x, top + y) for x, y in outline]
        sprite.polygon(points, painter.paper)
        for start, end in zip(points, points[1:] + points[:1], strict=True):
            sprite.stroke(start, end, 6, painter.ink)
        painter.write(sprite, place, 85, top + 42)
    return sprite, truth


def gantry(rng: Random) -> tuple[Sprite, Truth]:
    """Two panels side by side, each with its places over one arrow."""
    painter, places, truth = Painter(rng), rng.sample(PLACES, 4), {}
    sprite = Sprite.blank(700, 250, Face.LETTERED_PANEL)
    arrows = rng.choice(("up", "down", "up_left")), rng.choice(("up_right", "down", "down_right"))
    for side, arrow in enumerate(arrows):
        panel = painter.board(335, 250)
        for row, place in enumerate(places[2 * side :][: rng.randint(1, 2)]):
            painter.write(panel, place, 167 - 0.36 * _CAP_PX * len(place), 50 + 55 * row)
            truth[place] = arrow
        painter.arrow(panel, arrow, 167, 185, zoom=1.5)
        sprite.add(panel, 168 + 364 * side, 125, 335)
    return sprite, truth


LAYOUTS = (directory, one_line, finger_post, gantry)
