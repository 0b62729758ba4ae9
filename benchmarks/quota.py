"""Two workers, 2,000 bulk jobs, and a provider that allows 600 requests a minute.

    python3 run.py benchmark quota [--seconds 60]

The provider is a token bucket that holds one second's requests, and sends no rate-limit headers.
The run is made with that quota set, and again with it unknown to the workers.
"""

import argparse
import statistics
import time

from tests.support.checks import questions

from .rig import machine, rig

RPM = 600


def interactive_seconds(client):
    started = time.perf_counter()
    assert client.submit("Urgent?").result(120).verdict == "consistent"
    return time.perf_counter() - started


def measure(seconds, **settings):
    with rig("--rpm", RPM) as stack:
        stack.workers(2, **settings)
        client = stack.client()
        idle = statistics.median(interactive_seconds(client) for _ in range(3))
        before, started = stack.calls(), time.perf_counter()
        batch = client.submit_many(questions(2000))
        time.sleep(35 - (time.perf_counter() - started))
        early = batch.counts().consistent
        busy = []
        while time.perf_counter() - started < seconds:
            busy.append(interactive_seconds(client))
            time.sleep(1)
        after, elapsed = stack.calls(), time.perf_counter() - started
        served, refused = (
            after.get(f"mistral {status}", 0) - before.get(f"mistral {status}", 0)
            for status in (200, 429)
        )
        print(f"  quota used: {served / elapsed * 60 / RPM:.1%} over {elapsed:.0f} s")
        print(f"  calls that got a 429: {refused} ({refused / (served + refused):.1%})")
        print(f"  jobs failed: {batch.counts().failed}")
        print(f"  bulk results in the first 35 s: {early}")
        median, worst = statistics.median(busy) / idle, max(busy) / idle
        print(f"  an interactive check, idle: {idle:.2f} s")
        print(f"  behind the backlog: {median:.2f} times that, {worst:.2f} at worst of {len(busy)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    seconds = max(parser.parse_args().seconds, 40)
    print(f"{machine()}\nWith PAS2_MISTRAL_RPM={RPM}")
    measure(seconds, mistral_rpm=RPM)
    print("With the limit unknown")
    measure(seconds)


if __name__ == "__main__":
    main()
