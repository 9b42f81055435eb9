"""Applies SWT to a region at a standard letter height, or to a whole picture."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from edge_app import geometry
from edge_app.geometry import Box, covered, grow, iou
from edge_app.picture import Picture
from edge_app.vision.colour import median_colour
from edge_app.vision.findings import Strokes, WordRegion, Yuv
from edge_app.vision.letters import LetterRules, find_pieces, pick_letters
from edge_app.vision.swt import Edges, find_edges, stroke_widths
from edge_app.vision.validator import UNSEGMENTED
from edge_app.vision.words import WordRules, Words, group_words

STANDARD_HEIGHT_PX = 28
_MAX_PATCH_WIDTH_PX = 1024
_MARGIN_HEIGHTS = 0.3
REGION_LETTERS = LetterRules(min_height_px=0.4 * STANDARD_HEIGHT_PX)
REGION_WORDS = WordRules()
REGION_LONGEST_STROKE_PX = 0.5 * STANDARD_HEIGHT_PX
_EDGE_STRENGTH_PER_DEVIATION = 2.2
_AGREEMENT_IOU, _IN_THE_REGION = 0.5, 0.6
_TIGHTENING_IOU = 0.72
_TRUST = 0.55
"""How far a box moves towards the strokes. Blur fattens them, so they do not get the last word."""
_SPLITTING_HEIGHT_PX = 24
"""In smaller words blur closes letters up, and a lost letter looks like a space."""
_SPLIT_GAP_HEIGHTS = 0.9
_EDGE_PX, _MOST_EDGES_IN_A_GAP = 2, 8


class StrokeWord(NamedTuple):
    box: Box
    strokes: Strokes


class StandardPatch(NamedTuple):
    """A level copy of `window`, in which the word fills `expected` at the standard height."""

    picture: Picture
    window: Box
    expected: Box
    paper: Yuv


def as_stroke_words(words: Words, dark: bool) -> list[StrokeWord]:
    return [
        StrokeWord((x, y, w, h), Strokes(int(count), stroke, dark, (ink_y, ink_u, ink_v)))
        for x, y, w, h, count, stroke, ink_y, ink_u, ink_v, _ in words.tolist()
    ]


def stroke_words(
    picture: Picture, edges: Edges, dark: bool, longest_stroke_px: float, letters: LetterRules, words: WordRules
) -> list[StrokeWord]:
    """The dark words of a picture, or its light ones."""
    luma, chroma = np.ascontiguousarray(picture.luma), np.ascontiguousarray(picture.chroma)
    pieces = find_pieces(stroke_widths(edges, dark, longest_stroke_px), luma, chroma)
    return as_stroke_words(group_words(pieces, pick_letters(pieces, letters), words)[0], dark)


def whole_picture_words(picture: Picture) -> list[StrokeWord]:
    """With no region to vouch for it, a word needs two letters."""
    edges, rules = find_edges(np.ascontiguousarray(picture.luma), 110.0), (LetterRules(), WordRules(min_letters=2))
    return [word for dark in (True, False) for word in stroke_words(picture, edges, dark, 48.0, *rules)]


def _paper(patch: Picture, margin_px: int) -> Yuv:
    """The colour just above and below the letters."""
    rows = [margin_px * 2 // 3, -margin_px * 2 // 3]
    return median_colour(patch.luma[rows], patch.chroma[:, [row // 2 for row in rows]])


def _joined(words: list[StrokeWord]) -> list[StrokeWord]:
    """The net saw one word here, so only a gap wider than most spaces splits it."""
    joined: list[StrokeWord] = []
    for word in sorted(words, key=lambda word: word.box):
        if joined and -geometry.shared_width(joined[-1].box, word.box) < _SPLIT_GAP_HEIGHTS * STANDARD_HEIGHT_PX:
            box, strokes = joined.pop()
            letters = strokes.letters + word.strokes.letters
            joined.append(StrokeWord(geometry.union((box, word.box)), replace(strokes, letters=letters)))
        else:
            joined.append(word)
    return joined


def _are_apart(words: list[StrokeWord], edges: Edges) -> bool:
    """A letter that gave no clean stroke leaves a gap too, but one with edges in it."""
    for left, right in itertools.pairwise(word.box for word in words):
        rows = slice(int(left[1]), int(left[1] + left[3]))
        gap = edges.mask[rows, int(left[0] + left[2]) + _EDGE_PX : int(right[0]) - _EDGE_PX]
        if np.count_nonzero(gap) > _MOST_EDGES_IN_A_GAP:
            return False
    return all(word.strokes.letters > 1 for word in words)


def standard_patch(picture: Picture, region: WordRegion) -> StandardPatch:
    height = region.box[3]
    window = grow(region.box, _MARGIN_HEIGHTS * height, _MARGIN_HEIGHTS * height)
    width_px, height_px = (max(round(side * STANDARD_HEIGHT_PX / height / 2), 1) * 2 for side in window[2:])
    patch = picture.patch(window, (min(width_px, _MAX_PATCH_WIDTH_PX), height_px), region.slope)
    scale_x, scale_y = window[2] / patch.size[0], window[3] / patch.size[1]
    expected = grow((0, 0, *patch.size), -_MARGIN_HEIGHTS * height / scale_x, -_MARGIN_HEIGHTS * height / scale_y)
    return StandardPatch(patch, window, expected, _paper(patch, round(expected[1])))


def region_edge_strength(patch: Picture) -> float:
    return _EDGE_STRENGTH_PER_DEVIATION * float(cv2.meanStdDev(patch.luma)[1].item())


def with_paper(picture: Picture, region: WordRegion) -> WordRegion:
    """Words are gathered into panels by the colour behind them, so it is measured even where strokes are not."""
    return replace(region, paper=standard_patch(picture, region).paper, strokes=region.strokes or UNSEGMENTED)


def segment(picture: Picture, region: WordRegion) -> list[WordRegion]:
    """The region with its strokes measured, tightened or split where they are clear. Never a veto."""
    patch, window, expected, paper = standard_patch(picture, region)
    height, scale_x, scale_y = region.box[3], window[2] / patch.size[0], window[3] / patch.size[1]
    region = replace(region, paper=paper)
    edges = find_edges(patch.luma, region_edge_strength(patch))

    def agreement(words: list[StrokeWord]) -> float:
        return iou(geometry.union(word.box for word in words), expected) if words else 0.0

    def of_polarity(dark: bool) -> list[StrokeWord]:
        found = stroke_words(patch, edges, dark, REGION_LONGEST_STROKE_PX, REGION_LETTERS, REGION_WORDS)
        return [word for word in found if covered(word.box, expected) > _IN_THE_REGION]

    def plausibility(words: list[StrokeWord]) -> float:
        """The gaps between letters are strokes too, but they have the paper's colour."""
        return agreement(words) * abs(words[0].strokes.ink[0] - region.paper[0]) if words else 0.0

    middle = patch.luma[len(patch.luma) // 3 : -len(patch.luma) // 3]
    seems_dark = cv2.mean(middle)[0] < paper[0]
    words = of_polarity(seems_dark)
    if agreement(words) < _AGREEMENT_IOU:
        words = max(words, of_polarity(not seems_dark), key=plausibility)
    words = _joined(words)
    if agreement(words) < _AGREEMENT_IOU:
        return [region]
    may_split = height >= _SPLITTING_HEIGHT_PX and _are_apart(words, edges)
    if agreement(words) < _TIGHTENING_IOU or (len(words) > 1 and not may_split):
        whole = replace(words[0].strokes, letters=sum(word.strokes.letters for word in words))
        return [replace(region, strokes=replace(whole, width_px=whole.width_px * scale_y))]

    def in_frame(word: StrokeWord) -> WordRegion:
        x, y, w, h = word.box
        if len(words) == 1:
            # A faint first or last letter may be missing from the strokes: losing it would turn 130 into 30.
            left, right = min(x, expected[0] + 2), max(x + w, expected[0] + expected[2] - 2)
            x, y, w, h = (
                _TRUST * a + (1 - _TRUST) * b for a, b in zip((left, y, right - left, h), expected, strict=True)
            )
        fall = region.slope * (x + w / 2 - patch.size[0] / 2) * scale_x
        box = window[0] + x * scale_x, window[1] + y * scale_y + fall, w * scale_x, h * scale_y
        return replace(region, box=box, strokes=replace(word.strokes, width_px=word.strokes.width_px * scale_y))

    return [in_frame(word) for word in words]
