"""Floors that a broken step would fall through: one author for everything scores 0.57."""

import numpy as np
import pytest
from sklearn.metrics.cluster import contingency_matrix

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry
from sudmad_decomposers.baselines import BASELINES
from sudmad_decomposers.baselines.koppel import Koppel2011
from sudmad_merges.uniform import Uniform

# A real encoder is slow, so tests/training/test_neural.py tests the method that needs one.
WITHOUT_ENCODER = [each for each in BASELINES if each.name != "embedding-clusters"]


@pytest.fixture(scope="module")
def jeremiah_and_job(real_corpora):
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("SUDMAD_BENCH_DATA", str(real_corpora))
        (whole,) = load_corpus("bible-oshb", Registry.discover()).parts
    corpus = whole.only(["Jer", "Job"])
    order = Uniform().merge(corpus, np.random.default_rng(0)).order
    annotations = {}
    for layer in ("lemmas", "tags", "chapter_start"):
        values = [value for document in corpus.documents for value in document.annotations[layer]]
        annotations[layer] = tuple(values[verse] for verse in order)
    sentences = tuple(corpus.sentences[verse] for verse in order)
    return sb.Problem(sentences, 2, annotations=annotations), corpus.author_of_sentence[order]


@pytest.mark.parametrize("declared", WITHOUT_ENCODER, ids=lambda each: each.name)
def test_tells_jeremiah_from_job(declared, jeremiah_and_job):
    problem, authors = jeremiah_and_job
    labels = declared().decompose(problem, 0)
    assigned = labels != sb.UNASSIGNED
    right = contingency_matrix(authors[assigned], labels[assigned]).max(axis=0).sum()
    assert right / len(authors) > 0.75
    assert assigned.all() == (declared is not Koppel2011)
