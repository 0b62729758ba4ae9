"""The page at `/`, and `/docs`, in Chromium."""

import signal

import pytest
from playwright.sync_api import expect

from tests.support.checks import holding
from tests.support.serving import TOKEN, serve
from tests.support.simulator import Reply, error

expect.set_options(timeout=60_000)

MARKUP = '<img src="x" onerror="document.title = 1">'


@pytest.fixture(scope="module")
def api(shared_fleet):
    return serve(shared_fleet)


def ask(page, question):
    page.get_by_label("Question").fill(question)
    page.get_by_label("Question").press("Enter")


def test_stages_and_answers_arrive_and_conflicts_are_marked(api, fleet, page):
    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    hold = holding(fleet.provider, "judge")
    held = fleet.provider.rule

    def rule(call):
        year = 1902 if "(b)" in call.text else 1901
        return Reply(content=f"😀😀 {MARKUP} in {year}") if call.role == "target" else held(call)

    fleet.provider.rule = rule
    page.goto(api.url)
    ask(page, f"When was it? {MARKUP}")

    expect(page.locator("#stages .reached")).to_have_count(4)
    expect(page.locator("#answers li")).to_have_count(4)
    expect(page.locator("#result")).to_be_hidden()
    expect(page.get_by_label("API token")).to_be_hidden()
    hold.set()
    for _ in ("live", "after a reload"):
        expect(page.locator("#verdict")).to_have_text("Likely hallucination")
        expect(page.locator("mark")).to_have_text(["1901", "1902"])
        expect(page.locator(".stance")).to_have_text(["Original", "Agrees", "Conflicts", "Agrees"])
        expect(page.locator(".text").first).to_have_text(f"😀😀 {MARKUP} in 1901")
        expect(page.locator("img")).to_have_count(0)
        page.reload()

    page.get_by_role("link", name="API reference").click()
    expect(page.get_by_text("/v1/checks/{id}/events")).to_be_visible()
    assert all(url.startswith(api.url) for url in requested)
    assert not complaints


def test_a_refusal_a_cancel_and_a_failure_are_shown(api, fleet, page):
    page.goto(api.url)
    ask(page, "   ")
    expect(page.get_by_role("alert")).to_contain_text("query: is empty")

    hold = holding(fleet.provider, "paraphrase")
    ask(page, "Will this be cancelled?")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("status")).to_have_text("Cancelled.")
    hold.set()

    fleet.provider.rule = lambda call: error(400, MARKUP) if call.role == "judge" else None
    page.get_by_text("Check an answer that you already have").click()
    page.get_by_label("Answer", exact=True).fill("Sydney.")
    ask(page, "Will this fail?")
    expect(page.locator("#verdict")).to_have_text("Inconclusive")
    expect(page.locator("#reasoning")).to_contain_text(MARKUP)
    expect(page.locator("#answers li").first).to_contain_text("Sydney.")


def test_it_asks_for_the_token_and_outlives_its_server(fleet, page):
    api, hold = serve(fleet, api_token=TOKEN), holding(fleet.provider, "judge")
    page.goto(api.url)
    page.get_by_label("API token").fill("wrong")
    ask(page, "What is the capital of Australia?")
    expect(page.get_by_role("alert")).to_have_text("That token is wrong.")

    page.get_by_label("API token").fill(TOKEN)
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#answers li")).to_have_count(4)
    api.process.signal(signal.SIGKILL)
    expect(page.get_by_role("status")).to_contain_text("Trying again")
    hold.set()
    serve(fleet, port=api.port, api_token=TOKEN)

    expect(page.locator("#verdict")).to_have_text("Consistent")
    page.reload()
    expect(page.locator("#verdict")).to_have_text("Consistent")
    assert TOKEN not in page.url
