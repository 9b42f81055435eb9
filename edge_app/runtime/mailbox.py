"""What waits for a stage. No queue grows: a newer message takes the place of a stale one."""

from __future__ import annotations

from edge_app.memory.state import Report
from edge_app.stages.table import StageSpec
from edge_app.stages.topics import Topic


class Mailbox:
    def __init__(self, spec: StageSpec, report: Report) -> None:
        self._spec, self._report = spec, report
        self._waiting: list[Topic] = []

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def put(self, message: Topic) -> None:
        if not self._spec.keeps_every_message:
            fresh = [other for other in self._waiting if other.replaces != message.replaces]
            self._report.count_shed("stale_messages", len(self._waiting) - len(fresh))
            self._waiting = fresh
        self._waiting.append(message)

    def take(self) -> Topic:
        urgency = [self._spec.reads.index(type(message)) for message in self._waiting]
        return self._waiting.pop(urgency.index(min(urgency)))
