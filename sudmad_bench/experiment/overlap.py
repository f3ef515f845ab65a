"""How much of the test problems a model has seen, and the guard against having seen one whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.training import OVERLAP, Lesson, dataset_of
from sudmad_bench.model import Corpus, is_anonymous

_STOCK = 3
"""A sentence in this many different texts, such as a moderator's notice, is no text's own."""
_SAME = 0.9
"""A text has been seen if this share of its own sentences have."""
_BY_CHANCE = 0.02
"""Problems cut from one forum share passages, so this share of them may be seen in pieces."""


@dataclass(frozen=True)
class Overlap:
    """One model's training set, and the shares of its tests' sentences and authors that it holds.

    `recurring_authors` is None where either side is anonymous.
    """

    learnt_from: str
    problems: int
    tested_on: str
    recurring_sentences: float
    recurring_authors: float | None


def checked_overlap(lesson: Lesson, corpus: str, checksum: str, tests: Sequence[Corpus]) -> Overlap:
    """`tests` has the text of each group of authors, or of each ready-made problem."""
    source = lesson.training_set.corpus
    groups = dict.fromkeys((recipe.part, recipe.authors) for recipe in lesson.recipes)
    taught = [source.parts[part].only(authors) for part, authors in groups]
    texts = {*_texts(taught)}
    seen = Counter(sentence for text in texts for sentence in text)
    itself = {(t.part, t.authors) for t in taught if checksum == source.checksums["text"]}
    recurring, covered = 0, []
    for test in tests:
        counts = [seen[sentence.casefold()] for sentence in test.sentences]
        recurring += sum(map(bool, counts))
        own = [count > 0 for count in counts if count < _STOCK]
        if (test.part, test.authors) in itself or (own and sum(own) >= _SAME * len(own)):
            covered.append(test)
    if len(covered) <= _BY_CHANCE * len(tests):
        covered = [t for t in covered if (t.part, t.authors) in itself or _is_among(t, texts)]
    leaks = [test.part or ",".join(test.authors) for test in covered]
    if leaks and not lesson.training_set.allows_overlap:
        raise InputError(
            f"The training set {lesson.label} holds the text of {len(leaks):,} of the problems of"
            f" {corpus}, such as '{leaks[0]}', so their scores would mean nothing. Keep the two"
            " apart, as in --part test --train 'CORPUS[parts=train]'. To go on all the same, write"
            f" 'CORPUS[{OVERLAP}=true]', which every table will show."
        )
    ours, theirs = _named_authors(tests), _named_authors(taught)
    datasets = ", ".join(sorted({dataset_of(test.part) for test in tests} - {""}))
    return Overlap(
        lesson.label,
        len(lesson.recipes),
        f"{corpus} ({datasets})" if datasets else corpus,
        recurring / sum(len(test.sentences) for test in tests),
        len(ours & theirs) / len(ours) if ours and theirs else None,
    )


def _texts(corpora: Sequence[Corpus]) -> list[frozenset[str]]:
    """Each ready-made problem, or each document that is to be merged."""
    return [
        frozenset(map(str.casefold, text.sentences))
        for corpus in corpora
        for text in ([corpus] if corpus.part else corpus.documents)
    ]


def _is_among(test: Corpus, texts: set[frozenset[str]]) -> bool:
    """Merged authors are not cut from anything, so they are never seen by chance."""
    own = frozenset(map(str.casefold, test.sentences))
    return not test.part or any(len(own & t) >= _SAME * max(len(own), len(t)) for t in texts)


def _named_authors(corpora: Sequence[Corpus]) -> set[str]:
    named = (c for c in corpora if not c.changes_only and not is_anonymous(c.part, c.authors))
    return {author.casefold() for corpus in named for author in corpus.authors if author}
