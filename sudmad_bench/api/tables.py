"""Tables for a paper, from stored results: methods against corpora or metrics, or an ablation."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.analysis.cells import Cell, CellFinder, keyed_trials
from sudmad_bench.analysis.figures import ScoreSource, measure
from sudmad_bench.analysis.layouts import (
    LayoutLine,
    TableLayout,
    read_contents,
    read_layout,
)
from sudmad_bench.analysis.naming import label_order
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.results import FACETS, Results, by_metric, task_of
from sudmad_bench.api.opening import as_names, open_results
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.paper.tables import PaperTable
from sudmad_bench.report.wording import task_in_words
from sudmad_bench.store.connection import Location
from sudmad_bench.support.config import validated

Names = str | Sequence[str]


def table(
    db: Location = None,
    *,
    experiment: Names | None = None,
    metric: Names = (),
    by: str | None = None,
    methods: Names = (),
    without: Names = (),
    layout: str | Path | None = None,
    ablate: str | None = None,
    names: Mapping[str, str] | None = None,
    digits: int | None = None,
    percent: bool | None = None,
    intervals: bool | None = None,
    title: str | None = None,
    label: str | None = None,
    question: str = "new-authors",
    plugins: Iterable[str | Path] = (),
    reference: bool = False,
) -> PaperTable:
    """Make a table of methods against corpora, against `by`, or against several metrics.

    Several names in `experiment` give a column for each.
    `layout` is instead a TOML file that declares a table, or the name of one of `reproduce`'s.
    `ablate` names a method whose settings are the rows, as in `ablation`. `names` gives the text
    to show for a method, corpus, metric or other heading. `reference` adds the shipped results.
    """
    contents = read_contents()
    if layout is not None and (metric or by or methods or ablate):
        raise InputError("A layout chooses the methods, metrics and columns. Give them there.")
    if ablate and methods:
        raise InputError("An ablation shows every setting of its method. Drop `methods`.")
    declared = None if layout is None else read_layout(layout, contents)
    by_hand = declared is not None and declared not in contents.tables
    registry, asked = Registry.discover(plugins), Question.named(question)
    stored_as = _experiments(declared, list(dict.fromkeys(as_names(experiment or ()))))
    wanted = [ablate] if ablate else as_names(methods)
    named = declared.suites() if declared else dict.fromkeys(stored_as, wanted)
    with open_results(
        db, reference, registry, stored_as.values(), methods=named.get("", ())
    ) as opened:
        suites = {
            suite: ScoreSource(
                opened.database,
                name or opened.latest,
                registry,
                asked,
                as_names(without),
                named=bool(methods),
                methods=named[suite],
            )
            for suite, name in stored_as.items()
        }
        loaded = {
            suite: by_metric(own.results, as_names(metric or ())) for suite, own in suites.items()
        }
        if ablate is not None:
            declared = _of_settings(_together(loaded), ablate, by, list(suites))
        elif declared is None:
            name = "-".join(filter(None, stored_as.values())) or "results"
            declared = _of_methods(_together(loaded), as_names(methods), by, list(suites), name)
        trials = {suite: keyed_trials(results) for suite, results in loaded.items()}
        finder = CellFinder(contents, trials, registry)
        cells = finder.cells(declared)
        unmatched = list(finder.unmatched(declared)) if cells and by_hand else []
        if unmatched or not cells:
            what = unmatched[0].model_dump(exclude_unset=True) if unmatched else "the table"
            raise InputError(f"No stored trial fits {what}. Check its names against `results`.")
        corpora = {name for own in trials.values() for name in own["corpus"].unique()}
        style = {"digits": digits, "percent": percent, "intervals": intervals, "title": title}
        styled = _styled(declared, cells, corpora, names or {}, style | {"name": label})
        measured = measure(styled, cells, suites)
    if all(pd.isna(figure.value) for figure in measured.figures):
        metrics = ", ".join(dict.fromkeys(cell.selection.metric for cell in cells))
        raise InputError(f"No method has a score for {metrics} here. Choose another metric.")
    return PaperTable(replace(measured, notes=[*opened.notes, *measured.notes]))


def ablation(method: str, db: Location = None, **options: Any) -> PaperTable:
    """Make a table of each stored setting's paired difference from `method`.

    It takes the options of `table`, except `methods` and `layout`.
    """
    return table(db, ablate=method, **options)


def _experiments(declared: TableLayout | None, named: Sequence[str]) -> dict[str, str | None]:
    """Return the experiment to read for each `suite` of a layout, where "" is the one left open."""
    if declared is None and named[1:]:
        return {name: name for name in named}
    suites = sorted(declared.suites()) if declared else [""]
    if named and "" not in suites:
        raise InputError("The layout names its experiment, as `suite`. Drop --experiment.")
    if named[1:]:
        raise InputError("A layout takes one --experiment. For more, give each column a `suite`.")
    return {suite: suite or next(iter(named), None) for suite in suites}


def _together(loaded: Mapping[str, Sequence[Results]]) -> list[Results]:
    """Return, for each metric, all the experiments' trials, from which to choose the headings."""
    return [
        replace(own[0], trials=pd.concat([each.trials for each in own], ignore_index=True))
        for own in zip(*loaded.values(), strict=True)
    ]


def _styled(
    declared: TableLayout,
    cells: Sequence[Cell],
    corpora: set[str],
    names: Mapping[str, str],
    style: Mapping[str, Any],
) -> TableLayout:
    """Return the layout with the user's names and style, refusing names that unite two figures."""
    shown = dict(declared.names)
    known = corpora.union(*(cell.labels for cell in cells)) - {""}
    for written, text in names.items():
        meant = {written} & known or {n for n in known if n.casefold() == written.casefold()}
        if not meant:
            raise unknown_name("heading to rename", written, known)
        # An ablation heads a method's row with its parameters alone.
        meant |= {c.row for c in cells if c.method in meant and c.method_in == "row"}
        shown |= dict.fromkeys(meant, text)
    given = {key: value for key, value in style.items() if value is not None}
    checked = validated(
        TableLayout, declared.model_dump(exclude_unset=True) | given | {"names": shown}, "The table"
    )
    places = Counter(tuple(map(checked.shown, (c.panel, c.row, c.column))) for c in cells)
    [(place, count)] = places.most_common(1)
    if count > 1:
        where = ", ".join(f"'{name}'" for name in place if name)
        raise InputError(f"{count} figures would stand under {where}. Give each its own name.")
    return checked


def _of_methods(
    scored: Sequence[Results], methods: Sequence[str], by: str | None, suites: list[str], name: str
) -> TableLayout:
    """Declare a row for each of `methods`, or for all. `scored` has the results of each metric."""
    results = scored[0]
    labels = list(map(results.method_label, methods)) or sorted(
        results.trials["method"].unique(), key=label_order
    )
    rows = dict(zip(labels, labels, strict=True))
    return _declared(scored, rows, by, suites, name=name, intervals=False)


def _of_settings(
    scored: Sequence[Results], base: str, by: str | None, suites: list[str]
) -> TableLayout:
    """Declare a row for each stored setting of one decomposer, against `base`."""
    results = scored[0]
    base = _base_setting(results, base)
    decomposers = results.trials.groupby("method")["decomposer"].first()
    name = decomposers[base]
    others = sorted(decomposers.index[decomposers == name].drop(base), key=label_order)
    if not others:
        raise InputError(
            f"{base} is the only setting of {name} here. Run it beside others:"
            f" -d {name} -d '{name}[parameter=value,value]'."
        )
    rows = {base: base}
    for label in others:
        # Where the base is the defaults, a setting's parameters alone make its heading.
        inside = label.removeprefix(f"{base}[")
        rows[label] = inside[:-1] if inside != label and "@" not in label else label
    return _declared(scored, rows, by, suites, name=f"ablation-{name}", against=base)


def _base_setting(results: Results, written: str) -> str:
    """Return the setting to subtract. A bare name means the defaults, and never another setting."""
    known = results.trials.drop_duplicates("method")
    own = known.loc[known["decomposer"].str.casefold() == written.casefold(), "method"]
    if len(own) and own.str.contains(r"^[^@]*\[").all():
        raise InputError(
            f"{written} has not run with its defaults. Add -d {written} to the run, or name the"
            f" setting to compare with: {', '.join(own)}."
        )
    return results.method_label(written)


def _declared(
    scored: Sequence[Results], rows: dict[str, str], by: str | None, suites: list[str], **keys: Any
) -> TableLayout:
    """Declare a panel for each task and, where the metrics are not the columns, for each metric.

    Several `suites` are the columns. Failing those and `by`, several metrics or the tracks are.
    """
    if by is not None and by not in FACETS:
        raise unknown_name("column to split by", str(by), FACETS)
    results = scored[0].only(rows)
    tasks = list(results.tasks())
    metrics_across = by is None and len(scored) > 1 and len(suites) == 1
    panels = []
    for trials in tasks:
        first, task = trials.iloc[0], task_of(trials)
        metrics = [own.metric_for(trials) for own in (scored[:1] if metrics_across else scored)]
        for metric in metrics:
            words = [task_in_words(first)] * (len(tasks) > 1)
            varies = not metrics_across and (len(metrics) > 1 or len(tasks) > 1)
            varies &= metric != task["track"]
            panels.append(
                LayoutLine(label=": ".join(words + [metric] * varies), metric=metric, **task)
            )
    facet = "merge" if by == "merge_label" else by or "corpus"
    columns: list[dict[str, Any]] = [{"each": facet}]
    if suites[1:]:
        each = facet if by else None
        columns = [{"suite": suite, "label": suite, "each": each} for suite in suites]
    elif metrics_across:
        columns = [dict.fromkeys(["label", "metric"], str(own.asked_metric)) for own in scored]
    elif by in (None, "track") and len({panel.track for panel in panels} - {""}) == len(panels):
        columns = [
            panel.model_dump(exclude_unset=True) | {"label": panel.track} for panel in panels
        ]
        panels = [LayoutLine()]
    lines = [LayoutLine(method=method, label=label) for method, label in rows.items()]
    plain = {"shared": True, "published": False, "percent": False}
    return TableLayout.model_validate(
        {"panels": panels, "rows": lines, "columns": columns} | plain | keys
    )
