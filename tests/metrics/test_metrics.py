from itertools import pairwise, permutations, product

import numpy as np
import pytest
from sklearn import metrics as peer

import sudmad_bench as sb
import sudmad_metrics
from sudmad_bench.support.resources import defaults

USUAL = defaults()["metrics"]
METRICS = {each.name: each() for each in sudmad_metrics.sudmad_metrics() if each.name in USUAL}
OF_AUTHORS = ["purity", "matching-accuracy", "adjusted-rand", "nmi", "bcubed-f"]


def score(name, true, predicted, **truth):
    truth.setdefault("n_authors", len(set(true)))
    return METRICS[name].score(sb.Truth(np.array(true), **truth), np.array(predicted))


def random_cases(count, lowest_label=0):
    rng = np.random.default_rng(1000)
    for _ in range(count):
        size = rng.integers(2, 14)
        true = rng.integers(rng.integers(1, 5), size=size)
        yield true.tolist(), rng.integers(lowest_label, rng.integers(1, 5), size=size).tolist()


def changes(labels):
    return [int(a != b) for a, b in pairwise(labels)]


def purity(true, predicted):
    return peer.cluster.contingency_matrix(true, predicted).max(axis=0).sum() / len(true)


def matching_accuracy(true, predicted):
    pairings = permutations(range(4))
    return max(np.mean(np.array(pairing)[predicted] == true) for pairing in pairings)


def bcubed_f(true, predicted):
    author, cluster = np.equal.outer(true, true), np.equal.outer(predicted, predicted)
    precision = np.mean((author & cluster).sum(1) / cluster.sum(1))
    recall = np.mean((author & cluster).sum(1) / author.sum(1))
    return 2 / (1 / precision + 1 / recall)


def window_diff(true, predicted):
    k = max(1, round(len(true) / (sum(changes(true)) + 1) / 2))
    windows = [slice(start, start + k + 1) for start in range(len(true) - k)]
    return np.mean([sum(changes(true[w])) != sum(changes(predicted[w])) for w in windows])


def pan_f1(true_changes, predicted_changes):
    return peer.f1_score(
        true_changes, predicted_changes, average="macro", labels=[0, 1], zero_division=0
    )


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("purity", purity),
        ("matching-accuracy", matching_accuracy),
        ("adjusted-rand", peer.adjusted_rand_score),
        ("nmi", peer.normalized_mutual_info_score),
        ("bcubed-f", bcubed_f),
        ("window-diff", window_diff),
        ("change-f1", lambda true, predicted: pan_f1(changes(true), changes(predicted))),
    ],
)
def test_agrees_with_an_independent_answer(name, oracle):
    for true, predicted in random_cases(100):
        assert score(name, true, predicted) == pytest.approx(oracle(true, predicted), abs=1e-12)


@pytest.mark.parametrize(("authors", "clusters"), [(5, 3), (3, 5), (6, 3), (3, 6), (6, 6)])
def test_the_best_pairing_is_found_among_few_and_among_many(authors, clusters):
    rng = np.random.default_rng(authors)
    pairings = np.array(list(permutations(range(6))))
    for _ in range(20):
        true, predicted = rng.integers(authors, size=60), rng.integers(clusters, size=60)
        best = (pairings[:, predicted] == true).mean(axis=1).max()
        assert score("matching-accuracy", true, predicted) == pytest.approx(best)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("purity", 5 / 6),
        ("matching-accuracy", 4 / 6),
        ("adjusted-rand", 8 / 33),
        ("bcubed-f", 2 / 3),  # Precision 5/6, recall 5/9.
        ("window-diff", 2 / 4),
        ("change-f1", (4 / 7 + 0) / 2),
        ("author-count-error", 1 / 3),
        ("coverage", 1),
    ],
)
def test_case_worked_on_paper(name, expected):
    true, predicted = [0, 0, 0, 1, 1, 1], [5, 5, 9, 9, 7, 7]
    assert score(name, true, predicted) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("purity", 3 / 4),
        ("matching-accuracy", 3 / 4),
        ("adjusted-rand", 0),  # Half of each kind of pair is right.
        ("bcubed-f", 35 / 58),  # Precision 7/12, recall 5/8.
        ("window-diff", 1 / 3),
        ("change-f1", 2 / 3),
        ("author-count-error", 0),
        ("coverage", 3 / 4),
    ],
)
def test_unassigned_unit_worked_on_paper(name, expected):
    assert score(name, [0, 0, 1, 1], [0, 0, 1, sb.UNASSIGNED]) == pytest.approx(expected)


@pytest.mark.parametrize("name", sorted(set(METRICS) - {"author-count-error"}))
def test_abstaining_never_gains(name):
    sign = METRICS[name].best - METRICS[name].worst
    for true, predicted in random_cases(150, lowest_label=sb.UNASSIGNED):
        before = score(name, true, predicted)
        for unit in range(len(true)):
            fewer = [*predicted[:unit], sb.UNASSIGNED, *predicted[unit + 1 :]]
            assert sign * (score(name, true, fewer) - before) <= 1e-12


@pytest.mark.parametrize("name", METRICS)
def test_best_and_worst_are_the_true_range(name):
    metric = METRICS[name]
    scores = [
        score(name, true, predicted)
        for true in ([0, 0, 0, 0], [0, 0, 1, 1], [0, 1, 2, 3])
        for predicted in product(range(-1, 3), repeat=4)
    ]
    assert (min(scores), max(scores)) == pytest.approx(sorted([metric.best, metric.worst]))
    assert {type(value) for value in scores} == {float}
    assert score(name, [0, 0, 1, 1], [sb.UNASSIGNED] * 4) == metric.worst


def test_adjusted_rand_reaches_its_worst_without_abstaining():
    assert score("adjusted-rand", [0, 0, 1, 1], [0, 1, 0, 1]) == -0.5


def test_large_inputs_do_not_overflow():
    rng = np.random.default_rng(1001)
    true = rng.integers(2, size=300_000)
    predicted = np.where(rng.random(len(true)) < 0.1, 2, true)
    expected = peer.adjusted_rand_score(true, predicted)
    assert score("adjusted-rand", true, predicted) == pytest.approx(expected)


def test_undefined_scores_are_none():
    def undefined(true, **truth):
        return {name for name in METRICS if score(name, true, true, **truth) is None}

    assert undefined([0, 1], changes_only=True) == set(OF_AUTHORS)
    assert undefined([0, 1], unit="documents") == {"window-diff", "change-f1"}
    assert undefined([0]) == {"window-diff", "change-f1"}
    assert undefined([0, 1], n_authors=None) == {"author-count-error"}


def test_author_count_is_the_stated_one_not_the_number_of_segments():
    assert score("author-count-error", [0, 1, 2], [0, 1, 0], n_authors=2, changes_only=True) == 0


def test_change_f1_pools_as_pan_does():
    metric, cases = METRICS["change-f1"], list(random_cases(50))
    tallies = [metric.tally(sb.Truth(np.array(t), None), np.array(p)) for t, p in cases]
    true, predicted = ([c for case in cases for c in changes(case[side])] for side in (0, 1))
    assert metric.from_tally(np.sum(tallies, axis=0)) == pytest.approx(pan_f1(true, predicted))
