"""Applying one decomposer to a user's own text. Python and the command line both end in `solve`.

The file readers are imported only when a path is given. `decompose` then starts quickly, and a
method that calls it keeps its stored trials when the readers change.
"""

import contextlib
import numbers
import sys
from collections import UserDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path

from sudmad_bench.components import Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.building import Known, build_problem, checked_sentences
from sudmad_bench.manuscript.ignoring import checked_kinds, reduce_problem
from sudmad_bench.manuscript.stability import (
    RERUNS,
    resampled_problems,
    stability_of,
    strongest_division,
)
from sudmad_bench.manuscript.suspicion import Suspect, checked_suspect, examine
from sudmad_bench.model import Decomposition, Problem, Writings
from sudmad_bench.plugin.configured import DecomposerLike, resolve_decomposer
from sudmad_bench.plugin.contract import apply_decomposer, in_scored_units
from sudmad_bench.support.kernels import announcing_compilation
from sudmad_bench.support.progress import collected, stage
from sudmad_bench.text.sentences import split_sentences

Works = Mapping[str, object]
"""Each writer's text, sentences or `Path`, or a list of such works."""

_LONGEST_MEAN_SENTENCE = 1000


class _WatchedWritings(UserDict[str, tuple[tuple[str, ...], ...]]):
    """Writings that notice being read, so that no method need declare whether it uses them."""

    was_read = False

    def __getitem__(self, name: str) -> tuple[tuple[str, ...], ...]:
        self.was_read = True
        return super().__getitem__(name)


def decompose(
    sentences: Iterable[str],
    n_authors: int | None = None,
    decomposer: DecomposerLike | None = None,
    seed: int = 0,
    *,
    sections: Iterable[object] | None = None,
    paragraphs: Iterable[object] | None = None,
    samples: Works | None = None,
    known: Known = None,
    background: Works | str | PathLike[str] | None = None,
    ignore: str | Iterable[str] = (),
    stability: bool = False,
    suspect: Suspect | None = None,
    explain: bool = False,
) -> Decomposition:
    """Label each sentence with an author. With `n_authors=None` their number is estimated.

    - `decomposer` is a method's name, with any `[parameter=value]`, or a component or function.
    - `sections` and `paragraphs` have a value for each sentence, which changes at each boundary.
    - `samples` maps each candidate's name to their writing.
    - `known` has a name or None for each sentence, or maps each name to its sentences' indices.
    - `background` maps other writers' names to their writing, or is a folder of it.
    - `ignore` hides "dialogue" or "names" from the method.
    - `stability` reruns the method on samples of the vocabulary, and fills `result.stability`.
    - `suspect` is a passage to test against the rest, and `result.suspect` has the answer. Give
      its sentences' indices from 0, or ranges as on the command line, such as "s3,s7-s9".
    - `explain` fills `result.explanations` with the habits of style behind each passage.
    """
    if isinstance(sentences, str):
        raise InputError(
            "decompose takes a list of sentences, not one text."
            " Split it with sudmad_bench.text.sentences.split_sentences."
        )
    sections = list(sections) if isinstance(sections, Iterator) else sections
    problem = build_problem(
        sentences,
        n_authors,
        sections=sections,
        paragraphs=paragraphs,
        samples=_as_writings(samples, "samples"),
        known=known,
        background=_as_writings(background, "background"),
    )
    suspected = None if suspect is None else checked_suspect(suspect, problem, sections)
    result = solve(decomposer, problem, seed, ignore, stability, explain)
    return replace(result, suspect=examine(problem, suspected)) if suspected else result


def cluster(
    documents: Iterable[str | Iterable[str]],
    n_authors: int | None = None,
    decomposer: DecomposerLike | None = None,
    seed: int = 0,
    *,
    samples: Works | None = None,
    background: Works | str | PathLike[str] | None = None,
    ignore: str | Iterable[str] = (),
    stability: bool = False,
    explain: bool = False,
) -> Decomposition:
    """Group documents, each a text or a list of sentences. Each gets one label.

    The other arguments are as for `decompose`.
    """
    if isinstance(documents, str | Mapping):
        raise InputError(f"cluster takes a list of documents, not a {type(documents).__name__}.")
    texts = [checked_sentences(split_sentences(d) if isinstance(d, str) else d) for d in documents]
    if () in texts:
        raise InputError(f"The document at index {texts.index(())} is empty. Leave it out.")
    owners = [number for number, text in enumerate(texts) for _ in text]
    problem = build_problem(
        chain.from_iterable(texts),
        n_authors,
        documents=owners,
        samples=_as_writings(samples, "samples"),
        background=_as_writings(background, "background"),
    )
    return solve(decomposer, problem, seed, ignore, stability, explain)


def solve(
    given: DecomposerLike | None,
    whole: Problem,
    seed: int,
    ignore: str | Iterable[str] = (),
    stability: bool = False,
    explain: bool = False,
) -> Decomposition:
    """Apply a decomposer to a problem, without the text to `ignore`, and measure `stability`.

    The result has a label for each sentence, or for each document if the problem has documents.
    """
    if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**31:
        raise InputError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}.")
    method, kinds = resolve_decomposer(given), checked_kinds(ignore)

    def answer(problem: Problem, seed: int) -> Decomposition:
        found = _apply(method, problem, seed)
        return in_scored_units(reduced.restored(found) if reduced else found, whole)

    with stage("Finding the authors"), announcing_compilation():
        reduced = reduce_problem(whole, kinds) if kinds else None
        problem = reduced.problem if reduced else whole
        result = answer(problem, int(seed))
    if result.n_authors == 1:
        result = _no_surer_than_of_one_author(result, whole.known)
    if explain:
        from sudmad_bench.manuscript.explanation import with_explanations

        result = with_explanations(method, whole, result, int(seed), kinds)
    if not stability or not (division := strongest_division(result)):
        return result
    runs = resampled_problems(problem, division.n_authors, int(seed))
    reruns = collected("Reruns for stability", (answer(*run).labels for run in runs), RERUNS)
    ordered = whole.documents is None
    return replace(result, stability=stability_of(division.labels, reruns, ordered))


def _no_surer_than_of_one_author(
    whole: Decomposition, known: Sequence[str | None] | None
) -> Decomposition:
    """An undivided answer, with a confidence of at most 1 − `p_several` outside known passages.

    A method's confidence takes its count as given, and so is 1 throughout a text left whole.
    """
    if whole.confidence is None or whole.p_several is None:
        return whole
    most = [1 if name else 1 - whole.p_several for name in known or [None]]
    return replace(whole, confidence=whole.confidence.clip(max=most))


def _apply(method: Decomposer, problem: Problem, seed: int) -> Decomposition:
    """The method's answer, with a warning for samples or a background that it never read."""
    samples, background = _WatchedWritings(problem.samples), _WatchedWritings(problem.background)
    watched = replace(problem, samples=samples or {}, background=background or {})
    with contextlib.redirect_stdout(sys.stderr):
        result = apply_decomposer(method, watched, seed)
    unused = [
        f"{method.name} made no use of the {kind}."
        for kind, writings in (("samples", samples), ("background", background))
        if writings and not writings.was_read
    ]
    return replace(result, warnings=(*result.warnings, *unused))


def _as_writings(given: object, argument: str) -> Writings:
    """Samples or a background, from any of the forms that Python callers may give.

    Each name has a text, its sentences, a `Path`, or a list of such works.
    """
    if given is None:
        return {}
    if argument == "background" and isinstance(given, str | PathLike):
        from sudmad_bench.manuscript.inputs import list_background

        return list_background(Path(given)).read().writings
    if not isinstance(given, Mapping):
        raise InputError(
            f"`{argument}` maps each writer's name to their text or a list of their works, and"
            f" cannot be a {type(given).__name__}."
        )
    return {name: tuple(_works(value)) for name, value in given.items()}


def _works(given: object) -> list[tuple[str, ...]]:
    """One writer's works, each as its sentences. A list of long strings is a list of works."""
    if isinstance(given, PathLike):
        from sudmad_bench.manuscript.inputs import ReferenceFiles, find_documents

        return list(ReferenceFiles({"": find_documents([Path(given)])[0]}).read().writings[""])
    if isinstance(given, str):
        return [tuple(split_sentences(given))]
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        return [checked_sentences(given)]  # type: ignore[arg-type]
    items = list(given)
    strings = all(isinstance(item, str) for item in items)
    if strings and sum(map(len, items)) <= _LONGEST_MEAN_SENTENCE * len(items):
        return [tuple(items)]
    return [work for item in items for work in _works(item)]
