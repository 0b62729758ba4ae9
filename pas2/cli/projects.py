"""`pas2 projects`: manages projects, with their tokens and limits."""

import json
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from pas2_core.errors import BacklogFull, SettingsError, Unavailable
from pas2_core.jobs.archive import Archive
from pas2_core.jobs.connection.link import Link, configured_url
from pas2_core.jobs.fleet import Fleet
from pas2_core.jobs.projects import ProjectList
from pas2_core.settings import Settings
from pas2_core.settings.values import split_names

from .render import json_option
from .text import plain

if TYPE_CHECKING:
    from pas2_core.history import Project
    from pas2_core.history.projects import Projects

_NO_LIMIT = "none"


def _limit_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--models", metavar="A,B", help="The only models that it may use, or none."),
        click.option("--daily-budget", metavar="USD", help="Dollars in a UTC day, or none."),
        click.option("--max-backlog", metavar="N", help="Jobs that may wait, or none."),
    ):
        command = option(command)
    return command


@click.group()
def projects() -> None:
    """Give teams their own tokens, limits and history.

    Projects are kept in PAS2_DATABASE_URL, or else in the database of `pas2 up`.
    """


@projects.command()
@click.argument("name")
@_limit_options
@json_option
def add(name: str, as_json: bool, **given: str | None) -> None:
    """Make a project, and print its token."""
    settings, limits = Settings.load(), _limits(given)
    _print_token(name, _open(settings).add(name, **limits), as_json)
    _warn_of_models(settings, limits.get("models"))


@projects.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """Show each project's limits, and what it has spent today."""
    settings = Settings.load()
    found = _open(settings).list()
    spent: dict[str, float] = {}
    with suppress(Unavailable), closing(_link(settings)) as link:
        spent = {project.name: Archive(link).spent_today(project.key) for project in found}
    if as_json:
        click.echo(json.dumps([p.model_dump() | {"spent_today": spent.get(p.name)} for p in found]))
        return
    for project in found:
        today = f"; spent ${spent[project.name]:,.2f} today" if project.name in spent else ""
        click.echo(_described(project) + today)
    if not found:
        click.echo("There are no projects. `pas2 projects add NAME` makes one.")


@projects.command("set")
@click.argument("name")
@_limit_options
@json_option
def set_limits(name: str, as_json: bool, **given: str | None) -> None:
    """Change a project's limits. `none` lifts one."""
    settings, limits = Settings.load(), _limits(given)
    if not limits:
        raise click.UsageError("Give --max-backlog, --daily-budget or --models.")
    project = _open(settings).change(name, **limits)
    click.echo(project.model_dump_json() if as_json else _described(project))
    _warn_of_models(settings, limits.get("models"))


@projects.command()
@click.argument("name")
@json_option
def rotate(name: str, as_json: bool) -> None:
    """Give a project a new token. The old one stops working at once."""
    _print_token(name, _open(Settings.load()).rotate(name), as_json)


@projects.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """End a project's token and limits. Its checks stay in the history."""
    _open(Settings.load()).remove(name)
    click.echo(
        json.dumps({"name": name, "removed": True})
        if as_json
        else f"Removed {name}. Its checks are kept, and only the server's own tokens see them."
    )


def _open(settings: Settings) -> "Projects":
    try:
        from pas2_core.history import History
        from pas2_core.history.database import own_database, own_database_url
    except ImportError:
        raise SettingsError('Projects need the "server" extra: install "pas2[server]".') from None
    history = History.configured(settings)
    if history is None:
        # With a Redis of the user's own, a new file would be one that no server reads.
        if settings.redis_url and not own_database(settings.data_dir).exists():
            raise SettingsError(
                "Projects are kept in the history's database: set PAS2_DATABASE_URL as the "
                "workers have it, or run `pas2 up` first."
            )
        history = History(own_database_url(settings.data_dir))
    click.get_current_context().call_on_close(history.close)
    click.get_current_context().call_on_close(lambda: publish_limits(history.projects, settings))
    return history.projects


def publish_limits(projects: "Projects", settings: Settings) -> None:
    """Copy the projects' limits into Redis. A failure is ignored, since workers copy them too."""
    with suppress(Unavailable, BacklogFull), closing(_link(settings)) as link:
        ProjectList(link).publish({project.key: project.limits for project in projects.list()})


def _link(settings: Settings) -> Link:
    return Link(configured_url(settings), settings.prefix)


def _limits(given: dict[str, str | None]) -> dict[str, Any]:
    """Parse the limit options that were given. `Projects` validates the values."""
    read: dict[str, Callable[[str], object]] = {
        "max_backlog": lambda text: text,
        "daily_budget": lambda text: text.removeprefix("$"),
        "models": split_names,
    }
    return {
        name: None if text.strip().lower() == _NO_LIMIT else read[name](text.strip())
        for name, text in given.items()
        if text is not None
    }


def _warn_of_models(settings: Settings, models: list[str] | None) -> None:
    """Warn if a project's `models` are not offered, or leave out one that plain checks need."""
    profile = None
    if models:
        with suppress(Unavailable), closing(_link(settings)) as link:
            profile = Fleet(link, settings).profile()
    if not (models and profile):
        return
    if unknown := [model for model in models if model not in profile.offered_models]:
        click.echo(plain(f"Note: no worker offers {', '.join(unknown)}."), err=True)
    if left_out := [model for model in profile.models.every() if model not in models]:
        click.echo(
            f"Note: the workers use {', '.join(left_out)} by default, so this project's checks "
            "must name other models.",
            err=True,
        )


def _print_token(name: str, token: str, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({"name": name, "token": token}))
    else:
        click.echo(f"The token of {name}, which is shown only now:", err=True)
        click.echo(token)


def _described(project: "Project") -> str:
    limits = [
        project.max_backlog and f"at most {project.max_backlog:,} waiting jobs",
        project.daily_budget is not None and f"${project.daily_budget:g} a day",
        project.models and f"only {', '.join(project.models)}",
    ]
    return plain(f"{project.name}: {'; '.join(map(str, filter(None, limits))) or 'no limits'}")
