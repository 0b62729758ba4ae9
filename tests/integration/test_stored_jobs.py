"""Job records as format version 1 wrote them. Every later release must pass this unchanged."""

import json

QUEUE = "1|bulk||[null,null,null,null]"
WAITING, HALF_DONE, ENDED = "a" * 32, "b" * 32, "c" * 32
COMMON = {
    "version": 1,
    "lane": "bulk",
    "request": '{"query":"Why?","n_paraphrases":1,"metadata":{"row":7},"a_later_field":1}',
    "queue": QUEUE,
    "place": 1798200000000000,
    "created": 1798200000000,
    "asks": 2,
    "wordings": 2,
}
MODEL = "mistral:mistral-large-latest"
RECORDS = {
    WAITING: {"status": "queued", "events": "starting,1798200000000;"},
    HALF_DONE: {
        "status": "running",
        "admitted": 1798200000100,
        "models": json.dumps({"target": MODEL, "paraphrase": MODEL, "judge": "openai:gpt-6-luna"}),
        "answerers": MODEL,
        "round": 2,
        "plan": '{"paraphrases":["How come?"],"usage":{"calls":1},"seconds":0.5}',
        "plan_id": "0123456789abcdef",
        "total": 2,
        "lacking": ",1,",
        "answer:0": '{"answer":{"query":"Why?","model":"m","text":"Because.","outcome":"ok"}}',
        "events": "starting,1798200000000;responses_progress,1798200001000,1,2,0;",
    },
    ENDED: {
        "status": "succeeded",
        "outcome": "consistent",
        "ended": 1798200002000,
        "events": "starting,1798200000000;a_later_stage,1798200001000;complete,1798200002000;",
        "result": '{"verdict":"consistent","original_query":"Why?","a_later_field":1}',
    },
}


def test_jobs_that_were_stored_in_version_1_open_and_finish(stack, provider):
    redis, client = stack.redis.client, stack.client()
    for job_id, fields in RECORDS.items():
        redis.hset(f"pas2:job:{job_id}", mapping=COMMON | fields)
    redis.zadd(f"pas2:queue:{QUEUE}", dict.fromkeys([WAITING, HALF_DONE], COMMON["place"]))
    redis.sadd("pas2:queues", QUEUE)
    stack.worker()

    assert client.job(WAITING).result(60).metadata == {"row": 7}
    assert client.job(HALF_DONE).result(60).original_response == "Because."
    assert len(provider.calls) == 4 + 2
    assert client.job(ENDED).result().verdict == "consistent"
    assert [event.stage for event in client.job(ENDED).events()] == ["starting", "complete"]
