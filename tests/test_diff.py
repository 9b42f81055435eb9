import json
import shutil
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_app.config import CameraConfig, Config
from edge_app.fleet.changes import Output, changes_between
from edge_app.fleet.inventory import Entry
from edge_app.fleet.saved_output import read_output
from edge_app.runtime.replay import replay
from tests.support import ROOT, json_lines, signtrack


def sign(value, x=0, kind="speed_limit", **more):
    return {"box": [x, 0, 40, 40], "kind": kind, "value": value, "unit": value and "mph", "score": 1} | more


def saved(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def drive(*spans, video="a.mp4"):
    """Each span is a first frame, a last frame and a sign."""
    return [
        {"video": video, "frame": frame, "signs": [{"track": a} | s for a, b, s in spans if a <= frame <= b]}
        for frame in range(400)
    ]


def changes(a, b):
    found = changes_between(read_output(str(a)), read_output(str(b)))
    return [(change.change, change.a and change.a.value, change.b and change.b.value) for change in found]


def test_every_kind_of_output_of_one_drive_agrees(tmp_path, limit_clip):
    inventories = [tmp_path / f"signs.{suffix}" for suffix in ("csv", "jsonl", "geojson")]
    result = signtrack("replay", "--json", limit_clip, *(f"--inventory={path}" for path in inventories))
    assert "no position" in result.stderr
    messages = replay(Config(camera=CameraConfig(source=str(limit_clip))))
    heard = saved(tmp_path / "heard", ({"topic": m.topic} | msgspec.to_builtins(m) for m in messages))
    resaved = tmp_path / "resaved.csv"
    resaved.write_text(inventories[0].read_text("utf-8-sig").replace(",", ";").replace(".", ","))
    (tmp_path / "wide").write_text(result.stdout, "utf-16", newline="\r\n")
    (tmp_path / "marked").write_text(result.stdout + "\n", "utf-8-sig", newline="\r\n")
    (tmp_path / "same").write_text(result.stdout)
    (tmp_path / "other").write_text(result.stdout.replace('"value":35', '"value":85'))
    for output in (*inventories, heard, resaved, tmp_path / "wide", tmp_path / "marked"):
        assert changes(output, tmp_path / "same") == [], output
        assert changes(output, tmp_path / "other") == [("changed", 35, 85)], output


def test_the_command_speaks_and_exits_as_diff_does(tmp_path):
    a = saved(tmp_path / "a", drive((10, 50, sign(35)), (200, 220, sign(None, kind="text", text="\x1b[2Jgone"))))
    b = saved(tmp_path / "b", drive((12, 48, sign(85)), (300, 320, sign(45))))
    plain, as_json = signtrack("diff", a, b), signtrack("diff", "--json", a, b)
    assert (plain.returncode, as_json.returncode) == (1, 1)
    assert plain.stdout.splitlines() == [
        "a.mp4  frames 10-50  changed  speed_limit 35 mph -> speed_limit 85 mph",
        'a.mp4  frames 220-220  removed  text " [2Jgone"',  # lettering is gathered before it is confirmed
        "a.mp4  frames 300-320  added  speed_limit 45 mph",
    ]
    assert [(line["change"], line["b"] and line["b"]["value"]) for line in json_lines(as_json)] == [
        ("changed", 85),
        ("removed", None),
        ("added", 45),
    ]
    piped = subprocess.run([sys.executable, "-m", "edge_app", "diff", "-", a], input=a.read_bytes(), check=False)
    assert piped.returncode == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"\xff\xd8\xff\xe0", "not output of signtrack"),
        (b'{"video": "a", "frame": 0, "signs": []}\n{"video": "a", "fra', "line 2"),
        (b'{"name": "something else"}', "line 1"),
        (b'{"format": 2, "drive": "a"}', "format"),
        (b'{"image": "a.jpg", "words": [], "signs": []}', "stills"),
    ],
)
def test_trouble_is_one_line_and_status_2(tmp_path, content, cause):
    if content:
        (tmp_path / "b").write_bytes(content)
    result = signtrack("diff", "--json", saved(tmp_path / "a", drive()), tmp_path / "b")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "") and cause in line


def test_a_passing_misread_counts_and_a_sign_found_twice_does_not(tmp_path):
    a = saved(tmp_path / "a", drive((10, 200, sign(35))))
    assert changes(a, saved(tmp_path / "b", drive((10, 40, sign(35)), (150, 200, sign(35))))) == []
    misread = drive((10, 20, sign(85, track=1)), (21, 200, sign(35, track=1)))
    assert changes(a, saved(tmp_path / "b", misread)) == [("changed", 35, 35)]
    assert changes(a, saved(tmp_path / "b", drive((300, 340, sign(35))))) == [
        ("removed", 35, None),
        ("added", None, 35),
    ]


def test_stills_are_paired_by_name_and_their_signs_by_place(tmp_path):
    def stills(path, images):
        return saved(path, ({"image": name, "words": [], "signs": signs} for name, signs in images.items()))

    a = stills(tmp_path / "a", {"old/x/1.jpg": [sign(30), sign(50, 100)], "old/y/1.jpg": [sign(70)]})
    b = stills(tmp_path / "b", {"/new/y/1.jpg": [sign(70, 2)], "/new/x/1.jpg": [sign(30, 100), sign(50)]})
    assert changes(a, b) == [("changed", 30, 50), ("changed", 50, 30)]


def entry(first, length, value):
    return Entry(
        drive="a", id=1, kind="speed_limit", value=value, confidence=1, confirmed_frame=first,
        last_frame=first + length, first_seen_s=0, last_seen_s=0, box=(0, 0, 9, 9),
    )  # fmt: skip


entries = st.lists(st.builds(entry, st.integers(0, 300), st.integers(0, 60), st.sampled_from([30, 50, 80])), max_size=8)


@given(entries, entries)
def test_exactly_the_signs_without_a_match_are_listed(a, b):
    def unmatched(ours, theirs):
        def near(x, y):
            return max(x.confirmed_frame, y.confirmed_frame) - min(x.last_frame, y.last_frame) <= 15

        return sorted(id(x) for x in ours if not any(x.value == y.value and near(x, y) for y in theirs))

    found = list(changes_between(Output({"a": a}, False), Output({"b": b}, False)))
    assert sorted(id(change.a) for change in found if change.a) == unmatched(a, b)
    assert sorted(id(change.b) for change in found if change.b) == unmatched(b, a)


def test_a_recording_replays_to_what_it_holds_and_puts_its_sign_on_the_map(tmp_path):
    recording, signs = tmp_path / "fleet/van/signtrack-000001-20260101T000000Z.mcap", tmp_path / "signs.geojson"
    recording.parent.mkdir(parents=True)
    shutil.copy(ROOT / "tests/recordings/format-1.mcap", recording)
    result = signtrack("replay", "--json", tmp_path / "fleet", "--inventory", signs)
    places = {f["properties"]["value"]: f["geometry"]["coordinates"] for f in json.loads(signs.read_text())["features"]}
    assert result.returncode == 0 and places[60][1] == 51.5
    (tmp_path / "other").write_text(result.stdout.replace('"value":60', '"value":80'))
    assert ("changed", 60, 80) in changes(recording, tmp_path / "other")
    assert [change for change in changes(recording, signs) if change[1] != change[2]] == []
