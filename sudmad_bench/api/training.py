"""Training a method in this process, to label texts of one's own."""

import contextlib
import os
import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sudmad_bench.components import Decomposer, TrainedDecomposer
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.training import TrainingSet, training_seed
from sudmad_bench.model import Example, Problem
from sudmad_bench.plugin.fitting import fit
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.resolving import DecomposerLike, resolve_decomposer


def train(
    decomposer: DecomposerLike, examples: str | os.PathLike[str] | Sequence[Example], seed: int = 0
) -> Decomposer:
    """The method with its model, for `decompose`, `cluster` and `AuthorClusterer`.

    `examples` is a training set as `run --train` takes it, all of which is used, or a list of
    `Example`. Nothing is recorded or guarded here, so score a method with `run`.
    """
    method = resolve_decomposer(decomposer)
    if not isinstance(method, TrainedDecomposer):
        raise InputError(f"{method.name} does not learn from examples. Use it as it is.")
    with contextlib.redirect_stdout(sys.stderr):
        if isinstance(examples, str | os.PathLike):
            examples = TrainingSet(os.fspath(examples), Registry.discover()).whole().examples()
        if not (examples := list(examples)) or not all(isinstance(e, Example) for e in examples):
            raise InputError("Train on a corpus's name or path, or on a list of sb.Example.")
        return fit(method, list(map(_checked, examples)), training_seed(seed))


def _checked(example: Example) -> Example:
    if not isinstance(example.problem, Problem) or not len(example.problem.sentences):
        raise InputError("An example's problem must be an sb.Problem with at least one sentence.")
    labels, size = np.asarray(example.labels), len(example.problem.sentences)
    if labels.shape != (size,) or labels.dtype.kind not in "biu" or labels.min() < 0:
        raise InputError(
            f"An example of {size} sentences needs {size} labels, numbered from 0. Give the"
            " authors' names in `names`."
        )
    if len(example.names) and labels.max() >= len(example.names):
        raise InputError(f"An example has the label {labels.max()}, and `names` has none for it.")
    return replace(example, labels=labels.astype(np.int64), names=tuple(example.names))
