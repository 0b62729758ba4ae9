"""The history's interface for the server, the commands and the workers: read, label, erase."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

from sqlalchemy import Connection, select

from pas2_core.errors import BacklogFull, InvalidRequest, JobNotFound, Unavailable
from pas2_core.jobs.archive import Archive, Erasure
from pas2_core.jobs.connection.link import Link
from pas2_core.settings import Settings

from . import expiry, reading, review, statistics, words, writing
from .database import Database, own_database, own_database_url
from .entries import ended_check
from .inserting import insert
from .models import (
    ClaimLabel,
    EndedCheck,
    Facets,
    Filter,
    Group,
    Label,
    LabelChanged,
    Page,
    ReviewFigures,
    StoredCheck,
    checked_text,
)
from .projects import Projects
from .schema import CLAIM_MARK, DAY, checks, contents, erasures, tags
from .selection import ID, selection

MAX_PAGE = 500
MAX_NOTE_CHARS = 10_000
#: How many checks an export reads at once. Each may hold megabytes of passages.
_EXPORT_CHUNK = 50
#: How long a delete is remembered: longer than a worker can hold a check that it read earlier.
_ERASURES_KEPT = 7 * DAY
_MAX_CURSOR_DIGITS = 18

# `History.list` hides the built-in name within the class.
_Checks = list[StoredCheck]
_Groups = list[Group]


class History:
    """Every call blocks, is safe across threads, and may raise `HistoryUnavailable`.

    A `project` of None stands for every project. With an `archive`, checks that are deleted in
    Redis and not yet erased here are hidden.
    """

    def __init__(self, url: str, archive: Archive | None = None) -> None:
        self.database = Database(url)
        self.projects = Projects(self.database)
        self._archive = archive

    @classmethod
    def configured(cls, settings: Settings, link: Link | None = None) -> Self | None:
        """The history at `PAS2_DATABASE_URL`, or that of `pas2 up` if its Redis is in use."""
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        elif not settings.redis_url and own_database(settings.data_dir).exists():
            url = own_database_url(settings.data_dir)
        else:
            return None
        return cls(url, Archive(link) if link else None)

    def close(self) -> None:
        self.database.close()

    def get(self, job_id: str, project: str | None = None) -> StoredCheck | None:
        return self.get_many([job_id], project, with_request=True).get(job_id)

    def get_many(
        self, job_ids: Collection[str], project: str | None = None, *, with_request: bool = False
    ) -> dict[str, StoredCheck]:
        named = checks.c.id.in_([job_id for job_id in job_ids if ID.fullmatch(job_id)])
        with self.database.reading() as connection:
            rows = connection.execute(select(checks.c.position, checks.c.project).where(named))
            positions = [row.position for row in rows if project in (None, row.project)]
            found = reading.load(connection, positions, with_request=with_request)
        return {check.id: check for check in self._undeleted(found)}

    def list(self, chosen: Filter, cursor: str | None = None, limit: int = 50) -> Page:
        """A page of checks, newest first. A cursor stays good however many checks come or go."""
        _check_limit(limit)
        with self.database.reading() as connection:
            query, position = selection(connection, chosen, before=_position_of(cursor))
            query = query.add_columns(position).order_by(position.desc()).limit(limit + 1)
            positions = connection.scalars(query).all()
            found = reading.load(connection, positions[:limit], with_request=False)
        more = len(positions) > limit
        return Page(
            checks=self._undeleted(found), next_cursor=str(positions[limit - 1]) if more else None
        )

    def stats(self, chosen: Filter, by: str | None = None) -> _Groups:
        with self.database.reading() as connection:
            return statistics.groups(connection, chosen, by)

    def stats_and_total(self, chosen: Filter, by: str) -> tuple[_Groups, Group]:
        """The groups and their total, read in one transaction."""
        with self.database.reading() as connection:
            return statistics.groups_and_total(connection, chosen, by)

    def facets(self, chosen: Filter) -> Facets:
        with self.database.reading() as connection:
            return statistics.facets(connection, chosen)

    def label(
        self,
        job_id: str,
        hallucinated: bool,
        note: str | None = None,
        project: str | None = None,
        sampled: bool = False,
        claims: Sequence[ClaimLabel] | None = None,
        replaces: float | None = None,
    ) -> Label:
        """Label a check, which then keeps its text. `sampled` stays set when a label changes.

        `replaces` is the `labelled_at` that the caller saw, or 0 for no label: see `LabelChanged`.
        """
        checked_text(note or "", "note", MAX_NOTE_CHARS)
        check = self._ended(job_id, project)
        old, answer = check.label, check.result.original_response if check.result else None
        if claims is None:
            claims = [c for c in (old.claims if old else ()) if hallucinated or not c.hallucinated]
        elif not all(c.start < c.end <= len(answer or "") for c in claims):
            raise InvalidRequest("claims: must lie within the answer", "claims")
        elif any(claim.hallucinated for claim in claims) and not hallucinated:
            raise InvalidRequest("claims: an answer with a wrong claim is hallucinated", "claims")
        label = Label(
            hallucinated=hallucinated,
            note=note,
            sampled=sampled or bool(old and old.sampled),
            labelled_at=time.time(),
            claims=[*claims],
        )
        self._set_label(job_id, label, replaces)
        return label

    def unlabel(self, job_id: str, project: str | None = None) -> None:
        self._ended(job_id, project)
        self._set_label(job_id, None)

    def review_queue(self, chosen: Filter, limit: int = 20) -> _Checks:
        _check_limit(limit)
        with self.database.reading() as connection:
            positions = review.queue(connection, chosen, limit)
            found = reading.load(connection, positions, with_request=True)
        return self._undeleted(found)

    def review_figures(self, chosen: Filter) -> ReviewFigures:
        with self.database.reading() as connection:
            return review.figures(connection, chosen)

    def export_labels(self, chosen: Filter) -> Iterator[bytes]:
        """The labelled checks as JSON lines, oldest first. A slow reader holds no connection."""
        labelled = replace(chosen, label=chosen.label or "any")
        with self.database.reading() as connection:
            weights = review.weights(connection, chosen)
            query, position = selection(connection, labelled)
            positions = connection.scalars(query.add_columns(position).order_by(position)).all()

        def lines() -> Iterator[bytes]:
            for start in range(0, len(positions), _EXPORT_CHUNK):
                chunk = positions[start : start + _EXPORT_CHUNK]
                with self.database.reading() as connection:
                    found = reading.load(connection, chunk, with_request=True)
                for check in self._undeleted(found):
                    if line := review.exported_line(check, weights):
                        yield line

        return lines()

    def add(self, ended: Sequence[EndedCheck]) -> int:
        """Store checks, and return how many were new. Adding a check again changes nothing."""
        added = 0
        for start in range(0, len(ended), writing.CHUNK):
            batch = [*map(writing.prepare, ended[start : start + writing.CHUNK])]
            with self.database.writing() as connection:
                added += writing.add(connection, batch)
        return added

    def erase(self, ids: Collection[str], project: str | None = None) -> int:
        """Erase checks at once, by their own ids or their batches'. Returns how many went."""
        now = time.time()
        return self._erase(
            [Erasure(name, project or "", now) for name in ids if ID.fullmatch(name)]
        )

    def apply(self, deletes: Sequence[Erasure]) -> None:
        """Erase what was deleted in Redis, and keep it from being archived afterwards."""
        with self.database.writing() as connection:
            writing.note_erasures(connection, deletes)
        self._erase(deletes, spare_later=True)

    def expire_text(self, retention: float) -> bool:
        """Remove some text that is older than `retention` seconds. Returns whether more is due."""
        with self.database.writing() as connection:
            expiry.set_retention(connection, retention)
            positions = expiry.due(connection, writing.CHUNK)
            expiry.remove_text(connection, positions)
        return len(positions) == writing.CHUNK

    def scrub_some(self) -> bool:
        """Overwrite some of what is left of removed text. Returns whether more is left."""
        with self.database.writing() as connection:
            more = words.scrub_some(connection)
        return more or not self.database.forget_old_pages()

    def forget_old_erasures(self) -> None:
        with self.database.writing() as connection:
            old = erasures.c.erased_at < time.time() - _ERASURES_KEPT
            connection.execute(erasures.delete().where(old))

    def _erase(self, deletes: Sequence[Erasure], spare_later: bool = False) -> int:
        """Erase checks. With `spare_later`, one that took the same id after the delete stays."""
        by_project = defaultdict(list)
        for delete in deletes:
            by_project[delete.project].append(delete)
        erased = 0
        for project, own in by_project.items():
            for start in range(0, len(own), writing.CHUNK):
                times = {delete.id: delete.time for delete in own[start : start + writing.CHUNK]}
                which = writing.named_by(times, project)
                if spare_later:
                    which &= writing.ended_by(times)
                removed = writing.CHUNK
                while removed == writing.CHUNK:
                    with self.database.writing() as connection:
                        removed = writing.remove(connection, which)
                    erased += removed
        if erased:
            self.database.forget_old_pages()
        return erased

    def _ended(self, job_id: str, project: str | None) -> StoredCheck:
        """The check, archived here and now if it has ended and no worker has come to it yet."""
        if self._archive and ID.fullmatch(job_id):
            waiting = []
            with suppress(Unavailable):
                waiting = self._archive.waiting(job_id)
            self.add([ended_check(entry) for entry in waiting])
        if check := self.get_many([job_id], project).get(job_id):
            return check
        raise _not_found()

    def _set_label(self, job_id: str, label: Label | None, replaces: float | None = None) -> None:
        fields = label.model_dump() if label else defaultdict(lambda: None)
        with self.database.writing() as connection:
            position = _position_by_id(connection, job_id)
            stored = select(checks.c.labelled_at).where(checks.c.position == position)
            if replaces not in (None, connection.scalar(stored) or replaces):
                raise LabelChanged("Somebody else has labelled this check meanwhile.")
            own = tags.c.position == position
            connection.execute(tags.delete().where(own, tags.c.name.startswith(CLAIM_MARK)))
            marks = {
                f"{CLAIM_MARK}{claim.start:08}-{claim.end}": "wrong"
                if claim.hallucinated
                else "right"
                for claim in (label.claims if label else ())
            }
            rows = [{"position": position, "name": k, "value": v} for k, v in marks.items()]
            insert(connection, tags, rows)
            connection.execute(
                checks.update().where(checks.c.position == position),
                {
                    "label": fields["hallucinated"],
                    "sampled": fields["sampled"],
                    "labelled_at": fields["labelled_at"],
                },
            )
            connection.execute(
                contents.update().where(contents.c.position == position), {"note": fields["note"]}
            )

    def _undeleted(self, found: _Checks) -> _Checks:
        """Leave out the checks that were deleted in Redis. While Redis is away, keep them all."""
        if self._archive and found:
            with suppress(Unavailable, BacklogFull):
                gone = self._archive.deleted([(c.id, c.batch, c.project) for c in found])
                return [check for check in found if check.id not in gone]
        return found


def _position_by_id(connection: Connection, job_id: str) -> int:
    position: int | None = connection.scalar(select(checks.c.position).where(checks.c.id == job_id))
    if position is None:
        raise _not_found()
    return position


def _not_found() -> JobNotFound:
    return JobNotFound(
        "The history has no such check: it has not ended, was deleted, or never was."
    )


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_PAGE:
        raise InvalidRequest(f"limit: must be from 1 to {MAX_PAGE}", "limit")


def _position_of(cursor: str | None) -> int | None:
    if not cursor:
        return None
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= _MAX_CURSOR_DIGITS):
        raise InvalidRequest("cursor: must be the next_cursor of an earlier page", "cursor")
    return int(cursor)
