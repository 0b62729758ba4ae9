"""What a call is billed, and what a token quota is told."""

import pytest

from pas2 import PAS2, Settings
from pas2_core.models import Prompt
from pas2_core.providers.limits import DAY, MINUTE
from pas2_core.providers.prices import price_of
from pas2_core.providers.retry import OpenGate
from tests.support.calling import (
    PROMPT,
    WHY,
    chat,
    completion,
    every_way,
    failure,
    preset,
    providers,
)
from tests.support.simulator import Reply, error

PARIS = {"role": "assistant", "content": "Paris."}


def used(sent, written, **more):
    return {
        "prompt_tokens": sent,
        "completion_tokens": written,
        "total_tokens": sent + written,
    } | more


class RecordingGate(OpenGate):
    def enter(self, model, tokens):
        self.asked = tokens
        return tokens

    def leave(self, attempt):
        self.attempt = attempt


def test_prices_come_from_the_list_unless_the_operator_knows_better(monkeypatch):
    monkeypatch.setenv("PAS2_ENDPOINT_GROQ_URL", "http://127.0.0.1:1")
    settings = Settings.load(prices={"vllm:llama": [1, 2, 0.5]})

    assert price_of("mistral:mistral-large-latest", settings) == (0.7, 2.1)
    for model in ("mistral:ministral-3b-latest", "gemini:gemini-2.5-flash", "azure:gpt-4o"):
        assert min(price_of(model, settings)) > 0
    assert price_of("vllm:llama", settings) == (1, 2)
    assert price_of("ollama:llama3", settings) == (0, 0)
    for model in ("groq:llama-3.3-70b-versatile", "anthropic:no-such", "app:shop", "who:x"):
        assert price_of(model, settings) is None


@every_way
def test_thinking_is_output_and_cached_input_is_cheaper(simulator, model, sdk):
    usage = used(1000, 10, total_tokens=1500, prompt_tokens_details={"cached_tokens": 800})
    simulator.rule = lambda call: completion(PARIS, usage=usage)
    billed = chat(model, sdk=sdk, prices={model: [10, 100, 1]}).usage

    assert (billed.input_tokens, billed.output_tokens) == (1000, 500)
    assert billed.cost == pytest.approx((200 * 10 + 800 * 1 + 500 * 100) / 1e6)


def test_a_listed_model_has_a_price_for_cached_input(simulator):
    usage = used(10**5, 0, prompt_tokens_details={"cached_tokens": 10**5})
    simulator.rule = lambda call: completion(PARIS, usage=usage)
    assert chat("mistral:mistral-large-2512").usage.cost == pytest.approx(0.005)


def test_a_gateway_that_states_the_cost_is_believed(simulator, monkeypatch):
    preset(simulator, monkeypatch, "openrouter")
    monkeypatch.setenv("PAS2_ENDPOINT_PROXY_URL", f"{simulator.url}/proxy")
    simulator.rule = lambda call: completion(PARIS, usage=used(5, 5, cost=0.25))
    assert chat("openrouter:openai/gpt-4o-mini").usage.cost == 0.25

    for stated, cost in (("0.5", 0.5), ("0", None)):
        simulator.rule = lambda _, stated=stated: Reply(headers={"x-litellm-response-cost": stated})
        assert chat("proxy:x").usage.cost == cost


@every_way
def test_every_attempt_that_was_billed_is_counted(simulator, model, sdk):
    empty = completion({"role": "assistant", "content": ""}, usage=used(100, 7))
    replies = [empty, error(500), completion(PARIS, usage=used(100, 3))]
    simulator.rule = lambda call: replies.pop(0) if replies else empty

    usage = chat(model, sdk=sdk).usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (2, 200, 10)
    usage = failure(model, sdk=sdk, call_attempts=3).usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (3, 300, 21)
    assert usage.cost > 0


@pytest.mark.parametrize("role", ["paraphrase", "target", "judge"])
def test_a_result_counts_the_calls_of_a_step_that_failed(simulator, role):
    simulator.rule = lambda call: Reply(content="") if call.role == role else None
    result = PAS2(call_attempts=2).detect_hallucination("Why?", 1)

    assert len(simulator.seen(role)) >= 2
    assert result["usage"]["calls"] == len(simulator.calls)


@pytest.mark.parametrize(("model", "reserved"), [("openai:x", 4000), ("mistral:x", 0)])
def test_a_token_quota_books_max_tokens_where_the_provider_does(simulator, model, reserved):
    simulator.rule = lambda call: completion(PARIS, usage=used(9, 2))
    gate = RecordingGate()
    providers().chat(model, Prompt("target", WHY, max_tokens=4000), gate)

    assert reserved < gate.asked < reserved + 20
    assert gate.attempt.quota_tokens == 9 + max(reserved, 2)


def test_groq_counts_requests_by_the_day_and_tokens_by_the_minute(simulator, monkeypatch):
    preset(simulator, monkeypatch, "groq")
    headers = {
        f"x-ratelimit-{part}-{what}": value
        for what in ("requests", "tokens")
        for part, value in (("limit", "1000"), ("remaining", "999"), ("reset", "6s"))
    }
    simulator.rule = lambda call: Reply(headers=headers)
    providers().chat("groq:x", PROMPT, gate := RecordingGate())

    assert (gate.attempt.requests.window, gate.attempt.tokens.window) == (DAY, MINUTE)


def test_a_model_and_an_application_have_quotas_of_their_own(monkeypatch):
    monkeypatch.setenv("PAS2_QUOTAS", '{"openai:a": {"rpm": 60}, "app:my-shop": {"rpm": 5}}')
    monkeypatch.setenv("PAS2_APP_MY_SHOP_URL", "http://127.0.0.1:1/ask")
    monkeypatch.setenv("PAS2_APP_MY_SHOP_CONCURRENCY", "2")
    monkeypatch.setenv("PAS2_GROQ_RPM", "30")
    monkeypatch.setenv("PAS2_ENDPOINT_GROQ_TPM", "900")
    settings = Settings.load()

    assert (settings.quota_of("openai:a").rpm, settings.quota_of("openai:b").rpm) == (60, None)
    assert dict(settings.quota_of("app:my-shop")) == {"rpm": 5, "tpm": None, "concurrency": 2}
    assert (settings.endpoint("groq").rpm, settings.endpoint("groq").tpm) == (30, 900)
    monkeypatch.setenv("PAS2_QUOTAS", '{"openai:a": {"rpn": 60}}')
    with pytest.raises(ValueError, match="PAS2_QUOTAS"):
        Settings.load()
