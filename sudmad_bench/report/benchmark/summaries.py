"""What a run, an import, a merge, `verify` or `cite` did or found, in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

import pandas as pd

from sudmad_bench.execution.recording import Summary
from sudmad_bench.experiment.plan import Plan, Trial
from sudmad_bench.report.escaping import for_terminal
from sudmad_bench.report.tables import print_table
from sudmad_bench.report.wording import count
from sudmad_bench.review.differences import some_of
from sudmad_bench.review.importing import ImportSummary
from sudmad_bench.review.verification import DIFFERENT, NOT_CHECKED
from sudmad_bench.store.merging import MergeSummary


def describe_run(name: str, summary: Summary) -> list[str]:
    """Say how many trials a run computed and reused, what it changed and what went wrong."""
    counts = ", ".join(
        f"{trials:,} {status}" for status, trials in sorted(summary.statuses.items()) if trials
    )
    done = f"Experiment {name}: {summary.computed:,} trials computed, {summary.reused:,} reused"
    done += f" ({counts})." if counts else "."
    done += f" Trained {count(summary.trained, 'model')}." * bool(summary.trained)
    done += f" Rechecked {count(summary.rechecked, 'stored trial')}." * bool(summary.rechecked)
    signs = [f"In {count(trials, 'trial')}: {notice}" for notice, trials in summary.signed.items()]
    return [done, *signs, *changes_in(summary), *problems_in(summary)]


def describe_import(name: str, done: ImportSummary) -> list[str]:
    """Say how many problems an import answered, what it changed and what went wrong."""
    statuses = done.summary.statuses
    answered = f"{statuses['ok']:,} of {count(statuses.total(), 'problem')}"
    opening = f"Experiment {name}: imported the answers of {done.label} to {answered}."
    return [opening, *done.notices, *changes_in(done.summary), *problems_in_import(done)]


def problems_in_import(done: ImportSummary) -> list[str]:
    """Say what an import left unanswered or unscored."""
    lines = problems_in(replace(done.summary, statuses=Counter()))
    if failed := done.summary.statuses["failed"]:
        lines.append(f"Counted as failed, for want of an answer: {count(failed, 'problem')}.")
    if done.absent_metrics:
        lines.append(
            f"Not scored by {some_of(done.absent_metrics)}, whose code is not here. Use `rescore`."
        )
    return lines


def describe_training(plan: Plan) -> list[str]:
    """Say what each model learns from, and how much of its tests it has seen."""
    if not plan.training_sets and any(block.train for block in plan.experiment.blocks()):
        return ["No method here learns from examples, so the training set is not used."]
    return [describe_overlap(asdict(each)) for own in plan.overlaps.values() for each in own]


def describe_overlap(overlap: Mapping[str, Any]) -> str:
    """Say how much of a test set its training holds, from a `TrainingOverlap` as a mapping."""
    sentences, authors = overlap["recurring_sentences"], overlap["recurring_authors"]
    return (
        f"For {overlap['tested_on']}, training is on {count(overlap['problems'], 'problem')} of"
        f" {overlap['learnt_from']}. They hold {sentences:.1%} of its sentences"
        + ("." if authors is None else f" and {authors:.0%} of its authors.")
    )


def changes_in(summary: Summary) -> list[str]:
    """Say which trials a run displaced, and which metrics and libraries have changed."""
    lines = [
        f"{name} no longer gives its stored answer on trial {trial}, so none of its results were"
        " reused. Either something unseen has changed, such as an environment variable or a file"
        " that compiled code reads, or it ignores its seed."
        for name, trial in summary.not_repeated.items()
    ]
    lines += describe_displaced(summary.displaced, "the experiment")
    for name, labels in summary.metrics_changed.items():
        lines.append(f"Experiment {name} is now scored by the present code of {some_of(labels)}.")
    if summary.libraries:
        lines.append(
            f"Reused trials were computed with {some_of(summary.libraries)}."
            " --force computes them again."
        )
    return lines


def describe_displaced(displaced: Mapping[int, str], experiment: str) -> list[str]:
    """Say which trials left an experiment, and why. `displaced` has causes by trial."""
    by_cause = defaultdict(list)
    for trial, cause in sorted(displaced.items()):
        by_cause[cause].append(trial)
    lines = [
        f"Displaced from {experiment}: {len(ids):,} that {cause} (trial_id {_ranges(ids)})."
        for cause, ids in by_cause.items()
    ]
    return lines and [*lines, "They stay in the database; the view displaced_trials lists them."]


def describe_merge(done: MergeSummary) -> list[str]:
    """Say what merging another database added, renamed and displaced."""
    lines = [
        f"Added {done.added:,} trials, replaced {done.repaired:,} failed ones,"
        f" and found {done.already_present:,} already present."
    ]
    for name, (here, cause) in done.renamed.items():
        lines.append(f"Its experiment {name} {cause} than yours, so it is {here} here.")
    for name, displaced in done.displaced.items():
        lines += describe_displaced(displaced, name)
    moved = [f"{name}@{n} is {name}@{here} here" for (name, n), here in done.renumbered.items()]
    if moved:
        lines.append(f"Its {some_of(moved)}.")
    if done.sources_left:
        lines.append("The source of its methods was left out. For a backup, add --with-source.")
    return lines


def _ranges(ids: Sequence[int]) -> str:
    """Write sorted numbers as ranges, such as "1-3, 7", cutting a long list short."""
    stretches = ([n for _, n in run] for _, run in groupby(enumerate(ids), lambda p: p[1] - p[0]))
    return some_of([f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in stretches])


def problems_in(summary: Summary) -> list[str]:
    """Say which trials failed, went unscored or were not run, and what to do about it."""
    lines = [f"{method}: {error.splitlines()[0]}" for method, error in summary.first_errors.items()]
    if failed := summary.statuses["failed"] + summary.statuses["timeout"]:
        lines.append(
            f"{failed:,} trials failed. The causes are in the `error` column of `results`;"
            " --retry-failed runs them again."
        )
    if summary.development_failed:
        lines.append("Development trials failed, and counted as the worst in choosing settings.")
    if summary.unscored:
        lines.append(f"A metric failed on {summary.unscored:,} trials. Their labels are stored.")
    for reason, trials in summary.not_run.items():
        lines.append(f"{trials:,} trials were not run, because {reason}. Run the command again.")
    return lines


def warnings_about(plan: Plan) -> list[str]:
    """List what a user should know before a plan is run."""
    messages = plan.registry.failure_messages()
    records = (problem.record for problem, _ in plan.problems)
    if any(r.n_authors == 1 and r.count_given and not r.part for r in records):
        messages.append(
            "Some problems have one author, and methods are told so: every score there is perfect."
            " To merge two authors, write --authors A,B."
        )
    return messages


def describe_plan(plan: Plan, to_do: Iterable[Trial]) -> pd.DataFrame:
    """Count the trials planned, and those still to run, by corpus, merge and method."""

    def kind(trial: Trial) -> tuple[str, str, str]:
        return trial.problem.record.corpus, trial.problem.record.merge_label, trial.method.label

    planned, missing = Counter(map(kind, plan.trials())), Counter(map(kind, to_do))
    rows = [(*key, trials, missing[key]) for key, trials in planned.items()]
    return pd.DataFrame(rows, columns=["corpus", "merge", "method", "trials", "to_run"])


def print_verification(found: pd.DataFrame, form: str) -> None:
    """Print what `verify` found: differences by cause in a terminal, and otherwise every trial."""
    if form != "table":
        print_table(found, form, notes=found.attrs["notes"])
        return
    for (cause, detail), rows in found[found["outcome"] == DIFFERENT].groupby(["cause", "detail"]):
        table = rows[["trial_id", "method", "corpus", "difference"]]
        print_table(table, title=f"Likely cause: {cause} ({detail}).")
        print()
    for why, rows in found[found["outcome"] == NOT_CHECKED].groupby("detail"):
        print(for_terminal(f"{count(len(rows), 'trial')} not checked: {why}"))
    print(for_terminal("\n".join(found.attrs["notes"])))
