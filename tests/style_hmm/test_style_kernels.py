"""Each compiled loop against the slow, obvious way to get the same answer."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy import sparse

from sudmad_bench.text.tokens import tokenize
from sudmad_decomposers.style_hmm import cohesion
from sudmad_decomposers.style_hmm.features import evenness, find_features, spell_features
from sudmad_decomposers.style_hmm.held_out import held_out_scores
from sudmad_decomposers.style_hmm.switching import smooth


def columns(table):
    return sorted(map(tuple, np.asarray(table, dtype=int).T.tolist()))


@pytest.mark.parametrize(("n_steps", "n_states"), [(1, 2), (6, 2), (5, 3)])
def test_smoothing_agrees_with_a_sum_over_all_paths(n_steps, n_states):
    rng = np.random.default_rng(n_steps)
    scores, change = rng.normal(size=(n_steps, n_states)), rng.uniform(0.01, 0.9, n_steps)
    expected, total, changes = np.zeros(scores.shape), 0.0, np.zeros(n_steps)
    for path in product(range(n_states), repeat=n_steps):
        changed = np.diff(path) != 0
        moves = np.where(changed, change[1:] / (n_states - 1), 1 - change[1:])
        weight = moves.prod() * np.exp(scores[range(n_steps), path].sum()) / n_states
        expected[range(n_steps), path] += weight
        total, changes = total + weight, changes + weight * np.append(0, changed)
    found = smooth(scores, change)
    assert found[0] == pytest.approx(expected / total)
    assert found[1] == pytest.approx(np.log(total))
    assert found[2] == pytest.approx(changes / total)


@pytest.mark.parametrize("reach", [0, 3, 40])
def test_held_out_scores_agree_with_counting_afresh_for_each_sentence(reach):
    rng = np.random.default_rng(reach)
    table, weights = rng.random((30, 12)) < 0.3, rng.random(12)
    shares, lengths = rng.dirichlet([20, 20, 20], 30), rng.random(30)
    starts, stops = np.maximum(np.arange(30) - reach, 0), np.minimum(np.arange(30) + reach + 1, 30)
    features = sparse.csr_array(table)
    found = held_out_scores(
        features.indptr, features.indices, weights, lengths, shares, starts, stops, 0.7
    )
    for sentence in range(30):
        far = abs(np.arange(30) - sentence) > reach
        seen, sizes = table[far].T @ shares[far], lengths[far] @ shares[far]
        due = np.outer(seen.sum(axis=1), sizes / (sizes.sum() or 1))
        expected = (weights * table[sentence]) @ np.log((seen + 0.7) / (due + 0.7))
        assert found[sentence] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("longest", [3, 60])
def test_subject_breaks_agree_with_a_sum_over_all_cuts(longest, monkeypatch):
    monkeypatch.setattr(cohesion, "_LONGEST_PASSAGE", longest)
    table = np.random.default_rng(0).random((7, 400)) < 0.3
    table = table[:, table.any(axis=0)]
    urn = cohesion._BACKGROUND_WORDS * table.sum(axis=0) / table.sum()

    def weight(start, stop):
        odds = 1.0
        for sentence in range(start, stop):
            held = urn + table[start:sentence].sum(axis=0)
            odds *= (held / held.sum() / (urn / urn.sum()))[table[sentence]].prod()
        return 0.1 * odds**cohesion._TEMPER * (stop - start <= longest)

    expected = np.zeros(7)
    for cuts in product([False, True], repeat=6):
        starts = np.flatnonzero([True, *cuts])
        expected[starts] += np.prod([weight(*passage) for passage in pairwise([*starts, 7])])
    found = cohesion.subject_breaks(sparse.csr_array(table), 0.1)
    assert found == pytest.approx(expected / expected[0])


@pytest.mark.parametrize("word_pairs", [True, False])
@pytest.mark.parametrize("n_sentences", [1, 2, 64])
def test_features_are_the_tokens_and_pairs_of_more_than_one_sentence(n_sentences, word_pairs):
    rng = np.random.default_rng(0)
    pieces = ["The", "the", "cat,", "sat.", "猫が", "שָׁלוֹם", "it's", "\u00a0", "cafe\u0301", "café"]
    sentences = [" ".join(rng.choice(pieces, rng.integers(5))) for _ in range(n_sentences)]
    tokens = [tokenize(sentence, punctuation=True) for sentence in sentences]
    pairs = [map(" ".join, pairwise(["(start)", *each, "(end)"])) for each in tokens]
    own = [{*each, *(more if word_pairs else ())} for each, more in zip(tokens, pairs, strict=True)]
    found = find_features(sentences, word_pairs)
    names = spell_features(found.tokens, word_pairs)
    assert [set(names[row == 1]) for row in found.style.toarray()] == [
        {name for name in each if sum(name in other for other in own) > 1} for each in own
    ]
    lower = [{token.lower() for token in each} for each in tokens]
    table = [[word in each for word in set().union(*lower)] for each in lower]
    assert columns(found.words.toarray()) == columns(table)


def test_a_text_without_words_has_no_features_and_breaks_by_chance():
    found = find_features(["", " "], word_pairs=False)
    assert found.style.shape == found.words.shape == (2, 0)
    assert evenness(found.style, np.array([0, 1])).size == 0
    assert cohesion.subject_breaks(found.words, 0.25) == pytest.approx([1, 0.2])


def test_long_repeated_sentences_overflow_nothing():
    table = np.repeat(np.eye(40), 3, axis=0).repeat(900, axis=1)
    found = cohesion.subject_breaks(sparse.csr_array(table), 0.03)
    assert found[::3] == pytest.approx(1)


def test_evenness_worked_on_paper():
    # Two uses in four sentences reach 2 * (1 - (1/2)^2) = 1.5 of the two groups by chance.
    features = sparse.csr_array(np.array([[1, 1], [1, 0], [0, 1], [0, 0]]))
    assert evenness(features, np.array([0, 0, 1, 1])) == pytest.approx([1 / 1.5, 1])
