"""What an assistant says around an answer: greetings, lead-ins, and offers of more help."""

import re

_GREETING = r"""
    (?:hi|hello|hey|greetings|dear|welcome(?:\ back)?|good\ (?:morning|afternoon|evening|day))
        (?:,?\ (?:there|again|(?-i:[A-Z]\w+)(?=[,!.]|\Z)|(?:valued\ )?customer))?
  | sure(?:\ thing)?|of\ course|okay|ok|alright|all\ right|got\ it|understood|no\ problem
      |no\ worries
  | welcome\ to\ [\w ]{1,40}(?=[!.])
  | (?:i'm|i\ am|my\ name\ is|this\ is(?=\ \w+\ from\b))\ (?-i:[A-Z]\w+)
        (?:\ from\ [\w ]{1,30}|,\ [\w' ]{0,40}(?:assistant|agent|bot))?(?=[!.,])
  | (?:that's\ |what\ )?(?:an?\ )?(?:fun|easy|tricky|classic)(?:\ (?:one|question))?(?=[!:])
  | right(?=,\ so\b)|o+h|wow|aha|yay|interesting(?=!)|i\ love\ (?:this|that)\ \w+
  | great|well|ah|hm+|(?:good|great)\ news|(?:my|with)\ pleasure|you(?:'re|\ are)\ welcome
  | (?:(?:that(?:'s|\ is)|what)\ an?\ )?(?:very\ |really\ )?
        (?:good|great|excellent|interesting|fair|fantastic|nice)\ (?:question|one|point)
  | (?:many\ )?thanks?(?:\ you)?(?:\ (?:so|very)\ much|\ a\ lot)?(?:\ for\ [^\d,.!:;—–]{1,60})?
  | (?:i(?:'m|\ am)\ (?:\w+\ )?)?(?:sorry|(?:my\ )?apologies|i\ apologi[sz]e)
        (?:\ (?:for|about|to\ hear|that\ you)[^\d,.!:;—–]{0,70})?
  | (?:i(?:'m|\ am|'d\ be|\ would\ be|'ll\ be)\ )?(?:more\ than\ )?(?:happy|glad|delighted|here)
        \ (?:to\ (?:help|assist|explain|clarify|answer)|you\ asked)[^\d,.!:;—–]{0,50}
  | i\ can\ (?:\w+ly\ )?(?:help|assist)[^\d,.!:;—–]{0,50}
  | (?:i|we)\ (?:\w+ly\ )?(?:understand|appreciate|value|apologi[sz]e\ for)
        \ (?:your|how|you|any|the)\b[^\d,.!:;—–]{0,60}
  | bonjour|bonsoir|salut|bien\ sûr|(?:bonne|excellente)\ question|merci(?:\ [^\d,.!:]{1,50})?
  | hola|buen[oa]s\ (?:días|tardes)|claro(?:\ que\ sí)?|por\ supuesto|(?:buena|excelente)\ pregunta
  | gracias(?:\ [^\d,.!:]{1,50})? | hallo|guten\ (?:tag|morgen)|gerne?|natürlich|gute\ frage
  | (?:vielen\ dank|danke)(?:\ [^\d,.!:]{1,50})?
  | ciao|buon(?:giorno|asera)|certo|certamente|volentieri
  | avec\ plaisir|con\ (?:mucho\ )?gusto|com\ prazer|sehr\ gerne?|klar|selbstverständlich
  | (?:ottima|bella)\ domanda
  | grazie(?:\ [^\d,.!:]{1,50})? | olá|(?:boa|ótima)\ pergunta|obrigad[oa](?:\ [^\d,.!:]{1,50})?
  | natuurlijk|goede\ vraag|dobrý\ den|ahoj|samozřejmě|jistě|dobrá\ otázka|dzień\ dobry|oczywiście
  | здравствуйте|привет|конечно|(?:хороший|отличный)\ вопрос|merhaba|halo|مرحبا|नमस्ते
  | [你您]好|好的|当然(?:可以)?|好问题|こんにちは|もちろんです|안녕하세요|สวัสดี(?:ครับ|ค่ะ)?
"""
_SOURCES = r"""
    (?:the\ |these\ |this\ |our\ |your\ )?(?:(?:provided|given|available|above|retrieved
        |three)\ ){0,2}
    (?:passages?|contexts?|documents?|documentation|texts?|articles?|information|sources?|records)
    (?:\ \d(?:,?\ (?:and\ |&\ )?(?:passage\ )?\d){0,5})?
    (?:\ (?:you\ )?(?:provided|given|above|available))?(?:\ in
        \ (?:the\ )?(?:\w+\ )?passages?(?:\ \d)?)?
"""
#: Words that may open a claim, and are no part of it.
_OPENER = re.compile(
    rf"""[¡¿!\ ]{{0,8}}(?:{_GREETING})(?:\ ?[,!.，！。、]+\ ?|\ ?[—–-]\ |—|\Z)
      | (?:based\ (?:solely\ )?on|according\ to|as\ (?:per|(?:stated|mentioned|described)\ in)
          |from|in)
            \ {_SOURCES}[,:]\ ?
      | {_SOURCES}\ (?:also\ )?(?:states?|says?|mentions?|notes?|explains?|indicates?|suggests?)
            \ that\ ?
      | (?:as\ an\ ai|as\ of\ my|to\ answer\ (?:your|the|this)
            |(?:based\ on|according\ to)\ (?:my|the\ (?:information|latest|available)|available))
            \b[^,]{{0,50}},\ ?
      | i\ can\ (?:tell\ you|say|confirm)\ that\  | (?:however|therefore|unfortunately),\ ?
      | (?:in\ (?:short|summary|conclusion)|to\ summari[sz]e|overall|tl;dr)[,:]\ ?
      | (?:(?:final|short|quick)\ )?(?:answer|response|summary):(?!\ null\Z)\ ?
      | (?:na\ základě|podle)\ (?:dostupných|mých)\ (?:\w+\ )?(?:informací|znalostí|zdrojů),?\ """,
    re.VERBOSE | re.IGNORECASE,
)
#: A yes when it stands alone, and small talk before anything else.
_ASSENT = re.compile(r"(?:certainly|absolutely|definitely|sure|of course)[!.]?", re.IGNORECASE)
_CLOSING = re.compile(
    r"""(?:and\ |but\ |so\ |just\ |please\ )*(?:
        (?:if|should)\ (?:you|there)\b[^\d]{0,120}
            \b(?:let\ (?:me|us)\ know|feel\ free|hesitate|just\ ask|reach\ out|(?:happy|glad
                |here)\ to)
      | let\ (?:me|us)\ know | feel\ free\ to\ (?:ask|reach|contact|let|get\ in)
      | (?:do\ not|don't)\ hesitate
      | (?:i\ |we\ )?hope\ (?:this|that|it|you|these)\b | is\ there\ anything | anything\ else
      | (?:would|do)\ you\ (?:like|want|need|have) | (?:how\ (?:else\ )?)?(?:can|may|shall)\ i\b
      | (?:does|did)\ (?:this|that)\ (?:help|answer|make) | (?:can|could)\ you\b
      | have\ an?\ (?:great|nice|good|wonderful|lovely|safe) | good\ luck | take\ care\W*$
      | cheers\W*$ | wishing\ you | safe\ travels | that's\ (?:it|all)\W*$
      | enjoy(?:\ (?:your|the)(?:\ \w+){1,3})?\W*$ | happy\ \w+ing\W*$
      | (?:best|kind|warm)\ (?:regards|wishes)
      | sincerely\W*$ | let(?:'s|\ me|\ us)\ (?:\w+\ )?(?:explain|break|look|check|see|think|go
          |walk|dive|solve|help)
      | n'hésitez\ pas | j'espère\ que | espero\ que | no\ dudes?\ en | ich\ hoffe | spero\ che
      | надеюсь
      | lass(?:en\ sie)?\ (?:es\ )?mich\ wissen | doufám | 希望(?:这|這|对|對|能)
      | 如果?[你您]?还?有.{0,6}问题
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_ANNOUNCES = re.compile(
    r"\b(?:here(?:'s| is| are)|below (?:is|are)|as follows|the following|these steps|steps"
    r"|voici)\b",
    re.IGNORECASE,
)
_PRESENTS = re.compile(
    r"(?:here(?:'s| is| are)|below (?:is|are)) (?:an?|the|my|some|what|how)\b[^\d:]{0,60}"
    r"\b(?:answer|summary|steps|guide|overview|breakdown|found|know|details|information)\b[^\d:]*",
    re.IGNORECASE,
)
_TITLES = re.compile(
    r"(?:(?:short|quick|final|key|the) )?(?:answer|overview|summary|facts|details|explanation"
    r"|conclusion|points|solution|steps|note|introduction|background|result)s?:?",
    re.IGNORECASE,
)
_EMOJI = re.compile("[\u2600-\u27bf\u2b50\u200d\ufe0f\U0001f1e6-\U0001faff]")
_SOURCE_LIST = re.compile(r"(?:sources?|references?|citations?)(?::|\Z)", re.IGNORECASE)
#: A lead-in of up to this many words is a label, such as "Key differences:".
_LONGEST_LABEL = 4
_LONGEST_FORMULA = 3
#: How many greetings and lead-ups may open one sentence.
_MOST_OPENERS = 5


def claim_start(sentence: str) -> int:
    """Where the sentence starts to assert something. Its length, if it never does."""
    # An emoji ends a greeting as an exclamation mark does.
    text, start = _EMOJI.sub("!", sentence.replace("’", "'")), 0
    for _ in range(_MOST_OPENERS):
        if not (opener := _OPENER.match(text, start)):
            break
        start = opener.end()
    rest = text[start:]
    # A closing with a figure in it still promises something: "Enjoy your $50 credit!"
    closes = _CLOSING.match(rest.lstrip("¡¿! ")) and not re.search(r"\d|@|://", rest)
    idle = closes or _PRESENTS.fullmatch(rest) or _TITLES.fullmatch(rest) or _leads_in(rest)
    return len(text) if idle or (start and not any(map(str.isalnum, rest))) else start


def is_formula(sentence: str) -> bool:
    """Whether it is small talk that is too short to hold anything else: "Hi there!"."""
    short = len(sentence.split()) <= _LONGEST_FORMULA
    return short and (claim_start(sentence) == len(sentence) or is_decoration(sentence))


def is_decoration(sentence: str) -> bool:
    return not _EMOJI.sub("", sentence).strip(" .!")


def is_assent(sentence: str) -> bool:
    return bool(_ASSENT.fullmatch(sentence))


def lists_sources(line: str) -> bool:
    """Whether it is "Sources: ...", or the heading of such a list."""
    return bool(_SOURCE_LIST.match(line))


def _leads_in(text: str) -> bool:
    if not text.endswith((":", "：")):
        return False
    if re.search(r"\d", re.sub(r"\d+ (?:\w+ )?(?:steps|ways|tips|points|words)", "", text)):
        return bool(re.match(r"here\b", text, re.IGNORECASE))
    return len(text.split()) <= _LONGEST_LABEL or bool(_ANNOUNCES.search(text))
