import io
import random
import textwrap
import zipfile

import pypdf
import pytest

from books import CHAPTERS, WORD, epub, in_every_format, odt, pdf, prose, read, tei, word, zipped
from sudmad_bench import InputError
from sudmad_bench.text.files import MAX_FILE_BYTES, extract_text
from sudmad_bench.text.sentences import split_sentences

BOOKS = in_every_format(CHAPTERS)
SENTENCES = split_sentences("\n\n".join(p for chapter in CHAPTERS.values() for p in chapter))


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.mark.parametrize("name", BOOKS)
def test_every_format_gives_the_same_book(name):
    book = read(BOOKS[name], name)
    assert book.sentences == SENTENCES
    assert book.sections == tuple(at // 16 for at in range(48))
    assert book.paragraphs == tuple(at // 8 for at in range(48))
    assert book.titles == list(CHAPTERS)
    assert book.left_out["headings"] == 6
    assert book.text == extract_text(BOOKS[name], name)
    assert [book.text[start:end] for start, end in book.spans] == SENTENCES
    assert book.place(24) == ("Chapter 2, line 11" if name == "a.txt" else "Chapter 2, para. 2")


@pytest.mark.parametrize("name", sorted(BOOKS.keys() - {"a.md"}))
def test_a_format_is_known_by_its_content(name):
    assert read(BOOKS[name], "Standard input").sentences == SENTENCES


@pytest.mark.parametrize("name", [*BOOKS, "a.pdf"])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name):
    rng, whole = random.Random(1000), BOOKS.get(name) or pdf([["One line.", "Another."]])
    for _ in range(25):
        at = rng.randrange(len(whole))
        damaged = whole[:at] + rng.randbytes(3) + rng.choice([b"", whole[at + 3 :]])
        try:
            assert read(damaged, name).sentences
        except InputError as error:
            assert name in str(error)


def test_a_play_in_tei_keeps_only_what_is_spoken():
    scene = (
        '<div type="scene"><head>Scene {0}</head><stage>A room.</stage><pb n="{0}0"/>'
        "<sp><speaker>ANN.</speaker><lg><l>The night is<stage>aside</stage>long,</l>"
        "<l>and cold.<note>An <hi>editor's</hi> note.</note></l></lg></sp>"
        "<sp><speaker>BEN.</speaker><p>So it is.</p></sp></div>"
    )
    acts = (f"<div><head>Act {n}</head>{scene.format(1)}{scene.format(2)}</div>" for n in "IV")
    front = "<front><castList><castItem>Ann</castItem></castList></front>"
    text = tei("".join(acts), front)
    play = read(text, "a.xml")
    assert play.sentences == ["The night is long, and cold.", "So it is."] * 4
    assert play.titles == ["Act I, Scene 1", "Act I, Scene 2", "Act V, Scene 1", "Act V, Scene 2"]
    assert play.place(3) == "Act I, Scene 2, p. 20"
    assert play.left_out == {
        **{"metadata": 2, "front and back matter": 1, "headings": 12},
        **{"speaker labels": 8, "stage directions": 12, "notes": 12},
    }
    assert read(text, "a.xml", lines=True).sentences[:2] == ["The night is long,", "and cold."]


def test_tei_gives_the_editors_reading():
    body = """<div type="letter" n="7"><p><s>It was <choice>
        <sic>teh</sic> <corr>the</corr> </choice>m <app><rdg>worst</rdg><lem>best</lem></app>
        <del>old</del><add>new</add> sum
        <lb break="no"/> mer<fw>12 HEAD</fw>&mdash;<!-- x -->&own;.</s><s>Yes.</s></p></div>"""
    book = read(tei(body, doctype='<!DOCTYPE TEI [<!ENTITY own "ever">]>'), "a.xml")
    assert book.sentences == ["It was them best new summer—ever.", "Yes."]
    assert book.titles == ["letter 7"]


def test_a_web_page_keeps_only_what_its_author_wrote():
    page = """<html><head><style>.off {display: none} @media print {.web {display: none}}</style>
        <body><nav>Home</nav><div><p>Share this</p><main><h1>Book</h1><h2>One</h2>
        <p class=web>It <i>w</i>as<span class="pagenum">[Pg 7]</span> 3 m<sup>2</sup>.<sup>1</sup>
        <span hidden>a</span><span class=off>b</span><span style="DISPLAY:none">c</span>
        It ends<a href="#n2">[2]</a>.<script>d</script><h2>Two</h2>Bare<br>lines<br><br>More
        <div class="footnotes"><p>A note.</p></div></main></div></body></html>"""
    book = read(page, "a.htm")
    assert book.sentences == ["It was 3 m2.", "It ends.", "Bare lines", "More"]
    assert [book.place(at) for at in (0, 1, 3)] == ["One, para. 1", "One, p. 7", "Two, p. 7"]
    assert (book.left_out["hidden text"], book.left_out["comments and sidebars"]) == (3, 2)


def test_a_gutenberg_page_loses_its_credits_and_contents():
    page = """<section class="pg-boilerplate">Free.</section><p>Produced by A. Reader</p>
        <table><tr><td><a href="#one">One</a></table><h2 id="one">One</h2><p>So."""
    assert read(page, "a.html").sentences == ["So."]


def test_text_after_a_stray_end_tag_or_deep_in_unclosed_tags_is_not_lost():
    assert read("<p>One.</p></body></html><p>Two.</p>", "a.html").sentences == ["One.", "Two."]
    assert len(read("<div>It goes on. " * 600, "a.html").sentences) == 600
    with pytest.raises(InputError, match="not readable HTML"):
        read("<div>It goes on. " * 5000, "a.html")


def test_markdown_notes_and_code_are_left_out():
    book = read(
        "So.[^a] Yes.\n\n[^a]: A note\nruns on.\n\n    And on.\n\n```\nx\n```\nEnd.", "a.md"
    )
    assert book.sentences == ["So.", "Yes.", "End."]


def test_an_epub_is_divided_by_its_contents_and_not_by_its_files():
    pages = ["<p>One.</p>", '<p>Still one.</p><p id="b">Two.</p>', "<h1>Third</h1><p>Three.</p>"]
    links = {"text/p%200.xhtml": "First", "text/p%201.xhtml#b": "Second", "text/p%202.xhtml": "3"}
    book = read(epub(pages, links), "a.epub")
    assert [book.title(at) for at in range(4)] == ["First", "First", "Second", "Third"]
    assert read(epub(pages), "a.epub").sections == (0, 1, 1, 2)


def test_an_epub_with_drm_is_named_and_one_with_obfuscated_fonts_is_read():
    def locking(name):
        listing = f'<encryption><CipherReference URI="{name}"/></encryption>'
        return epub(["<p>One.</p>"], extra={"META-INF/encryption.xml": listing})

    assert read(locking("OPS/font.otf"), "a.epub").sentences == ["One."]
    with pytest.raises(InputError, match="DRM"):
        read(locking("OPS/text/p%200.xhtml"), "a.epub")


def test_odt_notes_changes_and_hidden_text_are_left_out():
    body = """<text:tracked-changes><text:p>Deleted.</text:p></text:tracked-changes>
        <text:p text:style-name="P1">Styled</text:p>
        <text:p>One<text:s text:c="999999999"/>two<text:tab/>th<text:span>ree</text:span>.
        <text:note><text:p>A note.</text:p></text:note>
        <text:span text:style-name="T1">Hidden.</text:span></text:p>"""
    styles = """<style:style style:name="P1" style:parent-style-name="Heading_20_1"/>
        <style:style style:name="T1"><style:text-properties text:display="none"/></style:style>"""
    book = read(odt(body, styles), "a.odt")
    assert (book.sentences, book.titles) == (["One two three."], ["Styled"])


@pytest.mark.parametrize("namespace", [WORD, "http://purl.oclc.org/ooxml/wordprocessingml/main"])
def test_docx_is_read_as_word_shows_it(namespace):
    deleted_mark = '<w:pPr><w:pStyle w:val="Kop"/><w:rPr><w:del/></w:rPr></w:pPr>'
    body = f"""
        <w:p><w:pPr><w:pStyle w:val="Eigen"/></w:pPr>{run("Titel")}</w:p>
        <w:p>{deleted_mark}{run("The carter ")}</w:p><w:p>{deleted_mark}{run("sold ")}</w:p>
        <w:p>{run("the barge.")}{run(" Hidden.", "<w:vanish/>")}
          {run(" No.", '<w:rStyle w:val="H"/>')}{run(" Seen.", '<w:vanish w:val="0"/>')}</w:p>
        <w:p>{run("Page")}<w:r><w:br w:type="page"/><w:t>and</w:t><w:br w:type="column"/>
          <w:instrText>PAGE</w:instrText><w:t>well</w:t><w:noBreakHyphen/><w:t>made.</w:t></w:r>
        </w:p>"""
    styles = """<w:style w:styleId="Kop"><w:name w:val="heading 1"/></w:style>
        <w:style w:styleId="Eigen"><w:basedOn w:val="Kop"/></w:style>
        <w:style w:styleId="H"><w:rPr><w:vanish/></w:rPr></w:style>"""
    book = read(word(body, styles, namespace), "a.docx")
    assert book.sentences == ["The carter sold the barge.", "Seen.", "Page and well-made."]
    assert (book.titles, book.left_out) == (["Titel"], {"hidden text": 2, "headings": 1})


def test_chapters_typed_by_hand_in_word_are_found():
    texts = [text for title, body in CHAPTERS.items() for text in (title, *body)]
    title = f'<w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr>{run("A Tale")}</w:p>'
    book = read(word(2 * title + "".join(f"<w:p>{run(text)}</w:p>" for text in texts)), "a.docx")
    assert (book.sentences, book.titles) == (SENTENCES, list(CHAPTERS))


def test_a_pdf_loses_its_running_heads_page_numbers_and_footnotes():
    pages = []
    for title, paragraphs in CHAPTERS.items():
        lines = textwrap.wrap(" ".join(paragraphs), 60)
        pages += [[(16, title), *lines[:5], (8, "1 A note by"), (8, paragraphs[0][:8])], lines[5:]]
    heads = ("{} THE VILLAGE", "A. Writer {}")
    numbered = [[heads[n % 2].format(n), *page, f"- {n} -"] for n, page in enumerate(pages, 11)]
    book = read(pdf(numbered), "a.pdf")
    assert (book.sentences, book.titles) == (SENTENCES, list(CHAPTERS))
    assert book.left_out == {"running heads and page numbers": 36, "notes": 18, "headings": 6}
    assert [book.place(at) for at in (16, 31)] == ["Chapter 2, p. 3", "Chapter 2, p. 4"]


def test_a_pdfs_hyphen_stays_only_where_the_text_shows_that_it_belongs():
    lines = ["An extra-", "ordinary and well-", "made Anglo-", "Saxon barge was well-made."]
    expected = "An extraordinary and well-made Anglo-Saxon barge was well-made."
    assert read(pdf([lines]), "a.pdf").sentences == [expected]


def test_a_pdf_says_which_pages_have_no_text():
    assert "the first p. 2" in read(pdf([["One."], [], ["Two."]]), "a.pdf").notices[0]


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
def test_a_pdf_that_opens_without_a_password_is_read(algorithm):
    writer, saved = pypdf.PdfWriter(clone_from=io.BytesIO(pdf([["Words."]]))), io.BytesIO()
    writer.encrypt("", "owner", algorithm=algorithm)
    writer.write(saved)
    assert read(saved.getvalue(), "a.pdf").sentences == ["Words."]


@pytest.mark.parametrize(
    ("name", "content", "real_name"),
    [
        ("a.docx", zipped({"xl/workbook.xml": ""}), "an Excel workbook"),
        ("a.pptx", zipped({"ppt/presentation.xml": ""}), "PowerPoint"),
        ("a.odt", odt("", kind="spreadsheet"), "OpenDocument spreadsheet"),
        ("a.zip", zipped({"a.txt": "One."}), "a zip archive. Unpack it"),
        ("a.txt", b"\x1f\x8b\x08" + bytes(99), "gzip"),
        ("a.mobi", bytes(60) + b"BOOKMOBI", "Kindle"),
        ("a.txt", "<FictionBook><p>One.</p></FictionBook>", "FB2"),
        ("a.xml", "<notes><p>One.</p></notes>", "not TEI .its root is <notes>"),
        ("a.txt", '[{"text": "One."}]', "JSON"),
        ("a.csv", "author,text\nAnn,One.", "CSV"),
        ("a.txt", "1\r\n00:00:01,000 --> 00:00:02,000\r\nOne.", "subtitle"),
        ("a.txt", "From: Ann\nMIME-Version: 1.0\n\nOne.", "email"),
        ("a.xml", tei("<p>One.</q>"), "not readable XML .*line 1"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_anything_else_is_refused_by_its_real_name(name, content, real_name):
    with pytest.raises(InputError, match=f"{name} .*{real_name}"):
        read(content, name)


@pytest.mark.parametrize(
    "text", ["<Ann> said so.", "[1] It is so.", "{So} it is.", "From: Ann\nSo."]
)
def test_prose_that_opens_like_markup_is_prose(text):
    assert read(text).format == "plain text"


def test_a_loader_still_gets_data_as_it_stands():
    assert extract_text(b'{"text": "One."}', "a.json") == '{"text": "One."}'


def test_outside_entities_are_never_read(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("The secret.")
    (tmp_path / "outside.dtd").write_text('<!ENTITY x "The secret.">')
    doctypes = [
        f'<!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]>',
        f'<!DOCTYPE d SYSTEM "{(tmp_path / "outside.dtd").as_uri()}">',
    ]
    for doctype in doctypes:
        part = f"{doctype}<document><body><p><r><t>So &x;</t></r></p></body></document>"
        for content in (tei("<p>So &x;</p>", doctype=doctype), zipped({"word/document.xml": part})):
            with pytest.raises(InputError, match="other files are never read"):
                read(content, "a")
        assert "secret." not in read(f"{doctype}<p>So &x;</p>", "a.html").text


def test_entities_cannot_expand_without_limit():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    doctype = f'<!DOCTYPE TEI [<!ENTITY e0 "{prose("Ann")}">{entities}]>'
    with pytest.raises(InputError, match="not readable XML"):
        read(tei("<p>&e10;</p>", doctype=doctype), "a.xml")


@pytest.mark.parametrize(("stated", "cause"), [(MAX_FILE_BYTES + 1, "500 MB"), (9, "damaged")])
def test_an_archive_is_held_to_the_limit_and_to_its_stated_sizes(stated, cause):
    saved = io.BytesIO(epub(["<p>One.</p>"]))
    with zipfile.ZipFile(saved, "a") as archive:
        archive.getinfo("OPS/c.opf").file_size = stated
        archive.writestr("another", "")
    with pytest.raises(InputError, match=cause):
        read(saved.getvalue(), "a.epub")
