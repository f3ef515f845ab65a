"""Finding the stored results that a run can reuse, and rechecking those of users' components.

Tracking cannot see environment variables, files that do not exist yet, or what compiled code and
shells read. So before a user's method or metric is served from the store, a few of its results are
computed again, and if one differs, none is reused.
"""

import contextlib
import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from sudmad_bench.errors import InputError
from sudmad_bench.execution.jobs import Answer, NotRun, ScoringJob, WorkerSetup
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.recording import Summary, collect
from sudmad_bench.execution.runner import TrialRunner
from sudmad_bench.execution.versions import Versions
from sudmad_bench.experiment.plan import Plan, Trial
from sudmad_bench.experiment.rebuilding import Replanner
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.contract import Score
from sudmad_bench.plugin.dependencies import DECLARATION, path_of, still_holds
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.features import Reuse
from sudmad_bench.store.reading import StoredTrial
from sudmad_bench.store.records import (
    CONFIDENCE_ROUNDING,
    FAILURES,
    StoredLabels,
    are_close,
    stored_answer,
)
from sudmad_bench.store.rows import batched

T = TypeVar("T")
_MOST_KINDS = 8
_CANDIDATES = 20
_SCORES_CHECKED = 50
_ROUNDING = 1e-6

Found = tuple[Trial, StoredTrial | None]
"""A planned trial, with the stored one that answers it if there is any."""


class _Recheck(NamedTuple):
    """A trial to run again, with what is stored of it."""

    trial: Trial
    stored: StoredTrial
    labels: StoredLabels


def find_stored(
    plan: Plan, database: Database, versions: Versions, options: RunOptions
) -> Iterator[Found]:
    """Pair each trial with the experiment's own if that will do, or else the best one anywhere."""

    def merit(trial: StoredTrial) -> tuple[int, ...]:
        kept = options.keeps(trial)
        return trial.held and kept, trial.status == "ok", kept, trial.held, trial.id

    labels = {n: method.label for method in plan.methods for n in versions.stored_ids(method)}
    for batch in batched(plan.problems, 2000):
        keys = [problem.record.key for problem, _ in batch] if labels else []
        stored = database.read(
            reading.stored_trials, problem_keys=keys, ids=labels, experiment=plan.name
        )
        best = {(one.problem_key, labels[one.method_id]): one for one in sorted(stored, key=merit)}
        for problem, methods in batch:
            for method in methods:
                yield Trial(problem, method), best.get((problem.record.key, method.label))


def find_checked(
    runner: TrialRunner, database: Database, summary: Summary
) -> tuple[list[Found], dict[str, int]]:
    """Pair each trial with a stored one, once users' methods have been rechecked.

    If an answer differs, no stored trial of that method serves, and the method's name is returned
    too, with that trial's id. If one now fails, the method is left out, and its stored trials stay
    as they are. `--force` leaves nothing out, but still needs the recheck, to know whether the
    experiment's other trials can stay.
    """
    plan, versions = runner.plan, runner.versions
    found = list(find_stored(plan, database, versions, runner.options))
    chosen = _choose(runner, database, found)
    differing, obstacles = _recheck(runner, chosen, summary)
    # A method's new trials share a version with those of other plans, so one of those is rerun.
    by_name = {method.portable.name: method for method in plan.methods}
    for name in by_name.keys() - {each.trial.method.portable.name for each in chosen}:
        if earlier := _earlier_trial(runner, database, by_name[name]):
            own = find_stored(earlier.plan, database, earlier.versions, earlier.options)
            differs, obstacle = _recheck(earlier, _choose(earlier, database, own), summary)
            differing, obstacles = differing | differs, obstacles | obstacle
            runner.trainer.confirmed |= earlier.trainer.confirmed
    for name in differing:
        versions.renew(by_name[name])
    remaining: list[Found] = []
    for trial, stored in found:
        if (name := trial.method.portable.name) in differing:
            remaining.append((trial, None))
        elif name in obstacles and not runner.options.force:
            summary.not_run[obstacles[name]] += 1
        else:
            remaining.append((trial, stored))
    return remaining, differing


def _recheck(
    runner: TrialRunner, chosen: Sequence[_Recheck], summary: Summary
) -> tuple[dict[str, int], dict[str, str]]:
    """Run stored trials again.

    Return, by a method's name, the first trial whose answer differs, and why one was not compared.
    """
    if not chosen:
        return {}, {}
    trials, differing, obstacles = [each.trial for each in chosen], dict[str, int](), {}
    reuse = {trial.method.portable.name: Reuse.CHECK_ALL for trial in trials}
    answers = runner.answers(trials, reuse, summary, rechecking=True)
    for number, answer in sorted(collect(answers, "Rechecking", len(trials)).items()):
        each, method = chosen[number], trials[number].method
        if obstacle := _obstacle(each, answer):
            obstacles[method.portable.name] = obstacle
        elif _is_repeated(each, answer):
            runner.trainer.confirmed.add(method.label)
        else:
            differing.setdefault(method.portable.name, each.stored.id)
    summary.rechecked += len(trials)
    return differing, obstacles


def _earlier_trial(
    runner: TrialRunner, database: Database, method: Configured
) -> TrialRunner | None:
    """Return a runner for the last stored success by any setting of a user's method.

    There is none if a file has changed since, which displaces it, or if its text is not at hand.
    """
    plan, folder = runner.plan, method.portable.folder
    if runner.versions.is_trusted(method):
        return None
    origin = database.read(reading.last_success, decomposer=method.portable.name)
    if origin is None:
        return None
    used = json.loads(origin.method.dependencies)
    files = {name: state for name, state in used.items() if path_of(name, folder)}
    if used.get(DECLARATION) != method.facts[DECLARATION] or not still_holds(files, {}, folder):
        return None
    own = [each for block in plan.experiment.blocks() for each in block.decomposers]
    unregistered = [each for each in own if not isinstance(each, str | Mapping)]
    replanner = Replanner(
        plan.registry, plan.experiment.catalogue, {}, {"decomposer": unregistered}, [origin]
    )
    with contextlib.suppress(InputError), contextlib.redirect_stdout(sys.stderr):
        earlier = replanner.plan([replanner.trial(origin)], [])
        return TrialRunner(earlier, database, runner.options, runner.run)
    return None


def _choose(runner: TrialRunner, database: Database, found: Iterable[Found]) -> list[_Recheck]:
    """Choose stored trials of each setting of a user's method to run again.

    There is one for each corpus and number of authors, since a method may have a file for each,
    and the first and the last run that made them each have one.
    """
    unforced = replace(runner.options, force=False)
    by_setting: dict[Configured, list[tuple[Trial, StoredTrial]]] = defaultdict(list)
    untrusted = {each for each in runner.plan.methods if not runner.versions.is_trusted(each)}
    for trial, stored in (pair for pair in found if pair[0].method in untrusted):
        if stored and unforced.keeps(stored) and not (stored.time_limit or stored.memory_limit):
            by_setting[trial.method].append((trial, stored))
    chosen = []
    for own in by_setting.values():
        # One failure among successes may be an accident, which says nothing about the rest.
        own = [pair for pair in own if pair[1].status == "ok"] or own
        kinds = defaultdict(list)
        for trial, stored in own:
            kinds[trial.problem.record.corpus, trial.problem.record.n_authors].append(
                (trial, stored)
            )
        picked = [_richest(database, alike) for alike in _spread(list(kinds.values()), _MOST_KINDS)]
        runs = sorted({stored.run_id or 0 for _, stored in own})
        for run in {runs[0], runs[-1]} - {each.stored.run_id or 0 for each in picked}:
            picked.append(_richest(database, [p for p in own if (p[1].run_id or 0) == run]))
        chosen += picked
    return chosen


def _richest(database: Database, trials: Sequence[tuple[Trial, StoredTrial]]) -> _Recheck:
    """Return, of a few of these, the one with the most passages, which best shows a change."""
    candidates = {stored.id: (trial, stored) for trial, stored in _spread(trials, _CANDIDATES)}
    answers = database.read(reading.stored_labels, trial_ids=candidates)
    best = max(answers, key=lambda labels: (len(labels.predicted_runs), -labels.trial_id))
    return _Recheck(*candidates[best.trial_id], best)


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    """Return at most so many of the items, evenly spaced."""
    return items[:: math.ceil(len(items) / most)]


def _obstacle(recheck: _Recheck, answer: Answer) -> str:
    """Return why a new answer cannot be compared with the stored one, or nothing if it can."""
    if isinstance(answer, NotRun):
        return answer.reason
    if answer.status in FAILURES and recheck.stored.status == "ok":
        cause = str(answer.error).partition("\n")[0].rstrip(".")
        return (
            f"{recheck.trial.method.label} now fails on its stored trial {recheck.stored.id}"
            f" ({cause}), so that its results cannot be confirmed"
        )
    return ""


def _is_repeated(recheck: _Recheck, answer: Answer) -> bool:
    """Say whether a new answer is the stored one, but for rounding."""
    if isinstance(answer, NotRun) or answer.status != recheck.stored.status:
        return False
    if answer.status != "ok":
        return True
    old, new = recheck.labels.answer(), stored_answer(answer.runs, answer)
    return (
        np.array_equal(old.labels, new.labels)
        and (old.verdict, old.names) == (new.verdict, new.names)
        and are_close(old.p_several, new.p_several, _ROUNDING)
        and are_close(old.confidence, new.confidence, CONFIDENCE_ROUNDING)
    )


def recheck_metrics(
    database: Database,
    metrics: Sequence[Configured],
    versions: Versions,
    options: RunOptions,
    summary: Summary,
) -> dict[str, int]:
    """Score some stored answers again with each user's metric, and renew one that differs.

    Return the name of each that differs, with the id of the first trial on which it does.
    """
    differing: dict[str, int] = {}
    for metric in metrics:
        if versions.is_trusted(metric) or not (ids := versions.stored_ids(metric)):
            continue
        old = database.read(reading.some_scores, metric_id=ids[0], limit=_SCORES_CHECKED)
        stored = database.read(reading.stored_labels, trial_ids=old)
        jobs = [ScoringJob(labels.trial_id, labels) for labels in stored]
        setup = replace(WorkerSetup.of((), [metric]), reuse={metric.portable.name: Reuse.CHECK_ALL})
        answers = options.executor().execute(setup, jobs)
        for trial, answer in sorted(collect(answers, "Rechecking", len(jobs)).items()):
            if isinstance(answer, NotRun) or answer.error:  # Its stored scores stay as they are.
                cause = answer.reason if isinstance(answer, NotRun) else str(answer.error)
                summary.first_errors.setdefault("scoring", cause)
                summary.unscored += 1
            elif not _is_same_score(old[trial], answer.scores[metric.label]):
                versions.renew(metric)
                differing.setdefault(metric.portable.name, trial)
                break
    return differing


def _is_same_score(old: Score, new: Score) -> bool:
    """Say whether a metric has given its stored value and counts again."""
    return are_close(old.value, new.value, 0) and are_close(old.tally, new.tally, 0)
