from edge_app.messages import TrackedSign
from edge_app.signs.passing import SignLog

STEP_NS = 100_000_000


def sign(track, value, conditions=()):
    box = (0, 0, 40, 40)
    return TrackedSign(track=track, box=box, kind="speed_limit", value=value, conditions=list(conditions), score=1)


def events(*frames):
    log, said = SignLog(), []
    for number, signs in enumerate([*frames, *[[]] * 20]):
        said += log.see(signs, number, number * STEP_NS, {}) + log.expire(number * STEP_NS)
    return [(event.event, event.id) for event in said]


def test_a_sign_on_both_sides_and_briefly_hidden_is_one_event():
    assert events([sign(1, 35), sign(2, 35)], *[[]] * 8, [sign(3, 35)]) == [("confirmed", 1), ("left", 1)]


def test_a_condition_read_late_changes_the_sign():
    assert events([sign(1, 20)], [sign(1, 20, ["school"])]) == [("confirmed", 1), ("changed", 1), ("left", 1)]
