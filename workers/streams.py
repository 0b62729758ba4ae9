"""The judge step of a guarded stream, which runs again each time that more text has come."""

import threading
from collections import OrderedDict
from typing import Any

from pas2_core.detection.claims import Span
from pas2_core.detection.ticket import Ticket
from pas2_core.jobs.steps import Lease, Steps
from pas2_core.jobs.streams import StreamEnd
from pas2_core.models import Chat, CheckResult
from pas2_core.models.state import StreamProgress
from pas2_core.pipeline.judge import Judges
from pas2_core.pipeline.streams import advance

#: So many streams keep their indexed evidence in a worker.
_MOST_INDEXED = 128


class Streams:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._lock = threading.Lock()
        self._indexes: OrderedDict[str, dict[str, Any]] = OrderedDict()

    def judge(self, lease: Lease, judges: Judges, chat: Chat, ticket: Ticket) -> CheckResult | None:
        """None if the stream goes on. Its job then holds nothing until more text comes."""
        stream, request = lease.record.stream, lease.state.request
        with self._lock:
            indexes = self._indexes.pop(lease.job_id, {})
        if "end" in stream:
            end = StreamEnd.model_validate_json(stream["end"])
            request.response_model = request.response_model or end.model
            request.response_outcome = end.outcome

        def judge_part(text: str, within: Span | None) -> CheckResult:
            lease.state.request = request.model_copy(update={"response": text, "repair": None})
            return judges.judge(lease.state, chat, ticket, within, indexes)

        text, threshold = (
            stream["text"],
            float(stream["threshold"]) if "threshold" in stream else None,
        )
        before = StreamProgress.model_validate_json(stream.get("progress", "{}"))
        after = advance(before, text, "end" in stream, judge_part, bool(request.repair), threshold)
        if not (after.is_over or indexes):
            judge_part(text, (0, 0))  # Indexes the evidence while the first sentence is written.
        request.response = text
        self._steps.save_stream(lease, after, request.stored() if after.is_over else b"")
        if after.is_over:
            return after.result
        with self._lock:
            self._indexes[lease.job_id] = indexes
            if len(self._indexes) > _MOST_INDEXED:
                self._indexes.popitem(last=False)
        return None
