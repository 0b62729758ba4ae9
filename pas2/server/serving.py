"""Runs the application on uvicorn."""

import logging
import resource
import signal
import socket
import threading
from contextlib import suppress

import uvicorn

from pas2_core.errors import SettingsError
from pas2_core.settings import Settings

from .app import create_app
from .service import Service
from .trace_checks import TraceChecks

log = logging.getLogger(__name__)

#: For requests that are under way when the server is told to stop.
_GRACE_SECONDS = 5
_BACKLOG = 2048


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service
        self._stopped = threading.Event()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        checks = TraceChecks(self._service.client)
        threading.Thread(target=checks.run, args=[self._stopped], daemon=True).start()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.stopping.set()  # uvicorn would wait for every stream to end by itself.
        self._stopped.set()
        await super().shutdown(sockets)
        self._service.close()


def run(settings: Settings, host: str, port: int) -> None:
    service = Service(settings)
    config = uvicorn.Config(
        create_app(service),
        http="h11",  # httptools would buffer a header of any size, before any token is checked.
        ws="none",
        workers=1,  # Otherwise uvicorn reads a host's WEB_CONCURRENCY.
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    with suppress(ValueError, OSError):  # Each stream is a file, and the usual limit is 1,024.
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        most = 10_240 if hard == resource.RLIM_INFINITY else hard  # macOS refuses infinity.
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
    server = _Server(config, service)
    # uvicorn raises the signal again once it has stopped. With this handler, the status is 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    with _listen(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        log.info("The HTTP API is listening on http://%s:%d", name, listener.getsockname()[1])
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise SettingsError(
            f"Cannot listen on {host} port {port} ({reason}): choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
