"""Tables for a paper, from stored results."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.results import Results
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.paper import layouts
from sudmad_bench.report.paper.cells import Cell, CellFinder, stored_trials
from sudmad_bench.report.paper.contents import FOLDER, read_contents
from sudmad_bench.report.paper.declaration import Table
from sudmad_bench.report.paper.measuring import Scores, measure
from sudmad_bench.report.paper.published import Literature
from sudmad_bench.report.paper.tables import PaperTable
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.support.config import validated

Names = str | Sequence[str]
_Declare = Callable[[Sequence[Results]], Table]


def table(
    db: Location = None,
    *,
    experiment: str | None = None,
    metric: Names = (),
    by: str | None = None,
    methods: Names = (),
    without: Names = (),
    layout: str | Path | None = None,
    names: Mapping[str, str] | None = None,
    digits: int | None = None,
    percent: bool | None = None,
    intervals: bool | None = None,
    title: str | None = None,
    label: str | None = None,
    question: str = "new-authors",
    plugins: Iterable[str | Path] = (),
) -> PaperTable:
    """Methods against corpora, against `by`, or against several metrics.

    `layout` is instead a TOML file that declares a table, or the name of one of `reproduce`'s.
    `names` gives the text to show for a method, corpus, metric or other heading.
    """
    declare: Table | _Declare
    if layout is None:
        name = experiment or "results"
        declare = partial(layouts.of_methods, methods=listed(methods), by=by, name=name)
    elif metric or by or methods:
        raise InputError("A layout chooses the methods, metrics and columns. Give them there.")
    else:
        declare = layouts.of_file(layout, read_contents())
        if experiment and "" not in declare.suites():
            raise InputError("The layout names its experiment, as `suite`. Drop --experiment.")
    style = {"digits": digits, "percent": percent, "intervals": intervals, "title": title}
    style |= {"name": label}
    return _made(declare, db, experiment, metric, without, names or {}, style, question, plugins)


def ablation(
    method: str,
    db: Location = None,
    *,
    experiment: str | None = None,
    metric: Names = (),
    by: str | None = None,
    names: Mapping[str, str] | None = None,
    digits: int | None = None,
    percent: bool | None = None,
    intervals: bool | None = None,
    title: str | None = None,
    label: str | None = None,
    question: str = "new-authors",
    plugins: Iterable[str | Path] = (),
) -> PaperTable:
    """Each stored setting of a method, as its paired difference from `method`."""
    declare = partial(layouts.of_settings, base=method, by=by)
    style = {"digits": digits, "percent": percent, "intervals": intervals, "title": title}
    style |= {"name": label}
    return _made(declare, db, experiment, metric, (), names or {}, style, question, plugins)


def listed(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _made(
    declare: Table | _Declare,
    db: Location,
    experiment: str | None,
    metric: Names,
    without: Names,
    names: Mapping[str, str],
    style: Mapping[str, Any],
    question: str,
    plugins: Iterable[str | Path],
) -> PaperTable:
    registry, asked = Registry.discover(plugins), Question.named(question)
    contents = read_contents()
    with open_database(db) as database:

        @cache
        def scores_of(suite: str) -> Scores:
            return Scores(database, suite or experiment, registry, asked, listed(without))

        by_hand = isinstance(declare, Table) and declare not in contents.tables
        if not isinstance(declare, Table):
            loaded = [scores_of("").results(name or None) for name in listed(metric or "")]
            declare = declare(list({each.asked_metric: each for each in loaded}.values()))
        suites = {suite: scores_of(suite) for suite in declare.suites()}
        trials = {suite: stored_trials(scores.results(None)) for suite, scores in suites.items()}
        finder = CellFinder(contents, Literature(FOLDER), trials, registry)
        cells = finder.cells(declare)
        unmatched = list(finder.unmatched(declare)) if cells and by_hand else []
        if unmatched or not cells:
            what = unmatched[0].model_dump(exclude_unset=True) if unmatched else "the table"
            raise InputError(f"No stored trial fits {what}. Check its names against `results`.")
        corpora = {name for own in trials.values() for name in own["corpus"].unique()}
        styled = _styled(declare, cells, corpora, names, style)
        made = PaperTable(styled, *measure(styled, cells, suites))
    frame = made.frame
    if frame["measured"].isna().all():
        metrics = ", ".join(frame["metric"].unique())
        raise InputError(f"No method has a score for {metrics} here. Choose another metric.")
    return made


def _styled(
    declared: Table,
    cells: Sequence[Cell],
    corpora: set[str],
    names: Mapping[str, str],
    style: Mapping[str, Any],
) -> Table:
    shown = dict(declared.names)
    every = [each for cell in cells for each in (cell, *cell.candidates)]
    headings = ((c.panel, c.across, c.method, c.decomposer, c.selection.metric) for c in every)
    known = corpora.union(*headings) - {""}
    for written, text in names.items():
        meant = {written} & known or {n for n in known if n.casefold() == written.casefold()}
        if not meant:
            raise unknown_name("heading to rename", written, known)
        # An ablation heads a method's row with its parameters alone.
        meant |= {c.row for c in cells if c.method in meant and c.method_in == "row"}
        shown |= dict.fromkeys(meant, text)
    given = {key: value for key, value in style.items() if value is not None}
    checked = validated(
        Table, declared.model_dump(exclude_unset=True) | given | {"names": shown}, "The table"
    )
    places = Counter(tuple(map(checked.shown, (c.panel, c.row, c.column))) for c in cells)
    [(place, count)] = places.most_common(1)
    if count > 1:
        where = ", ".join(f"'{name}'" for name in place if name)
        raise InputError(f"{count} figures would stand under {where}. Give each its own name.")
    return checked
