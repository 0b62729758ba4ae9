"""Holds the objects that the tasks and duties of one worker process share."""

import threading
from collections.abc import Callable
from functools import cached_property

from pas2_core.jobs.connection.link import Link
from pas2_core.jobs.counters import Counters
from pas2_core.jobs.fleet import Fleet, FleetState
from pas2_core.jobs.profile import Profile
from pas2_core.jobs.quota import Pacer
from pas2_core.jobs.steps import Lease, Steps
from pas2_core.models import CheckResult
from pas2_core.pipeline.judge import Judges
from pas2_core.providers.prices import price_of
from pas2_core.providers.registry import Providers
from pas2_core.settings import Quota, Settings, needs_model, provider_of

from .dispatch import Dispatcher
from .health import Health
from .streams import Streams
from .strikes import Strikes


class Runtime:
    """A worker's shared state. Cached properties are slow or can fail, so `prepare` builds them."""

    def __init__(self, settings: Settings, link: Link, dispatcher: Dispatcher) -> None:
        self.settings = settings
        self.link = link
        self.dispatcher = dispatcher
        self.fleet = Fleet(link, settings)
        self.steps = Steps(link, settings)
        self.providers = Providers(settings)
        self.health = Health(settings, self.fleet, self.providers)
        self.strikes = Strikes()
        self.streams = Streams(self.steps)
        self.counters = Counters()
        #: The steps that this process holds.
        self.leases: set[Lease] = set()
        #: The fleet as of the last heartbeat, and the profiles of the workers that take jobs.
        self.fleet_state = FleetState([], {}, 0)
        self.profiles: list[Profile] = []
        #: Each is called for every job that this worker ends with a result, and must not block.
        self.result_listeners: list[Callable[[CheckResult, Lease], None]] = []
        #: Held by the one bulk step at a time that may judge in Python code. More at once would
        #: only compete for the interpreter, and make every interactive step wait for all of them.
        self.bulk_judging = threading.Lock()
        #: Set when admission may have something to do.
        self.room_made = threading.Event()
        #: `draining` is set once the worker takes no more work, `stopped` once its last task ends.
        self.draining = threading.Event()
        self.stopped = threading.Event()

    @cached_property
    def judges(self) -> Judges:
        return Judges(self.settings)

    @cached_property
    def profile(self) -> Profile:
        settings = self.settings
        return Profile.of(settings, {m: price_of(m, settings) for m in settings.offered_models})

    @cached_property
    def pacers(self) -> dict[str, Pacer]:
        """The pacer of each offered chat model, by the model's name."""
        profile, lease = self.profile, max(self.settings.lease, 3)
        return {
            model: Pacer(
                self.link,
                model,
                own=profile.model_quotas.get(model, Quota()),
                shared=profile.quotas[provider_of(model)],
                lease=lease,
            )
            for model in filter(needs_model, profile.offered_models)
        }

    def prepare(self) -> None:
        """Raise now if the settings cannot work, before any job is taken."""
        settings = self.settings
        self.providers.warm(m for m in settings.models.every() if m in settings.needed_models)
        self.judges.warm(settings.judge_model)
        _ = self.pacers
