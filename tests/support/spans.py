"""Spans as instrumentations write them, in OTLP's JSON."""

import json

QUESTION, PASSAGE = "How long can I return it?", "Returns are taken for 30 days."
RIGHT, WRONG = "You have 30 days.", "You have 90 days."


def span(trace, number, parent, attributes, failed=False):
    """They end in the order of their numbers."""
    return {
        "traceId": trace,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": "step",
        "endTimeUnixNano": str(number),
        "status": {"code": 2 * failed},
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }


def export(*spans):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def genai_call(answer, question=QUESTION):
    def messages(role, text):
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.input.messages": messages("user", question),
        "gen_ai.output.messages": messages("assistant", answer),
    }


def search(passage=PASSAGE):
    return {
        "openinference.span.kind": "RETRIEVER",
        "retrieval.documents.0.document.content": passage,
    }


def rag_trace(trace, answer, passage=PASSAGE):
    """A query is rewritten, passages are found, and the answer is written, under a plain root."""
    return [
        span(trace, 1, 9, genai_call("return window")),
        span(trace, 2, 9, search(passage)),
        span(trace, 3, 9, genai_call(answer)),
        span(trace, 9, None, {"http.route": "/ask"}),
    ]
