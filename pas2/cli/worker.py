"""`pas2 worker` and `pas2 flower`: run workers, or Flower, on a Redis that is already up."""

import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click

from pas2.client import Client
from pas2.stack import services
from pas2.stack.processes import Child, stop_all
from pas2_core import logs
from pas2_core.settings import Settings, provider_of

from .local import fetch_models, local_option

concurrency_option = click.option(
    "-c", "--concurrency", type=click.IntRange(1), help="Threads in each worker.  [default: 400]"
)


def worker_settings(local: bool, concurrency: int | None) -> Settings:
    """Load and check a worker's settings, and download the local models that they name."""
    settings = Settings.load(concurrency=concurrency)
    settings = settings.keyless() if local else settings
    settings.require(settings.offered_models)
    fetch_models(settings)
    return settings


def every_core(settings: Settings) -> int:
    """A worker for each core, or only one if it runs a model, which uses every core itself."""
    heavy = {"local", "nli"} & {
        provider_of(m) for m in [*settings.offered_models, settings.screen or ""]
    }
    return 1 if heavy else services.cores()


@contextmanager
def supervising(workers: Sequence[Child], others: Sequence[Child] = ()) -> Iterator[None]:
    """Start the children. After the body, keep them up until a signal, then drain the workers."""
    for name in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if name != signal.SIGHUP or signal.getsignal(name) != signal.SIG_IGN:  # Respect nohup.
            signal.signal(name, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            for child in workers:
                child.start()
            yield
            while True:
                time.sleep(0.25)
                for child in (*others, *workers):
                    child.revive()
        with suppress(OSError):  # The same Ctrl-C may have ended the reader of our output.
            click.echo("Stopping once the calls in flight end. Ctrl-C stops at once.", err=True)
        with suppress(KeyboardInterrupt):
            stop_all(workers)
    finally:
        for child in workers:
            child.kill()


@click.command()
@concurrency_option
@click.option(
    "-p",
    "--processes",
    type=click.IntRange(0),
    default=1,
    show_default=True,
    help="Worker processes. 0 means one for each core.",
)
@local_option
def worker(concurrency: int | None, processes: int, local: bool) -> None:
    """Run a worker on PAS2_REDIS_URL, or else on the Redis of `pas2 up`.

    SIGTERM or Ctrl-C drains it: calls in flight end, and other workers take the rest.
    """
    settings = worker_settings(local, concurrency)
    _require_redis(settings)
    if (count := processes or every_core(settings)) == 1:
        _become(services.worker_command(), services.worker_env(settings))
    logs.configure(settings)
    with supervising([services.worker(settings) for _ in range(count)]):
        pass


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=5555, show_default=True)
def flower(host: str, port: int) -> None:
    """Run Flower. On any address but loopback it needs PAS2_FLOWER_AUTH=user:password."""
    settings = Settings.load()
    env = services.flower_env(settings, host)
    _require_redis(settings)
    services.free_port(port, port, "--port")
    click.echo(f"Flower: http://{host}:{port}", err=True)
    _become(services.flower_command(host, port), env)


def _require_redis(settings: Settings) -> None:
    """Raise at once if Redis cannot be reached. One that goes away later is waited for."""
    with Client(settings=settings) as client:
        client.inspector.server()


def _become(command: list[str], env: dict[str, str]) -> None:
    os.execve(command[0], command, {**os.environ, **env})
