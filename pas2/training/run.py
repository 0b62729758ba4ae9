"""One training: test, fit, test again, and keep the model only if it is better."""

import hashlib
import json
import random
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from pas2.batch.items import Source
from pas2.batch.reading import UnreadableFile
from pas2.evaluation.labelled import Example, read_examples
from pas2.evaluation.metrics import Scored, auroc
from pas2_core.detection.case import Case
from pas2_core.detection.scorers.encoder import files, load
from pas2_core.detection.scorers.encoder.tokens import Vocabulary
from pas2_core.detection.ticket import Ticket
from pas2_core.drafts import replacing
from pas2_core.models import CheckState, Paraphrased
from pas2_core.pipeline.cases import case_of, sort_answers
from pas2_core.settings import Settings
from pas2_core.training import example
from pas2_core.training.fit import batches_of, fit
from pas2_core.training.marking import Risk, examples_of_case, marks_of
from pas2_core.training.network import Network

from .figures import MOST_FORGOTTEN, Figures, figures_of, has_clear_gain
from .rows import Split

#: Shows the progress through some work, of which so much is to do.
Track = Callable[[Iterable[Any], str, int], Iterable[Any]]

_BATCH_TOKENS, _RATE = 700, 3e-4
#: On a processor, this many of the lower layers do not learn.
_FROZEN_ON_CPU = 6
#: A small set is repeated to reach about this many tokens, but at most so many times.
_ENOUGH_TOKENS, _MOST_PASSES = 170_000, 4
#: For each token of a team's rows, this many of the general sample keep it from forgetting.
_REHEARSED = 0.25
_CHECKPOINT_STEPS = 10


class Card(BaseModel):
    """What a model's folder says of it. It holds none of the rows' text."""

    format_version: int = files.FOLDER_VERSION
    base: str = f"{files.BASE}@{files.BASE_REVISION}"
    #: The version of the shipped judge that it was trained from.
    trained_from: str
    seed: int
    trained_rows: int
    held_out_rows: int
    false_alarm_rate: float
    before: Figures
    after: Figures
    general_auroc_before: float
    general_auroc_after: float
    improved: bool


@dataclass(frozen=True)
class Training:
    rows: Split
    folder: Path
    settings: Settings
    seed: int
    false_alarm_rate: float
    track: Track
    say: files.Say

    @property
    def work(self) -> Path:
        """Holds the checkpoint, which has weights and scores and no text."""
        return self.folder.with_name(f"{self.folder.name}.partial")

    def run(self) -> Card:
        shipped = files.SHIPPED / files.ADAPTER
        general = read_examples(Source(files.SHIPPED / "general.jsonl"))
        rehearsed = [row for row in general if row.id.startswith("seen")]
        tested = [*self.rows.held_out, *(row for row in general if row.id.startswith("unseen"))]
        state = self._resumed(shipped)
        if "before" not in state:
            state["before"] = self._scores("", self.settings, tested, "Testing the shipped judge")
            self._save(state)
        self._fit(state, shipped, rehearsed)
        own = len(self.rows.held_out)
        before = [(score, wrong) for score, wrong in state["before"]]
        settings = self.settings.model_copy(update={"cache_dir": self.work})
        for is_last in (False, True):
            after = self._scores(str(self.work), settings, tested, "Testing the new judge")
            forgot = auroc(after[own:]) < auroc(before[own:]) - MOST_FORGOTTEN
            gained = has_clear_gain(before[:own], after[:own])
            if is_last or not (forgot and gained):
                break
            Network.average([shipped, self.work / files.ADAPTER], self.work / files.ADAPTER)
        weights = [row.weight for row in self.rows.held_out]
        card = Card(
            trained_from=files.version_of(shipped),
            seed=self.seed,
            trained_rows=len(self.rows.trained),
            held_out_rows=own,
            false_alarm_rate=self.false_alarm_rate,
            before=figures_of(before[:own], self.false_alarm_rate, weights),
            after=figures_of(after[:own], self.false_alarm_rate, weights),
            general_auroc_before=auroc(before[own:]),
            general_auroc_after=auroc(after[own:]),
            improved=gained and not forgot,
        )
        if card.improved:
            if (self.folder / files.ADAPTER).exists():
                self._set_aside()
            self.folder.mkdir(exist_ok=True)
            (self.folder / files.CARD).write_text(card.model_dump_json(indent=2))
            (self.work / files.ADAPTER).chmod(0o644)  # Workers may run as another user.
            shutil.move(self.work / files.ADAPTER, self.folder / files.ADAPTER)
        shutil.rmtree(self.work)
        return card

    def _set_aside(self) -> None:
        """Keep the judge that is being replaced, since the new one was not compared with it."""
        version = files.version_of(self.folder / files.ADAPTER)
        kept = self.folder.with_name(f"{self.folder.name}.{version}")
        shutil.copytree(self.folder, kept, dirs_exist_ok=True)
        self.say(f"The judge that was in {self.folder} is now in {kept}.")

    def _fit(self, state: dict[str, Any], shipped: Path, rehearsed: Sequence[Example]) -> None:
        base = files.base_folder(self.settings)
        batches = self._batches(Vocabulary(base / files.TOKENIZER), rehearsed)
        if (done := state.get("steps", 0)) == len(batches):
            return
        torch.manual_seed(self.seed)
        network = Network(base / files.WEIGHTS, self.work / files.ADAPTER if done else shipped)
        if device := torch.accelerator.current_accelerator(check_available=True):
            network.to(device)
        else:
            network.freeze(_FROZEN_ON_CPU)
        label = f"Training from step {done}" if done else "Training"
        steps = self.track(fit(network, batches, _RATE, done), label, len(batches) - done)
        for step, _ in enumerate(steps, done + 1):
            if step % _CHECKPOINT_STEPS == 0 or step == len(batches):
                with replacing(self.work / files.ADAPTER) as draft:
                    network.save(draft)
                self._save(state | {"steps": step})

    def _batches(
        self, vocabulary: Vocabulary, rehearsed: Sequence[Example]
    ) -> list[list[example.Example]]:
        shipped = cache(lambda: load("", self.settings))

        def risk_in(case: Case) -> Risk:
            claims = cache(lambda: shipped().finding(case).claims)
            return lambda sentence: max(
                (claim.score for claim in claims() if sentence.start < claim.end <= sentence.end),
                default=0,
            )

        def examples(rows: Iterable[Example]) -> Iterator[example.Example]:
            for row in rows:
                if case := self._case(row):
                    marks = marks_of(
                        case.original.text, bool(row.hallucinated), row.spans, row.right_spans
                    )
                    yield from examples_of_case(case, marks, vocabulary, risk_in(case))

        own = list(examples(self.rows.trained))
        if not (tokens := sum(len(each.ids) for each in own)):
            raise UnreadableFile(
                "No row can be learned from. Each needs its evidence, in a column such as context."
            )
        general = cycle(examples(random.Random(self.seed).sample(rehearsed, len(rehearsed))))
        batches = []
        for turn in range(min(max(round(_ENOUGH_TOKENS / tokens), 1), _MOST_PASSES)):
            mixed, room = [*own], _REHEARSED * tokens
            while room > 0:
                mixed.append(next(general))
                room -= len(mixed[-1].ids)
            batches += batches_of(mixed, _BATCH_TOKENS, self.seed + turn)
        return batches

    def _scores(
        self, variant: str, settings: Settings, rows: Sequence[Example], label: str
    ) -> list[Scored]:
        """Score the rows with the int8 model that workers run. One that it cannot judge gets 0."""
        judge = load(variant, settings)
        cases = (self._case(row) for row in self.track(rows, label, len(rows)))
        scores = [judge.finding(case).score if case else 0.0 for case in cases]
        return [(score, bool(row.hallucinated)) for score, row in zip(scores, rows, strict=True)]

    def _case(self, row: Example) -> Case | None:
        request = row.request
        wordings = [request.query] * len(request.paraphrased_responses or ())
        state = CheckState(
            request, self.settings.models.chosen_by(request), Paraphrased(paraphrases=wordings)
        )
        usable, declined = sort_answers(state.unjudged())
        case = (
            case_of(state, usable, len(declined), Ticket())
            if usable and not usable[0].position
            else None
        )
        return case if case and case.methods else None

    def _resumed(self, shipped: Path) -> dict[str, Any]:
        """What an earlier run had done, if it had the same rows and seed."""
        given = repr([files.version_of(shipped), self.seed, self.rows]).encode()
        run = hashlib.sha256(given).hexdigest()
        self.work.mkdir(parents=True, exist_ok=True)
        file = self.work / "state.json"
        state: dict[str, Any] = json.loads(file.read_text()) if file.exists() else {}
        return state if state.get("run") == run else {"run": run}

    def _save(self, state: dict[str, Any]) -> None:
        with replacing(self.work / "state.json") as draft:
            draft.write_text(json.dumps(state))
