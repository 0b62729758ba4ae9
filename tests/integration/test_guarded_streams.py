"""`guard_stream` and repairs, through real workers."""

import asyncio
import csv
import json
import threading

import pytest

import pas2
from tests.support.serving import serve
from tests.support.simulator import Reply
from tests.support.stack import wait_until

ASKED = {"query": "What are the terms?", "context": ["Delivery costs $12. Returns take 30 days."]}
FREE = ASKED | {"judge_model": "facts"}
FIRST, BAD, LAST = "Delivery costs $12.", " Wrapping costs $77.", " Returns take 30 days."


def events(text):
    return [
        {"choices": [{"index": 0, "delta": {"content": piece}}], "model": "m"} for piece in text
    ]


def jobs(fleet):
    return {job.id: job.status for job in fleet.client().inspector.jobs(None, 1000)}


def test_a_sentence_comes_while_the_next_is_written_and_waiting_holds_no_worker(fleet):
    go_on, before = threading.Event(), jobs(fleet)

    def source():
        yield from events(f"{FIRST} Ret")
        assert go_on.wait(60)
        yield from events("urns take 30 days. 🙂\n")

    streams = [fleet.client().guard_stream(source(), **FREE) for _ in range(10)]
    assert [next(stream) for stream in streams] == [FIRST] * 10
    wait_until(lambda: not fleet.redis.client.exists("pas2:admitted"))
    go_on.set()
    for stream in streams:
        assert "".join(stream) == f"{LAST} 🙂\n"
        result = stream.decision.result
        assert (stream.decision.text, result.original_response) == (f"{FIRST}{LAST} 🙂\n",) * 2
        assert (len(result.claims), result.answers[0].model) == (2, "m")
    assert len(jobs(fleet).keys() - before) == 10


@pytest.mark.parametrize(("repair", "shown"), [(False, FIRST), (True, FIRST + LAST)])
def test_a_flagged_claim_ends_an_async_stream_or_is_left_out(fleet, repair, shown):
    async def source():
        for word in (FIRST + BAD + LAST).split(" "):
            yield f"{word} "
            await asyncio.sleep(0.01)

    async def read():
        client = pas2.AsyncClient(fleet.redis.url, settings=fleet.settings())
        stream = client.guard_stream(source(), repair=repair, **FREE)
        return "".join([text async for text in stream]), stream.decision

    text, decision = asyncio.run(read())
    assert (text, decision.reason, decision.text) == (shown, "flagged", shown if repair else None)


@pytest.mark.parametrize("who", ["reader", "source"])
def test_the_job_is_cancelled_when_either_side_leaves(fleet, who):
    go_on, before = threading.Event(), jobs(fleet)

    def source():
        yield f"{FIRST} Ret"
        go_on.wait(60)
        raise TimeoutError("The model's own")

    stream = fleet.client().guard_stream(source(), on_failure="allow", **FREE)
    assert next(stream) == FIRST
    if who == "reader":
        stream.close()
    else:
        go_on.set()
        with pytest.raises(TimeoutError, match="own"):
            next(stream)
    wait_until(lambda: [s for job, s in jobs(fleet).items() if job not in before] == ["cancelled"])
    go_on.set()


@pytest.mark.parametrize(("on_failure", "shown"), [("block", ""), ("allow", FIRST + BAD)])
def test_with_no_worker_on_failure_decides(stack, on_failure, shown):
    stream = stack.client().guard_stream([FIRST, BAD], on_failure=on_failure, **FREE)
    assert ("".join(stream), stream.decision.cause) == (shown, "no_worker")


@pytest.mark.parametrize(("rewrite", "shown"), [(FIRST, FIRST), ("It costs $99.", "")])
def test_a_paid_judge_gets_the_whole_stream_and_only_a_rewrite_that_passes_is_shown(
    fleet, rewrite, shown
):
    def rule(call):
        if call.body["messages"][0]["content"].startswith("You correct"):
            return Reply(content=rewrite)
        answer = json.loads(call.body["messages"][1]["content"])["answers"][0]["answer"]
        return Reply(content=json.dumps({"hallucination_detected": answer != FIRST}))

    fleet.provider.rule = rule
    stream = fleet.client().guard_stream([FIRST, BAD], repair=True, **ASKED)
    assert ("".join(stream), stream.decision.allowed) == (shown, False)
    assert stream.decision.result.usage.calls == len(fleet.provider.calls) == 3


def test_the_gateway_a_batch_and_a_comparison_carry_repairs_and_faults(fleet):
    api = serve(fleet)
    options = {
        "additional_provider_specific_params": {
            "repair": True,
            "judge_model": "facts",
            "context": ASKED["context"],
        }
    }
    for kind, text in (("request", ASKED["query"]), ("response", FIRST + BAD)):
        body = {"input_type": kind, "litellm_call_id": "1", "texts": [text], **options}
        reply = api.post("/beta/litellm_basic_guardrail_api", json=body).json()
    assert reply == {"action": "GUARDRAIL_INTERVENED", "texts": [FIRST]}

    for name, answer in (("a", FIRST), ("b", f"{LAST} Delivery costs $18.")):
        rows = (json.dumps(ASKED | {"id": f"r{n}", "response": answer}) for n in range(20))
        flags = "--judge", "facts", "--method", "grounding", "--repair", "--sample", "10%"
        assert not fleet.run(
            "batch", "-", "-o", f"{name}.csv", *flags, stdin="\n".join(rows)
        ).returncode
    with (fleet.folder / "b.csv").open(encoding="utf-8-sig") as file:
        assert [row["repaired_response"] for row in csv.DictReader(file)] == [LAST] * 2
    for fault, worse in (("wrong_figure", 2), ("invented", 0)):
        found = json.loads(
            fleet.run("compare", "a.csv", "b.csv", "--json", "--fault", fault).stdout
        )
        assert (found["worse"], [group["key"] for group in found["faults"]]) == (
            worse,
            [fault] if worse else [],
        )
