"""The HTTP client under both SDKs."""

import time
from collections import deque
from functools import cache
from ssl import SSLContext
from urllib.request import getproxies, proxy_bypass

import httpx2

MAX_REPLY_BYTES = 16_000_000


@cache
def _tls() -> SSLContext:
    return httpx2.create_ssl_context()


class Transport(httpx2.BaseTransport):
    """Keeps connections alive for hundreds of threads, and ends a reply that trickles.

    httpx2's own pool searches all its connections under one lock on every request, so here each
    connection has a pool to itself. Its timeouts are per read, so a server that sends a byte now
    and then would outlive them: here the read timeout covers the whole reply.
    """

    def __init__(self) -> None:
        self._idle: deque[httpx2.HTTPTransport] = deque()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        timeout = request.extensions.get("timeout", {}).get("read")
        deadline = time.monotonic() + (timeout or float("inf"))
        try:
            line = self._idle.pop()
        except IndexError:
            line = self._open(request.url)
        try:
            response = line.handle_request(request)
            try:
                body = bytearray()
                for chunk in response.iter_raw():
                    body += chunk
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("the reply trickled", request=request)
                    if len(body) > MAX_REPLY_BYTES:
                        raise httpx2.ReadError("the reply is too large", request=request)
            finally:
                response.close()
        finally:
            self._idle.append(line)
        return httpx2.Response(
            response.status_code, headers=response.headers, stream=httpx2.ByteStream(bytes(body))
        )

    def _open(self, url: httpx2.URL) -> httpx2.HTTPTransport:
        # A client with a transport of its own no longer reads the proxy variables.
        proxies = {} if proxy_bypass(url.host) else getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
        if proxy and "://" not in proxy:
            proxy = f"http://{proxy}"
        return httpx2.HTTPTransport(verify=_tls(), proxy=proxy)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def http_client() -> httpx2.Client:
    _tls()
    return httpx2.Client(transport=Transport(), timeout=timeouts(300), follow_redirects=True)


def timeouts(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, 10))
