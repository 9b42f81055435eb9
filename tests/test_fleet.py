import csv
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from contextlib import ExitStack, suppress
from pathlib import Path

import cv2
import msgspec
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edge_app.assets import MODELS
from edge_app.config import CameraConfig, Config, ModelsConfig, SignsConfig
from edge_app.fleet import processes, store
from edge_app.fleet.drives import find_drives
from edge_app.fleet.inventory import Entry, InventoryBuilder
from edge_app.fleet.inventory_files import writer_for
from edge_app.fleet.job import Job, Keeping, Outcome, work
from edge_app.fleet.saved_output import read_output
from edge_app.fleet.store import settings_digest
from edge_app.hardware.profiles import AS_IT_IS, Timing
from edge_app.messages import Position, SignMessage
from tests.pictures import approach, disc, write_video
from tests.support import eventually, json_lines, signtrack

LIMITS = {"monday/2.mp4": 30, "monday/10.MP4": 50, "tuesday/van/shots": 80}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Three good drives, and one that is cut short."""
    root = tmp_path_factory.mktemp("fleet")
    for name, value in LIMITS.items():
        path, frames = root / name, approach(disc(value))
        (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
        if path.suffix:
            write_video(path, frames)
        for index, frame in enumerate([] if path.suffix else frames):
            cv2.imwrite(str(path / f"{index}.bmp"), frame)
    whole = (root / "monday/2.mp4").read_bytes()
    (root / "monday/3.mp4").write_bytes(whole[: len(whole) // 2])
    return root


def arguments(fleet, out):
    inventories = [f"--inventory={out}/signs.{suffix}" for suffix in ("csv", "jsonl")]
    return ["replay", str(fleet), "--json", "--region=DE", f"--work-dir={out}/work", *inventories]


def everything(result, out):
    faults = [line for line in result.stderr.splitlines() if line.startswith("signtrack:")]
    return result.returncode, result.stdout, faults, (out / "signs.csv").read_text(), (out / "signs.jsonl").read_text()


@pytest.fixture(scope="module")
def alone(fleet, tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    return signtrack(*arguments(fleet, out), "--threads=1"), out


def test_a_folder_is_answered_in_order_with_progress_and_an_inventory(fleet, alone):
    result, out = alone
    order = [str(fleet / name) for name in ("monday/2.mp4", "monday/3.mp4", "monday/10.MP4", "tuesday/van/shots")]
    assert list(dict.fromkeys(frame["video"] for frame in json_lines(result))) == order
    status, _, (fault,), _, listed = everything(result, out)
    assert status == 1 and "3.mp4" in fault and "truncated" in fault
    assert f"[4/4] {order[-1]}: done" in result.stderr
    entries = [json.loads(line) for line in listed.splitlines()]
    assert {(str(fleet / name), value) for name, value in LIMITS.items()} <= {(e["drive"], e["value"]) for e in entries}
    assert all(0 <= e["first_seen_s"] <= e["last_seen_s"] == round(e["last_frame"] / 30, 3) for e in entries)
    assert read_output(str(out / "signs.csv")) == read_output(str(out / "signs.jsonl"))


def test_two_processes_give_the_same_and_skip_only_with_resume(fleet, alone, tmp_path):
    shutil.copytree(alone[1] / "work", tmp_path / "work")
    for options, skipped in (([], 0), (["--resume"], 3)):
        result = signtrack(*arguments(fleet, tmp_path), "--threads=2", *options)
        assert everything(result, tmp_path) == everything(*alone)
        assert result.stderr.count("skipped") == skipped
    assert len(list((tmp_path / "work").iterdir())) == 3


def test_a_dask_cluster_gives_the_same_even_when_a_worker_is_killed(fleet, alone, tmp_path):
    def start(*command, **options):
        process = stack.enter_context(psutil.Popen([sys.executable, "-m", *command], text=True, **options))
        stack.callback(lambda: process.poll() is None and process.kill())
        return process

    def busy_worker():
        with suppress(psutil.Error):
            return next((w for w in workers if any(".partial" in file.path for file in w.open_files())), None)

    contact, log = tmp_path / "scheduler.json", tmp_path / "dask.log"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", f"--scheduler-file={contact}"]
    one_thread = ["--nthreads=1", "--no-nanny", f"--local-directory={tmp_path}"]
    with ExitStack() as stack:
        quiet = {"stderr": stack.enter_context(log.open("a"))}
        scheduler = start("dask", "scheduler", "--port=0", *local, **quiet)
        workers = [start("dask", "worker", *local, *one_thread, **quiet) for _ in range(2)]
        eventually(lambda: log.read_text().count("Registered to") == 2, 90)
        sockets = [socket for process in (scheduler, *workers) for socket in process.net_connections()]
        assert {end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end} == {"127.0.0.1"}
        cluster = f"--cluster={json.loads(contact.read_text())['address']}"
        for out, killing in ((tmp_path / "whole", False), (tmp_path / "killed", True)):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            client = start("edge_app", *arguments(fleet, out), cluster, **pipes)
            if killing:
                eventually(busy_worker, 90).kill()
            printed = client.communicate(timeout=120)
            assert everything(subprocess.CompletedProcess([], client.returncode, *printed), out) == everything(*alone)
        assert sorted(worker.poll() is None for worker in workers) == [False, True]


def job_for(drive, folder, config=None, timing=AS_IT_IS, video=None):
    config = replace(config or Config(), camera=CameraConfig(source=str(drive)))
    return Job(config, timing, video, Keeping(folder, store.settings_digest(config, timing), resume=True))


def test_resume_never_reuses_work_on_anything_else(tmp_path):
    def skipped(*settings, **more):
        outcome = work(job_for(clip, tmp_path, *settings, **more))
        assert outcome.error is None
        return outcome.skipped

    clip, rules = write_video(tmp_path / "a.mp4", approach(disc(50), 2)), tmp_path / "rules.toml"
    assert [skipped(), skipped(), skipped(Config(region="DE"))] == [False, True, False]
    assert not skipped(timing=Timing("estimated", 2))
    models = shutil.copytree(MODELS, tmp_path / "models")
    assert skipped(Config(models=ModelsConfig(str(models), threads=2)))
    (models / "roi.md").unlink()
    with (models / "roi.onnx").open("ab") as model:
        model.write(b"\x32\x01x")  # a doc string
    assert not skipped(Config(models=ModelsConfig(str(models))))
    for content in ("", "# edited"):
        rules.write_text(content)
        assert not skipped(Config(signs=SignsConfig([str(rules)])))

    video = tmp_path / "drawn.mp4"
    assert [skipped(video=video), skipped(video=video)] == [False, True]
    video.unlink()
    assert not skipped(video=video) and video.exists()

    kept = work(job_for(clip, tmp_path)).messages
    kept.write_bytes(kept.read_bytes()[:-9])
    assert not skipped()
    before = clip.stat()
    clip.write_bytes(clip.read_bytes().replace(b"Lavf", b"Lavg"))
    os.utime(clip, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not skipped()


def test_a_worker_with_other_models_refuses(fleet, tmp_path):
    job = job_for(fleet / "monday/2.mp4", tmp_path)
    assert "other models" in work(job._replace(keeping=job.keeping._replace(settings="elsewhere"))).error


def test_a_crash_fails_only_its_own_drive(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "work", lambda job: os._exit(9) if job.config.camera.source == "b" else Outcome())
    outcomes = dict(processes.in_processes([Job(Config(camera=CameraConfig(name)), AS_IT_IS) for name in "abcd"], 2))
    assert [outcomes[index].error for index in range(4)] == [None, "b: its process died with status 9", None, None]


def test_what_counts_as_a_drive(tmp_path):
    names = "cam/1.mp4 cam/1.jpg cam/._1.mp4 cam/1.annotated.mp4 cam/notes.txt loose.mcap shots/1.png shots/in/2.ts"
    recorded = [f"van/signtrack-00000{number}-20260101T000000Z.mcap" for number in (1, 2)]
    for name in (*names.split(), *recorded):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "cam/loop").symlink_to(tmp_path)
    found = [str(Path(drive).relative_to(tmp_path)) for drive in find_drives([str(tmp_path)])]
    assert found == ["cam/1.mp4", "loose.mcap", "shots", "shots/in/2.ts", "van"]
    assert find_drives([f"{tmp_path}/van/", "missing"]) == [f"{tmp_path}/van/", "missing"]


def test_a_file_named_like_a_pipeline_is_not_run(tmp_path):
    clip = write_video(tmp_path / "videotestsrc ! fakesink.mp4", approach(disc(50), 2))
    assert "rename this file" in work(job_for(clip, tmp_path)).error


def test_a_failed_run_keeps_the_old_inventory(tmp_path):
    (tmp_path / "signs.csv").write_text("a month of driving")
    result = signtrack("replay", tmp_path / "typo.mp4", "--inventory", tmp_path / "signs.csv")
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a month of driving"]


def event(name, identity=1, **changes):
    sign = SignMessage(
        event=name, id=identity, track=1, frame=0, box=(1, 2, 3, 4), kind="speed_limit", value=35, unit="mph",
        conditions=[], text=None, confidence=1, first_seen_ns=0, last_seen_ns=0,
    )  # fmt: skip
    return replace(sign, **changes)


def write_inventory(path, messages, drive="a.mp4"):
    builder, kind = InventoryBuilder(drive), writer_for(path)
    with path.open("w", encoding=kind.encoding, newline="") as file:
        writer = kind(file)
        for message in messages:
            for entry in builder.see(message):
                writer.add(entry)
        writer.end()
    return path


def test_geojson_has_longitude_first_and_the_last_known_position(tmp_path):
    messages = [event("confirmed", value=85, position=Position(52.5, -1.25)), event("left"), event("left", 2)]
    placed, unplaced = json.loads(write_inventory(tmp_path / "a.geojson", messages).read_text())["features"]
    assert (placed["geometry"], unplaced["geometry"]) == ({"type": "Point", "coordinates": [-1.25, 52.5]}, None)
    sign = msgspec.convert(placed["properties"], Entry)
    assert (sign.value, sign.earlier_values) == (35, [85])


@given(st.lists(st.sampled_from(["=1+1", "<script>", *"+-@'\";,\n\t é|"]), min_size=1, max_size=5).map("".join))
def test_text_stays_text_in_the_csv_and_comes_back_whole(tmp_path_factory, text):
    path = write_inventory(tmp_path_factory.getbasetemp() / "a.csv", [event("left", text=text)], drive=text)
    for delimiter in ",;":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    ((entry,),) = read_output(str(path)).signs.values()
    assert (entry.drive, entry.text) == (text, text)


def test_memory_does_not_grow_with_a_drive(tmp_path):
    def peak_bytes(signs):
        tracemalloc.start()
        with store.writing(tmp_path / "kept") as write:
            for identity in range(signs):
                write(event("confirmed", identity))
                write(event("left", identity))
        assert store.is_whole(tmp_path / "kept")
        write_inventory(tmp_path / "a.geojson", store.messages_in(tmp_path / "kept"))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(6000) < peak_bytes(1500) + 100_000


def test_several_videos_need_no_home(tmp_path, monkeypatch):
    clip = write_video(tmp_path / "a.mp4", approach(disc(50), 2))
    monkeypatch.setenv("XDG_STATE_HOME", str(clip))
    result = signtrack("replay", "--json", clip, clip)
    assert (result.returncode, result.stderr, len(json_lines(result))) == (0, "", 4)


def test_int8_is_one_of_the_settings_that_resume_tells_apart():
    on, off = (settings_digest(Config(models=ModelsConfig(int8=int8)), AS_IT_IS) for int8 in (True, False))
    assert on != off
