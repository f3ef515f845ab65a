"""Measure how style-hmm counts and names authors, and what each of its parts is worth.

    python benchmarks/style_hmm_checks.py [counting] [parts] [federalist] [-d METHOD]

counting    the figures of docs/style-hmm.md, on `standard`, with the count withheld
parts       each switch turned off, on a quarter of `standard-development` and some papers' merges
federalist  the disputed papers, with half of each writer's papers as samples. It needs the folder
            `federalist/{hamilton,madison,jay,disputed}`.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from common import REGISTRY, SAME_GENRE, parse_sections, parser_for, parts, print_table
from style_hmm_problems import Case, merged, percent, score

import sudmad_bench as sb
from sudmad_bench.plugin.contract import apply_decomposer
from sudmad_bench.text.tokens import word_counts


def answer(method: str, problem: sb.Problem) -> sb.Decomposition:
    """Return a method's checked answer."""
    return apply_decomposer(REGISTRY.create_one("decomposer", method), problem, 0)


def cases_of(corpus: str, *prefixes: str) -> list[Case]:
    """Return the problems of a standard corpus whose names begin in any of these ways."""
    chosen, rng = (
        (p for p in parts(corpus) if p.part.startswith(prefixes)),
        np.random.default_rng(0),
    )
    return [merged(part.part, part.part, part, "natural", rng) for part in chosen]


def counting(method: str) -> Iterator[list[str]]:
    """Yield each figure's name, the number of problems behind it, and its value."""
    cases = cases_of("standard", "hands", "guest", "documents", "names")
    found = cache(lambda case: answer(method, case.problem))

    def row(name: str, kinds: str, value: Callable[[Case], float | None]) -> list[str]:
        """Return the mean of a value over the cases of some kinds where it is defined."""
        values = [value(case) for case in cases if case.kind.startswith(tuple(kinds.split()))]
        values = [each for each in values if each is not None]
        return [name, str(len(values)), percent(values)]

    def whole(case: Case) -> bool:
        return found(case).n_authors == 1

    def accuracy(case: Case) -> float:
        return score(case, found(case))

    def named(case: Case, present: bool, rightly: bool) -> float | None:
        """Return the share of the sentences by sampled, or other, writers that are so named."""
        given = np.array([found(case).name_of(label) for label in found(case).labels])
        true = np.array(case.names, dtype=object)[case.authors]
        own = np.isin(true, list(case.problem.samples)) == present
        hits = given == true if rightly else (given != true) & given.astype(bool)
        return hits[own].mean() if own.any() else None

    def pair(case: Case) -> bool:
        return len(case.names) == 2 and case.source.endswith(books)

    books = tuple(p.part for p in parts("standard") if p.genre in ("novel", "nonfiction", "drama"))
    size = cache(lambda case: word_counts(case.problem.sentences).sum())
    yield row("Books by one writer left whole", "hands/book", whole)
    yield row("A writer's separate pieces left whole", "hands/pieces", whole)
    yield row(
        "The same, of 3,000 to 5,000 words",
        "hands/pieces",
        lambda c: whole(c) if 3000 <= size(c) <= 5000 else None,
    )
    yield row("One novelist's two books left whole", "hands/omnibus", whole)
    yield row(
        "Reports by 2 to 4 writers: accuracy",
        "hands/report",
        lambda c: accuracy(c) if len(c.names) <= 4 else None,
    )
    yield row("Continuations: accuracy", "hands/continuation", accuracy)
    yield row("Edited volumes and issues: accuracy", "hands/volume", accuracy)
    yield row("Debates: accuracy", "hands/debate", accuracy)
    yield row(
        "Books by one writer called `several`",
        "hands/book",
        lambda c: found(c).verdict == "several",
    )
    yield row(
        "A writer's pieces called `several`",
        "hands/pieces",
        lambda c: found(c).verdict == "several",
    )
    yield row(
        "Texts by several called `one`",
        "hands",
        lambda c: found(c).verdict == "one" if c.names[1:] else None,
    )
    yield row(
        "Books decided",
        "hands/book hands/continuation hands/omnibus",
        lambda c: found(c).verdict != "undecided",
    )
    yield row(
        "The range holds the count",
        "hands documents",
        lambda c: (r := found(c).n_authors_range) and r[0] <= len(c.names) <= r[1],
    )
    yield row("Guest passages noticed", "guest/other", lambda c: not whole(c))
    yield row("One writer's documents: BCubed F", "documents/one", accuracy)
    yield row("5 writers with 40 documents each: BCubed F", "documents/few", accuracy)
    yield row("20 writers with one each: BCubed F", "documents/each", accuracy)
    yield row("Other collections: BCubed F", "documents/mixed", accuracy)
    yield row("Rightly named", "names/present", lambda c: named(c, True, True))
    yield row(
        "The same, in two-author books",
        "names/present",
        lambda c: named(c, True, True) if pair(c) else None,
    )
    yield row("Given another candidate's name", "names/present", lambda c: named(c, True, False))
    yield row("An absent writer misnamed", "names/absent", lambda c: named(c, False, False))
    yield row("Accuracy with samples", "names", accuracy)
    yield row(
        "The same without them",
        "names",
        lambda c: score(c, answer(method, replace(c.problem, samples={}))),
    )


def _switch_sets() -> dict[str, Sequence[Case]]:
    """Return the problems on which switches are tried. Merges have their count given."""
    rng = np.random.default_rng(0)
    bible, blog = parts("bible")[0], parts("becker-posner")[0]
    merges = {
        "Merges": cases_of("standard-development", "merges")[::4],
        "Same genre": [merged("", "", bible.only(p), "alternating", rng) for p in SAME_GENRE * 3],
        "Quick turns": [merged("", "", blog, "alternating[max_run=20]", rng)],
    }
    given = {
        name: [replace(c, problem=replace(c.problem, n_authors=len(c.names))) for c in cases]
        for name, cases in merges.items()
    }
    hands = [c for c in cases_of("standard-development", "hands") if len(c.authors) < 3000]
    return given | {"Hands": hands[::4]}


def federalist(method: str) -> Iterator[list[str]]:
    """Yield how many of each writer's papers were given to each name, over both halves."""
    (corpus,), found = parts("federalist"), Counter()
    authors = ("hamilton", "madison", "jay", "disputed")
    papers = {a: [d.sentences for d in corpus.documents if d.author == a] for a in authors}
    disputed = papers.pop("disputed")
    for half in (0, 1):
        samples = {name: own[half::2] for name, own in papers.items()}
        judged = {name: own[1 - half :: 2] for name, own in papers.items()} | {"disputed": disputed}
        writers = [name for name, own in judged.items() for _ in own]
        result = sb.cluster(
            [p for own in judged.values() for p in own], None, method, samples=samples
        )
        found.update(zip(writers, map(result.name_of, result.labels), strict=True))
    return ([writer, name or "nobody", str(count)] for (writer, name), count in found.items())


def main() -> None:
    """Print a table for each chosen section."""
    parser = parser_for(__doc__)
    parser.add_argument("-d", "--decomposer", default="style-hmm")
    options = parse_sections(parser, ["counting", "parts", "federalist"])
    if "counting" in options.sections:
        print_table(["Count withheld", "Problems", "Percent"], counting(options.decomposer))
    if "parts" in options.sections:
        usual, sets = REGISTRY.create_one("decomposer", "style-hmm"), _switch_sets()
        methods = {f"`{n}`": f"style-hmm[{n}=false]" for n, on in vars(usual).items() if on is True}
        rows = (
            [
                name,
                *(
                    percent(score(c, answer(method, c.problem)) for c in own)
                    for own in sets.values()
                ),
            ]
            for name, method in ({"Nothing": "style-hmm"} | methods).items()
        )
        print_table(["Without", *sets], rows)
    if "federalist" in options.sections:
        print_table(["Papers by", "Given to", "Number"], federalist(options.decomposer), labels=2)


if __name__ == "__main__":
    main()
