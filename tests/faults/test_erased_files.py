"""What is deleted leaves every file of `pas2 up`, and only a delete erases the history."""

import time

from pas2 import Client
from pas2_core.history import History, own_database_url
from pas2_core.history.words import word_terms
from tests.support.stack import wait_until

CHECK = {"response": "It is.", "context": "It is.", "methods": ["grounding"]}


def test_after_a_delete_no_file_holds_the_text_or_its_words(stack, tmp_path):
    stack.configure(redis_url=None, data_dir=tmp_path / "data", judge_model="facts")
    stack.spawn("up", "-w", 1, "--port", 0, "--flower-port", 0).wait_for("PAS2 is up")
    client = Client(
        settings=stack.settings().model_copy(
            update={"redis_url": None, "data_dir": tmp_path / "data"}
        )
    )
    history = History(own_database_url(tmp_path / "data"))
    secret, kept = (client.submit(name, **CHECK) for name in ("Zebediah", "Philippa"))
    wait_until(lambda: history.get(secret.id) and history.get(kept.id))
    [term] = word_terms("Zebediah")

    def holders(*traces):
        files = (file for file in (tmp_path / "data").rglob("*") if file.is_file())
        return [file.name for file in files if any(t in file.read_bytes() for t in traces)]

    traces = b"Zebediah", str(term).encode()[3:]
    assert holders(traces[0]) and holders(traces[1])
    secret.delete()
    wait_until(lambda: not holders(*traces), 60, 1)
    assert history.get(kept.id) and kept.result().verdict == "consistent"


def test_a_key_that_goes_missing_erases_no_history(stack):
    stack.configure(database_url=f"sqlite:///{stack.folder}/history.db", judge_model="facts")
    stack.worker()
    client = stack.client()
    history = History.configured(
        stack.settings(database_url=stack.env["PAS2_DATABASE_URL"]), client.link
    )
    job = client.submit("Is it?", **CHECK)
    wait_until(lambda: history.get(job.id))
    history.label(job.id, hallucinated=False)

    stack.redis.client.delete(f"pas2:job:{job.id}")
    time.sleep(2)
    assert history.get(job.id).label.hallucinated is False
