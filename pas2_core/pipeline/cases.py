"""From a check's state to the case that a judge is given."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pas2_core.detection.case import Case, CaseAnswer, Source
from pas2_core.detection.claims import is_only_thinking, read_answer, sentences_of
from pas2_core.detection.terms.languages import language_of
from pas2_core.detection.terms.scan import scan
from pas2_core.detection.ticket import Ticket
from pas2_core.models import Answer, CheckRequest, CheckResult, CheckState, Message, Notice, Passage

_QUESTION_MARKS = ("?", "？", "؟")
#: A request of one sentence that is this long brings its own material: "Summarise this: ...".
_MATERIAL_CHARACTERS = 150
_INSTRUCTION = re.compile(
    r"(?:(?:please|always|never|only|do not|don't) )*"
    r"(?:you(?:'re| are| should| must| will)|your (?:role|task|job|goal)|if (?:you|the user|asked)"
    r"|be|act|answer|respond|reply|keep|use|write|speak|give|provide|explain|avoid|think|help|say"
    r"|cite|format|make|follow|guess|stay)\b",
    re.IGNORECASE,
)

NO_EVIDENCE = Notice(
    code="no_evidence",
    message="Grounding has no evidence to check the answer against. "
    "Give context, or a conversation with tool results.",
)


EMPTY_CONTEXT = Notice(
    code="no_evidence",
    message="The context is empty: retrieval found nothing to check the answer against.",
)
_UNREAD = Notice(
    code="part_not_read",
    message="A picture, a recording or a file was not read, so it supports no claim.",
)
_PARTIAL = Notice(
    code="earlier_turns_missing",
    message="The conversation's earlier turns are missing, as when previous_response_id leaves "
    "them on the provider's server. A claim that rests on them is unsupported.",
)


def lack_of_evidence(request: CheckRequest) -> Notice:
    return NO_EVIDENCE if request.context is None else EMPTY_CONTEXT


def sort_answers(result: CheckResult) -> tuple[list[CaseAnswer], list[int]]:
    """The answers that a judge may see, and the positions of those that give no answer.

    The latter get their stance here.
    """
    wordings = 1 + len(result.paraphrased_queries)
    usable: list[CaseAnswer] = []
    declined = []
    for position, answer in enumerate(result.answers):
        if is_lost(answer):
            continue
        if answer.outcome == "tool_call":
            answer.stance = "no_answer"
            continue
        given = CaseAnswer(position, answer.query, answer.text or "", position // wordings)
        # The original's background is still checked. Another answer's is no rival to it.
        evades = usable and (given.parsed.withholds or (usable[0].claims and not given.claims))
        if answer.outcome == "refused" or given.parsed.is_refusal or evades:
            answer.stance = "no_answer"
            declined.append(position)
        else:
            usable.append(given)
    return usable, declined


def case_of(state: CheckState, usable: list[CaseAnswer], declined: int, ticket: Ticket) -> Case:
    """`usable` starts with the original."""
    others = usable[1:] if "consistency" in state.methods else []
    sources = sources_of(state.request, state.passages) if "grounding" in state.methods else []
    conversation = state.request.conversation
    # What is said beside a first tool call can rest on nothing but the conversation.
    if not (conversation[-1].tool_calls or (sources and _are_grounds(sources, usable[0]))):
        sources = []
    citable = [] if isinstance(state.request.context, str) else state.passages
    return Case(
        usable[0], others, declined if others else 0, sources, conversation, ticket, citable
    )


def sources_of(request: CheckRequest, passages: Sequence[Passage]) -> list[Source]:
    """The evidence, and the messages that can support a claim too."""
    sources = [Source("context", i, passage.text, passage.id) for i, passage in enumerate(passages)]
    open_calls: list[dict[str, Any]] = []
    for number, message in enumerate(request.conversation):
        if message.role == "assistant":
            open_calls = [*(message.tool_calls or open_calls)]
        else:
            call = _answered_call(message, open_calls) if message.role == "tool" else None
            sources.append(Source("message", number, message.content, None, message.role, call))
    return [source for source in sources if source.text.strip()]


def _answered_call(result: Message, open_calls: list[dict[str, Any]]) -> tuple[str, str] | None:
    """The name and the arguments of the call with the result's id, or else of the oldest."""
    if not open_calls:
        return None
    named = (call for call in open_calls if call.get("id") == result.tool_call_id)
    open_calls.remove(call := next(named, open_calls[0]))
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = function.get("arguments") or ""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return str(function.get("name") or ""), written


def _are_grounds(sources: Sequence[Source], answer: CaseAnswer) -> bool:
    """Whether there is evidence, or a message that states something on the answer's subject.

    Against questions and instructions alone, every claim would fail.
    """
    if any(source.role in ("passage", "tool") for source in sources):
        return True
    statements = " ".join(
        text
        for source in sources
        for text in _statements(source.text, is_request=source.text == answer.query)
    )
    language = language_of(statements, answer.text)
    subject = scan(f"{answer.text} {_asking(answer.query)}", language).keys
    return not subject.isdisjoint(scan(statements, language).keys)


def _statements(message: str, *, is_request: bool) -> list[str]:
    sentences = [claim.text for claim in read_answer(message).claims]
    if is_request and len(sentences) == 1 and len(message) >= _MATERIAL_CHARACTERS:
        return [sentences[0].partition(":")[2]]
    asking = _asking(message) if is_request else ""
    return [
        text
        for text in sentences
        if text != asking and not (text.endswith(_QUESTION_MARKS) or _INSTRUCTION.match(text))
    ]


def _asking(request: str) -> str:
    """The sentence that asks: the last question, or else the first sentence."""
    sentences = [sentence.text for sentence in sentences_of(request)] or [""]
    return next((text for text in sentences[::-1] if text.endswith(_QUESTION_MARKS)), sentences[0])


def is_lost(answer: Answer) -> bool:
    if answer.outcome in ("refused", "tool_call"):
        return False
    return is_only_thinking(answer.text or "")


def answer_warnings(state: CheckState, answers: list[Answer]) -> list[Notice]:
    notices = []
    for position, answer in enumerate(answers):
        if is_lost(answer):
            cause = f" {answer.error.message}" if answer.error else ""
            message = f"Answer {position} was lost, and left out.{cause}"
            notices.append(Notice(code="answer_lost", message=message))
        elif answer.outcome in ("cut_off", "filtered"):
            message = f"Answer {position} was cut off, and is judged as far as it goes."
            notices.append(Notice(code="answer_cut_off", message=message))
        elif answer.outcome == "tool_call" and position:
            message = f"Answer {position} is a tool call, and was left out."
            notices.append(Notice(code="tool_call", message=message))
    request, target = state.request, state.models.target
    if request.has_unread_parts:
        notices.append(_UNREAD)
    if request.partial_history:
        notices.append(_PARTIAL)
    if (
        request.context is not None
        and not request.has_evidence
        and state.methods == ["consistency"]
    ):
        notices.append(EMPTY_CONTEXT)
    if "consistency" not in state.methods:
        if request.paraphrased_responses:
            message = "The other answers were not compared, since the only method is grounding."
            notices.append(Notice(code="answers_not_compared", message=message))
    elif request.response_model and request.response and not request.paraphrased_responses:
        own = answers[1 : 1 + len(state.paraphrases)]
        names = {target, target.partition(":")[2], *(answer.model for answer in own)}
        if own and request.response_model not in names:
            message = (
                f"The response came from {request.response_model} and the other answers from "
                f"{target}, so this compares two models, not one model with itself."
            )
            notices.append(Notice(code="different_model", message=message))
    return notices


def too_few(answers: list[Answer]) -> Notice:
    """Why there is nothing to judge, in the terms of the first answer that was lost."""
    if answers[0].outcome == "tool_call":
        message = "The answer is a tool call. Check the answer that follows the tool's result."
        return Notice(code="tool_call", message=message)
    lack = "The original answer was lost." if is_lost(answers[0]) else "No other answer came."
    cause = next((answer.error for answer in answers if is_lost(answer) and answer.error), None)
    if cause is None or cause.code == "not_supplied":
        need = "" if is_lost(answers[0]) else " Comparing needs two answers."
        return Notice(code="too_few_answers", message=lack + need)
    return Notice(code=cause.code, message=f"{lack} {cause.message}")
