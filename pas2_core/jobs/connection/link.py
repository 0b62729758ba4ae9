"""Runs commands and the scripts in `lua/` on Redis, and turns its errors into PAS2's."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import redis
from redis import exceptions

from pas2_core.errors import BacklogFull, Unavailable

from ..scripts import Script, ScriptError, Word, load_script
from .address import Address
from .address import configured_url as configured_url
from .address import own_socket as own_socket
from .pool import Pool, UnsuitableServer
from .sentinels import NoPrimary

log = logging.getLogger(__name__)

T = TypeVar("T")

_AWAY = exceptions.ConnectionError | exceptions.TimeoutError | exceptions.InvalidResponse
#: Phrases of the errors with which a running Redis rejects a command, in a script too.
_NOT_NOW = ("LOADING", "BUSY", "MISCONF", "NOREPLICAS", "OOM ")
_NOT_PRIMARY = ("MASTERDOWN", "READONLY")
_NOT_ALLOWED = ("NOPERM", "ACL ", "can't run this", "can't access")
#: A wait for Redis is logged after this long, and then this often.
_LONG_WAIT, _LOG_EVERY = 5.0, 60.0


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


class Link:
    """A bounded pool of connections. Safe across threads and forks.

    Nothing here blocks on the server, so a few connections serve any number of threads.
    """

    def __init__(self, url: str, prefix: str, connections: int = 8, timeout: float = 1.2) -> None:
        self.address = Address.parse(url)
        self.prefix = f"{prefix}:"
        self.where = str(self.address)
        self.pool = Pool(self.address, connections, timeout)
        self._redis: Any = redis.Redis(connection_pool=self.pool)

    def key(self, *parts: object) -> str:
        return self.prefix + ":".join(map(str, parts))

    @contextmanager
    def redis(self) -> Iterator[Any]:
        """redis-py's client, with its errors turned into ours."""
        try:
            yield self._redis
        except exceptions.RedisError as error:
            raise self._translated(error) from error

    def run(self, name: str, /, *rest: Word, **arguments: Word) -> Any:
        """Run `lua/NAME.lua`, as ../scripts.py describes. Every script may safely run twice."""
        script = load_script(name)
        words = script.words(self.prefix, arguments, rest)
        try:
            try:
                return self._evaluate(script, words)
            except exceptions.ConnectionError:  # A connection may die unseen while it is idle.
                self.pool.disconnect()
                return self._evaluate(script, words)
        except exceptions.RedisError as error:
            if _is_a_bug(error):
                raise ScriptError(f"The script {name}.lua failed: {_one_line(error)}") from error
            raise self._translated(error) from error

    def _evaluate(self, script: Script, words: list[Word]) -> Any:
        try:
            return self.pool.execute("EVALSHA", script.digest, *words)
        except exceptions.NoScriptError:
            return self.pool.execute("EVAL", script.source, *words)

    def _translated(self, error: exceptions.RedisError) -> Exception:
        if isinstance(error, exceptions.OutOfMemoryError) or "OOM command" in str(error):
            return BacklogFull("Redis is full: run `pas2 jobs free`, or raise its maxmemory.")
        if isinstance(error, _AWAY | exceptions.ReadOnlyError) or _says(error, _NOT_PRIMARY):
            self.pool.disconnect()  # After a failover, new connections find the new primary.
        return Unavailable(f"Redis at {self.where} {_trouble(error)}.")

    def close(self) -> None:
        self.pool.disconnect()


def _trouble(error: exceptions.RedisError) -> str:
    """What is wrong with Redis, and what to do."""
    if isinstance(error, UnsuitableServer):
        return str(error)
    if isinstance(error, NoPrimary):
        return f"cannot be reached, since {error}"
    if isinstance(error, exceptions.AuthenticationError):
        return "refused the login: check PAS2_REDIS_URL"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return (
            "has a certificate that is not trusted: check its host name, "
            "or add ?ssl_ca_certs=FILE to PAS2_REDIS_URL"
        )
    if isinstance(error, exceptions.BusyLoadingError):
        return "is still loading its data"
    if isinstance(error, _AWAY):
        return "cannot be reached: check PAS2_REDIS_URL, or run `pas2 up`"
    if "MISCONF" in str(error):
        return (
            "cannot write to its disk, and refuses all work until it can: "
            f"free some space there ({_one_line(error)})"
        )
    if isinstance(error, exceptions.NoPermissionError) or _says(error, _NOT_ALLOWED):
        return f"refused a command to this user: run `pas2 doctor` ({_one_line(error)})"
    return f"refused a command: {_one_line(error)}"


def _says(error: Exception, phrases: tuple[str, ...]) -> bool:
    return any(phrase in str(error) for phrase in phrases)


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:160]


def _is_a_bug(error: exceptions.RedisError) -> bool:
    """Whether a script itself failed. redis-py has a class for most of Redis's rejections."""
    rejections = _NOT_NOW + _NOT_PRIMARY + _NOT_ALLOWED
    return type(error) is exceptions.ResponseError and not _says(error, rejections)


def patiently(action: Callable[[], T]) -> T:
    """Repeat `action` for as long as Redis is away or full."""
    pause, started, log_after = 0.05, time.monotonic(), _LONG_WAIT
    while True:
        try:
            return action()
        except (Unavailable, BacklogFull) as error:
            if (waited := time.monotonic() - started) >= log_after:
                log.warning("Still waiting for Redis after %.0f s. %s", waited, error)
                log_after = waited + _LOG_EVERY
            time.sleep(pause)
            pause = min(pause * 2, 1.0)
