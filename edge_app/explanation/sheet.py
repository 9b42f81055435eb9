"""The explanation as one picture: the regions and the result, then a row of views for each region."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from edge_app.drawing.labels import AMBER, GREEN, GREY, RED, WHITE, Colour, label, paste
from edge_app.drawing.overlay import Mark, annotated, draw_marks
from edge_app.explanation.rules import Judged
from edge_app.explanation.trace import Story, StrokeView
from edge_app.geometry import Box
from edge_app.messages import Still
from edge_app.picture import Picture, Plane
from edge_app.vision.segmentation import REGION_LONGEST_STROKE_PX

_WIDTH_PX, _GAP_PX, _FONT_PX, _LINE_CHARACTERS = 1600, 8, 15, 170
_VIEWS = ("region", "edges", "stroke widths: thin is blue", "letters", "words")
_VIEW_SIZE = _WIDTH_PX // len(_VIEWS) - _GAP_PX, 110
_OVERVIEW_SIZE = _WIDTH_PX // 2 - _GAP_PX, 800
_MOST_STORIES = 100
_PAPER = (32, 32, 32)
_RULE_COLOURS = (RED, AMBER, (255, 130, 255), (255, 200, 70), (60, 140, 255), (255, 150, 150), WHITE)


def _fitted(image: cv2.typing.MatLike, size: tuple[int, int]) -> tuple[Plane, float]:
    """Enlarged pixels stay square, so that each can be seen."""
    rows, columns = image.shape[:2]
    zoom = min(size[0] / columns, size[1] / rows)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_NEAREST_EXACT
    fitted = cv2.resize(image, (max(round(columns * zoom), 1), max(round(rows * zoom), 1)), interpolation=method)
    return np.asarray(fitted, np.uint8), zoom


def _zoomed(box: Box, zoom: float) -> Box:
    return box[0] * zoom, box[1] * zoom, box[2] * zoom, box[3] * zoom


def _row(tiles: Sequence[Plane], pitch_px: int = 0) -> Plane:
    row, x = np.full((max(map(len, tiles)) + 2, _WIDTH_PX, 3), _PAPER, np.uint8), _GAP_PX // 2
    for tile in tiles:
        paste(row, tile, x, 0)
        x += pitch_px or tile.shape[1] + _GAP_PX
    return row


def _space() -> Plane:
    return np.full((2 * _GAP_PX, _WIDTH_PX, 3), _PAPER, np.uint8)


def _captions(texts: Sequence[str], ink: Colour = WHITE) -> Plane:
    return _row([label(text, _FONT_PX, _PAPER, ink) for text in texts], _WIDTH_PX // len(texts))


def _overview(picture: Picture, still: Still, stories: Sequence[Story]) -> Iterator[Plane]:
    small, zoom = _fitted(picture.to_bgr(), _OVERVIEW_SIZE)
    marks = [Mark(_zoomed(story.box, zoom), story.name, GREEN if story.reported else RED) for story in stories]
    words = [replace(word, box=_zoomed(word.box, zoom)) for word in still.words]
    signs = [replace(sign, box=_zoomed(sign.box, zoom)) for sign in still.signs]
    yield _captions(["regions: red ones are rejected later", "result"])
    yield _row([draw_marks(small.copy(), marks), annotated(small, words, signs)], _WIDTH_PX // 2)


def _stroke_tiles(patch: Plane, view: StrokeView, colours: dict[str | None, Colour]) -> list[Plane]:
    def boxed(judged: Sequence[Judged]) -> Plane:
        dimmed, zoom = _fitted(patch // 2, _VIEW_SIZE)
        return draw_marks(dimmed, [Mark(_zoomed(box, zoom), None, colours[rule]) for box, rule in judged])

    widths = cv2.applyColorMap(cv2.convertScaleAbs(view.widths, alpha=255 / REGION_LONGEST_STROKE_PX), cv2.COLORMAP_JET)
    widths[view.widths == 0] = 0
    maps = patch, cv2.cvtColor(view.edges, cv2.COLOR_GRAY2BGR), widths
    return [*(_fitted(image, _VIEW_SIZE)[0] for image in maps), *map(boxed, view.lettering)]


def _story_rows(story: Story, colours: dict[str | None, Colour]) -> Iterator[Plane]:
    yield _space()
    yield _row([label(story.name, _FONT_PX, GREEN if story.reported else RED)])
    if story.patch:
        patch = story.patch.to_bgr()
        for tiles in [_stroke_tiles(patch, view, colours) for view in story.views] or [[_fitted(patch, _VIEW_SIZE)[0]]]:
            yield _row(tiles, _WIDTH_PX // len(_VIEWS))
    for step in story.steps:
        for line in textwrap.wrap(f"{step.stage}: {step.says}", _LINE_CHARACTERS):
            yield _captions([line], RED if step.rejects else GREY)


def draw_sheet(picture: Picture, still: Still, stories: Sequence[Story]) -> Plane:
    shown = stories[:_MOST_STORIES]
    views = [view for story in shown for view in story.views]
    rules = sorted({item.rule for view in views for judged in view.lettering for item in judged if item.rule})
    colours: dict[str | None, Colour] = {None: GREEN, **dict(zip(rules, itertools.cycle(_RULE_COLOURS)))}
    rows = list(_overview(picture, still, stories))
    for story in shown:
        if story.views and story.views[0] is views[0]:
            rows += [_space(), _row([label(rule or "kept", _FONT_PX, colour) for rule, colour in colours.items()])]
            rows.append(_captions(_VIEWS))
        rows += _story_rows(story, colours)
    if len(stories) > len(shown):
        rows.append(_captions([f"{len(stories) - len(shown)} more regions are in the printed explanation"]))
    return np.concatenate(rows)
