"""An HTTP transport that is bounded in time and size, for providers, applications and webhooks."""

import socket
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.request import proxy_bypass

import httpx2

MAX_REPLY_BYTES = 16_000_000
_MAX_REDIRECTS = 10
_CONNECT_SECONDS = 10.0
#: A request outlives its deadline by at most this many seconds.
_WATCH_EVERY = 0.2
#: The only headers that follow a redirect to another address: any other may hold a secret.
_PUBLIC_HEADERS = ("host", "accept", "content-type", "content-length", "user-agent")


class ReplyTooLarge(httpx2.TransportError):
    """The reply has more than `MAX_REPLY_BYTES` once it is decompressed."""


class BoundedTransport(httpx2.BaseTransport):
    """Takes a request's read timeout as the limit for all of it, and serves hundreds of threads.

    httpx2's timeouts are for each read, so a server that sends a byte or a 102 now and then
    outlives them. And its pool searches every connection under one lock on each request, so here
    each connection has a client to itself. Those clients read the proxy variables.
    """

    def __init__(self, *, status_only: bool = False) -> None:
        self._status_only = status_only
        self._idle: defaultdict[httpx2.Origin, deque[_Connection]] = defaultdict(deque)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        seconds = request.extensions.get("timeout", {}).get("read") or float("inf")
        deadline = time.monotonic() + seconds
        for _ in range(_MAX_REDIRECTS):
            response, body = self._exchange(request, deadline)
            if self._status_only or response.next_request is None:
                response.headers.pop("content-encoding", None)  # The body is decompressed.
                return httpx2.Response(response.status_code, headers=response.headers, content=body)
            request = _redirected(request, response.next_request)
        raise httpx2.TooManyRedirects("too many redirects", request=request)

    def _exchange(self, request: httpx2.Request, deadline: float) -> tuple[httpx2.Response, bytes]:
        idle = self._idle[request.url.origin]
        try:
            connection = idle.pop()
        except IndexError:
            connection = _Connection(request.url.host)
        request.extensions["trace"] = connection.trace
        _watchdog.watch(connection, deadline)
        try:
            response = connection.client.send(request, stream=True)
            try:
                return response, b"" if self._status_only else _read(response)
            finally:
                response.close()
        finally:
            if _watchdog.release(connection):
                idle.append(connection)
            else:
                # Whatever was read or raised came from the watchdog's hanging up.
                connection.client.close()
                raise httpx2.ReadTimeout("the reply took too long", request=request)

    def close(self) -> None:
        for idle in list(self._idle.values()):
            while idle:
                idle.pop().client.close()


def status_client(seconds: float) -> httpx2.Client:
    """A client whose requests end within `seconds`. It reads no body and follows no redirect."""
    return httpx2.Client(transport=BoundedTransport(status_only=True), timeout=timeouts(seconds))


def timeouts(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))


@cache
def tls_context() -> SSLContext:
    """Loading the certificates is slow, so all connections share them."""
    return httpx2.create_ssl_context()


def _read(response: httpx2.Response) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            if response.is_success:
                raise ReplyTooLarge("the reply is too large")
            break  # An error's status and its first words say enough.
    return bytes(body)


def _redirected(old: httpx2.Request, new: httpx2.Request) -> httpx2.Request:
    to_https = new.url == old.url.copy_with(scheme="https") and old.url.port is None
    if new.url.origin != old.url.origin and not to_https:
        for name in set(new.headers) - set(_PUBLIC_HEADERS):
            del new.headers[name]
    return new


class _Connection:
    """One connection that is kept alive, and that another thread can hang up."""

    def __init__(self, host: str) -> None:
        # A client sets up every proxy that the variables name, so one that needs none reads none.
        try:
            self.client = httpx2.Client(verify=tls_context(), trust_env=not proxy_bypass(host))
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise httpx2.ProxyError("a proxy variable cannot be used") from error
        self._socket: socket.socket | None = None

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")

    def hang_up(self) -> None:
        if self._socket:
            with suppress(OSError):
                # A TLS socket's own `shutdown` would drop state that the reading thread uses.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


class _Watchdog:
    """One thread for the process, which hangs up the connections that pass their deadlines."""

    def __init__(self) -> None:
        self._deadlines: dict[_Connection, float] = {}
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()

    def watch(self, connection: _Connection, deadline: float) -> None:
        self._deadlines[connection] = deadline
        if not self._running():
            with self._starting:
                if not self._running():
                    self._thread = threading.Thread(target=self._run, name="pas2-http", daemon=True)
                    self._thread.start()

    def release(self, connection: _Connection) -> bool:
        """Stop watching a connection. Returns whether its request ended in time."""
        return self._deadlines.pop(connection) > time.monotonic()

    def _running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()  # A fork keeps no thread.

    def _run(self) -> None:
        while True:
            time.sleep(_WATCH_EVERY)
            now = time.monotonic()
            for connection, deadline in self._deadlines.copy().items():
                if deadline < now:
                    connection.hang_up()


_watchdog = _Watchdog()
