"""Projects and the history over HTTP, with a real server, worker, Redis and database."""

import asyncio
import json
import secrets

import pytest

import pas2
from pas2_core.history import History
from tests.support.checks import holding, questions
from tests.support.history import ended
from tests.support.serving import TOKEN, events_in, http_client, problem, serve, submit
from tests.support.stack import wait_until

QUESTION = "What is the capital of Australia?"
TRACEPARENT = f"00-{'1a' * 16}-{'2b' * 8}-01"
LITELLM = "/beta/litellm_basic_guardrail_api"


@pytest.fixture(scope="module")
def site(shared_fleet):
    stack = shared_fleet
    stack.processes[0].kill()  # This fleet needs a worker that keeps a history.
    stack.configure(database_url=f"sqlite:///{stack.folder}/history.db")
    stack.history = History(stack.env["PAS2_DATABASE_URL"])
    stack.worker(
        allowed_models="mistral:other,mistral:unpriced", prices='{"mistral:other": [1000, 1000]}'
    )
    stack.operator = serve(stack, api_token=TOKEN)
    yield stack
    stack.history.close()


@pytest.fixture
def project(site):
    """Makes a project, and returns an HTTP client with its token and `name`."""

    def make(port=site.operator.port, **limits):
        name = f"team-{secrets.token_hex(4)}"
        token = site.history.projects.add(name, **limits)
        api = http_client(port, {"authorization": f"Bearer {token}"})
        api.name, api.token = name, token
        return api

    site.provider.reset()
    yield make
    assert "ERROR" not in site.operator.process.output


def archived(site, api, **fields):
    """The path of a new check that has ended and is in the history."""
    path = submit(api, **fields)
    wait_until(lambda: site.history.get(path[-32:]))
    return path


def let_go(site, path):
    site.client().store.free([path[-32:]])
    assert not site.redis.client.exists(f"pas2:job:{path[-32:]}")


def listed(api, **params):
    return [check["id"] for check in api.get("/v1/checks", params=params).json()["checks"]]


def test_another_projects_id_is_answered_as_one_that_never_was(site, project):
    own, other = project(), project()
    in_redis, in_history = archived(site, own), archived(site, own)
    let_go(site, in_history)
    hold = holding(site.provider, "paraphrase")
    live = submit(own)
    batch = own.post("/v1/batches", json={"checks": questions(2)}).headers["location"]
    paths = other.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if "{id}" in path for method in paths[path]]

    assert len(routes) == 11
    for method, route in routes:
        for path in [batch] if "batches" in route else [in_redis, in_history, live]:
            answers = [
                other.request(method, route.format(id=name), json={"hallucinated": True})
                for name in (path[-32:], "0" * 32)
            ]
            problem(answers[0], 404)
            assert answers[0].text.replace(path[-32:], "0" * 32) == answers[1].text
    hold.set()

    for path in (in_redis, in_history, live):
        assert own.get(path, params={"wait": 60}).json()["status"] == "succeeded"
        assert site.operator.get(f"{path}/details").json()["project"] == own.name
    assert own.get(batch, params={"wait": 60}).json()["succeeded"] == 2
    assert listed(other) == listed(other, project=own.name) == []
    assert other.get("/v1/stats", params={"project": own.name}).json()["total"]["checks"] == 0
    wait_until(lambda: len(listed(own)) == len(listed(site.operator, project=own.name)) == 5)


def test_each_project_has_its_own_idempotency_keys(site, project):
    def post(api, path, body):
        return api.post(path, json=body, headers={"Idempotency-Key": "k"}).json()["id"]

    first, second = project(), project()
    for path, body in (("/v1/checks", {"query": QUESTION}), ("/v1/batches", {"checks": ["a"]})):
        ids = [post(api, path, body) for api in (first, second, site.operator, first)]
        assert (len(set(ids)), ids[0]) == (3, ids[3])

    client = pas2.Client(site.redis.url, settings=site.settings(), project=first.name)
    job = client.submit(QUESTION, idempotency_key="k")
    assert job.id == post(first, "/v1/checks", {"query": QUESTION})
    assert site.client().job(job.id).result(60).verdict == "consistent"


def test_a_rotated_token_stops_at_once(site, project):
    api = project()
    path = submit(api)
    fresh = site.history.projects.rotate(api.name)

    problem(api.get(path), 401)
    assert api.get(path, headers={"authorization": f"Bearer {fresh}"}).status_code == 200


def test_a_projects_backlog_is_limited_in_both_lanes_together(site, project):
    api, other, fleet = project(max_backlog=3), project(), site.client().fleet
    for lane in ("interactive", "bulk"):
        fleet.pause(f"lane:{lane}", "operator", "Paused for a test.")
    wait_until(lambda: "paused" in (other.get(f"{submit(other)}/details").json()["waiting"] or ""))
    problem(api.post("/v1/batches", json={"checks": questions(4)}), 429)
    batch = api.post("/v1/batches", json={"checks": questions(2)}).headers["location"]
    submit(api)

    assert api.name in problem(api.post("/v1/checks", json={"query": "q"}), 429)["message"]
    guarded = api.post("/v1/guard", json={"query": "q", "response": "r"}).json()
    assert guarded["reason"] == "unavailable"
    submit(other)
    api.post(f"{batch}/cancel")
    submit(api)
    for lane in ("interactive", "bulk"):
        fleet.resume(f"lane:{lane}")


def test_a_spent_budget_refuses_new_checks_and_not_repeated_ones(site, project):
    api, key = project(daily_budget=0.001), {"Idempotency-Key": "k"}
    body = {"query": QUESTION, "target_model": "mistral:other"}
    path = api.post("/v1/checks", json=body, headers=key).headers["location"]
    assert api.get(path, params={"wait": 60}).json()["result"]["usage"]["cost"] > 0.001

    assert problem(api.post("/v1/checks", json=body), 429)["code"] == "budget_spent"
    assert problem(api.post("/v1/batches", json={"checks": ["q"]}), 429)["code"] == "budget_spent"
    assert api.post("/v1/checks", json=body, headers=key).headers["location"] == path
    submit(project())


def test_a_projects_list_of_models_covers_the_workers_defaults(project):
    api = project(models=["mistral:other"])
    own = {"target_model": "mistral:other", "paraphrase_model": "mistral:other"}
    for fields, field in (
        ({}, "paraphrase_model"),
        ({"paraphrase_model": "mistral:other"}, "target_model"),
        (own, "judge_model"),
        ({**own, "verifier_models": ["mistral:mistral-large-latest"]}, "verifier_models"),
    ):
        body = {"query": "q", **fields}
        assert problem(api.post("/v1/checks", json=body), 422)["field"] == field
        assert problem(api.post("/v1/guard", json=body | {"response": "r"}), 422)["field"] == field
        refusal = problem(api.post("/v1/batches", json={"checks": [body]}), 422)
        assert refusal["field"] == f"checks.0.{field}"

    submit(api, **own, judge_model="facts")
    submit(api, response="r", context="c", methods=["grounding"], judge_model="facts")


def test_a_gateways_question_belongs_to_the_token_that_sent_it(site, project):
    def call(api, kind, text):
        options = {"timeout": 60, "on_failure": "block"}
        body = {"input_type": kind, "litellm_call_id": "same", "texts": [text]}
        gateway = http_client(site.operator.port, {"x-api-key": api.token})
        reply = gateway.post(LITELLM, json=body | {"additional_provider_specific_params": options})
        return reply.json().get("blocked_reason")

    own, other = project(), project()
    call(own, "request", QUESTION)
    assert "(inconclusive)" in call(other, "response", "It is 1.")
    call(other, "request", "Another question?")

    job_id = call(own, "response", "It is 1.")[-33:-1]
    assert own.get(f"/v1/checks/{job_id}").json()["result"]["original_query"] == QUESTION


def test_a_check_outlives_redis_until_it_is_deleted_from_both(site, project):
    api = project()
    fields = {"query": "Who is Caspar?", "context": [{"id": "p", "text": "Caspar is a king."}]}
    kept, gone = archived(site, api, **fields), archived(site, api, **fields)
    before = api.get(gone).json(), api.get(f"{gone}/details").json()
    let_go(site, gone)

    assert (api.get(gone, params={"wait": 60}).json(), api.get(f"{gone}/details").json()) == before
    assert before[1] == {"project": api.name, "request": fields, "label": None, "waiting": None}
    assert api.post(f"{gone}/cancel").json()["status"] == "succeeded"
    [last] = events_in(api.get(f"{gone}/events").iter_lines())
    assert last["stage"] == "complete"
    assert api.get(f"{gone}/events", headers={"Last-Event-ID": "1"}).status_code == 204
    for path in (kept, gone):
        assert api.delete(path).status_code == 204
        assert site.history.get(path[-32:]) is None
        problem(api.get(path), 404)
        problem(api.delete(path), 404)


def test_a_batchs_page_and_delete_reach_the_history(site, project):
    api = project()
    path = api.post("/v1/batches", json={"checks": questions(3)}).headers["location"]
    wait_until(lambda: len(listed(api, batch=path[-32:])) == 3)
    page = api.get(f"{path}/results").json()
    let_go(site, page["checks"][1]["id"])
    assert api.get(f"{path}/results").json() == page
    problem(api.delete(f"/v1/checks/{path[-32:]}"), 404)
    assert site.run("jobs", "delete", path[-32:]).returncode == 2
    assert len(listed(api)) == 3

    site.redis.client.delete(f"pas2:batch:{path[-32:]}")
    problem(project().delete(path), 404)
    assert api.delete(path).status_code == 204
    assert listed(api) == []


def test_lists_and_statistics_take_the_same_filters(site, project):
    api, day = project(), 1_700_000_000 // 86400 * 86400
    checks = [
        ended("hallucination", at=day + 10, tags={"page": "a:b"}, project=api.name),
        ended(at=day + 20, tags={"page": "a:b"}, query="Is it a zebra?", project=api.name),
        ended("inconclusive", at=day + 86400, tags={"page": "c"}, project=api.name),
    ]
    site.history.add(checks)
    flagged, zebra, failed = (check.id for check in checks)

    first = api.get("/v1/checks", params={"limit": 2}).json()
    assert [check["id"] for check in first["checks"]] == [failed, zebra]
    assert listed(api, cursor=first["next_cursor"]) == [flagged]
    assert listed(api, tag="page:a:b", verdict="hallucination") == [flagged]
    assert listed(api, q="zebra") == [zebra]
    for since in (day + 86400, "2023-11-15", "2023-11-15T00:00:00Z", "2023-11-15T02:00:00 02:00"):
        assert (listed(api, since=since), listed(api, until=since)) == ([failed], [zebra, flagged])
    stats = api.get("/v1/stats", params={"by": "tag:page"}).json()
    assert [(g["key"], g["checks"], g["rate"]) for g in stats["groups"]] == [
        ("a:b", 2, 0.5),
        ("c", 1, None),
    ]
    assert stats["total"]["cost"] == pytest.approx(0.03)
    assert api.get("/v1/tags").json()["tags"] == ["page"]
    for name, value in (("tag", "page"), ("since", "Tuesday"), ("since", "nan"), ("cursor", "x")):
        assert problem(api.get("/v1/checks", params={name: value}), 422)["field"] == name
    assert problem(api.get("/v1/stats", params={"by": "colour"}), 422)["field"] == "by"


def test_a_label_is_given_exported_and_taken_back(site, project):
    api, hold = project(), holding(site.provider, "judge")
    path, label = submit(api), {"hallucinated": True, "note": "<b>No</b>", "sampled": True}
    assert problem(api.put(f"{path}/label", json=label), 409)["code"] == "not_ended"
    hold.set()
    api.get(path, params={"wait": 60})
    wait_until(lambda: api.get("/v1/review").json()["checks"])

    assert api.put(f"{path}/label", json=label).json().items() > label.items()
    assert api.get(f"{path}/details").json()["label"].items() > label.items()
    review = api.get("/v1/review").json()
    assert (review["checks"], review["figures"]["passed"]["wrong"]) == ([], 1)
    [row] = map(json.loads, api.get("/v1/labels").iter_lines())
    assert (row["query"], row["hallucinated"]) == (QUESTION, True)
    assert project().get("/v1/labels").text == ""
    refusal = problem(api.put(f"{path}/label", json={"hallucinated": "maybe"}), 422)
    assert refusal["field"] == "hallucinated"
    problem(api.put(f"{path}/label", json={**label, "note": "x" * 200_000}), 413)
    assert api.delete(f"{path}/label").status_code == 204
    assert api.get("/v1/checks").json()["checks"][0]["label"] is None


def test_with_no_token_a_caller_has_the_first_releases_routes_for_default_alone(site, project):
    anybody = serve(site, dashboard_token="the-dashboards")
    dashboard = http_client(anybody.port, {"authorization": "Bearer the-dashboards"})
    team = project(anybody.port)
    own, foreign = archived(site, anybody), archived(site, team)
    let_go(site, own)

    assert anybody.get(own).status_code == dashboard.get(foreign).status_code == 200
    problem(anybody.get(foreign), 404)
    problem(team.get(own), 404)
    for route in ("checks", "stats", "tags", "review", "labels"):
        assert problem(anybody.get(f"/v1/{route}"), 401)["code"] == "token_needed"
        assert dashboard.get(f"/v1/{route}").status_code == 200
    problem(anybody.put(f"{own}/label", json={"hallucinated": True}), 401)
    for wrong in ("mistyped", team.token[:-1]):
        problem(anybody.get(own, headers={"authorization": f"Bearer {wrong}"}), 401)
    assert anybody.get("/v1/me").json()["can_list"] is False
    assert team.get("/v1/me").json()["projects"] == [team.name]
    assert team.name in dashboard.get("/v1/me").json()["projects"]


def test_checks_go_on_while_the_database_is_away(site):
    api = serve(site, api_token=TOKEN, database_url=f"postgresql:///x?host={site.folder}/none")
    path = submit(api)

    assert api.get(path, params={"wait": 60}).json()["status"] == "succeeded"
    assert api.get(f"{path}/details").json()["request"] == {"query": QUESTION}
    problem(api.get("/v1/checks"), 503)
    wait_until(lambda: site.history.get(path[-32:]))
    let_go(site, path)
    problem(api.get(path), 503)
    assert api.delete(path).status_code == 204
    wait_until(lambda: site.history.get(path[-32:]) is None)


def test_a_delete_while_the_database_is_away_spares_another_projects_check(site, project):
    api = serve(site, database_url=f"postgresql:///x?host={site.folder}/none")
    team = project()
    in_redis, in_history = archived(site, team), archived(site, team)
    let_go(site, in_history)

    for kind in ("checks", "batches"):
        for path in (in_redis, in_history):
            api.delete(f"/v1/{kind}/{path[-32:]}")
    wait_until(lambda: not site.redis.client.exists("pas2:archive:erasures"))
    assert site.redis.client.exists(f"pas2:job:{in_redis[-32:]}")
    assert len(listed(team)) == 2


def test_a_check_keeps_its_callers_trace(site, project):
    from opentelemetry.sdk.trace import TracerProvider

    def trace_of(job_id):
        return site.redis.client.hget(f"pas2:job:{job_id}", "trace")

    api, client = project(), site.client()
    for header, kept in ((TRACEPARENT, TRACEPARENT.encode()), ("00-nonsense", None)):
        reply = api.post("/v1/checks", json={"query": "q"}, headers={"traceparent": header})
        assert trace_of(reply.json()["id"]) == kept

    asynchronous = pas2.AsyncClient(site.redis.url, settings=site.settings())
    with TracerProvider().get_tracer("test").start_as_current_span("chat") as span:
        job_ids = [
            client.submit("q").id,
            client.submit_many(["q"]).jobs()[0].id,
            client.guard("q", response="r", timeout=60).result.job_id,
            asyncio.run(asynchronous.submit("q")).id,
            asyncio.run(asynchronous.guard("q", response="r", timeout=60)).result.job_id,
        ]
    context = span.get_span_context()
    start = f"00-{context.trace_id:032x}-{context.span_id:016x}-".encode()
    assert all(trace_of(job_id).startswith(start) for job_id in job_ids)
    assert trace_of(client.submit("q").id) is None


def test_every_way_to_start_work_passes_the_projects_gate(site, project):
    api = project()
    hold = holding(site.provider, "paraphrase")
    job = submit(api)[-32:]
    site.client().job(job).cancel()
    hold.set()
    assert site.run("projects", "set", api.name, "--models", "mistral:other").returncode == 0

    retried = site.run("jobs", "retry", job)
    assert (retried.returncode, "its project may use only" in retried.stderr) == (2, True)
    own = pas2.Client(site.redis.url, settings=site.settings(), project=api.name)
    with pytest.raises(pas2.InvalidRequest, match="its project may use only"):
        own.submit(QUESTION)


def test_a_project_with_a_budget_may_not_use_a_model_with_no_price(site, project):
    refusal = project(daily_budget=5).post(
        "/v1/checks", json={"query": QUESTION, "target_model": "mistral:unpriced"}
    )
    assert "PAS2_PRICES" in problem(refusal, 422)["message"]


def test_a_cancelled_check_counts_against_the_budget_and_metrics_name_no_project(site, project):
    api, hold = project(daily_budget=0.001), holding(site.provider, "judge")
    job = site.client().job(submit(api, target_model="mistral:other")[-32:])
    wait_until(lambda: site.provider.seen("judge"))
    job.cancel()
    hold.set()

    assert problem(api.post("/v1/checks", json={"query": QUESTION}), 429)["code"] == "budget_spent"
    wait_until(lambda: 'pas2_paused{what="projects"}' in api.get("/metrics").text)
    assert api.name not in api.get("/metrics").text


def test_a_name_that_is_added_again_starts_with_no_checks(site, project):
    old = project()
    path = archived(site, old)
    site.history.projects.remove(old.name)
    token = site.history.projects.add(old.name)
    new = http_client(site.operator.port, {"authorization": f"Bearer {token}"})

    problem(new.get(path), 404)
    own = archived(site, new)
    assert listed(new) == [own[-32:]]
    assert site.operator.get(path).status_code == 200
