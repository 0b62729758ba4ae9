"""Prints results on the terminal. Users' text goes in as `Text`, so it is never read as markup."""

import json
from itertools import zip_longest

import click
from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pas2_core.models import Answer, CheckResult

from .text import plain

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON on stdout.")

_COLOURS = {"consistent": "green", "hallucination": "red", "refused": "yellow"}
_CLAIM_COLOURS = {"supported": "green", "contradicted": "red", "unsupported": "yellow"}
_COLUMN_WIDTH = 20
_LONGEST_QUOTE = 300


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def print_json(value: object) -> None:
    """Print JSON as ASCII, which every terminal and pipe passes unchanged."""
    click.echo(json.dumps(to_jsonable_python(value), indent=2))


def table(*headings: str) -> Table:
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        made.add_column(heading, overflow="fold")
    return made


def show_result(result: CheckResult) -> None:
    out = console()
    headline = Text(result.verdict.upper(), f"bold {_COLOURS.get(result.verdict, 'magenta')}")
    if result.hallucination_score is not None:
        headline.append(f"  score {result.hallucination_score:.2f}", "not bold default")
    out.print(headline)
    out.print(plain(result.error.message if result.error else result.summary))

    # One claim that is the whole answer would only repeat the table of answers.
    if "grounding" in result.methods or len(result.claims) > (len(result.answers) > 1):
        _show_claims(out, result)
    if len(result.answers) > 1 or not result.claims:
        _show_answers(out, result)
    # What the evidence contradicts is already shown beside its claim.
    if result.conflicting_facts and (len(result.answers) > 1 or not result.claims):
        out.print("Conflicting facts", style="bold")
        for fact in result.conflicting_facts:
            out.print(f"- {plain(fact.description)}")
    if result.repaired_response:
        out.print("Repaired", style="bold")
        out.print(plain(result.repaired_response))
    for message in _warnings(result):
        out.print(f"Warning: {plain(message)}", style="yellow")
    cost = "cost unknown" if result.usage.cost is None else f"${result.usage.cost:.4f}"
    judge = f", judge: {plain(result.judge)}" if result.judge else ""
    calls = "1 call" if result.usage.calls == 1 else f"{result.usage.calls} calls"
    out.print(f"{calls}, {cost}, {result.timings.total:.1f} s{judge}", style="dim")


def _warnings(result: CheckResult) -> list[str]:
    """The warnings to print. Answers lost for one cause share a line, unless the error says it."""
    lost: dict[str, list[int]] = {}
    for index, answer in enumerate(result.answers):
        if answer.error:
            lost.setdefault(answer.error.message, []).append(index)
    lines = []
    for warning in result.warnings:
        cause = next((cause for cause in lost if warning.message.endswith(cause)), None)
        if warning.code != "answer_lost" or cause is None:
            lines.append(warning.message)
        elif not (result.error and cause in result.error.message):
            *others, last = map(str, lost[cause])
            together = f"Answers {', '.join(others)} and {last} were lost, and left out. {cause}"
            lines.append(together if others else warning.message)
    return list(dict.fromkeys(lines))


def _show_claims(out: Console, result: CheckResult) -> None:
    """Each claim with its status, and under it the words that bear on it."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for claim in result.claims:
        colour = _CLAIM_COLOURS[claim.status]
        grid.add_row(Text(claim.status, colour), Text(plain(claim.text), "bold"))
        if claim.fault:
            grid.add_row("", Text(plain(f"{claim.fault}: {claim.explanation}"), colour))
        for found in claim.evidence:
            grid.add_row("", Text(f"{_shortened(found.name)}: {_shortened(found.text)}", "dim"))
    if result.claims:
        out.print()
        out.print(grid)
        out.print()


def _shortened(text: str) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE - 1]}…"


def _show_answers(out: Console, result: CheckResult) -> None:
    across = max(1, min(4, out.width // _COLUMN_WIDTH))
    columns = [_column(result, index, answer) for index, answer in enumerate(result.answers)]
    for start in range(0, len(columns), across):
        grid = Table(box=box.SQUARE, show_lines=True, expand=True)
        headings, *rows = zip_longest(*columns[start : start + across])
        for heading in headings:
            grid.add_column(heading, ratio=1, overflow="fold")
        for row in rows:
            grid.add_row(*row)
        out.print(grid)


def _column(result: CheckResult, index: int, answer: Answer) -> list[Text]:
    heading = f"Answer {index}" if index else "Original"
    if index > len(result.paraphrased_queries):
        heading += f" by {plain(answer.model or 'a verifier')}"
    if index and answer.stance:
        heading += f": {answer.stance.replace('_', ' ')}"
    body = Text(plain(answer.text)) if answer.text else Text("(no answer)", "dim")
    for claim in () if index else result.claims:
        if claim.status != "supported":
            body.stylize(_CLAIM_COLOURS[claim.status], claim.start, claim.end)
    for fact in result.conflicting_facts:
        for quote in fact.quotes:
            if quote.answer == index:
                body.stylize("bold red", quote.start, quote.end)
    return [Text(heading), Text(plain(answer.query), "italic"), body]
