import base64
import grp
import http.client
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import cv2
import msgspec
import numpy as np
import psutil
import pytest
import zmq
from msgspec.structs import replace
from playwright.sync_api import expect

from edge_app.bus.previews import PictureClient, Wanted, address_of
from edge_app.messages import (
    CameraHealth,
    ConditionalLimit,
    Direction,
    LimitMessage,
    RecordingHealth,
    TrackedSign,
    TrackedWord,
    View,
)
from edge_app.recording.format import MOMENTS, KeptMoment
from edge_app.recording.reading import files_of, logged_in
from edge_app.stages.shedding import SHED_ORDER
from edge_app.stages.wording import load, why_blind
from edge_app.view.cards import MOST_LETTERING, MOST_ROAD_SIGNS, Cards
from edge_app.view.crops import Crops
from scripts.measure.observer import Observer
from tests.browsing import LARGE_TEXT_PX, USUAL_TEXT_PX, chromium, needs_chromium, opened, overflowing, text_px_of
from tests.pictures import bgr, disc, roadside, scenery
from tests.scripted_service import HEALTHY, ScriptedService, SlowLink, sign_event
from tests.support import eventually, needs, signtrack

MARKUP = '<script>window.run = 1</script><img src=x onerror="window.run = 1">'
EIGHTY = LimitMessage(state="known", value=80, unit="km/h", sign=1, age_s=50472, basis="sign", rule="new_limit")
TREES = bgr(scenery())


@contextmanager
def viewer(endpoint, *options):
    command = [sys.executable, "-m", "edge_app", "view", endpoint, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1], process
        finally:
            process.terminate()
        assert (process.wait(), process.stderr.read()) == (0, "")


@pytest.fixture(scope="module")
def browser():
    with chromium() as it:
        yield it


@pytest.fixture
def scripted(tmp_path):
    """A scripted service, and the address of its view."""
    with ScriptedService(tmp_path) as service, viewer(service.endpoint) as (url, _):
        yield service, url


def pixels_of(image):
    jpeg = base64.b64decode(image.get_attribute("src").partition(",")[2])
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def wait_until_followed(service, page):
    """Once a page shows a frame, the view has taken in all that came before that one."""
    last = service.frame

    def shows_a_later_frame():
        service.show(TREES)
        page.wait_for_timeout(300)
        return any(int(number) > last for number in re.findall(r"\d+", page.inner_text("#frame")))

    eventually(shows_a_later_frame, 60)


def get(url, path="", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=20)) as connection:
        connection.request("GET", path or urlsplit(url).path, headers=headers)
        return connection.getresponse().status


def previews(observer):
    return [process for process in observer.processes() if process.name() == "st-preview"]


@needs_chromium
def test_the_page_shows_the_drive_outlives_the_service_and_costs_nothing_closed(browser, limit_clip, tmp_path):
    endpoint, requested, errors = f"ipc://{tmp_path}/events", set(), []
    with viewer(endpoint) as (url, _), closing(browser.new_page(viewport={"width": 360, "height": 740})) as page:
        page.on("request", lambda request: requested.add(request.url))
        page.on("pageerror", errors.append)
        page.goto(url)
        with Observer("--source", limit_clip, "--loop", endpoint=endpoint):
            expect(page.locator("#limit-state")).to_have_text("35 mph")
            expect(page.locator("#stages li")).to_have_count(7)
        expect(page.locator("#status")).to_contain_text("is silent")
        expect(page.locator("#limit-state")).to_have_text("Unknown")
        with Observer("--source", limit_clip, "--loop", endpoint=endpoint) as observer:
            expect(page.locator("#status")).to_have_text("Seeing")
            pixels = pixels_of(page.locator("#signs img[alt='speed limit 35 mph']").first)
            assert pixels.shape[0] > pixels.shape[1] and np.percentile(pixels, 75) > 150  # an upright white panel
            expect(page.locator("#frame")).to_contain_text("frame")
            sky = page.evaluate("[...picture.getContext('2d').getImageData(5, 5, 1, 1).data]")
            assert sky[2] > sky[0] > 0
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            eventually(lambda: previews(observer))
            page.close()
            eventually(lambda: len(observer.processes()) == 8)
    assert not errors and all(address.startswith((url, "data:")) for address in requested)


@needs_chromium
def test_sign_text_stays_text_and_a_distant_service_has_no_picture(browser, tmp_path):
    with (
        ScriptedService(tmp_path, has_pictures=False) as service,
        viewer(service.endpoint) as (url, process),
        opened(browser, url) as page,
    ):
        service.health = replace(HEALTHY, provider=MARKUP, camera=CameraHealth("frozen", 320, 240, detail=MARKUP))
        expect(page.locator("#health")).to_contain_text(MARKUP)
        wait_until_followed(service, page)
        service.send(sign_event(1, "guide", text=MARKUP, conditions=[MARKUP], directions=[Direction(MARKUP * 2, "up")]))
        frame = service.show(TREES, words=[TrackedWord(box=(10, 10, 90, 30), text=MARKUP, score=1, track=1)])
        expect(page.locator("#signs p").first).to_have_text(MARKUP)
        expect(page.locator("#signs bdi")).to_have_text(MARKUP * 2)
        expect(page.locator("#frame")).to_have_text(f"frame {frame}, tracked")
        expect(page.locator("#no-picture")).to_contain_text("own machine")
        assert page.locator("body script, img[onerror]").count() == 0 and page.evaluate("window.run") is None
        process.terminate()
        expect(page.locator("#status")).to_contain_text("No answer from signtrack view")


@needs_chromium
def test_on_a_slow_link_the_limit_waits_for_no_pictures_and_what_is_old_says_so(browser, scripted):
    service, url = scripted
    service.limit = EIGHTY
    service.scenery = np.random.default_rng(0).integers(0, 255, (540, 960, 3), np.uint8)  # 10 s of the link, unshrunk
    with (
        SlowLink(url, 256_000) as link,
        opened(browser, link.url) as page,
        opened(browser, link.url + "driver") as driver,
    ):
        expect(driver.locator("#limit")).to_have_text("80")
        expect(page.locator("#status")).to_have_text("Seeing")
        link.most_queued_s = 0
        for _ in range(8):
            expect(page.locator("#frame")).not_to_have_text(page.inner_text("#frame"))
        assert 0.1 < link.most_queued_s < 1.5

        link.delay_s, service.limit = 3.5, replace(EIGHTY, value=50)
        expect(page.locator("#limit-state")).to_have_text("50 km/h")
        assert page.inner_text("#status") != "Seeing" and driver.inner_text("#limit") == "!"
        expect(page.locator("#limit-age")).to_have_text(re.compile(r"As it was [4-8] s ago"))
        expect(page.locator("#no-picture")).to_have_text(re.compile(r"This picture is \d+ s old"))


def drive_past(service, page, sign_id, value):
    """The sign grows, is then guessed at in the wrong place, and at last hidden while its track coasts on."""

    def tracked(x, width):
        box = (x - width / 2, 150 - width / 2, width, width)
        return TrackedSign(box=box, kind="speed_limit", value=value, unit="km/h", score=1, track=sign_id)

    def announce(event):
        service.send(sign_event(sign_id, "speed_limit", event, value=value, unit="km/h", best_view=best))

    for x, width in ((100, 30), (200, 50), (330, 90)):
        picture = bgr(roadside(disc(value), width, (x, 150)))
        if width == 90:
            service.show(picture, [tracked(500, 100)], status="predicted")
        best = View(service.show(picture, [tracked(x, width)]), tracked(x, width).box)
        if width == 30:
            announce("confirmed")
    service.show(TREES, [tracked(500, 140)])
    wait_until_followed(service, page)
    while service.frame < best.frame + 20:  # until the ring has lost it
        service.show(TREES)
    announce("left")


def likeness(crop, value):
    wanted = bgr(roadside(disc(value), 90, (56, 56), (112, 112)))[20:-20, 20:-20]
    return cv2.matchTemplate(cv2.resize(crop, (112, 112)), wanted, cv2.TM_CCOEFF_NORMED).max()


@needs_chromium
def test_each_sign_has_one_card_with_its_own_crop_and_a_reload_keeps_them_in_order(browser, scripted):
    (service, url), values = scripted, (80, 30, 120)
    service.limit = EIGHTY
    with opened(browser, url) as page:
        wait_until_followed(service, page)
        for sign_id, value in enumerate(values, start=1):
            drive_past(service, page, sign_id, value)
        for sign_id in range(5, 45):
            service.send(sign_event(sign_id, "text", text=f"SHOP {sign_id}"))
        service.send(sign_event(4, "guide", text="Zoo\nB 27", directions=[Direction("Zoo", "left")]))
        wait_until_followed(service, page)
        page.reload()
        names = ["guide sign", *(f"speed limit {value} km/h" for value in reversed(values))]
        expect(page.locator("#signs strong")).to_have_text(names)
        expect(page.locator("#lettering strong + p")).to_have_text([f"SHOP {n}" for n in range(44, 38, -1)])
        assert page.locator("#signs li").first.locator("p").all_inner_texts()[:2] == ["B 27", "← Zoo"]
        for value in values:
            crop = pixels_of(page.locator(f"#signs img[alt='speed limit {value} km/h']"))
            assert crop.shape[1] == 112 and likeness(crop, value) > 0.95
            assert max(likeness(crop, other) for other in values if other != value) < 0.95
        expect(page.locator(".in-force strong")).to_have_text("speed limit 80 km/h")
        assert likeness(pixels_of(page.locator("#limit-sign")), 80) > 0.95
        expect(page.locator("#limit-detail")).to_have_text("A limit sign was passed 14 h ago.")


def test_the_limits_own_sign_outlasts_any_number_of_others():
    cards, no_crops = Cards(), Crops("", lambda *_: PictureClient().ask("none", Wanted(0, 16)))
    cards.note_limit(EIGHTY)
    for sign_id in range(1, 200):
        cards.note_sign(sign_event(sign_id, "guide" if sign_id % 2 else "text"), sign_id, no_crops)
    ids = [card.sign.id for card in cards.newest_first.values()]
    assert len(ids) == MOST_ROAD_SIGNS + MOST_LETTERING + 1 and ids[:2] + ids[-1:] == [199, 198, 1]


@needs_chromium
def test_a_narrow_screen_with_any_size_of_text_shows_the_limit_and_health_first_in_plain_words(browser, scripted):
    service, url = scripted
    service.limit = replace(EIGHTY, value=120, overspeed=True, conditional=[ConditionalLimit(60, "km/h", ["wet"])])
    service.health = replace(
        HEALTHY, blind=True, camera=CameraHealth("covered", 640, 360, detail="/dev/v4l/by-id/" + "usb-camera" * 9),
        shed={"stale_messages": 1720}, shed_level=2, recording=RecordingHealth("recording"),
    )  # fmt: skip
    for text_px in (USUAL_TEXT_PX, LARGE_TEXT_PX):
        with opened(browser, url, 320, text_px=text_px) as page:
            wait_until_followed(service, page)
            service.send(sign_event(1, "guide", text="Donaudampfschifffahrtsgesellschaft"))
            expect(page.locator("#signs li")).to_have_count(1)
            expect(page.locator("#status")).to_have_text("Blind: the lens is covered. Signs may pass unseen.")
            expect(page.locator("#left-out")).to_contain_text("work skipped for newer work: 1,720")
            assert not overflowing(page) and text_px_of(page) > 0.9 * text_px
            tops = [page.locator(part).bounding_box()["y"] for part in ("#limit", "#condition", "#recent")]
            assert tops == sorted(tops) and not re.search(r"\w_\w|50472", page.inner_text("body"))


def test_each_level_of_load_adds_its_own_words():
    assert load(0) == "keeping up"
    assert len(set(load(len(SHED_ORDER)).split(", "))) == len(SHED_ORDER)
    for level, name in enumerate(SHED_ORDER, start=1):
        assert load(level).endswith("fewer frames searched") == (name == "fewer_key_frames")


def test_blindness_is_put_down_to_its_cause():
    def with_stages(names, **fields):
        return replace(blind, stages=blind.stages | {name: replace(blind.stages[name], **fields) for name in names})

    blind = replace(HEALTHY, blind=True)
    assert why_blind(replace(blind, camera=CameraHealth("frozen")), None) == "the picture is frozen"
    assert why_blind(with_stages(["reader"], state="crash_loop"), blind) == "the reader stage keeps crashing"
    assert "misted" in why_blind(with_stages(blind.stages, processed=9), blind)
    assert "too busy" in why_blind(replace(with_stages(blind.stages, processed=9), shed_level=4), blind)
    assert "too busy" in why_blind(with_stages(["camera", "roi"], processed=9), blind)
    assert why_blind(with_stages(blind.stages, processed=9), HEALTHY) == "no clear picture has been searched lately"


@needs_chromium
def test_the_button_marks_the_recording(browser, limit_clip, tmp_path):
    with (
        Observer("--source", limit_clip, "--loop", "--record", tmp_path) as live,
        viewer(live.endpoint) as (url, _),
        opened(browser, url) as page,
    ):
        expect(page.locator("#health")).to_contain_text("recording;")
        page.fill("#mark input", "Köln: it said 35")
        page.click("text=Mark this moment")
        expect(page.locator("#marked")).to_contain_text("Marked at")
    moments = [each.read_as(KeptMoment) for file in files_of(tmp_path) for each in logged_in(file, [MOMENTS])]
    assert [moment.note for moment in moments if moment.why == "mark"] == ["Köln: it said 35"]


@needs_chromium
def test_a_mark_is_offered_only_while_recording_and_a_refused_one_says_why(browser, scripted):
    def post(body=b'{"run": "a"}', **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=20)) as connection:
            connection.request("POST", "/mark", body, {"Content-Type": "application/json"} | headers)
            return connection.getresponse().status

    service, url = scripted
    with opened(browser, url) as page:
        expect(page.locator("#status")).to_have_text("Seeing")
        assert page.is_hidden("#mark")
        service.health = replace(HEALTHY, recording=RecordingHealth("recording"))
        page.click("text=Mark this moment")
        expect(page.locator("#marked")).to_contain_text("Not marked: the service is not recording")
    assert [post(), post(b"\xff"), post(**{"Content-Length": "9" * 5000})] == [200, 200, 400]
    assert [post(**{"Sec-Fetch-Site": "cross-site"}), post(**{"Content-Type": "text/plain"})] == [403, 415]


def test_it_answers_only_on_loopback_and_only_to_its_own_address(tmp_path):
    with viewer(f"ipc://{tmp_path}/events") as (url, process):
        assert [link.laddr.ip for link in psutil.Process(process.pid).net_connections("tcp")] == ["127.0.0.1"]
        hosts = ("localhost:1", "127.0.0.1", "[::1]:8590", "rebound.example", "127.0.0.1.example", "[", "")
        assert [get(url, Host=host) for host in hosts] == [200] * 3 + [403] * 4
        assert [get(url, "/updates", **{"Sec-Fetch-Site": site}) for site in ("same-origin", "cross-site")] == [
            200,
            403,
        ]
        assert get(url, "/glimpse?px=320", **{"Sec-Fetch-Site": "cross-site"}) == 403
        assert [get(url, f"/glimpse?px={px}") for px in (320, 99999, "wide")] == [200, 400, 400]
        assert get(url, "/../server.py") == 404
        taken = signtrack("view", "--port", urlsplit(url).port, f"ipc://{tmp_path}/events")
    assert taken.returncode == 1 and "Address already in use" in taken.stderr


def test_beyond_loopback_the_address_holds_a_secret(tmp_path):
    with viewer(f"ipc://{tmp_path}/events", "--host", "0.0.0.0") as (url, _):
        assert (get(url), get(url, "/"), get(url, "/updates")) == (200, 404, 404)


def as_user(user, groups, work):
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            os.setgroups(groups)
            os.setgid(user)
            os.setuid(user)
            os.write(writer, json.dumps(work()).encode())
        finally:
            os._exit(0)
    os.waitpid(pid, 0)
    os.close(writer)
    with os.fdopen(reader) as answer:
        return json.load(answer)


def ask_as(user, groups, run, frame):
    return as_user(user, groups, lambda: PictureClient().ask(run, Wanted(frame, 16)).why)


@needs(os.geteuid() == 0, "root, to be another user")
def test_another_user_of_the_machine_is_turned_away(tmp_path, monkeypatch):
    monkeypatch.setenv("SUDO_UID", "1234")
    with viewer(f"ipc://{tmp_path}/events") as (url, _):
        assert get(url) == 200
        assert as_user(65534, [], lambda: [get(url), get(url, "/updates")]) == [403, 403]
        assert as_user(1234, [], lambda: get(url)) == 200


def test_pictures_are_for_those_who_may_open_the_camera_and_nonsense_harms_nothing(limit_clip):
    def newest():
        observer.listen(0.1)
        return client.ask(run, Wanted(observer.on("frame")[-1]["frame"], 320))

    with Observer("--source", limit_clip, "--loop") as observer, closing(PictureClient()) as client:
        run = observer.until("frame")["run"]
        with socket.socket(socket.AF_UNIX) as confused:
            confused.connect(address_of(run))
            confused.sendall(b"GET / HTTP/1.0\r\n")
            assert confused.recv(1) == b""
        whole = eventually(lambda: (preview := newest()).regions and preview, 90)
        assert cv2.imdecode(np.frombuffer(whole.jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (180, 320, 3)
        assert client.ask(run, Wanted(10**9, 320)).jpeg is None
        if os.geteuid() == 0:
            assert "video group" in ask_as(65534, [], run, 0)
            eventually(lambda: ask_as(65534, [grp.getgrnam("video").gr_gid], run, 0) is None)
        assert "Traceback" not in observer.log


@needs_chromium
def test_the_drivers_page_tells_a_limit_a_warning_unknown_and_a_fault_apart(browser, tmp_path):
    def shows(look, **fields):
        def has_changed():
            service.send_multipart([b"limit", msgspec.json.encode(LimitMessage(**fields))])
            return page.locator("body").get_attribute("class") == look

        eventually(has_changed, 60)

    endpoint, wet = f"ipc://{tmp_path}/events", [ConditionalLimit(40, "mph", ["wet"])]
    with (
        zmq.Context() as context,
        context.socket(zmq.PUB) as service,
        viewer(endpoint) as (url, _),
        closing(browser.new_page(viewport={"width": 800, "height": 480})) as page,
    ):
        service.bind(endpoint)
        page.goto(url + "driver")
        shows("unknown", state="unknown")
        shows("unlimited", state="unknown", unlimited=True)
        shows("overspeed", state="known", value=50, unit="mph", speed_mps=25, overspeed=True, conditional=wet)
        assert page.locator("body").inner_text().split() == ["50", "56", "mph", "Too", "fast", "40", "wet"]
        expect(page.locator("body")).to_have_class("fault")
        expect(page.locator("#limit")).to_have_text("!")
