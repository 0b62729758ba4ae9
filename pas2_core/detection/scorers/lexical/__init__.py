"""`facts`, the judge that needs no model. It flags only what it can show."""

from pas2_core.errors import SettingsError
from pas2_core.models import Chat, Notice
from pas2_core.settings import Settings

from ...case import Case, Finding, Judge
from ...terms.languages import is_other_language, is_readable
from ...verdict import conclude
from ..reading import Reading
from .accounting import is_accounted_for
from .consistency import Consistency, states
from .wording import Compared, compared

__all__ = ["Consistency", "FactsJudge", "load", "states"]

_PASSED = (
    "No figure, name, quotation or negation is at odds with the evidence. Meaning was not read."
)
#: So much of the question's end is read, with the answer, to tell their language.
_QUESTION_SAMPLE = 300


class FactsJudge:
    def __call__(self, case: Case, chat: Chat) -> Finding:
        reading = Reading(case)
        answers = Consistency(reading)
        grounded = compared(reading, reading.evidence, answers.yes_or_no) if case.sources else []
        supports = [claim.support() for claim in grounded]
        finding = conclude(case, supports, answers.agreement, passed=_PASSED)
        if fault := _language_fault(reading, grounded):
            message = f"{fault}, so the verdict is less sure. Try nli as the judge."
            finding.warnings.append(Notice(code="language_not_read", message=message))
        finding.clear = (
            not (finding.detected or case.declined or fault)
            and all(claim.status == "supported" for claim in finding.claims)
            and "conflicts" not in finding.stances.values()
            and is_accounted_for(answers, grounded)
        )
        return finding


def _language_fault(reading: Reading, grounded: list[Compared]) -> str:
    original = reading.case.original
    said = " ".join(claim.text for claim in original.claims if claim.kind != "code")
    if not is_readable(f"{original.query[-_QUESTION_SAMPLE:]} {said}"):
        return "The facts judge does not know this language's grammar"
    nearest = " ".join(unit.text for claim in grounded for unit in claim.match.ranked[:1])
    if grounded and is_other_language(nearest, reading.language):
        return "The answer and its evidence are in different languages"
    return ""


def load(variant: str, settings: Settings) -> Judge:
    if variant:
        raise SettingsError("The judge facts takes no model: write it as facts.")
    return FactsJudge()
