"""`pas2 report`: writes a batch's output as one HTML page."""

from pathlib import Path

import click

from pas2.report import write_report
from pas2.report.digest import DETAILS

from .render import json_option, print_json
from .text import plain


@click.command()
@click.argument("results", metavar="OUT", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    "page",
    type=click.Path(path_type=Path),
    help="The page to write.  [default: OUT, ending in .html]",
)
@click.option(
    "--details",
    type=click.IntRange(0),
    default=DETAILS,
    show_default=True,
    metavar="N",
    help="Flagged checks to show with their answers. Each other verdict gets a quarter as many.",
)
@json_option
def report(results: Path, page: Path | None, details: int, as_json: bool) -> None:
    """Turn OUT, the output of `pas2 batch`, into one self-contained HTML page."""
    page = page or results.parent / f"{results.stem.strip('-') or 'report'}.html"
    digest = write_report(results, page, details, lambda note: click.echo(plain(note), err=True))
    if as_json:
        print_json({"output": str(page), "rows": digest.rows, "verdicts": digest.verdicts})
    else:
        click.echo(plain(f"Wrote {page}"))
