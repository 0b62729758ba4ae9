"""`nli` beside the same weights as its peers run them: transformers, float32, a pair a claim.

    python -m benchmarks.nli.speed DATA_FOLDER [ROWS]

It needs the `train` extra. The rows are RAGTruth's answers, from the dev and the test part.
"""

import resource
import statistics
import sys
import time
from pathlib import Path

from benchmarks.guard import PASSAGES
from benchmarks.rig import machine
from pas2.engine import Engine
from pas2.evaluation.metrics import auroc
from pas2_core.detection import scorers
from pas2_core.detection.scorers.encoder import NliJudge, files
from pas2_core.detection.scorers.encoder.model import Odds
from pas2_core.detection.scorers.encoder.tokens import ROOM, Vocabulary
from pas2_core.models import CheckRequest
from pas2_core.settings import Settings
from training import public

ANSWER = "The line has 14 stations. A day pass is $9. Young children ride free with a grown-up."


class Plain:
    """Reads each claim in a pass of its own, beside the evidence that `nli` would read."""

    room, is_trained = ROOM._replace(claims=1, claims_beside_part=1), True

    def __init__(self, settings):
        from safetensors.torch import load_file
        from transformers import AutoModel

        base = files.base_folder(settings)
        self.vocabulary = Vocabulary(base / files.TOKENIZER)
        self.size_of = self.vocabulary.size_of
        self.model = AutoModel.from_pretrained(base).float().eval().requires_grad_(False)
        self.adapter = {k: v.float() for k, v in load_file(files.SHIPPED / files.ADAPTER).items()}
        for name, weight in self.model.named_parameters():
            if f"{name}.up" in self.adapter:
                weight += self.adapter[f"{name}.up"] @ self.adapter[f"{name}.down"]

    def read(self, window, pause):
        import torch

        tokens = self.vocabulary.tokens(window)
        hidden = self.model(torch.tensor([tokens.ids])).last_hidden_state[0]
        outputs = hidden @ self.adapter["head.weight"].T + self.adapter["head.bias"]
        claims = (outputs[start:end] for start, end in tokens.claims)
        return [Odds(*(own[:, 0].softmax(0) @ own[:, 1:]).softmax(0).tolist()) for own in claims]


def timed(engine, request):
    started = time.perf_counter()
    result = engine.check(request)
    return result.hallucination_score or 0, time.perf_counter() - started


def on_rows(name, engine, rows):
    scores, seconds = zip(*(timed(engine, public.request_of(row)) for row in rows), strict=True)
    area = auroc(zip(scores, (row["hallucinated"] for row in rows), strict=True))
    rate, median = len(rows) / sum(seconds), statistics.median(seconds)
    print(
        f"{name}: {rate:.2f} answers a second, median {median:.2f} s, AUROC {area:.3f}", flush=True
    )


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    rows = [
        row
        for part in ("test", "dev")
        for row in public.rows(Path(sys.argv[1]), "ragtruth_qa", part)
    ]
    rows = rows[: int(sys.argv[2]) if sys.argv[2:] else 60]
    engine = Engine(settings := Settings.load(judge_model="nli"))
    engine.judges.warm("nli")
    print(machine())
    others = " ".join(row["context"] for row in rows[::6]).split()
    for words in (200, 2000):
        seconds = []
        for number in range(7):  # No two are alike, so that nothing is remembered.
            filler = " ".join(others[: words - len(" ".join(PASSAGES).split())])
            query = f"What should visitor {number} know?"
            request = CheckRequest(
                query=query, response=ANSWER, context=[*PASSAGES, filler], methods=["grounding"]
            )
            seconds.append(timed(engine, request)[1])
        print(f"Three sentences against {words} words: {1000 * statistics.median(seconds):.0f} ms")
    on_rows("nli", engine, rows)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    scorers._loaded["nli"] = NliJudge(Plain(settings))
    on_rows("transformers", engine, rows)


if __name__ == "__main__":
    main()
