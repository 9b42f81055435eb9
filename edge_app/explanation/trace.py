"""Follows each region through the real stages, one at a time, to see what becomes of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edge_app.config import DetectionConfig
from edge_app.explanation.rules import Judged, Lettering, judge, keeping_apart
from edge_app.geometry import Box
from edge_app.picture import Picture, Plane
from edge_app.runtime.still import StillReader, standing, standing_words, word_score
from edge_app.signs.meaning import Meaning, says_something
from edge_app.vision import segmentation
from edge_app.vision.findings import Findings, SignRegion, WordRegion
from edge_app.vision.letters import find_pieces
from edge_app.vision.swt import Widths, find_edges, stroke_widths


class StrokeView(NamedTuple):
    """What SWT saw of one region, looking for dark or for light letters."""

    edges: Plane
    widths: Widths
    lettering: Lettering
    summary: str


class Step(NamedTuple):
    stage: str
    says: str
    rejects: bool = False


class Story(NamedTuple):
    """What became of one region. `reported` says whether anything of it is in the output."""

    name: str
    box: Box
    steps: list[Step]
    reported: bool
    patch: Picture | None = None
    views: Sequence[StrokeView] = ()


def tally(judged: Sequence[Judged]) -> str:
    rules = Counter(item.rule for item in judged if item.rule)
    rejected = ", ".join(f"{count} by {rule}" for rule, count in rules.most_common())
    return f"{len(judged) - rules.total()} kept" + (f", rejected {rejected}" if rules else "")


def _stroke_views(patch: Picture, polarities: Sequence[bool]) -> Iterator[StrokeView]:
    luma, chroma = np.ascontiguousarray(patch.luma), np.ascontiguousarray(patch.chroma)
    edges = find_edges(luma, segmentation.region_edge_strength(patch))
    rules = segmentation.REGION_LETTERS, segmentation.REGION_WORDS
    for dark in polarities:
        widths = stroke_widths(edges, dark, segmentation.REGION_LONGEST_STROKE_PX)
        pieces = find_pieces(widths, luma, chroma)
        lettering, apart = judge(pieces, *rules), keeping_apart(pieces, *rules)
        summary = f"{'dark' if dark else 'light'} letters: {tally(lettering.pieces)}; words: {tally(lettering.words)}"
        yield StrokeView(edges.mask, widths, lettering, summary + (f", parted by {', '.join(apart)}" if apart else ""))


def _segmented(words: Sequence[WordRegion]) -> str:
    if words[0].strokes is None:
        return "the strokes do not fill the region, which goes on as it is"
    letters = " + ".join(str(word.strokes.letters) for word in words if word.strokes)
    return f"letters in the word, with those recovered: {letters}; strokes of {words[0].strokes.width_px:.1f} px"


class Tracer:
    def __init__(self, reader: StillReader, config: DetectionConfig, picture: Picture) -> None:
        self._reader, self._config, self._picture = reader, config, picture
        self._regions = reader.regions(picture)
        self.findings = reader.examine(picture, self._regions)

    def stories(self) -> list[Story]:
        """The signs, then the words from the top of the picture down."""
        regions = self._regions.words if self._config.detector == "roi" else self._through("swt")
        by_row = sorted(regions, key=lambda region: (region.box[1], region.box[0]))
        words = [self._word(f"w{number}", region) for number, region in enumerate(by_row, start=1)]
        findings = self.findings
        meanings = self._reader.interpret(standing(findings), self._picture.size)
        return [_sign(f"s{number}", sign, meanings) for number, sign in enumerate(findings.signs, start=1)] + words

    def _through(self, stage: str, *words: WordRegion) -> list[WordRegion]:
        return self._reader.refiners[stage].refine(self._picture, Findings(list(words), self._regions.signs), ()).words

    def _word(self, name: str, region: WordRegion) -> Story:
        patch, words, views = segmentation.standard_patch(self._picture, region).picture, [region], []
        steps = [Step(self._config.detector, f"a word, with belief {region.belief:.2f}")]
        if self._config.detector == "roi":
            words = self._through("swt", region)
            if self._config.swt:
                chosen = words[0].strokes
                views = list(_stroke_views(patch, [chosen.dark_on_light] if chosen else [True, False]))
                steps += [*(Step("swt", view.summary) for view in views), Step("swt", _segmented(words))]
        steps += [step for word in words for step in self._judgements(word)]
        reported = any(step.stage == "output" and not step.rejects for step in steps)
        return Story(name, region.box, steps, reported, patch, views)

    def _judgements(self, word: WordRegion) -> Iterator[Step]:
        validated = self._through("validator", word)
        if not validated:
            yield Step("validator", "rejected: on no sign, and belief, T-HOG and strokes are together against it", True)
            return
        if self._config.validator:
            yield Step("validator", f"kept; T-HOG gives {validated[0].textness:+.2f}, where above zero is text")
        for read in self._through("reader", *validated):
            spelling = "another script" if read.text is None else f'"{read.text}"' if read.text else "nothing legible"
            yield Step("reader", f"{spelling}, with confidence {read.confidence:.2f}")
            kept = standing_words(Findings([read], self._regions.signs))
            if not kept:
                yield Step("output", f"rejected: its score of {word_score(read):.3f} is too low for a still", True)
            else:
                yield Step("output", f'"{kept[0].text}"' if kept[0].text else "a word with no trusted text")


def _sign(name: str, sign: SignRegion, meanings: Sequence[Meaning]) -> Story:
    number = f"; number {sign.number}, with {sign.number_confidence:.2f}" if sign.number else ""
    steps = [Step("roi", f"face {sign.face.name.lower()}, with confidence {sign.face_confidence:.2f}{number}")]
    meaning = next((meaning for meaning in meanings if meaning.panel.sign == sign), None)
    if meaning and meaning.in_doubt:
        steps.append(Step("meaning", "no speed: its number is not beyond doubt", True))
    if meaning is None:
        steps.append(Step("output", "no sign of its own: it is part of another, or a plaque", True))
    elif says_something(meaning.sign):
        steps.append(Step("output", " ".join(map(str, filter(None, (meaning.sign.kind, meaning.sign.value))))))
    else:
        steps.append(Step("output", "rejected: it has no text, and its face is too small or says nothing", True))
    return Story(name, sign.box, steps, not steps[-1].rejects)
