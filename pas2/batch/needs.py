"""Counts what a file's rows need from the models, and warns of options that have no effect."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from pas2_core.models import CheckState, Models, parse_request
from pas2_core.pipeline.planner import planned_calls

from .items import Item
from .messages import rows

#: Which steps a row takes does not depend on the models.
_ANY_MODELS = Models(target="any:target", paraphrase="any:paraphraser", judge="facts")


@dataclass
class Needs:
    """Counts of valid rows. `methods` are the run's, if it has any."""

    methods: Sequence[str] | None
    valid: int = 0
    compared: int = 0
    #: Rows that bring no answer at all, and so make every call of the run.
    unanswered: int = 0
    asking_target: int = 0
    asking_paraphraser: int = 0
    with_system_prompt: int = 0
    without_evidence: int = 0

    def add(self, item: Item) -> None:
        if item.problem:
            return
        request = parse_request(item.fields | ({"methods": self.methods} if self.methods else {}))
        kinds = {call.kind for call in planned_calls(request, _ANY_MODELS)}
        self.valid += 1
        self.compared += CheckState(request, _ANY_MODELS).compares_answers
        self.unanswered += request.response is None and request.needs_paraphrases
        self.asking_target += "respond" in kinds
        self.asking_paraphraser += "paraphrase" in kinds
        self.with_system_prompt += any(turn.role == "system" for turn in request.conversation)
        self.without_evidence += request.response is not None and not request.has_evidence

    def warnings(self, given: Collection[str]) -> Iterator[str]:
        """A warning for each flag that the user typed (`given`) and that the rows make useless."""
        if not self.valid:
            return
        if self.compared:
            no_target = (
                "every row brings its answers. To ask afresh, add "
                "--map response= --map paraphrased_responses="
            )
            no_paraphraser = (
                "every row brings its wordings or their answers. To have new ones, add "
                "--map paraphrased_queries= --map paraphrased_responses="
            )
        else:
            no_target = "every row brings its answer. To ask afresh, add --map response="
            no_paraphraser = "grounding alone asks no other wording. Add --method consistency"
        for flag, count, cause in (
            ("--target-model", self.asking_target, no_target),
            ("--paraphrase-model", self.asking_paraphraser, no_paraphraser),
            ("--n-paraphrases", self.asking_paraphraser, no_paraphraser),
            ("--max-paraphrases", self.asking_paraphraser, no_paraphraser),
            ("--paraphrases-from", self.compared, no_paraphraser),
            ("--verifier", self.compared, no_paraphraser),
        ):
            if flag in given and not count:
                yield f"Warning: {flag} has no effect, as {cause}"
        if "--system-prompt" in given and self.with_system_prompt:
            yield (
                f"Warning: --system-prompt is not used for {rows(self.with_system_prompt)} with "
                "a system prompt or system message of their own. --map system_prompt= drops it."
            )
        elif "--system-prompt" in given and not self.asking_target:
            yield f"Warning: no model is asked with --system-prompt, as {no_target}"
        if "grounding" in (self.methods or ()) and self.without_evidence:
            yield (
                f"Warning: grounding has no evidence for {rows(self.without_evidence)}. "
                "Name the passages with --map context=COLUMN."
            )
