"""Conversations, completions, frames and functions, through each way of submitting a check."""

import asyncio

import pandas
import pytest
from openai.types.chat import ChatCompletion

import pas2
from tests.support.serving import serve

QUESTION, PASSAGE = "When did the museum open?", "The museum opened in 1911."
CALL = {"id": "c", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
MESSAGES = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": QUESTION}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": PASSAGE},
]
ANSWER = {"role": "assistant", "content": "The museum opened in 1950."}
COMPLETION = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1,
    "model": "theirs",
    "choices": [{"index": 0, "finish_reason": "stop", "message": ANSWER}],
}
GROUNDED = {"methods": ["grounding"], "judge_model": "facts"}
WAYS = [
    f"{caller} {call}"
    for caller in ("client", "async", "http")
    for call in ("submit", "submit_many", "guard")
]


@pytest.fixture(scope="module")
def api(shared_fleet):
    return serve(shared_fleet)


def checked(way, stack, api, fields):
    """The result of one request. A refusal over HTTP is raised as the clients raise it."""
    caller, call = way.split()
    client = stack.client()
    if caller == "http":
        path, body = {
            "submit": ("checks", fields),
            "submit_many": ("batches", {"checks": [fields]}),
            "guard": ("guard", {**fields, "timeout": 60}),
        }[call]
        reply = api.post(f"/v1/{path}", json=body).json()
        if "error" in reply:
            raise pas2.InvalidRequest(reply["error"]["message"], reply["error"]["field"])
        job_or_batch = reply["result"]["job_id"] if call == "guard" else reply["id"]
    else:
        sender = client
        if caller == "async":
            sender = pas2.AsyncClient(stack.redis.url, settings=stack.settings())
        if call == "submit_many":
            made = sender.submit_many([fields])
        else:
            made = getattr(sender, call)(**fields, **({"timeout": 60} if call == "guard" else {}))
        made = asyncio.run(made) if caller == "async" else made
        job_or_batch = made.result.job_id if call == "guard" else made.id
    if call == "submit_many":
        return client.batch(job_or_batch).jobs()[0].result(60)
    return client.job(job_or_batch).result(60)


@pytest.mark.parametrize("way", WAYS)
def test_a_conversation_is_checked_against_its_tools_result(fleet, api, way):
    completion = COMPLETION if "http" in way else ChatCompletion(**COMPLETION)
    for fields, model in (
        ({"messages": MESSAGES, "response": completion}, "theirs"),
        ({"messages": MESSAGES, "response": ANSWER}, None),
        ({"messages": [*MESSAGES, ANSWER]}, None),
    ):
        result = checked(way, fleet, api, fields | GROUNDED)

        assert (result.original_query, result.original_response) == (QUESTION, ANSWER["content"])
        assert (result.verdict, result.answers[0].model) == ("hallucination", model)
        assert result.claims[0].evidence[0].text == PASSAGE
    assert not fleet.provider.calls


@pytest.mark.parametrize("way", WAYS)
def test_a_tool_call_is_inconclusive_and_so_is_a_picture_with_no_evidence(fleet, api, way):
    called = checked(way, fleet, api, {"messages": MESSAGES[:3], "judge_model": "facts"})
    picture = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}

    assert (called.verdict, called.answers[0].outcome) == ("inconclusive", "tool_call")
    assert not fleet.provider.calls
    unseen = checked(way, fleet, api, {"messages": [picture], "response": "A cat."})
    assert (unseen.error.code, fleet.provider.calls) == ("no_evidence", [])


@pytest.mark.parametrize("way", WAYS)
def test_a_request_names_no_function(fleet, api, way):
    for field in ("target_model", "paraphrase_model", "judge_model", "verifier_models"):
        for name in ("python:json:dumps", " python:json:dumps", "Python:json:dumps"):
            named = {field: [name] if field == "verifier_models" else name}
            with pytest.raises(pas2.InvalidRequest, match=field):
                checked(way, fleet, api, {"query": QUESTION, "response": "In 1911.", **named})


def test_a_frames_rows_are_checked_and_its_other_columns_come_back(fleet):
    frame = pandas.DataFrame(
        {
            "user_input": [QUESTION, QUESTION],
            "response": [PASSAGE, ANSWER["content"]],
            "retrieved_contexts": [pandas.Series([PASSAGE]).to_numpy()] * 2,
            "score": [0.5, None],
        }
    )
    client = fleet.client()
    asynchronous = pas2.AsyncClient(fleet.redis.url, settings=fleet.settings())
    for batch in (
        client.submit_many(frame, **GROUNDED, metadata={"run": 1}),
        asyncio.run(asynchronous.submit_many(frame, **GROUNDED, metadata={"run": 1})),
    ):
        results = [job.result(60) for job in client.batch(batch.id).jobs()]

        assert [result.verdict for result in results] == ["consistent", "hallucination"]
        assert [(r.metadata["run"], r.metadata["score"]) for r in results] == [(1, 0.5), (1, None)]
    with pytest.raises(pas2.InvalidRequest, match="Request 1"):
        client.submit_many(pandas.DataFrame({"question": [QUESTION, float("nan")]}))
    with pytest.raises(pas2.InvalidRequest, match="python: function"):
        client.submit_many(frame.assign(target_model="python:json:dumps"))
