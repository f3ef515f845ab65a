"""The registry of file formats, which finds what a file is and reads or refuses it.

Every module in this package is one format, and declares it as `FORMAT`. To add a format, add such a
module. All of them are imported when the first file is read, so a module imports a slow library
only within its functions. A file that no format recognises is plain text, unless the tables below
know it as something else.
"""

import mimetypes
import pkgutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any, Generic, NamedTuple, TypeVar

import regex

from sudmad_bench.errors import InputError
from sudmad_bench.text.archive import SIGNATURE, Archive, open_archive
from sudmad_bench.text.extract import PLAIN, Extract, Kept
from sudmad_bench.text.files import check_size, decode_bytes

Content = TypeVar("Content", bytes, Archive, str)

XML_SUFFIXES = (".xml", ".tei")
_OPENING = 100_000
_ARCHIVE_MEMBERS = {
    "xl/": "an Excel workbook",
    "ppt/": "a PowerPoint presentation",
    "Index/Document.iwa": "an Apple Pages, Numbers or Keynote file",
    "Documents/1/": "an XPS document",
}
_SIGNATURES = {
    rb"(?:\xef\xbb\xbf)?\{\\rtf": "an RTF file",
    rb"\xd0\xcf\x11\xe0": "an old Office file, such as .doc, or one with a password",
    rb"\xffWPC": "a WordPerfect file",
    rb"%!PS": "a PostScript file",
    rb"AT&TFORM": "a DjVu scan",
    rb"(?s).{60}(?:BOOKMOBI|TEXtREAd)": "a Kindle (MOBI) book",
}
# Text, but not prose. A loader may still want it as it stands.
_DATA_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "a table (CSV or TSV)"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON"),
    **dict.fromkeys((".srt", ".vtt"), "a subtitle file"),
    **dict.fromkeys((".eml", ".mbox", ".mht", ".mhtml"), "an email or MIME archive"),
    **dict.fromkeys((".yaml", ".yml"), "YAML"),
    **dict.fromkeys((".conll", ".conllu"), "a CoNLL table"),
    ".ipynb": "a Jupyter notebook",
    ".rst": "reStructuredText",
    ".adoc": "AsciiDoc",
    ".org": "an Org file",
    ".bib": "BibTeX",
    ".toml": "TOML",
}
_DATA_OPENINGS = {
    r'(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:|\[\s*+"[^"\n]*+"\s*+,\s*+"': "JSON",
    r"WEBVTT|\d++\s++\d\d:\d\d:\d\d[,.]\d++ -->": "a subtitle file",
    r"(?i)(?:From .*+\n)?(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)*?MIME-Version:": (
        "an email or MIME archive"
    ),
}
_ROOTS = {
    "FictionBook": "a FictionBook (FB2) file",
    "svg": "an SVG image",
    "osis": "an OSIS Bible",
    "article": "a JATS or DocBook article",
    "book": "a DocBook file",
    "alto": "ALTO OCR output",
    "PcGts": "PAGE OCR output",
    "office:document": "a flat OpenDocument file",
    "w:wordDocument": "a Word 2003 XML file",
    "pkg:package": "a Word XML file",
}
_PROLOGUE = regex.compile(
    r"""(?isx) \s*+ (?P<declared> <\?xml\s .*?\?> )?
    (?: \s++ | <\?.*?\?> | <!--.*?-->
      | <!DOCTYPE \s++ (?P<doctype>[\w.:]++) [^\[>]*+ (?:\[.*?\]\s*+)? > )*+
    (?: < (?P<root> [\p{L}_][\w.:-]*+ ) (?=[\s/>]) )?"""
)


@dataclass(frozen=True)
class FileFormat(Generic[Content]):
    """A format that can be read.

    `content` is the form in which it takes a file: raw `bytes`, an open `Archive`, or a decoded
    `str`. `recognises` is given that and the file's suffix, and `read` that and the file's name.
    Of two formats that recognise a file, the one with the higher `priority` reads it. A folder is
    searched for the `suffixes`, and an .xml file in it must hold one of some format's `xml_roots`.
    """

    name: str
    suffixes: tuple[str, ...]
    content: type[Content]
    recognises: Callable[[Content, str], bool]
    read: Callable[[Content, str, Kept], Extract]
    priority: int = 0
    xml_roots: tuple[str, ...] = ()
    included: Callable[[str, str], set[Path]] | None = None
    """Given a text and its name, the real paths of the files that are read as its parts."""


class XmlOpening(NamedTuple):
    """The root and doctype that a text opens with, or empty strings.

    `is_declared` says that it has an XML declaration, and `is_closed` that it ends like markup.
    """

    root: str
    doctype: str
    is_declared: bool
    is_closed: bool


@cache
def registry() -> list[FileFormat[Any]]:
    """Every format in this package, in order of priority."""
    modules = pkgutil.iter_modules(__path__, f"{__name__}.")
    found = [import_module(module.name).FORMAT for module in modules]
    return sorted(found, key=lambda known: -known.priority)


def suffixes() -> list[str]:
    """The suffixes of the files that count as documents when a folder is read."""
    return [".txt", ".text", *(suffix for known in registry() for suffix in known.suffixes)]


def extract(
    data: bytes,
    source: str,
    encoding: str | None,
    errors: str,
    *,
    prose_only: bool,
    keep: Kept = frozenset(),
) -> Extract:
    """Read a file in whichever format it is. `source` is its name.

    Without `prose_only`, a text in a format that has no reader is returned as it stands.
    """
    check_size(len(data), source)
    found = _read_binary(data, source, keep)
    found = found or _read_text(
        decode_bytes(data, source, encoding, errors), source, prose_only, keep
    )
    if not found.text or found.text.isspace():
        apart = f", apart from {', '.join(found.left_out)}" if found.left_out else ""
        advice = " ".join(["Give a file that holds text.", *found.notices])
        raise InputError(f"{source} is empty{apart}. {advice}")
    return found


def xml_opening(text: str) -> XmlOpening:
    """What the start of a text shows of its markup, without parsing it."""
    found = _PROLOGUE.match(text[:_OPENING])
    root = found["root"] or found["doctype"] or ""
    is_closed = bool(root) and text.rstrip().endswith(">") and f"</{root}>" in text
    return XmlOpening(root, found["doctype"] or "", bool(found["declared"]), is_closed)


def binary_refusal(source: str, mime_type: str | None) -> InputError:
    """The error for a file that is in no encoding of text."""
    known = mime_type not in (None, "application/octet-stream")
    kind = mime_type if known else mimetypes.guess_type(PurePath(source).name)[0]
    named = f" ({kind})" if kind and not kind.startswith("text/") else ""
    return InputError(
        f"{source} looks like a binary file{named}. Give {_readable()}, or name its encoding."
    )


def _read_recognised(content: bytes | Archive | str, source: str, keep: Kept) -> Extract | None:
    """The reading by the first format that recognises the content, if any does."""
    for known in registry():
        if isinstance(content, known.content) and known.recognises(content, _suffix(source)):
            return replace(known.read(content, source, keep), format=known.name)
    return None


def _read_binary(data: bytes, source: str, keep: Kept) -> Extract | None:
    """The reading of a file that is binary by its content or else its name, and None for text."""
    if found := _read_recognised(data, source, keep):
        return found
    binary = (known for known in registry() if known.content is not str)
    named = next((known for known in binary if _suffix(source) in known.suffixes), None)
    if not data.startswith(SIGNATURE):
        for signature, name in _SIGNATURES.items():
            if regex.match(signature, data[:100]):
                raise _refusal(source, name)
        if not data or not named:
            return None
        if named.content is bytes:
            return replace(named.read(data, source, keep), format=named.name)
    with open_archive(data, source, named.name if named else "zip") as archive:
        if found := _read_recognised(archive, source, keep):
            return found
        if archive.open_document:
            raise _refusal(source, f"an OpenDocument {archive.open_document[:30]} file")
        for prefix, name in _ARCHIVE_MEMBERS.items():
            if archive.has_prefix(prefix):
                raise _refusal(source, name)
        if named:
            raise zipfile.BadZipFile(f"it is a zip archive with no {named.name} text in it")
    raise InputError(f"{source} is a zip archive. Unpack it, and give the files in it.")


def _read_text(plain: Extract, source: str, prose_only: bool, keep: Kept) -> Extract:
    """The reading of a decoded file. The suffix of a data file outweighs its content."""
    suffix = _suffix(source)
    if not plain.text:
        return plain
    name = None if suffix in suffixes() else _DATA_SUFFIXES.get(suffix)
    if not name and (found := _read_recognised(plain.text, source, keep)):
        notices = [*plain.notices, *found.notices]
        return replace(found, encoding=plain.encoding, notices=notices)
    name = name or _unread_format(plain.text, suffix)
    if name and prose_only:
        raise _refusal(source, name)
    return replace(plain, format=name or PLAIN)


def _unread_format(text: str, suffix: str) -> str | None:
    """What a text that no format recognises is, or None if it is plain text."""
    root, _, is_declared, is_closed = xml_opening(text)
    if is_declared or is_closed or suffix in XML_SUFFIXES:
        return _ROOTS.get(root, f"XML that is not TEI (its root is <{root}>)" if root else "XML")
    opening = text[:_OPENING].lstrip()
    return next((name for form, name in _DATA_OPENINGS.items() if regex.match(form, opening)), None)


def _suffix(source: str) -> str:
    """A file name's suffix in lower case."""
    return PurePath(source).suffix.lower()


def _readable() -> str:
    """The names of the formats that are read, as a phrase."""
    *others, last = PLAIN, *(known.name for known in registry())
    return f"{', '.join(others)} or {last}"


def _refusal(source: str, name: str) -> InputError:
    """The error for a file in a format that is known but not read."""
    return InputError(f"{source} is {name}, which is not read as prose. Save it as {_readable()}.")
