"""The judge step: from a check's answers and evidence to its verdict."""

import logging
import time
import traceback
from dataclasses import replace
from typing import Any

from pas2_core.detection.calibration import Calibration
from pas2_core.detection.case import Case, CaseAnswer, Finding, Source
from pas2_core.detection.claims import Span
from pas2_core.detection.faults import with_citations_checked, with_faults_named
from pas2_core.detection.scorers import load_judge
from pas2_core.detection.scorers.chat import LlmJudge
from pas2_core.detection.ticket import Stopped, Ticket
from pas2_core.detection.verdict import calibrated, unrepeated
from pas2_core.errors import ProviderError, SettingsError
from pas2_core.models import Chat, CheckResult, CheckState, Meter, Notice, Prompt, Reply
from pas2_core.models.request import TOO_MANY_CLAIMS, has_too_many_claims
from pas2_core.settings import Settings, needs_model

from .cases import answer_warnings, case_of, lack_of_evidence, sort_answers, too_few
from .repair import rewritten, with_bad_claims_removed

log = logging.getLogger(__name__)

#: `CheckResult.judge` when plain refusals settled the check and no judge was asked.
BY_REFUSALS = "refusals"
#: Up to this score, `facts` finds the answers so alike that more wordings would add little.
_ALIKE = 0.1

#: Its two units make a judge load the unit tables too.
_REHEARSAL = Case(
    CaseAnswer(0, "How far?", "1 km"),
    [CaseAnswer(1, "How far?", "1,000 m")],
    sources=[Source("context", 0, "It is 1 km away.")],
)


class _JudgeFailed(Exception):
    """A judge that needs no provider could not be loaded, or broke."""


class Judges:
    """Judges checks. Safe across threads."""

    def __init__(self, settings: Settings) -> None:
        self._screen = settings.screen
        self._settings = settings
        self._calibration = Calibration.load(settings.calibration) if settings.calibration else None
        if self._calibration and self._calibration.outdated:
            log.warning(self._calibration.outdated)

    def warm(self, judge: str) -> None:
        """Load `judge` and the screen now, so that a fault shows before any check is paid for."""
        for name in (judge, self._screen):
            if name and not needs_model(name):
                load_judge(name, self._settings)(_REHEARSAL, _no_chat)

    def judge(
        self,
        state: CheckState,
        chat: Chat,
        ticket: Ticket | None = None,
        within: Span | None = None,
        indexes: dict[str, Any] | None = None,
    ) -> CheckResult:
        """`ticket` ranks the work of a slow local judge, and can stop it.

        For a part of a stream, `within` is that of `CaseAnswer`, and `indexes` that of `Case`.
        """
        started = time.perf_counter()
        result = state.unjudged()
        result.warnings += answer_warnings(state, result.answers)
        meter = Meter(chat)
        try:
            if within:
                part = CaseAnswer(0, state.request.query, state.request.response or "", 0, within)
                case = case_of(state, [part], 0, ticket or Ticket())
                case = replace(case, indexes={} if indexes is None else indexes)
                self._ask(result, case, 0, state.models.judge, meter)
            else:
                self._decide(result, state, meter, ticket or Ticket())
        except ProviderError as error:
            log.warning("The judge %s failed: %s", state.models.judge, error, exc_info=True)
            _give_up(result, Notice.of(error))
        except _JudgeFailed as error:
            _give_up(result, Notice(code="judge_failed", message=str(error)))
        except Stopped as stop:
            raise stop.reason from None
        result.usage += meter.usage
        timings = result.timings
        timings.judge = time.perf_counter() - started
        timings.total = timings.paraphrase + timings.respond + timings.judge
        return result

    def is_clear(self, state: CheckState) -> bool:
        """Whether the answers so far are clearly the same, or no more could change the verdict."""
        usable, declined = sort_answers(state.unjudged())
        if not usable or usable[0].position != 0:
            return True
        if declined or len(usable) < 2:
            return False
        try:
            finding = self._ask_local("facts", Case(usable[0], usable[1:]))
        except _JudgeFailed:
            return False
        return finding.score <= _ALIKE and "conflicts" not in finding.stances.values()

    def would_skip(self, state: CheckState, screen: str) -> bool:
        """Whether `screen`, as `PAS2_SCREEN`, would spare this check the paid judge."""
        result = state.unjudged()
        usable, declined = sort_answers(result)
        if not usable or usable[0].position != 0:
            return False
        case = case_of(state, usable, len(declined), Ticket())
        return bool(case.methods and self._screened(screen, case, result))

    def _decide(self, result: CheckResult, state: CheckState, chat: Chat, ticket: Ticket) -> None:
        if any(has_too_many_claims(answer.text or "") for answer in result.answers):
            return _give_up(
                result, Notice(code="too_many_claims", message=f"An answer {TOO_MANY_CLAIMS}")
            )
        usable, declined = sort_answers(result)
        if 0 in declined:
            return self._report_refusal(result, usable, len(declined))
        if not usable or usable[0].position != 0:
            return _give_up(result, too_few(result.answers))
        case = case_of(state, usable, len(declined), ticket)
        if "consistency" not in state.methods and not case.sources:
            return _give_up(result, lack_of_evidence(state.request))
        if not case.methods and not declined:
            return _give_up(result, too_few(result.answers))
        result.methods = case.methods or ["consistency"]
        if "grounding" in state.methods and not case.sources:
            result.warnings.append(lack_of_evidence(state.request))
        elif "consistency" in state.methods and result.methods == ["grounding"]:
            message = "No other answer could be compared, so only the evidence was used."
            result.warnings.append(Notice(code="too_few_answers", message=message))
        self._ask(result, case, len(declined), state.models.judge, chat)
        if state.request.repair and result.verdict == "hallucination":
            self._repair(result, case, state.models.judge, chat)
        return None

    def _repair(self, result: CheckResult, case: Case, judge: str, chat: Chat) -> None:
        """A repair that fails leaves the verdict as it is."""
        if not (needs_model(judge) and case.sources):
            result.repaired_response = with_bad_claims_removed(case.original.text, result.claims)
            return
        try:
            result.repaired_response = rewritten(
                case, result.claims, judge, chat, lambda again: _ask_chat(judge, again, chat)
            )
        except ProviderError as error:
            message = f"The answer could not be repaired. {error.message}"
            result.warnings.append(Notice(code="repair_failed", message=message))

    def _ask(self, result: CheckResult, case: Case, declined: int, judge: str, chat: Chat) -> None:
        if not case.methods:
            self._report(result, unrepeated(case.original, declined), BY_REFUSALS, judge)
        elif not needs_model(judge):
            self._report(result, self._ask_local(judge, case), judge, judge)
        elif self._screen and (finding := self._screened(self._screen, case, result)):
            self._report(result, finding, self._screen, self._screen)
            result.screened = True
            result.reasoning += f" The screen was sure, so {judge} was not asked."
        else:
            self._report(result, _ask_chat(judge, case, chat), judge, judge)
        result.claims = with_faults_named(case, result.claims)

    def _ask_local(self, name: str, case: Case) -> Finding:
        try:
            return with_citations_checked(case, load_judge(name, self._settings)(case, _no_chat))
        except Stopped:
            raise
        except SettingsError as error:
            log.error("The judge %s cannot be loaded: %s", name, error)
            raise _JudgeFailed(str(error)) from error
        except Exception as error:
            # The exception's own message may quote an answer.
            failure = f"The judge {name} failed with {type(error).__name__}."
            log.error("%s\n%s", failure, "".join(traceback.format_tb(error.__traceback__)))
            log.debug("The judge's exception: %r", error)
            raise _JudgeFailed(f"{failure} The log has the trace.") from error

    def _screened(self, screen: str, case: Case, result: CheckResult) -> Finding | None:
        """The screen's finding, if it is clear. A broken screen only costs the saving."""
        try:
            finding = self._ask_local(screen, case)
        except _JudgeFailed as error:
            result.warnings.append(Notice(code="screen_failed", message=str(error)))
            return None
        return finding if finding.clear else None

    def _report(self, result: CheckResult, finding: Finding, decider: str, scale: str) -> None:
        """`scale` names the judge whose calibration applies to the finding's score."""
        calibration = self._calibration
        if calibration and calibration.judge == scale:
            finding = calibrated(finding, calibration)
            if calibration.outdated:
                warning = Notice(code="calibration_outdated", message=calibration.outdated)
                finding = replace(finding, warnings=[*finding.warnings, warning])
        elif calibration and scale != self._screen:
            message = f"PAS2_CALIBRATION is for {calibration.judge}, not for {scale}."
            result.warnings.append(Notice(code="not_calibrated", message=message))
        result.verdict = "hallucination" if finding.detected else "consistent"
        result.hallucination_detected = finding.detected
        result.hallucination_score = finding.score
        result.confidence_score = finding.confidence
        result.summary = finding.summary
        result.reasoning = finding.reasoning
        result.conflicting_facts = finding.conflicts
        result.claims = finding.claims
        result.warnings += finding.warnings
        result.judge, result.judge_version = decider, finding.version
        result.answers[0].stance = "agrees"
        for position, stance in finding.stances.items():
            result.answers[position].stance = stance
        if finding.best is not None:
            result.best_response = result.answers[finding.best].text

    def _report_refusal(self, result: CheckResult, usable: list[CaseAnswer], declined: int) -> None:
        answers = declined + len(usable)
        result.verdict = "refused"
        result.judge = BY_REFUSALS
        result.confidence_score = declined / answers
        result.summary = "The model declined to answer the question."
        result.reasoning = "The answer is a refusal."
        if answers > 1:
            result.reasoning = (
                f"{declined} of {answers} answers are refusals, the original among them."
            )
        if len(usable) > 1:
            best = self._ask_local("facts", Case(usable[0], usable[1:])).best
            result.best_response = None if best is None else result.answers[best].text


def _ask_chat(judge: str, case: Case, chat: Chat) -> Finding:
    return with_citations_checked(case, LlmJudge(judge)(case, chat))


def _no_chat(model: str, prompt: Prompt) -> Reply:
    raise AssertionError("A judge that needs no provider asked for one.")


def _give_up(result: CheckResult, error: Notice) -> None:
    result.verdict = "inconclusive"
    result.error = error
    result.summary = "The check could not be completed."
    result.reasoning = error.message
