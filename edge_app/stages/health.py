"""Gathers what each stage says of itself, and what the supervisor says of it, into a `health` message."""

from __future__ import annotations

from collections import Counter

from edge_app.assets import version
from edge_app.memory.state import Process, Report, Roster
from edge_app.messages import HealthMessage, OutputHealth, StageHealth
from edge_app.stages import table
from edge_app.stages.shedding import SHED_ORDER
from edge_app.stages.stage import Context


class HealthSurvey:
    """The stages as they are at one moment."""

    def __init__(self, context: Context) -> None:
        self._budget = context.config.budget
        self._reports = {name: value.read(Report) for name, value in context.shared.reports.items()}
        roster = context.shared.roster.read(Roster)
        self._stages = {
            name: _stage_health(name, roster.stages.get(name, Process()), report)
            for name, report in self._reports.items()
        }
        self.camera = self._reports[table.CAMERA.name].camera
        self.restarts = sum(self._stages[name].restarts for name in table.NAMES)
        self.all_running = all(self._stages[name].state == "running" for name in table.NAMES)

    def message(
        self, *, uptime_s: float, blind: bool, shed_level: int, frames: dict[str, int], outputs: dict[str, OutputHealth]
    ) -> HealthMessage:
        reports, shed = self._reports, Counter(dict.fromkeys(SHED_ORDER, 0))
        for report in reports.values():
            shed.update(report.shed)
        return HealthMessage(
            uptime_s=round(uptime_s, 1),
            blind=blind,
            stages=self._stages,
            provider=reports["roi"].provider,
            degraded=[f"{name}: {report.degraded}" for name, report in reports.items() if report.degraded],
            shed=dict(shed),
            shed_level=shed_level,
            frames=dict(frames),
            camera=self.camera,
            outputs=outputs,
            budget_ms=self._budget.budget_ms,
            key_interval_ms=self._budget.key_interval_ms,
            recording=reports.get(table.RECORDER.name, Report()).recording,
            hints=reports.get(table.HINTS.name, Report()).hints,
            inputs=reports.get(table.HINTS.name, Report()).inputs,
            version=version(),
        )


def _stage_health(name: str, process: Process, report: Report) -> StageHealth:
    return StageHealth(
        pid=process.pid,
        state=process.state,
        restarts=process.restarts,
        processed=report.processed,
        times=report.times,
        provider=report.provider,
        role=table.ROLES[name],
    )
