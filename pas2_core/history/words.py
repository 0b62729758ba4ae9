"""The search index: each check's words as numbers, so that the index holds no readable text.

Both databases get the same terms, and so give the same answers. A check's project, outcome, model
and tags are terms too, which lets the index alone narrow a search for a common word.
"""

import re
import threading
import unicodedata
import zlib
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from sqlalchemy import ARRAY, ColumnClause, ColumnElement, Connection, Integer, TableClause, cast
from Stemmer import Stemmer

from .database import is_sqlite
from .inserting import insert
from .schema import postgresql_words, sqlite_words

#: Thai, Lao, Myanmar, Khmer, kana and Chinese characters, which are written without spaces.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
#: The vowel signs of Indian scripts are parts of words, though `\w` leaves them out. A very long
#: word counts as several.
_WORD = re.compile("[\\w\u0900-\u0963\u0966-\u0dff]{1,100}")
_ACCENT = re.compile("[\u0300-\u036f]")
#: The columns of a check that are terms too.
FIELDS = ("project", "outcome", "model")
_PAGES_AT_ONCE = 2000

_stemmer = Stemmer("english", 0)
_stemming = threading.Lock()


def _number(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1  # PostgreSQL's integers are signed.


@lru_cache(maxsize=50_000)
def _term(word: str) -> int:
    with _stemming:
        return _number(_stemmer.stemWord(word))


def word_terms(text: str) -> set[int]:
    """A text's terms, without case, accents or English endings. Unspaced scripts go by pairs."""
    pieces: set[str] = set()
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
        for run in _UNSPACED_RUN.findall(text):
            pieces.update(run, (run[i : i + 2] for i in range(len(run) - 1)))
        text = _UNSPACED_RUN.sub(" ", text)
    pieces.update(_WORD.findall(text.casefold()))
    return set(map(_term, pieces))


def field_terms(fields: Mapping[str, str | None], tags: Mapping[str, str]) -> set[int]:
    named = [f"{name}={value}" for name, value in fields.items() if value is not None]
    return {_number(text) for text in (*named, *(f"{k}:{v}" for k, v in tags.items()))}


def index_of(connection: Connection) -> tuple[TableClause, ColumnClause[Any]]:
    """The index's table, and its column of positions."""
    if is_sqlite(connection):
        return sqlite_words, sqlite_words.c.rowid
    return postgresql_words, postgresql_words.c.position


def holds_all(connection: Connection, terms: Collection[int]) -> ColumnElement[bool]:
    if is_sqlite(connection):
        return sqlite_words.c.pas2_words.match(_spaced(terms))
    return postgresql_words.c.terms.bool_op("@>")(cast(sorted(terms), ARRAY(Integer)))


def add(connection: Connection, terms_by_position: Mapping[int, Collection[int]]) -> None:
    index, position = index_of(connection)
    written = _spaced if is_sqlite(connection) else list
    rows = [{position.name: at, "terms": written(terms)} for at, terms in terms_by_position.items()]
    insert(connection, index, rows)


def remove(connection: Connection, positions: Collection[int]) -> None:
    index, position = index_of(connection)
    connection.execute(index.delete().where(position.in_(positions)))


def scrub_some(connection: Connection) -> bool:
    """Merge part of SQLite's index, which keeps removed terms. Returns whether more is left."""
    if not is_sqlite(connection):
        return False
    changes = "SELECT total_changes()"
    before = connection.exec_driver_sql(changes).scalar_one()
    connection.exec_driver_sql(
        f"INSERT INTO pas2_words (pas2_words, rank) VALUES ('merge', -{_PAGES_AT_ONCE})"
    )
    return bool(connection.exec_driver_sql(changes).scalar_one() - before > 1)


def _spaced(terms: Iterable[int]) -> str:
    return " ".join(map(str, terms))
