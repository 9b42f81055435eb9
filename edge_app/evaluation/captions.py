"""Figures in words, for people."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from edge_app.evaluation.tally import Figures, Mistake
from edge_app.messages import Sign

CAPTIONS = {
    "images": "pictures",
    "clips": "clips",
    "unanswered": "of which missing or damaged",
    "frames": "frames",
    "box_precision": "word boxes: Lucas's precision",
    "box_recall": "word boxes: Lucas's recall",
    "box_f": "word boxes: Lucas's f",
    "mota": "word tracks: MOTA",
    "idf1": "word tracks: IDF1",
    "id_switches": "word tracks: changes of id",
    "words": "words labelled with their text",
    "words_read": "of which read exactly",
    "read_recall": "share of words read",
    "read_precision": "share of readings that are right",
    "legible": "legible words",
    "read": "of which read",
    "tracks_on_legible": "tracks that spell one",
    "false": "false spellings",
    "signs": "signs labelled",
    "signs_right": "of which right",
    "sign_recall": "share of signs right",
    "legend_read": "share whose number or word was read",
    "confirm_p50_ms": "time to confirm a sign: median",
    "confirm_p95_ms": "time to confirm a sign: 95th percentile",
    "limits": "limits posted",
    "limits_read": "of which reported",
    "wrong_limits": "limits that no label agrees with, or that lost their condition",
    "limit_right": "share of frames with the right limit in force",
    "limit_none": "with none",
    "limit_wrong": "with a wrong one",
    "cases": "cases",
    "cases_right": "of which end on the right limit",
    "cases_safe": "on unknown, or another safe one",
    "cases_wrong": "had a wrong one in force",
    "orders": "kinds of order passed: stop, yield, no entry, end of limit",
    "orders_read": "of which announced",
    "false_orders": "announced but not passed",
    "false_signs": "false signs",
    "seconds": "seconds of video judged for them",
    "false_signs_per_hour": "false signs per hour",
    "cpu_ms": "CPU for each picture or frame",
}
_SHARES_OF = {"read_recall": "words", "read_precision": "words", "sign_recall": "signs", "legend_read": "signs"}


def shown(figures: Figures, name: str) -> str:
    """A dash stands for what was not measured, such as a share of nothing."""
    value = figures.get(name)
    if value is None or (name in _SHARES_OF and not figures[_SHARES_OF[name]]):
        return "never" if name.startswith("confirm") and figures.get("signs") else "-"
    is_share = name in _SHARES_OF or name.startswith(("box_", "limit_", "mota", "idf1"))
    return f"{value:.3f}" if is_share else str(value)


def captioned(figures: Figures) -> list[tuple[str, str, str]]:
    """Each figure's name, value and meaning."""
    return [(name, shown(figures, name), caption) for name, caption in CAPTIONS.items() if name in figures]


def why_units_are_missing(mistakes: Iterable[Mistake], of_clips: Mapping[str, str], region: str | None) -> str | None:
    """None unless a limit without a unit was scored as wrong. `of_clips` has the clips' own regions, by video."""
    regions = {
        of_clips.get(mistake.source, region)
        for mistake in mistakes
        if mistake.kind == "wrong limit" and isinstance(mistake.find, Sign) and mistake.find.unit is None
    }
    if not regions:
        return None
    effect = "limits without a unit were scored as wrong, whatever their number"
    if None in regions:
        return f"{effect}: a round sign does not say km/h or mph, so give --region, such as --region DE"
    return f"{effect}: both km/h and mph are in use in {', '.join(sorted(filter(None, regions)))}"
