"""Rewrite the shipped reference results from a database in which the suites have been run.

    python benchmarks/update_reference.py results.db [SUITE ...]

With no suite named, it takes each built-in suite that the database has. A method that the database
lacks keeps its file, if that still covers the method's problems. A file is written only if what it
holds has changed.
"""

import sys
from collections import defaultdict

import numpy as np

from sudmad_bench.api.submissions import public_method, public_trial
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import load_experiment, suites
from sudmad_bench.experiment.plan import make_plan
from sudmad_bench.experiment.recipes import GroupTexts
from sudmad_bench.review.reference import FOLDER, PROBLEMS
from sudmad_bench.review.submissions import (
    DIGEST_LENGTH,
    ReferenceProblem,
    ReferenceSuite,
    Submission,
    file_name,
    packed,
    read_file,
)
from sudmad_bench.review.submitting import stored_method, stored_trials
from sudmad_bench.store import current, frames, reading
from sudmad_bench.store.lifecycle import open_untouched


def problems_of(plan):
    """Return the file of a plan's problems."""
    corpora = {corpus.name: corpus for corpus in plan.corpora.values()}
    texts = GroupTexts(lambda name: corpora[name].parts)
    problems = [
        ReferenceProblem(
            record=planned.record,
            seed=planned.decomposer_seed,
            true_runs=recipe.true_runs(texts[recipe]),
            authors=recipe.authors,
            spans=np.frombuffer(recipe.spans, "<i4").tolist(),
            structured=recipe.structured,
            samples=recipe.samples,
        )
        for planned, _ in plan.problems
        for recipe in [planned.recipe]
    ]
    return ReferenceSuite(format=1, name=plan.name, problems=problems)


def results_of(database, plan, kept):
    """Yield each planned method's results, from the database or else from the folder `kept`."""
    posed, _ = database.read(frames.posed_problems, plan.name)
    keys = dict(zip(posed["id"], posed["key"], strict=True))
    every, _ = database.read(frames.trial_frame, plan.name)
    chosen = database.read(current.chosen_metrics, plan.name)
    metrics = {
        m.label: str(m.component.version) for m in sorted(plan.metrics, key=lambda m: m.label)
    }
    if stale := [m for m in metrics if m not in chosen or chosen[m].version != metrics[m]]:
        raise InputError(f"{plan.name} lacks the present {', '.join(stale)}. Run it again.")
    rows = database.read(frames.score_frame, plan.name, metrics)
    rows = rows[rows["metric_id"].isin([metric.id for metric in chosen.values()])]
    rows = rows.astype(object).where(rows.notna(), None)
    scores = {(row.trial_id, row.metric): (row.value, row.tally) for row in rows.itertuples()}
    wanted = defaultdict(list)
    for problem, method in plan.trials():
        wanted[method].append(problem.record.key[:DIGEST_LENGTH])
    for method, digests in wanted.items():
        own, file = every[every["method"] == method.label], kept / file_name(method.label)
        if own.empty and file.exists():
            results = read_file(Submission, file)
        else:
            found = {}
            for number, trial in stored_trials(database, own, keys).items():
                scored = [scores[number, m] for m in metrics if trial["status"] == "ok"]
                found[trial["problem"]] = public_trial(trial | {"scores": scored})
            results = found and Submission(
                format=1,
                suite=plan.name,
                method=public_method(stored_method(own, plan.registry)),
                metrics=metrics,
                trials=[found[each] for each in digests if each in found],
            )
        if not (
            results
            and [trial.problem for trial in results.trials] == digests
            and results.method.version == str(method.component.version)
        ):
            raise InputError(f"Run `{plan.name}` with {method.label}: its results are not current.")
        if failed := sum(trial.status not in ("ok", "skipped") for trial in results.trials):
            print(f"Warning: {method.label} failed on {failed} problems of {plan.name}.")
        yield file, results


def update(database, experiment, folder):
    """Rewrite one suite's folder, or nothing of it if any method's results are missing."""
    plan = make_plan(experiment)
    if plan.missing():
        raise InputError(f"Some problems of {plan.name} could not be loaded. Fetch their files.")
    files = dict(results_of(database, plan, folder / "methods"))
    files[folder / PROBLEMS] = problems_of(plan)
    for file in set(folder.glob("methods/*")) - files.keys():
        file.unlink()
        print(f"Removed {file}")
    for file, document in files.items():
        if _held(file, type(document)) != document:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(packed(document))
            print(f"Wrote {file}")


def _held(file, kind):
    """Return what a file holds, since another build of xz may pack the same in other bytes."""
    try:
        return read_file(kind, file)
    except InputError:
        return None


def main(db, *names):
    """Rewrite the named suites, or all those that the database has."""
    with open_untouched(db) as database:
        stored = database.read(reading.experiment_names)
        for name in names or [name for name in stored if name in suites()]:
            update(database, load_experiment(name), FOLDER / name)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(f"Error: {error}")
