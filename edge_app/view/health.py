"""A `health` message as the page shows it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from edge_app.messages import HealthMessage, HintsHealth, RecordingHealth
from edge_app.signs.wording import duration
from edge_app.stages import wording
from edge_app.stages.budget import budget_ms_of

_FRAMES = {"tracked": "tracked", "predicted": "guessed", "missed": "missed", "late": "answered late"}
_DEVICES = {"can": "CAN", "gnss": "GNSS", "serial": "Serial"}
_HINTS = {"speed_mps": "speed", "yaw_rate_dps": "turning", "utc_s": "time"}


class Fact(NamedTuple):
    name: str
    text: str
    is_bad: bool = False


class StageBar(NamedTuple):
    """`share` is of its budget, if it has one."""

    name: str
    text: str
    share: float | None
    is_bad: bool


def _detailed(text: str, detail: str | None) -> str:
    return f"{text} ({detail})" if detail else text


def _device(name: str) -> str:
    return _DEVICES.get(name, name.replace("_", " "))


def _recording(recording: RecordingHealth | None) -> Fact:
    if recording is None:
        return Fact("Recording", "off")
    counts = f"{recording.frames:,} frames, {recording.dropped_frames:,} dropped"
    return Fact("Recording", f"{_detailed(recording.state, recording.detail)}; {counts}", recording.state == "stopped")


def _hints(hints: HintsHealth) -> Fact:
    fresh = ", ".join(_HINTS.get(name, name) for name in hints.fresh) or "nothing"
    dropped = _detailed(f"{hints.stale + hints.malformed + hints.excess:,} hints dropped", hints.detail)
    return Fact("The vehicle tells", f"{fresh}; {dropped}")


def _facts(health: HealthMessage) -> Iterator[Fact]:
    camera = health.camera
    if camera.state == "ok":
        yield Fact("Camera", f"works, {camera.width}×{camera.height}")
    else:
        yield Fact("Camera", _detailed(wording.CAMERA_STATES[camera.state], camera.detail), is_bad=True)
    yield Fact(
        "Frames", ", ".join(f"{n:,} {_FRAMES.get(name, name)}" for name, n in health.frames.items() if n) or "none"
    )
    yield Fact("Load", wording.load(health.shed_level), health.shed_level > 0)
    provider = (health.provider or "not loaded yet").removesuffix("ExecutionProvider")
    yield Fact("Models", "; ".join([provider, *health.degraded]), bool(health.degraded))
    for name, output in health.outputs.items():
        text = "works" if output.ok else _detailed("is failing", output.detail)
        yield Fact(f"{_device(name)} output", text, not output.ok)
    for name, each in health.inputs.items():
        is_bad = each.state != "ok"
        text = _detailed(wording.INPUT_STATES[each.state], each.detail if is_bad else None)
        yield Fact(f"{_device(name)} input", text, is_bad)
    yield _recording(health.recording)
    if health.hints:
        yield _hints(health.hints)
    yield Fact("Running for", duration(health.uptime_s))


def _stage_bar(name: str, health: HealthMessage) -> StageBar:
    stage, budget_ms = health.stages[name], budget_ms_of(name, health)
    times, is_down = stage.times, stage.state != "running"
    of_budget = f" of {budget_ms:g}" if budget_ms else ""
    text = f"median {times.p50_ms:,.1f}, slow {times.p99_ms:,.1f}{of_budget} ms"
    restarts = f"; restarts: {stage.restarts:,}" if stage.restarts else ""
    share = round(times.p99_ms / budget_ms, 2) if budget_ms else None
    return StageBar(name, (wording.STAGE_STATES[stage.state] if is_down else text) + restarts, share, is_down)


def health_panel(health: HealthMessage, before: HealthMessage | None) -> dict[str, object]:
    return {
        "why_blind": wording.why_blind(health, before) if health.blind else None,
        "camera_size": (health.camera.width, health.camera.height),
        "recording_run": health.run if health.recording else None,
        "facts": list(_facts(health)),
        "left_out": wording.shed_work(health.shed),
        "stages": [_stage_bar(name, health) for name in health.stages],
    }
