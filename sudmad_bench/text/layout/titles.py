"""A section's title, from the headings that it stands under."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from sudmad_bench.text.extract import Heading

_MOST_PARTS = 4


def section_titles(headings: Sequence[Heading], passed: Iterable[int]) -> list[str]:
    """`passed` says, for each section, how many of the headings come before its text."""
    paths: list[list[Heading]] = []
    for first, stop in pairwise([0, *passed]):
        paths.append(_path(paths[-1] if paths else [], headings[first:stop]))
    # What encloses every section is the book's title, which says nothing of where a sentence is.
    if paths[1:] and len({path[0] for path in paths if path}) == 1:
        paths = [path[1:] or path for path in paths]
    return [joined_title(heading.title for heading in path) for path in paths]


def joined_title(labels: Iterable[str]) -> str:
    return ", ".join(label.rstrip(".,:") or label for label in dict.fromkeys(labels) if label)


def _path(before: Sequence[Heading], run: Sequence[Heading]) -> list[Heading]:
    """The headings that are still open after a run of them with no prose between."""
    path = list(before)
    for at, heading in enumerate(run):
        is_subtitle = at and _is_written(heading) and _is_written(run[at - 1])
        if not at or heading.title or any(map(_is_written, run[at + 1 : at + 2])):
            path = [outer for outer in path if outer.level < heading.level + bool(is_subtitle)]
        # A division's number, or its entry in the contents, yields to its heading in the text.
        yields = not _is_written(heading) and any(map(_is_written, run[at + 1 : at + 2]))
        if heading.title and not yields:
            path = [*path, heading][-_MOST_PARTS:]
    return path


def _is_written(heading: Heading) -> bool:
    return heading.end > heading.start
