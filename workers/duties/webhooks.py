"""Posts results to their `callback_url`, on threads of its own, so that no check waits."""

import base64
import logging
import random
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

import httpx2
from standardwebhooks import Webhook

from pas2_core.errors import SettingsError, Unavailable
from pas2_core.jobs.connection.watcher import Watcher
from pas2_core.jobs.webhooks import Delivery, Outbox, is_allowed
from pas2_core.providers.limits import retry_after
from pas2_core.providers.transport import status_client
from pas2_core.settings import Settings

from ..runtime import Runtime
from .base import Duty, repeat

log = logging.getLogger(__name__)

#: The shortest secret that Standard Webhooks allows.
_SECRET_BYTES = 24
_AT_ONCE = 64
#: The most deliveries at once to one receiver, so that a slow one cannot take every thread.
_PER_RECEIVER = 32
#: Deliveries that found their receiver busy come back at this many a second, however many wait.
_COMEBACK_RATE = 50
#: Seconds for a delivery's whole exchange, however slowly the receiver answers.
_TIMEOUT = 15.0
_LEASE = 45.0
#: A delivery that only another worker may make is put back for about this long.
_HAND_OVER = 0.3
#: Seconds before each retry: about a day in all.
_BACKOFF = (1, 5, 30, 120, 600, 1800, 3600, 7200, 14_400, 28_800, 28_800)


class Sender:
    """Posts signed messages, as Standard Webhooks describes them. Safe across threads."""

    def __init__(self, settings: Settings) -> None:
        self._signers = _signers(settings)
        self._http = status_client(_TIMEOUT)

    def post(self, url: str, message_id: str, body: bytes) -> tuple[str, float]:
        """Returns "delivered" or what went wrong, and the seconds that the receiver asks for."""
        now = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(
                each.sign(message_id, now, body.decode()) for each in self._signers
            ),
        }
        try:
            response = self._http.post(url, content=body, headers=headers)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return type(error).__name__, 0.0
        outcome = "delivered" if response.is_success else f"HTTP {response.status_code}"
        return outcome, min(retry_after(response.headers) or 0.0, _BACKOFF[-1])


def _signers(settings: Settings) -> list[Webhook]:
    """While a secret is being replaced, the old one and the new one both sign."""
    given = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
    with suppress(ValueError):
        secrets = [
            base64.b64decode(each.strip().removeprefix("whsec_") + "==")
            for each in given.split(",")
        ]
        if min(map(len, secrets)) >= _SECRET_BYTES:
            return list(map(Webhook, secrets))
    raise SettingsError(
        f"PAS2_WEBHOOK_SECRET: webhooks need whsec_ and {_SECRET_BYTES} or more random bytes in "
        'base64, such as "whsec_$(openssl rand -base64 32)"'
    )


class Webhooks(Duty):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._allowed = runtime.settings.webhook_allow
        self._outbox = Outbox(runtime.link)
        if self._allowed:
            self._sender = Sender(runtime.settings)
        self._look = threading.Event()
        self._lock = threading.Lock()
        self._busy: Counter[str] = Counter()
        self._last_comeback: dict[str, float] = {}

    def run(self) -> None:
        if not self._allowed:
            return
        with Watcher(self.runtime.link).watch(self._outbox.channel, lambda _: self._look.set()):
            repeat(self._take, until=self.runtime.draining, every=0.5, sooner=self._look)

    def _take(self) -> None:
        with self._lock:
            free = _AT_ONCE - self._busy.total()
        deliveries = self._outbox.claim(free, _LEASE) if free else []
        if deliveries:
            self._look.set()  # More may be due, for a receiver that is not busy.
        for delivery in deliveries:
            if not is_allowed(delivery.url, self._allowed):
                self._leave_to_others(delivery)
                continue
            receiver = urlsplit(delivery.url).netloc.lower()
            with self._lock:
                if room := self._busy[receiver] < _PER_RECEIVER:
                    self._busy[receiver] += 1
            if room:
                threading.Thread(target=self._send, args=[delivery, receiver], daemon=True).start()
            else:
                self._put_back(delivery, receiver)

    def _leave_to_others(self, delivery: Delivery) -> None:
        """Hand a delivery to a worker that allows its URL, or retry: one may be restarting."""
        if any(is_allowed(delivery.url, other.webhook_allow) for other in self.runtime.profiles):
            self._outbox.postpone(delivery, _HAND_OVER * random.uniform(0.5, 1.5))
        else:
            self._outbox.settle(delivery, "not allowed", _next_try(delivery))
            log.warning(
                "Webhook: no worker's PAS2_WEBHOOK_ALLOW has its address",
                extra={"job_id": delivery.job_id},
            )

    def _put_back(self, delivery: Delivery, receiver: str) -> None:
        now = time.monotonic()
        comeback = max(now + 1, self._last_comeback.get(receiver, 0) + 1 / _COMEBACK_RATE)
        self._last_comeback[receiver] = comeback
        self._outbox.postpone(delivery, comeback - now)

    def _send(self, delivery: Delivery, receiver: str) -> None:
        try:
            # A job that is retried ends twice, and its second result is a message of its own.
            message_id, again_in = f"{delivery.job_id}-{delivery.ended}", None
            outcome, asked = self._sender.post(delivery.url, message_id, delivery.result)
            if outcome != "delivered":
                again_in = None if outcome == "HTTP 410" else _next_try(delivery, asked)
                outcome = f"{'retrying' if again_in else 'given up'} after {outcome}"
                log.warning("Webhook: %s", outcome, extra={"job_id": delivery.job_id})
            with suppress(Unavailable):  # The lease then lapses, and the result is sent again.
                self._outbox.settle(delivery, outcome, again_in)
        finally:
            with self._lock:
                self._busy -= Counter([receiver])
            self._look.set()


def _next_try(delivery: Delivery, at_least: float = 0.0) -> float | None:
    """In how many seconds to try again, if at all."""
    if delivery.tries > len(_BACKOFF):
        return None
    return max(_BACKOFF[delivery.tries - 1] * random.uniform(0.8, 1.2), at_least)
