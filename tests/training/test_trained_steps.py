"""The steps of the trained methods, against plain loops and scikit-learn."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import cohen_kappa_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

import sudmad_bench as sb
from sudmad_decomposers.trained import authors, changes
from sudmad_decomposers.trained.features import fit_extractor
from sudmad_decomposers.trained.learners import FoldEnsemble, folds_of
from sudmad_decomposers.trained.texts import REACH, JoinedTexts, WindowSimilarity


def texts_of(*sizes):
    return JoinedTexts([sb.Problem(("Yes.",) * size) for size in sizes])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_similarity_is_that_of_the_summed_sides_within_one_text(form):
    rng, texts = np.random.default_rng(0), texts_of(3, 150, 1, 7)
    points = normalize(rng.random((len(texts), 5)))
    weights = texts.inside * rng.uniform(0.5, 1, texts.inside.shape)
    similarity = WindowSimilarity(texts, form(points))
    (mean, of_sums, *_), adjacent = similarity.across(weights), similarity.nearby()[0]
    for gap in np.flatnonzero(texts.position):
        own = np.flatnonzero(texts.owner == texts.owner[gap]) - gap
        sides = [[at for at in own if -REACH <= at < 0], [at for at in own if 0 <= at < REACH]]
        left, right = (
            np.average(points[gap + np.array(side)], 0, weights[gap, REACH + np.array(side)])
            for side in sides
        )
        cosine = left @ right / np.linalg.norm(left) / np.linalg.norm(right)
        expected = left @ right, cosine, points[gap - 1] @ points[gap]
        assert (mean[gap], of_sums[gap], adjacent[gap]) == pytest.approx(expected, abs=1e-5)


def test_novelty_on_paper():
    texts = JoinedTexts([sb.Problem(("a b", "b c c", "")), sb.Problem(("c d",))])
    extractor, features = fit_extractor(texts, None)
    # Earlier in the text, later in it, and in no other text.
    assert features.novelty[[0, 1, 3], :3].tolist() == [[0, 0.5, 1], [0.5, 0, 0.5], [0, 0, 0.5]]
    new = extractor.extract(JoinedTexts([sb.Problem(("a z",))]), None)
    assert new.novelty[0, :3].tolist() == [0, 0, 0.5]


def test_a_text_is_described_alike_alone_and_among_others():
    rng = np.random.default_rng(1)
    words = ["It's", "so", "and", "“we”", "were,", "there", "not!", "42"]
    problems = [
        sb.Problem(tuple(" ".join(rng.choice(words, 5)) for _ in range(n))) for n in (4, 25, 6)
    ]
    together = JoinedTexts(problems)
    extractor, _ = fit_extractor(together, None)
    scores = rng.random(len(together))

    def described(texts, scores):
        features = extractor.extract(texts, None)
        shared = changes._shared_words(features, 3).sum(axis=1).A
        columns = [changes._surroundings(features, [scores]), *changes._passages(features, scores)]
        return np.column_stack([*columns, shared])

    alone = described(JoinedTexts(problems[1:2]), scores[4:29])
    np.testing.assert_allclose(alone[1:], described(together, scores)[5:29], atol=1e-4)


def test_held_out_scores_come_from_a_classifier_that_never_saw_the_text():
    texts = texts_of(*[10] * 150)
    targets = np.random.default_rng(0).integers(2, size=150)[texts.owner]
    rows = texts.owner[:, None].astype(float)
    memory = FoldEnsemble(KNeighborsClassifier(1), rows, targets, 2, folds_of(texts, 3))
    assert np.mean(memory(rows).argmax(axis=1) == targets) == 1
    assert np.mean(memory.held_out.argmax(axis=1) == targets) < 0.7


def test_the_threshold_is_the_best_for_macro_f1():
    p = np.random.default_rng(0).beta(0.4, 2, 500)

    def merit(threshold):
        marked = p > threshold
        pairs = ((marked, p), (~marked, 1 - p))
        return sum(2 * true[said].sum() / (said.sum() + true.sum()) for said, true in pairs)

    assert merit(changes.best_threshold(p)) == pytest.approx(max(map(merit, p)))


def test_the_offsets_come_near_the_best_threshold_for_kappa():
    rng = np.random.default_rng(0)
    p = rng.beta(1, 5, 20_000)
    truth, both = (rng.random(len(p)) < p) * 1, np.column_stack([1 - p, p])
    found = cohen_kappa_score(truth, (both - authors._kappa_offsets(both, truth)).argmax(axis=1))
    best = max(cohen_kappa_score(truth, p > t) for t in np.arange(0.1, 0.55, 0.05))
    assert found > best - 0.01 > cohen_kappa_score(truth, p > 0.5) + 0.1


def test_labels_keep_every_marked_change_and_the_count():
    rng = np.random.default_rng(0)
    for size, count in product(range(2, 12), range(2, 6)):
        if count <= size:
            p = rng.random(size - 1)
            segment = changes.cut(p, 0.5, count)
            labels = changes.authors_of(segment, [rng.random((size, 3))], count)[segment]
            assert set(labels) == set(range(count))
            assert np.array_equal(np.diff(labels) != 0, np.diff(segment) != 0)
            assert np.diff(segment)[p > 0.5].all()


def test_an_author_returns_to_the_segment_that_is_like_theirs():
    authors = [0, 1, 2, 0, 2, 1]
    assert changes.authors_of(np.arange(6), [np.eye(3)[authors]], 3).tolist() == authors


def test_confidence_on_paper():
    found = changes.confidence(np.array([0.1, 0.2, 0.6, 0.3]), np.array([0, 0, 0, 1, 1]))
    assert found == pytest.approx([0.9, 1, 0.8, 0.6 * 0.7, 0.6])
