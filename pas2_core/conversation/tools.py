"""Tool definitions from any SDK, in OpenAI's form."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from .builder import objects, without_nulls

_SCHEMAS = ("input_schema", "parametersJsonSchema", "parameters_json_schema")
_HOSTED = (
    *("file_search", "web_search", "code_interpreter", "mcp", "image_generation", "computer"),
    *("google", "codeExecution", "code_execution", "urlContext", "url_context", "fileSearch"),
    *("retrieval", "cachePoint"),
)


def as_functions(tools: object) -> object:
    """A provider's hosted tools are left out, since no other model could call them."""
    if not isinstance(tools, list | tuple):
        return tools
    plain = to_jsonable_python(tools, fallback=lambda function: {"name": _name_of(function)})
    return [function for tool in plain for function in _functions(tool)] or None


def _name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _functions(tool: Any) -> Iterator[Any]:
    match found := without_nulls(tool):
        case {"functionDeclarations": inner} | {"function_declarations": inner} | {"tools": inner}:
            for each in objects(inner):
                yield from _functions(each)
        case {"toolSpec": dict(spec)}:
            schema = without_nulls(spec.get("inputSchema")).get("json")
            own = {name: spec.get(name) for name in ("name", "description")}
            yield from _functions(own | {"parameters": schema})
        case {"name": _} if "function" not in found:
            function = {
                k: found[k] for k in ("name", "description", "parameters", "strict") if k in found
            }
            for name in found.keys() & _SCHEMAS:
                function["parameters"] = found[name]
            yield {"type": "function", "function": function}
        case _ if not str(found.get("type") or next(iter(found), "")).startswith(_HOSTED):
            yield tool
