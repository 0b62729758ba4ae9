"""The README's local check, on a small real model."""

from pas2 import PAS2, CheckResult

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_local_model_answers_through_redis_and_a_worker_with_no_paid_call(stack, provider):
    done = stack.run(
        *("check", "--local", "--json", "-n", 1, "What is the capital of France?"),
        redis_url=None,
        local_model=MODEL,
        target_max_tokens=16,
        RAYON_NUM_THREADS=1,  # The other tests need the cores.
    )

    assert done.returncode == 0, done.stderr
    result = CheckResult.model_validate_json(done.stdout)
    assert "Paris" in result.original_response
    assert (result.judge, result.usage.calls, result.usage.cost) == ("facts", 3, 0)
    assert not provider.calls


def test_questions_of_one_length_that_are_asked_together_are_all_answered(monkeypatch):
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    local = f"local:{MODEL}"
    detector = PAS2(
        target_model=local, paraphrase_model=local, judge_model="facts", target_max_tokens=10
    )
    capitals = {"France": "Paris", "Spain": "Madrid", "Italy": "Rome", "Japan": "Tokyo"}

    answers = detector.get_responses([f"What is the capital of {land}?" for land in capitals])

    for capital, answer in zip(capitals.values(), answers, strict=True):
        assert capital in answer
