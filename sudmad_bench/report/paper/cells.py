"""From a declared table to its cells: which planned trials stand behind each figure."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from sudmad_bench.analysis.marks import letters_of
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.plugin.shipping import expand
from sudmad_bench.plugin.specs import parse_spec, write_value
from sudmad_bench.report.paper.contents import Contents, Line, Selection, Table
from sudmad_bench.report.paper.published import Documents, Literature, Published
from sudmad_bench.support.resources import defaults

_FACETS = ("corpus", "dataset", "part", "n_authors", "merge", "method")


@dataclass(frozen=True)
class Cell:
    """`trials` are slots. `documents` is None where they span corpora or merges.

    A cell for the best baseline has `candidates`, one of which takes its place when measured.
    """

    panel: str
    row: str
    column: str
    selection: Selection
    trials: frozenset[str]
    unit: str
    documents: Documents | None
    marks: str
    published: Published | None
    seen_in_tuning: bool
    candidates: tuple["Cell", ...] = ()


class CellFinder:
    """Cells come from the plans alone, so other trials in the database cannot change a table."""

    def __init__(self, contents: Contents, literature: Literature, plans: Mapping[str, Plan]):
        self._contents, self._groups, self._literature = contents, contents.groups, literature
        self._registry = next(iter(plans.values())).registry
        self._planned = {name: _planned_trials(plan) for name, plan in plans.items()}

    def cells(self, table: Table) -> list[Cell]:
        """In reading order. A cell with no planned trial is left out."""
        if table.suite and table.suite not in self._planned:
            return []
        found = []
        for panel in self.lines(table, table.panels):
            columns = list(self.lines(table.narrowed(panel), table.columns))
            for row in self.lines(table.narrowed(panel), table.rows):
                for column in columns:
                    selection = Selection().narrowed(table, panel, row, column)
                    if len(trials := self.select(selection)):
                        cell = self._cell((panel.label, row.label, column.label), selection, trials)
                        found += self._among_baselines(cell) if selection.best_baseline else [cell]
        return found

    def select(self, selection: Selection) -> pd.DataFrame:
        if selection.suite not in self._planned:
            return pd.DataFrame()
        trials = self._planned[selection.suite]
        chosen = trials["count_given"].to_numpy() == selection.count_given
        for facet in _FACETS:
            if wanted := getattr(selection, facet):
                chosen &= trials[facet].array == wanted
        for groups in (selection.authors, self._groups[selection.group] if selection.group else ()):
            if groups:
                chosen &= trials["authors"].array.isin(groups)
        return trials[chosen]

    def lines(self, within: Selection, declared: Iterable[Line]) -> Iterator[Line]:
        """Each line by itself, with its label."""
        for line in declared:
            for single in self._values(within, line) if line.each else self._settings(line):
                named = single.method and not single.label
                yield single.model_copy(update={"label": single.method}) if named else single

    def _values(self, within: Selection, line: Line) -> Iterator[Line]:
        scope = within.narrowed(line)
        trials = self.select(scope)
        values = trials[line.each].unique() if len(trials) else ()
        if line.each == "authors" and scope.group:
            values = [group for group in self._groups[scope.group] if group in values]
        for value in values:
            wanted, shown = value, value
            if line.each == "authors":
                wanted, shown = (value,), value.replace(",", "–")
            label = f"{line.label} {shown}".strip()
            yield line.model_copy(update={str(line.each): wanted, "label": label})

    def _settings(self, line: Line) -> Iterator[Line]:
        """A line for each setting of a grid, labelled with the values that vary."""
        for facet, kind in (("merge", "merge"), ("method", "decomposer")):
            if (written := getattr(line, facet)) and (spec := parse_spec(written)).grid:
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
                found = self._cell((cell.panel, cell.row, cell.column), selection, own)
                candidates.append(replace(found, published=None))
        return [replace(candidates[0], candidates=tuple(candidates))] if candidates else []

    def _cell(
        self, labels: tuple[str, str, str], selection: Selection, trials: pd.DataFrame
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
        unit, decomposer, marks = (trials[name].iat[0] for name in ("unit", "decomposer", "marks"))
        seen = self._contents.seen_in_tuning(decomposer, [corpus for corpus, _ in kinds])
        return Cell(*labels, selection, keys, unit, documents, marks, published, seen)


def _distinct(trials: pd.DataFrame, *columns: str) -> set[tuple[str, ...]]:
    return set(zip(*(trials[column].tolist() for column in columns), strict=True))


def _planned_trials(plan: Plan) -> pd.DataFrame:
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
            "unit": record.unit,
            "count_given": bool(record.count_given),
            "method": trial.method.label,
            "decomposer": trial.method.component.name,
            "trained_on": trial.method.trained_on,
            "marks": marks[trial.method],
        }
        for trial in plan.trials()
        for record in [trial.problem.record]
    ).astype(dict.fromkeys([*_FACETS, "authors"], "category"))
