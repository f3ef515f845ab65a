"""The declaration of what a reproduction runs and writes."""

from pathlib import Path

from pydantic import Field, PositiveInt

from sudmad_bench.report.paper.declaration import Declared, Table
from sudmad_bench.support.config import read_toml, validated
from sudmad_bench.support.resources import bundled

FOLDER = bundled("experiments") / "reproduction"


class Suite(Declared):
    """How one suite is shortened and ranked. An empty `ranked` means all its methods."""

    extra: bool = False
    quick_repeats: PositiveInt = 1
    quick_omits: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    ranked: tuple[str, ...] = ()


class Contents(Declared):
    """`featured` is tested against every rival. `causes` explain each method's shortfalls."""

    featured: str
    suites: dict[str, Suite]
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    preface: str = ""
    about_published: str = ""
    causes: dict[str, str] = Field(default_factory=dict)
    tables: tuple[Table, ...]
    folder: Path

    def suite(self, name: str) -> Suite:
        return self.suites.get(name, Suite())


def read_contents(folder: Path = FOLDER) -> Contents:
    file = folder / "contents.toml"
    return validated(Contents, read_toml(file) | {"folder": folder}, str(file))
