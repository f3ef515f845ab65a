"""LaTeX, read as it would print, with the files that it inputs."""

from pathlib import Path

import regex

from sudmad_bench.text.extract import Extract, Kept
from sudmad_bench.text.formats import FileFormat

_SUFFIXES = (".tex", ".latex", ".ltx")
_OPENING = regex.compile(
    r"\s*+(?:%.*+\s++)*+\\(?:document(?:class|style)|RequirePackage|begin\{|(?:chapter|section)\*?\{)"
)


def recognises(text: str, suffix: str) -> bool:
    """Whether a text is LaTeX, by its name or its first command."""
    return suffix in _SUFFIXES or bool(_OPENING.match(text))


def read(text: str, source: str, keep: Kept) -> Extract:
    """The text of a document, or of a part that has no preamble."""
    from sudmad_bench.text.formats.latex.typesetting import Typesetter

    return Typesetter(text, source).extract(keep)


def included(text: str, source: str) -> set[Path]:
    """The files that are read as parts of a document."""
    from sudmad_bench.text.formats.latex.typesetting import Typesetter

    return Typesetter(text, source).tokens.files.read


FORMAT = FileFormat("LaTeX", _SUFFIXES, str, recognises, read, priority=1, included=included)
