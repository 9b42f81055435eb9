"""Finds the drives in folders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from edge_app.camera.files import DRIVE_SUFFIXES, by_number
from edge_app.camera.stills import SUFFIXES
from edge_app.drawing.outputs import ANNOTATED_VIDEO
from edge_app.fleet.inventory import CROP_NAME
from edge_app.recording.format import numbered_files


def _drives_in(folder: Path, searched: set[Path]) -> Iterator[Path]:
    if folder.resolve() in searched:  # by way of a link
        return
    searched.add(folder.resolve())
    try:
        paths = sorted(
            (path for path in folder.iterdir() if not path.name.startswith(".") and path.name != "lost+found"),
            key=lambda path: (by_number(path), path.name),
        )
        folders = {path for path in paths if path.is_dir()}
        recorded = {path for _, path in numbered_files(folder)}
    except OSError:
        yield folder  # it fails in its turn, and the others still get their answers
        return
    files = [path for path in paths if path not in folders and not path.stem.endswith(Path(ANNOTATED_VIDEO).stem)]
    videos = {path for path in files if path.suffix.lower() in DRIVE_SUFFIXES} - recorded
    images = [path for path in files if path.suffix.lower() in SUFFIXES and not CROP_NAME.fullmatch(path.name)]
    if recorded or len(images) > len(videos):  # else they are thumbnails
        yield folder
    for path in paths:
        if path in videos:
            yield path
        elif path in folders:
            yield from _drives_in(path, searched)


def find_drives(names: Sequence[str]) -> list[str]:
    """Each name, or the drives under it. A name with none stays, so that replaying it says what is wrong."""
    drives = []
    for name in names:
        found = list(_drives_in(Path(name), set())) if name and Path(name).is_dir() else []
        drives += [name if path == Path(name) else str(path) for path in found] or [name]
    return drives
