"""The one place where the risks of claims, and of pairs of answers, become a verdict."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from pas2_core.detection.claims import Sentence, Span
from pas2_core.models import Claim, ClaimStatus, ConflictingFact, Evidence

from .calibration import Calibration
from .case import THRESHOLD, Case, CaseAnswer, Finding

#: A refusal shows that the model is unsure, and a disclaimer counts as this much of one.
_DISCLAIMER_WEIGHT = 0.5
#: A score's gap is its distance to its ceiling: the threshold if it passes, and 1 if it is flagged.
#: Each refusal among the other answers leaves this share of the gap.
_GAP_IF_CONSISTENT, _GAP_IF_FLAGGED = 0.3, 0.8
#: Each further wrong claim leaves this share of the gap.
_GAP_PER_RISK = 0.7
#: The least score of a long answer in which most other answers contradict a claim.
_CONTRADICTED = 0.55
#: How many answers are tried as the best one. Trying all would take quadratic time.
_MOST_RIVALS = 4
#: Where there is evidence, disagreement between answers closes at most this share of the gap.
_INSTABILITY = 0.3
#: The score of an answer that the model would not repeat in any other wording.
_UNREPEATED = 0.95
_MOST_CONFLICTS = 10
#: For one claim.
_MOST_EVIDENCE = 3
_LONGEST_MENTION = 80
_NO_FAULT = "No claim goes beyond the evidence, or against it."
_TOPICS = {"name": "names", "date": "dates", "number": "numbers"}


class Clash(NamedTuple):
    """Words of one answer that cannot be true together with words of another text."""

    kind: str
    one: Span
    other: Span


@dataclass(slots=True)
class Comparison:
    """Two answers side by side."""

    #: From 0 to 1. Above the threshold the two conflict, and `clashes` says where.
    risk: float
    clashes: list[Clash] = field(default_factory=list)

    @property
    def conflicts(self) -> bool:
        return self.risk > THRESHOLD


class Support(NamedTuple):
    """One claim against the evidence, or against the other answers."""

    claim: Sentence
    #: From 0 to 1. Above the threshold the claim is not supported.
    risk: float
    #: If it is not supported: something says otherwise, as opposed to saying nothing of it.
    contradicted: bool = False
    evidence: Sequence[Evidence] = ()
    #: If it passes: the evidence was seen to bear it out, which is more than finding no fault.
    borne_out: bool = True
    #: If it fails: its `Claim.fault`, where only the scorer can tell.
    fault: str | None = None

    @property
    def fails(self) -> bool:
        return self.risk > THRESHOLD


Pairs = Sequence[tuple[CaseAnswer, Comparison]]
Agree = Callable[[CaseAnswer, CaseAnswer], bool]


class Agreement(NamedTuple):
    """The original against the other answers."""

    #: With each other answer.
    comparisons: Sequence[Comparison]
    #: For each claim.
    repeated: Sequence[Support]
    #: The original has no one main fact, so its consistency is that of its claims.
    by_claims: bool
    #: Compares two other answers.
    agree: Agree


def conclude(
    case: Case, grounded: Sequence[Support], agreement: Agreement | None, passed: str = ""
) -> Finding:
    """The verdict, the claims' statuses and the summary, made to agree with each other.

    `passed` is the summary, from a judge that cannot say that the evidence supports a claim.
    """
    pairs = list(zip(case.others, agreement.comparisons, strict=True)) if agreement else []
    consistency = _consistency(case, pairs, agreement) if agreement else 0.0
    repeated = _reconciled(pairs, agreement, consistency) if agreement else []
    supports, score = repeated, consistency
    summaries = []
    if case.sources:
        supports = _evidence_first(grounded, repeated, consistency)
        score = _raised(_worst(supports), 1 - _INSTABILITY * consistency)
        summaries.append(grounding_summary([*map(_status, grounded)], passed))
    detected = score > THRESHOLD
    claims = [_claim(case.original, support) for support in supports]
    if pairs:
        summaries.append(_consistency_summary(pairs, consistency, [] if case.sources else claims))
    conflicts = _ungrounded(case, grounded) + _disputed(case.original, pairs)
    best = _best(case, pairs, agreement.agree) if agreement else None
    return Finding(
        score=score,
        detected=detected,
        confidence=max(score, 1 - score),
        summary=" ".join(summaries),
        reasoning=_reasoning(case, conflicts, claims) or passed or _NO_FAULT,
        stances={a.position: "conflicts" if each.conflicts else "agrees" for a, each in pairs},
        conflicts=conflicts,
        claims=claims,
        best=case.original.position if pairs and case.sources and not detected else best,
    )


def unrepeated(original: CaseAnswer, declined: int) -> Finding:
    """For an answer beside which every other is a refusal."""
    return Finding(
        score=_UNREPEATED,
        detected=True,
        confidence=_UNREPEATED,
        summary="The model would not repeat its answer in any other wording.",
        reasoning=f"Every other answer ({declined}) is a refusal, so nothing supports this one.",
        claims=[original.claim(each, "unsupported", _UNREPEATED) for each in original.claims],
    )


def calibrated(finding: Finding, calibration: Calibration) -> Finding:
    """Where the calibration turns the verdict, the summary and the claims follow it."""
    probability = calibration.probability(finding.score)
    detected = probability > calibration.threshold
    if detected != finding.detected:
        side = "above" if detected else "within"
        summary = f"The risk is {side} the calibrated threshold. Uncalibrated: {finding.summary}"
        finding = replace(finding, summary=summary, claims=_turned(finding.claims, detected))
    confidence = probability if detected else 1 - probability
    return replace(finding, score=probability, detected=detected, confidence=confidence)


def _turned(claims: list[Claim], detected: bool) -> list[Claim]:
    if not detected:
        return [claim.model_copy(update={"status": "supported"}) for claim in claims]
    riskiest = max(claims, key=lambda claim: claim.score, default=None)
    return [
        claim.model_copy(update={"status": "unsupported"})
        if claim is riskiest and claim.status == "supported"
        else claim
        for claim in claims
    ]


def _evidence_first(
    grounded: Sequence[Support], repeated: Sequence[Support], consistency: float
) -> list[Support]:
    """Other answers rank the flagged claims, and decide those that the evidence leaves open."""
    by_end = {support.claim.end: support for support in repeated}
    supports = []
    for support in grounded:
        other = by_end.get(support.claim.end)
        if other and support.fails:
            support = support._replace(risk=_raised(support.risk, 1 - _INSTABILITY * other.risk))
        elif other and other.fails and consistency > THRESHOLD and not support.borne_out:
            support = other._replace(fault="inconsistent")
        supports.append(support)
    return supports


def _raised(score: float, gap: float) -> float:
    """Move `score` toward the threshold, or if flagged toward 1, leaving `gap` of the distance."""
    top = 1 if score > THRESHOLD else THRESHOLD
    return score if gap == 1 else top - (top - score) * gap


def _worst(supports: Sequence[Support]) -> float:
    """The worst claim decides the verdict. Doubts about the others rank it within that."""
    *rest, worst = sorted(support.risk for support in supports) or [0.0]
    return _raised(worst, _GAP_PER_RISK ** sum(risk**2 for risk in rest))


def _consistency(case: Case, pairs: Pairs, agreement: Agreement) -> float:
    risks = [comparison.risk for _, comparison in pairs]
    disclaimers = sum(bool(answer.parsed.declines) for answer in (case.original, *case.others))
    doubt = case.declined + _DISCLAIMER_WEIGHT * disclaimers
    score = fmean(risks)
    gap = _GAP_IF_FLAGGED if score > THRESHOLD else _GAP_IF_CONSISTENT
    score = _raised(score, gap**doubt)
    # A model that is consistently wrong must not outvote the models that check it.
    if verified := [comparison.risk for answer, comparison in pairs if answer.verifier]:
        score = max(score, fmean(verified))
    if not (agreement.by_claims and agreement.repeated):
        return score
    mean = fmean(support.risk for support in agreement.repeated)
    return max(mean, _CONTRADICTED) if score > THRESHOLD else mean


def _reconciled(pairs: Pairs, agreement: Agreement, score: float) -> list[Support]:
    """Claims are contradicted where answers conflict, if and only if that decided the verdict."""
    repeated, by_claims = agreement.repeated, agreement.by_claims
    claims = [support.claim for support in repeated]
    rivals: dict[int, list[Evidence]] = {}
    numbers = {at: i for i, claim in enumerate(claims) for at in range(claim.start, claim.end)}
    against = [(answer, comparison) for answer, comparison in pairs if comparison.conflicts]
    for answer, comparison in against:
        places = {numbers.get(clash.one[0], 0): clash.other for clash in comparison.clashes[::-1]}
        for number, span in places.items():
            rivals.setdefault(number, []).append(answer.as_source().evidence(*span))
    most = max(map(len, rivals.values()), default=0)
    settled = []
    for number, support in enumerate(repeated):
        found = rivals.get(number, [])
        outvoted = 2 * len(found) > len(pairs) or (len(found) == most > 0 and not by_claims)
        if score > THRESHOLD and (outvoted or (found and support.risk > THRESHOLD)):
            settled.append(Support(support.claim, max(support.risk, score), True, found))
        else:
            settled.append(support._replace(contradicted=False))
    if settled and score > THRESHOLD and all(support.risk <= THRESHOLD for support in settled):
        number = max(range(len(settled)), key=lambda i: (len(rivals.get(i, ())), settled[i].risk))
        settled[number] = Support(claims[number], score, number in rivals, rivals.get(number, ()))
    return settled


def _status(support: Support) -> ClaimStatus:
    if not support.fails:
        return "supported"
    return "contradicted" if support.contradicted else "unsupported"


def _claim(answer: CaseAnswer, support: Support) -> Claim:
    evidence = support.evidence[:_MOST_EVIDENCE]
    claim = answer.claim(support.claim, _status(support), support.risk, evidence)
    claim.fault = support.fault if support.fails else None
    return claim


def grounding_summary(statuses: Sequence[ClaimStatus], passed: str) -> str:
    if not statuses:
        return "The answer makes no claim to check against the evidence."
    total = len(statuses)
    contradicted, lacking = statuses.count("contradicted"), statuses.count("unsupported")
    if contradicted:
        rest = f", and does not support {lacking} more" if lacking else ""
        return f"The evidence contradicts {_of_claims(contradicted, total)}{rest}."
    if lacking:
        return f"The evidence does not support {_of_claims(lacking, total)}."
    return passed or f"The evidence supports {_of_claims(total, total)}."


def _of_claims(some: int, total: int) -> str:
    if total == 1:
        return "the answer's claim"
    return f"all {total} claims" if some == total else f"{some} of {total} claims"


def _consistency_summary(pairs: Pairs, score: float, claims: Sequence[Claim]) -> str:
    against, others = sum(comparison.conflicts for _, comparison in pairs), len(pairs)
    if others == 1:
        counted = f"The other answer {'conflicts' if against else 'agrees'} with the original"
    elif against:
        counted = f"{against} of {others} other answers conflict{'s' * (against == 1)}"
        counted += " with the original"
    else:
        counted = f"All {others} other answers agree with the original"
    lone = sum(claim.status == "unsupported" for claim in claims)
    if score > THRESHOLD:
        unrepeated = f"The other answers do not repeat {_of_claims(lone, len(claims))}."
        return f"{counted}." if against or not lone else unrepeated
    if against:
        return f"{counted}, which is too little disagreement to flag it."
    if lone:
        return f"{counted}. Only the original makes {_of_claims(lone, len(claims))}."
    return f"{counted}."


def _reasoning(case: Case, conflicts: Sequence[ConflictingFact], claims: Sequence[Claim]) -> str:
    lone = [claim for claim in claims if claim.status == "unsupported"][:_MOST_CONFLICTS]
    reasons = [fact.description for fact in conflicts]
    if case.others and not conflicts:
        reasons.append("No name, date or number differs.")
    reasons += [f"Nothing supports {mention(claim.text)}." for claim in lone]
    if case.declined:
        reasons.append(f"Refusals, which are no conflict: {case.declined}.")
    return " ".join(reasons)


def _ungrounded(case: Case, grounded: Sequence[Support]) -> list[ConflictingFact]:
    """One for each claim that the evidence contradicts."""
    return [
        ConflictingFact(
            description=f"The answer says {mention(support.claim.text)}, "
            f"and the evidence says {mention(support.evidence[0].text)}.",
            quotes=[case.original.quote(support.claim.start, support.claim.end)],
        )
        for support in grounded
        if support.contradicted and support.fails and support.evidence
    ][:_MOST_CONFLICTS]


def _disputed(original: CaseAnswer, pairs: Pairs) -> list[ConflictingFact]:
    """One for each disputed place in the original, with what each other answer has instead."""
    disputed: dict[Span, list[tuple[CaseAnswer, Clash]]] = {}
    for answer, comparison in pairs:
        for clash in comparison.clashes if comparison.conflicts else ():
            disputed.setdefault(clash.one, []).append((answer, clash))
    facts = []
    for span in sorted(disputed, key=lambda span: -len(disputed[span]))[:_MOST_CONFLICTS]:
        rivals = disputed[span]
        quotes = [original.quote(*span), *(answer.quote(*clash.other) for answer, clash in rivals)]
        first, *rest = (mention(quote.text) for quote in quotes)
        topic = _TOPICS.get(rivals[0][1].kind, "answers")
        description = f"Different {topic}: {first} against {', '.join(dict.fromkeys(rest))}."
        facts.append(ConflictingFact(description=description, quotes=quotes))
    return facts


def mention(text: str) -> str:
    text = " ".join(text.split()).removesuffix(".") or text
    return f'"{text if len(text) <= _LONGEST_MENTION else text[: _LONGEST_MENTION - 1] + "…"}"'


def _best(case: Case, pairs: Pairs, agree: Agree) -> int | None:
    """The answer that most others support. The original wins a tie."""
    said = {
        answer: answer.text[slice(*comparison.clashes[0].other)] if comparison.clashes else ""
        for answer, comparison in pairs
        if comparison.conflicts
    }
    often = Counter(said.values())
    rest = sorted(said, key=lambda answer: -often[said[answer]])
    best, most = case.original, len(pairs) - len(rest)
    for _ in range(_MOST_RIVALS):
        if len(rest) - 1 <= most:
            break
        rival, *others = rest
        rest = [other for other in others if not agree(rival, other)]
        if len(others) - len(rest) > most:
            best, most = rival, len(others) - len(rest)
    return best.position if most else None
