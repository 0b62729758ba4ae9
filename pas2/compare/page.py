"""Writes a comparison of two batch outputs as one HTML page, with no script and no network."""

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from pas2.batch.read_back import read_results
from pas2.batch.results import ResultRow
from pas2.report.cards import clipped, shortened
from pas2.report.page import csp_hash, style_sheet, write_page
from pas2_core.intervals import Share

from .comparison import Comparison, Group, Pair, Side
from .messages import conclusion, counts, difference_interval, percent, points, rate_interval
from .pairing import CompareError

#: Says that a file is a comparison, which the next one may replace.
SIGNATURE = b'<meta name="generator" content="pas2 compare">'
MAX_FLIPS = 500
MAX_GROUPS = 200
#: The first few flips of each kind are shown unfolded.
_OPEN_FLIPS = 5
_MAX_FINDINGS = 5
_MAX_QUOTE = 400


def write_comparison(comparison: Comparison, page: Path) -> None:
    worse = comparison.flips[: comparison.worse][:MAX_FLIPS]
    better = comparison.flips[comparison.worse :][:MAX_FLIPS]
    rows_a = _rows(comparison.a, {a.place for a, _ in (*worse, *better)})
    rows_b = _rows(comparison.b, {b.place for _, b in (*worse, *better)})

    def flips(title: str, shown: list[Pair], total: int) -> str:
        cards = (
            _flip(rows_a[a.place], rows_b[b.place], a.group or b.group, place < _OPEN_FLIPS)
            for place, (a, b) in enumerate(shown)
        )
        more = f"The first {len(shown):,} are shown." if total > len(shown) else ""
        return f'<h2>{title}: {total:,}</h2><p class="quiet small">{more}</p>{"".join(cards)}'

    style = style_sheet() + _asset("compare.css")
    names = [Path(side.path).name for side in (comparison.a, comparison.b)]
    html = Template(_asset("compare.html")).substitute(
        title=escape(" against ".join(reversed(names))),
        policy=f"default-src 'none'; style-src {csp_hash(style)}",
        style=style,
        tone=_tone(comparison.difference),
        conclusion=conclusion(comparison),
        counts=counts(comparison),
        warnings="".join(f'<p class="caveat">{escape(text)}</p>' for text in comparison.warnings),
        a=_tile("A", comparison.a),
        b=_tile("B", comparison.b),
        difference=points(comparison.difference.rate),
        interval=difference_interval(comparison.difference),
        groups=_groups(comparison.by, comparison.groups) if comparison.by else "",
        faults=_groups("Fault", comparison.faults) if comparison.faults else "",
        worse=flips("Newly flagged", worse, comparison.worse),
        better=flips("No longer flagged", better, comparison.better),
    )
    write_page(page, html.encode(errors="replace"))


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _rows(side: Side, places: set[int]) -> dict[int, ResultRow]:
    """The rows at `places`. The file is read again, so that only the flipped rows are held."""
    if not Path(side.path).is_file():
        raise CompareError(f"-o needs to read {side.path} twice. Save it as a plain file first.")
    results = enumerate(read_results(Path(side.path), lambda line, problem: None))
    rows = {place: row for place, row in results if place in places}
    if len(rows) < len(places):
        raise CompareError(f"{side.path} changed while it was read. Run the command again.")
    return rows


def _tone(difference: Share) -> str:
    if (difference.low or 0) > 0:
        return "hallucination"
    return "consistent" if (difference.high or 0) < 0 else ""


def _tile(letter: str, side: Side) -> str:
    return (
        f"<span>{letter}: {escape(side.path)}</span><strong>{percent(side.rate)}</strong>"
        f'<span class="quiet small">{side.flagged:,} flagged. {rate_interval(side)}</span>'
    )


def _groups(by: str, groups: list[Group]) -> str:
    def cells(group: Group) -> Iterator[str]:
        yield "<i>no value</i>" if group.key is None else escape(group.key)
        yield from (f"{group.compared:,}", percent(group.a.rate), percent(group.b.rate))
        yield f'<b class="toned">{points(group.difference.rate)}</b>'
        yield difference_interval(group.difference)

    headings = (escape(by), "Pairs", "A", "B", "Change", "95% interval")
    rows = (
        f'<tr data-tone="{_tone(group.difference)}">{_wrapped("td", cells(group))}</tr>'
        for group in groups[:MAX_GROUPS]
    )
    more = f"The {MAX_GROUPS} largest rises are shown." if len(groups) > MAX_GROUPS else ""
    return (
        f'<section class="card"><table><tr>{_wrapped("th", headings)}</tr>{"".join(rows)}</table>'
        f'<p class="quiet small">{more}</p></section>'
    )


def _flip(a: ResultRow, b: ResultRow, group: str | None, unfolded: bool) -> str:
    label = " · ".join(filter(None, [group, a.id if a.id == b.id else f"{a.id}, {b.id}"]))
    reworded = a.original_query != b.original_query
    return (
        f'<details class="card check"{" open" if unfolded else ""}><summary class="head">'
        f'<span class="question" dir="auto">{escape(clipped(b.original_query, _MAX_QUOTE))}</span>'
        f'<span class="id quiet small">{escape(clipped(label, 100))}</span></summary>'
        f'<div class="body answers">{_answer("A", a, reworded)}{_answer("B", b, reworded)}</div>'
        "</details>"
    )


def _answer(letter: str, row: ResultRow, with_question: bool) -> str:
    score = "" if row.hallucination_score is None else f", score {row.hallucination_score:.2f}"
    question = escape(clipped(row.original_query, _MAX_QUOTE)) if with_question else ""
    mended = escape(shortened(row.repaired_response or "", [])[0])
    repair = mended and f'<strong>Repaired</strong><div class="text" dir="auto">{mended}</div>'
    findings = [escape(clipped(finding, _MAX_QUOTE)) for finding in _findings(row)]
    return (
        f'<div class="answer" data-tone="{row.verdict}">'
        f'<strong class="toned">{letter}: {row.verdict}{score}</strong>'
        f'<p class="quiet small" dir="auto">{question}</p>'
        f'<div class="text" dir="auto">{"".join(_marked(row))}</div>'
        f'<p class="quiet small">{escape(clipped(row.summary, _MAX_QUOTE))}</p>'
        f'<ul class="small">{_wrapped("li", findings[:_MAX_FINDINGS])}</ul>{repair}</div>'
    )


def _findings(row: ResultRow) -> list[str]:
    """What speaks against a flagged answer."""
    named = [f"{claim.fault}: {claim.explanation}" for claim in row.claims if claim.fault]
    against = named or [
        f"{evidence.name} says: “{evidence.text}”"
        for claim in row.claims
        if claim.status == "contradicted"
        for evidence in claim.evidence
    ]
    found = against or [fact.description for fact in row.conflicting_facts]
    return list(dict.fromkeys(found)) if row.verdict == "hallucination" else []


def _marked(row: ResultRow) -> Iterator[str]:
    """The answer, with a mark on each claim that is not supported, or else on its conflicts."""
    bad = [claim for claim in row.claims if claim.status != "supported"]
    quotes = [q for fact in row.conflicting_facts for q in fact.quotes if q.answer == 0]
    text, spans = shortened(whole := row.original_response or "", bad or quotes)
    position = 0
    for start, end in sorted(filter(None, spans)):
        start = max(start, position)
        if start < min(end, len(text)):
            yield f"{escape(text[position:start])}<mark>{escape(text[start:end])}</mark>"
            position = end
    yield escape(text[position:])
    if text != whole:
        yield f'<p class="caveat small">Shortened at […], from {len(whole):,} characters.</p>'


def _wrapped(tag: str, contents: Iterable[str]) -> str:
    return "".join(f"<{tag}>{content}</{tag}>" for content in contents)
