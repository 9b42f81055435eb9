"""Applies SWT to a region at a standard letter height, or to a whole picture."""

from __future__ import annotations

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
from edge_app.vision.swt import find_edges, stroke_widths
from edge_app.vision.validator import UNSEGMENTED
from edge_app.vision.words import WordRules, Words, group_words

STANDARD_HEIGHT_PX = 28
_MAX_PATCH_WIDTH_PX = 1024
_MARGIN_HEIGHTS = 0.3
REGION_LETTERS = LetterRules(min_height_px=0.4 * STANDARD_HEIGHT_PX)
REGION_WORDS = WordRules()
REGION_LONGEST_STROKE_PX = 0.5 * STANDARD_HEIGHT_PX
_EDGE_STRENGTH_PER_DEVIATION = 2.2
_AGREEMENT_IOU = 0.5
_TIGHTENING_IOU = 0.72
_TRUST = 0.55
"""How far a box moves towards the strokes. Blur fattens them, so they do not get the last word."""
_SPLITTING_HEIGHT_PX = 24
"""In smaller words blur closes letters up, and a lost letter looks like a space."""
_SPLIT_GAP_HEIGHTS = 0.9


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
    picture: Picture, edge_strength: float, longest_stroke_px: float, letters: LetterRules, words: WordRules
) -> tuple[list[StrokeWord], list[StrokeWord]]:
    """The dark words and the light words of a picture."""
    luma, chroma = np.ascontiguousarray(picture.luma), np.ascontiguousarray(picture.chroma)
    edges = find_edges(luma, edge_strength)

    def of_polarity(dark: bool) -> list[StrokeWord]:
        pieces = find_pieces(stroke_widths(edges, dark, longest_stroke_px), luma, chroma)
        return as_stroke_words(group_words(pieces, pick_letters(pieces, letters), words)[0], dark)

    return of_polarity(True), of_polarity(False)


def whole_picture_words(picture: Picture) -> list[StrokeWord]:
    """With no region to vouch for it, a word needs two letters."""
    dark, light = stroke_words(picture, 110.0, 48.0, LetterRules(), WordRules(min_letters=2))
    return dark + light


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
    polarities = stroke_words(
        patch, region_edge_strength(patch), REGION_LONGEST_STROKE_PX, REGION_LETTERS, REGION_WORDS
    )

    def agreement(words: list[StrokeWord]) -> float:
        return iou(geometry.union(word.box for word in words), expected) if words else 0.0

    def plausibility(words: list[StrokeWord]) -> float:
        """The gaps between letters are strokes too, but they have the paper's colour."""
        return agreement(words) * abs(words[0].strokes.ink[0] - region.paper[0]) if words else 0.0

    words = _joined(
        max(([w for w in found if covered(w.box, expected) > 0.6] for found in polarities), key=plausibility)
    )
    if agreement(words) < _AGREEMENT_IOU:
        return [region]
    may_split = height >= _SPLITTING_HEIGHT_PX and all(word.strokes.letters > 1 for word in words)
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
