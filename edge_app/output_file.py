"""Writes outputs without losing a file: an input, whatever else is at the path, or an older output to a failed run."""

from __future__ import annotations

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from edge_app.errors import SignTrackError


class Output(NamedTuple):
    """What is at `path` already may be replaced only if it passes for `kind`."""

    path: Path
    kind: str = "an ordinary file"
    is_of_kind: Callable[[Path], bool] = Path.is_file


def _identity(path: Path) -> object:
    """The same for every name of a file, links included."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _check_replaceable(output: Output) -> None:
    with blaming(output.path):
        if output.path.exists() and not output.is_of_kind(output.path):
            raise SignTrackError(f"cannot write {output.path}: it is not {output.kind}")


def check_apart(outputs: Iterable[Path | Output], inputs: Iterable[Path]) -> None:
    """Refuses an output that would take the place of an input, of another output, or of something of another kind."""
    read, written = set(map(_identity, inputs)), set()
    for each in outputs:
        output = each if isinstance(each, Output) else Output(each)
        identity = _identity(output.path)
        if identity in read:
            raise SignTrackError(f"{output.path} is an input, and would be overwritten; choose another output")
        if identity in written:
            raise SignTrackError(f"{output.path} is named for two purposes; give each a path of its own")
        written.add(identity)
        _check_replaceable(output)


def check_folder_exists(path: Path) -> None:
    """For a report, which is written only after all the work."""
    if not path.parent.is_dir():
        raise SignTrackError(f"cannot write {path}: give the name of a file in a folder that exists")


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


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
    target = Path(os.path.realpath(path))  # a link stays a link
    partial = partial_beside(target)
    try:
        with blaming(path):
            _check_replaceable(Output(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.touch()
            yield partial
            if partial.exists():
                partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()
