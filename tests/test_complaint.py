"""From "it showed the wrong limit at 14:05" to a test that fails."""

import json
import shutil
import time
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import av
import cv2
import msgspec
import numpy as np
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from typer.testing import CliRunner

from edge_app.bus.marks import send_mark
from edge_app.cli.app import app
from edge_app.cli.text import Narrator
from edge_app.config import CameraConfig, Config, VehicleConfig
from edge_app.errors import SignTrackError
from edge_app.evaluation.sets import load_set
from edge_app.hardware.profiles import AS_IT_IS
from edge_app.messages import LimitMessage, Position, SignMessage
from edge_app.recording import reading
from edge_app.runtime.excerpt import Excerpt, Span
from edge_app.runtime.local_time import parse_when
from edge_app.signs.wording import duration, why_limit
from edge_app.stages.topics import Published
from scripts.measure.observer import Observer
from tests.pictures import approach, disc, write_video
from tests.recorded_road import RecordedRoad
from tests.support import ROOT
from tests.test_limit import END, MOTORWAY, TOWN, UNREAD, ZONE_30, Road, limit


def command(*arguments, status=0):
    """In this process, which has its libraries loaded."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def records(*arguments):
    return [json.loads(line) for line in command(*arguments, "--json").splitlines()]


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new).replace('"draft": true, ', ""))


def test_a_complaint_is_found_by_its_time_exported_corrected_and_proven_fixed(tmp_path, config_file):
    """A van that is set up for Britain passes a 60 in Ireland, and shows 60 mph."""
    frames, drives, labelled = approach(disc(60)), tmp_path / "drives", tmp_path / "set"
    source = write_video(tmp_path / "road.mp4", frames + frames[-1:] * 5)
    config = config_file(f'region = "GB"\n[hints]\nendpoint = "ipc://{tmp_path}/hints"')
    with Observer("--source", source, "--loop", "--config", config, "--record", drives) as live:
        live.until("health", lambda health: health["recording"] and health["recording"]["frames"])
        shown = live.until("limit", lambda limit: limit["value"] and limit["age_s"] < 0.5)
        shown_s = time.time() - (time.monotonic_ns() - shown["time_ns"]) / 1e9
        send_mark(shown["run"], "from the page")
        with zmq.Context() as context, context.socket(zmq.PUB) as hints:
            hints.connect(f"ipc://{tmp_path}/hints")
            live.until("health", lambda health: health["hints"]["accepted"] or hints.send_json({"mark": "button"}))
        live.until("health")
    assert {mark["mark"] for mark in records("why", drives)} == {"from the page", "button"}

    complaint = datetime.fromtimestamp(shown_s + 0.01, ZoneInfo("Europe/London")).strftime("%H:%M:%S.%f")
    told = records("why", drives, complaint, "--pictures", tmp_path)[0]
    assert (told["limit"]["value"], told["limit"]["unit"], told["limit"]["rule"]) == (60, "mph", "new_limit")
    assert [(sign["value"], sign["conditions"]) for sign in told["signs"]] == [(60, [])]
    close_up = cv2.imread(told["picture"])[:, 640:].astype(int)
    assert (close_up[..., 2] - close_up[..., 1] > 80).mean() > 0.02  # the red ring

    end = (datetime.fromisoformat(told["when"]) + timedelta(seconds=1)).isoformat()
    command("export", drives, labelled, "--from", told["from"], "--to", end)
    (case,) = (labelled / "clips").glob("*.json")
    assert "still drafts" in command("eval", case, "--strict")

    rewrite(case, '[60, "mph"]', '[60.0, "KM/H"]')
    rewrite(labelled / "check.jsonl", '"mph"', '"km/h"')
    assert "wrong limit in force" in command("eval", case, "--strict", status=1)
    assert ".jpg: wrong limit" in command("eval", labelled, "--strict", "--region", "GB", status=1)
    for corrected in (case, labelled):
        assert "drafts" not in command("eval", corrected, "--strict", "--region", "IE")


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """From 14:04:30 in Berlin: a 70 at 14:04:35, and one for rain, and an unread sign at 14:05:20."""
    with RecordedRoad(tmp_path_factory.mktemp("drive"), "2026-03-09T13:04:30+00:00", max_mb=20, noise=15) as road:
        road.drive(4.7)
        road.passes(limit(70), limit(50, "wet", plates=["BEI NÄSSE"]), then_s=44.7)
        road.passes(UNREAD, then_s=10)
    return road.folder


def frames_of(path, start=None, end=None):
    return records("replay", path, *(["--from", start] if start else []), *(["--to", end] if end else []))


@pytest.mark.parametrize(
    ("start", "end"),
    [("14:05", "14:05:01"), ("30", "31"), ("2026-03-09 14:05:00", "2:05:01 pm"), ("2026-03-09T13:05Z", "31s")],
)
def test_a_replay_from_a_time_keeps_the_frames_numbers_and_the_limit_then_in_force(drive, start, end):
    frames = frames_of(drive, start, end)
    assert [frame["frame"] for frame in frames] == list(range(300, 310))
    assert (frames[0]["time_s"], frames[0]["local_time"]) == (30, "2026-03-09T14:05:00.000+01:00")
    first = frames[0]["limit"]
    assert (first["state"], first["value"], first["conditional"][0]["value"]) == ("known", 70, 50)
    assert first["age_s"] == pytest.approx(25, abs=1.5)


def test_a_recording_without_checkpoints_starts_from_the_limit_that_it_published(tmp_path):
    class Older(RecordedRoad):
        def send(self, message):
            super().send(replace(message, checkpoint=None) if isinstance(message, Published) else message)

    with Older(tmp_path) as road:
        road.passes(limit(80), then_s=9)
    assert [frame["limit"]["value"] for frame in frames_of(tmp_path, "8", "8.3")] == [80] * 3
    assert '"60"' in command("why", ROOT / "tests/recordings/format-1.mcap", "1.2", "--pictures", tmp_path)


def test_a_part_of_a_video_is_that_part_of_its_whole_replay(limit_clip):
    whole = frames_of(limit_clip)
    assert frames_of(limit_clip, "1.6", "1.7") == whole[48:51] and whole[48]["limit"]["value"] == 35


def test_text_and_video_show_the_time(drive, tmp_path):
    said = command("replay", drive, "--from", "14:05", "--to", "14:05:00.2", "--annotate", tmp_path / "part.mp4")
    assert "limit in force: 70 km/h\n14:05:00.0  on 2026-03-09 (UTC+01:00)" in said
    with av.open(str(tmp_path / "part.mp4")) as video:
        rows = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    assert len(rows) == 2 and all(np.median(row[32:48]) < 60 < np.median(row[48:]) for row in rows)


def test_resume_tells_one_part_of_a_drive_from_another(drive, tmp_path):
    def numbers(start):
        said = command("replay", drive, "--resume", "--work-dir", tmp_path, "--json", "--from", start, "--to", 0.3)
        return [json.loads(line)["frame"] for line in said.splitlines() if line.startswith("{")]

    assert [numbers(0.1), numbers(0.2), numbers(0.2)] == [[1, 2], [2], [2]]


def test_a_minute_lists_each_limit_with_its_signs_plaques_and_rule(drive, tmp_path):
    before, after = records("why", drive, "14:05", "--pictures", tmp_path)
    assert (before["limit"]["value"], before["when"][11:19]) == (70, "14:04:35")
    assert [(sign["conditions"], sign["lines"]) for sign in before["signs"]] == [
        ([], ["70"]),
        (["wet"], ["50", "BEI NÄSSE"]),
    ]
    assert (after["local_time"][11:19], after["limit"]["rule"]) == ("14:05:20", "unread_sign")
    assert not after["signs"][0]["is_read"] and cv2.imread(after["picture"]).shape == (90, 160, 3)
    assert "could not be read" in command("why", drive, "14:05:25", "--pictures", tmp_path)


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ("15:00", "15:01", r"no pictures at 2026-03-09 15:00:00\+01:00, and runs from 2026-03-09 14:04:30\+01:00 to"),
        ("25:00", None, "'25:00' is not a time"),
        ("2026-02-30 14:05", None, "is not a time"),
        ("nan", None, "is not a time"),
        ("5", "5", "must be later"),
        ("14:05", "2026-03-09 14:04", "must be later"),
    ],
)
def test_a_time_that_cannot_be_played_is_named(drive, start, end, cause):
    with pytest.raises(SignTrackError, match=cause):
        Excerpt(Config(camera=CameraConfig(str(drive))), AS_IT_IS, Span.parse(start, end))


def test_a_video_has_no_local_time(limit_clip):
    assert "only a recording has a local time" in command("replay", limit_clip, "--from", "14:05", status=1)


@given(st.datetimes(datetime(1970, 1, 1), datetime(2200, 1, 1)), st.integers(-12 * 4, 14 * 4))
def test_any_time_that_is_printed_is_understood(moment, quarter_hours):
    moment = moment.replace(tzinfo=timezone(timedelta(minutes=15 * quarter_hours)))
    when = parse_when(moment.isoformat())
    assert datetime.combine(when.day, when.time) == moment


def short_runs(folder, *starts, **settings):
    for index, start in enumerate(starts):
        with RecordedRoad(folder, start, run=f"run {index}", **settings) as road:
            road.passes(limit(10 * (index + 1)), then_s=1)


def told_at(folder, when):
    return records("why", folder, when, "--pictures", folder.with_name("pictures"))[-1]["limit"]["value"]


def test_a_time_on_two_days_or_in_the_repeated_hour_is_never_guessed(tmp_path):
    short_runs(
        tmp_path, "2026-10-24T12:05+00:00", "2026-10-25T00:30+00:00", "2026-10-25T01:30+00:00", "2026-10-25T13:05+00:00"
    )
    with pytest.raises(SignTrackError, match=r"'2026-10-24 14:05:00\+02:00', '2026-10-25 14:05:00\+01:00'"):
        told_at(tmp_path, "14:05")
    with pytest.raises(SignTrackError, match="more than one moment"):
        told_at(tmp_path, "2026-10-25 02:30")
    assert [told_at(tmp_path, when) for when in ("2026-10-24 14:05", "02:30+02:00", "02:30+01:00")] == [10, 20, 30]


def test_local_time_follows_the_position(tmp_path):
    short_runs(tmp_path, "2026-03-09T20:05+00:00", region="US", said={"position": Position(39.74, -104.99)})
    assert told_at(tmp_path, "14:05") == 10


def test_a_clock_that_is_set_in_mid_drive_dates_what_follows(tmp_path):
    with RecordedRoad(tmp_path, "1970-01-01T00:01+00:00") as road:
        road.drive(2)
        road.start_s = datetime(2026, 3, 9, 13, 5, tzinfo=timezone.utc).timestamp()
        road.passes(limit(30), then_s=5)
    assert [frame["frame"] for frame in frames_of(tmp_path, "14:05:06", "14:05:06.2")] == [60, 61]


def test_finding_a_moment_opens_no_more_files_in_a_long_recording(drive, tmp_path, monkeypatch):
    def files_opened():
        opened = set()
        monkeypatch.setattr(reading, "index_of", lambda file: opened.add(file.name) or index_of(file))
        assert told_at(tmp_path / "long", "14:05:10") == 70 and frames_of(tmp_path / "long", "14:05", "14:05:00.1")
        return opened

    index_of = reading.index_of
    shutil.copytree(drive, tmp_path / "long")
    few = files_opened()
    short_runs(tmp_path / "long", *(f"2026-03-09T{hour}:00+00:00" for hour in range(14, 22)))
    assert files_opened() == few


def sign(event, frame, value):
    return SignMessage(
        event=event, id=1, track=1, frame=frame, box=(1, 1, 9, 9), kind="speed_limit", value=value, unit="km/h",
        conditions=[], text=None, confidence=1, first_seen_ns=0, last_seen_ns=0,
    )  # fmt: skip


def test_diff_numbers_a_folders_runs_as_its_replay_does(tmp_path):
    for run, value in (("first", 30), ("second", 50)):
        with RecordedRoad(tmp_path / "drives", run=run) as road:
            road.drive(3.9)
            events = [replace(sign(*each, value), run=run) for each in (("confirmed", 2), ("left", 4))]
            road.send(Published(road.time_ns, [("sign", msgspec.json.encode(event)) for event in events], None))
    frames = frames_of(tmp_path / "drives")
    for index, value in ((2, 30), (42, 50)):
        frames[index]["signs"] = [
            {"track": value, "box": [1, 1, 9, 9], "kind": "speed_limit", "value": value, "unit": "km/h", "score": 1}
        ]
    (tmp_path / "replayed.jsonl").write_text("\n".join(map(json.dumps, frames)))
    assert command("diff", tmp_path / "drives", tmp_path / "replayed.jsonl") == ""


def test_an_export_adds_to_a_set_and_leaves_its_corrections_alone(limit_clip, tmp_path):
    mine = '{"image": "mine.jpg", "signs": []}'
    (tmp_path / "train.jsonl").write_text(mine, "utf-16")
    arguments = "export", limit_clip, tmp_path, "--from", 1, "--to", 1.2, "--train", "--every", 0.1
    command(*arguments)
    first, *added = load_set(tmp_path / "train.jsonl").stills
    assert not first.draft and [still.image[-10:] for still in added] == ["000030.jpg", "000033.jpg"]
    assert all(still.draft and still.signs[0].value == 35 and cv2.imread(still.image) is not None for still in added)
    with pytest.raises(SignTrackError, match="already"):
        command(*arguments)


def test_labels_take_numbers_and_units_as_people_write_them(tmp_path):
    def still(value, unit):
        sign = {"box": [1, 1, 9, 9], "kind": "speed_limit", "value": value, "unit": unit}
        (tmp_path / "a.jsonl").write_text(json.dumps({"image": "a.jpg", "signs": [sign]}))
        (read,) = load_set(tmp_path / "a.jsonl").stills[0].signs
        return read.value, read.unit

    assert [still(45.0, "MPH"), still("50", "kph")] == [(45, "mph"), (50, "km/h")]
    for value, unit, cause in ((45.5, "mph", "value"), (45, "knots", "'knots' must be mph or km/h")):
        with pytest.raises(SignTrackError, match=f"line 1: .*{cause}"):
            still(value, unit)
    (tmp_path / "b.json").write_text(
        '{"limits": [[45.0, "MPH"]], "in_force": [{"from_frame": 3.0, "limit": [45, "Mph"]}]}'
    )
    (clip,) = load_set(tmp_path / "b.json").clips
    assert clip.limits == [clip.in_force[0].limit] == [(45, "mph")]


@pytest.mark.parametrize(
    ("happenings", "rule", "words"),
    [
        ([], None, "No limit sign has been passed yet."),
        ([limit(60)], "new_limit", "A limit sign was passed 2 s ago."),
        ([limit(60), limit(60, "unread_plaque")], "new_limit", "A limit sign was passed 4 s ago."),
        ([ZONE_30], "new_limit", "set the limit of the zone"),
        ([UNREAD], "unread_sign", "could not be read"),
        ([[limit(60), limit(80)]], "several_limits", "Different limits"),
        ([limit(60, is_ours=False)], "uncertain_limit", "another road"),
        ([limit(60), END], "end_of_limit", "has ended"),
        ([TOWN], "end_of_limit", "the limit for towns"),
        ([TOWN, limit(30), "turn"], "turned", "has turned, so the limit for towns"),
        ([limit(60), "turn"], "turned", "onto another road"),
        ([limit(60), limit(40, "trucks")], "conditional_limit", "binds this vehicle now"),
        ([MOTORWAY, limit(120)], "law", "allows this vehicle less"),
    ],
)
def test_the_limit_names_its_rule_and_says_why(happenings, rule, words):
    road = Road("DE", VehicleConfig(kind="truck"))
    road.follows(*happenings)
    road.restart()
    assert words in why_limit(road.state) and road.step().rule == rule


def test_blindness_and_expiry_are_rules_too():
    road = Road()
    road.passes(limit(60))
    assert road.drive(4, usable=False).rule == "blind"
    road.passes(limit(60))
    assert (road.drive(601).rule, duration(50472)) == ("expiry", "14 h")


@pytest.mark.parametrize("country", [None, "US"])
def test_a_region_is_asked_for_only_when_none_is_known(country, capfd):
    narrator = Narrator()
    narrator.tell(replace(sign("confirmed", 1, 25), kind="speed_advisory", unit=None))
    narrator.tell(LimitMessage(state="known", value=60, country=country))
    assert capfd.readouterr().out.count("give --region") == (country is None)
