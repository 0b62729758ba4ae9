"""`pas2 up`: runs Redis, workers, Flower and the HTTP API on this machine."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

import click
from filelock import FileLock, Timeout

from pas2.client import Client
from pas2.stack import redis_server, services
from pas2.stack.processes import Child, python_module
from pas2.stack.scrubbing import keep_scrubbed
from pas2_core import logs
from pas2_core.errors import SettingsError, Unavailable
from pas2_core.jobs.connection.link import configured_url, own_socket
from pas2_core.settings import Settings

from .local import local_option
from .worker import concurrency_option, every_core, supervising, worker_settings

_PORT = click.IntRange(0, 65535)
_NEEDS_EXTRA = 'off: it needs the "server" extra'


@click.command()
@local_option
@click.option("-w", "--workers", type=click.IntRange(1), help="[default: one for each core]")
@concurrency_option
@click.option("--port", type=_PORT, help="Of the HTTP API.  [default: 8000, or any that is free]")
@click.option("--flower-port", type=_PORT, help="[default: 5555, or any that is free]")
def up(
    local: bool,
    workers: int | None,
    concurrency: int | None,
    port: int | None,
    flower_port: int | None,
) -> None:
    """Run Redis, workers, Flower and the HTTP API on this machine, until Ctrl-C.

    Jobs and the history are kept in PAS2_DATA_DIR, and jobs go on after a restart. With
    PAS2_REDIS_URL or PAS2_DATABASE_URL, that Redis or database is used instead.
    """
    settings = worker_settings(local, concurrency)
    logs.configure(settings)
    url = configured_url(settings)
    env = services.worker_env(settings, url)
    with ExitStack() as stack:
        client = stack.enter_context(Client(url, settings=settings))
        redis = [] if settings.redis_url else [_start_redis(settings, client, stack)]
        before = len(client.fleet.workers())
        history_env, history_place = _prepare_history(settings)

        flower_port = services.free_port(flower_port, 5555, "--flower-port")
        flower_env = env | services.flower_env(settings, "127.0.0.1")
        flower = Child(
            "Flower", services.flower_command("127.0.0.1", flower_port), flower_env, grace=1
        )
        sites = {flower_port: flower}
        dashboard = None
        if find_spec("fastapi") and find_spec("uvicorn"):
            port = services.free_port(port, 8000, "--port")
            command = python_module("pas2", "serve", "--port", str(port))
            token = _dashboard_token(settings)
            api_env = env | history_env | {"PAS2_DASHBOARD_TOKEN": token}
            sites[port] = Child("HTTP API", command, api_env, grace=2)
            dashboard = f"http://127.0.0.1:{port}/#token={quote(token, safe='')}"
        for site in sites.values():
            stack.callback(site.start().kill)

        count = workers or every_core(settings)
        fleet = [services.worker(settings, url) for _ in range(count)]
        for worker in fleet:
            worker.env = {**worker.env, **history_env}

        def is_ready() -> bool:
            found = client.fleet.workers()
            starting = any(worker.state == "starting" for worker in found)
            enough = len(found) >= count + (before if settings.redis_url else 0)
            return enough and not starting and all(map(services.is_listening, sites))

        with supervising(fleet, [*redis, *sites.values()]):
            _await([*fleet, *sites.values()], is_ready)
            where = url if redis else client.link.where
            lines = {"Redis": where, "Workers": f"{count}, of {settings.concurrency} threads"}
            lines |= {site.name: f"http://127.0.0.1:{at}" for at, site in sites.items()}
            lines.setdefault("HTTP API", _NEEDS_EXTRA)
            lines |= {"History": history_place, "Dashboard": dashboard or _NEEDS_EXTRA}
            for name, value in lines.items():
                click.echo(f"{name:10}{value}")
            click.echo("PAS2 is up. Ctrl-C stops it.")


def _prepare_history(settings: Settings) -> tuple[dict[str, str], str]:
    """The variables that lead the workers and the server to the history, and its place in words."""
    if not find_spec("sqlalchemy"):
        return {}, _NEEDS_EXTRA
    from pas2_core.history import History, own_database_url

    given = settings.database_url
    url = given.get_secret_value() if given else own_database_url(settings.data_dir)
    with closing(History(url)) as history:
        if not given:  # Another database may only be slow to start, and checks go on without it.
            history.database.prepare()
        return {"PAS2_DATABASE_URL": url}, history.database.where


def _dashboard_token(settings: Settings) -> str:
    """The dashboard's token. It is saved, so that an open dashboard still works after a restart."""
    if settings.dashboard_token:
        return settings.dashboard_token.get_secret_value()
    file = settings.data_dir.expanduser().resolve() / "dashboard-token"
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), "r+", errors="replace") as kept:
            if not (token := kept.read().strip()):
                kept.write(token := secrets.token_hex(24))
    except OSError as error:
        raise SettingsError(f"PAS2_DATA_DIR cannot be written: {error}") from None
    return token


def _start_redis(settings: Settings, client: Client, stack: ExitStack) -> Child:
    folder: Path = settings.data_dir.expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        stack.enter_context(FileLock(folder / "up.lock", timeout=0))
    except Timeout:
        raise SettingsError(
            f"`pas2 up` is already running on {folder}: stop it, or set another PAS2_DATA_DIR."
        ) from None
    except OSError as error:
        raise SettingsError(f"PAS2_DATA_DIR cannot be written: {error}") from None
    binary = redis_server.find_server(settings.cache_dir)
    for _ in range(100):  # After a killed `pas2 up`, its Redis may still be saving.
        if not redis_server.answers(client.link):
            break
        time.sleep(0.1)
    else:
        raise SettingsError(f"Another Redis is using {folder}: stop it first.")
    redis = redis_server.server(
        binary, folder, own_socket(folder), durable=True, maxmemory=settings.redis_maxmemory
    )
    stack.callback(redis.kill)
    redis_server.start(redis, client.link)
    stopped = threading.Event()
    stack.callback(stopped.set)
    arguments = client.link, settings.retention, stopped
    threading.Thread(target=keep_scrubbed, args=arguments, daemon=True).start()
    return redis


def _await(children: Sequence[Child], is_ready: Callable[[], bool]) -> None:
    while True:
        for child in children:
            if not child.alive:
                raise child.failure()
        with suppress(Unavailable):
            if is_ready():
                return
        time.sleep(0.1)
