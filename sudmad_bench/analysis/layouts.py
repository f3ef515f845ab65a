"""Declarations of what a table shows and how, and of what a reproduction runs and writes."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from sudmad_bench.errors import unknown_name
from sudmad_bench.plugin.specs import parse_spec
from sudmad_bench.support.config import read_toml, validated
from sudmad_bench.support.resources import bundled, defaults

FOLDER = bundled("experiments") / "reproduction"
SELECTORS = (
    *("corpus", "dataset", "part", "n_authors", "merge", "merge_strategy"),
    *("method", "unit", "changes_only", "track", "language", "genre"),
)


class Declared(BaseModel):
    """A frozen model that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class TrialFilter(Declared):
    """Some of an experiment's trials, and how to score them. What is unset is not restricted."""

    suite: str = ""
    corpus: str = ""
    dataset: str = ""
    part: str = ""
    track: str = ""
    language: str = ""
    genre: str = ""
    group: str = ""
    authors: tuple[str, ...] = ()
    n_authors: PositiveInt | None = None
    merge: str = ""
    merge_strategy: str = ""
    method: str = ""
    unit: str = ""
    changes_only: bool = False
    count_given: bool = True
    metric: str = defaults()["rank_by"]
    pooled: bool = False
    against_best: bool = False
    best_baseline: bool = False

    def texts(self) -> tuple[Any, ...]:
        """Return all that it asks for but the method."""
        return tuple(self.model_dump(exclude={"method", "against_best", "best_baseline"}).values())

    def narrowed(self, *others: "TrialFilter") -> Self:
        """Return this filter with whatever the others set laid over it."""
        return self.model_copy(
            update={
                name: getattr(other, name)
                for other in others
                for name in other.model_fields_set & TrialFilter.model_fields.keys()
            }
        )


class LayoutLine(TrialFilter):
    """A row, column or panel. With `each`, or with a grid of parameters, it stands for several."""

    label: str = ""
    each: (
        Literal[
            "method",
            "corpus",
            "authors",
            "dataset",
            "part",
            "n_authors",
            "merge",
            "merge_strategy",
            "track",
            "language",
            "genre",
        ]
        | None
    ) = None


class ChartLayout(Declared):
    """A table's chart. The columns run along `axis`; a row is drawn if in `series`, or all are."""

    kind: Literal["lines", "bars"]
    axis: str
    series: tuple[str, ...] = ()


class TableLayout(TrialFilter):
    """A table with a figure for each panel, row and column, from the trials that all select.

    Flags, a user's file and `reproduce` all declare a table in this way. If `shared`, figures that
    are compared rest on the same problems. With `against`, the other methods' figures are
    differences from that one's. `names` replaces headings.
    """

    name: str = "results"
    title: str = ""
    note: str = ""
    panels: tuple[LayoutLine, ...] = (LayoutLine(),)
    rows: tuple[LayoutLine, ...]
    columns: tuple[LayoutLine, ...]
    chart: ChartLayout | None = None
    shared: bool = False
    against: str = ""
    published: bool = True
    names: dict[str, str] = {}
    percent: bool = True
    digits: int | None = Field(None, ge=0, le=8)
    intervals: bool = True

    @property
    def scale(self) -> int:
        """What a score is multiplied by to be shown."""
        return 100 if self.percent else 1

    @property
    def places(self) -> int:
        """The number of decimals to show."""
        return self.digits if self.digits is not None else 1 if self.percent else 3

    def suites(self) -> dict[str, Sequence[str]]:
        """Return the methods that it names, by experiment. An empty name leaves the choice open."""
        found = defaultdict(set)
        for lines in itertools.product(self.panels, self.rows, self.columns):
            selection = self.narrowed(*lines)
            found[selection.suite].add(selection.method)
        return {suite: sorted(methods - {""}) for suite, methods in found.items()}

    def shown(self, label: str) -> str:
        """Return the text that stands for a heading, method, corpus or metric."""
        return self.names.get(label, label)


class Suite(Declared):
    """How one suite is shortened and ranked. An empty `ranked` means all its methods."""

    extra: bool = False
    quick_repeats: PositiveInt = 1
    quick_omits: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    ranked: tuple[str, ...] = ()


class Contents(Declared):
    """The suites and tables of a reproduction, as declared in `folder`.

    `featured` is tested against every rival, and `causes` explain each method's shortfalls.
    """

    featured: str
    suites: dict[str, Suite]
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    preface: str = ""
    about_published: str = ""
    causes: dict[str, str] = Field(default_factory=dict)
    tables: tuple[TableLayout, ...]
    folder: Path

    def suite(self, name: str) -> Suite:
        """Return a suite's declaration, or the defaults for one that has none."""
        return self.suites.get(name, Suite())


def read_contents(folder: Path = FOLDER) -> Contents:
    """Read `contents.toml` in a folder, by default the project's own."""
    file = folder / "contents.toml"
    return validated(Contents, read_toml(file) | {"folder": folder}, str(file))


def read_layout(source: str | Path, contents: Contents) -> TableLayout:
    """Read the layout in a TOML file, or return the table of that name in `contents`."""
    known, path = {table.name: table for table in contents.tables}, Path(source)
    if str(source).casefold() in known:
        return known[str(source).casefold()]
    if not path.suffix and not path.is_file():
        raise unknown_name("layout", str(source), known)
    table = validated(TableLayout, {"name": path.stem} | read_toml(path), str(path))
    for line in (table, *table.panels, *table.rows, *table.columns):
        if line.group and line.group not in contents.groups:
            raise unknown_name("group", line.group, contents.groups)
    axes = ("panels", "rows", "columns")
    return table.model_copy(update={axis: _told_apart(getattr(table, axis)) for axis in axes})


def _told_apart(lines: Sequence[LayoutLine]) -> tuple[LayoutLine, ...]:
    """Label with its experiment each line whose heading would not say which it draws on."""
    suites = defaultdict(set)
    for line in lines:
        suites[line.label, line.each, line.method or line.corpus].add(line.suite)

    def labelled(line: LayoutLine) -> LayoutLine:
        if line.label or len(suites["", line.each, line.method or line.corpus]) == 1:
            return line
        several = line.each or (line.method and parse_spec(line.method).size > 1)
        label = f"{line.suite} {'' if several else line.method or line.corpus}"
        return line.model_copy(update={"label": label.strip()})

    return tuple(map(labelled, lines))
