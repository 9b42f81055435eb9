"""The profile report and the gallery of mistakes."""

import re

import pytest

from edge_app.evaluation.captions import why_units_are_missing
from edge_app.evaluation.tally import Mistake
from edge_app.hardware.machine import Sensors
from edge_app.messages import CameraHealth, FrameMessage, HealthMessage, Sign, StageHealth, Times
from edge_app.profiling import reports
from edge_app.profiling.plan import make_plan
from edge_app.profiling.trial import Observations, Usage
from edge_app.profiling.verdict import judge
from edge_app.stages import table
from tests.browsing import LARGE_TEXT_PX, USUAL_TEXT_PX, chromium, needs_chromium, opened, overflowing, text_px_of
from tests.pictures import disc, roadside
from tests.support import signtrack

WORK_MS = {"camera": 1, "roi": 30, "swt": 3, "validator": 1, "reader": 6, "tracker": 3, "publisher": 1}
FRAMES, FRAME_NS = 60, 33_333_333


@pytest.fixture(scope="module")
def browser():
    with chromium() as it:
        yield it


def trial(latency_ms=8, key_every=5, roi_mb=40, **work_ms):
    """The verdict on two steady seconds, and what was seen in them."""

    def frame(index):
        examined = index // key_every * key_every
        return FrameMessage(
            frame=index,
            capture_ns=index * FRAME_NS,
            status="tracked",
            examined=examined,
            blind=False,
            words=[],
            signs=[],
        )

    def health(skipped):
        stages = {name: StageHealth(1, "running", 0, 1, Times(), None, table.ROLES[name]) for name in WORK_MS}
        return HealthMessage(
            uptime_s=1, blind=False, stages=stages, provider=None, degraded=[], shed={"stale_messages": skipped},
            shed_level=0, frames={}, camera=CameraHealth(), outputs={}, budget_ms=33, key_interval_ms=150,
        )  # fmt: skip

    memory_mb = dict.fromkeys(WORK_MS, 40) | {"roi": roi_mb}
    seen = Observations(
        frames=[(index * FRAME_NS + latency_ms * 10**6, frame(index)) for index in range(FRAMES)],
        health=[health(0), health(1234)],
        usage=[
            Usage(s * 10**9, dict.fromkeys(WORK_MS, s / 10), memory_mb, Sensors(None, None, 0, False)) for s in (0, 2)
        ],
        spans={name: [(i * FRAME_NS, ms * 10**6) for i in range(FRAMES)] for name, ms in (WORK_MS | work_ms).items()},
    )
    return judge(make_plan(None, "x86-2core", f"/{'long_' * 20}/<b>.mp4", None, 2, None, True), seen), seen


@pytest.mark.parametrize(
    ("given", "stage", "reason", "advice"),
    [
        ({}, "roi", "30.0 ms of its 150 ms, leaving 80%; every other stage has more", "roi_pixels"),
        ({"tracker": 11}, "tracker", "11.0 ms of its 33 ms, leaving 67%", "particles"),
        ({"latency_ms": 70, "tracker": 66, "roi": 400}, "tracker", "66.0 ms of its 33 ms, 100% over", "particles"),
        ({"latency_ms": 70}, "tracker", "late frames waited for a free core", "stop other programs"),
        ({"latency_ms": 70, "tracker": 20, "camera": 19}, "tracker", "which the other stages overrun", "particles"),
        ({"key_every": 15, "reader": 450, "tracker": 30}, "reader", "450.0 ms of its 150 ms, 200% over", "max_regions"),
        ({"key_every": 15}, "roi", "it was given too few frames", "key_interval_ms"),
        ({"roi_mb": 1000, "tracker": 11}, "roi", "the most memory, 1,000 MB", "memory_mb"),
    ],
)
def test_the_bottleneck_has_a_reason_and_advice_that_fits_the_miss(given, stage, reason, advice):
    verdict, _ = trial(**given)
    assert verdict.bottleneck == stage and reason in verdict.bottleneck_reason and advice in verdict.advice


def test_the_headline_tells_memory_from_time():
    too_big = "needs 1,240 MB of memory, over its cap of 800 MB"
    verdicts = [trial(latency_ms=ms, roi_mb=mb)[0] for mb in (40, 1000) for ms in (8, 70)]
    assert [(verdict.holds, reports.headline(verdict)) for verdict in verdicts] == [
        (True, "x86-2core holds its 33 ms budget"),
        (False, "x86-2core misses its 33 ms budget"),
        (False, f"x86-2core {too_big}; it keeps time"),
        (False, f"x86-2core misses its 33 ms budget, and {too_big}"),
    ]


@needs_chromium
@pytest.mark.parametrize("text_px", [USUAL_TEXT_PX, LARGE_TEXT_PX])
def test_the_report_shows_each_stage_against_its_budget_on_a_narrow_screen(browser, tmp_path, text_px):
    (tmp_path / "report.html").write_text(reports.html_page(*trial(key_every=15, roi=1560)))
    with opened(browser, (tmp_path / "report.html").as_uri(), 320, text_px=text_px) as page:
        text = page.inner_text("body")
        assert not overflowing(page) and text_px_of(page) > 0.9 * text_px
        assert page.locator("meter").count() == 7
        assert page.locator("meter[aria-label=reader]").evaluate("it => it.value") == pytest.approx(6 / 150)
    assert "roi 1,040% of 150 ms" in text and "tracker 9% of 33 ms" in text and "1,71" in text
    assert "work skipped for newer work: 1,234" in text and "<b>.mp4" in text
    assert not re.search(r"\de\+\d|stale_|PSS|p99", text)


@needs_chromium
def test_a_gallery_without_a_region_says_why_its_limits_are_wrong(browser, tmp_path):
    roadside(disc(80)).save(tmp_path / "limit.png")
    label = '{"box": [375, 105, 90, 90], "kind": "speed_limit", "value": 80, "unit": "km/h"}'
    (tmp_path / "check.jsonl").write_text(f'{{"image": "limit.png", "signs": [{label}]}}')
    signtrack("eval", tmp_path, "--html", tmp_path / "page.html")
    with opened(browser, (tmp_path / "page.html").as_uri(), 320, text_px=LARGE_TEXT_PX) as page:
        assert "give --region" in page.inner_text(".notice")
        assert page.locator("figure .found bdi").first.inner_text() == "speed_limit 80 (no unit)"
        assert not overflowing(page)


def test_a_region_is_asked_for_only_where_none_was_given():
    def notice(unit, of_clips, region):
        find = Sign(box=(0, 0, 9, 9), kind="speed_limit", value=80, unit=unit, score=1)
        return why_units_are_missing([Mistake("wrong limit", "a.mp4", None, find)], of_clips, region)

    assert "give --region" in notice(None, {"b.mp4": "DE"}, None)
    assert notice(None, {}, "MM") == notice(None, {"a.mp4": "MM"}, None)
    assert notice(None, {}, "MM").endswith("both km/h and mph are in use in MM")
    assert notice("km/h", {}, None) is None
