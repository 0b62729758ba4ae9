"""The dashboard, the list and the review queue in Chromium, on a history that is seeded directly.

Each test that labels has a feature tag of its own, so the tests can share one history.
"""

import hashlib
import json
import re
import signal
import time

import pytest
from playwright.sync_api import expect

from pas2_core.history import EndedCheck, History
from pas2_core.models import CheckResult
from tests.support.serving import TOKEN, serve

expect.set_options(timeout=60_000)

MARKUP = '<img src="x" onerror="document.title = 1"> &#=?+%'
LISTED = ".listing .listed"
DAY = 86_400
TODAY = time.time() // DAY * DAY


def ended(query, verdict, days_ago, feature, model="mistral:small"):
    answer = "😀 It takes five days."
    evidence = {"source": "context", "index": 0, "text": "nine days", "start": 11, "end": 20}
    claim = {"text": answer[2:], "start": 2, "end": len(answer), "score": 0.9}
    result = CheckResult(
        verdict=verdict,
        original_query=query,
        original_response=answer,
        answers=[{"query": query, "text": answer, "model": model, "outcome": "ok"}],
        claims=[claim | {"status": "contradicted", "evidence": [evidence]}],
        error={"code": "timeout", "message": "Too slow."} if verdict == "inconclusive" else None,
        usage={"cost": 0.25},
        tags={"feature": feature},
    )
    return EndedCheck(
        id=hashlib.sha256(query.encode()).hexdigest()[:32],
        finished_at=TODAY - days_ago * DAY + 3600,
        result=result,
        request={"query": query, "response": answer, "context": "🙂 It takes nine days."},
    )


def several(count, verdict, days_ago, feature, **fields):
    names = (f"Is {feature} {verdict} {days_ago} number {n}?" for n in range(count))
    return [ended(name, verdict, days_ago, feature, **fields) for name in names]


CHECKS = [
    *several(56, "consistent", 3, "search"),
    *several(1, "hallucination", 3, "search"),
    *several(6, "hallucination", 2, "billing", model="openai:large"),
    *several(2, "consistent", 2, "billing", model="openai:large"),
    *several(2, "inconclusive", 2, "billing", model="openai:large"),
    ended(f"Zebra {MARKUP}", "hallucination", 1, MARKUP, model=MARKUP),
    *several(40, "consistent", 9, "billing"),
]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('history')}/history.db"
    history = History(url)
    history.add(CHECKS)
    history.close()
    return url


@pytest.fixture(scope="module")
def api(shared_fleet, database):
    return serve(shared_fleet, api_token=TOKEN, database_url=database)


@pytest.fixture
def visit(api, page):
    """Opens a fragment with the token, as someone who came by the link of `pas2 up`."""
    complaints = []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("request", lambda sent: api.url in sent.url or complaints.append(sent.url))
    page.goto(f"{api.url}/#token={TOKEN}")
    expect(page.locator(".totals")).to_be_visible()
    yield lambda fragment: page.goto(f"{api.url}/#{fragment}")
    assert not complaints


def cells(page, key):
    return page.get_by_role("row").filter(has_text=key).get_by_role("cell")


def test_the_figures_are_the_historys_and_the_token_leaves_the_address(visit, page):
    assert page.url.endswith("/#/dashboard")
    for _ in ("from the link", "after a reload"):
        expect(page.locator(".totals .figure > strong")).to_have_text(
            [re.compile(r"^12\.1%"), "68", "2", r"$17.00"]
        )
        expect(page.locator(".totals")).to_contain_text("6.3% to 22.1% · 8 of 66 judged")
        expect(cells(page, "billing")).to_have_text(
            ["billing", "10", "75.0%", "", "▲ 75.0", re.compile("6 of 8 judged"), "2", "$2.50"]
        )
        # Beside 12.1% in all, 6 of 8 is an alarm, and 1 of 57 is not.
        alarms = '.trend .bar[data-tone="hallucination"]'
        expect(cells(page, "billing").locator(alarms)).to_have_count(1)
        expect(cells(page, "search").locator(alarms)).to_have_count(0)
        expect(page.locator(".newest .question").first).to_contain_text("Zebra")
        expect(cells(page, "openai:large").nth(2)).to_have_text("75.0%")
        expect(page.locator(".rate .column")).to_have_count(7)
        page.reload()


def test_each_click_leads_to_the_checks_behind_it_and_back(visit, page):
    for figure, count in [
        (page.locator(".totals a").first, 8),
        (page.locator(".rate a.column").nth(1), 6),
        (page.locator(".chart", has_text="Failed").locator("a.column").nth(1), 2),
        (cells(page, "billing").nth(1).get_by_role("link"), 10),
        (cells(page, "search").nth(2).get_by_role("link"), 1),
        (cells(page, "openai:large").nth(6).get_by_role("link"), 2),
        (cells(page, "billing").locator(".trend a"), 6),
        (page.get_by_role("link", name="timeout"), 2),
    ]:
        figure.click()
        expect(page.locator(LISTED)).to_have_count(count)
        page.go_back()

    page.get_by_role("link", name="billing", exact=True).click()
    expect(page.locator(".totals .figure > strong").nth(1)).to_have_text("10")
    page.get_by_label("Period").select_option("30d")
    expect(page.locator(".totals .figure > strong").nth(1)).to_have_text("50")
    page.get_by_title("Remove this filter").click()
    expect(page.locator(".totals .figure > strong").nth(1)).to_have_text("108")


def test_a_single_day_is_charted_by_the_hour(visit, page):
    visit(f"/dashboard?since={TODAY - 2 * DAY:.0f}&until={TODAY - DAY:.0f}")
    expect(page.locator(".rate .column")).to_have_count(24)
    page.locator(".rate a.column").click()
    expect(page.locator(LISTED)).to_have_count(6)


def test_the_dashboard_refreshes_itself_and_outlasts_a_failed_refresh(api, page):
    page.clock.install()
    page.goto(f"{api.url}/#token={TOKEN}")
    expect(page.locator(".totals")).to_be_visible()
    page.context.set_offline(True)
    page.clock.fast_forward(31_000)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator(".totals")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_list_is_searched_and_paged_and_follows_back_and_reload(visit, page):
    rows = page.locator(LISTED)
    visit("/checks?tag=feature:search")
    expect(rows).to_have_count(50)
    rows.last.click()
    expect(page.locator("#verdict")).to_be_in_viewport()
    page.go_back()
    expect(rows.last).to_be_in_viewport()
    page.get_by_role("link", name="Older").click()
    expect(rows).to_have_count(7)
    page.reload()
    expect(rows).to_have_count(7)

    visit("/checks")
    page.get_by_role("searchbox").fill("billing")
    page.get_by_label("Verdict").select_option("hallucination")
    expect(rows).to_have_count(6)
    page.get_by_role("searchbox").fill("unheard")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No check matches")).to_be_visible()
    page.go_back()
    expect(rows).to_have_count(6)
    expect(page.get_by_role("searchbox")).to_have_value("billing")


def test_text_stays_text_from_the_dashboard_to_a_checks_own_page(visit, page):
    page.get_by_role("link", name=MARKUP).first.click()
    expect(page.locator(".totals .figure > strong").nth(1)).to_have_text("1")
    page.get_by_role("link", name="Checks", exact=True).click()
    expect(page.locator(".listing .listed .question")).to_have_text([f"Zebra {MARKUP}"])
    page.locator(LISTED).click()
    expect(page.locator("#asked")).to_have_text(f"Zebra {MARKUP}")
    expect(page.locator(".claim")).to_have_text("It takes five days.")
    expect(page.locator(".passage mark")).to_have_text("nine days")
    expect(page.locator("img")).to_have_count(0)


def test_review_works_by_keyboard_and_its_labels_are_exported(api, visit, page, fleet):
    visit("/review?range=7d&tag=feature:billing")
    asked, seen = page.locator("#asked"), []

    def press(key):
        seen.append(asked.inner_text())
        page.keyboard.press(key)
        expect(asked.filter(has_text=seen[-1])).to_have_count(0)

    page.keyboard.press("Control+c")
    expect(page.locator(".claim")).to_be_visible()
    page.keyboard.press("n")
    page.keyboard.type("check, which has keys\n")
    press("h")
    press("k")
    expect(page.get_by_role("button", name="Hallucinated")).to_have_attribute(
        "aria-pressed", "true"
    )
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("check, which has keys")
    page.keyboard.press("u")
    expect(page.get_by_text("Removed")).to_be_visible()

    # Of 6 flagged checks one is a false alarm, and of 2 passed ones one is a miss.
    visit("/checks")
    expect(asked).to_have_count(0)
    visit("/review?range=7d&tag=feature:billing")
    for _ in range(8):
        is_flagged, is_mistake = (word in asked.inner_text() for word in ("halluc", "number 0"))
        press("h" if is_flagged != is_mistake else "c")
    expect(page.get_by_text("That was the last one")).to_be_visible()
    expect(page.locator("#figures strong")).to_have_text(["16.7%", "50.0%", "83.3%"])

    with page.expect_download() as download:
        page.get_by_role("button", name="Export labels").click()
    download.value.save_as(fleet.folder / download.value.suggested_filename)
    done = fleet.run("eval", "labels.jsonl", "--judge", "facts", "--method", "grounding", "--json")
    assert done.returncode == 0, done.stderr
    rows = map(json.loads, (fleet.folder / "labels.jsonl").read_text().splitlines())
    assert sorted(row["hallucinated"] for row in rows) == [False] * 2 + [True] * 6


def test_a_label_on_a_checks_own_page_is_kept_out_of_the_figures(visit, page):
    visit(CHECKS[0].id)
    page.get_by_role("button", name="Hallucinated").click()
    expect(page.get_by_text("Saved")).to_be_visible()
    visit("/checks?label=hallucinated&tag=feature:search")
    expect(page.locator(LISTED)).to_contain_text(["Labelled hallucinated"])
    visit("/review?tag=feature:search")
    expect(page.locator("#figures")).to_contain_text("1 label given elsewhere")
    expect(page.locator("#figures strong")).to_have_text(["–"] * 3)


def test_every_view_fits_a_phone(visit, page):
    page.set_viewport_size({"width": 360, "height": 640})
    for fragment, first in [
        ("/dashboard?range=90d", ".totals"),
        ("/checks", LISTED),
        ("/review", ".choice"),
        (CHECKS[67].id, "#verdict"),
    ]:
        visit(fragment)
        expect(page.locator(first).first).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_an_address_that_makes_no_sense_says_why(visit, page):
    for fragment, reason in [
        ("/dashboard?range=ever", "24h, 7d"),
        ("/checks?since=yesterday", "Unix seconds"),
        ("/dashboard?since=9&until=1", "ends after it starts"),
    ]:
        visit(fragment)
        expect(page.get_by_role("alert")).to_contain_text(reason)


def test_pas2_up_alone_shows_a_check_and_takes_its_label(stack, page):
    options = ["--workers", 1, "--port", 0, "--flower-port", 0]
    up = stack.spawn("up", *options, redis_url=None, judge_model="facts").wait_for("PAS2 is up")
    page.goto(re.search(r"Dashboard +(\S+)", up.output)[1])
    page.get_by_role("link", name="Run one").click()
    page.get_by_label("Question").fill("When did they invent it?")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Hallucinated").click()
    expect(page.get_by_text("Saved")).to_be_visible()
    page.get_by_role("link", name="Dashboard").click()
    expect(page.locator(".totals")).to_contain_text("1 of 1 judged")
    expect(page.locator(".newest")).to_contain_text("Labelled hallucinated")
    up.signal(signal.SIGINT)
    up.wait()


def test_no_token_no_history_and_no_data_are_each_explained(api, fleet, page, tmp_path):
    page.goto(f"{api.url}/#/checks")
    expect(page.get_by_role("alert")).to_contain_text("needs its API token")
    page.get_by_label("API token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator(LISTED)).to_have_count(50)

    page.goto(f"{serve(fleet, api_token=TOKEN).url}/#token={TOKEN}")
    expect(page.get_by_text("This server keeps no history")).to_be_visible()

    empty = serve(fleet, dashboard_token=TOKEN, database_url=f"sqlite:///{tmp_path}/new.db")
    page.goto(f"{empty.url}/#/dashboard")
    expect(page.get_by_role("alert")).to_have_text("The history needs a token.")
    page.goto(f"{empty.url}/#token={TOKEN}")
    for view, words in [("Review", "Nothing to review"), ("Checks", "No checks yet")]:
        expect(page.get_by_role("alert")).to_be_hidden()
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.get_by_text(words)).to_be_visible()
