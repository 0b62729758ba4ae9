"""A Redis, a simulated provider in its own process, and a folder, for one measurement."""

import os
import platform
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import psutil

from tests.support.simulator import provider_env
from tests.support.stack import ROOT, Process, RedisServer, Stack, wait_until


@contextmanager
def rig(*simulator_options):
    """Yields a `Stack` with `.redis`, `.provider_url`, and `.calls()` for the provider's counts."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        command = [sys.executable, "-m", "tests.support.simulator", *map(str, simulator_options)]
        simulator = Process(command, os.environ, folder, cwd=ROOT)
        cleanup.callback(simulator.kill)
        url = wait_until(lambda: simulator.output.strip())
        server = RedisServer(folder / "redis").start()
        cleanup.callback(server.kill)
        stack = Stack(folder / "work", server.url, provider_env(url))
        cleanup.callback(stack.close)
        http = cleanup.enter_context(httpx2.Client(trust_env=False, timeout=60))
        stack.redis, stack.provider_url = server, url
        stack.calls = lambda: http.get(f"{url}/stats").json()
        yield stack


def cpu_seconds(pid):
    return sum(psutil.Process(pid).cpu_times()[:2])


def rss_mb(pid):
    return psutil.Process(pid).memory_info().rss / 1e6


def machine():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    return f"{os.cpu_count()} cores of {processor}, Python {platform.python_version()}"
