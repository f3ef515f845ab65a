"""One case for each way in which real text misleads. Floors are well under the measured means."""

import numpy as np
import pytest

import sudmad_bench as sb
from real_texts import first_part
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry
from sudmad_merges.runs import Uniform
from sudmad_metrics.agreement import Purity

pytestmark = pytest.mark.slow


@pytest.fixture
def load(real_corpora):
    return lambda name: first_part(real_corpora, name)


def purity(corpus, order):
    count = len(corpus.authors)
    labels = sb.decompose([corpus.sentences[number] for number in order], count, "style-hmm").labels
    return Purity().score(sb.Truth(corpus.author_of_sentence[order], count), labels)


@pytest.mark.parametrize(
    ("name", "authors", "max_run", "floor"),
    [
        ("becker-posner", ["Becker", "Posner"], 200, 0.985),
        ("nyt", ["PK", "TF"], 20, 0.9),
        ("bible", ["Jer", "Eze"], 200, 0.97),
        ("novels_en", ["dickens", "hardy"], 200, 0.97),
        ("novels_ja", ["dazai", "ogai"], 200, 0.97),
    ],
)
def test_merged_authors(load, name, authors, max_run, floor):
    corpus = load(name).only(authors)
    order = Uniform(max_run=max_run).merge(corpus, np.random.default_rng(0)).order
    assert purity(corpus, order) > floor


@pytest.mark.parametrize("name", ["sanditon", "collab_red_chamber"])
def test_one_handover_is_preferred_to_dialogue_against_narration(load, name):
    corpus = load(name)
    assert purity(corpus, np.arange(len(corpus.sentences))) > 0.97


def test_a_speech_given_many_times_is_not_an_author(load):
    corpus = load("speeches")
    truth = np.array([corpus.authors.index(speech.author) for speech in corpus.documents])
    labels = sb.cluster([speech.sentences for speech in corpus.documents], 2, "style-hmm").labels
    assert Purity().score(sb.Truth(truth, 2), labels) > 0.9


def test_one_columnist_is_not_called_several(load):
    columns = load("nyt").only(["PK"]).sentences[:3000]
    assert sb.decompose(columns, None, "style-hmm").verdict != "several"


def test_a_tiny_text_with_many_equal_eigenvalues_is_labelled(real_corpora):
    parts = load_corpus(str(real_corpora / "pan25_style_change"), Registry.discover()).parts
    [problem] = [part for part in parts if part.part == "easy/problem-238"]
    result = sb.decompose(problem.sentences, problem.stated_authors, "style-hmm")
    assert len(result.labels) == len(problem.sentences)
    assert np.allclose(result.probabilities.sum(axis=1), 1)
