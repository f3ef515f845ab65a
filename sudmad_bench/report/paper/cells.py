"""From a declared table to its cells: which trials stand behind each figure."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from sudmad_bench.analysis.marks import letters_of
from sudmad_bench.analysis.results import Results
from sudmad_bench.analysis.tuned import seen_in_tuning
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.shipping import expand
from sudmad_bench.plugin.specs import parse_spec, write_value
from sudmad_bench.report.benchmark.wording import count
from sudmad_bench.report.paper.contents import Contents
from sudmad_bench.report.paper.declaration import FACETS, Line, Selection, Table
from sudmad_bench.report.paper.published import Documents, Literature, Published
from sudmad_bench.support.resources import defaults

Axis = Literal["row", "column"]


@dataclass(frozen=True)
class Cell:
    """`trials` are keys of a frame of trials. `documents` is None across corpora or merges.

    `order` is its column's place, and `method_in` the heading that chose the method, if one did.
    A cell for the best baseline has `candidates`, one of which takes its place when measured.
    """

    panel: str
    row: str
    column: str
    order: int
    method_in: Axis | None
    selection: Selection
    trials: frozenset[Hashable]
    method: str
    decomposer: str
    unit: str
    marks: str
    documents: Documents | None
    published: Published | None
    seen_in_tuning: bool
    candidates: tuple["Cell", ...] = ()

    @property
    def across(self) -> str:
        """The heading under which it is compared with other methods."""
        return self.row if self.method_in == "column" else self.column

    @property
    def contest(self) -> tuple[Hashable, ...]:
        """The same for the cells that stand in line to be compared."""
        asked = self.selection
        score = (asked.suite, asked.count_given, asked.metric, asked.pooled, self.unit)
        return (self.panel, self.method_in or (self.row,), self.across, *score)


class CellFinder:
    """`trials` has a frame for each suite, such as `stored_trials` gives."""

    def __init__(
        self,
        contents: Contents,
        literature: Literature,
        trials: Mapping[str, pd.DataFrame],
        registry: Registry,
    ) -> None:
        self._contents, self._groups, self._literature = contents, contents.groups, literature
        self._trials, self._registry = trials, registry
        self._stored = {
            facet: {label for frame in trials.values() for label in frame[facet].unique()}
            for facet in ("merge", "method")
        }

    def cells(self, table: Table) -> list[Cell]:
        """In reading order. A cell with no trial is left out."""
        if table.suite and table.suite not in self._trials:
            return []
        found = []
        for panel in self.lines(table, table.panels):
            columns = list(self.lines(table.narrowed(panel), table.columns))
            for row in self.lines(table.narrowed(panel), table.rows):
                for order, column in enumerate(columns):
                    selection = Selection().narrowed(table, panel, row, column)
                    if len(trials := self.select(selection)):
                        place = (
                            panel.label,
                            row.label,
                            column.label,
                            order,
                            _method_in(row, column),
                        )
                        cell = self._cell(place, selection, trials)
                        found += self._among_baselines(cell) if selection.best_baseline else [cell]
        return found if table.published else [replace(cell, published=None) for cell in found]

    def unmatched(self, table: Table) -> Iterator[Line]:
        """The declared lines that would be left out, since they select no trial."""
        for axis in ("panels", "rows", "columns"):
            for line in getattr(table, axis):
                for single in [line] if line.each else self._settings(line):
                    if not self.cells(table.model_copy(update={axis: (single,)})):
                        yield single

    def select(self, selection: Selection) -> pd.DataFrame:
        if selection.suite not in self._trials:
            return pd.DataFrame()
        trials = self._trials[selection.suite]
        chosen = trials["count_given"].to_numpy() == selection.count_given
        for facet in selection.model_fields_set.intersection(FACETS):
            wanted, values = getattr(selection, facet), trials[facet].array
            chosen &= values.isna() if pd.isna(wanted) else values.isin([wanted])
        for groups in (selection.authors, self._groups[selection.group] if selection.group else ()):
            if groups:
                chosen &= trials["authors"].array.isin(groups)
        return trials[chosen]

    def lines(self, within: Selection, declared: Iterable[Line]) -> Iterator[Line]:
        """Each line by itself, with its label."""
        for line in declared:
            for single in self._values(within, line) if line.each else self._settings(line):
                label = single.label or single.method or single.corpus
                yield single.model_copy(update={"label": label})

    def _values(self, within: Selection, line: Line) -> Iterator[Line]:
        scope = within.narrowed(line)
        trials = self.select(scope)
        values = trials[line.each].unique() if len(trials) else ()
        if line.each == "authors" and scope.group:
            values = [group for group in self._groups[scope.group] if group in values]
        elif line.each == "n_authors":
            values = pd.Series(values).sort_values()
        for value in values:
            wanted, shown = value, value
            if line.each == "authors":
                wanted, shown = (value,), value.replace(",", "–")
            elif line.each == "n_authors":
                shown = "unknown count" if pd.isna(value) else count(int(value), "author")
            label = f"{line.label} {shown}".strip() or "all"
            yield line.model_copy(update={str(line.each): wanted, "label": label})

    def _settings(self, line: Line) -> Iterator[Line]:
        """A line for each setting of a grid, labelled with the values that vary."""
        for facet, kind in (("merge", "merge"), ("method", "decomposer")):
            written = getattr(line, facet)
            # What is named as it is stored needs no plugin, and an import has none.
            if (
                written
                and written not in self._stored[facet]
                and (spec := parse_spec(written)).grid
            ):
                components = expand(kind, written, self._registry)
                for component, setting in zip(components, spec.settings(), strict=True):
                    values = [write_value(setting[k]) for k in setting if len(spec.grid[k]) > 1]
                    label = " ".join([line.label, *values]).strip()
                    yield line.model_copy(update={facet: component.label, "label": label})
                return
        yield line

    def _among_baselines(self, cell: Cell) -> list[Cell]:
        """Every untrained method but the featured one is a candidate, if planned on all texts."""
        trials, candidates = self.select(cell.selection), []
        texts = ["corpus", "part", "authors", "merge"]
        everywhere = len(_distinct(trials, *texts))
        rivals = trials[
            trials["decomposer"].ne(self._contents.featured) & trials["trained_on"].eq("")
        ]
        for method, own in rivals.groupby("method", observed=True, sort=False):
            if len(_distinct(own, *texts)) == everywhere:
                selection = cell.selection.model_copy(update={"method": method})
                place = (cell.panel, cell.row, cell.column, cell.order, cell.method_in)
                found = self._cell(place, selection, own)
                candidates.append(replace(found, published=None))
        return [replace(candidates[0], candidates=tuple(candidates))] if candidates else []

    def _cell(
        self,
        place: tuple[str, str, str, int, Axis | None],
        selection: Selection,
        trials: pd.DataFrame,
    ) -> Cell:
        documents, published = None, None
        if len(kinds := _distinct(trials, "corpus", "merge")) == 1:
            [(corpus, merge)] = kinds
            documents = Documents(corpus, merge, frozenset(trials["authors"].tolist()))
            if selection.against_best:
                published = self._literature.best(documents)
            elif selection.count_given and selection.metric == defaults()["rank_by"]:
                published = self._literature.find(documents, selection.method)
        keys = frozenset(trials["key"].tolist())
        method, decomposer, unit, marks = trials.iloc[0][["method", "decomposer", "unit", "marks"]]
        seen = seen_in_tuning(decomposer, [corpus for corpus, _ in kinds])
        return Cell(
            *place, selection, keys, method, decomposer, unit, marks, documents, published, seen
        )


def _method_in(row: Line, column: Line) -> Axis | None:
    if column.method or column.best_baseline:
        return "column"
    return "row" if row.method or row.best_baseline else None


def _distinct(trials: pd.DataFrame, *columns: str) -> set[tuple[str, ...]]:
    return set(zip(*(trials[column].tolist() for column in columns), strict=True))


def stored_trials(results: Results) -> pd.DataFrame:
    """Keyed by id, and sorted, since the order of storing is a matter of chance."""
    trials = results.trials.rename(columns={"trial_id": "key", "merge_label": "merge"})
    order = ["corpus", "part", "n_authors", "authors", "merge", "method"]
    return trials.sort_values(order).astype({"count_given": bool, "changes_only": bool})


def planned_layout(
    contents: Contents, literature: Literature, plans: Mapping[str, Plan]
) -> CellFinder:
    """Cells from the plans alone, so that other trials in the database cannot change a figure."""
    trials = {name: _planned_trials(plan) for name, plan in plans.items()}
    return CellFinder(contents, literature, trials, next(iter(plans.values())).registry)


def _planned_trials(plan: Plan) -> pd.DataFrame:
    """Keyed by slot, in the plan's order."""
    marks = {
        method: letters_of(
            {"reconstruction": method.component.reconstruction, "trained_on": method.trained_on}
        )
        for method in plan.methods
    }
    return pd.DataFrame(
        {
            "key": trial.slot,
            "corpus": record.corpus,
            "dataset": record.part.rpartition("/")[0],
            "part": record.part,
            "authors": record.authors,
            "n_authors": record.n_authors,
            "merge": record.merge_label,
            "merge_strategy": record.merge_strategy,
            "unit": record.unit,
            "changes_only": bool(record.changes_only),
            "count_given": bool(record.count_given),
            "method": trial.method.label,
            "decomposer": trial.method.component.name,
            "trained_on": trial.method.trained_on,
            "marks": marks[trial.method],
        }
        for trial in plan.trials()
        for record in [trial.problem.record]
    ).astype(dict.fromkeys([*FACETS, "authors"], "category"))
