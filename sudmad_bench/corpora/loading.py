"""Loading a corpus, given its name in the catalogue or its path."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from sudmad_bench.components import CorpusLoader
from sudmad_bench.corpora.catalogue import FILE_NAME, CatalogueEntry, read_catalogue
from sudmad_bench.corpora.downloads import DATA_VARIABLE, data_folder, fetch, location
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.model import STRUCTURE, Corpus
from sudmad_bench.plugin.contract import blaming
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.plugin.registry import Registry


@dataclass(frozen=True)
class LoadedCorpus:
    """A corpus as it was loaded, with its name and checksums.

    `parts` is one corpus to be merged, or several ready-made problems. `checksums` has the SHA-256
    of each download, and under "text" that of what was loaded.
    """

    name: str
    parts: tuple[Corpus, ...]
    loader: CorpusLoader
    checksums: Mapping[str, str]
    listed: tuple[Corpus, ...] = ()
    missing: Mapping[str, str] = field(default_factory=dict)


def load_corpus(
    name_or_path: str,
    registry: Registry,
    catalogue: Path | None = None,
    *,
    download: bool = True,
    wanted: Callable[[Corpus], bool] | None = None,
) -> LoadedCorpus:
    """Load a catalogue entry or, if there is none of that name, a file or folder.

    A bare name that is not in the current folder is looked for in the data folder.
    """
    name, entry = _find(name_or_path, read_catalogue(catalogue))
    name = storable(name)
    if entry.path and not os.path.exists(entry.path):  # noqa: PTH110 - Path.exists can raise.
        raise InputError(f"The corpus '{name}' is not at {entry.path}. Check the path.")
    if not (download or entry.path or all(map(os.path.lexists, map(location, entry.downloads)))):
        raise InputError(
            f"The corpus '{name}' is not downloaded: `corpora fetch {name}` does that."
        )
    paths = [entry.path] if entry.path else list(map(fetch, entry.downloads))
    with blaming(f"The loader of '{name}'"):
        try:
            loader_name = entry.loader or _recognise(paths[0], registry)
            loader = cast(CorpusLoader, registry.create("loader", loader_name, entry.options))
            with in_plugin_folder(loader):
                loaded = loader.load(paths)
        except OSError as error:
            raise InputError(f"Cannot read the corpus '{name}': {error}.") from error
        parts = _usable([loaded] if isinstance(loaded, Corpus) else loaded, name, entry.authors)
        text = _digest(parts)
    checksums = {each.file: each.sha256 for each in entry.downloads}
    return LoadedCorpus(name, parts, loader, checksums | {"text": text}, parts)


def corpus_source(asked: str, corpus: LoadedCorpus) -> str:
    """Return the value of `--corpus` that finds this corpus from any folder."""
    return os.path.abspath(asked) if os.path.exists(asked) else corpus.name  # noqa: PTH100, PTH110


def load_inputs(path: Path, registry: Registry) -> tuple[CorpusLoader, Sequence[Corpus]]:
    """Return the loader and the problems of a shared task's folder that has no truth."""
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"There is no folder {path}. Check the path.")
    loader = cast(CorpusLoader, registry.create("loader", _recognise(path, registry), {}))
    with in_plugin_folder(loader):
        return loader, loader.load_inputs(path)


def _find(name_or_path: str, entries: Mapping[str, CatalogueEntry]) -> tuple[str, CatalogueEntry]:
    """Return the corpus's name and its catalogue entry, which is made up for a path."""
    if (name := name_or_path.strip().casefold()) in entries:
        return name, entries[name]
    path = Path(name_or_path).expanduser()
    bare = name and path.name == name_or_path and not os.path.exists(path)  # noqa: PTH110
    if bare and os.path.exists(supplied := data_folder() / name_or_path):  # noqa: PTH110
        return name_or_path, CatalogueEntry(path=supplied)
    if name and (os.path.exists(path) or path.name != name_or_path or path.suffix):  # noqa: PTH110
        return path.resolve().name, CatalogueEntry(path=path)
    raise InputError(
        f"{unknown_name('corpus', name_or_path, entries)} If it is a folder that you supply, put"
        f" '{name_or_path}' in the current folder or in {data_folder()} ({DATA_VARIABLE}), laid"
        " out as author/document.txt or as PAN publishes it."
    )


def _recognise(path: Path, registry: Registry) -> str:
    """Return the name of the one loader that claims a path. A subclass wins over its base."""
    classes = cast(Mapping[str, type[CorpusLoader]], registry.classes("loader"))
    claims = {}
    for name, loader in classes.items():
        with in_plugin_folder(loader):
            if loader.recognises(path):
                claims[name] = loader
    extended = {base for loader in claims.values() for base in loader.__mro__[1:]}
    names = sorted(name for name, loader in claims.items() if loader not in extended)
    if len(names) == 1:
        return names[0]
    if names:
        raise InputError(
            f"Several loaders can read {path}: {', '.join(names)}. Give it an entry in "
            f"{FILE_NAME}, with `path` and `loader`."
        )
    raise InputError(
        f"Found no corpus in {path}. Give a folder laid out as author/document.txt or a table of "
        f"author and text, or name a `loader` for it in {FILE_NAME}."
    )


def _usable(parts: Sequence[Corpus], name: str, authors: Sequence[str]) -> tuple[Corpus, ...]:
    """Return the parts with only the wanted authors, and without empty documents."""
    parts = list(map(_with_storable_names, parts))
    found = {author for part in parts for author in part.authors}
    wanted = {author.casefold() for author in authors or found}
    if missing := sorted(wanted - {author.casefold() for author in found}):
        raise unknown_name(f"author of '{name}'", missing[0], found)
    kept = tuple(
        replace(
            part,
            documents=tuple(
                d for d in part.documents if d.sentences and d.author.casefold() in wanted
            ),
        )
        for part in parts
    )
    if not kept or not all(part.documents for part in kept):
        raise InputError(f"The corpus '{name}' is empty. Check that its files hold text.")
    return kept


def storable(name: str) -> str:
    """Return a file name with any bytes that are not UTF-8 written out, as in `caf\\xe9`."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _with_storable_names(part: Corpus) -> Corpus:
    """Return a part whose own name and authors' names a database can hold."""
    documents = tuple(replace(d, author=storable(d.author)) for d in part.documents)
    return replace(part, documents=documents, part=storable(part.part))


def _digest(parts: Sequence[Corpus]) -> str:
    """Return the SHA-256 of the names, sentences and annotations, apart from the structure."""
    digest = hashlib.sha256()
    for part in parts:
        for document in part.documents:
            fields = (part.part, document.author, *document.sentences)
            for layer in sorted(document.annotations.keys() - STRUCTURE.values()):
                fields += (layer, *document.annotations[layer])
            digest.update(("\n".join(fields) + "\0").encode(errors="replace"))
    return digest.hexdigest()
