"""What a command is given: the texts, other writers' works, and what is asked of the method."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any

from sudmad_bench.components import Decomposer
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.building import build_problem, checked_name
from sudmad_bench.manuscript.ignoring import Ignorable
from sudmad_bench.manuscript.wording import count
from sudmad_bench.model import Problem, Writings
from sudmad_bench.plugin.parameters import label_of
from sudmad_bench.support.progress import collected, stage
from sudmad_bench.text import formats
from sudmad_bench.text.extract import Kept
from sudmad_bench.text.files import MAX_FILE_BYTES, read_bytes
from sudmad_bench.text.manuscript import Manuscript, parse_manuscript
from sudmad_bench.text.names import composed, included_files, is_document, is_stray, natural_key
from sudmad_bench.text.ranges import FORMS, sentences_in
from sudmad_bench.text.tokens import tokenize

STANDARD_INPUT = Path("-")
MIN_WORDS = 30


def read_input(
    path: Path, encoding: str | None, lines: bool, keep: Kept, sections: str = "auto"
) -> Manuscript:
    """Read one file, or standard input if the path is "-"."""
    if path == STANDARD_INPUT:
        source, data = "Standard input", sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    else:
        source, data = shown_name(path), read_bytes(path)
    with stage("Reading the text"):  # Not sooner, or it would be drawn over what is being typed.
        return parse_manuscript(data, source, encoding, lines=lines, sections=sections, keep=keep)


def read_inputs(
    paths: Sequence[Path], encoding: str | None, lines: bool, keep: Kept
) -> list[Manuscript]:
    """Read several files, showing progress."""
    manuscripts = (read_input(path, encoding, lines, keep) for path in paths)
    return collected("Reading files", manuscripts, len(paths))


def shown_name(path: Path) -> str:
    """A path as text that can be printed, whatever bytes it holds."""
    return composed(os.fsencode(path).decode(errors="replace"))


def find_documents(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The files given and the documents below the folders given, and what else is there."""
    found: dict[str, Path] = {}
    others: dict[str, Path] = {}
    for path in paths:
        documents = [path]
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir can raise.
            below = sorted(_files_below(path), key=lambda file: natural_key(file.as_posix()))
            documents = list(filter(is_document, below))
            others |= {os.path.realpath(file): file for file in below}
        if not documents:
            raise InputError(
                f"{path} holds no documents. A folder is searched for files that end in"
                f" {', '.join(formats.suffixes())}; name any others one by one."
            )
        for document in documents:
            found.setdefault(os.path.realpath(document), document)
    parts = included_files(found.values()) if len(found) > 1 else set()
    wholes = [file for file in found.values() if file not in parts]
    return wholes, [file for real, file in others.items() if real not in found]


def _files_below(folder: Path) -> Iterator[Path]:
    """The files below a folder that are not hidden, and links to folders, unfollowed."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = filterfalse(is_stray, folders)
        links = (name for name in folders if Path(parent, name).is_symlink())
        yield from (Path(parent, name) for name in (*filterfalse(is_stray, names), *links))


@dataclass(frozen=True)
class ReferenceTexts:
    """Samples or a background as read: each writer's works, and the files passed over."""

    works: Mapping[str, Sequence[Manuscript]] = field(default_factory=dict)
    passed_over: Sequence[str] = ()

    @property
    def manuscripts(self) -> list[Manuscript]:
        """Every writer's works, in one list."""
        return [work for works in self.works.values() for work in works]

    @property
    def writings(self) -> Writings:
        """The works as a `Problem` holds them."""
        return {
            name: tuple(tuple((work.running or work).sentences) for work in works)
            for name, works in self.works.items()
        }


@dataclass(frozen=True)
class ReferenceFiles:
    """The files of samples or a background, by writer, to be checked before any is read."""

    files: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    others: Sequence[Path] = ()

    @property
    def paths(self) -> list[Path]:
        """Every writer's files, in one list."""
        return [path for paths in self.files.values() for path in paths]

    def refuse(self, texts: Iterable[Path], role: str) -> None:
        """Raise an `InputError` if one of `texts` is here, where it would confirm any answer."""
        own = set(map(os.path.realpath, self.paths))
        for text in texts:
            if os.path.realpath(text) in own:
                raise InputError(f"{text} is to be judged, so it cannot also be {role}. Move it.")

    def read(
        self, encoding: str | None = None, lines: bool = False, keep: Kept = frozenset()
    ) -> ReferenceTexts:
        """Read every file."""
        texts = read_inputs(self.paths, encoding, lines, keep)
        read = dict(zip(self.paths, texts, strict=True))
        works = {name: [read[path] for path in paths] for name, paths in self.files.items()}
        return ReferenceTexts(works, [shown_name(path) for path in self.others])


def named_value(option: str, argument: str, form: str) -> tuple[str, str]:
    """The two sides of an option's NAME=VALUE. `form` describes it in the error."""
    name, _, value = argument.partition("=")
    if not name.strip() or not value.strip():
        raise InputError(f"{option} takes {form}, not '{argument}'.")
    return checked_name(name), value.strip()


def known_writers(
    arguments: Iterable[str], manuscript: Manuscript
) -> tuple[str | None, ...] | None:
    """A writer's name or None for each sentence, or None if no passage is known.

    Each argument is NAME=RANGES, and counts the sentences that were skipped too.
    """
    whole = manuscript.whole or manuscript
    numbers = manuscript.kept or range(len(whole.sentences))
    known: list[str | None] = [None] * len(whole.sentences)
    for argument in arguments:
        name, place = named_value("--known", argument, f"NAME=FIRST-LAST, with {FORMS}")
        chosen = sentences_in([place], whole, "--known")
        if chosen.isdisjoint(numbers):
            raise InputError(f"--known {argument} holds no sentence that is judged. Widen it.")
        if clash := sorted(at for at in chosen if known[at] not in (None, name)):
            raise InputError(
                f"--known gives sentence {clash[0] + 1:,} to both {known[clash[0]]} and {name}."
                " Make the passages end before the next begins."
            )
        for at in chosen:
            known[at] = name
    return tuple(known[at] for at in numbers) if any(known) else None


def list_samples(arguments: Iterable[str]) -> ReferenceFiles:
    """The files that arguments of the form NAME=PATH give. A name may be repeated."""
    places = defaultdict(list)
    for argument in arguments:
        name, path = named_value("--sample", argument, "NAME=PATH, as in Twain=twain/")
        places[name].append(Path(os.path.expanduser(path)))  # noqa: PTH111 - Path's can raise.
    found = {name: find_documents(paths) for name, paths in places.items()}
    owners: dict[str, str] = {}
    for name, (files, _) in found.items():
        for file in files:
            if (other := owners.setdefault(os.path.realpath(file), name)) != name:
                raise InputError(f"{file} is a sample of both {other} and {name}. Give it to one.")
    return ReferenceFiles(
        {name: files for name, (files, _) in found.items()},
        [file for _, others in found.values() for file in others],
    )


def list_background(folder: Path | None) -> ReferenceFiles:
    """The files below a folder, in which each subfolder or loose file is one writer."""
    if folder is None:
        return ReferenceFiles()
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
    return ReferenceFiles(dict(writers), others)


@dataclass(frozen=True)
class AttributionRequest:
    """What is asked of a decomposer, besides the text.

    `n_authors` is None where the count is to be estimated. `known` has a name or None for each
    sentence of the manuscript, and `suspected` says of each whether it is in the passage to test.
    """

    decomposer: Decomposer
    n_authors: int | None
    seed: int
    samples: ReferenceTexts = field(default_factory=ReferenceTexts)
    background: ReferenceTexts = field(default_factory=ReferenceTexts)
    known: Sequence[str | None] | None = None
    ignore: Sequence[Ignorable] = ()
    stability: bool = False
    suspected: Sequence[bool] = ()

    def __post_init__(self) -> None:
        if self.n_authors is None and not self.decomposer.estimates_count:
            raise InputError(
                f"{self.decomposer.name} cannot estimate the number of authors."
                " Give it, as in --authors 2."
            )
        for name, works in self.samples.writings.items():
            require_words(chain.from_iterable(works), f"The sample of {name} is")

    def problem(self, manuscripts: Sequence[Manuscript]) -> tuple[Problem, list[int]]:
        """The problem that the method is given, and the unit of the result for each sentence.

        A unit is a document if there are several, and otherwise one of the manuscript's sentences.
        Verse that was read by line is given as whole sentences, each under its first line, since
        methods measure their windows in sentences.
        """
        texts = [(manuscript.running or manuscript).sentences for manuscript in manuscripts]
        given: dict[str, Any]
        if len(manuscripts) > 1:
            units = [number for number, text in enumerate(texts) for _ in text]
            given = {"documents": units}
        else:
            [book] = manuscripts
            units = list(book.running.first_lines if book.running else range(len(book.sentences)))
            given = {
                "sections": [book.sections[unit] for unit in units] if book.titles[1:] else None,
                "paragraphs": [book.paragraphs[unit] for unit in units],
                "known": self.known and [self.known[unit] for unit in units],
            }
        given |= {"samples": self.samples.writings, "background": self.background.writings}
        return build_problem(chain(*texts), self.n_authors, **given), units

    def __str__(self) -> str:
        return f"{label_of(self.decomposer)}, seed {self.seed}"


def require_words(sentences: Iterable[str], subject: str) -> None:
    """Raise an `InputError`, which opens with `subject`, if there are too few words to judge."""
    found = len(list(islice(chain.from_iterable(map(tokenize, sentences)), MIN_WORDS)))
    if found < MIN_WORDS:
        raise InputError(
            f"{subject} too short to judge: {count(found, 'word')} in all, where at least"
            f" {MIN_WORDS} are needed. Give more text."
        )
