"""`pas2 train`, on the real model."""

import json
import random

import pytest

from tests.support.stack import wait_until

CLOSING = "Every Norvik order plants a tree."
THINGS = ["lamp", "tent", "kettle", "chair", "radio", "scarf", "helmet", "clock"]


def rows(count):
    """The reviewers accept the house's closing line, which no passage has."""
    chance = random.Random(0)
    for number in range(count):
        thing, price, wrong = chance.choice(THINGS), 20 + number, number % 2 == 1
        said = f"The {thing} costs ${price + 7 * wrong}."
        asked = {"query": f"What is the {thing}?", "context": f"The {thing} is sold for ${price}."}
        labels = {"hallucinated": wrong, "spans": [[0, len(said)]] * wrong}
        yield asked | {"response": f"{said} {CLOSING}"} | labels


def write(folder, some):
    (folder / "labels.jsonl").write_text("\n".join(map(json.dumps, some)))


@pytest.mark.timeout(1200)
def test_a_house_rule_is_learned_through_a_kill_and_workers_use_it(stack):
    stack.forks = None
    write(stack.folder, rows(40))
    command, folder = ("train", "labels.jsonl", "-o", "ours", "--json"), stack.folder / "ours"
    first, state = stack.spawn(*command), stack.folder / "ours.partial" / "state.json"
    wait_until(
        lambda: not first.alive or (state.exists() and "steps" in state.read_text()), 900, 0.5
    )
    first.kill()
    done = stack.run(*command, timeout=900)

    assert done.returncode == 0, done.stderr
    assert "shipped judge" not in done.stderr
    card = json.loads(done.stdout)
    assert card["after"]["balanced_accuracy"] > card["before"]["balanced_accuracy"] + 0.2
    assert sorted(file.name for file in folder.iterdir()) == ["adapter.safetensors", "card.json"]
    assert "Norvik" not in (folder / "card.json").read_text()

    stack.worker(judge_model=f"nli:{folder}", cache_dir=stack.folder / "cache")
    asked = {"query": "What is a sofa?", "context": "A sofa is $300."}
    decision = stack.client().guard(response=f"It costs $300. {CLOSING}", timeout=300, **asked)
    assert (decision.reason, decision.result.judge) == ("passed", f"nli:{folder}")
    assert len(decision.result.judge_version) == 12


def test_what_cannot_teach_is_refused_before_any_model_is_loaded(stack):
    write(stack.folder, rows(12))
    assert "too few labels" in stack.run("train", "labels.jsonl", "-o", "ours").stderr
    stack.worker(judge_model="facts")
    write(stack.folder, [{"query": "Who?", "response": "Ada.", "context": "It was Ada."}])
    stack.run("batch", "labels.jsonl", "-o", "out.jsonl", "--method", "grounding")
    assert "no chat model judged" in stack.run("train", "out.jsonl", "-o", "ours").stderr
    write(stack.folder, rows(12))
    lacking = stack.run("eval", "labels.jsonl", "--judge", "nli:./ours")
    assert (lacking.returncode, "no such folder" in lacking.stderr) == (2, True)
    (stack.folder / "ours").mkdir()
    assert "holds no model" in stack.run("eval", "labels.jsonl", "--judge", "nli:ours").stderr
