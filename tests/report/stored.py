"""Databases of chosen trials, written as the runner writes them but with no method run."""

import json
import random
import uuid
from collections import Counter
from dataclasses import astuple, dataclass, field
from functools import cache

import numpy as np

from sudmad_bench.labels import to_runs
from sudmad_bench.plugin.contract import apply_metric
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec
from sudmad_bench.store import records, writing
from sudmad_bench.store.experiments import choose_metrics
from sudmad_bench.store.lifecycle import open_database

METRICS = ("purity", "matching-accuracy", "adjusted-rand", "bcubed-f", "window-diff", "change-f1")
PROVENANCE = {
    "python": "3.11.0",
    "platform": "Linux",
    "packages": {"numpy": "2.0.1"},
    "catalogue": None,
    "plugin_files": [],
    "unregistered": [],
}


@dataclass(frozen=True)
class Case:
    """A problem. `truth` has a letter a unit, which names its author."""

    truth: str
    corpus: str = "letters"
    merge: str = "uniform"
    repetition: int = 0
    unit: str = "sentences"
    changes_only: bool = False
    # Its repr seeds the noise, which these must not change.
    count_given: bool = field(default=True, repr=False)
    part: str = field(default="", repr=False)
    track: str = field(default="", repr=False)
    language: str = field(default="", repr=False)

    @property
    def authors(self):
        return ",".join(sorted(set(self.truth)))


@dataclass(frozen=True)
class Attempt:
    """A trial. A method whose name starts with `rebuilt` is a reconstruction."""

    case: Case
    method: str
    labels: list[int] = field(default_factory=list)
    status: str = "ok"
    error: str | None = None
    seconds: float | None = 0.5

    def overlaps(self):
        return Counter(zip(self.case.truth, self.labels, strict=True))

    def purity(self):
        """From its definition. A failure counts as 0."""
        if self.status != "ok":
            return 0.0
        shared = self.overlaps()
        clusters = set(self.labels) - {-1}
        largest = [max(n for (_, label), n in shared.items() if label == c) for c in clusters]
        return sum(largest) / len(self.labels)


def random_case(authors, **details):
    rng = random.Random(f"{authors}{details}")
    return Case("".join(author * rng.randint(3, 12) for author in authors * 3), **details)


def noisy(case, method, noise):
    """The truth, with a share of its labels drawn at random and some of those unassigned."""
    rng, names = random.Random(f"{case}{method}"), sorted(set(case.truth), reverse=True)
    labels = [
        rng.randrange(-1, len(names)) if rng.random() < noise else names.index(author)
        for author in case.truth
    ]
    return Attempt(case, method, labels, seconds=rng.uniform(0.01, 0.02) / (noise + 0.01))


def store(db, attempts, experiment="quick", metrics=METRICS):
    """In a new database, trials and problems are numbered from 1 in order of appearance."""
    names = {attempt.case.corpus for attempt in attempts}
    corpora = {name: {"source": name, "checksums": {"texts.zip": "ab12" * 16}} for name in names}
    provenance = json.dumps(PROVENANCE | {"corpora": corpora})
    run = records.RunRecord(
        uuid.uuid4().hex, experiment, records.now(), '{"repeats": 2}', provenance
    )
    code = _metrics(metrics)
    metrics = [records.MetricRecord(n, n, "1", "0", m.best, m.worst) for n, m in code.items()]
    trials = [_record(attempt, code) for attempt in attempts]
    with open_database(db, create=True) as database:
        context = database.write(lambda c: writing.save_run(c, run, metrics))
        database.write(lambda c: choose_metrics(c, experiment, context.metric_ids.values()))
        database.write(lambda c: writing.save_trials(c, context, trials))


@cache
def _metrics(names):
    registry = Registry.discover()
    return {name: registry.create_one("metric", name) for name in names}


def _record(attempt, metrics):
    case, method = attempt.case, attempt.method
    true_runs = [(a, b, chr(code)) for a, b, code in to_runs([ord(c) for c in case.truth])]
    n_authors, (strategy, merge_params) = len(set(case.truth)), _parsed(case.merge)
    problem = records.ProblemRecord(
        key=repr(astuple(case)),
        corpus=case.corpus,
        part=case.part,
        authors=case.authors,
        merge_strategy=strategy,
        merge_label=case.merge,
        merge_params=merge_params,
        repetition=case.repetition,
        base_seed=0,
        unit=case.unit,
        n_units=len(case.truth),
        n_authors=n_authors,
        count_given=int(case.count_given),
        changes_only=int(case.changes_only),
        text_digest=case.truth,
        track=case.track,
        language=case.language,
    )
    scores = {}
    if attempt.status == "ok":
        truth = records.truth_from(true_runs, n_authors, case.unit, case.changes_only)
        predicted = np.array(attempt.labels)
        scores = {name: apply_metric(m, truth, predicted) for name, m in metrics.items()}
    outcome = records.TrialOutcome(
        attempt.status, attempt.seconds, attempt.error, None, to_runs(attempt.labels), scores
    )
    (decomposer, params), rebuilt = _parsed(method), int(method.startswith("rebuilt"))
    described = records.MethodRecord(method, decomposer, method, params, "1", "c0de" * 8, rebuilt)
    key = f"{problem.key} {method}"
    return records.TrialRecord(key, key, 7, problem, true_runs, described, outcome)


def _parsed(label):
    spec = parse_spec(label)
    return spec.name, json.dumps(next(spec.settings()))


def cells(page, table):
    """The text of each body row's cells, in the page's tables that match a selector."""
    return page.eval_on_selector_all(
        f"{table} tbody tr",
        "all => all.map(tr => [...tr.cells].map(c => c.innerText.replace(/\\s+/g, ' ').trim()))",
    )
