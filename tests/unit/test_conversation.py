"""The conversation reader, on objects that the real SDKs build."""

import json

import anthropic.types
import ollama
import pytest
from google.genai import types as gemini
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    HumanMessage,
    ToolMessage,
    messages_to_dict,
)
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import Response

from pas2 import InvalidRequest
from pas2_core.columns import ColumnReader
from pas2_core.models import CheckRequest, parse_request

Q, PIECES, FACT = "How many crates?", ["It holds ", "84", " crates."], "The van holds 48 crates."
A = "".join(PIECES)


def claude(*content, stop_reason="end_turn"):
    usage = {"input_tokens": 1, "output_tokens": 1}
    about = {"id": "i", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    return anthropic.types.Message(**about, content=content, stop_reason=stop_reason)


def response(*output, **more):
    about = {"id": "i", "object": "response", "model": "m", "status": "completed"}
    return Response.construct(**about | more, output=list(output))


def said(*texts):
    parts = [{"type": "output_text", "text": text, "annotations": []} for text in texts]
    return {"type": "message", "id": "x", "role": "assistant", "content": parts}


def generated(*parts, reason="STOP", **more):
    candidate = gemini.Candidate(
        content={"role": "model", "parts": parts}, finish_reason=reason, **more
    )
    return gemini.GenerateContentResponse(candidates=[candidate], model_version="m")


def chunk(*choices):
    return ChatCompletionChunk.construct(
        id="i", object="chat.completion.chunk", model="m", choices=list(choices)
    )


TEXTS = [{"type": "text", "text": piece} for piece in PIECES]
THINKING = {"type": "thinking", "thinking": "Perhaps 12.", "signature": "s"}
REPLIES = {
    "Anthropic": claude(THINKING, *TEXTS),
    "Anthropic's stream": [
        {"type": "message_start", "message": claude().model_dump()},
        {"type": "content_block_start", "index": 0, "content_block": THINKING},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta"}},
        *({"type": "content_block_delta", "index": 1, "delta": text} for text in TEXTS),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    ],
    "Responses": response({"type": "reasoning", "id": "r", "summary": []}, said(*PIECES)),
    "Responses' stream": [
        {"type": "response.created", "response": {}},
        *({"type": "response.output_text.delta", "delta": piece} for piece in PIECES),
        {"type": "response.completed", "response": response(said(A)).model_dump()},
    ],
    "Azure's stream": [
        {"id": "", "object": "", "model": "", "choices": [], "prompt_filter_results": []},
        *(chunk({"index": 0, "delta": {"content": piece}}) for piece in PIECES),
        chunk({"index": 1, "delta": {"content": "Another choice."}}),
        chunk({"index": 0, "delta": {}, "finish_reason": "stop"}),
        chunk(),
    ],
    "Gemini": generated({"text": "Perhaps 12.", "thought": True}, *({"text": p} for p in PIECES)),
    "Gemini's stream": [generated({"text": piece}, reason=None) for piece in PIECES],
    "Bedrock": {
        "output": {
            "message": {
                "role": "assistant",
                "content": [
                    {"reasoningContent": {"reasoningText": {"text": "Perhaps 12."}}},
                    {"text": PIECES[0]},
                    {"citationsContent": {"content": [{"text": PIECES[1]}]}},
                    {"text": PIECES[2]},
                ],
            }
        },
        "stopReason": "end_turn",
    },
    "Bedrock's stream": [
        {"messageStart": {"role": "assistant"}},
        *({"contentBlockDelta": {"delta": {"text": piece}}} for piece in PIECES),
        {"messageStop": {"stopReason": "end_turn"}},
    ],
    "Ollama's chat": ollama.ChatResponse(
        model="m", done=True, message={"role": "assistant", "content": A, "thinking": "12?"}
    ),
    "Ollama's generate": ollama.GenerateResponse(model="m", done=True, response=A, context=[1, 2]),
    "LangChain": AIMessage([THINKING, *TEXTS]),
    "LangChain's chunks": [AIMessageChunk(piece) for piece in PIECES],
    "LangGraph": {"messages": [HumanMessage(Q), AIMessage(A)]},
}


def as_json(value):
    return json.loads(json.dumps(value, default=lambda model: model.model_dump(mode="json")))


def from_row(**cells):
    reading = ColumnReader().read(cells)
    assert not reading.problem
    return parse_request(reading.fields)


@pytest.mark.parametrize("shape", REPLIES)
def test_every_reply_gives_its_text_and_no_reasoning(shape):
    reply = REPLIES[shape]
    for request in (
        parse_request({"query": Q, "response": reply}),
        from_row(query=Q, response=as_json(reply)),
        from_row(query=Q, response=json.dumps(as_json(reply))),
    ):
        assert (request.query, request.response, request.response_outcome) == (Q, A, None)
        assert not request.has_evidence


GRAPH = [
    HumanMessage(Q),
    AIMessage("", tool_calls=[{"id": n, "name": n, "args": {}} for n in ("van", "book")]),
    ToolMessage("No room", tool_call_id="book", status="error", artifact=object()),
    ToolMessage(FACT, tool_call_id="van"),
]
CHATS = {
    "Anthropic": [
        {"role": "user", "content": Q},
        claude(*({"type": "tool_use", "id": n, "name": n, "input": {}} for n in ("van", "book"))),
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "book",
                    "content": "No room",
                    "is_error": True,
                },
                {
                    "type": "tool_result",
                    "tool_use_id": "van",
                    "content": [{"type": "text", "text": FACT}],
                },
            ],
        },
    ],
    "Responses": {
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": Q}]},
            *(
                {"type": "function_call", "id": "x", "call_id": n, "name": n, "arguments": "{}"}
                for n in ("van", "book")
            ),
            {"type": "function_call_output", "call_id": "book", "output": "Error: No room"},
            {"type": "function_call_output", "call_id": "van", "output": FACT},
        ]
    },
    "Gemini": [
        Q,
        gemini.ModelContent(
            [gemini.Part.from_function_call(name=n, args={}) for n in ("van", "book")]
        ),
        gemini.UserContent(
            [
                gemini.Part.from_function_response(name="book", response={"error": "No room"}),
                gemini.Part.from_function_response(name="van", response={"output": FACT}),
            ]
        ),
    ],
    "Bedrock": [
        {"role": "user", "content": [{"text": Q}]},
        {
            "role": "assistant",
            "content": [{"toolUse": {"toolUseId": n, "name": n}} for n in ("van", "book")],
        },
        {
            "role": "user",
            "content": [
                {
                    "toolResult": {
                        "toolUseId": "book",
                        "content": [{"text": "No room"}],
                        "status": "error",
                    }
                },
                {"toolResult": {"toolUseId": "van", "content": [{"json": {"a": FACT}}]}},
            ],
        },
    ],
    "LangChain": GRAPH,
    "LangChain's dumpd": dumpd(GRAPH),
    "LangChain's dicts": messages_to_dict(GRAPH),
    "Langfuse": {"args": [], "kwargs": {"user": "u1", "messages": GRAPH}},
}


@pytest.mark.parametrize("shape", CHATS)
def test_parallel_results_are_paired_with_their_calls_and_failures_are_marked(shape):
    request = parse_request({"messages": CHATS[shape], "response": A})
    calling, failed, worked = request.tool_turns
    names = {call["id"]: call["function"]["name"] for call in calling.tool_calls}

    assert request.query == Q
    assert (names[failed.tool_call_id], failed.content[:6]) == ("book", "Error:")
    assert (names[worked.tool_call_id], FACT in worked.content) == ("van", True)
    assert CheckRequest.model_validate_json(request.stored()) == request


DOCUMENT = {"type": "document", "source": {"type": "text", "data": FACT}}
SEARCH = {"type": "file_search_call", "id": "f", "queries": [], "results": [{"text": FACT}]}
CHUNKS = {"grounding_chunks": [{"retrieved_context": {"text": FACT}}]}


@pytest.mark.parametrize(
    "fields",
    [
        {"messages": [{"role": "user", "content": [DOCUMENT, Q]}], "response": A},
        {"query": Q, "response": response(SEARCH, said(A))},
        {"query": Q, "response": generated({"text": A}, grounding_metadata=CHUNKS)},
    ],
)
def test_documents_join_the_context(fields):
    request = parse_request(fields | {"context": "Own."})
    assert (request.query, [passage.text for passage in request.passages]) == (Q, ["Own.", FACT])


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (claude(*TEXTS, stop_reason="max_tokens"), "cut_off"),
        (claude(*TEXTS, stop_reason="refusal"), "filtered"),
        (REPLIES["Anthropic's stream"][:-2], "cut_off"),
        (response(said(A), status="incomplete"), "cut_off"),
        (generated({"text": A}, reason="MAX_TOKENS"), "cut_off"),
        (generated({"text": A}, reason="SAFETY"), "filtered"),
        ({"model": "m", "response": A, "done": False}, "cut_off"),
    ],
)
def test_a_reply_that_ended_badly_says_how(reply, outcome):
    assert parse_request({"query": Q, "response": reply}).response_outcome == outcome


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (response(said(A), status="failed"), "is an error"),
        ({"type": "error", "error": {"message": "Overloaded"}}, "Overloaded"),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "blocked"),
        ({"generation_id": "g", "finish_reason": "COMPLETE", "reply": A}, "shape"),
    ],
)
def test_an_error_or_an_unknown_envelope_is_never_judged(reply, problem):
    with pytest.raises(InvalidRequest, match=problem):
        parse_request({"query": Q, "response": reply})
    assert problem in ColumnReader().read({"query": Q, "response": as_json(reply)}).problem


@pytest.mark.parametrize(
    "answer",
    [
        {"crates": 84},
        {"model": "Transit", "seats": 3},
        {"choices": ["a", "b"]},
        [{"text": "a"}],
        {"candidates": [{"name": "Ann"}]},
    ],
)
def test_an_answer_that_is_json_is_checked_as_text(answer):
    assert json.loads(from_row(query=Q, response=answer).response) == answer


def test_turns_that_stayed_with_the_provider_are_said_to_be_missing():
    result = {"type": "function_call_output", "call_id": "c", "output": FACT}
    request = from_row(request={"previous_response_id": "r", "input": [result]}, response=A)
    assert (request.partial_history, request.methods, request.has_evidence) == (
        True,
        ["grounding"],
        True,
    )
    later = response(said("One.", " Two."), said("Three."), previous_response_id="r")
    request = parse_request({"query": Q, "response": later})
    assert (request.partial_history, request.response) == (True, "One. Two.\n\nThree.")


def test_any_sdks_system_prompt_and_tools_are_read():
    schema = {"type": "object"}
    tools = [
        {"name": "a", "input_schema": schema},
        {"toolSpec": {"name": "a", "inputSchema": {"json": schema}}},
        {"functionDeclarations": [{"name": "a", "parameters": schema}]},
        {"type": "file_search"},
    ]
    request = parse_request({"messages": Q, "system_prompt": TEXTS[:1], "tools": tools})
    assert request.tools == 3 * [
        {"type": "function", "function": {"name": "a", "parameters": schema}}
    ]
    assert request.history[0].content == PIECES[0]


def test_what_deepeval_retrieved_outranks_its_ground_truth():
    request = from_row(input=Q, actual_output=A, context=["Truth."], retrieval_context=[FACT])
    assert request.context == [FACT]


@given(st.data())
def test_a_damaged_object_is_read_or_refused_and_nothing_else_is_raised(data):
    shapes = json.loads(
        json.dumps([REPLIES, CHATS], default=lambda v: getattr(v, "model_dump", str)())
    )
    name = data.draw(st.sampled_from(["response", "messages"]))
    whole = node = data.draw(st.sampled_from(list(shapes[name == "messages"].values())))
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 3))):
            break
        node = node[key]
    node[key] = data.draw(st.sampled_from([None, 1, "", "x", [], [1], [None], {}, {"a": []}, [[]]]))
    try:
        request = parse_request({"messages": Q, "response": A} | {name: whole})
    except InvalidRequest as error:
        assert error.field
    else:
        assert request.response.strip()
