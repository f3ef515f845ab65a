"""The problems that style-hmm's weights are fitted on. docs/style-hmm.md lists their corpora."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from common import ELTEC, REGISTRY, SAME_GENRE, parts

import sudmad_bench as sb
from sudmad_bench.experiment.recipes import Recipe, pack_order
from sudmad_bench.labels import majority_labels
from sudmad_bench.model import Labels
from sudmad_bench.plugin.contract import apply_metric

FIRST_SEED = 1000  # The project's tables use seeds from 0.
UNSEEN = -FIRST_SEED  # Added to a seed, for merges that the fit has not met.
NOVELS = ["novels_en", "novels_de", "novels_ja", "historians_la"]
COLUMNS = ["opensource_com", "us_presidents"]
# Corpora that share authors are left out together.
SHARED_AUTHORS = {"bible-oshb": "bible", "bible-en": "bible", "single-topic": "becker-posner"}
SHARED_AUTHORS |= {"collab_gallic_war": "historians_la", "eltec_deu": "novels_de"}

# The weight of each kind of problem in the fit, whatever its number.
WEIGHTS = {
    "collaborations": 6, "single books": 6, "flat collaborations": 2, "flat single books": 1,
    "handovers within a section": 1, "single works": 2, "single columnists": 2, "guest works": 1.5,
    "handovers": 1, "same genre": 2, "quick": 2, "columnists": 3, "novelists": 3, "eltec": 1,
    "short runs": 3, "articles": 3.5, "guest passages": 4, "few sentences": 0.3,
    "whole corpora": 4, "drawn collections": 4, "few authors": 4, "sections": 4, "pan": 1,
    "crowds": 4, "shuffled": 1.5,
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Case:
    """A problem and its true authors. The book or corpus `source` is left out when it is scored."""

    kind: str
    source: str
    problem: sb.Problem
    authors: Labels

    @property
    def count(self) -> int:
        """The true number of authors."""
        return int(self.authors.max()) + 1


def case(kind: str, source: str, corpus: sb.Corpus, merge: str, seed: int = 0) -> Case:
    """Make a case by merging a corpus."""
    rng = np.random.default_rng(FIRST_SEED + seed)
    layout = REGISTRY.create_one("merge", merge).merge(corpus, rng)
    authors = np.unique(corpus.author_of_sentence[layout.order], return_inverse=True)[1]
    spans, count = pack_order(layout.order), int(authors.max()) + 1
    recipe = Recipe(source, 0, (), spans, layout.unit, count, True, layout.structured)
    return Case(kind, SHARED_AUTHORS.get(source, source), recipe.problem(corpus), authors)


def merges(
    kind: str, name: str, merge: str, count: int, number: int, first: int = 0
) -> Iterator[Case]:
    """Yield `number` cases, each of `count` authors drawn at random from one corpus."""
    (corpus,) = parts(name)
    for seed in range(first, first + number):
        chosen = np.random.default_rng([FIRST_SEED, count, abs(seed)]).permutation(corpus.authors)
        yield case(kind, name, corpus.only(chosen[:count]), merge, seed)


def score(metric: str, case: Case, answer: sb.Decomposition) -> float:
    """Return a metric's value for an answer to a case."""
    documents, labels = case.problem.documents, case.authors
    if documents is not None:
        labels = majority_labels(labels, np.array(documents))
    return apply_metric(
        REGISTRY.create_one("metric", metric), sb.Truth(labels, case.count), answer
    ).value


def percent(values: Iterable[float]) -> str:
    """Return the mean as a percentage."""
    return f"{100 * np.mean(list(values)):.1f}"


def opening(document: sb.Document, length: int) -> sb.Document:
    """Return a document's first `length` sentences."""
    layers = {name: values[:length] for name, values in document.annotations.items()}
    return replace(document, sentences=document.sentences[:length], annotations=layers)


def books() -> Iterator[Case]:
    """Yield each real book with its sections, as flat text, and with a hidden handover."""
    for book in parts("books"):
        kind = "collaborations" if len(book.authors) > 1 else "single books"
        yield (whole := case(kind, book.part, book, "natural"))
        yield case(f"flat {kind}", book.part, book, "natural[sections=false]")
        # The books' ranges begin a section at every handover, which a reader's copy may not.
        changed, sections = np.diff(whole.authors) != 0, np.array(whole.problem.sections or [0])
        if changed.sum() == 1 and sections[-1] > 1 and np.diff(sections)[changed].all():
            joined = sections - (whole.authors != whole.authors[0])
            hidden = replace(whole.problem, sections=tuple(joined.tolist()))
            yield replace(whole, kind="handovers within a section", problem=hidden)


def single_authors() -> Iterator[Case]:
    """Yield texts by one author."""
    for names, step in ((NOVELS, 3), ([*ELTEC, "gerdracor"], 9), (["background_en"], 3)):
        for name in names:
            for work in parts(name)[0].documents[::step]:
                yield case("single works", name, sb.Corpus((opening(work, 5000),)), "natural")
    for names, step, lengths in (
        (["nyt", "becker-posner"], 1, (2, 6, 25, 80)),
        (COLUMNS, 4, (3, 20)),
        (["bible", "bible-en"], 1, (100,)),
    ):
        for name in names:
            for author in parts(name)[0].authors[::step]:
                own = parts(name)[0].only([author]).documents
                for length in lengths:
                    yield case("single columnists", name, sb.Corpus(own[:length]), "natural")


def shuffled() -> Iterator[Case]:
    """Yield texts with nothing to find, in which the search still finds something."""
    rng = np.random.default_rng(FIRST_SEED)
    for single in list(single_authors())[::5]:
        sentences = single.problem.sentences
        mixed = tuple(sentences[n] for n in rng.permutation(len(sentences)))
        yield replace(single, kind="shuffled", problem=sb.Problem(mixed))


def guest_works() -> Iterator[Case]:
    """Yield part of one writer's work, after or between two works by another."""
    for name in ELTEC + NOVELS:
        (corpus,) = parts(name)
        for seed in range(3):
            rng = np.random.default_rng([FIRST_SEED, seed])
            host, guest = rng.choice(corpus.authors, 2, replace=False)
            works = [opening(work, 1500) for work in corpus.only([host]).documents[:2]]
            length = int(rng.uniform(0.2, 1) * len(works[0].sentences))
            works.insert(rng.integers(1, 3), opening(corpus.only([guest]).documents[0], length))
            yield case("guest works", name, sb.Corpus(tuple(works)), "natural[sections=false]")


def merged_texts() -> Iterator[Case]:
    """Yield merges, handovers and threads, to be labelled by sentence."""
    for name in ("bible", "bible-oshb"):
        for seed, pair in enumerate(SAME_GENRE * 4):
            yield case("same genre", name, parts(name)[0].only(pair), "alternating", seed)
    yield from merges("quick", "bible-en", "alternating", 2, 30)
    for count, number in ((2, 7), (3, 4), (4, 4)):
        yield from merges("columnists", "nyt", "alternating", count, number)
    yield from merges("columnists", "becker-posner", "alternating", 2, 2)
    for name in NOVELS:
        for count, number in ((2, 5), (4, 2)):
            yield from merges("novelists", name, "uniform", count, number)
    for name in ELTEC:
        for count in (2, 3):
            yield from merges("eltec", name, "alternating", count, 2)
    for run in (25, 50, 100, 200):
        yield from merges("short runs", "nyt", f"exponential[mean_run={run}]", 4, 15)
    for name in ("nyt", "becker-posner", *COLUMNS):
        for count, articles in ((2, 1), (2, 2), (2, 5), (3, 2), (3, 5)):
            merge = f"articles[alternating=true,articles={articles}]"
            yield from merges("articles", name, merge, min(count, len(parts(name)[0].authors)), 5)
    yield from merges("guest passages", "nyt", "insertion", 2, 42)
    yield from merges("guest passages", "becker-posner", "insertion", 2, 18)
    for name in COLUMNS:
        yield from merges("guest passages", name, "insertion[host=150,guest=20]", 2, 15)
    for name in ("sanditon", "collab_red_chamber", "collab_gallic_war"):
        yield case("handovers", name, parts(name)[0], "natural")
    for thread in parts("single-topic"):
        yield case("articles", "single-topic", thread, "natural")
    for thread in parts("pan22_style_change")[::10]:
        yield case("few sentences", "pan22_style_change", thread, "natural")


def collections() -> Iterator[Case]:
    """Yield sets of documents, to be clustered."""
    many = [*ELTEC, *COLUMNS, "gerdracor", *NOVELS[:3]]
    for name in many:
        yield case("whole corpora", name, parts(name)[0], "documents")
    for name, count, number in (
        ("bible", 2, 10), ("nyt", 2, 3), ("nyt", 4, 1), ("becker-posner", 2, 1),
        ("sanditon", 2, 1), ("speeches", 2, 1),
    ):  # fmt: skip
        yield from merges("few authors", name, "documents", count, number)
    papers = parts("federalist")[0].only(["hamilton", "madison"])
    yield case("few authors", "federalist", papers, "documents")
    for problem in parts("pan17_clustering")[::3]:
        yield case("pan", "pan17_clustering", problem, "documents")

    corpora = {name: parts(name)[0] for name in (*many, "nyt", "becker-posner", "bible")}
    for number, (name, corpus) in enumerate((corpora | {"federalist": papers}).items()):
        rng = np.random.default_rng([FIRST_SEED, number])
        for count in (1, 1, 1, 1, 2, 2, 2, 3, 4, 5, 8, 12, 16):
            if count > len(corpus.authors):
                break
            usual, drawn = rng.choice([4, 8, 20, 60]), []
            for author in rng.permutation(corpus.authors)[:count]:
                own = corpus.only([author]).documents
                length = max(2, int(usual * rng.uniform(0.4, 1.5)))
                drawn += [own[n] for n in rng.permutation(len(own))[:length]]
            if len(drawn) > 2:
                yield case("drawn collections", name, sb.Corpus(tuple(drawn)), "documents")

    for book in parts("books"):
        whole = case("sections", book.part, book, "natural")
        if (sections := whole.problem.sections) and sections[-1] >= 8:
            yield replace(whole, problem=replace(whole.problem, documents=sections, sections=None))


def crowds() -> Iterator[Case]:
    """Yield sets of ten or so short pieces by each of many authors."""
    for name in (*ELTEC, "gerdracor", "novels_de", "novels_ja", "background_en"):
        (corpus,), rng, pieces = parts(name), np.random.default_rng(FIRST_SEED), []
        for author in corpus.authors:
            own = corpus.only([author]).sentences
            for start in 40 * rng.permutation(len(own) // 40)[: rng.integers(6, 16)]:
                pieces.append(sb.Document(author, str(start), own[start : start + 40]))
        yield case("crowds", name, sb.Corpus(tuple(pieces)), "documents")
    for name in COLUMNS:
        for count in (8, 12, 18):
            yield from merges("crowds", name, "documents", count, 1)


def all_cases() -> Iterator[Case]:
    """Yield every case that the weights are fitted on."""
    for family in (books, single_authors, shuffled, guest_works, merged_texts, collections, crowds):
        yield from family()
