"""What the runner hands to the store. Field names are column names."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sudmad_bench.labels import Run, from_runs
from sudmad_bench.model import Decomposition, Truth, Unit, Verdict
from sudmad_bench.plugin.contract import Score

Status = Literal["ok", "failed", "timeout", "skipped"]
TrueRun = tuple[int, int, str]
FAILURES = ("failed", "timeout")
_CONFIDENCE_STEPS = 200


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def pack_confidence(confidence: NDArray[np.float64]) -> bytes:
    """A byte a unit, to the nearest 0.005, compressed."""
    return zlib.compress(np.rint(confidence * _CONFIDENCE_STEPS).astype(np.uint8).tobytes())


def unpack_confidence(packed: bytes) -> NDArray[np.float64]:
    return np.frombuffer(zlib.decompress(packed), dtype=np.uint8) / _CONFIDENCE_STEPS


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


class Sample(NamedTuple):
    """A candidate's sample: ranges of that author's sentences in one part of the corpus."""

    part: str
    author: str
    spans: tuple[tuple[int, int], ...]


def unpack_samples(stored: str | None) -> tuple[Sample, ...]:
    rows = json.loads(stored or "[]")
    return tuple(Sample(part, author, tuple(map(tuple, spans))) for part, author, spans in rows)


class StoredRecipe(NamedTuple):
    authors: tuple[str, ...]
    spans: bytes
    structured: bool
    samples: tuple[Sample, ...] = ()


@dataclass(frozen=True, slots=True)
class MethodRecord:
    key: str
    decomposer: str
    label: str
    params: str
    version: str
    source_digest: str
    reconstruction: int
    dependencies: str = "{}"
    trained_on: str = ""
    imported: int = 0


@dataclass(frozen=True, slots=True)
class MetricRecord:
    key: str
    label: str
    version: str
    source_digest: str
    best: float
    worst: float
    dependencies: str = "{}"


@dataclass(frozen=True, slots=True)
class TrialOutcome:
    """How a trial ended. `runs` are the predicted labels, one a scored unit.

    An `ok` outcome has an `error` if a metric failed; that metric then has no score. `used` has the
    dependencies of the method and of each metric, by their shipments' keys.
    """

    status: Status
    seconds: float | None = None
    error: str | None = None
    diagnostics: str | None = None
    runs: Sequence[Run] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    confidence: bytes | None = None
    p_several: float | None = None
    verdict: Verdict | None = None
    used: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    training_seconds: float | None = None
    names: tuple[str | None, ...] = ()
    time_limit: float | None = None
    memory_limit: int | None = None


@dataclass(frozen=True, slots=True)
class TrialRecord:
    """With no `slot`, it is stored and enters no experiment."""

    key: str
    slot: str
    seed: int
    problem: ProblemRecord
    true_runs: Sequence[TrueRun]
    method: MethodRecord
    outcome: TrialOutcome
    recipe: StoredRecipe | None = None


@dataclass(frozen=True)
class StoredLabels:
    """All that a metric needs."""

    trial_id: int
    predicted_runs: list[Run]
    true_runs: list[TrueRun]
    n_authors: int | None
    unit: Unit
    changes_only: bool
    confidence: bytes | None = None
    p_several: float | None = None
    verdict: Verdict | None = None
    names: tuple[str | None, ...] = ()
    samples: tuple[Sample, ...] = ()

    def answer(self) -> Decomposition:
        return stored_answer(self.predicted_runs, self)

    def truth(self) -> Truth:
        return truth_from(
            self.true_runs, self.n_authors, self.unit, self.changes_only, self.samples
        )


def stored_answer(runs: Sequence[Run], rest: TrialOutcome | StoredLabels) -> Decomposition:
    """With a row a scored unit. Metrics see the same when a trial runs and when it is rescored."""
    confidence = None if rest.confidence is None else unpack_confidence(rest.confidence)
    return Decomposition(
        from_runs(runs),
        confidence,
        p_several=rest.p_several,
        verdict=rest.verdict,
        names=rest.names,
    )


def truth_from(
    runs: list[TrueRun],
    n_authors: int | None,
    unit: Unit,
    changes_only: bool,
    samples: Sequence[Sample] = (),
) -> Truth:
    number = {author: index for index, author in enumerate(sorted({run[2] for run in runs}))}
    labels = from_runs([(start, stop, number[author]) for start, stop, author in runs])
    return Truth(
        labels, n_authors, unit, changes_only, tuple(number), tuple(s.author for s in samples)
    )
