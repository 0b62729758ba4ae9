"""Who may call, and how much they may send. Both are decided before a body is read."""

import time

from fastapi import HTTPException, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pas2.stack.services import is_loopback
from pas2_core.errors import Unavailable

from .callers import Callers
from .failures import failure
from .service import Service

#: A batch, an export of spans or a gateway's call may be this many times the size of a check's.
BATCH_FACTOR = 32
LITELLM_PATH = "/beta/litellm_basic_guardrail_api"
TRACES_PATH = "/v1/traces"
_LARGE_PATHS = ("/v1/batches", TRACES_PATH, LITELLM_PATH)
#: These routes decide within a deadline even when Redis hangs, so here they wait for it briefly.
_GUARD_PATHS = ("/v1/guard", LITELLM_PATH)
_GUARD_PATIENCE = 0.05
_SUBMIT_PATHS = ("/v1/checks", "/v1/batches", TRACES_PATH, *_GUARD_PATHS)
#: The most bytes in the body of any other request, such as a label.
_OTHER_BODIES = 100_000

_OWN_ASSETS = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
#: Swagger UI starts from an inline script, and has inline styles and icons.
_DOCS_ASSETS = "default-src 'self' 'unsafe-inline' data:; base-uri 'none'; frame-ancestors 'none'"


class Access:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._callers = Callers(service)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, headers = scope["path"], Headers(scope=scope)
        is_api = f"{path}/".startswith("/v1/") or path == LITELLM_PATH
        send = _with_headers(send, path, is_api)
        scope["state"] = {"arrived": time.monotonic()}
        denial = None if self._service.settings.api_token else _from_elsewhere(headers, is_api)
        if denial or not is_api:
            return await (denial or self._app)(scope, receive, send)

        submits = scope["method"] == "POST" and path in _SUBMIT_PATHS
        within = _GUARD_PATIENCE if path in _GUARD_PATHS else None
        try:
            caller = await self._callers.identify(_token_in(headers, path), submits, within)
            if caller is None:
                return await _wrong_token(path)(scope, receive, send)
            limit = await self._service.max_request_bytes(within) if submits else _OTHER_BODIES
        except Unavailable as error:
            return await failure(503, str(error))(scope, receive, send)
        scope["state"]["caller"] = caller
        limit *= BATCH_FACTOR if path in _LARGE_PATHS else 1
        receive = _limited(receive, int(headers.get("content-length", 0)), limit, submits)
        return await self._app(scope, receive, send)


def _wrong_token(path: str) -> Response:
    header = "x-api-key: TOKEN" if path == LITELLM_PATH else "Authorization: Bearer TOKEN"
    return failure(401, f"Send a project's token, or the server's PAS2_API_TOKEN, as `{header}`.")


def _token_in(headers: Headers, path: str) -> str:
    if path == LITELLM_PATH and "x-api-key" in headers:
        return headers["x-api-key"].strip()
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else ""


def _from_elsewhere(headers: Headers, is_api: bool) -> Response | None:
    """Any web page can make its visitor's browser call loopback, or point its own name there."""
    host = headers.get("host", "localhost").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):
        return failure(403, "Call this server as localhost, or give it a PAS2_API_TOKEN.")
    origin = headers.get("origin", f"http://{host}").lower()
    site = headers.get("sec-fetch-site", "none")
    if is_api and (origin.partition("://")[2] != host or site not in ("none", "same-origin")):
        return failure(403, "Pages of other sites may not call this server.")
    return None


def _limited(receive: Receive, declared: int, limit: int, can_be_raised: bool) -> Receive:
    """A chunked body declares no size, so it is also counted as it comes."""
    received = 0

    def check(size: int) -> None:
        if size > limit:
            other_way = ", or raise PAS2_MAX_REQUEST_BYTES" if can_be_raised else ""
            raise HTTPException(413, f"The body is over {limit:,} bytes: shorten it{other_way}.")

    async def counting() -> Message:
        nonlocal received
        check(declared)
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return counting


def _with_headers(send: Send, path: str, is_api: bool) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers["content-security-policy"] = _DOCS_ASSETS if path == "/docs" else _OWN_ASSETS
            headers["x-content-type-options"] = "nosniff"
            headers["cache-control"] = "no-cache, no-store" if is_api else "no-cache"
        await send(message)

    return sending
