"""Serves the pages, their streams of news, and the pictures that they ask for."""

from __future__ import annotations

import functools
import ipaddress
import os
import secrets
import socket
import socketserver
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qsl, urlsplit

import msgspec
from msgspec import Meta, Struct

from edge_app.bus.marks import send_mark
from edge_app.client import Subscriber
from edge_app.errors import SignTrackError
from edge_app.view.peers import user_of_peer
from edge_app.view.updates import updates
from edge_app.view.watch import Watch

_PAGE = Path(__file__).parent / "page"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES = {file.name: file for file in _PAGE.iterdir()} | {"": _PAGE / "index.html", "driver": _PAGE / "driver.html"}
_STREAMS = {"updates": ("limit", "health"), "limits": ("limit",)}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_OWN_SITE = ("same-origin", "none")
_MOST_PAGES = 8
_LONGEST_MARK_BYTES, _MOST_DIGITS = 4096, 9


class Glimpse(Struct):
    """What a page asks with: the size that its link can carry, the frame that it shows, and its cards' versions."""

    px: Annotated[int, Meta(ge=16, le=960)]
    shown: int = -1
    cards: str = ""


class Mark(Struct):
    run: str
    note: str = ""


class ViewServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, endpoint: str, host: str, port: int) -> None:
        Subscriber(endpoint).close()  # refuses a malformed one
        self.endpoint, self.host, self.pages = endpoint, host.lower(), threading.Semaphore(_MOST_PAGES)
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except (OSError, TypeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise SignTrackError(f"cannot serve on {host} port {port}: {cause}") from error
        self.watch = Watch(endpoint)
        self._address = ipaddress.ip_address(str(self.server_address[0]))
        # Beyond this machine, only whoever is given the address may look through the camera.
        self.root = "/" if self._address.is_loopback else f"/{secrets.token_urlsafe(9)}/"

    def admits(self, connection: socket.socket) -> bool:
        """Loopback has no secret, as the kernel says who is asking: root, or whoever started the view."""
        users = (0, os.geteuid(), int(os.environ.get("SUDO_UID") or 0))
        return not self._address.is_loopback or user_of_peer(connection) in users

    def urls(self) -> list[str]:
        hosts = [str(self._address)]
        if self._address.is_unspecified:
            import psutil

            found = (each for nic in psutil.net_if_addrs().values() for each in nic)
            hosts = [each.address for each in found if each.family == self.address_family and "%" not in each.address]
        return [f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}{self.root}" for host in hosts]


class _Handler(BaseHTTPRequestHandler):
    server: ViewServer
    protocol_version = "HTTP/1.1"  # a page asks ten times a second, and keeps its connection
    timeout = 10
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # the page was closed
            super().handle()

    def do_GET(self) -> None:
        if (name := self._admitted_name()) is None:
            return
        if name in _STREAMS:
            self._stream(_STREAMS[name])
        elif name == "glimpse":
            self._glimpse()
        elif name in _FILES:
            self._answer(_MEDIA_TYPES[_FILES[name].suffix], _FILES[name].read_bytes())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if (name := self._admitted_name()) is None:
            return
        length = self.headers.get("Content-Length", "")[:_MOST_DIGITS]
        if name != "mark":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif self.headers.get_content_type() != "application/json":  # which another site's form cannot send
            self.send_error(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, explain="A mark is application/json")
        elif not length.isdecimal() or int(length) > _LONGEST_MARK_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST, explain=f"A mark states a length of up to {_LONGEST_MARK_BYTES}")
        else:
            self._mark(self.rfile.read(int(length)))

    def _admitted_name(self) -> str | None:
        """What is asked for, or None once that has been refused."""
        path, root = self.path.partition("?")[0], self.server.root
        name, is_from_another_site = path[len(root) :], self.headers.get("Sec-Fetch-Site", "none") not in _OWN_SITE
        if not self._is_addressed_directly():
            self.send_error(HTTPStatus.FORBIDDEN, explain="Use the address that signtrack view printed")
        elif not self._is_from_an_admitted_user:
            self.send_error(HTTPStatus.FORBIDDEN, explain="Only the user who started signtrack view may open it")
        elif not secrets.compare_digest(path[: len(root)].encode(), root.encode()):
            self.send_error(HTTPStatus.NOT_FOUND)
        elif is_from_another_site and name not in _FILES:
            self.send_error(HTTPStatus.FORBIDDEN)
        else:
            return name
        return None

    @functools.cached_property
    def _is_from_an_admitted_user(self) -> bool:
        return self.server.admits(self.connection)

    def _is_addressed_directly(self) -> bool:
        """A site can point its own name at this machine, and would then count as the page's origin."""
        try:
            name = urlsplit("//" + self.headers.get("Host", "")).hostname or ""
            return name in ("localhost", self.server.host or "localhost") or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _begin(self, media_type: str, headers: dict[str, str]) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in (_HEADERS | headers | {"Content-Type": f"{media_type}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _answer(self, media_type: str, content: bytes) -> None:
        self._begin(media_type, {"Content-Length": str(len(content))})
        self.wfile.write(content)

    def _glimpse(self) -> None:
        try:
            asked = msgspec.convert(dict(parse_qsl(self.path.partition("?")[2])), Glimpse, strict=False)
        except msgspec.ValidationError as error:
            self.send_error(HTTPStatus.BAD_REQUEST, explain=str(error))
        else:
            glimpse = self.server.watch.glimpse(asked.px, asked.shown, asked.cards.split())
            self._answer("application/json", msgspec.json.encode(glimpse))

    def _mark(self, content: bytes) -> None:
        refusal = None
        try:
            mark = msgspec.json.decode(content, type=Mark)
            send_mark(mark.run, mark.note)
        except (msgspec.DecodeError, UnicodeError, SignTrackError) as error:
            refusal = str(error)
        self._answer("application/json", msgspec.json.encode({"refusal": refusal}))

    def _stream(self, topics: Sequence[str]) -> None:
        """Each update says how long after the request it left, from which the page knows how old it is."""
        if not self.server.pages.acquire(blocking=False):
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain=f"{_MOST_PAGES} pages are open already")
            return
        try:
            asked_s = time.monotonic()
            self._begin("text/event-stream", {"Connection": "close"})
            with closing(updates(self.server.endpoint, topics)) as stream:
                for name, content in stream:
                    sent_ms = round(1000 * (time.monotonic() - asked_s))
                    self.wfile.write(b"data: %b\n\n" % msgspec.json.encode([name, content, sent_ms]))
        finally:
            self.server.pages.release()

    def log_message(self, format: str, *args: object) -> None:
        """The path holds the secret."""
