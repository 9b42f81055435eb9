"""Hardware profiles: a board's facts, and the settings that suit it."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from edge_app.assets import HW_PROFILES
from edge_app.config import BudgetConfig, Config, InferenceConfig, PlacementConfig, load_config
from edge_app.errors import SignTrackError
from edge_app.hardware.machine import Machine, identify
from edge_app.toml_file import load_toml

Slowdown = Annotated[float, Meta(ge=1, le=100)]


class BoardFacts(Struct, frozen=True, omit_defaults=True):
    description: str
    architecture: str
    cores: Annotated[int, Meta(ge=1)]
    modules: list[str] = []
    power_modes: list[str] = []
    cpu_mhz: int = 0
    cuda_cores: int = 0
    gpu_mhz: int = 0
    memory_gb: float = 0


class Timing(Struct, frozen=True, omit_defaults=True):
    """How many times longer work takes than on the machine that `x86-2core` was measured on."""

    basis: Literal["measured", "estimated"]
    slowdown: Slowdown = 1.0
    roi_slowdown: Slowdown | None = None

    def slowdown_of(self, stage: str) -> float:
        return self.roi_slowdown if stage == "roi" and self.roi_slowdown else self.slowdown


AS_IT_IS = Timing("measured")


class Profile(Struct, frozen=True):
    format: Literal[1]
    board: BoardFacts
    timing: Timing
    budget: BudgetConfig = field(default_factory=BudgetConfig)
    inference: InferenceConfig = field(default_factory=InferenceConfig)
    placement: PlacementConfig = field(default_factory=PlacementConfig)

    def is_for(self, machine: Machine) -> bool:
        board = self.board
        if board.modules or machine.module:
            return machine.module in board.modules and (
                not board.power_modes or machine.power_mode in board.power_modes
            )
        return (machine.architecture, machine.cores) == (board.architecture, board.cores)


def shipped_names() -> list[str]:
    return sorted(path.stem for path in HW_PROFILES.glob("*.toml"))


def load_profile(name: str) -> Profile:
    if name.lower() in shipped_names():
        return load_toml(HW_PROFILES / f"{name.lower()}.toml", Profile, "hardware profile")
    if not name.endswith(".toml") and not Path(name).exists():
        raise SignTrackError(f"no hardware profile {name!r}; give a path, or one of {', '.join(shipped_names())}")
    return load_toml(Path(name), Profile, "hardware profile")


def pick(machine: Machine) -> str:
    """A Jetson in a mode that no profile lists is in a low one, so it gets the most frugal."""
    if machine.module:
        return next((name for name in shipped_names() if load_profile(name).is_for(machine)), "orin-nano-7w")
    return "x86-2core" if machine.architecture == "x86_64" else "arm-4core"


def configure(path: Path | None, region: str | None, hw: str | None) -> tuple[Config, Profile]:
    """The config file on top of the named profile, or of the one that fits this machine."""
    name = hw or load_config(path).hw or pick(identify())
    profile = load_profile(name)
    defaults = {"budget": profile.budget, "inference": profile.inference, "placement": profile.placement}
    return replace(load_config(path, region, defaults), hw=name), profile


def configure_replay(path: Path | None, region: str | None, hw: str | None) -> tuple[Config, Timing]:
    """Depends on nothing about this machine, so that every desk gets the same output."""
    config, profile = configure(path, region, hw or load_config(path).hw or "x86-2core")
    return replace(config, inference=InferenceConfig()), profile.timing
