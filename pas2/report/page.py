"""Puts the report's HTML page together, and writes it."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from pas2.batch.read_back import read_results
from pas2_core.drafts import replacing
from pas2_core.errors import PAS2Error

from .digest import DETAILS, Digest

#: Says that a file is a report, which the next report may replace.
_SIGNATURE = b'<meta name="generator" content="pas2 report">'

_SHARED = "server/static/shared"
_STYLES = [f"{_SHARED}/theme.css", f"{_SHARED}/answers.css", "report/report.css"]
#: The page's scripts, each after those that it imports.
_SCRIPTS = [
    *(
        f"{_SHARED}/{name}.js"
        for name in ("dom", "format", "markdown", "marks", "claims", "answers")
    ),
    f"{_SHARED}/explanation.js",
    *(f"report/{name}.js" for name in ("filters", "overview", "list", "report")),
]


class ReportError(PAS2Error):
    """The page cannot be made or written."""


def write_report(
    results: Path,
    page: Path,
    details: int = DETAILS,
    note: Callable[[str], None] = lambda message: None,
) -> Digest:
    """Write the page. Rows that are no results are left out, and the page says how many."""
    check_target(page, _SIGNATURE)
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
    write_page(page, _render(results.name, digest.data() | {"caveat": caveat if skipped else None}))
    return digest


def _render(title: str, data: dict[str, Any]) -> bytes:
    style = style_sheet()
    # The scripts become one module, since a page that is opened from a disk may not import.
    script = re.sub(r"(?m)^import .*\n", "", "".join(map(_asset, _SCRIPTS)))
    policy = f"default-src 'none'; style-src {csp_hash(style)}; script-src {csp_hash(script)}"
    # With no "<" in it, no text can end the element that holds the data.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return (
        Template(_asset("report/report.html"))
        .substitute(
            title=html.escape(title),
            policy=policy,
            style=style,
            script=script,
            data=text,
        )
        .encode(errors="replace")
    )


def style_sheet() -> str:
    return "".join(map(_asset, _STYLES))


def _asset(path: str) -> str:
    return files("pas2").joinpath(path).read_text("utf-8")


def csp_hash(source: str) -> str:
    """Lets an inline style or script through the content security policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def check_target(page: Path, signature: bytes) -> None:
    """Raise if `page` is a file that lacks `signature` near its start, and so is not ours."""
    try:
        if page.exists() and not page.is_file():
            raise ReportError(f"{page} is not a plain file. Choose another name with -o.")
        with page.open("rb") as file:
            head = file.read(500)
    except FileNotFoundError:
        return
    except OSError as error:
        raise ReportError(f"{page} cannot be written: {error.strerror}.") from error
    if head and signature not in head:
        raise ReportError(f"{page} exists and is not a report. Choose another name with -o.")


def write_page(page: Path, content: bytes) -> None:
    try:
        with replacing(page) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise ReportError(f"{page} cannot be written: {error.strerror}.") from error
