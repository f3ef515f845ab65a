"""Published texts, each read as its writer's sentences with the edition's typography evened out."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import regex

import sudmad_bench as sb

_TYPOGRAPHY = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\u00ad\u0301\u200b\ufeff*]|\b_+|_+\b", ""),
        (r"[‘’‚‹›`ʼ′]", "'"),
        (r"(?<!\S)« | »(?!\w)|[“”„‟«»]|''", '"'),
        # A single quotation mark is told from an apostrophe by its partner, or by its neighbours.
        (r"(?<!\w)'(\S.*?)'(?!\w)", r'"\1"'),
        (r"(?<!\w)'(?=\p{Lu})|(?<=[.,;:!?—-])'(?!\w)", '"'),
        ("‐", "-"),
        (r"[‒–—―─]+|--+|(?<![^\s\"])-(?!\d)|(?<=[.,;:!?])-|-(?=[.,;:])", " — "),
        (r"\.(?: ?\.)+", "..."),
        (r" +(?=[.,;:!?)](?!\w))|(?<=[(¿¡]) +| +(?= )", ""),
        ("ş", "ș"),
        ("ţ", "ț"),
    )
]
_AOZORA_HEADER = regex.compile(r"(?s)\A.*?\n(?:\n|(?=-{20}))(?:\s*-{20,}\n.*?\n-{20,}\n)?")
_AOZORA_NOTES = regex.compile(r"《.*?》|｜|※?［＃.*?］")
_AOZORA_HEADING = regex.compile(r"(?m)^.*［＃[^］]*見出し］.*$")


def even_typography(sentences: Sequence[str]) -> tuple[str, ...]:
    """Return the sentences with one kind of quotation mark, dash, ellipsis and space."""
    text = unicodedata.normalize("NFKC", "\n".join(sentences).replace("´", "'"))
    for pattern, replacement in _TYPOGRAPHY:
        text = pattern.sub(replacement, text)
    return tuple(map(str.strip, text.split("\n")))


class Prose(sb.CorpusLoader):
    """Files of any format that can be read, each as one document by a writer of its own."""

    name = "prose"

    def load(self, paths: Sequence[Path]) -> sb.Corpus:
        return sb.Corpus(tuple(document for path in paths for document in self.read(path)))

    def read(self, path: Path) -> Iterator[sb.Document]:
        """Yield a file's documents."""
        from sudmad_bench.text.manuscript import read_manuscript

        book = read_manuscript(path)
        yield _document(path.stem, path.name, book.sentences, book.sections, book.paragraphs)


class Aozora(Prose):
    """Aozora Bunko's text files, without their header, colophon, ruby and editors' notes."""

    name = "aozora"

    def read(self, path: Path) -> Iterator[sb.Document]:
        from sudmad_bench.text import files

        text = files.decode(files.read_bytes(path), str(path), "cp932").replace("\r\n", "\n")
        body = _AOZORA_HEADER.sub("", text).partition("\n底本：")[0]
        chapters = (_AOZORA_NOTES.sub("", each) for each in _AOZORA_HEADING.split(body))
        yield _from_paragraphs(path.stem, path.name, (each.split("\n") for each in chapters))


class ParlaMint(Prose):
    """Sittings of a parliament in ParlaMint's TEI, with a document for each member's turn."""

    name = "parlamint"

    def read(self, path: Path) -> Iterator[sb.Document]:
        from sudmad_bench.text import files, trees

        text = files.decode(files.read_bytes(path), str(path), "utf-8")
        for turn in trees.parse_xml(text, str(path)).iter("{*}u"):
            # What stands in a child of a paragraph is the clerk's, such as applause.
            spoken = ["".join(each.xpath("text()")) for each in turn.iter("{*}seg")]
            if "#chair" not in turn.get("ana", ""):
                name = trees.attribute(turn, "id")
                yield _from_paragraphs(turn.get("who", "").lstrip("#"), name, [spoken])


def _from_paragraphs(author: str, name: str, sections: Iterable[Iterable[str]]) -> sb.Document:
    """Return the document whose sections have these paragraphs."""
    from sudmad_bench.text.sentences import split_sentences

    rows = [
        (sentence, section, (section, paragraph))
        for section, texts in enumerate(sections)
        for paragraph, text in enumerate(texts)
        for sentence in split_sentences(" ".join(text.split()))
    ]
    return (
        _document(author, name, *zip(*rows, strict=True)) if rows else sb.Document(author, name, ())
    )


def _document(
    author: str,
    name: str,
    sentences: Sequence[str],
    sections: Sequence[object],
    paragraphs: Sequence[object],
) -> sb.Document:
    """Return a document in even typography, given each sentence's section and paragraph."""
    layers = {
        layer: tuple("1" * (before != own) for before, own in pairwise([None, *divisions]))
        for layer, divisions in (("section_start", sections), ("paragraph_start", paragraphs))
    }
    return sb.Document(author, name, even_typography(sentences), layers)
