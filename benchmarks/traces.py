"""How many spans a second one server takes, and whether its memory grows with their number.

    python3 run.py benchmark traces [TRACES]

A trace has four spans, and a request has 512, as protobuf. The rate counts from the first request
until every trace is a check in the bulk lane, less the quiet time that each must wait.
"""

import base64
import secrets
import sys
import time
from itertools import islice

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from pas2_core.jobs.traces import QUIET
from tests.support.serving import metrics, serve
from tests.support.spans import RIGHT, export, rag_trace
from tests.support.stack import wait_until

from .guard import PASSAGES
from .rig import machine, rig, rss_mb


def bodies(traces):
    spans = (
        s
        for _ in range(traces)
        for s in rag_trace(secrets.token_hex(16), RIGHT, " ".join(PASSAGES))
    )
    while some := list(islice(spans, 512)):
        for span in some:
            for name in ("traceId", "spanId", "parentSpanId"):
                span[name] = base64.b64encode(bytes.fromhex(span[name])).decode()
        yield ParseDict(export(*some), ExportTraceServiceRequest()).SerializeToString()


def main():
    first = int(sys.argv[1]) if sys.argv[1:] else 1500
    print(machine())
    with rig() as stack:
        api, done = serve(stack, judge_model="facts"), 0
        for traces in (first, 10 * first):
            prepared, started = list(bodies(traces)), time.perf_counter()
            for body in prepared:
                headers = {"content-type": "application/x-protobuf"}
                api.post("/v1/traces", content=body, headers=headers).raise_for_status()
            taken, done = time.perf_counter() - started, done + traces
            wait_until(
                lambda done=done: metrics(api)["pas2_traces_total", "checked"] == done, 600, 0.2
            )
            whole = time.perf_counter() - started - QUIET
            print(
                f"{traces:,} traces: {4 * traces / taken:,.0f} spans a second acknowledged, "
                f"{4 * traces / whole:,.0f} made into checks, {rss_mb(api.process.pid):.0f} MB"
            )


if __name__ == "__main__":
    main()
