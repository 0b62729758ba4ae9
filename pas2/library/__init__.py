"""`PAS2`: the original library's interface, in process and without Redis."""

import logging
import warnings
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any

from pas2.installation import require_whole_install

require_whole_install("`PAS2`")

from pas2.engine import Engine, Report, silent
from pas2_core.errors import InvalidRequest
from pas2_core.models import CheckRequest, CheckState, HallucinationJudgment, parse_request
from pas2_core.models.progress import percent_of
from pas2_core.providers.adapters.function import Function, name_of
from pas2_core.settings import Settings, needs_model, provider_of
from pas2_core.settings.presets import PRESETS
from pas2_core.settings.unknown import unknown_variables

from .original_forms import ERROR_PREFIX, FAILED_SUMMARY, as_dict
from .overrides import OVERRIDABLE, Check, OwnSteps, crashed, single_responses
from .sdk_clients import SdkClient, SdkClients

__all__ = ["ERROR_PREFIX", "FAILED_SUMMARY", "PAS2"]

log = logging.getLogger(__name__)
# Without a handler, Python would print each failure's traceback. The result holds the failure.
for _package in ("pas2", "pas2_core"):
    logging.getLogger(_package).addHandler(logging.NullHandler())

_current_check: ContextVar[Check | None] = ContextVar("current_check", default=None)


class PAS2:
    """Checks a question in this process.

    `target` is your own function, to check in place of a model. Further keyword arguments are
    settings, such as `judge_model="facts"`. Raises `ValueError`, naming the variable, when a model
    in use has no key.
    """

    mistral_client: Any = SdkClient("mistral")
    openai_client: Any = SdkClient("openai")

    def __init__(
        self,
        mistral_api_key: str | None = None,
        openai_api_key: str | None = None,
        progress_callback: Callable[..., Any] | None = None,
        *,
        target: Callable[..., Any] | None = None,
        **settings: Any,
    ) -> None:
        if unknown := settings.keys() - Settings.model_fields.keys():
            raise TypeError(f"PAS2() got an unexpected keyword argument {min(unknown)!r}")
        if target is not None:
            if not callable(target) or settings.get("target_model"):
                raise TypeError("PAS2() takes a function as target, or a name as target_model")
            settings["target_model"] = name_of(target)
        self._settings = Settings.load(
            mistral_api_key=mistral_api_key or None,
            openai_api_key=openai_api_key or None,
            **settings,
        )
        for warning in unknown_variables(self._settings):
            warnings.warn(warning, stacklevel=2)
        models = self._settings.models
        needed = [model for model in models.every() if model in self._settings.needed_models]
        self._settings.require(needed)
        self._engine = Engine(self._settings)
        providers = self._engine.providers
        if target is not None:
            providers.use("python", Function("python", self._settings, {models.target: target}))
        self._clients = SdkClients(self._settings, providers)
        self.mistral_api_key = self._clients.keys["mistral"]
        self.openai_api_key = self._clients.keys["openai"]
        self.progress_callback = progress_callback
        self._under_way: set[Check] = set()
        providers.warm(needed)
        self._engine.judges.warm(models.judge)

    @property
    def mistral_model(self) -> str:
        """The model under test. Assigning it sets the paraphraser too."""
        return self._settings.target_model.removeprefix("mistral:")

    @mistral_model.setter
    def mistral_model(self, name: str) -> None:
        model = self._qualified("mistral", name)
        self._settings.target_model = model
        if not self._settings.is_application(model):
            self._settings.paraphrase_model = model

    @property
    def openai_model(self) -> str:
        """The judge's model."""
        return self._settings.judge_model.removeprefix("openai:")

    @openai_model.setter
    def openai_model(self, name: str) -> None:
        self._settings.judge_model = self._qualified("openai", name)

    def generate_paraphrases(self, query: str, n_paraphrases: int = 3) -> list[str]:
        """The query, unchanged, then its paraphrases. Templates fill in if the model fails."""
        parse_request({"query": query, "n_paraphrases": n_paraphrases})
        steps, report = self._steps(query)
        report("generating_paraphrases")
        paraphrases = steps.paraphrases(query, n_paraphrases)
        report("paraphrases_complete", count=1 + n_paraphrases)
        return [query, *paraphrases]

    def get_responses(self, queries: Sequence[str]) -> list[str]:
        """An answer per query, in order. A failed one starts with `Error:`."""
        asked = dict(enumerate(queries))
        _, report = self._steps(asked.get(0, ""))
        answers: dict[int, str] = {}
        for place, text in single_responses(self, asked):
            answers[place] = text
            report("responses_progress", completed=len(answers), total=len(asked))
        return [answers[place] for place in asked]

    def _get_single_response(self, query: str, index: int | None = None) -> str:
        """One answer. `index` is the query's place among the wordings: 0 for the original."""
        steps, _ = self._steps(query)
        return steps.answer(query)

    def judge_hallucination(
        self,
        original_query: str,
        original_response: str,
        paraphrased_queries: Sequence[str],
        paraphrased_responses: Sequence[str | None],
    ) -> HallucinationJudgment:
        """Compare answers that you have. Those that start with `Error:` are left out."""
        if len(paraphrased_queries) != len(paraphrased_responses):
            raise InvalidRequest("Give one of paraphrased_responses for each paraphrased query.")
        parse_request({"query": original_query})
        steps, report = self._steps(original_query)
        report("judging")
        return steps.judgment(
            [original_query, *paraphrased_queries], [original_response, *paraphrased_responses]
        )

    def detect_hallucination(
        self, query: str | None = None, n_paraphrases: int = 3, **fields: Any
    ) -> dict[str, Any]:
        """Run the whole check. `fields` are those of a request, such as `response` or `context`.

        Bad arguments raise `ValueError`. Any other failure comes back in the dict, with the
        verdict `inconclusive`.
        """
        request = parse_request({"query": query, "n_paraphrases": n_paraphrases, **fields})
        if request.callback_url:
            raise InvalidRequest("callback_url: needs the queue. Use Client.", "callback_url")
        self._clients.follow(self)
        state, report = self._engine.begin(request), partial(self._report, request.query)
        overridden = [
            name
            for name, own in _OWN_METHODS.items()
            if getattr(getattr(self, name), "__func__", None) is not own
        ]
        check = Check(self, overridden, self._engine, state)
        self._under_way.add(check)
        token = _current_check.set(check)
        try:
            result = as_dict(self._engine.run(state, report, check))
        except Exception as error:
            report("failed")
            return as_dict(crashed(state, error))
        finally:
            _current_check.reset(token)
            self._under_way.discard(check)
        if check.conflicting_facts is not None:
            result["conflicting_facts"] = check.conflicting_facts
        return result

    def _steps(self, query: str) -> tuple[OwnSteps, Report]:
        """The steps and the progress reporter of the check whose override is calling, if any.
        Otherwise new ones, for this call alone."""
        self._clients.follow(self)
        check = _current_check.get()
        if check is None or check.detector is not self:
            # An override's own threads do not inherit `_current_check`.
            asking = [other for other in self._under_way.copy() if query in other.asking]
            check = asking[0] if len(asking) == 1 else None
        if check:
            return check.own, silent
        alone = CheckState(CheckRequest.model_construct(query=""), self._settings.models)
        return OwnSteps(self._engine, alone), partial(self._report, query)

    def _qualified(self, provider: str, name: str) -> str:
        """The name as provider:model. A fine-tuned model's bare name has colons too."""
        known = ":" in name and provider_of(name) in (*PRESETS, *self._settings.endpoints)
        return name if known or not needs_model(name) else f"{provider}:{name}"

    def _report(self, query: str, stage: str, **details: int) -> None:
        percent = percent_of(stage, details.get("completed"), details.get("total"))
        log.info("%s: %d%%", stage, percent)
        if stage == "responses_progress":
            details.update(
                completed_responses=details["completed"], total_responses=details["total"]
            )
        if self.progress_callback is not None:
            try:
                self.progress_callback(stage, query=query, percent=percent, **details)
            except Exception:
                log.exception("The progress callback failed. The check goes on.")


#: The overridable methods, as they are before anybody patches the class.
_OWN_METHODS = {name: getattr(PAS2, name) for name in OVERRIDABLE}
