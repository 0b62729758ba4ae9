"""Spans' attributes, in the GenAI conventions, OpenInference's and OpenLLMetry's."""

from collections.abc import Mapping
from typing import Any

from ..builder import without_nulls
from ..traces import Kind, parsed

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("llm", "chat", "text_completion", "generate_content", "completion"), "model"),
    **dict.fromkeys(("generation",), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("retriever", "retrieval"), "retriever"),
    **dict.fromkeys(("chain", "agent", "invoke_agent", "invoke_workflow", "workflow"), "chain"),
    **dict.fromkeys(("guardrail", "evaluator", "embedding", "embeddings", "reranker"), "aside"),
}
_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name", "llm.request.type"),
    "traceloop.span.kind",
)


def kind_named(name: object) -> Kind:
    return _KINDS.get(str(name).lower(), "other")


def span_fields(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Span` that its attributes give."""

    def first(*names: str) -> Any:
        return next((attributes[n] for n in names if attributes.get(n) not in (None, "")), None)

    def listed(name: str) -> list[Any] | None:
        """An exporter's limit on attributes may have cut the JSON short."""
        return found if isinstance(found := parsed(first(name)), list) else None

    def text(*names: str) -> str | None:
        found = first(*names)
        found = found[0] if isinstance(found, list) and found else found
        return found if isinstance(found, str) else None

    model = text("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
    kind = kind_named(first(*_KIND_KEYS) or (model and "llm"))
    if kind in ("other", "aside"):
        return {"kind": kind}
    asked = (
        listed("gen_ai.input.messages")
        or _messages(attributes, "llm.input_messages.")
        or _messages(attributes, "gen_ai.prompt.")
    )
    if isinstance(asked, list) and (system := parsed(first("gen_ai.system_instructions"))):
        asked = [{"role": "system", "content": system}, *asked]
    said = (
        listed("gen_ai.output.messages")
        or _messages(attributes, "llm.output_messages.")
        or _messages(attributes, "gen_ai.completion.")
    )
    if (
        kind == "model"
        and isinstance(said, list)
        and first("gen_ai.output.messages", "gen_ai.completion.0.role")
    ):
        said = said[:1]  # The others are further choices.
    found = [each.get("document", each) for each in _numbered(attributes, "retrieval.documents.")]
    given = first("gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input")
    result = first(
        "gen_ai.tool.call.result",
        "gen_ai.retrieval.documents",
        "output.value",
        "traceloop.entity.output",
    )
    fields = {
        "kind": kind,
        "name": text("gen_ai.tool.name", "tool.name", "traceloop.entity.name"),
        "input": asked or given,
        "output": said or found or result,
        "model": model,
        "call_id": text("gen_ai.tool.call.id", "tool.id", "tool_call.id"),
        "finish_reason": text(
            "gen_ai.response.finish_reasons",
            "llm.finish_reason",
            "gen_ai.completion.0.finish_reason",
        ),
    }
    # OpenInference writes this where it was told to hide content.
    return {k: v for k, v in without_nulls(fields).items() if v != "__REDACTED__"}


def _messages(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """In OpenAI's form. Without content capture they have roles alone, and count as none."""
    messages = []
    for each in _numbered(attributes, prefix):
        message = without_nulls(each.get("message", each))
        parts = [without_nulls(p.get("message_content")) for p in _listed(message.get("contents"))]
        content = message.get("content")
        blocks = parsed(content)
        if isinstance(blocks, list) and blocks and all("type" in without_nulls(b) for b in blocks):
            content = content if message.get("role") == "tool" else blocks
        calls = []
        for held in _listed(message.get("tool_calls")):
            call = without_nulls(held.get("tool_call", held))
            calls.append({"id": call.get("id")} | without_nulls(call.get("function", call)))
        message |= {"content": content or parts or None, "tool_calls": calls}
        messages.append({"role": "user" if "prompt" in prefix else "assistant"} | message)
    shown = (m["tool_calls"] or m["content"] not in (None, "__REDACTED__") for m in messages)
    return messages if any(shown) else []


def _numbered(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The objects that were flattened into `PREFIX.N.a.b`, in the order of N."""
    tree: dict[str, Any] = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            *steps, leaf = name.removeprefix(prefix).split(".", 8)
            node = tree
            for step in steps:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node[leaf] = value
    return _listed(tree)


def _listed(tree: object) -> list[dict[str, Any]]:
    nodes = without_nulls(tree)
    numbers = sorted(filter(str.isdecimal, nodes), key=lambda number: (len(number), number))
    return [nodes[number] for number in numbers if isinstance(nodes[number], dict)]
