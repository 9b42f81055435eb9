"""Writes the desk's outputs without losing a file: neither an input, nor an older output to an interrupted run."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge_app.errors import SignTrackError


def _identity(path: Path) -> object:
    """The same for every name of a file, links included."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def check_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    read = set(map(_identity, inputs))
    for output in outputs:
        if _identity(output) in read:
            raise SignTrackError(f"{output} is an input, and would be overwritten; choose another output")


def partial_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}.partial")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # whoever reads standard output has left, which is no fault of this file
        raise
    except OSError as error:
        raise SignTrackError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if the block ends well and has not removed it."""
    partial = partial_beside(path)
    try:
        with blaming(path):
            if path.exists() and not path.is_file():
                raise SignTrackError(f"cannot write {path}: it is not an ordinary file")
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.touch()
            yield partial
            if partial.exists():
                partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
