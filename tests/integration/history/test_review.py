"""The review queue, its figures, and the export of labels."""

import json
import random
import time

import pytest

from pas2.batch.items import Source
from pas2.batch.reading import UnreadableFile
from pas2.evaluation.labelled import read_examples
from pas2_core.history import Filter, review
from pas2_core.models import Passage
from tests.support.history import ended


@pytest.mark.parametrize("sort_up_to", [0, 10_000])
def test_the_queue_mixes_both_kinds_and_keeps_its_order(history, monkeypatch, sort_up_to):
    monkeypatch.setattr(review, "_TOO_MANY_TO_SORT", sort_up_to)
    verdicts = ["hallucination"] * 12 + ["consistent"] * 200 + ["inconclusive", "cancelled"]
    wanted = [ended(verdict, project="shop", tags={"f": "x"}) for verdict in verdicts]
    others = [ended(), ended(project="shop"), ended(project="shop", tags={"f": "x"}, at=1e9)]
    history.add(wanted + others)
    history.expire_text(retention=3600)
    chosen = Filter(project="shop", tags={"f": "x"})

    first = history.review_queue(chosen, 10)
    assert [check.result.verdict for check in first].count("hallucination") == 5
    assert first[0].request["query"]
    history.label(first[0].id, True, sampled=True)
    assert history.review_queue(chosen, 9) == first[1:]
    everything = {check.id for check in history.review_queue(chosen, 500)}
    assert everything == {check.id for check in wanted[:-2]} - {first[0].id}


def test_figures_count_only_what_the_queue_drew(history):
    rng = random.Random(3)
    checks = [
        ended("hallucination" if i < 100 else "consistent", id=f"{rng.getrandbits(128):032x}")
        for i in range(1000)
    ]
    # A fifth of the flagged are false alarms, and a tenth of the rest are misses.
    truth = {c.id: i % 5 > 0 if i < 100 else i % 10 == 0 for i, c in enumerate(checks)}
    history.add(checks)
    assert history.review_figures(Filter()).caught is None
    for check in history.review_queue(Filter(), 120):
        history.label(check.id, truth[check.id], sampled=True)
    honest = history.review_figures(Filter())
    assert (honest.flagged.labelled, honest.passed.labelled, honest.passed.checks) == (60, 60, 900)
    assert honest.flagged.low < 0.2 < honest.flagged.high
    assert honest.passed.low < 0.1 < honest.passed.high
    assert honest.caught.low < 80 / 170 < honest.caught.high

    picked = [c for c in history.list(Filter(label="none"), limit=100).checks if truth[c.id]]
    for check in picked:
        history.label(check.id, True)
    assert history.review_figures(Filter()) == honest.model_copy(
        update={"other_labels": len(picked)}
    )


def test_exported_labels_are_rows_that_eval_reads(history, stack):
    flagged = [ended("hallucination", request={"context": "A passage."}) for _ in range(2)]
    flagged[0].result.answers[0].context = [Passage(id="p7", text="A returned passage.")]
    passed = [ended() for _ in range(6)]
    expired, cancelled = ended(at=time.time() - 100), ended("cancelled")
    history.add([*flagged, *passed, expired, cancelled])
    history.expire_text(retention=50)
    for check in (*flagged, passed[0], expired, cancelled):
        history.label(check.id, check in flagged, "=SUM(A1)")

    lines = list(history.export_labels(Filter()))
    rows = {row["id"]: row for row in map(json.loads, lines)}
    assert {name: row["weight"] for name, row in rows.items()} == {
        flagged[0].id: 1,
        flagged[1].id: 1,
        passed[0].id: 7,
    }
    assert rows[flagged[0].id]["context"] == [
        "A passage.",
        {"id": "p7", "text": "A returned passage."},
    ]
    assert history.review_figures(Filter()).labels_without_text == 1

    (stack.folder / "labels.jsonl").write_bytes(b"".join(lines))
    ran = stack.run("eval", "labels.jsonl", "--judge", "facts", "--json")
    assert ran.returncode == 0, ran.stderr
    assert not stack.provider.calls


def test_an_empty_export_says_that_nothing_is_labelled(history, tmp_path):
    history.add([ended()])
    export = tmp_path / "labels.jsonl"
    export.write_bytes(b"".join(history.export_labels(Filter())))
    with pytest.raises(UnreadableFile, match="nothing is labelled"):
        read_examples(Source(export))
