"""The declaration of what a reproduction runs and writes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveInt

from sudmad_bench.support.config import read_toml, validated
from sudmad_bench.support.resources import bundled, defaults

FOLDER = bundled("experiments") / "reproduction"


class _Declared(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Suite(_Declared):
    """How one suite is shortened and ranked. An empty `ranked` means all its methods."""

    extra: bool = False
    quick_repeats: PositiveInt = 1
    quick_omits: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    ranked: tuple[str, ...] = ()


class Selection(_Declared):
    """Some of a suite's trials, and how to score them. What is left empty is not restricted."""

    suite: str = ""
    corpus: str = ""
    dataset: str = ""
    part: str = ""
    group: str = ""
    authors: tuple[str, ...] = ()
    n_authors: PositiveInt | None = None
    merge: str = ""
    method: str = ""
    count_given: bool = True
    metric: str = defaults()["rank_by"]
    pooled: bool = False
    against_best: bool = False
    best_baseline: bool = False

    def narrowed(self, *others: "Selection") -> Self:
        """This selection, with whatever the others set laid over it."""
        return self.model_copy(
            update={
                name: getattr(other, name)
                for other in others
                for name in other.model_fields_set & Selection.model_fields.keys()
            }
        )


class Line(Selection):
    """A row, column or panel. With `each`, or with a grid of parameters, it stands for several."""

    label: str = ""
    each: Literal["method", "authors", "dataset", "part"] | None = None


class Chart(_Declared):
    """The columns run along `axis`. The rows are drawn, or only those of the `series` methods."""

    kind: Literal["lines", "bars"]
    axis: str
    series: tuple[str, ...] = ()


class Table(Selection):
    """A figure for each panel, row and column, from the trials that all three select."""

    name: str
    title: str
    note: str = ""
    panels: tuple[Line, ...] = (Line(),)
    rows: tuple[Line, ...]
    columns: tuple[Line, ...]
    chart: Chart | None = None


class Tuning(_Declared):
    """These decomposers' defaults were chosen with the texts of these corpora in view."""

    decomposers: tuple[str, ...]
    corpora: tuple[str, ...]


class Contents(_Declared):
    """`featured` is tested against every rival. `causes` explain each method's shortfalls."""

    featured: str
    suites: dict[str, Suite]
    groups: dict[str, tuple[str, ...]] = {}
    preface: str = ""
    about_published: str = ""
    causes: dict[str, str] = {}
    tuning: tuple[Tuning, ...] = ()
    tables: tuple[Table, ...]

    def suite(self, name: str) -> Suite:
        return self.suites.get(name, Suite())

    def seen_in_tuning(self, decomposer: str, corpora: Iterable[str]) -> bool:
        tuned = (entry.corpora for entry in self.tuning if decomposer in entry.decomposers)
        return not set().union(*tuned).isdisjoint(corpora)


def read_contents(folder: Path = FOLDER) -> Contents:
    file = folder / "contents.toml"
    return validated(Contents, read_toml(file), str(file))
