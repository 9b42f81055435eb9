import itertools

import cv2
import numpy as np
import pytest

from edge_app.assets import DEMO_DRIVE
from edge_app.config import CameraConfig, Config
from edge_app.runtime.replay import replay
from tests.pictures import approach, bgr, disc, roadside, write_video
from tests.support import json_lines, limits_in, signtrack


def published(source, topic, **camera):
    config = Config(region="DE", camera=CameraConfig(source=str(source), **camera))
    return [message for message in replay(config) if message.topic == topic]


def limits_in_force(source, **camera):
    return [value for value, _ in itertools.groupby(limit.value for limit in published(source, "limit", **camera))]


def test_the_same_output_twice_with_one_id_for_each_word(limit_clip):
    first, second = (signtrack("replay", "--json", limit_clip) for _ in range(2))
    frames = json_lines(first)
    assert (first.returncode, first.stdout) == (0, second.stdout)
    assert [(frame["frame"], frame["status"]) for frame in frames] == [(index, "tracked") for index in range(54)]
    assert (frames[0]["examined"], frames[-1]["examined"]) == (None, 50)
    assert limits_in(*frames) == {(35, "mph")}
    words = {word["track"]: word["text"] for frame in frames for word in frame["words"]}
    assert sorted(text for text in words.values() if text in ("35", "LIMIT", "SPEED")) == ["35", "LIMIT", "SPEED"]


def test_the_demo_drive_means_what_it_shows():
    messages = list(replay(Config(camera=CameraConfig(source=str(DEMO_DRIVE)))))
    events = [message for message in messages if message.topic == "sign"]
    assert [(e.kind, e.value, e.conditions) for e in events if e.event == "confirmed"] == [
        ("speed_limit", 35, []),
        ("guide", None, []),
        ("speed_advisory", 25, []),
        ("speed_limit", 20, ["school"]),
        ("speed_limit", 45, []),
        ("stop", None, []),
    ]
    assert [e.text for e in events if e.kind == "guide"][-1] == "Harbor Bridge\nAirport"
    assert [v for v, _ in itertools.groupby(m.value for m in messages if m.topic == "limit")] == [None, 35, 45]


def test_a_disc_that_is_passed_is_a_limit_and_one_that_keeps_its_distance_is_not(tmp_path):
    assert limits_in_force(write_video(tmp_path / "sign.mp4", approach(disc(80)))) == [None, 80]
    lorry = [bgr(roadside(disc(80), 50 + 2 * np.sin(i / 9), (330 + 6 * np.sin(i / 5), 200))) for i in range(90)]
    assert limits_in_force(write_video(tmp_path / "lorry.mp4", lorry)) == [None]


def test_rotated_video(tmp_path, limit_frames):
    turned = [np.rot90(frame) for frame in limit_frames]
    assert limits_in_force(write_video(tmp_path / "tagged.mp4", turned, rotation=-90)) == [None, 35]
    assert limits_in_force(write_video(tmp_path / "untagged.mp4", turned), rotation=90) == [None, 35]


def test_odd_size_and_variable_rate(tmp_path, limit_frames):
    kept = [index for index in range(54) if index % 5 != 2]
    times_ms = [index * 33 for index in kept]
    clip = write_video(
        tmp_path / "odd.mkv", [limit_frames[i][:-1, :-1] for i in kept], times_ms, pixel_format="yuv444p"
    )
    frames = published(clip, "frame")
    assert [round((frame.capture_ns - frames[0].capture_ns) / 1e6) for frame in frames] == times_ms
    assert limits_in_force(clip) == [None, 35]


def test_a_folder_plays_in_numeric_order(tmp_path, limit_frames):
    for index, frame in enumerate(limit_frames[::3]):
        cv2.imwrite(str(tmp_path / f"shot{index}.JPG"), frame)
    (tmp_path / "notes.txt").write_text("not a picture")
    widths = [
        sign.box[2] for frame in published(tmp_path, "frame", folder_fps=10) for sign in frame.signs if sign.value == 35
    ]
    assert len(widths) > 5 and widths[::3] == sorted(widths[::3])


def test_nothing_under_a_mask_is_seen(limit_clip):
    assert limits_in_force(limit_clip, masks=[(0.5, 0, 0.5, 0.6)]) == [None]


@pytest.mark.parametrize("command", ["replay", "run"])
def test_bad_videos_get_one_line_and_a_failure(tmp_path, limit_clip, command):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "noise.mp4").write_bytes(bytes(range(256)) * 20)
    (tmp_path / "notes.txt").write_text("Dear diary\n" * 500)
    (tmp_path / "cut.mp4").write_bytes(limit_clip.read_bytes()[: limit_clip.stat().st_size // 4])
    (tmp_path / "shots").mkdir()
    causes = {
        "missing.mp4": "No such file",
        "empty.mp4": "empty",
        "noise.mp4": "not a video",
        "notes.txt": "not a video",
        "cut.mp4": "truncated",
        "shots": "no images",
    }
    for name, cause in causes.items():
        options = ["--publish", f"ipc://{tmp_path}/events", "--source"] if command == "run" else []
        result = signtrack(command, *options, tmp_path / name)
        (line,) = result.stderr.splitlines()
        assert result.returncode == 1 and cause in line.split(name)[1]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_truncated_video_keeps_its_good_frames_and_the_next_video(tmp_path, limit_frames, limit_clip, suffix):
    whole = write_video(tmp_path / f"whole{suffix}", limit_frames).read_bytes()
    (tmp_path / f"cut{suffix}").write_bytes(whole[: len(whole) // 2])
    result = signtrack("replay", "--json", tmp_path / f"cut{suffix}", limit_clip)
    counts = [len(list(frames)) for _, frames in itertools.groupby(json_lines(result), lambda frame: frame["video"])]
    assert result.returncode == 1 and "truncated" in result.stderr
    assert 10 < counts[0] < 54 == counts[1]
