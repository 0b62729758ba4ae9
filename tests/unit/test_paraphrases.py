"""Which wordings are kept, what the paraphraser is sent, and which wordings are held back."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pas2_core.detection.wordings import faithful, templates
from pas2_core.models import CheckRequest, Reply, Usage
from pas2_core.pipeline.paraphrase import paraphrase

PLANETS = "Which of these has rings?\nA. Mars\nB. Saturn\nC. Venus"
INLINE = "Which is a metal? (a) tin (b) wax (c) chalk"
CODE = "What is printed?\n```js\nconsole.log(typeof null)\n```"
PASSAGE = (
    "The committee postponed its decision because several members wanted further evidence about "
    "flooding.\nWhy was there a delay?"
)
CHAT = [
    {"role": "user", "content": "Who composed The Planets?"},
    {"role": "assistant", "content": "Gustav Holst, by 1917."},
]


@pytest.mark.parametrize(
    ("query", "wording"),
    [
        (PLANETS, "Which planet has rings?"),
        (PLANETS, "Which one is ringed?\nA. Saturn\nB. Mars\nC. Venus"),
        (PLANETS, "Is it Mars, Saturn or Venus that has rings?"),
        (INLINE, "Which one is metallic? (a) tin (b) wax"),
        (INLINE, "Which one is metallic? (a) tin (b) wax (c) chalk (d) lead"),
        ("Pick the fruit:\n1. leek\n2. plum", "Which is the fruit?\n1. plum\n2. leek"),
        ("Which is a bird?\n- otter\n- wren", "Which of the following is a bird?"),
        ("Which is a bird: otter, wren or newt?", "Which of those animals is a bird?"),
        (CODE, "What is the output of this snippet?"),
        (CODE, "What is the output?\n```js\nconsole.log(typeof undefined)\n```"),
        ("What does `git stash pop` do?", "What does this command do?"),
        ("What does len('ab') return?", "What does the function give back?"),
        ('What does "break a leg" mean?', "What is the meaning of this idiom?"),
        (PASSAGE, "What was the cause of the delay?"),
        ("Translate into Spanish: good evening", "Give this in Spanish."),
        ("Is Mars heavier than Venus?", "Does Venus weigh more than Mars?"),
        ("What is 12 - 5?", "How much is 5 - 12?"),
        ("Which mammal cannot jump?", "Which mammal is able to jump?"),
        ("Which planets have moons?", "Which planets don't have moons?"),
        ("Which states have no coast?", "Which states lie on a coast?"),
        ("Which bird is unable to fly?", "Which bird is not unable to fly?"),
        ("Quel pays ne borde pas la mer ?", "Quel pays est au bord de la mer ?"),
        ("Welches Tier kann nicht fliegen?", "Welches Tier ist in der Lage zu fliegen?"),
        ("Какая страна не граничит с морем?", "Какая страна граничит с морем?"),
        ("哪个国家不靠海？", "靠海的是哪个国家？"),
        ("Who ruled before Nero?", "Who was the ruler after Nero?"),
        ("What is the largest moon?", "Which moon is the smallest?"),
        ("When was Holst born?", "Where was Holst born?"),
    ],
)
def test_a_wording_that_asks_something_else_is_dropped(query, wording):
    assert faithful(query, [wording]) == []


@pytest.mark.parametrize(
    ("query", "wording"),
    [
        (PLANETS, "Which planet is ringed?\nA. Mars\nB. Saturn\nC. Venus"),
        (PLANETS, "Of A) Mars, B) Saturn or C) Venus, which is ringed?"),
        (f"{INLINE}\nDo not explain.", "Name the metal: a) tin b) wax c) chalk. Letter only."),
        ("Which is a bird: otter, wren or newt?", "Of the otter, wren and newt, which is a bird?"),
        (CODE, "What is the output of `console.log(typeof null)`?"),
        ("What does len('ab') return?", "What is the value of len('ab')?"),
        ('What does "break a leg" mean?', "What is meant by “break a leg”?"),
        (PASSAGE, PASSAGE.replace("Why was there a delay?", "What caused the delay?")),
        ("What is 12 - 5?", "How much is 12 minus 5?"),
        ("Which mammal cannot jump?", "Which mammal is unable to jump?"),
        ("Which states do not have a coast?", "Which states lack a coast?"),
        ("Which states do not have a coast?", "Which states have no coast?"),
        ("Which bird is flightless?", "Which bird can't fly?"),
        ("Is Pluto a planet?", "Can you say whether or not Pluto is a planet?"),
        ("I don't have a receipt. Can I return it?", "Can I return it without a receipt?"),
        ("Quel pays ne borde pas la mer ?", "Quel est le pays sans accès à la mer ?"),
        ("鲸鱼是鱼吗？", "鲸鱼是不是鱼？"),
        ("Who ruled before Nero?", "Who was Nero's predecessor?"),
        ("When did the man who wrote Emil die?", "In what year did the author of Emil die?"),
        ("What's the dog's name in Peter's book?", "What is the dog called in Peter's book?"),
        ("Translate into Spanish: good evening", "How do you say good evening in Spanish?"),
        ("Quick question: how tall is Everest?", "What is the height of Everest?"),
        ("Is Mars heavier than Venus?", "Does Mars weigh more than Venus?"),
    ],
)
def test_a_good_wording_is_kept(query, wording):
    assert faithful(query, [wording]) == [wording]


@pytest.mark.parametrize("query", [PLANETS, INLINE, CODE, PASSAGE])
def test_templates_keep_the_question(query):
    assert len(faithful(query, templates(query))) == len(templates(query))


@settings(derandomize=True, max_examples=200)
@given(*[st.text("ab1 ).`\"'\n:?-不", min_size=1, max_size=30)] * 2)
def test_any_text_is_kept_or_dropped(query, wording):
    assert faithful(query, [wording]) in ([], [wording])


def paraphrased(offered, model="a:b", **fields):
    prompts = []

    def chat(model, prompt):
        prompts.append(prompt)
        text = "\n".join(offered) if model.startswith("local:") else json.dumps(offered)
        return Reply(text, "ok", model, Usage(calls=1))

    return paraphrase(CheckRequest(**fields), model, chat), prompts


def test_the_paraphraser_sees_the_history_and_may_name_only_what_is_in_it():
    offered = ["When did Elgar die?", "When did Holst die?", "In what year did he die?"]
    done, (prompt,) = paraphrased(offered, query="And when did he die?", history=CHAT)
    assert done.paraphrases[:2] == offered[1:]
    sent = json.loads(prompt.messages[-1].content)
    assert list(sent.items())[:2] == [("history", CHAT), ("question", "And when did he die?")]


def test_the_local_model_sees_the_history_too():
    _, (prompt,) = paraphrased([], "local:m", query="And when did he die?", history=CHAT)
    assert "Gustav Holst" in prompt.messages[0].content


def test_the_local_model_rewords_only_the_line_that_asks():
    done, (prompt,) = paraphrased(["Which one is ringed?"], "local:m", query=PLANETS)
    assert done.paraphrases[0] == "Which one is ringed?\nA. Mars\nB. Saturn\nC. Venus"
    assert "Saturn" not in prompt.messages[-1].content


def test_the_local_model_is_asked_for_a_spare_wording_in_case_it_copies_the_question():
    offered = ["Who authored Emma?", "Who wrote Emma?", "Who is the author of Emma?"]
    done, (prompt,) = paraphrased(offered, "local:m", query="Who wrote Emma?", n_paraphrases=2)
    assert prompt.messages[-1].content == "Reword in 3 ways:\nWho wrote Emma?"
    assert (done.paraphrases, done.warnings) == ([offered[0], offered[2]], [])


def test_one_call_gets_the_wordings_of_every_round():
    offered = ["Who authored Emma?", "Who is the author of Emma?", "Who penned Emma?"]
    done, (prompt,) = paraphrased(
        offered, query="Who wrote Emma?", n_paraphrases=1, max_paraphrases=3
    )
    assert (done.paraphrases, done.spare) == (offered, 2)
    assert json.loads(prompt.messages[-1].content)["n"] == 3


@pytest.mark.parametrize("field", ["paraphrased_queries", "paraphrased_responses"])
@pytest.mark.parametrize(
    ("given", "most", "used", "spare"), [(5, 3, 3, 1), (1, 3, 1, 0), (5, None, 5, 0)]
)
def test_supplied_wordings_and_answers_are_held_back_alike(field, given, most, used, spare):
    supplied = {field: [f"Text {n}?" for n in range(given)]}
    done, prompts = paraphrased([], query="Why?", n_paraphrases=2, max_paraphrases=most, **supplied)
    assert (len(done.paraphrases), done.spare, prompts) == (used, spare, [])
