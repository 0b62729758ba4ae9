"""What a judge has to beat: two scores that need no understanding of the answers."""

import re
from statistics import fmean

from pas2_core.models import CheckResult


def length(result: CheckResult) -> float:
    return len(result.original_response or "")


def word_overlap(result: CheckResult) -> float:
    """The mean Jaccard distance to the other answers, without the words that were asked."""
    original = _words(result.original_response or "")
    distances = []
    for answer in result.answers[1:]:
        if answer.text:
            asked = _words(f"{result.original_query} {answer.query}")
            mine, theirs = original - asked, _words(answer.text) - asked
            distances.append(len(mine ^ theirs) / (len(mine | theirs) or 1))
    return fmean(distances) if distances else 1.0


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


BASELINES = {"length": length, "word_overlap": word_overlap}
