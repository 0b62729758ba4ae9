"""From a chat answer to its claims, and their places in it."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pas2_core.detection.claims import read_answer, sentences_of


@pytest.mark.parametrize(
    ("answer", "written"),
    [
        ("Hi! It is Lima. Let me know if you need more.", ["It is Lima."]),
        ("## Peru\n\n- **Capital:** Lima\n- 😀 Sol", ["**Capital:** Lima", "😀 Sol"]),
        ("Hello 😀😀!\n\nIt is Lima. 🙂", ["It is Lima."]),
        ("👋 Hi there! It is Lima. ✨ Have a great day ✨", ["It is Lima."]),
        ("👍", ["👍"]),
        ("<think>Cusco?</think>\r\nLima.", ["Lima."]),
        ("Use the <think> tag. It is hidden.", ["Use the <think> tag.", "It is hidden."]),
        ("Dr. Wu paid $3.50. She left.", ["Dr. Wu paid $3.50.", "She left."]),
        ('{"city": "Lima", "confidence": 0.9}', ['"city": "Lima"']),
        ("| Plan | Price |\n|-|-|\n| Solo | $8 |", ["Solo | $8"]),
        ("Like this:\n\n```py\nlen(xs)\n```", ["len(xs)"]),
        ("It is Lima.\n\nSources:\n1. An atlas", ["It is Lima."]),
        ("北京是首都。上海更大。", ["北京是首都。", "上海更大。"]),
    ],
)
def test_claims_are_the_words_that_assert_something(answer, written):
    assert [answer[claim.start : claim.end] for claim in read_answer(answer).claims] == written


def test_a_claim_is_read_without_markup_citations_or_latex():
    (claim,) = read_answer("It is **$\\frac{1}{2}$** of [it](https://a.example) [2].").claims
    assert claim.text == "It is 1/2 of it https://a.example."


PIECES = [
    *[
        "Lima is big. ",
        "It cost $5",
        "Hi! ",
        "I don't know, but ",
        "Sure, ",
        "北京。",
        "😀",
        "é",
        "İ",
    ],
    *[
        "\n",
        "\n\n",
        "\r\n",
        "\t",
        " ",
        "# ",
        "- ",
        "1. ",
        "> ",
        "**",
        "*",
        "`",
        "```\n",
        "~~",
        "\\",
    ],
    *["| a | b |\n|-|-|\n", "| ✅ | 2 |\n", "| # | x |\n|-|-|\n", "|", "[1]", "[a](b)", "&amp;"],
    *["<b>", "<think>", "</think>", "$x^2$", "\\frac{1}{2}", "\\(", "\x00", "Answer: ", "B) "],
    *['{"a": "b. c", "d": [1, true]}', '{"e": "\\u00e9\\n"}', "Step 1: ", "A) x\nB) y", "10²"],
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


@settings(max_examples=400)
@given(TEXTS)
def test_sentences_are_in_order_and_inside_their_text(text):
    sentences = sentences_of(text)
    assert all(0 <= each.start < each.end <= len(text) for each in sentences)
    assert all(one.start <= other.start for one, other in pairwise(sentences))


@given(st.lists(st.sampled_from(PIECES[5:24]), max_size=8).map("".join))
def test_a_word_is_in_the_claim_that_has_its_place(before):
    text = f"{before}\n\nThe zebra is striped."
    (claim,) = [claim for claim in read_answer(text).claims if "zebra" in claim.text]
    at = claim.text.index("zebra")
    assert text[slice(*claim.excerpt.locate(at, at + 5))] == "zebra"
    assert claim.start <= text.index("zebra") < claim.end


@settings(max_examples=200)
@given(TEXTS.filter(str.strip), TEXTS.filter(str.strip), TEXTS.filter(str.strip))
def test_a_result_quotes_its_texts_exactly(ground, answer, other, passage):
    both = {"methods": ["consistency", "grounding"], "paraphrased_responses": [other]}
    result = ground("What?", answer, context=passage, **both)
    assert result.error is None or result.error.code != "judge_failed"
    texts = {("answer", 1): other, ("context", 0): passage, ("message", 0): "What?"}
    for claim in result.claims:
        assert claim.text == answer[claim.start : claim.end] != ""
        for found in claim.evidence:
            assert found.text == texts[found.source, found.index][found.start : found.end]
    if result.verdict == "hallucination" and result.claims:
        assert any(claim.status != "supported" for claim in result.claims)


def test_the_end_of_long_evidence_is_searched(ground):
    filler = " ".join(f"Room {number} was painted in spring." for number in range(1500))
    passage = f"{filler} The Orion bridge opened in 1642."
    (claim,) = ground("When?", "The Orion bridge opened in 1624.", context=passage).claims
    assert (claim.status, claim.evidence[0].end) == ("contradicted", len(passage))
