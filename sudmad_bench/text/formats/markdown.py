"""Markdown, read as the page that it would make."""

import regex

from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.formats import FileFormat
from sudmad_bench.text.formats.html import add_page
from sudmad_bench.text.markup import ExtractBuilder

_SUFFIXES = (".md", ".markdown")
_OMITTED = {
    NonProse.METADATA: r"(?s)\A---[ \t]*\r?\n[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*\r?\n",
    # A note runs on through lines that follow at once, and through indented paragraphs.
    NonProse.NOTES: r"""(?mx) ^\[\^[^\]\s]{1,40}\]: .*+
        (?: \n(?!\[\^)\S.*+ | \n(?:[ \t]*+\r?\n)*+[ \t]++\S.*+ )*+""",
    NonProse.NOTE_MARKS: r"\[\^[^\]\s]{1,40}\]",
}


def read(text: str, source: str, keep: Kept) -> Extract:
    """The text of the rendered page, without front matter and footnotes."""
    from markdown_it import MarkdownIt

    builder = ExtractBuilder(keep)
    for kind, pattern in _OMITTED.items():
        builder.omit(kind, " ".join(regex.findall(pattern, text)))
        text = regex.sub(pattern, "", text)
    renderer = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    add_page(builder, renderer.render(text.replace("\0", "")), source)
    return builder.build()


# Only its name shows that a file is Markdown, and it may well open with a tag.
FORMAT = FileFormat("Markdown", _SUFFIXES, str, lambda _, end: end in _SUFFIXES, read, priority=2)
