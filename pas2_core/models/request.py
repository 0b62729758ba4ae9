"""What a caller asks for."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticSerializationError

from pas2_core.conversation import UNREAD_PART, Message, Passage, as_passage, plain_fields
from pas2_core.errors import InvalidRequest, first_problem

from .result import Method

MAX_PARAPHRASES = 20
MAX_VERIFIERS = 4
MAX_TAGS = 10
MAX_CLAIMS = 2000
TOO_MANY_CLAIMS = (
    f"has more than {MAX_CLAIMS:,} sentences, lines or JSON values. Check it in several parts."
)
_CLAIM_END = re.compile(r"(?<=\S)(?:[ \t]*+[\r\n]|(?<!\d)[.!?] (?=\S)|[。！？](?=\S))")
_JSON_VALUE_END = re.compile(rf'{_CLAIM_END.pattern}|,(?= ?["{{\[\d])')
MAX_METADATA_DEPTH = 32
#: Of messages and tool definitions, whose JSON schemas nest deeply.
MAX_DEPTH = 64
#: More than a request has, so that this many always include an unknown one.
_MAX_FIELDS = 64
_FAIL_FAST = Field(fail_fast=True)
_ANY_SHAPE = WithJsonSchema({"type": "array"}, mode="validation")

ResponseOutcome = Literal["cut_off", "refused", "filtered", "tool_call"]
ModelName = Annotated[str, Field(min_length=1, max_length=300)]
TagName = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f:=]+$", max_length=64)]
TagValue = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]*$", max_length=200)]


def _query_or_messages(schema: dict[str, Any]) -> None:
    """In JSON Schema, either field will do as the question."""
    schema["anyOf"] = [{"required": ["query"]}, {"required": ["messages"]}]
    schema.pop("required", None)


class CheckRequest(BaseModel):
    """One check. What is supplied is taken as it is; the rest is generated."""

    model_config = ConfigDict(
        extra="forbid", protected_namespaces=(), json_schema_extra=_query_or_messages
    )

    query: str = Field(description="The question", min_length=1)
    n_paraphrases: int = Field(3, ge=1, le=MAX_PARAPHRASES, strict=True)
    max_paraphrases: int | None = Field(
        None,
        ge=1,
        le=MAX_PARAPHRASES,
        strict=True,
        description="Ask more wordings, up to this many, while the answers are not clearly alike",
    )
    methods: list[Method] | None = Field(
        None,
        min_length=1,
        max_length=2,
        description="By default consistency, with grounding whenever there is evidence",
    )
    response: Annotated[
        str | None,
        WithJsonSchema({"type": ["string", "object", "array", "null"]}, mode="validation"),
    ] = Field(None, description="An answer that you have: text, or any SDK's reply or stream")
    response_outcome: ResponseOutcome | None = Field(
        None, description="How `response` ended, if not well. A completion fills this in"
    )
    response_id: str | None = Field(None, max_length=300, description="The completion's own id")
    response_model: ModelName | None = Field(None, description="The model that gave `response`")
    paraphrased_queries: list[str] | None = Field(None, min_length=1, max_length=MAX_PARAPHRASES)
    paraphrased_responses: list[str | None] | None = Field(
        None, min_length=1, max_length=MAX_PARAPHRASES, description="Null marks a lost answer"
    )
    system_prompt: Annotated[
        str | None,
        WithJsonSchema({"type": ["string", "object", "array", "null"]}, mode="validation"),
    ] = None
    context: str | Annotated[list[str | Passage], _FAIL_FAST] | None = Field(
        None, description="Retrieved passages"
    )
    history: Annotated[list[Message], _FAIL_FAST, _ANY_SHAPE] | None = Field(
        None, description="The chat before the question"
    )
    partial_history: bool | None = Field(
        None, description="Earlier messages are missing. `previous_response_id` fills this in"
    )
    messages: list[Any] | dict[str, Any] | str | None = Field(
        None,
        exclude=True,
        description="Any SDK's conversation, in place of `query` and `history`",
    )
    tool_turns: Annotated[list[Message], _FAIL_FAST, _ANY_SHAPE] | None = Field(
        None, description="Tool calls and results after the question. `messages` fills this in"
    )
    tools: Annotated[list[dict[str, JsonValue]], _FAIL_FAST] | None = Field(
        None, description="Tool definitions, sent with every wording"
    )
    repair: bool | None = Field(None, description="Give a flagged answer a `repaired_response`")
    metadata: dict[str, JsonValue] | None = Field(None, description="Returned unchanged")
    tags: dict[TagName, TagValue] | None = Field(
        None, max_length=MAX_TAGS, description="Returned in the result, and they group the history"
    )
    target_model: ModelName | None = None
    paraphrase_model: ModelName | None = None
    judge_model: ModelName | None = None
    verifier_models: list[ModelName] | None = Field(None, max_length=MAX_VERIFIERS)
    callback_url: str | None = Field(None, max_length=2000, description="Gets the result")

    @model_validator(mode="before")
    @classmethod
    def _from_any_shape(cls, fields: Any) -> Any:
        """A conversation and a completion become the plain fields that the steps read."""
        if not isinstance(fields, dict):
            return fields
        # Describing every fault of a huge request would take seconds, hence `_FAIL_FAST` too.
        fields = dict(islice(fields.items(), _MAX_FIELDS))
        for name in ("messages", "history", "tool_turns", "tools", "response"):
            if _is_deeper(fields.get(name), MAX_DEPTH):
                raise InvalidRequest(f"is nested more than {MAX_DEPTH} levels deep", name)
        fields = plain_fields(fields)
        for name in ("response_outcome", "response_id"):
            if fields.get(name) is not None and fields.get("response") is None:
                raise InvalidRequest("describes a `response`, and none is given", name)
        return fields

    @model_validator(mode="after")
    def _asks_nothing_blind(self) -> Self:
        """A model that is asked again without the picture cannot give the same answer."""
        if self.response is None and self.has_unread_parts:
            raise InvalidRequest(
                "has a picture or a file, which PAS2 cannot send on: give the `response`",
                "messages",
            )
        if self.methods is None and self.paraphrased_responses is None and self.has_unread_parts:
            self.methods = ["grounding"]
        return self

    @field_validator("tags", mode="wrap")
    @classmethod
    def _short_texts(cls, tags: object, validate: ValidatorFunctionWrapHandler) -> object:
        """A number or a truth value is taken as its text."""
        if isinstance(tags, Mapping):
            tags = {k: json.dumps(v) if isinstance(v, int | float) else v for k, v in tags.items()}
        try:
            return validate(tags)
        except ValidationError:
            raise ValueError(
                f"must be up to {MAX_TAGS} names, each of 1 to 64 characters with no : or =, "
                "and for each a value of up to 200 characters on one line"
            ) from None

    @field_validator("context", mode="before")
    @classmethod
    def _as_passages(cls, context: object) -> object:
        if context is None or isinstance(context, str | bytes):
            return context
        if isinstance(context, Iterable) and not isinstance(context, Mapping | BaseModel):
            return list(map(as_passage, context))
        return [as_passage(context)]

    @field_validator("methods", mode="before")
    @classmethod
    def _one_or_more(cls, methods: object) -> object:
        return [m.strip() for m in methods.split(",")] if isinstance(methods, str) else methods

    @field_validator("max_paraphrases")
    @classmethod
    def _no_fewer(cls, most: int | None, info: ValidationInfo) -> int | None:
        if most is not None and most < (first := info.data.get("n_paraphrases", 1)):
            raise ValueError(f"is below n_paraphrases ({first}), which is where a check starts")
        return most

    @field_validator("query", "response", mode="before")
    @classmethod
    def _not_blank(cls, text: object) -> object:
        if isinstance(text, str) and not text.strip():
            raise ValueError("is empty: give some text")
        if isinstance(text, list):
            raise ValueError("must be text. Pass a conversation as `messages`")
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
            if _is_deeper(metadata, MAX_METADATA_DEPTH):
                raise ValueError(f"is nested more than {MAX_METADATA_DEPTH} levels deep")
            json.dumps(metadata, allow_nan=False)  # NaN would come back as null.
            if re.search("[\ud800-\udfff]", "".join(metadata)):  # pydantic would alter the key.
                raise ValueError("is not valid Unicode text")
        return metadata

    @property
    def paraphrase_count(self) -> int:
        """How many paraphrases it brings, or else `n_paraphrases`."""
        return len(self.paraphrased_queries or self.paraphrased_responses or ()) or (
            self.n_paraphrases
        )

    @property
    def most_paraphrases(self) -> int:
        """How many it has after every round that `max_paraphrases` allows."""
        if self.needs_paraphrases:
            return self.max_paraphrases or self.n_paraphrases
        return min(self.paraphrase_count, self.max_paraphrases or MAX_PARAPHRASES)

    @property
    def first_paraphrases(self) -> int:
        """How many of those it asks in its first round."""
        most = self.most_paraphrases
        return min(self.n_paraphrases, most) if self.max_paraphrases else most

    @property
    def needs_paraphrases(self) -> bool:
        return self.paraphrased_queries is None and self.paraphrased_responses is None

    @property
    def passages(self) -> list[Passage]:
        """The context in one form."""
        given = [self.context] if isinstance(self.context, str) else self.context or []
        return [Passage(text=item) if isinstance(item, str) else item for item in given]

    @property
    def conversation(self) -> list[Message]:
        """Every message that the request brings, in the order that `Evidence.index` counts."""
        system = [Message(role="system", content=self.system_prompt)] if self.system_prompt else []
        question = Message(role="user", content=self.query)
        return [*system, *(self.history or ()), question, *(self.tool_turns or ())]

    @property
    def has_system_prompt(self) -> bool:
        """Whether it brings one in place of the default, if only an empty one."""
        in_history = any(turn.role == "system" for turn in self.history or ())
        return self.system_prompt is not None or in_history

    @property
    def has_evidence(self) -> bool:
        """Whether it brings a passage or a tool's result."""
        results = (turn.content for turn in self.conversation if turn.role == "tool")
        return any(text.strip() for text in (*(p.text for p in self.passages), *results))

    @property
    def has_unread_parts(self) -> bool:
        """Whether a message had a picture, a recording or a file."""
        return any(UNREAD_PART in turn.content for turn in self.conversation)

    @property
    def named_models(self) -> dict[str, list[str]]:
        """The models that the request names, by field."""
        single = ("target_model", "paraphrase_model", "judge_model")
        named = {field: [model] for field in single if (model := getattr(self, field))}
        return named | {"verifier_models": self.verifier_models or []}

    def identity(self) -> bytes:
        """What an idempotency key stands for. It never changes from one release to the next."""
        return json.dumps(json.loads(self.stored()), sort_keys=True).encode()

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
        # The limit is on what is reworded or asked of a model.
        only_read = self.response is not None and self.methods == ["grounding"]
        for field, texts in (
            ("query", [] if only_read else [self.query]),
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
        answers = {"response": [self.response], "paraphrased_responses": self.paraphrased_responses}
        for field, given in answers.items():
            if any(has_too_many_claims(text or "") for text in given or ()):
                raise InvalidRequest(f"{field}: {TOO_MANY_CLAIMS}", field)


def has_too_many_claims(answer: str) -> bool:
    """Counts without parsing, so that a huge answer is refused at once."""
    ends = _JSON_VALUE_END if answer.lstrip().startswith(("{", "[", "```")) else _CLAIM_END
    return any(islice(ends.finditer(answer), MAX_CLAIMS, None))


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


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(item, levels - 1) for item in inner)
