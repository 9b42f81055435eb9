"""The plates that hang with a limit, in words and pictograms."""

from __future__ import annotations

from random import Random

from edge_app.vision.faces import Face, Mark
from scripts.rendering import vocabulary
from scripts.rendering.blanks import (
    MID,
    SIZE,
    rectangle,
    write_any_script,
)
from scripts.rendering.paints import paint
from scripts.rendering.pictograms import draw_mark
from scripts.rendering.sprite import Colour, Sprite

CONDITIONS = (
    "bei Nässe", "bei Schnee", "22-6 h", "7-18 h", "Mo-Fr|7-17 h", "werktags", "7,5 t", "3,5 t", "SCHOOL", "TRUCKS",
    "WHEN|FLASHING", "WHEN|WORKERS|PRESENT", "RAMP", "NIGHT", "par temps|de pluie", "in caso|di nebbia", "6-19h",
    "bij nat|wegdek", "Except|buses", "7:30-8:30 AM|MON-FRI", "8-9:30|2:30-4|SCHOOL DAYS", "SCHOOL|ZONE", "Lkw",
    "con lluvia", "Nie dotyczy|autobusów", "Gäller|lastbil", "WHEN|LIGHTS|FLASH", "Schule", "300 m", "ON|BRIDGE",
)  # fmt: skip
HARMLESS = ("RAPPEL", "Radarkontrolle", "PHOTO|ENFORCED", "END|SCHOOL|ZONE", "Lärmschutz", "WORK|ZONE", "HERHALING")
PICTOGRAMS = {
    Mark.LORRY: 7, Mark.TRAILER: 2, Mark.BUS: 2, Mark.WET: 3, Mark.SNOW: 2, Mark.ARROW_ASIDE: 4,
    Mark.ARROW_ALONG: 2, Mark.CAMERA: 1, Mark.SYMBOL: 3,
}  # fmt: skip


def any_wording(rng: Random) -> str:
    """Rows are parted by a bar."""
    draw = rng.random()
    if draw < 0.55:
        return rng.choice((*CONDITIONS, *HARMLESS))
    if draw < 0.63:
        return vocabulary.foreign_word(rng)
    return "|".join(vocabulary.phrase(rng, 2) for _ in range(rng.choice((1, 1, 2, 2, 3))))


def plate_inks(rng: Random) -> tuple[Colour, Colour]:
    """Ink and paper."""
    paper = rng.choice((*["white"] * 14, "yellow", "yellow", "lime", "orange", "blue", "black", "red"))
    return paint(rng, "white" if paper in ("blue", "black", "red") else "black"), paint(rng, paper)


def write_rows(rng: Random, sprite: Sprite, wording: str, box: tuple[float, float, float, float], ink: Colour) -> None:
    """Fills a box of x, y, width and height."""
    (x, y, width, height), rows = box, wording.split("|")
    pitch = height / len(rows)
    cap_px = min(pitch * rng.uniform(0.6, 0.78), 34, 1.9 * width / max(map(len, rows)))
    for index, row in enumerate(rows):
        write_any_script(rng, sprite, row, (x + width / 2, y + pitch * (index + 0.5)), cap_px, width, ink)


def worded_plate(rng: Random, wording: str, inks: tuple[Colour, Colour] | None = None) -> Sprite:
    (ink, paper), rows = inks or plate_inks(rng), wording.count("|") + 1
    margin = rng.uniform(7, 15)
    sprite = rectangle(rng, SIZE, rows * rng.uniform(23, 36) + 2 * margin, paper, ink, Face.LETTERED_PANEL)
    write_rows(rng, sprite, wording, (10, margin, SIZE - 20, sprite.height - 2 * margin), ink)
    return sprite


def pictogram_plate(rng: Random, kind: Mark, inks: tuple[Colour, Colour] | None = None) -> Sprite:
    ink, paper = inks = inks or plate_inks(rng)
    is_captioned = kind is Mark.WET and rng.random() < 0.5
    height = rng.uniform(100, SIZE) if is_captioned else rng.uniform(48, 100)
    sprite, top = rectangle(rng, SIZE, height, paper, ink, Face.SYMBOL), 0.3 * height * is_captioned
    if is_captioned:
        write_rows(rng, sprite, "bei|Nässe", (30, 8, SIZE - 60, top), ink)
    size = rng.uniform(70, 100), (height - top) * rng.uniform(0.55, 0.75)
    draw_mark(rng, sprite, kind, (MID, (height + top) / 2), size, inks)
    return sprite


def stretch_plate(rng: Random) -> Sprite:
    """A length between two arrows."""
    ink, paper = inks = plate_inks(rng)
    sprite = rectangle(rng, SIZE, rng.uniform(44, 70), paper, ink, Face.LETTERED_PANEL)
    write_rows(rng, sprite, f"{100 * rng.randint(1, 9)} m", (30, sprite.height / 2 - 16, SIZE - 60, 32), ink)
    for x in (17, SIZE - 17):
        draw_mark(rng, sprite, Mark.ARROW_ALONG, (x, sprite.height / 2), (20, 30), inks)
    return sprite


def any_pictogram(rng: Random) -> Mark:
    return rng.choices(list(PICTOGRAMS), list(PICTOGRAMS.values()))[0]


def any_plate(rng: Random) -> Sprite:
    draw = rng.random()
    if draw < 0.45:
        return worded_plate(rng, any_wording(rng))
    return stretch_plate(rng) if draw < 0.5 else pictogram_plate(rng, any_pictogram(rng))
