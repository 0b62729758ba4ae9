"""Opens the queue for `check` and `batch`: the configured one, `pas2 up`'s, or a private one."""

import signal
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

import click

from pas2.client import Client
from pas2.stack import redis_server
from pas2.stack.private import private_stack
from pas2_core.errors import SettingsError
from pas2_core.jobs.profile import Profile
from pas2_core.models import CheckRequest, Models, parse_request
from pas2_core.settings import Settings, needs_model, provider_of

from .local import fetch_models
from .own_settings import carried, not_followed
from .text import plain

#: A worker that was started a moment ago needs this long to send its first heartbeat.
_WORKER_SECONDS = 4.0


@dataclass(frozen=True)
class Session:
    client: Client
    settings: Settings
    #: Fields to merge into each request. They name the models, so that no paid one can stand in.
    request_fields: dict[str, Any]
    #: Whether Redis and the worker end with this command.
    private: bool = False

    def request(self, fields: Mapping[str, Any]) -> CheckRequest:
        """A request with the session's fields, wherever it has none of its own."""
        shared = dict(self.request_fields)
        system_prompt = shared.pop("system_prompt", None)
        request = parse_request(shared | dict(fields))
        if not request.has_system_prompt:
            request.system_prompt = system_prompt or None
        return request


@contextmanager
def queue(
    local: bool, *, answered: bool = False, methods: Sequence[str] | None = None, **named: Any
) -> Iterator[Session]:
    """Open a queue. `named` are the models that the command line asks for, by request field.

    `answered` says that no request calls the target or the paraphraser, which then need no key.
    """
    _reject_unnamed_functions(named)
    settings = Settings.load(methods=list(methods) if methods else None, **named)
    given = settings.model_fields_set - named.keys()
    asked = named | ({"methods": settings.methods} if settings.methods else {})
    if local:
        given -= {"target_model", "paraphrase_model", "judge_model", "verifier_models"}
        given |= {"target_model"} - named.keys() if "local_model" in given else set()
        settings = settings.keyless()
        if any(getattr(settings, field) != wanted for field, wanted in named.items()):
            raise SettingsError("--local takes only local:, facts and nli as models.")
    with Client(settings=settings) as client:
        if settings.redis_url or _up_will_do(client, local):
            _await_worker(client)
            profile = client.fleet.profile(max_age=0)
            for warning in not_followed(settings, given, profile) if profile else ():
                click.echo(f"pas2: {plain(warning)}", err=True)
            fields = _local_fields(profile, settings) if local else {}
            yield Session(client, settings, fields | carried(settings, profile) | asked)
            return

    with _own_queue(settings, answered) as client:
        fields = (_fields(settings.models) if local else {}) | asked
        yield Session(client, settings, fields, private=True)


def _own_queue(settings: Settings, answered: bool) -> AbstractContextManager[Client]:
    """A Redis and a worker that need only the keys and the models that this command uses."""
    settings = settings.model_copy(update={"judge_only": settings.judge_only or answered})
    settings.require(settings.needed_models)
    binary = redis_server.find_server(settings.cache_dir)
    # Grounding needs no target at start-up, but a request with no answer will ask it.
    models = [*settings.needed_models, *(() if answered else [settings.target_model])]
    fetch_models(settings, models)
    if any(provider_of(model) == "local" for model in models):
        click.echo("Starting Redis and a worker, and loading the model.", err=True)
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    return private_stack(settings, binary)


def _reject_unnamed_functions(named: Mapping[str, Any]) -> None:
    """Reject a `python:` model that came from a file, such as --request, and was not typed."""
    context = click.get_current_context(silent=True)
    typed = {
        text for value in (context.params.values() if context else ()) for text in _texts(value)
    }
    from_files = {
        field: [model for model in _texts(models) if model not in typed]
        for field, models in named.items()
    }
    Settings.load().refuse_functions(from_files)


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [text for text in values if isinstance(text, str)]


def _is_free(models: Models) -> bool:
    called = map(provider_of, filter(needs_model, models.every()))
    return set(called) <= {"local", "app", "python"}


def _up_will_do(client: Client, local: bool) -> bool:
    if not redis_server.answers(client.link):
        return False
    profile = client.fleet.profile()
    return not local or (profile is not None and _is_free(profile.models))


def _local_fields(profile: Profile | None, settings: Settings) -> dict[str, Any]:
    """The workers' models if they cost nothing, but never in place of the user's application."""
    if profile is None or not _is_free(profile.models):
        return _fields(settings.models)
    own = {"target_model": settings.target_model}
    return _fields(profile.models) | (own if settings.is_application(settings.target_model) else {})


def _fields(models: Models) -> dict[str, Any]:
    return {
        "target_model": models.target,
        "paraphrase_model": models.paraphrase,
        "judge_model": models.judge,
        "verifier_models": models.verifiers,
    }


def _await_worker(client: Client) -> None:
    give_up = time.monotonic() + _WORKER_SECONDS
    while "ready" not in (states := {worker.state for worker in client.fleet.workers()}):
        if "starting" in states:
            give_up = time.monotonic() + _WORKER_SECONDS
        if time.monotonic() > give_up:
            raise SettingsError(
                f"No worker is running on the Redis at {client.link.where}: start `pas2 worker`."
            )
        time.sleep(0.1)
    # A first worker publishes the fleet's profile just after it has said that it is ready.
    while client.fleet.profile(max_age=0) is None and time.monotonic() < give_up:
        time.sleep(0.05)
