"""The results in reference/ come from the present code. CONTRIBUTING.md says how to remake them."""

import json
import os
import random
import zipfile
from pathlib import Path
from statistics import fmean

import pytest
from sklearn.metrics import rand_score

from sudmad_bench.analysis.tracks import track_named
from sudmad_bench.errors import InputError
from sudmad_bench.execution.outcomes import outcome_of
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.experiment.plan import choose_metrics, make_plan
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.labels import from_runs
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.contract import apply_decomposer
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import split_label
from sudmad_bench.review.reference import FOLDER, ReferenceJoiner, scores_of, shipped_suites
from sudmad_bench.store import reading
from sudmad_bench.store.reference import temporary_copy

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def registry():
    return Registry.discover()


@pytest.fixture(scope="module")
def shipped():
    return {
        name: (each.suite, [results for _, results in each.results()])
        for name, each in shipped_suites().items()
    }


def test_each_suite_has_its_methods_and_metrics_as_they_are_now(shipped, registry):
    rng = random.Random(0)
    for name, (suite, files) in shipped.items():
        experiment = load_experiment(name)
        specs = [spec for block in experiment.blocks() for spec in block.decomposers]
        methods = {m.label: m for spec in specs for m in expand("decomposer", spec, registry)}
        tracks = [track_named(name) for name in {p.record.track for p in suite.problems} - {""}]
        labels = [*experiment.every_metric(), *(m for t in tracks for m in (t.rank_by, *t.beside))]
        metrics = {m.label: m.component for m in choose_metrics(labels, registry)}
        assert {split_label(each.method.label)[0] for each in files} == methods.keys()
        for each in files:
            now = methods[split_label(each.method.label)[0]]
            assert each.method.version == str(now.component.version)
            assert each.method.params == json.loads(json.dumps(now.portable.params))
            assert each.method.citation == now.component.citation
            assert each.metrics == {label: str(code.version) for label, code in metrics.items()}
            assert len(each.trials) < 10_000, "Trial ids would run into those of the next file."
            trial = rng.choice(each.trials)
            problem, bare = suite.by_digest[trial.problem], trial.model_copy(update={"scores": []})
            kept = scores_of(trial, each.metrics, problem, metrics)
            for label, (value, _) in scores_of(bare, {}, problem, metrics).items():
                assert kept[label][0] == pytest.approx(value), (name, label)


def test_quick_has_the_problems_that_a_run_makes(shipped):
    planned = [problem.record for problem, _ in make_plan(load_experiment("quick")).problems]
    assert [problem.record for problem in shipped["quick"][0].problems] == planned


def test_sampled_answers_come_out_the_same_again(shipped, registry, monkeypatch):
    """Each method meets two problems whose text is at hand, as that of `quick` always is."""
    if corpora := os.environ.get("SUDMAD_TEST_CORPORA"):
        monkeypatch.setenv("SUDMAD_BENCH_DATA", corpora)
    rng, done = random.Random(0), set()
    for name in sorted({"quick", "clustering"} & shipped.keys(), reverse=True):
        suite, files = shipped[name]
        with temporary_copy(None) as database:
            database.write(lambda c, n=name: ReferenceJoiner(c, registry).add_suite(n))
            rebuilder = Rebuilder(database, at_hand=registry)
            for each in (each for each in files if each.method.label not in done):
                cheap = [t for t in each.trials if t.status == "ok" and t.seconds < 1]
                for trial in rng.sample(cheap, min(2, len(cheap))):
                    posed = suite.by_digest[trial.problem]
                    try:
                        number = database.read(reading.problem_number, posed.record.key)
                        problem = rebuilder.problem(number)
                    except InputError:
                        assert name != "quick"
                        continue
                    [method] = expand("decomposer", each.method.label, registry)
                    answer = apply_decomposer(method.component, problem, posed.seed)
                    labels = from_runs(outcome_of(answer, problem, None).runs)
                    # Another processor's rounding may move a few sentences, or swap two labels.
                    assert rand_score(labels, trial.answer().labels) > 0.998, each.method.label
                    done.add(each.method.label)
    assert done >= {each.method.label for each in shipped["quick"][1]}


def test_they_are_small_and_in_the_wheel(wheel):
    files = list(FOLDER.rglob("*.xz"))
    assert sum(file.stat().st_size for file in files) < 10_000_000
    with zipfile.ZipFile(wheel) as archive:
        packed = set(map(Path, archive.namelist()))
    assert {"sudmad_bench/bundled/reference" / f.relative_to(FOLDER) for f in files} <= packed


def test_reproduce_writes_a_suites_page_without_running_it(shipped, checked):
    checked("reproduce", "--suite", "quick", "--reference")
    page = Path("reproduction/index.md").read_text("utf-8")
    for each in shipped["quick"][1]:
        at = list(each.metrics).index("purity")
        assert f"| {fmean(trial.scores[at][0] for trial in each.trials):.4f} |" in page
    assert not Path("sudmad-bench.db").exists()
