"""Adds and erases the history's checks, with their totals. The caller holds the write lock."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, or_, select

from . import counting, expiry, words
from .inserting import insert, upsert
from .models import UNKNOWN_MODEL, EndedCheck
from .schema import FAULT_MARK, PER_MILLISECOND, SCREENED_MARK, checks, contents, erasures, tags

#: The most checks that one transaction takes, which bounds how long others wait for the lock.
CHUNK = 500
_LABEL = ("label", "sampled", "labelled_at")


@dataclass(slots=True)
class Prepared:
    """A check's rows, worked out before the lock is taken. They have no position yet."""

    ended_ms: int
    check: dict[str, Any]
    content: dict[str, Any]
    tags: dict[str, str]
    terms: set[int]
    marks: list[str]


def prepare(ended: EndedCheck) -> Prepared:
    result = ended.result
    request = {k: v for k, v in (ended.request or {}).items() if k != "callback_url"}
    own_tags = ended.tags or (result.tags if result else None) or request.get("tags") or {}
    named = result.answers[0].model if result and result.answers else None
    check: dict[str, Any] = {
        "id": ended.id,
        "project": ended.project,
        "batch": ended.batch,
        "status": ended.status,
        "outcome": result.verdict if result else "cancelled",
        "error": result.error.code if result and result.error else "",
        "model": (ended.model or named or UNKNOWN_MODEL).replace("\0", "\ufffd"),
        "cost": result.usage.cost if result else 0.0,
        "has_text": not ended.text_expired,
        **dict.fromkeys(_LABEL),
    }
    marks = [FAULT_MARK + fault for fault in result.faults] if result else []
    marks += [SCREENED_MARK] if result and result.screened else []
    terms = set()
    if ended.text_expired:
        result, request = result and expiry.without_text(result), {}
    else:
        terms = words.word_terms(_searchable_text(ended))
        terms |= words.field_terms({name: check[name] for name in words.FIELDS}, own_tags)
    content = {
        "tags": json.dumps(own_tags, ensure_ascii=False),
        "note": None,
        "result": result.model_dump_json(exclude_defaults=True) if result else None,
        "request": json.dumps(request, ensure_ascii=False) if request else None,
    }
    return Prepared(round(ended.finished_at * 1000), check, content, own_tags, terms, marks)


def _searchable_text(ended: EndedCheck) -> str:
    request, result = ended.request or {}, ended.result
    texts = [request.get("query"), request.get("response")]
    if result:
        texts += [result.original_query, result.original_response, result.summary]
        texts += [text for answer in result.answers for text in (answer.query, answer.text)]
        texts += [notice.message for notice in (*result.warnings, result.error) if notice]
    return " ".join({text for text in texts if isinstance(text, str)})


def add(connection: Connection, batch: Sequence[Prepared]) -> int:
    """Store checks, and return how many were new. A later ending replaces an earlier one."""
    latest = {new.check["id"]: new for new in sorted(batch, key=lambda new: new.ended_ms)}
    for job_id in _erased_since(connection, latest.values()):
        latest.pop(job_id, None)
    replaced = []
    known = select(checks, contents.c.note).join(contents, contents.c.position == checks.c.position)
    for old in connection.execute(known.where(checks.c.id.in_(latest))).all():
        new = latest[old.id]
        if new.ended_ms <= old.position // PER_MILLISECOND:
            del latest[old.id]
            continue
        replaced.append(old.position)
        # A label is about an answer, and a retry asks for a new one unless it was supplied.
        if "response" in json.loads(new.content["request"] or "{}"):
            new.check |= {"label": old.label, "sampled": False, "labelled_at": old.labelled_at}
            new.content["note"] = old.note
    if replaced:
        remove(connection, checks.c.position.in_(replaced))
    if latest:
        _insert(connection, _positioned(connection, latest.values()))
    return len(latest)


def _erased_since(connection: Connection, batch: Collection[Prepared]) -> list[str]:
    """The ids of the checks that were deleted after they ended, alone or with their batch."""
    names = {new.check[name] for new in batch for name in ("id", "batch")} - {None}
    found = connection.execute(select(erasures).where(erasures.c.id.in_(names)))
    times = {(row.id, row.project): round(row.erased_at * 1000) for row in found}
    return [
        new.check["id"]
        for new in (batch if times else ())
        for name in ("id", "batch")
        for project in ("", new.check["project"])
        if times.get((new.check[name], project), 0) >= new.ended_ms
    ]


def _positioned(connection: Connection, batch: Iterable[Prepared]) -> dict[int, Prepared]:
    placed: dict[int, Prepared] = {}
    # Half of a millisecond's positions are left for those that find their first choice taken.
    wanting = [
        (new.ended_ms * PER_MILLISECOND + _spread(new) % (PER_MILLISECOND // 2), new)
        for new in batch
    ]
    while wanting:
        wanted = checks.c.position.in_([position for position, _ in wanting])
        taken = set(connection.scalars(select(checks.c.position).where(wanted)))
        displaced = []
        for position, new in wanting:
            if position in taken or position in placed:
                displaced.append((position + 1, new))
            else:
                placed[position] = new
        wanting = displaced
    return dict(sorted(placed.items()))


def _spread(new: Prepared) -> int:
    return zlib.crc32(new.check["id"].encode())


def _insert(connection: Connection, placed: Mapping[int, Prepared]) -> None:
    rows = [new.check | {"position": position} for position, new in placed.items()]
    insert(connection, checks, rows)
    insert(connection, contents, [new.content | {"position": at} for at, new in placed.items()])
    tag_rows = [
        {"position": position, "name": name, "value": value}
        for position, new in placed.items()
        for name, value in (new.tags | dict.fromkeys(new.marks, "")).items()
    ]
    insert(connection, tags, tag_rows)
    words.add(connection, {at: new.terms for at, new in placed.items() if new.terms})
    counting.change(connection, [(row, placed[row["position"]].tags) for row in rows], sign=1)


def named_by(ids: Collection[str], project: str) -> ColumnElement[bool]:
    """The checks that have one of `ids` as their own or as their batch's. "" is any project."""
    named = select(checks.c.position).where(or_(checks.c.id.in_(ids), checks.c.batch.in_(ids)))
    found = checks.c.position.in_(named.correlate(None))
    # The empty string keeps SQLite from walking the project's whole index.
    return found & (checks.c.project + "" == project) if project else found


def ended_by(times: Mapping[str, float]) -> ColumnElement[bool]:
    """The checks that ended no later than the time given for their id or their batch's."""
    limits = {name: (round(at * 1000) + 1) * PER_MILLISECOND for name, at in times.items()}
    own, batch = (case(limits, value=name, else_=0) for name in (checks.c.id, checks.c.batch))
    return (checks.c.position < own) | (checks.c.position < batch)


def remove(connection: Connection, which: ColumnElement[bool]) -> int:
    """Erase up to `CHUNK` checks. Returns how many."""
    stored = select(checks, contents.c.tags).join(
        contents, contents.c.position == checks.c.position
    )
    rows = connection.execute(stored.where(which).limit(CHUNK)).all()
    if not rows:
        return 0
    positions = [row.position for row in rows]
    for table in (checks, contents, tags):
        connection.execute(table.delete().where(table.c.position.in_(positions)))
    words.remove(connection, positions)
    counting.change(connection, [(row._asdict(), json.loads(row.tags)) for row in rows], sign=-1)
    return len(rows)


def note_erasures(connection: Connection, erased: Sequence[tuple[str, str, float]]) -> None:
    """Remember deletes. Each is an id, a project or "", and the time of the delete."""

    def later(new: Any) -> dict[str, Any]:
        old = erasures.c.erased_at
        return {"erased_at": case((new.erased_at > old, new.erased_at), else_=old)}

    rows = [{"id": name, "project": project, "erased_at": at} for name, project, at in erased]
    upsert(connection, erasures, rows, later)
