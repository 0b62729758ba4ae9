"""Requests take the form that each provider wants."""

import pytest

from pas2 import PAS2
from pas2_core.conversation import read
from pas2_core.errors import ProviderError
from pas2_core.models import Message, Prompt
from pas2_core.providers import json_modes
from tests.support.calling import WHY, chat, completion, every_way, failure, preset, providers
from tests.support.simulator import Reply, error, tool_call

SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
STRICT = Prompt("target", WHY, schema=SCHEMA)
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]
CALL = {"id": "call_x1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
TOOL_CHAT = [
    {"role": "user", "content": "Is it raining in Oslo?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_x1", "content": "Rain, 4 degrees."},
]


def formats(simulator):
    return [call.body.get("response_format", {}).get("type") for call in simulator.calls]


@every_way
def test_a_schema_is_sent_as_strict(simulator, model, sdk):
    chat(model, STRICT, sdk)
    sent = simulator.calls[0].body["response_format"]["json_schema"]
    assert (sent["schema"], sent["strict"]) == (SCHEMA, True)


@pytest.mark.parametrize("words", ["Something is off", "Failed to make JSON for the json_schema"])
def test_one_odd_400_does_not_turn_strict_schemas_off(simulator, words):
    simulator.rule = lambda call: error(400, words) if len(simulator.calls) == 1 else None
    made = providers()
    for _ in range(2):
        made.chat("openai:x", STRICT)
    assert formats(simulator) == ["json_schema", "json_object", "json_schema"]


def test_a_server_that_always_refuses_schemas_is_spared_them_for_a_while(simulator, monkeypatch):
    simulator.rule = lambda call: error(400) if formats(simulator)[-1] == "json_schema" else None
    made = providers()
    for _ in range(5):
        made.chat("openai:x", STRICT)
    assert formats(simulator) == ["json_schema", "json_object"] * 3 + ["json_object"] * 2

    simulator.calls.clear()
    monkeypatch.setattr(json_modes, "REMEMBER_SECONDS", 0)
    made = providers()
    for _ in range(4):
        made.chat("openai:x", STRICT)
    assert formats(simulator).count("json_schema") == 4


@pytest.mark.parametrize(
    ("model", "refused", "wanted"),
    [
        ("mistral:x", "max_tokens", "max_completion_tokens"),
        ("openai:x", "max_completion_tokens", "max_tokens"),
    ],
)
def test_the_other_name_for_the_token_limit_is_learned(simulator, model, refused, wanted):
    refusal = error(400, f"The parameter {refused} is not supported here.")
    simulator.rule = lambda call: refusal if refused in call.body else None
    made = providers(call_attempts=1)
    for _ in range(2):
        made.chat(model, Prompt("target", WHY, max_tokens=9))
    assert [call.body.get(wanted) for call in simulator.calls] == [None, 9, 9]


def test_a_server_that_takes_neither_name_fails_the_call(simulator):
    simulator.rule = lambda call: error(400, "Unsupported: max_tokens, max_completion_tokens")
    assert failure("openai:x", Prompt("target", WHY, max_tokens=9)).code == "bad_request"
    assert len(simulator.calls) == 3


def test_mistral_gets_no_empty_assistant_turn_and_no_late_system_turn(simulator):
    turns = [("user", "Hi"), ("assistant", " "), ("system", "Be brief."), ("user", "Why?")]
    prompt = Prompt("target", [Message(role=role, content=text) for role, text in turns])
    chat("mistral:x", prompt)
    chat("openai:x", prompt)

    roles = [[turn["role"] for turn in call.body["messages"]] for call in simulator.calls]
    assert roles == [["system", "user", "user"], [role for role, _ in turns]]


@pytest.mark.parametrize("model", ["mistral:x", "openai:x"])
def test_tools_and_their_results_go_with_every_wording(simulator, model):
    result = PAS2(target_model=model).detect_hallucination(messages=TOOL_CHAT, tools=TOOLS)

    calls = simulator.seen("target")
    assert (len({call.text for call in calls}), result["error"]) == (4, None)
    for call in calls:
        asked, returned = call.body["messages"][-2:]
        assert call.body["tools"][0]["function"]["name"] == "weather"
        assert (asked["tool_calls"][0]["id"], returned["tool_call_id"]) == ("call_x1", "call_x1")
        assert returned["content"] == "Rain, 4 degrees."


def test_mistral_is_given_parameters_for_a_tool_that_has_none(simulator):
    tools = [{"type": "function", "function": {"name": "now"}}]
    result = PAS2().detect_hallucination("What time is it?", tools=tools)

    assert result["verdict"] == "consistent"
    [sent] = simulator.seen("target")[0].body["tools"]
    assert sent["function"]["parameters"] == {"type": "object", "properties": {}}


def test_a_log_from_before_tool_call_ids_is_given_them(simulator):
    older = [
        TOOL_CHAT[0],
        {"role": "assistant", "content": None, "function_call": CALL["function"]},
        {"role": "function", "name": "weather", "content": "Rain."},
    ]
    chat("openai:x", Prompt("target", read(older, "history").messages))
    _, asked, returned = simulator.calls[0].body["messages"]
    assert asked["tool_calls"][0]["id"] == returned["tool_call_id"]


def test_arguments_that_a_log_keeps_as_an_object_are_sent_as_text(simulator):
    call = {"id": "a", "function": {"name": "weather", "arguments": {"city": "Tromsø"}}}
    turns = [TOOL_CHAT[0], {"role": "assistant", "tool_calls": [call]}]
    chat("openai:x", Prompt("target", read(turns, "history").messages))

    [sent] = simulator.calls[0].body["messages"][1]["tool_calls"]
    assert sent["function"]["arguments"] == '{"city": "Tromsø"}'


def test_mistral_gets_its_own_kind_of_tool_call_id_once_it_asks(simulator):
    refusal = error(400, "Tool call id was call_x1 but must have a length of 9.")
    simulator.rule = lambda call: refusal if "call_x1" in str(call.body) else None
    chat("mistral:x", Prompt("target", list(map(Message.model_validate, TOOL_CHAT))))

    _, asked, returned = simulator.calls[-1].body["messages"]
    assert asked["tool_calls"][0]["id"] == returned["tool_call_id"]
    assert (len(returned["tool_call_id"]), len(simulator.calls)) == (9, 2)


@every_way
def test_a_tool_call_is_an_outcome_that_is_counted_and_not_retried(simulator, model, sdk):
    simulator.rule = lambda call: tool_call("weather", city="Oslo")
    reply = chat(model, sdk=sdk)

    assert (reply.outcome, reply.usage.calls, len(simulator.calls)) == ("tool_call", 1, 1)
    assert "weather" in reply.text


@every_way
@pytest.mark.parametrize("message", [None, {"role": "assistant", "content": "It begins"}])
def test_a_filter_that_gives_its_reason_is_still_a_filter(simulator, model, sdk, message):
    simulator.rule = lambda call: completion(message, "content_filter: SAFETY")
    assert (chat(model, sdk=sdk).outcome, len(simulator.calls)) == ("filtered", 1)


@pytest.mark.parametrize(
    ("counted", "cut"), [(4096, True), (4098, True), (900, True), (4500, False), (6000, False)]
)
def test_a_prompt_that_ollama_cut_in_silence_is_an_error(simulator, monkeypatch, counted, cut):
    preset(simulator, monkeypatch, "ollama")
    usage = {"prompt_tokens": counted, "completion_tokens": 1}
    simulator.rule = lambda call: completion({"content": "Yes."}, usage=usage)
    prompt = Prompt("target", [Message(role="user", content="word " * 4000)])

    if cut:
        assert "OLLAMA_CONTEXT_LENGTH" in failure("ollama:llama3", prompt).message
    else:
        assert chat("ollama:llama3", prompt).text == "Yes."


def test_ollama_is_asked_at_temperature_0_unless_one_is_set(simulator, monkeypatch):
    preset(simulator, monkeypatch, "ollama")
    chat("ollama:llama3")
    chat("ollama:llama3", Prompt("target", WHY, temperature=0.7))
    assert [call.body["temperature"] for call in simulator.calls] == [0, 0.7]


def test_a_probe_has_the_targets_settings_so_that_a_wrong_one_shows(simulator):
    simulator.rule = lambda call: error(400) if "temperature" in call.body else Reply()
    made = providers(target_temperature=0.3)

    assert made.probe("openai:gpt-6-luna").outcome == "ok"
    with pytest.raises(ProviderError, match="400"):
        made.probe("mistral:mistral-large-latest")
    assert [call.role for call in simulator.calls] == ["probe", "probe"]


@pytest.mark.parametrize(
    ("name", "effort"), [("gpt-6-luna", "none"), ("gpt-5.6-sol", "none"), ("gpt-4o", None)]
)
def test_models_that_take_tools_only_without_reasoning(simulator, name, effort):
    chat(f"openai:{name}", Prompt("target", WHY, tools=TOOLS))
    chat(f"openai:{name}")
    assert [call.body.get("reasoning_effort") for call in simulator.calls] == [effort, None]


def test_a_deployment_that_refuses_tools_beside_reasoning_is_asked_again(simulator):
    words = (
        "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'."
    )
    simulator.rule = lambda call: None if "reasoning_effort" in call.body else error(400, words)
    assert chat("openai:own-name", Prompt("target", WHY, tools=TOOLS)).outcome == "ok"


@pytest.mark.parametrize("signature", ["c2lnbmVk", None])
def test_gemini_gets_a_calls_signature_back(simulator, monkeypatch, signature):
    preset(simulator, monkeypatch, "gemini")
    call = CALL | (
        {"extra_content": {"google": {"thought_signature": signature}}} if signature else {}
    )
    turns = [TOOL_CHAT[0], TOOL_CHAT[1] | {"tool_calls": [call]}, TOOL_CHAT[2]]
    chat("gemini:gemini-3.5-flash-lite", Prompt("target", read(turns, "history").messages))
    sent = simulator.calls[0].body["messages"][1]["tool_calls"][0]["extra_content"]
    assert sent == {
        "google": {"thought_signature": signature or "skip_thought_signature_validator"}
    }


def test_anthropic_alone_gets_its_workspace(simulator, monkeypatch):
    preset(simulator, monkeypatch, "anthropic")
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    chat("anthropic:claude")
    chat("openai:x")
    assert [call.headers.get("anthropic-workspace-id") for call in simulator.calls] == [
        "wrkspc_1",
        None,
    ]
