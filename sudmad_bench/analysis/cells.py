"""From a layout to its cells: which trials, and which published figure, stand behind each."""

import csv
import itertools
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

import pandas as pd

from sudmad_bench.analysis.caveats import seen_in_tuning
from sudmad_bench.analysis.layouts import SELECTORS, Contents, LayoutLine, TableLayout, TrialFilter
from sudmad_bench.analysis.results import TASK, Results
from sudmad_bench.analysis.tracks import OVERALL
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec, write_value
from sudmad_bench.store.history import superseded
from sudmad_bench.support.resources import defaults

Axis = Literal["row", "column"]


class TextSet(NamedTuple):
    """The texts that a figure is about: some groups of a corpus's authors, merged in one way."""

    corpus: str
    merge: str
    groups: frozenset[str]


@dataclass(frozen=True)
class Published:
    """A paper's figure, in percent. `low` and `high` differ where it gives only a range."""

    method: str
    low: float
    high: float
    source: str


class PublishedFigures:
    """The figures in a folder's `published.csv`, by their texts and method."""

    def __init__(self, folder: Path) -> None:
        self.figures: dict[tuple[TextSet, str], Published] = {}
        with (folder / "published.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                documents = TextSet(row["corpus"], row["merge"], frozenset(row["authors"].split()))
                self.figures[documents, row["method"]] = Published(
                    row["method"],
                    float(row["percent"]),
                    float(row["upper_percent"] or row["percent"]),
                    f"{row['paper']}, {row['table']}",
                )

    def find(self, documents: TextSet, method: str) -> Published | None:
        """Return the figure for exactly these groups, or their mean if each of them has one."""
        if (documents, method) in self.figures:
            return self.figures[documents, method]
        keys = [(documents._replace(groups=frozenset([g])), method) for g in documents.groups]
        if not all(key in self.figures for key in keys):
            return None
        own = [self.figures[key] for key in keys]
        sources = "mean of " + "; ".join(sorted({figure.source for figure in own}))
        return Published(method, fmean(f.low for f in own), fmean(f.high for f in own), sources)

    def best(self, documents: TextSet) -> Published | None:
        """Return the best figure of any method on these texts."""
        methods = dict.fromkeys(method for _, method in self.figures)
        found = filter(None, (self.find(documents, method) for method in methods))
        return max(found, key=lambda figure: figure.low, default=None)


@dataclass(frozen=True)
class CellPlace:
    """Where a cell stands. `order` is its column's, and `method_in` the heading of its method."""

    panel: str
    row: str
    column: str
    order: int
    method_in: Axis | None


@dataclass(frozen=True)
class Cell(CellPlace):
    """The trials behind one figure, as keys of a frame of trials.

    `documents` is None across corpora or merges. A cell for the best baseline has `candidates`, one
    of which takes its place when measured. `note` says why a cell has no trials.
    """

    selection: TrialFilter
    trials: frozenset[Hashable]
    method: str
    decomposer: str
    unit: str
    caveats: str
    documents: TextSet | None
    published: Published | None
    seen_in_tuning: bool
    candidates: tuple["Cell", ...] = ()
    note: str = ""

    @property
    def labels(self) -> set[str]:
        """Every name that a table may show for it."""
        own = {self.panel, self.row, self.column, self.method, self.decomposer}
        return own.union([self.selection.metric], *(each.labels for each in self.candidates))

    @property
    def across(self) -> str:
        """The heading under which it is compared with other methods."""
        return self.row if self.method_in == "column" else self.column

    @property
    def comparison_key(self) -> tuple[Hashable, ...]:
        """A key that is the same for the cells that are compared with each other."""
        asked = self.selection
        score = (asked.suite, asked.count_given, asked.metric, asked.pooled, self.unit)
        return (self.panel, self.method_in or (self.row,), self.across, *score)


class CellFinder:
    """Lays tables out over `trials`, which has a frame for each suite, as from `keyed_trials`."""

    def __init__(
        self, contents: Contents, trials: Mapping[str, pd.DataFrame], registry: Registry
    ) -> None:
        self._contents, self._groups = contents, contents.groups
        self._literature = PublishedFigures(contents.folder)
        self._trials, self._registry = trials, registry
        self._stored = {
            facet: {label for frame in trials.values() for label in frame[facet].unique()}
            for facet in ("merge", "method")
        }

    def cells(self, table: TableLayout) -> list[Cell]:
        """Return a table's cells in reading order, leaving out any with no trial."""
        if table.suite and table.suite not in self._trials:
            return []
        found = []
        for panel in self.lines(table, table.panels, table.rows, table.columns):
            columns = list(self.lines(table.narrowed(panel), table.columns, table.rows))
            for row in self.lines(table.narrowed(panel), table.rows, table.columns):
                for order, column in enumerate(columns):
                    selection = TrialFilter().narrowed(table, panel, row, column)
                    if len(trials := self.select(selection)):
                        axis = _method_in(row, column)
                        place = CellPlace(panel.label, row.label, column.label, order, axis)
                        cell = self._cell(place, selection, trials)
                        found += self._among_baselines(cell) if selection.best_baseline else [cell]
        found = self._of_one_revision(found)
        return found if table.published else [replace(cell, published=None) for cell in found]

    def unmatched(self, table: TableLayout) -> Iterator[LayoutLine]:
        """Yield the declared lines that would be left out, since they select no trial."""
        for axis in ("panels", "rows", "columns"):
            for line in getattr(table, axis):
                for single in [line] if line.each else self._settings(line):
                    if not self.cells(table.model_copy(update={axis: (single,)})):
                        yield single

    def select(self, selection: TrialFilter) -> pd.DataFrame:
        """Return the trials that pass a filter."""
        if selection.suite not in self._trials:
            return pd.DataFrame()
        trials = self._trials[selection.suite]
        facets = selection.model_fields_set.intersection(SELECTORS)
        chosen = trials["count_given"].to_numpy() == selection.count_given
        if selection.track == OVERALL:
            facets, chosen = facets.difference(TASK), trials["track"].to_numpy() != ""
        for facet in facets:
            wanted, values = getattr(selection, facet), trials[facet].array
            chosen &= values.isna() if pd.isna(wanted) else values.isin([wanted])
        for groups in (selection.authors, self._groups[selection.group] if selection.group else ()):
            if groups:
                chosen &= trials["authors"].array.isin(groups)
        return trials[chosen]

    def lines(
        self, within: TrialFilter, declared: Iterable[LayoutLine], *crossing: Iterable[LayoutLine]
    ) -> Iterator[LayoutLine]:
        """Expand each `each` and each grid into single lines, and label them.

        `crossing` has the lines of the other axes. They can reach trials that `within` leaves out,
        such as those with the count withheld.
        """
        axes = ([single for line in axis for single in self._settings(line)] for axis in crossing)
        others = list(itertools.product(*axes))
        for line in declared:
            for single in self._values(within, line, others) if line.each else self._settings(line):
                label = single.label or single.method or single.corpus
                yield single.model_copy(update={"label": label})

    def _values(
        self, within: TrialFilter, line: LayoutLine, others: Iterable[tuple[LayoutLine, ...]]
    ) -> Iterator[LayoutLine]:
        """Yield a line for each value of the column `line.each`, alone or crossed with `others`."""
        scope = within.narrowed(line)
        selected = map(self.select, [scope, *(scope.narrowed(*lines) for lines in others)])
        columns = [trials[line.each] for trials in selected if len(trials)]
        values = pd.concat(columns).unique() if columns else ()
        if line.each == "authors" and scope.group:
            values = [group for group in self._groups[scope.group] if group in values]
        elif line.each in ("n_authors", "language", "genre"):
            values = pd.Series(values).sort_values()
        for value in values:
            wanted, shown = value, value
            if line.each == "authors":
                wanted, shown = (value,), value.replace(",", "–")
            elif line.each == "n_authors":
                plural = "s" * (pd.isna(value) or int(value) != 1)
                shown = "unknown count" if pd.isna(value) else f"{int(value):,} author{plural}"
            label = f"{line.label} {shown}".strip() or "all"
            yield line.model_copy(update={str(line.each): wanted, "label": label})

    def _settings(self, line: LayoutLine) -> Iterator[LayoutLine]:
        """Yield a line for each setting of a grid, labelled with the values that vary."""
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

    def _of_one_revision(self, cells: list[Cell]) -> list[Cell]:
        """Empty each cell that would show other code of a method than the table's latest.

        An experiment holds one revision of each method, so this takes several experiments. A
        revision that is asked for by its number is a method of its own.
        """
        entrants = [each for cell in cells for each in cell.candidates or [cell]]
        if len(suites := {cell.selection.suite for cell in entrants}) < 2:
            return cells
        trials = pd.concat(self._trials[suite] for suite in suites)
        if "revision" not in trials:  # They are planned, and so all of the present code.
            return cells
        by_number = set(trials.loc[trials["by_number"], "method"])
        keys = {key for cell in entrants if cell.method not in by_number for key in cell.trials}
        trials = trials[trials["key"].isin(keys) & ~trials["by_number"]]
        trials = trials.sort_values(["outdated", "asked_at"], ascending=[True, False])
        older = trials["method_id"].isin(
            superseded(trials.drop_duplicates("method_id").itertuples())
        )
        revisions = dict(zip(trials.loc[older, "key"], trials.loc[older, "revision"], strict=True))
        marks = trials[~older].groupby("method")["marks"].first()

        def checked(cell: Cell) -> Cell:
            cell = replace(cell, candidates=tuple(map(checked, cell.candidates)))
            if cell.method in by_number or not (own := cell.trials & revisions.keys()):
                return cell
            note = (
                f"{cell.method} has no figures for {cell.selection.suite or cell.across},"
                f" where it ran as revision {revisions[next(iter(own))]:.0f}. Its code has"
                " changed since, and a table shows one revision of a method. Run it there again."
            )
            caveats = marks.get(cell.method, cell.caveats)
            return replace(cell, trials=frozenset(), caveats=caveats, note=note)

        return list(map(checked, cells))

    def _among_baselines(self, cell: Cell) -> list[Cell]:
        """Return the cell with its candidates: the untrained rivals that meet all of its texts."""
        trials, candidates = self.select(cell.selection), []
        texts = ["corpus", "part", "authors", "merge"]
        everywhere = len(_distinct(trials, *texts))
        rivals = trials[
            trials["decomposer"].ne(self._contents.featured) & trials["trained_on"].eq("")
        ]
        for method, own in rivals.groupby("method", observed=True, sort=False):
            if len(_distinct(own, *texts)) == everywhere:
                selection = cell.selection.model_copy(update={"method": method})
                candidates.append(replace(self._cell(cell, selection, own), published=None))
        return [replace(candidates[0], candidates=tuple(candidates))] if candidates else []

    def _cell(self, place: CellPlace, selection: TrialFilter, trials: pd.DataFrame) -> Cell:
        """Build the cell of some trials, with the published figure for them if there is one."""
        documents, published = None, None
        if len(kinds := _distinct(trials, "corpus", "merge")) == 1:
            [(corpus, merge)] = kinds
            documents = TextSet(corpus, merge, frozenset(trials["authors"].tolist()))
            if selection.against_best:
                published = self._literature.best(documents)
            elif selection.count_given and selection.metric == defaults()["rank_by"]:
                published = self._literature.find(documents, selection.method)
        first = trials.iloc[0]
        return Cell(
            **{field.name: getattr(place, field.name) for field in fields(CellPlace)},
            **first[["method", "decomposer"]],
            unit=first["unit"] if selection.track != OVERALL else "",
            selection=selection,
            trials=frozenset(trials["key"].tolist()),
            caveats=first["marks"],
            documents=documents,
            published=published,
            seen_in_tuning=seen_in_tuning(first["decomposer"], [corpus for corpus, _ in kinds]),
        )


def _method_in(row: LayoutLine, column: LayoutLine) -> Axis | None:
    """Return which of a cell's two headings chooses its method, if either does."""
    if column.method or column.best_baseline:
        return "column"
    return "row" if row.method or row.best_baseline else None


def _distinct(trials: pd.DataFrame, *columns: str) -> set[tuple[str, ...]]:
    """Return the combinations of these columns that occur."""
    return set(zip(*(trials[column].tolist() for column in columns), strict=True))


def keyed_trials(loaded: Iterable[Results]) -> pd.DataFrame:
    """Return the trials keyed by id, and sorted, since the order of storing is chance."""
    trials = pd.concat(results.trials for results in loaded).drop_duplicates(["trial_id", "method"])
    trials = trials.rename(columns={"trial_id": "key", "merge_label": "merge"})
    order = ["corpus", "part", "n_authors", "authors", "merge", "method"]
    return trials.sort_values(order).astype({"count_given": bool, "changes_only": bool})
