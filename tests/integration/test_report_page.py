"""`pas2 report`, and its page in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from pas2.batch.results import ResultRow, unchecked
from pas2.batch.spreadsheet import Sheet
from pas2.report import write_report

MARKUP = '</script><!-- <img src=x onerror="window.ran=1"> <b>$style ${data}</b>'


def row(id, query, score, texts=("Yes.", "Yes."), quoted=(), **fields):
    quotes = [
        {"answer": i, "text": word, "start": texts[i].index(word), "end": 0}
        for i, word in enumerate(quoted)
    ]
    usual = {
        "id": id,
        "verdict": "hallucination" if score > 0.5 else "consistent",
        "hallucination_score": score,
        "original_query": query,
        "answers": [{"query": query, "text": text, "outcome": "ok"} for text in texts],
        "conflicting_facts": [{"description": "They differ.", "quotes": quotes}] if quotes else [],
        "usage": {"calls": 6, "cost": 0.25},
        "timings": {"total": 2.0},
    }
    return ResultRow.model_validate(usual | fields)


def claim(answer, text, status, evidence=()):
    start = answer.index(text)
    place = {"start": start, "end": start + len(text)}
    return {"text": text, **place, "status": status, "score": 0.8, "evidence": evidence}


ROWS = [
    row("calm", "Where is the café?", 0.1),
    row("risky", "When?", 0.7, ("😀 In 1931.", "In 1932."), ("1931", "1932")),
    row("worst", "Who?", 0.95, ("Karlfeldt did.", "Lewis did."), ("Karlfeldt", "Lewis")),
    ResultRow.of(unchecked("How?", "timeout", "The model took too long."), "late", {}),
]


def save(path, rows):
    lines = [r.as_line() for r in rows]
    if path.suffix == ".csv":
        lines = [Sheet([]).header(), *map(Sheet([]).line, lines)]
    path.write_bytes(b"".join(lines))
    return path


def show(page, results, **options):
    write_report(results, html := results.with_name("report.html"), **options)
    page.goto(html.as_uri())


def listed(page):
    return page.locator(".check .id").all_inner_texts()


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_the_page_sums_up_ranks_marks_and_filters(page, tmp_path, name):
    show(page, save(tmp_path / name, ROWS))
    assert page.locator(".tile strong").all_inner_texts() == ["2", "1", "0", "1"]
    assert page.locator("#histogram span").count() == 3
    assert page.locator("#usage dd").all_inner_texts()[:2] == ["$0.75", "18"]
    assert "timeout" in page.inner_text("#failures")
    assert listed(page) == ["worst", "risky", "late", "calm"]
    assert page.locator("mark").all_inner_texts() == ["Karlfeldt", "Lewis", "1931", "1932"]
    left, right = (page.locator(".answer").nth(i).bounding_box() for i in (0, 1))
    assert (left["y"], left["x"] < right["x"]) == (right["y"], True)

    for words, found in [("lewis DID", ["worst"]), ("cafe", ["calm"]), ("(nothing", [])]:
        page.fill("#search", words)
        assert listed(page) == found
    page.get_by_role("button", name="Clear filters").click()
    page.click(".tile.hallucination")
    assert listed(page) == ["worst", "risky"]
    page.fill("#score", "0.9")
    assert listed(page) == ["worst"]
    page.click("#failures button")
    assert listed(page) == ["late"]


def test_claims_are_marked_beside_their_evidence(page, tmp_path):
    answer = "Hi 😀! Refunds take 5 days. You get a $50 credit."
    evidence = {"source": "context", "index": 1, "id": "faq", "text": MARKUP, "start": 0, "end": 9}
    claims = [
        claim(answer, "Refunds take 5 days.", "contradicted", [evidence]),
        claim(answer, "You get a $50 credit.", "unsupported"),
    ]
    rows = [row("one", "Refund?", 0.9, (answer, "9 days"), ("5 days", "9 days"), claims=claims)]
    show(page, save(tmp_path / "out.jsonl", rows))
    expect(page.locator(".claim")).to_have_text([found["text"] for found in claims])
    expect(page.locator(".claim mark")).to_have_text("5 days")
    expect(page.locator(".claimed .text")).to_have_text(answer)
    first, second = page.locator(".claim-detail").all()
    expect(first).to_contain_text("Contradicted")
    expect(first.locator(".evidence > *")).to_have_text([MARKUP, "Passage 2 · faq"])
    expect(second).to_contain_text("Nothing was found that supports it.")
    text = page.locator(".claimed").bounding_box()
    assert text["x"] + text["width"] < first.bounding_box()["x"]


def test_a_bar_lists_exactly_the_checks_that_it_counts(page, tmp_path):
    scores = [0, 0.1, 0.1499, 0.1496, 0.15, 0.35, 0.55, 0.6, 0.95, 1]
    rows = [row(str(score), "Why?", score) for score in scores]
    show(page, save(tmp_path / "out.jsonl", [*rows, ROWS[-1]]))
    found = []
    for bar in page.locator("#histogram button:has(span)").all():
        bar.click()
        counts = re.findall(r"(\d+) [a-z]{3}", bar.get_attribute("title").partition(":")[2])
        assert len(listed(page)) == sum(map(int, counts))
        found += listed(page)
    assert sorted(map(float, found)) == sorted(scores)


def test_filters_add_up_and_follow_back_and_reload(page, tmp_path):
    show(page, save(tmp_path / "out.jsonl", ROWS))
    page.locator("#search").press_sequentially("whe")
    page.click(".tile.hallucination")
    for step, verdict, search, ids in [
        (page.reload, "hallucination", "whe", ["risky"]),
        (page.go_back, "", "whe", ["risky", "calm"]),
        (page.go_back, "", "", ["worst", "risky", "late", "calm"]),
        (page.go_forward, "", "whe", ["risky", "calm"]),
        (lambda: (page.goto("about:blank"), page.go_back()), "", "whe", ["risky", "calm"]),
    ]:
        step()
        expect(page.locator(".check .id")).to_have_text(ids)
        assert (page.input_value("#verdict"), page.input_value("#search")) == (verdict, search)


def test_paraphrases_warnings_and_job_ids_are_searched(page, tmp_path):
    answers = [{"query": q, "text": "Yes.", "outcome": "ok"} for q in ("Who?", "Name the laureate")]
    warning = {"code": "template_paraphrases", "message": "One wording came from a stencil."}
    odd = row("odd", "Who?", 0.2, answers=answers, warnings=[warning], job_id="0123abcd")
    show(page, save(tmp_path / "out.jsonl", [*ROWS, odd]))
    for words in ("laureate", "stencil", "0123abcd"):
        page.fill("#search", words)
        assert listed(page) == ["odd"]

    show(page, tmp_path / "out.jsonl", details=0)
    page.get_by_role("button", name="template_paraphrases").click()
    assert listed(page) == ["odd"]


def test_a_rows_number_finds_that_row_alone(page, tmp_path):
    show(page, save(tmp_path / "out.jsonl", [row(n, "Why in 1912?", 0.2) for n in ("12", "112")]))
    page.fill("#search", "12")
    assert listed(page) == ["12"]


def test_on_a_phone_the_list_is_in_sight(page, tmp_path):
    page.set_viewport_size({"width": 375, "height": 667})
    show(page, save(tmp_path / "out.jsonl", ROWS))
    expect(page.locator(".check .question").first).to_be_in_viewport(ratio=1)
    page.click("#failures button")
    expect(page.get_by_text("How?")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_markup_shows_as_text_and_nothing_is_fetched(page, tmp_path):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    notice = {"code": MARKUP, "message": MARKUP}
    fields = {"summary": MARKUP, "judge": MARKUP, "warnings": [notice], "input": {MARKUP: MARKUP}}
    results = [row(MARKUP, MARKUP, 0.9, (MARKUP, "No"), ("<b>",), **fields)]
    show(page, save(tmp_path / "<img src=x>.jsonl", results))
    assert page.inner_text(".answer .text") == page.inner_text(".question") == MARKUP
    assert page.inner_text("h1") == "<img src=x>.jsonl"
    assert page.locator("img, b").count() == 0
    assert fetched == [page.url]


def test_a_large_file_keeps_the_page_short_and_every_row_findable(page, tmp_path):
    rows = [
        row(f"r{n}", f"What is thing {n}?", n / 3000, usage={"cost": None}) for n in range(3000)
    ]
    show(page, save(tmp_path / "out.jsonl", rows), details=60)
    assert (listed(page)[0], len(listed(page))) == ("r2999", 50)
    assert page.inner_text("#usage dd") == "unknown"
    page.click("#more")
    assert (len(listed(page)), page.locator("details").count()) == (100, 60)
    page.fill("#search", "thing 1234?")
    assert listed(page) == ["r1234"]


def test_the_command_reports_a_growing_file_and_replaces_its_own_page(pas2, tmp_path):
    results = save(tmp_path / "out.jsonl", ROWS)
    assert pas2("report", results).returncode == 0
    results.write_bytes(results.read_bytes()[:-20])
    done = pas2("report", results, "--json")
    assert json.loads(done.stdout) == {
        "output": str(tmp_path / "out.html"),
        "rows": 3,
        "verdicts": {"consistent": 1, "hallucination": 2, "refused": 0, "inconclusive": 0},
    }
    assert "On line 4" in done.stderr


def test_the_command_overwrites_no_other_file_and_needs_results(pas2, tmp_path):
    results = save(tmp_path / "out.jsonl", ROWS)
    before = results.read_bytes()
    (questions := tmp_path / "in.csv").write_text("question\nWhy?\n")
    for done, advice in [
        (pas2("report", results, "-o", results), "is not a report"),
        (pas2("report", questions), "holds no results"),
    ]:
        assert (done.returncode, done.stderr.count("\n"), advice in done.stderr) == (2, 1, True)
    assert (results.read_bytes(), len([*tmp_path.iterdir()])) == (before, 2)
