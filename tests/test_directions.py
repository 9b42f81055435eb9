"""Arrows, users' own kinds and whole boards, on pictures in a font and with arrows that nothing was tuned on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from edge_app.api import SignTrack
from edge_app.errors import SignTrackError
from edge_app.vision.arrow_shapes import arrow_in
from tests.pictures import approach, bgr, lettering, roadside, town

TURNS_DEG = {"right": 0, "up_right": 45, "up": 90, "up_left": 135, "left": 180, "down": 270}
BLUE = (20, 60, 150)


def arrow(way, size=56, shaft=7):
    image = Image.new("L", (120, 120))
    ImageDraw.Draw(image).line((15, 60, 70, 60), 255, 2 * shaft)
    ImageDraw.Draw(image).polygon([(62, 28), (108, 60), (62, 92)], 255)
    return image.rotate(TURNS_DEG[way], Image.Resampling.BICUBIC).resize((size, size), Image.Resampling.LANCZOS)


def directory(*items, size=(480, 230), paper=BLUE):
    """Each item is text or an arrow's name, and its left end and middle."""
    image = Image.new("RGBA", size, paper)
    draw = ImageDraw.Draw(image)
    draw.rectangle((3, 3, size[0] - 4, size[1] - 4), None, "white", 4)
    for item, x, y in items:
        if item in TURNS_DEG:
            image.paste("white", (x, y - 28), arrow(item))
        else:
            draw.text((x, y), item, "white", ImageFont.load_default(44), "lm", stroke_width=1)
    return image


def directions(signs):
    return {each.text: each.arrow for sign in signs for each in sign.directions}


def seen(board, **options):
    return SignTrack(**options).detect(bgr(roadside(board, 0.7 * board.width, (320, 160)))).signs


def events(frames):
    return [message for message in SignTrack().follow(frames) if message.topic == "sign" and message.event == "left"]


CAMPUS = (("Library", 30, 50), ("left", 400, 50), ("Main Hall", 30, 115), ("right", 400, 115), ("Museum", 30, 180))


@given(st.sampled_from(list(TURNS_DEG)), st.integers(22, 90), st.integers(6, 14))
def test_an_arrow_of_any_size_and_weight_is_never_given_another_direction(way, size, shaft):
    is_an_arrow, found = arrow_in((np.asarray(arrow(way, size, shaft)) > 127) * np.uint8(255))
    assert is_an_arrow and found in (way, None)


@pytest.mark.parametrize(
    ("board", "expected"),
    [
        (directory(*CAMPUS), {"Library": "left", "Main Hall": "right", "Museum": "right"}),
        (
            directory(("Library", 20, 45), ("left", 185, 45), ("Main Hall", 290, 45), ("up", 500, 45), size=(580, 90)),
            {"Library": "left", "Main Hall": "up"},
        ),
        (
            directory(("Oxford", 160, 50), ("Bristol", 165, 105), ("up_right", 205, 180)),
            {"Oxford": "up_right", "Bristol": "up_right"},
        ),
        (directory(("Library", 30, 50), ("Main Hall", 30, 115)), {}),
    ],
)
def test_each_destination_has_its_own_arrow(board, expected):
    assert directions(seen(board)) == expected


def test_a_board_is_one_event_with_all_its_words_although_a_pole_crosses_it_and_it_leaves_the_picture():
    frames = approach(directory(*CAMPUS), 60, width=4.5, behind=town())
    for index, frame in enumerate(frames[18:36]):
        frame[:, 300 + 12 * index : 322 + 12 * index] = 70
    (sign,) = events(frames)
    assert (sign.kind, sign.text) == ("guide", "Library\nMain Hall\nMuseum")
    assert directions([sign]) == {"Library": "left", "Main Hall": "right", "Museum": "right"}
    x, y, width, _ = sign.best_view.box
    assert x > 0 and y > 0 and x + width < 640 and width > 100


def test_the_panels_of_a_gantry_stay_apart():
    gantry = Image.new("RGBA", (620, 200))
    for left, place, way in ((0, "Oxford", "up"), (320, "Bristol", "up_right")):
        gantry.paste(directory((place, 80, 55), (way, 120, 135), size=(300, 200)), (left, 0))
    signs = events(approach(gantry, 60, width=6, behind=town())[:40])
    assert sorted((sign.text, sign.directions[0].arrow) for sign in signs) == [
        ("Bristol", "up_right"),
        ("Oxford", "up"),
    ]


@pytest.mark.parametrize("number", ["214", "A 12"])
def test_a_door_plate_is_no_route_and_may_be_a_kind_of_the_users_own(tmp_path, config_file, number):
    plate = lettering(number, (200, 110), 48).resize((140, 77))
    assert [sign.kind for sign in seen(plate)] == ["text"]
    (tmp_path / "doors.toml").write_text("[[sign]]\nkind = 'door_number'\ntext = '^[A-Z]? ?\\d{2,3}$'")
    assert [sign.kind for sign in seen(plate, config=config_file("[signs]\nrules = ['doors.toml']"))] == ["door_number"]


@pytest.mark.parametrize(("kind", "cause"), [("speed_limt", "too like 'speed_limit'"), ("Door no.", "kind")])
def test_a_slip_makes_no_new_kind(tmp_path, config_file, kind, cause):
    (tmp_path / "rules.toml").write_text(f"[[sign]]\nkind = '{kind}'\ntext = 'X'")
    with pytest.raises(SignTrackError, match=cause):
        seen(directory(), config=config_file("[signs]\nrules = ['rules.toml']"))


def test_a_board_forgets_the_words_that_a_lit_sign_no_longer_shows():
    messages = [(("QUEUE", 150, 60), ("AHEAD", 150, 120)), (("FOG", 180, 60),)]
    shown = [bgr(roadside(directory(*items), 240, (320, 140), behind=town())) for items in messages]
    frames = [
        np.roll(picture, index % 3, 0)
        for picture, count in zip(shown, (60, 130), strict=True)
        for index in range(count)
    ]
    texts = [[sign.text for sign in m.signs] for m in SignTrack().follow(frames) if m.topic == "frame"]
    assert (texts[59], texts[-1]) == (["QUEUE\nAHEAD"], ["FOG"])
