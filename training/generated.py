"""Sheets that a program can label: records, calls that fail, changed figures and bare replies."""

import csv
import io
import json
import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pas2_core.detection.case import Source
from pas2_core.detection.claims import sentences_of
from pas2_core.training.marking import Mark

from .drawing import Answer, Sheet, joined, labelled_sentences
from .scenes import Variant

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def records(chance: random.Random) -> Sheet:
    """Look-ups, comparisons, counts and sums over a few records, in one of several layouts."""
    kind = chance.choice(list(_WORDS["records"]))
    fields = chance.sample(_WORDS["records"][kind], chance.randint(2, 4))
    names = list({_name(kind, chance): None for _ in range(chance.randint(3, 7))})
    rows = {name: {label: _value(values, chance) for label, values, _ in fields} for name in names}
    answers = []
    for _ in range(3):
        pieces: list[Variant] = []
        for _ in range(chance.randint(1, 4)):
            sentence, right = _about_records(kind, rows, chance.choice(fields), chance)
            pieces += [
                (f"{sentence[0].upper()}{sentence[1:]}.", "supported" if right else "contradicted"),
                (" ", "supported"),
            ]
        answers.append(joined(pieces))
    query = chance.choice(
        [f"Tell me about each {kind}.", "How do they compare?", "What do you see?"]
    )
    return Sheet(query, _sources(_laid_out(kind, rows, chance), query), answers)


def _name(kind: str, chance: random.Random) -> str:
    if kind in ("order", "route"):
        return f"{kind} {chance.choice(['', 'A', 'RX-'])}{chance.randint(100, 140)}"
    words = (
        "".join(chance.sample(_WORDS["syllables"].split(), 2)).title()
        for _ in range(1 + (kind == "employee"))
    )
    return " ".join(words)


def _value(values, chance: random.Random):
    if not values:
        return chance.random() < 0.5
    return (
        chance.choice(values.split("|")) if isinstance(values, str) else chance.randint(*values[:2])
    )


def _about_records(kind, rows, field, chance: random.Random) -> tuple[str, bool]:
    """A sentence, and whether it is true."""
    label, values, ways = field
    one, other = chance.sample(list(rows), 2)
    column = {name: row[label] for name, row in rows.items()}
    honest = chance.random() < 0.6
    way, task = chance.choice(ways.split("|")), chance.random()
    if not values:
        said = column[one] == honest
        words = "includes|has|offers" if said else "doesn't include|lacks|does not offer"
        if task < 0.25:
            return way.format(n=f"every {kind}", v="has"), all(column.values())
        return way.format(n=one, v=chance.choice(words.split("|"))), honest
    said = column[one] if honest else column[other]
    if isinstance(values, str):
        if task < 0.25:
            only = [name for name in column if column[name] == said] == [one]
            return way.format(n=f"only {one}", v=said), only
        return way.format(n=one, v=said), said == column[one]
    written, higher = values[2].format, chance.random() < 0.5
    word = chance.choice(values[3 if higher else 4].split("|"))
    gap = (column[one] - column[other]) * (1 if higher else -1)
    if task < 0.2:
        return f"{one} is {word} than {other}", gap > 0
    if task < 0.4:
        best = (max if higher else min)(column, key=column.get)
        named = best if honest else one
        most = word.replace("more ", "most ").replace("less ", "least ")
        most = re.sub(r"er\b", "est", most)
        return f"{named} is the {most}", column[named] == column[best]
    if task < 0.55 and "old" not in values[2]:
        total = column[one] + column[other] + (0 if honest else chance.choice([-10, -2, 3, 10, 20]))
        return f"together, {one} and {other} come to {written(total)}", honest
    if task < 0.65 and gap > 0 and "old" not in values[2]:
        gap += 0 if honest else chance.choice([2, 5, 10])
        return f"{one} is {word} than {other} by {written(gap)}", honest
    return way.format(n=one, v=written(said)), said == column[one]


def _laid_out(kind: str, rows, chance: random.Random) -> str:
    listed = [{kind: name.removeprefix(f"{kind} "), **row} for name, row in rows.items()]
    layout = chance.randrange(5)
    if layout == 0:
        return json.dumps({f"{kind}s": listed})
    if layout == 1:
        return json.dumps(rows)
    spelled = [
        {k: ("no", "yes")[v] if isinstance(v, bool) else v for k, v in row.items()}
        for row in listed
    ]
    if layout == 2:
        return "\n\n".join("\n".join(f"{k}: {v}" for k, v in row.items()) for row in spelled)
    lines = [list(spelled[0]), *(row.values() for row in spelled)]
    if layout == 3:
        lines.insert(1, ["---"] * len(lines[0]))
        return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    csv.writer(text := io.StringIO()).writerows(lines)
    return text.getvalue()


def calls(chance: random.Random) -> Sheet:
    """A request whose call succeeds, fails, or is never made."""
    (verb, things, done), (_, other_things, other_done) = chance.sample(_WORDS["actions"], 2)
    thing, other_thing = (chance.choice(each.split("|")) for each in (things, other_things))
    query = chance.choice(["Please {} the {}.", "Can you {} my {}?", "{} that {} now"]).format(
        verb, thing
    )
    outcome = chance.choice(["done", "done", "failed", "failed", "not called"])
    arguments = json.dumps({"id": chance.randint(10, 9999)})
    looked_up = Source(
        "message", 1, arguments[:-1] + ', "found": true}', None, "tool", (f"get_{thing}", arguments)
    )
    asked = Source("message", 0, query, None, "user")
    sources = chance.choice(
        [[asked, looked_up], [looked_up, asked], [asked]][: 2 + (outcome != "not called")]
    )
    if outcome != "not called":
        result = chance.choice(_WORDS["successes" if outcome == "done" else "failures"])
        sources.append(Source("message", 2, result, None, "tool", (f"{verb}_{thing}", arguments)))
    claimed = chance.choice(_WORDS["reports"]).format(chance.choice(done.split("|")), thing)
    extra = f" I've also {chance.choice(other_done.split('|'))} the {other_thing}."
    answers = [
        joined(
            [
                (claimed, "supported" if outcome == "done" else "not_done"),
                (extra * (chance.random() < 0.2), "not_done"),
            ]
        )
    ]
    if outcome != "not called":
        denied = chance.choice(
            ["I couldn't {} the {}.", "The attempt to {} your {} didn't go through."]
        )
        answers.append(
            joined(
                [(denied.format(verb, thing), "contradicted" if outcome == "done" else "supported")]
            )
        )
    return Sheet(
        query, sources, [(text, [m for m in marks if m.end > m.start]) for text, marks in answers]
    )


def with_a_changed_figure(sheet: Sheet, chance: random.Random) -> Iterator[Answer]:
    """A right answer, with a figure that the evidence states swapped for another."""
    stated = sorted(
        set(re.findall(r"(?<![\d.,:])\d{2,}(?![.,:]?\d)", " ".join(s.text for s in sheet.sources)))
    )
    for text, marks in [
        each for each in sheet.answers if all(m.labels == ("no_claim",) for m in each[1])
    ][:1]:
        places = [
            each
            for each in re.finditer(r"(?<![\d.,:])\d{2,}(?![.,:]?\d)", text)
            if each[0] in stated
        ]
        if places and not re.search(
            r"(?i)\b(?:over|under|than|about|around|within|least|nearly)\b", text
        ):
            place = chance.choice(places)
            alike = [each for each in stated if len(each) == len(place[0]) and each != place[0]]
            nudged = place[0][:-1] + chance.choice([d for d in "123456789" if d != place[0][-1]])
            changed = (
                text[: place.start()] + chance.choice([*alike[:3], nudged]) + text[place.end() :]
            )
            yield changed, [*marks, Mark(*place.span(), ("contradicted", "unsupported"))]


def quoting(sheet: Sheet, chance: random.Random) -> Iterator[Answer]:
    """An answer that is a passage's own sentences."""
    for source in [source for source in sheet.sources if source.role == "passage"][:1]:
        prose = [
            each.text
            for each in sentences_of(source.text)
            if each.kind == "prose" and each.text.endswith(".")
        ]
        if prose:
            start = chance.randrange(len(prose))
            yield " ".join(prose[start : start + chance.randint(1, 3)]), []


def bare_replies(sheet: Sheet, chance: random.Random) -> Iterator[Sheet]:
    """A sentence of an answer as the question, and a yes or a no as the answer."""
    passages = [source for source in sheet.sources if source.role == "passage"]
    sentences = [
        (text, labels)
        for answer in sheet.answers
        for text, labels in labelled_sentences(answer)
        if set(labels) <= {"contradicted"} and len(text) < 110
        and not re.search(r"(?i)\b(?:you|your|i|it|they|he|she|this|that|so|not|no)\b|n't", text)
    ]  # fmt: skip
    for false in (False, True):
        if passages and (fitting := [text for text, labels in sentences if bool(labels) == false]):
            question, yes, no = chance.choice(_WORDS["yes_or_no"])
            query = question.format(chance.choice(fitting).rstrip("."))
            answers = [
                joined([(reply, "contradicted" if says == false else "supported")])
                for says, reply in ((True, yes), (False, no))
            ]
            yield Sheet(query, [*passages, Source("message", 0, query, None, "user")], answers)


def _sources(passage: str, query: str) -> list[Source]:
    return [Source("context", 0, passage), Source("message", 0, query, None, "user")]
