"""What kind of camera a source names, and how to mention it: a password can stand anywhere, so little is shown."""

from __future__ import annotations

import os
import re
import shlex

from edge_app.errors import SignTrackError

HIDDEN = "***"
_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*://)(?P<login>[^/?#]*@)?(?P<host>[^/?#]*)(?P<rest>.*)", re.DOTALL)
_HOST = re.compile(r"([\w.-]*|\[[\w:.%]+\])(:\d{1,5})?")
_AT_IN_A_QUERY = re.compile(r"/[^?@]*\?[^=@]*=")
_MISTYPED_URL = re.compile(r":.*@|\?.*=", re.DOTALL)
_ELEMENT_OR_CAPS = re.compile(r"[a-z][a-z0-9_]*|(video|image)/[\w()/:,=.+-]+")
_PROPERTY = re.compile(r"([a-z][a-z-]*)=(.*)", re.DOTALL)
_HARMLESS_PROPERTIES = ("caps", "device", "is-live", "latency", "pattern", "protocols", "sensor-id", "sensor-mode")
_WORD = re.compile(r"[^\W_]{3,}")
"""Shorter pieces of a source tell nothing, and occur in any text."""


def is_url(source: str) -> bool:
    return bool(_URL.match(source)) and not source.startswith("gst:")


def is_pipeline(source: str) -> bool:
    return source.startswith("gst:") or (" ! " in source and not is_url(source))


def is_v4l2(source: str) -> bool:
    return source.startswith(("/dev/video", "/dev/v4l/"))


def is_live(source: str) -> bool:
    return is_pipeline(source) or is_v4l2(source) or "://" in source


def is_mistyped_url(source: str) -> bool:
    """No file has this name, and it reads like an address with a login or a query."""
    return bool(_MISTYPED_URL.search(source)) and not os.path.lexists(source)


def _is_ambiguous(url: re.Match[str]) -> bool:
    """A `/`, `?` or `#` in a password ends the host early, and the rest of it would be sent as the path."""
    stray_at = "@" in url["rest"] and not _AT_IN_A_QUERY.match(url["rest"])
    return stray_at or not _HOST.fullmatch(url["host"])


def check_escaping(address: str) -> None:
    url = _URL.search(address)
    if url and "@" in url["rest"] and _is_ambiguous(url):
        raise SignTrackError(
            "the camera's password needs escaping: write # as %23, / as %2F and ? as %3F; after the host, @ is %40"
        )


def _shown_url(url: re.Match[str]) -> str:
    if _is_ambiguous(url):
        return url["scheme"] + HIDDEN
    login = f"{HIDDEN}@" if url["login"] else ""
    path = f"/{HIDDEN}" if url["rest"].strip("/") else ""
    return url["scheme"] + login + url["host"] + path


def _shown_property(argument: str) -> str:
    found = _PROPERTY.fullmatch(argument)
    if not found:
        return HIDDEN
    name, value = found.groups()
    if url := _URL.match(value):
        # An unquoted space cuts a URL short, and its login then passes for the host.
        is_whole = url["login"] or url["rest"]
        return f"{name}={_shown_url(url) if is_whole else HIDDEN}"
    return argument if name in _HARMLESS_PROPERTIES else f"{name}={HIDDEN}"


def _shown_pipeline(source: str) -> str:
    try:
        arguments = shlex.split(source.removeprefix("gst:"))
    except ValueError:
        return f"gst:{HIDDEN}"
    return " ".join(
        argument
        if argument == "!" or (before == "!" and _ELEMENT_OR_CAPS.fullmatch(argument))
        else _shown_property(argument)
        for before, argument in zip(["!", *arguments], arguments, strict=False)
    )


def shown(source: str) -> str:
    """A file's or device's name, a URL's scheme and host, or a pipeline's elements."""
    if is_pipeline(source):
        return source if os.path.lexists(source) else _shown_pipeline(source)
    if url := _URL.search(source):
        return _shown_url(url)
    return HIDDEN if is_mistyped_url(source) else source


def redact(text: str, source: str) -> str:
    """Another program's `text`, without any word of `source` that `shown` leaves out."""
    safe = shown(source)
    hidden = set(_WORD.findall(source)) - set(_WORD.findall(safe))
    pieces = text.split(source) if source else [text]
    return safe.join(_WORD.sub(lambda word: HIDDEN if word[0] in hidden else word[0], piece) for piece in pieces)
