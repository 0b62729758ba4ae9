"""What is wrong with each bad claim, in a word and in a sentence, whichever judge found it."""

import unicodedata
from dataclasses import replace

from pas2_core.models import Claim, Evidence

from .case import Case, Finding
from .claims import Sentence, Span
from .exact import Checked
from .exact.citations import markers_of, wrong_citation
from .scorers.reading import Reading
from .verdict import mention

#: The score of a claim whose only fault is its citation.
_MISCITED = 0.6
_OF_FIGURES = ("missing_figure", "missing_identifier", "misplaced_figure", "other_record")


def with_citations_checked(case: Case, finding: Finding) -> Finding:
    if not (case.citable and case.sources and any(mark in case.original.text for mark in "[【")):
        return finding
    claims, miscited = [], 0
    reading = Reading(case)
    for claim in finding.claims:
        sentence = _sentence_of(claim, case)
        markers = markers_of(case.original.text, sentence) if sentence else []
        if sentence and markers and claim.status == "supported":
            index = reading.evidence
            if why := wrong_citation(markers, index.match(sentence), case.citable, index):
                found = {"fault": "wrong_citation", "explanation": why}
                claim = claim.model_copy(
                    update=found | {"status": "unsupported", "score": _MISCITED}
                )
                miscited += 1
        claims.append(claim)
    if not miscited or finding.detected:
        return replace(finding, claims=claims)
    return replace(
        finding,
        claims=claims,
        detected=True,
        clear=False,
        score=_MISCITED,
        confidence=_MISCITED,
        summary=f"{miscited} of the answer's claims cite{'s' * (miscited == 1)} the wrong passage.",
        reasoning=" ".join(claim.explanation for claim in claims if claim.explanation),
    )


def with_faults_named(case: Case, claims: list[Claim]) -> list[Claim]:
    reading = Reading(case) if any(claim.status != "supported" for claim in claims) else None
    named = []
    for claim in claims:
        fault, explanation = None, None
        if reading and claim.status != "supported":
            fault, explanation = _fault_of(claim, reading)
        named.append(claim.model_copy(update={"fault": fault, "explanation": explanation}))
    return named


def _fault_of(claim: Claim, reading: Reading) -> tuple[str, str]:
    case, said = reading.case, f"The answer says {mention(claim.text)}"
    against = claim.evidence[0] if claim.evidence and claim.status == "contradicted" else None
    if claim.fault and claim.explanation:
        return claim.fault, claim.explanation
    if claim.fault == "inconsistent" or not case.sources:
        return "inconsistent", f"{said}, and {_says(against) or 'no other answer does'}."
    if claim.fault == "action_not_taken":
        return claim.fault, f"{said}, and no tool's result shows that this was done."
    if sentence := _sentence_of(claim, case):
        [checked] = reading.checked([sentence], reading.evidence)
        if found := _wrong_figure(checked, claim):
            return found
    if claim.status == "contradicted":
        return "contradicted", f"{said}, and {_says(against) or 'the evidence says otherwise'}."
    return "invented", f"{said}, and the evidence says nothing of it."


def _wrong_figure(checked: Checked, claim: Claim) -> tuple[str, str] | None:
    faults = [fault for fault in checked.faults if fault.kind in _OF_FIGURES]
    if not (fault := max(faults, key=lambda each: bool(each.against), default=None)):
        return None
    figure = _with_signs(checked.match.scan.text, fault.words)
    if unit := fault.against:
        rival = _with_signs(unit.text, fault.rival) if fault.rival else mention(unit.text)
        # A row's cell may be a name or a status, which is no figure.
        kind = "wrong_figure" if checked.figures else "contradicted"
        return kind, f"The answer says {figure}, and {unit.evidence().name} says {rival}."
    is_worked_out = any(traced.stated for traced in checked.figures)
    kind = "wrong_figure" if claim.status == "contradicted" or is_worked_out else "invented"
    return (
        kind,
        f"The answer says {figure}, which is not in the evidence and does not follow from it.",
    )


def _with_signs(text: str, figure: Span) -> str:
    """A figure's place leaves out the sign of its currency, or of percent."""
    start, end = figure
    start -= start > 0 and unicodedata.category(text[start - 1]) == "Sc"
    end += end < len(text) and (text[end] == "%" or unicodedata.category(text[end]) == "Sc")
    return text[start:end]


def _says(evidence: Evidence | None) -> str:
    return f"{evidence.name} says {mention(evidence.text)}" if evidence else ""


def _sentence_of(claim: Claim, case: Case) -> Sentence | None:
    return case.original.by_end.get(claim.end)
