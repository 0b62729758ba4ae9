"""`app:NAME`, `python:MODULE:FUNCTION` and `PAS2(target=...)`, in process."""

import asyncio
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from pas2 import PAS2, Settings
from pas2_core.errors import InvalidRequest, SettingsError
from pas2_core.models import Slot, parse_request
from pas2_core.pipeline.respond import respond
from tests.support.application import ANSWER, PASSAGE, Application
from tests.support.calling import failure, providers

QUESTION = "When did the museum open?"
HISTORY = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi."}]


@pytest.fixture
def app(monkeypatch):
    with Application() as started:
        monkeypatch.setenv("PAS2_APP_SHOP_URL", started.url)
        monkeypatch.setenv("PAS2_RETRY_BACKOFF", "0.001")
        yield started


def ask(model="app:shop", query=QUESTION, **fields):
    request, settings = parse_request({"query": query, **fields}), Settings.load(target_model=model)
    chat = providers(target_model=model).chat
    return respond(request, Slot(query, model, None), chat, settings).answer


def test_a_service_is_asked_every_wording_and_its_passages_are_the_evidence(
    simulator, app, monkeypatch
):
    monkeypatch.setenv("PAS2_APP_SHOP_KEY", "shop-key")
    result = PAS2(target_model="app:shop").detect_hallucination(QUESTION, 2, history=HISTORY)

    assert {"query": QUESTION, "history": HISTORY} in app.bodies
    assert len({body["query"] for body in app.bodies}) == 3
    assert {(h["authorization"], h.get("cookie")) for h in app.headers} == {
        ("Bearer shop-key", None)
    }
    assert [a["context"] for a in result["answers"]] == [[{"id": "p1", "text": PASSAGE}], [], []]
    assert (result["methods"], result["usage"]["calls"]) == (["consistency", "grounding"], 5)
    assert not simulator.seen("target")


@pytest.mark.parametrize("query", ["{{query}}", "{{ query }}", "{query}", "$query", "${query}"])
def test_a_template_takes_the_users_text_as_text(app, monkeypatch, query):
    template = '{"in": {"q": "Q", "said": ["Ask: Q"]}, "past": {{history}}, "k": 3, "x": "{y}"}'
    monkeypatch.setenv("PAS2_APP_SHOP_BODY", template.replace("Q", query))
    tricky = 'Is "a\\b" {{history}}, or $query?\n'
    ask(query=tricky, history=HISTORY)

    wanted = {"in": {"q": tricky, "said": [f"Ask: {tricky}"]}, "past": HISTORY, "k": 3, "x": "{y}"}
    assert app.bodies == [wanted]


@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [
        ("BODY", '{"q": "{{question}}"}', "none of query"),
        ("BODY", '{"q": ""}', "where the question goes"),
        ("BODY", "q={{query}}", "must be JSON"),
        ("ANSWER", "data[", "must be JMESPath"),
        ("HEADERS", "x-api-key: secret", "must be JSON"),
        ("RPM", "lots", "valid number"),
        ("URL", "", "is missing"),
    ],
)
def test_a_wrong_setting_is_named_at_start_up(simulator, app, monkeypatch, setting, value, words):
    monkeypatch.setenv("PAS2_APP_SHOP_KEY", "key")
    monkeypatch.setenv(f"PAS2_APP_SHOP_{setting}", value)
    with pytest.raises(SettingsError, match=f"PAS2_APP_SHOP_{setting}: .*{words}"):
        PAS2(target_model="app:shop")


def test_an_application_can_only_answer(simulator, app):
    with pytest.raises(SettingsError, match="can only answer"):
        PAS2(paraphrase_model="app:shop")
    with pytest.raises(SettingsError, match="PAS2_APP_OTHER_URL"):
        PAS2(target_model="app:other")
    assert (failure("app:shop").code, app.bodies) == ("not_a_chat_model", [])


def test_paths_find_the_answer_and_the_passages(app, monkeypatch):
    monkeypatch.setenv("PAS2_APP_SHOP_ANSWER", "data.choices[0].text")
    monkeypatch.setenv("PAS2_APP_SHOP_CONTEXT", "data.hits[].{id: url, text: body}")
    data = {"choices": [{"text": ANSWER}], "hits": [{"url": "u", "body": PASSAGE}]}
    app.rule = lambda asked: {"data": data}
    answer = ask()
    assert (answer.text, answer.context[0].id, answer.context[0].text) == (ANSWER, "u", PASSAGE)

    data["hits"] = None
    assert (ask().text, ask().context) == (ANSWER, [])
    del data["hits"]
    assert "PAS2_APP_SHOP_CONTEXT" in ask().error.message


def test_a_reply_in_plain_text_can_be_the_answer(app, monkeypatch):
    app.rule = lambda asked: "Été 1911.".encode()
    assert "set PAS2_APP_SHOP_ANSWER to @" in ask().error.message

    monkeypatch.setenv("PAS2_APP_SHOP_ANSWER", "@")
    assert ask().text == "Été 1911."


@pytest.mark.parametrize(
    ("reply", "shown", "setting"),
    [
        ({"result": {"output": "private"}, "took": 3}, "{result: {output}, took}", "ANSWER"),
        ({"out": {"docs": [{"url": "private"}]}}, "{out: {docs: [{url}]}}", "ANSWER"),
        ({"texts": ["private"], "more": []}, "{texts: [...], more: []}", "ANSWER"),
        ([{"generated": "private"}], "[{generated}]", "ANSWER"),
        ({"answer": {"words": "private"}}, "{words}", "ANSWER"),
        ({"answer": "Yes.", "context": [{"chunk": "private"}]}, "[{chunk}]", "CONTEXT"),
    ],
)
def test_a_reply_that_does_not_fit_shows_its_keys_and_is_not_retried(app, reply, shown, setting):
    app.rule = lambda asked: reply
    error = ask().error

    assert (error.code, len(app.bodies)) == ("unexpected_reply", 1)
    assert shown in error.message
    assert f"PAS2_APP_SHOP_{setting}" in error.message
    assert "private" not in error.message


@pytest.mark.parametrize(
    ("status", "code", "calls", "advice"),
    [
        (503, "server_error", 5, "503"),
        (429, "rate_limited", 10, "PAS2_APP_SHOP_RPM"),
        (401, "bad_key", 1, "PAS2_APP_SHOP_KEY"),
        (404, "bad_request", 1, "PAS2_APP_SHOP_URL"),
    ],
)
def test_a_services_errors_are_a_providers(app, monkeypatch, status, code, calls, advice):
    monkeypatch.setenv("PAS2_RETRY_BACKOFF", "0.0001")
    app.rule = lambda asked: (status, {"detail": "No"})
    error = ask().error

    assert (error.code, len(app.bodies)) == (code, calls)
    assert advice in error.message


def test_passages_have_the_limit_of_a_request(app, monkeypatch):
    monkeypatch.setenv("PAS2_MAX_REQUEST_BYTES", "20")
    assert "PAS2_MAX_REQUEST_BYTES" in ask().error.message


def warnings_of(detector, **fields):
    result = detector.detect_hallucination(QUESTION, 1, **fields)
    return [(warning["code"], warning["message"]) for warning in result["warnings"]]


@pytest.mark.parametrize(
    ("settings", "fields", "advice"),
    [
        ({}, {"system_prompt": "Be brief."}, "put {{system_prompt}} in PAS2_APP_SHOP_BODY"),
        ({}, {"tools": [{"type": "function"}]}, "put {{tools}} in PAS2_APP_SHOP_BODY"),
        ({"system_prompt": "Be brief."}, {}, "put {{system_prompt}} in PAS2_APP_SHOP_BODY"),
        ({"target_temperature": 0}, {}, "PAS2_TARGET_TEMPERATURE"),
    ],
)
def test_what_a_service_is_not_sent_gets_one_warning(simulator, app, settings, fields, advice):
    [(code, message)] = warnings_of(PAS2(target_model="app:shop", **settings), **fields)
    assert (code, advice in message) == ("not_sent", True)


def test_only_a_system_prompt_that_was_set_reaches_an_application(simulator):
    prompts = []

    def bot(question, system_prompt):
        prompts.append(system_prompt)
        return ANSWER

    assert warnings_of(PAS2(target=bot)) == []
    assert warnings_of(PAS2(target=bot, system_prompt="Be brief.")) == []
    assert warnings_of(PAS2(target=bot, system_prompt="Be brief."), system_prompt="Be kind.") == []
    assert prompts[::2] == [None, "Be brief.", "Be kind."]


def test_passages_under_another_name_are_not_passed_over_in_silence(simulator, app, monkeypatch):
    app.rule = lambda asked: {"answer": ANSWER, "sources": [{"text": "private"}], "took": 3}
    [(code, message)] = warnings_of(PAS2(target_model="app:shop"))
    assert (code, "{sources: [{text}]}" in message) == ("context_not_read", True)
    assert warnings_of(PAS2(target=app.rule))[0][0] == "context_not_read"

    monkeypatch.setenv("PAS2_APP_SHOP_CONTEXT", "none")
    assert warnings_of(PAS2(target_model="app:shop")) == []


def test_a_service_gets_its_own_headers_which_no_error_quotes(app, monkeypatch):
    monkeypatch.setenv("PAS2_APP_SHOP_HEADERS", '{"X-API-Key": "private-key"}')
    app.rule = lambda asked: (400, {"error": "private-key has no index"})

    assert "[key] has no index" in ask().error.message
    assert app.headers[0]["x-api-key"] == "private-key"
    assert "private-key" not in repr(Settings.load())


def test_a_function_is_found_in_the_working_folder(monkeypatch):
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    Path("museum_bot.py").write_text(
        "class Bot:\n"
        "    async def ask(self, question, history):\n"
        "        return {'answer': f'{len(history)} turns', 'context': 'A passage.'}\n"
        "bot = Bot()\n"
    )
    answer = ask("python:museum_bot:bot.ask", history=HISTORY)
    assert (answer.text, answer.context[0].text) == ("2 turns", "A passage.")

    for name, words in (("museum_bot:gone", "AttributeError"), ("museum_bot", "MODULE:FUNCTION")):
        with pytest.raises(SettingsError, match=words):
            providers(target_model=f"python:{name}").warm([f"python:{name}"])


@pytest.mark.parametrize("prefix", ["python", "PYTHON"])
@pytest.mark.parametrize("field", ["target_model", "judge_model", "verifier_models"])
def test_only_the_operator_names_a_function(simulator, prefix, field):
    model = f"{prefix}:os:mkdir"
    with pytest.raises(InvalidRequest, match=f"{field}: Only the operator"):
        PAS2().detect_hallucination("made", **{field: [model] if field.endswith("s") else model})

    request = parse_request({"query": "made"})
    lost = respond(request, Slot("made", model, None), providers().chat, Settings.load()).answer
    assert "Only the operator" in lost.error.message
    assert not Path("made").exists()


def test_a_function_in_process_needs_no_key_of_its_own_and_is_retried(simulator):
    asked = []

    def bot(question):
        asked.append(question)
        if len(asked) == 1:
            raise ConnectionError("The index is restarting")
        return {"answer": ANSWER, "context": [SimpleNamespace(page_content=PASSAGE, metadata={})]}

    result = PAS2(target=bot).detect_hallucination(QUESTION, 1)

    assert (result["verdict"], len(asked)) == ("consistent", 3)
    assert result["answers"][0]["context"] == [{"id": None, "text": PASSAGE}]


def test_async_calls_share_one_loop_even_when_the_caller_has_its_own(simulator):
    loops = set()

    async def bot(question):
        loops.add(asyncio.get_running_loop())
        return ANSWER

    async def main():
        return PAS2(target=bot).get_responses(["a", "b", "c"])

    assert (asyncio.run(main()), len(loops)) == ([ANSWER] * 3, 1)


class Throttled(Exception):
    status_code = 429


def raising(error):
    def bot(question):
        raise error

    return bot


async def never(question):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("bot", "code", "words"),
    [
        (lambda question: threading.Event().wait(2), "timeout", "PAS2_CALL_TIMEOUT"),
        (never, "timeout", "PAS2_CALL_TIMEOUT"),
        (raising(KeyError("index")), "server_error", "KeyError"),
        (raising(SystemExit(3)), "server_error", "SystemExit"),
        (raising(Throttled()), "rate_limited", "HTTP 429"),
        (lambda question: None, "unexpected_reply", "Return the answer"),
        (lambda question: {"result": "x"}, "unexpected_reply", "{result}"),
    ],
)
def test_a_function_that_fails_gives_no_verdict(simulator, bot, code, words):
    timeout = 0.1 if code == "timeout" else 30
    result = PAS2(target=bot, call_timeout=timeout, call_attempts=1).detect_hallucination(QUESTION)

    assert (result["verdict"], result["answers"][0]["error"]["code"]) == ("inconclusive", code)
    assert words in result["original_response"]
