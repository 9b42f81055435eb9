"""Each drive's messages on disk: how they travel from a worker without filling memory, and what `--resume` reuses."""

from __future__ import annotations

import contextlib
import functools
import gzip
import hashlib
import importlib
import os
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

import edge_app
from edge_app.config import Config, ModelsConfig, SignsConfig
from edge_app.errors import SignTrackError
from edge_app.hardware.profiles import Timing
from edge_app.messages import TOPICS, Message
from edge_app.output_file import blaming
from edge_app.reading.lexicon import SHIPPED_LEXICON
from edge_app.runtime.excerpt import Span, TimedFrame
from edge_app.vehicle.track import track_beside

_KEPT_FOR_S = 30 * 86400
_ENDING = ".replayed.gz"
_OWN_FILES = "[0-9a-f]" * 32 + "*" + _ENDING
_LIBRARIES = ("av", "cv2", "numba", "numpy", "onnxruntime", "PIL", "lap")
_BLOCK_BYTES = 1 << 20
_KINDS = TOPICS | {TimedFrame.topic: TimedFrame}


def default_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "signtrack/replays"


def prepare(folder: Path) -> Path:
    """Makes the folder, and removes the results in it that have gone unused for long."""
    with blaming(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)  # they tell where a vehicle has been
        tempfile.TemporaryFile(dir=folder).close()
    for path in folder.glob(_OWN_FILES):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_FOR_S:
                path.unlink()
    return folder


def _checksums(paths: Iterable[Path]) -> list[tuple[str, str]]:
    """By content, since copying a memory card may keep a changed file's size and date."""
    checksums = []
    for path in paths:
        for part in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
            checksum = hashlib.sha256()
            with part.open("rb") as file:
                while block := file.read(_BLOCK_BYTES):
                    checksum.update(block)
            checksums.append((ascii(part.name), checksum.hexdigest()))
    return checksums


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


@functools.cache
def _program() -> str:
    package = Path(edge_app.__file__).parent
    sources = sorted([*package.rglob("*.py"), *package.glob("*/*.toml"), SHIPPED_LEXICON])
    return _digest(_checksums(sources), [importlib.import_module(name).__version__ for name in _LIBRARIES])


def settings_digest(config: Config, timing: Timing) -> str:
    """Stands for everything but the drive that decides a replay's output, wherever its files are kept."""
    models = config.models
    files = sorted(models.location.glob("*.onnx"))
    files += [Path(name) for name in (models.recogniser, *config.signs.rules, *config.signs.law) if name]
    camera = replace(config.camera, source="")
    if isinstance(camera.fov_deg, str):
        files.append(Path(camera.fov_deg))
        camera = replace(camera, fov_deg="")
    placeless = ModelsConfig("", int8=models.int8)
    plain = replace(config, camera=camera, models=placeless, signs=SignsConfig())
    try:
        return _digest(_program(), _checksums(files), plain, timing)
    except OSError as error:
        raise SignTrackError(f"{error.filename}: {error.strerror}") from error


def drive_digest(drive: Path, settings: str, span: Span) -> str:
    try:
        return _digest(settings, span, drive.resolve(), _checksums(filter(None, (drive, track_beside(drive)))))
    except OSError as error:
        raise SignTrackError(f"{error.filename or drive}: {error.strerror}") from error


def finished_path(folder: Path, digest: str, video: Path | None) -> Path:
    """Work that was to leave an annotated video is finished only while that very file is there."""
    status = video.stat() if video and video.exists() else None
    return folder / f"{_digest(digest, video, status and (status.st_size, status.st_mtime_ns))}{_ENDING}"


def unfinished_path(folder: Path) -> Path:
    return folder / f"{os.urandom(16).hex()}.partial{_ENDING}"


def is_whole(path: Path) -> bool:
    """Read to the end, which checks its checksum: a power cut may have left less than was written."""
    try:
        with gzip.open(path) as file:
            return file.seek(0, os.SEEK_END) > 0
    except (OSError, EOFError, zlib.error):
        return False


@contextlib.contextmanager
def writing(path: Path) -> Iterator[Callable[[Message], object]]:
    try:
        with blaming(path), gzip.open(path, "wb", compresslevel=1) as file:
            yield lambda message: file.write(b"%s %s\n" % (message.topic.encode(), msgspec.json.encode(message)))
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def messages_in(path: Path) -> Iterator[Message]:
    try:
        with gzip.open(path) as file:
            for line in file:
                topic, _, payload = line.partition(b" ")
                yield msgspec.json.decode(payload, type=_KINDS[topic.decode()])
    except FileNotFoundError as error:
        raise SignTrackError(f"{path.parent}: a worker's result is not here; give a shared --work-dir") from error
