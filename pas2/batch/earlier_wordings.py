"""`--paraphrases-from`: reuses an earlier run's wordings for the same questions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .errors import BatchError
from .items import Item
from .read_back import read_results


def with_earlier_wordings(
    items: Iterable[Item], earlier: Path, most: int | None, note: Callable[[str], None]
) -> Iterator[Item]:
    """Give each row up to `most` wordings that its question had, unless it has its own.

    Where a question came more than once, the row with the same id is preferred.
    """
    known = _wordings(earlier)
    reused = fresh = 0
    for item in items:
        if item.problem or {"paraphrased_queries", "paraphrased_responses"} & item.fields.keys():
            yield item
            continue
        by_id = known.get(_key(item.fields["query"]), {})
        if wordings := by_id.get(item.id) or next(iter(by_id.values()), None):
            reused += 1
            yield replace(item, fields=item.fields | {"paraphrased_queries": wordings[:most]})
        else:
            fresh += 1
            yield item
    if fresh:
        note(
            f"Warning: {earlier} has no wordings for {fresh:,} of {reused + fresh:,} questions. "
            "Those are paraphrased anew."
        )
    elif not reused:
        note("Warning: --paraphrases-from has no effect, as every row has its own wordings.")


def _wordings(earlier: Path) -> dict[str, dict[str, list[str]]]:
    """An earlier output's wordings, by question and then by row id."""
    known: dict[str, dict[str, list[str]]] = {}
    any_result = False
    for row in read_results(earlier, lambda line, problem: None):
        any_result = True
        # A row that brought only its other answers has the question itself for each wording.
        wordings = [w for w in row.paraphrased_queries if w.strip() and w != row.original_query]
        if wordings:
            known.setdefault(_key(row.original_query), {}).setdefault(row.id, wordings)
    if not any_result:
        raise BatchError(f"--paraphrases-from: {earlier} holds no results of pas2 batch.")
    return known


def _key(question: str) -> str:
    return " ".join(question.split())
