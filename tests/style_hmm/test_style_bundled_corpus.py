"""Accuracy on real text that needs no download."""

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry
from sudmad_decomposers.shared.groups import in_order
from sudmad_decomposers.style_hmm.background import nearest_background
from sudmad_decomposers.style_hmm.features import Tokens
from sudmad_decomposers.style_hmm.fitted import bundled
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


def test_a_text_is_given_the_background_of_its_language_and_kind(bible):
    def chosen(sentences):
        found = nearest_background(Tokens.of(sentences), bundled().backgrounds)[0]
        return found and (found.language, found.kind)

    assert chosen(bible.sentences) == ("en", "literary")
    assert chosen([sentence[::-1] for sentence in bible.sentences]) is None


def test_the_order_of_documents_changes_nothing(bible):
    chapters = [document.sentences for document in bible.documents[::4]]
    order = np.random.default_rng(0).permutation(len(chapters))
    first, second = sb.cluster(chapters), sb.cluster([chapters[at] for at in order])
    assert first.n_authors > 1 and first.p_several == second.p_several
    assert np.array_equal(in_order(first.labels[order]), second.labels)
    assert np.array_equal(first.confidence[order], second.confidence)
