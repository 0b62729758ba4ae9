"""Facts that must match letter for letter: addresses, identifiers and code."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from .fact import Fact

_EXACT = re.compile(
    r"""(?:\bhttps?://(?:www\.)?|\bwww\.)(?P<address>[^\s<>"'`()\[\]]{0,300}[\w])/?
      | (?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}
      | (?<![\w.@-])(?:[a-z\d-]{2,40}\.){1,4}(?:com|org|net|io|gov|edu)\b(?:/[\w/.-]{0,200}\w)?
      | (?<![\w.-])(?P<phone>(?:\+?\d{1,3}[ -])?(?:\(\d{3}\)\ ?|\d{3}[ .-])\d{3}[.-]\d{4}
            |(?:\+\d{1,3}|0\d{1,4})(?:\ \d{2,6}){2,5}(?<=[\d ]{10}))\b
      | \bv(?!\d+\.\d\.0\b)(?P<version>\d{1,4}(?:\.\d{1,4}){2,3})\b
      | (?<![^\s`(])~?(?:/[\w.-]{0,60}\w){2,12}                     # a path
      | \b[A-Z][A-Z\d]{0,30}(?:_[A-Z\d]{1,30}){1,8}\b               # a constant or a variable
      | (?<![\w^])(?P<term>[OΘΩ]\([^()]{1,20}\)                     # a term of algebra
            |\d{0,4}[*×·]?(?:(?:π\ ?)?[xyznr](?:\^\d\d?|[²³])|π\ ?r)(?!\w))
      | (?<![\w+-])(?:AB|[ABCDO])[+−-](?![\w+-])                    # a blood type or a grade
      | \b(?P<type>AB|[ABO])[ -](?P<sign>positive|negative)\b
      | (?<![\w./-])[\w-]{1,60}\.(?:ya?ml|json|toml|ini|txt|cfg|conf|csv|xml|py|md|lock|env)\b
      | (?:(?<![\w)])-)?(?<!def\ )(?<!function\ )\b[A-Za-z_]\w{1,60}
            (?=\((?!e?s\)|[A-Z]|\d{4}\)))                           # a call
      | (?<![^\s`])--?[a-zA-Z][a-zA-Z-]{0,40}(?![^\s`=.,])          # a flag
      | (?<=`)[^\w\s`]{1,4}(?=`) | (?<![^\s`])(?:[=!]==?|&&|\|\|)(?![^\s`.,])   # an operator
    """,
    re.VERBOSE,
)
#: Every exact fact holds one of these, and most sentences hold none.
_CUE = re.compile(r"[@`=&|+−/_^²³π]|\w\(|\.[a-z\d]|\B-|-\B|-\d|[ABO][ -][pn]|\b0\d")
_PLAIN_TERM = str.maketrans({"²": "^2", "³": "^3", **dict.fromkeys(" *×·", "")})
#: Letters and digits in one word, as in ORD-48213 and pay_8fK2, or digits after a zero.
_CODE = re.compile(r"(?<![A-Za-z\d.,:/])[A-Za-z\d]{1,40}(?:[-_][A-Za-z\d]{1,40}){0,6}(?![.,:]\d)")
_IS_CODE = re.compile(
    r"0\d{3,}\Z|(?=.*\d)(?:[A-Z][A-Z\d_-]|[A-Za-z]+(?:_|\d+[A-Za-z]|\d{3}))|\d+[A-Z]+\d"
)
_PRICE = re.compile(r"(?:USD|EUR|GBP|CHF|INR|JPY|Rs)\d")


@dataclass(slots=True, eq=False)
class Exact(Fact):
    kind = "name"
    written: str

    def handles(self) -> Iterable[Hashable]:
        return (self.written,)

    def fit(self, other: Fact) -> float:
        return float(self.written in other.handles())


def exact_facts(text: str) -> Iterator[Fact]:
    for match in _EXACT.finditer(text) if _CUE.search(text) else ():
        written = match["address"] or match["version"] or match[0].replace("−", "-")
        if match["type"]:
            written = match["type"] + ("+" if match["sign"] == "positive" else "-")
        elif match["phone"]:
            written = re.sub(r"\D", "", written)[-9:]  # Without the country's or the trunk code.
        elif match["term"]:
            written = written.translate(_PLAIN_TERM)
        yield Exact(*match.span(), written if written.startswith("-") else written.lower())


def identifiers(text: str) -> Iterator[Exact]:
    """Hyphens and case are left out, since people write one code in several ways."""
    for match in _CODE.finditer(text) if re.search(r"\d", text) else ():
        if _IS_CODE.match(match[0]) and not _PRICE.match(match[0]):
            yield Exact(*match.span(), re.sub("[-_]", "", match[0]).lower())
