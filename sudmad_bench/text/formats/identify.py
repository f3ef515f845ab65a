"""What a file really is, by its content and then by its name, and how the others are refused."""

import mimetypes
from pathlib import PurePath

import regex

from sudmad_bench.errors import InputError

PLAIN, MARKDOWN, HTML, TEI, XML = "plain text", "Markdown", "HTML", "TEI", "XML"
DOCX, ODT, EPUB, PDF, ZIP = ".docx", "ODT", "EPUB", "PDF", "zip"

_READABLE = "plain text, Markdown, .docx, ODT, PDF, EPUB, HTML or TEI"
_PACKED = {".docx": DOCX, ".odt": ODT, ".epub": EPUB, ".pdf": PDF}
_TEXTUAL = {".md": MARKDOWN, ".markdown": MARKDOWN, ".html": HTML, ".htm": HTML, ".xhtml": HTML}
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
    **dict.fromkeys((".tex", ".latex"), "LaTeX"),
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
    r"(?:%.*+\s++)*+\\(?:documentclass|begin\{|chapter\*?\{|section\*?\{)": "LaTeX",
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
_ROOT = regex.compile(
    r"""(?isx) \s*+ (?P<declared> <\?xml\s .*?\?> )?
    (?: \s++ | <\?.*?\?> | <!--.*?-->
      | <!DOCTYPE \s++ (?P<doctype>[\w.:]++) [^\[>]*+ (?:\[.*?\]\s*+)? > )*+
    (?: < (?P<root> [\p{L}_][\w.:-]*+ ) (?=[\s/>]) )?"""
)
_HTML_TAGS = {"html", "head", "body", "meta", "title", "p", "div", "h1", "h2", "section", "main"}
_OPENING = 100_000


def packed_format(data: bytes, source: str) -> str | None:
    """The format of a file that is not text. `ZIP` is yet to be told apart by its members."""
    if data.startswith(b"%PDF-"):
        return PDF
    if data.startswith(b"PK\x03\x04"):
        return ZIP
    for signature, name in _SIGNATURES.items():
        if regex.match(signature, data[:100]):
            raise refusal(source, name)
    return named_format(source) if data else None


def named_format(source: str) -> str | None:
    return _PACKED.get(PurePath(source).suffix.lower())


def textual_format(text: str, source: str) -> str:
    """One of the formats that are read, or else the name of what the text is."""
    suffix, opening = PurePath(source).suffix.lower(), text[:_OPENING]
    if suffix in _DATA_SUFFIXES:
        return _DATA_SUFFIXES[suffix]
    if _TEXTUAL.get(suffix) == MARKDOWN:
        return MARKDOWN
    found = _ROOT.match(opening)
    root = found["root"] or found["doctype"] or ""
    if root.rpartition(":")[2].lower() in ("tei", "tei.2", "teicorpus"):
        return TEI
    if suffix in _TEXTUAL or "html" in (root.lower(), (found["doctype"] or "").lower()):
        return HTML
    closed = bool(root) and text.rstrip().endswith(">") and f"</{root}>" in text
    if found["declared"] or suffix in (".xml", ".tei") or closed:
        if root.lower() in _HTML_TAGS and not found["declared"]:
            return HTML
        return _ROOTS.get(root, f"XML that is not TEI (its root is <{root}>)" if root else XML)
    for pattern, name in _DATA_OPENINGS.items():
        if regex.match(pattern, opening.lstrip()):
            return name
    return PLAIN


def refusal(source: str, name: str) -> InputError:
    return InputError(f"{source} is {name}, which is not read as prose. Save it as {_READABLE}.")


def binary_refusal(source: str, mime_type: str | None) -> InputError:
    known = mime_type not in (None, "application/octet-stream")
    kind = mime_type if known else mimetypes.guess_type(PurePath(source).name)[0]
    named = f" ({kind})" if kind and not kind.startswith("text/") else ""
    return InputError(
        f"{source} looks like a binary file{named}. Give {_READABLE}, or name its encoding."
    )
