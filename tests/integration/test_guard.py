"""The guard, from both clients, over HTTP and as LiteLLM's guardrail."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import pas2
from pas2.client import GuardDecision
from tests.support.checks import holding
from tests.support.serving import TOKEN, http_client, metrics, problem, serve
from tests.support.simulator import answer_to, error
from tests.support.stack import wait_until

QUESTION = "What is the capital of Australia?"
RIGHT, WRONG = answer_to(QUESTION), "The answer is 1."
LITELLM = "/beta/litellm_basic_guardrail_api"
WAYS = ["client", "async", "http"]


@pytest.fixture(scope="module")
def server(shared_fleet):
    return serve(shared_fleet, api_token=TOKEN)


@pytest.fixture
def api(server, fleet):
    yield server
    assert "ERROR" not in server.process.output


def guard_by(way, stack, api):
    """A function from a guard's arguments to its decision."""
    if way == "client":
        return stack.client().guard
    client = pas2.AsyncClient(stack.redis.url, settings=stack.settings())

    def guard(query, **fields):
        if way == "async":
            return asyncio.run(client.guard(query, **fields))
        reply = api.post("/v1/guard", json={"query": query, **fields})
        if reply.status_code == 422:
            raise pas2.InvalidRequest(reply.json()["error"]["message"])
        return GuardDecision(**reply.raise_for_status().json())

    return guard


def counted(api, reason):
    return metrics(api)["pas2_guard_decisions_total", reason]


@pytest.mark.parametrize("way", WAYS)
def test_it_passes_flags_and_fails_as_the_check_does(api, fleet, way):
    guard, before = guard_by(way, fleet, api), counted(api, "flagged")
    passed = guard(QUESTION, response=RIGHT, timeout=60, on_failure="block", tags={"a": "b"})
    flagged = guard(QUESTION, response=WRONG, timeout=60)
    fleet.provider.rule = lambda call: error(400) if call.role == "judge" else None
    failed = guard(f"{QUESTION} {way}", response=WRONG, timeout=60, on_failure="block")

    assert (passed.allowed, passed.reason, passed.result.tags) == (True, "passed", {"a": "b"})
    assert (flagged.allowed, flagged.reason) == (False, "flagged")
    assert (failed.allowed, failed.reason) == (False, "inconclusive")
    assert failed.message == failed.result.error.message
    wait_until(lambda: counted(api, "flagged") == before + 1)
    with pytest.raises(pas2.InvalidRequest, match="judge_model"):
        guard(QUESTION, response=RIGHT, timeout=60, judge_model="openai:costly")


@pytest.mark.parametrize("way", WAYS)
def test_a_timeout_cancels_the_job_and_is_counted(api, fleet, way):
    def cancelled():
        return metrics(api)["pas2_jobs_total", "cancelled"]

    hold, before = holding(fleet.provider, "paraphrase"), (counted(api, "timeout"), cancelled())
    decision = guard_by(way, fleet, api)(QUESTION, response=RIGHT, timeout=0.5)

    assert (decision.allowed, decision.reason, decision.result) == (False, "timeout", None)
    wait_until(lambda: (counted(api, "timeout"), cancelled()) == (before[0] + 1, before[1] + 1))
    hold.set()


def test_cancelling_the_callers_task_cancels_the_job(fleet):
    hold = holding(fleet.provider, "paraphrase")
    client = pas2.AsyncClient(fleet.redis.url, settings=fleet.settings())

    async def main():
        guarding = asyncio.create_task(client.guard(QUESTION, response=RIGHT, timeout=60))
        await asyncio.to_thread(wait_until, lambda: fleet.provider.calls)
        guarding.cancel()

    asyncio.run(main())
    wait_until(lambda: not fleet.client().inspector.jobs("running", 5))
    hold.set()


def test_the_deadline_holds_while_redis_hangs_and_nothing_is_left_running(stack):
    api = serve(stack)
    guards = [guard_by(way, stack, api) for way in WAYS]
    for guard in guards:  # Each has a connection, on which a submit can then hang.
        assert guard(QUESTION, response=RIGHT, timeout=60).cause == "no_worker"
    wait_until(lambda: counted(api, "unavailable") == 3)

    stack.redis.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor(18) as pool:
        options = {"response": RIGHT, "timeout": 0.1, "on_failure": "block"}
        decisions = list(pool.map(lambda guard: guard(QUESTION, **options), guards * 6))
    gateway = call(api, "response", "1", [RIGHT], timeout=0.1, on_failure="block")
    stack.redis.process.send_signal(signal.SIGCONT)

    # Had a guard waited for its connection's own timeout, it would say `unavailable`.
    assert {(decision.allowed, decision.reason) for decision in decisions} == {(False, "timeout")}
    assert "(timeout)" in gateway.json()["blocked_reason"]
    wait_until(lambda: counted(api, "timeout") >= 19)
    wait_until(lambda: metrics(api)["pas2_backlog_jobs", "interactive"] == 0)

    stack.redis.kill()
    for guard in guards:
        decision = guard(QUESTION, response=RIGHT, timeout=60, on_failure="allow")
        assert (decision.allowed, decision.reason) == (True, "unavailable")
        assert "cannot be reached" in decision.message
    assert call(api, "request", "1", [QUESTION]).json() == {"action": "NONE"}
    stack.redis.start()
    wait_until(lambda: counted(api, "unavailable") >= 3)
    assert "ERROR" not in api.process.output


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({}, "response"),
        ({"response": "r", "timeout": -1}, "timeout"),
        ({"response": "r", "on_failure": "deny"}, "on_failure"),
        ({"response": "r", "lane": "bulk"}, "lane"),
    ],
)
def test_bad_input_over_http_names_its_field(api, fields, field):
    assert problem(api.post("/v1/guard", json={"query": "q", **fields}), 422)["field"] == field


def call(api, kind, call_id, texts, messages=None, **options):
    body = {
        "input_type": kind,
        "litellm_call_id": call_id,
        "texts": texts,
        "structured_messages": messages,
        "request_data": {},
        "additional_provider_specific_params": {"timeout": 60, **options},
    }
    return api.post(LITELLM, json=body)


@pytest.fixture
def gateway(api):
    return http_client(api.port, {"x-api-key": TOKEN})


def test_litellms_two_calls_are_joined_by_their_id(gateway, fleet):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": QUESTION}]
    for call_id, messages in (("chat", chat), ("plain", None)):
        assert call(gateway, "request", call_id, [QUESTION], messages).json() == {"action": "NONE"}
    assert not fleet.provider.calls

    assert call(gateway, "response", "chat", [RIGHT]).json() == {"action": "NONE"}
    assert {seen.body["messages"][0]["content"] for seen in fleet.provider.seen("target")} == {
        "Be brief."
    }
    for call_id in ("chat", "plain"):
        blocked = call(gateway, "response", call_id, [WRONG]).json()
        assert (blocked["action"], "flagged" in blocked["blocked_reason"]) == ("BLOCKED", True)
        assert WRONG not in blocked["blocked_reason"]
    kept = fleet.redis.client.keys("pas2:gateway:*")
    assert kept and all(0 < fleet.redis.client.ttl(key) <= 600 for key in kept)


def test_a_gateway_passes_preambles_and_reasoning_and_keeps_its_callers_apart(gateway):
    def send(kind, call_id, text, caller="a", **more):
        body = {
            "input_type": kind,
            "litellm_call_id": call_id,
            "texts": [text],
            "model": "m",
            **more,
        }
        body["request_data"] = {"user_api_key_hash": caller}
        body["additional_provider_specific_params"] = {"timeout": 60, "judge_model": "facts"}
        return gateway.post(LITELLM, json=body).json()["action"]

    def ask(call_id, price, caller="a"):
        chat = [
            {"role": "user", "content": "Price?"},
            {"role": "tool", "content": f"It costs {price}."},
        ]
        send("request", call_id, "Price?", caller, structured_messages=chat)

    calls = [{"id": "c", "type": "function", "function": {"name": "order", "arguments": "{}"}}]
    for text, action in (("I'll look up order A-17.", "NONE"), ("You get $500 back.", "BLOCKED")):
        send("request", text, "Where is order A-17?")
        assert send("response", text, text, tool_calls=calls) == action

    ask("shared", "$12"), ask("shared", "$18", "b")
    assert send("response", "shared", "It costs $12.") == "NONE"
    assert send("response", "shared", "It costs $12.", "b") == "BLOCKED"
    assert send("response", "shared", "I wondered whether it costs $99.") == "NONE"
    assert send("response", "shared", "It costs $12. Delivery costs $99.") == "BLOCKED"
    ask("shared", "$12")  # The id is used again, so the next text may be an answer.
    assert send("response", "shared", "The price is $99.") == "BLOCKED"


def test_a_call_that_cannot_be_checked_is_a_failure_and_not_an_error(gateway, api, fleet):
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}]
    call(gateway, "request", "picture", [], picture)
    call(gateway, "request", "long", ["Why? " * 2000])

    for call_id in ("picture", "long", "never seen", None):
        allowed = call(gateway, "response", call_id, [WRONG], on_failure="allow")
        assert allowed.json() == {"action": "NONE"}
        blocked = call(gateway, "response", call_id, [WRONG]).json()
        assert "(inconclusive" in blocked["blocked_reason"]
    only_tool_calls = call(gateway, "response", "long", [], on_failure="block")
    assert only_tool_calls.json() == {"action": "NONE"}
    assert not fleet.provider.calls
    assert "pre_call" in api.process.output


@pytest.mark.parametrize(
    "options", [{"on_failure": "deny"}, {"treshold": 1}, {"query": "q"}, {"judge_model": "nli"}]
)
def test_a_mistake_in_the_gateways_configuration_is_an_error(gateway, options):
    call(gateway, "request", "options", [QUESTION])
    refusal = problem(call(gateway, "response", "options", [RIGHT], **options), 422)

    assert refusal["field"] == f"additional_provider_specific_params.{next(iter(options))}"


def test_the_gateways_route_needs_the_token_and_has_the_size_limit(gateway, api):
    for headers in ({}, {"x-api-key": "wrong"}):
        problem(call(http_client(api.port, headers), "request", "1", [QUESTION]), 401)
    problem(http_client(api.port, {"x-api-key": TOKEN}).post("/v1/guard", json={}), 401)
    assert call(gateway, "request", "embeddings", ["x" * 3_000_000]).json() == {"action": "NONE"}
    assert call(gateway, "response", "embeddings", [RIGHT]).json()["action"] == "BLOCKED"
    problem(api.post("/v1/guard", json={"query": "q", "response": "x" * 1_000_000}), 413)
