"""What a run did, or would do, in words."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from sudmad_bench.execution.recording import Summary
from sudmad_bench.experiment.plan import Plan, Trial


def describe_run(name: str, summary: Summary) -> list[str]:
    counts = ", ".join(
        f"{count:,} {status}" for status, count in sorted(summary.statuses.items()) if count
    )
    done = f"Experiment {name}: {summary.computed:,} trials computed, {summary.reused:,} reused"
    return [f"{done} ({counts})." if counts else f"{done}.", *problems_in(summary)]


def problems_in(summary: Summary) -> list[str]:
    lines = [f"{method}: {error.splitlines()[0]}" for method, error in summary.first_errors.items()]
    if failed := summary.statuses["failed"] + summary.statuses["timeout"]:
        lines.append(
            f"{failed:,} trials failed. The causes are in the `error` column of `results`;"
            " --retry-failed runs them again."
        )
    if summary.unscored:
        lines.append(f"A metric failed on {summary.unscored:,} trials. Their labels are stored.")
    for reason, count in summary.not_run.items():
        lines.append(f"{count:,} trials were not run, because {reason}. Run the command again.")
    return lines


def warnings_about(plan: Plan) -> list[str]:
    messages = plan.registry.failure_messages()
    records = (problem.record for problem, _ in plan.problems)
    if any(r.n_authors == 1 and r.count_given and not r.part for r in records):
        messages.append(
            "Some problems have one author, and methods are told so: every score there is perfect."
            " To merge two authors, write --authors A,B."
        )
    return messages


def describe_plan(plan: Plan, to_do: Iterable[Trial]) -> pd.DataFrame:
    def kind(trial: Trial) -> tuple[str, str, str]:
        return trial.problem.record.corpus, trial.problem.record.merge_label, trial.method.label

    planned, missing = Counter(map(kind, plan.trials())), Counter(map(kind, to_do))
    rows = [(*key, count, missing[key]) for key, count in planned.items()]
    return pd.DataFrame(rows, columns=["corpus", "merge", "method", "trials", "to_run"])
