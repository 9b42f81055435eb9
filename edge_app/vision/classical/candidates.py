"""From the pieces that SWT or thresholding finds at each scale to one list of words, each with a belief."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_app.picture import Picture
from edge_app.vision.classical import traits
from edge_app.vision.classical.ranking import as_belief, best_apart
from edge_app.vision.classical.scales import pyramid
from edge_app.vision.findings import WordRegion
from edge_app.vision.letters import LetterRules, Pieces, pick_letters
from edge_app.vision.segmentation import as_stroke_words
from edge_app.vision.words import COUNT, WordRules, Words, group_words

LETTERS = LetterRules()
WORDS = WordRules(min_word_gap=0.16, max_colour_distance=55.0)
_LOOSE_BOX_CREDIT = 0.7
"""In log-odds. The traits foretell a tight box, but a loose one is worth reading too."""
_SHORT_WORD_CREDIT = 2.0
"""Short words are rare in photos, but on a road they are the numbers. It must not let "30" outrank "130"."""
_BOX_AND_STROKE = [0, 1, 2, 3, 5]


class Segmenter(NamedTuple):
    pieces: Callable[[Picture], Iterable[Pieces]]
    """The dark pieces of a picture, then the light ones."""
    scale_step: float


class Candidates(NamedTuple):
    words: Words
    dark: NDArray[np.bool_]
    traits: NDArray[np.float64]


def find_candidates(picture: Picture, segmenter: Segmenter) -> Candidates:
    """Every group of pieces that passes the letter and word rules at some scale, in the picture's pixels."""
    found = []
    for level in pyramid(picture, segmenter.scale_step):
        sums = traits.Sums(*(np.asarray(table, np.float64) for table in cv2.integral2(level.luma, sdepth=cv2.CV_64F)))
        across, down = np.divide(picture.size, level.size)
        for dark, pieces in zip((True, False), segmenter.pieces(level), strict=True):
            is_letter = pick_letters(pieces, LETTERS)
            words, members = group_words(pieces, is_letter, WORDS)
            measured = traits.measure(words, pieces[members], is_letter[members], sums)
            words[:, _BOX_AND_STROKE] *= across, down, across, down, down
            found.append((words, np.full(len(words), dark), measured))
    return Candidates(*map(np.concatenate, zip(*found, strict=True)))


def find_words(picture: Picture, segmenter: Segmenter) -> list[WordRegion]:
    """Likeliest first. As in SnooperText, each word comes from the scale that shows it best."""
    words, dark, measured = find_candidates(picture, segmenter)
    ranks = traits.log_odds(measured)
    log_odds = ranks + _LOOSE_BOX_CREDIT + _SHORT_WORD_CREDIT * (words[:, COUNT] <= 2)
    return [
        WordRegion(box, as_belief(log_odds[index]), strokes=strokes)
        for index in best_apart(words[:, :4], log_odds, ranks)
        for box, strokes in as_stroke_words(words[index : index + 1], bool(dark[index]))
    ]
