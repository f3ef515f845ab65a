"""Writing a file from a database, so that neither the database nor an earlier file is at risk."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from sudmad_bench.errors import InputError
from sudmad_bench.report.common.pages import check_output
from sudmad_bench.store.connection import Database


@contextmanager
def draft_of(path: Path, suffixes: Collection[str], database: Database) -> Iterator[Path]:
    """A temporary file to write. It takes the place of `path` if the block ends without error."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell what to write to {path}. End it in {' or '.join(suffixes)}.")
    check_output(path, [database.path] if database.path else [])
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another"
            " path. An earlier file of that name is unchanged."
        ) from error
