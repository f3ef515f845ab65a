"""The kinds of text that can be put together from some writers' works.

A text by one writer is built as one by several is.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, cycle, pairwise
from typing import NamedTuple

import numpy as np
from style_hmm_problems import log_uniform
from style_hmm_writers import Passage, Work

Parts = list[tuple[str, Passage]]
"""A problem's sections, each with its writer."""


@dataclass(frozen=True)
class Draw:
    """One source's writers in a random order, and ways to draw passages from their works."""

    works: Mapping[str, Sequence[Work]]
    literary: bool
    rng: np.random.Generator

    def writers(self, prolific: int = 0) -> list[str]:
        """Return the writers, of whom the first `prolific` have several works, if any do."""
        names, most = self.shuffled(sorted(self.works)), self.rng.choice([2, 4, 4])
        first = sorted(names, key=lambda name: -min(len(self.works[name]), most))[:prolific]
        return list(dict.fromkeys(first + names))

    def shuffled(self, items: Sequence) -> list:
        """Return the items in a random order."""
        return [items[at] for at in self.rng.permutation(len(items))]

    def work(self, writer: str) -> Work:
        """Return one of a writer's works."""
        return self.shuffled(self.works[writer])[0]

    def size(self, least: float, most: float) -> float:
        """Return a number whose logarithm is uniform."""
        return log_uniform(self.rng, least, most)

    def pieces(self, writer: str, count: int, words: float) -> Parts:
        """Return up to `count` passages of about `words`, from as many works as the writer has."""
        left, found = [self.shuffled(work) for work in self.shuffled(self.works[writer])], []
        while len(found) < count and any(left):
            for sections in [each for each in left if each][: count - len(found)]:
                section = sections.pop()
                found.append((writer, piece := opening(section, words * self.size(0.55, 1.8))))
                if len(section) - len(piece) > 0.6 * len(piece):
                    sections.insert(0, section[len(piece) :])
        return found


def rough_word_counts(sentences: Sequence[str]) -> np.ndarray:
    """Return about how many words each sentence has. Some scripts have no spaces."""
    spaced = sum(s.count(" ") for s in sentences[:20]) > len(sentences[:20])
    return np.array(list(map(len, sentences))) / (5.8 if spaced else 1.6)


def opening(passage: Passage, words: float) -> Passage:
    """Return the first sentences, to about this many words."""
    lengths = rough_word_counts([s.text for s in passage]).cumsum()
    return passage[: lengths.searchsorted(words) + 1]


def joined(works: Sequence[Work]) -> Passage:
    """Return these works as one passage."""
    return list(chain.from_iterable(chain.from_iterable(works)))


def book(draw: Draw, writers: int, works: int = 1) -> Parts:
    """Return the chapters of one book, or of several in turn or mixed."""
    count = 1 if writers == 1 else draw.rng.choice([2, 2, 2, 2, 2, 3, 3, 4, 4, 8])
    names = draw.writers(works > 1)[:count]
    books = [(name, work) for name in names for work in draw.shuffled(draw.works[name])[:works]]
    count, shares = len(books), draw.rng.dirichlet([1.5] * len(books))
    chapters = round(len(books[0][1]) * min(1, draw.size(0.3, 1.4)))
    others = draw.rng.choice(count, max(1, chapters - count), p=shares)
    order = np.sort(np.append(np.arange(count), others))
    order = draw.rng.permutation(order) if draw.rng.random() < 0.4 else order
    # Each book is entered as far along as the text has come.
    starts = [len(work) * (order == n).argmax() // len(order) for n, (_, work) in enumerate(books)]
    left = [work[start:] for (_, work), start in zip(books, starts, strict=True)]
    return [(books[n][0], left[n].pop(0)) for n in order if left[n]]


def imitation(draw: Draw) -> Parts:
    """Return a book by several writers, each of whom has partly taken on the manner of another.

    So some paragraphs of each section are swapped for those of a work that no section comes from.
    """
    found, share = book(draw, 2), draw.rng.uniform(0.25, 0.55)
    model = [name for name in draw.writers() if name not in dict(found)][:1]
    borrowed = cycle(_paragraphs(joined([draw.work(model[0])])) if model else [[]])
    return [
        (
            name,
            [
                s
                for own in _paragraphs(text)
                for s in (next(borrowed) if draw.rng.random() < share else own)
            ],
        )
        for name, text in found
    ]


def _paragraphs(passage: Passage) -> list[Passage]:
    """Return a passage's paragraphs."""
    edges = [at for at, sentence in enumerate(passage) if sentence.opens or not at]
    return [passage[start:stop] for start, stop in pairwise([*edges, len(passage)])]


def long_parts(draw: Draw, writers: int) -> Parts:
    """Return two to four long sections, each of which is several chapters or pieces."""
    count, names = draw.rng.choice([2, 2, 3, 4]), draw.writers(prolific=2 * (not draw.literary))
    texts = {
        name: joined([draw.work(name)] if draw.literary else draw.works[name])
        for name in names[:writers]
    }
    owners = [names[at % writers] for at in range(count)]
    found = []
    for at, name in enumerate(owners):
        text, share = texts[name], draw.rng.uniform(0.6, 1) / owners[at:].count(name)
        found.append((name, text[: (length := int(share * len(text)))]))
        del text[:length]
    return found


def article(draw: Draw) -> Parts:
    """Return one piece, in a few sections."""
    text = draw.work(name := draw.writers()[0])[0]
    starts = draw.shuffled([at for at, sentence in enumerate(text) if sentence.opens and at])
    edges = [0, *sorted(starts[: draw.rng.integers(2, 8)]), len(text)]
    return [(name, text[start:stop]) for start, stop in pairwise(edges)]


def report(draw: Draw, writers: int) -> Parts:
    """Return a few separate pieces, by one writer or by several."""
    count, words = int(draw.size(2.5, 11)), draw.size(500, 2000)
    writers = 1 if writers == 1 else min(count, draw.rng.choice([2, 2, 2, 3, 3, 4, 4, 5, 6, 8]))
    each = 1 + draw.rng.multinomial(count - writers, draw.rng.dirichlet([2] * writers))
    names = draw.writers(prolific=(each > 1).sum())
    if writers == len(draw.works[names[0]]) == 1:
        return []
    found = [
        p for n, m in zip(names, sorted(each)[::-1], strict=False) for p in draw.pieces(n, m, words)
    ]
    return draw.shuffled(found) if draw.rng.random() < 0.6 else found


def letters(draw: Draw, writers: int) -> Parts:
    """Return many short sections, by one writer or by two who mostly take turns."""
    count, words = int(draw.size(8, 60)), draw.size(200, 1200)
    names = draw.writers(prolific=writers * (not draw.literary))[:writers]
    own = [draw.pieces(name, count // writers, words) for name in names]
    places = [at + draw.rng.normal(0, 0.5) for pieces in own for at in range(len(pieces))]
    return [[*chain.from_iterable(own)][at] for at in np.argsort(places)]


def volume(draw: Draw) -> Parts:
    """Return a chapter, or now and then two, by each of many writers."""
    names, words = draw.writers()[: int(draw.size(5, 60))], draw.size(400, 2000)
    chapters = [draw.pieces(name, 1 + (draw.rng.random() < 0.12), words) for name in names]
    return draw.shuffled(list(chain.from_iterable(chapters)))


def merge(draw: Draw) -> Parts:
    """Return runs of sentences by writers who take turns, as in the papers."""
    count, words = draw.rng.choice([2, 2, 2, 3, 4, 4]), draw.size(1500, 12_000)
    texts = {
        name: opening(joined([draw.work(name)] if draw.literary else draw.works[name]), words)
        for name in draw.writers(prolific=count * (not draw.literary))[:count]
    }
    longest, found = int(min(draw.size(25, 200), min(map(len, texts.values())) / 1.5)) + 2, []
    while any(texts.values()):
        for name, text in texts.items():
            found.append((name, text[: (run := draw.rng.integers(1, longest))]))
            del text[:run]
    return found


def guest(draw: Draw, writers: int) -> Parts:
    """Return a host's text, with a passage from another work between two of its paragraphs."""
    names = draw.writers(prolific=1)
    spare, *others = draw.shuffled(draw.works[names[0]])
    host = opening(joined(others[:1] if draw.literary else others), draw.size(2000, 10_000))
    source = spare if writers == 1 else draw.work(names[1])
    passage = opening(draw.shuffled(source)[0], draw.size(300, 1500))
    places = [at for at in range(5, len(host) - 5) if host[at].opens]
    if not places or len(host) < 1.5 * len(passage):
        return []
    at = draw.rng.choice(places)
    return [(names[0], host[:at]), (names[writers - 1], passage), (names[0], host[at:])]


def short(draw: Draw, writers: int) -> Parts:
    """Return a page or two, by one writer or by several."""
    names = draw.writers()[: writers if writers == 1 else draw.rng.choice([2, 2, 3, 4])]
    words = draw.size(100, 1500) / len(names)
    return [(name, opening(draw.work(name)[0], words * draw.size(0.6, 1.6))) for name in names]


def shuffled(draw: Draw) -> Parts:
    """Return one work's sentences in a random order, in sections: a text with nothing to find."""
    name = draw.writers()[0]
    text = draw.shuffled(opening(joined([draw.work(name)]), draw.size(500, 15_000)))
    edges = np.linspace(0, len(text), int(draw.size(3, 20))).astype(int)
    return [(name, text[start:stop]) for start, stop in pairwise(edges)]


def collection(draw: Draw, writers: int, each: float = 0) -> Parts:
    """Return documents by one writer or several, with `each` apiece or, by default, any number."""
    usual = each or draw.size(3 if writers == 1 else 1.5, 50)
    count = 1 if writers == 1 else int(draw.size(2, min(50, 300 / usual)) + (usual == 1))
    names = draw.writers(prolific=count * (usual > 3))[:count]
    if count == len(draw.works[names[0]]) == 1 and not draw.literary:
        return []
    words = min(draw.size(250, 1500), 80_000 / (count * usual))
    numbers = [each or max(1, round(usual * draw.size(0.5, 2))) for _ in names]
    found = [p for n, m in zip(names, numbers, strict=True) for p in draw.pieces(n, int(m), words)]
    return draw.shuffled(found) if len(found) > 2 else []


def shelf(draw: Draw, writers: int) -> Parts:
    """Return one document from each work of one writer or several, long or short."""
    count = 1 if writers == 1 else int(draw.size(2, 20 if draw.literary else 70))
    words = min(draw.size(500, 10_000), 50_000 / count)
    names = draw.writers(prolific=int(count * draw.rng.uniform(0.7, 1)) or 1)[:count]
    texts = [(name, joined([work])) for name in names for work in draw.works[name]]
    found = [(name, opening(text, words * draw.size(0.7, 1.4))) for name, text in texts]
    return draw.shuffled(found) if len(found) > 2 else []


def recycled(draw: Draw, writers: int) -> Parts:
    """Return documents, some of which their writers have issued again with changes."""
    found, share = collection(draw, writers), draw.size(0.1, 1.5)
    for name, text in found[:100]:
        for _ in range(draw.rng.poisson(share)):
            other = draw.shuffled([own for writer, own in found if writer == name])[0]
            kept = draw.rng.uniform(0.3, 0.95)
            mixed = [s for s in text if draw.rng.random() < kept]
            found.append((name, mixed + [s for s in other if draw.rng.random() > kept]))
    return draw.shuffled(found)


def crowd(draw: Draw) -> Parts:
    """Return one short document from each work of the most prolific writers."""
    count, words = int(draw.size(3, 45)), draw.size(300, 900)
    most = sorted(draw.writers(), key=lambda name: -len(draw.works[name]))
    names = draw.shuffled(most[: int(1.3 * count)])[:count]
    return draw.shuffled([p for n in names for p in draw.pieces(n, len(draw.works[n]), words)])


class Family(NamedTuple):
    """A kind of problem: how to build one, whether it has `several` writers, the share that are
    `literary`, and the share that are `flat`, or None for documents to be clustered.
    """

    build: Callable[[Draw], Parts]
    several: bool
    literary: float
    flat: float | None


FAMILIES = {
    "book": Family(partial(book, writers=1), False, 1, 0.25),
    "omnibus": Family(partial(book, writers=1, works=2), False, 1, 0.25),
    "continuation": Family(partial(book, writers=2), True, 1, 0.25),
    "imitation": Family(imitation, True, 1, 0.25),
    "own recycled": Family(partial(recycled, writers=1), False, 0.1, None),
    "recycled": Family(partial(recycled, writers=2), True, 0.1, None),
    "own long parts": Family(partial(long_parts, writers=1), False, 0.6, 0),
    "long parts": Family(partial(long_parts, writers=2), True, 0.6, 0),
    "article": Family(article, False, 0, 0.25),
    "pieces": Family(partial(report, writers=1), False, 0.3, 0.25),
    "report": Family(partial(report, writers=2), True, 0.3, 0.25),
    "own letters": Family(partial(letters, writers=1), False, 0.5, 0.15),
    "letters": Family(partial(letters, writers=2), True, 0.5, 0.15),
    "volume": Family(volume, True, 0.15, 0.1),
    "merge": Family(merge, True, 0.45, 1),
    "own guest": Family(partial(guest, writers=1), False, 0.45, 1),
    "guest": Family(partial(guest, writers=2), True, 0.45, 1),
    "page": Family(partial(short, writers=1), False, 0.45, 1),
    "shared page": Family(partial(short, writers=2), True, 0.45, 1),
    "shuffled": Family(shuffled, False, 0.45, 0.5),
    "own documents": Family(partial(collection, writers=1), False, 0.45, None),
    "documents": Family(partial(collection, writers=2), True, 0.45, None),
    "own shelf": Family(partial(shelf, writers=1), False, 0.2, None),
    "shelf": Family(partial(shelf, writers=2), True, 0.45, None),
    "crowd": Family(crowd, True, 0, None),
    "one document each": Family(partial(collection, writers=2, each=1), True, 0.45, None),
}
