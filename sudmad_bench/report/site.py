"""A suite's static site: a page of leaderboards, one for each language and genre, and Markdown."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple

import pandas as pd

from sudmad_bench.analysis.caveats import CAVEATS
from sudmad_bench.analysis.ranking import beside, leaderboard
from sudmad_bench.analysis.results import Results
from sudmad_bench.analysis.tracks import OVERALL
from sudmad_bench.report import wording
from sudmad_bench.report.benchmark.standings import each_board, legend, readable_boards
from sudmad_bench.report.escaping import for_markdown
from sudmad_bench.report.html import render_page
from sudmad_bench.report.tables import Grid, to_csv, to_markdown
from sudmad_bench.review.submissions import ReferenceSuite, SubmittedMethod
from sudmad_bench.support.digests import digest

HOME, MARKDOWN = "index.html", "results.md"
_FACETS = ("language", "genre")
_TIMES = "A time is the median for one problem, on the machine where that method was run."
_SUBMITTED = (
    "Each submitted method's labels were scored here, against the suite's own truth. That truth is"
    " public, so the check cannot show how the labels were made. Its time, marks and citation are"
    " as its submitter gave them."
)


class SiteTable(NamedTuple):
    """A table under its heading, with the sentences that go before and after it."""

    heading: str
    before: str
    frame: pd.DataFrame
    after: str = ""


def site_files(
    whole: pd.DataFrame,
    results: Results,
    suite: ReferenceSuite,
    built_in: Sequence[SubmittedMethod],
    submitted: Sequence[SubmittedMethod],
) -> dict[str, str]:
    """Return the text of each of the site's files. `whole` is the leaderboard of `results`."""
    trials = results.trials
    parts = {
        facet: {
            str(value): leaderboard(replace(results, trials=own))
            for value, own in trials[trials[facet] != ""].groupby(facet)
        }
        for facet in _FACETS
        if trials[facet].nunique() > 1
    }
    version = digest(sorted(suite.by_digest))[:12]
    lead = (
        f"{wording.count(len(built_in), 'built-in method')}"
        f"{f' and {len(submitted):,} submitted' * bool(submitted)} on"
        f" {wording.count(len(suite.problems), 'problem')}, whose digest is {version}."
        " The built-in methods' figures are the reference results that are shipped with"
        f" sudmad-bench{', marked (S)' * bool(submitted)}."
    )
    tables = [
        *_leaderboards(whole),
        *(_overview(facet, boards, whole) for facet, boards in parts.items()),
        _methods(built_in, submitted),
    ]
    remarks = [*_definitions(whole, results), _TIMES, *[_SUBMITTED] * bool(submitted)]
    title = f"Results on {suite.name}"
    links = {facet: {v: _page_name(facet, v) for v in boards} for facet, boards in parts.items()}
    pages = {HOME: (title, lead, tables, legend(whole))}
    for facet, boards in parts.items():
        for value, board in boards.items():
            about = f"Only the problems whose {facet} is {value}."
            page = (f"{title}: {facet} {value}", about, list(_leaderboards(board)), legend(board))
            pages[links[facet][value]] = page
    return {
        **{
            name: _html(name, heading, about, own, notes + remarks, links)
            for name, (heading, about, own, notes) in pages.items()
        },
        MARKDOWN: "\n".join(_markdown(title, lead, tables, legend(whole) + remarks)),
        "site.css": render_page("site.css"),
        "results.csv": to_csv(whole.round(6)),
    }


def _page_name(facet: str, value: str) -> str:
    """Return the name of a language's or a genre's page."""
    return f"{facet}-{re.sub(r'[^a-z0-9]+', '-', value.lower())}.html"


def _leaderboards(board: pd.DataFrame) -> Iterator[SiteTable]:
    """Yield each leaderboard as the terminal has it, but with the overall one first, and timed."""
    both = zip(each_board(board), readable_boards(board), strict=True)
    for rows, (title, table, verdict) in sorted(both, key=lambda b: _track(b[0]) != OVERALL):
        timed = table.assign(**{"time (s)": rows["seconds"].dropna().map(wording.seconds)})
        yield SiteTable((_track(rows) or "leaderboard").capitalize(), title, timed, verdict)


def _track(rows: pd.DataFrame) -> str:
    """Return the track of one leaderboard's rows."""
    return str(rows["track"].iloc[0])


def _overview(facet: str, boards: Mapping[str, pd.DataFrame], whole: pd.DataFrame) -> SiteTable:
    """Return each method's figure in each language or genre: overall, or of its one track."""
    *_, (_, names, _) = readable_boards(whole)
    shown = names["method"].set_axis(whole["method"][names.index])
    means = {
        value: last.set_index("method")["mean"]
        for value, board in boards.items()
        for *others, last in [each_board(board)]
        if _track(last) == OVERALL or not others
    }
    table = pd.DataFrame({"method": shown, **means}, shown.index).dropna(thresh=2)
    about = (
        f"Each figure is the mean of the tracks that have that {facet}, so compare within a column."
        f" The site's page for each {facet} has its tracks, intervals and tests."
    )
    return SiteTable(f"By {facet}", about, table)


def _definitions(board: pd.DataFrame, results: Results) -> Iterator[str]:
    """Yield a line on each metric that the leaderboards show."""
    shown = ([rows["metric"].iloc[0], *beside(rows).values()] for rows in each_board(board))
    for name in dict.fromkeys(name for names in shown for name in names):
        if name == OVERALL:
            yield "overall: The mean of the tracks, for the methods that entered all of them."
        elif name in results.metrics.index and (code := results.code_of(name)):
            yield f"{name}: {code.description()}"


def _methods(
    built_in: Sequence[SubmittedMethod], submitted: Sequence[SubmittedMethod]
) -> SiteTable:
    """Return the table of each method's origin, marks and citation."""
    rows = [
        {
            "method": method.label,
            "version": method.version,
            "origin": ", ".join([origin, *(c.name for c in CAVEATS if vars(method).get(c.column))]),
            "citation": method.citation or "None is declared.",
        }
        for origin, methods in (("submitted", submitted), ("built in", built_in))
        for method in sorted(methods, key=lambda method: method.label)
    ]
    return SiteTable("Methods", "", pd.DataFrame(rows))


def _html(
    name: str,
    title: str,
    lead: str,
    tables: Sequence[SiteTable],
    notes: Sequence[str],
    links: Mapping[str, Mapping[str, str]],
) -> str:
    """Return one page. The only script that it may run is the one that sorts its tables."""
    script = files("sudmad_bench.report").joinpath("templates/site.js").read_text("utf-8")
    return render_page(
        "site.html",
        title=title,
        lead=lead,
        tables=[(table, Grid.of(table.frame)) for table in tables],
        notes=notes,
        links={"results": {"all problems": HOME}, **links} if links else {},
        here=name,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        shown=wording.text,
    )


def _markdown(
    title: str, lead: str, tables: Sequence[SiteTable], notes: Sequence[str]
) -> Iterator[str]:
    """Yield the blocks of the home page as Markdown."""
    yield f"# {for_markdown(title)}\n\n{for_markdown(lead)}\n"
    for table in tables:
        yield f"## {table.heading}\n"
        blocks = [for_markdown(table.before), to_markdown(table.frame), for_markdown(table.after)]
        yield from (f"{block.strip()}\n" for block in blocks if block)
    yield "## Notes\n\n" + "".join(f"- {for_markdown(note)}\n" for note in notes)
