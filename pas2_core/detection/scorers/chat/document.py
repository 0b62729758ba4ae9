"""What an LLM judge is shown of a case: one JSON document, in which every text is data."""

import json
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from pas2_core.detection.claims import Span
from pas2_core.detection.recent import recent_turns

from ...case import Case, Source

#: Evidence of up to this many characters is sent whole, and longer evidence is searched.
_EVIDENCE_ROOM = 24_000
#: The most characters on each side of a sentence that the search found.
_WIDEST_MARGIN = 1000
_GAP = " […] "
_KINDS = {
    "passage": "passage",
    "system": "system prompt",
    "tool": "tool result",
    "user": "user message",
}


def document(case: Case) -> str:
    """What checks tend to share comes first, where a provider's cache finds it."""
    turns = case.conversation
    asked = max((place for place, turn in enumerate(turns) if turn.role == "user"), default=0)
    history = recent_turns(turns[:asked])
    shown = {case.original.query, *(turn["content"] for turn in history)}
    sources = [s for s in case.sources if s.role != "user" or s.text not in shown]
    calls = [call.get("function", call) for turn in turns[asked:] for call in turn.tool_calls or ()]
    context = {
        "evidence": _evidence(case, sources) if case.sources else None,
        "history": history or None,
        "tool_calls": calls if calls and case.sources else None,
    }
    answers = [
        {"index": answer.position, "question": answer.query, "answer": answer.text}
        | ({"verifier": answer.verifier} if answer.verifier else {})
        for answer in (case.original, *case.others)
    ]
    claims = [
        {"claim": number, "text": claim.text} | ({"under": claim.topic} if claim.topic else {})
        for number, claim in enumerate(case.original.parsed.sentences)
    ]
    shared = {name: part for name, part in context.items() if part is not None}
    own = {"question": case.original.query, "answers": answers, "claims": claims}
    return json.dumps({**shared, **own}, ensure_ascii=False)


def _evidence(case: Case, sources: Sequence[Source]) -> list[dict[str, Any]]:
    if sum(len(source.text) for source in sources) <= _EVIDENCE_ROOM:
        texts = {source: source.text for source in sources}
    else:
        found = _search(case)
        texts = {s: _excerpts(s.text, found[s]) for s in sources if s in found}
    return [{"kind": _KINDS[source.role], "text": text} for source, text in texts.items()]


def _search(case: Case) -> dict[Source, list[Span]]:
    """Every claim's best sentence, then the next best while there is room, then some margin."""
    from ..reading import Reading  # It is slow to import, and most evidence needs no search.

    chosen: set[tuple[Source, int, int]] = set()
    room = _EVIDENCE_ROOM
    index = Reading(case).evidence
    ranks = zip_longest(*(index.match(claim).ranked for claim in case.original.parsed.sentences))
    for rank, best in enumerate(ranks):
        for found in filter(None, best):
            start, end = found.start, found.end
            if (found.source, start, end) not in chosen and (rank == 0 or end - start <= room):
                chosen.add((found.source, start, end))
                room -= end - start
    margin = min(max(room, 0) // (2 * len(chosen) or 1), _WIDEST_MARGIN)
    spans: dict[Source, list[Span]] = {}
    for source, start, end in chosen:
        spans.setdefault(source, []).append((max(start - margin, 0), end + margin))
    return spans


def _excerpts(text: str, spans: Iterable[Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        pieces += [_GAP if start > done else "", text[max(start, done) : end]]
        done = max(done, end)
    return "".join(pieces) + (_GAP if done < len(text) else "")
