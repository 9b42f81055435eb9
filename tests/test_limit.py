from hypothesis import given
from hypothesis import strategies as st

from edge_app.config import LimitConfig
from edge_app.messages import TrackedSign
from edge_app.signs.limit import CurrentLimit
from edge_app.signs.passing import SignLog

STEP_NS = 100_000_000


def sign(track, value=None, kind="speed_limit", conditions=(), size=40):
    unit = "mph" if value else None
    return TrackedSign(
        track=track, box=(0, 0, size, size), kind=kind, value=value, unit=unit, conditions=list(conditions), score=1
    )


class Road:
    def __init__(self):
        self.log, self.current, self.time_ns, self.events = SignLog(), CurrentLimit(), 0, []

    def drive(self, seconds, *signs, blind=False):
        for _ in range(round(seconds * 10)):
            self.time_ns += STEP_NS
            self.events += self.log.see(signs, self.time_ns // STEP_NS, self.time_ns, {}) + self.log.expire(
                self.time_ns
            )
            limit = self.current.update(self.log.in_view, blind, self.time_ns, LimitConfig(max_age_s=60, max_blind_s=5))
        return limit

    def passes(self, *signs):
        self.drive(1, *signs)
        return self.drive(2)


def test_a_sign_on_both_sides_and_briefly_hidden_is_one_event():
    road = Road()
    road.drive(1, sign(1, 35), sign(2, 35))
    road.drive(0.8)
    limit = road.passes(sign(3, 35))
    assert [(event.event, event.id) for event in road.events] == [("confirmed", 1), ("left", 1)]
    assert (limit.state, limit.value, limit.sign, limit.age_s) == ("known", 35, 1, 2.0)


def test_a_conditional_limit_does_not_replace_the_general_one():
    road = Road()
    road.passes(sign(1, 45))
    limit = road.passes(sign(2, 20, conditions=["school"]))
    assert (limit.value, [c.value for c in limit.conditional]) == (45, [20])
    limit = road.passes(sign(3, kind="speed_limit_end", conditions=["school"]))
    assert (limit.value, limit.conditional) == (45, [])


def test_a_condition_read_late_undoes_the_limit():
    road = Road()
    road.passes(sign(1, 45))
    assert road.drive(0.5, sign(2, 20)).value == 20
    assert road.passes(sign(2, 20, conditions=["school"])).value == 45
    assert [event.event for event in road.events[2:]] == ["confirmed", "changed", "left"]


def test_ways_for_the_limit_to_become_unknown():
    ways = {
        "ended": lambda road: road.passes(sign(2, kind="speed_limit_end")),
        "expired": lambda road: road.drive(59),
        "blind": lambda road: (road.drive(6, blind=True), road.drive(1))[1],
        "ambiguous": lambda road: road.passes(sign(2, 55), sign(3, 65)),
    }
    for reason, way in ways.items():
        road = Road()
        road.passes(sign(1, 45))
        limit = way(road)
        assert (limit.state, limit.value, limit.reason) == ("unknown", None, reason)


def test_lane_limits_stay_ambiguous_when_one_leaves_the_view_first():
    road = Road()
    road.drive(0.5, sign(1, 55), sign(2, 65))
    assert road.passes(sign(2, 65, size=90)).reason == "ambiguous"


def test_an_unread_plaque_leaves_neither_limit_standing():
    road = Road()
    road.passes(sign(1, 45))
    assert road.passes(sign(2, 20, conditions=["unread_plaque"])).reason == "ambiguous"


def test_a_short_blind_spell_is_reported_and_keeps_the_limit():
    road = Road()
    road.passes(sign(1, 45))
    limit = road.drive(3, blind=True)
    assert (limit.value, limit.blind) == (45, True)


def test_the_further_of_two_signs_in_view_comes_into_force_last():
    road = Road()
    road.drive(0.5, sign(1, 55, size=60))
    road.drive(0.3, sign(1, 55, size=90), sign(2, 45, size=30))
    assert road.passes(sign(2, 45, size=85)).value == 45


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["speed_limit", "speed_advisory", "speed_limit_ahead"]),
            st.sampled_from([25, 35, 45]),
            st.booleans(),
        ),
        max_size=6,
    )
)
def test_the_limit_is_the_last_unconditional_one(posted):
    road, expected = Road(), None
    for track, (kind, value, trucks) in enumerate(posted):
        expected = value if kind == "speed_limit" and not trucks else expected
        assert road.passes(sign(track, value, kind, ["trucks"] * trucks)).value == expected
    assert [event.event for event in road.events] == ["confirmed", "left"] * len(posted)
