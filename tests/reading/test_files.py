import io
import random
import zipfile

import docx
import pypdf
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from books import pdf
from sudmad_bench import InputError
from sudmad_bench.text.files import MAX_FILE_BYTES, decode, extract_text, read_text
from sudmad_bench.text.sentences import split_sentences

FRENCH = "L’été dernier, nous étions à la mer. « Où êtes-vous ? » demanda sa sœur, fâchée.\r\n"
RUSSIAN = "Прошлым летом мы были на море. Сестра спросила, где мы живём и когда вернёмся домой.\n"
HEBREW = "בקיץ שעבר היינו בים. אחותי שאלה איפה אנחנו גרים ומתי נחזור הביתה אל המשפחה שלנו.\n"
JAPANESE = "去年の夏、私たちは海へ行きました。妹はいつ家に帰るのかと何度も尋ねました。\n"


def sentences_in(path):
    return split_sentences(read_text(path))


def write_pdf(path, pages):
    with rc_context({"pdf.fonttype": 42}), PdfPages(path) as pdf:
        for lines in pages:
            figure = Figure()
            for number, line in enumerate(lines):
                figure.text(0.1, 0.9 - number / 10, line)
            pdf.savefig(figure)
    return path


@pytest.mark.parametrize(
    ("text", "legacy"),
    [(FRENCH, "cp1252"), (RUSSIAN, "cp1251"), (HEBREW, "cp1255"), (JAPANESE, "cp932")],
)
def test_every_encoding_gives_the_same_text(text, legacy):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", legacy):
        assert decode((text * 3).encode(encoding), "a") == text * 3


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_late_in_the_file_is_seen(encoding):
    text = "These are plain words in a long file. " * 10_000 + FRENCH
    assert decode(text.encode(encoding), "a") == text


def test_a_guess_or_a_stray_byte_is_reported(caplog):
    polish = "Wczoraj śnieg zasypał całą wieś, a źrebię sąsiada uciekło aż za rzekę. " * 3
    assert decode(polish.encode("iso8859-2"), "a") == polish
    assert decode(FRENCH.encode() + b"It\x92s", "b") == FRENCH + "It\ufffds"
    assert decode(FRENCH.encode(), "c") + decode(b"plain", "d") == FRENCH + "plain"
    assert caplog.messages == [
        "a: The encoding was guessed to be ISO-8859-2. If that is wrong, name it with --encoding.",
        "b: Bytes that are not UTF-8 were read as U+FFFD: 1 in all, the first on line 2.",
    ]


def test_a_declared_encoding_is_obeyed():
    assert decode("é".encode(), "a", "latin-1") == "Ã©"
    assert decode("é".encode("utf-8-sig"), "a", "utf-8") == "é"
    with pytest.raises(InputError, match="a is not valid utf-8"):
        decode(b"caf\xe9", "a", "utf-8")
    with pytest.raises(InputError, match="Unknown encoding 'utf-9'"):
        decode(b"x", "a", "utf-9")


def test_markdown_markup_is_not_text(tmp_path):
    path = tmp_path / "a.MD"
    path.write_text(
        "---\ntitle: Hidden\n---\n# A *Title*\n\nSome **bold** [words](http://a.b/c)[^1]\n"
        "&amp; `code`.![picture](p.png)\n\n```\nx = 1\n```\n\n- An item\n\n> A <b>quote</b>.\n\n"
        "| Left | Right |\n|---|---|\n\n<!-- hidden -->\n\n<p>In a tag.</p>\n\n<style>p {}</style>"
    )
    assert sentences_in(path) == [
        *("A Title", "Some bold words & code.", "An item", "A quote."),
        "In a tag.",
    ]


def test_docx_has_tables_in_place_and_changes_accepted(tmp_path):
    document = docx.Document()
    document.add_heading("Title")
    table = document.add_table(1, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "In a merged cell."
    paragraph = document.add_paragraph("It\twas ")._p
    for tag, word in (("del", "bad"), ("moveFrom", "moved"), ("ins", "good.")):
        paragraph.append(
            parse_xml(f"<w:{tag} {nsdecls('w')}><w:r><w:t>{word}</w:t></w:r></w:{tag}>")
        )
    document.save(tmp_path / "a.docx")
    assert sentences_in(tmp_path / "a.docx") == ["Title", "In a merged cell.", "It was good."]


def test_pdf_sentences_run_over_lines_and_pages(tmp_path):
    pages = [["The ﬁrst sentence runs", "on and on. A second sen-", "1"], ["tence ends here.", "2"]]
    assert sentences_in(write_pdf(tmp_path / "a.pdf", pages)) == [
        "The first sentence runs on and on.",
        "A second sentence ends here.",
    ]


def test_scanned_and_encrypted_pdfs_are_named(tmp_path):
    with pytest.raises(InputError, match="no text layer"):
        extract_text(pdf([[]]), "scan.pdf")
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf([["Words."]])))
    writer.encrypt("secret", algorithm="RC4-128")
    writer.write(tmp_path / "locked.pdf")
    with pytest.raises(InputError, match="is encrypted"):
        read_text(tmp_path / "locked.pdf")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "is empty"),
        ("a.txt", b"\xef\xbb\xbf \r\n", "is empty"),
        ("a.docx", b"", "is empty"),
        ("a.txt", random.Random(1000).randbytes(4000), "binary"),
        ("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(100), "binary"),
        ("a.docx", b"PK\x03\x04 cut short", "not a readable .docx"),
        ("a.pdf", b"%PDF-1.4 cut short", "not a readable PDF"),
        ("a.txt", b"{\\rtf1 Words.}", "RTF"),
        ("a.txt", b"\xd0\xcf\x11\xe0" + bytes(99), "old Office"),
        ("a.txt", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        read_text(tmp_path / name)
    assert name in str(raised.value)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 500 MB"):
        read_text(tmp_path / "a.txt")


def test_a_docx_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", "x")
        archive.infolist()[0].file_size = MAX_FILE_BYTES + 1
    with pytest.raises(InputError, match="limit of 500 MB"):
        read_text(tmp_path / "a.docx")
