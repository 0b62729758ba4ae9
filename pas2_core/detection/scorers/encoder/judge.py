"""From the model's odds, and what the exact checks found, to a finding."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from pas2_core.models import Chat

from ...calibration import logistic
from ...case import THRESHOLD, Case, CaseAnswer, Finding
from ...claims import Sentence, Span
from ...evidence.search import Index, is_testimony
from ...evidence.units import Unit
from ...exact import Checked, Fault
from ...exact.fault import Kind
from ...verdict import Agreement, Clash, Comparison, Support, conclude
from ..lexical import Consistency
from ..lexical.actions import action_not_taken
from ..lexical.contradictions import contradiction
from ..lexical.wording import compared
from ..reading import Reading
from .model import Model, Odds
from .sharing import Read, SharedModel
from .windows import Planner, opening, replies_window

#: Taken from the log-odds of a claim with no fault, since one false alarm flags a whole answer.
_BENEFIT_OF_DOUBT = 0.7
#: What each fault adds to a claim's log-odds. The model has the last word on those that a
#: rewording can explain, and none on an identifier.
_FAULT_WEIGHTS: dict[Kind, float] = {
    "missing_figure": 0.5,
    "misplaced_figure": 1.0,
    "other_record": 1.5,
    "altered_quotation": 2.0,
    "missing_identifier": 2.0,
    "action_not_taken": 2.0,
    "contradicted": 3.0,
}
#: Added to a fault's weight if the evidence gives a conflicting value.
_RIVAL_WEIGHT = 1.5
#: The checks of `facts` that raise so few false alarms that they are worth adding to the model.
_PLAIN_CHECKS = (contradiction, action_not_taken)
#: The least risk of a claim whose identifier is not the one that the evidence gives.
_OTHER_IDENTIFIER = 0.75
#: Among so many units, the model looks for the one that a claim says in other words.
_MOST_CANDIDATES = 3
#: The model reads at most this many other answers. Words and figures are compared with all.
_MOST_ANSWERS = 5
#: Between two answers, the weight of comparing words and figures. The model's score has the rest.
#: The second weight is for two short replies, when the model is at least `_SURE`.
_BY_WORDS, _BY_WORDS_IF_SURE = 0.7, 0.35
#: The least risk of two answers with a conflict that the model cannot explain away.
_CERTAIN = 0.8
_SURE = 0.9
#: Up to these scores, a screen spares the paid judge. They were chosen on the dev parts.
_CLEAR_BY_EVIDENCE, _CLEAR_BY_ANSWERS = 0.015, 0.05


class NliJudge:
    def __init__(self, model: Model, version: str | None = None) -> None:
        self._version = version
        self._model = model
        self._shared = SharedModel(model)

    def __call__(self, case: Case, chat: Chat) -> Finding:
        return self.finding(case)

    def finding(self, case: Case) -> Finding:
        reading = Reading(case)
        answers = Consistency(reading)
        agreement = by_words = answers.agreement
        original = case.original
        sentences = original.parsed.sentences if self._model.is_trained else original.claims
        claims = reading.checked(sentences, reading.evidence) if case.sources else []
        if claims and answers.yes_or_no is not None:  # The model is poor at a bare yes or no.
            claims[0].faults.extend(
                compared(reading, reading.evidence, answers.yes_or_no)[0].faults
            )
        with self._shared.in_line(case.ticket) as read:
            grounded = list(self._grounded(claims, reading, read)) if claims else []
            if agreement and agreement.by_claims:
                agreement = self._claim_by_claim(agreement, reading, read)
            elif agreement:
                agreement = self._reply_by_reply(agreement, case, read)
        finding = conclude(case, grounded, agreement)
        finding.version = self._version
        finding.clear = (
            self._model.is_trained
            and finding.score <= (_CLEAR_BY_EVIDENCE if case.sources else _CLEAR_BY_ANSWERS)
            and not (case.declined or "conflicts" in finding.stances.values())
            and all(claim.status == "supported" for claim in finding.claims)
            and not any(claim.faults for claim in claims)
            and not any(each.clashes for each in (by_words.comparisons if by_words else ()))
        )
        return finding

    def _grounded(self, claims: list[Checked], reading: Reading, read: Read) -> Iterator[Support]:
        planner = self._planner(reading.evidence)
        for claim, odds in zip(claims, _odds(claims, planner, read), strict=True):
            plain = (check(claim.match, reading.evidence) for check in _PLAIN_CHECKS)
            claim.faults.extend(filter(None, plain))
            risk = _with_faults(odds.wrong, claim.faults)
            if risk > THRESHOLD or odds.supported >= odds.no_claim:
                against = [
                    fault.against for fault in claim.faults if fault.against and risk > THRESHOLD
                ]
                contradicted = bool(against) or odds.contradicted > odds.wrong / 2
                units = against or claim.match.quoted
                if not units and (contradicted or risk <= THRESHOLD):
                    units = _reworded(claim, planner, read, risk > THRESHOLD)
                evidence = [unit.evidence() for unit in dict.fromkeys(units)]
                not_done = odds.not_done > odds.wrong / 3 or any(
                    each.kind == "action_not_taken" for each in claim.faults
                )
                fault = "action_not_taken" if not_done else None
                yield Support(claim.match.claim, risk, contradicted, evidence, fault=fault)

    def _planner(self, index: Index) -> Planner:
        return Planner(index, self._model.room, self._model.size_of)

    def _claim_by_claim(self, by_words: Agreement, reading: Reading, read: Read) -> Agreement:
        comparisons, columns = list(by_words.comparisons), []
        for number in _evenly(len(comparisons)):
            index = reading.others[number]
            claims = reading.checked(reading.case.original.claims, index)
            columns.append(list(_odds(claims, self._planner(index), read)))
            clashes = [
                Clash("sentence", _span([claim.match.claim]), (unit.start, unit.end))
                for claim, odds in zip(claims, columns[-1], strict=True)
                for unit in claim.match.quoted[: odds.contradicted >= _SURE]
            ]
            if clashes and not comparisons[number].conflicts:
                comparisons[number] = Comparison(_CERTAIN, clashes)
        repeated = [
            support._replace(risk=_blended(support.risk, fmean(map(_disagreement, row))))
            for support, row in zip(by_words.repeated, zip(*columns, strict=True), strict=True)
        ]
        return by_words._replace(comparisons=comparisons, repeated=repeated)

    def _reply_by_reply(self, by_words: Agreement, case: Case, read: Read) -> Agreement:
        original = case.original
        if _is_symbolic(original):
            return by_words
        comparisons = []
        for other, comparison in zip(case.others, by_words.comparisons, strict=True):
            if _is_symbolic(other):
                comparisons.append(comparison)
                continue
            (odds,) = read(replies_window(original, other))
            is_sure = max(odds.contradicted, 1 - odds.wrong) >= _SURE
            risk = _blended(
                comparison.risk, odds.wrong, _BY_WORDS_IF_SURE if is_sure else _BY_WORDS
            )
            # The model is poor at figures.
            if any(clash.kind in ("date", "number") for clash in comparison.clashes):
                risk = max(risk, _CERTAIN * odds.wrong**0.1)
            whole = Clash("opening", _span(opening(original)), _span(opening(other)))
            clashes = (comparison.clashes or [whole]) if risk > THRESHOLD else []
            comparisons.append(Comparison(risk, clashes))
        return by_words._replace(comparisons=comparisons)


def _odds(claims: list[Checked], planner: Planner, read: Read) -> Iterator[Odds]:
    """If the evidence does not fit, a claim that looks unsupported is read with more of it."""
    for group in planner.groups(claims):
        units = planner.choose(group)
        odds = read(planner.window(group, units))
        silent = [at for at, own in enumerate(odds) if own.wrong > THRESHOLD > own.contradicted]
        if silent and not planner.is_whole:
            again = [group[at] for at in silent]
            second = read(planner.window(again, planner.choose(again, set(units))))
            for at, own in zip(silent, second, strict=True):
                odds[at] = min(odds[at], own, key=lambda each: each.wrong)
        yield from odds


def _reworded(claim: Checked, planner: Planner, read: Read, is_wrong: bool) -> list[Unit]:
    """The unit that backs or refutes a claim, where none has enough of its words to be quoted."""

    def bearing(unit: Unit) -> float:
        (odds,) = read(planner.window([claim], [unit]))
        return odds.contradicted if is_wrong else odds.supported

    candidates = [*filter(is_testimony, claim.match.ranked)][:_MOST_CANDIDATES]
    return [max(candidates, key=bearing)] if len(candidates) > 1 else candidates


def _with_faults(risk: float, faults: Sequence[Fault]) -> float:
    log_odds = math.log((risk + 1e-9) / (1 - risk + 1e-9))
    weights = (_FAULT_WEIGHTS[each.kind] + _RIVAL_WEIGHT * bool(each.against) for each in faults)
    raised = logistic(log_odds + max(weights, default=-_BENEFIT_OF_DOUBT))
    certain = any(fault.kind == "missing_identifier" and fault.against for fault in faults)
    return max(raised, _OTHER_IDENTIFIER * certain)


def _disagreement(odds: Odds) -> float:
    """Another answer may leave a true thing out."""
    return odds.contradicted + (odds.wrong - odds.contradicted) / 2


def _blended(by_words: float, by_model: float, share: float = _BY_WORDS) -> float:
    return share * by_words + (1 - share) * by_model


def _evenly(count: int) -> range:
    """The answers to read, spread evenly so as to reach the verifiers' answers at the end."""
    return range(0, count, math.ceil(count / _MOST_ANSWERS))


def _is_symbolic(answer: CaseAnswer) -> bool:
    """Whether it answers with no words, an option's letter or code, which the model confuses."""
    claims = opening(answer)
    if not claims or answer.parsed.choice or any(claim.kind == "code" for claim in claims):
        return True
    return "`" in answer.text[max(claims[0].start - 1, 0) : claims[-1].end]


def _span(sentences: Sequence[Sentence]) -> Span:
    return sentences[0].start, sentences[-1].end
