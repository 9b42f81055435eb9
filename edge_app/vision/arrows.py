"""Finds the board that a word is on, and the arrows there, in the ink and paper that SWT measured."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge_app.geometry import Box, area, centre, clip, covered, grow, intersection, shared_area
from edge_app.messages import Arrow
from edge_app.picture import Picture, Plane, resample
from edge_app.vision.arrow_shapes import arrow_in
from edge_app.vision.findings import WordRegion

_LETTER_PX = 15
_REACH_ASIDE, _REACH_ABOVE, _REACH_BELOW = 11.0, 3.0, 7.0
"""In letter heights: a directory sets its arrows at the far edge, and a gantry sets them over the lanes."""
_MOST_REACH = 36.0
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
_WHOLLY = 0.99999


class ArrowRegion(NamedTuple):
    box: Box
    arrow: Arrow | None
    """None if its direction is in doubt. It still keeps its words from another arrow."""


class BoardRegion(NamedTuple):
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


class Outlines:
    """A window of the picture, parted into paper and ink at the standard letter height. Shapes go by their index."""

    def __init__(self, picture: Picture, window: Box, letter_px: float, ink: float, paper: float) -> None:
        self._window, self._step, self._contrast = window, letter_px / _LETTER_PX, abs(ink - paper)
        size = max(round(window[2] / self._step), 1), max(round(window[3] / self._step), 1)
        self._luma = resample(picture.luma, (*window[:2], size[0] * self._step, size[1] * self._step), size)
        threshold = round(paper + _INK_SHARE * (ink - paper))
        self._is_paper = (self._luma > threshold if paper > ink else self._luma < threshold).view(np.uint8)
        self.contours, tree = cv2.findContours(self._is_paper, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)
        self._spans = [cv2.boundingRect(contour) for contour in self.contours]
        self._parents: list[int] = tree[0, :, 3].tolist() if self.contours else []

    def box(self, index: int) -> Box:
        x, y, width, height = (side * self._step for side in self._spans[index])
        return self._window[0] + x, self._window[1] + y, width, height

    def paper_around(self, word: Box) -> int | None:
        """The innermost stretch of paper that holds the word."""
        x, y = ((at - corner) / self._step for at, corner in zip(centre(word), self._window, strict=False))
        around = [
            index
            for index, span in enumerate(self._spans)
            if span[3] > _LETTER_PX and covered(word, self.box(index)) > _IN_A_WORD and self._depth(index) % 2 == 0
            if cv2.pointPolygonTest(self.contours[index], (x, y), False) >= 0
        ]
        return max(around, key=self._depth, default=None)

    def arrows_on(self, paper: int, known: Sequence[Box]) -> Iterator[ArrowRegion]:
        """An arrow is ink on the paper, or paper in a patch of ink on it."""
        shapes = [
            index
            for index, parent in enumerate(self._parents)
            if parent == paper or (parent >= 0 and self._parents[parent] == paper)
            if _has_an_arrows_size(self._spans[index])
            if not any(covered(self.box(index), box) > _IN_A_WORD for box in known)
        ]
        for index in shapes[:_MOST_SHAPES]:
            x, y, width, height = span = self._spans[index]
            ground = self._is_paper if self._parents[index] == paper else 1 - self._is_paper
            shape = _filled(self.contours[index]) * (1 - ground[y : y + height, x : x + width])
            if _FILL[0] < cv2.countNonZero(shape) / shape.size < _FILL[1]:
                may_be_one, arrow = arrow_in(shape)
                if may_be_one and _is_evenly_painted(self._luma, ground, span, self._contrast):
                    yield ArrowRegion(self.box(index), arrow)

    def _depth(self, index: int) -> int:
        """Even for paper, and odd for the ink in it."""
        depth = 0
        while (index := self._parents[index]) >= 0:
            depth += 1
        return depth


def _has_an_arrows_size(span: cv2.typing.Rect) -> bool:
    shorter, longer = sorted(side / _LETTER_PX for side in span[2:])
    return shorter >= _LEAST_BREADTH and _ARROW_HEIGHTS[0] <= longer <= _ARROW_HEIGHTS[1]


def _search_window(picture: Picture, word: Box, lettering: Box) -> Box:
    height = word[3]
    x, y, width, rows = grow(lettering, _REACH_ASIDE * height, 0)
    wanted = x, y - _REACH_ABOVE * height, width, rows + (_REACH_ABOVE + _REACH_BELOW) * height
    return clip(intersection(wanted, grow(word, _MOST_REACH * height, _MOST_REACH * height)), picture.size)


def find_board(picture: Picture, word: WordRegion, lettering: Box, known: Sequence[Box]) -> BoardRegion | None:
    """`lettering` holds the word and its neighbours. Nothing within a `known` word is an arrow."""
    if word.strokes is None or not word.strokes.letters or abs(word.strokes.ink[0] - word.paper[0]) < _LEAST_CONTRAST:
        return None
    height, window = word.box[3], _search_window(picture, word.box, lettering)
    outlines = Outlines(picture, window, height, word.strokes.ink[0], word.paper[0])
    if (paper := outlines.paper_around(word.box)) is None:
        return None
    box, arrows = outlines.box(paper), list(outlines.arrows_on(paper, known))
    if area(box) > _LEAKED_SHARE * area(window):  # its paper has run into the scenery, or is a wall
        arrows = [each for each in arrows if shared_area(each.box, grow(lettering, _NEAR * height, _NEAR * height))]
    if any(each.arrow for each in arrows):
        return BoardRegion(box, arrows)
    is_whole = covered(grow(box, height / _LETTER_PX, height / _LETTER_PX), window) > _WHOLLY
    return BoardRegion(box, [], _pointed_end(outlines.contours[paper]) if is_whole else None)
