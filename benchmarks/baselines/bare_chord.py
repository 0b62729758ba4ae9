"""Celery on 200 threads, with priorities and events, and no job store. Results go to a list."""

import os

import celery
import redis

from . import calls

URL = os.environ["PAS2_REDIS_URL"]
app = celery.Celery("bare", broker=URL, backend=URL)
app.conf.update(
    worker_pool="threads",
    worker_concurrency=200,
    worker_prefetch_multiplier=1,
    worker_send_task_events=True,
    task_ignore_result=True,
    broker_transport_options={"max_connections": 500},
    redis_max_connections=500,
)
results = redis.Redis.from_url(URL, max_connections=500)


@app.task(name="paraphrase", priority=6)
def paraphrase(query, count):
    wordings = calls.paraphrase(query, count)
    celery.chord(respond.s(wording) for wording in wordings)(judge.s(wordings))


@app.task(name="respond", priority=3)
def respond(wording):
    return calls.respond(wording)


@app.task(name="judge", priority=0)
def judge(answers, wordings):
    results.rpush("results", calls.judge(wordings, answers))
