"""A bounded pool of connections to the server at an `Address`, made for hundreds of threads."""

import os
from collections import deque
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from .address import Address
from .sentinels import Sentinels

_OLDEST_VERSION = 7


class UnsuitableServer(redis.ConnectionError):
    """The server answers, but could never run a job. The message says why, and what to do."""


class Pool(redis.ConnectionPool):
    """A thread waits for a free connection for as long as Redis answers the other threads.

    redis-py's blocking pool has a fixed limit on that wait, so a busy process would take itself
    for a Redis that is away. Its locks and its checks also cost more than a round trip does.
    """

    def __init__(self, address: Address, size: int, timeout: float) -> None:
        self._size, self._patience, self._answers = size, timeout / 2, 0
        options: dict[str, Any] = {
            "db": address.database,
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            "retry": Retry(NoBackoff(), 0),
            "protocol": 2,
            "redis_connect_func": _greet,
            **address.login,
            **address.tls,
        }
        if address.service:
            theirs = Sentinels(address).pool(ssl=bool(address.tls), **options)
            options = {"connection_class": theirs.connection_class, **theirs.connection_kwargs}
        elif address.path:
            options |= {"connection_class": redis.UnixDomainSocketConnection, "path": address.path}
        else:
            kind = redis.SSLConnection if address.tls else redis.Connection
            [(host, port)] = address.hosts
            options |= {"connection_class": kind, "host": host, "port": port}
        super().__init__(**options)

    def reset(self) -> None:
        """Empty the pool. A forked child calls this too, and leaves its parent's sockets open."""
        self._idle: deque[Any] = deque()
        self._permits: SimpleQueue[None] = SimpleQueue()
        for _ in range(self._size):
            self._permits.put(None)
        super().reset()

    def execute(self, *words: str | bytes | int | float) -> Any:
        """One command's raw reply, without the client's own work around it."""
        connection = self._take()
        try:
            _connect(connection)
            connection.send_command(*words, check_health=False)
            return connection.read_response()
        except redis.ResponseError:
            raise
        except BaseException:
            connection.disconnect()  # The command's reply may still come.
            raise
        finally:
            self._give_back(connection)

    def get_connection(self, *_: Any, **__: Any) -> Any:
        """A live connection for redis-py's client, which does not retry if one died while idle."""
        connection = self._take()
        try:
            _close_unless_quiet(connection)
            _connect(connection)
        except BaseException:
            connection.disconnect()
            self._give_back(connection)
            raise
        return connection

    def release(self, connection: Any) -> None:
        _close_unless_quiet(connection)  # An interrupt may have left a reply unread.
        self._give_back(connection)

    def disconnect(self, inuse_connections: bool = False) -> None:
        """Close the idle connections. Those that other threads are using stay open."""
        with suppress(IndexError):
            while self.pid == os.getpid():
                self._idle.pop().disconnect()

    def separate_connection(self) -> Any:
        """A connection outside the pool, for a subscription."""
        return self.connection_class(**self.connection_kwargs)

    def _take(self) -> Any:
        if self.pid != os.getpid():
            self.reset()
        while True:
            answers_before = self._answers
            try:
                self._permits.get(timeout=self._patience)
                break
            except Empty:
                if self._answers == answers_before:
                    raise redis.TimeoutError("No connection is free") from None
        try:
            return self._idle.pop()
        except IndexError:
            return self.separate_connection()

    def _give_back(self, connection: Any) -> None:
        if connection.pid == self.pid:
            self._answers += _is_connected(connection)  # A failed connection is disconnected.
            self._idle.append(connection)
            self._permits.put(None)


def _is_connected(connection: Any) -> bool:
    """A backend may have an old redis-py, whose connections have no public way to tell."""
    try:
        return bool(connection.is_connected)
    except AttributeError:
        return connection._sock is not None


def _connect(connection: Any) -> None:
    """Connect explicitly: sending would use redis-py's default address, without asking Sentinel."""
    if not _is_connected(connection):
        connection.connect()


def _close_unless_quiet(connection: Any) -> None:
    """An idle connection with something to read has an old reply, or was closed by the server."""
    try:
        if _is_connected(connection) and connection.can_read():
            connection.disconnect()
    except (redis.RedisError, OSError):
        connection.disconnect()


def _greet(connection: Any) -> None:
    """Log in, and reject a server that would accept a job and never run it."""
    try:
        connection.on_connect()
    except redis.ResponseError as error:  # The database may be missing because this is a cluster.
        _require_one_server(connection)
        raise UnsuitableServer(f"refused the connection ({error}): check PAS2_REDIS_URL") from error
    _require_one_server(connection)


def _require_one_server(connection: Any) -> None:
    """Reject a cluster, a Sentinel or an old Redis. This uses HELLO, which no ACL can forbid."""
    connection.send_command("HELLO", 2, check_health=False)
    try:
        reply = connection.read_response()
    except redis.ResponseError:  # A proxy may not pass HELLO on.
        return
    server = dict(zip(reply[::2], reply[1::2], strict=True))
    version = server.get(b"version", b"").decode()
    major = version.partition(".")[0]
    if server.get(b"mode") == b"cluster":
        raise UnsuitableServer(
            "is a node of a cluster, where no job can run: use a Redis with cluster mode off"
        )
    if server.get(b"mode") == b"sentinel":
        raise UnsuitableServer("is a Sentinel: use redis+sentinel://HOST:PORT/SERVICE")
    if major.isdigit() and int(major) < _OLDEST_VERSION:
        raise UnsuitableServer(f"is version {version}: PAS2 needs Redis 7 or Valkey")
