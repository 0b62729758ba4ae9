"""Questions to ask, and what must hold for their results."""

import threading

from tests.support.simulator import Reply, answer_to


def questions(count):
    return [f"What is thing {number}?" for number in range(count)]


def assert_own_answers(results, asked):
    assert [result.original_query for result in results] == asked
    for result in results:
        assert (result.verdict, result.warnings) == ("consistent", []), result
        assert {answer.text for answer in result.answers} == {answer_to(result.original_query)}


def holding(provider, role):
    """Replies to that role wait until the returned event is set."""
    hold = threading.Event()
    provider.rule = lambda call: Reply(hold=hold) if call.role == role else None
    return hold
