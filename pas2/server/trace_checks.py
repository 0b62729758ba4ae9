"""Turns the traces that are whole into checks. Every server does this, on a thread of its own."""

import logging
import threading
import time

from pas2.client import Client
from pas2.client.intake import Submitter
from pas2_core.conversation.traces import NothingToCheck, trace_fields
from pas2_core.errors import BacklogFull, InvalidRequest, Unavailable
from pas2_core.jobs.obstacles import NO_CONTENT
from pas2_core.jobs.traces import LONGEST_WAIT, TraceBuffer, Waiting
from pas2_core.models import parse_request

log = logging.getLogger(__name__)

#: So many traces are taken at a time, and are due again after so many seconds.
_AT_ONCE, _LEASE = 200, 10
#: A trace that has its root, and nothing to check, waits this long for another service's spans.
_LINGER = 60


class TraceChecks:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._buffer = TraceBuffer(client.link)
        self._warned = float("-inf")

    def run(self, stopped: threading.Event) -> None:
        pause = 0.0
        while not stopped.wait(pause):
            pause = 0.5
            try:
                for waiting_id in self._buffer.claim(_AT_ONCE, _LEASE):
                    self._settle(self._buffer.read(waiting_id))
                    pause = 0
            except Unavailable:
                pause = 1
            except Exception as error:  # Its message may quote a span.
                log.error("Traces could not be checked: %s", type(error).__name__)

    def _settle(self, trace: Waiting) -> None:
        linger = 0
        try:
            outcome = self._submit(trace)
        except BacklogFull:
            return  # It stays, and is tried again.
        except NothingToCheck as lack:
            outcome = lack.reason
            if all(span.parent for span in trace.spans):
                linger = LONGEST_WAIT
            elif outcome != "no_content":
                linger = _LINGER
        except (InvalidRequest, RecursionError):
            outcome = "invalid"
        if outcome == "no_content" and time.monotonic() - self._warned > 60:
            self._warned = time.monotonic()
            log.warning(NO_CONTENT)
        self._buffer.settle(trace.id, outcome, self._client.fleet.limits().retention, linger)

    def _submit(self, trace: Waiting) -> str:
        if trace.project is None or trace.is_too_large:
            return "too_large" if trace.is_too_large else "expired"
        fields = trace_fields(trace.spans)
        if not (request := parse_request(fields)).has_evidence:
            raise NothingToCheck("no_evidence")
        traceparent = "00-{trace_id}-{span_id}-01".format_map(fields["metadata"])
        submitter = Submitter(trace.project, traceparent)
        self._client.intake.submit(request, submitter, "bulk", job_id=trace.id)
        return "checked"
