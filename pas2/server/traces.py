"""`/v1/traces`: OTLP over HTTP."""

import asyncio
import json
import zlib
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from pas2_core.conversation.shapes.otlp import otlp_spans
from pas2_core.conversation.traces import Span
from pas2_core.errors import BacklogFull, InvalidRequest, JobNotFound, Unavailable
from pas2_core.jobs.traces import TraceBuffer, check_id

from .access import BATCH_FACTOR, TRACES_PATH
from .failures import HttpError
from .view import CallersView

router = APIRouter(tags=["traces"])

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
_BODY: dict[str, Any] = {
    "requestBody": {"required": True, "content": {_JSON: {"schema": {}}, _PROTOBUF: {}}},
}
_ERRORS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body is not OTLP"},
    413: {"description": "The body is over the limit, packed or unpacked"},
    415: {"description": "The body has another type or encoding"},
    429: {"description": "There is no room, or the project's budget is spent. Send it again"},
}


@router.post(TRACES_PATH, openapi_extra=_BODY, responses=_ERRORS)
async def take_spans(view: CallersView, http: Request) -> Response:
    """Each trace that has an answer and evidence gets one check. Errors are a google.rpc.Status."""
    kind = http.headers.get("content-type", "").partition(";")[0].strip().lower()
    service, body = view.service, await http.body()

    def store(spans: list[Span]) -> None:
        service.client.intake.require_budget(view.submitter)
        TraceBuffer(service.client.link).add(view.caller.project, spans)

    try:
        limit = BATCH_FACTOR * await service.max_request_bytes()
        encoding = http.headers.get("content-encoding", "identity").lower()
        spans = await asyncio.to_thread(_spans_in, body, kind, encoding, limit)
        share = service.settings.trace_sample
        await service.call(lambda: store([s for s in spans if _is_sampled(s.trace, share)]))
    except HttpError as error:
        return _reply(Status(message=str(error)), kind, error.status)
    except (BacklogFull, Unavailable) as error:
        return _reply(
            Status(message=str(error)), kind, 429 if isinstance(error, BacklogFull) else 503
        )
    reply = ExportTraceServiceResponse()
    if rejected := sum(not span.trace for span in spans):
        reply.partial_success.rejected_spans = rejected
        reply.partial_success.error_message = "These spans have no valid trace id or span id."
    return _reply(reply, kind, 200)


@router.delete(TRACES_PATH + "/{trace_id}", status_code=204)
async def delete_trace(
    view: CallersView, trace_id: Annotated[str, Path(pattern="^[0-9a-fA-F]{32}$")]
) -> None:
    """Erase a trace's waiting spans and its check, in the token's own project."""
    job_id = check_id(view.caller.project, trace_id.lower())
    await view.service.call(lambda: view.service.client.store.delete(job_id, view.caller.project))
    with suppress(JobNotFound):
        await view.delete(job_id)


def _spans_in(body: bytes, kind: str, encoding: str, limit: int) -> list[Span]:
    if kind not in (_JSON, _PROTOBUF) or encoding not in ("identity", "gzip", "deflate"):
        raise HttpError(415, "", f"Send {_PROTOBUF} or {_JSON}, plain or packed with gzip.")
    try:
        if encoding != "identity":
            unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # With either header.
            if len(body := unpacker.decompress(body, limit + 1)) > limit:
                raise HttpError(413, "", f"The body is over {limit:,} bytes: send smaller batches.")
            if not unpacker.eof:
                raise zlib.error
        export = json.loads(body or b"{}") if kind == _JSON else body
        if not isinstance(export, dict | bytes):
            raise InvalidRequest("It is not an object.")
        return list(otlp_spans(export))
    except (zlib.error, ValueError, RecursionError):
        raise HttpError(400, "", "The body is not an OTLP export of traces.") from None


def _is_sampled(trace_id: str, share: float) -> bool:
    """By a hash, since a sampler before PAS2 may have chosen by the id's own digits."""
    return bool(trace_id) and int.from_bytes(sha256(trace_id.encode()).digest()[:6]) < share * 2**48


def _reply(message: Message, kind: str, status: int) -> Response:
    headers = {"retry-after": "5"} if status in (429, 503) else None
    if kind == _PROTOBUF:
        return Response(message.SerializeToString(), status, headers, kind)
    return Response(MessageToJson(message, indent=None), status, headers, _JSON)
