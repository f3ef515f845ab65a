"""Problems drawn from the works of the development writers, to fit style-hmm on.

The writers of a problem come from one source and genre, and from a quarter or a half of all, so
that the others can be its background. A kind of problem is a family's name, which may follow
"one subject: ", "named " and "whole ", in that order.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, cycle, product

import numpy as np
from scipy.special import softmax
from style_hmm_families import FAMILIES, Draw, Family, Parts, joined, merge, opening
from style_hmm_problems import Case, log_uniform
from style_hmm_writers import Library, Sentence, Source, Work, quarter_of, sources, whole_books

import sudmad_bench as sb

ONE_SUBJECT = "one subject: "
_LEAST_WRITERS = 6
_WORD = re.compile(r"[^\W\d_]{3,}")


def simulated(kind: str, count: int, rng: np.random.Generator) -> Iterator[Case]:
    """Yield cases of one family, each from one source."""
    while count:
        literary = rng.random() < _family(kind).literary
        source = _source(_library(kind), literary, rng)
        works, quarters = _library(kind)[source], (source.half, source.half + 2)
        quarter = int(rng.choice(quarters))
        fewer = {name: own for name, own in works.items() if quarter_of(name) == quarter}
        if len(fewer) >= _LEAST_WRITERS and rng.random() < 0.65:
            works, quarters = fewer, (quarter,)
        if case := _case(kind, Draw(works, literary, rng), source.name):
            yield replace(case, quarters=quarters)
            count -= 1


def unusual(
    kind: str, kinds: Sequence[str], count: int, rng: np.random.Generator
) -> Iterator[Case]:
    """Yield cases of all the `kinds` that are unlike the others, so that the fit holds beyond them.

    `kind` is "made-up writers", who differ more plainly than people do, "mixed sources", or "own
    background", which has only a few writers. Half of the made-up cases have one too.
    """
    while count:
        source = _source(sources(), rng.random() < 0.5, rng)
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
                name: tuple(tuple(s.text for s in joined([work])[:400]) for work in others[name])
                for name in draw.shuffled(sorted(others))[: int(draw.size(4, 20))]
            }
            yield replace(case, kind=kind, problem=replace(case.problem, background=background))
            count -= 1


def on_one_subject(kind: str, count: int, rng: np.random.Generator) -> Iterator[Case]:
    """Yield cases in which most content words are replaced, in order, by those of one other work.

    Real collaborators share a subject, and without these the fit would expect theirs to differ.
    """
    for case in simulated(kind, count, rng):
        source = next(s for s in _library(kind) if s.name == case.source)
        draw = Draw(_library(kind)[source], source.kind == "literary", rng)
        given = _WORD.findall(" ".join(s.text for s in joined([draw.work(draw.writers()[0])])))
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


def _family(kind: str) -> Family:
    """Return the family of a kind of problem."""
    return FAMILIES[kind.removeprefix("named ").removeprefix("whole ")]


def _library(kind: str) -> Library:
    """Return the works that a kind of problem is made of."""
    return whole_books() if "whole " in kind else sources()


def _source(library: Library, literary: bool, rng: np.random.Generator) -> Source:
    """Draw a source of one kind of prose. One with more writers is likelier."""
    prose = "literary" if literary else "modern"
    usable = {s: w for s, w in library.items() if s.kind == prose and len(w) >= _LEAST_WRITERS}
    weights = np.array([len(writers) ** 0.8 for writers in usable.values()])
    return list(usable)[rng.choice(len(usable), p=weights / weights.sum())]


def _case(kind: str, draw: Draw, source: str) -> Case | None:
    """Return a case of a family, with samples if it is "named", or None if the draw fails."""
    family, spare = _family(kind), {}
    if kind.startswith("named "):
        mixed = {name: draw.shuffled(works) for name, works in draw.works.items()}
        # A writer with many works gives up to half of them as the sample.
        given = {name: draw.rng.integers(len(own) // 2 or 1) + 1 for name, own in mixed.items()}
        spare = {name: [*chain(*own[: given[name]])] for name, own in mixed.items()}
        draw = replace(draw, works={n: own[given[n] :] for n, own in mixed.items() if own[1:]})
    found = [part for part in family.build(draw) if part[1]] if len(draw.works) > 1 else []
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
    outsiders = draw.shuffled(sorted(spare.keys() - writers))[:count]
    words = draw.size(700, 20_000 if draw.literary else 6000)
    return {
        name: (tuple(s.text for s in opening(joined([draw.shuffled(spare[name])]), words)),)
        for name in present + outsiders
    }
