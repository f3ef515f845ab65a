"""Training a method in this process, to label texts of one's own."""

import contextlib
import os
import sys
from collections.abc import Sequence

from sudmad_bench.components import Decomposer, TrainedDecomposer
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.training import TrainingSet, training_seed
from sudmad_bench.model import Example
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
        return fit(method, examples, training_seed(seed))
