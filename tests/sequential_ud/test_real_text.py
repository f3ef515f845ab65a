"""Floors well under the documented means, so that a fault shows and an unlucky merge does not."""

from statistics import fmean

import numpy as np
import pytest

import sudmad_bench as sb
from real_texts import first_part
from sudmad_merges.runs import Alternating
from sudmad_metrics.agreement import Purity

pytestmark = pytest.mark.slow


@pytest.fixture
def load(real_corpora):
    return lambda name, authors: first_part(real_corpora, name).only(authors)


def purities(corpus, method, merges, max_run=200):
    for seed in range(merges):
        order = Alternating(max_run=max_run).merge(corpus, np.random.default_rng(seed)).order
        sentences = [corpus.sentences[number] for number in order]
        labels = sb.decompose(sentences, len(corpus.authors), method).labels
        truth = sb.Truth(corpus.author_of_sentence[order], len(corpus.authors))
        yield Purity().score(truth, labels)


@pytest.mark.parametrize(
    ("name", "authors", "merges", "floor"),
    [
        ("bible", ["Jer", "Prov"], 5, 0.985),
        ("bible", ["Job", "Prov"], 5, 0.93),
        ("bible", ["Eze", "Isa"], 5, 0.95),
        ("becker-posner", ["Becker", "Posner"], 4, 0.975),
        ("nyt", ["GC", "MD", "PK", "TF"], 1, 0.92),
    ],
)
def test_refined_purity(load, name, authors, merges, floor):
    assert fmean(purities(load(name, authors), "sequential-ud-refined", merges)) > floor


def test_the_blog_is_not_divided_by_subject_when_runs_are_shorter(load):
    blog = load("becker-posner", ["Becker", "Posner"])
    assert min(purities(blog, "sequential-ud", 2, max_run=100)) > 0.9


@pytest.mark.parametrize(
    ("name", "authors", "floor"),
    [("bible-oshb", ["Jer", "Eze"], 0.95), ("sanditon", ["Austen", "Lady"], 0.9)],
)
def test_clustering_purity(load, name, authors, floor):
    documents = load(name, authors).documents
    shuffled = [documents[i] for i in np.random.default_rng(0).permutation(len(documents))]
    labels = sb.cluster([each.sentences for each in shuffled], 2, "hmm-clustering").labels
    truth = np.array([authors.index(each.author) for each in shuffled])
    assert Purity().score(sb.Truth(truth, 2, "documents"), labels) > floor
