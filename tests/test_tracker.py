import itertools
from functools import partial

import numpy as np
import pytest

from edge_app.assets import MODELS
from edge_app.config import Config
from edge_app.geometry import around, iou, union
from edge_app.inference import Model
from edge_app.tracking.attention import settled_boxes, wanted_looks
from edge_app.tracking.following import Frame
from edge_app.tracking.methods import tracking_method
from edge_app.tracking.tracker import Tracker
from edge_app.vision.findings import Findings, WordRegion
from edge_app.vision.validator import textness
from tests.pictures import lettering, roadside, scenery

WORD = lettering("Harbor", (200, 70))


@pytest.fixture
def tracker():
    method = tracking_method(Config().tracking, partial(textness, Model(MODELS / "validator.onnx")))
    return Tracker(method, itertools.count(1), Config().budget)


def passing(index, hidden=False):
    """A word that doubles in size, speeds up and shakes."""
    zoom = 1 / (1 - index / 80)
    middle = (320 + 110 * zoom, 180 - 50 * zoom + 1.5 * np.sin(index))
    image = scenery() if hidden else roadside(WORD, 70 * zoom, middle)
    return Frame(np.array(image.convert("L")), index * 33_333_333), around(*middle, 61 * zoom, 15 * zoom)


def found(*boxes, text="Harbor", confidence=0.99):
    return Findings(
        [
            WordRegion(box, 0.95, textness=1, was_read=True, text=text, confidence=confidence, sharpness=1)
            for box in boxes
        ]
    )


def run(tracker, frames, detect_on, lag=0, hidden=()):
    shots = [passing(index, index in hidden) for index in range(frames)]
    for index, (frame, _) in enumerate(shots):
        tracker.advance(frame)
        if index - lag in detect_on:
            tracker.merge(found(shots[index - lag][1]), [f for f, _ in shots[index - lag : index + 1]], None)
    return shots[-1][1]


def test_particles_alone_follow_a_growing_word(tracker):
    truth = run(tracker, 32, {0, 3})
    (track,) = tracker.tracks
    assert track.lost_ns is None
    assert iou(track.motion.box, truth) > 0.65


def test_late_detections_are_matched_on_their_own_frame(tracker):
    truth = run(tracker, 41, set(range(0, 40, 5)), lag=9)
    (track,) = tracker.tracks
    assert (track.id, track.text) == (1, "Harbor")
    assert iou(track.motion.box, truth) > 0.7


def test_one_look_confirms_nothing(tracker):
    run(tracker, 4, {0})
    assert [track.confirmed for track in tracker.tracks] == [False]


def test_a_hidden_word_is_lost_and_comes_back_with_its_id(tracker):
    run(tracker, 31, {0, 5, 10, 30}, hidden=range(14, 26))
    assert [(track.id, track.lost_ns) for track in tracker.tracks] == [(1, None)]


def test_the_score_ends_a_track_whose_word_is_gone(tracker):
    run(tracker, 16, {0, 5}, hidden=range(10, 16))
    assert tracker.tracks[0].lost_ns is not None


def test_a_settled_word_is_not_read_again_until_it_has_grown(tracker):
    run(tracker, 2, {0})
    assert (list(wanted_looks(tracker.tracks)), settled_boxes(tracker.tracks)) == ([1], [])
    tracker.tracks.clear()
    run(tracker, 8, {0, 2, 4})
    assert (wanted_looks(tracker.tracks), len(settled_boxes(tracker.tracks))) == ({}, 1)
    tracker.tracks[0].motion.height *= 1.5
    assert settled_boxes(tracker.tracks) == []


def test_a_joined_box_is_split_between_its_words(tracker):
    luma = np.array(lettering("Harbor  Harbor", (420, 96), 30).convert("L"))
    left, right = (68, 33, 130, 31), (220, 33, 130, 31)
    for index, findings in enumerate([found(left, right)] * 2 + [found(union((left, right)), text="HarborHarbor")] * 2):
        frame = Frame(luma, index * 33_333_333)
        tracker.advance(frame)
        tracker.merge(findings, [frame], None)
    assert [(track.id, track.text, track.lost_ns) for track in tracker.tracks] == [
        (1, "Harbor", None),
        (2, "Harbor", None),
    ]


def test_persistent_gibberish_is_withdrawn(tracker):
    for index, text in enumerate(("xq", "lIl", "w", "nn", "rv")):
        frame, box = passing(index)
        tracker.advance(frame)
        tracker.merge(found(box, text=text, confidence=0.05), [frame], None)
    assert [(track.hits, track.confirmed) for track in tracker.tracks] == [(5, False)]
