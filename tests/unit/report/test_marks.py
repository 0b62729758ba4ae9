"""Conflicting words are marked without changing an answer's text."""

from hypothesis import given
from hypothesis import strategies as st

from pas2.report.cards import MAX_TEXT, pieces
from pas2_core.models import Quote


def quote(text, start):
    return Quote(answer=0, text=text, start=start, end=start + len(text))


def test_offsets_choose_between_equal_words():
    assert pieces("😀 12 or 12", [quote("12", 8)]) == [("😀 12 or ", False), ("12", True)]


def test_a_misplaced_quote_is_found_and_a_missing_one_is_not_marked():
    assert pieces("In 1931", [quote("1931", 0), quote("1932", 3)]) == [
        ("In ", False),
        ("1931", True),
    ]


def test_a_long_answer_is_shortened_around_its_marks():
    cut = pieces("a" * 50_000 + "1931" + "b" * 50_000, [quote("1931", 50_000)])
    assert ("1931", True) in cut
    assert sum(len(text) for text, _ in cut) < MAX_TEXT


@given(st.text("ab😀 ", max_size=20), st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20))))
def test_exactly_the_quoted_characters_are_marked(text, spans):
    cut = pieces(text, [quote(text[start:end], start) for start, end in spans])
    assert "".join(piece for piece, _ in cut) == text
    assert [marked for piece, marked in cut for _ in piece] == [
        any(start <= i < end for start, end in spans) for i in range(len(text))
    ]
