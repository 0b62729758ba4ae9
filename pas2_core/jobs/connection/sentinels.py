"""Asks Redis Sentinels where the primary is."""

from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from redis.sentinel import SentinelConnectionPool

from .address import Address

_SECONDS_TO_ANSWER = 1.0


class NoPrimary(redis.ConnectionError):
    """No Sentinel names a working primary. The message says why, and what to do."""


class Sentinels:
    """Stands in for redis-py's `Sentinel`, which can try only one login, and loses entries of its
    list when several threads reorder it at once."""

    def __init__(self, address: Address) -> None:
        self._address = address
        options: dict[str, Any] = {
            "socket_timeout": _SECONDS_TO_ANSWER,
            "socket_connect_timeout": _SECONDS_TO_ANSWER,
            "retry": Retry(NoBackoff(), 0),
            "protocol": 2,
            "ssl": bool(address.tls),
            **address.tls,
        }
        # Some Sentinels want no login and some the primary's, and each kind rejects the other's.
        logins: list[dict[str, Any]] = [address.sentinel_login]
        if address.login and not address.sentinel_login:
            logins.append(address.login)
        self._clients = [
            redis.Redis(host, port, **options | login)
            for host, port in address.hosts
            for login in logins
        ]
        self._last_to_answer = 0

    def pool(self, **options: Any) -> SentinelConnectionPool:
        """A pool whose connections ask for the primary each time that they connect."""
        return SentinelConnectionPool(self._address.service, self, **options)  # type: ignore[no-untyped-call]

    def discover_master(self, service: str) -> tuple[str, int]:
        """The primary's host and port. redis-py's connections call this method by name."""
        errors: list[redis.RedisError] = []
        first, count = self._last_to_answer, len(self._clients)
        failing_over = False
        for index in (number % count for number in range(first, first + count)):
            try:
                state: Any = self._clients[index].sentinel_master(service)
            except redis.RedisError as error:
                errors.append(error)
                continue
            if not (state["is_sdown"] or state["is_odown"]):
                self._last_to_answer = index
                return state["ip"], state["port"]
            failing_over = True
        if failing_over:
            raise NoPrimary("its primary is down, and the Sentinels have not yet chosen another")
        raise NoPrimary(_why_none_answered(errors, service))


def _why_none_answered(errors: list[redis.RedisError], service: str) -> str:
    said = " ".join(map(str, errors))
    if "No such master" in said:
        return f"the Sentinels know no service named {service}: check PAS2_REDIS_URL"
    if "unknown command" in said.lower():
        return "that is a Redis server and not a Sentinel: use redis:// in PAS2_REDIS_URL"
    if "CERTIFICATE_VERIFY_FAILED" in said:
        return "the Sentinels' certificate is not trusted: add ?ssl_ca_certs=FILE to PAS2_REDIS_URL"
    if any(isinstance(error, redis.AuthenticationError | redis.ResponseError) for error in errors):
        return "the Sentinels refused the login: add ?sentinel_password=... to PAS2_REDIS_URL"
    return "no Sentinel answers: check PAS2_REDIS_URL"
