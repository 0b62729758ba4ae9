"""Posts an alert when a tag's flagged rate is above its level, and again when it recovers."""

import logging
import time
from typing import TYPE_CHECKING

from pas2_core.errors import SettingsError

from ..runtime import Runtime
from .archive import Turns, open_history
from .base import Duty, repeat
from .webhooks import Sender

if TYPE_CHECKING:
    from pas2_core.history.alerts import Alerts

log = logging.getLogger(__name__)

_EVERY = 0.5
#: The rates are worked out this many times in a window, and at least once a minute.
_LOOKS_IN_WINDOW = 360
_LONGEST_LOOK_GAP = 60.0
#: The lease on an alert, in seconds. It is longer than a delivery can take.
_LEASE = 30.0
#: The wait between tries doubles up to this many seconds. `_MAX_TRIES` then last about a day.
_LONGEST_WAIT = 300
_MAX_TRIES = 300


class Alerting(Duty):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        settings = runtime.settings
        self._alerts: Alerts | None = None
        if not (settings.alert_url or settings.alert_above):
            return
        if not (settings.alert_url and settings.alert_above):
            raise SettingsError("Alerts need both PAS2_ALERT_URL and PAS2_ALERT_ABOVE.")
        if not (history := open_history(settings)):
            # `pas2 up` gives its own workers a database, and other workers read the same `.env`.
            log.warning("This worker sends no alerts, because it has no PAS2_DATABASE_URL.")
            return
        from pas2_core.history import alerts

        self._alerts = alerts.Alerts(history.database, settings.alert_above, settings.alert_window)
        self._url, self._sender = settings.alert_url, Sender(settings)
        self._duty_leases = Turns(runtime)
        self._look_gap = min(settings.alert_window / _LOOKS_IN_WINDOW, _LONGEST_LOOK_GAP)
        self._look_due = 0.0

    def run(self) -> None:
        if self._alerts:
            repeat(self._work, until=self.runtime.draining, every=_EVERY)

    def _work(self) -> None:
        assert self._alerts
        if not self._duty_leases.is_mine("alerts"):
            return
        if time.monotonic() >= self._look_due:
            self._look_due = time.monotonic() + self._look_gap
            self._alerts.look()
        while not self.runtime.draining.is_set() and (message := self._alerts.claim(_LEASE)):
            outcome, asked = self._sender.post(self._url, message.id, message.body.encode())
            again_in = None
            if outcome != "delivered":
                if outcome != "HTTP 410" and message.tries < _MAX_TRIES:
                    again_in = max(min(2 ** (message.tries - 1), _LONGEST_WAIT), asked)
                log.warning("Alert: %s after %s", "retrying" if again_in else "given up", outcome)
            self._alerts.settle(message, again_in)
