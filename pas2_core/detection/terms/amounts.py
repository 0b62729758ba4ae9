"""Numbers in digits or in words, with their units."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile, groupby

from text_to_num import alpha2digit

from .bounds import within_bounds
from .dates import Date, year
from .fact import Fact
from .identifiers import Exact
from .languages import ENGLISH, Language
from .measures import CURRENCIES, CURRENCY_SIGNS, MONEY, conversion, is_money, unit_at
from .times import Time
from .words import Token, tokens

_DIGITS = re.compile(
    r"(?:(?<![A-Za-z\d])|(?<=\bv))(?:(?<![\w)%])[-−])?"
    r"(?:(?<!\S)\.\d{1,9}|\d{1,3}(?:[ \xa0\u202f'’]\d{3}(?!\d)){1,6}(?:[.,]\d{1,9})?"
    r"|\d{1,24}(?:[.,]\d{1,24}){0,7})"
    r"(?:(?:st|nd|rd|th)\b|/(?P<over>[1-9]\d?)\b"
    r"|(?: ?[x×*] ?10\^|e)(?P<exponent>[-+]?\d\d?)\b"
    r"| ?[x×*] ?10(?P<raised>⁻?[⁰¹²³⁴-⁹]{1,2}))?"
)
_SCALES = {
    **dict.fromkeys(("hundred", "百"), 1e2),
    **dict.fromkeys(("thousand", "k", "千", "tsd", "mil", "тыс", "тысяч", "tys", "tisíc"), 1e3),
    **dict.fromkeys(("lakh", "lakhs", "लाख"), 1e5),
    **dict.fromkeys(("crore", "crores", "करोड़", "千万"), 1e7),
    **dict.fromkeys(
        ("mio", "mln", "млн", "миллиона", "миллионов", "millón", "milhão", "百万"), 1e6
    ),
    **dict.fromkeys(("mrd", "mld", "млрд", "milliard", "milliarde", "miliardi", "bilhões"), 1e9),
    "mil millones": 1e9,
    **dict.fromkeys(("万", "萬", "만"), 1e4),
    **dict.fromkeys(("million", "millions", "millones", "millionen", "milioni", "milhões"), 1e6),
    **dict.fromkeys(("亿", "億", "억"), 1e8),
    **dict.fromkeys(("billion", "bn", "milliards", "milliarden"), 1e9),
    "trillion": 1e12,
    "dozen": 12,
}
_SCALE = re.compile(
    r"\s?(?:[百千]万|[百千万萬亿億만억](?!米)|mil millones|लाख|करोड़|[^\W\d_]{1,10}\b(?:\.(?= \w))?)"
)
#: The rest of a number in groups of ten thousand: the 5000 of "3万5000".
_REMAINDER = re.compile(r"(?<=[万萬亿億만억]) ?(\d[\d,]{0,4})([千万萬천만])?")
#: A field's name may end in the unit of its value: "amount cents: 4250", "weight (kg): 3".
_LABELLED = re.compile(r"(?<![^\W\d])([^\W\d]{1,12}|[%$€£])\)?: \Z")
#: Under any other label, a field's 1850 is a quantity.
_YEAR_LABEL = re.compile(r"(?i)year|date|born|built|since|ed: |jahr|año|année|年")
_ROUGHLY = re.compile(
    r"(?:\b(?:about|around|approx\w*\.?|roughly|nearly|almost|estimated|environ|etwa"
    r"|circa|ca\.|unos|rund|knapp|cerca de|près de|около|(?:just|little) (?:over|under)|close to)"
    r"|[~≈约約]) ?[$€£]?\Z",
    re.IGNORECASE,
)
#: The second half of "6 feet 2 inches" or "1 hour and 30 minutes".
_SMALLER = re.compile(r" (?:and )?(\d\d?)(?= ?(?:inch|min|sec|o[uz]))")
_HAN_NUMBER = re.compile(
    r"[〇零一二两三四五六七八九十百千][〇零一二两三四五六七八九十百千万萬亿億]{0,12}"
    r"(?=[个個颗条只位名种次岁天年米人本つ。度元]|摄氏|\Z)"
)
#: Those whose number words text2num reads.
_SPELLED_LANGUAGES = ("en", "fr", "es", "de", "it", "pt", "nl")
_JOINERS = ("and", "a", "point", "et", "y", "e")
_IDIOMS = {"none": 0, "once": 1, "twice": 2, "half": 0.5, "dozen": 12}
#: How far apart two numbers may be, as a share, when one looks rounded or is called rough.
_ROUNDED, _ROUGH = 0.025, 0.06
#: The same when they are in different units, and when one is a bound on the other.
_CONVERTED, _BEYOND_A_BOUND = 0.005, 0.2
_VERSIONED = re.compile(r"(?:\b[Vv]ersion |\b[a-z]?[A-Z]\w+ |\bv)\Z")
_NEGATIVE = re.compile(r"(?:\A|\b(?:is|was|be|to|equals) |= ?)(?:minus|negative) \Z", re.IGNORECASE)
#: What makes an amount a rate: "$10 a month", "$10/mo", "$10 monthly".
_PERIOD = re.compile(
    r"(?: ?/ ?| per | an? | each | every )(h|d|w|mo|y)(?:our|r|ay|eek|k|nth|ear|)\b"
    r"| (h|d|w|mo|y|annual)(?:our|ai|eek|nth|ear|)ly\b"
)
_PRICED = re.compile(rf"(?:{'|'.join(map(re.escape, CURRENCY_SIGNS))}) ?\Z")
_MONEY_SCALES = {"m": 1e6, "M": 1e6, "mn": 1e6, "B": 1e9, "b": 1e9, "T": 1e12, "K": 1e3}
_NUMBERED = re.compile(
    r"\b(?:passage|step|method|option|source|document)s? (?:\d+(?:, | and | to |-))*\Z",
    re.IGNORECASE,
)
#: The rest of a range, whose unit or "million" holds for its start too: "6 to 8 inches".
_RANGE = re.compile(r"(?: ?[-–] ?| (?:to|and|or) )\d[\d.,]{0,12}(?<![.,])")
_LINE_NUMBER = re.compile(r"\d\d? +[A-Z]\w* ")
_FEET_AND_INCHES = re.compile(r"(?:['’′] ?| ft )(1[01]|\d)(?:[\"”″]| in\b)")
_FRACTION = re.compile(r" ([1-7])/([2-8])\b| ?([¼½¾⅓⅔])")
_COUNTED = re.compile(r"[ -]([a-z]{3,20})\b")


@dataclass(slots=True, eq=False)
class Amount(Fact):
    kind = "number"
    value: float
    #: Half of its last significant digit: 0.05 for 8.8, and 500 for 9,000.
    slack: float
    unit: str | None = None
    rough: bool = False
    #: It is in words or numbers a step, so it may be the writer's own count.
    own_count: bool = False
    #: The key of the word that it counts, if it has no unit: "50 users".
    counted: str = ""
    #: The digits of a number with a point. As versions, 3.1 and 3.10 differ.
    digits: str = ""
    is_version: bool = False
    #: The first letters of "day", "month" and so on, if it is a rate.
    period: str = ""

    @property
    def is_money(self) -> bool:
        return is_money(self.unit)

    def handles(self) -> Iterable[Hashable]:
        size = round(8 * math.asinh(self.value))
        yield from (("value", self.value), ("size", size), ("size", size + 1))
        yield ("century", int(self.value // 100))
        if self.unit:
            yield "measure"

    def is_plain_number(self, value: float) -> bool:
        return self.value == value and not self.unit

    def fit(self, other: Fact) -> float:
        if isinstance(other, Date):
            return float(other.years == year(int(self.value)) and self.value.is_integer())
        if isinstance(other, Time):
            return other.fit(self)
        if not isinstance(other, Amount) or not (change := self._into(other)):
            return 0.0
        if self.period and other.period and self.period != other.period:
            return 0.0
        if (self.is_version or other.is_version) and self.digits and other.digits:
            return float(self.digits == other.digits)
        factor, offset = change
        value = self.value * factor + offset
        size = max(abs(value), abs(other.value), abs(offset))
        allowed = min(max(self.slack * factor, other.slack), _ROUNDED * size)
        if self.rough or other.rough:
            allowed = _ROUGH * size
        elif not math.isclose(factor, 1):
            tens = self.value % 10 == other.value % 10 == 0  # An oven is at 230°C or 450°F.
            allowed = max(allowed, (_ROUNDED if tens else _CONVERTED) * size)
        gap = value - other.value
        order = 0 if abs(gap) <= allowed else 1 if gap > 0 else -1
        if self.bound and other.bound:
            return float(within_bounds(self.bound, other.bound, order))
        # "Over 8,000" is a way to round: it fits 8,000 and 8,849, but not 80,000.
        rounded = not order and max(self.slack, other.slack) > 1
        near = abs(gap) <= _BEYOND_A_BOUND * size
        return float(rounded or (near and within_bounds(self.bound, other.bound, order)))

    def is_near(self, other: Fact) -> bool:
        alike = isinstance(other, Amount) and self.unit == other.unit
        return alike and replace(self, rough=True).fit(other) == 1

    def is_converted_in(self, other: Fact) -> bool:
        """Whether `other` is this amount in another unit, however loosely rounded."""
        converts = isinstance(other, Amount) and self.unit and other.unit not in (None, self.unit)
        return bool(converts) and replace(self, rough=True, bound=other.bound).fit(other) == 1

    def rivals(self, other: Fact) -> bool:
        return isinstance(other, Amount) and self._into(other) is not None

    def _into(self, other: "Amount") -> tuple[float, float] | None:
        if self.unit and other.unit:
            return conversion(self.unit, other.unit)
        if self._is_percentage_of(other):
            return 0.01, 0.0
        return (100.0 if other._is_percentage_of(self) else 1.0), 0.0

    def _is_percentage_of(self, bare: "Amount") -> bool:
        """Whether the bare number is a fraction of 1, as 0.002 is beside 0.2%."""
        return self.unit == "percent" and bare.value < (1 if self.value >= 1 else self.value / 10)


def numbers_in_digits(text: str, language: Language) -> Iterator[Fact]:
    for match in _DIGITS.finditer(text):
        digits = re.match(r"[-−]?[\d.,\s'’]*\d", match[0])
        assert digits  # Every match starts that way.
        if not (read := _value(digits[0], language)):  # A version or an address.
            yield Exact(*match.span(), digits[0])
            continue
        raised = unicodedata.normalize("NFKC", match["raised"] or "0").replace("−", "-")
        factor = 10.0 ** int(match["exponent"] or raised) / int(match["over"] or 1)
        amount = _measured(text, *match.span(), read[0] * factor, read[1] * factor, language)
        bare = amount.end - amount.start == 4 and match[0].isdecimal()
        if re.fullmatch(r"\d+\.\d+", match[0]) and not amount.unit:
            amount.digits = match[0]
            amount.is_version = bool(
                _VERSIONED.search(text, max(amount.start - 20, 0), amount.start)
            )
        label = text[max(amount.start - 20, 0) : amount.start]
        if label.endswith(": ") and text[amount.end : amount.end + 1] in ";":
            bare = bare and bool(_YEAR_LABEL.search(label))
        if bare and not amount.unit and 1000 <= amount.value <= 2100:
            yield Date(*match.span(), year(int(amount.value)))
        else:
            yield amount
    for match in _HAN_NUMBER.finditer(text):
        yield _measured(text, *match.span(), _han_value(match[0]), 0, language)


def numbers_in_words(text: str, sentence: list[Token], language: Language) -> Iterator[Amount]:
    def belongs(token: Token) -> bool:
        return token.lower in _JOINERS or _is_number(token.lower, language)

    for numeric, group in groupby(sentence, belongs):
        run = list(group) if numeric else []
        while run and run[-1].lower in _JOINERS:
            run.pop()
        if not (run := list(dropwhile(lambda token: token.lower in _JOINERS, run))):
            continue
        phrase = text[run[0].start : run[-1].end].lower()
        if (value := _spelled(phrase, language)) is not None:
            if not _is_pronoun(text, run):
                yield _measured(text, run[0].start, run[-1].end, value, _slack(value), language)
            continue
        for token in run:
            if (value := _spelled(token.lower, language)) is not None:
                yield Amount(token.start, token.end, value, 0, own_count=True)


def _is_pronoun(text: str, run: list[Token]) -> bool:
    """As in "one of them", "the one", and "first" as in "first appeared"."""
    word = run[0]
    if len(run) > 1 or word.lower not in ("one", "first", "once", "none"):
        return False
    before = text[max(word.start - 5, 0) : word.start].lower()
    if word.lower == "once" and re.match(r" (?:a|per|every|each|daily|\w+ly)\b", text[word.end :]):
        return False
    if word.lower in ("once", "none"):
        return len(text) > 20
    if word.lower == "first":
        return not before.endswith("the ") and len(text) > 20
    if re.search(r"\bthe [a-z]+ \Z", text[max(word.start - 20, 0) : word.start]):
        return True
    return text.startswith(" of", word.end) or before.endswith(("the ", "this ", "no "))


@lru_cache(maxsize=50_000)
def _is_number(word: str, language: Language) -> bool:
    plain = word in language.filler and word not in ("one", *_IDIOMS)
    return not plain and _spelled(word, language) is not None


def _spelled(phrase: str, language: Language) -> float | None:
    if language is ENGLISH:
        if phrase in _IDIOMS:
            return _IDIOMS[phrase]
        if parts := re.fullmatch(r"(half) a (\w+)|(\w+) (dozen)", phrase):
            times, base = (_spelled(part, language) or 1 for part in parts.groups() if part)
            return times * base
        phrase = phrase.replace(" and a half", " point five")
    for value, spellings in enumerate(language.numbers.split(), 2):
        if phrase in spellings.split("/"):
            return value
    if language.code not in _SPELLED_LANGUAGES or not 1 < len(phrase) < 200 or phrase[0].isdigit():
        return None
    written = alpha2digit(phrase.encode(errors="replace").decode(), language.code, 0)
    if not (match := re.fullmatch(r"(\d+(?:[.,]\d+)?)[^\d\s]{0,4}(?: (\d+))?", written)):
        return None
    first = float(match[1].replace(",", "."))
    if not match[2]:
        return first
    second = float(match[2])  # "Nineteen sixty-nine" and "two point five million" come in halves.
    if second >= 1000:
        return first * second
    return first * 100 + second if 10 <= first <= 20 and 10 <= second < 100 else None


def _measured(
    text: str, start: int, end: int, value: float, slack: float, language: Language
) -> Amount:
    """The number with the "million" and the unit that follow it."""
    if part := _FRACTION.match(text, end):
        value += unicodedata.numeric(part[3]) if part[3] else int(part[1]) / int(part[2])
        slack, end = 0, part.end()
    if inches := _FEET_AND_INCHES.match(text, end):
        return Amount(start, inches.end(), value + int(inches[1]) / 12, 1 / 24, "ft")
    word = _SCALE.match(text, end)
    sign = _PRICED.search(text, max(start - 4, 0), start)
    scale = word and word[0] != " K" and _SCALES.get(word[0].strip().strip(".").lower())
    if word and (scale := scale or (sign and _MONEY_SCALES.get(word[0].strip(" .")))):
        value, slack, end = value * scale, slack * scale, word.end()
        if more := _REMAINDER.match(text, end):
            times = _SCALES.get(more[2], 1e3 if more[2] else 1)
            value, slack, end = value + int(more[1].replace(",", "")) * times, times / 2, more.end()
    unit, end = (CURRENCIES[sign[0].strip()], end) if sign else unit_at(text, end) or (None, end)
    if not unit and (label := _LABELLED.search(text, max(start - 16, 0), start)):
        unit, _ = unit_at(label[1], 0) or (None, 0)
    if unit == "cent":
        value, slack, unit = value / 100, 0.005, MONEY
    if not unit and value < 1000 and (rest := _RANGE.match(text, end)):
        scaled = _SCALE.match(text, rest.end())
        factor = _SCALES.get(scaled[0].strip().lower(), 1) if scaled else 1
        value, slack = value * factor, slack * factor
        unit, _ = unit_at(text, scaled.end() if scaled and factor > 1 else rest.end()) or (None, 0)
    if unit and (more := _SMALLER.match(text, end)) and (smaller := unit_at(text, more.end())):
        factor, _ = conversion(smaller[0], unit) or (0, 0)
        if factor and round(1 / factor) in (12, 16, 60) and int(more[1]) * factor < 1:
            value, slack, end = value + int(more[1]) * factor, factor / 2, smaller[1]
    rough = bool(_ROUGHLY.search(text, max(start - 16, 0), start))
    own_count = text[start].isalpha() or bool(_NUMBERED.search(text, max(start - 24, 0), start))
    own_count = own_count or bool(not start and not unit and _LINE_NUMBER.match(text))
    noun = not unit and language is ENGLISH and _COUNTED.match(text, end)
    counted = tokens(noun[1], language)[0].key if noun else ""
    counted = "time" if text[start:end].lower() in ("once", "twice") else counted
    if _NEGATIVE.search(text, max(start - 20, 0), start):
        value = -value
    rate = _PERIOD.match(text, end)
    period = (rate[1] or rate[2]).replace("annual", "y") if rate else ""
    return Amount(start, end, value, slack, unit, rough, own_count, counted, period=period)


def _value(written: str, language: Language) -> tuple[float, float] | None:
    """A number and its slack. The language settles whether 1,234 has a decimal comma."""
    written = re.sub(r"[\s'’]", "", written).replace("−", "-")
    written = re.sub(r"\A(?=\.)|\A(\d+\.\d)\.0\Z", lambda short: short[1] or "0", written)
    last = re.split("[.,]", written)[-1]
    whole, mark = written[: -len(last) - 1], written[-len(last) - 1 : -len(last)]
    if not mark:
        whole, last = written, ""
    grouping = "," if language is ENGLISH else "."
    if mark and len(last) == 3 and (mark in whole or (mark == grouping and whole.strip("-0"))):
        other = ",."[mark == ","]
        whole, last = (whole, last) if other in whole else (whole + last, "")
    elif mark and mark in whole:
        return None
    value = float(f"{re.sub('[.,]', '', whole)}.{last}")
    return value, (0.5 * 10 ** -len(last) if last else _slack(value))


def _slack(value: float) -> float:
    digits = f"{abs(value):.0f}"
    return 0.5 * 10.0 ** (len(digits) - len(digits.rstrip("0")) if abs(value) >= 1000 else 0)


def _han_value(numeral: str) -> float:
    myriads = total = digits = 0.0
    for character in numeral:
        value = 2 if character == "两" else unicodedata.numeric(character)
        if value >= 10_000:
            myriads, total, digits = myriads + (total + digits) * value, 0, 0
        elif value >= 10:
            total, digits = total + (digits or 1) * value, 0
        else:
            digits = digits * 10 + value
    return myriads + total + digits
