"""Floors well under the documented means, so that a fault shows and an unlucky merge does not."""

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry
from sudmad_merges.uniform import Uniform
from sudmad_metrics.agreement import Purity


@pytest.fixture
def load(real_corpora, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_DATA", str(real_corpora))
    return lambda name, authors: load_corpus(name, Registry.discover()).parts[0].only(authors)


@pytest.mark.parametrize(
    ("name", "authors", "floor"),
    [
        ("bible", ["Jer", "Prov"], 0.985),
        ("bible", ["Job", "Prov"], 0.93),
        ("becker-posner", ["Becker", "Posner"], 0.975),
        ("nyt", ["GC", "MD", "PK", "TF"], 0.93),
    ],
)
def test_refined_purity(load, name, authors, floor):
    corpus = load(name, authors)
    order = Uniform().merge(corpus, np.random.default_rng(0)).order
    sentences = [corpus.sentences[number] for number in order]
    labels = sb.decompose(sentences, len(authors), "sequential-ud-refined").labels
    assert Purity().score(sb.Truth(corpus.author_of_sentence[order], len(authors)), labels) > floor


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
