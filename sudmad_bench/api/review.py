"""What a reviewer asks of an experiment: does it come out the same, and what does it rest on?"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.experiment.definition import split_training_set
from sudmad_bench.experiment.replanning import Replanner, registry_for
from sudmad_bench.review.citations import Source, sources
from sudmad_bench.review.verification import SAME, Finding, Verifier, draw
from sudmad_bench.store.connection import Database, Location
from sudmad_bench.store.lifecycle import open_untouched
from sudmad_bench.store.origins import Origin, origins, sole_experiment

_NAMES = ("corpus", "part", "authors", "merge_label", "repetition")


def verify(
    db: Location = None,
    *,
    experiment: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    methods: str | Sequence[str] = (),
    corpora: Mapping[str, str | Path] | None = None,
    plugins: Iterable[str | Path] = (),
    catalogue: str | Path | None = None,
    decomposers: Iterable[Any] = (),
    metrics: Iterable[Any] = (),
    jobs: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
) -> pd.DataFrame:
    """Compute an experiment's trials again, or a `sample` of them, and change nothing.

    A row's `outcome` is "same", "different" or "not checked". `attrs["verified"]` says whether all
    were the same. `corpora` says, by name, where those are that have moved. `decomposers` and
    `metrics` supply the functions and classes that `run` was given.
    """
    options = RunOptions(jobs, timeout, threads=threads)
    if sample is not None and sample < 1:
        raise InputError(f"A sample needs at least 1 trial, not {sample}.")
    with open_untouched(db) as database:
        name, whole = _trials_of(database, experiment)
        stored = _of_methods(whole, [methods] if isinstance(methods, str) else methods)
        stored = draw(stored, sample, seed) if sample else stored
        replanner = Replanner(
            registry_for(stored, plugins),
            Path(catalogue) if catalogue else None,
            _places(corpora or {}, whole),
            {"decomposer": decomposers, "metric": metrics},
        )
        verifier = Verifier(database, name, replanner)
        found = verifier.check(stored, options)
    rows = (
        (o.trial_id, o.method.label, *(getattr(o.problem, n) for n in _NAMES), *found[o.trial_id])
        for o in stored
    )
    frame = pd.DataFrame(rows, columns=["trial_id", "method", *_NAMES, *Finding._fields])
    counts = Counter(frame["outcome"])
    outcomes = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in sorted(counts)[::-1])
    notes = [f"Experiment {name}, {len(stored):,} of its {len(whole):,} trials: {outcomes}."]
    notes += [
        f"The scores of {label} are not checked. Add its --plugin, or give it to sb.verify."
        for label in verifier.unchecked_metrics
    ]
    frame.attrs = {
        "notes": list(dict.fromkeys(notes + verifier.notes)),
        "verified": set(counts) == {SAME} and not verifier.unchecked_metrics,
    }
    return frame


def cite(
    db: Location = None,
    *,
    experiment: str | None = None,
    plugins: Iterable[str | Path] = (),
    catalogue: str | Path | None = None,
) -> pd.DataFrame:
    """A row for each method and corpus of an experiment, with the citation that it declares."""
    with open_untouched(db) as database:
        _, stored = _trials_of(database, experiment)
    found = sources(stored, registry_for(stored, plugins), Path(catalogue) if catalogue else None)
    return pd.DataFrame(found, columns=list(Source._fields))


def _trials_of(database: Database, experiment: str | None) -> tuple[str, list[Origin]]:
    name = database.read(sole_experiment) if experiment is None else experiment
    return name, database.read(partial(origins, experiment=name))


def _of_methods(stored: list[Origin], wanted: Sequence[str]) -> list[Origin]:
    """A bare name stands for all of its settings."""
    known = {name for o in stored for name in (o.method.label, o.method.decomposer)}
    for name in set(wanted) - known:
        raise unknown_name("method", name, known)
    return [o for o in stored if not wanted or {o.method.label, o.method.decomposer} & {*wanted}]


def _places(given: Mapping[str, str | Path], stored: Sequence[Origin]) -> dict[str, str]:
    known = {origin.problem.corpus for origin in stored}
    known |= {split_training_set(label)[0] for label in {o.method.trained_on for o in stored}}
    for name in given.keys() - known:
        raise unknown_name("corpus of the experiment", name, known - {""})
    return {name: str(place) for name, place in given.items()}
