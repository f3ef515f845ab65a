"""EPUB 2 and 3: the pages of the spine in order, divided as the table of contents says."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote, urldefrag

from sudmad_bench.errors import InputError
from sudmad_bench.text.archive import Archive
from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.files import decode_bytes
from sudmad_bench.text.formats import FileFormat
from sudmad_bench.text.formats.html import add_tree
from sudmad_bench.text.formats.html.hiding import hiding_selectors
from sudmad_bench.text.markup import ExtractBuilder, each
from sudmad_bench.text.trees import Element, all_text, parse_html

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_GUIDE_KINDS = {
    **each("cover title-page copyright-page colophon", NonProse.FRONT_AND_BACK),
    **each("toc index loi lot", NonProse.NAVIGATION),
    "bibliography": NonProse.REFERENCES,
    "notes": NonProse.NOTES,
}


def recognises(archive: Archive, suffix: str) -> bool:
    """Whether an archive is an EPUB."""
    return _CONTAINER in archive


def read(archive: Archive, source: str, keep: Kept) -> Extract:
    """The text of the book's pages in reading order."""
    rootfile = archive.xml(_CONTAINER).find(".//{*}rootfile")
    path = "" if rootfile is None else rootfile.get("full-path", "")
    package = archive.xml(path or "a package file")
    items = {_resolve(path, item.get("href", ""))[0]: item for item in package.iter("{*}item")}
    files = {item.get("id"): file for file, item in items.items()}
    spine = {files.get(ref.get("idref"), "a page"): ref for ref in package.iter("{*}itemref")}
    if not _encrypted(archive).isdisjoint(spine):
        raise InputError(f"{source} is an EPUB with DRM, so it cannot be read. Use a copy without.")

    contents: dict[str, dict[str, tuple[str, int]]] = defaultdict(dict)
    for (file, anchor), title, level in _contents(archive, items, source):
        contents[file].setdefault(anchor, (" ".join(title.split()), level))
    omitted = _omitted_pages(package, path, contents)
    styles = [file for file in items if file.endswith(".css") and file in archive]
    hidden = hiding_selectors("".join(archive.read(file).decode("latin-1") for file in styles))

    builder = ExtractBuilder(keep)
    notices: list[str] = []
    for file, reference in spine.items():
        media = items[file].get("media-type", "html") if file in items else "html"
        if not any(kind in media for kind in ("html", "xml", "oeb1")):
            notices.append("Pages that are pictures or other media were not read.")
            continue
        page = decode_bytes(archive.read(file), f"{file} in {source}")
        root = parse_html(page.text, f"{file} in {source}", is_xhtml=True)
        notices += page.notices
        kind = omitted.get(
            file, NonProse.FRONT_AND_BACK if reference.get("linear") == "no" else None
        )
        if kind and kind not in keep:
            builder.omit(kind, " ".join(map(all_text, root.iter("body"))))
            continue
        # With a table of contents, a file that it does not list continues a long chapter.
        if not contents or "" in contents.get(file, ()):
            builder.begin_section(*contents.get(file, {}).get("", ("", 1)))
        add_tree(builder, root, hidden, contents.get(file))
    return builder.build(list(dict.fromkeys(notices)))


def _resolve(base: str, href: str) -> tuple[str, str]:
    """The member of the archive that a link in `base` leads to, and the id within it."""
    file, anchor = urldefrag(href)
    target = posixpath.join(posixpath.dirname(base), unquote(file)) if file else base
    return unicodedata.normalize("NFC", posixpath.normpath(target)), unquote(anchor)


def _encrypted(archive: Archive) -> set[str]:
    """The encrypted members. Fonts are often among them in a book that is free to read."""
    references = (
        archive.xml(_ENCRYPTION).iter("{*}CipherReference") if _ENCRYPTION in archive else ()
    )
    return {_resolve("", reference.get("URI", ""))[0] for reference in references}


def _omitted_pages(
    package: Element, path: str, contents: dict[str, dict[str, tuple[str, int]]]
) -> dict[str, NonProse]:
    """The pages that the book's guide names as wholly something other than prose."""
    omitted = {}
    for reference in package.iterfind("{*}guide/{*}reference"):
        file, anchor = _resolve(path, reference.get("href", ""))
        kind = _GUIDE_KINDS.get(reference.get("type"))
        # A page may hold the contents and then the first chapters.
        if kind and not anchor and len(contents.get(file, ())) < 2:
            omitted[file] = kind
    return omitted


def _contents(
    archive: Archive, items: dict[str, Element], source: str
) -> Iterator[tuple[tuple[str, str], str, int]]:
    """The target, title and level of each entry in the table of contents."""
    for file, item in items.items():
        if file in archive and "nav" in item.get("properties", "").split():
            page = parse_html(decode_bytes(archive.read(file), source).text, source, is_xhtml=True)
            for nav in page.iter("nav"):
                for link in (
                    nav.iter("a")
                    if "toc" in (nav.get("epub-type") or nav.get("epub:type", "toc"))
                    else ()
                ):
                    level = sum(1 for _ in link.iterancestors("li"))
                    yield _resolve(file, link.get("href", "")), "".join(link.itertext()), level
        elif file in archive and item.get("media-type") == "application/x-dtbncx+xml":
            for content in archive.xml(file).iterfind(".//{*}navPoint/{*}content"):
                title = content.getparent().findtext("{*}navLabel/{*}text", "")
                level = sum(1 for _ in content.iterancestors("{*}navPoint"))
                yield _resolve(file, content.get("src", "")), title, level


FORMAT = FileFormat("EPUB", (".epub",), Archive, recognises, read, priority=2)
