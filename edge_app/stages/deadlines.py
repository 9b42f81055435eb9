"""One answer to each frame, in order, by its deadline, whatever the tracker is doing."""

from __future__ import annotations

from collections import deque
from typing import TypeVar

from msgspec.structs import replace

from edge_app.geometry import rounded
from edge_app.memory.ring import FrameRef
from edge_app.messages import FrameMessage, FrameStatus, TrackedSign, TrackedWord
from edge_app.stages.topics import Tracks

Tracked = TypeVar("Tracked", TrackedWord, TrackedSign)
_MARGIN_SHARE = 0.2
"""The end of the budget is kept for waking up and for the trip to the subscriber."""
_LONGEST_PREDICTION_NS = 200_000_000


class FrameAnswers:
    def __init__(self, budget_ms: float, answered: int, examined: int | None) -> None:
        self._allowed_ns = int(budget_ms * 1e6 * (1 - _MARGIN_SHARE))
        self.answered, self.examined = answered, examined
        self._waiting: deque[tuple[FrameRef, int]] = deque()
        self._tracks: Tracks | None = None

    @property
    def deadline_ns(self) -> int | None:
        return self._waiting[0][1] if self._waiting else None

    def expect(self, ref: FrameRef, now_ns: int) -> None:
        if ref.frame > (self._waiting[-1][0].frame if self._waiting else self.answered):
            deadline_ns = ref.capture_ns + self._allowed_ns
            # A frame that is late already may as well be late with its tracks.
            self._waiting.append((ref, deadline_ns if deadline_ns > now_ns else now_ns + self._allowed_ns // 2))

    def track(self, tracks: Tracks, now_ns: int) -> list[FrameMessage]:
        self.expect(tracks.ref, now_ns)  # the tracker's message can overtake the camera's
        skipped = self._answer_up_to(tracks.ref.frame - 1)
        self._tracks = tracks
        self.examined = tracks.examined.frame if tracks.examined else self.examined
        return skipped + self._answer_up_to(tracks.ref.frame)

    def overdue(self, now_ns: int) -> list[FrameMessage]:
        return self._answer_up_to(
            max((ref.frame for ref, deadline_ns in self._waiting if deadline_ns <= now_ns), default=-1)
        )

    def _answer_up_to(self, frame: int) -> list[FrameMessage]:
        answers = []
        while self._waiting and self._waiting[0][0].frame <= frame:
            answers.append(self._answer(self._waiting.popleft()[0]))
            self.answered = answers[-1].frame
        return answers

    def _answer(self, ref: FrameRef) -> FrameMessage:
        status: FrameStatus = "missed"
        tracks, words, signs = self._tracks, [], []
        if tracks and tracks.ref == ref:
            status, words, signs = "tracked", tracks.words, tracks.signs
        elif (
            tracks
            and tracks.ref.scene == ref.scene
            and ref.capture_ns - tracks.ref.capture_ns <= _LONGEST_PREDICTION_NS
        ):
            status, words, signs = "predicted", _moved(tracks.words, tracks, ref), _moved(tracks.signs, tracks, ref)
        return FrameMessage(
            frame=ref.frame,
            capture_ns=ref.capture_ns,
            status=status,
            examined=self.examined,
            blind=False,
            words=words,
            signs=signs,
        )


def _moved(items: list[Tracked], tracks: Tracks, ref: FrameRef) -> list[Tracked]:
    seconds, moved = (ref.capture_ns - tracks.ref.capture_ns) / 1e9, []
    for item in items:
        (x, y, width, height), (vx, vy) = item.box, tracks.velocities.get(item.track, (0.0, 0.0))
        moved.append(replace(item, box=rounded((x + vx * seconds, y + vy * seconds, width, height))))
    return moved
