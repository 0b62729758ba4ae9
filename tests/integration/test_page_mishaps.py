"""What goes wrong with two tabs, two reviewers, a reload or a slip of the hand, in Chromium."""

import json
import re
import sys
import time

import pytest
from playwright.sync_api import expect

from pas2.engine import Engine
from pas2_core.history import EndedCheck, History
from pas2_core.models import parse_request
from pas2_core.settings import Settings
from tests.support.serving import TOKEN, serve
from tests.support.simulator import Reply
from tests.support.stack import ROOT

expect.set_options(timeout=30_000)

PASSAGES = [
    {"id": "fees", "text": "Delivery costs $12."},
    {"id": "back", "text": "Returns take 30 days."},
]
MARKDOWN = (
    "## Terms\n\n1. 😀 **Returns** take 30 days.\n2. Delivery costs `$18`.\n\n"
    "| Kind | Cost |\n|---|---|\n| Delivery | $12 |\n\n![a](http://127.0.0.1:9/a.png) <b>Hi</b>"
)


def ended(number, answer, days_ago=0, **tags):
    fields = {"query": f"Question {number}?", "response": answer, "context": PASSAGES, "tags": tags}
    fields |= {"methods": ["grounding"], "repair": True, "judge_model": "facts"}
    result = Engine(Settings(_env_file=None)).check(parse_request(fields))
    result.screened = number == 100
    when = time.time() - 60 - days_ago * 86_400
    return EndedCheck(id=f"{number:032x}", finished_at=when, result=result, request=fields)


@pytest.fixture(scope="module")
def api(shared_fleet, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('history')}/history.db"
    right, wrong = "Delivery costs $12.", "Returns take 30 days. Delivery costs $18."
    checks = [ended(1, MARKDOWN, team="markdown")]
    checks += [ended(100 + n, right, team=f"big{n % 9}") for n in range(90)]
    checks += [
        ended(200 + n, wrong if n < 8 else right, 9 * (n >= 8), team="worse") for n in range(16)
    ]
    cancelled = {
        "status": "cancelled",
        "finished_at": time.time(),
        "request": {"query": "Dropped?"},
    }
    history = History(url)
    history.add([*checks, EndedCheck(id="c" * 32, **cancelled)])
    history.close()
    made = serve(shared_fleet, dashboard_token=TOKEN, database_url=url)
    made.headers["authorization"] = f"Bearer {TOKEN}"
    added = shared_fleet.run("projects", "add", "shop", "--json", database_url=url)
    made.shop_token = json.loads(added.stdout)["token"]
    return made


@pytest.fixture
def tab(api, browser):
    """Opens a tab of one browser, which is signed in."""
    with browser.new_context() as context:

        def open_tab(address):
            page = context.new_page()
            page.goto(f"{api.url}/#{address}")
            return page

        expect(open_tab(f"token={TOKEN}").locator("#whose")).to_have_text("Every project")
        yield open_tab


def test_a_check_is_sent_once_and_an_edit_keeps_its_passages(tab):
    page, sent = tab(f"{200:032x}"), []
    page.on("request", lambda r: r.method == "POST" and sent.append(r.post_data_json))
    box = page.get_by_label("Context that it was given")
    expect(box).to_have_value(re.compile("30 days"))
    box.fill(box.input_value().replace("$12", "$18"))
    page.reload()
    expect(box).to_have_value(re.compile(r"\$18"))
    page.get_by_role("button", name="Check again").dblclick(delay=60)
    expect(page.locator("#verdict")).to_have_text("Consistent")
    page.get_by_label("Question").fill("Held?")
    for _ in range(10):
        page.keyboard.down("Enter")
    expect(page.locator("#asked")).to_have_text("Held?")

    assert [body["query"] for body in sent] == ["Question 200?", "Held?"]
    assert sent[0]["context"] == [{"id": "fees", "text": "Delivery costs $18."}, PASSAGES[1]]


def test_reviewers_lose_no_label_note_or_draw_and_mark_claims_by_key(tab, api):
    first = tab("/review?tag=team:worse&range=7d")
    for number in range(200, 207):
        expect(first.locator("#asked")).to_have_text(f"Question {number}?")
        first.keyboard.press("j")
    expect(first.locator("#asked")).to_have_text("Question 207?")
    first.get_by_label("Note").fill("Half a thou")
    first.reload()
    expect(first.get_by_label("Note")).to_have_value("Half a thou")
    second = tab(first.url.partition("#")[2])
    expect(second.locator("#asked")).to_have_text("Question 207?")
    for key in "1r2w":
        first.keyboard.press(key)
    expect(first.get_by_text("Saved", exact=True)).to_be_visible()
    second.keyboard.press("c")
    expect(second.get_by_role("alert")).to_contain_text("Somebody else")

    row = api.get("/v1/labels?tag=team:worse").json()
    assert (row["hallucinated"], row["sampled"], row["note"]) == (True, True, "Half a thou")
    assert (row["spans"], row["right_spans"]) == ([[22, 41]], [[0, 21]])
    first.get_by_label("Period").focus()
    first.get_by_label("Period").select_option("30d")
    expect(first.locator("#asked")).not_to_have_text("Question 207?")
    shown = first.locator("#asked").inner_text()
    first.keyboard.press("j")
    expect(first.locator("#asked")).not_to_have_text(shown)


def test_each_tab_keeps_its_project_until_the_token_is_forgotten(tab, api):
    first, second = tab("/checks"), tab(f"token={api.shop_token}")
    expect(second.locator("#whose")).to_have_text("Project: shop")
    first.reload()
    expect(first.locator("#whose")).to_have_text("Every project")
    second.goto(f"{api.url}/#token=wrong")
    expect(second.get_by_role("alert")).to_contain_text("keeps the one that it had")
    third = tab("/checks")
    expect(third.locator("#whose")).to_have_text("Project: shop")
    third.get_by_role("button", name="Forget the token").click()
    for page in (second, third):
        expect(page.get_by_label("API token")).to_be_visible()
    first.get_by_role("link", name="Review").click()
    assert first.evaluate("localStorage.length") == 0
    first.get_by_role("link", name="API reference").click()
    expect(first.get_by_role("button", name="Authorize").first).to_be_visible()


def test_what_got_worse_comes_first_and_leads_to_its_checks(tab):
    page = tab("/dashboard")
    names = page.locator(".groups").first.locator(".key")
    expect(names.first).to_have_text("worse")
    page.get_by_role("button", name="team").click()
    expect(names.first).to_have_text("big0")
    expect(page.get_by_role("link", name="Settled for free")).to_contain_text("1 check")
    page.get_by_role("link", name="Wrong figure", exact=True).click()
    expect(page.locator("#total")).to_have_text("9 checks")
    page.get_by_label("Tag").select_option("team:worse")
    expect(page.locator("#total")).to_have_text("8 checks")
    page.locator(".listed").first.click()
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_label("Period")).to_have_value("7d")

    page = tab("/checks")
    expect(page.locator(".listed").first).to_contain_text("Dropped?")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator(".badge").nth(1).bounding_box()["height"] < 30
    page.get_by_label("Fault").select_option("invented")
    expect(page.locator(".empty")).to_contain_text("remove a filter")
    page.get_by_role("link", name="Dashboard").click()
    expect(page.get_by_label("Period")).to_have_value("all")
    expect(page.locator(".totals")).to_contain_text("108")
    tab("d" * 32).get_by_role("link", name="See the other checks").click()


def test_markdown_is_drawn_with_its_claims_and_no_html(tab):
    page = tab(f"{1:032x}")
    text = page.locator(".claimed .text")
    expect(text.locator("li .claim")).to_have_text(
        ["😀 Returns take 30 days.", "Delivery costs $18."]
    )
    expect(text.locator("strong, code, h4, td")).to_have_text(
        ["Terms", "Returns", "$18", "Delivery", "$12"]
    )
    expect(text).to_contain_text("<b>Hi</b>")
    expect(page.locator("img, b")).to_have_count(0)
    expect(page.locator(".fault").first).to_contain_text("passage 1 (fees) says $12")
    expect(page.locator("figcaption").first).to_have_text("Passage 2 · back")
    expect(page.locator(".repair li")).to_have_text(["😀 Returns take 30 days."])


def test_the_rag_example_streams_a_repaired_answer(fleet, page):
    command = [sys.executable, str(ROOT / "examples" / "rag_service.py")]
    service = fleet.spawn(
        "--port", 0, "--model", "openai:shop", "--judge", "facts", command=command
    )
    answer = "Delivery costs $6. Wrapping costs $77. It takes 2 to 4 days."
    fleet.provider.rule = lambda call: Reply(content=answer)
    page.goto(service.wait_for("/ask").output.split()[-1].removesuffix("ask"))
    page.get_by_role("button", name="Ask").click()

    expect(page.locator("#answer")).to_have_text("Delivery costs $6. It takes 2 to 4 days.")
    expect(page.locator("#left-out")).to_contain_text("$77")
