"""The outbox of results to post to a `callback_url`, and the test of which URLs are allowed."""

import json
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from .connection.link import Link, milliseconds


class Delivery(NamedTuple):
    job_id: str
    tries: int
    url: str
    result: bytes
    ended: int


def is_allowed(url: str, prefixes: Iterable[str]) -> bool:
    """Compares parsed parts, so that `https://a.example.evil` is not under `https://a.example`."""
    if not (url.isascii() and url.isprintable()) or " " in url or "\\" in url:
        return False
    try:
        wanted = urlsplit(url)
        path = unquote(unquote(wanted.path)).replace("\\", "/")
        if "@" in wanted.netloc or any(part.startswith("..") for part in path.split("/")):
            return False
        for prefix in map(urlsplit, prefixes):
            default = 443 if prefix.scheme == "https" else 80
            if (
                (wanted.scheme, wanted.hostname) == (prefix.scheme, prefix.hostname)
                and (default if wanted.port is None else wanted.port) == (prefix.port or default)
                and f"{wanted.path}/".startswith(f"{prefix.path.rstrip('/')}/")
            ):
                return True
    except ValueError:
        pass
    return False


class Outbox:
    def __init__(self, link: Link) -> None:
        self._link = link
        self.channel = link.key("webhooks")

    def size(self) -> int:
        with self._link.redis() as redis:
            return int(redis.zcard(self.channel))

    def claim(self, limit: int, lease: float) -> list[Delivery]:
        return [
            Delivery(
                job_id.decode(),
                tries,
                json.loads(request)["callback_url"],
                result,
                int(ended),
            )
            for job_id, tries, request, result, ended in self._link.run(
                "webhook_claim", limit=limit, lease=milliseconds(lease)
            )
        ]

    def postpone(self, delivery: Delivery, seconds: float) -> None:
        """Put a delivery back untried."""
        self.settle(delivery, "pending", seconds)

    def settle(self, delivery: Delivery, outcome: str, again_in: float | None) -> None:
        delay = "" if again_in is None else milliseconds(again_in)
        self._link.run(
            "webhook_settle",
            id=delivery.job_id,
            ended=delivery.ended,
            outcome=outcome,
            again_in=delay,
        )
