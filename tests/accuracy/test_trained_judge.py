"""The shipped model's accuracy, on model-written and model-labelled rows that it never saw.

Each floor is a little under today's figure, since int8 sums differ between processors.
"""

import json
from pathlib import Path
from statistics import fmean

import pytest

from pas2.engine import Engine
from pas2.evaluation.metrics import auroc
from pas2_core.detection.case import Case, CaseAnswer
from pas2_core.detection.scorers import load_judge
from pas2_core.models import CheckRequest
from pas2_core.settings import Settings
from training import scenes
from training.drawing import sheet_of

HERE = Path(__file__).parent
pytestmark = pytest.mark.timeout(900)


def test_everyday_replies():
    judge, scores = load_judge("nli", Settings.model_construct()), []
    for scene in scenes.read(HERE / "scenes.txt"):
        sheet = sheet_of(scene, 0, None)
        for wrong, pick in ((False, 0), (True, -1)):
            reply = "".join(variants[pick][0] for variants in scene.replies[0])
            case = Case(CaseAnswer(0, sheet.query, reply), [], sources=sheet.sources)
            scores.append((judge(case, None).score, wrong))
    caught, alarms = (fmean(s > 0.5 for s, label in scores if label == w) for w in (True, False))
    print(f"AUROC {auroc(scores):.3f}, caught {caught:.0%}, false alarms {alarms:.0%}")
    assert auroc(scores) >= 0.79
    assert caught >= 0.5
    assert alarms <= 0.15


def test_what_facts_cannot_see():
    engine, right = Engine(Settings.model_construct(judge_model="nli")), []
    for name in ("answers", "grounding"):
        lines = (HERE.parent / f"unit/judges/cases/{name}.jsonl").read_text("utf-8").splitlines()
        for row in map(json.loads, lines):
            for text in row.get("misjudged", ()):
                if name == "answers":
                    given = {"response": row["response"], "paraphrased_responses": [text]}
                else:
                    given = {"response": text, "context": row["context"], "methods": ["grounding"]}
                result = engine.check(CheckRequest(query=row["query"], **given))
                right.append(result.verdict == row["expected"])
    print(f"{sum(right)} of {len(right)}")
    assert fmean(right) >= 0.71
