"""Chinese, Japanese, Korean, Thai and their neighbours, where spaces do not mark out words.

With no dictionary, an answer's facts are the runs of characters that are left when the question's
own and the commonest grammar are taken out.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from .fact import Fact

_HAN = "\u3005\u3007\u3400-\u9fff"
_SOUTHEAST = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
UNSPACED = f"{_HAN}{_SOUTHEAST}\u3040-\u30ff\uac00-\ud7af"
_ANY = re.compile(f"[{UNSPACED}]")
_RUN = re.compile(
    f"[{_HAN}]{{1,30}}|[\u30a1-\u30fa\u30fc]{{1,30}}|[\uac00-\ud7af]{{1,30}}|[{_SOUTHEAST}]{{1,60}}"
)
_HIRAGANA = re.compile("(?:(?!です|でした|だ)[\u3041-\u3096]){2,30}")
_GRAMMAR = re.compile(
    "答案|大约|大約|位于|位於|就是|它|他|她|是|的|了|在|由|于|为|為|有|约|約|答え|正解"
    r"|(?:입니다|이에요|예요|이다|습니다|[은는이가을를의에])(?![\uac00-\ud7af])|정답"
    "|คือ|ครับ|ค่ะ|คำตอบ|เป็น"
)
_NEGATION = re.compile("不(?![过過同仅僅但久少错錯])|[没沒]有?|[无無]法|ません|ない|않|없|ไม่")
_NO = re.compile(r"(?:不是?|否|没有|不对|不会|不能|いいえ|아니\w*|ไม่(?:ใช่)?)(?!\w)")
_YES = re.compile(r"(?:是的?|对的?|没错|有|会|はい|네|예|ใช่)(?!\w)")
#: Two runs fit when more than this share of the shorter is in the longer, in one piece.
_ALIKE = 0.6


@dataclass(slots=True, eq=False)
class Run(Fact):
    kind = "name"
    characters: str

    def handles(self) -> Iterable[Hashable]:
        text = self.characters
        pairs = (text[i : i + 2] for i in range(len(text) - 1))
        return dict.fromkeys([text, *pairs, *(text if len(text) < 3 else ())])

    def fit(self, other: Fact) -> float:
        if not isinstance(other, Run):
            return 0.0
        short, long = sorted((self.characters, other.characters), key=len)
        if short in long:
            return 1.0 if len(short) > 1 or len(long) < 3 else 0.0
        size = int(_ALIKE * len(short)) + 1
        shared = any(short[i : i + size] in long for i in range(len(short) - size + 1))
        return size / len(short) if shared else 0.0


def pieces(question: str) -> frozenset[str]:
    """The question's pairs and triples of characters."""
    if not _ANY.search(question):
        return frozenset()
    return frozenset(question[i : i + n] for n in (2, 3) for i in range(len(question) - n + 1))


def unspaced_keys(sentence: str) -> list[str]:
    """What stands for its words: its pairs of characters, or its triples in an alphabet."""
    keys = []
    for run in _RUN.findall(_GRAMMAR.sub(" ", sentence)) if _ANY.search(sentence) else ():
        size = _piece_size(run[0])
        keys += [run[i : i + size] for i in range(max(len(run) - size, 0) + 1)]
    return keys


def affirmed_keys(sentence: str) -> frozenset[str] | None:
    """Its keys once its negations are taken out, or None if it has none."""
    affirmed, negations = _NEGATION.subn("", sentence)
    return frozenset(unspaced_keys(affirmed)) if negations else None


def _piece_size(character: str) -> int:
    return 3 if character < "\u3005" else 2  # An alphabet repeats pairs by chance.


def unspaced_runs(sentence: str, asked: frozenset[str]) -> Iterator[Run]:
    if not _ANY.search(sentence):
        return
    left = list(_GRAMMAR.sub(lambda match: " " * len(match[0]), sentence))
    for i, character in enumerate(sentence):
        size = _piece_size(character)
        if sentence[i : i + size] in asked and i + size <= len(left):
            left[i : i + size] = " " * size
    rest = "".join(left)
    # Hiragana is grammar, unless it is all there is.
    matches = list(_RUN.finditer(rest)) or (_HIRAGANA.finditer(rest) if len(rest) < 12 else ())
    for match in matches:
        yield Run(*match.span(), match[0])


def unspaced_polarity(text: str) -> tuple[bool, int] | None:
    """The yes or no that opens an answer, and where it ends."""
    for says, pattern in ((False, _NO), (True, _YES)):
        if match := pattern.match(text, 0, 20):
            return says, match.end()
    return None
