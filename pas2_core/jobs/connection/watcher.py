"""Delivers Redis channels' messages to listeners, over one connection for each process."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakSet

from redis.exceptions import NoPermissionError, RedisError

from .link import Link

log = logging.getLogger(__name__)

#: A listener takes the message, or `AGAIN`. It runs on the watcher's thread, so it must not block.
Listener = Callable[[bytes], object]
#: Sent when a subscription starts or resumes: something may have been missed.
AGAIN = b"again"
#: A message is only a hint, so whoever waits also reads Redis this often.
LOOK_EVERY = 5.0
#: How often listeners are sent `AGAIN` if this Redis user may not subscribe.
_LOOK_EVERY_UNSUBSCRIBED = 0.5
#: While the thread waits for messages, a new subscription is delayed by this much at most.
_READ_SECONDS = 0.02
_PING_EVERY = 5.0
_RECONNECT_AFTER = 0.25
#: How long the connection and the thread are kept while nobody waits.
_IDLE_SECONDS = 30.0

_watchers: "WeakSet[Watcher]" = WeakSet()


class Watcher:
    """Does all its reads and writes on one thread, since threads cannot share a TLS socket."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._has_warned = False
        self._reset()
        _watchers.add(self)

    def _reset(self) -> None:
        # The garbage collector may end an abandoned `watch` on a thread that holds the lock, so
        # the lock is re-entrant.
        self._lock = threading.Condition(threading.RLock())
        self._running = self._closing = False
        self._listeners: dict[bytes, list[Listener]] = {}
        #: The channels that have gained their first listener, or lost their last.
        self._changed: set[bytes] = set()

    @contextmanager
    def watch(self, channel: str, listener: Listener) -> Iterator[None]:
        name = channel.encode()
        with self._lock:
            self._closing = False
            shared = name in self._listeners
            self._listeners.setdefault(name, []).append(listener)
            if not shared:
                self._note_change(name)
        try:
            if shared:  # Subscribing again would send `AGAIN` to the other listeners too.
                listener(AGAIN)
            yield
        finally:
            with self._lock:
                if listener in self._listeners.get(name, ()):
                    self._listeners[name].remove(listener)
                    if not self._listeners[name]:
                        del self._listeners[name]
                        self._note_change(name)

    def close(self) -> None:
        """Drop the connection as soon as nobody waits."""
        with self._lock:
            self._closing = True
            self._lock.notify()

    def _note_change(self, name: bytes) -> None:
        if not self._running:
            threading.Thread(target=self._run, name="pas2-watch", daemon=True).start()
            self._running = True
        self._changed.add(name)
        self._lock.notify()

    def _run(self) -> None:
        while True:
            connection = self._link.pool.separate_connection()
            try:
                self._serve(connection)
            except NoPermissionError:
                self._prompt_by_the_clock()
            except (RedisError, OSError):
                time.sleep(_RECONNECT_AFTER)
            finally:
                connection.disconnect()
            with self._lock:
                if not self._listeners:
                    self._running = False
                    return

    def _serve(self, connection: Any) -> None:
        """Subscribe and deliver messages, until nobody has listened for `_IDLE_SECONDS`."""
        connection.connect()
        with self._lock:
            self._changed = set(self._listeners)
        last_heard = time.monotonic()
        while self._is_needed():
            with self._lock:
                changed, self._changed = self._changed, set()
                wanted = changed & self._listeners.keys()
            if wanted:
                connection.send_command("SUBSCRIBE", *wanted)
            if changed - wanted:
                connection.send_command("UNSUBSCRIBE", *changed - wanted)
            if time.monotonic() - last_heard > _PING_EVERY:
                connection.send_command("PING")  # Finds a connection that died silently.
            elif not connection.can_read(_READ_SECONDS if self._listeners else 0):
                continue
            self._deliver(*connection.read_response())
            last_heard = time.monotonic()

    def _is_needed(self) -> bool:
        with self._lock:
            self._lock.wait_for(
                lambda: self._listeners or self._changed or self._closing, _IDLE_SECONDS
            )
            return bool(self._listeners or self._changed)

    def _deliver(self, kind: bytes, channel: bytes = b"", message: Any = None, *_: Any) -> None:
        if kind in (b"message", b"subscribe"):
            with self._lock:
                listeners = list(self._listeners.get(channel, ()))
            for listener in listeners:
                listener(message if kind == b"message" else AGAIN)

    def _prompt_by_the_clock(self) -> None:
        """Send listeners `AGAIN` at intervals, until it is time to try subscribing again."""
        if not self._has_warned:
            self._has_warned = True
            log.warning(
                "This Redis user may not subscribe, so PAS2 polls, which is slower. "
                "`pas2 doctor` says what its ACL lacks."
            )
        until = time.monotonic() + _IDLE_SECONDS
        while self._listeners and time.monotonic() < until:
            with self._lock:
                listeners = [one for some in list(self._listeners.values()) for one in some]
            for listener in listeners:
                listener(AGAIN)
            time.sleep(_LOOK_EVERY_UNSUBSCRIBED)


def _after_fork() -> None:
    for watcher in _watchers:
        watcher._reset()


if hasattr(os, "register_at_fork"):  # A client may run on Windows.
    os.register_at_fork(after_in_child=_after_fork)
