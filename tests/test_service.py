import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import jsonschema
import numpy as np
import psutil
import pytest

from edge_app.assets import MODELS
from edge_app.messages import json_schema
from scripts.measure.faults import recover
from scripts.measure.live import send_garbage
from scripts.measure.observer import Observer
from tests.pictures import approach, bgr, disc, town, write_video
from tests.support import ROOT, eventually, free_port, json_lines, limits_in, needs, signtrack

STAGES = ["camera", "roi", "swt", "validator", "reader", "tracker", "publisher"]
FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


def running(health):
    return all(stage["state"] == "running" and stage["processed"] for stage in health["stages"].values())


def are_gone(processes):
    return not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)


@pytest.fixture(autouse=True)
def _private_socket_folders(monkeypatch):
    """Tests run side by side. `tmp_path` would be too long for a socket's name."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield


def socket_folders():
    return set(Path(tempfile.gettempdir()).glob("signtrack-*"))


def test_a_file_is_answered_frame_by_frame_as_replay_would(limit_clip):
    with Observer("--source", limit_clip) as observer:
        assert observer.until_exit() == 0
    frames, schema = observer.on("frame"), json.loads((ROOT / "docs/messages.schema.json").read_text())
    assert [(frame["frame"], frame["seq"]) for frame in frames] == [(index, index) for index in range(54)]
    assert frames[-1]["capture_ns"] - frames[0]["capture_ns"] == pytest.approx(53e9 / 30, abs=1e6)
    assert all(frame["received_ns"] > frame["capture_ns"] for frame in frames)
    assert limits_in(*frames) == limits_in(*json_lines(signtrack("replay", "--json", limit_clip))) == {(35, "mph")}
    assert [sign["event"] for sign in observer.on("sign") if sign["kind"] == "speed_limit"] == ["confirmed", "left"]
    assert {message["topic"] for message in observer.messages} == {"frame", "sign", "limit", "health"}
    assert len({message["run"] for message in observer.messages}) == 1
    stages = observer.on("health")[-1]["stages"]
    assert list(stages) == STAGES and len({stage["pid"] for stage in stages.values()}) == 7
    assert schema == json_schema(), "run python -m scripts.write_schema"
    validator = jsonschema.Draft202012Validator(schema)
    for message in observer.messages:
        validator.validate({message["topic"]: message})


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_clean_stop_leaves_nothing(limit_clip, stop):
    before = socket_folders()
    with Observer("--source", limit_clip, "--loop") as observer:
        observer.until("frame", lambda frame: frame["frame"] > 60)
        processes = observer.processes()
        os.killpg(observer.service.pid, stop)
        assert observer.until_exit() == 0
        assert "Traceback" not in observer.log
    assert len(processes) == 8 and are_gone(processes)
    assert socket_folders() == before


def test_every_stage_is_replaced_after_a_kill_and_a_freeze_and_no_limit_is_wrong(limit_clip):
    with Observer("--source", limit_clip, "--loop") as observer:
        known = observer.until("limit", lambda limit: limit["value"])
        for fault in (signal.SIGKILL, signal.SIGSTOP):
            for stage in STAGES:
                unanswered = recover(observer, stage, fault)["unanswered"]
                assert unanswered == 0 or stage in ("camera", "publisher")
        assert [stage["restarts"] for stage in observer.until("health", running)["stages"].values()] == [2] * 7
        assert len(observer.processes()) == 8
    later = {(limit["value"], limit["reason"]) for limit in observer.on("limit", known["received_ns"])}
    assert {(35, None)} <= later <= {(35, None), (None, "blind"), (None, "unread_sign"), (None, "ambiguous")}
    assert limits_in(*observer.on("frame")) == {(35, "mph")}
    assert {frame["status"] for frame in observer.on("frame")} == {"tracked", "predicted", "missed"}
    for key in ("frame", "seq"):
        numbers = [frame[key] for frame in observer.on("frame")]
        assert numbers == sorted(set(numbers))


def test_a_limit_does_not_outlive_a_stall_of_the_whole_service(limit_frames, tmp_path):
    empty_road = [np.roll(frame[:, :600], index % 3, 0) for index, frame in enumerate(limit_frames * 6)]
    clip = write_video(tmp_path / "road.mp4", limit_frames + [cv2.resize(frame, (1280, 720)) for frame in empty_road])
    with Observer("--source", clip, "--loop") as observer:
        observer.until("limit", lambda limit: limit["value"])
        os.killpg(observer.service.pid, signal.SIGSTOP)
        observer.listen(3)
        woken_ns = time.monotonic_ns()
        os.killpg(observer.service.pid, signal.SIGCONT)
        assert observer.until("limit", lambda limit: limit["time_ns"] > woken_ns)["reason"] == "blind"


def test_a_file_still_ends_if_the_publisher_is_frozen_at_its_end(limit_clip):
    def was_frozen_in_time():
        with Observer("--source", limit_clip) as observer:
            health = observer.until("health", lambda health: health["stages"]["publisher"]["pid"])
            observer.until("frame", lambda frame: frame["frame"] >= 48)
            try:
                os.kill(health["stages"]["publisher"]["pid"], signal.SIGSTOP)
            except ProcessLookupError:  # a busy machine held this test up until the file had ended
                return False
            assert observer.until_exit(30) == 0
            return True

    eventually(was_frozen_in_time, 60)


def test_a_crash_loop_is_reported_as_blindness_and_ends_when_its_cause_does(limit_clip, tmp_path, config_file):
    models = shutil.copytree(MODELS, tmp_path / "models")
    with Observer("--source", limit_clip, "--loop", "--config", config_file("[models]\nfolder = 'models'")) as observer:
        health = observer.until("health", running)
        (models / "reader.onnx").write_bytes(b"rot")
        os.kill(health["stages"]["reader"]["pid"], signal.SIGKILL)
        observer.until("health", lambda health: health["stages"]["reader"]["state"] == "crash_loop" and health["blind"])
        assert observer.until("limit")["blind"] and observer.until("frame")["blind"]
        assert "reader is in a crash loop" in observer.log
        shutil.copy(MODELS / "reader.onnx", models)
        observer.until("health", lambda health: running(health) and not health["blind"])


def test_no_child_outlives_a_killed_supervisor_and_the_next_start_is_clean(limit_clip, tmp_path):
    endpoint, before = f"ipc://{tmp_path}/events", socket_folders()
    with Observer("--source", limit_clip, "--loop", endpoint=endpoint) as observer:
        observer.until("frame")
        second = signtrack("run", "--source", limit_clip, "--publish", endpoint)
        assert second.returncode == 1 and "already publishing" in second.stderr
        processes = observer.processes()
        processes[-1].suspend()
        observer.service.kill()
        eventually(lambda: are_gone(processes))
    with Observer("--source", limit_clip, endpoint=endpoint) as observer:
        assert observer.until_exit() == 0
    assert len(observer.on("frame")) == 54 and socket_folders() == before


@pytest.mark.parametrize("name", ["roi", "sign_face", "post", "validator", "face_validator", "reader"])
def test_a_model_with_one_flipped_byte_is_refused_by_name(limit_clip, tmp_path, config_file, name):
    model = shutil.copytree(MODELS, tmp_path / "models") / f"{name}.onnx"
    content = bytearray(model.read_bytes())
    content[len(content) // 2] ^= 1
    model.write_bytes(content)
    with Observer("--source", limit_clip, "--config", config_file("[models]\nfolder = 'models'")) as observer:
        assert observer.until_exit() == 1
        (line,) = observer.log.splitlines()
    assert f"{name}.onnx is corrupt" in line and not observer.on("frame")


def test_a_port_in_other_hands_is_refused(limit_clip):
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = signtrack("run", "--source", limit_clip, "--publish", f"tcp://127.0.0.1:{server.getsockname()[1]}")
    assert result.returncode == 1 and "Address already in use" in result.stderr


def test_garbage_on_every_socket_is_counted_and_harmless(limit_clip):
    port = free_port()
    with Observer("--source", limit_clip, "--loop", endpoint=f"tcp://127.0.0.1:{port}") as observer:
        observer.until("health", running)
        send_garbage(observer.service.pid, port, 1)
        health = observer.until("health", lambda health: health["shed"].get("malformed_messages"))
    assert not any(stage["restarts"] for stage in health["stages"].values())


def test_systemd_hears_ready_after_frames_and_the_watchdog_only_with_progress(limit_clip, tmp_path):
    def heard(timeout_s):
        notices.settimeout(timeout_s)
        try:
            return notices.recv(4096).decode()
        except TimeoutError:
            return ""

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(str(tmp_path / "notify"))
        models = shutil.copytree(MODELS, tmp_path / "models")
        (tmp_path / "config.toml").write_text("[models]\nfolder = 'models'")
        env = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "800000"}
        with Observer("--source", limit_clip, "--loop", "--config", tmp_path / "config.toml", env=env) as observer:
            eventually(lambda: "READY=1" in heard(1), 60)
            eventually(lambda: "STATUS=Answering frames" in heard(1), 60)
            told_ns = time.monotonic_ns()
            assert observer.until("frame", lambda frame: frame["status"] == "tracked")["capture_ns"] < told_ns
            eventually(lambda: "WATCHDOG=1" in heard(1))
            (models / "roi.onnx").unlink()
            os.kill(observer.until("health", running)["stages"]["roi"]["pid"], signal.SIGKILL)
            eventually(lambda: not heard(1.5))
            observer.service.terminate()
            eventually(lambda: heard(1) == "STOPPING=1")


@needs(FAKETIME, "libfaketime")
def test_a_wall_clock_jump_changes_nothing(tmp_path, config_file):
    empty_road = [np.roll(bgr(town()), shake, 0) for shake in range(4)] * 30
    clip = write_video(tmp_path / "sign.mp4", approach(disc(35), 60, behind=town()) + empty_road)
    no_more_signs = write_video(tmp_path / "road.mp4", empty_road)
    offset = tmp_path / "offset"
    offset.write_text("+0")
    faked = {
        "LD_PRELOAD": str(FAKETIME),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # with it, timed waits spin, and the camera stage takes a whole core
    }
    patient = config_file("[limit]\nmax_blind_s = 60")  # a busy machine's stalls are not the clock's fault
    with Observer("--source", clip, "--loop", "--config", patient, env=os.environ | faked) as observer:
        known = observer.until("limit", lambda limit: limit["value"])
        no_more_signs.replace(clip)  # from the next lap on, so nothing can renew a limit that a jump has lost
        for jump in ("+400d", "-400d"):
            (tmp_path / "next offset").write_text(jump)
            (tmp_path / "next offset").replace(offset)  # libfaketime must never find the file empty
            observer.listen(2.5)
            observer.until("limit")
        assert not any(stage["restarts"] for stage in observer.until("health")["stages"].values())
    since = observer.on("limit", known["received_ns"])
    assert {(limit["value"], limit["reason"]) for limit in since} == {(35, None)}
    assert max(limit["age_s"] for limit in since) < 600


def test_the_documented_subscriber_and_listen_see_the_limit(limit_clip):
    with Observer("--source", limit_clip, "--loop") as observer:
        listen = [sys.executable, "-m", "edge_app", "listen"]
        wanted = {
            "known 35 mph": [sys.executable, ROOT / "docs/subscriber.py"],
            "limit in force: 35 mph": listen,
            '"state":"known","value":35': [*listen, "--json"],
        }
        for text, command in wanted.items():
            with subprocess.Popen([*command, observer.endpoint], stdout=subprocess.PIPE, text=True) as subscriber:
                found = any(text in line for line, _ in zip(subscriber.stdout, range(2000), strict=False))
                subscriber.terminate()
            assert found
