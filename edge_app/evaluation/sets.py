"""Finds the labels that a file or folder holds, and the pictures or videos that they describe."""

from __future__ import annotations

import glob
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge_app.camera.files import DRIVE_SUFFIXES
from edge_app.camera.stills import SUFFIXES
from edge_app.countries import country_code
from edge_app.errors import SignTrackError
from edge_app.evaluation import icdar
from edge_app.evaluation.label_text import blaming, read_lines, read_text
from edge_app.evaluation.labels import ClipLabel, StillLabel

_STILL_LABELS = ("check.jsonl", "words.xml", "locations.xml", "word.xml")
"""In order of preference."""
_STILL, _CLIP = msgspec.json.Decoder(StillLabel, strict=False), msgspec.json.Decoder(ClipLabel, strict=False)
"""Spreadsheets and labelling tools write 45 as 45.0 or "45"."""


class _Subject(msgspec.Struct):
    """A line with an `image` is a picture's, whatever else it has."""

    image: object = None
    video: object = None

    @property
    def is_a_clip(self) -> bool:
        return self.image is None and self.video is not None


@dataclass(frozen=True)
class LabelledSet:
    """Pictures or clips, never both. Each label's `image` or `video` is a path that can be opened as it stands."""

    path: Path
    stills: list[StillLabel] = field(default_factory=list)
    clips: list[ClipLabel] = field(default_factory=list)

    def without_regions(self) -> LabelledSet:
        """So that the config's region holds, which a clip's own otherwise replaces."""
        return LabelledSet(self.path, self.stills, [replace(clip, region=None) for clip in self.clips])


def load_set(path: Path, media: Path | None = None) -> LabelledSet:
    """`media` is the folder of the pictures or videos, where that is not the labels' own."""
    if media and not media.is_dir():
        raise SignTrackError(f"{media}: not a folder")
    with blaming(path):
        path.stat()
        found = _load_folder(path, media) if path.is_dir() else _load_file(path, media)
    if not found.stills and not found.clips:
        raise SignTrackError(f"{found.path}: it holds no labels")
    return found


def _load_file(path: Path, media: Path | None) -> LabelledSet:
    suffix, labels = path.suffix.lower(), list[StillLabel]()
    if suffix in DRIVE_SUFFIXES:
        return LabelledSet(path, clips=[replace(_load_file(path.with_suffix(".json"), None).clips[0], video=str(path))])
    if suffix == ".txt" and path.name.startswith("gt_"):
        return _load_icdar_2015(path, [path], media)
    if suffix == ".jsonl":
        clips = []
        for where, line in read_lines(path):
            with blaming(where):
                if not msgspec.json.decode(line, type=_Subject).is_a_clip:
                    labels.append(_STILL.decode(line))
                else:
                    clips += _with_video(path, _CLIP.decode(line), media).clips
        if clips and labels:
            raise SignTrackError(f"{path}: it mixes pictures with clips")
        if clips:
            return LabelledSet(path, clips=clips)
    elif suffix == ".json":
        with blaming(path):
            return _with_video(path, _CLIP.decode(read_text(path)), media)
    elif suffix != ".xml":
        raise SignTrackError(f"{path}: not a label file; give a .jsonl, .json, .xml or gt_*.txt file, or a folder")
    elif isinstance(published := icdar.read_xml(path), ClipLabel):
        return _with_video(path, published, media)
    else:
        labels = published
    folder = media or path.parent
    return LabelledSet(path, [replace(label, image=str(folder / label.image.replace("\\", "/"))) for label in labels])


def _listed(folder: Path, pattern: str) -> list[Path]:
    """Without hidden files, such as the `._` twins that macOS leaves."""
    return [folder / name for name in sorted(glob.glob(pattern, root_dir=folder))]  # noqa: PTH207


def _load_folder(folder: Path, media: Path | None) -> LabelledSet:
    if named := [folder / name for name in _STILL_LABELS if (folder / name).exists()]:
        return _load_file(named[0], media)
    if clips := _listed(folder, "*.json") + _listed(folder, "*_GT.xml"):
        return LabelledSet(folder, clips=[clip for path in clips for clip in _load_file(path, media).clips])
    truths = _listed(folder, "gt_*.txt") or _listed(folder, "*/gt_*.txt")
    if len(homes := sorted({path.parent for path in truths})) == 1:
        return _load_icdar_2015(homes[0], truths, media)
    if len(lists := [path for path in _listed(folder, "*.jsonl") if path.name != "train.jsonl"]) == 1:
        return _load_file(lists[0], media)
    if choices := homes + _listed(folder, "*.jsonl") + _listed(folder, "*.xml"):
        raise SignTrackError(f"{folder}: name the labels to use: {', '.join(path.name for path in choices[:9])}")
    raise SignTrackError(
        f"{folder}: no labels here; expected check.jsonl, words.xml, gt_*.txt or a .json for each clip"
    )


def _with_video(path: Path, label: ClipLabel, media: Path | None) -> LabelledSet:
    """A video that is absent keeps a likely name, so that it is reported and counted like any bad one."""
    folder, stem = media or path.parent, path.stem.removesuffix("_GT")
    namesakes = (other for other in _listed(folder, f"{glob.escape(stem)}.*") if other.stem == stem)
    videos = (other for other in namesakes if other.suffix.lower() in DRIVE_SUFFIXES)
    frames_or_absent = folder / (stem if (folder / stem).is_dir() else f"{stem}.mp4")
    try:
        region = label.region and country_code(label.region)
    except SignTrackError as error:
        raise SignTrackError(f"{path}: {error}") from error
    video = folder / label.video if label.video else next(videos, frames_or_absent)
    return LabelledSet(path, clips=[replace(label, video=str(video), region=region)])


def _pictures_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in _listed(folder, "*") if path.suffix.lower() in SUFFIXES}


def _likeliest(folders: Iterable[Path], stems: set[str]) -> list[Path]:
    """The training and test pictures have the same names, so those without a label count against a folder."""
    held = {folder: _pictures_in(folder).keys() for folder in folders}
    fits = {folder: len(stems & names) / len(stems | names) for folder, names in held.items() if stems & names}
    return [folder for folder, fit in fits.items() if fit == max(fits.values())]


def _load_icdar_2015(path: Path, truths: list[Path], media: Path | None) -> LabelledSet:
    """Its labels and pictures come in separate archives, which unpack side by side."""
    home = truths[0].parent
    if not media:
        stems, above = {p.stem.removeprefix("gt_") for p in _listed(home, "gt_*.txt")}, home.resolve().parent
        folders = _likeliest([home], stems) or _likeliest([above, *_listed(above, "*/"), *_listed(home, "*/")], stems)
        if len(folders) != 1:
            raise SignTrackError(f"{path}: cannot tell which folder holds its pictures; give it with --media")
        media = folders[0]
    pictures, labels = _pictures_in(media), []
    for truth in truths:
        stem = truth.stem.removeprefix("gt_")
        image = pictures.get(stem, media / f"{stem}.jpg")
        labels.append(StillLabel(image=str(image), words=icdar.read_2015_words(truth)))
    return LabelledSet(path, labels)
