"""`pas2 jobs`."""

import sys
import time
from collections.abc import Callable
from typing import get_args

import click

from pas2.client import Client
from pas2_core.jobs.store import checked_id, not_found
from pas2_core.models import CheckResult, Lane, Status
from pas2_core.models.progress import LANES

from .render import console, json_option, print_json, show_result, table
from .status import duration

_LIVE = ("queued", "running")
_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")


def _job_id(text: str) -> str:
    """A task's id, as Flower shows it, is its job's id and a suffix."""
    return checked_id(text.strip().partition("-")[0])


@click.group()
def jobs() -> None:
    """List, show, cancel, retry or delete jobs. An ID is a job's, or a task's from Flower."""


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
        rows.columns[0].no_wrap = True
        for job in found:
            age = duration(time.time() - job.created)
            rows.add_row(job.id, job.status, job.lane, job.error or job.outcome, age)
        console().print(rows if found else "No jobs.")


@jobs.command()
@click.argument("job_id", metavar="ID")
@json_option
def show(job_id: str, as_json: bool) -> None:
    """Show a job's state, and its result if it has one."""
    client, job_id = Client(), _job_id(job_id)
    stored, summaries = client.store.look(job_id).result, client.inspector.summaries([job_id])
    if not summaries:
        raise not_found(job_id)
    job, result = summaries[0], CheckResult.model_validate_json(stored) if stored else None
    stage = client.store.events(job_id)[0][-1].stage
    if as_json:
        print_json({**job.model_dump(), "stage": stage, "result": result})
        return
    click.echo(f"{job.id}: {job.status}, in the {job.lane} lane. Last stage: {stage}.")
    if job.webhook:
        click.echo(f"Webhook: {job.webhook}.")
    if result:
        show_result(result)


@jobs.command()
@_ids
def cancel(ids: tuple[str, ...]) -> None:
    """Stop jobs. Calls in flight end, and no other is made."""
    _each(ids, Client().store.cancel, "cancelled", (*_LIVE, "cancelled"))


@jobs.command()
@_ids
def retry(ids: tuple[str, ...]) -> None:
    """Run failed or cancelled jobs again, from the start, under the same ids."""
    _each(ids, Client().store.retry, "queued again", ("failed", "cancelled"))


@jobs.command()
@_ids
def delete(ids: tuple[str, ...]) -> None:
    """Cancel jobs, and erase all that is stored about them."""
    _each(ids, Client().store.delete, "deleted", get_args(Status))


def _each(
    ids: tuple[str, ...], act: Callable[[str], Status | None], done: str, possible: tuple[str, ...]
) -> None:
    """One id that cannot be acted on does not stop the others."""
    exit_status = 0
    for job_id in dict.fromkeys(map(_job_id, ids)):
        was = act(job_id)
        if was in possible:
            click.echo(f"{job_id}: {done}")
        else:
            problem = not_found(job_id) if was is None else f"{job_id} is {was}, and stays so."
            click.echo(f"pas2: {problem}", err=True)
            exit_status = 2
    sys.exit(exit_status)
