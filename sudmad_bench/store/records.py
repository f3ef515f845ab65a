"""The values that go into the store and come out of it. Field names are column names."""

import json
import re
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
_ROUNDING = 1e-9
CONFIDENCE_ROUNDING = 0.0051
"""Confidences are stored to the nearest 0.005, so the least change can move one by a step."""
_FRAME = re.compile(r'^(([ |]+)File ".*", line \d+.*)(?:\n\2  .*)+', re.MULTILINE)


def now() -> str:
    """Return the time in UTC, as text that sorts in order of time."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def without_source(error: str) -> str:
    """Return an error without the lines of code that its traceback quotes."""
    return _FRAME.sub(r"\1", error)


def pack_confidence(confidence: NDArray[np.float64]) -> bytes:
    """Return confidences as compressed bytes, one a unit, to the nearest 0.005."""
    return zlib.compress(np.rint(confidence * _CONFIDENCE_STEPS).astype(np.uint8).tobytes())


def unpack_confidence(packed: bytes) -> NDArray[np.float64]:
    """Return the confidences that `pack_confidence` stored."""
    return np.frombuffer(zlib.decompress(packed), dtype=np.uint8) / _CONFIDENCE_STEPS


def are_close(old: object, new: object, tolerance: float = _ROUNDING) -> bool:
    """Say whether two numbers or arrays, either of which may be None, differ only by rounding."""
    first, second = np.array(old, np.float64), np.array(new, np.float64)
    return first.shape == second.shape and np.allclose(first, second, _ROUNDING, tolerance, True)


@dataclass(frozen=True, slots=True)
class RunRecord:
    """One run of an experiment. `definition` and `provenance` are JSON."""

    key: str
    experiment: str
    started_at: str
    definition: str
    provenance: str


@dataclass(frozen=True, slots=True)
class ProblemRecord:
    """A problem's names and sizes. Its `key` also covers its text and its truth."""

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
    track: str = ""
    language: str = ""
    genre: str = ""


class Sample(NamedTuple):
    """A candidate's sample: ranges of that author's sentences in one part of the corpus."""

    part: str
    author: str
    spans: tuple[tuple[int, int], ...]


def unpack_samples(stored: str | None) -> tuple[Sample, ...]:
    """Return the samples in a recipe's JSON."""
    rows = json.loads(stored or "[]")
    return tuple(Sample(part, author, tuple(map(tuple, spans))) for part, author, spans in rows)


class StoredRecipe(NamedTuple):
    """Which sentences of its authors make a problem, so that its text can be rebuilt."""

    authors: tuple[str, ...]
    spans: bytes
    structured: bool
    samples: tuple[Sample, ...] = ()


@dataclass(frozen=True, slots=True)
class MethodRecord:
    """A decomposer with one setting of its parameters and one state of its dependencies."""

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
    reference: int = 0


@dataclass(frozen=True, slots=True)
class MetricRecord:
    """One version of a metric."""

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
    dependencies of the method and of each metric, by their keys. `time_limit` (seconds) or
    `memory_limit` (bytes) is the limit that the trial exceeded, if any.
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
    """A trial with all that is stored for it. With no `slot`, it enters no experiment."""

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
    """A stored trial's answer and truth, which are all that a metric needs."""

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
        """Return the method's answer."""
        return stored_answer(self.predicted_runs, self)

    def truth(self) -> Truth:
        """Return the problem's truth."""
        return truth_from(
            self.true_runs, self.n_authors, self.unit, self.changes_only, self.samples
        )


def stored_answer(runs: Sequence[Run], rest: TrialOutcome | StoredLabels) -> Decomposition:
    """Return an answer as it is stored, so that scoring and rescoring see the same one."""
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
    """Return the truth for runs of true authors, who are numbered in alphabetical order."""
    number = {author: index for index, author in enumerate(sorted({run[2] for run in runs}))}
    labels = from_runs([(start, stop, number[author]) for start, stop, author in runs])
    return Truth(
        labels, n_authors, unit, changes_only, tuple(number), tuple(s.author for s in samples)
    )
