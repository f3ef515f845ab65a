from collections import Counter

import pytest
from scipy.stats import chi2_contingency

from sudmad_bench.manuscript.vocabulary import count_words, distinctive_words, usage_of
from sudmad_bench.manuscript.wording import certainty, letter
from sudmad_bench.testing.texts import sample_corpus


def test_words_are_ranked_by_scipys_log_likelihood_ratio():
    first, second = (document.sentences for document in sample_corpus(2, 1, 300).documents)
    own, other = (Counter(" ".join(t).lower().replace(".", "").split()) for t in (first, second))

    def test(word):
        table = [[counts[word], counts.total() - counts[word]] for counts in (own, other)]
        return chi2_contingency(table, correction=False, lambda_="log-likelihood")

    usage = usage_of(first)
    overused = [w for w in usage.recurring if own[w] / own.total() > other[w] / other.total()]
    expected = sorted((w for w in overused if test(w).pvalue < 0.001), key=lambda w: -test(w)[0])
    found = distinctive_words(usage, own + other, limit=100)
    assert [entry.word for entry in found] == expected
    assert 5 < len(expected) < len(overused)
    assert found[0].rate == pytest.approx(1000 * own[expected[0]] / own.total())
    assert found[0].rate_elsewhere == pytest.approx(1000 * other[expected[0]] / other.total())


def test_a_word_confined_to_half_of_the_text_does_not_recur():
    assert usage_of(["Upon Oliver"] * 40 + ["Upon Pip"] * 40).recurring == ["upon"]


def test_a_piece_of_a_word_with_an_apostrophe_is_never_distinctive():
    assert usage_of(["I don't, I say, qu’il."] * 40).recurring == ["i", "say"]


def test_counts_add_up_across_batches():
    assert count_words(["A b a"] * 20_000 + ["B c"]) == {"a": 40_000, "b": 20_001, "c": 1}


def test_wording():
    assert [letter(n) for n in (-1, 0, 25, 26, 702)] == ["?", "A", "Z", "AA", "AAA"]
    assert [certainty(p) for p in (None, 0.5, 0.9999)] == ["", "50%", ">99%"]
