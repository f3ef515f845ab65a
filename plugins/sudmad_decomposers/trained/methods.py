"""The declarations of the trained methods."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from annotated_types import Ge, Gt, Lt

import sudmad_bench as sb

if TYPE_CHECKING:
    from sudmad_decomposers.trained.texts import Floats

_MOST_SEGMENTS = 5000


@dataclass(frozen=True)
class TrainingScope:
    """What kind of text a model was trained on: the most sentences, and whether in paragraphs."""

    longest: int
    paragraphs: bool

    @classmethod
    def of(cls, examples: Sequence[sb.Example]) -> TrainingScope:
        """Return the scope of a training set."""
        problems = [example.problem for example in examples]
        return cls(max(len(p.sentences) for p in problems), any(p.paragraphs for p in problems))

    def warnings(self, problem: sb.Problem) -> tuple[str, ...]:
        """Return a warning for each way in which a problem is unlike the training set."""
        found = []
        if len(problem.sentences) > 2 * self.longest:
            found.append(
                f"The method learnt from texts of at most {self.longest:,} sentences, and may be"
                " far less accurate on this longer one."
            )
        if self.paragraphs and problem.paragraphs is None:
            found.append("The method learnt from texts with paragraphs, and this one shows none.")
        return tuple(found)


class _Trained(sb.TrainedDecomposer):
    """The parameters and the optional encoder that both trained methods have."""

    estimates_count = True

    encoder: str | None = None
    """A sentence-transformers model, by hub name or folder. It needs the extra `neural`."""
    device: str = "cpu"
    """Where the encoder runs, such as cuda, cuda:1 or mps."""
    n_trees: Annotated[int, Ge(1)] = 150
    """Gradient-boosted trees in the last pass. The first has a third as many."""

    def warm_up(self) -> None:
        from sudmad_decomposers.trained import features, learners  # noqa: F401

        if self.encoder:
            from sudmad_decomposers.shared.encoder import Encoder

            sb.loaded(Encoder, self.encoder, self.device)

    def _embed(self, problems: Sequence[sb.Problem]) -> Floats | None:
        """Return the embeddings of all the problems' sentences, or None without an encoder."""
        if not self.encoder:
            return None
        from sudmad_decomposers.shared.encoder import Encoder

        sentences = [sentence for problem in problems for sentence in problem.sentences]
        return sb.loaded(Encoder, self.encoder, self.device).embed(sentences)


class TrainedChanges(_Trained):
    """Learn what a change of author looks like, and mark the gaps that show it."""

    name = "trained-changes"

    threshold: Annotated[float, Gt(0), Lt(1)] | None = None
    """A likelier change is marked. By default, the best for macro F1 on held-out training texts."""

    def train(self, examples: Sequence[sb.Example], seed: int) -> Any:
        from sudmad_decomposers.trained.changes import AuthorCounts, ChangeModel

        embeddings = self._embed([example.problem for example in examples])
        model = ChangeModel(examples, embeddings, self.n_trees, seed)
        return model, AuthorCounts(examples), TrainingScope.of(examples)

    def predict(self, model: Any, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.trained import changes
        from sudmad_decomposers.trained.texts import JoinedTexts

        if problem.documents is not None:
            raise sb.Unsupported(f"{self.name} divides one text, and does not group documents.")
        gaps, counts, scope = model
        features = gaps.extractor.extract(JoinedTexts([problem]), self._embed([problem]))
        chances = gaps.probabilities(features)[1:] * (problem.n_authors != 1)
        threshold = self.threshold or gaps.threshold
        segment = changes.cut(chances, threshold, problem.n_authors)
        if segment[-1] >= _MOST_SEGMENTS:
            raise sb.Unsupported(
                f"{self.name} compares every pair of segments, and takes at most"
                f" {_MOST_SEGMENTS:,}; it found {segment[-1] + 1:,}. Give it less text."
            )
        n_authors = problem.n_authors or counts.usual(int(segment[-1]) + 1)
        return sb.Decomposition(
            changes.authors_of(segment, features.views, n_authors)[segment],
            changes.confidence(chances, segment),
            warnings=scope.warnings(problem),
            diagnostics={"threshold": round(threshold, 3)},
        )


class TrainedAuthors(_Trained):
    """Learn the training set's named authors, and give each sentence to one of them."""

    name = "trained-authors"

    def train(self, examples: Sequence[sb.Example], seed: int) -> Any:
        from sudmad_decomposers.trained.authors import AuthorModel

        embeddings = self._embed([example.problem for example in examples])
        return AuthorModel(examples, embeddings, self.n_trees, seed), TrainingScope.of(examples)

    def predict(self, model: Any, problem: sb.Problem, seed: int) -> sb.Decomposition:
        import numpy as np

        from sudmad_decomposers.trained.texts import JoinedTexts

        authors, scope = model
        features = authors.extractor.extract(JoinedTexts([problem]), self._embed([problem]))
        probabilities = authors.probabilities(features)
        merits = probabilities - authors.offsets
        if problem.n_authors:
            likeliest = np.argsort(-probabilities.sum(axis=0), kind="stable")
            merits[:, likeliest[problem.n_authors :]] = -np.inf
        labels = merits.argmax(axis=1)
        return sb.Decomposition(
            labels,
            probabilities[np.arange(len(labels)), labels],
            probabilities,
            scope.warnings(problem),
            names=authors.names,
        )
