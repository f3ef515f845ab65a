"""All that benchmarks/style_hmm_fit.py learns from the development writers, and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sudmad_decomposers.style_hmm.background import Background
from sudmad_decomposers.style_hmm.network import Network
from sudmad_decomposers.style_hmm.verdict import OneWriterTexts

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True, eq=False)
class Fitted:
    """The backgrounds, the networks for divisions and for names, and the verdict's reference."""

    backgrounds: Sequence[Background]
    divisions: Network
    names: Network
    reference: OneWriterTexts

    def save(self) -> None:
        """Replace the bundled files. Backgrounds keep three digits, which halves their size."""
        for old in DATA.glob("*.npz"):
            old.unlink()
        for name in ("divisions", "names", "reference"):
            _save(name, getattr(self, name), np.float32)
        for background in self.backgrounds:
            _save(f"background-{background.language}-{background.kind}", background, np.float16)


@cache
def bundled() -> Fitted:
    """Return the fit that comes with the method."""
    return Fitted(
        [Background(**_load(file)) for file in sorted(DATA.glob("background-*.npz"))],
        Network(**_load(DATA / "divisions.npz")),
        Network(**_load(DATA / "names.npz")),
        OneWriterTexts(**_load(DATA / "reference.npz")),
    )


def _save(name: str, value: Any, precision: type) -> None:
    """Write a dataclass's fields as arrays."""
    arrays: dict[str, Any] = {f.name: np.asarray(getattr(value, f.name)) for f in fields(value)}
    arrays |= {key: a.astype(precision) for key, a in arrays.items() if a.dtype.kind == "f"}
    np.savez_compressed(DATA / name, **arrays)


def _load(file: Path) -> Mapping[str, Any]:
    """Read the fields that `_save` wrote."""
    with np.load(file) as arrays:
        return {key: a.tolist() if a.dtype.kind == "U" else a for key, a in arrays.items()}
