"""Sightings to physical signs, and signs to OpenStreetMap's tags."""

import itertools
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge_app.earth import displaced, metres_between
from edge_app.fleet.inventory import Entry, InventoryBuilder, Listing
from edge_app.fleet.merging import Merger
from edge_app.fleet.osm import osm_tags
from edge_app.messages import Measure, Position, SignMessage
from scripts.rendering.projected import ORIGIN, Ride, messages


def sighting(day, at=0j, origin=ORIGIN, **changes):
    place = displaced(origin, at)
    plain = Entry(
        drive=f"day-{day}", id=1, kind="speed_limit", value=50, unit="km/h", confidence=0.9, confirmed_frame=10,
        last_frame=40, first_seen_s=0, last_seen_s=1, box=(0, 0, 50, 50), latitude=place.latitude,
        longitude=place.longitude, error_m=2.2, side="right", facing_deg=0.0, date=f"2027-01-{day:02}T08:00:00Z",
    )  # fmt: skip
    return replace(plain, **changes)


def merged(entries):
    merger = Merger()
    for entry in entries:
        merger.add(entry)
    return list(merger.finish())


def test_ten_passes_each_way_give_each_panel_once_with_twins_and_backs_apart():
    rng, there = Random(0), Ride.straight(14, 20)
    back = there.backwards()
    ahead = [there.post(5, -3), there.post(5, 7), there.post(10, -3), there.post(15, -3, kind="stop", value=None)]
    posts = [*ahead, back.post(19.9 - 10, 6.5)]
    assert abs(posts[-1].point - posts[2].point) < 0.1
    entries = []
    for number, ride in enumerate([there, back] * 10):
        builder = InventoryBuilder(str(number), Listing(twins=True))
        told = messages(ride, posts, ride.fixes(rng, scatter_m=1, bias_m=2))
        entries += [entry for message in told for entry in builder.see(message)]
    signs = merged(entries)
    assert [sign.times_seen for sign in signs] == [10] * 5
    for post in posts:
        near = [s for s in signs if metres_between(Position(s.latitude, s.longitude), post.position) < 3]
        assert [s.kind for s in near if abs(s.facing_deg - post.facing_deg) < 5] == [post.kind]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.permutations(range(1, 8)))
def test_a_changed_value_shows_in_whatever_order_the_drives_come(days):
    (sign,) = merged(sighting(day, value=50 if day < 5 else 30) for day in days)
    assert (sign.value, sign.previous_value, sign.times_seen) == (30, 50, 7)
    assert [date[:10] for date in (sign.first_date, sign.changed_date, sign.date)] == [
        "2027-01-01", "2027-01-05", "2027-01-07",
    ]  # fmt: skip


def test_a_slip_between_passes_that_agree_is_no_change():
    (sign,) = merged(sighting(day, value=value) for day, value in enumerate([50, 50, 80, 50], 1))
    assert (sign.value, sign.previous_value, sign.changed_date, sign.earlier_values) == (50, None, None, [80])


def test_a_changed_height_shows_and_an_unread_one_is_no_change():
    heights = [Measure(3.8, "m"), Measure(3.6, "m"), None]
    (sign,) = merged(sighting(day, kind="height_limit", value=None, measure=m) for day, m in enumerate(heights, 1))
    assert (sign.measure.value, sign.previous_value, sign.times_seen) == (3.6, 3.8, 3)


def test_two_limits_on_one_post_stay_two_although_a_pass_missed_each():
    signs = merged([sighting(1, value=70), sighting(2, value=55), sighting(3, value=55), sighting(3, value=70)])
    assert [(sign.value, sign.times_seen, sign.previous_value) for sign in signs] == [(70, 2, None), (55, 2, None)]


def test_a_sign_that_was_lost_and_found_counts_once_and_a_second_lap_twice():
    again = sighting(1, confirmed_frame=90, last_frame=99, first_seen_s=3, last_seen_s=4)
    lap = sighting(1, confirmed_frame=9000, last_frame=9030, first_seen_s=300, last_seen_s=301)
    assert [sign.times_seen for sign in merged([sighting(1), again, lap])] == [2]


def test_boards_merge_when_they_read_alike_and_keep_their_commonest_reading():
    texts = ["Groningen\nAssen", "Gronlngen\nAssen", "Assen", "Groningen\nAssen", "Zwolle", "EXIT 12", "EXIT 13"]
    signs = merged(sighting(day, kind="guide", value=None, text=text) for day, text in enumerate(texts, 1))
    assert [(sign.text, sign.times_seen) for sign in signs] == [
        ("Groningen\nAssen", 4), ("Zwolle", 1), ("EXIT 12", 1), ("EXIT 13", 1),
    ]  # fmt: skip


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(-89, 89), st.sampled_from([0, 180, -179.99999, 77.7]), st.randoms(use_true_random=True))
def test_a_row_of_signs_merges_anywhere_on_earth_and_facing_north(latitude, longitude, rng):
    origin, facings = Position(latitude, longitude), itertools.cycle([355.0, 5.0, 0.0])
    signs = merged(
        sighting(day, complex(40 * n + rng.uniform(-3, 3), rng.uniform(-3, 3)), origin, facing_deg=next(facings))
        for day in range(1, 7)
        for n in range(4)
    )
    assert [(sign.times_seen, sign.facing_deg) for sign in signs] == [(6, 0)] * 4
    assert metres_between(Position(signs[0].latitude, signs[0].longitude), origin) < 4.3


def test_a_board_stays_one_when_a_missed_row_changes_its_kind():
    readings = [("exit", "EXIT\nAirport"), ("guide", "Airport"), ("exit", "EXIT\nAirport"), ("parking", None)]
    signs = merged(sighting(day, kind=kind, value=None, text=text) for day, (kind, text) in enumerate(readings, 1))
    assert [(sign.kind, sign.times_seen) for sign in signs] == [("exit", 3), ("parking", 1)]


def test_sightings_without_a_place_of_their_own_are_kept_as_they_came():
    entries = [sighting(day, error_m=None, side=None, facing_deg=None) for day in (1, 2)]
    assert merged(entries) == entries


@pytest.mark.parametrize(
    ("fields", "tags"),
    [
        ({"value": 50, "unit": "km/h"}, {"traffic_sign": "maxspeed", "maxspeed": "50"}),
        ({"value": 35, "unit": "mph"}, {"traffic_sign": "maxspeed", "maxspeed": "35 mph"}),
        ({"value": 50}, {"traffic_sign": "maxspeed"}),
        ({"value": 50, "unit": "km/h", "conditions": ["wet"]}, {"traffic_sign": "maxspeed"}),
        ({"kind": "speed_limit_ahead", "value": 50, "unit": "km/h"}, {}),
        ({"kind": "yield"}, {"traffic_sign": "give_way"}),
        ({"kind": "height_limit", "measure": Measure(13.5, "ft")},
         {"traffic_sign": "maxheight", "maxheight": "13'6\""}),
        ({"kind": "weight_limit", "measure": Measure(10, "ton")}, {"traffic_sign": "maxweight", "maxweight": "10 st"}),
        ({"kind": "guide", "text": "Library"}, {}),
    ],
)  # fmt: skip
def test_osm_tags(fields, tags):
    plain = SignMessage(
        event="left", id=1, track=1, frame=0, box=(0, 0, 9, 9), kind="speed_limit", value=None, unit=None,
        conditions=[], text=None, confidence=1, first_seen_ns=0, last_seen_ns=0,
    )  # fmt: skip
    assert osm_tags(replace(plain, **fields)) == tags
