"""`POST /v1/traces`, with real servers and a real instrumented application."""

import gzip
import secrets
import sys
from pathlib import Path

from pas2_core.jobs.traces import check_id
from tests.support.serving import TOKEN, metrics, serve
from tests.support.spans import RIGHT, WRONG, export, genai_call, rag_trace, span
from tests.support.stack import ROOT, wait_until


def send(api, *spans):
    return api.post("/v1/traces", json=export(*spans))


def test_spans_in_any_order_to_any_server_give_one_check_for_each_trace(stack):
    stack.configure(
        api_token=TOKEN, judge_model="facts", database_url=f"sqlite:///{stack.folder}/h.db"
    )
    stack.worker()
    first, second = (serve(stack, api_token=TOKEN) for _ in range(2))
    wrong, right, erased, bare, silent = (secrets.token_hex(16) for _ in range(5))
    spans = [
        *rag_trace(wrong, WRONG)[::-1],
        *rag_trace(right, RIGHT),
        *rag_trace(erased, WRONG, "Zebra."),
    ]
    spans += [
        span(bare, 1, None, genai_call(RIGHT)),
        span(silent, 1, None, {"gen_ai.operation.name": "chat"}),
    ]
    for number, each in enumerate(spans + spans[:2]):
        assert send([first, second][number % 2], each).json() == {}
    assert first.delete(f"/v1/traces/{erased}").status_code == 204
    first.process.kill()
    stack.spawn(
        sys.executable, ROOT / "examples/traced/app.py", "gpt-6-luna",
        command=[str(Path(sys.executable).with_name("opentelemetry-instrument"))],
        OPENAI_BASE_URL=stack.env["PAS2_OPENAI_BASE_URL"],
        OTEL_SERVICE_NAME="orders", OTEL_METRICS_EXPORTER="none", OTEL_LOGS_EXPORTER="none",
        OTEL_EXPORTER_OTLP_PROTOCOL="http/protobuf", OTEL_EXPORTER_OTLP_ENDPOINT=second.url,
        OTEL_EXPORTER_OTLP_HEADERS=f"Authorization=Bearer%20{TOKEN}",
    ).wait()  # fmt: skip

    def ended():
        checks = second.get("/v1/checks").json()["checks"]
        return len(checks) == 3 and [second.get(f"/v1/checks/{c['id']}").json() for c in checks]

    results = {check["id"]: check["result"] for check in wait_until(ended, every=0.5)}
    flagged, passed = (results.pop(check_id("default", trace)) for trace in (wrong, right))
    [instrumented] = results.values()
    assert (flagged["verdict"], flagged["metadata"]["trace_id"]) == ("hallucination", wrong)
    assert (passed["verdict"], passed["tags"]) == ("consistent", {"service": "shop", "model": "m"})
    assert (instrumented["verdict"], instrumented["tags"]["service"]) == ("hallucination", "orders")
    assert len(stack.provider.calls) == 1  # The application's own.
    assert stack.redis.client.hget(f"pas2:job:{flagged['job_id']}", "trace").startswith(
        b"00-" + wrong.encode()
    )

    second.delete(f"/v1/checks/{flagged['job_id']}")
    send(second, *spans)
    assert "Zebra" not in (dump := stack.redis.dump()) and WRONG not in dump
    counts = {key[1]: n for key, n in metrics(second).items() if key[0] == "pas2_traces_total"}
    assert counts == {"checked": 3, "no_evidence": 1, "no_content": 1, "no_answer": 0}
    assert "CAPTURE_MESSAGE_CONTENT" in stack.run("status").stdout


def test_bad_bodies_are_refused_for_good_and_a_full_redis_for_now(stack):
    api = serve(stack, trace_sample=0.5)
    packed = {"content-type": "application/x-protobuf", "content-encoding": "gzip"}
    for body, status in ((b"", 200), (b"\xff" * 9, 400), (b"\0" * 40_000_000, 413)):
        assert (
            api.post("/v1/traces", content=gzip.compress(body), headers=packed).status_code
            == status
        )
    assert (
        api.post("/v1/traces", content="a", headers={"content-type": "text/plain"}).status_code
        == 415
    )
    assert api.post("/v1/traces", json={"resourceSpans": 1}).status_code == 400
    assert send(api, span("0" * 32, 1, None, {})).json()["partialSuccess"]["rejectedSpans"] == "1"

    send(api, *(span(f"{n:032x}", 1, 2, {}) for n in range(1, 401)))
    assert 160 < metrics(api)["pas2_waiting_traces",] < 240
    stack.redis.client.config_set("maxmemory", "1mb")
    refused = send(api, *(span(f"{n:032x}", 2, None, {}) for n in range(1, 41)))
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
