"""From a client's arguments to a `CheckRequest`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from pydantic import BaseModel

from pas2_core.columns import frame_requests, is_frame
from pas2_core.errors import InvalidRequest
from pas2_core.models import CheckRequest, Method, parse_request

#: A question, or all the fields of a request.
Question = str | Mapping[str, Any] | CheckRequest
#: A message, a reply, or a list of messages or of stream events: dicts or an SDK's objects.
ChatObject = Mapping[str, Any] | BaseModel | Sequence[Any]


class CommonFields(TypedDict, total=False):
    """What a request may bring beside its question and answer. `CheckRequest` describes each."""

    messages: Sequence[Any] | ChatObject | str | None
    tools: Sequence[Any] | None
    methods: Method | Sequence[Method] | None
    max_paraphrases: int | None
    response_model: str | None
    paraphrased_queries: Sequence[str] | None
    paraphrased_responses: Sequence[str | None] | None
    system_prompt: str | ChatObject | None
    #: Texts, `{"id", "text"}` objects or LangChain documents.
    context: str | Sequence[Any] | None
    history: Sequence[ChatObject] | None
    repair: bool | None
    metadata: Mapping[str, Any] | None
    tags: Mapping[str, str] | None
    target_model: str | None
    paraphrase_model: str | None
    judge_model: str | None
    verifier_models: Sequence[str] | None
    callback_url: str | None


class RequestFields(CommonFields, total=False):
    response: str | ChatObject | None


def build_request(query: Question | None, defaults: Mapping[str, Any]) -> CheckRequest:
    """A field of `query` replaces its default, except that tags are merged by name."""
    if isinstance(query, CheckRequest):
        query = query.model_dump(exclude_unset=True)
    if not isinstance(query, Mapping):
        query = {} if query is None else {"query": query}
    fields = {**defaults, **query}
    common, own = defaults.get("tags"), query.get("tags") or {}
    if isinstance(common, Mapping) and isinstance(own, Mapping):
        fields["tags"] = {**common, **own}
    return parse_request(fields)


def questions_in(
    queries: Iterable[Question], metadata: Mapping[str, Any] | None
) -> Iterable[Question]:
    """The items of what `submit_many` was given. A frame's other columns join the `metadata`."""
    if is_frame(queries):
        return frame_requests(queries, metadata)
    if isinstance(queries, str | bytes | Mapping | CheckRequest) or not isinstance(
        queries, Iterable
    ):
        raise InvalidRequest(
            "queries: must be a list of questions or requests, or a DataFrame", "queries"
        )
    return queries
