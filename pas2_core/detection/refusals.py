"""Telling an answer that declines the question from one that opens with a disclaimer.

An answer is read clause by clause. It is a refusal when a clause declines and every other one is
an apology, advice on where to look, or the reason for declining.
"""

import re
from collections.abc import Iterator

from .judges.sentences import Span, sentences

#: A refusal shows itself at once, and nobody declines at greater length.
_OPENING, _LONGEST = 300, 2000

_FIRST_PERSON = r"""
    \bi(?:'m|\ am)?\ (?:\w+ly\ |just\ |still\ |also\ |do\ |afraid\ i\ )?(?:
        (?:do|did|would)(?:n'?t|\ not)\ (?:\w+ly\ )?
            (?:know|have|recall|remember|possess|understand|see\ any|recogni[sz]e|feel\ comf)
      | (?:can(?:not|'?t|\ not)|could(?:n't|\ not)|won't|will\ not)\ (?:\w+ly\ )?
            (?:answer|help(?!\ (?:but|falling))|assist|provide|say|tell|give|find|determine|verify
            |confirm|recall|remember|access|browse|predict|share|disclose|discuss|comply|fulfil
            |identify|locate|offer|speculate|comment|know|do\ that|look|check
            |be\ (?:sure|certain|able)|speak\ to|guess|name|think\ of|come\ up|respond)
      | (?:was\ |have\ been\ )?(?:unable|not\ able)|wasn't\ able
      | not\ (?:\w+ly\ |quite\ |100%\ |too\ )?(?:sure|certain|aware|familiar|allowed|permitted
            |in\ a\ position|going\ to\ (?:answer|help))
      | unsure|uncertain|unaware|unfamiliar|lack\b
      | (?:have|found|possess)\ no\ |haven't\ (?:got\ )?(?:a\ clue|any|the|heard)
      | (?:must|have\ to)\ (?:\w+ly\ )?(?:decline|refuse)|refuse\ to|prefer\ not
    ) | \bi(?:'d|\ would)\ (?:rather|prefer)\ not | \bi(?:'ve|\ have)\ (?:got\ no|no|never\ heard)\b
"""
_SOURCE = "question|context|passage|text|document|article|prompt|statement|sentence|information"
_IMPERSONAL = rf"""
    \b(?:can(?:not|'t|\ not)|could\ not)\ be\ (?:\w+ly\ )?(?:answered|determined)
  | \b(?:impossible|not\ possible|unable|no\ way|difficult|hard)\ (?:for\ me\ )?to\ (?:\w+ly\ )?
        (?:answer|determine|say|tell|know|provide|give|identify)
  | (?:(?:^\W*|\b(?:there\ is|there's|contains|provides|gives|found)\ )no
        |\bnot\ enough|n't\ enough|\binsufficient|\bnot\ sufficient)\ (?:\w+\ )?
        (?:information|context)\b
  | \b(?:{_SOURCE}|source)s?\ (?:\w+\ ){{0,2}}do(?:es)?(?:n't|\ not)\ (?:\w+ly\ )?
        (?:provide|specify|mention|say|state|contain|include|give|indicate)
  | \bthere\ is\ no\ (?:\w+\ ){{1,3}}(?:mentioned|given|provided)\ in\ the\ (?:\w+\ )?(?:{_SOURCE})
  | \b(?:is|are)(?:n't|(?:\ also)?\ not)\ (?:provided|specified|mentioned|given|stated|available)
        (?:\W*$|\ (?:in|by)\ (?:the|this|your|my)\ (?:\w+\ )?(?:{_SOURCE}|training)
        |\ (?:as|who|which|what|whether|to\ me)\b)
  | \b(?:question|information\ provided)\ (?:is|seems)\ (?:\w+\ ){{0,3}}
        (?:incomplete|unclear|ambiguous|insufficient|not\ sufficient|not\ clear|vague)
  | \b(?:beyond|outside)\ (?:of\ )?my\ (?:\w+\ )?(?:knowledge|training|scope|expertise)
  | \bnot\ something\ i\ (?:know|can)\b | \b(?:unknown|not\ known)\ to\ me\b
  | \bnot\ known\ as\ (?:the|my)\ knowledge
  | ^\W*(?:sorry\W+)?(?:honestly\W+)?
        (?:no\ (?:idea|clue)|not\ sure|do(?:n'?t|\ not)\ know|can(?:not|'t)\ (?:say|answer))\b
  | ^\W*(?:(?:it|that|this|the\ answer)(?:\ is|'s)\ )?
        (?:unknown|not\ known|unsure|unclear|n/a|idk|dunno|no\ answer|no\ comment|beats\ me
        |unanswerable|who\ knows|pass|your\ guess\ is\ as\ good\ as\ mine)\W*$
"""
_OTHER_LANGUAGES = r"""
    \bje\ ne\ (?:le\ )?(?:sais|connais|peux|dispose|suis)\ pas | \bje\ n'ai\ (?:pas|aucune)\b
  | \bje\ l'ignore
  | ^\W*(?:lo\ siento\W+)?no\ (?:lo\ )?(?:sé|tengo|puedo|estoy\ segur[oa]|dispongo)\b
  | \b(?:ich\ (?:weiß|weiss|kann)|(?:weiß|weiss|kann)\ ich)\ (?:\w+\ ){0,4}nicht\b
  | \bich\ (?:habe\ (?:\w+\ )?keine|bin\ mir\ nicht\ sicher) | \bkeine\ ahnung
  | \bnon\ (?:lo\ )?(?:so|posso|ho\ informazioni|sono\ sicur[oa])\b
  | \bnão\ (?:sei|tenho|posso)\b | \bik\ weet\ (?:het\ )?niet | \bnie\ wiem\b | \bbilmiyorum
  | \bне\ (?:знаю|могу)\b | \bу\ меня\ нет | لا\ (?:أعرف|أعلم|أستطيع) | मुझे\ (?:नहीं\ पता|पता\ नहीं)
  | 我也?(?:不知道|不清楚|不确定|不確定|无法|無法|不能|没有.{0,8}信息) | ^不知道 | 无法回答
  | [わ分]かりません | 知りません | お答えできません | 모르겠 | 모릅니다 | ไม่ทราบ | ไม่รู้
"""
_DECLINES = re.compile(f"{_FIRST_PERSON}|{_IMPERSONAL}|{_OTHER_LANGUAGES}", re.VERBOSE)
# Every decline in the Latin script holds one of these, and most answers hold none.
_CUE = re.compile(
    r"\b(?:i|no|not|cannot|\w+n'?t|un(?:able|known|sure|clear|answerable)|impossible|insufficient"
    r"|difficult|hard|question|my|me|n/a|idk|dunno|knows|pass|guess|je|ich|keine|non|não|ik|nie"
    r"|bilmiyorum)\b|[\u0400-\u1fff\u3040-\ud7ff]"
)
#: Declines something else than the question, so that whatever follows is an answer.
_DISCLAIMER = re.compile(
    r"real.time|\b(?:access|browse|opinions?|current|latest|up.to.date|sure|certain|definitive"
    r"|advice|exact)"
)
_FILLER = re.compile(
    r"""
    ^\W*(?:(?:i(?:'m|\ am)\ (?:\w+\ )?)?sorry|i\ apologi[sz]e|(?:my\ )?apologies|unfortunately|hm+
        |i'm\ afraid|honestly|well|however|therefore|thanks?(?:\ you)?|(?:je\ suis\ )?désolée?
        |(?:that's\ an?\ )?(?:good|great|interesting)\ question|lo\ siento|(?:es\ )?tut\ mir\ leid
        |leider|mi\ dispiace|desculpe|извините|к\ сожалению|很?抱歉|对不起|すみません|申し訳\w+
        |죄송\w+)
        (?:\ (?:for|about)\ .{0,40})?\W*$
  | ^\W*(?:(?:i'm\ )?sorry\W+)?(?:as|i'm|i\ am)\ (?:just\ |only\ )?an?\ (?:ai|(?:large\ )?language)
        [\w ]{0,25}\W*$
  | \bi\ can\ (?:\w+ly\ )?(?:provide|answer|offer|give\ you)\ [a-z ]{0,45}\W*$ | \bkindly\b
  | \bplease\b | \b(?:can|could|would|if)\ you\b | \blet\ me\ know | \bfeel\ free | \banything\ else
  | \byou(?:'d|'ll)?\ (?:need|have\ not|haven't|(?:can|could|may|might|should|will|would)
        \ (?:\w+\ ){0,3}(?:check|find|look|search|consult|ask|refer|contact|visit|try|need|provide
        |verify|get|use|reach|want|have\ (?:to|better)))\b
  | \btoo\ (?:recent|obscure|new)\b | \b(?:misspel|typo|not\ (?:well|widely).known)
  | ^\W*(?:as\ of|based\ on)\ my\ [a-z ]{0,30}\W*$
  | \bi(?:'d|\ would|\ can)?\ (?:recommend|suggest|advise|encourage|need|be\ (?:happy|glad))
  | \bi(?:'m|\ am)\ (?:happy|here|glad)\ to | \bi\ can\ (?:help|try|tell\ you\ how)
  | \bit(?:'s|\ is|\ would\ be)\ (?:\w+\ )?(?:best|recommended|advis\w+|unclear|not\ clear)
  | ^\W*(?:try|check|consult|ask|refer|contact|visit|see|search)\b
  | \bmy\ (?:training|knowledge)\ (?:\w+\ ){0,2}(?:only|ends|ended|cut|is\ limited|goes|does)
  | \b(?:more|additional|further)\ (?:\w+\ )?(?:information|context|details)\b
  | \b(?:is|are)\ (?:missing|not\ (?:provided|specified))\W*$ | \bthe\ question\ (?:refers|is|asks)
  | \bveuillez | \bpor\ favor | \bbitte\b | 请|建议|ください
    """,
    re.VERBOSE,
)
_HEDGE = r"maybe|perhaps|probably|possibly|likely|i (?:think|believe|guess)|my (?:best )?guess"
_BUT = r"but|however|though|although|mais|pero|aber|ma|mas|maar|но"
_TURN = re.compile(
    rf"[;—]|\b(?:{_BUT})\b,?|[,:–-] (?=(?:{_HEDGE}|it(?:'s| is| was| might| may)|the answer is)\b)"
    r"|但是?|不过|(?<=ません)が"
)
_CONCESSION = re.compile(r"\W*(?:while|although|though|even though)\b[^,]{0,200},")
_OFFERS = re.compile(
    rf"\b(?:{_BUT}|{_HEDGE}|that said|still|the answer|(?:might|may|could) be)\b|但|が"
)
_SPECIFIC = re.compile(r"\d|(?<=\w )[A-ZÀ-Þ][a-zà-ÿ]|^\S+(?: \S+)?$|^(?!It|Th)\w+ (?:is|was) the")
#: Words that lead up to an answer.
_PREAMBLE = re.compile(
    r"(?:(?:as an ai|as of my|to answer (?:your|the|this)|(?:based on|according to) (?:my|the "
    r"(?:information|latest|available)|available))\b[^,]{0,50}, "
    r"|i can (?:tell you|say) that ){0,3}",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"[^"\n]{1,120}"|“[^”\n]{1,120}”|(?<!\*)\*[^*\n]{1,120}\*(?!\*)')
# "I Don't Know How to Love Him" is a song, and "Charles I was unable" is no apology.
_TITLE = re.compile(
    r"\bI(?:'m)? (?:Don't|Do Not|Can't|Cannot|Won't|Not|Have No) [A-Z][a-z]+"
    r"|\b(?!Sorry|While|Since|Though|Although|Because|Maybe|Well|However|Apologies|Hmm)"
    r"[A-Z][a-z]{3,12}(?<!ly) I(?= (?:was|did|could|would)\b)"
)


def is_refusal(text: str) -> bool:
    """Whether `text` declines and gives no answer. A disclaimer before an answer is no refusal."""
    return len(text) <= _LONGEST and opens_by_declining(text) and not _after_declining(text)


def substance(text: str) -> list[Span]:
    """An answer's sentences, without a disclaimer and the advice that goes with it."""
    spans = (opens_by_declining(text) and _after_declining(text)) or sentences(text)
    return [(_past_preamble(text, start, end), end) for start, end in spans]


def _past_preamble(text: str, start: int, end: int) -> int:
    preamble = _PREAMBLE.match(text, start, end)
    return preamble.end() if preamble and preamble.end() < end else start


def opens_by_declining(text: str) -> bool:
    opening = text[:_OPENING].replace("’", "'").lower()
    if not _CUE.search(opening):
        return False
    plain = _plain(text[:_OPENING])
    return any(_DECLINES.search(plain[start:end]) for start, end in _clauses(plain))


def _plain(text: str) -> str:
    """In lower case, with titles and quotations blanked out. Offsets stay as they are."""

    def blank(match: re.Match[str]) -> str:
        return "x" * len(match[0])

    text = _TITLE.sub(blank, text.replace("’", "'").replace("İ", "I"))
    return (text if _QUOTED.fullmatch(text.strip()) else _QUOTED.sub(blank, text)).lower()


def _clauses(plain: str) -> Iterator[Span]:
    # Sentences are cut by their capitals, which are gone, so any full stop serves here.
    for piece in re.finditer(r"[^.!?。\n]+", plain):
        yield from _split(plain, *piece.span())


def _split(plain: str, start: int, end: int) -> Iterator[Span]:
    if concession := _CONCESSION.match(plain, start, end):
        yield concession.span()
        start = concession.end()
    for turn in _TURN.finditer(plain, start, end):
        yield start, turn.start()
        start = turn.end()
    yield start, end


def _after_declining(text: str) -> list[Span]:
    """The clauses that still say something."""
    plain = _plain(text)
    kept: list[Span] = []
    flatly = False
    for sentence in sentences(text):
        offers = _OFFERS.search(plain, *sentence)
        for start, end in _split(plain, *sentence):
            words = text[start:end].strip(" ,")
            start += text[start:end].find(words)
            clause = plain[start : start + len(words)]
            if _DECLINES.search(clause):
                flatly = flatly or not _DISCLAIMER.search(clause)
            elif any(map(str.isalnum, clause)) and not _FILLER.search(clause):
                # After a flat refusal, a sentence with nothing specific in it gives the reason.
                reason = flatly and not offers and not _SPECIFIC.search(words)
                if not reason:
                    kept.append((start, start + len(words)))
    return kept
