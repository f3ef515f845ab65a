"""The index page, in Markdown."""

import csv
import io
import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd

from sudmad_bench.analysis.marks import with_marks
from sudmad_bench.analysis.question import Question
from sudmad_bench.report.benchmark.standings import legend, readable_boards
from sudmad_bench.report.benchmark.summaries import describe_training
from sudmad_bench.report.common.escaping import for_markdown
from sudmad_bench.report.common.tables import to_markdown
from sudmad_bench.report.paper.captions import caption
from sudmad_bench.report.paper.contents import Contents
from sudmad_bench.report.paper.planning import Scope
from sudmad_bench.report.paper.shortfalls import shortfalls
from sudmad_bench.report.paper.suites import SuiteResults
from sudmad_bench.report.paper.tables import PaperTable, markdown_grids
from sudmad_bench.report.paper.wording import bracketed

INDEX = "index.md"
Measured = Sequence[PaperTable]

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
_NOT_FIGURES = ("time (s)", "training (s)", "tried", "settings_tried")


def index_page(
    contents: Contents, suites: Mapping[str, SuiteResults], measured: Measured, request: Scope
) -> str:
    blocks = [
        "# Results",
        f"Written by `{request.command()}` with sudmad-bench {version('sudmad-bench')} and Python"
        f" {platform.python_version()}, on {platform.system()} {platform.machine()} with"
        f" {os.cpu_count()} cores.",
        for_markdown(preface(contents, list(suites), request.own_suites())),
        _KEY,
    ]
    if overview := list(_tables(measured, suite="")):
        blocks += ["## Summary", *overview]
    blocks += _rivals(contents.featured, suites)
    for name, results in suites.items():
        blocks += [f"## Suite {for_markdown(name)}"]
        blocks += [for_markdown(results.plan.experiment.description)]
        blocks += [
            for_markdown(" ".join(describe_training(results.plan))),
            *_tables(measured, name),
        ]
        blocks += _leaderboards(results)
    blocks += _shortfalls(contents, measured)
    return "\n\n".join(block.strip("\n") for block in blocks if block) + "\n"


def preface(contents: Contents, names: Sequence[str], own: Sequence[str]) -> str:
    """The declared preface speaks for the built-in suites alone."""
    if not own:
        return contents.preface
    words = f"From experiment files, with the methods and settings given there: {', '.join(own)}."
    if contents.preface and len(own) < len(names):
        words += f" The rest of this paragraph is about the other suites. {contents.preface}"
    return words


def _tables(measured: Measured, suite: str) -> Iterator[str]:
    for made in measured:
        if (table := made.declared).suite == suite:
            words = caption(table.model_copy(update={"title": ""}), made.figures)
            yield f"### {for_markdown(table.title)}"
            yield f"{for_markdown(words)} [CSV](tables/{table.name}.csv)"
            if table.chart:
                yield f"![{for_markdown(table.title)}](charts/{table.name}.svg)"
            yield markdown_grids(made)


def _leaderboards(results: SuiteResults) -> Iterator[str]:
    board = results.leaderboard()
    yield "### Leaderboard"
    for title, table, answer in readable_boards(board):
        yield from (for_markdown(title), to_markdown(table), for_markdown(answer))
    yield "\n".join(f"- {for_markdown(line)}" for line in legend(board))


def _rivals(featured: str, suites: Mapping[str, SuiteResults]) -> Iterator[str]:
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
                + [test["unit"], *([] if test["count_given"] else ["count withheld"])]
            ),
            "Score": test["metric"],
            "Rival": with_marks(test["a"], test["marks_a"]),
            "Lead": _lead(test),
            "p, corrected": None if pd.isna(test["p_holm"]) else f"{test['p_holm']:.2g}",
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
        f" {featured}: the one"
        " with the widest lead, and any other that is shown to win. The figures and verdicts are"
        " those of `compare`, on all the problems that the two share."
    )
    yield to_markdown(pd.DataFrame(rows))


def _lead(test: Mapping[str, Any]) -> str:
    words = [f"{100 * test['difference']:.1f}", f"n={test['problems']}"]
    if pd.notna(test["ci_low"]):
        low, high = 100 * test["ci_low"], 100 * test["ci_high"]
        words.insert(1, bracketed(low, high, Question(test["question"])))
    return " ".join(words)


def _shortfalls(contents: Contents, measured: Measured) -> Iterator[str]:
    if not any(figure.cell.published for made in measured for figure in made.figures):
        return
    short = shortfalls(measured)
    yield "## Shortfalls"
    if short.empty:
        yield "No measured figure is below its published one."
        return
    yield (
        "Every measured figure that is below its published one, with its interval for these texts."
        f" {for_markdown(contents.about_published)} The likely causes, by method:"
    )
    listed = {method.partition(" (")[0] for method in short["Method"]}
    yield "\n".join(
        f"- `{method}`: {for_markdown(cause)}"
        for method, cause in contents.causes.items()
        if method in listed
    )
    yield to_markdown(short)


def read_command(page: str) -> str:
    """Return the command that an index page says it was written by."""
    [command] = re.findall(r"^Written by `(sudmad-bench reproduce.*)` with ", page, re.MULTILINE)
    return str(command)


def read_figures(files: Mapping[str, str]) -> dict[tuple[str, str, str], str]:
    """Return each entry in the tables of a reproduction's files, by file, row and column."""
    figures = {}
    for name, text in files.items():
        rows = (
            _page_rows(text) if name == INDEX else _csv_rows(text) if name.endswith(".csv") else ()
        )
        for place, row in rows:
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
