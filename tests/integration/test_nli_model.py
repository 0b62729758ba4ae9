from concurrent.futures import ThreadPoolExecutor

import pytest

from pas2.engine import Engine
from pas2_core.detection.judges.nli import DEFAULT_MODEL, model_files, runtimes
from pas2_core.errors import SettingsError
from pas2_core.models import CheckRequest
from pas2_core.settings import Settings

pytestmark = [pytest.mark.nli, pytest.mark.timeout(900)]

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


def test_int8_gives_the_probabilities_of_the_code_that_a_gpu_runs():
    source = model_files.source_folder(DEFAULT_MODEL)
    folder = model_files.int8_folder(DEFAULT_MODEL, source, Settings.model_construct().cache_dir)
    columns = runtimes._label_columns(DEFAULT_MODEL, source)
    pairs = [(REPORT, "The mayor liked it."), ("It rained.", "It was dry."), (STORY, "It is red.")]
    exact = runtimes.TorchRuntime(source, columns, "cpu")(pairs)
    for one, other in zip(runtimes.OnnxRuntime(folder, columns)(pairs), exact, strict=True):
        assert one == pytest.approx(other, abs=0.05)


def test_threads_share_the_model(check):
    def verdict(city):
        return check("What is the capital of Peru?", "Lima", f"It is {city}.").verdict

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(verdict, ["Lima", "Cusco"] * 3)) == ["consistent", "hallucination"] * 3


def test_a_folder_with_no_model_is_a_settings_error(tmp_path):
    with pytest.raises(SettingsError, match="cannot be loaded"):
        Engine(Settings.model_construct()).judges.warm(f"nli:{tmp_path}")


def test_a_command_says_what_it_prepares_before_its_own_worker_starts(stack, tmp_path):
    stack.configure(redis_url=None)
    check = ["check", "When?", "--response", "It opened in 1923.", "--method", "grounding"]
    check += ["--context", "It opened in 1932.", "--judge", "nli"]
    first = stack.spawn(*check, cache_dir=tmp_path / "cache")
    assert first.wait(600) == 0
    assert f"Converting {DEFAULT_MODEL} to int8" in first.output
    assert "HALLUCINATION" in first.output
