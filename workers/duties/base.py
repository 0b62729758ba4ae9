"""The base class of a worker's background duties, and the loop that most of them run."""

import logging
import threading
import time
from collections.abc import Callable

from pas2_core.errors import BacklogFull, PAS2Error, Unavailable

from ..runtime import Runtime

log = logging.getLogger(__name__)

#: A fault that lasts is logged this often.
_LOG_EVERY = 60.0


class Duty:
    def __init__(self, runtime: Runtime) -> None:
        """Runs at start-up, before any job is taken. A `SettingsError` stops the worker."""
        self.runtime = runtime

    def run(self) -> None:
        """Runs on a thread of its own, from when the worker is ready."""

    def stop(self) -> None:
        """Runs once the worker's last task has ended."""


def repeat(
    work: Callable[[], object],
    until: threading.Event,
    every: float,
    sooner: threading.Event | None = None,
) -> None:
    """Run `work` again and again, whatever it raises. Only the heartbeat logs Redis's outages."""
    logged = -_LOG_EVERY
    while not until.is_set():
        try:
            work()
        except (Unavailable, BacklogFull):
            pass
        except Exception as error:
            if time.monotonic() - logged >= _LOG_EVERY:
                logged = time.monotonic()
                cause = f" {error}" if isinstance(error, PAS2Error) else ""
                log.exception("%s failed.%s", work.__qualname__, cause)
        (sooner or until).wait(every)
        if sooner:
            sooner.clear()
