"""Reading an LLM judge's reply, as servers that ignore the schema really write it."""

import json
import math
import re
from typing import Any, get_args

from pas2_core.detection.claims import Span
from pas2_core.detection.jsontext import json_values
from pas2_core.models import Claim, ClaimStatus, ConflictingFact, Evidence, Quote, Stance

from ...case import THRESHOLD, Case, CaseAnswer, Finding

_VERDICT = "hallucination_detected"
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CONFIDENCE = {"low": 0.3, "medium": 0.6, "high": 0.9}
_UNSTATED_CONFIDENCE = 0.5
_STANCES = get_args(Stance)
_STATUSES: dict[str, ClaimStatus] = {status: status for status in get_args(ClaimStatus)}
_STATUSES["not_done"] = "unsupported"
_NO_CLAIM = "no_claim"
#: A claim's distance from the threshold, at full confidence.
_CLAIM_RISK = {"supported": -0.5, "unsupported": 0.3, "not_done": 0.4, "contradicted": 0.5}
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_finding(text: str, case: Case) -> Finding | None:
    """The judgment in `text`, or None if it has no verdict or has two that differ."""
    judgments = [found for value in json_values(text) if (found := _judgment(value))]
    # A judge may echo JSON that an answer planted, so neither first nor last can be trusted.
    if len({_truth(judgment[_VERDICT]) for judgment in judgments}) != 1:
        return None
    judgment = judgments[-1]
    detected = bool(_truth(judgment[_VERDICT]))
    confidence = _confidence(judgment.get("confidence_score"))
    answers = {answer.position: answer for answer in (case.original, *case.others)}
    conflicts = [_conflict(fact, answers) for fact in _items(judgment.get("conflicting_facts"))]
    stances = _stances(judgment, case, detected, conflicts)
    best = _position(judgment.get("best_answer"), answers)
    if best is None and "agrees" in stances.values() and not detected:
        best = case.original.position
    return Finding(
        score=_score(detected, confidence, stances),
        detected=detected,
        confidence=confidence,
        summary=_prose(judgment.get("summary")) or _summary(case, detected),
        reasoning=_prose(judgment.get("reasoning")),
        stances=stances,
        conflicts=conflicts,
        claims=_claims(judgment, case, confidence),
        best=best if case.others else None,
    )


def _summary(case: Case, detected: bool) -> str:
    if case.sources:
        return "The answer is not supported." if detected else "The evidence supports the answer."
    return "The answers conflict." if detected else "The answers agree."


def _judgment(value: Any) -> dict[str, Any] | None:
    """`value` if it holds a verdict, or the one thing that it wraps if that does."""
    if len(value) == 1 and not (isinstance(value, dict) and _VERDICT in value):
        (value,) = value.values() if isinstance(value, dict) else value
    return value if isinstance(value, dict) and _truth(value.get(_VERDICT)) is not None else None


def _truth(value: Any) -> bool | None:
    return _TRUTH.get(str(value).strip().lower()) if isinstance(value, int | str) else None


def _confidence(value: Any) -> float:
    text = str(value).strip().lower()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        return _CONFIDENCE.get(text, _UNSTATED_CONFIDENCE)
    if not math.isfinite(number):
        return _UNSTATED_CONFIDENCE
    # 85 is a percentage, but 1.2 is only too sure.
    return min(max(number / 100 if number >= 2 or text.endswith("%") else number, 0.0), 1.0)


def _score(detected: bool, confidence: float, stances: dict[int, Stance]) -> float:
    """The verdict picks the side of the threshold; confidence and the stances, how far from it."""
    taken = [stance for stance in stances.values() if stance != "no_answer"]
    backing = taken.count("conflicts" if detected else "agrees") / len(taken) if taken else 1.0
    distance = max(confidence * (1 + backing) / 4, 0.001)
    return THRESHOLD + distance if detected else THRESHOLD - distance


def _stances(
    judgment: dict[str, Any], case: Case, detected: bool, conflicts: list[ConflictingFact]
) -> dict[int, Stance]:
    """The stances that the judge gave, and those that the rest of its reply implies."""
    others = {answer.position: answer for answer in case.others}
    quoted = {quote.answer: quote.text for fact in conflicts for quote in fact.quotes}
    stances: dict[int, Stance] = {}
    for position, answer in others.items():
        if position in quoted and quoted[position] not in case.original.text:
            stances[position] = "conflicts"
        elif not detected or answer.text == case.original.text:
            stances[position] = "agrees"
    for item in _items(judgment.get("stances")):
        if isinstance(item, dict) and item.get("stance") in _STANCES:
            named = _position(item.get("answer"), others)
            if named is not None:
                stances[named] = item["stance"]
    return stances


def _conflict(fact: Any, answers: dict[int, CaseAnswer]) -> ConflictingFact:
    if not isinstance(fact, dict):
        return ConflictingFact(description=_prose(fact))
    quotes = [found for item in _items(fact.get("quotes")) if (found := _quote(item, answers))]
    # The original library let the judge choose its own keys, so keep whatever it wrote.
    parts = [_prose(fact.get("description"))] + [
        _prose(f"{key}: {_prose(value)}")
        for key, value in fact.items()
        if key not in ("description", "quotes")
    ]
    return ConflictingFact(description="; ".join(filter(None, parts)), quotes=quotes)


def _quote(item: Any, answers: dict[int, CaseAnswer]) -> Quote | None:
    """Where the quoted words really are. Words that are in no answer are no quote."""
    words = item.get("text") if isinstance(item, dict) else item
    if not isinstance(words, str) or not (words := words.strip()):
        return None
    named = _position(item.get("answer"), answers) if isinstance(item, dict) else None
    for answer in answers.values() if named is None else [answers[named]]:
        if place := _find(words, answer.text):
            return answer.quote(*place)
    return None


def _claims(judgment: dict[str, Any], case: Case, confidence: float) -> list[Claim]:
    """Every claim, or none if the judge spoke of none. One that it passed over has no support."""
    judged = {
        str(item.get("claim")): (label, item.get("quote"))
        for item in _items(judgment.get("claims"))
        if isinstance(item, dict)
        and (label := str(item.get("status")).lower()) in {*_STATUSES, _NO_CLAIM}
    }
    sentences = case.original.parsed.sentences
    if judged.keys().isdisjoint(map(str, range(len(sentences)))):
        return []
    plain_ends = {claim.end for claim in case.original.claims}
    claims = []
    for number, sentence in enumerate(sentences):
        label, words = judged.get(
            str(number), ("" if sentence.end in plain_ends else _NO_CLAIM, None)
        )
        if label != _NO_CLAIM:
            risk = THRESHOLD + confidence * _CLAIM_RISK.get(label, 0)
            status = _STATUSES.get(label, "unsupported")
            claims.append(case.original.claim(sentence, status, risk, _evidence(words, case)))
            claims[-1].fault = "action_not_taken" if label == "not_done" else None
    return claims


def _evidence(words: Any, case: Case) -> list[Evidence]:
    """Where the quoted words really are: in the evidence, or else in another answer."""
    if isinstance(words, str) and (words := words.strip()):
        for source in (*case.sources, *(answer.as_source() for answer in case.others)):
            if place := _find(words, source.text):
                return [source.evidence(*place)]
    return []


def _find(words: str, text: str) -> Span | None:
    if (start := text.find(words)) >= 0:
        return start, start + len(words)
    match = re.search(r"\s+".join(map(re.escape, words.split())), text, re.IGNORECASE)
    return match.span() if match else None


def _position(value: Any, answers: dict[int, CaseAnswer]) -> int | None:
    return next((position for position in answers if str(position) == str(value)), None)


def _items(value: Any) -> list[Any]:
    """A list's items. A lone item counts as a list of one, and "none" as an empty one."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item and item not in ("none", "None", "N/A", "[]")]


def _prose(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half a surrogate pair, which could not be stored.
    return _SURROGATE.sub("\ufffd", text).strip()
