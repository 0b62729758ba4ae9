"""Traces in files: OpenTelemetry's spans, LangSmith's runs and Langfuse's observations."""

from collections.abc import Iterator
from typing import Any

from ..builder import objects, without_nulls
from ..traces import Span
from .spans import kind_named, span_fields


def spans_in(row: dict[str, Any]) -> Iterator[Span]:
    """The row's spans, if it is part of a trace. Raises `InvalidRequest`."""
    match row := without_nulls(row):
        case {"resourceSpans": _} | {"resource_spans": _}:
            from .otlp import otlp_spans  # protobuf is slow to import.

            yield from otlp_spans(row)
        case {"context": {"trace_id": str(trace), "span_id": str(own)}}:  # The Python SDK's dump.
            resource = without_nulls(without_nulls(row.get("resource")).get("attributes"))
            yield Span(
                trace=trace.removeprefix("0x"),
                id=own.removeprefix("0x"),
                parent=str(row.get("parent_id", "")).removeprefix("0x") or None,
                end=str(row.get("end_time", "")),
                failed=without_nulls(row.get("status")).get("status_code") == "ERROR",
                service=_text(resource.get("service.name")),
                **{"name": _text(row.get("name"))}
                | span_fields(without_nulls(row.get("attributes"))),
            )
        case {"run_type": _, "id": own} if row.keys() & {"trace_id", "child_runs"}:
            yield from _langsmith(
                row, str(row.get("trace_id", own)), _text(row.get("parent_run_id"))
            )
        case {"observations": [dict(), *_] as observations}:
            trace = str(row.get("id", ""))
            own = {"input": row.get("input"), "output": row.get("output")}
            yield Span(trace=trace, id="trace", kind="chain", end="~", **own)
            for number, each in enumerate(objects(observations)):
                yield _langfuse({"id": number, "parentObservationId": "trace"} | each, trace)
        case {"traceId": trace, "type": str(kind), "id": _} if kind in ("SPAN", "EVENT") or (
            kind.isupper() and kind_named(kind) != "other"
        ):
            yield _langfuse(row, str(trace))


def _langsmith(run: dict[str, Any], trace: str, parent: str | None) -> Iterator[Span]:
    about = without_nulls(without_nulls(run.get("extra")).get("metadata"))
    yield Span(
        trace=trace,
        id=(own := str(run.get("id"))),
        parent=parent,
        kind=kind_named(run.get("run_type")),
        end=str(run.get("end_time", "")),
        name=_text(run.get("name")),
        input=run.get("inputs"),
        output=run.get("outputs") or run.get("error"),
        failed=bool(run.get("error")),
        model=_text(about.get("ls_model_name")),
    )
    for child in objects(run.get("child_runs")):
        yield from _langsmith(child, trace, own)


def _langfuse(observation: dict[str, Any], trace: str) -> Span:
    kind = observation.get("type")
    return Span(
        trace=trace,
        id=str(observation["id"]),
        parent=_text(observation.get("parentObservationId")),
        kind="chain" if kind == "SPAN" else kind_named(kind),
        end=str(observation.get("endTime", "")),
        name=_text(observation.get("name")),
        input=observation.get("input"),
        output=observation.get("output"),
        failed=observation.get("level") == "ERROR",
        model=_text(observation.get("model")),
    )


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
