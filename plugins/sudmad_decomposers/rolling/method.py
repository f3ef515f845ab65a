"""Rolling classification (Eder 2016), rewritten after stylo's `rolling.classify`."""

from typing import Annotated, Literal

from annotated_types import Ge

import sudmad_bench as sb
from sudmad_decomposers.baselines.parameters import Count


class RollingClassifier(sb.Decomposer):
    """Eder (2016): gives each overlapping slice of the text to the nearest candidate."""

    name = "rolling-classifier"
    citation = (
        'Eder (2016), "Rolling stylometry", Digital Scholarship in the Humanities 31(3), 457-469,'
        " doi:10.1093/llc/fqv010"
    )
    estimates_count = True

    classifier: Literal["svm", "delta"] = "svm"
    """A linear SVM, or the nearest sample by Burrows's Delta."""
    n_words: Count = 100
    """How many of the samples' commonest words are compared."""
    slice_words: Count = 5000
    """The length of a slice. A document that is to be labelled whole is one slice."""
    overlap: Annotated[int, Ge(0)] = 4500
    """How many words a slice shares with the next."""

    def __post_init__(self) -> None:
        if self.overlap >= self.slice_words:
            raise ValueError("the overlap must be shorter than a slice.")

    def warm_up(self) -> None:
        samples = {"one": (("A b.",),), "other": (("C d.",),)}
        self.decompose(sb.Problem(("A b.", "C d."), samples=samples), 0)

    def decompose(self, problem: sb.Problem, seed: int) -> sb.Decomposition:
        from sudmad_decomposers.rolling import steps

        writings = steps.reference_set(problem)
        if not writings:
            raise sb.Unsupported(f"{self.name} needs samples. Give them, as in --sample NAME=PATH.")
        text, works, owners = steps.word_columns(problem.sentences, writings, self.n_words)
        training, writers = steps.training_slices(works, owners, self.slice_words, text.width)
        slices, slice_of = steps.slices(text, problem.documents, self.slice_words, self.overlap)
        scores = steps.classify(training, writers, slices, self.classifier)
        labels = steps.best_within_count(scores[slice_of], problem.n_authors)
        return sb.Decomposition(labels, names=tuple(writings))
