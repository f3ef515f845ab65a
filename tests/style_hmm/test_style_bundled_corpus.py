"""Accuracy on real text that needs no download."""

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry
from sudmad_decomposers.style_hmm.background import english
from sudmad_decomposers.style_hmm.features import find_features
from sudmad_merges.runs import Uniform
from sudmad_metrics.agreement import Purity

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bible():
    return load_corpus("bible-en", Registry.discover()).parts[0]


@pytest.mark.parametrize("pair", [("Jer", "Job"), ("Eze", "Prov"), ("Eze", "Jer")])
def test_two_merged_books_are_counted_and_parted(bible, pair):
    corpus = bible.only(pair)
    order = Uniform().merge(corpus, np.random.default_rng(0)).order
    result = sb.decompose([corpus.sentences[number] for number in order], None, "style-hmm")
    assert (result.verdict, result.n_authors) == ("several", 2)
    assert Purity().score(sb.Truth(corpus.author_of_sentence[order], 2), result.labels) > 0.95


def test_english_is_given_the_english_background(bible):
    assert english().suits(find_features(bible.sentences, pairs=False))
