import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import sudmad_bench as sb
from sudmad_metrics.names import CohenKappa

NAMES = np.array(["Ann", "Bob", "Cy", "Di"])


def kappa(texts, named=True):
    """Each text is its true names, and its labels as positions in `NAMES`."""
    observations = []
    for true, labels in texts:
        authors, numbers = np.unique(true, return_inverse=True)
        truth = sb.Truth(numbers, len(authors), authors=tuple(authors))
        answer = sb.Decomposition(np.array(labels), names=tuple(NAMES) * named)
        observations.append(CohenKappa().observe(truth, answer))
    return CohenKappa().combine(observations)


@pytest.mark.parametrize("seed", range(20))
def test_it_is_scikit_learns_over_all_texts_and_abstaining_never_pays(seed):
    rng, texts = np.random.default_rng(seed), []
    for size in rng.integers(1, 12, 8):
        true = rng.choice(3, size, p=[0.6, 0.3, 0.1])
        texts.append((NAMES[true], np.where(rng.random(size) < 0.5, true, rng.choice(4, size))))
    true, labels = map(np.concatenate, zip(*texts, strict=True))
    before = kappa(texts)
    assert before == pytest.approx(cohen_kappa_score(true, NAMES[labels]))
    for _, labels in texts:
        labels[0] = sb.UNASSIGNED
        before, last = kappa(texts), before
        assert before <= last


def test_labels_without_names_are_paired_by_size_and_not_by_the_truth():
    texts = [(["Bob"] * 5 + ["Ann"], [3, 3, 3, 3, 3, 0]), (["Ann", "Ann", "Bob"], [0, 0, 1])]
    true = [name for names, _ in texts for name in names]
    said = ["Bob"] * 5 + ["Ann"] + ["Bob", "Bob", "Ann"]
    assert kappa(texts, named=False) == pytest.approx(cohen_kappa_score(true, said))
    assert kappa([(names, [0] * len(names)) for names, _ in texts], named=False) == 0
    assert kappa([(["Ann"], [0])]) is None
