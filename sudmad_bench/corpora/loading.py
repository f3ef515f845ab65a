"""Loading a corpus, given its name in the catalogue or its path."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import cast

from sudmad_bench.components import CorpusLoader
from sudmad_bench.corpora.catalogue import FILE_NAME, CatalogueEntry, Download, read_catalogue
from sudmad_bench.corpora.downloads import DATA_VARIABLE, data_folder, fetch, location
from sudmad_bench.corpora.manifest import cached_problem, read_manifest, read_problems
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.model import STRUCTURE, Corpus, Document
from sudmad_bench.plugin.contract import blaming
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.support.digests import digest
from sudmad_bench.support.progress import watcher

Wanted = Callable[[Corpus], bool]
"""Given a problem without its text, it says whether to load it."""


@dataclass(frozen=True)
class LoadedCorpus:
    """A corpus as it was loaded, with its name and checksums.

    `parts` is one corpus to be merged, or several ready-made problems. `checksums` has the SHA-256
    of each download, and under "text" that of what was loaded. A manifest's downloads count as
    its "version", whichever problems were loaded. `listed` has every part, perhaps without its
    text, and `missing` says by name why any that was wanted could not be loaded.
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
    wanted: Wanted | None = None,
) -> LoadedCorpus:
    """Load a catalogue entry or, if there is none of that name, a file or folder.

    A bare name that is not in the current folder is looked for in the data folder. Of a corpus with
    a manifest, only the `wanted` problems are downloaded and read. Any other is loaded whole.
    """
    name, entry = _find(name_or_path, read_catalogue(catalogue))
    name = storable(name)
    if entry.manifest:
        return _load_listed(name, entry.manifest, registry, download, wanted)
    if entry.path and not os.path.exists(entry.path):  # noqa: PTH110 - Path.exists can raise.
        raise InputError(f"The corpus '{name}' is not at {entry.path}. Check the path.")
    if not download:
        _require_downloaded(name, entry.downloads)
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
    if entry.language.isalpha():  # An entry may list several languages.
        parts = tuple(replace(part, language=part.language or entry.language) for part in parts)
    checksums = {each.file: each.sha256 for each in entry.downloads}
    return LoadedCorpus(name, parts, loader, checksums | {"text": text}, parts)


def _load_listed(
    name: str, path: Path, registry: Registry, download: bool, wanted: Wanted | None
) -> LoadedCorpus:
    """Load the wanted problems of a manifest, from the cache where it has them."""
    from sudmad_bench.support.progress_display import showing_progress

    manifest = read_manifest(path)
    listed = tuple(problem.without_text() for problem in manifest.problems)
    asked = [p for p in manifest.problems if not wanted or wanted(p.without_text())]
    found = {problem.part: part for problem in asked if (part := cached_problem(problem))}
    unread = [problem for problem in asked if problem.part not in found]
    if not download:
        _require_downloaded(name, [file for each in unread for file in manifest.files_of(each)])
    with showing_progress() if unread and not watcher.get() else contextlib.nullcontext():
        fresh, missing = read_problems(manifest, unread, partial(read_documents, registry))
    found |= fresh
    loaded = [problem for problem in asked if problem.part in found]
    checksums = {
        "version": f"{manifest.version} {manifest.digest}",
        "text": digest([(problem.part, problem.digest) for problem in loaded]),
    }
    parts = tuple(found[problem.part] for problem in loaded)
    return LoadedCorpus(name, parts, CorpusLoader(), checksums, listed, missing)


def read_documents(registry: Registry, loader_name: str, path: Path) -> list[Document]:
    """Return all the documents that a loader finds in one file."""
    loader = cast(CorpusLoader, registry.create("loader", loader_name, {}))
    with blaming(f"The loader '{loader_name}'"), in_plugin_folder(loader):
        loaded = loader.load([path])
    parts = [loaded] if isinstance(loaded, Corpus) else loaded
    return [document for part in parts for document in part.documents]


def _require_downloaded(name: str, downloads: Sequence[Download]) -> None:
    """Raise `InputError` unless all these files are in the data folder."""
    if not all(map(os.path.lexists, map(location, downloads))):
        raise InputError(
            f"The corpus '{name}' is not downloaded: `corpora fetch {name}` does that."
        )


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
    names = [name for name in names if not claims[name].gives_way] or names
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
    documents, samples = (
        tuple(replace(d, author=storable(d.author)) for d in own)
        for own in (part.documents, part.samples)
    )
    return replace(part, documents=documents, samples=samples, part=storable(part.part))


def _digest(parts: Sequence[Corpus]) -> str:
    """Return the SHA-256 of the names, sentences and annotations, apart from the structure."""
    digest = hashlib.sha256()
    for part in parts:
        for document in (*part.documents, *part.samples):
            fields = (part.part, document.author, *document.sentences)
            for layer in sorted(document.annotations.keys() - STRUCTURE.values()):
                fields += (layer, *document.annotations[layer])
            digest.update(("\n".join(fields) + "\0").encode(errors="replace"))
    return digest.hexdigest()
