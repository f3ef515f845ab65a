"""The four kinds of component. A subclass declares its parameters as typed fields with defaults."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import FrozenInstanceError, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from sudmad_bench.errors import InputError, Unsupported

if TYPE_CHECKING:
    from numpy.random import Generator
    from numpy.typing import ArrayLike

    from sudmad_bench.model import (
        Corpus,
        Decomposition,
        Example,
        Labels,
        Layout,
        Problem,
        Reason,
        Truth,
    )


def _refuse_assignment(component: object, name: str, value: object) -> None:
    """Raise the error for an assignment to a component's field."""
    raise FrozenInstanceError(
        f"cannot assign to field '{name}', because a component is frozen."
        " Keep a loaded model with sudmad_bench.loaded."
    )


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Component:
    """The base of the four kinds. Every subclass is a frozen dataclass.

    Its docstring's first line describes it. Constrain a parameter with `Literal` or
    `Annotated[int, annotated_types.Ge(1)]`, and explain it in a string on the line below. Raise
    `ValueError` in `__post_init__` for a bad combination.
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    version: ClassVar[str] = "1"

    def __init_subclass__(cls) -> None:
        # Without a docstring of its own, dataclass would write the signature there.
        cls.__doc__ = cls.__doc__ or "No description."
        dataclass(frozen=True, kw_only=True)(cls)
        cls.__setattr__ = _refuse_assignment  # type: ignore[method-assign]

    @classmethod
    def description(cls) -> str:
        """Return the first line of its docstring."""
        return (cls.__doc__ or "").strip().partition("\n")[0]


class CorpusLoader(Component):
    """Reads files into a corpus, or into several ready-made problems."""

    kind: ClassVar[str] = "loader"
    gives_way: ClassVar[bool] = False
    """Whether it leaves a path to any other loader that also recognises it."""

    def load(self, paths: Sequence[Path]) -> Corpus | Sequence[Corpus]:
        """Read `paths`, which are a corpus's downloads in order, or its one file or folder."""
        raise NotImplementedError

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Say whether to read `path` when a user gives it with no catalogue entry."""
        return False

    def load_inputs(self, path: Path) -> Sequence[Corpus]:
        """Read a shared task's problems without their truth, to be solved and not scored."""
        raise InputError(
            f"{path} does not hold a shared task's problems. Give a folder with PAN's"
            " problem-N.txt files or its info.json."
        )

    def write_solution(self, corpus: Corpus, labels: Labels, folder: Path) -> None:
        """Write one ready-made problem's labels in the form that its task's evaluator reads."""
        raise InputError(f"The loader '{self.name}' has no solution format.")


class MergeStrategy(Component):
    """Arranges the sentences of a corpus's authors into one problem."""

    kind: ClassVar[str] = "merge"

    def merge(self, corpus: Corpus, rng: Generator) -> Layout:
        """Return an order for the sentences of `corpus`, which holds only the chosen authors.

        Raise `InputError` if it cannot be merged. Like a loader, it runs while the plan is checked,
        so a fault stops a run before any work.
        """
        raise NotImplementedError


class Decomposer(Component):
    """Labels each sentence with an author."""

    kind: ClassVar[str] = "decomposer"
    estimates_count: ClassVar[bool] = False
    """Whether it accepts `n_authors=None`. If not, it is never given such a problem."""
    reconstruction: ClassVar[bool] = False
    """Whether it rebuilds a published method whose full description was not available."""
    citation: ClassVar[str] = ""
    """The work that describes it, which `cite` prints."""

    def decompose(self, problem: Problem, seed: int) -> Decomposition | ArrayLike:
        """Return a label for each sentence, or raise `Unsupported` to skip the problem."""
        raise NotImplementedError

    def give_reasons(
        self, problem: Problem, answer: Decomposition, passages: Sequence[range], seed: int
    ) -> Sequence[Reason | None]:
        """Say what decided each passage, which is a run of sentences with one label.

        It is optional. It is called only to explain a result to a reader, and only if the `answer`
        has two authors or more.
        """
        return [None] * len(passages)

    def warm_up(self) -> None:
        """Import, compile or load here. It is called once for each setting, and is not timed."""


class TrainedDecomposer(Decomposer):
    """Learns from labelled problems. Write `train` and `predict` in place of `decompose`."""

    def train(self, examples: Sequence[Example], seed: int) -> Any:
        """Return a model that can be pickled. Raise `Unsupported` if the examples will not do."""
        raise NotImplementedError

    def predict(self, model: Any, problem: Problem, seed: int) -> Decomposition | ArrayLike:
        """Answer as `decompose` does. Other trials share the `model`, so leave it unchanged."""
        raise NotImplementedError

    def decompose(self, problem: Problem, seed: int) -> Decomposition | ArrayLike:
        raise Unsupported(
            f"{self.name} must first learn from labelled problems. Give `run` or `solutions` the"
            " option --train CORPUS or, in Python, decompose with what sb.train returns."
        )


class Metric(Component):
    """Scores predicted labels against the truth."""

    kind: ClassVar[str] = "metric"
    best: ClassVar[float] = 1.0
    worst: ClassVar[float] = 0.0
    """What a failed trial counts as on a leaderboard. If it is above `best`, lower is better."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.best == cls.worst or not math.isfinite(cls.best - cls.worst):
            raise InputError(
                f"{cls.__name__} needs finite, unequal `best` and `worst` scores."
                " For an error rate, write best = 0.0 and worst = 1.0."
            )

    def score(self, truth: Truth, predicted: Labels) -> float | None:
        """Score `predicted`, a label or `UNASSIGNED` for each unit. Return None if undefined."""
        raise NotImplementedError


class PooledMetric(Metric):
    """A metric made of counts, which can be summed over problems before the ratio is taken."""

    def tally(self, truth: Truth, predicted: Labels) -> Sequence[int] | None:
        """Return one problem's counts, or None if the metric is undefined there."""
        raise NotImplementedError

    def from_tally(self, tally: Sequence[int]) -> float | None:
        """Return the score for one problem's counts, or for their sums over many."""
        raise NotImplementedError

    def score(self, truth: Truth, predicted: Labels) -> float | None:
        tally = self.tally(truth, predicted)
        return None if tally is None else self.from_tally(tally)


class AnswerMetric(Metric):
    """A metric that reads more than the labels: `confidence`, `p_several`, `verdict` or `names`."""

    def judge(self, truth: Truth, answer: Decomposition) -> float | None:
        """Score an answer, which has a label for each unit and confidences in steps of 0.005."""
        raise NotImplementedError

    def score(self, truth: Truth, predicted: Labels) -> float | None:
        from sudmad_bench.model import Decomposition

        return self.judge(truth, Decomposition(predicted))


class CollectiveMetric(Metric):
    """A metric that has a value only for a set of problems, as an AUC has."""

    def observe(self, truth: Truth, answer: Decomposition) -> Sequence[float] | None:
        """Return the few numbers that `combine` needs of one problem."""
        raise NotImplementedError

    def combine(self, observations: Sequence[Sequence[float]]) -> float | None:
        """Return the score of a set of problems from what `observe` gave for each."""
        raise NotImplementedError

    def score(self, truth: Truth, predicted: Labels) -> None:
        return None


KINDS: dict[str, type[Component]] = {
    base.kind: base for base in (CorpusLoader, MergeStrategy, Decomposer, Metric)
}
