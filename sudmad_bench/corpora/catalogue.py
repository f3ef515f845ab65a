"""`corpora.toml`: the bundled catalogue, with the user's own laid over it."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from sudmad_bench.errors import InputError
from sudmad_bench.support.config import read_toml, validated
from sudmad_bench.support.resources import bundled

FILE_NAME = "corpora.toml"


class Download(BaseModel):
    """A file to download, pinned by its SHA-256."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    url: str = Field(pattern=r"^https?://")
    file: str = Field(pattern=r"^([^./\\:][^/\\:]*/)?[^./\\:][^/\\:]*$")
    """Its name in the data folder, or in one folder there."""
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]


def _validated_download(table: Any) -> Download:
    """Return a download from its TOML table, with a suggestion for a misspelt key."""
    return validated(Download, table, "in a download")


class CatalogueEntry(BaseModel):
    """One corpus of the catalogue: where its files are, and which loader reads them."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    description: str = ""
    language: str = ""
    authors: tuple[str, ...] = ()
    """If given, the corpus is these authors, and any others in the files are left out."""
    licence: str = ""
    citation: str = ""
    loader: str | None = None
    options: dict[str, Any] = {}
    path: Path | None = None
    manifest: Path | None = None
    """A file that lists ready-made problems, and the downloads that each needs."""
    downloads: tuple[Annotated[Download, BeforeValidator(_validated_download)], ...] = ()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        """Check that the entry says where its text comes from, in one way."""
        if self.path and self.downloads:
            raise ValueError("give `path` or `downloads`, not both")
        if self.manifest and (self.path or self.downloads or self.loader or self.authors):
            raise ValueError("a `manifest` names its own files, loaders and authors")
        if not (self.loader or self.path or self.manifest or len(self.downloads) == 1):
            raise ValueError("give a `path` to the texts, or name a `loader`")
        return self


def read_catalogue(own: Path | None = None) -> dict[str, CatalogueEntry]:
    """Return the entries by case-folded name. `own` defaults to any ./corpora.toml."""
    if own is None and Path(FILE_NAME).is_file():
        own = Path(FILE_NAME)
    return _entries(bundled(FILE_NAME)) | (_entries(own) if own else {})


def _entries(file: Path) -> dict[str, CatalogueEntry]:
    """Return one file's entries, with their paths taken as relative to that file."""
    entries = {}
    for name, table in read_toml(file).items():
        if not isinstance(table, dict):
            raise InputError(f"'{name}' in {file} must stand under a heading such as [my-corpus].")
        if name.casefold() in entries:
            raise InputError(f"{file} has the corpus '{name}' twice. Rename one.")
        entry = validated(CatalogueEntry, table, f"[{name}] in {file}")
        # A catalogue written on Windows should work elsewhere too.
        paths = {
            key: file.parent / Path(str(path).replace("\\", "/")).expanduser()
            for key, path in (("path", entry.path), ("manifest", entry.manifest))
            if path
        }
        entries[name.casefold()] = entry.model_copy(update=paths)
    return entries
