"""The service's health in people's words. Imports nothing heavy."""

from __future__ import annotations

from collections.abc import Mapping

from edge_app.messages import CameraState, HealthMessage, StageState
from edge_app.stages.shedding import SHED_ORDER

_GIVEN_UP = {
    "fewer_regions": "fewer places searched",
    "fewer_key_frames": "fewer frames searched",
    "smaller_roi_input": "a coarser search",
    "fewer_particles": "coarser tracking",
}
_TOO_BUSY = "the computer is too busy to search the picture"
_SHED = {
    "fewer_regions": "places left unsearched",
    "fewer_key_frames": "searches at half the rate",
    "smaller_roi_input": "searches at lower resolution",
    "fewer_particles": "frames tracked coarsely",
    "stale_messages": "work skipped for newer work",
    "overwritten_frames": "frames gone before their turn",
    "stalled_stage": "messages to a stalled stage",
    "malformed_messages": "unreadable messages",
    "unrecorded_messages": "messages not recorded",
    "slow_decoding": "waits for the video decoder",
}
CAMERA_STATES: dict[CameraState, str] = {
    "ok": "the camera works",
    "connecting": "the camera has not given a picture yet",
    "frozen": "the picture is frozen",
    "black": "the picture is black",
    "covered": "the lens is covered",
    "disconnected": "the camera is disconnected",
    "ended": "the video has ended",
    "lagging": "the picture is behind real time",
}
STAGE_STATES: dict[StageState, str] = {
    "starting": "is starting",
    "running": "is running",
    "restarting": "is restarting",
    "crash_loop": "keeps crashing",
}
INPUT_STATES = {
    "connecting": "is connecting",
    "ok": "works",
    "no_fix": "has no fix",
    "silent": "is silent",
    "disconnected": "is disconnected",
}


def load(shed_level: int) -> str:
    given_up = ", ".join(_GIVEN_UP[name] for name in SHED_ORDER[:shed_level])
    return f"overloaded: {given_up}" if given_up else "keeping up"


def shed_work(counts: Mapping[str, int]) -> str:
    """Empty if nothing was shed."""
    return "; ".join(f"{_SHED.get(name, name.replace('_', ' '))}: {n:,}" for name, n in counts.items() if n)


def why_blind(health: HealthMessage, before: HealthMessage | None) -> str:
    """`before` is the message before this one: what has moved since tells a bad picture from a slow computer."""
    for name, stage in health.stages.items():
        if stage.state != "running" and stage.role in ("every_frame", "detection"):
            return f"the {name} stage {STAGE_STATES[stage.state]}"
    if health.camera.state != "ok":
        return CAMERA_STATES[health.camera.state]
    if health.shed_level:
        return _TOO_BUSY
    if before is None or before.run != health.run or not before.blind:  # the two causes cannot be told apart yet
        return "no clear picture has been searched lately"
    detection = [name for name, stage in health.stages.items() if stage.role == "detection"]
    if all(health.stages[name].processed > before.stages[name].processed for name in detection):
        return "the picture is too misted, dark or featureless to show a sign"
    return _TOO_BUSY
