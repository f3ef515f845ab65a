"""Testing a division, by hiding the dialogue and names or half of the vocabulary from the method.

Dialogue and names follow the story more than the writer. Hiding a random half of the vocabulary
shakes an estimate as much as a bootstrap does. Both are done to the text, so they serve any method.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, groupby, pairwise
from typing import Literal, get_args

import numpy as np
import regex

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.building import build_problem
from sudmad_bench.labels import spread, to_runs
from sudmad_bench.model import (
    UNASSIGNED,
    Boundary,
    Decomposition,
    Indices,
    Labels,
    Problem,
    Stability,
    Writings,
)
from sudmad_bench.plugin.known_writers import impose_known
from sudmad_bench.support.digests import seed_from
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

RERUNS = 19
"""One more draw falls within the range of 19 in 90% of cases."""

_BLANK = "0"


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
        left = _with_works(left, lambda work: without_dialogue(work, None))
        text = without_dialogue(whole.sentences, whole.paragraphs or whole.documents)
        left = replace(left, sentences=tuple(text))
    if "names" in kinds:
        writings = chain(whole.samples.values(), whole.background.values())
        nameless = name_remover(chain(whole.sentences, *chain.from_iterable(writings)))
        left = _with_works(left, lambda work: map(nameless, work))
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


def _with_works(problem: Problem, edit: Callable[[Sequence[str]], Iterable[str]]) -> Problem:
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


def strongest_division(result: Decomposition) -> Decomposition | None:
    """The answer if it has several authors, or else its alternative, or None if it has neither."""
    if result.n_authors < 2 and result.rejected is not None:
        result = Decomposition(result.rejected, stability=result.stability)
    return result if result.n_authors > 1 else None


def resampled_problems(
    problem: Problem, n_authors: int, seed: int
) -> Iterator[tuple[Problem, int]]:
    """Each rerun's problem and seed. The count is held, since half the words would lower it."""
    for run in range(RERUNS):
        own_seed = seed_from(seed, "rerun", run)
        hide = _hider(np.random.default_rng(own_seed))
        sentences = tuple(map(hide, problem.sentences))
        halved = _with_works(problem, partial(map, hide))
        yield replace(halved, sentences=sentences, n_authors=n_authors), own_seed


def aligned(other: Labels, labels: Labels) -> Labels:
    """The labels `other`, renamed to agree with `labels` as well as a one-to-one pairing can."""
    from scipy.optimize import linear_sum_assignment

    ours, theirs = (np.setdiff1d(each, [UNASSIGNED]) for each in (labels, other))
    both = (labels != UNASSIGNED) & (other != UNASSIGNED)
    shared = np.zeros((len(theirs), len(ours)))
    np.add.at(shared, (theirs.searchsorted(other[both]), ours.searchsorted(labels[both])), 1)
    rows, columns = linear_sum_assignment(shared, maximize=True)
    called = np.append(labels.max() + 1 + np.arange(len(theirs)), UNASSIGNED)
    called[rows] = ours[columns]
    return called[np.where(other == UNASSIGNED, -1, theirs.searchsorted(other))]


def stability_of(labels: Labels, answers: Iterable[Labels], ordered: bool = True) -> Stability:
    """Each unit's support and each boundary's interval, from the reruns' `answers`.

    Only `ordered` units have boundaries. The range of n reruns holds one more draw with probability
    (n − 1) / (n + 1), which is the level claimed.
    """
    reruns = np.array([aligned(answer, labels) for answer in answers])
    passages = to_runs(labels) if ordered else []
    boundaries = tuple(
        _boundary(reruns[:, start:stop], start, at, before, after)
        for (start, at, before), (_, stop, after) in pairwise(passages)
    )
    runs = len(reruns)
    support = (reruns == labels).mean(axis=0)
    return Stability(runs, (runs - 1) / (runs + 1), support, boundaries, reruns)


def _boundary(reruns: Labels, start: int, at: int, before: int, after: int) -> Boundary:
    """A boundary's support and interval, from the cut that best fits each rerun.

    `reruns` covers the passages on both sides, which begin at `start`. A rerun without this change
    fits best with one passage gone, and so widens the interval to that.
    """
    gains = (reruns == before).astype(int) - (reruns == after)
    fit = np.pad(gains.cumsum(axis=1), ((0, 0), (1, 0)))
    best = fit == fit.max(axis=1, keepdims=True)
    cuts = start + np.flatnonzero(best.any(axis=0))
    # The interval's ends are sentences, so it stops short of the text's own ends.
    earliest, latest = np.clip([cuts[0], cuts[-1]], start + 1, start + reruns.shape[1] - 1).tolist()
    support = float(np.mean(~best[:, 0] & ~best[:, -1]))
    return Boundary(at, min(earliest, at), max(latest, at), support)


def _hider(rng: np.random.Generator) -> Callable[[str], str]:
    """A function that hides a random half of all words and signs, the same in each sentence.

    A hidden word, unlike a sign, leaves a blank, so that lengths stay as they were.
    """
    is_hidden = cache(lambda token: rng.random() < 0.5)

    def shown(token: str) -> str:
        if not is_hidden(token.lower()):
            return token
        return _BLANK if token[0].isalnum() else " "

    rewrite = rewriter(shown)
    return lambda sentence: " ".join(rewrite(sentence).split()) or _BLANK
