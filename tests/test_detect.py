import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from edge_app.config import Config
from edge_app.geometry import iou
from edge_app.picture import Picture
from edge_app.runtime.still import StillReader
from tests.pictures import bgr, disc, lettering, panel, roadside, scenery
from tests.support import json_lines, limits_in, signtrack


@pytest.fixture(scope="module")
def limits():
    read = StillReader(Config(region="DE"))
    return lambda image: [(s.value, s.unit) for s in read(Picture.from_bgr(bgr(image)))[1] if s.kind == "speed_limit"]


def test_every_legal_value_reads(limits):
    assert [limits(roadside(disc(v), 48)) for v in range(5, 145, 5)] == [[(v, "km/h")] for v in range(5, 145, 5)]
    assert [limits(roadside(panel("SPEED", "LIMIT", str(v)), 60)) for v in range(5, 90, 5)] == [
        [(v, "mph")] for v in range(5, 90, 5)
    ]


@pytest.mark.parametrize(
    "rows", ["EXIT 45", "MINIMUM SPEED 40", "WEIGHT LIMIT 10 TONS", "YOUR SPEED 35", "ROUTE 55", "45"]
)
def test_look_alikes_are_no_limit(limits, rows):
    assert limits(roadside(panel(*rows.split()))) == []


@pytest.mark.parametrize(("sign", "truth"), [(disc(120), 120), (disc(100), 100), (panel("SPEED", "LIMIT", "55"), 55)])
def test_a_number_cut_by_the_edge_or_a_pole_is_right_or_absent(limits, sign, truth):
    for x in (*range(-10, 45, 4), *range(596, 650, 4)):
        assert [value for value, _ in limits(roadside(sign, 80, (x, 150)))] in ([], [truth]), x
    for x in range(380, 450, 5):
        image = roadside(sign, 80)
        ImageDraw.Draw(image).rectangle((x, 0, x + 20, 360), (70, 65, 60))
        assert [value for value, _ in limits(image)] in ([], [truth]), x


def test_pictures_as_people_bring_them(tmp_path):
    image, box = roadside(panel("SPEED", "LIMIT", "35")), (375, 94, 90, 112)
    exif = Image.Exif()
    exif[0x0112] = 6
    image.save(tmp_path / "plain.jpg", quality=92)
    image.convert("L").save(tmp_path / "grey.png")
    image.convert("RGBA").save(tmp_path / "alpha.png")
    image.convert("CMYK").save(tmp_path / "cmyk.jpg")
    image.crop((0, 0, 639, 359)).save(tmp_path / "odd.png")
    image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif, quality=92)
    for name, gain in (("16-bit.png", 257), ("12-bit.tif", 16)):
        Image.fromarray(np.asarray(image.convert("L"), np.uint16) * gain).save(tmp_path / name)
    stills = json_lines(signtrack("detect", "--json", *sorted(tmp_path.glob("*.*"))))
    assert len(stills) == 8
    for still in stills:
        assert limits_in(still) == {(35, "mph")}, still
        assert [word["text"] for word in still["words"]] == ["SPEED", "LIMIT", "35"], still
        assert iou(still["signs"][0]["box"], box) > 0.6


def test_extreme_sizes_and_black_on_transparent(tmp_path):
    for size in ((1, 1), (3000, 2), (2, 3000)):
        Image.new("RGB", size).save(tmp_path / f"a{size[0]}.png")
    roadside(disc(70), 300, (5000, 2000), (8660, 5774)).save(tmp_path / "b.jpg")
    lettering("Harbor", (100, 30), 20).save(tmp_path / "c.png")
    ink = Image.new("RGBA", (320, 96))
    ink.putalpha(lettering("Harbor", ink="white", paper="black").convert("L"))
    ink.save(tmp_path / "d.png")
    *tiny, huge, crop, transparent = json_lines(
        signtrack("detect", "--json", "--region", "gb", *sorted(tmp_path.glob("*.*")))
    )
    assert [(still["words"], still["signs"]) for still in tiny] == [([], [])] * 3
    assert limits_in(huge) == {(70, "mph")}
    assert [word["text"] for word in crop["words"] + transparent["words"]] == ["Harbor", "Harbor"]


def test_bad_files_get_a_line_each_and_lose_nothing(tmp_path):
    scenery().save(tmp_path / "good.jpg")
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:3000])
    Image.new("1", (12000, 12000)).save(tmp_path / "vast.png")
    causes = {
        "missing.jpg": "No such file",
        "empty.jpg": "empty",
        "text.jpg": "not an image",
        "cut.jpg": "truncated",
        "vast.png": "limit of 120",
    }
    result = signtrack("detect", "--json", *(tmp_path / name for name in (*causes, "good.jpg")))
    assert result.returncode == 1
    assert json_lines(result) == [{"image": str(tmp_path / "good.jpg"), "words": [], "signs": []}]
    for line, (name, cause) in zip(result.stderr.splitlines(), causes.items(), strict=True):
        assert name in line and cause in line.split(name)[1]


def test_rows_of_words_are_not_lost_under_one_huge_false_word():
    wall = np.full((1080, 1920, 3), 200, np.uint8)
    for index in range(25):
        place = 30 + 188 * (index % 10), 80 + 102 * (index // 10)
        cv2.putText(wall, ("NORTH", "SOUTH", "DEPOT")[index % 3], place, cv2.FONT_HERSHEY_SIMPLEX, 1.1, (20,) * 3, 2)
    words, _ = StillReader(Config())(Picture.from_bgr(wall))
    assert sum(word.text in ("NORTH", "SOUTH", "DEPOT") for word in words) >= 23
