"""What passes between the coordinator and a worker process."""

import pickle
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from sudmad_bench.experiment.recipes import Recipe
from sudmad_bench.model import Corpus
from sudmad_bench.plugin.one_file import PluginFile
from sudmad_bench.plugin.shipping import Shipment
from sudmad_bench.store.records import StoredLabels, TrialOutcome


@dataclass(frozen=True)
class WorkerSetup:
    """All that a worker needs besides its jobs: it reads no corpus and no database.

    `methods` is by key, `metrics` by label, and `models` by the number that a job gives.
    """

    plugin_files: Sequence[PluginFile]
    methods: Mapping[str, Shipment]
    metrics: Mapping[str, Shipment]
    pickled_corpora: Mapping[str, bytes]
    models: Mapping[int, bytes] = field(default_factory=dict)

    def roster(self) -> "Roster":
        shipments = [*self.methods.values(), *self.metrics.values()]
        metrics = tuple(shipment.key for shipment in self.metrics.values())
        return Roster({shipment.key: shipment.folder for shipment in shipments}, metrics)


def pickled_parts(parts: Sequence[Corpus]) -> bytes:
    # A fresh copy of each part leaves its cached arrays behind.
    return pickle.dumps([replace(part) for part in parts])


@dataclass(frozen=True)
class Roster:
    """What a supervisor must know of the components: by key, each one's plugin folder."""

    folders: Mapping[str, str]
    metrics: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TrialJob:
    """`number` is how the coordinator knows the job again."""

    number: int
    method: str
    recipe: Recipe
    seed: int
    model: int | None = None


@dataclass(frozen=True, slots=True)
class TrainingJob:
    number: int
    method: str
    recipes: Sequence[Recipe]
    seed: int


@dataclass(frozen=True, slots=True)
class TrainingOutcome(TrialOutcome):
    model: bytes = b""


@dataclass(frozen=True, slots=True)
class ScoringJob:
    number: int
    labels: StoredLabels
    method = ""


@dataclass(frozen=True, slots=True)
class CheckJob:
    """Only asks whether the worker has the plan's code."""

    number = 0
    method = ""


@dataclass(frozen=True, slots=True)
class NotRun:
    """The answer of a worker that lacks the right code. It says nothing about the method."""

    reason: str


Job = TrialJob | TrainingJob | ScoringJob | CheckJob
Answer = TrialOutcome | NotRun
Answers = Generator[list[tuple[int, Answer]], None, None]
"""Job numbers with answers. An empty list comes several times a second while none is ready."""


class Signal(Enum):
    """What a message from a worker says of the job in hand."""

    WARMING_UP = auto()
    STARTING = auto()
    SCORING = auto()
    """The labels, and any scores so far, come along: they outlive a metric that crashes."""
    FINISHED = auto()
    UNAVAILABLE = auto()
    """The machine lacks something that the method needs, and the run must stop."""


Message = tuple[Signal, Answer | None]
