"""`pas2 batch`: parses the options for checking a file of questions, and prints the summary."""

import math
import re
import shlex
import sys
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from pas2.batch.gate import flagged_gate
from pas2.batch.items import Source
from pas2.batch.messages import preview_lines, summary_lines
from pas2.batch.output import check_name
from pas2.batch.reading import FORMATS, Dialect
from pas2_core.columns import MAPPABLE, column_key
from pas2_core.models import MAX_PARAPHRASES, parse_request
from pas2_core.settings.history import share_of

from .batch_run import BatchRun
from .local import local_option
from .render import json_option, print_json
from .request_options import (
    check_rounds,
    max_paraphrases_option,
    method_option,
    repair_option,
    tag_option,
)
from .text import note, plain

_MODELS = ("target_model", "paraphrase_model", "judge_model", "verifier_models")
_ROW_FIELDS = ("n_paraphrases", "max_paraphrases", "methods", "system_prompt", "tags", "repair")


def _mapping(ctx: click.Context, _: click.Parameter, pairs: Iterable[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        field, equals, column = pair.partition("=")
        if not equals or column_key(field) not in MAPPABLE:
            fields = ", ".join(MAPPABLE)
            raise click.BadParameter(f"write FIELD=COLUMN, with a FIELD out of {fields}.")
        name = "query" if column_key(field) == "messages" else column_key(field)
        if columns.setdefault(name, column.strip()) != column.strip():
            raise click.BadParameter(f"names two columns for the {name}. Leave one out.")
    return columns


def _rate(ctx: click.Context, _: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    rate = share_of(text)
    if not 0 <= rate <= 1:
        raise click.BadParameter("must be a share from 0 to 1, such as 0.05, or a percentage: 5%.")
    return rate


def _delimiter(ctx: click.Context, _: click.Parameter, text: str | None) -> str | None:
    text = "\t" if text in ("\\t", "tab") else text
    if text is not None and (len(text) != 1 or text in '"\r\n'):
        raise click.BadParameter("must be one character, or the word tab.")
    return text


def _number(ctx: click.Context, _: click.Parameter, number: float | None) -> float | None:
    if number is not None and math.isnan(number):
        raise click.BadParameter("is not a number.")
    return number


def _sample(text: str) -> int | Fraction:
    if text.isdecimal() and int(text):
        return int(text)
    if re.fullmatch(r"[0-9]*\.?[0-9]+ ?%", text) and 0 < (share := Fraction(text[:-1]) / 100) <= 1:
        return share
    raise ValueError("give a number of rows, or a share of up to 100%")


@click.command()
@click.argument("file", metavar="IN", type=click.Path(path_type=Path, allow_dash=True))
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A .jsonl or .csv file.")
@local_option
@json_option
@click.option("--dry-run", is_flag=True, help="Validate IN, and estimate calls, cost and time.")
@click.option("--sample", type=_sample, metavar="N", help="Check N rows, or a share such as 5%.")
@click.option(
    "--max-cost",
    type=click.FloatRange(0),
    callback=_number,
    metavar="DOLLARS",
    help="Stop before all runs of this output together cost more.",
)
@click.option("--retry-failed", is_flag=True, help="Check the inconclusive rows again.")
@click.option(
    "--fail-above",
    callback=_rate,
    metavar="RATE",
    help="Exit with 3 if a larger share of the judged rows is flagged.",
)
@click.option("--column", metavar="NAME", help="The column, or dotted path, of the questions.")
@click.option(
    "--map",
    "columns",
    multiple=True,
    callback=_mapping,
    metavar="FIELD=COLUMN",
    help="Read a field from this column or dotted path, as in response=answer. May be repeated.",
)
@click.option("--format", "form", type=click.Choice(FORMATS), help="IN's format, if it is misread.")
@click.option("--encoding", metavar="NAME", help="IN's encoding, if it is misread.")
@click.option("--delimiter", callback=_delimiter, metavar="CHAR", help="What separates cells.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--no-header", is_flag=True, help="IN has no header. Columns are 1, 2 and so on.")
@click.option(
    "-n",
    "--n-paraphrases",
    type=click.IntRange(1, MAX_PARAPHRASES),
    default=3,
    show_default=True,
    metavar="N",
    help="Other wordings of each question.",
)
@max_paraphrases_option
@click.option(
    "--paraphrases-from",
    type=click.Path(path_type=Path),
    metavar="OUT",
    help="Reuse the wordings in an earlier output, and ask them afresh.",
)
@method_option
@click.option("--system-prompt", metavar="TEXT", help="For rows that have none of their own.")
@repair_option
@tag_option
@click.option("--keep-history", is_flag=True, help="Archive the checks in the workers' history.")
@click.option("--target-model", help="The model under test, as provider:model.")
@click.option("--paraphrase-model", help="As provider:model.")
@click.option("--judge-model", "--judge", help="provider:model, facts or nli.")
@click.option("--verifier", "verifier_models", multiple=True, help="Another model that answers.")
@click.option(
    "--redis-wait",
    type=click.FloatRange(0),
    callback=_number,
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a Redis that went away.",
)
def batch(file: Path, output: Path | None, as_json: bool, **options: Any) -> None:
    """Check every question in IN, and write the results in the same order.

    IN is CSV, TSV, JSONL, JSON, XLSX, Parquet, or text with a question a line. With - it is read
    from stdin. However a run stops, the same command goes on with it.
    """
    run = _batch_run(file, options)
    if output:
        check_name(output, file)
    if options["dry_run"]:
        found = run.dry_run()
        print_json(found) if as_json else click.echo(plain("\n".join(preview_lines(found))))
        if options["fail_above"] is not None:
            note("Warning: --fail-above has no effect on a dry run, which judges nothing.")
        sys.exit(1 if found.invalid else 0)
    if output is None:
        raise click.UsageError("Name the output with -o, as in -o results.jsonl.")
    summary = run.run(output)
    if as_json:
        print_json(summary)
    else:
        click.echo(plain("\n".join(summary_lines(summary))))
        if summary.done and not summary.stopped:
            click.echo(plain(f"To read the results: pas2 report {shlex.quote(str(output))}"))
    if summary.stopped == "interrupted":
        sys.exit(130)
    status = 1 if summary.stopped or summary.failures else 0
    if options["fail_above"] is not None:
        gate = flagged_gate(summary, options["fail_above"])
        click.echo(gate.message, err=as_json)
        status = max(status, gate.status)
    sys.exit(status)


def _batch_run(file: Path, options: dict[str, Any]) -> BatchRun:
    context = click.get_current_context()
    given = {
        max(parameter.opts, key=len)
        for parameter in context.command.params
        if context.get_parameter_source(parameter.name or "") == ParameterSource.COMMANDLINE
    }
    dialect = Dialect(
        format=options["form"],
        encoding=options["encoding"],
        delimiter=options["delimiter"],
        sheet=options["sheet"],
        header=not options["no_header"],
    )
    columns = options["columns"]
    if options["column"] and columns.setdefault("query", options["column"]) != options["column"]:
        raise click.UsageError("--column and --map name two columns for the question.")
    models, fields = (
        {n: list(v) if isinstance(v, tuple) else v for n in names if (v := options[n])}
        for names in (_MODELS, _ROW_FIELDS)
    )
    check_rounds(options["n_paraphrases"], options["max_paraphrases"])
    parse_request({"query": "?", **fields})
    return BatchRun(
        Source(file, dialect, columns),
        models,
        fields,
        given,
        local=options["local"],
        sample=options["sample"],
        retry_failed=options["retry_failed"],
        paraphrases_from=options["paraphrases_from"],
        max_cost=options["max_cost"],
        redis_wait=options["redis_wait"],
        keep_history=options["keep_history"],
    )
