"""A connection pool that tells a busy process from a Redis that is away."""

from typing import Any

from redis import BlockingConnectionPool
from redis.exceptions import ConnectionError


class Pool(BlockingConnectionPool):
    """Its `timeout` counts only while Redis answers nobody.

    redis-py's pool is not first come, first served. Among hundreds of threads, some would time out
    in line for a connection, and report a healthy Redis as unreachable.
    """

    _answers = 0

    def get_connection(self, *arguments: Any, **options: Any) -> Any:
        while True:
            before = self._answers
            try:
                return super().get_connection(*arguments, **options)
            except ConnectionError as error:
                if self._answers == before or "No connection available" not in str(error):
                    raise

    def release(self, connection: Any) -> None:
        self._answers += connection.is_connected  # One that failed has been disconnected.
        super().release(connection)  # type: ignore[no-untyped-call]
