"""The steps of `daks-clark`, against scikit-learn and the authors' own tags."""

import re
import zipfile
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import sudmad_bench as sb
from sudmad_decomposers.baselines import daks_clark
from sudmad_decomposers.baselines.daks_clark import DaksClark

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("sentence", "tags"),
    [
        ("I don't like her well-known dog.", "PRP VBP RB IN PRP JJ NN PERIOD"),
        ("I don’t like her well-known dog", "PRP VBP RB IN PRP JJ NN PERIOD"),
        ("“Yes,” he said (twice); 3.5!", "QUOTE UH COMMA QUOTE PRP VBD RB COLON CD PERIOD"),
        ("`` Yes , '' he said -LRB- twice -RRB- ; 3.5 \ufffd", None),
    ],
)
def test_english_is_tagged_alike_however_it_is_typed(sentence, tags):
    expected = tags or "QUOTE UH COMMA QUOTE PRP VBD RB COLON CD PERIOD"
    assert daks_clark.tags_of(sb.Problem((sentence,))) == [expected.split()]


def test_a_problems_own_tags_are_used():
    problem = sb.Problem(("", ""), annotations={"tags": ("PRP$ # NN .", "HR_Nc N")})
    assert daks_clark.tags_of(problem) == [["PRP", "NN", "PERIOD"], ["HR_Nc", "N"]]


@pytest.mark.parametrize("sentence", ["Das Wetter ist heute schön", "ויהי דבר יהוה אלי לאמר"])
def test_other_languages_need_tags_or_the_word_variant(sentence):
    problem = sb.Problem((sentence,) * 21 + ("uno dos tres",) * 21, 2)  # Three chunks each.
    with pytest.raises(sb.Unsupported, match="tokens=words"):
        DaksClark().decompose(problem, 0)
    labels = DaksClark(tokens="words").decompose(problem, 0)
    assert (labels == labels[0]).tolist() == [True] * 21 + [False] * 21


def test_our_tags_are_distributed_like_the_authors(real_corpora):
    with zipfile.ZipFile(real_corpora / "daks-clark-data.zip") as archive:
        text, tags = (
            archive.read(f"data/{folder}/sandition_1.txt").decode()
            for folder in ("austen", "austen_pos")
        )
    ours = Counter(daks_clark.tags_of(sb.Problem((text,)))[0])
    theirs = Counter(tags.replace("$", "").split())
    assert (ours & theirs).total() > 0.9 * max(ours.total(), theirs.total())


@pytest.mark.slow
@pytest.mark.parametrize(("tokens", "folder", "right"), [("words", "", 99), ("tags", "_pos", 55)])
def test_the_published_99_for_the_prophets_comes_from_words(real_corpora, tokens, folder, right):
    """The authors' own program gets these numbers of chapters right, from the same files."""
    with zipfile.ZipFile(real_corpora / "daks-clark-data.zip") as archive:
        pattern = re.compile(rf"data/(ezekiel|jeremiah)_english{folder}/\w+\.txt")
        texts = tuple(
            archive.read(n).decode() for n in sorted(filter(pattern.match, archive.namelist()))
        )
    problem = sb.Problem(texts, 2, tuple(range(100)), {"tags": texts})
    agreeing = (DaksClark(tokens=tokens).decompose(problem, 0) == np.repeat([0, 1], [48, 52])).sum()
    assert max(agreeing, 100 - agreeing) == pytest.approx(right, abs=1)


def test_similarities_agree_with_scikit_learns_tf_idf():
    rng = np.random.default_rng(0)
    sentences = [rng.choice(["aa", "bb", "cc"], rng.integers(6)).tolist() for _ in range(120)]
    documents = [" ".join(" ".join(s) for s in sentences[n : n + 3]) for n in range(0, 120, 3)]
    theirs = TfidfVectorizer(ngram_range=(3, 5)).fit_transform(documents).toarray()
    ours = daks_clark.tf_idf(daks_clark.count_ngrams(sentences, np.arange(120) // 3, 3, 5))
    assert ours.shape == theirs.shape
    assert daks_clark.dot_products(ours) == pytest.approx(theirs @ theirs.T)


def test_a_far_unit_is_no_core_and_a_cluster_of_equals_is_kept():
    points = np.array([[0.0], [0], [0], [0], [0], [0], [7], [20], [22]])
    core = daks_clark.typical_members(points @ points.T, np.repeat([0, 1], [7, 2]), 2)
    assert np.flatnonzero(~core).tolist() == [6]


def test_the_forest_relabels_only_the_units_outside_the_cores():
    # The last two lie with the other cluster. So does the first, but it is in a core.
    values = np.array([3.1] + [1.0] * 20 + [3.0] * 20 + [2.9, 1.1])[:, None]
    clusters, core = np.repeat([0, 1, 0, 1], [21, 20, 1, 1]), np.arange(43) < 41
    labels = daks_clark.relabel_outliers(sparse.csr_array(values), clusters, core, 20, 0)
    assert labels.tolist() == [*clusters[:41], 1, 0]


def test_the_seed_decides_the_forest():
    vectors = sparse.csr_array(np.random.default_rng(0).random((60, 9)))
    clusters, core = np.arange(60) % 2, np.arange(60) < 30
    first, again, other = (
        daks_clark.relabel_outliers(vectors, clusters, core, 3, seed).tolist() for seed in (1, 1, 2)
    )
    assert first == again != other
