"""The README's first command, on a small real model."""

from pas2 import CheckResult


def test_a_local_model_answers_through_redis_and_a_worker_with_no_paid_call(stack, provider):
    done = stack.run(
        *("check", "--local", "--json", "-n", 1, "What is the capital of France?"),
        redis_url=None,
        local_model="HuggingFaceTB/SmolLM2-135M-Instruct",
        target_max_tokens=16,
        RAYON_NUM_THREADS=1,  # The other tests need the cores.
    )

    assert done.returncode == 0, done.stderr
    result = CheckResult.model_validate_json(done.stdout)
    assert "Paris" in result.original_response
    assert (result.judge, result.usage.calls, result.usage.cost) == ("facts", 3, 0)
    assert not provider.calls
