"""The reference results that come with the package, and joining them to a copy of a database."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from sudmad_bench.analysis.results import metric_code
from sudmad_bench.components import Metric
from sudmad_bench.errors import unknown_name
from sudmad_bench.experiment.plan import choose_metrics, slot_of
from sudmad_bench.plugin.contract import apply_metric, blaming
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.review.submissions import (
    DIGEST_LENGTH,
    SUFFIX,
    ReferenceProblem,
    ReferenceSuite,
    Submission,
    SubmittedMethod,
    SubmittedTrial,
    file_name,
    read_file,
)
from sudmad_bench.store import current, experiments, frames, reference, writing
from sudmad_bench.store.connection import Connection
from sudmad_bench.store.records import MethodRecord, MetricRecord, RunRecord
from sudmad_bench.support.digests import canonical_json, digest
from sudmad_bench.support.resources import bundled

FOLDER = bundled("reference")
PROBLEMS = f"problems{SUFFIX}"
STANDARD = "standard"
"""The suite that is meant where none is named."""

FIRST_ID = 1_000_000_000
"""Reference trials and problems are numbered from here, alike in every database."""
_IDS_A_SUITE, _IDS_A_FILE = 10_000_000, 10_000


@dataclass(frozen=True)
class Shipped:
    """A suite's folder of reference results, whose ids begin at `first_id`."""

    folder: Path
    first_id: int

    @cached_property
    def suite(self) -> ReferenceSuite:
        """Its problems."""
        return read_file(ReferenceSuite, self.folder / PROBLEMS)

    @cached_property
    def files(self) -> list[Path]:
        """The file of each of its methods."""
        return sorted(self.folder.glob(f"methods/*{SUFFIX}"), key=lambda file: file.name)

    def answered_by(self, label: str) -> set[str]:
        """Return the digests of the problems on which a method has reference results."""
        files = [file for file in self.files if file.name == file_name(label)]
        return {trial.problem for file in files for trial in read_file(Submission, file).trials}

    def results(self, but: Collection[str] = ()) -> Iterator[tuple[int, Submission]]:
        """Yield the first trial id and the results of each method, but for those of some labels."""
        passed_over = set(map(file_name, but))
        for number, file in enumerate(self.files):
            if file.name not in passed_over:
                yield self.first_id + number * _IDS_A_FILE, read_file(Submission, file)


def shipped_suites() -> dict[str, Shipped]:
    """Return the suites that have reference results, by name."""
    names = sorted(file.parent.name for file in FOLDER.glob(f"*/{PROBLEMS}"))
    return {
        name: Shipped(FOLDER / name, FIRST_ID + number * _IDS_A_SUITE)
        for number, name in enumerate(names)
    }


def shipped_suite(name: str) -> Shipped:
    """Return one suite's reference results, or say which suites have some."""
    if name.casefold() not in (suites := shipped_suites()):
        raise unknown_name("suite with reference results", name, suites)
    return suites[name.casefold()]


def locate(number: int | str, kind: Literal["trial", "problem"]) -> tuple[str, str] | None:
    """Return the suite and the problem's key for a reference id, or None for any other id."""
    if not str(number).isdecimal() or int(number) < FIRST_ID:
        return None
    at, within = divmod(int(number) - FIRST_ID, _IDS_A_SUITE)
    try:
        suite = [*shipped_suites().values()][at]
        if kind == "problem":
            return suite.folder.name, suite.suite.problems[within].record.key
        file, place = divmod(within, _IDS_A_FILE)
        trial = read_file(Submission, suite.files[file]).trials[place]
    except IndexError:
        return None
    return suite.folder.name, suite.suite.by_digest[trial.problem].record.key


@dataclass
class ReferenceJoiner:
    """Adds reference results to a temporary database, and keeps `notes` of what it left out.

    Without `labels`, it keeps only answers of one run, which are all that a leaderboard reads.
    """

    connection: Connection
    registry: Registry
    labels: bool = True
    notes: list[str] = field(default_factory=list)
    _suites: Mapping[str, Shipped] = field(default_factory=shipped_suites)

    def join(
        self, experiments: Collection[str], *, paired: bool, run: Collection[str] = ()
    ) -> None:
        """Add the reference trials on the problems of experiments that are to be read together.

        A method never has trials of both kinds. The user's own stand if they lack no problem that
        the reference results have, or if the method is one of those just `run`.
        If `paired`, an experiment loses the problems that have none, unless that is all of them.
        """
        trials = {name: reference.held_trials(self.connection, name) for name in experiments}
        own: dict[str, set[str]] = defaultdict(set)
        for trial in chain(*trials.values()):
            own[trial.label].add(trial.key[:DIGEST_LENGTH])
        matches = [
            (name, shipped, keys)
            for name, held in trials.items()
            for shipped in self._suites_for(name)
            if (keys := {t.key for t in held} & {p.record.key for p in shipped.suite.problems})
        ]
        both, partial = set[str](), set[str]()
        for _, shipped, keys in matches:
            for label in own:
                answered = shipped.answered_by(label) & {key[:DIGEST_LENGTH] for key in keys}
                both |= {label} if answered else set()
                partial |= {label} if answered - own[label] and label not in run else set()
        if standing := ", ".join(sorted(both - partial)):
            self.notes.append(
                f"Your own trials stand in place of the reference results of {standing}."
            )
        if partial:
            self.notes.append(
                f"Your own trials of {', '.join(sorted(partial))} lack some problems, so the"
                " reference results stand in their place."
            )
        for name, held in trials.items():
            matched = {key for each, _, keys in matches if each == name for key in keys}
            self._note_unmatched(name, matched, left_out=paired and bool(matched))
            unpaired = {t.key for t in held} - matched if paired and matched else set()
            lost = [t.id for t in held if t.label in partial or t.key in unpaired]
            reference.leave_out(self.connection, name, lost)
        for name, shipped, keys in matches:
            self._enter(name, shipped, shipped.results(own.keys() - partial), keys)

    def _suites_for(self, experiment: str) -> list[Shipped]:
        """Return the suite of an experiment's name, or else every one."""
        namesake = self._suites.get(experiment)
        return [namesake] if namesake else list(self._suites.values())

    def _note_unmatched(self, experiment: str, matched: Collection[str], left_out: bool) -> None:
        """Note how many of an experiment's problems have no reference results, if any."""
        held = reference.held_problems(self.connection, experiment)
        if not (others := [row for key, row in held.items() if key not in matched]):
            return
        shipped = (p.record for s in self._suites_for(experiment) for p in s.suite.problems)
        names = {current.problem_claim(record)[0] for record in shipped}
        changed = sum(current.problem_claim(row)[0] in names for row in others)
        note = f"{len(others):,} of the {len(held):,} problems of {experiment}"
        note += " have no reference results" + ", and are left out" * left_out
        if changed:
            note += f": {changed:,} differ in their digest from the reference problem of that name"
        self.notes.append(f"{note}.")

    def add_suite(
        self, name: str, keys: Collection[str] | None = None, *, marked: bool = True
    ) -> list[SubmittedMethod]:
        """Add a suite, or the problems with these keys, as an experiment. Returns its methods."""
        shipped = self._suites[name]
        results = list(shipped.results())
        labels = dict.fromkeys(label for _, each in results for label in each.metrics)
        records = [
            MetricRecord(digest("reference", m.label), m.label, str(c.version), "", c.best, c.worst)
            for m in choose_metrics(labels, self.registry)
            for c in [m.component]
        ]
        ids = writing.save_metrics(self.connection, records)
        experiments.choose_metrics(self.connection, name, ids.values())
        self._enter(name, shipped, results, keys, marked)
        return [each.method for _, each in results]

    def add_submissions(self, name: str, submissions: Sequence[Submission]) -> None:
        """Add checked submissions to a suite that has been added, and score their labels."""
        shipped = self._suites[name]
        first = shipped.first_id + len(shipped.files) * _IDS_A_FILE
        numbered = ((first + n * _IDS_A_FILE, each) for n, each in enumerate(submissions))
        self._enter(name, shipped, numbered, None, marked=False)

    def _enter(
        self,
        experiment: str,
        shipped: Shipped,
        results: Iterable[tuple[int, Submission]],
        keys: Collection[str] | None,
        marked: bool = True,
    ) -> None:
        """Store the methods' trials on the problems with these keys, or on all of the suite's."""
        wanted = {
            shipped.first_id + number: problem
            for number, problem in enumerate(shipped.suite.problems)
            if keys is None or problem.record.key in keys
        }
        ids = reference.add_problems(
            self.connection, {n: (p.record, p.true_runs, p.recipe()) for n, p in wanted.items()}
        )
        problems = {p.record.key[:DIGEST_LENGTH]: (p, p.identity) for p in wanted.values()}
        chosen = current.chosen_metrics(self.connection, experiment)
        stored = frames.metric_frame(self.connection, experiment)
        found = {label: metric_code(stored, self.registry, label) for label in chosen}
        metrics = {label: code for label, code in found.items() if code is not None}
        for first_id, submission in results:
            method, trials = submission.method, []
            for number, trial in enumerate(submission.trials, first_id):
                if trial.problem in problems:
                    problem, identity = problems[trial.problem]
                    trials.append(
                        reference.ShippedTrial(
                            number,
                            slot_of(identity, method.label),
                            _columns(trial)
                            | {"problem_id": ids[problem.record.key], "seed": problem.seed},
                            trial.runs() if self.labels or len(trial.labels) == 1 else (),
                            scores_of(trial, submission.metrics, problem, metrics),
                        )
                    )
            record = _run(experiment, submission, wanted.values())
            run = writing.save_run(self.connection, record, [])
            context = writing.RunContext(experiment, run.run_id, {m: chosen[m].id for m in metrics})
            reference.add_trials(self.connection, context, _method(submission, marked), trials)


def scores_of(
    trial: SubmittedTrial,
    versions: Mapping[str, str],
    problem: ReferenceProblem,
    metrics: Mapping[str, Metric],
) -> dict[str, tuple[float | None, str | None]]:
    """Return each metric's value and tally: the trial's own if of that version, or else new."""
    if trial.status != "ok":
        return {}
    scores = {
        label: score
        for (label, version), score in zip(versions.items(), trial.scores, strict=True)
        if label in metrics and str(metrics[label].version) == version
    }
    if lacking := [label for label in metrics if label not in scores]:
        truth, answer = problem.truth(), trial.answer()
        for label in lacking:
            with blaming(f"The metric '{label}'"):
                new = apply_metric(metrics[label], truth, answer)
            scores[label] = new.value, None if new.tally is None else json.dumps(new.tally)
    return scores


def _columns(trial: SubmittedTrial) -> dict[str, object]:
    """Return what a file says of a trial, as columns of the table `trials`."""
    return {
        "status": trial.status,
        "seconds": trial.seconds,
        "training_seconds": trial.training_seconds,
        "error": None if trial.status == "ok" else trial.reason or "Its file gives no cause.",
        "p_several": trial.p_several,
        "verdict": trial.verdict,
        "names": json.dumps(trial.names) if trial.names else None,
    }


def _method(submission: Submission, marked: bool) -> MethodRecord:
    """Return a file's method as it is stored. It has no dependencies, so none is ever outdated."""
    own = submission.method
    return MethodRecord(
        key=digest("reference", own.label, own.version),
        decomposer=own.name,
        label=own.label,
        params=canonical_json(own.params),
        version=own.version,
        source_digest="not recorded",
        reconstruction=int(own.reconstruction),
        trained_on=own.trained_on,
        imported=int(own.imported),
        reference=int(marked),
    )


def _run(
    experiment: str, submission: Submission, problems: Iterable[ReferenceProblem]
) -> RunRecord:
    """Return the run that holds a file's trials. It has no time, and so yields to any other."""
    own, corpora = submission.method, dict[str, dict[str, Any]]()
    for record in (problem.record for problem in problems):
        facts = corpora.setdefault(record.corpus, {"source": record.corpus, "checksums": {}})
        if record.track:  # Then rebuilding one problem downloads only its own files.
            facts.setdefault("parts", []).append(record.part)
    provenance = {
        "python": "",
        "platform": "",
        "packages": {},
        "corpora": corpora,
        "catalogue": None,
        "plugin_files": [],
        # No command can run these again.
        "unregistered": [own.name] if own.trained_on or own.imported else [],
    }
    key, definition = (
        digest(experiment, submission.suite, own.label),
        json.dumps({"name": experiment}),
    )
    return RunRecord(key, experiment, "", definition, json.dumps(provenance))
