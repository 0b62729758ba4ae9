"""How long a guarded stream holds its first sentence, beside a guard on that sentence alone.

    python3 run.py benchmark streams [JUDGE...]

The time runs from the word after the sentence's end. Words come 20 ms apart, as a model's do.
"""

import statistics
import sys
import time

from .guard import CHECK
from .rig import machine, rig

ROUNDS = 25


def in_a_stream(client, sentence, asked):
    written = []

    def words():
        for word in sentence.split():
            yield f" {word}"
            time.sleep(0.02)
        written.append(time.perf_counter())
        yield " Trains"
        time.sleep(0.02)
        yield " leave often"
        time.sleep(1)

    stream = client.guard_stream(words(), **asked)
    assert next(stream).strip() == sentence
    seconds = time.perf_counter() - written[0]
    stream.close()
    return seconds


def alone(client, sentence, asked):
    started = time.perf_counter()
    assert client.guard(response=sentence, **asked).allowed
    return time.perf_counter() - started


def main():
    print(machine())
    for judge in sys.argv[1:] or ["facts", "nli"]:
        with rig() as stack:
            stack.worker(judge_model=judge)
            client, seconds = stack.client(), {in_a_stream: [], alone: []}
            for number in range(ROUNDS):
                for way, found in seconds.items():
                    query = f"What should rider {len(way.__name__)}{number} know?"  # None repeats.
                    asked = {"query": query, "context": CHECK["context"]}
                    found.append(way(client, "The Harbour line has 14 stations.", asked))
            streamed, whole = (1000 * statistics.median(found) for found in seconds.values())
            print(f"{judge}: {streamed:.0f} ms in a stream, {whole:.0f} ms alone")


if __name__ == "__main__":
    main()
