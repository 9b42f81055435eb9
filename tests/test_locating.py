"""Bearing, distance and place, from exact boxes."""

import cmath
import math
from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge_app.earth import displaced, metres_between, offset_m
from edge_app.locating.lens import Lens
from edge_app.locating.ranging import Rangefinder, Step
from edge_app.locating.survey import Survey, located_in_still
from edge_app.messages import FrameMessage, Position, Sign, SignMessage, TrackedSign, Word
from edge_app.signs.passing import SignLog
from edge_app.vehicle.steadying import steadied
from scripts.rendering.projected import FOV_DEG, ORIGIN, SIZE, START_UTC_S, Ride, messages

LENS = Lens.with_field_of_view(FOV_DEG)


def new_survey():
    survey = Survey(LENS)
    survey.size = SIZE
    return survey


def passed(ride, posts, fixes=None, **options):
    told = messages(ride, posts, fixes or ride.fixes(Random(0)), **options)
    return [message for message in told if isinstance(message, SignMessage) and message.event == "left"]


def test_a_still_has_a_distance_only_for_a_whole_standard_sign_and_its_words():
    ride = Ride.straight(10, 5)
    post = ride.post(2, -4)
    box, truth = ride.box(0, post), ride.seen(0, post)
    signs = [
        Sign(box=box, kind="stop", score=1),
        Sign(box=(100, 100, 40, 40), kind="guide", score=1),
        Sign(box=(0, 100, 40, 40), kind="stop", score=1),
    ]
    words = [Word(box=each.box, text="STOP", score=1) for each in signs]
    words, signs = located_in_still(LENS, SIZE, words, signs)
    assert signs[0].bearing_deg == pytest.approx(math.degrees(cmath.phase(truth)), abs=0.05)
    assert [each.distance_m for each in signs] == [pytest.approx(abs(truth), rel=0.01), None, None]
    assert signs[0].distance_error_m == pytest.approx(abs(truth) / 4, rel=0.02)
    assert [each.distance_m for each in words] == [each.distance_m for each in signs]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(3, 30), st.floats(0.5, 2), st.floats(2.5, 6), st.sampled_from([-1, 1]), st.floats(-4, 4))
def test_motion_gives_the_distance_of_a_sign_of_any_size_also_in_a_bend(speed, height_m, aside_m, hand, yaw_dps):
    ride = Ride.of([speed] * 110, [yaw_dps] * 110)
    post = ride.post(10, hand * aside_m, kind="guide", value=None, text="Library", height_m=height_m)
    frames = [m for m in messages(ride, [post], ride.fixes(Random(0))) if isinstance(m, FrameMessage) and m.signs]
    assert frames[0].signs[0].distance_m is None
    ranged = [(frame.signs[0], abs(ride.seen(frame.frame, post))) for frame in frames if frame.signs[0].distance_m]
    assert all(abs(sign.distance_m - truth) <= 2 * sign.distance_error_m for sign, truth in ranged)
    assert ranged[-1][0].distance_m == pytest.approx(ranged[-1][1], rel=0.1)


def test_what_drives_along_with_us_has_no_distance_although_it_looks_like_a_standard_sign():
    survey, sticker = new_survey(), TrackedSign(track=1, box=(700, 300, 30, 30), kind="speed_limit", score=1)
    for step in range(60):
        survey.hear(step * 10**8, 20, None, None, None)
        frame = FrameMessage(
            frame=step, capture_ns=step * 10**8, status="tracked", examined=0, blind=False, words=[], signs=[sticker]
        )
        (sign,) = survey.locate(frame).signs
    assert sign.distance_m is None and sign.bearing_deg < 0


def test_a_sign_that_is_leaving_the_picture_keeps_its_true_bearing():
    ride = Ride.straight(3, 9)
    post = ride.post(8, -3, height_m=1.2)
    *_, last = (m for m in messages(ride, [post], ride.fixes(Random(0))) if isinstance(m, FrameMessage) and m.signs)
    (sign,) = last.signs
    assert sign.box[2] < 0.8 * sign.box[3]
    assert sign.bearing_deg == pytest.approx(math.degrees(cmath.phase(ride.seen(last.frame, post))), abs=0.1)


def test_a_board_that_gains_a_row_keeps_its_distance():
    finder = Rangefinder()
    for distance_m in range(60, 19, -1):
        height_m = 0.5 if distance_m > 30 else 1.1
        finder.see(
            (0, 0, 1600 / distance_m, 800 * height_m / distance_m), (0, height_m / distance_m, 0), Step(1, None), None
        )
    assert finder.distance_m == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize(("left_m", "up_m", "side"), [(5, 2.4, "left"), (-4, 2.4, "right"), (-1, 6, "overhead")])
def test_a_sign_has_its_own_place_side_facing_and_time(left_m, up_m, side):
    ride = Ride.straight(14, 8, heading=math.radians(60))
    post = ride.post(6, left_m, up_m=up_m, height_m=1.1)
    (event,) = passed(ride, [post])
    assert metres_between(event.place, post.position) < 0.5
    assert (event.place.side, event.place.facing_deg) == (side, 210)
    assert event.utc_s == pytest.approx(START_UTC_S + event.frame / 10)


@pytest.mark.parametrize("speeds", [True, False])
def test_scattered_fixes_place_nine_signs_in_ten_within_3_m(speeds):
    errors = []
    for seed in range(6):
        rng = Random(seed)
        ride = Ride.straight(rng.uniform(8, 30), 60, rng.uniform(0, 6))
        posts = [ride.post(6 * n + 4, rng.uniform(-7, -3), value=n + 1) for n in range(9)]
        events = passed(ride, posts, ride.fixes(rng, scatter_m=2, speeds=speeds))
        errors += [metres_between(event.place, posts[event.track].position) for event in events]
    assert len(errors) == 54 and np.percentile(errors, 90) < 3


def test_a_track_loses_its_scatter_and_keeps_its_corners_and_gaps():
    def mean_gap_m(a, b):
        return np.mean([metres_between(ours.position, theirs.position) for ours, theirs in zip(a, b, strict=True)])

    straight, corner = Ride.straight(20, 100), Ride.of([8] * 300, [0] * 140 + [45] * 20 + [0] * 140)
    assert mean_gap_m(steadied(straight.fixes(Random(0), scatter_m=2)), straight.fixes(Random(0))) < 1
    true = corner.fixes(Random(0))
    del true[3:8]
    assert max(mean_gap_m([a], [b]) for a, b in zip(steadied(true), true, strict=True)) < 0.1


def test_a_long_wait_at_a_sign_and_a_turn_after_it_leave_its_place_alone():
    speeds = [10] * 60 + list(np.linspace(10, 0, 40)) + [0] * 600 + list(np.linspace(0, 6, 30)) + [6] * 60
    ride = Ride.of(speeds, [0] * 735 + [-30] * 30 + [0] * 25)
    post = ride.post(73, -3, kind="stop", value=None)
    (event,) = passed(ride, [post], ride.fixes(Random(1), scatter_m=0.3))
    assert metres_between(event.place, post.position) < 1.5
    assert event.place.facing_deg == pytest.approx(270, abs=10)


@pytest.mark.parametrize(("left_m", "time_s", "places"), [(-0.5, 6, 2), (-3, 7.5, 2), (-3.6, 6, 1), (-3, 6.15, 1)])
def test_two_tracks_of_one_sign_are_two_panels_only_if_clearly_apart(left_m, time_s, places):
    ride = Ride.straight(14, 9, heading=1)
    (event,) = passed(ride, [ride.post(6, -3), ride.post(time_s, left_m)])
    assert 1 + len(event.other_places) == places


def test_a_sign_posted_on_both_sides_has_both_places():
    ride = Ride.straight(14, 8)
    (event,) = passed(ride, [ride.post(6, 6), ride.post(6, -3)])
    (other,) = event.other_places
    assert (event.place.side, other.side) == ("right", "left")
    assert metres_between(event.place, other) == pytest.approx(9, abs=0.3)


def test_a_sign_passed_in_a_tunnel_has_no_place():
    ride = Ride.straight(14, 40)
    fixes = ride.fixes(Random(0))
    events = passed(ride, [ride.post(18, -4), ride.post(37, -4)], fixes[:8] + fixes[28:])
    assert [event.place is None for event in events] == [True, False]


def test_positions_alone_give_a_place_and_a_jump_starts_afresh():
    ride, survey = Ride.straight(14, 10), new_survey()
    post = ride.post(9, -4)
    event = replace(passed(ride, [post])[0], place=None)
    for step in range(100):
        fix = displaced(ORIGIN, ride.points[step // 10 * 10] + (5000 if step < 20 else 0))  # repeated between fixes
        survey.hear(step * 10**8, None, None, fix, None)
        signs = [TrackedSign(track=0, box=box, kind="guide", score=1) for box in [ride.box(step, post)] if box]
        frame = FrameMessage(
            frame=step, capture_ns=step * 10**8, status="tracked", examined=0, blind=False, words=[], signs=signs
        )
        survey.locate(frame)
    assert metres_between(survey.place(event).place, post.position) < 0.5


@pytest.mark.parametrize("seed", range(30))
def test_no_boxes_or_hints_however_wild_make_a_fault_or_an_invalid_message(seed):
    rng, survey, log = Random(seed), new_survey(), SignLog()
    wildness, time_ns = rng.choice((0.003, 0.03, 0.5)), 0
    at = Position(rng.choice((52, 90, -89.9999)), rng.choice((5, 180)))
    speed, yaw_dps, box = 10, None, (700, 300, 20, 20)
    for step in range(300):
        time_ns += 10**8
        box = (*box[:2], box[2] * 1.02, box[3] * 1.02)
        if rng.random() < wildness:
            time_ns += rng.choice((-(10**8), 0, 10**9, 10**11))
            speed, yaw_dps = rng.choice((None, 0, 1e-9, -30, 10, 150)), rng.choice((None, -180, 3))
            box = (rng.uniform(-9, 1290), rng.uniform(-9, 730), *rng.choices((0, 0.1, 20, 400), k=2))
            at = displaced(at, rng.choice((0, 1e-6j, 30j, 1e6)))
        at = displaced(at, rng.choice((0, 2)))
        survey.hear(time_ns, speed, yaw_dps, at, 1e9)
        signs = [TrackedSign(track=step // 40, box=box, kind="stop", score=1)]
        frame = FrameMessage(
            frame=step, capture_ns=time_ns, status="tracked", examined=0, blind=False, words=[], signs=signs
        )
        log.see(signs, step, time_ns, {})
        for message in (survey.locate(frame), survey.place(log.in_view[0].event("left"))):
            assert msgspec.json.decode(msgspec.json.encode(message), type=type(message)) == message


@settings(max_examples=50, derandomize=True)
@given(st.floats(-85, 85), st.sampled_from([-180, -0.0001, 179.9999]), st.complex_numbers(max_magnitude=200))
def test_an_offset_comes_back_also_across_the_date_line(latitude, longitude, offset):
    start = Position(latitude, longitude)
    assert offset_m(start, displaced(start, offset)) == pytest.approx(offset, abs=1e-3)
    assert metres_between(start, displaced(start, offset)) == pytest.approx(abs(offset), abs=0.1)
