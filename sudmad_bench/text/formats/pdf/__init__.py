"""PDF: the glyphs of the text layer, put together into prose by their fonts and their places.

The stages are `glyphs`, `runs`, `margins`, `columns`, `lines`, `floats`, `paragraphs` and
`assembly`, and `document` calls them in that order.
"""

from sudmad_bench.text.extract import Extract, Kept
from sudmad_bench.text.formats import FileFormat


def read(data: bytes, source: str, keep: Kept) -> Extract:
    """The prose of the pages, in order of reading."""
    from sudmad_bench.text.formats.pdf.document import read_pdf

    return read_pdf(data, source, keep)


FORMAT = FileFormat("PDF", (".pdf",), bytes, lambda data, _: data.startswith(b"%PDF-"), read)
