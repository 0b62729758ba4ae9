"""Which parts of two answers the cross-encoder should read side by side."""

from typing import NamedTuple

from ..facts.claims import Claim
from ..facts.compare import counterparts, likeness
from ..sentences import Span

#: An answer's gist is in its first sentences, up to this many characters.
_GIST = 250
#: Of a longer question, the end is kept: that is where it asks.
_QUESTION = 300
#: With fewer words in common, sentences are on different subjects, which NLI calls contradiction.
_RELATED = 0.34


class Passages(NamedTuple):
    one: Span
    other: Span


def gist(claim: Claim) -> Span:
    if not claim.sentences:
        return 0, len(claim.answer.text)
    start, end = claim.sentences[0].span
    for sentence in claim.sentences[1:]:
        if sentence.span[1] - start > _GIST:
            break
        end = sentence.span[1]
    return start, end


def in_reply_to(question: str, text: str) -> str:
    """A bare "Canberra" contradicts nothing until it follows its question."""
    question = question.strip()[-_QUESTION:]
    return f"{question}{'?' * question[-1].isalnum()} {text}"


def details(one: Claim, other: Claim) -> list[Passages]:
    """Each sentence that the gists leave out, beside the other answer's on the same subject."""
    my_end, their_end = gist(one)[1], gist(other)[1]
    return [
        Passages(mine.span, theirs.span)
        for mine, theirs in counterparts(one, other)
        if (mine.span[1] > my_end or theirs.span[1] > their_end)
        and likeness(mine.keys, theirs.keys) >= _RELATED
        and one.answer.text[slice(*mine.span)] not in other.answer.text
    ]
