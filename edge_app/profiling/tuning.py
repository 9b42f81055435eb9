"""Finds the most work that this machine can do inside the budget."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import msgspec
import tomlkit
from msgspec.structs import replace

from edge_app.hardware.profiles import BoardFacts, Profile, Timing
from edge_app.profiling.plan import Plan
from edge_app.profiling.trial import Observations
from edge_app.profiling.verdict import Verdict, judge

LADDER = (
    (100, 1280 * 736, 64, 96),
    (120, 960 * 544, 48, 64),
    (150, 960 * 544, 40, 64),
    (150, 960 * 544, 24, 48),
    (150, 768 * 448, 16, 32),
    (150, 640 * 352, 10, 32),
    (150, 480 * 288, 6, 24),
)
"""Key interval in ms, ROI pixels, regions and particles, from the best to the most frugal."""


def tune(plan: Plan, run: Callable[[Plan], Observations]) -> tuple[Plan, Observations, Verdict]:
    """The best rung that holds without shedding, found by halving; the lowest, with its misses, if none does."""
    low, high, best = 0, len(LADDER) - 1, None
    while low <= high:
        rung = (low + high) // 2
        interval_ms, pixels, regions, particles = LADDER[rung]
        budget = replace(
            plan.config.budget, key_interval_ms=interval_ms, roi_pixels=pixels, max_regions=regions, particles=particles
        )
        tried = dataclasses.replace(plan, config=replace(plan.config, budget=budget))
        seen = run(tried)
        outcome = tried, seen, judge(tried, seen)
        if outcome[2].holds and outcome[2].shed_level == 0:
            best, high = outcome, rung - 1
        else:
            low = rung + 1
    return best or outcome


def profile_text(plan: Plan) -> str:
    machine, config = plan.machine, plan.config
    board = BoardFacts(
        description="Tuned by signtrack profile --tune",
        architecture=machine.architecture,
        cores=machine.cores,
        modules=[machine.module] if machine.module else [],
        power_modes=[machine.power_mode] if machine.power_mode else [],
    )
    return tomlkit.dumps(
        msgspec.to_builtins(Profile(1, board, Timing("measured"), config.budget, config.inference, config.placement))
    )
