"""Declaring a user's table: methods against corpora or metrics, an ablation, or a file's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.analysis.results import FACETS, Results
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.report.benchmark.wording import task_in_words
from sudmad_bench.report.paper.contents import Contents
from sudmad_bench.report.paper.declaration import Line, Table
from sudmad_bench.support.config import read_toml, validated
from sudmad_bench.text.names import natural_key

_PLAIN = {"shared": True, "published": False, "percent": False}


def of_methods(
    scored: Sequence[Results], methods: Sequence[str], by: str | None, name: str
) -> Table:
    """`scored` has the results under each metric. With no `methods`, all of them, by name."""
    results = scored[0]
    labels = list(map(results.method_label, methods)) or sorted(
        set(results.trials["method"]), key=natural_key
    )
    return _declared(scored, dict(zip(labels, labels, strict=True)), by, name=name, intervals=False)


def of_settings(scored: Sequence[Results], base: str, by: str | None) -> Table:
    """Every stored setting of one decomposer, against `base`."""
    results = scored[0]
    base = _base_setting(results, base)
    decomposers = results.trials.groupby("method")["decomposer"].first()
    name = decomposers[base]
    others = sorted(decomposers.index[decomposers == name].drop(base), key=natural_key)
    if not others:
        raise InputError(
            f"{base} is the only setting of {name} here. Run it beside others:"
            f" -d {name} -d '{name}[parameter=value,value]'."
        )
    rows = {base: base} | {label: _changes(label, base) for label in others}
    return _declared(scored, rows, by, name=f"ablation-{name}", against=base)


def of_file(source: str | Path, contents: Contents) -> Table:
    """A TOML file, or the name of a table in `contents`."""
    known, path = {table.name: table for table in contents.tables}, Path(source)
    if str(source).casefold() in known:
        return known[str(source).casefold()]
    if not path.suffix and not path.is_file():
        raise unknown_name("layout", str(source), known)
    table = validated(Table, {"name": path.stem} | read_toml(path), str(path))
    for line in (table, *table.panels, *table.rows, *table.columns):
        if line.group and line.group not in contents.groups:
            raise unknown_name("group", line.group, contents.groups)
    return table


def _base_setting(results: Results, written: str) -> str:
    """A bare name means the defaults, and never stands in for another setting."""
    known = results.trials.drop_duplicates("method")
    own = known.loc[known["decomposer"].str.casefold() == written.casefold(), "method"]
    if len(own) and own.str.contains(r"^[^@]*\[").all():
        raise InputError(
            f"{written} has not run with its defaults. Add -d {written} to the run, or name the"
            f" setting to compare with: {', '.join(own)}."
        )
    return results.method_label(written)


def _changes(label: str, base: str) -> str:
    """Its parameters alone, where the base is the defaults."""
    inside = label.removeprefix(f"{base}[")
    return inside[:-1] if inside != label and "@" not in label else label


def _declared(
    scored: Sequence[Results], rows: dict[str, str], by: str | None, **keys: Any
) -> Table:
    """A panel for each task and, where the metrics are not the columns, for each metric."""
    if by is not None and by not in FACETS:
        raise unknown_name("column to split by", str(by), FACETS)
    results = scored[0].only(rows)
    tasks = list(results.tasks())
    metrics_across = by is None and len(scored) > 1
    panels = []
    for trials in tasks:
        first = trials.iloc[0]
        metrics = [each.metric_for(trials) for each in (scored[:1] if metrics_across else scored)]
        for metric in metrics:
            words = [task_in_words(first)] * (len(tasks) > 1)
            varies = not metrics_across and (len(metrics) > 1 or len(tasks) > 1)
            panels.append(_panel(first, metric, ": ".join(words + [metric] * varies)))
    facet = "merge" if by == "merge_label" else by or "corpus"
    columns = [{"each": facet}]
    if metrics_across:
        columns = [dict.fromkeys(["label", "metric"], str(each.asked_metric)) for each in scored]
    lines = [Line(method=method, label=label) for method, label in rows.items()]
    return Table.model_validate(
        {"panels": panels, "rows": lines, "columns": columns} | _PLAIN | keys
    )


def _panel(trial: pd.Series, metric: str, label: str) -> Line:
    return Line(
        label=label,
        metric=metric,
        unit=trial["unit"],
        count_given=bool(trial["count_given"]),
        changes_only=bool(trial["changes_only"]),
    )
