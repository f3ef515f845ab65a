"""A DataFrame as a corpus. It is saved as a file, so that every command can read it again."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from sudmad_bench.errors import InputError
from sudmad_bench.support.digests import digest_bytes
from sudmad_bench.support.places import CACHE_VARIABLE, cache_folder

if TYPE_CHECKING:
    import pandas as pd

CorpusPlace: TypeAlias = "str | Path | pd.DataFrame | None"
"""Where a corpus is now if it has moved, or the DataFrame that it was."""
FRAME, TRAINING_FRAME = "dataframe", "training-dataframe"


def is_rows(corpus: Any) -> bool:
    """Say whether something is a list of rows, from which a DataFrame can be made."""
    return isinstance(corpus, list) and bool(corpus) and all(isinstance(r, Mapping) for r in corpus)


def as_source(corpus: Any, name: str = FRAME) -> Any:
    """Return a path, DataFrame or rows as what `load_corpus` takes, and anything else as it is.

    A DataFrame is saved in the cache as `name`.jsonl, in a folder that is named after its content.
    """
    if is_rows(corpus):
        import pandas as pd

        corpus = pd.DataFrame(corpus, dtype=object)
    if not hasattr(corpus, "to_json"):
        return os.fspath(corpus) if isinstance(corpus, os.PathLike) else corpus
    try:
        frame = corpus.reset_index([n for n in corpus.index.names if n and n not in corpus])
        lines = frame.to_json(orient="records", lines=True, date_format="iso", default_handler=str)
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"Cannot read the {type(corpus).__name__} as a corpus ({error}). Give a pandas"
            " DataFrame with only the columns of the texts and their labels."
        ) from error
    data = lines.encode()
    path = cache_folder().absolute() / "dataframes" / digest_bytes(data) / f"{name}.jsonl"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(data)
        Path(draft.name).replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot save the DataFrame in {path.parent}: {error.strerror}. Set {CACHE_VARIABLE} to"
            " a folder that can be written."
        ) from error
    return str(path)
