"""Fit every fitted number of style-hmm again, and print its figures with each text left out.

    python benchmarks/style_hmm_fit.py [--write] ['style-hmm[knee=3]']

It needs the corpora that docs/style-hmm.md lists, 8 GB of memory and 7 to 15 minutes. With
`--write` it replaces the method's data files. A figure comes from weights fitted without its book,
or without its corpus and those that share authors with it.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import cache
from itertools import chain, combinations
from pathlib import Path

import numpy as np
import style_hmm_problems as problems
from common import ELTEC, REGISTRY, SAME_GENRE, parser_for, parts, print_table
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from style_hmm_problems import UNSEEN, Case, percent, score
from style_hmm_weights import SearchedCase, fit
from threadpoolctl import threadpool_limits

import sudmad_bench as sb
from sudmad_bench.plugin.contract import in_scored_units
from sudmad_decomposers.style_hmm import background, fitted, steps
from sudmad_decomposers.style_hmm.settings import Settings

ALSO_TESTED = {"trollope"}  # He is in novels_en, so the background does without him.


class LeftOut:
    """The method, with weights that never saw the source of the case that it is given."""

    def __init__(self, settings: Settings, searched: Iterable[SearchedCase]) -> None:
        self.settings, self.searched = settings, list(searched)
        self.weights = cache(self._weights)

    def _weights(self, ordered: bool, without: str | None) -> fitted.Fitted:
        """Fit the weights for sentences or for documents, leaving out one source."""
        return fit([x for x in self.searched if x.study.ordered == ordered and x.source != without])

    def answer(self, case: Case, given: bool) -> sb.Decomposition:
        """Return the answer to a case, with the count given or withheld."""
        problem = replace(case.problem, n_authors=case.count if given else None)
        weights = self.weights(problem.documents is None, case.source)
        return in_scored_units(steps.decompose(problem, 0, self.settings, weights), problem)

    def mean(self, metric: str, cases: Iterable[Case], given: bool = True) -> str:
        """Return a metric's mean over the cases, in percent."""
        return percent([score(metric, case, self.answer(case, given)) for case in cases])


def book_figures(method: LeftOut, odds: dict[str, list[float]]) -> Iterator[tuple[str, str]]:
    """Yield the figures on books, and put their log odds in `odds` under "one" or "several"."""
    every = list(problems.books())
    for kind, title in (("", "with sections"), ("flat ", "as flat text")):
        books = [b for b in every if b.kind in (f"{kind}collaborations", f"{kind}single books")]
        answers = [method.answer(book, given=False) for book in books]
        several = np.array([book.count > 1 for book in books])
        shared = [(b, a) for b, a in zip(books, answers, strict=True) if b.count > 1]
        name = f"{len(shared)} collaborations {title}"
        accuracy = method.mean("matching-accuracy", [book for book, _ in shared])
        yield f"{name}, count given: matching accuracy", accuracy
        yield "The same, count withheld", percent(score("matching-accuracy", *x) for x in shared)
        chances = np.array([answer.p_several for answer in answers])
        yield "Against single-author books: AUC", f"{roc_auc_score(several, chances):.3f}"
        yield "Brier score of `p_several`", f"{np.mean((chances - several) ** 2):.3f}"
        verdicts = np.array([answer.verdict for answer in answers])
        alarms, misses = sum(verdicts[~several] == "several"), sum(verdicts[several] == "one")
        decided = f"{sum(verdicts != 'undecided')} of {len(books)}"
        yield "Decided; false `several`; false `one`", f"{decided}; {alarms}; {misses}"
        if not kind:
            found = logit(chances).round(2)
            odds |= {
                "one": sorted(found[~several].tolist()),
                "several": sorted(found[several].tolist()),
            }
    hidden = [book for book in every if book.kind == "handovers within a section"]
    title = f"{len(hidden)} continuations with the handover inside a section, count withheld"
    yield title, method.mean("matching-accuracy", hidden, given=False)


def other_figures(method: LeftOut) -> Iterator[tuple[str, str]]:
    """Yield the figures on collections and on merges that the fit has not met."""

    def unseen(name: str, merge: str, groups: Iterable, repeats: int) -> Iterator[Case]:
        for number, authors in enumerate(list(groups) * repeats):
            yield problems.case("", name, parts(name)[0].only(authors), merge, UNSEEN + number)

    def all_of(name: str, count: int, merge: str, repeats: int) -> Iterator[Case]:
        return unseen(name, merge, combinations(parts(name)[0].authors, count), repeats)

    for name in [*problems.COLUMNS, *ELTEC]:
        whole = unseen(name, "documents", [parts(name)[0].authors], 1)
        yield f"`{name}`, count withheld: BCubed F", method.mean("bcubed-f", whole, given=False)
    same = unseen("bible", "alternating", SAME_GENRE, 10)
    yield "`bible`, same genre, `alternating`: purity", method.mean("purity", same)
    for name, count, merge, repeats in (
        ("bible-en", 2, "alternating", 3),
        ("becker-posner", 2, "alternating", 3),
        ("nyt", 2, "alternating", 1),
        ("nyt", 4, "alternating", 3),
        ("novels_en", 2, "uniform", 1),
        ("novels_en", 4, "uniform", 1),
    ):
        cases = all_of(name, count, merge, repeats)
        yield f"`{name}`, {count} authors, `{merge}`: purity", method.mean("purity", cases)
    guests = [*all_of("nyt", 2, "insertion", 10), *all_of("becker-posner", 2, "insertion", 10)]
    yield "A guest passage of 40 sentences in 440: F1", method.mean("guest-f1", guests)


def english_background() -> str:
    """Learn the English background, and return the text of its data file."""
    (corpus,) = parts("background_en")
    writings = {
        author: tuple(work.sentences for work in corpus.only([author]).documents)
        for author in sorted(set(corpus.authors) - ALSO_TESTED)
    }
    stored = background.learn_background(writings).to_json()
    return "{\n" + ",\n".join(f'"{k}": {json.dumps(v)}' for k, v in stored.items()) + "\n}\n"


def main() -> None:
    """Fit the weights, print the figures, and write the data files if asked to."""
    parser = parser_for(__doc__)
    parser.add_argument("method", nargs="?", default="style-hmm", help="with any parameters")
    parser.add_argument("--write", action="store_true", help="replace the method's data files")
    options = parser.parse_args()
    settings = REGISTRY.create_one("decomposer", options.method)
    if options.write:
        Path(str(background.ENGLISH)).write_text(english_background(), encoding="utf-8")
    print("Searching the problems.", file=sys.stderr)
    method = LeftOut(settings, (SearchedCase(case, settings) for case in problems.all_cases()))
    odds: dict[str, list[float]] = {}
    figures = chain(book_figures(method, odds), other_figures(method))
    print_table(["Measure, left out of the fit", "Result"], figures)
    weights = {
        "sentences": asdict(replace(method.weights(True, None), **odds)),
        "documents": asdict(method.weights(False, None)),
    }
    if options.write:
        Path(str(fitted.FITTED)).write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
    else:
        print(json.dumps(weights), file=sys.stderr)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
