"""Changes to kombu's Redis transport, each with the fault that it avoids."""

import json
import logging
import time
from fnmatch import fnmatchcase
from functools import cached_property
from queue import Empty
from typing import Any, ClassVar
from urllib.parse import quote

from celery.worker import state
from kombu.transport import redis as transport
from redis.exceptions import NoPermissionError

from pas2_core.jobs.connection.address import Address
from pas2_core.jobs.connection.sentinels import Sentinels

from .broker import Pool

log = logging.getLogger(__name__)

_MESSAGES_AT_ONCE = 16
#: The routing keys under which our workers publish events. Those of tasks go in batches.
_EVENT_KEYS = ("task.multi", "worker.heartbeat", "worker.offline", "worker.online")


def kombu_url(address: Address) -> str:
    """The address as a kombu URL. It leaves out TLS, which kombu takes as an option."""
    user, password = (quote(address.login.get(n, ""), safe="") for n in ("username", "password"))
    login = f"{user}:{password}@" if user or password else ""
    if address.path:
        return f"redis+socket://{login}{quote(address.path)}?virtual_host={address.database}"
    scheme = "sentinel" if address.service else "redis"
    return f"{scheme}://{login}{address.places[0]}/{address.database}"


class Channel(transport.Channel):  # type: ignore[misc]
    """Takes messages without acknowledgements: the job's record says what was lost.

    kombu would keep each message until its ack, and put it back when the channel closes. After a
    Redis restart that step raises an AttributeError, and the worker exits.
    """

    do_restore = False
    #: When this process last asked Redis for messages, which it does every second or so.
    last_asked: ClassVar[float] = 0.0

    def basic_consume(self, queue: str, no_ack: bool, *args: Any, **kwargs: Any) -> Any:
        return super().basic_consume(queue, True, *args, **kwargs)

    def _brpop_start(self, timeout: float | None = None) -> None:
        """kombu takes one message a round trip, which a busy worker's main thread rarely gets.
        It also lets low priorities take every thread: here the last tenth is for interactive work.
        """
        steps, seconds = self.priority_steps, self.brpop_timeout if timeout is None else timeout
        count = Pool.threads - Pool.threads // 10 - len(state.reserved_requests)
        if count <= 0:
            steps, seconds, count = steps[: len(steps) // 2], 0.05, 1
        keys = [self._q_for_pri(queue, step) for step in steps for queue in self.active_queues]
        self._in_poll, self._brpop_sent_at = self.client.connection, time.monotonic()
        Channel.last_asked = self._brpop_sent_at
        self._in_poll.send_command(
            *("BLMPOP", seconds, len(keys)),
            *(self.global_keyprefix + key for key in keys),
            *("RIGHT", "COUNT", min(count, _MESSAGES_AT_ONCE)),
        )

    def _brpop_read(self, **_: Any) -> bool:
        try:
            reply = self.client.connection.read_response()
        finally:
            self._in_poll = None
        if not reply:
            raise Empty
        queue = reply[0].decode().removeprefix(self.global_keyprefix).partition(self.sep)[0]
        for message in reply[1]:
            self.connection._deliver(json.loads(message), queue)
        return True

    @cached_property
    def subclient(self) -> Any:
        """kombu subscribes by pattern. An ACL rejects every pattern that it does not list letter
        for letter, whatever its wildcards cover, so channels are subscribed to by name."""
        subscriber = super().subclient
        subscriber.psubscribe, subscriber.punsubscribe = (
            subscriber.subscribe,
            subscriber.unsubscribe,
        )
        return subscriber

    def _get_subscribe_topics(self, queue: str) -> list[str]:
        exchange, pattern = self._fanout_queues[queue]
        keys = [key for key in _EVENT_KEYS if fnmatchcase(key, pattern)] or [pattern]
        return [self._get_publish_topic(exchange, key) for key in keys]

    def _receive_one(self, subscriber: Any) -> Any:
        """Ignore a subscription that the ACL forbids, or Celery restarts its consumer for ever."""
        try:
            return super()._receive_one(subscriber)
        except NoPermissionError as error:
            log.debug("Celery's control and event channels are off: %s", error)
            return None


class SentinelChannel(Channel, transport.SentinelChannel):  # type: ignore[misc]
    """Finds the primary through `Sentinels`, because kombu tries only one login."""

    sentinels: ClassVar[Sentinels]

    def _sentinel_managed_pool(self, asynchronous: bool = False) -> Any:
        options = self._connparams(asynchronous)
        del options["host"], options["port"]
        return self.sentinels.pool(**options)


def install(address: Address) -> None:
    transport.Transport.Channel = Channel
    if address.service:
        SentinelChannel.sentinels = Sentinels(address)
        transport.SentinelTransport.Channel = SentinelChannel
