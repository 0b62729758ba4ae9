"""Judging an answer that is still being written, a few sentences at a time."""

import re
from collections.abc import Callable
from itertools import takewhile

from pas2_core.detection.claims import Span, read_answer, sentences_of
from pas2_core.detection.exact.citations import end_with_markers
from pas2_core.detection.repair import FENCED, TABLE_RULE, whole_span, without_claims
from pas2_core.detection.verdict import grounding_summary
from pas2_core.models import CheckResult
from pas2_core.models.state import StreamProgress

from .repair import with_bad_claims_removed

#: Judges the sentences of a text that end within a span. With no span, it judges as a guard does.
JudgePart = Callable[[str, Span | None], CheckResult]

#: After white space, this shows whether the next word would begin a new sentence.
_NEXT_SENTENCE = "The rest"
_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[{"]|$))')
_OPEN_MARKER = re.compile(r"[\[【][^\]】\n]{0,80}\Z")
#: In the last line, which may go on to more sentences within the brackets or the quotation.
_OPEN_ASIDE = re.compile(r'(?:\([^()\n]{0,400}|“[^”\n]{0,400}|(?<!\S)"[^"\n]{0,400})\Z')
_MAY_HAVE_ENDED = re.compile(r"(?:[^\w\s,;:–-][ \t]*\s|\n\s*\n)\Z")


def advance(
    progress: StreamProgress,
    text: str,
    ended: bool,
    judge: JudgePart,
    repair: bool,
    threshold: float | None,
) -> StreamProgress:
    """Judge the sentences that have become whole. Unless `repair`, a flagged one ends it."""
    readable, until = (text, len(text)) if ended else _whole_sentences(text)
    if until <= progress.settled and not ended:
        return progress
    since = progress.settled
    if end_with_markers(text, since) > since:  # It came late, and belongs to the sentence before.
        since = max((each.start for each in sentences_of(text[:since])), default=0)
    as_a_whole = ended and (not progress.settled or read_answer(text).is_refusal)
    part = judge(readable, None if as_a_whole else (since, until))
    if part.verdict == "inconclusive":
        return progress.model_copy(update={"result": part, "is_over": True})
    result = part if as_a_whole and not progress.bad else _merged(progress.result, part)
    found = _bad_spans(part, threshold, (since, until))
    bad, shown = [*progress.bad, *found], text[:until]
    if found and not repair:
        shown = _before(readable, min(found)[0])
    elif bad:
        shown = without_claims(shown, bad)
    goes_on = shown.startswith(progress.shown)
    is_over = ended or not goes_on or bool(found and not repair)
    if is_over:
        result.original_response = result.answers[0].text = text
        if repair and bad:
            result.repaired_response = with_bad_claims_removed(text[:until], result.claims, bad)
    shown = shown if goes_on else progress.shown
    return StreamProgress(settled=until, shown=shown, bad=bad, result=result, is_over=is_over)


def _whole_sentences(text: str) -> tuple[str, int]:
    """A text to read them in, and the end of the last that asserts something by itself."""
    if _JSON.match(text):
        return text, 0
    if unclosed := _OPEN_MARKER.search(text) or _OPEN_ASIDE.search(text):
        text = text[: unclosed.start()].rstrip() + " The" * (unclosed.re is _OPEN_ASIDE)
    if (fences := [*FENCED.finditer(text)]) and not fences[-1][2]:
        text = text[: fences[-1].start()]
    *lines, unended = text.split("\n")
    if "|" in unended or not unended:  # A row is whole at its end, and a header only above a rule.
        rows = list(takewhile(lambda line: "|" in line, reversed(lines)))
        held = [] if any(map(TABLE_RULE.match, rows)) else rows
        text = "".join(f"{line}\n" for line in lines[: len(lines) - len(held)])
    readable = text + _NEXT_SENTENCE * bool(_MAY_HAVE_ENDED.search(text[-100:]))
    last = max((each.start for each in sentences_of(readable)), default=0)
    return readable, len(_before(readable, last))


def _before(text: str, place: int) -> str:
    """Up to the last sentence that ends by `place`, and is no heading or lead-in."""
    earlier = [each for each in sentences_of(text) if each.end <= place]
    while earlier and (earlier[-1].kind == "heading" or earlier[-1].text.endswith((":", "："))):
        earlier.pop()
    return text[: whole_span(text, earlier[-1])[1]] if earlier else ""


def _bad_spans(part: CheckResult, threshold: float | None, whole: Span) -> list[Span]:
    if threshold is None or part.hallucination_score is None:
        is_flagged = part.verdict == "hallucination"
        claims = [claim for claim in part.claims if claim.status != "supported"]
    else:
        is_flagged = part.hallucination_score > threshold
        claims = [claim for claim in part.claims if claim.score > threshold]
    return ([(claim.start, claim.end) for claim in claims] or [whole]) if is_flagged else []


def _merged(earlier: CheckResult | None, part: CheckResult) -> CheckResult:
    """The riskiest part gives the verdict."""
    if earlier is None:
        return part
    worst = max(part, earlier, key=lambda result: result.hallucination_score or 0).model_copy()
    claims = {claim.start: claim for claim in (*earlier.claims, *part.claims)}
    worst.claims = list(claims.values())
    worst.conflicting_facts = [*earlier.conflicting_facts, *part.conflicting_facts]
    worst.warnings = list({w.code: w for w in (*earlier.warnings, *part.warnings)}.values())
    worst.answers = part.answers
    worst.timings.judge = earlier.timings.judge + part.timings.judge
    if worst.verdict == "hallucination" or worst.judge != "facts" or not part.claims:
        statuses = [claim.status for claim in worst.claims]
        said = next((r.summary for r in (earlier, part) if r.judge == "facts" and r.claims), "")
        worst.summary = grounding_summary(statuses, said)
    return worst
