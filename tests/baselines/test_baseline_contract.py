"""What every baseline must do, on synthetic and real text."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import sudmad_bench as sb
from real_texts import first_part
from sudmad_bench.plugin.contract import apply_decomposer
from sudmad_decomposers import sudmad_decomposers
from sudmad_decomposers.baselines import (
    akiva_koppel,
    base,
    bayes_ad,
    cosine_delta,
    daks_clark,
    koppel,
    synonyms,
)
from sudmad_merges.runs import Uniform

pytestmark = pytest.mark.filterwarnings("error")
# The two that need an encoder or samples are tested with those.
BASELINES = [
    each
    for each in sudmad_decomposers()
    if ".baselines." in each.__module__
    and each.name not in ("embedding-clusters", "rolling-classifier")
]
every_baseline = pytest.mark.parametrize("declared", BASELINES, ids=lambda each: each.name)
every_counting_baseline = pytest.mark.parametrize(
    "declared", [each for each in BASELINES if each.estimates_count]
)

WORDS = sorted(synonyms.generic_words())
# One member for each author from the sets "abominations" and "afraid".
LEMMAS = [("6292", "1204"), ("8251", "1672"), ("8263", "2729")]
SYNONYM_METHODS = (koppel.Koppel2011, akiva_koppel.AkivaKoppel2013Synonyms)


def written_by(authors):
    """Each author has favourite words, tags and synonyms, and shares the rest."""
    rng = np.random.default_rng(0)
    sentences, tags = [], []
    for author in authors:
        own = rng.choice(WORDS[60 * author : 60 * author + 60], 5)
        sentences.append(" ".join([*own, *rng.choice(WORDS[180:], 5)]))
        tags.append(" ".join(rng.choice(["NN", "VB", f"T{author}"], 10)))
    lemmas = tuple(" ".join(LEMMAS[author]) for author in authors)
    annotations = {"lemmas": lemmas, "tags": tuple(tags)}
    return sb.Problem(tuple(sentences), len(set(authors)), annotations=annotations)


@every_baseline
def test_separates_two_plainly_different_authors(declared):
    authors = np.repeat([0, 1, 0, 1], 120)
    labels = apply_decomposer(declared(), written_by(authors), 0).labels
    assigned = labels != sb.UNASSIGNED
    assert assigned.mean() > 0.9
    assert adjusted_rand_score(authors[assigned], labels[assigned]) > 0.95


@every_baseline
def test_clusters_documents(declared):
    documents = np.repeat(np.arange(8), 120)
    authors = np.array([0, 1, 1, 0, 1, 0, 0, 1])[documents]
    problem = replace(written_by(authors), documents=tuple(documents.tolist()))
    labels = apply_decomposer(declared(), problem, 0).labels
    assert adjusted_rand_score(authors, labels) > 0.95


@pytest.mark.parametrize("declared", BASELINES[1:], ids=lambda each: each.name)
def test_separates_three_authors(declared):
    authors = np.repeat([0, 1, 2, 1, 0, 2], 120)
    labels = apply_decomposer(declared(), written_by(authors), 0).labels
    assert adjusted_rand_score(authors, labels) > 0.9


@every_counting_baseline
@pytest.mark.parametrize("count", [1, 2, 3])
def test_estimates_the_count(declared, count):
    problem = replace(written_by(np.repeat([*range(count)] * 2, 120)), n_authors=None)
    assert apply_decomposer(declared(), problem, 0).n_authors == count


@every_counting_baseline
@pytest.mark.parametrize(
    ("count", "candidates", "named"),
    [(None, [2, 1, 0], {0: "0", 1: "1"}), (2, [1, 2, 0], {0: "0", 1: "1"}), (2, [1], {1: "1"})],
)
def test_names_its_clusters_from_samples(declared, count, candidates, named):
    authors = np.repeat([0, 1, 0, 1], 120)
    samples = {str(n): (written_by([2, *[n] * 100]).sentences[1:],) for n in candidates}
    problem = replace(written_by(authors), n_authors=count, samples=samples)
    answer = apply_decomposer(declared(), problem, 0)
    names = [answer.name_of(label) for label in answer.labels]
    assert np.mean([name == named.get(n) for name, n in zip(names, authors, strict=True)]) > 0.95
    wordless = sb.Problem(("…", "…"), count, samples={"Ann": (("…",),), "Bob": (("Yes.",),)})
    assert len(apply_decomposer(declared(), wordless, 0).labels) == 2


@pytest.mark.parametrize("declared", [b for b in BASELINES if issubclass(b, base.ChunkMethod)])
def test_follows_the_turns_of_a_short_text(declared):
    authors = np.repeat([0, 1, 0, 1, 0, 1], [28, 21, 21, 28, 21, 21])
    labels = apply_decomposer(declared(), written_by(authors), 0).labels
    assigned = labels != sb.UNASSIGNED
    assert adjusted_rand_score(authors[assigned], labels[assigned]) > 0.7


@every_baseline
@pytest.mark.parametrize(
    "sentences",
    [
        ["One."],
        ["One.", "Two."],
        ["", "", ""],
        ["The same words."] * 12,
        ["...", "a b", "", "c d", "e"],
        ["春眠不覺曉", "處處聞啼鳥", "Ἐν ἀρχῇ ἦν ὁ λόγος", "नमस्ते दुनिया"] * 3,
        [" ".join(WORDS[start : start + 9]) for start in range(11)],
    ],
    ids=["one", "two", "empty", "identical", "no repeats", "scripts", "eleven"],
)
def test_tiny_inputs_get_repeatable_labels(declared, sentences, capsys):
    size = len(sentences)
    counts = {1, min(2, size), size, *([None] if declared.estimates_count else [])}
    annotations = {}
    if declared in SYNONYM_METHODS:
        sentences = [f"{sentence} {WORDS[0]}" for sentence in sentences]
        annotations = {"lemmas": ("6292 8251", *["6292", "", "8251"] * size)[:size]}
        counts = {1, min(2, size)} if declared is koppel.Koppel2011 else counts
    for count in counts:
        for documents in (None, (0,) * size, tuple(range(size))):
            problem = sb.Problem(tuple(sentences), count, documents, annotations)
            first, second = (apply_decomposer(declared(), problem, 3) for _ in range(2))
            assert first.labels.tolist() == second.labels.tolist()
            assert first.n_authors >= 1
    assert capsys.readouterr() == ("", "")


@every_baseline
def test_a_reconstruction_says_so(declared):
    rebuilt = {"akiva-koppel-2013", "akiva-koppel-2013-synonyms", "bayes-ad"}
    assert declared.reconstruction == (declared.name in rebuilt)
    assert declared.reconstruction == ("reconstruction" in declared.description())


@pytest.mark.parametrize("declared", SYNONYM_METHODS)
@pytest.mark.parametrize("annotations", [{}, {"lemmas": ("be", "have")}])
def test_synonym_methods_need_strongs_numbers(declared, annotations):
    with pytest.raises(sb.Unsupported, match="Strong's numbers"):
        declared().decompose(sb.Problem(("a", "b"), 2, annotations=annotations), 0)


def test_koppel_needs_two_authors_and_unpointed_hebrew():
    with pytest.raises(sb.Unsupported, match="two authors, not 3"):
        koppel.Koppel2011().decompose(written_by([0, 1, 2]), 0)
    with pytest.raises(sb.Unsupported, match="without vowel points"):
        koppel.Koppel2011().decompose(replace(written_by([0, 1]), sentences=("אָדָם", "אָז")), 0)


@pytest.mark.parametrize(
    "declared",
    [
        akiva_koppel.AkivaKoppel2013,
        bayes_ad.BayesAD,
        cosine_delta.CosineDelta,
        daks_clark.DaksClark,
    ],
)
def test_too_many_units_to_pair_are_refused(declared):
    size = base.MAX_PAIRED_UNITS + 1
    with pytest.raises(sb.Unsupported, match="at most 5,000; the text has 5,001"):
        declared().decompose(sb.Problem(("a",) * size, 2, tuple(range(size))), 0)


@every_baseline
def test_every_switch_works_in_its_other_position(declared):
    authors = np.repeat([0, 1, 0, 1], 120)
    problem, usual = written_by(authors), declared()
    others = {"mixture": "diagonal", "commonest_by": "occurrences", "linkage": "average"}
    others |= {"long_text": 1} | {k: not v for k, v in vars(usual).items() if isinstance(v, bool)}
    for parameter in others.keys() & vars(usual).keys():
        method = replace(usual, **{parameter: others[parameter]})
        labels = apply_decomposer(method, problem, 0).labels
        assigned = labels != sb.UNASSIGNED
        assert adjusted_rand_score(authors[assigned], labels[assigned]) > 0.7, parameter


def merged(corpus, seed):
    order = Uniform().merge(corpus, np.random.default_rng(seed)).order
    annotations = {}
    for layer in ("lemmas", "tags", "chapter_start"):
        values = [value for document in corpus.documents for value in document.annotations[layer]]
        annotations[layer] = tuple(values[verse] for verse in order)
    sentences = tuple(corpus.sentences[verse] for verse in order)
    return sb.Problem(sentences, 2, annotations=annotations), corpus.author_of_sentence[order]


def purity(authors, labels):
    assigned = labels != sb.UNASSIGNED
    return contingency_matrix(authors[assigned], labels[assigned]).max(axis=0).sum() / len(authors)


@pytest.fixture(scope="module")
def hebrew(real_corpora):
    return first_part(real_corpora, "bible-oshb")


@pytest.mark.slow
def test_koppel_tells_isaiah_from_job_as_published_once_short_units_weigh_less(hebrew):
    merges = [merged(hebrew.only(["Isa", "Job"]), seed) for seed in range(5)]
    weighed, plain = (
        np.mean([purity(authors, method.decompose(text, 0).labels) for text, authors in merges])
        for method in (koppel.Koppel2011(), koppel.Koppel2011(weigh_by_shared_sets=False))
    )
    assert plain < 0.78 < weighed  # The published figure is 0.822.


@every_baseline
@pytest.mark.slow
def test_tells_jeremiah_from_job(declared, hebrew):
    """The floor is one that a broken step would fall through: one author scores 0.57."""
    problem, authors = merged(hebrew.only(["Jer", "Job"]), 0)
    labels = apply_decomposer(declared(), problem, 0).labels
    assert purity(authors, labels) > 0.75
    assert (labels != sb.UNASSIGNED).all() == (declared is not koppel.Koppel2011)
