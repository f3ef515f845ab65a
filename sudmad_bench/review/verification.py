"""Computing stored trials again in a scratch database, and saying how each compares."""

import contextlib
import json
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from sudmad_bench.errors import InputError
from sudmad_bench.execution.coordinator import carry_out
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.provenance import changed_libraries
from sudmad_bench.experiment.plan import Trial, code_of
from sudmad_bench.experiment.rebuilding import Replanner, TextIsGone
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.review import differences
from sudmad_bench.review.differences import Cause, StoredResult
from sudmad_bench.store import cache as shared_cache
from sudmad_bench.store import current, frames, reading
from sudmad_bench.store.connection import Connection, Database
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.reading import Origin, origins
from sudmad_bench.store.rows import batched

SAME, DIFFERENT, NOT_CHECKED = "same", "different", "not checked"


class TrialCheck(NamedTuple):
    """How one recomputed trial compares with the stored one."""

    outcome: str
    difference: str | None = None
    cause: str | None = None
    detail: str | None = None


def draw_sample(stored: Sequence[Origin], size: int, seed: int) -> list[Origin]:
    """Draw trials at random from each method in turn, so that a small sample meets many methods."""
    rng, by_method = random.Random(seed), defaultdict(list)
    for origin in sorted(stored, key=lambda _: rng.random()):
        by_method[origin.method.label].append(origin)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_method.values())))
    return sorted(list(in_turn)[:size], key=lambda origin: origin.trial_id)


class Verifier:
    """Recomputes an experiment's trials.

    `notes` gathers what holds for many trials. `unchecked_metrics` are those that are not at hand.
    """

    def __init__(self, database: Database, experiment: str, replanner: Replanner) -> None:
        self._database, self._experiment, self._replanner = database, experiment, replanner
        self._chosen = database.read(current.chosen_metrics, experiment)
        self._edits_to = cache(differences.edits_to)
        self._metrics: dict[str, Configured] = {}
        self.notes: list[str] = []
        self.unchecked_metrics: list[str] = []
        for label in self._chosen:
            try:
                self._metrics[label] = replanner.component("metric", label)
            except InputError:
                self.unchecked_metrics.append(label)

    def check(self, stored: Sequence[Origin], options: RunOptions) -> dict[int, TrialCheck]:
        """Recompute these trials, and return how each compares, by its id."""
        found: dict[int, TrialCheck] = {}
        by_seed: dict[int, list[tuple[Origin, Trial]]] = defaultdict(list)
        # Loaders and merge strategies run here, and must not write among the results.
        with contextlib.redirect_stdout(sys.stderr):
            for origin in stored:
                try:
                    trial = self._replanner.trial(origin)
                except TextIsGone as error:
                    found[origin.trial_id] = TrialCheck(DIFFERENT, "problem", "text", str(error))
                except InputError as error:
                    found[origin.trial_id] = TrialCheck(NOT_CHECKED, detail=str(error))
                else:
                    by_seed[origin.problem.base_seed].append((origin, trial))
        with (
            tempfile.TemporaryDirectory(prefix="sudmad-bench-") as folder,
            shared_cache.kept_in(Path(folder)),  # Or features and models would be read back.
        ):
            for seed, pairs in by_seed.items():
                found |= self._recompute(pairs, Path(folder, f"{seed}.db"), options)
        return found

    def _recompute(
        self, pairs: Sequence[tuple[Origin, Trial]], scratch: Path, options: RunOptions
    ) -> Iterator[tuple[int, TrialCheck]]:
        """Run trials of one base seed in a scratch database, and yield how each compares."""
        plan = self._replanner.plan([trial for _, trial in pairs], [*self._metrics.values()])
        summary = carry_out(plan, scratch, options)
        for origin, trial in pairs:
            if trial.slot not in summary.trial_ids:
                yield origin.trial_id, TrialCheck(NOT_CHECKED, detail="; ".join(summary.not_run))
        done = [(o, t, summary.trial_ids[t.slot]) for o, t in pairs if t.slot in summary.trial_ids]
        if not done:
            return
        with open_database(scratch) as again:
            fresh = {o.trial_id: o for o in again.read(origins, plan.name)}
            self._note_libraries([origin for origin, _, _ in done], fresh[done[0][2]])
            old = _results(self._database, self._experiment, [origin for origin, _, _ in done])
            new = _results(again, plan.name, [fresh[number] for _, _, number in done])
            methods = {method.label: method for method in plan.methods}
            for (origin, trial, number), then, now in zip(done, old, new, strict=True):
                method = methods[trial.method.label]
                yield origin.trial_id, self._judge(origin, fresh[number], method, then, now)

    def _note_libraries(self, stored: Sequence[Origin], fresh: Origin) -> None:
        """Note the libraries whose versions have changed since these trials were computed."""
        runs = {id(origin.computed): origin.computed for origin in stored}.values()
        if changed := changed_libraries(map(json.dumps, runs), json.dumps(fresh.computed)):
            self.notes.append(f"The stored trials were computed with {', '.join(changed)}.")

    def _judge(
        self,
        origin: Origin,
        fresh: Origin,
        method: Configured,
        then: StoredResult,
        now: StoredResult,
    ) -> TrialCheck:
        """Compare a trial's stored and fresh results, and find the likely cause of a difference."""
        remade = origin.problem.key != fresh.problem.key
        problem = ["problem"] if remade else []
        if not remade and then.labels.true_runs != now.labels.true_runs:
            problem = ["true labels"]
        answer = list(differences.in_answer(then, now))
        scores = differences.in_scores(then, now, self._metrics)
        if not (problem or answer or scores):
            return TrialCheck(SAME)
        if remade:
            cause = self._why_another_problem(origin)
        elif answer and "timeout" in (then.status, now.status):
            cause = Cause("time limit", "--timeout, or the machine's speed, differs")
        elif answer:
            used = origin.method.dependencies
            cause = differences.in_training(method, used, origin.problem.corpus)
            cause = cause or self._edits_to(method, used)
        else:
            edits = (self._edits_to(self._metrics[m], self._chosen[m].dependencies) for m in scores)
            cause = next(filter(None, edits), None)
        if cause is None or cause.kind == "unknown":
            around = differences.in_surroundings(origin.computed, fresh.computed)
            cause = cause if cause and around.kind == "unknown" else around
        first, *others = [*scores.values()] or [""]
        first += f" (and {len(others)} more of its scores)" * bool(others)
        return TrialCheck(DIFFERENT, "; ".join(filter(None, [*problem, *answer, first])), *cause)

    def _why_another_problem(self, origin: Origin) -> Cause | None:
        """Return why a problem's names now give another problem, if that can be told."""
        name, label, run = origin.problem.corpus, origin.problem.merge_label, origin.asked
        text = self._replanner.corpus(origin).checksums["text"]
        if text != run["corpora"][name]["checksums"]["text"]:
            return Cause("text", f"the text of {name}, or how it is read, has changed")
        code = code_of(self._replanner.component("merge", label))
        # Another Python compiles the same merge to other code.
        comparable = run["python"].startswith("{}.{}.".format(*sys.version_info))
        if comparable and run.get("merges", {}).get(label, code) != code:
            return Cause("code", f"the merge {label} has changed")
        return None


def _results(
    database: Database, experiment: str, wanted: Sequence[Origin]
) -> Iterator[StoredResult]:
    """Yield the stored result of each of these trials, in order."""
    scores = database.read(_scores, experiment)
    for batch in batched(wanted, 200):
        found = database.read(reading.stored_labels, [origin.trial_id for origin in batch])
        labels = {each.trial_id: each for each in found}
        for origin in batch:
            yield StoredResult(
                origin.status, labels[origin.trial_id], scores.get(origin.trial_id, {})
            )


def _scores(
    connection: Connection, experiment: str
) -> Mapping[int, Mapping[str, tuple[float, str | None]]]:
    """Return each score's value and tally, by trial id and metric."""
    frame = frames.score_frame(
        connection, experiment, current.chosen_metrics(connection, experiment)
    )
    found: dict[int, dict[str, tuple[float, str | None]]] = defaultdict(dict)
    for trial, metric, value, tally in frame[["trial_id", "metric", "value", "tally"]].to_numpy():
        found[trial][metric] = (value, tally if isinstance(tally, str) else None)
    return found
