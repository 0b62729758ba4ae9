"""The labelled sets, each split by its evidence into parts that never share any."""

import json
import zlib
from pathlib import Path
from typing import Any, Literal

from pas2_core.models import CheckRequest

Part = Literal["train", "dev", "test"]
Row = dict[str, Any]

#: These may be trained on. Of the others, half is for choosing rules and thresholds.
TRAINABLE = ("ragtruth_qa", "ragtruth_summary", "ragtruth_data", "summedits", "claims")
#: Rows that were read before the sets were split, by the start of their id. Their evidence is dev.
_READ = (
    *("everyday-a-1", "everyday-b-4", "memerag-hi-945187#0", "memerag-hi-230112#0"),
    *("tau-30-1-26", "tau-26-0-26", "mtrag-0849333", "mtrag-bcde3d55", "ragtruth-13775"),
    *("ragtruth-14077", "ragtruth-15269", "ragtruth-15667", "summedits-q_test_53_30"),
    *("summedits-spotify_podcast_12_21", "evouna-TQ-1286", "evouna-NQ-1306", "sac3-nq_open-60"),
    *("wikibio-55347", "wikibio-2704", "czech-2259"),
)
_OTHER_ANSWERS = 3


def rows(folder: Path, name: str, part: Part) -> list[Row]:
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as lines:
        found = [json.loads(line) for line in lines]
    read = {_group(row) for row in found if row["id"].startswith(_READ)}
    return [row for row in found if ("dev" if _group(row) in read else _part(name, row)) == part]


def request_of(row: Row) -> CheckRequest:
    """Grounding alone where the row has evidence, and otherwise its first other answers."""
    fields = {
        name: row[name] for name in ("query", "messages", "context", "response") if name in row
    }
    if "context" in row or "messages" in row:
        return CheckRequest(**fields, methods=["grounding"])
    return CheckRequest(
        **fields, paraphrased_responses=row["paraphrased_responses"][:_OTHER_ANSWERS]
    )


def _group(row: Row) -> str:
    """Rows of one conversation, or on one text, stay together."""
    if row["id"].startswith(("mtrag-", "tau-")):
        return row["id"].replace("<", "-").split("-")[1]
    return str(row.get("context") or row.get("query") or row["messages"])


def _part(name: str, row: Row) -> Part:
    share = zlib.crc32(_group(row).encode()) % 100
    if name in TRAINABLE:
        return "train" if share < 65 else "dev" if share < 75 else "test"
    return "dev" if share < 50 else "test"
