"""What passes between the coordinator and a worker process."""

import pickle
import uuid
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from sudmad_bench.experiment.recipes import Recipe
from sudmad_bench.model import Corpus
from sudmad_bench.plugin.configured import Configured, Portable
from sudmad_bench.store.features import Reuse
from sudmad_bench.store.records import StoredLabels, TrialOutcome


@dataclass(frozen=True)
class WorkerSetup:
    """All that workers need besides their jobs: they read no corpus and no database.

    `methods` is by key, `metrics` by label, and `models` by the number that a job gives. `reuse`
    says, by a method's name, how it treats the cached features of runs other than `run`.
    """

    methods: Mapping[str, Portable] = field(default_factory=dict)
    metrics: Mapping[str, Portable] = field(default_factory=dict)
    corpora: Mapping[str, bytes] = field(default_factory=dict)
    models: Mapping[int, bytes] = field(default_factory=dict)
    run: str = field(default_factory=lambda: uuid.uuid4().hex)
    reuse: Mapping[str, Reuse] = field(default_factory=dict)

    @classmethod
    def of(cls, methods: Sequence[Configured], metrics: Sequence[Configured]) -> "WorkerSetup":
        """Return a setup with these components and nothing else."""
        by_key = {method.portable.key: method.portable for method in methods}
        return cls(by_key, {metric.label: metric.portable for metric in metrics})

    def method_name(self, job: "Job") -> str:
        """Return the name of a job's method, which all its settings share, or nothing."""
        return self.methods[job.method].name if job.method else ""

    def components(self) -> list[Portable]:
        """Return its methods and its metrics."""
        return [*self.methods.values(), *self.metrics.values()]


def pickled_parts(parts: Sequence[Corpus]) -> bytes:
    """Pickle a corpus's parts. A fresh copy of each leaves its cached arrays behind."""
    return pickle.dumps([replace(part) for part in parts])


@dataclass(frozen=True, slots=True)
class TrialJob:
    """Asks for one method's answer to one problem. The coordinator knows it again by `number`.

    A ready-made problem brings its `parts`, its own first, so that no worker holds all the others.
    """

    number: int
    method: str
    recipe: Recipe
    seed: int
    model: int | None = None
    parts: Sequence[Corpus] = ()


@dataclass(frozen=True, slots=True)
class TrainingJob:
    """Asks for the model that a method learns from some problems."""

    number: int
    method: str
    recipes: Sequence[Recipe]
    seed: int


@dataclass(frozen=True, slots=True)
class ScoringJob:
    """Asks for the scores of an answer."""

    number: int
    labels: StoredLabels
    method = ""


@dataclass(frozen=True, slots=True)
class LoadingJob:
    """Only asks whether a worker has the plan's code: one method's, or else the metrics'."""

    method: str = ""
    number = 0


@dataclass(frozen=True, slots=True)
class TrainingOutcome(TrialOutcome):
    """A training that succeeded, with its pickled model."""

    model: bytes = b""


@dataclass(frozen=True, slots=True)
class NotRun:
    """The answer of a worker that lacks the right code. It says nothing about the method."""

    reason: str


Job = TrialJob | TrainingJob | ScoringJob | LoadingJob
Answer = TrialOutcome | NotRun
Answers = Generator[list[tuple[int, Answer]], None, None]
"""Job numbers with answers. An empty list comes several times a second while none is ready."""


class Signal(Enum):
    """What a reply from a worker says of the job in hand."""

    WARMING_UP = auto()
    STARTING = auto()
    FINISHED = auto()
    UNAVAILABLE = auto()
    """The machine lacks something that the method needs, and the run must stop."""


class Reply(NamedTuple):
    """A worker's message. A finished trial has `labels`, which are what the metrics need."""

    signal: Signal
    answer: Answer | None = None
    labels: StoredLabels | None = None
