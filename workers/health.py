"""Pausing a model that fails for everybody, and resuming it when a probe gets through."""

import logging
import threading
import time
from collections import defaultdict
from contextlib import suppress

from pas2_core.errors import BacklogFull, ProviderError, Unavailable
from pas2_core.models import Message, Prompt
from pas2_core.models.calls import Gate

from .celery_app import settings
from .runtime import runtime

log = logging.getLogger(__name__)

_PROBE = Prompt("probe", [Message(role="user", content="Say OK.")], max_tokens=16)
#: Probes come this often at first, and at least this often in a long outage.
_FIRST_PROBE, _SLOWEST_PROBE = 2.0, 15.0
#: For the probe that decides on a pause, and for interactive calls during one. Probes for
#: resuming get the whole of PAS2_CALL_TIMEOUT, so that a model that is only slow passes.
SHORT_TIMEOUT = 30.0
#: A pause that no worker probes is for a model that is no longer offered.
_ABANDONED = 900.0

_examining: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_last_well: dict[str, float] = {}


def is_paused(model: str) -> bool:
    return f"model:{model}" in runtime.pulse.pauses


def may_be_general(error: ProviderError) -> bool:
    """Whether the next question might fail in the same way."""
    return error.transient or error.code in error.ACCOUNT or error.code == "forbidden"


def pause(model: str, error: ProviderError, since: float | None = None) -> None:
    if since is None and is_paused(model):
        return
    with suppress(Unavailable, BacklogFull):
        found = runtime.fleet.pause(f"model:{model}", error.code, error.message, since)
        runtime.pulse.pauses[found.what] = found
        if since is None:
            log.warning("Bulk work for %s is paused. %s", model, error.message)


def examine(model: str, gate: Gate | None) -> bool:
    """Whether the model answers a harmless question. If not, it is paused."""
    asked = time.monotonic()
    with _examining[model]:
        if is_paused(model):
            return False
        if _last_well.get(model, 0) > asked:
            return True
        if error := _probe(model, gate, 2, SHORT_TIMEOUT):
            pause(model, error)
            return False
        _last_well[model] = time.monotonic()
        return True


def examine_later(model: str) -> None:
    if not is_paused(model) and not _examining[model].locked():
        threading.Thread(target=examine, args=[model, None], daemon=True).start()


def probe_pauses() -> None:
    """Called every second. One worker of the fleet probes each paused model."""
    for what, found in list(runtime.pulse.pauses.items()):
        kind, _, model = what.partition(":")
        if kind != "model":
            continue
        every = min(max((time.time() - found.since) / 4, _FIRST_PROBE), _SLOWEST_PROBE)
        if model not in settings.offered_models:
            if time.time() - found.checked > _ABANDONED or len(runtime.pulse.workers) == 1:
                runtime.fleet.resume(what)
        elif runtime.fleet.my_turn(f"probe:{model}", every):
            threading.Thread(target=_reprobe, args=[model, found.since], daemon=True).start()


def _reprobe(model: str, since: float) -> None:
    if error := _probe(model, None, 1, None):
        if is_paused(model):
            pause(model, error, since)
        return
    runtime.pulse.pauses.pop(f"model:{model}", None)
    with suppress(Unavailable):
        if runtime.fleet.resume(f"model:{model}"):
            log.info("%s answers again, so its bulk work resumes", model)


def _probe(
    model: str, gate: Gate | None, attempts: int, timeout: float | None
) -> ProviderError | None:
    try:
        runtime.providers.chat(model, _PROBE, gate, attempts, timeout)
    except ProviderError as error:
        if may_be_general(error) and error.code != "rate_limited":
            return error
    return None
