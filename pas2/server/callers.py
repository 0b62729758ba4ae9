"""Who is calling, as a token shows it, and which project's checks they see."""

from contextlib import suppress
from dataclasses import dataclass
from hmac import compare_digest

from pas2_core.history import TOKEN_PREFIX, HistoryUnavailable, Project
from pas2_core.jobs.projects import NO_LIMITS, ProjectLimits
from pas2_core.jobs.submitting import DEFAULT_PROJECT

from .service import Service

#: Seconds that a caller with no project's token waits for a database that hangs.
_PATIENCE = 1.0


@dataclass(frozen=True, slots=True)
class Caller:
    #: The project that its checks go to.
    project: str = DEFAULT_PROJECT
    limits: ProjectLimits = NO_LIMITS
    sees_every_project: bool = False
    #: Empty for a caller on loopback that gave none.
    token: str = ""

    @property
    def scope(self) -> str | None:
        """The one project that it sees, or None for all."""
        return None if self.sees_every_project else self.project

    def sees(self, project: str) -> bool:
        return self.scope in (None, project)


class Callers:
    def __init__(self, service: Service) -> None:
        self._service = service
        settings = service.settings
        self._needs_token = settings.api_token is not None
        self._operator_tokens = [
            token.get_secret_value().encode()
            for token in (settings.api_token, settings.dashboard_token)
            if token and token.get_secret_value()
        ]
        #: What the database last said: projects by their tokens, and `default`.
        self._by_token: dict[str, Project] = {}
        self._default: Project | None = None

    async def identify(self, token: str, submits: bool, within: float | None) -> Caller | None:
        """None if the token is wrong, or missing where one is needed.

        Only a caller that `submits` needs its limits. A known caller waits at most `within` seconds
        for the database.
        """
        is_operator = any(compare_digest(token.encode(), own) for own in self._operator_tokens)
        if not is_operator:
            if token.startswith(TOKEN_PREFIX):
                project = await self._project_of(token, within)
                return Caller(project.key, project.limits, token=token) if project else None
            # Any token is ignored while none is set and there is no project. Otherwise a
            # mistyped token must not file its checks under `default`, which all on loopback see.
            if self._needs_token or (token and await self._has_projects(within)):
                return None
        limits = await self._default_limits(within) if submits else NO_LIMITS
        return Caller(DEFAULT_PROJECT, limits, is_operator, token if is_operator else "")

    async def _project_of(self, token: str, within: float | None) -> Project | None:
        if (history := self._service.history) is None:
            return None

        def look_up() -> None:
            if project := history.projects.by_token(token):
                self._by_token[token] = project
            else:
                self._by_token.pop(token, None)

        with suppress(TimeoutError):
            await self._service.ask_projects(look_up, within if token in self._by_token else None)
        return self._by_token.get(token)

    async def _default_limits(self, within: float | None) -> ProjectLimits:
        """Checks go on while the database is away, under the limits last seen."""
        if history := self._service.history:

            def look_up() -> None:
                self._default = history.projects.get(DEFAULT_PROJECT)

            with suppress(TimeoutError, HistoryUnavailable):
                await self._service.ask_projects(look_up, within or _PATIENCE)
        return self._default.limits if self._default else NO_LIMITS

    async def _has_projects(self, within: float | None) -> bool:
        if history := self._service.history:
            with suppress(TimeoutError, HistoryUnavailable):
                projects = await self._service.ask_projects(
                    history.projects.last_known, within or _PATIENCE
                )
                return any(project.name != DEFAULT_PROJECT for project in projects)
        return False
