"""`pas2 jobs`: lists, shows, cancels, retries, deletes and frees jobs."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, get_args

import click
from pydantic import TypeAdapter, ValidationError

from pas2.batch.messages import duration
from pas2.client import Client
from pas2_core.errors import BacklogFull, InvalidRequest, JobNotFound, Unavailable
from pas2_core.jobs.freeing import free_ended_jobs
from pas2_core.jobs.store import Peek, checked_id, not_found
from pas2_core.models import CheckResult, Lane, Status
from pas2_core.models.progress import LANES
from pas2_core.settings.values import Seconds

from .projects import publish_limits
from .render import console, json_option, print_json, show_result, table

if TYPE_CHECKING:
    from pas2_core.history import History, StoredCheck

_LIVE = ("queued", "running")
#: Room for the widest row, so that no id or outcome is folded and `grep` finds each.
_LIST_WIDTH = 100
_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")


def _job_id(text: str) -> str:
    """A task's id, as Flower shows it, is its job's id and a suffix."""
    return checked_id(text.strip().partition("-")[0])


@click.group()
def jobs() -> None:
    """List, show, cancel, retry, delete or free jobs.

    An ID is a job's, or a task's from Flower.
    """


@jobs.command("list")
@click.option("--status", type=click.Choice(get_args(Status)))
@click.option("--lane", type=click.Choice(LANES))
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@click.option("-q", "--quiet", is_flag=True, help="Print only the ids.")
@json_option
def list_jobs(
    status: Status | None, lane: Lane | None, limit: int, quiet: bool, as_json: bool
) -> None:
    """List live jobs, the last 1,000 that failed and the last 1,000 others."""
    found = Client().inspector.jobs(status, limit, lane)
    if as_json:
        print_json(found)
    elif quiet:
        click.echo("".join(f"{job.id}\n" for job in found), nl=False)
    else:
        rows = table("Id", "Status", "Lane", "Outcome", "Age")
        for job in found:
            age = duration(time.time() - job.created)
            rows.add_row(job.id, job.status, job.lane, job.error or job.outcome, age)
        out = console()
        out.width = max(out.width, _LIST_WIDTH)
        out.print(rows if found else "No jobs.")


@jobs.command()
@click.argument("job_id", metavar="ID")
@json_option
def show(job_id: str, as_json: bool) -> None:
    """Show a job's state, and its result if it has one."""
    client, job_id = Client(), _job_id(job_id)
    [peek], summaries = client.store.peek([job_id]), client.inspector.summaries([job_id])
    if not (peek and summaries):
        _show_archived(client, job_id, as_json)
        return
    job = summaries[0]
    result = CheckResult.model_validate_json(peek.result) if peek.result else None
    stage = client.store.events(job_id)[0][-1].stage
    if as_json:
        print_json({**job.model_dump(), "stage": stage, "result": result})
        return
    click.echo(f"{job.id}: {job.status}, in the {job.lane} lane. Last stage: {stage}.")
    if job.webhook:
        click.echo(f"Webhook: {job.webhook}.")
    if result:
        show_result(result)


def _show_archived(client: Client, job_id: str, as_json: bool) -> None:
    history = _history(client)
    if (check := history.get(job_id) if history else None) is None:
        raise JobNotFound(
            f"{not_found(job_id)} `pas2 batch` drops each job once its row is written: "
            "look for this job_id in its output."
        )
    if as_json:
        print_json(check.model_dump(exclude={"request"}))
        return
    click.echo(f"{check.id}: {check.status}. Only the history still has it.")
    if check.result:
        show_result(check.result)


def _history(client: Client) -> "History | None":
    if not find_spec("sqlalchemy"):  # SQLAlchemy comes with the `server` extra.
        return None
    from pas2_core.history import History

    return History.configured(client.settings, client.link)


@jobs.command()
@_ids
def cancel(ids: tuple[str, ...]) -> None:
    """Stop jobs. Calls in flight end, and no other is made."""
    _each(ids, Client().store.cancel, "cancelled", (*_LIVE, "cancelled"))


@jobs.command()
@_ids
def retry(ids: tuple[str, ...]) -> None:
    """Run failed or cancelled jobs again, from the start, under the same ids."""
    client = Client()
    if history := _history(client):
        publish_limits(history.projects, client.settings)
    _each(ids, client.intake.retry, "queued again", ("failed", "cancelled"))


@jobs.command()
@_ids
def delete(ids: tuple[str, ...]) -> None:
    """Cancel jobs, and erase all that is stored about them, in the history too."""
    client = Client()
    history = _history(client)

    def erase(job_id: str) -> Status | None:
        """Delete a job. Redis notes the delete, so a worker erases the history's copy if need
        be."""
        with suppress(JobNotFound):  # Skip a batch's id, which would erase the whole batch.
            client.batches.counts(job_id)
            return None
        known: Peek | StoredCheck | None = client.store.peek_freed(job_id)
        with suppress(Unavailable):
            if history and (archived := history.get(job_id)):
                known = archived
                history.erase([job_id])
        return client.store.delete(job_id) or (known.status if known else None)

    _each(ids, erase, "deleted", get_args(Status))


@jobs.command()
@click.option(
    "--older-than",
    metavar="TIME",
    callback=lambda _, __, text: _seconds(text),
    help="Only jobs that ended this long ago or more, such as 90m or 2d.",
)
@click.option("--unread", is_flag=True, help="Also those that a group of the feed has yet to read.")
@json_option
def free(older_than: float, unread: bool, as_json: bool) -> None:
    """Drop ended jobs from Redis, to free its memory.

    This is not a delete: the history keeps them. Without a history, their results are gone.
    A result stays while a webhook, a `pas2 batch` or a group of the feed has yet to take it.
    """
    found = free_ended_jobs(Client().link, older_than, unread=unread)
    if as_json:
        print_json(found)
        return
    click.echo(f"Ended jobs dropped from Redis: {found.freed:,}.")
    for count, why in (
        (found.webhook, "until their webhooks are delivered"),
        (found.batch, "until their `pas2 batch` has written them: run it again if it has stopped"),
        (found.feed, "until every group of the feed has read them: --unread drops them too"),
    ):
        if count:
            click.echo(f"Kept {count:,} {why}.")


def _seconds(text: str | None) -> float:
    try:
        return 0 if text in (None, "0") else TypeAdapter[float](Seconds).validate_python(text)
    except ValidationError:
        raise click.BadParameter("must be a time such as 90m or 2d") from None


def _each(
    ids: tuple[str, ...], act: Callable[[str], Status | None], done: str, possible: tuple[str, ...]
) -> None:
    """Apply `act` to each job, then exit. One id that fails does not stop the others."""
    exit_status = 0
    for job_id in dict.fromkeys(map(_job_id, ids)):
        try:
            was = act(job_id)
        except (BacklogFull, InvalidRequest) as error:
            click.echo(f"pas2: {job_id} stays as it is. {error}", err=True)
            exit_status = 2
            continue
        if was in possible:
            click.echo(f"{job_id}: {done}")
        else:
            problem = not_found(job_id) if was is None else f"{job_id} is {was}, and stays so."
            click.echo(f"pas2: {problem}", err=True)
            exit_status = 2
    sys.exit(exit_status)
