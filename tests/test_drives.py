"""Drawn drives through the whole pipeline: each begins with a limit of 100, and then meets one hazard."""

import itertools

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from edge_app.api import SignTrack
from edge_app.assets import DEMO_DRIVE
from edge_app.camera.files import play
from edge_app.config import BudgetConfig, Config
from edge_app.runtime.replay import replay
from edge_app.stages.shedding import at_level
from tests.pictures import approach, bgr, board, disc, lettering, panel, plate, post, roadside, town

FPS = 15
ROAD = bgr(town())


def empty_road(seconds, change=lambda picture, seconds: picture):
    """The camera shakes a little, as a moving one does."""
    return [change(np.roll(ROAD, index % 3, 0), index / FPS) for index in range(round(seconds * FPS))]


def passing(sign, frames=22, width=1.0):
    return approach(sign, frames, width, town()) + empty_road(1)


def limits(frames, region="DE", first=None):
    messages = SignTrack(region=region).follow(passing(first or disc(100)) + frames + empty_road(0.5), FPS)
    said = (message.value or message.reason for message in messages if message.topic == "limit")
    return [value for value, _ in itertools.groupby(said)][1:]


def taped(sign):
    draw = ImageDraw.Draw(sign)
    for line in ((35, 35, 205, 205), (205, 35, 35, 205)):
        draw.line(line, (245, 130, 20), 22)
    return sign


def painted_over(sign):
    ImageDraw.Draw(sign).ellipse((42, 62, 198, 178), (150, 150, 150))
    return sign


def lorry_plate():
    image = plate("")
    draw = ImageDraw.Draw(image)
    for box in ((88, 16, 200, 66), (42, 32, 84, 66)):
        draw.rectangle(box, "black")
    for x in (52, 156):
        draw.ellipse((x, 58, x + 24, 82), "black")
    return image


def town_sign():
    image = plate("Neustadt", paper=(245, 200, 20), height=150)
    return image.resize((240, 150))


@pytest.mark.parametrize(
    ("sign", "expected"),
    [
        (disc(60), [100, 60]),
        (post(disc(60), plate("RAPPEL")), [100, 60]),
        (post(disc(60), plate("bei Schnee")), [100]),
        (post(disc(60), lorry_plate()), [100]),
        (post(disc(60), plate("RAMP")), [100, "ambiguous"]),
        (taped(disc(60)), [100]),
        (painted_over(disc(60)), [100, "unread_sign"]),
        (town_sign(), [100, 50]),
    ],
    ids=["plain", "harmless", "snow", "lorry", "strange", "taped over", "painted over", "town"],
)
def test_what_a_sign_does_to_the_limit(sign, expected):
    assert limits(passing(sign)) == expected


def test_a_town_sign_whose_colour_fades_in_the_last_looks_does_not_leave_the_old_limit():
    frames = approach(town_sign(), 30, 1.0, town())
    faded = [cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR) for frame in frames[20:]]
    assert limits(frames[:20] + faded + empty_road(2))[-1] in (50, "unread_sign", "ambiguous")


def test_words_beside_the_disc_are_its_condition():
    assert limits(passing(board(disc(40), "SCHOOL", "ZONE"), width=2), "AU") == [100]


def test_a_limit_is_believed_at_a_crawl():
    assert limits(passing(disc(30), frames=12 * FPS)) == [100, 30]


def test_what_the_edge_leaves_of_a_limit_at_a_crawl_adds_no_doubt():
    sliding_out = [bgr(roadside(disc(30), 110, (x, 120), behind=town())) for x in np.linspace(585, 700, 6 * FPS)]
    nearing = [
        bgr(roadside(disc(30), 22 * z, (320 + 53 * z, 180 - 12 * z), behind=town())) for z in np.geomspace(1, 5, 60)
    ]
    assert limits(nearing + sliding_out + empty_road(3)) == [100, 30]


def test_an_orange_maximum_ends_the_old_limit():
    assert limits(passing(panel("MAXIMUM", "60", paper=(250, 120, 20))), "CA") == [100, "unread_sign"]


def test_a_limit_that_appears_far_from_the_road_ahead_is_still_found():
    low = [bgr(roadside(disc(60), 22 * z, (320 + 55 * z, 300), behind=town())) for z in 1 / np.linspace(1, 0.17, 30)]
    assert limits(low + empty_road(1)) == [100, 60]


def test_a_printed_unit_wins_over_the_country():
    messages = SignTrack(region="US").follow(passing(panel("SPEED", "LIMIT", "60", "km/h")), FPS)
    assert {(m.value, m.unit) for m in messages if m.topic == "limit"} == {(None, None), (60, "km/h")}


def test_a_disc_beside_a_sticker_may_be_one_too(monkeypatch):
    def only_the_90(track):
        return float(not track.is_word and track.record.voted.number == 90)

    monkeypatch.setattr("edge_app.tracking.sightings._on_a_vehicle", only_the_90)
    pair = Image.new("RGBA", (760, 240))
    pair.alpha_composite(disc(90).resize((240, 240)), (0, 0))
    pair.alpha_composite(disc(70).resize((240, 240)), (520, 0))
    assert limits(passing(pair, width=3)) == [100, "ambiguous"]


def test_stickers_on_a_lorry_being_overtaken_never_become_the_limit():
    back = Image.new("RGBA", (1200, 1500), (190, 192, 196))
    draw = ImageDraw.Draw(back)
    draw.line((600, 20, 600, 1100), (90, 90, 90), 10)
    draw.rectangle((0, 1250, 1200, 1500), (25, 25, 25))
    draw.rectangle((40, 1290, 240, 1360), (170, 20, 20))
    back.alpha_composite(disc(80).resize((120, 120)), (150, 1000))
    zooms = 1 / np.linspace(1, 0.22, 4 * FPS)
    frames = [bgr(roadside(back, 150 * zoom, (320 + 135 * zoom, 180 - 30 * zoom), behind=town())) for zoom in zooms]
    assert limits(frames + empty_road(2)) in ([100], [100, "unread_sign"])


def clock(picture, seconds):
    return cv2.putText(picture * 0, f"14:05:{seconds:04.1f}", (10, 345), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255,) * 3, 2)


def mud(picture, _):
    picture[:342] = (50, 65, 80)
    return picture


@pytest.mark.parametrize(
    ("seconds", "change", "expected"),
    [
        (3, clock, [100, "blind"]),
        (3, mud, [100, "blind"]),
        (3, lambda picture, _: cv2.convertScaleAbs(cv2.blur(picture, (25, 25)), alpha=0.5, beta=90), [100, "blind"]),
        (3, lambda *_: ROAD, [100, "blind"]),
        (1, clock, [100]),
        (6, lambda picture, seconds: picture * (seconds % 1 > 0.2), [100]),
        (3, lambda picture, seconds: np.roll(picture, round(seconds * 220), 1), [100, "turned"]),
        (8, lambda picture, seconds: np.roll(picture, round(seconds * 25), 1), [100]),
    ],
    ids=["black with a clock", "mud", "mist", "frozen", "bridge", "wiper", "turn", "bend"],
)
def test_what_the_picture_does_to_the_limit(seconds, change, expected):
    assert limits(empty_road(seconds, change)) == expected


def test_a_frozen_picture_of_a_limit_never_brings_it_into_force():
    nearing = approach(disc(60), 22, behind=town())[:12]
    assert limits(nearing + nearing[-1:] * 8 * FPS + empty_road(4)) == [100, "blind"]


@pytest.mark.parametrize("start", range(0, 8, 2))
@pytest.mark.parametrize("level", [0, 4])
def test_a_slow_camera_never_makes_the_schools_limit_the_general_one(start, level):
    pictures = list(play(DEMO_DRIVE, 30, 0, 1))[start::8]
    timed = [(picture, index * 133_333_333) for index, (picture, _) in enumerate(pictures)]
    messages = replay(Config(region="US", budget=at_level(BudgetConfig(), level)), pictures=timed)
    said = [value for value, _ in itertools.groupby(m.value or m.reason for m in messages if m.topic == "limit")]
    assert 20 not in said and said[-1] not in (35, "no_sign_yet")


@pytest.mark.parametrize(("passes", "kinds"), [(True, {"guide"}), (False, {"text"})], ids=["by the road", "on a lorry"])
def test_lettering_that_keeps_its_distance_is_no_guide_sign(passes, kinds):
    sign, zooms = lettering("Harbor", (240, 80), ink="white", paper=(10, 110, 70)), 1.02 ** np.arange(3 * FPS)
    scenes = [
        town().transform(
            (640, 360), Image.Transform.EXTENT, (320 - 320 / z, 180 - 180 / z, 320 + 320 / z, 180 + 180 / z), 2
        )
        for z in zooms
    ]
    sizes = zooms if passes else np.ones(len(zooms))
    frames = [
        bgr(roadside(sign, 90 * size, (320 + 60 * size, 150), behind=scene))
        for size, scene in zip(sizes, scenes, strict=True)
    ]
    assert {message.kind for message in SignTrack(region="DE").follow(frames, FPS) if message.topic == "sign"} == kinds
