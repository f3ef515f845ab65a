"""Verifying and citing an experiment."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.api.notices import load_registry
from sudmad_bench.api.opening import as_names
from sudmad_bench.corpora.dataframes import CorpusPlace, as_source
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.experiment.definition import split_training_set
from sudmad_bench.experiment.rebuilding import Replanner
from sudmad_bench.plugin.functions import unwrapped
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import name_in_code
from sudmad_bench.report.bibtex import bibliography, bibtex_entry
from sudmad_bench.report.redaction import redacted_frame
from sudmad_bench.review.citations import citations
from sudmad_bench.review.verification import SAME, TrialCheck, Verifier, draw_sample
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Database, Location
from sudmad_bench.store.lifecycle import open_untouched
from sudmad_bench.store.reading import (
    Origin,
    origins,
    sole_experiment,
    surviving_plugins,
)

_NAMES = ("corpus", "part", "authors", "merge_label", "repetition")


def verify(
    db: Location = None,
    *,
    experiment: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    methods: str | Sequence[str] = (),
    corpora: Mapping[str, CorpusPlace] | None = None,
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
    were the same. `corpora` maps the name of each moved corpus to its path. `decomposers` and
    `metrics` supply the functions and classes that `run` was given.
    """
    options = RunOptions(jobs, timeout, threads=threads)
    if sample is not None and sample < 1:
        raise InputError(f"A sample needs at least 1 trial, not {sample}.")
    with open_untouched(db) as database:
        name, whole = _trials_of(database, experiment)
        stored = _of_methods(whole, as_names(methods))
        stored = draw_sample(stored, sample, seed) if sample else stored
        replanner = Replanner(
            _registry_for(stored, plugins),
            Path(catalogue) if catalogue else None,
            _places(corpora or {}, whole),
            {"decomposer": _with_stored_settings(list(decomposers), stored), "metric": metrics},
            stored,
        )
        verifier = Verifier(database, name, replanner)
        found = verifier.check(stored, options)
    rows = (
        (o.trial_id, o.method.label, *(getattr(o.problem, n) for n in _NAMES), *found[o.trial_id])
        for o in stored
    )
    frame = pd.DataFrame(rows, columns=["trial_id", "method", *_NAMES, *TrialCheck._fields])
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
    experiment: str | Sequence[str] | None = None,
    methods: str | Sequence[str] = (),
    plugins: Iterable[str | Path] = (),
    catalogue: str | Path | None = None,
) -> pd.DataFrame:
    """Return a row for this project, and for each method and corpus of some experiments, or of all.

    Each row has its `citation` as text and as `bibtex`, and `attrs["bibtex"]` is a whole .bib file.
    `methods` names methods to cite. If only those are given, no database is needed.
    """
    stored: list[Origin] = []
    if experiment or not methods:
        with open_untouched(db) as database:
            names = as_names(
                experiment or list(database.read(frames.experiment_frame)["experiment"])
            )
            stored = [origin for name in names for origin in database.read(origins, name)]
    registry, moved = _registry_for(stored, plugins), Path(catalogue) if catalogue else None
    found = pd.DataFrame(citations(stored, as_names(methods), registry, moved))
    found = redacted_frame(found, ["name", "note"])
    found["bibtex"] = found["citation"].map(bibtex_entry, na_action="ignore")
    found.attrs["bibtex"] = bibliography(found)
    return found


def _with_stored_settings(given: list[Any], stored: Iterable[Origin]) -> list[Any]:
    """Return the user's own functions and classes, with each setting of them that was run."""
    own = {name_in_code(each): unwrapped(each)[0] for each in given if callable(each)}
    run = {(o.method.decomposer, o.method.params) for o in stored if o.method.decomposer in own}
    exact = [each for each in given if isinstance(each, partial) or not callable(each)]
    return [*(partial(own[name], **json.loads(params)) for name, params in sorted(run)), *exact]


def _registry_for(stored: Iterable[Origin], given: Iterable[str | Path]) -> Registry:
    """Load the given plugin files or, if there are none, those of the runs that are still there."""
    return load_registry(list(given) or surviving_plugins(each.asked for each in stored))


def _trials_of(database: Database, experiment: str | None) -> tuple[str, list[Origin]]:
    """Return the name and trials of an experiment, or of the database's only one."""
    name = database.read(sole_experiment) if experiment is None else experiment
    return name, database.read(origins, name)


def _of_methods(stored: list[Origin], wanted: Sequence[str]) -> list[Origin]:
    """Return the trials of the wanted methods. A bare name stands for all of its settings."""
    known = {name for o in stored for name in (o.method.label, o.method.decomposer)}
    for name in set(wanted) - known:
        raise unknown_name("method", name, known)
    return [o for o in stored if not wanted or {o.method.label, o.method.decomposer} & {*wanted}]


def _places(given: Mapping[str, CorpusPlace], stored: Sequence[Origin]) -> dict[str, str]:
    """Return the places of moved corpora as text, having checked their names."""
    known = {origin.problem.corpus for origin in stored}
    known |= {split_training_set(label)[0] for label in {o.method.trained_on for o in stored}}
    for name in given.keys() - known:
        raise unknown_name("corpus of the experiment", name, known - {""})
    return {name: as_source(place, Path(name).stem) for name, place in given.items()}
