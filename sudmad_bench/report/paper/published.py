"""The papers' figures, found by the documents and method that they describe."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple


class Documents(NamedTuple):
    corpus: str
    merge: str
    groups: frozenset[str]


@dataclass(frozen=True)
class Published:
    """In percent. `low` and `high` differ where a paper gives only a range."""

    method: str
    low: float
    high: float
    source: str


class Literature:
    def __init__(self, folder: Path) -> None:
        self.figures: dict[tuple[Documents, str], Published] = {}
        with (folder / "published.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                documents = Documents(
                    row["corpus"], row["merge"], frozenset(row["authors"].split())
                )
                self.figures[documents, row["method"]] = Published(
                    row["method"],
                    float(row["percent"]),
                    float(row["upper_percent"] or row["percent"]),
                    f"{row['paper']}, {row['table']}",
                )

    def find(self, documents: Documents, method: str) -> Published | None:
        """The figure for exactly these groups, or their mean if each of them has one."""
        if (documents, method) in self.figures:
            return self.figures[documents, method]
        keys = [(documents._replace(groups=frozenset([g])), method) for g in documents.groups]
        if all(key in self.figures for key in keys):
            return _mean([self.figures[key] for key in keys])
        return None

    def best(self, documents: Documents) -> Published | None:
        methods = dict.fromkeys(method for _, method in self.figures)
        found = filter(None, (self.find(documents, method) for method in methods))
        return max(found, key=lambda figure: figure.low, default=None)


def _mean(figures: Sequence[Published]) -> Published:
    return Published(
        figures[0].method,
        fmean(figure.low for figure in figures),
        fmean(figure.high for figure in figures),
        "mean of " + "; ".join(sorted({figure.source for figure in figures})),
    )
