"""HTML and EPUB give the article or the book, whole, and nothing of the site around it."""

import unicodedata

import pytest

from books import epub, prose, read, zipped
from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.formats import extract

ARTICLE = f"<p>{prose('Ann')}</p><p>{prose('Al')}</p>"
MENU = "<nav>" + '<a href="/x">Go</a>' * 12 + "</nav>"


def text_of(page, name="a.html"):
    return " ".join(extract(page.encode(), name, None, "strict", prose_only=True).text.split())


@pytest.mark.parametrize(
    "page",
    [
        f'<div>{ARTICLE}</div><div id="comments">{ARTICLE * 20}</div>',
        f'<div class="content-sidebar-wrap"><div>{ARTICLE}</div><aside>Buy it.</aside></div>',
        f"<header><h1>My site</h1></header><article>{ARTICLE}</article><footer>Mine.</footer>",
        f"<main hidden>{ARTICLE * 3}</main><div>Menu</div><main>{ARTICLE}</main>",
        f'<div style="display:none"><main>Wait.</main></div>{ARTICLE}',
        f"{MENU}<div><p>{prose('Cy', 2)}</p></div><div class='a'>{ARTICLE}</div>",
        MENU + "".join(f'<div class="widget"><p>{prose(name)}</p></div>' for name in ("Ann", "Al")),
        f'{MENU}<div>{ARTICLE}</div><div class="references">{ARTICLE * 9}</div>',
        "<style>.a {backface-visibility: hidden} .b {display: none}"
        f"@media screen {{.b {{display: block}}}}</style><div class='a b'>{ARTICLE}</div>",
    ],
    ids=range(9),
)
def test_only_the_article_is_read(page):
    assert text_of(page) == f"{prose('Ann')} {prose('Al')}"


def test_a_book_on_one_page_keeps_its_short_chapters():
    long = f'<div class="chapter">{ARTICLE * 30}</div>'
    short = '<div class="chapter" id="social-life"><header><h2>Two</h2></header><p>{}</p></div>'
    assert text_of(f"<div>To Ann.</div>{long}{short.format('So.')}").startswith("To Ann.")
    for site in ("", MENU):
        assert text_of(site + long + short.format(prose("Cy"))).endswith(f"Two {prose('Cy')}")


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (' <a class="footnote" href="#n">the first note</a>', " the first note"),
        (' <a class="toc" href="#t">the contents</a>', " the contents"),
        (' rule <a class="reference" href="#e">(2)</a>', " rule (2)"),
        (" <sup>14</sup>C", " 14C"),
        (' it<sup class="reference"><a href="#n">[note 1]</a></sup>', " it"),
        (' it<a role="doc-noteref" href="#n">a</a>', " it"),
        (' <span class="citation" data-cites="lee">Lee</span> it', " it"),
        (' <span class="citation">mon mot</span>', " mon mot"),
        ("<math><mi>x</mi></math>it", " it"),
    ],
)
def test_marks_are_left_out_but_never_words_of_the_sentence(inside, expected):
    assert text_of(f"<p>Read{inside} first.</p>") == f"Read{expected} first."


def test_a_figure_cuts_no_sentence():
    page = "<div>It is<figure><figcaption>A bee.</figcaption></figure>so.</div>"
    assert read(page, "a.html").sentences == ["It is so."]


def test_a_drop_capital_gives_its_letter_once():
    page = '<p><img alt="T">he end.</p><p><img alt="T">The end.</p>'
    assert text_of(page) == "The end. The end."
    assert text_of('<div class="dropcap">T</div><p>he end.</p>') == "The end."


@pytest.mark.parametrize("flaw", ["", "<b>"])
def test_xhtml_is_read_as_xml(flaw):
    page = f"""<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a"/></head>
        <body><p><span class="pagenum"/>One&mdash;two.{flaw}</p></body></html>"""
    assert text_of(page) == "One—two."


def test_an_epubs_pages_are_xml_with_any_prefixes():
    page = """<p xmlns:e="http://www.idpf.org/2007/ops"><![CDATA[One & two]]>
        <m:math xmlns:m="m"><m:mi>x</m:mi></m:math><i e:type="footnote">A note.</i>end.</p>"""
    book = read(epub([page]), "a.epub")
    assert book.sentences == ["One & two end."]
    assert book.left_out == {NonProse.CODE: 1, NonProse.NOTES: 2}


@pytest.mark.parametrize(
    ("link", "stored"),
    [
        ("café.xhtml", "café.xhtml".encode()),
        ("caf%C3%A9.xhtml", unicodedata.normalize("NFD", "Café.xhtml").encode()),
        ("café.xhtml", b"caf%C3%A9.xhtml"),
        ("表紙.xhtml", "表紙.xhtml".encode("cp932")),
    ],
)
def test_a_member_is_found_however_its_name_is_stored(link, stored):
    stand_in = "x" * len(stored)  # Python would mark any other name as UTF-8.
    members = {
        "META-INF/container.xml": '<c><rootfile full-path="c.opf"/></c>',
        "c.opf": f'<p><item id="a" href="{link}"/><itemref idref="a"/></p>',
        stand_in: "<p>One.</p>",
    }
    assert read(zipped(members).replace(stand_in.encode(), stored), "a").sentences == ["One."]


@pytest.mark.parametrize(
    "opening",
    [
        '<?xml version="1.0" encoding="macintosh"?><TEI>',
        "<html><meta charset=x-mac-roman>",
        '<html><meta http-equiv="Content-Type" content="text/html; charset=macintosh">',
    ],
)
def test_a_declared_encoding_is_used_unless_the_file_was_converted(opening):
    page = f"{opening}<p>The café was “shut”.</p>{'</TEI>' * ('TEI' in opening)}"
    declared, converted = read(page.encode("mac_roman"), "a"), read(page, "a")
    assert declared.sentences == converted.sentences == ["The café was “shut”."]
    assert not declared.notices and "is not written in it" in converted.notices[0]
