"""One worker with the `nli` judge, a batch of 400 checks, an interactive check, and a cancel.

    python -m benchmarks.nli.worker [SECONDS]

The batch runs for that long, 60 by default. Every check brings its answers, so it needs only the
processor. No two are alike, so the model remembers none. It needs the `nli` and `dev` extras.
"""

import statistics
import sys
import time

from benchmarks.rig import cpu_seconds, machine, rig, rss_mb
from pas2 import CheckRequest

ROWS = 400
#: A worker learns of a cancel when it next renews its leases, which is every 2 s.
CANCEL_SECONDS = 3


def check(number):
    others = ["Ada Reed was its keeper.", "It was kept by Ada Reed.", "The keeper was Tom Hale."]
    query = f"Who kept lighthouse number {number}?"
    return CheckRequest(query=query, response="Ada Reed kept it.", paraphrased_responses=others)


def interactive_seconds(client, number):
    started = time.perf_counter()
    assert client.submit(check(number)).result(300).judge == "nli"
    return time.perf_counter() - started


def main():
    seconds = float(sys.argv[1]) if sys.argv[1:] else 60
    print(machine())
    with rig() as stack:
        worker, client = stack.worker(judge_model="nli"), stack.client()
        idle = [interactive_seconds(client, ROWS + number) for number in range(3)]
        started = time.perf_counter()
        batch = client.submit_many(map(check, range(ROWS)))
        next(batch.results(300))
        print(f"first result of the batch: after {time.perf_counter() - started:.1f} s")
        busy, memory, running = [], [], []
        while time.perf_counter() - started < seconds or not busy:
            busy.append(interactive_seconds(client, 2 * ROWS + len(busy)))
            memory.append(rss_mb(worker.pid))
            running.append(sum(job.status() == "running" for job in batch.jobs()))
            time.sleep(3)
        print(f"results in {time.perf_counter() - started:.0f} s: {batch.counts().consistent}")
        print(f"most checks admitted at once: {max(running)}")
        print(f"interactive check, idle: {statistics.median(idle):.2f} s")
        print(f"during the batch: {statistics.median(busy):.2f} s, at worst {max(busy):.2f} s")
        print(f"most memory of the worker: {max(memory):.0f} MB")
        batch.cancel()
        time.sleep(CANCEL_SECONDS)
        before = cpu_seconds(worker.pid)
        time.sleep(5)
        used = cpu_seconds(worker.pid) - before
        print(f"CPU in 5 s, from {CANCEL_SECONDS} s after a cancel: {used:.2f} s")


if __name__ == "__main__":
    main()
