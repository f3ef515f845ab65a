"""A reader for each format. Each imports its library only when it is needed."""

from dataclasses import replace
from importlib import import_module

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Extract
from sudmad_bench.text.files import check_size
from sudmad_bench.text.formats import identify
from sudmad_bench.text.formats.encodings import decoded

_READERS = {
    identify.MARKDOWN: "markdown",
    identify.HTML: "html",
    identify.TEI: "tei",
    identify.PDF: "pdf",
    identify.DOCX: "word",
    identify.ODT: "odt",
    identify.EPUB: "epub",
}


def extract(
    data: bytes, source: str, encoding: str | None, errors: str, *, prose_only: bool
) -> Extract:
    """Without `prose_only`, a text in a format that has no reader is returned as it stands."""
    check_size(len(data), source)
    name = identify.packed_format(data, source)
    if name == identify.PDF:
        found = _read(name, data, source)
    elif name:
        from sudmad_bench.text.formats.archive import opened

        with opened(data, source) as archive:
            found = _read(archive.format(), archive, source)
    else:
        plain = decoded(data, source, encoding, errors)
        name = identify.textual_format(plain.text, source) if plain.text else identify.PLAIN
        if name in _READERS:
            found = _read(name, plain.text, source)
            found = replace(found, encoding=plain.encoding, notices=plain.notices)
        elif name == identify.PLAIN or not prose_only:
            found = replace(plain, format=name)
        else:
            raise identify.refusal(source, name)
    if not found.text or found.text.isspace():
        apart = f", apart from {', '.join(found.left_out)}" if found.left_out else ""
        raise InputError(f"{source} is empty{apart}. Give a file that holds text.")
    return found


def _read(name: str, content: object, source: str) -> Extract:
    found: Extract = import_module(f"{__name__}.{_READERS[name]}").read(content, source)
    return replace(found, format=name)
