"""What a format's reader hands on: a text, and whatever the format says about its structure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from sudmad_bench.errors import unknown_name

PLAIN = "plain text"


class NonProse(StrEnum):
    """The kinds of text that are not the author's prose. The values are shown to the user."""

    GUTENBERG = "Project Gutenberg's header and licence"
    METADATA = "metadata"
    FRONT_AND_BACK = "front and back matter"
    NAVIGATION = "contents and navigation"
    SURROUNDINGS = "comments and sidebars"
    HEADINGS = "headings"
    SPEAKERS = "speaker labels"
    STAGE = "stage directions"
    NOTES = "notes"
    NOTE_MARKS = "note marks"
    CAPTIONS = "captions"
    CODE = "code and formulas"
    REFERENCES = "reference lists"
    TABLES = "tables"
    LINKS = "lines of links"
    QUOTATIONS = "block quotations"
    CITATIONS = "inline citations and addresses"
    HIDDEN = "hidden text"
    DELETED = "deleted text"
    VARIANTS = "variant readings"
    FURNITURE = "running heads and page numbers"
    LINE_NUMBERS = "line numbers"
    CHAT = "timestamps and senders"


Kept = frozenset[NonProse]
"""The kinds that the user wants read as prose after all."""
KIND_NAMES: Mapping[str, str] = {
    **{kind: kind.name.lower().replace("_", "-") for kind in NonProse},
    NonProse.FURNITURE: "running-heads",
    NonProse.STAGE: "stage-directions",
}
"""The short name by which a user asks to keep each kind."""


def kinds_named(names: str | Iterable[str]) -> Kept:
    """The kinds with these short names or descriptions. Commas may divide the names."""
    kinds = {name.lower(): kind for kind in NonProse for name in (kind, KIND_NAMES[kind])}
    kinds["formulas"] = NonProse.CODE
    given = ",".join([names] if isinstance(names, str) else names).lower().split(",")
    wanted = [name.strip() for name in given if name.strip()]
    for name in wanted:
        if name not in kinds:
            raise unknown_name("kind to keep", name, KIND_NAMES.values())
    return frozenset(kinds[name] for name in wanted)


class Heading(NamedTuple):
    """The start of a section. `text[start:end]` is its heading, and is empty if it has none.

    A lower `level` encloses a higher one, as an act does its scenes.
    """

    start: int
    end: int
    title: str = ""
    level: int = 1

    @property
    def is_written(self) -> bool:
        """Whether the heading stands in the text."""
        return self.end > self.start


class Page(NamedTuple):
    """The start of a printed page, with its label."""

    start: int
    label: str


@dataclass(frozen=True)
class Extract:
    """A file's text without markup, with its headings and pages.

    `text` has a blank line between paragraphs, and still holds its headings. `left_out` counts the
    words of each kind that the reader kept out of it. `is_fully_marked` says that the format marks
    every division and speaker, as TEI does, so that neither is guessed from the layout.
    `quotations` has the start and end in `text` of each block that the format sets off as a
    quotation. They are left out later, and only if the text proves to be a paper.
    """

    text: str
    headings: Sequence[Heading] = ()
    pages: Sequence[Page] = ()
    left_out: Mapping[NonProse, int] = field(default_factory=dict)
    notices: Sequence[str] = ()
    format: str = ""
    encoding: str | None = None
    is_fully_marked: bool = False
    quotations: Sequence[tuple[int, int]] = ()
