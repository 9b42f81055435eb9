"""Finds the board that a word is on, and the arrows there, in the ink and paper that SWT measured."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge_app.geometry import Box, area, centre, clip, covered, grow, shared_area
from edge_app.messages import Arrow
from edge_app.picture import Picture, Plane, resample
from edge_app.vision.arrow_shapes import arrow_in
from edge_app.vision.findings import WordRegion

_LETTER_PX = 15
_REACH_ASIDE, _REACH_ABOVE, _REACH_BELOW = 11.0, 3.0, 7.0
"""In letter heights: a directory sets its arrows at the far edge, and a gantry sets them over the lanes."""
_ARROW_HEIGHTS, _LEAST_BREADTH = (0.75, 7.0), 0.42
"""The longer side of an arrow and its shorter one, in letter heights."""
_FILL = (0.12, 0.76)
_LEAST_CONTRAST = 20
_INK_SHARE = 0.58
"""How far from paper to ink the threshold lies. Blur makes thin letters paler than the ink is."""
_IN_A_WORD = 0.6
_MOST_SHAPES = 24
_LEAKED_SHARE, _NEAR = 0.85, 2.5
_POINTED, _BLUNT = 0.55, 0.85
"""The board's height near each of its ends, against its height in the middle."""
_END_HEIGHTS, _LEAST_FINGER_ASPECT, _LEAST_FINGER_FILL = 0.1, 2.0, 0.8
_LEAST_CONVEXITY, _MOST_TIP_RISE = 0.95, 0.17
_LEAST_CLEAR_SHARE, _MOST_UNEVENNESS = 0.25, 0.2
_RIM_PX = 4


class ArrowRegion(NamedTuple):
    box: Box
    arrow: Arrow | None
    """None if its direction is in doubt. It still keeps its words from another arrow."""


class Board(NamedTuple):
    """The stretch of one paper around a word. A finger post `points` by its shape."""

    box: Box
    arrows: list[ArrowRegion]
    points: Arrow | None = None


def _filled(outline: cv2.typing.MatLike) -> Plane:
    x, y, width, height = cv2.boundingRect(outline)
    mask = np.zeros((height, width), np.uint8)
    cv2.drawContours(mask, [outline], 0, (255,), cv2.FILLED, offset=(-x, -y))
    return mask


def _pointed_end(outline: cv2.typing.MatLike) -> Arrow | None:
    """Of a board that is a rectangle with a point at one end, level with its middle."""
    if cv2.contourArea(outline) < _LEAST_CONVEXITY * cv2.contourArea(cv2.convexHull(outline)):
        return None
    shape = _filled(outline)
    heights, length = np.count_nonzero(shape, 0), shape.shape[1]
    middle = int(heights[length // 2])
    if length < _LEAST_FINGER_ASPECT * middle or heights.mean() < _LEAST_FINGER_FILL * middle:
        return None
    end = max(round(_END_HEIGHTS * middle), 1)
    (narrow, tip), (wide, _) = sorted((heights[column] / middle, column) for column in (end, length - 1 - end))
    if narrow > _POINTED or wide < _BLUNT:
        return None
    behind = middle if tip == end else length - 1 - middle
    rise = np.flatnonzero(shape[:, tip]).mean() - np.flatnonzero(shape[:, behind]).mean()
    if abs(rise) > _MOST_TIP_RISE * middle:  # a slanting edge is no point
        return None
    return "left" if tip == end else "right"


def _is_evenly_painted(luma: Plane, is_paper: Plane, around: cv2.typing.Rect, contrast: float) -> bool:
    """The paper around an arrow is. Brick and leaves are not."""
    x, y, width, height = around
    near = np.s_[max(y - _RIM_PX, 0) : y + height + _RIM_PX, max(x - _RIM_PX, 0) : x + width + _RIM_PX]
    clear = cv2.erode(is_paper[near], np.ones((3, 3), np.uint8))
    is_open = cv2.countNonZero(clear) > _LEAST_CLEAR_SHARE * clear.size
    return is_open and cv2.meanStdDev(luma[near], mask=clear)[1].item() < _MOST_UNEVENNESS * contrast


def find_board(picture: Picture, word: WordRegion, lettering: Box, known: Sequence[Box]) -> Board | None:
    """`lettering` holds the word and its neighbours. Nothing within a `known` word is an arrow."""
    if word.strokes is None or not word.strokes.letters or abs(word.strokes.ink[0] - word.paper[0]) < _LEAST_CONTRAST:
        return None
    height, ink, paper = word.box[3], word.strokes.ink[0], word.paper[0]
    x, y, width, rows = grow(lettering, _REACH_ASIDE * height, 0)
    window = clip((x, y - _REACH_ABOVE * height, width, rows + (_REACH_ABOVE + _REACH_BELOW) * height), picture.size)
    step = height / _LETTER_PX
    size = max(round(window[2] / step), 1), max(round(window[3] / step), 1)
    luma = resample(picture.luma, (*window[:2], size[0] * step, size[1] * step), size)
    is_paper = cv2.compare(luma, paper + _INK_SHARE * (ink - paper), cv2.CMP_GT if paper > ink else cv2.CMP_LT)  # type: ignore[call-overload]
    outlines, tree = cv2.findContours(is_paper, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)
    spans = [cv2.boundingRect(outline) for outline in outlines]
    boxes = [(window[0] + x * step, window[1] + y * step, w * step, h * step) for x, y, w, h in spans]
    parents: list[int] = tree[0, :, 3].tolist() if outlines else []

    def depth(index: int) -> int:
        """Even for paper, and odd for the ink in it."""
        return 0 if parents[index] < 0 else 1 + depth(parents[index])

    x, y = ((at - corner) / step for at, corner in zip(centre(word.box), window, strict=False))
    around = [
        index
        for index, span in enumerate(spans)
        if span[3] > _LETTER_PX and covered(word.box, boxes[index]) > _IN_A_WORD and depth(index) % 2 == 0
        if cv2.pointPolygonTest(outlines[index], (x, y), False) >= 0
    ]
    if not around:
        return None
    own = max(around, key=depth)
    # An arrow is ink on the paper, or paper in a patch of ink on it.
    shapes = [
        index
        for index, parent in enumerate(parents)
        if parent == own or (parent >= 0 and parents[parent] == own)
        if _ARROW_HEIGHTS[0] <= max(spans[index][2:]) / _LETTER_PX <= _ARROW_HEIGHTS[1]
        if min(spans[index][2:]) >= _LEAST_BREADTH * _LETTER_PX
        if not any(covered(boxes[index], box) > _IN_A_WORD for box in known)
    ]
    arrows = []
    for index in shapes[:_MOST_SHAPES]:
        left, top, width, rows = spans[index]
        shape, paper_there = _filled(outlines[index]), is_paper[top : top + rows, left : left + width]
        shape &= ~paper_there if parents[index] == own else paper_there
        if not _FILL[0] < cv2.countNonZero(shape) / shape.size < _FILL[1]:
            continue
        may_be_one, arrow = arrow_in(shape)
        ground = is_paper if parents[index] == own else ~is_paper
        if may_be_one and _is_evenly_painted(luma, ground, spans[index], abs(ink - paper)):
            arrows.append(ArrowRegion(boxes[index], arrow))
    if area(boxes[own]) > _LEAKED_SHARE * area(window):  # its paper has run into the scenery, or is a wall
        arrows = [each for each in arrows if shared_area(each.box, grow(lettering, _NEAR * height, _NEAR * height))]
    arrows = arrows if any(each.arrow for each in arrows) else []
    is_whole = covered(grow(boxes[own], step, step), window) > 1 - 1e-6
    return Board(boxes[own], arrows, _pointed_end(outlines[own]) if is_whole and not arrows else None)
