"""Whether an action that a claim reports, in English, was shown to succeed."""

import re

from ...evidence.search import Index, Match
from ...exact import Fault

_REPORTED = re.compile(
    r"\b(?:(?P<own>(?:I|[Ww]e)(?:['’]ve| have)?)|has been|have been|was|is now)"
    r" (?:(?:now|just|also|already|successfully|gone ahead and) )*"
    r"(?P<verb>[a-z]+(?:ed|en)|sent|paid)\b"
)
_FAILED = re.compile(
    r"\berrors?\b(?!\W{0,4}(?:null|none|false|0|\]))"
    r"|\b(?:failed|denied|forbidden|timeout|timed out)\b(?!\W{0,4}(?:false|0))"
    r"|\b(?:success|ok)\W{1,4}false|\b(?:status|code|http)\W{1,4}[45]\d\d\b",
    re.IGNORECASE,
)
#: A longer result that speaks of errors is more often a log than a failure.
_LONGEST_FAILURE = 400


def action_not_taken(match: Match, index: Index) -> Fault | None:
    """The claim says that what the user asked for is done, and no call since then succeeded."""
    claim = match.scan
    reported = _REPORTED.search(claim.text)
    if not reported or claim.negations or not index.latest_request:
        return None
    asked, *since = index.latest_request
    results = [source for source in since if source.role == "tool"]
    failures = [s for s in results if len(s.text) <= _LONGEST_FAILURE and _FAILED.search(s.text)]
    verb = index.terms_of(reported["verb"], claim.language)
    holders = [unit for term in verb for unit in index.holding.get(term, ())]
    shown = any(
        unit.source.role in ("tool", "passage") and unit.source not in failures for unit in holders
    )
    if shown:
        return None
    if len(failures) < len(results):
        # Another word may be used for what a call did, but its object is then in the call.
        touched = any(
            unit.source.role == "tool" and claim.terms & index.terms[unit] for unit in match.ranked
        )
        return (
            Fault("action_not_taken", reported.span()) if reported["own"] and not touched else None
        )
    if failures:
        failure = next(unit for unit in reversed(index.units) if unit.source is failures[-1])
        return (
            Fault("action_not_taken", reported.span(), failure)
            if holders or reported["own"]
            else None
        )
    wanted = any(unit.source is asked for unit in holders)
    return Fault("action_not_taken", reported.span()) if wanted and reported["own"] else None
