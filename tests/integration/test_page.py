"""The page at `/`, and `/docs`, in Chromium."""

import re
import signal

import pytest
from playwright.sync_api import expect

from tests.support.checks import holding
from tests.support.serving import TOKEN, serve, submit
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


def finished(api, fleet, query, **fields):
    """The id of a check that has ended. The provider then has no record of its calls."""
    path = submit(api, query, **fields)
    assert api.get(path, params={"wait": 60}).json()["result"]
    fleet.provider.calls.clear()
    return path.rpartition("/")[2]


def test_check_opens_a_link_that_waited_for_the_token(fleet, page):
    api = serve(fleet, api_token=TOKEN)
    link = f"{api.url}/#{finished(api, fleet, 'Who wrote Dune?')}"
    page.goto(link)
    expect(page.get_by_role("alert")).to_have_text("This server needs its API token.")
    page.get_by_label("API token").fill(TOKEN)
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#asked")).to_have_text("Who wrote Dune?")
    expect(page.get_by_label("API token")).to_be_hidden()
    assert (page.url, fleet.provider.calls) == (link, [])

    page.get_by_role("button", name="Forget the token").click()
    expect(page.get_by_role("alert")).to_have_text("This server needs its API token.")


def test_a_pasted_link_replaces_the_check_and_cancel_follows_it(api, fleet, page):
    ended = finished(api, fleet, "Has this ended?")
    hold = holding(fleet.provider, "judge")
    page.goto(api.url)
    ask(page, "Is this the first?")
    expect(page.locator("#answers li")).to_have_count(4)
    first, second = page.url.partition("#")[2], submit(api, "Is this the second?").split("/")[-1]

    page.goto(f"{api.url}/#{second}")
    expect(page.get_by_label("Question")).to_have_value("Is this the second?")
    expect(page.locator("#answers li").first).to_contain_text("Is this the second?")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("status")).to_have_text("Cancelled.")
    assert api.get(f"/v1/checks/{second}").json()["status"] == "cancelled"

    page.goto(f"{api.url}/#{ended}")
    hold.set()
    assert api.get(f"/v1/checks/{first}", params={"wait": 60}).json()["status"] == "succeeded"
    expect(page.locator("#asked")).to_have_text("Has this ended?")
    expect(page.get_by_label("Question")).to_have_value("Has this ended?")
    page.go_back()
    page.go_back()
    expect(page.locator("#asked")).to_have_text("Is this the first?")


def sent_by_check(page):
    with page.expect_request(lambda request: request.method == "POST") as sent:
        page.get_by_role("button", name="Check").click()
    expect(page).to_have_url(re.compile(sent.value.response().json()["id"]))
    return sent.value.post_data_json


def test_a_reload_restores_the_whole_request(api, fleet, page):
    request = {
        "response": "Five days.",
        "context": [{"id": "faq", "text": "Refunds take five days."}, "Returns are free."],
        "methods": ["consistency"],
        "n_paraphrases": 2,
        "system_prompt": "Be brief.",
        "tags": {"feature": "support"},
    }
    page.goto(f"{api.url}/#{finished(api, fleet, 'How long?', **request)}")
    page.reload()
    expect(page.get_by_label("Answer", exact=True)).to_have_value("Five days.")
    expect(page.get_by_label("Context")).to_have_value(re.compile("five days.\n\nReturns"))
    expect(page.get_by_label("Methods")).to_have_value("consistency")
    expect(page.get_by_label("Paraphrases")).to_have_value("2")
    assert sent_by_check(page) == {"query": "How long?", **request}


def test_a_closed_section_is_not_sent_and_says_so(api, fleet, page):
    page.goto(api.url)
    page.get_by_label("Question").fill("How long?")
    section = page.get_by_text("Check an answer that you already have")
    section.click()
    page.get_by_label("Answer", exact=True).fill("Five days.")
    section.click()
    expect(page.get_by_text("is not sent")).to_be_visible()
    assert sent_by_check(page) == {"query": "How long?", "n_paraphrases": 3}


def test_grounding_marks_each_claim_beside_its_evidence(stack, page):
    stack.worker(judge_model="facts")
    api = serve(stack)
    page.goto(api.url)
    page.get_by_text("Check an answer that you already have").click()
    claims = ["Refunds take five working days.", "You also get a $50 credit for your trouble."]
    page.get_by_label("Answer", exact=True).fill(f"# Refunds 😀😀\n\n{' '.join(claims)}")
    page.get_by_label("Context").fill("🙂 Returns are free. Refunds take five working days.")
    page.get_by_label("Methods").select_option("grounding")
    ask(page, "How long does a refund take?")

    expect(page.locator(".claim")).to_have_text(claims)
    supported, invented = page.locator(".claim-detail").all()
    expect(supported.locator("blockquote").first).to_contain_text(claims[0])
    expect(supported).to_have_attribute("data-tone", "supported")
    expect(invented).to_have_attribute("data-tone", re.compile("unsupported|contradicted"))
    page.locator(".claim").first.click()
    expect(supported).to_be_focused()
    page.locator(".claim").first.press("Tab")
    page.keyboard.press("Enter")
    expect(invented).to_be_focused()
    page.get_by_text("1 passage that the model was given").click()
    expect(page.locator(".passage mark").first).to_contain_text(claims[0])
    assert not stack.provider.calls

    arabic, hebrew = "تأسست الشركة في عام 1999.", "המשלוח עולה 20 שקלים."
    answer = (
        f"## 👩‍👩‍👧 Terms\n\n- **Refunds** take [5 days](x).\n- `<b>` costs 𝟿 points.\n\n{arabic}"
    )
    fields = {"context": [f"𠮷😀 {hebrew}", f"👩‍👩‍👧\r\n{arabic}"], "methods": ["grounding"]}
    check = finished(api, stack, "Terms?", response=f"{answer}\n\n{hebrew}", **fields)
    result = api.get(f"/v1/checks/{check}").json()["result"]
    page.goto(f"{api.url}/#{check}")
    expect(page.locator(".claim")).to_have_count(4)
    claims = [re.sub("[*`]", "", claim["text"]) for claim in result["claims"]]
    assert page.locator(".claim").all_text_contents() == claims
    expect(page.locator(".passage mark")).to_contain_text([hebrew, arabic])
    text, first, last = (
        page.locator(part).bounding_box()
        for part in (".claimed", ".claim >> nth=0", ".claim >> nth=3")
    )
    assert first["x"] < text["x"] + 50, "English starts at the left"
    assert last["x"] + last["width"] > text["x"] + text["width"] - 50, "Hebrew starts at the right"


def test_a_bad_link_a_paused_lane_and_a_stopped_redis_each_give_their_reason(stack, page):
    api = serve(stack)
    for fragment, reason in [
        ("0123abc", "cut short"),
        ("/nowhere", "nowhere"),
        ("0" * 32, "expired"),
    ]:
        page.goto(f"{api.url}/#{fragment}")
        expect(page.get_by_role("alert")).to_contain_text(reason)

    link = f"{api.url}/#{submit(api).split('/')[-1]}"
    page.goto(link)
    expect(page.get_by_role("status")).to_contain_text("No worker")
    stack.run("pause", "interactive")
    stack.worker()
    expect(page.get_by_role("status")).to_contain_text("pas2 resume interactive")
    stack.run("resume")
    expect(page.locator("#verdict")).to_have_text("Consistent")

    stack.redis.kill()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Redis.*Trying again"))
    stack.redis.start()
    expect(page.locator("#verdict")).to_have_text("Consistent")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_on_a_phone_the_result_is_in_sight(api, fleet, page):
    page.set_viewport_size({"width": 375, "height": 600})
    page.goto(api.url)
    page.get_by_text("Check an answer that you already have").click()
    page.get_by_label("Question").fill("Is it in sight? " + "Averylongword" * 20)
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_verdict_is_explained_an_error_is_said_once_and_answers_are_numbered(stack, page):
    stack.worker(judge_model="facts")
    api = serve(stack)
    others = ["It was in 1901."] * 7 + ["It was in 1950."]
    fields = {"response": others[0], "paraphrased_responses": others}
    page.goto(f"{api.url}/#{finished(api, stack, 'When was it?', **fields)}")
    expect(page.locator("#verdict")).to_have_text("Consistent")
    expect(page.locator("#despite")).to_contain_text("not flagged despite 1 conflicting answer")
    expect(page.locator("#answers li").last).to_contain_text(re.compile(r"Answer 8\s*Conflicts"))

    for fails, verdict in [
        (lambda text: True, "Inconclusive"),
        (re.compile(r"\([ab]\)").search, "Consistent"),
    ]:
        stack.provider.rule = lambda call, fails=fails: (
            error(400, "The provider's own words")
            if call.role == "target" and fails(call.text)
            else None
        )
        page.goto(f"{api.url}/#{finished(api, stack, 'Will it fail?')}")
        expect(page.locator("#verdict")).to_have_text(verdict)
        assert page.inner_text("body").count("The provider's own words") == 1
