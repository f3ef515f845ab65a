import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.testing import check
from sudmad_decomposers.style_hmm.method import StyleHmm
from sudmad_decomposers.style_hmm.verdict import TOO_SHORT, WEAK
from sudmad_metrics.agreement import Purity
from synthetic import sentences_by

NAMES = ("Ann", "Bob", "Cy", "Di")
SWITCHES = [name for name, default in vars(StyleHmm()).items() if default is True]


def turns(n_authors, n_turns=12, length=50):
    """Sentences, and the author of each. Authors take turns in order."""
    authors = np.arange(n_turns) % n_authors
    passages = [sentences_by(NAMES[author], length, turn) for turn, author in enumerate(authors)]
    return [sentence for passage in passages for sentence in passage], np.repeat(authors, length)


@pytest.mark.slow
def test_it_keeps_the_contract():
    check(StyleHmm)


@pytest.mark.parametrize("n_authors", [2, 3, 4])
def test_it_counts_and_finds_distinct_authors(n_authors):
    sentences, authors = turns(n_authors)
    result = sb.decompose(sentences, None, "style-hmm")
    assert result.n_authors == n_authors
    # Labels are numbered in order of appearance, as these authors are.
    assert np.mean(result.labels == authors) > 0.97
    assert WEAK not in result.warnings
    assert result.probabilities.sum(axis=1) == pytest.approx(1)
    assert (result.probabilities.argmax(axis=1) == result.labels).all()
    assert np.median(result.confidence) > 0.8


@pytest.mark.parametrize("n_turns", [3, 12, 40])
def test_one_unvarying_author_is_left_whole_with_an_alternative(n_turns):
    result = sb.decompose(turns(1, n_turns)[0], None, "style-hmm")
    assert result.p_several < 0.5 and result.n_authors == result.n_authors_range[0] == 1
    assert len(set(result.rejected)) > 1


def test_max_authors_limits_the_estimate():
    assert sb.decompose(turns(4)[0], None, "style-hmm[max_authors=3]").n_authors <= 3
    assert sb.decompose(turns(2, 2, 5)[0], None, "style-hmm[max_authors=1]").n_authors == 1


@pytest.mark.parametrize("count", [2, 7])
def test_a_forced_split_of_one_author_has_that_many_groups_and_is_called_weak(count):
    result = sb.decompose(turns(1)[0], count, "style-hmm")
    assert (result.n_authors, result.warnings) == (count, (WEAK,))


def test_a_tiny_text_is_undecided_however_cleanly_it_divides():
    result = sb.decompose(turns(2, 2, 6)[0], None, "style-hmm")
    assert (result.verdict, result.warnings) == ("undecided", (TOO_SHORT,))


def test_twelve_documents_by_twelve_authors_get_twelve_labels():
    assert sb.cluster([sentences_by(n, 20) for n in range(12)], 12, "style-hmm").n_authors == 12


@pytest.mark.parametrize("n_authors", [15, 36])
def test_it_counts_authors_who_have_two_documents_each(n_authors):
    texts = [sentences_by(f"writer {n // 2}", 100, n) for n in range(2 * n_authors)]
    result = sb.cluster(texts, None, "style-hmm")
    assert result.n_authors == pytest.approx(n_authors, rel=0.1)
    assert (result.labels[::2] == result.labels[1::2]).mean() > 0.9


def test_sections_find_turns_that_are_too_short_to_find_without_them():
    rng = np.random.default_rng(0)
    authors = np.repeat(rng.integers(2, size=120), 3)
    # Half of each sentence is by neither, so that one sentence says little.
    pool = [sentences_by(name, len(authors)) for name in NAMES[:3]]
    sentences = [
        " ".join([*pool[author][n].split()[:4], *pool[2][n].split()[4:]])
        for n, author in enumerate(authors)
    ]
    flat, divided = (
        sb.decompose(sentences, 2, "style-hmm", sections=sections).labels
        for sections in (None, np.arange(len(authors)) // 3)
    )
    truth = sb.Truth(authors, 2)
    assert Purity().score(truth, divided) > max(0.8, Purity().score(truth, flat) + 0.05)


def test_a_handover_inside_a_section_is_found():
    sentences, authors = turns(2, 2, 330)
    labels = sb.decompose(sentences, 2, "style-hmm", sections=np.arange(660) // 60).labels
    assert np.mean(labels == authors) > 0.99


@pytest.mark.parametrize("n_documents", [12, 130])
def test_each_document_gets_one_label_even_if_they_are_pooled(n_documents):
    sentences, authors = turns(3, n_documents, 10)
    problem = sb.Problem(tuple(sentences), 3, tuple(np.arange(len(sentences)) // 10))
    labels = StyleHmm(most_documents=100).decompose(problem, 0).labels
    assert not np.ptp(labels.reshape(-1, 10), axis=1).any()
    assert np.mean(labels == authors) > 0.99


@pytest.mark.parametrize("at", [500, 2300, 4100])
def test_a_brief_contribution_is_found_anywhere_in_a_text_of_too_many_blocks(at):
    host = sentences_by("Ann", 5000)
    text = [*host[:at], *sentences_by("Bob", 250), *host[at:]]
    labels = sb.decompose(text, 2, "style-hmm[most_blocks=120]").labels
    assert np.flatnonzero(labels)[[0, -1]] == pytest.approx([at, at + 249], abs=3)


def test_turns_that_are_little_longer_than_blocks_are_labelled():
    sentences, authors = turns(2, 60, 90)
    assert (
        np.mean(sb.decompose(sentences, 2, "style-hmm[most_blocks=100]").labels == authors) > 0.99
    )


@pytest.mark.parametrize("switch", SWITCHES)
def test_it_still_works_without_any_one_part(switch):
    sentences, authors = turns(2, 22)
    problem = sb.Problem(tuple(sentences), 2, paragraphs=tuple(np.arange(len(authors)) // 10))
    labels = StyleHmm(**{switch: False}).decompose(problem, 0).labels
    assert Purity().score(sb.Truth(authors, 2), labels) > 0.97


@pytest.mark.slow
def test_a_few_documents_by_another_author_are_found_among_too_many_to_compare():
    writers = ["Ann"] * 150 + ["Bob"] * 150 + ["Cy"] * 3
    texts = [sentences_by(name, 15, at) for at, name in enumerate(writers)]
    labels = sb.cluster(texts, 3, "style-hmm[most_documents=80]").labels
    assert labels.tolist() == [0] * 150 + [1] * 150 + [2] * 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_authors", [None, 2, 9])
@pytest.mark.parametrize(
    "sentences",
    [[""] * 1100, ["So it goes."] * 1100, [f"w{n}" for n in range(1100)], ["a b"] + [""] * 60],
    ids=["empty", "identical", "nothing repeated", "one with words"],
)
def test_text_without_style_gives_no_unwarned_split(sentences, n_authors):
    result = StyleHmm().decompose(sb.Problem(tuple(sentences), n_authors), 0)
    assert np.isfinite(result.probabilities).all()
    assert result.n_authors == 1 or result.warnings
