"""The steps of the synonym methods, on cases worked on paper."""

import numpy as np
import pytest
from scipy import sparse

import sudmad_bench as sb
from sudmad_decomposers.baselines import koppel
from sudmad_decomposers.baselines.koppel import Koppel2011
from sudmad_decomposers.baselines.synonyms import SynonymSets, count_synonyms

TWO_SETS = SynonymSets(np.array([0, 0, 1, 1]))


def test_only_sets_with_two_members_in_the_text_are_counted():
    # 1602 and 8581 are both "abhor"; 6292 is alone in its set, and 3068 is in none.
    problem = sb.Problem(("", ""), 2, annotations={"lemmas": ("1602 6292 1602", "3068 8581")})
    counts, sets = count_synonyms(problem, Koppel2011())
    assert counts.toarray().tolist() == [[2, 0], [0, 1]]
    assert sets.set_of.tolist() == [0, 0]


def test_the_members_used_share_their_sets_weight():
    assert TWO_SETS.vectors(sparse.csr_array([[3, 1, 0, 2]])).tolist() == [[0.5, 0.5, 0, 1]]


def test_similarity_ignores_the_sets_that_either_unit_lacks():
    unit = np.array([[1.0, 0, 0, 0]])
    others = np.array([[1, 0, 0, 1], [0.5, 0.5, 1, 0], [0, 1, 0, 0], [0, 0, 1, 0]])
    assert TWO_SETS.similarity(unit, others)[0] == pytest.approx([1, 0.5**0.5, 0, 0])


def test_an_edge_weighs_as_many_sets_as_its_units_share():
    units = np.array([[1.0, 0, 1, 0], [1, 0, 1, 0], [1, 0, 0, 0], [1, 0, 0, 1]])
    assert TWO_SETS.graph(units)[0] == pytest.approx([2, 2, 1, 1])
    plain = SynonymSets(TWO_SETS.set_of, weigh_by_shared_sets=False)
    assert plain.graph(units)[0] == pytest.approx([1, 1, 1, 0.5])


def test_a_centroid_averages_each_set_over_the_units_that_use_it():
    units, cluster = np.array([[1.0, 0, 0, 1], [0, 1, 0, 0]]), np.array([0, 0])
    assert TWO_SETS.centroids(units, cluster).tolist() == [[0.5, 0.5, 0, 1]]
    plain = SynonymSets(TWO_SETS.set_of, centroid_over_users=False)
    assert plain.centroids(units, cluster).tolist() == [[0.5, 0.5, 0, 0.5]]


def test_a_separating_set_has_a_favourite_in_each_cluster():
    units = np.array([[1.0, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]])
    selected = TWO_SETS.separating(units, np.array([0, 0, 1, 1]))
    assert selected.tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("used", "starts"),
    [
        ({0: [0, 2], 1: [1, 3]}, [0, 1]),
        ({0: [0], 5: [1]}, [0, 3]),
        ({0: [0], 5: [2]}, [0]),
        ({2: [0, 1]}, [0]),
    ],
    ids=["one best cut", "ties go to the middle", "nothing mixed", "mixed within a verse"],
)
def test_a_unit_is_split_where_its_synonyms_change(used, starts):
    counts = np.zeros((6, 4))
    for verse, members in used.items():
        counts[verse, members] = 1
    assert TWO_SETS.split_mixed_units(sparse.csr_array(counts), np.array([0])).tolist() == starts


def test_a_unit_halfway_between_the_clusters_leaves_the_cores():
    units = np.array([[1.0, 0, 1, 0]] * 6 + [[0, 1, 0, 1]] * 6 + [[1, 0, 0, 1]])
    core, clusters = koppel.cluster_cores(units, TWO_SETS, Koppel2011(), 0)
    assert core.tolist() == list(range(12))
    assert (clusters == clusters[0]).tolist() == [True] * 6 + [False] * 6


def test_smoothing_is_triangular_and_renormalised_at_the_ends():
    smoothed = koppel.smooth(np.array([[0.0], [0], [9], [0], [0], [0]]), 2)
    assert smoothed.ravel() == pytest.approx([9 / 6, 18 / 8, 27 / 9, 18 / 9, 9 / 8, 0])


@pytest.mark.parametrize(
    ("assign_all", "labels"),
    [(False, [-1, 0, 0, 0, -1, -1, 1, -1]), (True, [0, 0, 0, 0, 0, 1, 1, 1])],
)
def test_verses_between_two_authors_stay_unassigned(assign_all, labels):
    leaning = np.array([1.0, -9, 1, -9, -1, 1, 9, -1])
    method = Koppel2011(trusted_share=3 / 8, assign_all=assign_all)
    scores = np.column_stack([-leaning, leaning])
    assert koppel.assign_verses(scores, method).tolist() == labels
