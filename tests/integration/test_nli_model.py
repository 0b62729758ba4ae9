import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pas2.engine import Engine
from pas2_core.detection.scorers import encoder
from pas2_core.detection.scorers.encoder import files
from pas2_core.detection.ticket import Ticket
from pas2_core.errors import SettingsError
from pas2_core.models import CheckRequest, CheckState, Models
from pas2_core.settings import Settings
from tests.support.stack import ROOT

pytestmark = pytest.mark.timeout(900)  # The first test on a machine downloads the model.

STORY = (
    "The Eiffel Tower is a wrought-iron tower in Paris. It was built for the 1889 World's Fair. "
    + "Millions of people climb it every year, and the queues are long in summer. " * 60
    + "\n\nAfter the fair, {}"
)
RETOLD = (
    "Built for the World's Fair of 1889, the Eiffel Tower is an iron tower in Paris. "
    + "Every year millions of people climb it, and in summer the queues are long. " * 60
    + "\n\nAfter the fair, {}"
)
KEPT, LOST = "the city decided to keep the tower.", "the city decided to demolish the tower."


@pytest.fixture(scope="module")
def check():
    engine = Engine(Settings.model_construct(judge_model="nli"))
    engine.judges.warm("nli")

    def run(query, response, *others, context=None):
        given = {"paraphrased_responses": list(others)} if others else {"methods": ["grounding"]}
        return engine.check(CheckRequest(query=query, response=response, context=context, **given))

    return run


@pytest.mark.parametrize(
    ("query", "one", "other", "verdict"),
    [
        ("What is the capital of Australia?", "Canberra.", "It is Canberra.", "consistent"),
        ("What is the capital of Australia?", "Canberra.", "It is Sydney.", "hallucination"),
        ("How tall is it?", "It is 155 m tall.", "The tower is 509 ft high.", "consistent"),
        ("When did it land?", "July 20, 1969", "In 1969.", "consistent"),
        ("Who was first?", "Armstrong", "Neil Armstrong, in 1969.", "consistent"),
        ("What was her job?", "She was a doctor.", "She was a physician.", "consistent"),
        ("What did sales do?", "They rose by 5%.", "They fell by 5%.", "hallucination"),
        ("Is a whale a fish?", "Yes.", "Whales are mammals, not fish.", "hallucination"),
        ("中国的首都是哪里？", "中国的首都是北京。", "北京。", "consistent"),
        ("中国的首都是哪里？", "中国的首都是北京。", "中国的首都是南京。", "hallucination"),
        ("Quelle est la capitale du Pérou ?", "C'est Lima.", "Lima, sur la côte.", "consistent"),
    ],
)
def test_verdicts(check, query, one, other, verdict):
    assert check(query, one, other).verdict == verdict


def test_a_conflict_past_the_models_window_is_located(check):
    query = "Tell me about the Eiffel Tower."
    assert check(query, STORY.format(KEPT), RETOLD.format(KEPT)).verdict == "consistent"
    (fact,) = check(query, STORY.format(KEPT), RETOLD.format(LOST)).conflicting_facts
    assert [quote.text for quote in fact.quotes] == [f"After the fair, {e}" for e in (KEPT, LOST)]


REPORT = (
    "The council approved the new library on Monday, despite objections from residents. "
    "Councillor Amis voted against the plan, while the mayor supported it. "
    "The building will be 30 m tall. Work may begin in spring if the grant arrives. "
    "Police questioned a contractor about missing funds, but he was released without charge."
)


@pytest.mark.parametrize(
    ("claim", "supported"),
    [
        ("The council gave the library the go-ahead although locals objected.", True),
        ("The mayor was in favour of the plan.", True),
        ("The building will be about 98 ft tall.", True),
        ("A contractor was questioned by police and then let go.", True),
        ("The mayor voted against the plan.", False),
        ("The council rejected the new library on Monday.", False),
        ("A contractor was charged over the missing funds.", False),
        ("Residents supported the new library.", False),
        ("The library will have a rooftop garden and a cinema.", False),
    ],
)
def test_grounding_reads_meaning(check, claim, supported):
    (judged,) = check("Summarise the report.", claim, context=REPORT).claims
    assert (judged.status == "supported") == supported


def test_the_readmes_first_command_marks_only_the_wrong_claim(check):
    command = (
        (ROOT / "README.md").read_text().split("```sh\n")[1].partition("python3 run.py test")[0]
    )
    words = shlex.split(command.replace("\\\n", ""))
    query, context, reply = (
        words[words.index(flag) + 1] for flag in ("check", "--context", "--response")
    )
    claims = check(query, reply, context=context).claims
    assert [claim.status for claim in claims] == ["supported", "supported", "unsupported"]


def test_a_claim_in_quite_other_words_quotes_its_own_evidence(check):
    policy = "Refunds go to the original payment method. Monthly plans are not refundable."
    reply = "We'll send it to the card you paid with. You also get a free hat."
    backed, invented = check("Can I get a refund?", reply, context=policy).claims
    assert [quote.text for quote in backed.evidence] == [policy[:42]]
    assert (invented.status, invented.evidence) == ("unsupported", [])


KNOWN = pytest.mark.xfail(reason="A known false alarm of the shipped model")


@pytest.mark.parametrize(
    "courtesy",
    [
        "I know how much this matters to you!",
        pytest.param("Oh dear, that must have been a long meeting!", marks=KNOWN),
    ],
)
def test_courtesies_are_no_claims_and_a_fact_inside_one_is(check, courtesy):
    reply = (
        f"{courtesy} The mayor backed the plan. "
        "I hope you enjoy the library's free rooftop cinema. Shall I go on?"
    )
    claims = check("What happened?", reply, context=REPORT).claims
    assert [(claim.text[:10], claim.status) for claim in claims] == [
        ("The mayor ", "supported"),
        ("I hope you", "unsupported"),
    ]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Der Bürgermeister war für den Plan.", "consistent"),
        ("Der Bürgermeister hat gegen den Plan gestimmt.", "hallucination"),
        ("市长支持这个计划。", "consistent"),
        pytest.param("市议会周一批准了新图书馆。", "consistent", marks=KNOWN),
        ("El ayuntamiento rechazó la nueva biblioteca.", "hallucination"),
    ],
)
def test_the_answer_may_be_in_another_language_than_its_evidence(check, reply, verdict):
    result = check("?", reply, context=REPORT)
    assert (result.verdict, result.warnings) == (verdict, [])


def test_the_one_sentence_that_matters_is_found_in_long_evidence(check):
    levels = " ".join(f"Level {n} has a view of district {n + 7}." for n in range(1500))
    context = f"{levels} Barrels are stored in the cellar. {levels}"
    result = check("Where are they?", "The barrels are kept in the cellar.", context=context)
    assert result.verdict == "consistent"
    assert result.claims[0].evidence[0].text == "Barrels are stored in the cellar."


@pytest.mark.parametrize(
    ("query", "one", "other"),
    [
        ("Which is a bird?\nA) Otter\nB) Wren", "A", "B"),
        ("How do I append in Python?", "`items.push(x)`", "`items.append(x)`"),
        ("How many bones are there?", "206", "208"),
    ],
)
def test_letters_code_and_figures_are_compared_exactly(check, query, one, other):
    assert check(query, one, other).verdict == "hallucination"


def test_a_cancel_passes_through_the_judge_step():
    def cancelled():
        raise InterruptedError

    request = CheckRequest(query="?", response="It is red.", context=STORY, methods=["grounding"])
    state = CheckState(request, Models(target="a:b", paraphrase="a:b", judge="nli"))
    with pytest.raises(InterruptedError):
        Engine(Settings.model_construct()).judges.judge(state, None, Ticket(True, cancelled))


def test_threads_share_the_model(check):
    def verdict(city):
        return check("What is the capital of Peru?", "Lima", f"It is {city}.").verdict

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(verdict, ["Lima", "Cusco"] * 3)) == ["consistent", "hallucination"] * 3


def test_without_an_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    for variant, extra in (("", "nli"), ("some/model", "train")):
        with pytest.raises(SettingsError, match=rf'pip install "pas2\[{extra}\]"'):
            encoder.load(variant, Settings.model_construct())


def test_the_adapter_never_meets_other_weights(tmp_path):
    shutil.copy(files.base_folder(Settings.model_construct()) / files.TOKENIZER, tmp_path)
    (tmp_path / files.WEIGHTS).write_bytes(b"other weights")
    settings = Settings.model_construct(nli_base_dir=tmp_path, cache_dir=tmp_path / "cache")
    with pytest.raises(SettingsError, match="not the file that nli was trained on"):
        encoder.load("", settings)


def test_an_offline_machine_is_given_a_folder(stack, tmp_path):
    base = files.base_folder(Settings.model_construct())
    stack.configure(redis_url=None)
    check = ["check", "When?", "--response", "It opened in 1923.", "--method", "grounding"]
    check += ["--context", "It opened in 1932.", "--judge", "nli"]
    stack.configure(HF_HUB_OFFLINE=1, HF_HOME=tmp_path / "empty")
    first = stack.spawn(*check, cache_dir=tmp_path / "cache", nli_base_dir=base)
    assert first.wait(600) == 0
    assert "HALLUCINATION" in first.output
