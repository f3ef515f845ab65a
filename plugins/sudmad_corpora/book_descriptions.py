"""The TOML file that says who wrote which lines of a book."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

import sudmad_bench as sb
from sudmad_bench.support.config import read_toml, validated


def _as_ranges(given: Any) -> Any:
    """Return a single range `[first, last]` as a list of one, and anything else as it is."""
    return [given] if isinstance(given, list) and given and isinstance(given[0], int) else given


class BookSection(BaseModel):
    """The ranges of lines that make one section, and their author."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    author: str = Field(min_length=1)
    lines: Annotated[
        list[tuple[PositiveInt, PositiveInt]], BeforeValidator(_as_ranges), Field(min_length=1)
    ]

    @property
    def first(self) -> int:
        """Return the number of the section's first line."""
        return self.lines[0][0]

    @property
    def last(self) -> int:
        """Return the number of the section's last line."""
        return self.lines[-1][1]


def _section(table: Any) -> BookSection:
    """Return a section from its TOML table, with a suggestion for a misspelt key."""
    return validated(BookSection, table, "in a section")


class BookDescription(BaseModel):
    """A book's file and sections, and where the attribution comes from."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    file: str
    sections: list[Annotated[BookSection, BeforeValidator(_section)]] = Field(min_length=1)
    encoding: str = "utf-8"
    sections_are_pages: bool = False
    title: str = ""
    language: str = ""
    kind: str = ""
    attribution: str = ""
    source_read: bool = True

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        """Check that the ranges rise, and that each author has one spelling."""
        spans = [span for section in self.sections for span in section.lines]
        for (_, end), (first, last) in pairwise([(0, 0), *spans]):
            if not end < first <= last:
                raise ValueError(f"lines {first} to {last} are out of order, or overlap others")
        spellings: dict[str, str] = {}
        for author in (section.author for section in self.sections):
            if (other := spellings.setdefault(author.casefold(), author)) != author:
                raise ValueError(f"'{other}' is also spelt '{author}'. Spell each author one way")
        return self


def read_descriptions(path: Path) -> dict[str, BookDescription]:
    """Return the books that a TOML file describes, by name."""
    tables = read_toml(path)
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise sb.InputError(
            f"{path} describes no books. Each needs a heading such as [my-book], with `file` and"
            " `sections`."
        )
    if slashed := next((name for name in tables if "/" in name), None):
        raise sb.InputError(f"The book '{slashed}' in {path} has a / in its name. Rename it.")
    return {
        name: validated(BookDescription, table, f"[{name}] in {path}")
        for name, table in tables.items()
    }
