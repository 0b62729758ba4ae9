"""Shows that the time of `facts` is linear, on each hard kind of input at two sizes.

    python benchmarks/judge_bounds.py

It prints seconds of CPU, and takes about a minute.
"""

import random
import time

from pas2_core.detection.case import Case, CaseAnswer, Source
from pas2_core.detection.scorers.lexical import FactsJudge

THAI = [chr(letter) for letter in range(0x0E01, 0x0E2F)]
NEEDLE = "The Orion bridge was opened in 1642."


def compared(query, texts):
    original, *others = (CaseAnswer(place, query, text) for place, text in enumerate(texts))
    return Case(original, others)


def thai(characters, rng):
    texts = ["".join(rng.choices(THAI, k=characters)) for _ in range(4)]
    return compared("เมืองหลวงของประเทศไทยคืออะไร", texts)


def conflicting(answers, rng):
    texts = [f"It has {1000 + 37 * n} rooms, and opened in {1100 + n}." for n in range(answers)]
    return compared("How many rooms does the palace have?", texts)


def evidence(characters, rng):
    """The one sentence that matters is the last."""
    words = ["".join(rng.choices("abcdefghiklmnoprstu", k=6)) for _ in range(5000)]
    text = ""
    while len(text) < characters:
        text += (
            f"The {' '.join(rng.choices(words, k=10))} was opened in {rng.randint(1700, 2000)}. "
        )
    original = CaseAnswer(0, "When did the Orion bridge open?", NEEDLE)
    return Case(original, [], sources=[Source("context", 0, text + NEEDLE)])


def main():
    judge, rng = FactsJudge(), random.Random(0)
    judge(conflicting(3, rng), None)  # Fills the caches.
    for make, size, unit in (
        (thai, 4000, "characters of Thai in each of four answers"),
        (conflicting, 105, "conflicting answers"),
        (evidence, 99_000, "characters of evidence"),
    ):
        for scaled in (size, 10 * size):
            case, started = make(scaled, rng), time.process_time()
            finding = judge(case, None)
            seconds = time.process_time() - started
            print(f"{seconds:6.2f} s  score {finding.score:.2f}  {scaled:,} {unit}")


if __name__ == "__main__":
    main()
