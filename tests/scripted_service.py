"""A stand-in for the service that says what a test tells it to, and a slow link to put before the page."""

import contextlib
import queue
import socket
import socketserver
import threading
import time
import uuid
from urllib.parse import urlsplit

import msgspec
import zmq
from msgspec.structs import replace

from edge_app.bus.previews import Wanted, address_of, line_of
from edge_app.config import Config
from edge_app.memory.ring import FrameRef, FrameRing
from edge_app.memory.state import SharedState
from edge_app.messages import (
    CameraHealth,
    FrameMessage,
    HealthMessage,
    LimitMessage,
    SignMessage,
    StageHealth,
    Times,
)
from edge_app.picture import Picture
from edge_app.runtime.previews import preview_of
from edge_app.stages import table
from edge_app.stages.stage import Context

HEALTHY = HealthMessage(
    uptime_s=50472, blind=False, provider="CPUExecutionProvider", degraded=[], shed={}, shed_level=0, frames={},
    stages={name: StageHealth(1, "running", 0, 1, Times(1, 2, 3), None, table.ROLES[name]) for name in table.NAMES},
    camera=CameraHealth("ok", 640, 360), outputs={}, budget_ms=33, key_interval_ms=150,
)  # fmt: skip
_NEVER_LATE_NS = 600 * 10**9
_PACKET_BYTES = 1400


def sign_event(sign_id, kind, event="confirmed", **fields):
    """Signs come into view a second apart, in the order of their ids."""
    usual = {"track": sign_id, "frame": 0, "box": (10, 10, 90, 30), "value": None, "unit": None, "text": None}
    seen = {"first_seen_ns": sign_id * 10**9, "last_seen_ns": sign_id * 10**9}
    return SignMessage(
        event=event, id=sign_id, kind=kind, **usual | seen | {"conditions": [], "confidence": 1} | fields
    )


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, address, serve):
        self.address_family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
        super().__init__(address, lambda connection, *_: serve(connection))
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ScriptedService(contextlib.ExitStack):
    """Repeats `limit` and `health`, and the picture `scenery` if it has one. Its pictures come from a real ring."""

    def __init__(self, folder, has_pictures=True):
        super().__init__()
        self.endpoint, self.run, self.frame = f"ipc://{folder}/events", uuid.uuid4().hex, -1
        self.limit, self.health, self.scenery = LimitMessage(state="unknown"), HEALTHY, None
        self._context = Context(Config(), FrameRing(), SharedState([]))
        self._sending, self._done = threading.Lock(), threading.Event()
        self._socket = self.enter_context(zmq.Context.instance().socket(zmq.PUB))
        self._socket.bind(self.endpoint)
        if has_pictures:
            self.enter_context(_Server(address_of(self.run), self._answer))
        repeating = threading.Thread(target=self._repeat)
        repeating.start()
        self.callback(repeating.join)
        self.callback(self._done.set)

    def send(self, message):
        with self._sending:
            self._socket.send_multipart([message.topic.encode(), msgspec.json.encode(replace(message, run=self.run))])

    def show(self, bgr, signs=(), words=(), status="tracked"):
        """Returns the frame's number."""
        picture, self.frame = Picture.from_bgr(bgr), self.frame + 1
        ref = FrameRef(self.frame, time.monotonic_ns() + _NEVER_LATE_NS, picture.size, 0)
        self._context.ring.write(ref, picture)
        fields = {"status": status, "examined": None, "blind": False, "words": list(words), "signs": list(signs)}
        self.send(FrameMessage(frame=ref.frame, capture_ns=ref.capture_ns, **fields))
        return ref.frame

    def _repeat(self):
        while not self._done.wait(0.3):
            self.send(self.limit)
            self.send(self.health)
            if self.scenery is not None:
                self.show(self.scenery)

    def _answer(self, viewer):
        with contextlib.suppress(OSError), viewer.makefile("rb") as questions:
            for question in questions:
                viewer.sendall(line_of(preview_of(self._context, msgspec.json.decode(question, type=Wanted))))


class SlowLink(contextlib.ExitStack):
    """All that the view sends waits in one endless queue, as in a forwarded port. Open `url` in place of the view's.

    `most_queued_s` is the longest that the queue has been, and `delay_s` is added to every packet's way.
    """

    def __init__(self, url, bits_per_s):
        super().__init__()
        self._port, self._bits_per_s, self._packets = urlsplit(url).port, bits_per_s, queue.SimpleQueue()
        self._queuing, self._free_at_s = threading.Lock(), 0.0
        self.delay_s = self.most_queued_s = 0.0
        self.url = f"http://127.0.0.1:{self.enter_context(_Server(('127.0.0.1', 0), self._carry)).server_address[1]}/"
        threading.Thread(target=self._deliver, daemon=True).start()
        self.callback(self._packets.put, None)

    def _carry(self, page):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as view:
            threading.Thread(target=self._queue_up, args=(view, page), daemon=True).start()
            while request := page.recv(1 << 16):
                view.sendall(request)
            view.shutdown(socket.SHUT_RDWR)

    def _queue_up(self, view, page):
        """An empty packet is the end."""
        packet = b"none yet"
        with contextlib.suppress(OSError):
            while packet:
                packet = view.recv(_PACKET_BYTES)
                with self._queuing:
                    now_s = time.monotonic()
                    self._free_at_s = max(self._free_at_s, now_s) + 8 * len(packet) / self._bits_per_s
                    self.most_queued_s = max(self.most_queued_s, self._free_at_s - now_s)
                    self._packets.put((self._free_at_s + self.delay_s, page, packet))

    def _deliver(self):
        for due_s, page, packet in iter(self._packets.get, None):
            time.sleep(max(due_s - time.monotonic(), 0))
            with contextlib.suppress(OSError):
                page.sendall(packet) if packet else page.shutdown(socket.SHUT_WR)
