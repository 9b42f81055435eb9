"""Reads label files, and names the file and line of any fault."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import MsgspecError

from edge_app.errors import SignTrackError

MAX_BYTES = 256 << 20


@contextmanager
def blaming(where: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SignTrackError(f"{where}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SignTrackError(f"{where}: it is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, SyntaxError, MsgspecError, RecursionError) as error:
        raise SignTrackError(f"{where}: {str(error).replace('`$.', '`')}") from error


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MB")
    content = path.read_bytes()
    return content.decode("utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")


def read_lines(path: Path) -> list[tuple[str, str]]:
    """Each line that is not blank, after where it stands. Files that were joined have a BOM on later lines."""
    with blaming(path):
        lines = read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    stripped = (line.lstrip("\ufeff").strip() for line in lines)
    return [(f"{path}, line {number}", line) for number, line in enumerate(stripped, 1) if line]
