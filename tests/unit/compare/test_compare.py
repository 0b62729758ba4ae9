"""Two outputs: pairing their rows, the figures, the gate and the page."""

import json
import math

import pytest
from click.testing import CliRunner

from pas2.batch.results import ResultRow
from pas2.batch.spreadsheet import Sheet
from pas2.cli.compare import compare
from pas2.compare import CompareError, compare_runs
from pas2_core.intervals import paired_difference, share

VERDICTS = {".": "consistent", "X": "hallucination", "r": "refused", "?": "inconclusive"}


def rows(marks, **fields):
    usual = {"judge": "facts", "original_response": "Yes."}
    return [
        ResultRow(
            **{"id": f"q{n}", "original_query": f"Why {n}?", "verdict": VERDICTS[mark]}
            | {"input": {"topic": "even" if n % 2 == 0 else "odd"}}
            | usual
            | fields
        )
        for n, mark in enumerate(marks)
    ]


def asking(*triples):
    return [ResultRow(id=i, original_query=q, verdict=VERDICTS[mark]) for i, q, mark in triples]


@pytest.fixture
def saved(tmp_path):
    def saved(a, b):
        """A as CSV and B as JSONL."""
        a, b = (rows(run) if isinstance(run, str) else run for run in (a, b))
        sheet = Sheet(list(a[0].input))
        first, second = tmp_path / "a.csv", tmp_path / "b.jsonl"
        first.write_bytes(sheet.header() + b"".join(sheet.line(row.as_line()) for row in a))
        second.write_bytes(b"".join(row.as_line() for row in b))
        return first, second

    return saved


def run(paths, *options):
    return CliRunner().invoke(compare, [*map(str, (*paths, *options))])


def test_the_json_has_both_rates_and_their_paired_difference(saved):
    paths = saved("X" * 40 + "." * 60, "X" * 48 + "." * 52)
    found = json.loads(run(paths, "--json").stdout)
    assert [found[part]["rate"] for part in ("a", "b", "difference")] == [0.4, 0.48, 0.08]
    assert (found["a"]["low"], found["a"]["high"]) == pytest.approx((0.3094, 0.4980), abs=1e-4)
    # The two rates' intervals overlap widely. Only pairing shows the change.
    assert 0 < found["difference"]["low"] < 0.08 < found["difference"]["high"] < 0.15
    assert (found["worse"], found["better"], found["warnings"]) == (8, 0, [])


@pytest.mark.parametrize("pairs", [10, 40])
@pytest.mark.parametrize("up, down", [(0.02, 0.02), (0.1, 0.1), (0.3, 0.3), (0.2, 0.05)])
def test_the_interval_covers_the_true_difference(pairs, up, down):
    covered = sum(
        math.comb(pairs, w) * math.comb(pairs - w, b) * up**w * down**b
        * (1 - up - down) ** (pairs - w - b)
        for w in range(pairs + 1)
        for b in range(pairs + 1 - w)
        if (d := paired_difference(w, b, pairs)).low <= up - down <= d.high
    )  # fmt: skip
    assert covered > 0.94


def test_an_interval_holds_its_rate_at_the_extremes():
    for n in (1, 2, 7, 1000):
        for r in (share(0, n), share(n, n), paired_difference(n, 0, n), paired_difference(0, n, n)):
            assert -1 <= r.low <= r.rate <= r.high <= 1
            assert r.low < r.high


@pytest.mark.parametrize(
    "a, b, flips, unpaired",
    [
        # Row numbers, in files of another order and with one other question.
        (
            [("1", "A?", "X"), ("2", "B?", "."), ("3", "C?", ".")],
            [("1", "b? ", "."), ("2", "A?", "X"), ("3", "D?", "X")],
            0,
            1,
        ),
        # Two samples, whose equal numbers stand for different questions.
        ([("4", "A?", "X"), ("9", "B?", ".")], [("2", "B?", "."), ("4", "C?", ".")], 0, 1),
        # Real ids win over a repeated or a reworded question.
        ([("x", "A?", "X"), ("y", "A?", ".")], [("y", "A?", "."), ("x", "Again A?", "X")], 0, 0),
        ([("70", "A?", ".")], [("70", "Again A?", "X")], 1, 0),
        # Logs give every call a new id.
        ([("c1", "A?", "."), ("c2", "A?", "X")], [("c8", "A?", "."), ("c9", "A?", "X")], 0, 0),
        ([("x", "A?", "."), ("x", "A?", ".")], [("x", "A?", "X")], 1, 1),
    ],
)
def test_rows_pair_by_id_or_question(saved, a, b, flips, unpaired):
    found = compare_runs(*saved(asking(*a), asking(*b)))
    assert (found.worse + found.better, found.a.unpaired) == (flips, unpaired)


def test_what_is_left_out_or_differs_is_said(saved):
    other = rows("X?.r", judge="nli", methods=["grounding"])
    paths = saved("X.?..", other)
    with paths[1].open("a") as file:
        file.write("{broken\n")
    found = compare_runs(*paths)
    assert (found.pairs, found.compared, found.a.rate, found.b.rate) == (4, 2, 0.5, 0.5)
    said = run(paths).stdout
    for part in (
        "different judges (facts in A; nli in B)",
        "different methods (consistency in A; grounding in B)",
        "no partner, which are left out: 1 in A and 0 in B",
        "no verdict, which are left out: 1 in A and 1 in B",
        "could not be read, which are left out: 0 in A and 1 in B",
        "Refusals, which count as not flagged: 0 in A and 1 in B",
    ):
        assert part in said


def test_a_screen_or_a_refusal_is_not_another_judge(saved):
    refusing = [*rows("..")[:1], *rows(".r", judge="refusals")[1:]]
    assert "different judges" not in run(saved("..", refusing)).stdout
    screened = [*rows("..", judge="a:b")[:1], *rows("..", screened=True)[1:]]
    assert compare_runs(*saved(rows("..", judge="a:b"), screened)).warnings == []


def test_by_a_column_a_path_or_a_tag(saved):
    paths = saved("." * 20, rows("X." * 10, tags={"team": "[bold]a"}))
    for by in ("topic", "Topic", "input.topic"):
        groups = compare_runs(*paths, by).groups
        assert [(g.key, g.compared, g.difference.rate) for g in groups] == [
            ("even", 10, 1.0),
            ("odd", 10, 0.0),
        ]
    assert "[bold]a" in run(paths, "--by", "tag:team").stdout
    with pytest.raises(CompareError, match="They have 'topic' and 'tag:team'"):
        compare_runs(*paths, "topics")


@pytest.mark.parametrize(
    "a, b, status",
    [
        ("." * 30, "X" * 8 + "." * 22, 3),
        ("." * 30, "X" * 2 + "." * 28, 0),
        ("X" * 30, "." * 30, 0),
        ("." * 30, "?" * 16 + "." * 14, 1),
        ("?" * 16 + "." * 14, "." * 30, 1),
        ("." * 30, "?" * 30, 1),
        ("." * 30, "." * 5, 1),
        ("." * 5, "." * 5 + "?" * 25, 1),
    ],
)
def test_the_gate(saved, a, b, status):
    paths = saved(a, b)
    done = run(paths, "--fail-if-worse", "-o", paths[0].with_suffix(".html"))
    assert (done.exit_code, "--fail-if-worse" in done.stderr) == (status, bool(status))
    assert run(paths).exit_code == 0


def test_files_that_cannot_be_compared_say_why(saved):
    a, b = saved(asking(("1", "A?", ".")), asking(("1", "B?", ".")))
    with pytest.raises(CompareError, match="no id or question in common"):
        compare_runs(a, b)
    b.write_text('{"query": "A?"}\n')
    with pytest.raises(CompareError, match="holds no results"):
        compare_runs(a, b)
    assert "exists and is not" in str(run((a, a), "-o", b).exception)


def test_the_page_shows_flipped_rows_side_by_side_as_text(saved, page, tmp_path):
    html = "<img src=x onerror=alert(1)> $title"
    answer = f"😀 It costs $5. {html}"
    claim = {"text": "It costs $5.", "start": 2, "end": 14, "status": "contradicted", "score": 1}
    claim["evidence"] = [{"source": "context", "index": 0, "text": html, "start": 0, "end": 9}]
    shared = {"original_query": html, "input": {html: html}}
    b = rows("X..", original_response=answer, claims=[claim], summary=html, **shared)
    paths = saved(rows(".X.", **shared), b)
    assert run(paths, "--by", html, "-o", tmp_path / "page.html").exit_code == 0
    page.goto((tmp_path / "page.html").as_uri())
    before, after = page.locator("#worse .answer").all()
    assert before.locator(".text").inner_text() == "Yes."
    assert after.locator(".text").inner_text() == answer
    assert after.locator("mark").inner_text() == "It costs $5."
    assert before.bounding_box()["y"] == after.bounding_box()["y"]
    assert [page.locator(part).count() for part in ("#better .check", "img")] == [1, 0]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_page_says_when_it_shortens_an_answer(saved, page, tmp_path):
    run(saved(".", rows("X", original_response="Long. " * 2000)), "-o", tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert "from 12,000 characters" in page.locator("#worse").inner_text()


@pytest.mark.parametrize(
    ("a", "b", "status"),
    [
        ("." * 30, "r" * 30, 3),
        ("X" * 15 + "." * 15, "r" * 15 + "." * 15, 3),
        ("r" * 30, "r" * 30, 1),
        ("." * 30, "r" + "." * 29, 0),
    ],
)
def test_refusing_is_no_way_through_the_gate(saved, a, b, status):
    assert run(saved(a, b), "--fail-if-worse").exit_code == status
