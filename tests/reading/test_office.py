"""Word and ODT files give their author's sentences whole, and say what else they hold."""

import zipfile
from io import BytesIO

import pytest

from books import WORD, odt, prose, read, word, zipped
from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.formats import extract

DRAW = 'xmlns:d="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"'


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*parts, settings=""):
    inside = "".join(part if part.startswith("<") else run(part) for part in parts)
    return f"<w:p><w:pPr>{settings}</w:pPr>{inside}</w:p>"


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def opening(code):
    pieces = "".join(f"<w:r><w:instrText>{p}</w:instrText></w:r>" for p in (code[:9], code[9:]))
    return mark("begin") + pieces + mark("separate")


def with_parts(document, parts):
    with zipfile.ZipFile(BytesIO(document)) as archive:
        return zipped({**{name: archive.read(name) for name in archive.namelist()}, **parts})


def related(body, kind, name, content):
    links = f'<R><R Id="c" Type="a/{kind}" Target="{name}"/></R>'
    return with_parts(word(body), {"word/_rels/document.xml.rels": links, f"word/{name}": content})


def embedding(name, content):
    body = f'{paragraph("One.")}<w:altChunk w:id="c"/>{paragraph("Three.")}'
    return related(body, "aFChunk", name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<p>Café two."),
        ("a.xhtml", '<?xml version="1.0"?><html><head><title/></head><p>Café two.</p></html>'),
        ("a.txt", "Café two.".encode("utf-16")),
        ("a.docx", word(paragraph("Café two."))),
        (
            "a.mht",
            "MIME-Version: 1.0\nContent-Type: text/html; charset=macintosh\n"
            "Content-Transfer-Encoding: quoted-printable\n\n<p>Caf=8E tw=\no.</p>",
        ),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_an_embedded_part_is_read_in_its_place(name, content):
    book = read(embedding(name, content), "a.docx")
    assert (book.sentences, book.notices) == (["One.", "Café two.", "Three."], [])


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (embedding("a.rtf", r"{\rtf1 Two.}"), "RTF"),
        (word(paragraph("One. Three.", '<w:subDoc w:id="x"/>')), "sub-documents"),
        (word(paragraph("One. Three.", '<w:OLEObject ProgID="Word.Document.8"/>')), "objects"),
        (
            odt("<text:p>One. Three.</text:p><text:section><text:section-source/></text:section>"),
            "sub-documents",
        ),
        (odt(f"<text:p>One. Three.<d:frame {DRAW}><d:object-ole/></d:frame></text:p>"), "objects"),
    ],
    ids=range(5),
)
def test_a_part_that_is_not_read_gives_a_notice(content, named):
    book = read(content, "a")
    assert book.sentences == ["One.", "Three."]
    assert [named in notice for notice in book.notices] == [True]


def test_a_text_box_follows_its_paragraph_and_a_drop_capital_joins_its_word():
    def box(text):
        inside = f"<w:txbxContent>{paragraph(text)}</w:txbxContent>"
        return f"<w:r><w:Choice>{inside}</w:Choice><w:Fallback>{inside}</w:Fallback></w:r>"

    def frame(text):
        return f"<d:frame {DRAW}><d:text-box><text:p>{text}</text:p></d:text-box></d:frame>"

    rest = paragraph("he ferry le", box("Bees dance."), "ft early.")
    dropped = paragraph("T", settings='<w:framePr w:dropCap="drop"/>')
    for content in (
        word(dropped + rest),
        word(rest.replace("</w:pPr>", f"</w:pPr>{box('T')}", 1)),
        odt(f"<text:p>{frame('T')}he ferry le{frame('Bees dance.')}ft early.</text:p>"),
    ):
        assert read(content, "a").sentences == ["The ferry left early.", "Bees dance."]


def test_a_frame_cuts_no_sentence():
    framed = paragraph("Bees dance.", settings='<w:framePr w:w="90"/>')
    body = framed.join(map(paragraph, ("The ferry", "left", "early.", "it rained.")))
    expected = "The ferry left early.\n\n" + "Bees dance.\n\n" * 3 + "it rained."
    assert read(word(body), "a").text == expected


def test_a_tab_between_words_is_handed_on():
    tab = "<w:r><w:tab/></w:r>"
    for content in (word(paragraph(tab, "A ", tab, "b")), odt("<text:p>A<text:tab/>b</text:p>")):
        assert extract(content, "a", None, "strict", prose_only=True).text == "A\tb"


def test_a_symbol_joins_no_words():
    def sign(font, code):
        return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'

    parts = ("Wait", sign("Symbol", "F0BE"), "go", sign("Wingdings", "F0E0"), "by\uf0e0the ")
    content = word(paragraph(*parts, sign("Symbol", "F062"), "-ray."))
    assert read(content, "a").text == "Wait—go by the β-ray."


@pytest.mark.parametrize(
    "cited",
    [
        opening(" ADDIN ZOTERO_ITEM CSL_CITATION {}") + run("Lee, op. cit.") + mark("end"),
        opening("ADDIN EN.CITE x")
        + opening("HYPERLINK x")
        + run("Lee, op. cit.")
        + 2 * mark("end"),
        f'<w:fldSimple w:instr=" CITATION Lee01 ">{run("Lee, op. cit.")}</w:fldSimple>',
        '<w:sdt><w:sdtPr><w:tag w:val="MENDELEY_CITATION_v3_e"/></w:sdtPr>'
        f"<w:sdtContent>{run('Lee, op. cit.')}</w:sdtContent></w:sdt>",
    ],
    ids=["Zotero", "EndNote", "Word", "Mendeley"],
)
def test_a_citation_field_is_left_out(cited):
    book = read(word(paragraph("It is so ", cited, " today.")), "a")
    assert (book.sentences, book.left_out) == (["It is so today."], {NonProse.CITATIONS: 3})


def test_a_bibliography_field_ends_where_it_says_and_one_with_no_end_hides_nothing():
    listed = paragraph(opening("ADDIN EN.REFLIST"), "Lee. Bees.") + paragraph(
        "Ng. Ants.", mark("end"), settings='<w:pStyle w:val="Bibliography"/>'
    )
    book = read(word(listed + paragraph("So.") + paragraph(opening("BIBLIOGRAPHY"), "Yes.")), "a")
    assert (book.sentences, book.left_out) == (["So.", "Yes."], {NonProse.REFERENCES: 4})


def test_odt_citations_formulas_and_bibliographies_are_left_out():
    start, end = (f'<text:reference-mark-{e} text:name="ZOTERO_ITEM x"/>' for e in ("start", "end"))
    body = f"""<text:p>It is {start}Lee, <text:span>ibid.</text:span>{end} so
        <d:frame {DRAW}><d:object href="./Object 1"/></d:frame>today.</text:p>
        <text:section text:name="ZOTERO_BIBL x"><text:p>Lee. Bees.</text:p></text:section>"""
    book = read(with_parts(odt(body), {"Object 1/content.xml": "<math><mi>x</mi></math>"}), "a")
    assert (book.sentences, book.notices) == (["It is so today."], [])
    assert book.left_out == {NonProse.CITATIONS: 2, NonProse.REFERENCES: 2, NonProse.CODE: 1}


def test_a_kept_note_follows_its_paragraph():
    body = paragraph("It is", '<w:r><w:footnoteReference w:id="2"/></w:r>', " so.")
    note = f'<w:footnote w:id="2">{paragraph("A no", "te.")}</w:footnote>'
    notes = f'<w:footnotes xmlns:w="{WORD}">{note}</w:footnotes>'
    content = related(body + paragraph("Yes."), "footnotes", "n.xml", notes)
    assert read(content, "a").left_out == {"notes": 2}
    kept = read(content, "a", keep=frozenset({NonProse.NOTES}))
    assert (kept.sentences, kept.left_out) == (["It is so.", "A note.", "Yes."], {})


def test_a_quotation_style_is_handed_on():
    body = paragraph("One.") + paragraph("Two.", settings='<w:pStyle w:val="Quote"/>')
    found = extract(word(body), "a", None, "strict", prose_only=True)
    assert [found.text[start:end] for start, end in found.quotations] == ["Two."]


@pytest.mark.parametrize(
    ("rows", "is_data"),
    [
        ([["Crop", "Yield"], ["Beans", "12"], ["Peas", "9"]], True),
        ([["Crop", "Remark"], ["Beans", "The frost took half of them."]], True),
        ([["Crop", "Remark"], ["Beans", prose("Ann")]], False),
        ([["Ann", "The frost took half of them."], ["Ben", "Then we shall sow again."]], False),
        ([["", "Down by the river"], ["", "We sat and wept"]], False),
    ],
)
def test_a_table_is_left_out_unless_it_lays_out_prose(rows, is_data):
    def table(whole, row, cell):
        return whole.format("".join(row.format("".join(map(cell.format, cells))) for cells in rows))

    in_word = table("<w:tbl>{}</w:tbl>", "<w:tr>{}</w:tr>", f"<w:tc>{paragraph('{}')}</w:tc>")
    in_odt = table(
        '<t:table xmlns:t="t">{}</t:table>',
        "<t:table-row>{}</t:table-row>",
        "<t:table-cell><text:p>{}</text:p></t:table-cell>",
    )
    words = " ".join(cell for row in rows for cell in row).split()
    for content in (
        word(paragraph("So.") + in_word),
        odt(f"<text:p>So.</text:p>{in_odt}"),
        table("<html>So.<table>{}</table></html>", "<tr>{}", "<td>{}").encode(),
        table("<TEI>So.<table>{}</table></TEI>", "<row>{}</row>", "<cell>{}</cell>").encode(),
    ):
        found = extract(content, "a", None, "strict", prose_only=True)
        assert found.text.split() == ["So.", *([] if is_data else words)]
        assert found.left_out == ({NonProse.TABLES: len(words)} if is_data else {})
