"""The programs in examples/, run as their first lines say."""

import re
import sqlite3
import sys
from contextlib import closing

from pas2.stack.services import is_listening
from tests.support.programs import path_with
from tests.support.serving import TOKEN, http_client, serve
from tests.support.simulator import answer_to
from tests.support.stack import ROOT, free_port, wait_until

EXAMPLES = ROOT / "examples"
STEADY, SHAKY = "What is the capital of Australia?", "When did they invent the wheel?"


def site(process, port):
    wait_until(lambda: is_listening(port) or not process.alive)
    assert process.alive, process.output
    return http_client(port)


def fastapi_app(stack):
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "--app-dir", str(EXAMPLES), "fastapi_app:app"]
    return site(stack.spawn("--port", port, command=command), port)


def test_fastapi_answers_and_has_the_answer_checked(fleet):
    app = fastapi_app(fleet)
    for question, verdict in ((STEADY, "consistent"), (SHAKY, "hallucination")):
        reply = app.post("/chat", json={"text": question}).json()

        assert reply["answer"] == answer_to(question)
        assert app.get(reply["check"]).json()["verdict"] == verdict
        assert len(fleet.provider.seen("target", question)) == 4  # Its own, and three wordings.
    assert app.get("/checks/unknown").status_code == 404
    too_long = "Why? " * 2000
    reply = app.post("/chat", json={"text": too_long}).json()
    assert reply == {"answer": answer_to(too_long), "check": None}


def test_django_saves_the_flagged_answers_from_the_feed(fleet):
    def manage(*arguments):
        command = [sys.executable, str(EXAMPLES / "django_app" / "manage.py")]
        return fleet.spawn(*arguments, command=command, CHECKED_SHARE=1, PYTHONUNBUFFERED=1)

    fleet.client().submit(SHAKY).result(60)  # Another program's check.
    assert manage("migrate", "--run-syncdb", "--skip-checks").wait() == 0
    port = free_port()
    saver = manage("save_flagged", "--skip-checks")
    app = site(manage("runserver", port, "--noreload"), port)
    for question in (STEADY, SHAKY):
        assert app.post("/chat", json={"text": question}).json() == {"answer": answer_to(question)}
    assert app.post("/chat", json=[]).status_code == 400
    saver.wait_for("Flagged exchange 2")

    with closing(sqlite3.connect(fleet.folder / "chatbot.sqlite3")) as database:
        flags = database.execute("SELECT exchange_id, summary FROM chatbot_flag").fetchall()
    assert flags == [(2, "The answers differ.")]
    wait_until(lambda: len(fleet.client().inspector.jobs("succeeded", 10, "bulk")) == 2)


def test_the_backend_pages_python_runs_as_printed(fleet):
    page = (ROOT / "docs" / "backends.md").read_text().replace("timeout=5", "timeout=0")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    command = [sys.executable, "-c", "\n".join(blocks)]
    run = fleet.spawn(command=command, webhook_secret="whsec_" + "A" * 32)

    assert run.wait() == 0, run.output
    assert "\nconsistent\n" in run.output
    assert "total=2 pending=0 consistent=2" in run.output
    assert re.search(r"^\w{32} hallucination {'message': 7}", run.output, re.MULTILINE)


def test_the_guard_pages_python_runs_as_printed(fleet):
    block, *_ = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "guard.md").read_text(), re.DOTALL
    )
    patient = block.replace("    judge_model=", "    timeout=60, judge_model=")
    run = fleet.spawn(command=[sys.executable, "-c", patient])

    assert (run.wait(), run.output) == (0, "False flagged\n")


def test_curl_follows_a_check_and_a_batch(fleet):
    api = serve(fleet, api_token=TOKEN)
    script = fleet.spawn(
        'When did they "invent" it?',
        command=[str(EXAMPLES / "curl.sh")],
        url=api.url,
        api_token=TOKEN,
        NO_PROXY="127.0.0.1",
        PATH=path_with("curl", "jq"),
    )

    assert script.wait() == 0, script.output
    assert script.output.startswith("5% starting\n")
    assert script.output.splitlines()[-4:] == [
        "100% complete",
        "hallucination: The answers differ.",
        "consistent: What is the capital of Australia?",
        "hallucination: Who wrote Dune?",
    ]
