"""5,000 jobs through worker kills, Redis restarts and 10% provider errors, at default settings.

    python3 run.py benchmark soak [--jobs 5000] [--seed 1]

Every 10 to 20 s one of two workers or Redis gets SIGKILL, in turn, and is started again. The seed
fixes the schedule and the provider's draws. The exit status is 1 if a job was lost or failed, got
another's answer, or if 5% of the calls were repeated. Last, it times the recovery from one kill.
"""

import argparse
import itertools
import random
import sys
import time

from tests.support.checks import questions
from tests.support.simulator import answer_to
from tests.support.stack import wait_until

from .rig import machine, rig

CALLS_A_JOB = 6
GIVE_UP_AFTER = 1800


def soak(jobs, seed):
    chance, asked = random.Random(seed), questions(jobs)
    with rig("--errors", 0.1, "--seed", seed) as stack:
        workers, client = stack.workers(2), stack.client()
        started, faults = time.monotonic(), []
        batch = client.submit_many(asked)
        for fault in itertools.cycle(["worker", "Redis"]):
            next_fault = time.monotonic() + chance.uniform(10, 20)
            wait_until(
                lambda at=next_fault: batch.counts().done or time.monotonic() > at, every=0.5
            )
            if batch.counts().done or time.monotonic() - started > GIVE_UP_AFTER:
                break
            faults.append(fault)
            if fault == "worker":
                workers.pop(chance.randrange(2)).kill()
                workers.append(stack.spawn("worker"))
            else:
                stack.redis.kill()
                time.sleep(chance.uniform(0.5, 4))
                stack.redis.start()
        seconds, counts, calls = time.monotonic() - started, batch.counts(), stack.calls()
        results = [job.result() for job in batch.jobs() if job.status() == "succeeded"]
        mixed = sum(
            {answer.text for answer in result.answers} - {None}
            != {answer_to(result.original_query)}
            for result in results
        )
        lost = len(set(asked) - {result.original_query for result in results}) - counts.failed
        alive = sum(worker.alive for worker in workers)

    paid = sum(calls.get(f"{role} 200", 0) for role in ("paraphrase", "target", "judge"))
    errors = sum(n for name, n in calls.items() if name.startswith(("mistral", "openai"))) - paid
    repeated = paid / (jobs * CALLS_A_JOB) - 1
    print(f"{jobs} jobs in {seconds:.0f} s, seed {seed}, {alive} of 2 workers up at the end")
    kills, restarts = faults.count("worker"), faults.count("Redis")
    print(f"{kills} worker kills, {restarts} Redis restarts, {errors} provider errors")
    print(f"lost {lost}, failed {counts.failed}, with another's answer {mixed}")
    print(f"with a warning {sum(bool(r.warnings) for r in results)}, calls repeated {repeated:.2%}")
    return not (lost or counts.failed or mixed) and repeated < 0.05


def recovery():
    with rig() as stack:
        doomed, client = stack.workers(2)[0], stack.client()
        batch = client.submit_many(questions(50))
        wait_until(lambda: stack.calls().get("target 200"), every=0.01)
        time.sleep(0.2)
        doomed.kill()
        killed = time.monotonic()
        wait_until(lambda: batch.counts().done, 300)
        print(
            f"After a SIGKILL, all 50 running jobs ended within {time.monotonic() - killed:.1f} s"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(machine())
    passed = soak(options.jobs, options.seed)
    recovery()
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
