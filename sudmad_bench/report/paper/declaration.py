"""What a table shows and how. Flags, a user's file and `reproduce` all declare one in this way."""

import itertools
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from sudmad_bench.support.resources import defaults

FACETS = (
    *("corpus", "dataset", "part", "n_authors", "merge", "merge_strategy"),
    *("method", "unit", "changes_only"),
)


class Declared(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Selection(Declared):
    """Some of an experiment's trials, and how to score them. What is unset is not restricted."""

    suite: str = ""
    corpus: str = ""
    dataset: str = ""
    part: str = ""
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
        """All that it asks for but the method."""
        return tuple(self.model_dump(exclude={"method", "against_best", "best_baseline"}).values())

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
    each: (
        Literal[
            "method", "corpus", "authors", "dataset", "part", "n_authors", "merge", "merge_strategy"
        ]
        | None
    ) = None


class Chart(Declared):
    """The columns run along `axis`. The rows are drawn, or only those of the `series` methods."""

    kind: Literal["lines", "bars"]
    axis: str
    series: tuple[str, ...] = ()


class Table(Selection):
    """A figure for each panel, row and column, from the trials that all three select.

    If `shared`, figures that are compared rest on the same problems. With `against`, the other
    methods' figures are differences from that one's. `names` replaces headings.
    """

    name: str = "results"
    title: str = ""
    note: str = ""
    panels: tuple[Line, ...] = (Line(),)
    rows: tuple[Line, ...]
    columns: tuple[Line, ...]
    chart: Chart | None = None
    shared: bool = False
    against: str = ""
    published: bool = True
    names: dict[str, str] = {}
    percent: bool = True
    digits: int | None = Field(None, ge=0, le=8)
    intervals: bool = True

    @property
    def scale(self) -> int:
        return 100 if self.percent else 1

    @property
    def places(self) -> int:
        return self.digits if self.digits is not None else 1 if self.percent else 3

    def suites(self) -> set[str]:
        """The experiments that it draws on. An empty name leaves the choice to the caller."""
        lines = itertools.product(self.panels, self.rows, self.columns)
        return {self.narrowed(*each).suite for each in lines}

    def shown(self, label: str) -> str:
        return self.names.get(label, label)
