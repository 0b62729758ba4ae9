"""What a caller asks for."""

import json
import re
from collections.abc import Mapping
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticSerializationError

from pas2_core.errors import InvalidRequest, first_problem

from .chat import Message

MAX_PARAPHRASES = 20
MAX_VERIFIERS = 4
MAX_METADATA_DEPTH = 32
#: More than a request has, so that this many always include an unknown one.
_MAX_FIELDS = 64
_FAIL_FAST = Field(fail_fast=True)

ModelName = Annotated[str, Field(min_length=1, max_length=300)]


class CheckRequest(BaseModel):
    """One check. What is supplied is taken as it is; the rest is generated."""

    model_config = ConfigDict(extra="forbid", protected_namespaces=())

    query: str = Field(description="The question", min_length=1)
    n_paraphrases: int = Field(3, ge=1, le=MAX_PARAPHRASES, strict=True)
    response: str | None = Field(None, description="An answer that you already have")
    response_model: ModelName | None = Field(None, description="The model that gave `response`")
    paraphrased_queries: list[str] | None = Field(None, min_length=1, max_length=MAX_PARAPHRASES)
    paraphrased_responses: list[str | None] | None = Field(
        None, min_length=1, max_length=MAX_PARAPHRASES, description="Null marks a lost answer"
    )
    system_prompt: str | None = None
    context: str | Annotated[list[str], _FAIL_FAST] | None = Field(
        None, description="Retrieved passages"
    )
    history: Annotated[list[Message], _FAIL_FAST] | None = Field(
        None, description="The chat before the question"
    )
    metadata: dict[str, JsonValue] | None = Field(None, description="Returned unchanged")
    target_model: ModelName | None = None
    paraphrase_model: ModelName | None = None
    judge_model: ModelName | None = None
    verifier_models: list[ModelName] | None = Field(None, max_length=MAX_VERIFIERS)
    callback_url: str | None = Field(None, max_length=2000, description="Gets the result")

    @model_validator(mode="before")
    @classmethod
    def _few_complaints(cls, fields: Any) -> Any:
        """Describing every fault of a huge request would take seconds, hence `_FAIL_FAST` too."""
        if not isinstance(fields, dict) or len(fields) <= _MAX_FIELDS:
            return fields
        return dict(islice(fields.items(), _MAX_FIELDS))

    @field_validator("query", "response", mode="before")
    @classmethod
    def _not_blank(cls, text: object) -> object:
        if isinstance(text, str) and not text.strip():
            raise ValueError("is empty: give some text")
        return text

    @field_validator("paraphrased_queries")
    @classmethod
    def _no_blank_wording(cls, wordings: list[str] | None) -> list[str] | None:
        if wordings and not all(wording.strip() for wording in wordings):
            raise ValueError("holds an empty wording: remove it")
        return wordings

    @field_validator("paraphrased_responses")
    @classmethod
    def _lined_up(
        cls, answers: list[str | None] | None, info: ValidationInfo
    ) -> list[str | None] | None:
        wordings = info.data.get("paraphrased_queries")
        if answers and wordings and len(answers) != len(wordings):
            raise ValueError(
                f"has {len(answers)} answers for {len(wordings)} paraphrased_queries: give one each"
            )
        return answers

    @field_validator("metadata")
    @classmethod
    def _storable(cls, metadata: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        if metadata:
            if _depth(metadata) > MAX_METADATA_DEPTH:
                raise ValueError(f"is nested more than {MAX_METADATA_DEPTH} levels deep")
            json.dumps(metadata, allow_nan=False)  # NaN would come back as null.
            if re.search("[\ud800-\udfff]", "".join(metadata)):  # pydantic would alter the key.
                raise ValueError("is not valid Unicode text")
        return metadata

    @property
    def wordings(self) -> int:
        """How many paraphrases this check has."""
        return len(self.paraphrased_queries or self.paraphrased_responses or ()) or (
            self.n_paraphrases
        )

    @property
    def needs_paraphrases(self) -> bool:
        return self.paraphrased_queries is None and self.paraphrased_responses is None

    @property
    def target_calls(self) -> int:
        """How many answers the target model has to give."""
        return (self.response is None) + (0 if self.paraphrased_responses else self.wordings)

    @property
    def named_models(self) -> dict[str, list[str]]:
        """The models that the request names, by field."""
        single = ("target_model", "paraphrase_model", "judge_model")
        named = {field: [model] for field in single if (model := getattr(self, field))}
        return named | {"verifier_models": self.verifier_models or []}

    def stored(self) -> bytes:
        """The request as compact JSON."""
        try:
            return self.model_dump_json(exclude_defaults=True).encode()
        except PydanticSerializationError:
            texts = {
                name: json.dumps(value, ensure_ascii=False)
                for name, value in self.model_dump().items()
            }
            field = next((n for n, text in texts.items() if re.search("[\ud800-\udfff]", text)), "")
            raise InvalidRequest(f"{field}: is not valid Unicode text", field) from None

    def check_size(self, max_query_chars: int, max_request_bytes: int) -> None:
        for field, texts in (
            ("query", [self.query]),
            ("paraphrased_queries", self.paraphrased_queries or []),
        ):
            if (longest := max(map(len, texts), default=0)) > max_query_chars:
                raise InvalidRequest(
                    f"{field}: has {longest:,} characters and the limit is {max_query_chars:,}. "
                    "Pass documents as context, or raise PAS2_MAX_QUERY_CHARS.",
                    field,
                )
        if (size := len(self.stored())) > max_request_bytes:
            raise InvalidRequest(
                f"The request has {size:,} bytes and the limit is {max_request_bytes:,}. "
                "Shorten it, or raise PAS2_MAX_REQUEST_BYTES."
            )


class Models(BaseModel):
    """Who plays each role in a check."""

    target: str
    paraphrase: str
    judge: str
    verifiers: list[str] = []

    def chosen_by(self, request: CheckRequest) -> Self:
        """These defaults, with the models that the request names in their place."""
        verifiers = self.verifiers if request.verifier_models is None else request.verifier_models
        return type(self)(
            target=request.target_model or self.target,
            paraphrase=request.paraphrase_model or self.paraphrase,
            judge=request.judge_model or self.judge,
            verifiers=list(dict.fromkeys(verifiers)),
        )

    def every(self) -> list[str]:
        return list(dict.fromkeys([self.target, self.paraphrase, self.judge, *self.verifiers]))


def parse_request(fields: Mapping[str, Any]) -> CheckRequest:
    """Validate a request, raising a one-line `InvalidRequest` that names the field."""
    try:
        return CheckRequest.model_validate(fields)
    except ValidationError as error:
        field, problem = first_problem(error)
        if field == "n_paraphrases":
            problem = f"must be a whole number from 1 to {MAX_PARAPHRASES}"
        raise InvalidRequest(f"{field}: {problem}", field) from None


def _depth(value: JsonValue) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0
