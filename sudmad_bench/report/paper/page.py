"""The files of a reproduction, with its index page, and reading their figures back."""

import csv
import io
import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd

from sudmad_bench.analysis.breakdowns import Point
from sudmad_bench.analysis.caveats import with_caveats
from sudmad_bench.analysis.figures import Figure, MeasuredTable, grouped
from sudmad_bench.analysis.layouts import ChartLayout, Contents, TableLayout
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.reproduction import SuiteResults, shortfalls
from sudmad_bench.report.benchmark.standings import legend, readable_boards
from sudmad_bench.report.benchmark.summaries import describe_training
from sudmad_bench.report.charts import Plot, paper_chart
from sudmad_bench.report.escaping import for_markdown
from sudmad_bench.report.paper.captions import caption
from sudmad_bench.report.paper.tables import (
    PaperTable,
    bracketed,
    heading,
    printed_figure,
    printed_published,
)
from sudmad_bench.report.redaction import redacted, redacted_frame
from sudmad_bench.report.tables import to_csv, to_markdown

INDEX = "index.md"

_KEY = """\
An interval in round brackets says what to expect on new authors, and counts each author as one \
piece of evidence. One in square brackets is about these texts alone, and covers only their \
merging: it stands where that was asked for, or where the authors are too few. With ten merges it \
can miss a collapse that comes once in ten. Repeating a fixed text, or shuffling the same \
documents, gives no interval. Figures marked *published* come from the papers, or are our mean of \
theirs. A table's figure uses all of a method's trials. Its tests, and the leaderboards, use the \
problems that all the methods share, which can be fewer."""

# The columns that name a row of one of the page's tables.
_ROW_NAMES = ("", "method", "Suite", "Problems", "Rival", "Method", "Documents")
# These depend on the machine, or on what else its database has held.
_NOT_FIGURES = ("time (s)", "training (s)", "tried", "settings_tried", "revision")


def reproduction_files(
    contents: Contents,
    suites: Mapping[str, SuiteResults],
    measured: Sequence[MeasuredTable],
    command: str,
    own_suites: Sequence[str],
) -> dict[str, str]:
    """Return the text of each file, by its path in the folder. None holds a path of the machine."""
    tables, files = list(map(PaperTable, measured)), {}
    for made in tables:
        name, chart = made.layout.name, made.layout.chart
        files[f"tables/{name}.csv"] = to_csv(made.frame.round(4))
        files[f"tables/{name}.md"] = made.to_markdown()
        files[f"tables/{name}.tex"] = made.to_latex()
        if chart:
            files[f"charts/{name}.svg"] = _chart(made.layout, chart, made.figures)
    blocks = [
        "# Results",
        f"Written by `{redacted(command)}` with sudmad-bench {version('sudmad-bench')} and Python"
        f" {platform.python_version()}, on {platform.system()} {platform.machine()} with"
        f" {os.cpu_count()} cores.",
        for_markdown(redacted(preface(contents, list(suites), own_suites))),
        _KEY,
    ]
    if overview := list(_tables(tables, suite="")):
        blocks += ["## Summary", *overview]
    blocks += _rivals(contents.featured, suites)
    for name, results in suites.items():
        about = [results.plan.experiment.description, " ".join(describe_training(results.plan))]
        blocks += [for_markdown(redacted(text)) for text in [f"## Suite {name}", *about]]
        blocks += [*_tables(tables, name), *_leaderboards(results)]
    blocks += _shortfalls(contents, measured)
    return files | {INDEX: "\n\n".join(block.strip("\n") for block in blocks if block) + "\n"}


def preface(contents: Contents, names: Sequence[str], own: Sequence[str]) -> str:
    """Return the page's preface. The declared one speaks for the built-in suites alone."""
    if not own:
        return contents.preface
    words = f"From experiment files, with the methods and settings given there: {', '.join(own)}."
    if contents.preface and len(own) < len(names):
        words += f" The rest of this paragraph is about the other suites. {contents.preface}"
    return words


def _tables(tables: Sequence[PaperTable], suite: str) -> Iterator[str]:
    """Yield the title, caption, chart and grids of each table of one suite."""
    for made in tables:
        if (table := made.layout).suite == suite:
            words = caption(table.model_copy(update={"title": ""}), made.figures)
            yield f"### {for_markdown(table.title)}"
            yield f"{for_markdown(words)} [CSV](tables/{table.name}.csv)"
            if table.chart:
                yield f"![{for_markdown(table.title)}](charts/{table.name}.svg)"
            yield made.to_markdown(with_caption=False)


def _chart(table: TableLayout, chart: ChartLayout, figures: Sequence[Figure]) -> str:
    """Return an SVG file of a table's figures and their 95% intervals, with a plot a panel."""
    shown = [f for f in figures if not chart.series or f.cell.method in chart.series]
    plots, x = [], table.shown if chart.kind == "bars" else str
    for panel, own in grouped(shown, lambda figure: table.shown(figure.cell.panel)).items():
        rows = grouped(own, lambda figure: heading(table, figure.cell, "row"))
        series = [
            (label, [Point(x(f.cell.column), f.value, f.low, f.high) for f in row])
            for label, row in rows.items()
        ]
        subjects = sorted({figure.question.subject for figure in own if figure.question})
        intervals = f"\n95% intervals: {' or '.join(subjects)}" if subjects else ""
        plots.append(Plot(panel, chart.axis + intervals, series))
    y_label = f"{table.shown(shown[0].cell.selection.metric).capitalize()} (%)"
    return paper_chart(table.title, plots, y_label, bars=chart.kind == "bars")


def _leaderboards(results: SuiteResults) -> Iterator[str]:
    """Yield a suite's leaderboards with their verdicts and legend."""
    board = redacted_frame(results.leaderboard())
    yield "### Leaderboard"
    for title, table, answer in readable_boards(board):
        yield from (for_markdown(title), to_markdown(table), for_markdown(answer))
    yield "\n".join(f"- {for_markdown(line)}" for line in legend(board))


def _rivals(featured: str, suites: Mapping[str, SuiteResults]) -> Iterator[str]:
    """Yield the section that names the rivals who are ahead of the featured method."""
    entered = {
        name: results
        for name, results in suites.items()
        if any(method.label == featured for method in results.plan.methods)
    }
    if not entered:
        return
    rows = [
        {
            "Suite": name,
            "Problems": ", ".join(
                [str(test[facet]) for facet in results.suite.by if test[facet]]
                + [test["track"] or test["unit"]]
                + ([] if test["count_given"] or test["track"] else ["count withheld"])
            ),
            "Score": test["metric"],
            "Rival": with_caveats(test["a"], test["marks_a"]),
            "Lead": _lead(test),
            "p, corrected": None if pd.isna(test["p_adjusted"]) else f"{test['p_adjusted']:.2g}",
            "Verdict": test["verdict"],
        }
        for name, results in entered.items()
        for test in results.ahead_of(featured)
    ]
    yield f"## Where {featured} is behind"
    if not rows:
        yield f"On no leaderboard below does an untrained rival have a better mean than {featured}."
        return
    yield (
        f"For each leaderboard below on which an untrained rival has a better mean than"
        f" {featured}: the one with the widest lead, and any other that is shown to win. The"
        " figures and verdicts are those of `compare`, on all the problems that the two share."
    )
    yield to_markdown(redacted_frame(pd.DataFrame(rows)))


def _lead(test: Mapping[str, Any]) -> str:
    """Write a rival's lead in points, with its interval and number of problems."""
    words = [f"{100 * test['difference']:.1f}", f"n={test['problems']}"]
    if pd.notna(test["ci_low"]):
        low, high = 100 * test["ci_low"], 100 * test["ci_high"]
        words.insert(1, bracketed(low, high, Question(test["question"])))
    return " ".join(words)


def _shortfalls(contents: Contents, measured: Sequence[MeasuredTable]) -> Iterator[str]:
    """Yield the section that lists the figures below the published ones, with likely causes."""
    if not any(figure.cell.published for made in measured for figure in made.figures):
        return
    short = shortfalls(measured)
    yield "## Shortfalls"
    if not short:
        yield "No measured figure is below its published one."
        return
    yield (
        "Every measured figure that is below its published one, with its interval for these texts."
        f" {for_markdown(contents.about_published)} The likely causes, by method:"
    )
    listed = {shortfall.figure.cell.method for shortfall in short}
    yield "\n".join(
        f"- `{method}`: {for_markdown(cause)}"
        for method, cause in contents.causes.items()
        if method in listed
    )
    rows = []
    for layout, figure, (corpus, merge, groups), published, gap, within in short:
        method = figure.cell.method
        authors = f"mean of {len(groups)} groups" if len(groups) > 1 else min(groups)
        rival = "" if published.method == method else f" ({published.method})"
        texts = f"{corpus}, {merge}, {authors.replace(',', '–')}"
        theirs, ours = printed_published(layout, published), printed_figure(layout, figure)
        name = with_caveats(method, figure.cell.caveats)
        rows.append((name, texts, theirs + rival, ours.in_line(), f"{gap:.1f}", within))
    columns = ["Method", "Documents", "Published", "Measured", "Gap", "Within the interval"]
    yield to_markdown(redacted_frame(pd.DataFrame(rows, columns=columns)))


def read_command(page: str) -> str:
    """Return the command that an index page says it was written by."""
    [command] = re.findall(r"^Written by `(sudmad-bench reproduce.*)` with ", page, re.MULTILINE)
    return str(command)


def read_figures(files: Mapping[str, str]) -> dict[tuple[str, str, str], str]:
    """Return each entry in the tables of a reproduction's files, by file, row and column."""
    figures = {}
    for name in (name for name in files if name == INDEX or name.endswith(".csv")):
        for place, row in (_page_rows if name == INDEX else _csv_rows)(files[name]):
            for column, entry in row.items():
                if entry and column not in _NOT_FIGURES:
                    figures[name, " / ".join(filter(None, place)), column] = entry
    return figures


def _csv_rows(text: str) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Yield each row of a table's CSV file, with the headings that name it."""
    for row in csv.DictReader(io.StringIO(text)):
        yield [row.pop(name, "") for name in ("panel", "row", "column")], row


def _page_rows(page: str) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Yield each row of each table on an index page, with the headings that name it."""
    headings: list[str] = []
    number = 0
    for block in page.split("\n\n"):
        if heading := re.fullmatch(r"#(#+) (.*)", block):
            headings, number = [*headings[: len(heading[1]) - 1], heading[2]], 0
        elif block.startswith("| "):
            number += 1
            header, _, *lines = (
                [re.sub(r"\\(.)", r"\1", entry) for entry in line[2:-2].split(" | ")]
                for line in block.splitlines()
            )
            for line in lines:
                row = dict(zip(header, line, strict=True))
                names = [row.pop(name) for name in _ROW_NAMES if name in row]
                yield [*headings, f"table {number}", *names], row
