"""Notation that markdown leaves in prose: citations, LaTeX, and steps numbered within a line."""

import re

from .excerpt import Excerpt

_SOURCE = r"(?:source|passage|doc(?:ument)?|context|ref(?:erence)?|chunk|excerpt|snippet)s?"
_CITATION = re.compile(
    rf"""(?P<code>`[^`\n]{{1,300}}`)
      | \ ?【[^【】\n]{{0,80}}[\d†][^【】\n]{{0,80}}】 | \ ?\ue200[^\ue200\ue201]{{0,200}}\ue201
      | \ ?\[(?:\^\w{{1,20}}|(?:{_SOURCE}|cite|id)[\ :_#-]{{0,2}}\w[^\[\]\n]{{0,60}}
                |[\w-]{{1,40}}\.(?:pdf|docx?|txt|md|html?)[^\[\]\n]{{0,20}})\]:?
      | (?P<numbers>\ ?\[\d{{1,3}}(?:\ ?[,–-]\ ?\d{{1,3}}){{0,9}}\])
      | \ ?\((?:(?:see|from|in|per|ref(?:er)?\.?(?:\ to)?|according\ to|based\ on
                   |(?:as\ )?(?:mentioned|stated|described|seen)\ in):?\ )?(?:the\ )?
            {_SOURCE}(?:\ ?\#?\d|:)[^()\n]{{0,80}}\)""",
    re.VERBOSE | re.IGNORECASE,
)
#: What comes before a list of numbers that is a value, as in "the result is [1, 2]".
_BEFORE_VALUE = re.compile(r"(?:\A|[=:]|\b(?:is|are|returns?|prints?|gives?|be|to|of|interval))\Z")
_STEP = re.compile(r"\bStep \d{1,2} ?[:.)–-] ?|(?<= )\(?[1-9]\) (?=\w)")
_ARGUMENT = r"\{([^{}]{0,200})\}"
_COMMAND = re.compile(
    rf"\\[dt]?frac{_ARGUMENT}{_ARGUMENT}|\\(sqrt|boxed|text\w*|math\w+|operatorname){_ARGUMENT}"
    r"|(?<=[\^_])\{([^{}]{0,40})\}|\{(,)\}"
)
_SYMBOLS = {
    **dict(
        zip(
            ("times", "cdot", "div", "approx", "pm", "pi", "infty", "circ"), "××/≈±π∞°", strict=True
        )
    ),
    **dict(zip(("le", "leq", "ge", "geq", "ne", "neq"), "≤≤≥≥≠≠", strict=True)),
    **dict.fromkeys(("left", "right", "displaystyle"), ""),
    **{name: name for name in ("sin", "cos", "tan", "log", "ln", "exp")},
}
_SYMBOL = re.compile(rf"\^?\\circ\b|\\({'|'.join(_SYMBOLS)})(?![a-zA-Z])")
#: The dollars around maths. In "$5 to $10" the second has a space before it or a digit after it.
_MATHS = re.compile(r"\$\$|(?<![\w$])\$(?![\s$])[^$\n]{1,200}(?<![\s(/-])\$(?![\w$])")
#: How deep fractions and boxes may be nested.
_DEEPEST = 4


def without_notation(prose: Excerpt) -> Excerpt:
    prose = prose.sub(_CITATION, _uncited).sub(_STEP, _unnumbered)
    if "$" in prose.text:
        prose = prose.sub(_MATHS, lambda match: re.sub(r"_(?=\d)", "", match[0].strip("$")))
    if "\\" in prose.text or "{" in prose.text:
        for _ in range(_DEEPEST):
            prose = prose.sub(_COMMAND, _written_out)
        prose = prose.sub(_SYMBOL, lambda match: _SYMBOLS[match[1] or "circ"])
    return prose


def _uncited(match: re.Match[str]) -> str:
    before = match.string[max(match.start() - 12, 0) : match.start()]
    is_value = match["numbers"] and _BEFORE_VALUE.search(before)
    opens_sentence = not before and match.string[match.end() : match.end() + 2].strip().isalpha()
    return match[0] if match["code"] or (is_value and not opens_sentence) else ""


def _unnumbered(step: re.Match[str]) -> str:
    """A step's number starts a new line, unless it closes a bracket: "(see table 2) and"."""
    before = step.string[max(step.start() - 80, 0) : step.start()]
    return step[0] if before.count("(") > before.count(")") else "\n"


def _written_out(command: re.Match[str]) -> str:
    above, below, name, argument, raised, comma = command.groups()
    if above is not None:
        return f"{_grouped(above)}/{_grouped(below)}"
    if name:
        return f"√{_grouped(argument)}" if name == "sqrt" else str(argument)
    return comma or _grouped(raised)


def _grouped(term: str) -> str:
    return term if re.fullmatch(r"-?[\w.\\]*", term) else f"({term})"
