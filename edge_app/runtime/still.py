"""The detection stages on one picture, with no tracker to vote."""

from __future__ import annotations

from msgspec.structs import replace

from edge_app.config import Config
from edge_app.geometry import clip, covered, rounded
from edge_app.locating.calibration import load_lens
from edge_app.locating.survey import located_in_still
from edge_app.memory.ring import FrameRing
from edge_app.memory.state import SharedState
from edge_app.messages import Sign, Word
from edge_app.picture import Picture
from edge_app.signs.meaning import Interpreter, says_something
from edge_app.signs.plaques import with_marks_read
from edge_app.signs.rules import load_rules
from edge_app.stages import table
from edge_app.stages.roi import RoiStage
from edge_app.stages.stage import Context, RefiningStage
from edge_app.vision.findings import Findings, WordRegion
from edge_app.vision.scanning import WorkLimits
from edge_app.vision.validator import evidence

_TRUSTED_TEXT = 0.3
_LIKELY_MARK = 0.55
_MAX_REGIONS = 400
_MOST_REDUCTION = 2.2
_MAX_ROI_PIXELS = 6_000_000


def word_score(word: WordRegion) -> float:
    """Between 0 and 1; a word stands at a half. A lone character is easily imagined, so it needs more."""
    letters = 2 if word.text is None else sum(map(str.isalnum, word.text))
    support = evidence(word) + (2.3 if letters > 1 else 1.4) * word.confidence + 0.6 * min(letters, 4) - 2.0
    return min(max(0.5 + support / 5, 0.0), 1.0)


def standing_words(findings: Findings) -> list[WordRegion]:
    """The words that are likely enough to report, with no text where it is not trusted."""
    return [
        word if word.confidence >= _TRUSTED_TEXT and word.text else replace(word, text=None)
        for word in findings.words
        if not word.is_private
        if word_score(word) >= 0.5
        or (word.confidence >= _TRUSTED_TEXT and any(covered(word.box, s.box) > 0.7 for s in findings.signs))
    ]


def standing(findings: Findings) -> Findings:
    """What one look is enough for."""
    signs = [
        replace(sign, marks=sign.marks and [mark for mark in sign.marks if mark.belief >= _LIKELY_MARK])
        for sign in findings.signs
    ]
    return with_marks_read(Findings(standing_words(findings), signs))


class StillReader:
    def __init__(self, config: Config) -> None:
        context = Context(config, FrameRing(), SharedState(table.NAMES), is_still=True)
        roi, *later = (spec.build(context) for spec in table.DETECTION)
        assert isinstance(roi, RoiStage)
        self._roi, self.refiners = roi, {stage.name: stage for stage in later if isinstance(stage, RefiningStage)}
        self.interpret = Interpreter(load_rules(config.signs.rules), config.region)
        self._roi_pixels, self._lens = config.budget.roi_pixels, load_lens(config.camera.fov_deg)

    def regions(self, picture: Picture) -> Findings:
        """A still has no deadline and no second chance, so a large one is reduced less than a video frame."""
        pixels = max(self._roi_pixels, min(int(picture.luma.size / _MOST_REDUCTION**2), _MAX_ROI_PIXELS))
        return self._roi.find(picture, WorkLimits(pixels, _MAX_REGIONS, pixels))

    def examine(self, picture: Picture, regions: Findings | None = None) -> Findings:
        findings = regions or self.regions(picture)
        for stage in self.refiners.values():
            findings = stage.refine(picture, findings, ())
        return findings

    def __call__(self, picture: Picture) -> tuple[list[Word], list[Sign]]:
        return self.report(picture, self.examine(picture))

    def report(self, picture: Picture, findings: Findings) -> tuple[list[Word], list[Sign]]:
        findings = standing(findings)
        words = findings.words
        signs = [meaning.sign for meaning in self.interpret(findings, picture.size) if says_something(meaning.sign)]
        found = [
            Word(
                box=rounded(clip(word.outline, picture.size)),
                text=word.text,
                score=round(word.confidence if word.text else word_score(word) / 2, 3),
            )
            for word in sorted(words, key=lambda word: (word.box[1], word.box[0]))
        ]
        return located_in_still(self._lens, picture.size, found, signs)
