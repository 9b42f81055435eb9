from edge_app.messages import TrackedSign, View
from edge_app.signs.passing import SignLog, Whole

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


def board(track, text):
    return TrackedSign(track=track, box=(0, 0, 40, 10 * len(text)), kind="guide", text=text, score=1)


def test_a_board_keeps_its_fullest_reading_when_a_new_track_reads_only_part_of_it():
    log = SignLog()
    log.see([board(1, "Assen\nGroningen")], 0, 0, {})
    log.see([board(2, "Groningen")], 3, 3 * STEP_NS, {})
    said = [(event.event, event.text) for event in log.expire(3 * STEP_NS, everything=True)]
    assert said == [("confirmed", "Assen\nGroningen"), ("left", "Assen\nGroningen")]


def test_a_piece_that_was_announced_says_whose_part_it_is():
    log, whole = SignLog(), Whole(View(9, (0, 0, 40, 80)), 1.0, parts=[2])
    for number in range(9):
        log.see([board(1, "Groningen"), board(2, "Assen")], number, number * STEP_NS, {})
    said = log.see([board(1, "Assen\nGroningen")], 9, 9 * STEP_NS, {}, {1: whole})
    assert [(event.event, event.id, event.part_of) for event in said] == [("changed", 1, None), ("left", 2, 1)]


def test_a_lit_signs_next_message_replaces_a_longer_one():
    log = SignLog()
    for number, text in enumerate(["QUEUE AHEAD"] * 9 + ["FOG"]):
        said = log.see([board(1, text)], number, number * STEP_NS, {})
    assert [(event.event, event.text) for event in said] == [("changed", "FOG")]
