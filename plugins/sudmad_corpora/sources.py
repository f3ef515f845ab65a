"""Files in a folder or a zip archive, reached in the same way."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sudmad_bench as sb
from sudmad_bench.text import files
from sudmad_bench.text.names import is_stray, natural_key

Entry = Path | zipfile.Path


def only_path(paths: Sequence[Path], loader: str) -> Path:
    """Return the one path that a loader was given, or refuse any other number."""
    if len(paths) != 1:
        raise sb.InputError(
            f"The loader '{loader}' reads one file or folder, but the catalogue entry gives "
            f"{len(paths)}. Give it a `path` or one download."
        )
    return paths[0]


@contextmanager
def opened(path: Path, inside: str = "") -> Iterator[Entry]:
    """Yield the folder `inside` a folder or a zip archive."""
    if path.is_dir():
        yield _folder(path / inside)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            files.check_size(sum(member.file_size for member in archive.infolist()), str(path))
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise sb.InputError(f"{path} has a password. Unpack it, and give the folder.")
            yield _folder(zipfile.Path(archive, f"{inside.strip('/')}/".lstrip("/")))
    except (zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise sb.InputError(
            f"{path} is not a folder or a readable zip archive ({error}). "
            "Give a folder that holds the texts."
        ) from error


def is_folder(path: Path) -> bool:
    """Return whether a path is a folder or a zip archive."""
    return path.is_dir() or path.suffix.lower() == ".zip"


def holds(path: Path, find: Callable[[Entry], Iterable[object]]) -> bool:
    """Return whether the path is a folder or a zip archive in which `find` finds anything."""
    if not is_folder(path):
        return False
    with opened(path) as folder:
        return any(True for _ in find(folder))


def children(folder: Entry) -> list[Entry]:
    """Return a folder's entries in natural order, without stray files."""
    kept = (entry for entry in folder.iterdir() if not is_stray(entry.name))
    return sorted(kept, key=lambda entry: natural_key(entry.name))


def subfolders(folder: Entry) -> list[Entry]:
    """Return a folder's folders in natural order."""
    return [entry for entry in children(folder) if entry.is_dir()]


def content(entry: Entry) -> bytes:
    """Return a file's bytes."""
    if isinstance(entry, Path):
        return files.read_bytes(entry)
    with entry.open("rb") as file:  # No more than its stated size, whatever it would unpack to.
        return file.read(entry.root.getinfo(entry.at).file_size)


def read_json(entry: Entry) -> Any:
    """Return the value in a JSON file."""
    if not entry.is_file():
        raise sb.InputError(f"{entry} is missing, and the problems cannot be read without it.")
    try:
        return json.loads(content(entry))
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise sb.InputError(f"{entry} is not valid JSON ({error}). Restore the file.") from error


def write_json(value: object, path: Path) -> None:
    """Write a JSON file, and make its folder if need be."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value) + "\n", encoding="utf-8")
    except OSError as error:
        raise sb.InputError(
            f"Cannot write {path}: {error.strerror}. Choose another folder."
        ) from error


def _folder(entry: Entry) -> Entry:
    """Return the entry if it is a folder, or refuse it."""
    is_root = isinstance(entry, zipfile.Path) and not entry.at
    if not is_root and not (entry.exists() and entry.is_dir()):
        raise sb.InputError(f"There is no folder {entry}. Check the option `inside`.")
    return entry


def read_utf8(entry: Entry) -> str:
    """Return the text of a file that must be in UTF-8."""
    return files.decode(content(entry), str(entry), "utf-8")
