"""The file of one method's results on a suite, and the file of a suite's problems.

Both are JSON, compressed with xz. docs/submitting.md describes the first.
"""

import json
import lzma
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.problems import problem_identity, problem_names
from sudmad_bench.labels import Run, from_runs
from sudmad_bench.model import Decomposition, Truth, Verdict
from sudmad_bench.store.records import (
    ProblemRecord,
    Sample,
    Status,
    StoredRecipe,
    TrueRun,
    truth_from,
)
from sudmad_bench.support.digests import digest

SUFFIX = ".json.xz"
DIGEST_LENGTH = 16
"""A file knows a problem by this many characters of its key. More would be a fifth of its size."""
MAX_BYTES = 20_000_000
"""The limit on a file's JSON. Random labels for all of the standard benchmark take far less."""

T = TypeVar("T")
Document = TypeVar("Document", bound="_Strict")
Items = Annotated[list[T], Field(fail_fast=True)]
Seconds = Annotated[float, Field(ge=0, lt=1e9)]
Line = Annotated[str, Field(max_length=300)]


class _Strict(BaseModel):
    """A part of a file, in which every key is known and no value is converted."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class SubmittedMethod(_Strict):
    """A method as a file describes it. `label` is its `name` with any settings and training set."""

    name: Line
    label: Line
    params: dict[str, Any] = {}
    version: Line = "1"
    citation: Annotated[str, Field(max_length=1000)] = ""
    reconstruction: bool = False
    trained_on: Line = ""
    imported: bool = False


class SubmittedTrial(_Strict):
    """An answer, as the `lengths` and `labels` of its runs. `reason` says why it was skipped.

    Only reference results have `scores`: a value and a tally for each of their file's `metrics`.
    """

    problem: Line
    status: Status = "ok"
    reason: Line | None = None
    seconds: Seconds | None = None
    training_seconds: Seconds | None = None
    lengths: Items[Annotated[int, Field(ge=1, lt=2**31)]] = []
    labels: Items[Annotated[int, Field(ge=-1, lt=2**31)]] = []
    p_several: Annotated[float, Field(ge=0, le=1)] | None = None
    verdict: Verdict | None = None
    names: Items[Line | None] = []
    scores: Items[tuple[float | None, str | None]] = []

    def runs(self) -> list[Run]:
        """Return the start, stop and label of each run."""
        edges = pairwise(accumulate(self.lengths, initial=0))
        return [(*edge, label) for edge, label in zip(edges, self.labels, strict=True)]

    def answer(self) -> Decomposition:
        """Return the answer as a metric takes it."""
        labels, names = from_runs(self.runs()), tuple(self.names)
        return Decomposition(labels, p_several=self.p_several, verdict=self.verdict, names=names)


class Submission(_Strict):
    """One method's results on a suite. `metrics` has the version behind each of the `scores`."""

    format: Literal[1]
    suite: Line
    method: SubmittedMethod
    metrics: dict[str, str] = {}
    trials: Items[SubmittedTrial]


class ReferenceProblem(_Strict):
    """All that the store has of a problem, which is its truth and its recipe, but not its text."""

    record: ProblemRecord
    seed: int
    true_runs: list[TrueRun]
    authors: tuple[str, ...]
    spans: list[int]
    structured: bool = False
    samples: tuple[Sample, ...] = ()

    @property
    def identity(self) -> str:
        """The digest of its names, which another text of the same problem shares."""
        own = self.record
        names = (own.base_seed, own.corpus, own.part, self.authors, own.merge_label, own.repetition)
        return problem_identity(problem_names(*names), bool(own.count_given))

    def recipe(self) -> StoredRecipe:
        """Return its recipe as the store takes it."""
        spans = np.array(self.spans, "<i4").tobytes()
        return StoredRecipe(self.authors, spans, self.structured, self.samples)

    def truth(self) -> Truth:
        """Return its truth as a metric takes it."""
        own = self.record
        changes_only = bool(own.changes_only)
        return truth_from(self.true_runs, own.n_authors, own.unit, changes_only, self.samples)


class ReferenceSuite(_Strict):
    """The problems of a suite that has reference results."""

    format: Literal[1]
    name: str
    problems: list[ReferenceProblem]

    @cached_property
    def by_digest(self) -> Mapping[str, ReferenceProblem]:
        """Its problems, by the digest that files have for each."""
        return {problem.record.key[:DIGEST_LENGTH]: problem for problem in self.problems}


def file_name(label: str) -> str:
    """Return a name for a method's file that suits every file system, and no other label."""
    plain = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")
    return (plain if plain == label else f"{plain[:60]}-{digest(label)[:6]}") + SUFFIX


def packed(document: _Strict) -> bytes:
    """Return a file's bytes, which depend on nothing but its content."""
    content = document.model_dump(mode="json", exclude_defaults=True)
    return lzma.compress(json.dumps(content, separators=(",", ":")).encode())


def read_file(kind: type[Document], path: Path) -> Document:
    """Read a file of either kind, or say what is wrong with it."""
    advice = "Write it again with `sudmad-bench submit`."
    try:
        with lzma.open(path, format=lzma.FORMAT_XZ) as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (lzma.LZMAError, EOFError) as error:
        raise InputError(f"{path} is not a whole file in the xz format. {advice}") from error
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} holds more than the limit of {MAX_BYTES // 10**6} MB. {advice}")
    try:
        return kind.model_validate_json(text.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise InputError(f"{path} {_first_fault(error.errors())}. {advice}") from error


def _first_fault(faults: Sequence[Any]) -> str:
    """Describe a file's first fault, unless another version of the format explains them all."""
    if any((fault["loc"], fault["type"]) == (("format",), "literal_error") for fault in faults):
        return "is in a version of the format that this release does not read"
    place = ".".join(map(str, faults[0]["loc"]))[:100]
    return f"is malformed{f' at {place}' * bool(place)}: {faults[0]['msg']}"
