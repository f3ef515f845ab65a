"""Markdown, read as the page that it would make."""

import regex
from markdown_it import MarkdownIt

from sudmad_bench.text.extract import Aside, Extract
from sudmad_bench.text.formats.html import add_page
from sudmad_bench.text.formats.markup import Draft

_ASIDES = {
    Aside.METADATA: r"(?s)\A---[ \t]*\r?\n[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*\r?\n",
    # A note runs on through lines that follow at once, and through indented paragraphs.
    Aside.NOTES: r"""(?mx) ^\[\^[^\]\s]{1,40}\]: .*+
        (?: \n(?!\[\^)\S.*+ | \n(?:[ \t]*+\r?\n)*+[ \t]++\S.*+ )*+""",
    Aside.NOTE_MARKS: r"\[\^[^\]\s]{1,40}\]",
}


def read(text: str, source: str) -> Extract:
    draft = Draft()
    for kind, pattern in _ASIDES.items():
        draft.omit(kind, " ".join(regex.findall(pattern, text)))
        text = regex.sub(pattern, "", text)
    renderer = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    add_page(draft, renderer.render(text.replace("\0", "")), source)
    return draft.finished()
