"""A team's own tests of its answers. Run `pytest examples`: it needs no Redis and no key."""

import pytest
from rag_service import retrieve

from pas2.testing import assert_grounded

QUESTION = "How long do I have to return a tent?"


def test_an_answer_rests_on_the_handbook():
    answer = "You can return an unused tent within 45 days."
    assert_grounded(answer, query=QUESTION, context=retrieve(QUESTION))


def test_a_wrong_answer_fails_beside_its_evidence():
    answer = "You can return an unused tent within 90 days."
    with pytest.raises(AssertionError, match="45 days"):
        assert_grounded(answer, query=QUESTION, context=retrieve(QUESTION))
