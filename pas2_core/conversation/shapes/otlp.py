"""OTLP's export requests, as protobuf or JSON. Only this module needs `opentelemetry-proto`."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from pas2_core.errors import InvalidRequest

from ..traces import Span
from .spans import span_fields


def otlp_spans(export: bytes | dict[str, Any]) -> Iterator[Span]:
    """Raises `InvalidRequest`. A span whose ids are not valid has an empty `trace`."""
    request = ExportTraceServiceRequest()
    try:
        if isinstance(export, bytes):
            request.ParseFromString(export)
        else:
            ParseDict(export, request, ignore_unknown_fields=True)
    except (DecodeError, ParseError, TypeError, ValueError):
        raise InvalidRequest("the body is not an OTLP export of traces") from None
    for resource in request.resource_spans:
        service = _plain(resource.resource.attributes).get("service.name")
        for span in (span for scope in resource.scope_spans for span in scope.spans):
            trace, own = _hex(span.trace_id, 16), _hex(span.span_id, 8)
            yield Span(
                trace=trace if own else "",
                id=own,
                parent=_hex(span.parent_span_id, 8) or None,
                end=f"{span.end_time_unix_nano:020}",
                failed=span.status.code == span.status.STATUS_CODE_ERROR,
                service=service if isinstance(service, str) else None,
                **{"name": span.name} | span_fields(_plain(span.attributes)),
            )


def _hex(given: bytes, size: int) -> str:
    """OTLP's JSON has ids in hex, which protobuf's parser has taken for base64."""
    try:
        own = given if len(given) == size else bytes.fromhex(b64encode(given).decode())
    except ValueError:
        return ""
    return own.hex() if len(own) == size and any(own) else ""


def _plain(attributes: Iterable[KeyValue]) -> dict[str, Any]:
    return {attribute.key: _value(attribute.value) for attribute in attributes}


def _value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "array_value":
            return [_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return _plain(value.kvlist_value.values)
        case None | "bytes_value":
            return None
        case kind:
            return getattr(value, kind)
