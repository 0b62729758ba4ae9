"""Starting and stopping `pas2 serve`, who may call it, and how it answers without a queue."""

import signal
import socket
import subprocess
import sys

import pytest

from tests.support.serving import TOKEN, http_client, problem, serve, submit

BODY = {"query": "What is the capital of Australia?"}


def test_with_a_token_all_of_v1_needs_it(stack):
    api = serve(stack, api_token=TOKEN)
    stranger = http_client(api.port)
    document = stranger.get("/openapi.json").json()
    routes = [(m, path) for path, ms in document["paths"].items() for m in ms if "/v1/" in path]
    job_id = submit(api).split("/")[-1]

    assert len(routes) == 22
    for method, path in [*routes, ("get", "/v1/other"), ("get", "/%761/checks/{id}")]:
        for given in (b"", b"Bearer", b"Bearer wrong", b"Bearer \xff", f"Basic {TOKEN}".encode()):
            response = stranger.request(
                method,
                path.format(id=job_id, trace_id=job_id),
                json=BODY,
                headers={"authorization": given},
            )
            assert problem(response, 401)["code"] == "unauthorized"
            assert response.headers["www-authenticate"] == "Bearer"
    assert all(document["paths"][path][method]["security"] for method, path in routes)
    for path in ("/", "/healthz", "/metrics", "/docs"):
        assert stranger.get(path).status_code == 200
    assert api.get(f"/v1/checks/{job_id}", headers={"host": "pas2"}).json()["status"] == "queued"
    assert TOKEN not in api.process.output


def test_without_a_token_no_other_site_can_drive_it(stack):
    api = serve(stack)
    for headers in (
        {"host": f"rebound.example:{api.port}"},
        {"host": "127.0.0.1.example"},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ):
        assert (
            problem(api.post("/v1/checks", json=BODY, headers=headers), 403)["code"] == "forbidden"
        )
    problem(api.get("/metrics", headers={"host": "rebound.example"}), 403)
    as_text = {"content-type": "text/plain"}
    problem(api.post("/v1/checks", content='{"query": "q"}', headers=as_text), 422)
    assert not stack.redis.client.keys("pas2:job:*")

    for host in (f"localhost:{api.port}", "[::1]:8000"):
        own = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
        assert api.post("/v1/checks", json=BODY, headers=own).status_code == 202
    assert api.get("/", headers={"sec-fetch-site": "cross-site"}).status_code == 200


def test_limits_hold_before_any_worker_has_run(stack):
    api = serve(stack, max_backlog=2, allowed_models="mistral:other")
    for field, value in (("target_model", "local:/some/folder"), ("callback_url", api.url)):
        assert problem(api.post("/v1/checks", json=BODY | {field: value}), 422)["field"] == field
    submit(api, target_model="mistral:other")
    submit(api)

    full = api.post("/v1/checks", json=BODY)
    assert (problem(full, 429)["code"], full.headers["retry-after"]) == ("backlog_full", "5")
    problem(api.post("/v1/batches", json={"checks": ["a", "b", "c"]}), 429)
    assert api.get("/healthz").json()["workers"] == 0


def test_it_starts_while_redis_is_down_and_recovers(stack):
    stack.redis.kill()
    api = serve(stack)
    check, batch = f"/v1/checks/{'0' * 32}", f"/v1/batches/{'0' * 32}"

    answers = [api.post("/v1/checks", json=BODY), api.post(f"{check}/cancel"), api.delete(check)]
    answers += map(api.get, [f"{check}?wait=60", f"{check}/events", batch, "/healthz", "/metrics"])
    for answer in answers:
        assert problem(answer, 503)["code"] == "unavailable"
        assert stack.redis.url.split(":")[2].partition("@")[0] not in answer.text
    assert api.get("/").status_code == 200

    stack.redis.start()
    assert api.get(submit(api)).json()["status"] == "queued"
    api.process.signal(signal.SIGINT)
    assert api.process.wait() == 130
    assert "Traceback" not in api.process.output


def assert_one_line(ended, says):
    assert (ended.returncode, len(ended.stderr.splitlines())) == (2, 1), ended.stderr
    assert says in ended.stderr


@pytest.mark.parametrize("host", ["0.0.0.0", ""])
def test_another_address_needs_a_token(stack, host):
    assert_one_line(stack.run("serve", "--host", host, "--port", 0, timeout=60), "PAS2_API_TOKEN")


def test_a_port_in_use_is_one_line(stack):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_one_line(stack.run("serve", "--port", taken.getsockname()[1]), "--port")


def test_a_missing_extra_is_one_line():
    code = "import sys; sys.modules['fastapi'] = None; from pas2.cli import main; main()"
    ended = subprocess.run([sys.executable, "-c", code, "serve"], capture_output=True, text=True)

    assert_one_line(ended, "pas2[server]")
