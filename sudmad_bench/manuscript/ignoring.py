"""A problem without its dialogue or its names, which follow the story more than the writer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, get_args

import numpy as np

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.building import build_problem
from sudmad_bench.labels import spread
from sudmad_bench.model import Decomposition, Indices, Problem, Writings
from sudmad_bench.plugin.known import impose_known
from sudmad_bench.text.omissions import name_remover, without_dialogue
from sudmad_bench.text.stretches import word_counts

Ignorable = Literal["dialogue", "names"]
IGNORABLE: tuple[Ignorable, ...] = get_args(Ignorable)


@dataclass(frozen=True, eq=False)
class Abridged:
    """`problem` has the sentences of `whole` that are `kept`, having some word left."""

    whole: Problem
    problem: Problem
    kept: Indices
    share_ignored: float

    def restored(self, result: Decomposition) -> Decomposition:
        """An answer to `problem` as one to `whole`."""
        full = spread(result, _nearest(self.whole, self.kept))
        full = impose_known(full, self.whole.known or (), self.whole.n_authors)
        diagnostics = {**result.diagnostics, "share_ignored": self.share_ignored}
        return replace(full, warnings=result.warnings, diagnostics=diagnostics)


def checked_kinds(given: str | Iterable[str]) -> tuple[Ignorable, ...]:
    kinds = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for kind in kinds:
        if kind not in IGNORABLE:
            raise InputError(f"Only {' and '.join(IGNORABLE)} can be ignored, not {kind!r}.")
    return tuple(kind for kind in IGNORABLE if kind in kinds)


def abridge(whole: Problem, kinds: Sequence[Ignorable]) -> Abridged:
    """Samples and the background lose the same, or they would differ from the text by that."""
    left = whole
    if "dialogue" in kinds:
        left = with_works(left, lambda work: without_dialogue(work, None))
        text = without_dialogue(whole.sentences, whole.paragraphs or whole.documents)
        left = replace(left, sentences=tuple(text))
    if "names" in kinds:
        writings = chain(whole.samples.values(), whole.background.values())
        nameless = name_remover(chain(whole.sentences, *chain.from_iterable(writings)))
        left = with_works(left, lambda work: map(nameless, work))
        left = replace(left, sentences=tuple(map(nameless, left.sentences)))
    before, after = word_counts(whole.sentences), word_counts(left.sentences)
    kept = np.flatnonzero(after)
    _require_text(whole, kept, " and ".join(kinds))

    def only(marks: Sequence[object] | None) -> list[object] | None:
        return None if marks is None else [marks[at] for at in kept.tolist()]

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
    return Abridged(whole, problem, kept, float(1 - after.sum() / before.sum()))


def with_works(problem: Problem, edit: Callable[[Sequence[str]], Iterable[str]]) -> Problem:
    """With each work of the samples and the background edited."""

    def edited(writings: Writings) -> Writings:
        return {
            name: tuple(tuple(filter(None, edit(work))) for work in works)
            for name, works in writings.items()
        }

    return replace(problem, samples=edited(problem.samples), background=edited(problem.background))


def _require_text(whole: Problem, kept: Indices, ignored: str) -> None:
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
