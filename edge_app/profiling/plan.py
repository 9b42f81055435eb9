"""What a trial runs, and how far it can be believed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from edge_app.assets import DEMO_DRIVE
from edge_app.config import CanConfig, Config, InferenceConfig, SerialConfig
from edge_app.hardware.machine import Machine, identify
from edge_app.hardware.profiles import AS_IT_IS, Profile, Timing, configure


@dataclass(frozen=True)
class Plan:
    """`estimate` says how another board is being imitated, and is None on the board itself."""

    config: Config
    profile: Profile
    machine: Machine
    seconds: float
    endpoint: str | None
    estimate: str | None

    @property
    def cores(self) -> int:
        return min(self.profile.board.cores, self.machine.cores) if self.estimate else self.machine.cores

    @property
    def timing(self) -> Timing:
        return self.profile.timing if self.estimate else AS_IT_IS


def _imitation(profile: Profile, machine: Machine) -> str:
    timing, cores = profile.timing, profile.board.cores
    shortage = f", though the board has {cores}" if machine.cores < cores else ""
    return (
        f"this is not that board: stages are slowed {timing.slowdown:g} times (roi {timing.slowdown_of('roi'):g}) "
        f"on {min(cores, machine.cores)} cores{shortage}"
    )


def make_plan(
    path: Path | None,
    hw: str | None,
    source: str | None,
    budget_ms: float | None,
    seconds: float,
    endpoint: str | None,
    on_this_machine: bool = False,
) -> Plan:
    """A trial's signs are not the road's, so it sends nothing to the vehicle."""
    (config, profile), machine = configure(path, None, hw), identify()
    imitated = not on_this_machine and not profile.is_for(machine)
    config = replace(
        config,
        camera=replace(config.camera, source=source or str(DEMO_DRIVE), loop=True),
        budget=replace(config.budget, budget_ms=budget_ms or config.budget.budget_ms),
        inference=InferenceConfig() if imitated else config.inference,
        can=CanConfig(),
        serial=SerialConfig(),
    )
    return Plan(config, profile, machine, seconds, endpoint, _imitation(profile, machine) if imitated else None)
