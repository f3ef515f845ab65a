"""The PDF reader, on pages that are drawn piece by piece, and on a paper that LaTeX sets."""

import io
import random
import shutil
import subprocess
import textwrap

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.formats import extract
from sudmad_bench.text.manuscript import parse_manuscript

SIGNS = "אבגדהוזחטיכלמנסעפצקרשתםןףץך\ue000\ufb01"
"""The signs of the font U, from the code 128."""
CJK = (
    "/Subtype/Type0/BaseFont/Ryumin-Light/Encoding/UniJIS-UCS2-{}/DescendantFonts[<<"
    "/Subtype/CIDFontType0/BaseFont/Ryumin-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)"
    "/Supplement 2>>/FontDescriptor<</FontName/Ryumin-Light/Flags 6/FontBBox[0 -200 1000 900]"
    "/Ascent 880/Descent -120>>>>]"
)
FONTS = {
    "R": "/Subtype/Type1/BaseFont/Times-Roman",
    "B": "/Subtype/Type1/BaseFont/Times-Bold",
    "I": "/Subtype/Type1/BaseFont/Times-Italic",
    "C": "/Subtype/Type1/BaseFont/Courier",
    "S": "/Subtype/Type1/BaseFont/Symbol",
    "U": "/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[128" + "/n" * len(SIGNS) + "]>>",
    "H": CJK.format("H"),
    "V": CJK.format("V"),
}
PEOPLE = ["ferryman", "captain", "neighbour", "miller", "farmer", "teacher", "doctor", "baker"]
SENTENCES = [
    f"The {who} went down to the {where} before dawn and waited there for the others."
    for where in ("quay", "river", "market")
    for who in PEOPLE
]


def shown(text, font="R", size=10, rise=0):
    """The operators that show a text where the last one ended."""
    if font in "HV":
        codes = text.encode("utf-16-be")
    else:
        codes = bytes(128 + SIGNS.index(sign) if sign in SIGNS else ord(sign) for sign in text)
    return f"/{font} {size} Tf {rise} Ts <{codes.hex()}> Tj "


def at(x, y, *parts, turn="1 0 0 1"):
    """A line, `y` points from the top. Each part is a text, or the arguments of `shown`."""
    texts = "".join(shown(part) if isinstance(part, str) else shown(*part) for part in parts)
    return f"BT {turn} {x} {800 - y} Tm {texts} ET\n"


def block(lines, x=72, y=60, font="R", size=10):
    return [at(x, y + 12 * row, (line, font, size)) for row, line in enumerate(lines)]


def wrapped(sentences, width=46):
    return textwrap.wrap(" ".join(sentences), width)


def stream(text):
    made = DecodedStreamObject()
    made.set_data(text.encode())
    return made


def drawn(*pages):
    writer = pypdf.PdfWriter()
    listed = "".join(f"/{name}<</Type/Font{font}>>" for name, font in FONTS.items())
    fonts = DictionaryObject.read_from_stream(io.BytesIO(f"<<{listed}>>".encode()), None)
    pairs = "".join(f"<{128 + n:x}> <{ord(sign):04x}>\n" for n, sign in enumerate(SIGNS))
    unicode_map = stream(f"{len(SIGNS)} beginbfchar\n{pairs}endbfchar")
    fonts["/U"][NameObject("/ToUnicode")] = writer._add_object(unicode_map)
    for content in pages:
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        page.replace_contents(stream("".join(content)).flate_encode())
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def read(*pages, keep=()):
    return parse_manuscript(drawn(*pages), "a.pdf", keep=frozenset(keep))


def in_order(pieces, order):
    if order == "by rows":
        return sorted(pieces, key=lambda piece: -float(piece.split()[6]))
    return random.Random(1).sample(pieces, len(pieces)) if order == "shuffled" else pieces


ORDERS = pytest.mark.parametrize("order", ["as read", "by rows", "shuffled"])


@ORDERS
@pytest.mark.parametrize("count", [2, 3])
def test_columns_are_read_in_turn_under_a_title_that_spans_them(order, count):
    lines = wrapped(SENTENCES, 100 // count)
    rows = len(lines) // count + 1
    page = [at(150, 30, ("A Title that Runs Across All the Columns", "R", 16))]
    for n in range(count):
        page += block(lines[n * rows : (n + 1) * rows], 60 + n * 470 // count)
    paper = read(in_order(page, order))
    assert paper.sentences == SENTENCES
    assert paper.titles == ["A Title that Runs Across All the Columns"]


def test_the_first_line_of_a_narrow_paragraph_is_no_heading():
    lines = [line for n in range(0, 12, 3) for line in wrapped(SENTENCES[n : n + 3], 52)]
    paper = read(block(lines))
    assert (paper.sentences, paper.titles) == (SENTENCES[:12], [""])


def test_a_sentence_runs_on_past_a_footnote_a_stamp_a_figure_and_a_table():
    lines = wrapped(SENTENCES[:8])
    stamp = at(30, 400, ("arXiv:0000.00000v1 [cs.CL]", "R", 20), turn="0 1 -1 0")
    note = at(72, 200, ("1", "R", 6, 3), ("A note on the ferry.", "R", 8))
    figure = [at(150, 40, ("Height", "R", 7)), at(72, 60, "Figure 1: The tides at the quay.")]
    cells = [(72, "Spring"), (150, "4.5"), (200, "12")]
    table = [at(x, y, cell) for y in (90, 102) for x, cell in cells]
    pages = [stamp, *block(lines[:6]), note], [*figure, *table, *block(lines[6:], y=140)]
    paper = read(*pages)
    assert (paper.sentences, set(paper.paragraphs)) == (SENTENCES[:8], {0})
    assert [paper.page(n) for n in (3, 4)] == ["1", "2"]
    counts = {"captions": 8, "tables": 6, "notes": 5, "running heads and page numbers": 2}
    assert paper.left_out == counts
    kept = read(*pages, keep=[NonProse.NOTES, NonProse.CAPTIONS]).sentences
    assert kept[:8] == SENTENCES[:8]
    assert "A note on the ferry." in kept[8] and kept[-1].endswith("The tides at the quay.")


@ORDERS
@pytest.mark.parametrize(("x", "step"), [(45, 1), (45, 5), (300, 1), (300, 5)])
def test_line_numbers_are_left_out_of_either_margin(order, x, step):
    lines = wrapped(SENTENCES[:12])
    numbers = [at(x, 48 + 12 * n, str(n)) for n in range(step, len(lines) + 1, step)]
    paper = read(in_order(block(lines) + numbers, order))
    assert (paper.sentences, paper.left_out) == (SENTENCES[:12], {"line numbers": len(numbers)})


def test_line_numbers_that_touch_their_lines_and_watermarks_are_left_out():
    lines = [f"{n} {line}" for n, line in enumerate(wrapped(SENTENCES), 1)]
    pages = [[*block(lines[n : n + 15]), at(100, 130, ("DRAFT", "R", 60))] for n in (0, 15, 30)]
    paper = read(*pages)
    assert paper.sentences == SENTENCES
    assert paper.left_out == {"line numbers": len(lines), "running heads and page numbers": 3}


@pytest.mark.parametrize(("initial", "rest"), [("T", "he captain"), ("A", "captain")])
@pytest.mark.parametrize(("rows", "size"), [(2, 23), (3, 44)])
@ORDERS
def test_a_drop_capital_opens_its_line(initial, rest, order, rows, size):
    lines = wrapped([f"{rest} came.", *SENTENCES[:4]])
    page = [at(72, 48 + 12 * rows, (initial, "R", size)), *block(lines[:rows], 73 + size * 0.73)]
    page += block(lines[rows:], y=60 + 12 * rows)
    opening = "The captain came." if initial == "T" else "A captain came."
    assert read(in_order(page, order)).sentences == [opening, *SENTENCES[:4]]


def test_an_accent_joins_the_letter_that_it_is_printed_on():
    acute, dieresis, dotless_i = "\xc2", "\xc8", "\xf5"
    page = [at(72, 60, "A"), at(83, 60, "e"), at(83.5, 60, acute), at(87.5, 60, "t")]
    page += [at(90.7, 60, acute), at(90.3, 60, "e na"), at(106.4, 60, dieresis)]
    page += [at(106.7, 60, dotless_i + "f.")]
    assert read(page).sentences == ["A été naïf."]


def test_ligatures_are_spelt_out_and_raised_marks_left_out():
    mark, ending = ("2,3", "R", 7, 4), ("rd", "R", 7, 4)
    paper = read([at(72, 60, ("The \ufb01rst", "U"), mark, " came on the 3", ending, " day.")])
    assert (paper.sentences, paper.left_out) == (
        ["The first came on the 3rd day."],
        {"note marks": 1},
    )


def test_code_and_formulas_are_known_by_their_fonts():
    page = [
        at(72, 60, "The height ", ("h", "I"), ("=", "S"), "2 of the tide at the quay is given by"),
        at(160, 84, ("h", "I"), (" = a + b", "S")),
        at(72, 108, "where both terms are known. We found them as follows."),
        *block(["fit <- lm(h ~ t)", "print(fit)"], y=132, font="C"),
    ]
    first = "The height of the tide at the quay is given by where both terms are known."
    assert read(page).sentences == [first, "We found them as follows."]
    assert "fit <- lm(h ~ t)" in " ".join(read(page, keep=[NonProse.CODE]).sentences)


@pytest.mark.parametrize("typed", [4, 8])
def test_typewritten_prose_is_not_code(typed):
    page = block(wrapped(SENTENCES[:typed]), font="C") + block(wrapped(SENTENCES[typed:8]), y=300)
    assert read(page).sentences == SENTENCES[:8]


def test_a_block_that_is_set_in_is_a_quotation_unless_it_is_the_abstract():
    page = block(wrapped(SENTENCES[:2], 50), 110) + block(wrapped(SENTENCES[2:6], 80), y=130)
    page += block(wrapped(SENTENCES[6:8], 50), 110, 210)
    found = extract(drawn(page), "a.pdf", None, "strict", prose_only=True)
    assert [found.text[a:b].split() for a, b in found.quotations] == [
        " ".join(SENTENCES[6:8]).split()
    ]


@pytest.mark.parametrize("label", ["{}.", "[{}]"])
def test_references_in_small_type_are_not_taken_for_footnotes(label):
    entries = [f"{label.format(n)} A. Writer. The tides. Quay Press, 199{n}." for n in (1, 2, 3)]
    page = block(wrapped(SENTENCES[:4])) + block(["REFERENCES", *entries], y=200, size=8)
    found = extract(drawn(page), "a.pdf", None, "strict", prose_only=True)
    assert found.text.split("\n\n")[-1] == entries[-1] and not found.left_out


def test_verse_keeps_its_lines():
    verse = ["The night is long and very cold,", "And all the hills are white,", "The fire is low,"]
    found = parse_manuscript(drawn(block(verse * 3)), "a.pdf", lines=True)
    assert found.sentences == verse * 3


@pytest.mark.parametrize("font", ["V", "H"])
def test_vertical_columns_run_from_right_to_left_without_their_ruby(font):
    sentences = ["今朝は大雨が降ったので私たちは家で本を読んだ。", "夜になって弟は川を見に行った。"]
    columns = list(enumerate(textwrap.wrap("".join(sentences), 14)))
    if font == "V":
        page = [at(500 - 20 * n, 60, (column, "V", 12)) for n, column in columns]
    else:
        signs = ((n, row, sign) for n, column in columns for row, sign in enumerate(column))
        page = [at(494 - 20 * n, 70 + 12 * row, (sign, "H", 12)) for n, row, sign in signs]
    paper = read([*page, at(509, 66, ("けさ", "V", 6)), at(300, 20, ("雨の日", "H", 9))])
    assert paper.sentences == sentences
    assert paper.left_out == {"notes": 1, "running heads and page numbers": 1}


def test_hebrew_is_read_from_the_right_with_its_numbers_and_its_columns():
    def column(word, right):
        line = f"{word} הלך אל הנהר בשנת 8491 עם כל אחיו."[::-1]
        return [at(right, 60 + 12 * row, (line, "U")) for row in range(5)]

    expected = [f"{word} הלך אל הנהר בשנת 1948 עם כל אחיו." for word in ("דוד", "משה")]
    assert read(column("משה", 80) + column("דוד", 320)).sentences == sorted(expected * 5)


def test_a_page_that_is_drawn_sideways_is_read():
    lines = enumerate(wrapped(SENTENCES[:3]))
    assert (
        read([at(72 + 12 * n, 700, x, turn="0 1 -1 0") for n, x in lines]).sentences
        == SENTENCES[:3]
    )


def test_what_cannot_be_read_is_refused_or_noticed():
    typed, unknown = block(wrapped(SENTENCES[:4])), [at(72, 300, ("\ue000" * 30, "U"))]
    with pytest.raises(InputError, match="do not say which letters"):
        read(unknown)
    assert "do not identify, read as U+FFFD: 1, the first p. 2" in read(typed, unknown).notices[0]
    scan = ["q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q ", at(300, 780, "2")]
    assert read(typed, scan).notices == ["Pages with no text layer: 1, the first p. 2."]
    assert "printed over each other" in read([*typed, at(75, 61, SENTENCES[9])]).notices[0]


def test_a_hostile_size_is_refused(monkeypatch):
    with pytest.raises(InputError, match="200,000 characters on a page"):
        read([at(72, 60 + n, (f"{n} words " * 3000, "R", 0.1)) for n in range(9)])
    monkeypatch.setattr("sudmad_bench.text.formats.pdf.document.MAX_PAGES", 2)
    with pytest.raises(InputError, match="limit of 2 pages"):
        read([], [], [])


@pytest.mark.slow
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_a_paper_gives_the_sentences_of_its_source(tmp_path, columns):
    if shutil.which("pdflatex") is None:
        pytest.skip("no pdflatex")
    text = " ".join(SENTENCES)
    source = rf"""\documentclass[{columns}]{{article}}\usepackage[switch]{{lineno}}\linenumbers
        \begin{{document}}\section{{Tides}} A na\"ive caf\'e\footnote{{A note.}} of Wroc\l{{}}aw
        is difficult to find when $x_i^2 + 1 < \alpha$ holds. {text}
        \begin{{table}}[t]\centering\begin{{tabular}}{{lrr}} Spring & 4.5 & 12 \\ Neap & 2.5 & 13
        \end{{tabular}}\caption{{Heights of the tide.}}\end{{table}}
        \subsection{{More}} {text} {text} \paragraph{{At last.}} {text}\end{{document}}"""
    (tmp_path / "a.tex").write_text(source)
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", "a"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    paper = parse_manuscript((tmp_path / "a.pdf").read_bytes(), "a.pdf")
    opening = "A naïve café of Wrocław is difficult to find when holds."
    assert paper.sentences == [opening, *SENTENCES * 4]
    assert paper.sentences == parse_manuscript(source.encode(), str(tmp_path / "a.tex")).sentences
