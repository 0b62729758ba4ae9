"""The shipped adapter's recipe, in two steps. Only the second needs the `train` extra.

    python -m training.recipe examples DATA_FOLDER EXAMPLES.jsonl
    python -m training.recipe fit EXAMPLES.jsonl ADAPTER.safetensors

DATA_FOLDER has the public sets that the model card names. `whole`, in place of `examples`, writes
all of about 15 million tokens and not a sample, which is for a GPU.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, partial
from itertools import chain, groupby, permutations
from multiprocessing import Pool
from pathlib import Path

from pas2_core.detection.case import Case, CaseAnswer, Source
from pas2_core.detection.scorers.encoder.files import TOKENIZER, base_folder
from pas2_core.detection.scorers.encoder.tokens import Vocabulary
from pas2_core.detection.scorers.encoder.windows import replies_window
from pas2_core.detection.scorers.reading import Reading
from pas2_core.settings import Settings
from pas2_core.training.example import RIGHT, WRONG, Example, Target
from pas2_core.training.marking import Mark, examples_of

from . import generated, public, scenes
from .drawing import Sheet, joined, sheet_of
from .sampling import sampled

HERE = Path(__file__).parent
SEED = 1
#: How often each reply of a scene is drawn, and how many sheets a program makes of each kind.
DRAWS, RECORDS, CALLS = 5, 1500, 700
#: The share of answers that are read with no notes from the exact checks, which can miss a figure.
WITHOUT_NOTES = 0.15


def scene_sheets(chance: random.Random) -> Iterator[Sheet]:
    files = sorted(HERE.glob("scenes/*.txt"))
    found = [(file.stem.partition("-")[0], scene) for file in files for scene in scenes.read(file)]
    passages = [text for _, scene in found for kind, text in scene.parts if kind == "passage"]
    for kind, scene in found:
        if kind == "recollections":
            sheet = sheet_of(scene, 2 * DRAWS, chance)
            yield sheet._replace(
                sources=[Source("answer", 1, sheet.sources[0].text, role="answer")]
            )
            continue
        mixed = kind in ("support", "search", "languages", "short")
        for draws, strays in (DRAWS - 1, 0), (1, chance.randint(1, 5) * mixed):
            sheet = sheet_of(scene, draws, chance, chance.sample(passages, strays))
            if draws > 1:
                sheet.answers.extend(generated.with_a_changed_figure(sheet, chance))
                if scene.language == "en" and chance.random() < 0.4:
                    yield from generated.bare_replies(sheet, chance)
                sheet.answers.extend(
                    generated.quoting(sheet, chance) if chance.random() < 0.2 else ()
                )
            yield sheet


def written_sheets(chance: random.Random) -> Iterator[Sheet]:
    for line in (HERE / "written_claims.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        asked = Source("message", 0, row["query"], None, "user")
        given = Source("message", 1, row["context"], None, "tool") if row.get("tool") else None
        sources = [asked, given] if given else [Source("context", 0, row["context"]), asked]
        pieces = [(f"{text} ", "supported") for text in row["right"]]
        pieces += [(f"{text} ", "wrong") for text in row["wrong"]]
        chance.shuffle(pieces)
        answers = [joined([piece]) for piece in pieces]
        yield Sheet(
            row["query"],
            sources,
            [(t, [Mark(0, len(t), WRONG if m else RIGHT)]) for t, m in answers],
        )


def public_sheets(folder: Path, name: str) -> Iterator[Sheet]:
    rows = sorted(
        public.rows(folder, name, "train"), key=lambda row: (row["context"], row["query"])
    )
    for (context, query), group in groupby(rows, lambda row: (row["context"], row["query"])):
        same = list(group)
        right = [row["response"] for row in same if not row["hallucinated"]]
        answers = [
            (row["response"], _marks(row, right if name == "summedits" else [])) for row in same
        ]
        sources = [Source("context", 0, context), Source("message", 0, query, None, "user")]
        yield Sheet(query, sources, answers)


def _marks(row: public.Row, right: list[str]) -> list[Mark]:
    """With no spans, the suspects are where the answer differs from the nearest right one."""
    text = row["response"]
    marks = [Mark(0, len(text), RIGHT)]
    if "spans" in row or not row["hallucinated"]:
        return marks + [Mark(*span, WRONG[:2]) for span in row.get("spans", ())]
    if not right:
        return [Mark(0, len(text), ())]
    words = list(re.finditer(r"\S+", text))
    diffs = (SequenceMatcher(None, [word[0] for word in words], each.split()) for each in right)
    changes = [c for c in max(diffs, key=SequenceMatcher.ratio).get_opcodes() if c[0] != "equal"]
    places = [(min(first, len(words) - 1), max(last - 1, 0)) for _, first, last, *_ in changes]
    labels = WRONG[:2] if len(places) == 1 else ()
    return marks + [Mark(words[min(p)].start(), words[max(p)].end(), labels) for p in places]


def reply_examples(chance: random.Random) -> Iterator[Example]:
    """Pairs of short replies. In the files, replies with one letter agree, and "-" gives none."""
    for file in sorted(HERE.glob("answers/*.txt")):
        for block in file.read_text("utf-8").split("\n? ")[1:]:
            query, replies = block.partition("\n")[0], re.findall(r"(?m)^([A-Z-]) (.+)", block)
            pairs = [pair for pair in permutations(replies, 2) if pair[0][0] != "-"]
            agreeing = [pair for pair in pairs if pair[0][0] == pair[1][0]]
            differing = [pair for pair in pairs if pair not in agreeing]
            for some in agreeing, differing:
                for (letter, text), (other_letter, other_text) in chance.sample(
                    some, min(len(some), 5)
                ):
                    one, other = CaseAnswer(0, query, text), CaseAnswer(1, query, other_text)
                    if one.claims and other.claims:
                        tokens = _vocabulary().tokens(replies_window(one, other))
                        label = {letter: "supported", "-": "unsupported"}.get(
                            other_letter, "contradicted"
                        )
                        yield Example(tokens.ids, [Target(*tokens.claims[0], (label,))])


def examples_from(sheet: Sheet) -> list[Example]:
    chance = random.Random(f"{SEED} {sheet.query} {len(sheet.answers)}")
    if not sheet.answers:
        return []
    first = CaseAnswer(0, sheet.query, sheet.answers[0][0])
    if sheet.sources[0].role == "answer":
        reading = Reading(Case(first, [CaseAnswer(1, sheet.query, sheet.sources[0].text)]))
        (index,) = reading.others
    else:
        reading = Reading(Case(first, [], sources=sheet.sources))
        index = reading.evidence
    examples: list[Example] = []
    for text, marks in sheet.answers:
        claims = reading.checked(CaseAnswer(0, sheet.query, text).parsed.sentences, index)
        if chance.random() < WITHOUT_NOTES:
            claims = [claim._replace(figures=[]) for claim in claims]
        examples += examples_of(claims, index, marks, _vocabulary())
    return examples


@cache
def _vocabulary() -> Vocabulary:
    return Vocabulary(base_folder(Settings.load()) / TOKENIZER)


def write_examples(folder: Path, file: Path, whole: bool = False) -> None:
    chance = random.Random(SEED)
    sheets = {name: list(public_sheets(folder, name)) for name in public.TRAINABLE}
    sheets["scenes"] = list(scene_sheets(chance))
    sheets["written"] = list(written_sheets(chance))
    sheets["records"] = [generated.records(chance) for _ in range(RECORDS)]
    sheets["calls"] = [generated.calls(chance) for _ in range(CALLS)]
    with Pool() as pool:
        made = {name: pool.map(examples_from, some, 16) for name, some in sheets.items()}
    made["replies"] = [[example] for example in reply_examples(chance)]
    with file.open("w") as lines:
        for name, by_sheet in made.items():
            for example in chain(*by_sheet) if whole else sampled(name, by_sheet, chance):
                print(json.dumps(example, separators=(",", ":")), file=lines)


def write_adapter(examples_file: Path, adapter: Path) -> None:
    from .fitting import fit_adapter

    fit_adapter(base_folder(Settings.load()), examples_file, adapter)


if __name__ == "__main__":
    step = (
        {
            "examples": write_examples,
            "whole": partial(write_examples, whole=True),
            "fit": write_adapter,
        }.get(sys.argv[1])
        if len(sys.argv) == 4
        else None
    )
    if not step:
        sys.exit(__doc__)
    step(*map(Path, sys.argv[2:]))
