"""Retrieved passages, in the forms that retrieval libraries give them."""

from collections.abc import Mapping

from pydantic import BaseModel

#: LangChain's name for a passage's text comes second.
_TEXT_FIELDS = ("text", "page_content")


class Passage(BaseModel):
    id: str | None = None
    text: str


def as_passage(item: object) -> str | Passage:
    """Takes text, `{"id", "text"}`, or a LangChain document as an object or as a dict."""
    if isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], float):
        item = item[0]  # A search that gives each document with its score.
    if isinstance(item, str | Passage):
        return item
    if isinstance(item, bytes):
        return item.decode()

    def field(holder: object, name: str) -> object:
        return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)

    item = field(item, "kwargs") or item  # LangChain's `dumpd` wraps a document in this.
    text = next(
        (found for name in _TEXT_FIELDS if isinstance(found := field(item, name), str)), None
    )
    if text is None:
        raise ValueError('must be text, or a list of texts, {"id", "text"} objects or documents')
    metadata = field(item, "metadata")
    ids = (field(item, "id"), field(metadata, "id"), field(metadata, "source"))
    return Passage(id=next((str(found) for found in ids if found is not None), None), text=text)
