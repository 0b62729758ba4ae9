"""`pas2 doctor`: looks for faults in Redis, the workers, and this machine's keys and models."""

import sys
from collections.abc import Iterator
from typing import Literal

import click
from pydantic import BaseModel
from rich.text import Text

from pas2.client import Client
from pas2_core.errors import PAS2Error, Unavailable
from pas2_core.pipeline.judge import Judges
from pas2_core.providers.registry import Providers
from pas2_core.settings import Settings, needs_model, provider_of

from .doctor_redis import redis_findings
from .local import local_option
from .render import console, json_option, print_json
from .text import plain

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


class Finding(BaseModel):
    level: Literal["ok", "warning", "problem"]
    subject: str
    message: str


#: A level and a message.
_Said = tuple[Literal["ok", "warning", "problem"], str]


@click.command()
@local_option
@json_option
def doctor(local: bool, as_json: bool) -> None:
    """Look at Redis, the workers, and this machine's keys and models. It spends no tokens.

    The exit status is 1 if there is a problem, and 0 if there are only warnings.
    """
    settings = Settings.load().keyless() if local else Settings.load()
    findings = [
        Finding(level=level, subject=subject, message=message)
        for subject, said in (*_queue(Client(settings=settings)), *_models(settings))
        for level, message in said
    ]
    if as_json:
        print_json(findings)
    for found in () if as_json else findings:
        line = Text.assemble((f"{found.level:8}", _COLOURS[found.level]), plain(found.subject))
        console().print(line.append(f": {plain(found.message)}"), soft_wrap=True)
    sys.exit(1 if any(found.level == "problem" for found in findings) else 0)


def _queue(client: Client) -> list[tuple[str, list[_Said]]]:
    try:
        return [
            ("Redis", redis_findings(client)),
            ("Workers", list(_workers(client))),
        ]
    except Unavailable as error:
        if client.settings.redis_url:
            return [("Redis", [("problem", str(error))])]
        message = "None is set or running, so `check` and `batch` start their own."
        return [("Redis", [("warning", message)])]


def _workers(client: Client) -> Iterator[_Said]:
    if workers := client.fleet.workers():
        yield "ok", f"{len(workers)} running, with {sum(w.threads for w in workers)} threads."
    else:
        yield "problem", "No worker is running: start `pas2 worker`."
    if differing := client.inspector.differing_settings():
        advice = "That is expected during a deploy. Otherwise give all workers the same settings."
        yield "warning", f"They differ in {', '.join(differing)}. {advice}"
    for pause in client.fleet.pauses():
        yield "warning", f"{pause.what} is paused. {pause.message}"


def _models(settings: Settings) -> Iterator[tuple[str, list[_Said]]]:
    providers, offered = Providers(settings), settings.offered_models
    for model in offered:
        yield model, [_model(model, providers, settings)]
    for model in settings.named_models:
        if model not in offered:
            unused = "These settings do not need it. A check that has to ask it is refused."
            yield model, [("ok", f"{unused} {settings.why_not(model)}")]


def _model(model: str, providers: Providers, settings: Settings) -> _Said:
    try:
        settings.require([model])
        if needs_model(model):
            return providers.adapter(provider_of(model)).diagnose(model)
        Judges(settings).warm(model)
    except PAS2Error as error:
        return "problem", str(error)
    return "ok", "It loads, and needs no key."
