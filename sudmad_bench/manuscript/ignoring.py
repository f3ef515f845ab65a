"""Hiding a text's dialogue and names, which follow the story more than the writer.

It is done to the text, so it serves any method.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise
from typing import Literal, get_args

import numpy as np
import regex

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.building import build_problem
from sudmad_bench.labels import spread
from sudmad_bench.model import (
    Decomposition,
    Indices,
    Problem,
    Writings,
)
from sudmad_bench.plugin.known_writers import impose_known
from sudmad_bench.text.tokens import rewriter, tokenize, word_counts

Ignorable = Literal["dialogue", "names"]
IGNORABLE: tuple[Ignorable, ...] = get_args(Ignorable)

_JOIN = "\u2029"  # Stands between the sentences of a paragraph.
_MOST_IN_LOWER_CASE = 0.2

# Speech that goes on for paragraphs is opened in each and closed only in the last. A straight mark
# is also an apostrophe or a closing mark, so its neighbours must show that it opens.
_SPEECH = r"""
    “[^”]{{0,{0}}}(?:”|\Z) | „[^“”"]{{0,{0}}}(?:[“”"]|\Z) | 「[^」]{{0,{0}}}(?:」|\Z)
  | 『[^』]{{0,{0}}}』 | «[^»]{{0,{0}}}(?:»|\Z)
  | (?<![^\s(\p{{Pd}}])[»”]\w[^«»”]{{0,{0}}}(?:[«»”]|\Z)
  | (?<![^\s(:\p{{Pd}}])"(?=\S)[^"]{{0,{0}}}(?:"|\Z)
  | (?<![^\s(\p{{Pd}}])['‘‚](?![Tt](?:is|was)\b|em\b|\d)\w(?:[^'‘’]|(?<=\w)['’](?=\w)){{0,{0}}}['‘’]
  | \A(?:‘|—|―|–|--|-\s).{{0,{0}}}\Z
"""
_WITHIN_PARAGRAPH = regex.compile(_SPEECH.format(""), regex.VERBOSE | regex.DOTALL)
# Without paragraphs, one stray mark must not swallow the rest of the text.
_WITHIN_TEXT = regex.compile(_SPEECH.format(3000), regex.VERBOSE | regex.DOTALL)
_DASHED = regex.compile(r"(?:—|―|–|--|-\s)")


@dataclass(frozen=True, eq=False)
class ReducedProblem:
    """A problem without its dialogue or names. It has the `kept` sentences of `whole`."""

    whole: Problem
    problem: Problem
    kept: Indices
    share_ignored: float

    def restored(self, result: Decomposition) -> Decomposition:
        """An answer to the reduced problem, extended to every sentence of the whole."""
        full = spread(result, _nearest(self.whole, self.kept))
        full = impose_known(full, self.whole.known or (), self.whole.n_authors)
        diagnostics = {**result.diagnostics, "share_ignored": self.share_ignored}
        return replace(full, warnings=result.warnings, diagnostics=diagnostics)


def checked_kinds(given: str | Iterable[str]) -> tuple[Ignorable, ...]:
    """The kinds of text to ignore, in a fixed order. An unknown one raises an `InputError`."""
    kinds = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for kind in kinds:
        if kind not in IGNORABLE:
            raise InputError(f"Only {' and '.join(IGNORABLE)} can be ignored, not {kind!r}.")
    return tuple(kind for kind in IGNORABLE if kind in kinds)


def stripped(whole: Problem, kinds: Sequence[Ignorable]) -> Problem:
    """The problem without these kinds of text. A sentence may be left empty.

    Samples and the background lose the same, or they would differ from the text by that.
    """
    left = whole
    if "dialogue" in kinds:
        left = with_works_edited(left, lambda work: without_dialogue(work, None))
        text = without_dialogue(whole.sentences, whole.paragraphs or whole.documents)
        left = replace(left, sentences=tuple(text))
    if "names" in kinds:
        writings = chain(whole.samples.values(), whole.background.values())
        nameless = name_remover(chain(whole.sentences, *chain.from_iterable(writings)))
        left = with_works_edited(left, lambda work: map(nameless, work))
        left = replace(left, sentences=tuple(map(nameless, left.sentences)))
    return left


def reduce_problem(whole: Problem, kinds: Sequence[Ignorable]) -> ReducedProblem:
    """The problem without these kinds of text, and without any sentence left wordless."""
    left = stripped(whole, kinds)
    before, after = word_counts(whole.sentences), word_counts(left.sentences)
    kept = np.flatnonzero(after)
    _require_text(whole, kept, " and ".join(kinds))

    def only(values: Sequence[object] | None) -> list[object] | None:
        return None if values is None else [values[at] for at in kept.tolist()]

    problem = build_problem(
        [left.sentences[at] for at in kept],
        whole.n_authors,
        documents=only(whole.documents),
        sections=only(whole.sections),
        paragraphs=only(whole.paragraphs),
        samples=left.samples,
        known=whole.known and [whole.known[at] for at in kept],
        background=left.background,
    )
    return ReducedProblem(whole, problem, kept, float(1 - after.sum() / before.sum()))


def with_works_edited(problem: Problem, edit: Callable[[Sequence[str]], Iterable[str]]) -> Problem:
    """The problem with each work of its samples and background passed through `edit`."""

    def edited(writings: Writings) -> Writings:
        return {
            name: tuple(tuple(filter(None, edit(work))) for work in works)
            for name, works in writings.items()
        }

    return replace(problem, samples=edited(problem.samples), background=edited(problem.background))


def _require_text(whole: Problem, kept: Indices, ignored: str) -> None:
    """Raise an `InputError` if too few sentences are kept, or none of some document."""
    if len(kept) < (whole.n_authors or 1):
        raise InputError(f"Too little of the text is left without its {ignored}. Ignore less.")
    if whole.documents and (lost := set(whole.documents) - {whole.documents[at] for at in kept}):
        raise InputError(
            f"Nothing is left of the document at index {min(lost)} without its {ignored}."
            " Leave it out, or ignore less."
        )


def _nearest(whole: Problem, kept: Indices) -> Indices:
    """For each sentence, the nearest that is kept: in its own document or section, if any is."""
    size = len(whole.sentences)
    parts = np.array(whole.documents or whole.sections or [0] * size)
    places = np.arange(size) + size * parts
    return np.searchsorted((places[kept][1:] + places[kept][:-1]) / 2, places)


def without_dialogue(sentences: Sequence[str], paragraphs: Sequence[int] | None) -> list[str]:
    """The sentences without quotations, and without paragraphs that open with a dash."""
    plain = [sentence.replace(_JOIN, " ") for sentence in sentences]
    if paragraphs is None:
        return _unquoted(["" if _DASHED.match(s) else s for s in plain], _WITHIN_TEXT)
    runs = groupby(zip(paragraphs, plain, strict=True), key=lambda pair: pair[0])
    return [s for _, run in runs for s in _unquoted([s for _, s in run], _WITHIN_PARAGRAPH)]


def name_remover(sentences: Iterable[str]) -> Callable[[str], str]:
    """A function that removes the words which nearly always have a capital in mid-sentence."""
    seen: Counter[str] = Counter()
    for sentence in sentences:
        found = tokenize(sentence, punctuation=True)
        seen.update(
            word
            for before, word in pairwise(found)
            if word.islower() or before[0].isalnum() or before in ",;"
        )
    capitalised: Counter[str] = Counter()
    for word, uses in seen.items():
        if word[0].isupper() and word[1:]:
            capitalised[word.lower()] += uses
    names = {word for word, uses in capitalised.items() if seen[word] <= _MOST_IN_LOWER_CASE * uses}
    return rewriter(lambda word: "" if word[0].isupper() and word.lower() in names else word)


def _unquoted(sentences: Sequence[str], speech: regex.Pattern[str]) -> list[str]:
    """The sentences without what `speech` matches, which may run across several of them."""
    left = speech.sub(lambda said: " " + _JOIN * said[0].count(_JOIN), _JOIN.join(sentences))
    return [" ".join(sentence.split()) for sentence in left.split(_JOIN)]
