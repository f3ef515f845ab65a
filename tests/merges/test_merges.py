from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.labels import to_runs
from sudmad_merges import Alternating, Articles, Documents, Exponential, Insertion, Natural, Uniform


def corpus_of(authors, documents=4, sentences=50, **fields):
    return sb.Corpus(
        tuple(
            sb.Document(author, str(number), ("x",) * sentences)
            for number in range(documents)
            for author in authors
        ),
        **fields,
    )


def order_of(merge, corpus, seed=1000):
    return merge.merge(corpus, np.random.default_rng(seed)).order


def own(corpus, order, author):
    return order[corpus.author_of_sentence[order] == corpus.authors.index(author)]


@pytest.mark.parametrize(
    "merge", [Uniform(), Alternating(), Exponential(), Articles(articles=2), Documents()]
)
def test_the_seed_alone_decides_and_no_sentence_repeats(merge):
    corpus = corpus_of("ABC")
    order = order_of(merge, corpus).tolist()
    assert order == order_of(merge, corpus).tolist() != order_of(merge, corpus, 1001).tolist()
    assert len(set(order)) == len(order)


def test_released_merges_give_the_documents_that_they_always_gave():
    corpus = corpus_of("ABC", documents=2, sentences=3)
    uniform = [0, 1, 6, 7, 8, 15, 2, 3, 4, 9, 5, 10, 11, 12, 13, 14, 16, 17]
    assert order_of(Uniform(max_run=3), corpus).tolist() == uniform
    articles = [12, 13, 14, 0, 1, 15, 2, 16, 17]
    assert order_of(Articles(articles=1, max_run=2), corpus).tolist() == articles


@pytest.mark.parametrize("authors", ["A", "ABC"])
@pytest.mark.parametrize("merge", [Uniform(max_run=7), Alternating(max_run=7)])
def test_every_sentence_is_used_in_its_authors_order(merge, authors):
    corpus = corpus_of(authors)
    order = order_of(merge, corpus)
    for author in authors:
        assert own(corpus, order, author).tolist() == corpus.sentences_by(author).tolist()


@pytest.mark.parametrize(("max_run", "mean"), [(1, 2), (3, 4), (20, 21)])
def test_uniform_runs_have_the_expected_mean(max_run, mean):
    # Of two authors, each keeps the turn for two draws on average.
    corpus = corpus_of("AB", sentences=500 * mean)
    runs = to_runs(corpus.author_of_sentence[order_of(Uniform(max_run=max_run), corpus)])[:-1]
    assert runs[-1][1] / len(runs) == pytest.approx(mean, rel=0.05)


@pytest.mark.parametrize("authors", ["AB", "ABCD"])
@pytest.mark.parametrize(
    "merge", [Alternating(max_run=4), Articles(articles=2, max_run=4, alternating=True)]
)
def test_taking_turns_makes_every_length_and_every_other_author_equally_likely(merge, authors):
    corpus = corpus_of(authors, sentences=5000)
    runs = to_runs(corpus.author_of_sentence[order_of(merge, corpus)])[:-1]
    lengths = np.bincount([stop - start for start, stop, _ in runs])
    assert lengths / len(runs) == pytest.approx([0, 0.25, 0.25, 0.25, 0.25], abs=0.02)
    successions = Counter(pairwise(author for *_, author in runs))
    even = [len(runs) / len(authors) / (len(authors) - 1)] * len(authors) * (len(authors) - 1)
    assert list(successions.values()) == pytest.approx(even, rel=0.1)


def test_only_taking_turns_gives_the_papers_246_turns_of_becker_and_posner():
    sizes = {"Becker": 14_689, "Posner": 12_233}
    corpus = sb.Corpus(tuple(sb.Document(name, "all", ("x",) * n) for name, n in sizes.items()))

    def turns(merge):
        orders = (order_of(merge, corpus, seed) for seed in range(1000, 1100))
        return [np.count_nonzero(np.diff(corpus.author_of_sentence[order])) for order in orders]

    lower, upper = np.quantile(turns(Alternating()), [0.25, 0.75])
    assert lower < 246 < upper
    assert max(turns(Uniform())) < 170


@pytest.mark.parametrize(("authors", "runs"), [("AB", 1), ("AB", 9), ("ABC", 5), ("ABCD", 2)])
def test_exponential_gives_each_author_its_runs_from_one_stretch(authors, runs):
    corpus = corpus_of(authors)
    for seed in range(1000, 1040):
        order = order_of(Exponential(mean_run=20, runs=runs), corpus, seed)
        turns = Counter(label for *_, label in to_runs(corpus.author_of_sentence[order]))
        assert list(turns.values()) == [runs] * len(authors)
        places = np.searchsorted(corpus.sentences_by("A"), own(corpus, order, "A"))
        assert (np.diff(places) == 1).all()


def test_exponential_lengths_are_exponential():
    corpus = corpus_of("AB", sentences=50_000)
    order = order_of(Exponential(mean_run=25, runs=2000), corpus)
    lengths = [stop - start for start, stop, _ in to_runs(corpus.author_of_sentence[order])]
    assert (np.mean(lengths), np.std(lengths)) == pytest.approx((25, 25), rel=0.06)


def test_exponential_takes_a_single_author():
    assert (np.diff(order_of(Exponential(), corpus_of("A"))) == 1).all()


def test_articles_draws_whole_documents():
    corpus = corpus_of("AB")
    order = order_of(Articles(articles=3, max_run=10), corpus)
    for author in "AB":
        drawn = to_runs(corpus.document_of_sentence[own(corpus, order, author)])
        assert [stop - start for start, stop, _ in drawn] == [50, 50, 50]


def test_documents_stay_whole():
    corpus = corpus_of("AB")
    layout = Documents().merge(corpus, np.random.default_rng(1000))
    assert layout.unit == "documents"
    assert sorted(layout.order.reshape(8, 50).tolist()) == np.arange(400).reshape(8, 50).tolist()


@pytest.mark.parametrize("unit", ["sentences", "documents"])
def test_natural_keeps_the_order_and_the_unit(unit):
    layout = Natural().merge(corpus_of("BA", unit=unit), np.random.default_rng(1000))
    assert (layout.order.tolist(), layout.unit) == (list(range(400)), unit)


@pytest.mark.parametrize(
    ("merge", "message"),
    [
        (Articles(articles=2), "but A has 1"),
        (Exponential(mean_run=26), "A has 50 sentences"),
        (Exponential(mean_run=float("inf")), "A has 50 sentences"),
        (Documents(), "at least two documents"),
    ],
)
def test_too_little_text_is_bad_input(merge, message):
    with pytest.raises(sb.InputError, match=message):
        order_of(merge, corpus_of("AB", documents=1))


def test_an_insertion_is_one_unbroken_passage_inside_one_unbroken_text():
    sizes = {"a": 30, "b": 12}
    corpus = sb.Corpus(tuple(sb.Document(who, "", ("x",) * n) for who, n in sizes.items()))
    hosts, places = set(), set()
    for seed in range(200):
        order = Insertion(host=10, guest=3).merge(corpus, np.random.default_rng(seed)).order
        owners = corpus.author_of_sentence[order]
        [(_, place, host), (_, stop, _), (_, end, last)] = to_runs(owners)
        assert (stop - place, end, last) == (3, 13, host)
        assert all((np.diff(order[owners == author]) == 1).all() for author in (0, 1))
        hosts.add(host)
        places.add(place)
    assert hosts == {0, 1} and places == set(range(1, 10))
    with pytest.raises(sb.InputError, match="a, b have 30, 12"):
        Insertion(host=31, guest=3).merge(corpus, np.random.default_rng(0))
