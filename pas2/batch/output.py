"""Writes a batch's result file, which only grows by whole rows or is replaced at a stroke."""

import hashlib
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pas2_core.drafts import replacing

from .errors import BatchError
from .journal import Journal
from .run_settings import REPAIR
from .spreadsheet import Sheet

SUFFIXES = (".jsonl", ".ndjson", ".csv")


def check_name(path: Path, source: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise BatchError(f"The output's name must end in .jsonl or .csv, and {path} does not.")
    with _errors(path):
        if not path.parent.is_dir():
            raise BatchError(f"The folder {path.parent} does not exist.")
        if path.exists() and not path.is_file():
            raise BatchError(f"{path} is not a plain file. Choose another output.")
        if path.exists() and source.exists() and path.samefile(source):
            raise BatchError(f"{path} is the input. Choose another output.")


class Output:
    """Keeps the file in step with the journal, and never writes over what PAS2 did not write.

    The file is ours if the journal's rows start with it, or if it is what the journal noted
    before those rows changed.
    """

    def __init__(self, path: Path, journal: Journal) -> None:
        """Raises unless PAS2 wrote the file. Call this before the journal changes."""
        self._path = path
        self._journal = journal
        self._sheet: Sheet | None = None
        self._through = self._size = 0
        self._outdated = False
        self._retry: int | None = None
        self._seen: tuple[int, ...] | None = None
        with _errors(path):
            self._seen = self._signature()
            if not self._seen or not path.stat().st_size:
                return
            if not journal.started:
                raise BatchError(
                    f"{path} already exists, and no journal says that this run wrote it. "
                    "Move it away, or choose another output."
                )
            self._lay_out()
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if not self._find_end() and digest != journal.value("output"):
                raise self._edited()
            journal.set_value("output", digest)

    def begin(self) -> None:
        """Prepare the file. Call this once the journal says what the run is to do."""
        self._retry = self._journal.first_retry()
        self._lay_out()
        with _errors(self._path):
            if self._seen is None:
                self._path.touch()
                self._seen = self._signature()
            self._outdated = not self._find_end() or self._retry is not None

    def update(self, last: bool = False) -> None:
        """Write what is new. While rows are retried, the file stays as it is until the `last`."""
        if self._retry is not None and not last:
            if not self._journal.is_due(self._retry):
                self._retry = self._journal.first_retry()
            if self._retry is not None:
                return
        with _errors(self._path):
            if (now := self._signature()) not in (self._seen, None):
                raise self._edited()
            if self._outdated or now is None:
                self._replace()
            else:
                self._append(last)
            self._seen = self._signature()

    def _lay_out(self) -> None:
        if self._path.suffix.lower() == ".csv":
            value = self._journal.value
            left_out = value("columns_left_out") or []
            left_out += [] if (value("setup") or {}).get(REPAIR) else ["repaired_response"]
            self._sheet = Sheet(value("input_columns"), left_out)

    def _rows(self, after: int) -> Iterator[tuple[int, bytes]]:
        header = self._sheet.header() if self._sheet and not after else b""
        for number, line in self._journal.lines(after):
            yield number, header + (self._sheet.line(line) if self._sheet else line)
            header = b""

    def _find_end(self) -> bool:
        """Go to the file's last whole row. False if it strays from the journal's rows."""
        self._through = self._size = 0
        with self._path.open("rb") as file:
            for number, row in self._rows(0):
                if (found := file.read(len(row))) != row:
                    return row.startswith(found)
                self._through, self._size = number, self._size + len(row)
            return not file.read(1)

    def _append(self, last: bool) -> None:
        # The file is opened anew each time, so that a spreadsheet on Windows can open it between.
        with self._path.open("r+b", buffering=0) as file:
            file.seek(self._size)
            try:
                for number, row in self._rows(self._through):
                    _write(file, row)
                    self._through, self._size = number, self._size + len(row)
            finally:
                if file.seek(0, os.SEEK_END) != self._size:
                    file.truncate(self._size)  # Half a row, from a full disk or a kill.
            if last:
                os.fsync(file.fileno())

    def _replace(self) -> None:
        through = size = 0
        with replacing(self._path, Path(f"{self._journal.path}-draft")) as draft:
            with draft.open("wb") as file:
                for number, row in self._rows(0):
                    through, size = number, size + file.write(row)
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(self._path, draft)
        self._through, self._size, self._outdated = through, size, False

    def _signature(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_size

    def _edited(self) -> BatchError:
        return BatchError(
            f"{self._path} was changed by something else, and is left as it is. Move it away and "
            "run the same command: every result is written again from the journal."
        )


def _write(file: io.FileIO, data: bytes) -> None:
    while data:
        data = data[file.write(data) :]


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BatchError(
            f"{path} cannot be written: {error.strerror or error}. "
            "Put that right, and run the same command to go on."
        ) from error
