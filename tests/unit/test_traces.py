"""From a trace's spans, and from files of them, to one request."""

import json

import pytest

from pas2.batch.items import Source
from pas2_core.conversation.shapes.otlp import otlp_spans
from pas2_core.conversation.traces import NothingToCheck, trace_fields
from pas2_core.models import parse_request
from tests.support.spans import (
    PASSAGE,
    QUESTION,
    RIGHT,
    WRONG,
    export,
    genai_call,
    rag_trace,
    search,
    span,
)

T = "Ab" * 16
CALLS = {
    "GenAI": genai_call(WRONG),
    "OpenInference": {
        "openinference.span.kind": "LLM",
        "llm.model_name": "m",
        **{f"llm.input_messages.{n}.message.role": "user" for n in range(11)},
        **{f"llm.input_messages.{n}.message.content": "Hello." for n in range(10)},
        "llm.input_messages.10.message.content": QUESTION,
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.contents.0.message_content.type": "reasoning",
        "llm.output_messages.0.message.contents.0.message_content.text": "Perhaps 12.",
        "llm.output_messages.0.message.contents.1.message_content.type": "text",
        "llm.output_messages.0.message.contents.1.message_content.text": WRONG,
    },
    "OpenLLMetry": {
        "llm.request.type": "chat",
        "gen_ai.response.model": "m",
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": QUESTION,
        "gen_ai.completion.0.role": "assistant",
        "gen_ai.completion.0.content": WRONG,
    },
}


def request_of(*spans):
    return parse_request(trace_fields(list(otlp_spans(export(*spans)))))


@pytest.mark.parametrize("convention", CALLS)
def test_each_convention_gives_the_answer_with_its_evidence(convention):
    request = request_of(span(T, 3, 9, CALLS[convention]), span(T, 2, 9, search()))

    assert (request.query, request.response, request.passages[0].text) == (QUESTION, WRONG, PASSAGE)
    assert (request.methods, request.tags) == (["grounding"], {"service": "shop", "model": "m"})
    assert request.metadata["trace_id"] == T.lower()


def test_the_answer_is_what_the_application_returned_and_not_a_later_or_an_inner_call():
    chain = {"openinference.span.kind": "CHAIN", "input.value": QUESTION}
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "refund"}
    spans = [
        span(T, 1, 9, search()),
        span(T, 2, 9, tool, failed=True),
        span(T, 3, 9, genai_call(WRONG, f"{PASSAGE} {QUESTION}")),
        span(T, 4, 6, genai_call("Inside a tool.")),
        span(T, 6, 9, tool | {"gen_ai.tool.call.result": f"Sent: {WRONG}"}),
    ]
    assert request_of(*spans).response == WRONG
    root = span(T, 9, None, chain | {"output.value": "<generator object chat at 0x7f>"})
    assert request_of(*spans, root).response == WRONG
    for output in ({"answer": WRONG}, {"final": WRONG}, WRONG):
        root = span(T, 9, None, chain | {"output.value": json.dumps(output)})
        request = request_of(*spans, span(T, 5, 9, genai_call("You")), root)
        assert (request.query, request.response) == (QUESTION, WRONG)
        assert request.tool_turns[-1].content.startswith("Error")


@pytest.mark.parametrize(
    ("spans", "reason"),
    [
        ([span(T, 1, None, {"gen_ai.operation.name": "chat"})], "no_content"),
        ([span(T, 1, None, {"http.route": "/"})], "no_answer"),
        (rag_trace(T, WRONG)[:2], "no_answer"),
        ([*rag_trace(T, WRONG)[:2], span(T, 3, 9, genai_call(""), failed=True)], "no_answer"),
    ],
)
def test_a_trace_with_nothing_to_check_says_why(spans, reason):
    with pytest.raises(NothingToCheck) as lack:
        request_of(*spans)
    assert lack.value.reason == reason


def run(own, kind, parent="root", **more):
    return {"id": own, "trace_id": "t", "parent_run_id": parent, "run_type": kind, **more}


FOUND = [{"page_content": PASSAGE, "metadata": {}}]
FILES = {
    "OTLP, mixed up": [
        export(*pair)
        for pair in zip(rag_trace(T, WRONG)[::-1], rag_trace("cd" * 16, RIGHT), strict=True)
    ],
    "OTLP, with one id twice": [export(*rag_trace(T, answer)) for answer in (WRONG, RIGHT)],
    "LangSmith": [
        run("a", "retriever", outputs={"documents": FOUND}),
        run("root", "chain", None, inputs={"question": QUESTION}, outputs={"answer": WRONG}),
    ],
    "Langfuse": [
        {
            "id": "t",
            "input": {"args": [QUESTION], "kwargs": {}},
            "output": WRONG,
            "observations": [{"type": "RETRIEVER", "output": json.dumps(FOUND)}],
        }
    ],
    "open-rag-eval": [
        {
            "query_id": 1,
            "query": QUESTION,
            "passage_id": n,
            "passage": text,
            "generated_answer": answer,
        }
        for n, text, answer in ((1, PASSAGE, WRONG), (2, "More.", ""))
    ],
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_gives_one_check_for_each_trace(kind, tmp_path):
    (file := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, FILES[kind])))
    requests = [parse_request(item.fields) for item in Source(file).items()]

    assert [request.response for request in requests] == [WRONG, RIGHT][: 1 + ("OTLP" in kind)]
    assert (requests[0].query, requests[0].passages[0].text) == (QUESTION, PASSAGE)
