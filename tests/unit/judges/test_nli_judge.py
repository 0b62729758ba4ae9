"""The nli judge around its model. tests/integration/test_nli_model.py has the real one."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pas2_core.detection.judges import loading
from pas2_core.detection.judges.nli import NliJudge, model_files
from pas2_core.detection.judges.nli.runtimes import Relation
from pas2_core.detection.judges.nli.sharing import SharedModel
from pas2_core.detection.judges.turn import Stopped, Turn
from pas2_core.models import CheckRequest, CheckState, Models
from pas2_core.pipeline.judge import Judges
from pas2_core.settings import Settings

ENTAILS, CONTRADICTS, NEUTRAL = Relation(0.99, 0.0), Relation(0.0, 0.99), Relation(0.0, 0.0)
BODY = "The tower stands in Paris. " + " ".join(f"Level {n} has a view." for n in range(300))


class Rule:
    """A runtime that reads each pair with a function, and keeps the pairs."""

    batch_size = 1

    def __init__(self, rule):
        self.rule, self.pairs = rule, []

    def __call__(self, pairs):
        self.pairs += pairs
        return [self.rule(*pair) for pair in pairs]


@pytest.fixture
def model(monkeypatch):
    def install(rule):
        runtime = Rule(rule)
        monkeypatch.setitem(loading._loaded, "nli", NliJudge(runtime))
        return runtime.pairs

    return install


def ground(response, context, turn=None):
    request = CheckRequest(query="And?", response=response, context=context, methods=["grounding"])
    state = CheckState(request, Models(target="a:b", paraphrase="a:b", judge="nli"))
    return Judges(Settings.model_construct()).judge(state, None, turn)


def test_answers_that_agree_are_read_once_and_after_the_question(judge, model):
    pairs = model(lambda a, b: ENTAILS)
    judge("Who won", "Mann", "Thomas Mann", "Mann", "Thomas Mann", by="nli")
    assert pairs == [("Who won? Mann", "Who won? Thomas Mann")]


def test_entailment_either_way_overrules_different_words_but_not_figures(judge, model):
    model(lambda a, b: ENTAILS if "surgeon" in a or "206" in a else NEUTRAL)
    assert judge("What is he?", "A doctor.", "A surgeon.", by="nli").verdict == "consistent"
    assert judge("How many?", "206", "208", by="nli").verdict == "hallucination"


@pytest.mark.parametrize(
    ("query", "one", "other"),
    [
        ("Which is a bird?\nA) Otter\nB) Wren", "A", "B"),
        ("How do I append in Python?", "`items.push(x)`", "`items.append(x)`"),
        ("How do I append in Python?", "```\nitems.push(x)\n```", "Use `items.append(x)`."),
    ],
)
def test_letters_and_code_are_left_to_facts(judge, model, query, one, other):
    pairs = model(lambda a, b: ENTAILS)
    assert judge(query, one, other, by="nli").verdict == "hallucination"
    assert pairs == []


def test_the_model_never_sees_one_figure_written_in_two_ways(judge, model):
    pairs = model(lambda a, b: CONTRADICTS)
    assert judge("How tall?", "It is 155 m.", "It is 509 ft.", by="nli").verdict == "consistent"
    assert ground("The tower is 155 m tall.", "The tower is 509 ft tall.").verdict == "consistent"
    assert pairs == []


@pytest.mark.parametrize("body", [BODY, BODY.replace(".", ",") + "."], ids=["many", "one"])
def test_a_contradiction_in_the_last_paragraph_is_located(judge, model, body):
    pairs = model(lambda a, b: CONTRADICTS if "tea" in a + b and "gin" in a + b else ENTAILS)
    ends = "The top floor serves only tea in winter.", "The top floor serves only gin in winter."
    result = judge("Describe the tower.", *(f"{body}\n\n{end}" for end in ends), by="nli")
    assert result.verdict == "hallucination"
    (fact,) = result.conflicting_facts
    assert [(q.text, q.start) for q in fact.quotes] == [(end, len(body) + 2) for end in ends]
    assert len(pairs) <= 3, "sentences that are the same cost nothing"


def test_a_wrong_claim_made_of_the_evidences_own_words_is_contradicted(model):
    model(lambda a, b: CONTRADICTS if "dog bit" in b else ENTAILS)
    evidence = "The postman came at noon. The postman bit the dog in the garden."
    result = ground("At noon the postman came. The dog bit the postman.", evidence)
    assert [claim.status for claim in result.claims] == ["supported", "contradicted"]
    assert result.claims[1].evidence[0].text == "The postman bit the dog in the garden."


def test_entailment_does_not_excuse_a_figure_that_the_evidence_lacks(model):
    model(lambda a, b: ENTAILS)
    result = ground("The usual dose is 500 mg.", "The usual dose is 500 mcg.")
    assert (result.verdict, result.claims[0].status) == ("hallucination", "contradicted")


def test_the_model_reads_little_of_large_evidence(model):
    pairs = model(lambda a, b: NEUTRAL)
    ground("The cellar stores the barrels.", f"{BODY} Barrels are stored in the cellar. {BODY}")
    assert all("Barrels are stored" in premise for premise, _ in pairs)
    assert 0 < sum(len(premise.split()) for premise, _ in pairs) < 100


@pytest.mark.parametrize("english_only", [True, False])
def test_an_english_model_says_when_it_met_another_language(judge, monkeypatch, english_only):
    by_rule = NliJudge(Rule(lambda a, b: ENTAILS), english_only=english_only)
    monkeypatch.setitem(loading._loaded, "nli", by_rule)
    assert judge("Who wrote it?", "It is by Hugo.", "Hugo.", by="nli").warnings == []
    result = judge("Qui est l'auteur ?", "Il est de Hugo.", "Hugo.", by="nli")
    assert [warning.code for warning in result.warnings] == ["language_not_read"] * english_only


def test_a_cancel_passes_through_the_judge_step(model):
    def cancelled():
        raise InterruptedError

    pairs = model(lambda a, b: ENTAILS)
    with pytest.raises(InterruptedError):
        ground("The cellar stores barrels.", BODY, Turn(require_wanted=cancelled))
    assert pairs == []


def test_urgent_checks_go_first_and_the_rest_finish_one_by_one():
    running, release, waiting = threading.Event(), threading.Event(), threading.Semaphore(0)

    def rule(premise, hypothesis):
        running.set()
        assert release.wait(30)
        return ENTAILS

    runtime = Rule(rule)
    shared = SharedModel(runtime)

    def check(name, urgent):
        with shared.in_line(Turn(urgent)) as read:
            waiting.release()
            return len(read([(name, "1"), (name, "2")]) | read([(name, "3")]))

    with ThreadPoolExecutor(3) as pool:
        done = []
        for name, urgent in (("a", False), ("b", False), ("u", True)):
            done.append(pool.submit(check, name, urgent))
            assert waiting.acquire(timeout=30)
            assert running.wait(30)
        release.set()
    assert [future.result() for future in done] == [3, 3, 3]
    assert "".join(name for name, _ in runtime.pairs) == "auuuaabbb"


def test_a_check_that_waits_for_the_model_can_be_cancelled_and_holds_up_nobody():
    shared, asked = SharedModel(Rule(lambda a, b: ENTAILS)), []

    def cancelled_later():
        asked.append(True)
        if len(asked) > 1:
            raise InterruptedError

    with (
        shared.in_line(Turn()),
        pytest.raises(Stopped),
        shared.in_line(Turn(False, cancelled_later)) as read,
    ):
        read([("a", "b")])
    with shared.in_line(Turn(urgent=False)) as read:
        assert read([("a", "b")]) == {("a", "b"): ENTAILS}


def test_without_the_extra_the_error_says_what_to_install(judge, monkeypatch):
    monkeypatch.setattr(model_files, "find_spec", lambda name: None)
    result = judge("Who won?", "Mann", "Mann", by="nli:some/model")
    assert result.verdict == "inconclusive"
    assert 'pip install "pas2[nli]"' in result.error.message
