"""Daks and Clark (2016): cluster documents by their sequences of parts of speech."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Literal

import numpy as np

import sudmad_bench as sb
from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.baselines.base import ChunkMethod, author_count, pairable
from sudmad_decomposers.shared.base import Count, Floats, Mask, Positive

if TYPE_CHECKING:
    from scipy import sparse


# The Treebank's tokens: "don't" is "do" and "n't", and "well-known" and "3.5" are one each. Some
# corpora already have its `` and -LRB-. Signs outside ASCII are dropped, as in the authors' code.
_TOKEN = re.compile(
    r"n't\b|\w+(?=n't\b)|\w+(?:-\w+|(?<=\d)[.,]\d+)*|'(?:s|re|ve|ll|d|m)\b"
    r"|``|''|--+|\.\.\.|-[LR][RSC]B-|[!-~]"
)
_TO_ASCII = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "—": "--", "…": "..."})
_BRACKET = re.compile(r"-[LR][RSC]B-")
_PUNCTUATION_TAGS = {".": "PERIOD", ",": "COMMA", ":": "COLON"}
_PUNCTUATION_TAGS |= dict.fromkeys(['"', "``", "''"], "QUOTE")
_WORDS_TO_JUDGE = 100
_LEAST_KNOWN_SHARE = 0.7


class DaksClark(ChunkMethod):
    """Daks and Clark 2016: part-of-speech n-grams and a random forest; needs English or tags."""

    name = "daks-clark"
    citation = (
        'Daks and Clark (2016), "Unsupervised authorial clustering based on syntactic structure",'
        " ACL 2016, 114-118, doi:10.18653/v1/P16-3017"
    )
    version = "3"

    tokens: Literal["tags", "words"] = "tags"
    """Whether the n-grams are made of part-of-speech tags or of words."""
    shortest_ngram: Count = 3
    """Tokens in the shortest n-gram."""
    longest_ngram: Count = 5
    """Tokens in the longest n-gram."""
    similarity_floor: Positive = 1e-6
    """Added to every similarity, so that the graph to be cut is connected."""
    core_deviations: Positive = 2.0
    """A core unit's distance from its cluster's mean is within this many deviations of usual."""
    n_trees: Count = 500
    """Trees in the forest that labels the units outside the cores."""

    def __post_init__(self) -> None:
        if self.shortest_ngram > self.longest_ngram:
            raise ValueError("shortest_ngram must not exceed longest_ngram")

    def decompose(self, problem: sb.Problem, seed: int) -> Labels:
        from sudmad_bench.text.tokens import tokenize
        from sudmad_decomposers.baselines.clustering import normalised_cut

        unit_of = pairable(self.documents_or_chunks(problem))
        if self.tokens == "tags":
            tokens = tags_of(problem)
        else:
            tokens = [tokenize(text, lowercase=self.lowercase) for text in problem.sentences]
        counts = count_ngrams(tokens, unit_of, self.shortest_ngram, self.longest_ngram)
        vectors = tf_idf(counts)
        similarity = dot_products(vectors)
        clusters = normalised_cut(similarity, author_count(problem), seed, self.similarity_floor)
        core = typical_members(similarity, clusters, self.core_deviations)
        return relabel_outliers(vectors, clusters, core, self.n_trees, seed)[unit_of]

    def warm_up(self) -> None:
        # The made-up text may have no outliers, and then it does not reach this.
        import sklearn.ensemble  # noqa: F401

        super().warm_up()


def tags_of(problem: sb.Problem) -> list[list[str]]:
    """Return each sentence's part-of-speech tags: the problem's own, or else English ones."""
    if "tags" not in problem.annotations:
        return _tag_english(problem.sentences)
    tagged = [tags.split() for tags in problem.annotations["tags"]]
    names = {tag: _plain_tag(tag) for tag in set(chain.from_iterable(tagged))}
    return [[names[tag] for tag in tags if names[tag]] for tags in tagged]


def _plain_tag(tag: str) -> str:
    """Simplify a tag as the authors' code does: PRP$ is PRP, and most symbols become nothing."""
    is_symbol = _BRACKET.fullmatch(tag) or not any(map(str.isalnum, tag))
    return _PUNCTUATION_TAGS.get(tag, "" if is_symbol else tag.rstrip("$"))


def _tag_english(sentences: Sequence[str]) -> list[list[str]]:
    """Return Penn Treebank tags from TextBlob's English lexicon.

    The tagger ignores context, so each distinct piece between spaces is tagged once.
    """
    from textblob.en import parser

    pieces = [sentence.split() for sentence in sentences]
    counts = Counter(chain.from_iterable(pieces))
    tokens = {piece: _TOKEN.findall(piece.translate(_TO_ASCII)) for piece in counts}
    _require_english(counts, tokens)
    # Only the first token of a call is also looked up in lower case; the full stop takes its place.
    distinct = [".", *set(chain.from_iterable(tokens.values()))]
    names = {
        token: "" if _BRACKET.fullmatch(token) else _plain_tag(tag)
        for token, tag in parser.find_tags(distinct, lexicon=_lexicon())
    }
    tags = {piece: [names[each] for each in own if names[each]] for piece, own in tokens.items()}
    tagged = [list(chain.from_iterable(map(tags.__getitem__, own))) for own in pieces]
    for sentence in tagged:
        # Corpora with a sentence a line have often lost their full stops.
        if sentence and "PERIOD" not in sentence[-2:]:
            sentence.append("PERIOD")
    return tagged


@cache
def _lexicon() -> dict[str, str]:
    """Return the usual tag of each English word."""
    from textblob.en import lexicon

    # TextBlob leaves the file open.
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        return dict(lexicon.items())


def _require_english(counts: Counter[str], tokens: dict[str, list[str]]) -> None:
    """Raise `Unsupported` if the lexicon knows too few of the text's words."""
    lexicon, known, total = _lexicon(), 0, 0
    for piece, count in counts.items():
        for word in filter(str.isalpha, tokens[piece]):
            total += count
            known += count * (word in lexicon or word.lower() in lexicon)
    if total >= _WORDS_TO_JUDGE and known < _LEAST_KNOWN_SHARE * total:
        raise sb.Unsupported(
            f"This method needs English, or a corpus with `tags`, but its English tagger knows "
            f"only {known / total:.0%} of the text's words. Set tokens=words to do without tags."
        )


def count_ngrams(
    sentences: Sequence[Sequence[str]], unit_of: Indices, shortest: int, longest: int
) -> sparse.csr_array:
    """Count the n-grams in each unit. An n-gram may cross sentences, but not units.

    `CountVectorizer` gives the same counts, seconds a trial later: see benchmarks/hand_written.py.
    """
    from scipy import sparse

    number = {token: n for n, token in enumerate(sorted(set(chain.from_iterable(sentences))))}
    tokens = np.fromiter(map(number.__getitem__, chain.from_iterable(sentences)), dtype=np.int64)
    units = np.repeat(unit_of, [len(sentence) for sentence in sentences]).astype(np.int32)
    starts, grams, blocks = np.arange(len(tokens)), np.zeros_like(tokens), []
    bounded = np.append(units, -1)
    for length in range(1, longest + 1):
        inside = bounded[starts + length - 1] == units[starts]
        starts = starts[inside]
        extended = grams[inside] * len(number) + tokens[starts + length - 1]
        distinct, grams = np.unique(extended, return_inverse=True)
        if length >= shortest:
            entries = (np.ones(len(grams)), (units[starts], grams.astype(np.int32)))
            blocks.append(sparse.csr_array(entries, shape=(unit_of[-1] + 1, len(distinct))))
    return sparse.hstack(blocks, format="csr")


def tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    """Return the counts as tf-idf vectors of unit length."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer

    return sparse.csr_array(TfidfTransformer().fit_transform(counts)) if counts.nnz else counts


def dot_products(vectors: sparse.csr_array) -> Floats:
    """Return the dot product of every pair of rows.

    The few columns that many rows share are quicker multiplied dense.
    """
    shared = np.bincount(vectors.indices, minlength=vectors.shape[1]) > vectors.shape[0] / 20
    common, rare = vectors[:, shared].toarray(), vectors[:, ~shared]
    return common @ common.T + (rare @ rare.T).toarray()


def typical_members(products: Floats, clusters: Labels, deviations: float) -> Mask:
    """Select the units at a usual distance from their cluster's mean, given all dot products.

    A cluster in which none qualifies is kept whole.
    """
    core = np.ones(len(clusters), dtype=bool)
    for cluster in range(clusters.max() + 1):
        members = np.flatnonzero(clusters == cluster)
        block = products[np.ix_(members, members)]
        squares = block.diagonal() - 2 * block.mean(axis=1) + block.mean()
        # Rounded, so that floating-point error cannot make an outlier of an equal distance.
        distances = np.sqrt(squares.round(12).clip(min=0))
        typical = np.abs(distances - distances.mean()) < deviations * distances.std()
        if typical.any():
            core[members] = typical
    return core


def relabel_outliers(
    vectors: sparse.csr_array, clusters: Labels, core: Mask, n_trees: int, seed: int
) -> Labels:
    """Label the units outside the cores with a random forest trained on the cores.

    Fully grown trees give a training unit its own label back, so the cores are not predicted.
    """
    from sklearn.ensemble import RandomForestClassifier

    labels = clusters.copy()
    if clusters.any() and not core.all():
        forest = RandomForestClassifier(n_trees, random_state=seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            labels[~core] = forest.fit(vectors[core], clusters[core]).predict(vectors[~core])
    return labels
