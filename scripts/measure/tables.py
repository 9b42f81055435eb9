"""Figures as Markdown tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from edge_app.evaluation.captions import shown
from edge_app.evaluation.tally import Figures

DRIVE_COLUMNS = {
    "words read": "read/legible",
    "tracks on them": "tracks_on_legible",
    "false words": "false",
    "limits read": "limits_read/limits",
    "wrong limits": "wrong_limits",
    "false signs": "false_signs",
    "CPU ms a frame": "cpu_ms",
}


def cells(figures: Figures, names: Iterable[str]) -> list[str]:
    """The name "a/b" gives "3 of 4"."""
    return [" of ".join(shown(figures, part) for part in name.split("/") if part in figures) or "-" for name in names]


def print_row(*values: object) -> None:
    print(f"| {' | '.join(map(str, values))} |", flush=True)


def print_header(title: str, columns: Sequence[str]) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")
