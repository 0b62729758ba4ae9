import random
from pathlib import Path

import pytest

from pas2_core.detection.case import Case, CaseAnswer
from pas2_core.detection.scorers.encoder.files import TOKENIZER, base_folder
from pas2_core.detection.scorers.encoder.tokens import Vocabulary
from pas2_core.detection.scorers.reading import Reading
from pas2_core.settings import Settings
from pas2_core.training.marking import examples_of, examples_of_case, marks_of
from training import scenes
from training.drawing import joined, sheet_of

SCENE = """en
@passage
The kiln is fired on Fridays.
@user
When?
@reply
((What a lovely project!)) We fire it on [[Fridays||!Mondays]]. It is a kiln.
"""


def test_every_scene_can_be_read():
    files = sorted(Path(scenes.__file__).parent.glob("scenes/*.txt"))
    assert sum(len(list(scenes.read(file))) for file in files) > 3000


@pytest.mark.parametrize("reply", ["[[a||b]]", "[[a||!b", "((a [[b||!c]]))"])
def test_a_broken_mark_is_refused(reply):
    with pytest.raises(ValueError, match=r"near|needs a sign"):
        scenes.parse(SCENE + reply)


def test_marks_become_the_labels_of_claims_and_of_their_wrong_words():
    scene = scenes.parse(SCENE)
    sheet = sheet_of(scene, 0, random.Random(0))
    text, marks = joined([variants[-1] for variants in scene.replies[0]])
    reading = Reading(Case(answer := CaseAnswer(0, sheet.query, text), [], sources=sheet.sources))
    claims = reading.checked(answer.parsed.sentences, reading.evidence)
    vocabulary = Vocabulary(base_folder(Settings.model_construct()) / TOKENIZER)
    (example,) = examples_of(claims, reading.evidence, marks, vocabulary)
    assert [target.labels for target in example.targets] == [
        ("no_claim",),
        ("contradicted",),
        ("supported",),
    ]
    wrong = [example.ids[at] for at in example.targets[1].wrong_tokens]
    assert vocabulary._tokenizer.decode(wrong) == "Mondays"


def wrong_examples(answer, others=(), sources=()):
    others = [CaseAnswer(at, "Where?", text) for at, text in enumerate(others, 1)]
    case = Case(CaseAnswer(0, "Where?", answer), others, sources=sources)
    vocabulary = Vocabulary(base_folder(Settings.model_construct()) / TOKENIZER)
    marks = marks_of(answer, True, None, None)
    found = examples_of_case(case, marks, vocabulary, lambda claim: "zebra" in claim.text)
    return [vocabulary._tokenizer.decode(example.ids) for example in found]


def test_a_long_answer_with_one_label_teaches_through_its_riskiest_window():
    filler = "The kiln stands in the yard behind the old workshop. " * 40
    sources = sheet_of(scenes.parse(SCENE), 0, None).sources
    (text,) = wrong_examples(f"{filler}A zebra lights it. {filler}", sources=sources)
    assert "zebra" in text


def test_a_repeated_mistake_does_not_teach_that_like_replies_conflict():
    (text,) = wrong_examples("In Sydney.", ["In Sydney.", "In Canberra."])
    assert "Canberra" in text
