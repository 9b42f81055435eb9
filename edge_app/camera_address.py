"""What kind of camera a source names, and how to mention it without its password."""

from __future__ import annotations

import re

_SECRETS = re.compile(
    r"""://[^/\s:]*:(\S*)@ | (?:pass(?:word|wd|phrase)?|pwd?|token|secret|key|auth)=("[^"]*"|'[^']*'|[^\s&;]+)""",
    re.IGNORECASE | re.VERBOSE,
)


def is_pipeline(source: str) -> bool:
    return source.startswith("gst:") or " ! " in source


def is_v4l2(source: str) -> bool:
    return source.startswith(("/dev/video", "/dev/v4l/"))


def is_live(source: str) -> bool:
    return is_pipeline(source) or is_v4l2(source) or "://" in source


def redact(text: str, source: str) -> str:
    """`text` without any secret that `source` holds."""
    for secret in filter(None, (group.strip("\"'") for found in _SECRETS.findall(source) for group in found)):
        text = text.replace(secret, "***")
    return text
