"""`pas2 compare`: prints whether one batch output is flagged more often than another."""

import sys
from pathlib import Path

import click

from pas2.batch.gate import FAILED_GATE
from pas2.compare import Comparison, compare_runs
from pas2.compare.messages import (
    conclusion,
    counts,
    difference_interval,
    percent,
    points,
    rate_interval,
)
from pas2.compare.page import SIGNATURE, write_comparison
from pas2.report.page import check_target
from pas2_core.models.result import FAULTS

from .render import console, json_option, print_json, table
from .text import note, one_line

_MAX_GROUPS = 30


@click.command()
@click.argument("a", type=click.Path(path_type=Path))
@click.argument("b", type=click.Path(path_type=Path))
@click.option("--by", metavar="COLUMN", help="Also compare within each value of a column or tag.")
@click.option("--fault", type=click.Choice(FAULTS), help="Count only answers with this fault.")
@click.option(
    "-o",
    "--output",
    "page",
    type=click.Path(path_type=Path),
    metavar="PAGE",
    help="Write an HTML page with the rows that flipped.",
)
@click.option("--fail-if-worse", is_flag=True, help="Exit with 3 if B is worse beyond chance.")
@json_option
def compare(
    a: Path,
    b: Path,
    by: str | None,
    fault: str | None,
    page: Path | None,
    fail_if_worse: bool,
    as_json: bool,
) -> None:
    """Say whether B, an output of `pas2 batch`, is flagged more often than the earlier A.

    Rows are paired by id or by question.
    """
    if page:
        check_target(page, SIGNATURE)
    comparison = compare_runs(a, b, by, fault)
    if page:
        write_comparison(comparison, page)
    print_json(comparison) if as_json else _show(comparison)
    if as_json:
        for warning in comparison.warnings:
            note(f"Warning: {warning}")
    if page:
        click.echo(one_line(f"Wrote {page}"), err=as_json)
    if fail_if_worse and (comparison.is_worse or comparison.mostly_unjudged):
        note(f"pas2: --fail-if-worse: {conclusion(comparison)}")
        sys.exit(FAILED_GATE if comparison.is_worse else 1)


def _show(comparison: Comparison) -> None:
    click.echo(f"{conclusion(comparison)}\n{counts(comparison)}")
    if comparison.compared:
        for letter, side in (("A", comparison.a), ("B", comparison.b)):
            rate = f"{percent(side.rate)} flagged ({rate_interval(side)})"
            click.echo(one_line(f"{letter}: {rate} in {side.path}"))
        difference = comparison.difference
        change = f"{points(difference.rate)} points ({difference_interval(difference)})"
        click.echo(f"Change: {change}. Intervals are at 95%.")
    for name, found in ((comparison.by, comparison.groups), ("Fault", comparison.faults)):
        if not found:
            continue
        groups = table(one_line(name or ""), "Pairs", "A", "B", "Change", "Interval")
        for group in found[:_MAX_GROUPS]:
            groups.add_row(
                "(no value)" if group.key is None else one_line(group.key),
                f"{group.compared:,}",
                percent(group.a.rate),
                percent(group.b.rate),
                points(group.difference.rate),
                difference_interval(group.difference),
            )
        console().print("", groups, sep="")
        if len(found) > _MAX_GROUPS:
            click.echo(f"--json has all {len(found):,} groups.")
    for warning in comparison.warnings:
        click.echo(one_line(f"Warning: {warning}"))
