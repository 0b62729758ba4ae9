"""Every error as one JSON shape."""

import json
import re
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from pas2_core.errors import (
    BacklogFull,
    IdempotencyConflict,
    InvalidRequest,
    JobNotFound,
    Unavailable,
)
from pas2_core.jobs.submitting import BudgetSpent

from .shapes import Failure

#: Each status's code, and what the OpenAPI document says of it.
_STATUSES = {
    401: ("unauthorized", "The token is missing or wrong"),
    403: ("forbidden", "A server without a token was called by another host name or site"),
    404: ("not_found", "It has expired, was deleted, or never was"),
    405: ("method_not_allowed", "The path has no such method"),
    409: (
        "idempotency_conflict",
        "The Idempotency-Key is taken, there is no history, or the check still runs",
    ),
    413: ("too_large", "The body is over the limit"),
    422: ("invalid_request", "The request cannot be accepted: see `field`"),
    429: ("backlog_full", "The lane or Redis is full, or the project is at a limit"),
    500: ("internal", "A fault in PAS2"),
    503: ("unavailable", "Redis or the database cannot be reached"),
}
_ERRORS = {
    JobNotFound: 404,
    IdempotencyConflict: 409,
    InvalidRequest: 422,
    BacklogFull: 429,
    Unavailable: 503,
}
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    429: {"retry-after": "5"},
    503: {"retry-after": "1"},
}
#: A field's name may be the caller's own text, of any length.
_MAX_FIELD = 200


class HttpError(Exception):
    """An error that only the HTTP API has, with a code of its own."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Failure, "description": _STATUSES[status][1]} for status in statuses}


def failure(
    status: int,
    message: str,
    field: str | None = None,
    headers: Mapping[str, str] | None = None,
    code: str | None = None,
) -> Response:
    code = code or (_STATUSES[status][0] if status in _STATUSES else "bad_request")
    # As ASCII, since a field's name may hold half of a surrogate pair.
    body = json.dumps({"error": {"code": code, "message": message, "field": field or None}})
    return Response(
        body, status, {**_HEADERS.get(status, {}), **(headers or {})}, "application/json"
    )


def _invalid(field: str, problem: str) -> Response:
    field = field[:_MAX_FIELD]
    return failure(422, f"{field}: {problem}", field)


async def _ours(_: Request, error: Exception) -> Response:
    status = next(status for kind, status in _ERRORS.items() if isinstance(error, kind))
    code = "budget_spent" if isinstance(error, BudgetSpent) else None
    return failure(status, str(error), getattr(error, "field", None), code=code)


async def _own_status(_: Request, error: HttpError) -> Response:
    return failure(error.status, str(error), code=error.code)


async def _unaccepted(_: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    where, *path = first["loc"]
    if first["type"] == "json_invalid":
        return _invalid("body", f"is not JSON: {first['ctx']['error']} at character {path[0]}")
    if isinstance(cause := first.get("ctx", {}).get("error"), InvalidRequest) and cause.field:
        # A validator of a whole request has no place of its own, so its error names the field.
        return _invalid(".".join(map(str, [*path, cause.field])), str(cause))
    if where == "body" and not path and first["type"] != "string_unicode":
        return _invalid("body", "must be a JSON object, sent as Content-Type: application/json")
    # Below these two, pydantic's path names the members of a union, which the caller never wrote.
    field = re.sub(r"\b(context|metadata)\..*", r"\1", ".".join(map(str, path)), flags=re.DOTALL)
    return _invalid(field or where, first["msg"].removeprefix("Value error, "))


async def _http(request: Request, error: HTTPException) -> Response:
    if error.status_code == 400:  # FastAPI's answer when the JSON parser gives up.
        return _invalid("body", "must be UTF-8 JSON, without very deep nesting or endless numbers")
    if error.status_code == 405:
        return failure(405, "This path has no such method.", headers={"allow": _methods(request)})
    if error.status_code == 404:
        return failure(404, "There is no such path: see /docs.")
    return failure(error.status_code, error.detail)


def _methods(request: Request) -> str:
    """Starlette would name only those of the first route that has this path."""
    for template, operations in request.app.openapi()["paths"].items():
        if compile_path(template)[0].match(request.scope["path"]):
            return ", ".join(operations).upper()
    return "GET, HEAD"  # The pages and their files.


async def _unexpected(_: Request, __: Exception) -> Response:
    return failure(500, "PAS2 failed. The server's log has the trace.")


def install(app: FastAPI) -> None:
    for kind in _ERRORS:
        app.exception_handler(kind)(_ours)
    app.exception_handler(HttpError)(_own_status)
    app.exception_handler(RequestValidationError)(_unaccepted)
    app.exception_handler(HTTPException)(_http)
    app.exception_handler(Exception)(_unexpected)
