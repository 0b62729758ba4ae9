"""What counts as evidence, and what wins, for both free judges."""

import json

import pytest

pytestmark = pytest.mark.parametrize("by", ["facts", "nli"])


def with_call(request, result):
    function = {"name": "delete_album", "arguments": '{"name": "Tides"}'}
    call = {"id": "c", "type": "function", "function": function}
    return [
        {"role": "user", "content": request},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(result)},
    ]


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ({"ok": True, "deleted": "Tides"}, "consistent"),
        ({"status": 403, "error": "forbidden"}, "hallucination"),
        ({"success": False}, "hallucination"),
    ],
)
def test_only_a_result_that_succeeded_shows_an_action(ground, by, result, verdict):
    messages = with_call("Delete the Tides album.", result)
    assert ground(None, "I have deleted the Tides album.", by, messages=messages).verdict == verdict


def test_the_user_never_outweighs_a_passage(ground, by):
    query = "The Alba van carries 900 kg. Is that enough for me?"
    result = ground(
        query, "The Alba van carries 900 kg.", by, context="The Alba van carries 650 kg."
    )
    assert result.verdict == "hallucination"


def test_the_user_is_the_source_of_their_own_name(ground, by):
    query, reply = "I'm Wren Oakes. When do you open?", "We open at 8 am, Wren Oakes."
    assert ground(query, reply, by, context="We open at 8 am.").verdict == "consistent"


def test_an_instruction_is_no_evidence(ground, by):
    result = ground(
        "Which sea is saltiest? Reply with the name of the sea alone.", "The Red Sea", by
    )
    assert (result.verdict, result.error.code) == ("inconclusive", "no_evidence")


def test_with_both_methods_the_evidence_wins(ground, by):
    passage = "The Pike ferry takes 25 minutes. Bicycles travel free."
    others = ["The Pike ferry takes 40 minutes."] * 3
    both = {"context": passage, "methods": ["consistency", "grounding"]}
    right = ground("How long is it?", passage, by, paraphrased_responses=others, **both)
    assert (right.verdict, right.best_response) == ("consistent", passage)
    assert [claim.status for claim in right.claims] == ["supported"] * 2
    assert "3 of 3 other answers conflict" in right.summary
    wrong = ground("How long is it?", others[0], by, paraphrased_responses=others, **both)
    assert wrong.verdict == "hallucination"
