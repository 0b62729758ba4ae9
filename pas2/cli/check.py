"""`pas2 check`: checks one question through the queue, and shows its progress and result."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from pas2.client import Client, Job
from pas2_core.errors import InvalidRequest, JobCancelled, Unavailable
from pas2_core.models import CheckRequest, Event, parse_request
from pas2_core.pipeline.planner import planned_calls
from pas2_core.settings import Settings

from .local import local_option
from .render import json_option, print_json, show_result
from .request_options import (
    check_rounds,
    max_paraphrases_option,
    method_option,
    repair_option,
    tag_option,
)
from .session import queue
from .text import one_line

_DEFAULT_PARAPHRASES = CheckRequest.model_fields["n_paraphrases"].default
_LABELS = {
    "starting": "Waiting for a worker",
    "generating_paraphrases": "Paraphrasing",
    "paraphrases_complete": "Paraphrased",
    "getting_responses": "Collecting answers",
    "responses_complete": "Answers collected",
    "judging": "Judging",
}


@click.command()
@click.argument("question", required=False)
@click.option("-n", "--n-paraphrases", type=int, help="Other wordings: 1 to 20.  [default: 3]")
@max_paraphrases_option
@method_option
@local_option
@json_option
@click.option("--response", help="An answer that you already have. It is the one checked.")
@click.option("--response-model", help="The model that gave --response.")
@click.option("--system-prompt", help="The system prompt for every wording.")
@click.option("--context", multiple=True, help="A retrieved passage. May be repeated.")
@click.option("--history", help='The chat so far, as JSON: [{"role": …, "content": …}].')
@click.option(
    "--messages",
    metavar="JSON|FILE",
    help="Any SDK's conversation, in place of QUESTION. An answer at its end is checked.",
)
@click.option("--request", type=click.File("rb"), help="A JSON file of other request fields.")
@repair_option
@tag_option
@click.option("--target-model", help="The model under test, as provider:model.")
@click.option("--paraphrase-model", help="As provider:model.")
@click.option("--judge-model", "--judge", help="provider:model, facts or nli.")
@click.option("--verifier", "verifier_models", multiple=True, help="Another model that answers.")
@click.option("--timeout", type=click.FloatRange(0), help="Give up after this many seconds.")
def check(local: bool, as_json: bool, timeout: float | None, **options: Any) -> None:
    """Check one QUESTION through the queue. With - it is read from stdin.

    This checks an answer against a passage, and needs no key and no model:

    \b
      pas2 check "Who wrote Dune?" --response "Isaac Asimov." \\
        --context "Dune was written by Frank Herbert." --method grounding --judge facts
    """
    fields = _fields(**options)
    wanted, own = parse_request(fields), Settings.load()
    if not own.redis_url:  # Reject before anything is started. A fleet has its own limits.
        wanted.check_size(own.max_query_chars, own.max_request_bytes)
    named = wanted.model_dump(include=set(wanted.named_models), exclude_none=True)
    models = own.models.chosen_by(wanted)
    called = {c.model for c in planned_calls(wanted, models, own.methods) if c.kind != "judge"}
    answered = called.isdisjoint([models.target, models.paraphrase])

    with queue(local, answered=answered, methods=wanted.methods, **named) as session:
        request = session.request(fields)
        job = session.client.submit(request)
        try:
            with _cancelled_unless_done(job):
                _show_progress(session.client, job, request, timeout)
            result = job.result()
        except (TimeoutError, JobCancelled) as error:
            raise click.ClickException(str(error)) from None
    print_json(result) if as_json else show_result(result)
    sys.exit(1 if result.verdict == "inconclusive" else 0)


def _fields(
    question: str | None,
    history: str | None,
    messages: str | None,
    request: IO[bytes] | None,
    tags: dict[str, str],
    **flags: Any,
) -> dict[str, Any]:
    """The request that the command line describes. A flag outranks the file of --request."""
    fields = _json(request.read(), "--request") if request else {}
    if not isinstance(fields, dict):
        raise InvalidRequest("--request: must hold a JSON object")
    fields |= {name: value for name, value in flags.items() if value not in (None, ())}
    if history:
        fields["history"] = _json(history, "--history")
    if messages is not None:
        fields["messages"] = _conversation(messages)
    if tags:
        in_file = fields.get("tags")
        fields["tags"] = (in_file if isinstance(in_file, dict) else {}) | tags
    if question is not None:
        fields["query"] = _from_stdin() if question == "-" else question
    elif not fields.keys() & {"query", "messages"}:
        raise click.UsageError("Give a QUESTION, or a conversation with --messages.")
    if isinstance(first := fields.get("n_paraphrases", _DEFAULT_PARAPHRASES), int):
        check_rounds(first, flags["max_paraphrases"])
    return fields


def _conversation(given: str) -> Any:
    """The value of --messages, which is JSON or the name of a JSON file."""
    if given.lstrip().startswith(("[", "{")):
        return _json(given, "--messages")
    try:
        with click.open_file(given, "rb") as file:
            return _json(file.read(), "--messages")
    except OSError as error:
        problem = f"is not a JSON list, nor a file that can be read ({error.strerror})"
        raise InvalidRequest(f"--messages: {problem}") from None


def _from_stdin() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise InvalidRequest("The question on stdin is not UTF-8 text: convert it.") from None


def _json(text: str | bytes, flag: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"{flag}: is not JSON ({error})") from None


@contextmanager
def _cancelled_unless_done(job: Job) -> Iterator[None]:
    """Cancel the job on Ctrl-C or a timeout, since nobody is left to read its result."""
    try:
        yield
    except (KeyboardInterrupt, TimeoutError):
        with suppress(Unavailable):
            job.cancel()
        raise


def _show_progress(client: Client, job: Job, request: CheckRequest, timeout: float | None) -> None:
    """Follow the job to its end, with a bar on a terminal and otherwise a line for each stage."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    live = console.is_terminal
    started, seen, said = time.monotonic(), 0, ""
    with Progress(
        *columns, TimeElapsedColumn(), console=console, transient=True, disable=not live
    ) as progress:
        bar = progress.add_task("", total=100)
        while timeout is None or time.monotonic() - started < timeout:
            with suppress(TimeoutError):
                for event in job.events(seen, timeout=min(2, timeout or 2)):
                    seen = event.id
                    progress.update(bar, description=_label(event), completed=event.percent)
                    if not live:
                        console.print(f"{event.percent:3}% {_label(event)}")
                return
            if (obstacle := _obstacle(client, request)) and obstacle != said:
                console.print(one_line(obstacle))
            said = obstacle
    raise TimeoutError(f"The check took over {timeout:g} s, and was cancelled.")


def _label(event: Event) -> str:
    if event.stage == "responses_progress":
        return f"Answer {event.completed_responses} of {event.total_responses}"
    return _LABELS.get(event.stage, event.stage.capitalize())


def _obstacle(client: Client, request: CheckRequest) -> str:
    """What holds the check back, if anything does."""
    try:
        profile = client.fleet.profile()
        models = profile.models.chosen_by(request).every() if profile else None
        obstacles = client.inspector.obstacles("interactive", models)
    except Unavailable as error:
        return f"{error} The check goes on when it is back."
    return f"Waiting. {obstacles[0].message}" if obstacles else ""
