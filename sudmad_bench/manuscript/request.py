"""What a command asks of a decomposer, besides the text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

from sudmad_bench.components import Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.manuscript.ignoring import Ignorable
from sudmad_bench.manuscript.wording import (
    counted,
)
from sudmad_bench.manuscript.words import count_words
from sudmad_bench.manuscript.writings import Shelf
from sudmad_bench.model import Decomposition
from sudmad_bench.plugin.contract import ContractError
from sudmad_bench.plugin.parameters import label_of
from sudmad_bench.text.manuscript import Manuscript
from sudmad_bench.text.tokens import tokenize

MIN_WORDS = 30


@dataclass(frozen=True)
class Request:
    """How to attribute. `n_authors` is None where the count is to be estimated.

    `known` has a name or None for each sentence of the manuscript.
    """

    decomposer: Decomposer
    n_authors: int | None
    seed: int
    samples: Shelf = field(default_factory=Shelf)
    background: Shelf = field(default_factory=Shelf)
    known: Sequence[str | None] | None = None
    ignore: Sequence[Ignorable] = ()
    stability: bool = False

    def __post_init__(self) -> None:
        if self.n_authors is None and not self.decomposer.estimates_count:
            raise InputError(
                f"{self.decomposer.name} cannot estimate the number of authors."
                " Give it, as in --authors 2."
            )
        for name, works in self.samples.writings.items():
            require_words(chain.from_iterable(works), f"The sample of {name} is")

    @cached_property
    def sample_words(self) -> dict[str, int]:
        return {
            name: sum(count_words(work).total() for work in works)
            for name, works in self.samples.writings.items()
        }

    def apply(self, task: Callable[..., Decomposition], units: Sequence[object]) -> Decomposition:
        try:
            others = {"samples": self.samples.writings, "background": self.background.writings}
            checks = {"ignore": self.ignore, "stability": self.stability}
            return task(units, self.n_authors, self.decomposer, self.seed, **others, **checks)
        except ContractError as error:
            name = self.decomposer.name
            raise InputError(f"{name} is at fault. {error} Try `plugins check {name}`.") from error

    @property
    def plain(self) -> "Request":
        return replace(self, ignore=(), stability=False)

    def structure(self, manuscript: Manuscript, rows: Sequence[int]) -> dict[str, Any]:
        """What a method is told of sentences that start at these `rows` of the manuscript."""
        sections = [manuscript.sections[row] for row in rows]
        return {
            "sections": sections if manuscript.titles[1:] else None,
            "paragraphs": [manuscript.paragraphs[row] for row in rows],
            "known": self.known and [self.known[row] for row in rows],
        }

    def __str__(self) -> str:
        return f"{label_of(self.decomposer)}, seed {self.seed}"


def require_words(sentences: Iterable[str], subject: str) -> None:
    found = len(list(islice(chain.from_iterable(map(tokenize, sentences)), MIN_WORDS)))
    if found < MIN_WORDS:
        raise InputError(
            f"{subject} too short to judge: {counted(found, 'word')} in all, where at least"
            f" {MIN_WORDS} are needed. Give more text."
        )
