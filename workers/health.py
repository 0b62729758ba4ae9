"""Pauses a model that fails for everybody, and resumes it when a probe gets through.

A probe is a harmless question. It holds no user's text, so its error may be shown to anyone.
"""

import logging
import threading
import time
from collections import defaultdict
from contextlib import suppress

from pas2_core.errors import BacklogFull, ProviderError, Unavailable
from pas2_core.jobs.fleet import Fleet, Pause
from pas2_core.models import Notice
from pas2_core.models.calls import Gate
from pas2_core.providers.registry import Providers
from pas2_core.providers.retry import OpenGate
from pas2_core.settings import Settings

log = logging.getLogger(__name__)

#: Probes come this often at first, and at least this often in a long outage.
_FIRST_PROBE, _SLOWEST_PROBE = 2.0, 15.0
#: The timeout of the probe that decides on a pause, and of interactive calls during one. Probes for
#: resuming get the whole of PAS2_CALL_TIMEOUT, so that a model that is only slow passes.
SHORT_TIMEOUT = 30.0
#: How many different jobs must fail alike, with no answer between, to cast doubt on the account.
_ALIKE = 3
#: A pause that no worker probes for this long is for a model that is no longer offered.
_ABANDONED = 900.0


def may_be_general(error: ProviderError) -> bool:
    """Whether the next question might fail in the same way."""
    return error.transient or error.code in error.ACCOUNT or error.code == "forbidden"


class _NoWaiting(OpenGate):
    """A gate that does not wait after a 429, for a probe that is there to detect 429s."""

    def wait(self, seconds: float, *, throttled: bool) -> None:
        super().wait(0 if throttled else seconds, throttled=throttled)


class Health:
    def __init__(self, settings: Settings, fleet: Fleet, providers: Providers) -> None:
        self._settings = settings
        self._fleet = fleet
        self._providers = providers
        #: The fleet's pauses by `Pause.what`, as of the last heartbeat or this worker's own change.
        self.pauses: dict[str, Pause] = {}
        self._examining: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._last_well: dict[str, float] = {}
        #: By model and role: the code and status of its last failure, and the jobs that had it.
        self._failures: dict[tuple[str, str], tuple[tuple[str, int | None], set[str]]] = {}

    def pause_of(self, model: str) -> Pause | None:
        return self.pauses.get(f"model:{model}")

    def pause(self, model: str, cause: Notice, since: float | None = None) -> None:
        if since is None and self.pause_of(model):
            return
        with suppress(Unavailable, BacklogFull):
            found = self._fleet.pause(f"model:{model}", cause.code, cause.message, since)
            self.pauses[found.what] = found
            if since is None:
                log.warning("Bulk work for %s is paused. %s", model, cause.message)

    def note_answer(self, model: str, role: str) -> None:
        self._failures.pop((model, role), None)

    def keeps_failing(self, model: str, role: str, job_id: str, error: ProviderError) -> bool:
        """Note a failure that names no cause. Returns whether other jobs have just had it too."""
        if error.code not in error.UNEXPLAINED:
            return False
        kind = (error.code, error.status)
        last_kind, jobs = self._failures.setdefault((model, role), (kind, set()))
        if last_kind != kind:
            _, jobs = self._failures[model, role] = (kind, set())
        if len(jobs) < _ALIKE:
            jobs.add(job_id)
        return len(jobs) >= _ALIKE

    def examine(self, model: str, gate: Gate | None, *, suspected: str | None = None) -> bool:
        """Whether the model answers a probe. If not, it is paused.

        A 429 or a bare 400 counts against the model only if that is the `suspected` code.
        """
        asked = time.monotonic()
        with self._examining[model]:
            if self.pause_of(model):
                return False
            if self._last_well.get(model, 0) > asked:
                return True
            if error := self._probe(model, gate, 2, SHORT_TIMEOUT, suspected):
                self.pause(model, Notice.of(error))
                return False
            self._last_well[model] = time.monotonic()
            return True

    def examine_later(self, model: str, *, suspected: str | None = None) -> None:
        recently_well = time.monotonic() - self._last_well.get(model, -_FIRST_PROBE) < _FIRST_PROBE
        if not (self.pause_of(model) or self._examining[model].locked() or recently_well):
            threading.Thread(
                target=self.examine,
                args=[model, None],
                kwargs={"suspected": suspected},
                daemon=True,
            ).start()

    def probe_pauses(self, offered_by_fleet: set[str] | None) -> None:
        """Called every second. One worker of the fleet probes each paused model.

        `offered_by_fleet` is None while some worker has not said what it offers.
        """
        for what, found in list(self.pauses.items()):
            kind, _, model = what.partition(":")
            if kind != "model":
                continue
            every = min(max((time.time() - found.since) / 4, _FIRST_PROBE), _SLOWEST_PROBE)
            if model in self._settings.offered_models:
                if self._fleet.my_turn(f"probe:{model}", every):
                    threading.Thread(target=self._reprobe, args=[model, found], daemon=True).start()
            elif time.time() - found.checked > _ABANDONED or (
                offered_by_fleet is not None and model not in offered_by_fleet
            ):
                self._fleet.resume(what)

    def _reprobe(self, model: str, pause: Pause) -> None:
        if error := self._probe(model, None, 1, None, pause.code):
            if self.pause_of(model):
                self.pause(model, Notice.of(error), pause.since)
            return
        self.pauses.pop(pause.what, None)
        self._last_well[model] = time.monotonic()
        with suppress(Unavailable):
            if self._fleet.resume(pause.what):
                log.info("%s answers again, so its bulk work resumes", model)

    def _probe(
        self,
        model: str,
        gate: Gate | None,
        attempts: int,
        timeout: float | None,
        suspected: str | None,
    ) -> ProviderError | None:
        try:
            self._providers.probe(model, gate or _NoWaiting(), attempts, timeout)
        except ProviderError as error:
            if error.code == suspected or (may_be_general(error) and error.code != "rate_limited"):
                return error
        return None
