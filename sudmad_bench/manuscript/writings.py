"""Other writing that a user supplies: candidates' samples, and a background of other writers."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sudmad_bench.errors import InputError
from sudmad_bench.experiment.building import checked_name
from sudmad_bench.manuscript.reading import find_documents, read_inputs, shown_name
from sudmad_bench.model import Writings
from sudmad_bench.text.manuscript import Manuscript

Files = Mapping[str, Sequence[Path]]
"""A writer's name to their works."""


@dataclass(frozen=True)
class Shelf:
    """Writers' works as they were read, and the files beside them that were not."""

    works: Mapping[str, Sequence[Manuscript]] = field(default_factory=dict)
    passed_over: Sequence[str] = ()

    @property
    def manuscripts(self) -> list[Manuscript]:
        return [work for works in self.works.values() for work in works]

    @property
    def writings(self) -> Writings:
        return {
            name: tuple(tuple((work.running or work).sentences) for work in works)
            for name, works in self.works.items()
        }


@dataclass(frozen=True)
class Listing:
    """The files of a `Shelf`, which can be checked before any is read."""

    files: Files = field(default_factory=dict)
    others: Sequence[Path] = ()

    @property
    def paths(self) -> list[Path]:
        return [path for paths in self.files.values() for path in paths]

    def refuse(self, texts: Iterable[Path], role: str) -> None:
        """A text that is compared with itself would confirm any answer."""
        own = set(map(os.path.realpath, self.paths))
        for text in texts:
            if os.path.realpath(text) in own:
                raise InputError(f"{text} is to be judged, so it cannot also be {role}. Move it.")

    def read(self, encoding: str | None = None, lines: bool = False) -> Shelf:
        read = dict(zip(self.paths, read_inputs(self.paths, encoding, lines), strict=True))
        works = {name: [read[path] for path in paths] for name, paths in self.files.items()}
        return Shelf(works, [shown_name(path) for path in self.others])


def named(option: str, argument: str, form: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE."""
    name, _, value = argument.partition("=")
    if not name.strip() or not value.strip():
        raise InputError(f"{option} takes {form}, not '{argument}'.")
    return checked_name(name), value.strip()


def list_samples(arguments: Iterable[str]) -> Listing:
    """From `--sample NAME=PATH`. A name may be given more than once."""
    places = defaultdict(list)
    for argument in arguments:
        name, path = named("--sample", argument, "NAME=PATH, as in Twain=twain/")
        places[name].append(Path(os.path.expanduser(path)))  # noqa: PTH111 - Path's can raise.
    found = {name: find_documents(paths) for name, paths in places.items()}
    owners: dict[str, str] = {}
    for name, (files, _) in found.items():
        for file in files:
            if (other := owners.setdefault(os.path.realpath(file), name)) != name:
                raise InputError(f"{file} is a sample of both {other} and {name}. Give it to one.")
    return Listing(
        {name: files for name, (files, _) in found.items()},
        [file for _, others in found.values() for file in others],
    )


def list_background(folder: Path | None) -> Listing:
    """A subfolder is a writer and a file is a work. Each loose file has a writer of its own."""
    if folder is None:
        return Listing()
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir can raise.
        raise InputError(
            f"The background must be a folder, and {folder} is not one. Lay it out as"
            " FOLDER/writer/work.txt."
        )
    files, others = find_documents([folder])
    writers = defaultdict(list)
    for file in files:
        writers[shown_name(Path(file.relative_to(folder).parts[0]))].append(file)
    if len(writers) < 2:
        raise InputError(
            f"The background {folder} has only one writer, so it cannot show how writers differ."
            " Give each of two or more a subfolder."
        )
    return Listing(dict(writers), others)
