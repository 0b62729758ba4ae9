"""Tells producers the projects' limits, and holds the jobs of one that has spent its budget."""

import logging

from pas2_core.jobs.archive import Archive
from pas2_core.jobs.projects import ProjectList

from ..runtime import Runtime
from .archive import Turns, open_history
from .base import Duty, repeat

log = logging.getLogger(__name__)

_CODE = "daily_budget"
_EVERY = 0.5


class Budgets(Duty):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._history = open_history(runtime.settings)
        self._archive, self._duty_leases = Archive(runtime.link), Turns(runtime)

    def run(self) -> None:
        if self._history:
            repeat(self._look, until=self.runtime.draining, every=_EVERY)

    def _look(self) -> None:
        assert self._history
        if not self._duty_leases.is_mine("budgets"):
            return
        fleet = self.runtime.fleet
        held = {pause.what for pause in fleet.pauses() if pause.code == _CODE}
        projects = self._history.projects.last_known()
        ProjectList(self.runtime.link).publish(
            {project.key: project.limits for project in projects}
        )
        for project in projects:
            name, budget, what = project.name, project.daily_budget, f"project:{project.key}"
            if budget is None or self._archive.spent_today(project.key) < budget:
                continue
            if what not in held:
                message = (
                    f"The project {name} has spent its daily budget. Its jobs wait for midnight "
                    f"UTC, or for `pas2 projects set {name} --daily-budget USD`."
                )
                fleet.pause(what, _CODE, message)
                log.warning("%s", message)
            held.discard(what)
        for what in held:
            fleet.resume(what)
