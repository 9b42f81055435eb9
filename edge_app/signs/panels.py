"""Groups words into panels, and a panel's words into lines."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from edge_app import geometry
from edge_app.geometry import Box, area, centre, covered, shared_height, shared_width
from edge_app.vision.colour import same_paint
from edge_app.vision.faces import LIMIT_FACES, Face
from edge_app.vision.findings import Findings, SignRegion, WordRegion, Yuv

Line = list[WordRegion]
_NUMBER = re.compile(r"[-:(]?([1-9][0-9]{0,2})[-.,:)]?")
_PICTURES_A_LIMIT = (Face.LIMIT_AHEAD, Face.SYMBOL, Face.ROAD_WORK, Face.LIMIT_END, Face.OBSCURED_LIMIT)
"""What the net may take a warning diamond for."""
_PICTURED_SHARE, _PICTURED_AREAS = 0.8, (1.8, 12)
_ON_THE_FACE = 0.6


def written_number(word: WordRegion) -> int | None:
    """Bolts and twigs are read as specks around a number."""
    found = _NUMBER.fullmatch(word.text or "")
    return int(found[1]) if found else None


@dataclass(eq=False)
class Panel:
    """`sign` is the face that the words are painted on, if the net saw one."""

    lines: list[Line]
    sign: SignRegion | None = None

    @cached_property
    def words(self) -> list[WordRegion]:
        return [word for line in self.lines for word in line]

    @cached_property
    def box(self) -> Box:
        return self.sign.box if self.sign else geometry.union(word.outline for word in self.words)

    @cached_property
    def rows(self) -> list[str]:
        """The lines that were read."""
        return [row for line in self.lines if (row := " ".join(word.text for word in line if word.text))]

    @cached_property
    def text(self) -> str:
        return self.spelling(0.0)

    def spelling(self, least_confidence: float) -> str:
        return " ".join(word.text for word in self.words if word.text and word.confidence >= least_confidence).upper()

    @property
    def paper(self) -> Yuv:
        if self.sign and (self.sign.face is Face.LIMIT_AHEAD or not self.words):
            return self.sign.paper
        return max(self.words, key=lambda word: area(word.box)).paper

    @cached_property
    def numerals(self) -> list[WordRegion]:
        """Numbers set as a speed is: the tallest thing on their line, and not small print."""
        tallest = max((word.box[3] for word in self.words), default=0.0)
        heads = (max(line, key=lambda word: word.box[3]) for line in self.lines)
        return [w for w in heads if written_number(w) and w.box[3] > 0.6 * tallest]

    def is_stacked_with(self, other: Panel) -> bool:
        """Directly above or below, as plaques on one post are."""
        a, b = self.box, other.box
        if a[0] > b[0] + b[2] or b[0] > a[0] + a[2]:
            return False
        narrower, wider = sorted((a[2], b[2]))
        return wider < 2.6 * narrower and shared_width(a, b) > 0.7 * narrower and -shared_height(a, b) < 0.45 * wider


def _on_one_line(a: WordRegion, b: WordRegion) -> bool:
    (ax, ay), (bx, by) = centre(a.box), centre(b.box)
    return abs(ay + (a.slope + b.slope) / 2 * (bx - ax) - by) < 0.5 * max(a.box[3], b.box[3]) and shared_width(
        a.box, b.box
    ) < 0.5 * min(a.box[2], b.box[2])


def in_reading_order(words: Sequence[WordRegion]) -> list[Line]:
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.box[0]):
        line = next((line for line in lines if _on_one_line(line[-1], word)), None)
        if line is None:
            lines.append([word])
        else:
            line.append(word)
    return sorted(lines, key=lambda line: sum(centre(word.box)[1] for word in line) / len(line))


def _adjacent(a: WordRegion, b: WordRegion) -> bool:
    if a.board and a.board == b.board:
        return True
    if abs(a.box[1] - b.box[1]) > 3 * (a.box[3] + b.box[3]):  # most pairs
        return False
    shorter, taller = sorted((a.box[3], b.box[3]))
    across, down = -shared_width(a.box, b.box), -shared_height(a.outline, b.outline)
    near = (down < -0.4 * shorter and across < 1.5 * taller) or (across < 0 and down < 0.7 * (shorter + taller))
    return near and taller < 4.5 * shorter and same_paint(a.paper, b.paper)


def clusters(words: Sequence[WordRegion]) -> list[list[WordRegion]]:
    found: list[list[WordRegion]] = []
    for word in words:
        touched = [cluster for cluster in found if any(_adjacent(word, other) for other in cluster)]
        found = [cluster for cluster in found if not any(cluster is other for other in touched)]
        found.append([*itertools.chain(*touched), word])
    return found


def _sections(panel: Panel) -> list[Panel]:
    """SPEED LIMIT 65 over TRUCKS 55 or MINIMUM 45 is several signs on one board."""
    if len(panel.numerals) < 2 or not any(legend in panel.text for legend in ("LIMIT", "MAXIMUM")):
        return [panel]
    ends = [i + 1 for i, line in enumerate(panel.lines) if any(word in panel.numerals[:-1] for word in line)]
    return [Panel(panel.lines[start:end]) for start, end in zip([0, *ends], [*ends, None], strict=True)]


def _is_inside(sign: SignRegion, signs: Sequence[SignRegion], faces: Sequence[Face]) -> bool:
    """A disc is pictured only on what is surely a warning, since it may well stand in front of a large board."""
    return sign.face in (*LIMIT_FACES, Face.LIMIT_AHEAD) and any(
        other.face in ([Face.LIMIT_AHEAD] if sign.face is Face.ROUND_LIMIT else faces)
        and covered(sign.box, other.box) > _PICTURED_SHARE
        and _PICTURED_AREAS[0] < area(other.box) / area(sign.box) < _PICTURED_AREAS[1]
        for other in signs
    )


def is_only_pictured(sign: SignRegion, signs: Sequence[SignRegion]) -> bool:
    """Whether a limit is surely the picture on a warning diamond."""
    return _is_inside(sign, signs, [Face.LIMIT_AHEAD])


def find_panels(findings: Findings) -> list[Panel]:
    standing = (sign for sign in findings.signs if not _is_inside(sign, findings.signs, _PICTURES_A_LIMIT))
    signs = sorted(standing, key=lambda sign: area(sign.box))
    panels, free = [], findings.words
    for sign in signs:
        panels.append(Panel(in_reading_order([w for w in free if covered(w.box, sign.box) > _ON_THE_FACE]), sign))
        free = [word for word in free if covered(word.box, sign.box) <= _ON_THE_FACE]
    panels += [Panel(in_reading_order(cluster)) for cluster in clusters(free)]
    return [section for panel in panels for section in _sections(panel)]
