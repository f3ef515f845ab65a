"""Each compiled loop against the slow, obvious way to get the same answer."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy import sparse

from sudmad_bench.text.tokens import tokenize
from sudmad_decomposers.style_hmm import cohesion
from sudmad_decomposers.style_hmm.blocks import Blocks
from sudmad_decomposers.style_hmm.features import evenness, find_features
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
    marks = sparse.csr_array(table)
    found = held_out_scores(
        marks.indptr, marks.indices, weights, lengths, shares, starts, stops, 0.7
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


def test_marks_are_the_tokens_and_pairs_of_more_than_one_sentence():
    rng = np.random.default_rng(0)
    pieces = ["The", "the", "cat,", "sat.", "猫が", "שָׁלוֹם", "it's", "\u00a0", "cafe\u0301", "café"]
    sentences = [" ".join(rng.choice(pieces, rng.integers(5))) for _ in range(40)]
    tokens = [tokenize(sentence, punctuation=True) for sentence in sentences]
    marks = [{*each, *pairwise([None, *each, None])} for each in tokens]
    table = np.array([[mark in each for mark in set().union(*marks)] for each in marks])
    found = find_features(sentences, pairs=True).marks.toarray()
    assert columns(found) == columns(table[:, table.sum(axis=0) > 1])


def test_a_sentence_said_four_times_counts_about_a_quarter():
    fresh = [" ".join(f"w{row}x{word}" for word in range(9)) for row in range(20)]
    sentences = fresh + [" ".join(f"again{word}" for word in range(30))] * 4
    novelty = find_features(sentences, pairs=True).novelty
    assert novelty[:20] == pytest.approx(1)
    assert novelty[20:] == pytest.approx(0.25, abs=0.05)


def test_evenness_worked_on_paper():
    # Two uses in four sentences reach 2 * (1 - (1/2)^2) = 1.5 of the two groups by chance.
    marks = sparse.csr_array(np.array([[1, 1], [1, 0], [0, 1], [0, 0]]))
    assert evenness(marks, np.array([0, 0, 1, 1])) == pytest.approx([1 / 1.5, 1])


@pytest.mark.parametrize("n_blocks", [1, 600, 601, 609, 5000])
def test_sampled_blocks_never_overlap_and_reach_both_ends(n_blocks):
    blocks = Blocks.sample(3 * np.arange(n_blocks + 1), 600)
    assert len(blocks) == min(n_blocks, 600)
    assert (blocks.starts[0], blocks.stops[-1]) == (0, 3 * n_blocks)
    assert blocks.members.sum(axis=0).max() == 1
