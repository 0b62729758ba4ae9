"""Conversations, completions and passages, as a request reads them."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion

from pas2 import CheckRequest, InvalidRequest
from pas2_core.models.request import parse_request

CALL = {"id": "1", "type": "function", "function": {"name": "order", "arguments": "{}"}}
QUESTION = {"role": "user", "content": "Where is it?"}


def completion(finish="stop", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [choice],
    }


def test_a_conversation_is_cut_at_its_last_question():
    request = CheckRequest(
        messages=[
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": "Hello"},
            {"role": "assistant", "content": "Hi."},
            {"role": "user", "content": [{"type": "text", "text": "Where is it?"}]},
            {"role": "assistant", "content": None, "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "1", "content": {"city": "Brno"}},
            {"role": "assistant", "content": "In Brno."},
        ]
    )

    assert (request.query, request.response) == ("Where is it?", "In Brno.")
    assert [turn.role for turn in request.history] == ["system", "user", "assistant"]
    assert [turn.content for turn in request.tool_turns] == ["", '{"city": "Brno"}']
    assert request.has_evidence
    assert CheckRequest.model_validate_json(request.stored()) == request


@pytest.mark.parametrize("form", [dict, ChatCompletion.model_validate])
@pytest.mark.parametrize(
    ("given_as", "outcome"),
    [
        (completion(content="Here."), None),
        (completion("length", content="Here, and"), "cut_off"),
        (completion(content=None, refusal="No."), "refused"),
        (completion("tool_calls", content=None, tool_calls=[CALL]), "tool_call"),
    ],
)
def test_a_completion_gives_its_text_its_model_and_how_it_ended(form, given_as, outcome):
    request = CheckRequest(query="Where?", response=form(given_as))

    assert request.response.strip()
    assert (request.response_model, request.response_outcome) == ("m", outcome)
    assert request.target_model is None


def test_passages_come_in_the_forms_of_retrieval_libraries():
    document = SimpleNamespace(page_content="C.", metadata={"source": "c.md"})
    request = CheckRequest(query="Why?", context=["A.", {"id": 7, "text": "B."}, (document, 0.5)])

    assert [(p.id, p.text) for p in request.passages] == [(None, "A."), ("7", "B."), ("c.md", "C.")]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"messages": [QUESTION], "query": "Why?"}, "messages"),
        ({"messages": [{"role": "system", "content": "Be brief."}]}, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "messages"),
        ({"query": "Why?", "response": {"choices": []}}, "response"),
        ({"query": "Why?", "response": QUESTION}, "response"),
        ({"query": "Why?", "context": [{"title": "A"}]}, "context"),
        ({"query": "Why?", "tags": {"a:b": "c"}}, "tags"),
        ({"query": "Why?", "methods": ["magic"]}, "methods"),
        ({"query": "Why?", "n_paraphrases": 3, "max_paraphrases": 2}, "max_paraphrases"),
    ],
)
def test_a_bad_request_names_its_field(fields, named):
    with pytest.raises(InvalidRequest, match=named):
        parse_request(fields)


KEYS = st.sampled_from(["role", "content", "type", "text", "choices", "message", "tool_calls"])
WORDS = st.sampled_from(["user", "assistant", "tool", "text", "Why?", ""])
JSON = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.sampled_from(["messages", "response", "context", "history", "tools", "tags"]), JSON)
def test_any_json_is_a_request_or_is_refused_plainly(field, value):
    try:
        request = parse_request({field: value} | ({} if field == "messages" else {"query": "Why?"}))
    except InvalidRequest as error:
        assert "\n" not in str(error)
    else:
        assert CheckRequest.model_validate_json(request.stored()) == request
