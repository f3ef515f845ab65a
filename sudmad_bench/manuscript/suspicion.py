"""Testing whether a passage that the user suspects differs unusually from the rest of its text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress, groupby
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from sudmad_bench.errors import InputError
from sudmad_bench.manuscript.ignoring import Ignorable, stripped
from sudmad_bench.model import Problem, SuspectTest
from sudmad_bench.support.progress import stage
from sudmad_bench.support.resources import defaults
from sudmad_bench.text.tokens import word_counts

if TYPE_CHECKING:
    from sudmad_bench.text.manuscript import Manuscript

Suspect = str | Iterable[str] | Iterable[int] | Iterable[range] | Iterable[bool]
"""Ranges as on the command line, indices of sentences, or whether each sentence is suspected."""
Tester = Callable[..., SuspectTest]
"""Takes sentences, whether each is suspected and, in a rerun, the first `p_shared_names`."""

SUBJECT_WORDS, ALL_THREE = "subject words", "all three"


def suspected_in(ranges: Iterable[str], manuscript: Manuscript, option: str) -> tuple[bool, ...]:
    """Say of each sentence whether it is in these ranges, which count skipped sentences too."""
    from sudmad_bench.text.ranges import sentences_in

    chosen = sentences_in(ranges, manuscript.whole or manuscript, option)
    numbers = manuscript.kept or range(len(manuscript.sentences))
    return _both_sides([at in chosen for at in numbers], option)


def checked_suspect(
    given: Suspect, problem: Problem, sections: Iterable[object] | None
) -> tuple[bool, ...]:
    """Say of each sentence whether a Python caller suspects it. `sections` give the titles."""
    size = len(problem.sentences)
    form = (
        "`suspect` takes the indices of sentences, as in range(40, 90), ranges as on the command"
        f" line, as in 's3,s7-s9', or True or False for each of the {size} sentences."
    )
    if not isinstance(given, Iterable):
        raise InputError(form)
    items: list[Any] = [given] if isinstance(given, str) else list(given)
    if all(isinstance(item, str) for item in items):
        from sudmad_bench.text.manuscript import Manuscript

        titles = [title for title, _ in groupby(map(str, [""] if sections is None else sections))]
        numbers = problem.sections or (0,) * size
        outline = Manuscript("", "", (), problem.sentences, numbers, titles=titles)
        return suspected_in(items, outline, "`suspect`")
    is_flag = [isinstance(item, Real | np.bool_) and item in (0, 1) for item in items]
    if len(items) == size and all(is_flag):
        return _both_sides(list(map(bool, items)), "`suspect`")
    if any(isinstance(item, bool | np.bool_) for item in items):
        raise InputError(form)
    # A pair could be meant as two sentences or as a range.
    if isinstance(given, tuple) and len(items) == 2 and isinstance(items[0], Integral):
        raise InputError(form)
    suspected = [False] * size
    for index in chain.from_iterable(i if isinstance(i, range) else [i] for i in items):
        if not isinstance(index, Integral) or not 0 <= int(index) < size:
            raise InputError(f"{form} {index!r} is no such index.")
        suspected[index] = True
    return _both_sides(suspected, "`suspect`")


def _both_sides(suspected: Sequence[bool], option: str) -> tuple[bool, ...]:
    """Return the choice, or raise an `InputError` if it has all of the sentences or none."""
    if not any(suspected):
        raise InputError(f"{option} holds no sentence that is judged. Widen it.")
    if all(suspected):
        raise InputError(
            f"{option} holds the whole text, so nothing is left to compare it with. Narrow it."
        )
    return tuple(suspected)


def examine(problem: Problem, suspected: Sequence[bool]) -> SuspectTest:
    """Test a passage against the rest, with and without dialogue and names, and each sample."""
    test: Tester = resolve_name(defaults()["suspect_test"])

    text, unchanged = replace(problem, samples={}, background={}), list[str]()

    def without(*kinds: Ignorable) -> SuspectTest:
        left = stripped(text, kinds).sentences
        if not kinds[1:] and word_counts(left).sum() == word_counts(text.sentences).sum():
            unchanged.extend(kinds)
            return found
        return test(left, suspected, found.p_shared_names)

    with stage("Testing the suspected passage"):
        found = test(problem.sentences, suspected)
        if found.p_value is not None:
            reruns = {
                "dialogue": without("dialogue").p_value,
                "names": without("names").p_value,
                SUBJECT_WORDS: found.without[SUBJECT_WORDS],
                ALL_THREE: without("dialogue", "names").without.get(SUBJECT_WORDS),
            }
            found = replace(found, without=reruns, nothing_removed=tuple(unchanged))
        return _with_samples(found, problem, suspected, test)


def _with_samples(
    found: SuspectTest, problem: Problem, suspected: Sequence[bool], test: Tester
) -> SuspectTest:
    """Add the test of the passage against each sample, and the nearest candidate."""
    passage, tests = list(compress(problem.sentences, suspected)), {}
    for name, works in problem.samples.items():
        sample = list(chain(*works))
        # A sample is a separate work, whatever names it shares with the passage.
        tests[name] = test(passage + sample, [True] * len(passage) + [False] * len(sample), 1.0)
    distances = {name: t.difference for name, t in tests.items() if t.difference is not None}
    names = sorted(tests, key=lambda name: distances.get(name, np.inf))
    found = replace(found, samples={name: tests[name].p_value for name in names})
    if not distances:
        return found
    is_rest_nearer = None if found.difference is None else found.difference < distances[names[0]]
    return replace(found, nearest=names[0], nearer_to_rest=is_rest_nearer)
