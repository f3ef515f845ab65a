"""The problems of PAN's style change and author clustering tasks, and their solution files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, combinations, pairwise
from pathlib import Path
from typing import Any

import sudmad_bench as sb
from sudmad_bench.labels import to_runs
from sudmad_bench.model import Labels
from sudmad_corpora import sources
from sudmad_corpora.sources import Entry

_PROBLEM = re.compile(r"problem-\d+\.txt")
_BLANK_LINE = re.compile(r"\n\r?\n")
_SPACED = re.compile(r"[^\n]+(?:\n\r?\n[^\n]+)*\n*")
_MAX_DEPTH = 3


class PanStyleChange(sb.CorpusLoader):
    """PAN style change problems, 2021 onwards. Each line is a unit to be labelled."""

    name = "pan-style-change"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return sources.holds(path, _style_datasets)

    def load(self, paths: Sequence[Path]) -> list[sb.Corpus]:
        with sources.opened(sources.only_path(paths, self.name)) as root:
            return [_style_problem(*found) for found in _problem_files(root)]

    def load_inputs(self, path: Path) -> list[sb.Corpus]:
        """Return the problems with no authors. Truth files are not read."""
        from sudmad_bench.text.sentences import normalise

        with sources.opened(path) as root:
            texts = {
                part: sources.read_utf8(folder / name)
                for folder, name, part in _problem_files(root)
            }
        # With no truth to count against, only the whole folder can show 2021's blank lines.
        spaced = all(_SPACED.fullmatch(text) for text in texts.values())
        problems = []
        for part, text in texts.items():
            units = _BLANK_LINE.split(text.rstrip()) if spaced else text.split("\n")
            problems.append(sb.Corpus((sb.Document("", "0", tuple(map(normalise, units))),), part))
        return problems

    def write_solution(self, corpus: sb.Corpus, labels: Labels, folder: Path) -> None:
        # The format has no way to abstain: such a unit goes to the author before it.
        assigned = [label for label in labels.tolist() if label != sb.UNASSIGNED] or [0]
        numbers = {label: number for number, label in enumerate(dict.fromkeys(assigned), 1)}
        authors = list(accumulate(labels.tolist(), lambda last, x: numbers.get(x, last), initial=1))
        solution = {
            "multi-author": int(len(numbers) > 1),
            "changes": [int(a != b) for a, b in pairwise(authors[1:])],
            "paragraph-authors": authors[1:],
        }
        dataset, _, problem = corpus.part.rpartition("/")
        sources.write_json(solution, folder / dataset / f"solution-{problem}.json")


def _style_datasets(
    folder: Entry, at: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Entry]]:
    """Yield each folder that holds style change problems, with its path below the root."""
    if any(_PROBLEM.fullmatch(entry.name) for entry in folder.iterdir()):
        yield at, folder
    elif len(at) < _MAX_DEPTH:
        for sub in sources.subfolders(folder):
            yield from _style_datasets(sub, (*at, sub.name))


def _prefixes(paths: Sequence[tuple[str, ...]]) -> list[str]:
    """Return each dataset's prefix for its problems' names.

    PAN's evaluators look in `easy/`, so a level that tells no datasets apart is left out.
    """
    if len(paths) == 1:
        paths = [paths[0][:1]]
    elif len(set(map(len, paths))) == 1:
        levels = [level for level in zip(*paths, strict=True) if len(set(level)) > 1]
        paths = list(zip(*levels, strict=True))
    return ["".join(f"{name}/" for name in path) for path in paths]


def _problem_files(root: Entry) -> Iterator[tuple[Entry, str, str]]:
    """Yield each style change problem's folder, file name and part name."""
    datasets = dict(_style_datasets(root))
    for prefix, folder in zip(_prefixes(list(datasets)), datasets.values(), strict=True):
        for file in sources.children(folder):
            if _PROBLEM.fullmatch(file.name):
                yield folder, file.name, prefix + file.name.removesuffix(".txt")


def _style_problem(folder: Entry, file_name: str, part: str) -> sb.Corpus:
    """Return a style change problem, with a document for each run by one author."""
    authors, changes_only, count = _style_truth(
        folder / f"truth-{file_name.removesuffix('.txt')}.json"
    )
    units = _units(folder / file_name, len(authors))
    segments = tuple(
        sb.Document(
            f"{'segment' if changes_only else 'author'}-{author}", str(start), units[start:stop]
        )
        for start, stop, author in to_runs(authors)
    )
    return sb.Corpus(segments, part, changes_only=changes_only, stated_authors=count)


def _style_truth(file: Entry) -> tuple[list[int], bool, int | None]:
    """Return a label a unit, whether those only number segments, and the count of authors."""
    match truth := _read_truth(file):
        case {"changes": list(changes)} if all(change in (0, 1) for change in changes):
            segments = list(accumulate(map(int, changes), initial=1))
        case _:
            raise sb.InputError(f'{file} needs "changes", a list of 0 and 1. Restore the file.')
    count = truth.get("authors")
    if count is not None and not (isinstance(count, int) and count >= 1):
        raise sb.InputError(f'"authors" in {file} is not a count. Restore the file.')
    match truth.get("paragraph-authors"):
        case None:
            return segments, True, count
        case list(authors) if all(isinstance(author, int) for author in authors):
            if len(authors) == len(segments) and [a != b for a, b in pairwise(authors)] == changes:
                return authors, False, count
    raise sb.InputError(f'"paragraph-authors" and "changes" disagree in {file}. Restore the file.')


def _units(file: Entry, expected: int) -> tuple[str, ...]:
    """Return a problem's lines. As in PAN's verifiers, only a line feed ends one, even if empty."""
    from sudmad_bench.text.sentences import normalise

    text = sources.read_utf8(file)
    # The later forms are for a final line feed added by an editor, and for 2021's blank lines.
    for units in (text.split("\n"), text.rstrip().split("\n"), _BLANK_LINE.split(text.rstrip())):
        if len(units) == expected:
            return tuple(map(normalise, units))
    lines = text.count("\n") + 1
    raise sb.InputError(
        f"{file} has {lines} lines, but its truth file describes {expected}. Restore both files."
    )


class PanClustering(sb.CorpusLoader):
    """PAN author clustering problems, 2016 and 2017. Each document is a unit to be labelled."""

    name = "pan-clustering"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return sources.holds(path, _clustering_datasets)

    def load(self, paths: Sequence[Path]) -> list[sb.Corpus]:
        with sources.opened(sources.only_path(paths, self.name)) as root:
            return [
                _clustering_problem(dataset / name, part, _authors(dataset, name))
                for dataset, name, part in _problem_folders(root)
            ]

    def load_inputs(self, path: Path) -> list[sb.Corpus]:
        """Return the problems with no authors. Truth files are not read."""
        with sources.opened(path) as root:
            return [
                _clustering_problem(dataset / name, part, {})
                for dataset, name, part in _problem_folders(root)
            ]

    def write_solution(self, corpus: sb.Corpus, labels: Labels, folder: Path) -> None:
        # The format has no way to abstain: such a document is a cluster of its own.
        clusters: dict[int | str, list[str]] = {}
        for document, label in zip(corpus.documents, labels.tolist(), strict=True):
            key = document.name if label == sb.UNASSIGNED else label
            clusters.setdefault(key, []).append(document.name)
        clustering = [[{"document": name} for name in names] for names in clusters.values()]
        ranking = [
            {"document1": first, "document2": second, "score": 1.0}
            for names in clusters.values()
            for first, second in combinations(names, 2)
        ]
        sources.write_json(clustering, folder / corpus.part / "clustering.json")
        sources.write_json(ranking, folder / corpus.part / "ranking.json")


def _read_truth(file: Entry) -> Any:
    """Return the JSON of a truth file, which must exist."""
    if not file.is_file():
        raise sb.InputError(
            f"{file} is missing, and nothing can be scored without it. To answer problems that"
            " have no truth, use `sudmad-bench solutions --input`."
        )
    return sources.read_json(file)


def _problem_folders(root: Entry) -> Iterator[tuple[Entry, str, str]]:
    """Yield each clustering problem's dataset, folder name and part name."""
    datasets = _clustering_datasets(root)
    for dataset in datasets:
        for name in _problem_names(dataset):
            yield dataset, name, f"{dataset.name}/{name}" if len(datasets) > 1 else name


def _clustering_datasets(folder: Entry) -> list[Entry]:
    """Return the folder, or those just inside it, that hold clustering problems."""
    return [
        candidate
        for candidate in (folder, *sources.subfolders(folder))
        if (candidate / "info.json").exists()
        and any(sub.name.startswith("problem") for sub in sources.subfolders(candidate))
    ]


def _problem_names(dataset: Entry) -> list[str]:
    """Return the problem folders that a dataset's `info.json` lists."""
    info = dataset / "info.json"
    present = [sub.name for sub in sources.subfolders(dataset)]
    try:
        names = [problem["folder"] for problem in sources.read_json(info)]
    except (KeyError, TypeError) as error:
        raise sb.InputError(f'{info} needs a list of objects with a "folder" each.') from error
    for name in names:
        if name not in present:
            raise sb.InputError(f"{info} lists '{name}', but there is no such folder beside it.")
    return names


def _texts(folder: Entry) -> list[Entry]:
    """Return a clustering problem's text files."""
    texts = [file for file in sources.children(folder) if file.name.endswith(".txt")]
    if not texts:
        raise sb.InputError(f"{folder} holds no .txt documents. Restore the folder.")
    return texts


def _authors(dataset: Entry, name: str) -> dict[str, str]:
    """Return the author of each of a clustering problem's files, by file name."""
    truth = dataset / "truth" / name / "clustering.json"
    texts = _texts(dataset / name)
    try:
        members = [
            (member["document"], f"author-{number}")
            for number, cluster in enumerate(_read_truth(truth), 1)
            for member in cluster
        ]
        authors = dict(members)
    except (KeyError, TypeError) as error:
        raise sb.InputError(f'{truth} needs lists of objects with a "document" each.') from error
    if len(members) != len(texts) or set(authors) != {file.name for file in texts}:
        raise sb.InputError(f"{truth} must name each text in {dataset / name} exactly once.")
    return authors


def _clustering_problem(folder: Entry, part: str, authors: Mapping[str, str]) -> sb.Corpus:
    """Return a clustering problem, whose units are its documents."""
    from sudmad_bench.text.sentences import split_sentences

    documents = []
    for file in _texts(folder):
        sentences = split_sentences(sources.read_utf8(file))
        # A document without words is still a unit that the evaluator expects.
        documents.append(
            sb.Document(authors.get(file.name, ""), file.name, tuple(sentences or [""]))
        )
    return sb.Corpus(tuple(documents), part, unit="documents")
