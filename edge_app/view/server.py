"""Serves the page and its stream of updates. It keeps no state, and subscribes only for an open page."""

from __future__ import annotations

import ipaddress
import os
import secrets
import socket
import socketserver
import threading
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from edge_app.client import Subscriber
from edge_app.errors import SignTrackError
from edge_app.view.peers import user_of_peer
from edge_app.view.updates import Update, limit_updates, updates

_PAGE = Path(__file__).parent / "page"
_FILES = {
    "": ("index.html", "text/html"),
    "view.css": ("view.css", "text/css"),
    "view.js": ("view.js", "text/javascript"),
    "picture.js": ("picture.js", "text/javascript"),
    "stream.js": ("stream.js", "text/javascript"),
    "driver": ("driver.html", "text/html"),
    "driver.css": ("driver.css", "text/css"),
    "driver.js": ("driver.js", "text/javascript"),
}
_STREAMS = {"updates": updates, "limits": limit_updates}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_MOST_PAGES = 8
_SEND_BUFFER_BYTES = 1 << 16
"""A slow link must skip pictures, not queue them."""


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
    timeout = 10
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # the page was closed
            super().handle()

    def do_GET(self) -> None:
        path, root = self.path.partition("?")[0], self.server.root
        name = path[len(root) :] if secrets.compare_digest(path[: len(root)].encode(), root.encode()) else None
        if not self._is_addressed_directly():
            self.send_error(HTTPStatus.FORBIDDEN, explain="Use the address that signtrack view printed")
        elif not self.server.admits(self.connection):
            self.send_error(HTTPStatus.FORBIDDEN, explain="Only the user who started signtrack view may open it")
        elif name is not None and name in _STREAMS:
            self._stream(_STREAMS[name])
        elif name is not None and name in _FILES:
            file, media_type = _FILES[name]
            self._begin(media_type)
            self.wfile.write((_PAGE / file).read_bytes())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _is_addressed_directly(self) -> bool:
        """A site can point its own name at this machine, and would then count as the page's origin."""
        try:
            name = urlsplit("//" + self.headers.get("Host", "")).hostname or ""
            return name in ("localhost", self.server.host or "localhost") or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _begin(self, media_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in (_HEADERS | {"Content-Type": f"{media_type}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, source: Callable[[str], Generator[Update, None, None]]) -> None:
        if self.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif not self.server.pages.acquire(blocking=False):
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain=f"{_MOST_PAGES} pages are open already")
        else:
            try:
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
                self._begin("text/event-stream")
                with closing(source(self.server.endpoint)) as stream:
                    for update in stream:
                        self.wfile.write(b"data: %b\n\n" % msgspec.json.encode(update))
            finally:
                self.server.pages.release()

    def log_message(self, format: str, *args: object) -> None:
        """The path holds the secret."""
