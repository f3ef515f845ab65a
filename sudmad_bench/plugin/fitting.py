"""Training a decomposer, and joining it to its model."""

import pickle
from collections.abc import Sequence
from typing import Any

from sudmad_bench.components import Decomposer, TrainedDecomposer
from sudmad_bench.model import Example, Problem
from sudmad_bench.plugin.one_file import at_home


class Fitted(Decomposer):
    """A trained method with its model, which serves like any other decomposer."""

    method: TrainedDecomposer
    model: Any

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.method.name

    @property
    def estimates_count(self) -> bool:  # type: ignore[override]
        return self.method.estimates_count

    def decompose(self, problem: Problem, seed: int) -> Any:
        with at_home(self.method):
            return self.method.predict(self.model, problem, seed)


def fit(method: TrainedDecomposer, examples: Sequence[Example], seed: int) -> Fitted:
    with at_home(method):
        return Fitted(method=method, model=method.train(examples, seed))


def packed_model(fitted: Fitted) -> bytes:
    import cloudpickle

    with at_home(fitted.method):
        try:
            return bytes(cloudpickle.dumps(fitted.model))
        except Exception as error:
            raise TypeError(f"The model cannot be sent to other workers: {error}") from error


def unpacked_model(method: TrainedDecomposer, packed: bytes) -> Fitted:
    with at_home(method):
        return Fitted(method=method, model=pickle.loads(packed))
