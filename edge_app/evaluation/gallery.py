"""The misses and false finds as one self-contained HTML page."""

from __future__ import annotations

import base64
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, get_args

import cv2
from msgspec.structs import replace

from edge_app.camera.feed import file_shots
from edge_app.camera.stills import load_still
from edge_app.config import CameraConfig
from edge_app.drawing.pages import render
from edge_app.errors import SignTrackError
from edge_app.evaluation.captions import captioned
from edge_app.evaluation.labels import SignLabel, WordLabel
from edge_app.evaluation.running import Evaluation
from edge_app.evaluation.tally import Mistake, MistakeKind
from edge_app.geometry import Box, area, around, centre, union
from edge_app.messages import Sign, Word
from edge_app.picture import Picture

MOST_OF_A_KIND = 200
_VIEW_PX, _LEAST_HEIGHT_PX, _CONTEXT = (240, 150), 40, 1.5


class View(NamedTuple):
    """A JPEG of the `window` of a picture, and the boxes to draw on it."""

    jpeg_base64: str
    window: Box
    boxes: dict[str, Box]


class Card(NamedTuple):
    labelled: str | None
    found: str | None
    where: str
    view: View | None


def html_page(title: str, evaluation: Evaluation, camera: CameraConfig, notice: str | None) -> str:
    """`camera` turns and masks the frames as it did when they were scored. `notice` heads the page."""
    groups: dict[str, list[Mistake]] = {kind: [] for kind in get_args(MistakeKind)}
    for mistake in evaluation.tally.mistakes:
        groups[mistake.kind].append(mistake)
    samples = {kind: group[:: math.ceil(len(group) / MOST_OF_A_KIND)] for kind, group in groups.items() if group}
    figures = evaluation.figures
    views = dict(_views([mistake for sample in samples.values() for mistake in sample], camera, "images" in figures))
    return render(
        Path(__file__).with_name("gallery.html"),
        notice=notice,
        title=title,
        figures=captioned(figures),
        faults=evaluation.faults,
        sections=[
            (kind, len(groups[kind]), [_card(mistake, views.get(id(mistake))) for mistake in sample])
            for kind, sample in samples.items()
        ],
    )


def _said(thing: WordLabel | SignLabel | Word | Sign | str | None) -> str | None:
    if isinstance(thing, SignLabel | Sign):
        text = thing.text if isinstance(thing, Sign) and not thing.value else None
        unit = thing.value and (thing.unit or "(no unit)")
        conditions = thing.conditions and f"[{', '.join(thing.conditions)}]"
        return " ".join(str(part) for part in (thing.kind, thing.value, unit, conditions, text) if part)
    return (thing.text or "(no text)") if isinstance(thing, WordLabel | Word) else thing


def _card(mistake: Mistake, view: View | None) -> Card:
    where = Path(mistake.source).name + ("" if mistake.frame is None else f", frame {mistake.frame}")
    return Card(_said(mistake.label), _said(mistake.find), where, view)


def _views(mistakes: Sequence[Mistake], camera: CameraConfig, are_stills: bool) -> Iterator[tuple[int, View]]:
    """Each file is decoded once, and one that is damaged has been reported already."""
    by_source: defaultdict[str, defaultdict[int, list[Mistake]]] = defaultdict(lambda: defaultdict(list))
    for mistake in mistakes:
        if are_stills or mistake.frame is not None:
            by_source[mistake.source][mistake.frame or 0].append(mistake)
    for source, by_frame in by_source.items():
        with suppress(SignTrackError):
            shots = file_shots(replace(camera, source=source, loop=False), 0, 1)
            pictures = [load_still(Path(source))] if are_stills else (shot.picture for shot in shots)
            for frame, picture in zip(range(max(by_frame) + 1), pictures, strict=False):
                yield from ((id(mistake), _view(picture, mistake)) for mistake in by_frame.get(frame, ()))


def _view(picture: Picture, mistake: Mistake) -> View:
    things = {"labelled": mistake.label, "found": mistake.find}
    boxes = {role: it.box for role, it in things.items() if it and not isinstance(it, str) and area(it.box)}
    subject, aspect = union(boxes.values()) if boxes else (0, 0, *picture.size), _VIEW_PX[0] / _VIEW_PX[1]
    height = max(max(subject[3], subject[2] / aspect) * (_CONTEXT if boxes else 1), _LEAST_HEIGHT_PX)
    window = around(*centre(subject), height * aspect, height)
    _, jpeg = cv2.imencode(".jpg", picture.patch(window, _VIEW_PX).to_bgr(), (cv2.IMWRITE_JPEG_QUALITY, 80))
    return View(base64.b64encode(jpeg.tobytes()).decode(), window, boxes | {"picture": (0, 0, *picture.size)})
