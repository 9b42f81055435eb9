"""Labels drafted from what the models found, for a person to correct."""

from __future__ import annotations

from collections.abc import Sequence

from edge_app.evaluation.labels import ClipLabel, SignLabel, Speed, StillLabel, WordLabel
from edge_app.evaluation.matching import same_place
from edge_app.geometry import Box, clip, rounded
from edge_app.messages import LimitMessage, Sign, Still
from edge_app.picture import Size

_SMALLEST_SCORED_PX = 20
_SHORTEST_SIGHTING_S = 0.3
"""A sign that is in a clip for less cannot be confirmed from that clip."""


def _is_hard_to_see(box: Box, size: Size) -> bool:
    is_cut_off = rounded(clip(box, size)) != rounded(box)
    return is_cut_off or min(box[2:]) < _SMALLEST_SCORED_PX


def _sign_label(sign: Sign, size: Size) -> SignLabel:
    return SignLabel(
        box=rounded(clip(sign.box, size)),
        ignore=_is_hard_to_see(sign.box, size),
        kind=sign.kind,
        value=sign.value,
        unit=sign.unit,
        conditions=sign.conditions if sign.value else None,
    )


def draft_still(still: Still, tracked: Sequence[Sign], size: Size) -> StillLabel:
    """The `tracked` signs have had many looks. The still's own add those that were not confirmed by then."""
    signs = [_sign_label(sign, size) for sign in tracked]
    unconfirmed = [sign for sign in still.signs if not any(same_place(label, sign) for label in signs)]
    return StillLabel(
        image=still.image,
        draft=True,
        complete=False,
        signs=[*signs, *(_sign_label(sign, size) for sign in unconfirmed)],
        words=[WordLabel(box=word.box, text=word.text) for word in still.words if word.text],
    )


def draft_case(video: str, limits: Sequence[tuple[float, LimitMessage]]) -> ClipLabel:
    """`limits` are by their seconds into the clip. One whose sign came before the clip is unknown there."""
    speeds: list[Speed | None] = [
        (limit.value, limit.unit) if limit.value and (limit.age_s or 0) + _SHORTEST_SIGHTING_S <= time_s else None
        for time_s, limit in limits
    ]
    allowed = list(dict.fromkeys(filter(None, speeds)))
    return ClipLabel(video=video, draft=True, region=limits[-1][1].country, after=[speeds[-1]], allowed=allowed)
