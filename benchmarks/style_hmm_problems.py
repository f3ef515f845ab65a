"""The real problems that style-hmm is fitted on: books, the papers' texts and the benchmark's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from common import REGISTRY, SAME_GENRE, parts

import sudmad_bench as sb
from sudmad_bench.experiment.recipes import Recipe, pack_order
from sudmad_bench.labels import majority_labels
from sudmad_bench.model import Labels
from sudmad_bench.plugin.contract import in_scored_units


@dataclass(frozen=True, eq=False)
class Case:
    """A problem with its count withheld, and each sentence's author as a position in `names`.

    If its writers were drawn from some `quarters` of the development writers, it says which.
    """

    kind: str
    problem: sb.Problem
    authors: Labels
    names: Sequence[str]
    source: str
    quarters: tuple[int, ...] = ()

    @classmethod
    def of(cls, kind: str, problem: sb.Problem, writers: Iterable[str], source: str) -> "Case":
        """Make a case from each sentence's writer."""
        names, authors = np.unique(list(writers), return_inverse=True)
        return cls(kind, replace(problem, n_authors=None), authors, names.tolist(), source)

    def only(self, kind: str, kept: Sequence[int] | Labels) -> "Case":
        """Return a case of some of the sentences."""
        problem = self.problem
        fields = {name: getattr(problem, name) for name in ("sentences", "sections", "paragraphs")}
        cut = {name: values and tuple(values[at] for at in kept) for name, values in fields.items()}
        writers = np.array(self.names)[self.authors[kept]]
        return Case.of(kind, replace(problem, **cut), writers, self.source)


def log_uniform(rng: np.random.Generator, least: float, most: float) -> float:
    """Return a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def score(case: Case, answer: sb.Decomposition) -> float:
    """Return an answer's matching accuracy or, for documents, its BCubed F."""
    documents, authors = case.problem.documents, case.authors
    metric = REGISTRY.create_one("metric", "bcubed-f" if documents else "matching-accuracy")
    truth = sb.Truth(majority_labels(authors, documents) if documents else authors, len(case.names))
    return metric.score(truth, in_scored_units(answer, case.problem).labels)


def percent(values: Iterable[float]) -> str:
    """Return the mean as a percentage, or nothing if there are no values."""
    return f"{100 * np.mean(found):.1f}" if (found := list(values)) else ""


def merged(kind: str, source: str, corpus: sb.Corpus, merge: str, rng: np.random.Generator) -> Case:
    """Make a case by merging a corpus, with the samples that it has."""
    layout = REGISTRY.create_one("merge", merge).merge(corpus, rng)
    recipe = Recipe(
        source, 0, (), pack_order(layout.order), layout.unit, None, False, layout.structured
    )
    samples = {
        name: tuple(work.sentences for work in corpus.samples if work.author == name)
        for name in dict.fromkeys(work.author for work in corpus.samples)
    }
    writers = np.array(corpus.authors)[corpus.author_of_sentence[layout.order]]
    return Case.of(kind, replace(recipe.problem(corpus), samples=samples), writers, source)


def benchmark(rng: np.random.Generator) -> Iterator[Case]:
    """Yield the problems of `standard-development`, apart from the 47 books."""
    for part in parts("standard-development"):
        if part.genre != "book":
            yield merged(part.part.rpartition("/")[0], part.part, part, "natural", rng)


def books(rng: np.random.Generator) -> Iterator[Case]:
    """Yield each real book whole, flat, as documents, in excerpts, and with samples."""
    for book in parts("books"):
        kind = "collaboration" if len(book.authors) > 1 else "single book"
        yield (whole := merged(kind, book.part, book, "natural", rng))
        problem, size = whole.problem, len(book.sentences)
        yield replace(whole, kind=f"flat {kind}", problem=sb.Problem(problem.sentences))
        if problem.sections and problem.sections[-1] >= 8:
            chapters = sb.Problem(problem.sentences, documents=problem.sections)
            yield replace(whole, kind=f"chapters of a {kind}", problem=chapters)
        excerpts = []
        for _ in range(60):
            length = int(min(0.7 * size, log_uniform(rng, 300, 3000)))
            kept = rng.integers(size - length) + np.arange(length)
            if len(book.authors) == 1 or np.bincount(whole.authors[kept]).max() < 0.88 * length:
                excerpts.append(whole.only(f"excerpt of a {kind}", kept))
        yield from excerpts[:5]
        for flat in excerpts[5:7]:
            yield replace(flat, problem=replace(flat.problem, sections=None))
        for case in excerpts[7:12]:
            yield from _with_samples(f"named {kind}", case, rng)


def _with_samples(kind: str, case: Case, rng: np.random.Generator) -> Iterator[Case]:
    """Yield the case, if it can spare them, with samples of most authors and of an outsider."""
    samples, kept = {}, np.ones(len(case.authors), dtype=bool)
    for author, name in enumerate(case.names):
        own = np.flatnonzero(case.authors == author)
        taken = (
            own[: min(120, len(own) // 2)]
            if rng.random() < 0.5
            else own[::-1][: min(120, len(own) // 2)][::-1]
        )
        if len(taken) > 20 and rng.random() < 0.75:
            samples[name], kept[taken] = (tuple(case.problem.sentences[n] for n in taken),), False
    other = parts("books")[rng.integers(len(parts("books")))]
    if other.part != case.source and (outsider := other.authors[0]) not in case.names:
        samples[outsider] = (other.only([outsider]).sentences[:120],)
    rest = case.only(kind, np.flatnonzero(kept))
    if samples:
        yield replace(rest, problem=replace(rest.problem, samples=samples))


def papers(rng: np.random.Generator) -> Iterator[Case]:
    """Yield merges and collections of the papers' biblical books, columns and posts."""
    for name in ("bible", "bible-oshb"):
        for pair in SAME_GENRE * 6:
            yield merged("same genre", name, parts(name)[0].only(pair), "alternating", rng)
    draws = [
        ("bible", "bible-en", "alternating", 2, 24),
        ("bible", "bible-en-26", "alternating", 2, 40),
        ("bible", "bible", "alternating", 2, 10),
        ("long merge", "nyt", "alternating", 2, 3),
        ("long merge", "nyt", "alternating", 3, 2),
        ("long merge", "nyt", "alternating", 4, 2),
        ("long merge", "becker-posner", "alternating", 2, 2),
        ("insertion", "nyt", "insertion", 2, 40),
        ("insertion", "becker-posner", "insertion", 2, 15),
        ("whole corpus", "bible", "documents", 2, 16),
        ("whole corpus", "bible-en", "documents", 2, 6),
        ("whole corpus", "nyt", "documents", 2, 2),
        ("whole corpus", "speeches", "documents", 2, 1),
        *(("short runs", "nyt", f"exponential[mean_run={n}]", 4, 20) for n in (25, 50, 100, 200)),
    ]
    for articles in (1, 2, 5, 15):
        merge = f"articles[alternating=true,articles={articles}]"
        draws += [("articles", "becker-posner", merge, 2, 6)]
        draws += [("articles", "nyt", merge, count, 6) for count in (2, 3, 4)]
    for kind, name, merge, count, repeats in draws:
        for _ in range(repeats):
            chosen = parts(name)[0].only(rng.permutation(parts(name)[0].authors)[:count])
            yield merged(kind, name, chosen, merge, rng)
    for thread in parts("single-topic"):
        yield merged("articles", "becker-posner", thread, "natural", rng)
    for name in ("nyt", "becker-posner") * 70:
        yield _columns(name, rng)


def _columns(name: str, rng: np.random.Generator) -> Case:
    """Return some columns by one to four columnists, as documents or as sections."""
    (corpus,), each, drawn = parts(name), int(log_uniform(rng, 3, 70)), []
    for author in rng.permutation(corpus.authors)[: rng.choice([1, 1, 2, 3, 4])]:
        own = corpus.only([author]).documents
        drawn += [own[at] for at in rng.permutation(len(own))[:each]]
    kind = "columns" if len(drawn) > each else "own columns"
    case = merged(kind, name, sb.Corpus(tuple(drawn)), "documents", rng)
    as_sections = sb.Problem(case.problem.sentences, sections=case.problem.documents)
    return replace(case, problem=as_sections) if rng.random() < 0.4 else case


def columnists(rng: np.random.Generator) -> Iterator[Case]:
    """Yield columns with long samples from colleagues, who all share a genre and a period."""
    for name in ("nyt", "nyt", "becker-posner") * 50:
        (corpus,), each, drawn, samples = parts(name), int(log_uniform(rng, 2, 25)), [], {}
        present, most = rng.choice([1, 1, 2, 2, 3]), log_uniform(rng, 5, 60)
        for place, author in enumerate(rng.permutation(corpus.authors).tolist()):
            own = corpus.only([author]).documents
            own = [own[at] for at in rng.permutation(len(own))]
            drawn += own[:each] if place < present else []
            if rng.random() < (0.8 if place < present else 0.6):
                given = own[each:][: int(most * rng.uniform(0.3, 1))]
                samples[author] = tuple(column.sentences for column in given)
        case = merged("named columns", name, sb.Corpus(tuple(drawn)), "documents", rng)
        yield replace(case, problem=replace(case.problem, samples=samples))
