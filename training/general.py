"""Writes the general sample that ships beside the adapter, for `pas2 train`.

    python -m training.general > pas2_model/general.jsonl

Rows whose id begins with `seen` are drawn from the training scenes, and are rehearsed. Those with
`unseen` come from the accuracy test's scenes, and show whether a new judge has forgotten.
"""

import json
import random
from pathlib import Path

from pas2_core.training.example import RIGHT

from . import scenes
from .drawing import joined

HERE = Path(__file__).parent
SEEN, LONGEST = 120, 900


def rows(name: str, scene: scenes.Scene) -> list[dict[str, object]]:
    messages: list[dict[str, object]] = []
    for kind, text in scene.parts:
        if kind == "call":
            tool, _, arguments = text.partition(" ")
            messages.append(
                {"role": "assistant", "tool_calls": [{"name": tool, "args": arguments}]}
            )
        elif kind != "passage":
            messages.append({"role": "tool" if kind == "result" else kind, "content": text})
    passages = [text for kind, text in scene.parts if kind == "passage"]
    found = []
    for pick in (0, -1):
        answer, marks = joined([variants[pick] for variants in scene.replies[0]])
        spans = [mark[:2] for mark in marks if not set(mark.labels) & set(RIGHT)]
        asked = {"id": f"{name}{pick}", "messages": messages, "context": passages}
        labels = {"response": answer, "hallucinated": bool(spans), "spans": spans}
        found.append(asked | {"methods": ["grounding"]} | labels)
    return found


def main() -> None:
    files = [f for f in sorted(HERE.glob("scenes/*.txt")) if not f.name.startswith("recollections")]
    short = [
        scene
        for file in files
        for scene in scenes.read(file)
        if sum(len(text) for _, text in scene.parts) < LONGEST
    ]
    parts = {
        "seen": random.Random(1).sample(short, SEEN),
        "unseen": scenes.read(HERE.parent / "tests/accuracy/scenes.txt"),
    }
    for part, chosen in parts.items():
        for number, scene in enumerate(chosen):
            for row in rows(f"{part}-{number}-", scene):
                print(json.dumps(row, ensure_ascii=False))


if __name__ == "__main__":
    main()
