"""Answers to ready-made problems, in the files that their task's evaluator reads."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.analysis.results import load_results
from sudmad_bench.api.notices import load_registry, tell
from sudmad_bench.components import CorpusLoader, Decomposer, TrainedDecomposer
from sudmad_bench.corpora.loading import load_corpus, load_inputs
from sudmad_bench.errors import InputError, Unsupported, unknown_name
from sudmad_bench.experiment.building import build_problem
from sudmad_bench.experiment.recipes import training_seed
from sudmad_bench.experiment.training import TrainingSet, TrainingSplit
from sudmad_bench.labels import from_runs
from sudmad_bench.model import Corpus, Labels
from sudmad_bench.plugin.contract import apply_decomposer, blaming, fit, in_scored_units
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.benchmark.summaries import describe_overlap
from sudmad_bench.store import frames, reading
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.support.digests import seed_from
from sudmad_bench.support.resources import defaults


@dataclass(frozen=True)
class Solutions:
    """A label a unit for each problem. All are at hand before the first file is written."""

    loader: CorpusLoader
    answers: Sequence[tuple[Corpus, Labels]]
    count_given: bool

    def write(self, folder: Path) -> None:
        """Write each answer in `folder`, in the format of the problems' loader."""
        with in_plugin_folder(self.loader):
            for problem, labels in self.answers:
                self.loader.write_solution(problem, labels, folder)


def write_solutions(
    folder: Path,
    method: str | None,
    *,
    source: Path | None,
    n_authors: int | None,
    train: str | None,
    plugins: Iterable[Path] | None,
    db: Location,
    **stored: Any,
) -> None:
    """Write a method's answers to the problems in `source` or, with none, its stored answers.

    `stored` chooses among those, with the keywords of `stored_solutions`.
    """
    method, registry = method or defaults()["decomposer"], load_registry(plugins)
    if source is not None:
        if db or any(stored.values()):
            raise InputError(
                "--input uses no database. Drop --corpus, --count-given, --experiment and --db."
            )
        found = solve_inputs(source, method, n_authors, registry, train)
    elif n_authors is not None:
        raise InputError("--authors goes with --input. For stored trials, use --count-given.")
    elif train is not None:
        raise InputError("--train goes with --input. For stored trials, write -d METHOD@CORPUS.")
    else:
        found = stored_solutions(db, registry, method, **stored)
    found.write(folder)
    tell(
        f"Wrote the answers of {method} to {len(found.answers):,} problems in {folder}."
        f" The author count was {'given' if found.count_given else 'withheld'}."
    )


def solve_inputs(
    path: Path,
    method: str,
    n_authors: int | None,
    registry: Registry,
    train: str | None = None,
) -> Solutions:
    """Run a method on problems that have no truth. Nothing is scored or stored."""
    decomposer: Decomposer = registry.create_one("decomposer", method)
    if n_authors is None and not decomposer.estimates_count:
        raise InputError(f"{decomposer.name} must be told the number of authors. Add --authors N.")
    if not train and isinstance(decomposer, TrainedDecomposer):
        raise InputError(f"{decomposer.name} learns from labelled problems. Add --train CORPUS.")
    if train and not isinstance(decomposer, TrainedDecomposer):
        raise InputError(
            f"{decomposer.name} does not learn from examples. Drop --train, or add -d."
        )
    loader, problems = load_inputs(path, registry)
    methods = [decomposer] * len(problems)
    if train and isinstance(decomposer, TrainedDecomposer):
        methods = _trained(decomposer, TrainingSet(train, registry), path, problems)
    answers = [(p, _solve(own, p, n_authors)) for p, own in zip(problems, methods, strict=True)]
    return Solutions(loader, answers, n_authors is not None)


def stored_solutions(
    db: Location,
    registry: Registry,
    method: str,
    *,
    experiment: str | None = None,
    corpus: str | None = None,
    count_given: bool = False,
) -> Solutions:
    """Return a method's stored labels of the first repetition, for every problem of one corpus."""
    with open_database(db) as database:
        trials = load_results(database, experiment).only([method]).trials
        trials = _one_run(_one_corpus(trials, method, corpus), count_given)
        name = trials["corpus"].iloc[0]
        runs = database.read(frames.run_frame, experiment)
        asking = runs[runs["started_at"].isin(trials["asked_at"])]
        records = {run.started_at: json.loads(run.provenance) for run in asking.itertuples()}
        latest = records[trials["asked_at"].max()]
        source, catalogue = latest["corpora"][name]["source"], latest["catalogue"]
        loaded = load_corpus(source, registry, Path(catalogue) if catalogue else None)
        current = [
            started
            for started, record in records.items()
            if record["corpora"][name]["checksums"]["text"] == loaded.checksums["text"]
        ]
        if trials["asked_at"].max() not in current:
            raise InputError(f"The text of {source} has changed since {method} ran. Run it again.")
        by_part = trials[trials["asked_at"].isin(current)].sort_values("asked_at").groupby("part")
        ids = _finished(by_part.tail(1).set_index("part"), loaded.parts, method)
        stored = database.read(reading.stored_labels, ids)
    labels = {trial.trial_id: from_runs(trial.predicted_runs) for trial in stored}
    answers = [(part, labels[trial]) for part, trial in zip(loaded.parts, ids, strict=True)]
    return Solutions(loaded.loader, answers, bool(trials["count_given"].iloc[0]))


def _trained(
    method: TrainedDecomposer,
    training_set: TrainingSet,
    path: Path,
    problems: Sequence[Corpus],
) -> list[Decomposer]:
    """Return, for each problem, the method with the model that a run would give it."""
    split = TrainingSplit(training_set, path.resolve().name, problems)
    tested = [(number, problem.authors, ()) for number, problem in enumerate(problems)]
    selections = [split.select(*each) for each in tested]
    tell(*(describe_overlap(asdict(overlap)) for overlap in split.overlaps(tested)))
    with blaming(f"Training {method.name}"):
        seed = training_seed(0)
        fitted = {one: fit(method, one.examples(), seed) for one in dict.fromkeys(selections)}
    return [fitted[selection] for selection in selections]


def _solve(decomposer: Decomposer, corpus: Corpus, n_authors: int | None) -> Labels:
    """Return a decomposer's label for each unit of one problem."""
    documents = corpus.document_of_sentence.tolist() if corpus.unit == "documents" else None
    n_units = len(corpus.documents if documents else corpus.sentences)
    count = n_authors and min(n_authors, n_units)
    problem = build_problem(corpus.sentences, count, documents=documents)
    try:
        answer = apply_decomposer(decomposer, problem, seed_from(corpus.part))
    except Unsupported as error:
        raise InputError(f"{decomposer.name} cannot answer '{corpus.part}': {error}") from error
    return in_scored_units(answer, problem).labels


def _one_corpus(trials: pd.DataFrame, method: str, corpus: str | None) -> pd.DataFrame:
    """Keep the trials on one corpus of ready-made problems, in those problems' own order."""
    # Any other merge would put the labels in another order than the problem's files.
    as_given = trials["merge_label"] == defaults()["ready_made_merge"]
    trials = trials[as_given & (trials["part"] != "")]
    names = sorted(trials["corpus"].unique())
    if not names:
        raise InputError(
            f"{method} has no stored trials on ready-made problems. Use `sudmad-bench run --corpus"
            " FOLDER` first or, for problems with no truth, --input FOLDER."
        )
    if corpus is None and len(names) > 1:
        raise InputError(f"{method} ran on {', '.join(names)}. Choose one with --corpus.")
    name = names[0] if corpus is None else Path(corpus).name
    if name not in names:
        raise unknown_name("corpus", name, names)
    return trials[trials["corpus"] == name]


def _one_run(trials: pd.DataFrame, count_given: bool) -> pd.DataFrame:
    """Keep one seed and one repetition, with the count withheld if the method ran that way."""
    attempted = trials[trials["status"] != "skipped"]
    given = count_given or (attempted if len(attempted) else trials)["count_given"].all()
    trials = trials[trials["count_given"] == int(given)]
    if trials.empty:
        raise InputError("No stored trial was told the number of authors. Leave out --count-given.")
    if trials["base_seed"].nunique() > 1:
        raise InputError("The trials come from several seeds. Choose one run with --experiment.")
    return trials[trials["repetition"] == trials["repetition"].min()]


def _finished(trials: pd.DataFrame, parts: Sequence[Corpus], method: str) -> list[int]:
    """Return each part's trial, since PAN's evaluators skip or abort at a missing file."""
    statuses = trials["status"].reindex([part.part for part in parts]).fillna("not run")
    if len(unfinished := statuses[statuses != "ok"]):
        raise InputError(
            f"{method} has no answer to {len(unfinished)} of the {len(parts)} problems, such as"
            f" '{unfinished.index[0]}' ({unfinished.iloc[0]}). Finish the run, with --retry-failed"
            " if trials failed."
        )
    return [int(trial) for trial in trials["trial_id"][statuses.index]]
