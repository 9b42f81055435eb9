"""The limit in force, from what the tracker reports of the signs that pass."""

import itertools
from datetime import datetime, timezone

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge_app.config import Config, LimitConfig, VehicleConfig
from edge_app.messages import Position, TrackedSign
from edge_app.signs.limit import Posted
from edge_app.signs.roadside import Sighting
from edge_app.stages.blindness import Sight
from edge_app.stages.journey import Journey, load_binder
from edge_app.stages.topics import Hints

STEP_NS, SECOND = 100_000_000, 1_000_000_000
CONFIG = Config(limit=LimitConfig(max_age_s=600))
BINDER = load_binder(CONFIG)
END, UNREAD = Posted("end", kind="speed_limit_end"), Posted("unread")
TOWN, TOWN_EXIT, MOTORWAY, MOTORWAY_END, HOME, HOME_END = (
    Posted("end", kind=kind)
    for kind in ("town_entry", "town_exit", "motorway", "motorway_end", "home_zone", "home_zone_end")
)
ZONE_END = replace(END, wordings=("ZONE",))


def limit(value, *conditions, is_ours=True, plates=(), unit="km/h"):
    return Posted("limit", value, unit, conditions, is_ours, kind="speed_limit", wordings=(str(value), *plates))


ZONE_30 = limit(30, plates=["ZONE"])


class Road:
    """Steps a journey as the publisher does. `history` has the value in force at each step."""

    def __init__(self, region=None, vehicle=None, **said):
        self.config = replace(CONFIG, region=region, vehicle=vehicle or VehicleConfig())
        self.journey, self.time_ns, self.history = Journey(sight=Sight(camera="ok")), 0, []
        self.tracks, self.said, self.in_view = itertools.count(1), said, []
        self.step()

    def step(self, *sightings, usable=True, turning=False):
        self.time_ns += STEP_NS
        self.journey.sight.examined(self.time_ns, usable, self.time_ns)
        self.journey.roadside.see(sightings, {sighting.track: sighting.track for sighting in sightings}, self.in_view)
        self.journey.steer("swinging" if turning else "ahead")
        self.state = self.journey.limit(Hints(**self.said), self.time_ns, self.config, BINDER)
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
        self.journey.steer("turned")
        return self.drive(0.5)

    def restart(self):
        self.journey = msgspec.msgpack.decode(msgspec.msgpack.encode(self.journey), type=Journey)

    def follows(self, *happenings):
        """The limit, or the reason for none, after each sign, list of signs abreast, or "turn"."""
        states = (
            self.turn() if each == "turn" else self.passes(*each if isinstance(each, list) else [each])
            for each in happenings
        )
        return ["unlimited" if state.unlimited else state.value or state.reason for state in states]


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
    assert (state.value, state.conditional) == (100, [])


def test_a_limit_waits_for_its_sign_so_a_plaque_read_late_costs_nothing(road):
    for conditions in ((), (), ("school",)):
        road.step(road.sighting(9, limit(20, *conditions)))
    road.step(road.sighting(9, limit(20, "school"), "leaving"))
    assert set(road.history[4:]) == {100}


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


def test_a_read_sign_still_counts_when_what_took_over_its_track_was_a_false_alarm(road):
    road.step(road.sighting(8, END, size=40))
    road.step(road.sighting(9, UNREAD, size=48))
    road.step(road.sighting(9, None, "leaving"))
    assert road.drive(3).reason == "ended"


def test_a_track_that_breaks_at_the_edge_of_the_picture_does_not_delay_its_sign(road):
    old = road.sighting(8, limit(60), size=40)
    road.step(old)
    road.step(replace(old, view="leaving"), road.sighting(9, UNREAD, pass_s=9))
    assert road.drive(0.2).value == 60


def test_nor_does_one_that_breaks_and_is_lost_too_soon_to_know_how_near_it_is(road):
    road.step(road.sighting(8, END, size=40, pass_s=0.5))
    road.step(road.sighting(9, UNREAD, pass_s=9))
    assert road.drive(1).reason == "ended"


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


CAR, VAN, TRUCK, BUS = (VehicleConfig(kind) for kind in ("car", "van", "truck", "bus"))
LIGHT_TRUCK, CARAVAN = VehicleConfig("truck", 7.5), VehicleConfig("car", 3.4, trailer=True)


@pytest.mark.parametrize(
    ("region", "vehicle", "expected"),
    [
        ("DE", CAR, [50, 100, "unlimited"]),
        ("DE", VAN, [50, 100, "unlimited"]),
        ("DE", LIGHT_TRUCK, [50, 80, 80]),
        ("DE", TRUCK, [50, 60, 80]),
        ("DE", CARAVAN, [50, 80, 80]),
        ("DE", BUS, [50, 80, "ambiguous"]),
        ("FR", CAR, [50, 80, 130]),
        ("FR", TRUCK, [50, 80, 90]),
        ("NL", CAR, [50, 80, "ambiguous"]),
        ("NL", LIGHT_TRUCK, [50, 80, 80]),
        ("BE", CAR, ["ambiguous", "ambiguous", 120]),
        ("BE", VehicleConfig(subregion="be-vlg"), [50, 70, 120]),
        ("IT", TRUCK, [50, 70, 80]),
        ("ES", VAN, ["ambiguous", 80, 90]),
        ("AT", TRUCK, [50, 70, 80]),
        ("PL", CAR, [50, 90, 140]),
        ("HU", CARAVAN, [50, 70, 80]),
        ("SE", TRUCK, [50, 70, 90]),
        ("GB", LIGHT_TRUCK, ["ambiguous", "ambiguous", 70]),
        ("GB", VehicleConfig("truck", subregion="GB-ENG"), [30, "ambiguous", 60]),
        ("IE", TRUCK, [50, "ambiguous", 90]),
        ("CZ", CAR, ["ended"] * 3),
        (None, CAR, ["ended"] * 3),
    ],
)
def test_what_the_law_sets_in_town_outside_and_on_the_motorway(region, vehicle, expected):
    assert Road(region, vehicle).follows(TOWN, TOWN_EXIT, MOTORWAY) == expected


@pytest.mark.parametrize(
    ("region", "journey", "expected"),
    [
        ("DE", [TOWN, limit(30), "turn", ZONE_30, "turn", ZONE_END], [50, 30, 50, 30, 30, 50]),
        ("DE", [ZONE_30, limit(10), END, END], [30, 10, 30, "ended"]),
        ("DE", [TOWN, ZONE_30, limit(50), "turn"], [50, 30, 50, 50]),
        ("DE", [TOWN, ZONE_30, TOWN_EXIT, "turn"], [50, 30, 100, 100]),
        ("DE", [TOWN_EXIT, limit(70), END, limit(50), "turn"], [100, 70, 100, 50, "turned"]),
        ("DE", [MOTORWAY, limit(120), END, MOTORWAY_END], ["unlimited", 120, "unlimited", 100]),
        ("DE", [MOTORWAY, "turn", limit(70), END], ["unlimited", "turned", 70, "ended"]),
        ("DE", [TOWN, HOME, "turn", HOME_END], [50, "ended", "ended", 50]),
        ("NL", [TOWN, ZONE_30, HOME, "turn", HOME_END], [50, 30, 15, 15, 30]),
        ("DE", [[TOWN, limit(30)], "turn"], [30, 50]),
        ("FR", [[TOWN, limit(30)], "turn", TOWN_EXIT], [30, 30, 80]),
        ("DE", [TOWN, UNREAD, "turn", limit(30), END], [50, "unread_sign", "turned", 30, "ended"]),
        ("DE", [TOWN, limit(30, "unread_plaque"), "turn", END], [50, "ambiguous", "turned", 50]),
        ("DE", [TOWN, limit(100), END], [50, 100, "ended"]),
        ("DE", [TOWN, replace(TOWN_EXIT, is_ours=False), END], [50, "ended", "ended"]),
        ("DE", [TOWN_EXIT, ZONE_30, ZONE_END], [100, 30, "ended"]),
        ("DE", [[TOWN, TOWN_EXIT]], ["ended"]),
        ("DE", [MOTORWAY, replace(MOTORWAY_END, wordings=("800 M",))], ["unlimited", "ended"]),
    ],
)
def test_what_outlives_a_turn_or_an_end(region, journey, expected):
    assert Road(region).follows(*journey) == expected


def test_basis_says_where_the_limit_came_from():
    road = Road("DE", TRUCK)
    bases = [road.passes(sign).basis for sign in (TOWN, ZONE_30, TOWN_EXIT, limit(50), limit(70), MOTORWAY, UNREAD)]
    assert bases == ["town", "zone", "rural", "sign", "rural", "motorway", None]


def test_a_sign_at_the_mouth_of_a_side_street_keeps_the_towns_limit_from_returning():
    road = Road("DE")
    road.passes(TOWN)
    road.step(road.sighting(9, ZONE_30))
    road.step(road.sighting(9, ZONE_30, "leaving"), turning=True)
    assert [road.turn().value for _ in range(3)] == [None] * 3


def test_a_town_sign_that_is_only_likely_ends_the_limit_but_sets_none():
    road = Road("DE")
    road.in_view = [TrackedSign(box=(0, 0, 9, 9), kind="town_entry", score=0.6, track=1)]
    assert road.passes(TOWN).reason == "ended"


@pytest.mark.parametrize(
    ("region", "vehicle", "sign", "expected"),
    [
        ("DE", TRUCK, limit(60), 60),
        ("DE", TRUCK, limit(100), "ambiguous"),
        ("DE", TRUCK, limit(120), 80),
        ("DE", LIGHT_TRUCK, limit(100), 80),
        ("GB", VAN, limit(50, unit="mph"), 50),
        ("GB", VAN, limit(60, unit="mph"), "ambiguous"),
        ("CZ", TRUCK, limit(50), 50),
        ("CZ", TRUCK, limit(130), "ambiguous"),
        (None, TRUCK, limit(130), 130),
    ],
)
def test_on_an_unknown_road_a_limit_binds_only_if_every_cap_agrees(region, vehicle, sign, expected):
    assert Road(region, vehicle).follows(sign) == [expected]


def local(day, hour, minute=0):
    """The week of Monday 4 January 2027."""
    return {"local_s": datetime(2027, 1, 4 + day, hour, minute, tzinfo=timezone.utc).timestamp()}


@pytest.mark.parametrize(
    ("vehicle", "said", "conditions", "plates", "expected", "applies"),
    [
        (TRUCK, {}, ["trucks"], ["7,5 T"], 60, True),
        (LIGHT_TRUCK, {}, ["trucks"], ["7,5 T"], 80, False),
        (LIGHT_TRUCK, {}, ["trucks"], [], 60, True),
        (VAN, {}, ["trucks"], [], 120, False),
        (VAN, {}, ["trucks"], ["2,8T"], 60, True),
        (TRUCK, {}, ["trucks"], ["75 T"], None, None),
        (BUS, {}, ["buses", "trucks"], [], 60, True),
        (CARAVAN, {}, ["trailers"], [], 60, True),
        (CAR, {"trailer": True}, ["trailers"], [], 60, True),
        (CAR, {}, ["wet"], [], 120, None),
        (CAR, {"wet": True}, ["wet"], ["BEI NÄSSE"], 60, True),
        (CAR, {"night": False}, ["night"], [], 120, False),
        (CAR, {}, ["times"], ["22-6 H"], 120, None),
        (CAR, local(0, 23), ["times"], ["22-6 H", "LÄRMSCHUTZ"], 60, True),
        (CAR, local(0, 6), ["times"], ["22-6 H"], 120, False),
        (CAR, local(5, 9), ["times"], ["MO-FR", "7-17 H"], 120, False),
        (CAR, local(0, 9), ["times"], ["8-16 H", "SCHOOL DAYS"], 120, None),
        (CAR, local(0, 23), ["times", "unread_plaque"], ["22-6 H"], None, None),
        (CAR, local(0, 23), ["times", "trucks"], ["22-6 H", "7,5 T"], 120, False),
        (TRUCK, local(0, 23), ["times", "trucks"], ["22-6 H", "7,5 T"], 60, True),
    ],
)
def test_conditions_are_decided_where_they_can_be(vehicle, said, conditions, plates, expected, applies):
    road = Road("DE", vehicle, **said)
    road.follows(MOTORWAY, limit(120))
    state = road.passes(limit(60, *conditions, plates=plates))
    assert (state.value, [each.applies for each in state.conditional]) == (expected, [applies])


def test_a_limit_follows_the_clock_and_the_weather_without_another_sign():
    road = Road("NL", **local(0, 18, 59))
    assert road.follows(MOTORWAY, [limit(100), limit(120, "times", plates=["19-6 H"])]) == [100, 100]
    road.said = local(0, 19)
    assert road.step().value == 120
    road = Road("FR")
    assert [(each.value, each.conditions) for each in road.passes(MOTORWAY).conditional] == [(110, ["wet"])]
    road.said = {"wet": True}
    assert (road.step().value, road.state.conditional) == (110, [])


@pytest.mark.parametrize(
    ("conditions", "expected"), [(["distance"], [100, 100, 60, 60]), (["distance", "stretch"], [60, 60, 100, 100])]
)
def test_in_300_m_and_for_300_m(conditions, expected):
    road = Road("DE", speed_mps=20)
    road.passes(TOWN_EXIT)
    values = [road.passes(limit(60, *conditions, plates=["300 M"])).value]
    assert values + [road.drive(seconds).value for seconds in (13, 1, 30)] == expected
    road.passes(limit(40, *conditions, plates=["300 M"]))
    road.said = {}
    assert road.drive(2).reason == "ambiguous"


def test_with_a_speed_a_limit_wears_out_by_distance_and_not_at_a_red_light():
    road = Road(speed_mps=0.2)
    road.config = replace(road.config, limit=LimitConfig(max_age_s=10, max_distance_m=500))
    road.passes(limit(50))
    assert road.drive(30).value == 50
    road.said = {"speed_mps": 25}
    assert (road.drive(19).value, road.drive(2).reason) == (50, "expired")


@pytest.mark.parametrize(
    ("speed_mps", "dark_s", "kept"), [(0, 60, True), (3, 10, True), (3, 15, False), (36, 1.5, False)]
)
def test_with_a_speed_blindness_counts_in_metres(speed_mps, dark_s, kept):
    road = Road("DE", speed_mps=speed_mps)
    road.passes(TOWN)
    road.drive(dark_s, usable=False)
    assert road.drive(1).value == (50 if kept else None)


def test_a_border_drops_the_limit_unless_the_config_fixes_the_country():
    for region, expected in ((None, [None, 80]), ("DE", [70, 100])):
        road = Road(region, country="DE")
        road.passes(limit(70))
        road.said = {"country": "FR"}
        assert [road.step().value, road.passes(TOWN_EXIT).value] == expected


def test_a_vehicle_that_was_carried_off_loses_its_limit():
    road = Road("DE", speed_mps=0, position=Position(50.0, 8.0))
    road.passes(TOWN)
    road.said["position"] = Position(50.0005, 8.0)
    assert road.step().value == 50
    road.said["position"] = Position(50.01, 8.0)
    assert road.step().reason == "no_sign_yet"


def test_overspeed_comes_soon_and_does_not_flicker():
    def warnings(*speeds_kmh):
        said = []
        for speed in speeds_kmh:
            road.said = {} if speed is None else {"speed_mps": speed / 3.6}
            said.append(road.step().overspeed)
        return said

    road = Road("DE")
    road.passes(TOWN)
    assert not any(warnings(*[53] * 20, 70, 50, 70, 50))
    assert warnings(*[54] * 5)[-1] and all(warnings(*[52, 54, 49] * 20))
    assert not warnings(*[50] * 12)[-1]
    assert warnings(*[60] * 5, None)[-2:] == [True, False]
    assert warnings(*[60] * 5)[-1] and not road.passes(TOWN_EXIT, then_s=0.1).overspeed


ANY_SIGN = (
    st.sampled_from([TOWN, TOWN_EXIT, MOTORWAY, MOTORWAY_END, HOME, HOME_END, END, ZONE_END, ZONE_30, UNREAD, "turn"])
    | st.builds(limit, VALUES)
    | st.builds(limit, VALUES, st.sampled_from(["trucks", "wet", "distance"]))
)


@settings(max_examples=60)
@given(st.sampled_from(sorted(BINDER.laws.keys() - {"GB"})), st.lists(ANY_SIGN, max_size=8))
def test_a_truck_is_never_given_more_than_a_car_or_than_any_law_allows(region, journey):
    for car, truck in zip(Road(region).follows(*journey), Road(region, TRUCK).follows(*journey), strict=True):
        assert truck != "unlimited"
        assert isinstance(truck, str) or truck <= (min(car, 90) if isinstance(car, int) else 90)
