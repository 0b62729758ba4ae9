"""The HTTP API on a real server, Redis and worker."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

import pas2
from tests.support.checks import holding, questions
from tests.support.serving import events_in, held, problem, serve, submit
from tests.support.simulator import Reply, answer_to, error
from tests.support.stack import wait_until

QUESTION = "What is the capital of Australia?"
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def server(shared_fleet):
    return serve(shared_fleet, stream_keepalive=0.05, log_format="json")


@pytest.fixture
def api(server, fleet):
    yield server
    assert '"ERROR"' not in server.process.output


def test_a_check_runs_from_post_to_result(api):
    metadata = {"user": 7, "big": 10**30, "text": "é\u2028😀\0"}
    accepted = api.post("/v1/checks", json={"query": QUESTION, "metadata": metadata})
    job_id = accepted.json()["id"]
    check = api.get(f"/v1/checks/{job_id}?wait=60").json()

    assert (accepted.status_code, accepted.json()) == (202, {"id": job_id, "status": "queued"})
    assert re.fullmatch("[0-9a-f]{32}", job_id)
    assert (set(check), check["status"]) == ({"id", "status", "result"}, "succeeded")
    assert (check["result"]["verdict"], check["result"]["metadata"]) == ("consistent", metadata)
    assert api.get("/healthz").json() == {"status": "ok", "version": pas2.__version__, "workers": 1}


def test_logs_are_json_with_the_job_id_and_no_text(api):
    job_id = submit(api, "Who is Zebediah?\nERROR forged").split("/")[-1]
    api.get(f"/v1/checks/{job_id}?wait=60")
    api.get("/v1/checks/Zebediah%0A")

    lines = [json.loads(line) for line in api.process.output.splitlines()]
    assert job_id in [line.get("job_id") for line in lines]
    assert "Zebediah" not in api.process.output


def test_a_callers_own_answer_is_checked_in_its_surroundings(api, fleet):
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    path = submit(
        api,
        lane="bulk",
        response="Sydney.",
        response_model="another",
        system_prompt="Be brief.",
        context=["P1"],
        history=history,
        verifier_models=["mistral:other"],
    )
    result = api.get(path, params={"wait": 60}).json()["result"]

    assert (result["verdict"], result["original_response"]) == ("hallucination", "Sydney.")
    assert "best_response" in result
    assert [warning["code"] for warning in result["warnings"]] == ["different_model"]
    assert [answer["model"] for answer in result["answers"]].count("other") == 4
    for call in fleet.provider.seen("target"):
        assert call.body["messages"][:3] == [{"role": "system", "content": "Be brief."}, *history]
        assert "P1" in call.body["messages"][3]["content"]
    assert fleet.client().inspector.summaries([result["job_id"]])[0].lane == "bulk"


def test_a_failed_check_has_its_result(api, fleet):
    fleet.provider.rule = lambda call: error(400) if call.role == "judge" else None
    check = api.get(submit(api), params={"wait": 60}).json()

    assert (check["status"], check["result"]["verdict"]) == ("failed", "inconclusive")


def test_an_idempotency_key_gives_one_check(api):
    def post(query):
        return api.post("/v1/checks", json={"query": query}, headers={"Idempotency-Key": "k"})

    job_id = post(QUESTION).json()["id"]
    api.get(f"/v1/checks/{job_id}?wait=60")

    assert post(QUESTION).json() == {"id": job_id, "status": "succeeded"}
    assert problem(post("Another?"), 409)["code"] == "idempotency_conflict"


def test_cancel_ends_waits_and_delete_erases(api, fleet):
    hold = holding(fleet.provider, "paraphrase")
    path = submit(api, "Who is Melchior?")
    wait_until(lambda: fleet.provider.calls)
    assert api.get(path, params={"wait": 0.05}).json()["status"] == "running"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.get, path, params={"wait": 1e9})
        streaming = pool.submit(api.get, f"{path}/events")
        wait_until(lambda: held(api) == 2)
        assert api.post(f"{path}/cancel").json()["status"] == "cancelled"
    hold.set()

    assert list(waiting.result().json().values())[1:] == ["cancelled", None]
    assert list(events_in(streaming.result().iter_lines()))[-1]["stage"] == "cancelled"
    assert api.delete(path).status_code == 204
    assert problem(api.delete(path), 404)["code"] == "not_found"
    assert "Melchior" not in fleet.redis.dump()


def test_cancelling_an_ended_check_keeps_its_result(api):
    path = submit(api)
    api.get(path, params={"wait": 60})

    assert api.post(f"{path}/cancel").json()["status"] == "succeeded"
    assert api.get(path).json()["result"]["verdict"] == "consistent"


def test_events_come_live_with_keep_alives_between(api, fleet):
    hold = holding(fleet.provider, "judge")
    with api.stream("GET", f"{submit(api)}/events") as stream:
        lines = stream.iter_lines()
        early = next(event for event in events_in(lines) if event["stage"] == "judging")
        assert ": keep-alive" in lines
        hold.set()
        [last] = events_in(lines)

    assert stream.headers["content-type"].startswith("text/event-stream")
    assert (last["stage"], last["percent"], last["id"]) == ("complete", 100, early["id"] + 1)


def test_events_are_replayed_after_the_last_event_id(api, fleet):
    text = "A\n\nid: 99\r\ndata: {}\u2028data: {}\x85data: {}\n\n😀."
    fleet.provider.rule = lambda call: Reply(content=text) if call.role == "target" else None
    path = submit(api)
    api.get(path, params={"wait": 60})

    def replay(last):
        return api.get(f"{path}/events", headers={"Last-Event-ID": last})

    whole = list(events_in(api.get(f"{path}/events").text.splitlines()))
    assert [event["id"] for event in whole] == list(range(1, 12))
    assert whole[4]["answer"]["text"] == text
    assert re.findall(r"^id: (.*)", replay("9").text, re.MULTILINE) == ["10", "11"]
    assert replay("11").status_code == replay("99").status_code == 204
    for odd in (b"", b"-1", b"1.5", b"abc", b"\xb2", b"9" * 5000):
        assert list(events_in(replay(odd).iter_lines())) == whole


def test_a_batch_is_counted_paged_and_erased(api, fleet):
    asked = [*questions(4), {"query": "When did they invent Balthazar?", "metadata": {"row": 5}}]
    key = {"Idempotency-Key": "batch"}
    accepted = api.post("/v1/batches", json={"checks": asked}, headers=key)
    path = accepted.headers["location"]
    counts = api.get(path, params={"wait": 60}).json()
    first = api.get(f"{path}/results", params={"limit": 3}).json()
    second = api.get(f"{path}/results", params={"offset": first["next_offset"]}).json()
    checks = first["checks"] + second["checks"]

    assert (accepted.status_code, accepted.json()["total"]) == (202, 5)
    assert (counts["done"], counts["consistent"], counts["hallucination"]) == (True, 4, 1)
    assert ([check["index"] for check in checks], second["next_offset"]) == ([0, 1, 2, 3, 4], None)
    answers = [check["result"]["original_response"] for check in checks[:4]]
    assert answers == [answer_to(question) for question in questions(4)]
    assert api.get(f"/v1/checks/{checks[4]['id']}").json()["result"]["metadata"] == {"row": 5}
    assert api.get(f"{path}/results?offset={10**30}").json() == {"checks": [], "next_offset": None}
    assert api.post("/v1/batches", json={"checks": asked}, headers=key).json() == counts
    problem(api.post("/v1/batches", json={"checks": asked[1:]}, headers=key), 409)

    assert api.delete(path).status_code == 204
    problem(api.get(path), 404)
    assert "Balthazar" not in fleet.redis.dump()


def test_a_batch_is_cancelled(api, fleet):
    hold = holding(fleet.provider, "paraphrase")
    path = api.post("/v1/batches", json={"checks": questions(5)}).headers["location"]
    assert api.get(path, params={"wait": 0.05}).json()["pending"] == 5
    counts = api.post(f"{path}/cancel").json()
    hold.set()

    assert (counts["cancelled"], counts["done"]) == (5, True)
    assert {c["status"] for c in api.get(f"{path}/results").json()["checks"]} == {"cancelled"}


def nested(depth):
    return '{"query": "q", "metadata": {"a": %s}}' % ("[" * depth + "]" * depth)


BAD_CHECKS = [
    ("{}", "query"),
    ('{"query": " "}', "query"),
    ('{"query": 5}', "query"),
    (json.dumps({"query": "x" * 8001}), "query"),
    (r'{"query": "\ud800"}', "query"),
    (r'{"query": "q", "context": ["\udfff"]}', "context"),
    (r'{"query": "q", "metadata": {"\ud800": 1}}', "metadata"),
    (r'{"query": "q", "metadata": {"a": "\ud800"}}', "metadata"),
    (r'{"query": "q", "history": [{"role": "user", "content": "\ud800"}]}', "history"),
    (r'{"query": "q", "\ud800": 1}', "body"),
    ('{"query": "q", "metadata": {"a": NaN}}', "metadata"),
    ('{"query": "q", "metadata": {"a": 1e999}}', "metadata"),
    ('{"query": "q", "n_paraphrases": NaN}', "n_paraphrases"),
    ('{"query": "q", "n_paraphrases": 21}', "n_paraphrases"),
    ('{"query": "q", "n_paraphrases": ' + "9" * 5000 + "}", "body"),
    ('{"query": "q", "lane": "fast"}', "lane"),
    ('{"query": "q", "context": 5}', "context"),
    ('{"query": "q", "history": [{"role": "god", "content": ""}]}', "history.0.role"),
    ('{"query": "q", "target_model": "local:/some/folder"}', "target_model"),
    ('{"query": "q", "target_model": "facts"}', "target_model"),
    ('{"query": "q", "judge_model": "nli:some/model"}', "judge_model"),
    ('{"query": "q", "verifier_models": ["openai:costly"]}', "verifier_models"),
    ('{"query": "q", "callback_url": "http://127.0.0.1:9/"}', "callback_url"),
    ('{"query": "q", "api_key": "k"}', "api_key"),
    (nested(40), "metadata"),
    (nested(400), "metadata"),
    (nested(100_000), "body"),
    ('{"query": ', "body"),
    ("[]", "body"),
    ("", "body"),
    (b'{"query": "\xff"}', "body"),
]


@pytest.mark.parametrize(("body", "field"), BAD_CHECKS, ids=lambda value: ascii(value[:50]))
def test_a_bad_check_names_its_field(api, body, field):
    refusal = problem(api.post("/v1/checks", content=body, headers=JSON), 422)

    assert refusal["field"] == field
    assert field in refusal["message"]
    assert len(refusal["message"]) < 500


@pytest.mark.parametrize(
    ("checks", "field"),
    [
        ([], "checks"),
        (["q"] * 10_001, "checks"),
        (["q", " "], "checks.1.query"),
        (["q", {"query": "q", "lane": "bulk"}], "checks.1.lane"),
        (["q", {"query": "q", "judge_model": "local:/some/folder"}], "checks.1.judge_model"),
    ],
)
def test_one_bad_check_refuses_its_batch(api, fleet, checks, field):
    before = set(fleet.redis.client.keys("pas2:job:*"))

    assert problem(api.post("/v1/batches", json={"checks": checks}), 422)["field"] == field
    assert set(fleet.redis.client.keys("pas2:job:*")) == before


def test_other_mistakes_have_the_same_shape(api):
    unknown = "0" * 32
    for path in (f"checks/{unknown}", f"checks/{unknown}/events", "checks/*", "batches/x", "x"):
        problem(api.get(f"/v1/{path}"), 404)
    for path in (f"checks/{unknown}/cancel", f"batches/{unknown}/cancel"):
        problem(api.post(f"/v1/{path}"), 404)
    problem(api.get("/static/..%2Fapp.py"), 404)
    problem(api.get("/static/%00"), 404)
    problem(api.put("/v1/checks"), 405)
    for wait in ("-1", "nan", "soon"):
        assert problem(api.get(f"/v1/checks/{unknown}?wait={wait}"), 422)["field"] == "wait"
    as_form = api.post("/v1/checks", data={"query": QUESTION})
    assert "application/json" in problem(as_form, 422)["message"]


@pytest.mark.parametrize(("path", "size"), [("checks", 1_000_001), ("batches", 32_000_001)])
def test_an_oversized_body_is_refused_before_it_is_sent(api, path, size):
    with socket.create_connection(("127.0.0.1", api.port), timeout=60) as connection:
        head = f"POST /v1/{path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n"
        connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())

        assert connection.recv(12) == b"HTTP/1.1 413"


def test_an_oversized_body_is_refused_however_it_comes(api):
    for body in (b" " * 3_000_000, (b" " * 100_000 for _ in range(30))):
        assert (
            problem(api.post("/v1/checks", content=body, headers=JSON), 413)["code"] == "too_large"
        )
