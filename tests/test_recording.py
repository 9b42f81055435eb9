import base64
import hashlib
import json
import os
import random
import resource
import shutil
import signal

import av
import jsonschema
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import Writer

from edge_app.assets import MODELS
from edge_app.camera.feed import file_shots
from edge_app.camera.files import play
from edge_app.config import CameraConfig, Config, RecordingConfig
from edge_app.errors import SignTrackError
from edge_app.memory.ring import FrameRef, FrameRing
from edge_app.memory.state import SharedState
from edge_app.recording.footage import AroundSigns
from edge_app.recording.format import StoredPacket
from edge_app.recording.reading import is_recording, stored_messages, with_recorded_region
from edge_app.stages import table
from edge_app.stages.stage import Context
from edge_app.stages.topics import Footage, Published
from scripts.measure.observer import Observer
from tests.pictures import approach, bgr, disc, scenery, write_video
from tests.support import ROOT, free_port, json_lines, limits_in, signtrack
from tests.test_cameras import ESCAPED_PASSWORD, PASSWORD, needs_gstreamer, needs_rtsp, rtsp_server

START_NS = 10**12
CODECS = {
    "b-frames.mp4": ("libx264", {"x264-params": "keyint=10:bframes=3:b-adapt=0:scenecut=0"}),
    "open-gop.ts": ("libx264", {"x264-params": "keyint=10:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}),
    "unstamped.h264": ("libx264", {"x264-params": "keyint=10"}),
    "hevc.mkv": ("libx265", {"x265-params": "log-level=none:pools=none"}),
    "mpeg4.mp4": ("mpeg4", {"bf": "2"}),
    "mjpeg.avi": ("mjpeg", {"color_range": "pc"}),
    "vp9.webm": ("libvpx-vp9", {"deadline": "realtime"}),
}


def clip(folder, name="b-frames.mp4", frames=40, noise=0):
    rng, road = np.random.default_rng(0), bgr(scenery((160, 96)))
    with av.open(str(folder / name), "w") as container:
        stream = container.add_stream(CODECS[name][0], 30, dict(CODECS[name][1]), width=160, height=96)
        for index in range(frames):
            pixels = np.roll(road, 3 * index, 1) ^ rng.integers(0, noise + 1, road.shape, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())
    return folder / name


def record(source, folder, lost=(), signs_at=(), camera=None, region=None, run="run", each=None, **settings):
    """The recorder stage, fed as the camera feeds it."""
    camera = CameraConfig(source=str(source), **camera or {})
    config = Config(region=region, camera=camera, recording=RecordingConfig(str(folder), **settings))
    context = Context(config, FrameRing(), SharedState(["recorder"]), run)
    recorder = table.RECORDER.build(context)
    for frame, shot in enumerate(file_shots(camera, 0, 2, not config.recording.encode)):
        ref = FrameRef(frame, START_NS + shot.time_ns, shot.picture.size, 0)
        context.ring.write(ref, shot.picture)
        if frame not in lost:
            recorder.handle(Footage(ref, frame + 1, shot.coded), ref.capture_ns)
        if frame in signs_at:
            recorder.handle(Published(ref.capture_ns, [], ref.capture_ns), ref.capture_ns)
        if each:
            each(frame)
    recorder.close()
    return recorder.report.recording


def lumas(source, from_ns=0, **camera):
    shots = file_shots(CameraConfig(source=str(source), **camera), from_ns, 1)
    return {shot.recorded.frame or index: shot.picture.luma.copy() for index, shot in enumerate(shots)}


def same(recorded, original):
    return all(np.array_equal(luma, original[frame]) for frame, luma in recorded.items())


def opened(path):
    """As any other program would read it."""
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        messages = [(schema, channel.topic, json.loads(m.data)) for schema, channel, m in reader.iter_messages()]
        return messages, reader.get_summary()


def pictures_in(path):
    return [message for _, topic, message in opened(path)[0] if topic.startswith("/camera/")]


def is_plain(node):
    children = node["properties"].values() if node["type"] == "object" else []
    items = [node["items"]] if node["type"] == "array" else []
    return (
        node["type"] in ("object", "array", "string", "number", "integer", "boolean")
        and all(item["type"] != "array" for item in items)
        and all(map(is_plain, [*children, *items]))
    )


@pytest.mark.parametrize("name", CODECS)
def test_a_compressed_source_comes_back_bit_for_bit_and_on_time(tmp_path, name):
    source = clip(tmp_path, name)
    health = record(source, tmp_path / "drives")
    assert (health.frames, health.dropped_frames) == (40, 0)
    pairs = list(zip(play(tmp_path / "drives", 30, 0, 1), play(source, 30, 0, 1), strict=True))
    assert all(np.array_equal(ours.luma, theirs.luma) for (ours, _), (theirs, _) in pairs)
    assert len({theirs_ns - ours_ns for (_, ours_ns), (_, theirs_ns) in pairs}) == 1


@pytest.mark.parametrize("name", ["b-frames.mp4", "open-gop.ts"])
@pytest.mark.parametrize("lost", [0, 7, 14, 21])
def test_a_lost_packet_costs_counted_frames_and_never_a_wrong_picture(tmp_path, name, lost):
    source = clip(tmp_path, name)
    health = record(source, tmp_path / "drives", lost=[lost])
    recorded = lumas(tmp_path / "drives")
    assert health.dropped_frames > 0 and health.frames + health.dropped_frames == 40
    assert 39 in recorded and len(recorded) >= 24 and same(recorded, lumas(source))


def test_a_restarted_camera_resumes_a_recording_where_it_was(tmp_path):
    source = clip(tmp_path)
    record(source, tmp_path / "drives")
    resumed = lumas(tmp_path / "drives", from_ns=790_000_000)
    assert list(resumed) == list(range(24, 40)) and same(resumed, lumas(source))


@pytest.mark.parametrize("encode", [False, True])
def test_rotation_comes_from_the_recording_unless_given_and_what_masks_hide_is_gone(tmp_path, encode):
    source = write_video(tmp_path / "turned.mp4", [bgr(scenery((160, 96)))] * 3, rotation=90)
    framing = {"rotation": 270, "masks": [(0, 0.5, 1, 0.5)]}
    record(source, tmp_path / "drives", camera=framing, encode=encode)
    seen = lumas(source, **framing)[2].astype(int)
    for given_now in ({}, framing):
        assert np.abs(lumas(tmp_path / "drives", **given_now)[2] - seen).mean() <= 2
    bare, original = lumas(tmp_path / "drives", rotation=0, masks=[])[2].astype(int), lumas(source)[2]
    hidden = np.rot90(bare)[len(seen) // 2 + 4 :]
    assert bare.shape == original.shape and np.abs(hidden - 128).max() <= 2


def test_only_its_owner_may_read_a_recording_and_it_names_its_version(tmp_path):
    record(clip(tmp_path, frames=2), tmp_path)
    (path,) = tmp_path.glob("*.mcap")
    with path.open("rb") as file:
        (metadata,) = make_reader(file).iter_metadata()
    assert path.stat().st_mode & 0o777 == 0o600
    assert signtrack("--version").stdout == f"signtrack {metadata.metadata['version']}\n"


def test_the_region_is_inherited_and_never_guessed_among_several(tmp_path):
    def region(given=None):
        return with_recorded_region(Config(given, camera=CameraConfig(str(tmp_path / "drives")))).region

    source = clip(tmp_path, frames=5)
    record(source, tmp_path / "drives", region="GB")
    assert (region(), region("DE")) == ("GB", "DE")
    record(source, tmp_path / "drives", region="FR", run="next")
    times = [time_ns for _, time_ns in play(tmp_path / "drives", 30, 0, 1)]
    assert len(times) == 10 and times == sorted(set(times))
    with pytest.raises(SignTrackError, match=r"differ in region \(FR, GB\)"):
        region()


def test_only_the_seconds_around_signs_are_kept_when_asked(tmp_path):
    source = clip(tmp_path, frames=200)
    health = record(source, tmp_path / "drives", signs_at=[65, 66, 155], pictures="signs", before_s=0.5, after_s=0.3)
    recorded = lumas(tmp_path / "drives")
    assert {*range(50, 73), *range(140, 162)} <= recorded.keys() <= {*range(40, 80), *range(130, 170)}
    assert same(recorded, lumas(source)) and health.dropped_frames == 0


@given(st.integers(1, 40), st.sets(st.integers(0, 150), max_size=4))
def test_what_is_kept_around_signs_is_in_order_and_decodable(key_every, signs_at):
    around, kept = AroundSigns(before_s=1, after_s=0.5), []
    for frame in range(160):
        now_ns = START_NS + frame * 100_000_000
        key = frame % key_every == 0
        kept += around.select(
            [StoredPacket(data=b"x", format="h264", serial=frame, key=key, capture_ns=now_ns)], now_ns
        )
        kept += around.sign_seen(now_ns) if frame in signs_at else []
    serials = [packet.serial for packet in kept]
    assert serials == sorted(set(serials)) and all(packet.key or packet.serial - 1 in serials for packet in kept)
    assert {frame for sign in signs_at for frame in range(max(sign - 10, 0), sign + 6)} <= set(serials)


def test_the_cap_holds_and_removes_only_the_recorders_own_oldest_files(tmp_path):
    source, folder = clip(tmp_path, frames=300, noise=255), tmp_path / "drives"
    record(clip(tmp_path, "mjpeg.avi", frames=2), folder)
    (earlier,) = folder.iterdir()
    others = [folder / "kept.mcap", folder / "signtrack-000000-20200101T000000Z.mcap", folder / "notes.txt"]
    shutil.copy(earlier, others[0])
    for path in others[1:]:
        path.write_text("mine")

    def under_the_cap(_):
        assert sum(path.stat().st_size for path in folder.iterdir() if path not in others) <= 10**6

    assert source.stat().st_size > 1.5e6 and record(source, folder, max_mb=1, each=under_the_cap).frames == 300
    under_the_cap(None)
    assert all(path.exists() for path in others) and not earlier.exists()
    recorded = lumas(folder)
    assert 50 < len(recorded) < 200 and list(recorded) == list(range(300 - len(recorded), 300))
    assert same(recorded, lumas(source)) and same(lumas(max(folder.iterdir())), recorded)


def test_a_file_cut_anywhere_gives_its_start_and_damage_is_named(tmp_path):
    source = clip(tmp_path, frames=100, noise=60)
    record(source, tmp_path / "drives")
    (path,) = (tmp_path / "drives").iterdir()
    content, original = path.read_bytes(), lumas(source)
    for length in random.Random(0).sample(range(len(content) // 4, len(content)), 8):
        path.write_bytes(content[:length])
        recorded = lumas(path)
        assert len(recorded) >= 100 * length / len(content) - 25 and same(recorded, original)
    middle, frames = len(content) // 2, []
    path.write_bytes(content[:middle] + bytes(500) + content[middle + 500 :])
    with pytest.raises(SignTrackError, match="damaged near byte"):
        frames.extend(play(path, 30, 0, 1))
    assert len(frames) > 20


@pytest.mark.parametrize(("metadata", "cause"), [({}, "not a SignTrack recording"), ({"format": "2"}, "format 2")])
def test_another_programs_file_and_a_later_format_are_refused(tmp_path, metadata, cause):
    writer = Writer(str(tmp_path / "other.mcap"))
    writer.start()
    writer.add_metadata("signtrack" if metadata else "other", metadata)
    writer.finish()
    assert is_recording(tmp_path / "other.mcap") and not is_recording(tmp_path)
    with pytest.raises(SignTrackError, match=cause):
        list(stored_messages(tmp_path / "other.mcap"))


def test_a_recording_in_format_1_still_opens():
    path = ROOT / "tests/recordings/format-1.mcap"
    (sign,) = [m for m in stored_messages(path) if m.topic == "sign" and m.event == "confirmed"]
    assert (sign.value, sign.unit, sign.position.latitude) == (60, "mph", 51.5)
    shots = list(file_shots(CameraConfig(source=str(path)), 0, 1))
    assert len(shots) == 40 and shots[-1].picture.size == (640, 360) and shots[-1].recorded.hint.speed_mps == 12


def test_a_run_is_recorded_for_foxglove_and_replays_to_what_it_said(tmp_path, config_file):
    source = write_video(tmp_path / "drive.mp4", [frame[::-1, ::-1] for frame in approach(disc(60))])
    config = config_file("[camera]\nrotation = 180\noptions = { headers = 'Cookie: s3cret' }")
    options = "--loop", "--config", config, "--region", "gb", "--record", tmp_path / "drives"
    with Observer("--source", source, *options) as live:
        live.until("frame", limits_in)
        last = live.until("frame", lambda frame: frame["frame"] >= 40)["frame"]
    (path,) = (tmp_path / "drives").iterdir()
    for recording in (path, tmp_path / "drives"):
        replayed = json_lines(signtrack("replay", "--json", recording))
        assert len(replayed) > last and limits_in(*replayed) == limits_in(*live.on("frame")) == {(60, "mph")}
    stored = {(message.topic, message.seq) for message in stored_messages(path)}
    assert {(message["topic"], message["seq"]) for message in live.messages} <= stored

    messages, summary = opened(path)
    assert summary.chunk_indexes and all(is_plain(json.loads(schema.data)) for schema, *_ in messages)
    schema, _, first = next(message for message in messages if message[1] == "/camera/video")
    jsonschema.validate(first, json.loads(schema.data))
    assert schema.name == "foxglove.CompressedVideo" and base64.b64decode(first["data"]).count(b"\0\0\1\x67") == 1
    with path.open("rb") as file:
        (metadata,) = (record.metadata for record in make_reader(file).iter_metadata())
    assert json.loads(metadata["models"])["roi.onnx"] == hashlib.sha256((MODELS / "roi.onnx").read_bytes()).hexdigest()
    assert json.loads(metadata["config"])["region"] == "GB" and "s3cret" not in metadata["config"]

    refused = signtrack("run", "--source", path, "--record", tmp_path / "drives")
    assert refused.returncode == 1 and "while playing from it" in refused.stderr


def test_a_killed_service_leaves_a_file_that_any_reader_opens(limit_clip, tmp_path):
    with Observer("--source", limit_clip, "--loop", "--record", tmp_path) as live:
        health = live.until("health", lambda health: health["recording"] and health["recording"]["frames"] > 60)
        os.killpg(live.service.pid, signal.SIGKILL)
    frames = [picture["frame"] for picture in pictures_in(tmp_path / health["recording"]["file"])]
    assert len(frames) >= health["recording"]["frames"] and frames == list(range(len(frames)))
    with Observer("--source", tmp_path, "--record", tmp_path / "again") as again:
        assert again.until_exit() == 0
    answered = [message.frame for message in stored_messages(tmp_path / "again") if message.topic == "frame"]
    assert answered == [frame["frame"] for frame in again.on("frame")] == frames


def test_at_every_moment_the_disk_holds_all_but_the_last_second(tmp_path):
    def nearly_all(frame):
        assert len(pictures_in(next((tmp_path / "drives").iterdir()))) > frame - 20

    assert record(clip(tmp_path, frames=60), tmp_path / "drives", each=nearly_all).frames == 60


def test_a_disk_that_takes_no_more_stops_the_recording_and_not_the_service(limit_clip, tmp_path):
    with Observer("--source", limit_clip, "--loop", "--record", tmp_path) as live:
        health = live.until("health", lambda health: health["recording"] and health["recording"]["frames"])
        path = tmp_path / health["recording"]["file"]
        psutil.Process(health["stages"]["recorder"]["pid"]).rlimit(
            resource.RLIMIT_FSIZE, (path.stat().st_size + 99,) * 2
        )
        health = live.until("health", lambda health: health["recording"]["state"] == "stopped")
        assert health["recording"]["dropped_frames"] and not any(s["restarts"] for s in health["stages"].values())
        live.until("frame", lambda frame: frame["status"] == "tracked")
        assert "has stopped: File too large" in live.log
    assert len(pictures_in(path)) == health["recording"]["frames"]


def test_a_folder_that_cannot_be_recorded_in_is_named(limit_clip, limit_frames, tmp_path):
    (tmp_path / "file").touch()
    result = signtrack("run", "--source", limit_clip, "--record", tmp_path / "file")
    assert (result.returncode, result.stderr) == (
        1,
        f"signtrack: cannot record in {tmp_path}/file: it is not a folder\n",
    )
    rivals = []
    record(limit_clip, tmp_path, each=lambda frame: frame or rivals.append(record(limit_clip, tmp_path)))
    assert (rivals[0].detail, rivals[0].dropped_frames) == ("another SignTrack is recording there", len(limit_frames))


@needs_gstreamer
def test_a_raw_camera_is_encoded_and_what_a_stalled_recorder_misses_is_counted(tmp_path):
    source = "videotestsrc is-live=true pattern=ball ! video/x-raw,width=320,height=240"
    with Observer("--source", source, "--record", tmp_path) as live:
        health = live.until("health", lambda health: health["recording"] and health["recording"]["frames"])
        os.kill(health["stages"]["recorder"]["pid"], signal.SIGSTOP)
        stalled = live.until("frame")["frame"]
        resumed = live.until("frame", lambda frame: frame["frame"] > stalled + 45)["frame"]
        os.kill(health["stages"]["recorder"]["pid"], signal.SIGCONT)
        dropped = live.until("health", lambda health: health["recording"]["dropped_frames"] >= 20)["recording"]
    frames = lumas(tmp_path).keys()
    assert max(frames) > resumed and max(frames) + 1 - len(frames) >= dropped["dropped_frames"]


@needs_rtsp
def test_a_network_cameras_packets_are_kept_and_its_password_is_not(tmp_path):
    port = free_port()
    source = f"rtsp://driver:{ESCAPED_PASSWORD}@127.0.0.1:{port}/road"
    with rtsp_server(port, 320), Observer("--source", source, "--record", tmp_path) as live:
        live.until("health", lambda health: health["recording"] and health["recording"]["frames"] > 10)
    (path,) = tmp_path.glob("*.mcap")
    assert {picture["format"] for picture in pictures_in(path)} == {"jpeg"} and len(lumas(path)) > 10
    assert b"rtsp://***@" in path.read_bytes() and PASSWORD not in repr(opened(path)) + repr(path.read_bytes())
