import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import sudmad_bench as sb
from sudmad_bench.plugin.contract import apply_decomposer
from sudmad_decomposers.sequential_ud.methods import (
    FirstStageHmm,
    HmmClustering,
    SequentialUD,
    SequentialUDRefined,
)
from sudmad_decomposers.sequential_ud.steps import (
    DecodedHmm,
    Segments,
    boosted_hmm,
    cluster_segments,
    modpip,
    preliminary_hmm,
    vote,
)
from sudmad_decomposers.shared.hmm import Chain, Fit, Posterior
from sudmad_decomposers.trivial import EachAlone, MiddleCut, OneAuthor, Random

pytestmark = pytest.mark.filterwarnings("error")

AUTHORS = np.repeat([0, 1, 2, 0, 2, 1, 0, 1, 2], [95, 70, 110, 85, 65, 100, 75, 80, 90])
DOCUMENTS = tuple(np.cumsum(np.diff(AUTHORS, prepend=0) != 0).tolist())
VARIANTS = [
    FirstStageHmm(),
    SequentialUD(),
    SequentialUDRefined(),
    SequentialUDRefined(mixture="literal", relabel_rounds=0, hold_out=False),
    SequentialUDRefined(
        learn_words=True, short_document=0, idf=False, lowercase=True, smoothing=1e-6
    ),
    HmmClustering(),
    HmmClustering(segments="fixed", hold_out=True),
]
TRIVIAL = [OneAuthor(), MiddleCut(), EachAlone(), Random()]


def written_by(authors):
    rng = np.random.default_rng(0)
    habits = rng.dirichlet(np.full(400, 0.5), 3)
    return tuple(" ".join(f"w{w}" for w in rng.choice(400, 10, p=habits[a])) for a in authors)


def stage_with(labels, probabilities):
    probabilities = np.array(probabilities)
    chain = Chain.from_labels(np.array(labels), 2)
    posterior = Posterior(probabilities, chain.transitions, 0.0)
    return DecodedHmm(np.array(labels), Fit(chain, probabilities, posterior, (0.0,), "converged"))


@pytest.mark.parametrize("method", VARIANTS)
def test_three_authors_are_recovered_and_the_answer_is_repeatable(method):
    problem = sb.Problem(written_by(AUTHORS), 3, DOCUMENTS)
    result = method.decompose(problem, 7)
    assert adjusted_rand_score(AUTHORS, result.labels) > 0.97
    np.testing.assert_allclose(result.probabilities.sum(axis=1), 1)
    own = result.probabilities[np.arange(len(AUTHORS)), result.labels]
    np.testing.assert_array_equal(result.confidence, own)
    np.testing.assert_array_equal(result.probabilities, method.decompose(problem, 7).probabilities)
    assert result.diagnostics["stopped"] == "converged"


@pytest.mark.parametrize(
    "method", [*VARIANTS, HmmClustering(emissions="bernoulli-unscaled"), *TRIVIAL]
)
@pytest.mark.parametrize(
    "sentences",
    [
        ["One."],
        ["", "", ""],
        ["same"] * 12,
        ["the same words"] * 40,
        ["no", "word", "comes", "twice", "here"],
        ["猫が好き。", "", "犬が好き。", "בְּרֵאשִׁית בָּרָא", "?!", "猫と犬。"],
    ],
)
def test_tiny_inputs(method, sentences):
    size = len(sentences)
    for n_authors in {1, min(2, size), max(1, size - 1), size}:
        problem = sb.Problem(tuple(sentences), n_authors, tuple(range(size)))
        labels = apply_decomposer(method, problem, 0).labels
        assert set(labels) <= set(range(n_authors))


@pytest.mark.parametrize(
    ("n_sentences", "n_authors", "length"), [(500, 2, 30), (499, 2, 10), (20, 3, 5), (3, 2, 1)]
)
def test_segment_length_follows_the_paper(n_sentences, n_authors, length):
    counts = sparse.csr_array(np.ones((n_sentences, 1)))
    sizes = cluster_segments(counts, n_authors, 0, FirstStageHmm()).counts.toarray()[:, 0]
    assert set(sizes[:-1]) == {length}
    assert sizes.sum() == n_sentences


def test_the_preliminary_hmm_worked_on_paper():
    # The third word occurs once and is dropped. The others are in 2 and 1 of the first cluster's
    # segments, and in 0 and 1 of the second's, which smooths to 3/5, 2/5 and 1/3, 2/3.
    counts = sparse.csr_array([[2, 0, 1], [1, 1, 0], [0, 3, 0]])
    segments = Segments(counts, np.array([0, 0, 1]), 2)
    fit = preliminary_hmm(counts, segments, FirstStageHmm(max_iterations=0)).fit
    expected = [[3 / 5, 1 / 3], [6 / 25, 2 / 9], [2 / 5, 2 / 3]]
    np.testing.assert_allclose(np.exp(fit.log_emissions), expected)
    np.testing.assert_allclose(fit.chain.initial, [2 / 3, 1 / 3])


def test_the_boosted_hmm_learns_only_from_long_runs():
    # The lone third and fourth sentences are dropped, leaving rates of 3/4, 1/4 and 1/4, 3/4.
    counts = sparse.csr_array([[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [0, 1]])
    first = stage_with([0, 0, 1, 0, 1, 1], np.full((6, 2), 0.5))
    fit = boosted_hmm(counts, first, SequentialUD(min_run=2, max_iterations=0)).fit
    np.testing.assert_allclose(np.exp(fit.log_emissions[2:4]), [[3 / 4, 1 / 4], [1 / 4, 3 / 4]])
    np.testing.assert_allclose(fit.chain.transitions, [[1 / 2, 1 / 2], [1 / 3, 2 / 3]])
    assert boosted_hmm(counts, first, SequentialUD(min_run=3)) is first

    # Counted as long, the first sentence leaves its author one example: 2/3 in place of 3/4.
    as_long = SequentialUD(min_run=2, max_iterations=0, short_document=6)
    held_out = boosted_hmm(counts, first, as_long).fit.log_emissions
    np.testing.assert_allclose(np.exp(held_out[0]), [2 / 3, 1 / 4])


def test_modpip_compares_natural_logarithms():
    # The middle sentence's label leads by ln(0.9999 / 0.0001) = 9.2.
    stage = stage_with([0, 1, 0], [[1, 0], [0.0001, 0.9999], [1, 0]])
    assert modpip(stage, 9.3).labels.tolist() == [0, 0, 0]
    assert modpip(stage, 9.1).labels.tolist() == [0, 1, 0]


def test_a_document_takes_the_majority_and_a_tie_stays_unclustered():
    first = np.array([0.9, 0.3, 0.6, 0.9, 0.4])
    stage = stage_with([0, 1, 0, 0, 1], np.column_stack([first, 1 - first]))
    result = vote(stage.decomposition(), (0, 0, 0, 1, 1))
    assert result.labels.tolist() == [0, 0, 0, sb.UNASSIGNED, sb.UNASSIGNED]
    np.testing.assert_allclose(result.confidence, [0.6, 0.6, 0.6, 0, 0])


def test_smoothing_lost_to_rounding_is_refused():
    with pytest.raises(sb.InputError, match="smoothing"):
        sb.decompose(["a", "b"], 2, "sequential-ud[smoothing=1e-30]")


def test_clustering_needs_documents():
    with pytest.raises(sb.Unsupported, match="whole documents"):
        HmmClustering().decompose(sb.Problem(("a", "b"), 2), 0)


def test_random_draws_an_unknown_count_and_keeps_documents_whole():
    problem = sb.Problem(("",) * 200, None, tuple(np.arange(200) // 2))
    answers = [Random(max_authors=3).decompose(problem, seed) for seed in range(30)]
    assert {len(set(labels)) for labels in answers} == {1, 2, 3}
    assert all((labels[::2] == labels[1::2]).all() for labels in answers)


@pytest.mark.parametrize(
    ("method", "n_authors", "documents", "labels"),
    [
        (MiddleCut(), None, None, [0, 0, 0, 1, 1]),
        (MiddleCut(), 3, None, [0, 0, 0, 1, 1]),
        (MiddleCut(), 1, None, [0, 0, 0, 0, 0]),
        (MiddleCut(), None, (0, 1, 2, 3, 3), [0, 0, 1, 1, 1]),
        (EachAlone(), None, None, [0, 1, 2, 3, 4]),
        (EachAlone(), None, (0, 0, 1, 2, 2), [0, 0, 1, 2, 2]),
        (EachAlone(), 2, (0, 0, 1, 2, 2), [0, 0, 1, 1, 1]),
    ],
)
def test_fixed_answers_respect_documents_and_the_count(method, n_authors, documents, labels):
    problem = sb.Problem(("",) * 5, n_authors, documents)
    assert apply_decomposer(method, problem, 0).labels.tolist() == labels


@pytest.mark.slow
def test_registering_imports_nothing_heavy_and_a_method_only_what_it_uses():
    code = """
import sys, sudmad_decomposers
methods = {each.name: each for each in sudmad_decomposers.sudmad_decomposers()}
print(*sys.modules)
for name in ("sequential-ud-refined", "bayes-ad", "style-hmm"):
    methods[name]().warm_up()
print(*sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    registered, warmed_up = (set(line.split()) for line in printed.splitlines())
    assert not {"numba", "scipy", "sklearn", "regex"} & registered
    assert "numba" in warmed_up and not {"sklearn", "pandas", "ruptures"} & warmed_up
