"""Suspected passages from the development writers, to fit the test of a passage on.

Each is drawn in the same way whether its writer also wrote the rest or not.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from common import parts
from style_hmm_families import Draw, rough_word_counts
from style_hmm_problems import log_uniform
from style_hmm_writers import MODERN, quarter_of, sources

import sudmad_bench as sb
from sudmad_bench.manuscript.ignoring import without_dialogue
from sudmad_decomposers.style_hmm.suspect.ranking import ONE_WORK, OTHER_WORK, PIECES, stretches_of

Sentences = Sequence[str]


@dataclass(frozen=True, eq=False)
class Suspicion:
    """A passage in one or more `stretches`, and the rest of its text, which is mostly by `writer`.

    `prose` is its language and kind, and `quarter` the writers whom its background must lack.
    """

    family: str
    guest: bool
    passage: Sentences
    rest: Sentences
    stretches: int
    writer: str
    prose: tuple[str, str]
    quarter: int


def _run(sentences: Sentences, words: float, rng: np.random.Generator) -> slice:
    """Return a run of about this many words: the first, the last or any."""
    ends = rough_word_counts(sentences).cumsum()
    skipped = max(0, ends[-1] - words) * np.clip(rng.uniform(-0.3, 1.15), 0, 1)
    return slice(ends.searchsorted(skipped), ends.searchsorted(skipped + words) + 1)


def _sizes(rng: np.random.Generator, scale: float = 1) -> tuple[float, float, int]:
    """Draw the words of a passage and of the rest, and the passage's number of stretches."""
    words = log_uniform(rng, 130, 15_000) if rng.random() < 0.6 else log_uniform(rng, 300, 2000)
    rest = log_uniform(rng, 400, 18_000) if rng.random() < 0.4 else log_uniform(rng, 2000, 18_000)
    stretches = 1 if rng.random() < 0.55 else 1 + int(min(words / 300, rng.integers(1, 7)))
    return scale * words, scale * rest, stretches


def _within(sections: Sequence[Sentences], rng: np.random.Generator, scale: float = 1) -> tuple:
    """Return a passage of one work, the rest, and the number of stretches.

    Most passages are those that a reader would notice: the opening, the end, or the parts with the
    most or the least dialogue.
    """
    words, rest, stretches = _sizes(rng, scale)
    text = list(chain(*sections))
    run = _run(text, words + rest, rng)
    text, starts = text[run], np.cumsum(list(map(len, sections))) - run.start
    step = max(2, round(len(text) * words / (words + rest) / stretches))
    edges = [0]
    while edges[-1] + 1.5 * step < len(text):  # At a section's start, if one is near.
        nearest = starts[abs(starts - edges[-1] - step).argmin()]
        is_near = abs(nearest - edges[-1] - step) < step / 2
        edges.append(nearest if is_near else edges[-1] + step)
    pieces = [text[a:b] for a, b in zip(edges, [*edges[1:], len(text)], strict=True)]
    order = rng.permutation(len(pieces))
    if (luck := rng.random()) < 0.25:
        order = np.arange(len(pieces))[:: rng.choice([1, -1])]
    elif luck < 0.7:
        order = order[: 12 * stretches]
        told = [
            sum(map(len, without_dialogue(pieces[n], None))) / sum(map(len, pieces[n]), 1)
            for n in order
        ]
        order = order[np.argsort(told)][:: rng.choice([1, -1])]
    chosen = np.isin(np.arange(len(pieces)), order[:stretches])
    sides = ([s for n in np.flatnonzero(side) for s in pieces[n]] for side in (chosen, ~chosen))
    return *sides, stretches_of(chosen)


def _from_works(works: Sequence[Sentences], words: float, rng: np.random.Generator) -> list[str]:
    """Return about this many words, from all these works."""
    shares = rng.dirichlet([4] * len(works))
    return [s for w, part in zip(works, shares, strict=True) for s in w[_run(w, words * part, rng)]]


def _between(draw: Draw, family: str, guest: bool) -> tuple:
    """Return a passage, a rest from other works, the number of stretches, and the rest's writer.

    In `PIECES` the rest is from several works, and with a guest it may be by several writers.
    """
    rng, (words, rest, stretches) = draw.rng, _sizes(draw.rng)
    names = draw.shuffled(sorted(draw.works))
    host = next((name for name in names if draw.works[name][1:]), names[0])
    names = [name for name in names if name != host]

    def works(name: str) -> list[Sentences]:
        texts = [[s.text for s in chain(*work)] for work in draw.works[name]]
        if family == PIECES and draw.literary and len(texts) < 3:  # Few have three books here.
            texts = [half for t in texts for half in (t[: len(t) // 2], t[len(t) // 2 :])]
        return draw.shuffled(texts)

    own = works(host)
    taken = 1 if family == OTHER_WORK or draw.literary else min(stretches, len(own) - 1) or 1
    passage, others = works(names[0])[:taken] if guest else own[:taken], own[taken:]
    others = others[: 1 if family == OTHER_WORK else rng.integers(2, 8)]
    if family == PIECES and guest and rng.random() < 0.65:
        others = others[: rng.integers(1, 3)]
        for name in names[1 : 1 + int(log_uniform(rng, 1, 14))]:
            others += works(name)[: rng.choice([1, 1, 2])]
    elif family == PIECES and not others[1:]:
        others = []
    if not others:
        return [], [], 0, host
    return _from_works(passage, words, rng), _from_works(others, rest, rng), stretches, host


def simulated(
    family: str, guest: bool, count: int, rng: np.random.Generator
) -> Iterator[Suspicion]:
    """Yield suspicions of one family, each from the writers of one source and quarter."""
    pools: dict[tuple, dict] = defaultdict(dict)
    for source, writers in sources().items():
        for name, works in writers.items():
            pools[source.language, source.kind, source.name, quarter_of(name)][name] = works
    usable = [key for key, writers in pools.items() if len(writers) > guest]
    least = 1 if family == ONE_WORK else 2
    weights = np.array([sum(len(w) >= least for w in pools[key].values()) for key in usable]) ** 0.8
    while count:
        key = usable[rng.choice(len(usable), p=weights / weights.sum())]
        draw = Draw(pools[key], key[1] == "literary", rng)
        if family == ONE_WORK:
            writer = draw.writers()[0]
            sections = [[s.text for s in own] for own in draw.work(writer)]
            found = *_within(sections, rng), writer
        else:
            found = _between(draw, family, guest)
        if found[0] and found[1]:
            yield Suspicion(family, guest, *found, key[:2], key[3])
            count -= 1


def real(rng: np.random.Generator) -> Iterator[Suspicion]:
    """Yield passages of the real books, volumes and debates of `standard-development`."""
    for text in parts("standard-development"):
        family = text.part.split("/")[1]
        if family in ("book", "collaboration", "volume", "debate"):
            for _ in range(24 if text.genre == "book" else 8 if text.authors[1:] else 3):
                yield from _real(text, family, rng)


def _real(text: sb.Corpus, family: str, rng: np.random.Generator) -> Iterator[Suspicion]:
    """Yield part of one writer's share of a text or, if it has one writer, part of the whole."""
    writer = text.authors[rng.integers(len(text.authors))]
    scale = 8 if text.genre == "book" and rng.random() < 0.4 else 1  # Up to the whole book.
    if guest := len(text.authors) > 1:
        theirs = text.author_of_sentence == text.authors.index(writer)
        words, rest, _ = _sizes(rng, scale) if text.genre == "book" else (30_000, 30_000, 0)
        sides = [np.flatnonzero(side) for side in (theirs, ~theirs)]
        sides = [
            side[_run([text.sentences[n] for n in side], size, rng)]
            for side, size in zip(sides, (words, rest), strict=True)
        ]
        stretches = 1 + np.count_nonzero(np.diff(sides[0]) > 1)
        found = *([text.sentences[n] for n in side] for side in sides), stretches
    else:
        opens = chain.from_iterable(
            each.annotations.get("section_start", [""] * len(each.sentences))
            for each in text.documents
        )
        sections = np.split(np.array(text.sentences, object), np.flatnonzero([*map(bool, opens)]))
        family = ONE_WORK
        found = _within(sections, rng, scale)
    kind, unit = "modern" if text.genre in MODERN else "literary", text.part
    if found[0] and found[1]:
        unit = unit if guest or text.genre == "book" else writer
        yield Suspicion(family, guest, *found, unit, (text.language, kind), quarter_of(writer))
