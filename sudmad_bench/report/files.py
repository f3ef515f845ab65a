"""Writing a command's output files, without risk to its inputs or to an earlier file."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sudmad_bench.errors import InputError

if TYPE_CHECKING:  # `decompose` needs no database, and should not wait for its imports.
    from sudmad_bench.store.connection import Database


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input."""
    with _writing(path):
        existed = path.exists()
        if existed and any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
        path.open("ab").close()
        if not existed:
            path.resolve().unlink()


def write_page(path: Path, page: str) -> None:
    """Write text as UTF-8, with a question mark for each stray byte of a quoted file name."""
    with _writing(path):
        path.write_text(page, encoding="utf-8", errors="replace")


@contextmanager
def draft_of(path: Path, suffixes: Collection[str], database: "Database") -> Iterator[Path]:
    """Give a temporary file, which takes the place of `path` if the block ends without error."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell what to write to {path}. End it in {' or '.join(suffixes)}.")
    check_output(path, [database.path] if database.path else [])
    target = path.resolve()
    advice = "Free some space or choose another path. An earlier file of that name is unchanged."
    with (
        _writing(path, advice),
        tempfile.TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder,
    ):
        draft = Path(folder, "draft")
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def _writing(path: Path, advice: str = "Choose another path.") -> Iterator[None]:
    """Turn the system's refusal to write into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. {advice}") from error
