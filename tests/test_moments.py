"""What a recording keeps at its cap, and with `pictures = "signs"`."""

import os
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_app.bus.marks import MarkServer, send_mark
from edge_app.config import HintsConfig
from edge_app.errors import SignTrackError
from edge_app.messages import HintsHealth
from edge_app.recording.cap import Stored, next_to_shrink
from edge_app.recording.reading import opening_of, stored_messages
from edge_app.recording.thinning import thin
from edge_app.stages.hints import FreshHints
from tests.recorded_road import RecordedRoad
from tests.support import ROOT, eventually
from tests.test_limit import UNREAD, limit
from tests.test_recording import lumas, opened, same

BRIEF = {"before_s": 1, "after_s": 0.5, "mark_before_s": 4}


def eventful(road):
    """Returns the frames that must be kept, and some that are ordinary."""
    wanted, ordinary = set(), set()
    second_doubt = lambda: road.passes(UNREAD, then_s=0.1)  # noqa: E731 - the limit stays unknown
    for happening, frames_before in (
        (lambda: road.passes(limit(50), then_s=0.1), 10),
        (lambda: road.passes(UNREAD, then_s=0.1), 10),
        (second_doubt, 10),
        (road.mark, 40),
    ):
        road.drive(9)
        ordinary.add(road.frame)
        road.drive(9)
        happening()
        wanted.update(range(road.frame - frames_before, road.frame + 3))
    return wanted, ordinary


def size_of(folder):
    return sum(entry.stat().st_size for entry in os.scandir(folder))


def test_at_the_cap_ordinary_footage_goes_and_moments_and_events_stay(tmp_path):
    sizes = []
    with RecordedRoad(tmp_path / "capped", noise=31, max_mb=3, **BRIEF) as road:
        road.after_each = lambda: sizes.append(size_of(road.folder))
        wanted, ordinary = eventful(road)
        road.drive(80)
    with RecordedRoad(tmp_path / "whole", noise=31, **BRIEF) as whole:
        eventful(whole)
        whole.drive(80)
    assert size_of(whole.folder) > 6e6 and max(sizes) <= 3e6
    kept = lumas(road.folder)
    assert wanted | {road.frame - 100, road.frame} <= kept.keys() and not ordinary & kept.keys()
    assert same(kept, lumas(whole.folder))
    assert list(stored_messages(str(road.folder))) == list(stored_messages(whole.folder))
    assert all(opened(path)[1] and path.stat().st_mode & 0o777 == 0o600 for path in road.folder.iterdir())


def test_a_mark_outlasts_later_changes_of_the_limit_and_a_restart(tmp_path):
    with RecordedRoad(tmp_path, noise=31, max_mb=2, **BRIEF) as road:
        road.drive(2)
        road.mark()
        road.drive(30)
    with RecordedRoad(tmp_path, "2026-03-10T13:00:00+00:00", run="next", noise=31, max_mb=2, **BRIEF) as road:
        for value in (30, 50) * 15:
            road.passes(limit(value))
    files = sorted(tmp_path.iterdir())
    assert [opening_of(file).kept for file in files if opening_of(file).run == "run"] == ["marks"]
    assert min(m.time_ns for m in stored_messages(tmp_path) if m.run == "next") > 10e9


def test_keeping_only_signs_keeps_unread_ones_and_marks_too(tmp_path):
    with RecordedRoad(tmp_path, pictures="signs", **BRIEF) as road:
        wanted, ordinary = eventful(road)
        road.drive(1)
    kept = lumas(tmp_path).keys()
    assert wanted <= kept and not ordinary & kept


@given(st.lists(st.tuples(st.integers(1, 30), st.sampled_from(["all", "marks", "moments", "events"])), min_size=1))
def test_no_moment_goes_while_over_a_quarter_of_the_cap_is_ordinary(sizes_and_kinds):
    files = [Stored(Path(str(index)), *each) for index, each in enumerate(sizes_and_kinds)]
    total = {kept: sum(file.size for file in files if file.kept == kept) for kept in ("all", "marks")}
    chosen = next_to_shrink(files, 100)
    assert chosen == next(file for file in files if file.kept == chosen.kept)
    assert chosen.kept == "all" or total["all"] <= 25
    assert chosen.kept != "marks" or total["marks"] > 25 or {file.kept for file in files} == {"marks"}


def test_a_file_without_moments_or_its_end_is_thinned_to_its_events(tmp_path):
    original, old = ROOT / "tests/recordings/format-1.mcap", tmp_path / "signtrack-000001-20260101T000000Z.mcap"
    old.write_bytes(original.read_bytes()[:-100])
    assert thin(old, tmp_path / "copy", threading.Event()) == "events"
    assert list(stored_messages(tmp_path / "copy")) == [m for m in stored_messages(original) if m.topic != "frame"]


def test_a_hint_marks_once_and_is_not_held_in_force():
    health = HintsHealth()
    fresh = FreshHints(HintsConfig(), health)
    for content in (b'{"mark": true}', b'{"mark": "wrong", "speed_mps": 3}', b'{"mark": false}', b'{"mark": 5}'):
        fresh.hear(content, 7)
    assert (fresh.take_marks(), fresh.take_marks(), fresh.at(7)) == ([(7, ""), (7, "wrong")], [], {"speed_mps": 3})
    fresh.hear(b'{"mark": true, "time_ns": 0}', 10**12)
    assert (fresh.take_marks(), health.accepted, health.stale, health.malformed) == ([], 2, 2, 1)


def test_whoever_sends_a_mark_is_told_when_it_is_not_kept(tmp_path):
    run, notes = f"{os.getpid()}-{tmp_path.name}", []
    with pytest.raises(SignTrackError, match="not recording"):
        send_mark(run)
    server, done = MarkServer(run), threading.Event()
    answering = threading.Thread(target=eventually, args=[lambda: notes.extend(server.take("full")) or done.is_set()])
    answering.start()
    with pytest.raises(SignTrackError, match="full"):
        send_mark(run, "lost")
    done.set()
    answering.join()
    server.close()
    assert notes == []
