"""One small book, and the means to save text in every format that is read."""

import io
import zipfile
from xml.sax.saxutils import escape

import docx

from sudmad_bench.text.manuscript import parse_manuscript

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def prose(name, sentences=8):
    """A paragraph whose sentences can be told from any other's."""
    endings = ("mill", "gate", "barge", "orchard", "ledger", "lantern", "cellar", "meadow")
    return " ".join(f"Then {name} walked slowly past the {e} again." for e in endings[:sentences])


CHAPTERS = {
    "Chapter 1": [prose("Ann"), prose("Al")],
    "Chapter 2": [prose("Ben"), prose("Bea")],
    "Chapter 3": [prose("Cy"), prose("Zoë")],
}


def read(content, name="a.txt", **options):
    data = content.encode() if isinstance(content, str) else content
    return parse_manuscript(data, name, **options)


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def tei(body, front="", doctype=""):
    return (
        f'<?xml version="1.0"?>{doctype}<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>'
        f"Header words</title></teiHeader><text>{front}<body>{body}</body></text></TEI>"
    )


def word(body, styles="", namespace=WORD):
    """With only the parts that carry text."""
    body = f"<w:body>{body}</w:body>"
    return zipped(
        {
            "word/document.xml": f'<w:document xmlns:w="{namespace}">{body}</w:document>',
            "word/styles.xml": f'<w:styles xmlns:w="{namespace}">{styles}</w:styles>',
            "word/_rels/document.xml.rels": '<R><R Type="a/styles" Target="styles.xml"/></R>',
        }
    )


def odt(body, styles="", kind="text"):
    names = {
        n: f"urn:oasis:names:tc:opendocument:xmlns:{n}:1.0" for n in ("office", "text", "style")
    }
    declared = " ".join(f'xmlns:{name}="{urn}"' for name, urn in names.items())
    content = (
        f"<office:document-content {declared}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:text>{body}</office:text></office:body>"
        "</office:document-content>"
    )
    return zipped(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    )


def epub(pages, contents=None, extra=None):
    """The manifest and the archive hold the pages in the reverse of their reading order."""
    files = {f"text/p {at}.xhtml": f"<html><body>{p}</body></html>" for at, p in enumerate(pages)}
    items = [f'<item id="p{at}" href="text/p%20{at}.xhtml"/>' for at in range(len(pages))][::-1]
    if contents:
        links = "".join(f'<li><a href="{to}">{title}</a></li>' for to, title in contents.items())
        files["nav.xhtml"] = (
            f'<html><body><nav epub:type="toc"><ol>{links}</ol></nav></body></html>'
        )
        items.append('<item id="n" href="nav.xhtml" properties="nav"/>')
    spine = "".join(f'<itemref idref="p{at}"/>' for at in range(len(pages)))
    files["c.opf"] = (
        f"<package><manifest>{''.join(items)}</manifest><spine>{spine}</spine></package>"
    )
    container = '<container><rootfile full-path="OPS/c.opf"/></container>'
    inside = {f"OPS/{name}": content for name, content in reversed(files.items())}
    return zipped({"META-INF/container.xml": container, **inside, **(extra or {})})


def pdf(pages):
    """Each line is a text in type of 10 points, or a size and a text."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        lines = [(10, line) if isinstance(line, str) else line for line in page]
        stream = "".join(
            f"BT /F {size} Tf 50 {800 - 20 * at} Td ({text}) Tj ET\n"
            for at, (size, text) in enumerate(lines)
        )
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F 3 0 R>>>>>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}endstream")
    text, table = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n"
    return f"{text}xref\n0 {size}\n0000000000 65535 f \n{table}{end}".encode("cp1252")


def in_every_format(chapters):
    def marked_up(heading, paragraph, whole="{}"):
        return [
            whole.format(heading.format(title) + "".join(paragraph.format(escape(p)) for p in body))
            for title, body in chapters.items()
        ]

    document, saved = docx.Document(), io.BytesIO()
    for title, paragraphs in chapters.items():
        document.add_heading(title)
        for paragraph in paragraphs:
            document.add_paragraph(paragraph)
    document.save(saved)
    pages = marked_up("<h2>{}</h2>", "<p>{}</p>")
    return {
        "a.txt": "".join(marked_up("{}\n\n", "{}\n\n")).encode(),
        "a.md": "".join(marked_up("## {}\n", "{}\n\n")).encode(),
        "a.html": f"<!DOCTYPE html><title>Tab</title>{''.join(pages)}".encode(),
        "a.xml": tei("".join(marked_up("<head>{}</head>", "<p>{}</p>", "<div>{}</div>"))).encode(),
        "a.odt": odt("".join(marked_up("<text:h>{}</text:h>", "<text:p>{}</text:p>"))),
        "a.epub": epub(pages),
        "a.docx": saved.getvalue(),
    }
