"""`pas2 status` shows the state of the queue. `pas2 pause` and `pas2 resume` control a lane."""

import socket
import time
from collections import Counter

import click

from pas2.batch.messages import duration
from pas2.client import Client
from pas2_core.jobs.obstacles import NO_CONTENT, undecided
from pas2_core.jobs.overview import ModelState, Overview, ProviderState
from pas2_core.models.progress import LANES

from .render import console, json_option, print_json, table
from .text import plain


@click.command()
@json_option
@click.option("--here", is_flag=True, help="Only say whether a worker runs on this host.")
def status(as_json: bool, here: bool) -> None:
    """Show workers, each lane's backlog, throughput, quota use, pauses and recent failures."""
    if here:
        ours = [w for w in Client().fleet.workers() if w.name.endswith(f"@{socket.gethostname()}")]
        if all(worker.state == "stalled" for worker in ours):
            raise click.ClickException("No worker is running on this host, or none takes messages.")
        print_json(ours) if as_json else click.echo(f"Workers on this host: {len(ours)}")
        return
    overview = Client().inspector.overview()
    print_json(overview) if as_json else _show(overview)


def _show(overview: Overview) -> None:
    out = console()
    out.print(f"PAS2 {overview.version}")
    workers = table("Worker", "Version", "State", "Busy threads")
    for worker in overview.workers:
        workers.add_row(
            plain(worker.name),
            plain(worker.version),
            worker.state,
            f"{worker.busy} of {worker.threads}",
        )
    if overview.workers:
        out.print(workers)
    if overview.differing_settings:
        out.print(f"The workers' settings differ: {', '.join(overview.differing_settings)}.")

    lanes = table("Lane", "Waiting", "Running", "Oldest wait", "Checks/min")
    for name, lane in overview.lanes.items():
        jobs = f"{lane.waiting:,}", f"{lane.running:,}"
        lanes.add_row(name, *jobs, duration(lane.oldest_wait), f"{lane.checks_per_minute:,.0f}")
    out.print("", lanes)

    providers = table("Provider", "Requests/min", "Tokens/min", "Errors/min")
    for name, provider in overview.providers.items():
        tokens = _use(provider.tokens_per_minute, provider.quota.tpm)
        providers.add_row(name, _requests(provider), tokens, f"{provider.errors_per_minute:,.0f}")
    if overview.providers:
        out.print("", providers)

    models = table("Limited model", "Answers/min", "429s/min")
    for name, model in overview.models.items():
        if model.learned_rpm or model.quota.rpm or model.throttled_per_minute:
            models.add_row(plain(name), _answers(model), f"{model.throttled_per_minute:,.0f}")
    if models.rows:
        out.print("", models)

    out.print("" if overview.obstacles else "\nNothing is paused.")
    for obstacle in overview.obstacles:
        out.print(f"{plain(obstacle.message)} ({obstacle.code})", style="yellow", soft_wrap=True)

    if overview.undecided_guards:
        out.print(
            plain(undecided(Counter(overview.undecided_guards))), style="yellow", soft_wrap=True
        )

    if overview.traces:
        counts = ", ".join(f"{name} {count:,}" for name, count in sorted(overview.traces.items()))
        out.print(f"Traces in this hour and the last: {counts}.", soft_wrap=True)
    if "no_content" in overview.traces:
        out.print(NO_CONTENT, style="yellow", soft_wrap=True)

    if lag := overview.history:
        style = "yellow" if lag.problem else None
        out.print(f"History: {plain(lag.describe())}", style=style, soft_wrap=True)

    failures = table("Recent failure", "Cause", "Ago")
    for job in overview.recent_failures:
        failures.add_row(job.id, job.error, duration(time.time() - (job.ended or job.created)))
    if overview.recent_failures:
        out.print("", failures)


def _use(used: float, limit: float | None) -> str:
    return f"{used:,.0f} of {limit:,.0f} ({used / limit:.0%})" if limit else f"{used:,.0f}"


def _requests(provider: ProviderState) -> str:
    return _use(provider.requests_per_minute, provider.quota.rpm)


def _answers(model: ModelState) -> str:
    slowed = f", slowed to {model.learned_rpm:,.0f}" if model.learned_rpm else ""
    return _use(model.answers_per_minute, model.quota.rpm) + slowed


@click.command()
@click.argument("lane", type=click.Choice(LANES), default="bulk")
def pause(lane: str) -> None:
    """Hold a lane, bulk by default. Its running jobs finish, and it still accepts new ones."""
    Client().fleet.pause(f"lane:{lane}", "operator", f"`pas2 resume {lane}` lets it go on.")
    click.echo(f"The {lane} lane is paused.")


@click.command()
@click.argument("lane", type=click.Choice(LANES), required=False)
def resume(lane: str | None) -> None:
    """Let a lane go on, or both."""
    fleet = Client().fleet
    for name in [lane] if lane else LANES:
        was_paused = fleet.resume(f"lane:{name}")
        click.echo(f"The {name} lane {'is running again' if was_paused else 'was not paused'}.")
