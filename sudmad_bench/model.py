"""The values that pass between loaders, merge strategies, decomposers and metrics."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.int64]
Indices = NDArray[np.int64]
Unit = Literal["sentences", "documents"]
Verdict = Literal["several", "one", "undecided"]
Annotations = Mapping[str, tuple[str, ...]]
"""Each layer's name, with a string for each sentence. `lemmas` and `tags` are tokens with spaces;
`chapter_start`, `section_start` and `paragraph_start` are "1" on the first sentence of a chapter,
section or paragraph, and "" elsewhere."""
Writings = Mapping[str, tuple[tuple[str, ...], ...]]
"""A writer's name to their works, each a tuple of sentences."""

UNASSIGNED = -1
CONFIDENT = 0.9
"""A sentence or document with less confidence than this is doubtful."""
STRUCTURE = {"sections": "section_start", "paragraphs": "paragraph_start"}
"""The annotation layer from which each of these fields of a `Problem` is made."""


def is_anonymous(part: str, authors: Iterable[str]) -> bool:
    """Say whether a ready-made problem only numbers its authors, who are then no one elsewhere."""
    return bool(part) and all(re.fullmatch(r"author-\d+", author) for author in authors)


def folded(name: str) -> str:
    """Return a name without case, and with one spelling of its accents."""
    return unicodedata.normalize("NFC", name).casefold()


def with_folders(part: str) -> list[str]:
    """Return the folders of a problem's name, and the name: `a`, `a/b` and `a/b/c` for `a/b/c`."""
    return list(accumulate(part.split("/"), "{}/{}".format))


@dataclass(frozen=True)
class Document:
    """A stretch of text by one author."""

    author: str
    name: str
    sentences: tuple[str, ...]
    annotations: Annotations = field(default_factory=dict)


@dataclass(frozen=True)
class Corpus:
    """Documents in their natural order. Sentences are numbered from 0 across all of them.

    A loader of ready-made problems returns a corpus for each problem, with its own `part` name and
    the `unit` to be labelled. Where the truth gives only change points, each segment is a
    document with an author name of its own, `changes_only` is set, and `stated_authors` holds the
    real count if it is known.

    `track`, `language` (an ISO code) and `genre` describe its problems, for selecting and grouping
    them. No method sees them, and they are no part of a problem's identity. A ready-made
    problem may have `samples` by candidates, who need not have written any of it.
    """

    documents: tuple[Document, ...]
    part: str = ""
    unit: Unit = "sentences"
    changes_only: bool = False
    stated_authors: int | None = None
    track: str = ""
    language: str = ""
    genre: str = ""
    samples: tuple[Document, ...] = ()

    @cached_property
    def authors(self) -> tuple[str, ...]:
        """Author names, sorted."""
        return tuple(sorted({document.author for document in self.documents}))

    @cached_property
    def sentences(self) -> tuple[str, ...]:
        """The sentences of all its documents, in order."""
        return tuple(sentence for document in self.documents for sentence in document.sentences)

    @cached_property
    def document_of_sentence(self) -> Indices:
        """Each sentence's document, as a position in `documents`."""
        lengths = [len(document.sentences) for document in self.documents]
        return np.repeat(np.arange(len(lengths)), lengths)

    @cached_property
    def author_of_sentence(self) -> Labels:
        """Each sentence's author, as a position in `authors`."""
        position = {author: index for index, author in enumerate(self.authors)}
        owners = np.array([position[document.author] for document in self.documents])
        return owners[self.document_of_sentence]

    def sentences_by(self, author: str) -> Indices:
        """Return the numbers of one author's sentences, in order."""
        return np.flatnonzero(self.author_of_sentence == self.authors.index(author))

    def documents_by(self, author: str) -> list[Indices]:
        """Return the sentence numbers of each of one author's documents."""
        numbers = self.sentences_by(author)
        return np.split(numbers, np.flatnonzero(np.diff(self.document_of_sentence[numbers])) + 1)

    def only(self, authors: Iterable[str]) -> "Corpus":
        """Return the same corpus without the other authors."""
        kept = set(authors)
        return replace(self, documents=tuple(d for d in self.documents if d.author in kept))


@dataclass(frozen=True)
class Selection:
    """The ready-made problems that are wanted of a corpus. An empty field admits all.

    Each of `parts` is a problem's name, or a folder at any depth above it. Case does not count.
    """

    tracks: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()

    def admits(self, problem: Any) -> bool:
        """Say whether a `Corpus`, or a stored problem's row, is wanted."""
        offered = ([problem.track], [problem.language], with_folders(problem.part))
        return all(
            not wanted or not wanted.isdisjoint(map(folded, own))
            for wanted, own in zip(self._wanted, offered, strict=True)
        )

    @cached_property
    def _wanted(self) -> list[set[str]]:
        """Each field's values, folded."""
        return [set(map(folded, names)) for names in (self.tracks, self.languages, self.parts)]


@dataclass(frozen=True, eq=False)
class Layout:
    """A merge strategy's answer: which of the corpus's sentences to use, in what order.

    With `unit="documents"` the decomposer is told where documents begin, and is scored on them.
    With `structured` it is shown the text's sections and paragraphs, where the corpus has them.
    `samples` has, for some authors, sentences of theirs that are not in `order`. A method is shown
    them under made-up names, among those of as many `outsiders` from the rest of the corpus.
    """

    order: Indices
    unit: Unit = "sentences"
    structured: bool = False
    samples: Mapping[str, Indices] = field(default_factory=dict)
    outsiders: int = 0


@dataclass(frozen=True)
class Problem:
    """All that a decomposer sees. `n_authors` is None where the count is to be estimated.

    `documents` makes it a clustering problem: each sentence's document number, starting at 0 and
    rising by one at each boundary. `sections` (chapters, letters, scenes) and `paragraphs` are
    numbered in the same way, and are None where they are not known. They only describe the text:
    an author may change within either.

    `samples` are by candidates, who may have written none of the text. `known` has a name, or None,
    for each sentence. `background` is by other writers, to show how authors and works differ.
    `annotations` has any further layers of the corpus, such as `lemmas` and `tags`.
    """

    sentences: tuple[str, ...]
    n_authors: int | None = None
    documents: tuple[int, ...] | None = None
    annotations: Annotations = field(default_factory=dict)
    sections: tuple[int, ...] | None = None
    paragraphs: tuple[int, ...] | None = None
    samples: Writings = field(default_factory=dict)
    known: tuple[str | None, ...] | None = None
    background: Writings = field(default_factory=dict)


@dataclass(frozen=True)
class Boundary:
    """A change of author just before the sentence `at`.

    It may lie anywhere from just before `earliest` to just before `latest`. `support` is the share
    of reruns that have such a change.
    """

    at: int
    earliest: int
    latest: int
    support: float


@dataclass(frozen=True, eq=False)
class Stability:
    """How well an answer holds when the method is run again on other samples of the words.

    `support` has, for each unit, the share of the `runs` that give it the same author.
    `boundaries` has one for each passage but the first, and none in clustering. `level` is how
    often their intervals claim to hold the true boundary. `reruns` has each run's labels as a row.
    """

    runs: int
    level: float
    support: NDArray[np.float64]
    boundaries: Sequence[Boundary] = ()
    reruns: Labels = field(default_factory=lambda: np.empty((0, 0), dtype=np.int64))


@dataclass(frozen=True)
class Habit:
    """A habit of style in a passage, such as contractions. Printing it gives its name and rates.

    The passage has it `uses` times, or `rate` times in 1,000 words, and the text that it is
    compared with has it at `rate_elsewhere`. `example` quotes the passage, and `marked` is the
    start and stop of the habit in that quotation. What cannot be counted has only a `name`. In a
    script without spaces, such as Japanese, the rates' `unit` is "characters" and not "words".
    """

    name: str
    uses: int | None = None
    rate: float | None = None
    rate_elsewhere: float | None = None
    example: str = ""
    marked: tuple[int, int] = (0, 0)
    unit: str = "words"

    def __str__(self) -> str:
        if self.uses is None or self.rate is None or self.rate_elsewhere is None:
            return self.name
        here, there = (
            f"{r:.2g}" if r < 10 else f"{r:.0f}" for r in (self.rate, self.rate_elsewhere)
        )
        few = f" ({self.uses} use{'s' * (self.uses > 1)} here)" if self.uses < 10 else ""
        return f"{self.name}: {here} in 1,000 {self.unit}, against {there}{few}"


@dataclass(frozen=True)
class Explanation:
    """Why the sentences from `start` up to `stop`, or the document `start`, went to their author.

    `favouring` are habits that are commoner here than in the text of the `runner_up`, the next best
    author, or than in all the other authors' if the method has no runner-up. `against` are habits
    of the runner-up that are commoner here than in the rest of this author's text. The strongest
    come first. Unless they are `decisive`, the method did not weigh them, and they only describe
    the result. `chance` is the runner-up's probability. A `known` passage needs no reason.
    """

    start: int
    stop: int
    decisive: bool = False
    favouring: tuple[Habit, ...] = ()
    against: tuple[Habit, ...] = ()
    runner_up: int | None = None
    chance: float | None = None
    known: bool = False


@dataclass(frozen=True)
class SuspectTest:
    """How unusual a passage's difference from the rest would be, had one person written it all.

    `p_value` is about the share of like passages in one-writer texts that differ at least as much:
    `n_as_different` of `n_compared`, which `compared_with` describes. It is None if there is too
    little text, and `reason` then says what is lacking. `difference` is the score that was ranked.
    `power` is the share of like passages by another writer that reach a p-value of `LEVEL`.
    `p_within_work` compares only with parts of one continuous work, and so assumes that it is one.
    `p_shared_names` is low if the passage shares more names with the rest than separate works do.

    `without` has the p-value without "dialogue", "names", "subject words" and "all three".
    `nothing_removed` lists those of which the text had none.
    `samples` has the p-value of the passage against each candidate's sample, the nearest first.
    `nearest` names that candidate. `nearer_to_rest` says if the rest of the text is nearer still.
    """

    LEVEL: ClassVar[float] = 0.05

    p_value: float | None = None
    p_within_work: float | None = None
    p_shared_names: float | None = None
    reason: str | None = None
    difference: float | None = None
    n_as_different: int | None = None
    n_compared: int | None = None
    compared_with: str | None = None
    power: float | None = None
    without: Mapping[str, float | None] = field(default_factory=dict)
    nothing_removed: tuple[str, ...] = ()
    samples: Mapping[str, float | None] = field(default_factory=dict)
    nearest: str | None = None
    nearer_to_rest: bool | None = None


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A method's answer. `labels` has a label for each sentence, counted from 0, or `UNASSIGNED`.

    A method may also give any of these:

    - `confidence` is the probability that each label is right.
    - `probabilities` has a row for each sentence and a column for each label.
    - `warnings` are sentences for the reader, such as that the evidence is weak.
    - `diagnostics` are stored with the trial, such as why fitting stopped.
    - `p_several` is the probability that there is more than one author.
    - `verdict` answers that question, and `grounds` are sentences that explain the verdict.
    - `rejected`, for a text left whole, has the labels of the strongest division that was found.
      Readers are shown it as an alternative.
    - `names` has a name for each label, or None where no candidate fits. It may be empty.
    - `n_authors_range` is the least and the greatest plausible count. It includes `n_authors`.

    The other fields are added by `decompose` and `cluster`, when you ask for them:

    - `stability` describes the division or, for a text left whole, the `rejected` one.
    - `explanations` has one entry for each passage or document.
    - `suspect` is the test of a suspected passage.
    """

    labels: Labels
    confidence: NDArray[np.float64] | None = None
    probabilities: NDArray[np.float64] | None = None
    warnings: tuple[str, ...] = ()
    diagnostics: Mapping[str, str | int | float | bool | None] = field(default_factory=dict)
    p_several: float | None = None
    verdict: Verdict | None = None
    grounds: tuple[str, ...] = ()
    rejected: Labels | None = None
    names: tuple[str | None, ...] = ()
    stability: Stability | None = None
    n_authors_range: tuple[int, int] | None = None
    explanations: tuple[Explanation, ...] = ()
    suspect: SuspectTest | None = None

    def name_of(self, label: int) -> str | None:
        """Return the name of a label's author, or None if it has none."""
        return self.names[label] if 0 <= label < len(self.names) else None

    @property
    def n_authors(self) -> int:
        """How many authors the labels name."""
        return len(set(np.unique(self.labels).tolist()) - {UNASSIGNED})

    @property
    def doubtful(self) -> list[range]:
        """In a divided text, each stretch by one author that has a confidence under 90%."""
        if self.confidence is None or self.n_authors < 2:
            return []
        unsure = np.where(self.confidence < CONFIDENT, self.labels, UNASSIGNED).tolist()
        runs = [(label, len(list(run))) for label, run in groupby(unsure)]
        stops = accumulate(size for _, size in runs)
        return [
            range(stop - size, stop)
            for (label, size), stop in zip(runs, stops, strict=True)
            if label != UNASSIGNED
        ]


@dataclass(frozen=True)
class Reason:
    """Why a passage has its label and not `runner_up`, the next best.

    `features` has each one's weight in that choice, by a name that a reader understands. A positive
    weight favours the passage's label, and a negative one the runner-up. With `literal`, each
    feature is a word or sign of the text, or two with a space between, of which one may be
    `(start)` or `(end)`. Readers are then shown the habits behind them, with rates and examples.
    """

    runner_up: int
    features: Mapping[str, float]
    literal: bool = False


@dataclass(frozen=True, eq=False)
class Truth:
    """The right answer to a problem: a label for each unit, counted from 0.

    With `changes_only`, the labels number segments, and say nothing of who wrote them. `authors`
    has each label's name, and `candidates` the names of all who had a sample.
    """

    labels: Labels
    n_authors: int | None
    unit: Unit = "sentences"
    changes_only: bool = False
    authors: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Example:
    """A problem to learn from, with the true label of each sentence, counted from 0.

    `names` has each label's author, or is empty if they are anonymous. With `changes_only`, the
    labels number segments, and say nothing of who wrote them.
    """

    problem: Problem
    labels: Labels
    names: tuple[str, ...] = ()
    changes_only: bool = False
