"""What a backend pays to submit one check to a Redis on this machine.

    python3 run.py benchmark submit [--count 5000]

A worker runs once, to publish its limits as in production, and is stopped so that it takes no CPU
from the producer. Redis is on loopback TCP with its append-only file on. Submits go one after
another. A bare PING on the same kind of connection shows how much of each figure is the round trip.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from pas2 import AsyncClient
from tests.support.serving import serve
from tests.support.simulator import provider_env
from tests.support.stack import RedisServer, Stack

QUESTION = "Who won the 1931 Nobel Prize in Literature?"
OWN_ANSWER = {"response": "Karlfeldt.", "context": "A passage. " * 400, "metadata": {"message": 7}}
WARM_UP = 100


def timed(action: Callable[[], object], count: int) -> list[float]:
    seconds = []
    for _ in range(WARM_UP + count):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return seconds[WARM_UP:]


async def timed_async(client: AsyncClient, count: int) -> list[float]:
    seconds = []
    async with client:
        for _ in range(WARM_UP + count):
            start = time.perf_counter()
            await client.submit(QUESTION)
            seconds.append(time.perf_counter() - start)
    return seconds[WARM_UP:]


def show(name: str, seconds: list[float]) -> None:
    median, p99 = statistics.median(seconds), statistics.quantiles(seconds, n=100)[-1]
    print(f"{name:42}{median * 1000:8.2f} ms{p99 * 1000:8.2f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=5000)
    count = parser.parse_args().count
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        redis = RedisServer(Path(folder, "redis")).start()
        cleanup.callback(redis.kill)
        # No job runs, so nothing calls this address.
        stack = Stack(Path(folder, "work"), redis.url, provider_env("http://127.0.0.1:9"))
        cleanup.callback(stack.close)
        stack.worker().kill()
        client, api = stack.client(), serve(stack)
        asynchronous = AsyncClient(redis.url, settings=stack.settings())

        def post() -> None:
            api.post("/v1/checks", json={"query": QUESTION}).raise_for_status()

        print(f"{f'{count:,} of each':42}{'median':>11}{'p99':>11}")
        show("PING", timed(redis.client.ping, count))
        show("Client.submit", timed(lambda: client.submit(QUESTION), count))
        with_context = timed(lambda: client.submit(QUESTION, **OWN_ANSWER), count)
        show("Client.submit, with 4 KB of context", with_context)
        show("AsyncClient.submit", asyncio.run(timed_async(asynchronous, count)))
        show("POST /v1/checks, with the client's cost", timed(post, count))


if __name__ == "__main__":
    main()
