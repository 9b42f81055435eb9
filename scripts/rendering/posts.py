"""A limit with everything that stands with it: its board, its plates and the other signs on its post."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from edge_app.vision.faces import Face, Mark
from scripts.rendering.blanks import (
    MID,
    SIZE,
    rectangle,
)
from scripts.rendering.limits import (
    black_ring,
    conditional_limit_panel,
    end_disc,
    maximum_panel,
    round_limit,
    speed_limit_panel,
)
from scripts.rendering.orders import give_way, height_limit, no_entry, weight_limit
from scripts.rendering.other_signs import road_work, route, symbol
from scripts.rendering.paints import paint
from scripts.rendering.pictograms import icon, pictogram
from scripts.rendering.places import direction_board, town_entry
from scripts.rendering.plates import any_plate, any_wording, worded_plate, write_rows
from scripts.rendering.sprite import Sprite, corners

_DISC_PX = SIZE * 0.8
ZONE_WORDS = ("ZONE", "ZONE", "Zone", "ZONA", "AREA", "STREFA", "SONE", "ZÓNA")
BOARD_WORDS = (*ZONE_WORDS, "ROAD|WORK", "SCHOOL|ZONE", "SHARED|ZONE", "END", "AHEAD")


def stacked(
    rng: Random, above: Sequence[Sprite], sign: Sprite, below: Sequence[Sprite], scales: Sequence[float] = ()
) -> Sprite:
    """One post, from the top down. `scales` are the widths of all but `sign`, as shares of its width."""
    others = [*above, *below]
    scales = scales or [rng.uniform(0.7, 1.15) for _ in others]
    widths = [sign.width * scale for scale in scales]
    widths.insert(len(above), sign.width)
    parts, gap = [*above, sign, *below], rng.choice((rng.uniform(0, 8), rng.uniform(0, 8), rng.uniform(0, 30)))
    heights = [part.height * width / part.width for part, width in zip(parts, widths, strict=True)]
    post, y = Sprite.blank(max(widths), sum(heights) + gap * len(others), sign.face), 0.0
    post.stroke((post.width / 2, heights[0] / 2), (post.width / 2, post.height), 10, paint(rng, "grey"))
    for part, width, height in zip(parts, widths, heights, strict=True):
        post.add(part, post.width / 2, y + height / 2, width, as_face=part is sign)
        y += height + gap
    return post


def on_a_board(rng: Random, disc: Sprite, above: str = "", below: str = "", beside: str = "") -> Sprite:
    """A disc printed on a rectangle, with words above, below or beside it. Rows are parted by a bar."""
    paper = paint(rng, *["white"] * 8, *([] if above or below else ["yellow", "lime", "black", "grey"]))
    ink = paint(rng, "black" if paper[1] > 90 else "white")
    top, bottom = ((text.count("|") + 1) * rng.uniform(24, 38) if text else 0 for text in (above, below))
    margin, column = rng.uniform(8, 16) if top or bottom else rng.uniform(6, 34), rng.uniform(90, 150) * bool(beside)
    board = rectangle(rng, SIZE + column, _DISC_PX + top + bottom + 2 * margin, paper, ink, disc.face)
    x = MID + column * (rng.random() < 0.7)
    board.add(disc, x, margin + top + _DISC_PX / 2, _DISC_PX * rng.uniform(0.92, 1.06), as_face=True)
    places = (
        (above, (12, margin - 3, board.width - 24, top)),
        (below, (12, margin + top + _DISC_PX + 3, board.width - 24, bottom)),
        (beside, (10 if x > MID else SIZE, margin + top + 6, column - 10, _DISC_PX - 12)),
    )
    for wording, box in places:
        if wording:
            write_rows(rng, board, wording, box, ink)
    return board


def notice_board(rng: Random) -> Sprite:
    """A disc in a corner of a board that is full of print, as at a school."""
    is_wide, paper = rng.random() < 0.6, paint(rng, *["white"] * 6, "yellow", "lime")
    width, height = (rng.uniform(205, 260), rng.uniform(130, 280)) if is_wide else (SIZE, rng.uniform(200, 320))
    ink = paint(rng, "black")
    board = rectangle(rng, width, height, paper, ink, Face.ROUND_LIMIT)
    x, y = (
        rng.choice((MID, width - MID)),
        rng.choice((MID, height - MID, height / 2) if is_wide else (MID, MID, height - MID)),
    )
    board.add(round_limit(rng), x, y, _DISC_PX * rng.uniform(0.92, 1.08), as_face=True)
    spaces = [(12, 10, width - 24, y - MID - 10), (12, y + MID - 8, width - 24, height - y - MID)]
    if is_wide:
        spaces.append((10 if x > MID else SIZE - 4, y - MID + 6, width - SIZE - 6, SIZE - 12))
    for left, top, room_across, room_down in spaces:
        if rows := min(int(room_down / rng.uniform(24, 42)), 5):
            wording = "|".join(any_wording(rng) for _ in range(rows)).split("|")[:rows]
            write_rows(rng, board, "|".join(wording), (left, top, room_across, room_down), ink)
    return board


def with_blank_panels(rng: Random) -> Sprite:
    """A frame at road works, whose other panels are empty or show a worker."""
    frame = Sprite.blank(2 * SIZE + 6, SIZE + 62, Face.ROUND_LIMIT)
    frame.board(0, 2, paint(rng, "black", "grey"))
    x = rng.choice((MID + 2, SIZE + MID + 4))
    for box in ((2, 2, SIZE, SIZE), (SIZE + 4, 2, 2 * SIZE + 2, SIZE), (2, SIZE + 4, 2 * SIZE + 2, SIZE + 58)):
        frame.polygon(
            corners(*box),
            paint(rng, "white") if box[0] < x < box[2] and box[1] < MID else paint(rng, "yellow", "lime", "orange"),
        )
    if rng.random() < 0.3:
        icon(rng, frame, "walker", (frame.width - x, MID), (60, 90), paint(rng, "black"))
    frame.add(round_limit(rng), x, MID, _DISC_PX * rng.uniform(1, 1.15), as_face=True)
    return frame


def guide_board(rng: Random) -> Sprite:
    """Green and brown are for finding the way, and never qualify a limit."""
    board = worded_plate(rng, any_wording(rng), (paint(rng, "white"), paint(rng, "green", "green", "brown")))
    return stacked(rng, [], route(rng), [board]) if rng.random() < 0.4 else board


def board_of_limits(rng: Random) -> Sprite:
    """As at a border: a row for each kind of road."""
    count, ink, paper = rng.randint(2, 4), paint(rng, "black"), paint(rng, "white", "white", "blue")
    board, chosen = rectangle(rng, 290, count * 122 + 20, paper, ink, Face.ROUND_LIMIT), rng.randrange(count)
    for row in range(count):
        y = 71 + 122 * row
        board.add(round_limit(rng), 215, y, 108, as_face=row == chosen, labelled=row == chosen)
        board.polygon(corners(30, y - 36, 125, y + 36), paint(rng, "blue", "green", "black", "grey"))
        if rng.random() < 0.6:
            pictogram(rng, board, 78, y, 28, paint(rng, "white"))
        board.mark(Mark.SYMBOL, 78, y, 95, 72)
    return board


def pair_of_limits(rng: Random) -> Sprite:
    """Limits by lane or by vehicle, side by side."""
    pitch = SIZE * rng.uniform(1.05, 1.8)
    pair, chosen = Sprite.blank(SIZE + pitch, SIZE, Face.ROUND_LIMIT), rng.randrange(2)
    for place in range(2):
        pair.add(round_limit(rng), MID + place * pitch, MID, SIZE, as_face=place == chosen, labelled=place == chosen)
    return pair


def unlabelled(sprite: Sprite) -> Sprite:
    """What is printed on another sign says nothing about the limit."""
    return Sprite(sprite.pixels, sprite.face)


def neighbour(rng: Random) -> Sprite:
    """A sign in its own right."""
    draw = rng.choices(
        (symbol, road_work, give_way, no_entry, weight_limit, height_limit, route, town_entry),
        (14, 3, 1, 1, 1, 1, 1, 1),
    )[0]
    sprite = draw(rng)
    is_like_a_plate = sprite.face is Face.SYMBOL and sprite.pixels[6, 6, 3] and sprite.pixels[12, 12, 2] > 150
    return unlabelled(guide_board(rng) if is_like_a_plate or rng.random() < 0.08 else sprite)


def boarded_disc(rng: Random) -> Sprite:
    disc, style = rng.choices((round_limit, black_ring, end_disc), (8, 1.5, 1))[0](rng), rng.random()
    wording = rng.choice(BOARD_WORDS) if rng.random() < 0.6 else any_wording(rng)
    if style < 0.35 and disc.face is Face.ROUND_LIMIT:
        return on_a_board(rng, disc)
    if style < 0.65:
        return on_a_board(rng, disc, below=wording)
    if style < 0.8:
        return on_a_board(rng, disc, above=wording, below=rng.choice(("", "", any_wording(rng))))
    return on_a_board(rng, disc, above=rng.choice(("", "", "SCHOOL ZONE")), beside=any_wording(rng))


def any_post(rng: Random) -> Sprite:
    """About half have something on them that qualifies the limit."""
    faces = {
        round_limit: 46, boarded_disc: 22, notice_board: 8,
        with_blank_panels: 3, speed_limit_panel: 12, conditional_limit_panel: 3, maximum_panel: 4,
        end_disc: 3, board_of_limits: 2, pair_of_limits: 1,
    }  # fmt: skip
    sign = rng.choices(list(faces), list(faces.values()))[0](rng)
    above, below = [], [any_plate(rng) for _ in range(rng.choices((0, 1, 2), (62, 31, 7))[0])]
    if rng.random() < 0.08:
        above.append(any_plate(rng))
    elif rng.random() < 0.2:
        above.append(neighbour(rng))
    scales = [rng.uniform(0.7, 1.15) if part.words or part.marks else rng.uniform(0.9, 1.35) for part in above + below]
    draw = rng.random()
    if draw < 0.2:  # and a plate under that one is its own
        below += [neighbour(rng), *[unlabelled(any_plate(rng))] * (rng.random() < 0.25)]
        scales += [rng.uniform(0.9, 1.1), rng.uniform(0.7, 1.1)][: len(above + below) - len(scales)]
    elif draw < 0.3:
        below.append(
            unlabelled(
                direction_board(rng)
                if rng.random() < 0.6
                else worded_plate(
                    rng, "|".join(any_wording(rng) for _ in range(3)), (paint(rng, "white"), paint(rng, "blue"))
                )
            )
        )
        scales.append(rng.uniform(2, 3.8))
    return stacked(rng, above, sign, below, scales) if above or below else sign
