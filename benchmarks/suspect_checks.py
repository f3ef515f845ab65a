"""Measure the false alarms and the power of the test of a suspected passage, at 5%.

    python benchmarks/suspect_checks.py [--corpus standard-development]

It downloads `standard`, on which nothing was fitted, and takes about six minutes on one core.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import parser_for, parts, print_table
from style_hmm_problems import merged

import sudmad_bench as sb
from sudmad_bench.manuscript.ignoring import without_dialogue
from sudmad_bench.manuscript.suspicion import ALL_THREE, examine
from sudmad_bench.model import SuspectTest
from sudmad_bench.text.tokens import random_stretch, word_counts
from sudmad_decomposers.shared.base import Mask
from sudmad_decomposers.style_hmm.suspect.ranking import compare_with_rest

LENGTHS = (250, 500, 1000, 2000, 4000, 8000)


def suspects(text: sb.Corpus, problem: sb.Problem, rng: np.random.Generator) -> Iterator[tuple]:
    """Yield the passages of a problem that a user might suspect, each with a description."""
    kind, size = text.part.rpartition("/")[0], len(text.sentences)
    works = np.array([document.name for document in text.documents])[text.document_of_sentence]
    if kind.startswith("guest"):
        yield "the inserted passage", works != works[0]
    elif text.authors[1:]:
        for author in range(len(text.authors))[len(text.authors) == 2 :]:
            yield "a writer's share", text.author_of_sentence == author
    elif kind == "hands/book":
        sections = np.array(problem.sections or np.arange(size) * 6 // size)
        told = word_counts(without_dialogue(text.sentences, problem.paragraphs))
        narration = np.bincount(sections, told) / np.bincount(sections, word_counts(text.sentences))
        yield "the first or last chapter", sections == rng.choice([0, sections[-1]])
        yield "the chapter with most dialogue", sections == np.nanargmin(narration)
        yield "1,000 words at random", _run(text, np.ones(size, bool), 1000, rng)
    else:
        yield "all from one work", works == rng.choice(works)


def _run(text: sb.Corpus, among: Mask, words: int, rng: np.random.Generator) -> Mask:
    """Return a random run of this many words, from among some sentences."""
    run = random_stretch(word_counts(text.sentences)[among], words, rng)
    return np.isin(np.arange(len(among)), np.flatnonzero(among)[run])


def _found(p_value: float | None) -> bool:
    """Say whether a passage is called unusual. One that is too short to test is not."""
    return p_value is not None and p_value <= SuspectTest.LEVEL


def tested(corpus: str) -> Iterator[dict]:
    """Yield the outcomes for each suspect in the tracks `hands` and `guest`."""
    rng = np.random.default_rng(0)
    for text in (part for part in parts(corpus) if part.track in ("hands", "guest")):
        problem = merged("", "", text, "natural", rng).problem
        for passage, suspected in suspects(text, problem, rng):
            test = examine(problem, suspected)
            if test.p_value is None and not text.authors[1:]:
                continue  # It could raise no false alarm, but it does count as a guest missed.
            yield {
                "Kind": text.part.rpartition("/")[0],
                "Passage": passage,
                "Language": text.language,
                "Genre": text.genre,
                "guest": len(text.authors) > 1,
                "words": word_counts(text.sentences)[suspected].sum(),
                "Called unusual": _found(test.p_value),
                "Without all three": _found(test.without.get(ALL_THREE)),
                "No background": _found(
                    compare_with_rest(text.sentences, suspected, backgrounds=()).p_value
                ),
            }


def by_length(corpus: str) -> Iterator[dict]:
    """Yield the outcomes for runs of each length from a second novel, against all of the first."""
    rng = np.random.default_rng(0)
    for text in parts(corpus):
        if text.part.startswith(("hands/continuation", "hands/omnibus")):
            first, second = (text.document_of_sentence == number for number in (0, 1))
            available = word_counts(text.sentences)[second].sum()
            for words in (words for words in LENGTHS if words <= available):
                kept = first | _run(text, second, words, rng)
                given = np.array(text.sentences, object)[kept].tolist(), second[kept]
                yield {
                    "Second novel by": "another" if text.authors[1:] else "the same writer",
                    "Words": words,
                    "Called unusual": _found(compare_with_rest(*given).p_value),
                    "No background": _found(compare_with_rest(*given, backgrounds=()).p_value),
                }


def named(corpus: str) -> Iterator[dict]:
    """Yield whether a writer's share is nearest to their own sample, among three candidates."""
    for text in (p for p in parts(corpus) if p.part.startswith("names/present") and p.authors[1:]):
        problem = merged("", "", text, "natural", np.random.default_rng(0)).problem
        for number, author in enumerate(text.authors):
            test = examine(problem, text.author_of_sentence == number)
            yield {"Kind": "names/present", "Nearest to the right sample": test.nearest == author}


def show(title: str, outcomes: pd.DataFrame, *keys: str) -> None:
    """Print the percentage of each outcome, in each group of passages."""
    columns = outcomes.select_dtypes(bool).columns.drop("guest", errors="ignore")
    rows = (
        [*map(str, key), str(len(own)), *(f"{own[column].mean():.1%}" for column in columns)]
        for key, own in outcomes.groupby(list(keys), observed=True)
    )
    print(f"\n{title}\n")
    print_table([*keys, "Passages", *columns], rows, labels=len(keys))


def main() -> None:
    """Print the tables of docs/suspect.md."""
    parser = parser_for(__doc__)
    parser.add_argument("--corpus", default="standard", help="which part of the benchmark")
    corpus = parser.parse_args().corpus
    outcomes = pd.DataFrame(tested(corpus))
    outcomes["Words"] = pd.cut(outcomes.words, [0, 500, 800, 1200, 2000, 4000, np.inf])
    alone, shared = outcomes[~outcomes.guest], outcomes[outcomes.guest]
    show("False alarms", alone, "Kind", "Passage")
    show("False alarms", alone, "Genre")
    show("False alarms", alone, "Language")
    show("Found", shared, "Kind")
    show("Guests found", shared[shared.Kind == "guest/other"], "Words")
    show("Shares found", shared[shared.Kind.isin(["hands/volume", "hands/debate"])], "Words")
    show("By length", pd.DataFrame(by_length(corpus)), "Second novel by", "Words")
    show("Samples", pd.DataFrame(named(corpus)), "Kind")


if __name__ == "__main__":
    main()
