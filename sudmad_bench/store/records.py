"""What the runner hands to the store. Field names are column names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from sudmad_bench.labels import Run, from_runs
from sudmad_bench.model import Truth, Unit
from sudmad_bench.plugin.contract import Score

Status = Literal["ok", "failed", "timeout", "skipped"]
TrueRun = tuple[int, int, str]
FAILURES = ("failed", "timeout")


@dataclass(frozen=True, slots=True)
class RunRecord:
    key: str
    experiment: str
    started_at: str
    definition: str
    provenance: str


@dataclass(frozen=True, slots=True)
class ProblemRecord:
    key: str
    corpus: str
    part: str
    authors: str
    merge_strategy: str
    merge_label: str
    merge_params: str
    repetition: int
    base_seed: int
    unit: Unit
    n_units: int
    n_authors: int | None
    count_given: int
    changes_only: int
    text_digest: str = ""
    inputs_digest: str = ""


@dataclass(frozen=True, slots=True)
class MethodRecord:
    key: str
    decomposer: str
    label: str
    params: str
    version: str
    source_digest: str
    reconstruction: int


@dataclass(frozen=True, slots=True)
class MetricRecord:
    key: str
    label: str
    version: str
    source_digest: str
    best: float
    worst: float


@dataclass(frozen=True, slots=True)
class TrialOutcome:
    """How a trial ended. `runs` are the predicted labels, one a scored unit.

    An `ok` outcome has an `error` if a metric failed; that metric then has no score.
    """

    status: Status
    seconds: float | None = None
    error: str | None = None
    diagnostics: str | None = None
    runs: Sequence[Run] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class TrialRecord:
    key: str
    slot: str
    seed: int
    problem: ProblemRecord
    true_runs: Sequence[TrueRun]
    method: MethodRecord
    outcome: TrialOutcome


@dataclass(frozen=True)
class StoredLabels:
    """All that a metric needs."""

    trial_id: int
    predicted_runs: list[Run]
    true_runs: list[TrueRun]
    n_authors: int | None
    unit: Unit
    changes_only: bool

    def truth(self) -> Truth:
        return truth_from(self.true_runs, self.n_authors, self.unit, self.changes_only)


def truth_from(runs: list[TrueRun], n_authors: int | None, unit: Unit, changes_only: bool) -> Truth:
    number = {author: index for index, author in enumerate(sorted({run[2] for run in runs}))}
    labels = from_runs([(start, stop, number[author]) for start, stop, author in runs])
    return Truth(labels, n_authors, unit, changes_only)
