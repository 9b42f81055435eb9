import logging
import multiprocessing
import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_app.camera.files import play
from edge_app.config import BudgetConfig, CameraConfig, Config
from edge_app.errors import SignTrackError
from edge_app.memory.ring import SLOTS, FrameRef, FrameRing
from edge_app.memory.state import Report, SharedValue
from edge_app.messages import CameraHealth, TrackedWord
from edge_app.picture import Picture
from edge_app.runtime.condition import ConditionWatch
from edge_app.runtime.mailbox import Mailbox
from edge_app.runtime.replay import replay
from edge_app.runtime.stalls import StallDetector
from edge_app.runtime.systemd import QuietHandler
from edge_app.stages import table
from edge_app.stages.deadlines import FrameAnswers
from edge_app.stages.shedding import LoadGovernor, at_level
from edge_app.stages.topics import Captured, Load, Tracks
from tests.support import eventually

MS = 1_000_000


def ref(frame):
    return FrameRef(frame, frame * 33 * MS, (5, 3), 0)


def tracks(frame):
    return Tracks(
        ref(frame), ref(0), [TrackedWord(track=1, box=(10, 10, 5, 5), text=None, score=0.5)], [], {1: (100.0, 0.0)}, {}
    )


def test_a_reader_learns_that_its_frame_was_overwritten():
    ring, picture = FrameRing(), Picture.from_bgr(np.arange(45, dtype=np.uint8).reshape(3, 5, 3))
    ring.write(ref(1), picture)
    assert ring.holds(ref(1))
    assert np.array_equal(ring.view(ref(1)).luma, picture.luma)
    ring.write(ref(1 + SLOTS), picture)
    assert not ring.holds(ref(1))


def scribble(value):
    while True:
        for number in range(1, 50):
            value.write([number] * (number * 200))


def test_a_shared_value_is_whole_while_written_and_after_its_writer_is_killed():
    value, seen = SharedValue(), set()
    writer = multiprocessing.get_context("fork").Process(target=scribble, args=(value,), daemon=True)
    writer.start()
    while len(seen) < 40:
        if numbers := value.read(list):
            assert numbers == [numbers[0]] * (numbers[0] * 200)
            seen.add(numbers[0])
    os.kill(writer.pid, signal.SIGKILL)
    writer.join()
    assert len(set(value.read(list))) == 1


def test_without_the_tracker_frames_are_predicted_and_then_missed():
    answers = FrameAnswers(33, -1, None)
    assert answers.track(tracks(0), 2 * MS)[0].status == "tracked"
    late = []
    for frame in range(1, 10):
        answers.expect(ref(frame), ref(frame).capture_ns)
        assert answers.deadline_ns < ref(frame).capture_ns + 33 * MS
        late += answers.overdue(answers.deadline_ns)
    assert [answer.status for answer in late] == ["predicted"] * 6 + ["missed"] * 3
    assert (late[0].words[0].box[0], late[-1].words) == (13.3, [])


@given(st.lists(st.one_of(st.none(), st.integers(-5, 120)), min_size=1, max_size=20))
def test_each_frame_is_answered_once_and_in_order_however_late_its_tracks(delays_ms):
    events = [(ref(frame).capture_ns, "captured", frame) for frame in range(len(delays_ms))]
    events += [(ref(f).capture_ns + delay * MS, "tracks", f) for f, delay in enumerate(delays_ms) if delay is not None]
    answers, answered = FrameAnswers(33, -1, None), []
    for now_ns, kind, frame in sorted(events):
        answered += answers.overdue(now_ns)
        answered += (
            answers.track(tracks(frame), now_ns) if kind == "tracks" else answers.expect(ref(frame), now_ns) or []
        )
    answered += answers.overdue(10**12)
    assert [answer.frame for answer in answered] == list(range(len(delays_ms)))


def test_a_stale_frame_is_dropped_and_counted():
    report = Report()
    mailbox = Mailbox(table.TRACKER, report)
    for message in (Captured(ref(1), "ok"), Captured(ref(2), "ok"), Load(1)):
        mailbox.put(message)
    assert [mailbox.take(), mailbox.take(), bool(mailbox)] == [Load(1), Captured(ref(2), "ok"), False]
    assert report.shed == {"stale_messages": 1}


def test_load_is_shed_in_order_and_taken_back():
    governor, full, given_up = LoadGovernor(), BudgetConfig(), []

    def second(tracked, all_running=True):
        for _ in range(30):
            governor.frame_answered(tracked)
        governor.key_frame_examined(66 * MS)
        governor.review(all_running)

    second(tracked=False, all_running=False)
    assert governor.level == 0
    for _ in range(5):
        second(tracked=False)
        cut = at_level(full, governor.level)
        given_up += [
            key for key in full.__struct_fields__ if getattr(cut, key) != getattr(full, key) and key not in given_up
        ]
    assert given_up == ["max_regions", "roi_pixels", "particles", "key_interval_ms"]
    for _ in range(8):
        second(tracked=True)
    assert governor.level == 0
    for tracked in (False, False, False, True):
        governor.frame_answered(tracked)
    assert governor.level == 1  # at once
    for _ in range(8):
        second(tracked=True)
    assert governor.level == 1  # and after a relapse, for longer


def test_logs_cannot_flood_the_journal(capsys, monkeypatch):
    monkeypatch.setenv("JOURNAL_STREAM", "1:2")
    handler = QuietHandler()
    for count in range(1000):
        handler.emit(logging.LogRecord("x", logging.WARNING, "", 0, "camera lost %s", (count,), None))
    assert capsys.readouterr().err.splitlines() == [f"<4>camera lost {count}" for count in range(5)]


def test_supplied_pictures_are_pulled_one_at_a_time_and_answered_as_their_file_is(limit_clip):
    pulled = []

    def pictures():
        for picture, time_ns in play(limit_clip, 30, 0, 1):
            pulled.append(picture)
            yield picture, time_ns

    messages, frames = replay(Config(), pictures=pictures()), []
    for message in messages:
        if message.topic == "frame":
            frames.append(message)
            assert len(pulled) == message.frame + 1
            assert np.array_equal(messages.picture(message).luma, pulled[-1].luma)
    from_file = replay(Config(camera=CameraConfig(source=str(limit_clip))))
    assert len(frames) == len(pulled) > SLOTS and frames == [
        message for message in from_file if message.topic == "frame"
    ]
    with pytest.raises(SignTrackError, match="no longer held"):
        messages.picture(frames[0])
    with pytest.raises(SignTrackError, match="times must rise"):
        list(replay(Config(), pictures=[(pulled[0], 5), (pulled[1], 5)]))


@pytest.fixture
def spinner():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        yield psutil.Process(process.pid)
        process.kill()


def test_a_stage_that_gets_no_cpu_is_excused_and_so_is_busy_detection(spinner):
    tracker, reader = StallDetector("every_frame"), StallDetector("detection")
    assert tracker.is_healthy(spinner.pid, 1, 2.0) and reader.is_healthy(spinner.pid, 1, 2.0)
    used_s = spinner.cpu_times().user
    eventually(lambda: spinner.cpu_times().user > used_s + 1)
    assert (tracker.is_healthy(spinner.pid, 1, 2.0), reader.is_healthy(spinner.pid, 1, 2.0)) == (False, True)
    assert not reader.is_healthy(spinner.pid, 1, 11.0)


def test_each_stall_doubles_the_patience_until_a_minute_goes_well(spinner):
    spinner.suspend()
    eventually(lambda: spinner.status() == psutil.STATUS_STOPPED)
    stalls = StallDetector("detection")
    assert [stalls.is_healthy(spinner.pid, 1, 5.0) for _ in range(4)] == [False, False, True, True]
    assert stalls.is_healthy(spinner.pid, 62_000 * MS, 0.1) and not stalls.is_healthy(spinner.pid, 62_000 * MS, 2.0)


@pytest.mark.parametrize(("lag_ms", "level"), [(200, 0), (600, 3), (None, 1)])
def test_a_slow_camera_sheds_only_when_detection_is_slower(lag_ms, level):
    governor = LoadGovernor()
    for _ in range(3):
        for _ in range(5):
            governor.frame_answered(tracked=True)
            if lag_ms:
                governor.key_frame_examined(lag_ms * MS)
        governor.review(all_running=True)
    assert governor.level == level


def test_the_watchdog_is_fed_unless_a_restart_could_help():
    def status(camera="ok", dropped=0, beat_s=100, progress_s=0, starting=False, all_running=True):
        reports = {
            "publisher": Report(beat_ns=beat_s * 10**9, progress_ns=progress_s * 10**9),
            "camera": Report(camera=CameraHealth(camera)),
            "roi": Report(shed={"overwritten_frames": dropped}),
        }
        return ConditionWatch().status(reports, starting, all_running, 100)

    assert status(progress_s=99) == "Answering frames"
    assert status(starting=True) == "Blind: starting"
    assert status("disconnected") == status("lagging") == "Blind: waiting for the camera"
    assert status(dropped=1) == "Blind: overloaded"
    assert status() is status(dropped=1, all_running=False) is status("disconnected", beat_s=90) is None


def test_the_ring_takes_only_what_the_camera_needs_and_grows_for_a_forked_writer():
    def write(frame, side):
        picture = Picture.from_bgr(np.full((side, side, 3), 255, np.uint8))
        ring.write(FrameRef(frame, 0, picture.size, 0), picture)

    before = psutil.Process().memory_info().vms
    ring = FrameRing(shared=True)
    assert psutil.Process().memory_info().vms - before < 10**7
    for frame, side in ((0, 8), (SLOTS, 600)):
        writer = multiprocessing.get_context("fork").Process(target=write, args=(frame, side))
        writer.start()
        writer.join()
        assert np.array_equal(ring.copy(ring.find(frame)).luma, np.full((side, side), 235))
