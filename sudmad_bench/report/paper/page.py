"""The index page, in Markdown."""

import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

import pandas as pd

from sudmad_bench.report.benchmark.standings import legend, readable_boards
from sudmad_bench.report.common.escaping import for_markdown
from sudmad_bench.report.common.tables import to_markdown
from sudmad_bench.report.paper.contents import Contents, Table
from sudmad_bench.report.paper.measuring import Figure, SuiteResults
from sudmad_bench.report.paper.shortfalls import shortfalls
from sudmad_bench.report.paper.tables import grid

Measured = Sequence[tuple[Table, Sequence[Figure]]]

_KEY = """\
A measured figure reads `mean (95% interval) n=problems`, in percent, and is purity unless its \
table names another score. Over several groups of authors, the interval treats each group as one \
piece of evidence; within one group, it covers the merges and seeds. A failed trial counts as the \
worst score. Figures marked *published* come from the papers, or are our mean of theirs. (R) marks \
a reconstruction of a method whose full description was not available. Leaderboards give \
fractions, on the problems that all their methods share, so they can rest on fewer merges than \
the tables."""


def index_page(
    contents: Contents, suites: Mapping[str, SuiteResults], measured: Measured, command: str
) -> str:
    blocks = [
        "# Results",
        f"Written by `{command}` with sudmad-bench {version('sudmad-bench')} and Python"
        f" {platform.python_version()}, on {platform.system()} {platform.machine()} with"
        f" {os.cpu_count()} cores.",
        for_markdown(contents.preface),
        _KEY,
    ]
    if overview := list(_tables(measured, suite="")):
        blocks += ["## Summary", *overview]
    blocks += _rivals(contents.featured, suites)
    for name, results in suites.items():
        blocks += [f"## Suite {for_markdown(name)}"]
        blocks += [for_markdown(results.plan.experiment.description), *_tables(measured, name)]
        blocks += _leaderboards(results)
    blocks += _shortfalls(contents, [f for _, figures in measured for f in figures])
    return "\n\n".join(block.strip("\n") for block in blocks if block) + "\n"


def caption(table: Table, figures: Sequence[Figure]) -> str:
    """What was scored, and the table's own note."""
    metric = figures[0].cell.selection.metric
    units = " and ".join(sorted({figure.cell.unit for figure in figures}))
    rebuilt = all(figure.cell.reconstruction for figure in figures)
    words = (
        f"Score: {metric} over {units}, in percent." + " The method is a reconstruction." * rebuilt
    )
    if not table.chart or table.chart.kind != "lines":
        return f"{words} {table.note}".strip()
    return f"{words} Columns: {table.chart.axis[0].lower()}{table.chart.axis[1:]}. {table.note}"


def _tables(measured: Measured, suite: str) -> Iterator[str]:
    for table, figures in measured:
        if table.suite == suite:
            files = f"[CSV](tables/{table.name}.csv), [LaTeX](tables/{table.name}.tex)."
            yield f"### {for_markdown(table.title)}"
            yield f"{for_markdown(caption(table, figures))} {files}"
            if table.chart:
                yield f"![{for_markdown(table.title)}](charts/{table.name}.svg)"
            yield to_markdown(grid(figures))


def _leaderboards(results: SuiteResults) -> Iterator[str]:
    board = results.leaderboard()
    yield "### Leaderboard"
    for title, table in readable_boards(board):
        yield for_markdown(title)
        yield to_markdown(table)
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
            "Rival": test["a"],
            "Lead": f"{100 * test['difference']:.1f}"
            f" ({100 * test['ci_low']:.1f} to {100 * test['ci_high']:.1f}) n={test['problems']}",
            "p": f"{test['p_value']:.2g}",
            "p, Holm-corrected": f"{test['p_holm']:.2g}",
        }
        for name, results in entered.items()
        for test in results.ahead_of(featured)
    ]
    yield f"## Where {featured} is behind"
    yield (
        f"On each leaderboard below, every rival is tested against {featured} on all the problems"
        " that the two share. One problem is too few for a test. "
        + ("These lead" if rows else "None leads")
        + " with p < 0.05, before any correction for the number of rivals."
    )
    yield to_markdown(pd.DataFrame(rows)) if rows else ""


def _shortfalls(contents: Contents, figures: Sequence[Figure]) -> Iterator[str]:
    if not any(figure.cell.published for figure in figures):
        return
    short = shortfalls(figures)
    yield "## Shortfalls"
    if short.empty:
        yield "No measured figure is below its published one."
        return
    yield (
        "Every measured figure that is below its published one."
        f" {for_markdown(contents.about_published)} The likely causes, by method:"
    )
    listed = {method.removesuffix(" (R)") for method in short["Method"]}
    yield "\n".join(
        f"- `{method}`: {for_markdown(cause)}"
        for method, cause in contents.causes.items()
        if method in listed
    )
    yield to_markdown(short)
