"""Faults, citations, repairs and the parts of a stream, with the judge `facts`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pas2.engine import Engine
from pas2.testing import assert_grounded
from pas2_core.detection.repair import without_claims
from pas2_core.models import parse_request
from pas2_core.models.state import StreamProgress
from pas2_core.pipeline.streams import advance
from pas2_core.settings import Settings

PASSAGES = [
    {"id": "fee-1", "text": "Delivery costs $12. Express delivery costs $20."},
    {"id": "fee-2", "text": "Unused items can be returned within 30 days."},
]
ENGINE = Engine(Settings(_env_file=None, judge_model="facts"))
BAD = "Wrapping costs $77."


def request(answer, **fields):
    asked = {"query": "What are the terms?", "context": PASSAGES, "methods": ["grounding"]}
    return parse_request(asked | {"response": answer, **fields})


@pytest.mark.parametrize(
    ("answer", "fields", "fault", "words"),
    [
        ("Delivery costs $18.", {}, "wrong_figure", "says $18, and passage 1 (fee-1) says $12"),
        ("Our Zorblax store is 400 km away.", {}, "invented", "400 km"),
        ("Unused items cannot be returned within 30 days.", {}, "contradicted", "passage 2"),
        (
            "I have cancelled your order.",
            {"query": "Cancel my order."},
            "action_not_taken",
            "no tool",
        ),
        ("Delivery costs $12 [2].", {}, "wrong_citation", "it is passage 1"),
        ("Delivery costs $12. [fee-2]", {}, "wrong_citation", "it is passage 1"),
        ("Delivery costs $12 [1][3].", {}, "wrong_citation", "no such passage"),
        ("Delivery costs $12 [fee-7].", {}, "wrong_citation", "no such passage"),
        (
            "It is Lima.",
            {"methods": ["consistency"], "paraphrased_responses": ["It is Quito."]},
            "inconsistent",
            "Quito",
        ),
    ],
)
def test_each_fault_is_named_and_explained(answer, fields, fault, words):
    result = ENGINE.check(request(answer, **fields))
    assert (result.verdict, result.faults) == ("hallucination", [fault])
    assert words in result.claims[0].explanation


@pytest.mark.parametrize(
    ("answer", "context"),
    [
        ("Delivery costs $12 [1]. Items can be returned within 30 days. [2]", PASSAGES),
        ("Delivery costs $12 [fee-1], and items can be returned within 30 days [1, 2].", PASSAGES),
        ("Delivery costs $12 [7].", "Delivery costs $12."),
        ("Delivery costs $12 [7].", ["[7] Delivery costs $12. [8] More."]),
        ("Delivery costs $12 [7].", [{"id": 7, "text": "Delivery costs $12."}]),
    ],
)
def test_right_markers_and_those_with_no_list_pass(answer, context):
    result = ENGINE.check(request(answer, context=context))
    assert (result.verdict, {claim.fault for claim in result.claims}) == ("consistent", {None})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A is. @ B is.", "A is. B is."),
        ("@ [1] A is.\n\n@\n\nB is. @", "A is.\n\nB is."),
        ("Steps:\n1. A is.\n2. @\n   - Its part.\n3. B is.", "Steps:\n1. A is.\n2. B is."),
        ("A is. Also:\n\n- @\n- **@**\n\nB is.", "A is.\n\nB is."),
        (
            "## One\nA is.\n\n## Two\nNote:\n- @\n\n## Three\nB is.",
            "## One\nA is.\n\n## Three\nB is.",
        ),
        ("- One:\n  - @\n- B is.", "- B is."),
        ("|a|b|\n|-|-|\n|x|@|\n|y|2|", "|a|b|\n|-|-|\n|y|2|"),
        ("A is.\n\nSee:\n\n|a|b|\n|-|-|\n|x|@|", "A is."),
        ("A is. Run:\n```sh\n@\n```\nB is.", "A is.\nB is."),
        ("**@ A is.** B is.", "**A is.** B is."),
        ("1. **Wrapping.** @\n2. B is.", "1. B is."),
        ("- Wrapping\n  - @\n- B is.", "- B is."),
        ("1. @\n   A is.\n2. B is.", "1. A is.\n2. B is."),
        ("> @\n>\n> *@ A is.*", "> *A is.*"),
        ('{"a": "@", "b": 1}', ""),
    ],
)
def test_what_is_left_is_well_formed(before, after):
    text = before.replace("@", BAD)
    starts = [at for at in range(len(text)) if text.startswith(BAD, at)]
    assert without_claims(text, [(at, at + len(BAD)) for at in starts]) == after


def test_a_repair_needs_something_of_substance():
    mended = ENGINE.check(request(f"Delivery costs $12. {BAD}", repair=True))
    assert (mended.verdict, mended.repaired_response) == ("hallucination", "Delivery costs $12.")
    for answer in (f"Thanks for asking! {BAD} Can I help with more?", "Delivery costs $12."):
        assert ENGINE.check(request(answer, repair=True)).repaired_response is None


ANSWER = """\
Good question! Here are the terms:

1. **Delivery** costs $12 [1].
2. @
3. Unused items can be returned within 30 days. [2]

## Prices

| Kind | Cost |
|---|---|
| Express delivery | $20 |

```sh
shop --terms
```
Anything else? """


def streamed(text, size, repair=False):
    def judge(part, within):
        return ENGINE.judges.judge(ENGINE.begin(request(part)), None, None, within)

    progress = StreamProgress()
    for end in [*range(size, len(text), size), len(text), len(text) + 1]:
        before, progress = (
            progress,
            advance(progress, text[:end], end > len(text), judge, repair, None),
        )
        assert progress.shown.startswith(before.shown)
        if progress.is_over:
            return progress
    raise AssertionError("It never ended.")


@pytest.mark.parametrize("size", [1, 3, 17, 60, 1000])
def test_a_stream_shows_all_that_is_right_and_nothing_of_the_rest(size):
    right, wrong = (ANSWER.replace("@", each) for each in ("Express delivery costs $20.", BAD))
    passed = streamed(right, size)
    assert (passed.shown, passed.result.verdict) == (right, "consistent")
    assert streamed(wrong, size).shown == wrong.partition("\n2.")[0]
    mended = streamed(wrong, size, repair=True)
    assert (
        mended.shown == ANSWER.replace("2. @\n3.", "2.").rstrip() == mended.result.repaired_response
    )
    assert [claim.text for claim in mended.result.claims if claim.fault] == [BAD]


@pytest.mark.parametrize(
    "answer",
    [
        "Right. Delivery costs $12. Bye.",
        "Delivery costs $12. Unused items can be returned within 30\nweeks. That is all.",
        "Delivery costs $12. (Express delivery costs $20. It is $77 to wrap.) That is all.",
        "Delivery costs $12.\n\nKind | Cost\n---|---\nWrapping | $77\nDelivery | $12\n",
    ],
)
def test_a_stream_ends_as_the_whole_answer_does(answer):
    whole = ENGINE.check(request(answer, repair=True))
    assert streamed(answer, 1, repair=True).shown == (whole.repaired_response or answer)


PIECES = [
    "\n",
    "\n\n",
    " ",
    "- ",
    "1. ",
    "## ",
    "**",
    "|",
    "|-|-|\n",
    "```\n",
    "[1]",
    "So:",
    "It is. ",
]


@given(
    st.lists(st.sampled_from([*PIECES, f"{BAD} ", "Delivery costs $12. "]), max_size=12),
    st.booleans(),
)
def test_no_markdown_lets_a_flagged_claim_out(pieces, repair):
    text = "Hello there. " + "".join(pieces)
    progress = streamed(text, 5, repair)
    flagged = [
        claim.text for claim in progress.result.claims if claim.fault and "$77" in claim.text
    ]
    assert progress.shown.count("$77") <= text.count("$77") - len(flagged)
    assert progress.shown == text or progress.result.verdict != "consistent"


def test_the_helper_fails_with_each_bad_claim_and_for_a_check_that_was_not_made():
    asked = {"query": "What is delivery?", "judge_model": "facts"}
    assert assert_grounded("Delivery costs $12.", context=PASSAGES, **asked).verdict == "consistent"
    with pytest.raises(AssertionError, match=r"(?s)wrong_figure: Delivery costs \$18.*costs \$12"):
        assert_grounded("Delivery costs $18.", context=PASSAGES, **asked)
    with pytest.raises(AssertionError, match="could not be checked"):
        assert_grounded("Delivery costs $12.", context=[], **asked)
