"""Problems put together from the works of the development writers, to fit style-hmm on.

The writers of a problem come from one source and genre, and from one of two halves, so that the
other half can be its background. A problem by one writer is built as one by several is.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, cycle, pairwise, product
from typing import NamedTuple

import numpy as np
from common import parts
from scipy.special import softmax
from style_hmm_problems import Case, half_of, log_uniform

import sudmad_bench as sb

MODERN = ("article", "speech", "chapter")
ONE_SUBJECT = "one subject: "
_LEAST_WRITERS = 8
_WORD = re.compile(r"[^\W\d_]{3,}")


class Sentence(NamedTuple):
    """A sentence, and whether it begins a paragraph."""

    text: str
    opens: bool


Passage = list[Sentence]
Work = list[Passage]
Parts = list[tuple[str, Passage]]
"""A problem's sections, each with its writer."""


class Source(NamedTuple):
    """Writers who may meet in a problem. The `kind` of prose is "modern" or "literary"."""

    language: str
    kind: str
    name: str
    half: int


@cache
def sources() -> dict[Source, dict[str, list[Work]]]:
    """Return each source's writers, with their works as lists of sections."""
    found: dict[Source, dict[str, list[Work]]] = defaultdict(lambda: defaultdict(list))
    for part in parts("development-writers"):
        kind = "modern" if part.genre in MODERN else "literary"
        name = "volumes" if part.genre == "chapter" else part.part
        for document in part.documents:
            opens = map(bool, document.annotations["paragraph_start"])
            sentences = list(map(Sentence, document.sentences, opens))
            starts = np.flatnonzero(list(map(bool, document.annotations["section_start"])))
            edges = [0, *(starts if kind == "literary" else ()), len(sentences)]
            if work := [sentences[a:b] for a, b in pairwise(edges) if b - a > 3]:
                source = Source(part.language, kind, name, half_of(document.author))
                found[source][document.author].append(work)
    return dict(found)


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


def opening(passage: Passage, words: float) -> Passage:
    """Return the first sentences, to about this many words. Some scripts have no spaces."""
    spaced = sum(s.text.count(" ") for s in passage[:20]) > len(passage[:20])
    lengths = np.cumsum([len(s.text) / (5.8 if spaced else 1.6) for s in passage])
    return passage[: lengths.searchsorted(words) + 1]


def _whole(works: Sequence[Work]) -> Passage:
    """Return these works as one passage."""
    return list(chain.from_iterable(chain.from_iterable(works)))


def book(draw: Draw, writers: int, works: int = 1) -> Parts:
    """Return the chapters of one book, or of several in turn or mixed."""
    names = draw.writers(works > 1)[: writers if writers == 1 else draw.rng.choice([2, 2, 2, 3, 4])]
    books = [(name, work) for name in names for work in draw.shuffled(draw.works[name])[:works]]
    count, shares = len(books), draw.rng.dirichlet([1.5] * len(books))
    others = draw.rng.choice(count, max(1, int(draw.size(3, 13)) - count), p=shares)
    order = np.sort(np.append(np.arange(count), others))
    order = draw.rng.permutation(order) if draw.rng.random() < 0.4 else order
    return [(books[n][0], books[n][1][at]) for at, n in enumerate(order) if at < len(books[n][1])]


def long_parts(draw: Draw, writers: int) -> Parts:
    """Return two to four long sections, each of which is several chapters or pieces."""
    count, names = draw.rng.choice([2, 2, 3, 4]), draw.writers(prolific=2 * (not draw.literary))
    texts = {
        name: _whole([draw.work(name)] if draw.literary else draw.works[name])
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
        name: opening(_whole([draw.work(name)] if draw.literary else draw.works[name]), words)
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
    host = opening(_whole(others[:1] if draw.literary else others), draw.size(2000, 10_000))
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
    text = draw.shuffled(opening(_whole([draw.work(name)]), draw.size(500, 15_000)))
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
    texts = [(name, _whole([work])) for name in names for work in draw.works[name]]
    found = [(name, opening(text, words * draw.size(0.7, 1.4))) for name, text in texts]
    return draw.shuffled(found) if len(found) > 2 else []


def crowd(draw: Draw) -> Parts:
    """Return many short documents by each of many writers."""
    count, words = int(draw.size(8, 35)), draw.size(250, 700)
    names = draw.writers(prolific=count)[:count]
    return draw.shuffled(
        [p for name in names for p in draw.pieces(name, int(draw.size(5, 16)), words)]
    )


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
    "crowd": Family(crowd, True, 0.2, None),
    "one document each": Family(partial(collection, writers=2, each=1), True, 0.45, None),
}


def simulated(kind: str, count: int, rng: np.random.Generator) -> Iterator[Case]:
    """Yield cases of one family, each from one source."""
    while count:
        literary = rng.random() < FAMILIES[kind.removeprefix("named ")].literary
        source = _source(literary, rng)
        if case := _case(kind, Draw(sources()[source], literary, rng), source.name):
            yield case
            count -= 1


def unusual(
    kind: str, kinds: Sequence[str], count: int, rng: np.random.Generator
) -> Iterator[Case]:
    """Yield cases of all the `kinds` that are unlike the others, so that the fit holds beyond them.

    `kind` is "made-up writers", who differ more plainly than people do, "mixed sources", or "own
    background", which has only a few writers. Half of the made-up cases have one too.
    """
    while count:
        source = _source(rng.random() < 0.5, rng)
        alike = [s for s in sources() if s.language == source.language]
        works, others = sources()[source], sources().get(source._replace(half=1 - source.half), {})
        if kind == "made-up writers":
            works = _made_up_writers(rng)
            others = (
                {name: works.pop(name) for name in list(works)[:8]} if rng.random() < 0.5 else {}
            )
        elif kind == "mixed sources":
            works = {n: w for s in alike if s.half == source.half for n, w in sources()[s].items()}
            others = {}
        draw = Draw(works, source.kind == "literary", rng)
        if case := _case(rng.choice(kinds), draw, source.name):
            background = {
                name: tuple(tuple(s.text for s in _whole([work])[:400]) for work in others[name])
                for name in draw.shuffled(sorted(others))[: int(draw.size(4, 20))]
            }
            yield replace(case, kind=kind, problem=replace(case.problem, background=background))
            count -= 1


def on_one_subject(kind: str, count: int, rng: np.random.Generator) -> Iterator[Case]:
    """Yield cases in which most content words are replaced, in order, by those of one other work.

    Real collaborators share a subject, and without these the fit would expect theirs to differ.
    """
    for case in simulated(kind, count, rng):
        source = next(s for s in sources() if s.name == case.source)
        draw = Draw(sources()[source], source.kind == "literary", rng)
        given = _WORD.findall(" ".join(s.text for s in _whole([draw.work(draw.writers()[0])])))
        writers = Counter(
            word
            for works in list(draw.works.values())[:30]
            for word in set(_WORD.findall(" ".join(s.text for s in works[0][0][:60])))
        )
        common = {word for word, _ in writers.most_common(int(draw.size(200, 1500)))}
        stream, share = cycle([word for word in given if word not in common]), rng.uniform(0.5, 1)

        def swapped(word: re.Match[str]) -> str:
            keep = word[0] in common or rng.random() > share  # noqa: B023
            return word[0] if keep else next(stream, word[0])  # noqa: B023

        if source.language != "ja":  # Its words are not spaced.
            sentences = tuple(_WORD.sub(swapped, each) for each in case.problem.sentences)
            yield replace(
                case, kind=ONE_SUBJECT + kind, problem=replace(case.problem, sentences=sentences)
            )


def _made_up_writers(rng: np.random.Generator) -> dict[str, list[Work]]:
    """Return writers who each draw the same few words at random, at rates of their own."""
    words = np.array(["".join(each) for each in product("bdklmn", "aeiou", "fgprstvz")])
    words = words[: int(log_uniform(rng, 30, len(words)))]
    usual, spread = -rng.uniform(0, 1) * np.log(1 + np.arange(len(words))), log_uniform(rng, 0.4, 3)
    found, length = {}, rng.integers(6, 16)
    for name in range(int(log_uniform(rng, 14, 50))):
        rates = softmax(usual + rng.normal(0, spread, len(words)))
        rows = words[rng.choice(len(words), (720, length), p=rates)].tolist()
        text = [
            Sentence(" ".join(row).capitalize() + ".", not at % 4) for at, row in enumerate(rows)
        ]
        sections = [text[at : at + 80] for at in range(0, len(text), 80)]
        found[f"writer {name}"] = [sections[at : at + 3] for at in range(0, len(sections), 3)]
    return found


def _source(literary: bool, rng: np.random.Generator) -> Source:
    """Draw a source of one kind of prose. One with more writers is likelier."""
    prose = "literary" if literary else "modern"
    usable = {s: w for s, w in sources().items() if s.kind == prose and len(w) >= _LEAST_WRITERS}
    weights = np.array([len(writers) ** 0.8 for writers in usable.values()])
    return list(usable)[rng.choice(len(usable), p=weights / weights.sum())]


def _case(kind: str, draw: Draw, source: str) -> Case | None:
    """Return a case of a family, with samples if it is "named", or None if the draw fails."""
    family, spare = FAMILIES[kind.removeprefix("named ")], {}
    if kind.startswith("named "):
        mixed = {name: draw.shuffled(works) for name, works in draw.works.items()}
        spare = {name: works[0] for name, works in mixed.items()}
        draw = replace(draw, works={n: works[1:] for n, works in mixed.items() if works[1:]})
    found = [part for part in family.build(draw) if part[1]] if len(draw.works) > 2 else []
    problem, writers = _problem(found, family, draw.rng), [n for n, text in found for _ in text]
    if len(writers) <= 5 or (len(set(writers)) > 1) != family.several:
        return None
    samples = _samples(draw, spare, set(writers))
    return Case.of(kind, replace(problem, samples=samples), writers, source)


def _problem(found: Parts, family: Family, rng: np.random.Generator) -> sb.Problem:
    """Return the parts as documents, as sections, or as flat text with or without paragraphs."""
    sentences = tuple(sentence.text for _, text in found for sentence in text)
    sections = tuple(number for number, (_, text) in enumerate(found) for _ in text)
    opens = [s.opens or not at for _, text in found for at, s in enumerate(text)]
    paragraphs = tuple((np.cumsum(opens, dtype=int) - 1).tolist())
    if family.flat is None:
        return sb.Problem(sentences, documents=sections)
    if rng.random() >= family.flat:
        return sb.Problem(sentences, sections=sections, paragraphs=paragraphs)
    shown = family.build is not merge and rng.random() < 0.6
    return sb.Problem(sentences, paragraphs=paragraphs if shown else None)


def _samples(draw: Draw, spare: Mapping[str, Work], writers: set[str]) -> sb.model.Writings:
    """Return samples from the `spare` works of most of the writers, and of a few outsiders."""
    present = [name for name in sorted(writers & spare.keys()) if draw.rng.random() < 0.75]
    count = max(not present, draw.rng.choice([0, 1, 1, 1, 2, 2, 4]))
    outsiders, words = draw.shuffled(sorted(spare.keys() - writers))[:count], draw.size(700, 6000)
    return {
        name: (tuple(s.text for s in opening(_whole([draw.shuffled(spare[name])]), words)),)
        for name in present + outsiders
    }
