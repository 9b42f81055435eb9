import json

import cv2
import msgspec
import numpy as np
import pytest

from edge_app.api import SignTrack, SignTrackError
from tests.pictures import approach, bgr, disc, roadside
from tests.support import json_lines, limits_in, signtrack


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def test_a_still_gets_the_commands_answer(tmp_path):
    pixels = bgr(roadside(disc(80), size=(641, 361)))
    cv2.imwrite(str(tmp_path / "a.png"), pixels)
    (printed,) = json_lines(signtrack("detect", "--json", "--region=DE", tmp_path / "a.png"))
    reader = SignTrack(region="de")
    assert as_json(reader.detect(pixels)) == [printed["words"], printed["signs"]]
    assert limits_in(printed) == {(80, "km/h")}
    assert reader.detect(pixels[..., ::-1].copy()[..., ::-1]) == reader.detect(pixels)


def test_a_stream_gets_the_commands_answers_as_it_comes(tmp_path):
    frames, buffer, taken = approach(disc(80)), np.empty((360, 640, 3), np.uint8), []
    for index, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / f"{index}.bmp"), frame)
    printed = json_lines(signtrack("replay", "--json", "--region=DE", tmp_path))

    def camera():
        for index, buffer[:] in enumerate(frames):
            taken.append(index)
            yield buffer

    answers = []
    for message in SignTrack(region="DE").follow(camera()):
        if message.topic == "frame":
            assert taken[-1] == message.frame
            answers.append(as_json(message))
    assert [(a["frame"], a["words"], a["signs"]) for a in answers] == [
        (p["frame"], p["words"], p["signs"]) for p in printed
    ]
    assert limits_in(*answers) == {(80, "km/h")}


def test_frames_keep_their_own_times():
    blank, times_ns = np.zeros((36, 64, 3), np.uint8), [10**18, 10**18 + 50_000_000, 10**18 + 250_000_000]
    stamps = [m.capture_ns for m in SignTrack().follow((blank, t) for t in times_ns) if m.topic == "frame"]
    assert np.diff(stamps).tolist() == np.diff(times_ns).tolist()
    assert [message for message in SignTrack().follow([]) if message.topic == "frame"] == []
    for frames, cause in (([(blank, 5), (blank, 5)], "must rise"), ([(blank, 0.5)], "nanoseconds"), ([None], "BGR")):
        with pytest.raises(SignTrackError, match=cause):
            list(SignTrack().follow(frames))


@pytest.mark.parametrize("pixels", [None, np.zeros((4, 4, 3)), *(np.zeros(s, np.uint8) for s in ((4, 4), (0, 4, 3)))])
def test_what_is_no_bgr_picture_is_refused(pixels):
    with pytest.raises(SignTrackError, match="uint8 BGR array"):
        SignTrack().detect(pixels)
