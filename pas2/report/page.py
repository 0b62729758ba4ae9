"""Putting the page together, and writing it."""

import base64
import hashlib
import html
import json
import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from pas2.batch.read_back import read_results
from pas2_core.errors import PAS2Error

from .digest import DETAILS, Digest

#: Says that a file is a report, which the next report may replace.
_SIGNATURE = b'<meta name="generator" content="pas2 report">'


class ReportError(PAS2Error):
    """The page cannot be made or written."""


def write_report(
    results: Path,
    page: Path,
    details: int = DETAILS,
    note: Callable[[str], None] = lambda message: None,
) -> Digest:
    """Rows that are no results are left out, and the page says how many."""
    _check_target(page)
    digest = Digest(details)
    skipped, first_fault = 0, ""

    def skip(line: int, problem: str) -> None:
        nonlocal skipped, first_fault
        skipped, first_fault = skipped + 1, first_fault or f" On line {line}, {problem}."

    for row in read_results(results, skip):
        digest.add(row)
    if not digest.rows:
        raise ReportError(f"{results} holds no results of pas2 batch.{first_fault}")
    caveat = f"Rows that could not be read, and are left out: {skipped:,}.{first_fault}"
    if skipped:
        note(caveat)
    _write(page, _render(results.name, digest.data() | {"caveat": caveat if skipped else None}))
    return digest


def _render(title: str, data: dict[str, Any]) -> bytes:
    assets = files(__package__)
    style, script = (assets.joinpath(f"report.{e}").read_text("utf-8") for e in ("css", "js"))
    # With no "<" in it, no text can end the element that holds the data.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return (
        Template(assets.joinpath("report.html").read_text("utf-8"))
        .substitute(
            title=html.escape(title),
            policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
            style=style,
            script=script,
            data=text,
        )
        .encode(errors="replace")
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _check_target(page: Path) -> None:
    try:
        if page.exists() and not page.is_file():
            raise ReportError(f"{page} is not a plain file. Choose another name with -o.")
        with page.open("rb") as file:
            head = file.read(500)
    except FileNotFoundError:
        return
    except OSError as error:
        raise ReportError(f"{page} cannot be written: {error.strerror}.") from error
    if head and _SIGNATURE not in head:
        raise ReportError(f"{page} exists and is not a report. Choose another name with -o.")


def _write(page: Path, content: bytes) -> None:
    """At a stroke, so that a full disk leaves the earlier report whole."""
    target = page.resolve()
    draft = target.with_name(f".pas2-report-{os.getpid()}")
    try:
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ReportError(f"{page} cannot be written: {error.strerror}.") from error
