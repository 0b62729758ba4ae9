"""The flags for request fields that `check` and `batch` share."""

from collections.abc import Iterable
from typing import get_args

import click

from pas2_core.models import MAX_PARAPHRASES, Method

from .text import note


def _tags(ctx: click.Context, _: click.Parameter, pairs: Iterable[str]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise click.BadParameter("write NAME=VALUE, as in release=2.4.")
        if tags.setdefault(name, value) != value:
            raise click.BadParameter(f"gives {name} two values. Leave one out.")
    return tags


max_paraphrases_option = click.option(
    "--max-paraphrases",
    type=click.IntRange(1, MAX_PARAPHRASES),
    metavar="N",
    help="Start with -n wordings, and ask up to N while the answers are not clearly the same.",
)
method_option = click.option(
    "--method",
    "methods",
    type=click.Choice(get_args(Method)),
    multiple=True,
    help="May be repeated.  [default: consistency, and grounding where there is evidence]",
)
repair_option = click.option(
    "--repair", is_flag=True, default=None, help="Mend a flagged answer, as repaired_response."
)
tag_option = click.option(
    "--tag",
    "tags",
    multiple=True,
    callback=_tags,
    metavar="NAME=VALUE",
    help="Comes back in the result, and groups the history. May be repeated.",
)


def check_rounds(first: int, most: int | None) -> None:
    """`first` and `most` are the values of -n and --max-paraphrases."""
    if most is not None and most < first:
        raise click.UsageError("--max-paraphrases is below -n, where a check starts. Add -n 1.")
    if most == first:
        note("Warning: --max-paraphrases has no effect, as a check starts with as many. Add -n 1.")
