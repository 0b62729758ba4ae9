"""Sends each verdict to OpenTelemetry as an evaluation event, under the caller's trace."""

import logging
import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pas2_core.jobs.steps import Lease
from pas2_core.models import CheckResult

from ..runtime import Runtime
from .base import Duty

if TYPE_CHECKING:
    from opentelemetry.sdk.logs import LoggerProvider

log = logging.getLogger(__name__)

EVENT = "gen_ai.evaluation.result"
_EXPORTERS = {
    "http/protobuf": "opentelemetry.exporter.otlp.proto.http.log_exporter",
    "grpc": "opentelemetry.exporter.otlp.proto.grpc.log_exporter",
}
#: The variable with which OpenTelemetry's GenAI libraries allow text, and its values that do.
_TEXT_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_WITH_TEXT = ("true", "event_only", "span_and_event")


class Telemetry(Duty):
    """A worker may inherit `OTEL_*` from its host, so a wrong value warns and stops nothing."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._provider: LoggerProvider | None = None
        for name, value in runtime.settings.variables.merged.items():
            if name.startswith("OTEL_"):  # The SDK reads the environment, and not `.env`.
                os.environ.setdefault(name, value)
        if not is_wanted():
            return
        protocol = _exporter_setting("PROTOCOL") or "http/protobuf"
        try:
            self._provider = _provider(_EXPORTERS[protocol])
        except KeyError:
            log.warning("OpenTelemetry is off: its protocol must be http/protobuf or grpc.")
        except ImportError:
            package = " and opentelemetry-exporter-otlp-proto-grpc" if protocol == "grpc" else ""
            log.warning('OpenTelemetry is off: it needs the "server" extra%s.', package)
        except Exception as error:  # The error's message may quote a header's key.
            log.warning("OpenTelemetry is off: check OTEL_* (%s).", type(error).__name__)
        else:
            self._events = self._provider.get_logger("pas2")
            self._with_text = os.environ.get(_TEXT_VARIABLE, "").strip().lower() in _WITH_TEXT
            runtime.result_listeners.append(self._send)

    def stop(self) -> None:
        if self._provider:
            self._provider.shutdown()

    def _send(self, result: CheckResult, lease: Lease) -> None:
        """The SDK queues the event, and exports it on a thread of its own."""
        from opentelemetry.context import Context
        from opentelemetry.logs import SeverityNumber
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        record = lease.record
        headers = {"traceparent": record.trace} if record.trace else {}
        attributes = {
            "gen_ai.evaluation.name": "hallucination",
            "gen_ai.evaluation.score.label": result.verdict,
            "gen_ai.evaluation.score.value": result.hallucination_score,
            "gen_ai.evaluation.explanation": _explanation(result) if self._with_text else None,
            "gen_ai.response.id": lease.state.request.response_id,
            "gen_ai.response.model": result.answers[0].model if result.answers else None,
            "error.type": result.error.code if result.error else None,
            "pas2.check.id": lease.job_id,
            "pas2.project": record.project,
            **{f"pas2.tag.{name}": value for name, value in result.tags.items()},
        }
        self._events.emit(
            event_name=EVENT,
            timestamp=round(result.finished_at * 1e9) if result.finished_at else None,
            context=TraceContextTextMapPropagator().extract(headers, Context()),
            severity_number=SeverityNumber.INFO,
            attributes={name: value for name, value in attributes.items() if value is not None},
        )


def _exporter_setting(name: str) -> str:
    own, general = f"OTEL_EXPORTER_OTLP_LOGS_{name}", f"OTEL_EXPORTER_OTLP_{name}"
    return (os.environ.get(own) or os.environ.get(general) or "").strip()


def is_wanted() -> bool:
    """Whether `OTEL_*` asks for events. By default the SDK would send to any local listener."""
    exporters = os.environ.get("OTEL_LOGS_EXPORTER", "").strip().lower()
    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return False
    return "otlp" in exporters if exporters else bool(_exporter_setting("ENDPOINT"))


def _provider(exporter_module: str) -> "LoggerProvider":
    """A provider of PAS2's own, so that a host application's global one is left alone."""
    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource

    exporter: Any = import_module(exporter_module).OTLPLogExporter()
    resource = Resource.create({"service.name": "pas2"}).merge(OTELResourceDetector().detect())
    provider = LoggerProvider(resource, shutdown_on_exit=False)
    provider.add_log_record_processor(BatchLogRecordProcessor(exporter))
    return provider


def _explanation(result: CheckResult) -> str:
    return " ".join(filter(None, [result.summary, result.reasoning]))
