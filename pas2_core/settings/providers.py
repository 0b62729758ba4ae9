"""Settings of the models: which plays each role, and which this process can call."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    PositiveFloat,
    PositiveInt,
)
from pydantic_settings import NoDecode

from pas2_core.errors import InvalidRequest, SettingsError
from pas2_core.models import Method, Models

from .applications import App, app_name, app_variable, named_apps
from .endpoints import Endpoint, Quota, named_endpoints, preset_endpoint, variable
from .judge_registry import LOCAL_JUDGES, needs_model
from .presets import NAMED_ENDPOINT, PRESETS, Preset
from .values import HttpUrl, Key, Names, Seconds, split_names
from .variables import Variables

__all__ = [
    "Endpoint",
    "ProviderSettings",
    "Quota",
    "named_endpoints",
    "needs_model",
    "provider_of",
    "variable",
]

Dollars = Annotated[float, Field(ge=0)]

_NOT_NAMED = (
    "Only the operator may name a python: function, with PAS2_TARGET_MODEL, "
    "PAS2_ALLOWED_MODELS or --target-model."
)


def provider_of(model: str) -> str:
    return model.partition(":")[0].lower().replace("-", "_")


class ProviderSettings(BaseModel):
    # Models
    target_model: str = "mistral:mistral-large-latest"
    paraphrase_model: str = "mistral:mistral-large-latest"
    judge_model: str = "openai:gpt-6-luna"
    verifier_models: Names = []
    allowed_models: Names = []
    local_model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    #: Unset, a check tests consistency, and grounding too whenever it has evidence.
    methods: Annotated[list[Method] | None, NoDecode, BeforeValidator(split_names)] = None
    #: Start without the target's and the paraphraser's keys, for checks that bring their answers.
    judge_only: bool = False
    system_prompt: str = "You are a helpful assistant. Answer the question accurately and briefly."
    target_temperature: float | None = Field(None, ge=0)
    target_max_tokens: PositiveInt | None = None
    target_extra_body: dict[str, Any] = {}
    #: US dollars per million input, output and (if given) cached input tokens, by model.
    prices: dict[str, Annotated[tuple[Dollars, ...], Field(min_length=2, max_length=3)]] = {}
    #: Quotas by model. A provider's own quota holds as well.
    quotas: dict[str, Quota] = {}

    # Providers
    mistral_api_key: Key | None = Field(
        None, validation_alias=AliasChoices(*PRESETS["mistral"].keys)
    )
    mistral_base_url: HttpUrl | None = None
    mistral_rpm: PositiveFloat | None = None
    mistral_tpm: PositiveFloat | None = None
    mistral_concurrency: PositiveInt | None = None
    openai_api_key: Key | None = Field(None, validation_alias=AliasChoices(*PRESETS["openai"].keys))
    openai_base_url: HttpUrl | None = None
    openai_rpm: PositiveFloat | None = None
    openai_tpm: PositiveFloat | None = None
    openai_concurrency: PositiveInt | None = None
    endpoints: dict[str, Endpoint] = Field(default_factory=named_endpoints)
    apps: dict[str, App] = Field(default_factory=named_apps)
    #: The environment and `.env` as they were when these settings were read.
    variables: InstanceOf[Variables] = Field(
        default_factory=Variables.read, exclude=True, repr=False
    )

    # Calls
    call_timeout: Seconds = 300
    call_deadline: Seconds = 600
    call_attempts: PositiveInt = 5
    retry_backoff: Seconds = 0.25

    @property
    def models(self) -> Models:
        return Models(
            target=self.target_model,
            paraphrase=self.paraphrase_model,
            judge=self.judge_model,
            verifiers=self.verifier_models,
        )

    @property
    def named_models(self) -> list[str]:
        """Every model that the operator has named, by a setting or a flag."""
        return list(dict.fromkeys([*self.models.every(), *self.allowed_models]))

    @property
    def needed_models(self) -> list[str]:
        """The models that must work at start-up. Grounding alone needs only the judge."""
        compares = "consistency" in (self.methods or ["consistency"])
        asked = [self.target_model, self.paraphrase_model]
        needed = [
            *(asked if compares and not self.judge_only else ()),
            self.judge_model,
            *(self.verifier_models if compares else ()),
            *self.allowed_models,
        ]
        return list(dict.fromkeys(needed))

    @property
    def offered_models(self) -> list[str]:
        """Every model that a request may use: those needed, and the others that have their keys."""
        needed = self.needed_models
        offered = [m for m in self.named_models if m in needed or not self.why_not(m)]
        return list(dict.fromkeys([*offered, "facts"]))

    def preset(self, provider: str) -> Preset:
        """A provider's preset. A named endpoint with a preset's name takes only its adapter."""
        preset = PRESETS.get(provider)
        if provider in self.endpoints:
            return Preset(preset.adapter) if preset and preset.keys else NAMED_ENDPOINT
        if preset is None:
            raise SettingsError(
                f"Unknown provider {provider!r}. Use {', '.join(PRESETS | self.endpoints)}, "
                f"or define it with {variable(provider, 'URL')}."
            )
        return preset

    def endpoint(self, provider: str) -> Endpoint:
        if provider in self.endpoints:
            return self.endpoints[provider]
        if not self.preset(provider).keys:
            return Endpoint()
        fields = {"url": "base_url", "key": "api_key"} | {name: name for name in Quota.model_fields}
        given = {name: getattr(self, f"{provider}_{own}", None) for name, own in fields.items()}
        return preset_endpoint(provider, self.variables, given)

    def app(self, model: str) -> App:
        if (name := app_name(model)) not in self.apps:
            raise SettingsError(f"{model} has no address: set {app_variable(name, 'URL')}.")
        return self.apps[name]

    def is_application(self, model: str) -> bool:
        """Whether `model` is the user's own service or function, as opposed to a chat model."""
        provider = provider_of(model)
        return provider in ("app", "python") and provider not in self.endpoints

    def is_function(self, model: str) -> bool:
        return self.is_application(model) and provider_of(model) == "python"

    def quota_of(self, model: str) -> Quota:
        """The quota of this model alone. That of its provider is in `endpoint`."""
        quota = self.quotas.get(model, Quota())
        is_app = self.is_application(model) and not self.is_function(model)
        if is_app and (app := self.apps.get(app_name(model))):
            own = app.model_dump(include=set(Quota.model_fields))
            return Quota(**own | quota.model_dump(exclude_none=True))
        return quota

    def variable_of(self, model: str, setting: str) -> str:
        """The variable for a model's KEY, URL, RPM, TPM or CONCURRENCY, to name in a message."""
        if self.is_function(model):
            return "PAS2_QUOTAS" if setting.lower() in Quota.model_fields else "the function"
        if self.is_application(model):
            return app_variable(app_name(model), setting)
        provider = provider_of(model)
        return variable(provider, setting, named=provider in self.endpoints)

    def require(self, models: Iterable[str]) -> None:
        """Raise unless each model has a known provider, and a key where it needs one."""
        for role in (self.target_model, self.paraphrase_model, *self.verifier_models):
            if not needs_model(role):
                raise SettingsError(f"{role!r} is a judge. Name a chat model as provider:model.")
        for role in filter(self.is_application, (self.paraphrase_model, self.judge_model)):
            raise SettingsError(f"{role} can only answer. Paraphrase and judge with a chat model.")
        for model in models:
            if problem := self.why_not(model):
                raise SettingsError(problem + self._role_of(model))

    def _role_of(self, model: str) -> str:
        """A sentence on why `model` is needed, for a user who may not expect to need it."""
        if self.is_application(self.target_model) and model == self.paraphrase_model:
            return " It rewords the questions: PAS2_PARAPHRASE_MODEL names another."
        if ":" in model and model == self.judge_model != self.target_model:
            return " It is the judge: PAS2_JUDGE_MODEL names another, such as facts."
        return ""

    def why_not(self, model: str) -> str | None:
        """What keeps this process from calling a model, and what to do about it."""
        if not needs_model(model):
            return None
        if not model.partition(":")[2].strip():
            meant = get_close_matches(model.lower(), LOCAL_JUDGES, n=1)
            hint = f" Or did you mean the judge {meant[0]}?" if meant else ""
            return f"Write the model {model!r} as provider:model.{hint}"
        if self.is_function(model):
            return None if model in self.named_models else _NOT_NAMED
        provider = provider_of(model)
        try:
            preset, endpoint = self.preset(provider), self.endpoint(provider)
            if self.is_application(model):
                self.app(model)
        except SettingsError as error:
            return str(error)
        if preset.keys and not (endpoint.key or preset.free):
            return (
                f"{model} needs a key: set {variable(provider, 'KEY')}, "
                "or use --local for models that need none."
            )
        if preset.keys and not endpoint.url:
            return f"{model} needs an address: set {variable(provider, 'URL')}."
        return None

    def refuse_functions(self, named: Mapping[str, Iterable[str]]) -> None:
        """Raise if a request's `named_models` hold a function that the operator has not named."""
        for field, models in named.items():
            if any(self.is_function(m) and m not in self.named_models for m in models):
                raise InvalidRequest(f"{field}: {_NOT_NAMED}", field)

    def keyless(self) -> Self:
        """These settings with no role on a paid provider: what `--local` means."""

        def is_local(model: str) -> bool:
            return provider_of(model) == "local"

        local = self.target_model if is_local(self.target_model) else f"local:{self.local_model}"
        kept = {
            model
            for model in self.named_models
            if is_local(model) or self.is_application(model) or not needs_model(model)
        }
        return self.model_copy(
            update={
                "target_model": self.target_model if self.target_model in kept else local,
                "paraphrase_model": (
                    self.paraphrase_model if self.paraphrase_model in kept else local
                ),
                "judge_model": self.judge_model if self.judge_model in kept else "facts",
                "verifier_models": [m for m in self.verifier_models if m in kept],
                "allowed_models": [m for m in self.allowed_models if m in kept],
            }
        )
