"""The limit in force, from what the tracker reports of the signs that pass."""

import itertools

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_app.config import LimitConfig
from edge_app.signs.limit import Lost, Posted
from edge_app.signs.roadside import Roadside, Sighting
from edge_app.stages.blindness import Sight

STEP_NS, SECOND = 100_000_000, 1_000_000_000
CONFIG = LimitConfig(max_age_s=600)
END, UNREAD = Posted("end"), Posted("unread")


def limit(value, *conditions, is_ours=True):
    return Posted("limit", value, "km/h", conditions, is_ours)


class Road:
    """Steps the publisher's parts as it does. `history` has the value in force at each step."""

    def __init__(self):
        self.roadside, self.sight, self.time_ns, self.history = Roadside(), Sight(camera="ok"), 0, []
        self.tracks = itertools.count(1)

    def step(self, *sightings, usable=True, turning=False):
        self.time_ns += STEP_NS
        self.sight.examined(self.time_ns, usable, self.time_ns)
        self.roadside.see(sightings, {sighting.track: sighting.track for sighting in sightings})
        if self.sight.may_have_missed_a_sign(self.time_ns, int(CONFIG.max_blind_s * SECOND)):
            self.roadside.lose(Lost("blind"))
        self.state = self.roadside.limit(self.time_ns, CONFIG, turning)
        self.history.append(self.state.value)
        return self.state

    def drive(self, seconds, usable=True):
        return [self.step(usable=usable) for _ in range(round(seconds * 10))][-1]

    def sighting(self, track, posted, view="in_view", size=50, aside=5, pass_s=1.0):
        now_ns = self.time_ns + STEP_NS
        return Sighting(track, posted, view, size, (aside, -1), now_ns, now_ns, now_ns + int(pass_s * SECOND))

    def passes(self, *signs, sides=(5, 3, 1, -1), then_s=2):
        tracks = [next(self.tracks) for _ in signs]
        for view, pass_s in (("in_view", 0.5), ("in_view", 0.4), ("leaving", 0.3)):
            self.step(
                *(
                    self.sighting(*each, view, 50, aside, pass_s)
                    for *each, aside in zip(tracks, signs, sides, strict=False)
                )
            )
        return self.drive(then_s)

    def turn(self):
        self.roadside.lose(Lost("turned"))
        return self.drive(0.5)

    def restart(self):
        self.roadside = msgspec.msgpack.decode(msgspec.msgpack.encode(self.roadside), type=Roadside)
        self.sight = msgspec.msgpack.decode(msgspec.msgpack.encode(self.sight), type=Sight)


@pytest.fixture
def road():
    road = Road()
    road.passes(limit(100))
    return road


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ([limit(60)], 60),
        ([limit(60), limit(60)], 60),
        ([limit(60), END], 60),
        ([limit(60), limit(40, "wet")], 60),
        ([limit(60, "wet")], 100),
        ([limit(60, "trucks")], 100),
        ([limit(60, "times", "unread_plaque")], 100),
        ([limit(100, "unread_plaque")], 100),
        ([limit(100, is_ours=False)], 100),
        ([Posted("end", conditions=("wet",))], 100),
        ([limit(60, "unread_plaque")], "ambiguous"),
        ([limit(60, "unknown_plaque")], "ambiguous"),
        ([limit(60, "distance")], "ambiguous"),
        ([limit(60, "buses", "exception")], "ambiguous"),
        ([limit(60, "times", "exception")], "ambiguous"),
        ([limit(60, "school", "unread_plaque")], "ambiguous"),
        ([limit(60, is_ours=False)], "ambiguous"),
        ([limit(60), limit(80)], "ambiguous"),
        ([limit(60), limit(60, "unread_plaque")], "ambiguous"),
        ([limit(50, "unknown_plaque"), limit(80, "trucks"), limit(130)], "ambiguous"),
        ([END], "ended"),
        ([UNREAD], "unread_sign"),
        ([limit(60), UNREAD], "unread_sign"),
    ],
)
def test_what_the_signs_at_one_place_do(road, signs, expected):
    state = road.passes(*signs)
    assert (state.value or state.reason) == expected
    assert set(road.history) <= {None, 100, expected}


def test_an_unread_sign_across_the_road_is_the_twin_of_the_read_one(road):
    assert road.passes(limit(60), UNREAD, sides=(5, -8)).value == 60


def test_a_conditional_limit_is_listed_until_its_own_end(road):
    assert [each.value for each in road.passes(limit(30, "school")).conditional] == [30]
    state = road.passes(Posted("end", conditions=("school",)))
    assert (state.value, state.conditional) == (100, ())


def test_a_limit_waits_for_its_sign_so_a_plaque_read_late_costs_nothing(road):
    for conditions in ((), (), ("school",)):
        road.step(road.sighting(9, limit(20, *conditions)))
    road.step(road.sighting(9, limit(20, "school"), "leaving"))
    assert set(road.history[3:]) == {100}


def test_limits_apply_in_the_order_they_are_passed_not_the_order_they_leave_the_picture(road):
    far, near = (8, limit(80)), (9, limit(50))
    road.step(road.sighting(*far, size=30, aside=-12, pass_s=1.5), road.sighting(*near, size=60, aside=1, pass_s=0.8))
    road.step(road.sighting(*far, "leaving", 32, -12, 1.4), road.sighting(*near, size=70, aside=1, pass_s=0.7))
    road.step(road.sighting(*near, "leaving", 90, 1, 0.6))
    assert road.drive(3).value == 80


def test_a_plaque_stays_on_its_post_when_the_track_breaks(road):
    road.step(road.sighting(8, limit(20, "school"), size=40))
    road.drive(0.2)
    road.step(road.sighting(9, limit(20), size=80))
    road.step(road.sighting(9, limit(20), "leaving", size=100))
    assert (road.drive(3).value, 20 in road.history) == (100, False)


def test_a_sign_that_a_van_hides_for_good_still_counts(road):
    road.step(road.sighting(9, UNREAD))
    assert (road.drive(0.5).value, road.drive(1).reason) == (100, "unread_sign")


def test_a_sign_that_a_turn_sweeps_out_of_the_picture_was_not_passed(road):
    road.step(road.sighting(9, limit(30)))
    road.step(road.sighting(9, limit(30), "leaving"), turning=True)
    assert road.turn().reason == "turned" and 30 not in road.history


@pytest.mark.parametrize(
    ("spells", "kept"),
    [([(1.5, 1)], True), ([(0.2, 0.8)] * 30, True), ([(3, 1)], False), ([(0.9, 0.1)] * 4, False)],
    ids=["bridge", "wiper", "dark", "one good frame a second"],
)
def test_blindness(road, spells, kept):
    for blind_s, seeing_s in spells:
        road.drive(blind_s, usable=False)
        state = road.drive(seeing_s)
    assert (state.value, state.reason) == ((100, None) if kept else (None, "blind"))


def test_a_stall_of_the_whole_service_is_blindness(road):
    road.time_ns += 60 * SECOND
    assert road.step().reason == "blind"


def test_a_limit_expires(road):
    assert (road.drive(590).value, road.drive(10).reason) == (100, "expired")


VALUES = st.sampled_from([30, 50, 80, 120])
HAPPENINGS = st.one_of(
    st.tuples(st.sampled_from(["plain", "wet", "unread_plaque", "another_road"]), VALUES),
    st.tuples(st.sampled_from(["end", "unread", "turn", "gap", "wiper", "restart"]), st.none()),
)


@settings(max_examples=300)
@given(st.lists(st.tuples(HAPPENINGS, st.sampled_from([0.3, 1.0, 2.5])), max_size=12))
def test_in_any_order_the_limit_is_the_last_plain_one_that_nothing_may_have_replaced(journey):
    road, expected = Road(), None
    for (what, value), then_s in journey:
        before, start = expected, len(road.history)
        if what in ("plain", "wet", "unread_plaque", "another_road"):
            road.passes(limit(value, *{what} & {"wet", "unread_plaque"}, is_ours=what != "another_road"), then_s=0.1)
            expected = value if what == "plain" else expected if what == "wet" or value == expected else None
        elif what in ("end", "unread"):
            road.passes(Posted(what), then_s=0.1)
        elif what == "turn":
            road.turn()
        elif what == "restart":
            road.restart()
        else:
            road.drive(2.5 if what == "gap" else 0.2, usable=False)
        expected = None if what in ("end", "unread", "turn", "gap") else expected
        assert road.drive(then_s).value == expected
        assert set(road.history[start:]) <= {before, expected}
