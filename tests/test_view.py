import base64
import grp
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import cv2
import msgspec
import numpy as np
import psutil
import pytest
import zmq
from playwright.sync_api import expect, sync_playwright

from edge_app.bus.previews import PictureClient, Wanted, address_of
from edge_app.messages import (
    CameraHealth,
    ConditionalLimit,
    FrameMessage,
    HealthMessage,
    LimitMessage,
    SignMessage,
    TrackedWord,
)
from scripts.measure.observer import Observer
from tests.support import eventually, needs, signtrack

CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = '<script>window.run = 1</script><img src=x onerror="window.run = 1">'
needs_chromium = needs(CHROMIUM, "Chromium")
expect.set_options(timeout=60_000)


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
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)) as it,
    ):
        yield it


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
            expect(page.locator("#stages tr")).to_have_count(7)
        expect(page.locator("#status")).to_contain_text("is silent")
        expect(page.locator("#limit-state")).to_have_text("Unknown")
        with Observer("--source", limit_clip, "--loop", endpoint=endpoint) as observer:
            expect(page.locator("#status")).to_have_text("Seeing")
            crop = page.locator("#signs img[src][alt='speed limit 35 mph']").first.get_attribute("src")
            pixels = cv2.imdecode(
                np.frombuffer(base64.b64decode(crop.partition(",")[2]), np.uint8), cv2.IMREAD_GRAYSCALE
            )
            assert pixels.shape[0] > pixels.shape[1] and np.percentile(pixels, 75) > 150  # an upright white panel
            sky = page.evaluate("[...picture.getContext('2d').getImageData(5, 5, 1, 1).data]")
            assert sky[2] > sky[0] > 0
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            eventually(lambda: previews(observer))
            page.close()
            eventually(lambda: len(observer.processes()) == 8)
    assert not errors and all(address.startswith((url, "data:")) for address in requested)


@needs_chromium
def test_sign_text_stays_text_and_a_distant_service_has_no_picture(browser, tmp_path):
    box = (10, 10, 90, 30)
    messages = [
        HealthMessage(
            uptime_s=1, blind=True, stages={}, provider=MARKUP, degraded=[], shed={}, shed_level=0, frames={},
            camera=CameraHealth("frozen", 320, 240, detail=MARKUP), outputs={},
        ),
        SignMessage(
            event="confirmed", id=1, track=1, frame=0, box=box, kind="guide", value=None, unit=None,
            conditions=[MARKUP], text=MARKUP, confidence=1, first_seen_ns=0, last_seen_ns=0,
        ),
        FrameMessage(
            frame=7, capture_ns=0, status="tracked", examined=0, blind=False, signs=[],
            words=[TrackedWord(box=box, text=MARKUP, score=1, track=1)],
        ),
    ]  # fmt: skip
    endpoint, done = f"ipc://{tmp_path}/events", threading.Event()

    def publish():
        with zmq.Context() as context, context.socket(zmq.PUB) as publisher:
            publisher.bind(endpoint)
            while not done.wait(0.1):
                for message in messages:
                    publisher.send_multipart([message.topic.encode(), msgspec.json.encode(message)])

    threading.Thread(target=publish, daemon=True).start()
    with viewer(endpoint) as (url, process), closing(browser.new_page()) as page:
        page.goto(url)
        expect(page.locator("#signs p").first).to_have_text(MARKUP)
        expect(page.locator("#health")).to_contain_text(MARKUP)
        expect(page.locator("#frame")).to_have_text("frame 7, tracked")
        expect(page.locator("#no-picture")).to_contain_text("own machine")
        assert page.locator("body script, img[onerror]").count() == 0 and page.evaluate("window.run") is None
        done.set()
        process.terminate()
        expect(page.locator("#status")).to_contain_text("No answer from signtrack view")


def test_it_answers_only_on_loopback_and_only_to_its_own_address(tmp_path):
    with viewer(f"ipc://{tmp_path}/events") as (url, process):
        assert [link.laddr.ip for link in psutil.Process(process.pid).net_connections("tcp")] == ["127.0.0.1"]
        hosts = ("localhost:1", "127.0.0.1", "[::1]:8590", "rebound.example", "127.0.0.1.example", "[", "")
        assert [get(url, Host=host) for host in hosts] == [200] * 3 + [403] * 4
        assert [get(url, "/updates", **{"Sec-Fetch-Site": site}) for site in ("same-origin", "cross-site")] == [
            200,
            403,
        ]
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
