import numpy as np
import pytest

from edge_app.camera.watch import PictureWatch
from edge_app.stages.topics import Hints
from edge_app.tracking.outlook import Outlook
from edge_app.tracking.turns import TurnWatch
from tests.pictures import town

ROAD = np.array(town().convert("L"))
STEP_NS = 100_000_000


@pytest.mark.parametrize(("ignored", "usable"), [([(0, 0, 1, 1)], False), ([(0, 0.8, 1, 0.2)], True)])
def test_what_is_ignored_is_not_seen(ignored, usable):
    outlook = Outlook(75)
    outlook.add(ROAD, 0, ignored, None, None)
    assert outlook.was_usable(0) is usable


def test_a_vehicle_that_stops_is_not_frozen_although_its_encoder_repeats_the_picture():
    watch, rng = PictureWatch(), np.random.default_rng(0)
    moving = [np.roll(ROAD, 4 * step, 1) for step in range(10)]
    settling = [np.uint8(np.clip(ROAD + rng.normal(0, 1, ROAD.shape), 0, 255)) for _ in range(15)]
    standing = [picture for picture in settling[:4] for _ in range(25)]
    states = [watch.state(luma, step * STEP_NS) for step, luma in enumerate(moving + settling + standing)]
    assert set(states) == {"ok"}
    assert [watch.state(standing[-1], step * STEP_NS) for step in range(len(states), len(states) + 40)][-1] == "frozen"


@pytest.mark.parametrize(
    ("rate_dps", "speed_mps", "turned"),
    [(25, 4, True), (8, 1.5, True), (15, 20, False), (25, None, True), (8, None, False)],
    ids=["junction", "creeping", "fast bend", "junction by eye", "bend by eye"],
)
def test_ninety_degrees_is_a_turn_only_on_a_tight_radius(rate_dps, speed_mps, turned):
    watch = TurnWatch()
    for _ in range(round(900 / rate_dps)):
        watch.add(0.1, rate_dps, 0.3, speed_mps)
    assert (watch.steering == "turned") is turned


def test_hints_lapse_when_their_stage_stops_repeating_them():
    hints = Hints(ignore=[(0, 0, 1, 1)], time_ns=10 * STEP_NS)
    assert (hints.at(20 * STEP_NS), hints.at(25 * STEP_NS)) == (hints, Hints())
