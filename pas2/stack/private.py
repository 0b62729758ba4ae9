"""Runs a Redis and a worker for the length of one command."""

import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from pas2.client import Client
from pas2_core.errors import SettingsError
from pas2_core.settings import Settings

from . import redis_server, services


@contextmanager
def private_stack(settings: Settings, binary: str) -> Iterator[Client]:
    """Yields once the worker is ready. If the worker dies later, it is started again."""
    # A socket's path is limited to about 100 bytes.
    short = len(tempfile.gettempdir().encode()) < 70
    folder = Path(tempfile.mkdtemp(prefix="pas2-", dir=None if short else "/tmp"))
    url = f"unix://{quote(str(folder / 'redis.sock'))}"
    redis = redis_server.server(binary, folder, folder / "redis.sock", durable=False)
    worker = services.worker(settings, url, folder / "worker.log")
    finished = threading.Event()

    def supervise() -> None:
        while not finished.wait(0.5):
            with suppress(SettingsError):
                redis.revive()
                worker.revive()

    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        stack.callback(redis.kill)
        stack.callback(worker.kill)
        client = stack.enter_context(Client(url, settings=settings))
        redis_server.start(redis, client.link)
        worker.start()
        # A worker publishes the fleet's profile just after it has said that it is ready.
        while client.fleet.profile(max_age=0) is None:
            if not worker.alive:
                raise worker.failure()
            time.sleep(0.05)
        supervisor = threading.Thread(target=supervise, daemon=True)
        supervisor.start()
        stack.callback(supervisor.join)
        stack.callback(finished.set)
        yield client
