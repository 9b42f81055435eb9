"""The time that a stage has for one piece of work. Imports nothing heavy."""

from __future__ import annotations

from edge_app.messages import HealthMessage


def budget_ms_of(stage: str, health: HealthMessage) -> float | None:
    """None for a stage that no answer waits for, and for detection when it is to run flat out."""
    role = health.stages[stage].role if stage in health.stages else None
    if role == "every_frame":
        return health.budget_ms
    return (health.key_interval_ms or None) if role == "detection" else None
