"""What judging one picture or clip yields. Tallies pool, so that a set is scored as one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, NamedTuple

from edge_app.evaluation.labels import SignLabel, WordLabel
from edge_app.messages import Sign, Word

Figures = dict[str, float | None]
MistakeKind = Literal[
    "wrong limit in force", "wrong limit", "false sign", "missed sign", "misread word", "missed word", "false word"
]


class Mistake(NamedTuple):
    """`frame` is None in a still. A label of a whole clip has no place, and is only its text."""

    kind: MistakeKind
    source: str
    label: WordLabel | SignLabel | str | None = None
    find: Word | Sign | None = None
    frame: int | None = None


@dataclass
class Tally:
    """A count is present, even at zero, once its measure applies."""

    counts: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0
    box_scores: list[tuple[float, float]] = field(default_factory=list)
    """Lucas's precision and recall for each picture or frame that has a scored word."""
    confirm_ms: list[float] = field(default_factory=list)
    associations: list[Any] = field(default_factory=list)
    """A motmetrics accumulator for each stretch of a clip."""
    mistakes: list[Mistake] = field(default_factory=list)

    def count(self, **counts: int) -> None:
        for name, number in counts.items():
            self.counts[name] += number

    def pick(self, *names: str) -> Figures:
        return {name: self.counts[name] for name in names}

    def share(self, part: str, whole: str) -> float:
        return round(self.counts[part] / self.counts[whole], 3) if self.counts[whole] else 0.0

    def box_figures(self) -> Figures:
        """Precision means nothing where some words are left unlabelled."""
        scores = self.box_scores or [(0.0, 0.0)]
        means = {"box_recall": fmean(recall for _, recall in scores)}
        if not self.counts["incomplete"]:
            means["box_precision"] = fmean(precision for precision, _ in scores)
            means["box_f"] = fmean(2 * p * r / (p + r) if p + r else 0.0 for p, r in scores)
        return {name: round(mean, 3) for name, mean in means.items()}


def pooled(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.count(**tally.counts)
        total.seconds += tally.seconds
        total.box_scores += tally.box_scores
        total.confirm_ms += tally.confirm_ms
        total.associations += tally.associations
        total.mistakes += tally.mistakes
    return total
