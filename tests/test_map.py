"""Filmed passes with their tracks, through the real command, to a map."""

import json
import math
import shutil
import subprocess
from random import Random

import cv2
import pytest
from msgspec.structs import replace

from edge_app.earth import metres_between
from edge_app.fleet.drives import find_drives
from edge_app.fleet.inventory import Entry, InventoryBuilder, Listing
from edge_app.fleet.inventory_files import writer_for
from edge_app.fleet.saved_output import read_output
from edge_app.messages import Direction, Measure, Position, SignMessage
from scripts.rendering import limits, surveyed
from scripts.rendering.projected import Ride
from tests.support import ROOT, json_lines, needs, signtrack

THERE = Ride.straight(10, 4.1, heading=math.radians(90))
FRONT = THERE.post(2.5, -3, height_m=0.9)
BACK = FRONT._replace(facing=FRONT.facing + math.pi, point=FRONT.point - 1j)
FORMATS = ("csv", "jsonl", "geojson")
SHOP = SignMessage(
    event="left", id=1, track=1, frame=0, box=(0, 0, 9, 9), kind="text", value=None, unit=None, conditions=[],
    text="PIZZA", confidence=1, first_seen_ns=0, last_seen_ns=0,
)  # fmt: skip


def entries_in(path):
    return [entry for entries in read_output(str(path)).signs.values() for entry in entries]


def replay(folder, *options):
    settings = "--config", folder / "config.toml", "--work-dir", folder / "work", "--threads", 1, "--resume"
    result = signtrack("replay", folder / "drives", *settings, "--crops", folder / "drives/crops", *options)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """A sign that is changed from 50 to 70 overnight, and a 50 on its back. The camera is calibrated."""
    folder, rng = tmp_path_factory.mktemp("map"), Random(3)
    (folder / "drives").mkdir()
    for name, ride, value, day in (("a", THERE, 70, 1), ("b", THERE, 50, 0), ("c", THERE.backwards(), 50, 0)):
        sprites = dict.fromkeys((FRONT, BACK), limits.round_limit(Random(1), value))
        surveyed.film(folder / f"drives/{name}.mp4", rng, ride, sprites, (640, 360))
        surveyed.write_track(folder / f"drives/{name}.gpx", ride.fixes(rng, scatter_m=0.3), day)
    lens = {"image_width": 1280, "image_height": 720, "camera_matrix": [1062.4, 0, 640, 0, 1062.4, 360, 0, 0, 1]}
    (folder / "lens.json").write_text(json.dumps(lens))
    (folder / "config.toml").write_text('region = "DE"\n[camera]\nfov_deg = "lens.json"')
    inventories = [f"--inventory={folder}/signs.{suffix}" for suffix in FORMATS]
    return folder, json_lines(replay(folder, "--merge", "--json", *inventories))


def test_frames_give_the_bearing_and_the_distance(mapped):
    frame = [each for each in mapped[1] if each["video"].endswith("a.mp4") and each["signs"]][-3]
    seen = THERE.seen(0, FRONT) - 10 * frame["time_s"]
    for item in (*frame["signs"], *frame["words"]):
        assert item["bearing_deg"] == pytest.approx(math.degrees(math.atan2(seen.imag, seen.real)), abs=1)
        assert item["distance_m"] == pytest.approx(abs(seen), rel=0.15)


def test_each_face_is_one_entry_at_its_own_place_with_its_change(mapped):
    front, back = entries_in(mapped[0] / "signs.csv")
    for sign, post in ((front, FRONT), (back, BACK)):
        assert metres_between(Position(sign.latitude, sign.longitude), post.position) < 3
        assert abs(math.remainder(sign.facing_deg - post.facing_deg, 360)) < 5
    assert (front.value, front.previous_value, front.times_seen, front.side) == (70, 50, 2, "right")
    assert (back.value, back.previous_value, back.times_seen, back.side) == (50, None, 1, "left")
    assert (front.first_date[:16], front.date[:16]) == ("2027-01-15T08:00", "2027-01-16T08:00")
    assert front.osm == {"traffic_sign": "maxspeed", "maxspeed": "70", "direction": f"{front.facing_deg:.0f}"}
    assert all(entries_in(mapped[0] / f"signs.{suffix}") == [front, back] for suffix in FORMATS)


def test_a_crop_shows_its_sign_and_resume_makes_a_lost_one_again(mapped):
    folder = mapped[0]
    crop = folder / "drives/crops" / entries_in(folder / "signs.csv")[0].crop
    blue, green, red = cv2.split(cv2.imread(str(crop)).astype("float32"))
    is_the_ring = (red > 1.5 * green) & (red > 1.5 * blue)
    assert 50 < len(red) < 160 and is_the_ring.mean() > 0.1
    assert not is_the_ring[:, [0, -1]].any() and not is_the_ring[[0, -1]].any()  # all of it
    content = crop.read_bytes()
    crop.unlink()
    assert replay(folder).stderr.count("skipped") == 2 and crop.read_bytes() == content
    assert len(find_drives([str(folder / "drives")])) == 3  # and not the crops


@needs(shutil.which("ogrinfo"), "GDAL")
def test_gdal_opens_the_map_and_takes_signs_of_two_drives_with_one_id(mapped, tmp_path):
    front, back = entries_in(mapped[0] / "signs.geojson")
    assert front.id == back.id
    shutil.copy(mapped[0] / "signs.geojson", tmp_path)
    for copy in ("a.gpkg", "a.geojson"):
        subprocess.run(["ogr2ogr", copy, "signs.geojson"], check=True, cwd=tmp_path)
    assert [entry.value for entry in entries_in(tmp_path / "a.geojson")] == [70, 50]
    for name in ("signs.geojson", "a.gpkg"):
        result = subprocess.run(["ogrinfo", "-al", name], capture_output=True, text=True, check=True, cwd=tmp_path)
        assert result.stderr == "" and "Feature Count: 2" in result.stdout
        assert f"POINT ({front.longitude} {front.latitude})" in result.stdout
        assert "date (DateTime) = 2027/01/16 08:00" in result.stdout


def written(path, entries):
    with path.open("w", encoding=writer_for(path).encoding, newline="") as file:
        writer = writer_for(path)(file)
        for entry in entries:
            writer.add(entry)
        writer.end()
    return path


def listed(listing, *kinds):
    builder = InventoryBuilder("a.mp4", listing)
    return [entry for kind in kinds for entry in builder.see(replace(SHOP, kind=kind))]


def test_a_piece_that_joined_its_board_is_not_listed():
    builder = InventoryBuilder("a.mp4")
    events = [replace(SHOP, event="confirmed"), replace(SHOP, part_of=2), replace(SHOP, id=2, text="PIZZA HUT")]
    entries = [entry for event in events for entry in builder.see(event)] + builder.finish()
    assert [entry.text for entry in entries] == ["PIZZA HUT"]


def test_a_users_own_kind_is_listed_by_default():
    assert [entry.kind for entry in listed(Listing(lettering=False), "door_number")] == ["door_number"]


def test_lettering_is_listed_on_request_and_its_absence_is_no_difference(tmp_path):
    roads, everything = (listed(Listing(lettering=asked), "text", "stop") for asked in (False, True))
    assert ([entry.kind for entry in roads], [entry.kind for entry in everything]) == (["stop"], ["text", "stop"])
    full = written(tmp_path / "full.csv", everything)
    assert signtrack("diff", full, written(tmp_path / "roads.csv", roads)).returncode == 0
    assert "PIZZA" in signtrack("diff", full, written(tmp_path / "less.csv", everything[1:])).stdout


@pytest.mark.parametrize("suffix", FORMATS)
def test_directions_and_measures_come_back_whole(tmp_path, suffix):
    directions = [Direction("=Hall | B, 2: east", "up_left"), Direction("Café", "right")]
    entry = replace(listed(Listing(), "guide")[0], directions=directions, measure=Measure(3.6, "m"))
    assert entries_in(written(tmp_path / f"a.{suffix}", [entry])) == [entry]


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_inventory_from_before_signs_had_places_opens_whole(suffix):
    old = ROOT / "tests/inventories/format-1"
    stored = [json.loads(line) for line in old.with_suffix(".jsonl").read_text().splitlines()]
    assert len(stored) > 1
    assert entries_in(old.with_suffix(f".{suffix}")) == [Entry(**each | {"box": tuple(each["box"])}) for each in stored]


def test_bad_options_are_refused_before_any_work(tmp_path, config_file):
    (tmp_path / "file").touch()
    for options, cause in (
        (["--merge"], "--merge needs --inventory"),
        (["--crops", tmp_path / "file"], "cannot write"),
        (["--config", config_file('[camera]\nfov_deg = "lens.yml"')], "lens.yml: No such file"),
    ):
        result = signtrack("replay", ROOT / "demo/drive.mp4", *options)
        assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr
