"""What `pas2 train` reads, holds out and counts as a gain."""

import json

from pas2.batch.items import Source
from pas2.batch.results import ResultRow
from pas2.training.figures import figures_of, has_clear_gain
from pas2.training.rows import labelled_rows, split


def read(tmp_path, rows):
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return labelled_rows([Source(file)], "hallucinated", None, lambda note: None)


def test_rows_that_share_a_passage_stay_on_one_side(tmp_path):
    rows = [
        {
            "query": f"Q{n}?",
            "response": "A.",
            "context": [f"P{n // 4}.", f"R{n}."],
            "hallucinated": n % 2,
        }
        for n in range(80)
    ]
    parts = split(read(tmp_path, rows + rows[:9]), seed=0)
    trained, held_out = ({p.text for row in part for p in row.request.passages} for part in parts)

    assert (len(parts.trained), len(parts.held_out)) == (56, 24)
    assert trained.isdisjoint(held_out)


def test_a_chat_models_claims_are_labels_and_a_screens_are_not(tmp_path):
    claim = {"text": "B.", "start": 3, "end": 5, "status": "unsupported", "score": 1}
    common = {"original_query": "Q?", "methods": ["grounding"], "request": {"context": "A."}}
    judged = {"verdict": "hallucination", "hallucination_detected": True, "claims": [claim]}
    rows = [
        ResultRow(**common, **judged, original_response=f"A. B. {judge}", judge=judge).model_dump()
        for judge in ("openai:m", "nli")
    ]
    assert [(row.hallucinated, row.spans) for row in read(tmp_path, rows)] == [(True, [(3, 5)])]
    corrected = [row | {"input": {"Hallucinated": False}} for row in rows]
    assert [row.hallucinated for row in read(tmp_path, corrected)] == [False, False]


def test_of_two_documents_one_is_held_out(tmp_path):
    rows = [
        {
            "query": f"Q{n}?",
            "response": "A.",
            "context": f"P{n // 50}.",
            "hallucinated": n % 50 < (8 if n < 50 else 40),
        }
        for n in range(100)
    ]
    for seed in range(4):
        assert [*map(len, split(read(tmp_path, rows), seed))] == [50, 50]


def test_the_threshold_is_for_the_traffic_and_not_for_the_reviewed_sample():
    rows = [(0.9, True)] * 10 + [(0.8, False)] * 4 + [(n / 100, False) for n in range(10)]
    assert figures_of(rows, 0.1, [1] * 24).threshold == 0.8
    assert figures_of(rows, 0.1, [1] * 14 + [20] * 10).threshold == 0.09


def test_a_gain_must_be_clear():
    before = [(n % 7 / 7, n % 2 == 1) for n in range(60)]
    after = [(0.9 if wrong else 0.1 + n / 1000, wrong) for n, (_, wrong) in enumerate(before)]

    assert has_clear_gain(before, after)
    assert not has_clear_gain(after, before)
    assert not has_clear_gain(before, [after[0], *before[1:]])
    threshold = figures_of(after, 0.1, [1] * 60).threshold
    assert sum(score > threshold for score, wrong in after if not wrong) == 3
