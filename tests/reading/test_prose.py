import textwrap
from xml.sax.saxutils import escape

import pytest

from books import prose, read, word
from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.layout.cuts import Cut, CutText
from sudmad_bench.text.sentences import split_sentences

BEFORE, AFTER = prose("Ann"), prose("Ben")
SENTENCES = split_sentences(f"{BEFORE} {AFTER}")
WORKS = [
    ("Alder", "Beth", 1998, "Silt in small ponds and what to do about it", "12", "101-119"),
    ("Birch", "Carl", 2004, "The weirs of the upper valley", "3", "7-15"),
    ("Cedar", "Dora", 2010, "Dredging for parishes", "41", "220-231"),
    ("Elm", "Fred", 2012, "Why the water is always brown in spring", "8", "55-60"),
    ("Fir", "Gail", 2015, "On painted poles", "19", "1-9"),
]
STYLES = {
    "APA": "{0}, {1[0]}. ({2}). {3}. Journal of Made-Up Waters, {4}(2), {5}.",
    "IEEE": "[{n}] {1[0]}. {0}, “{3},” J. Made-Up Waters, vol. {4}, pp. {5}, {2}.",
    "Vancouver": "{n}. {0} {1[0]}. {3}. J Made Up Waters. {2};{4}(2):{5}.",
    "MLA": "{0}, {1}. “{3}.” Made-Up Waters, vol. {4}, {2}, pp. {5}.",
    "ACL": "{1} {0} and Ida Oak. {2}. {3}. In Proceedings of the River Meeting, pages {5}.",
    "physics": "{1[0]}. {0} and I. Oak, Phys. Ponds {4}, 77 ({2}).",
    "books": "{0}, {1}. {3}. Leeds: Example Press, {2}.",
    "German": "{0}, {1} ({2}): Der Schlamm in den kleinen Teichen. Berlin: Beispiel, S. {5}.",
    "Russian": "{n}. Ольхин Б. В. Ил в малых прудах // Воды. — {2}. — № {4}. — С. {5}.",
    "Chinese": "[{n}] 王小明, 李华. 小池塘中的淤泥及其处理方法研究[J]. 水利学报, {2}, {4}(2): {5}.",
    "Japanese": "山田太郎（{2}）「小さな池の泥について」『水の研究』{4}巻, {5}頁。",
    "Arabic": "الحسن، محمد ({2}). الطمي في البرك الصغيرة. مجلة المياه، {4}(2)، {5}.",
}
ROWS = [("Year", "Depth", "Flow"), *((str(2000 + n), f"2.{n}1", f"0.4{n}") for n in range(4))]
NAMES = [("Site", "Keeper", "State"), *[("Old mill", "the parish", "badly silted")] * 3]
BLOCKS = {
    "aligned": (NonProse.TABLES, "\n".join("    ".join(row) for row in ROWS)),
    "spaced": (NonProse.TABLES, "\n".join(" ".join(row) for row in ROWS)),
    "tabbed": (NonProse.TABLES, "\n".join("\t".join(row) for row in NAMES)),
    "piped": (NonProse.TABLES, "\n".join(f"| {' | '.join(row)} |" for row in NAMES)),
    "a cell a line": (NonProse.TABLES, "\n".join(cell for row in ROWS for cell in row)),
    "commas": (NonProse.TABLES, "\n".join(",".join(row) for row in ROWS)),
    "SQL": (NonProse.CODE, "SELECT name, depth\nFROM ponds\nWHERE depth > 2\nORDER BY name;"),
    "HTML": (NonProse.CODE, '<div class="pond">\n<p>The mill</p>\n</div>'),
    "one line": (NonProse.CODE, 'pond <- read.csv("pond.csv")'),
    "R": (
        NonProse.CODE,
        "library(ponds)\n# Fit the model to all of the years\nfit <- lm(depth ~ year, data = pond)"
        '\nplot(fit, main = "Depth of the pond by year")\nsummary(fit)\n'
        "## Estimate Std. Error\n## year -0.145 0.012",
    ),
    "Python": (
        NonProse.CODE,
        "import csv\n\ndef mean_depth(rows):\n    total = 0\n    for row in rows:\n"
        "        total += row.depth\n    return total / len(rows)",
    ),
    "C": (
        NonProse.CODE,
        "int total(int *depth, int n)\n{\n    int sum = 0;\n    while (n--)\n"
        "        sum += depth[n];\n    return sum;\n}",
    ),
    "shell": (NonProse.CODE, "$ git clone ponds\n$ cd ponds\n$ make -j4 install\n$ ./ponds --help"),
    "JSON": (NonProse.CODE, '{\n  "name": "mill pond",\n  "depth": 2.3,\n  "dredged": false\n}'),
    "formula": (NonProse.CODE, "d(t) = α + β · t + ε    (1)"),
    "caption": (NonProse.CAPTIONS, "Figure 2: The pond in spring. The pole is on the left."),
    "APA caption": (NonProse.CAPTIONS, "Table 2\n\nDepths of the Pond by Year"),
    "German caption": (NonProse.CAPTIONS, "Abb. 3.1. Der Teich im Frühling."),
    "Chinese caption": (NonProse.CAPTIONS, "图1 春天的池塘"),
    "links": (NonProse.LINKS, "Our data: https://example.org/data\nwww.example.org/ponds"),
}
QUOTATION = (
    "The pond was then so deep that a man on a horse could not have crossed it, and the miller"
    " kept a boat for the purpose."
)


def listed(style="APA", gap="\n\n", width=1000):
    entries = (STYLES[style].format(*work, n=n) for n, work in enumerate(WORKS, 1))
    return gap.join(textwrap.fill(entry, width, subsequent_indent="  ") for entry in entries)


def between(block):
    return f"{BEFORE}\n\n{block}\n\n{AFTER}"


def paper(body):
    return f"{between(body)}\n\nReferences\n\n{listed()}"


def typed(text):
    """A .docx with an ordinary paragraph for each line."""
    lines = (escape(line).replace("\t", "</w:t><w:tab/><w:t>") for line in text.splitlines())
    return word("".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in lines))


@pytest.mark.parametrize("layout", [{}, {"gap": "\n", "width": 60}], ids=["spaced", "wrapped"])
@pytest.mark.parametrize("style", STYLES)
def test_a_reference_list_needs_no_heading(style, layout):
    entries = listed(style, **layout)
    found = read(between(entries))
    assert found.sentences == SENTENCES
    assert found.left_out == {NonProse.REFERENCES: len(entries.split())}


@pytest.mark.parametrize("name", ["References", "7. Literaturverzeichnis", "Список литературы"])
@pytest.mark.parametrize("mark", ["", "# "])
def test_one_entry_is_a_list_under_its_heading_and_an_appendix_stays(name, mark):
    entry = "Elm, F. (2010). Dredging for parishes. Example Press."
    text = f"{mark}Ponds\n\n{BEFORE}\n\n{mark}{name}\n\n{entry}\n\n{mark}Appendix\n\n{AFTER}"
    found = read(text, "a.md" if mark else "a.txt")
    assert (found.sentences, found.titles) == (SENTENCES, ["Ponds", "Appendix"])


@pytest.mark.parametrize("name", BLOCKS)
def test_an_unmarked_block_is_left_out_and_counted(name):
    kind, block = BLOCKS[name]
    for found in read(between(block)), read(typed(between(block)), "a.docx"):
        assert (found.sentences, found.left_out) == (SENTENCES, {kind: len(block.split())})


@pytest.mark.parametrize("name", BLOCKS)
def test_a_kind_that_is_kept_is_kept_whole(name):
    kind, block = BLOCKS[name]
    assert not read(between(block), keep=frozenset({kind})).left_out


def test_kept_references_keep_their_years():
    found = read(between(listed()), keep=frozenset({NonProse.REFERENCES}))
    assert found.sentences == split_sentences(between(listed()))


@pytest.mark.parametrize(
    "block",
    [
        "Boston, Mass., Jan. 5, 1862.\n\nTo J. W. Smith, Esq., 12 W. 3rd St.\n\nDear Sir,",
        "The night is long,\n    And cold the stone;\nThe mill is still,\n    And I alone.",
        "“Yes.”\n\n“No.”\n\n“In 1848?”\n\n“No, 1849.”\n\n“Mr. J. B. Hill said 1850.”",
        "1. The pond was dug in 1790.\n2. It was dredged in 1851.\n3. It froze in 1895.",
        "In 1998, 12.5% of 340 ponds were dry, against 9.1% in 1990 and 7.7% in 1985-1986.",
        "Table 2 shows the depths. Figure 3 shows the pond.",
        "The depths are all given, with their dates and their errors, in\nTable 2. They fell.",
        "He left (in 1848) and came back (June 1851) to the mill (Leeds, 1852).",
    ],
    ids=["letter", "verse", "dialogue", "list", "figures", "mention", "wrapped mention", "dates"],
)
def test_prose_that_is_rich_in_signs_stays(block):
    text = "\n\n".join([between(block), *[BEFORE] * 20])
    assert " ".join(read(text, sections="none").sentences).split() == text.split()


def test_a_caption_shows_that_single_words_are_cells():
    cells = "\n\n".join(cell for row in NAMES for cell in row)
    assert read(between(f"Table 1: Sites\n\n{cells}")).sentences == SENTENCES


def test_a_sentence_runs_on_past_a_table_or_a_formula():
    table = f"Table 1: Depths.\n\n{BLOCKS['aligned'][1]}\n\nSource: the parish."
    for block in table, BLOCKS["formula"][1]:
        found = read(between(f"The pond was\n\n{block}\n\nnever dredged."))
        assert found.sentences[8:-8] == ["The pond was never dredged."]


@pytest.mark.parametrize(
    "sentence",
    [
        "Ponds silt up (Alder 1998), as Birch (2004) says.",
        "Ponds silt up (see Alder et al., 1998, p. 4; van Elm &\nFir, 2012a), as Birch says.",
        "Ponds silt up [1], [3]–[5], as Birch [2, p. 9] says.",
        "Ponds silt up [Ald98, BC04], as Birch² says.",
        "Ponds silt up (Alder 104), as Birch says.",
        "Ponds silt up (https://example.org/a_(b)?c=1), as Birch <cb@example.org> says.",
        "Ponds silt up doi:10.1000/182, as Birch says.",
        "Ponds silt up (p < 0.05), as Birch d(t) = α + 2t says.",
        "Ponds silt up x ∈ {1, . . . , n}, as Birch β says.",
        "Ponds silt up (), as Birch says .",
    ],
)
def test_citations_addresses_and_formulas_are_taken_out_of_sentences(sentence):
    assert read(paper(sentence)).sentences[8:-8] == ["Ponds silt up, as Birch says."]


def test_numbers_in_round_brackets_are_citations_if_the_list_is_numbered_so():
    text = "Ponds silt up (1, 3-5), as Birch says.²,³ We had three kinds (9)."
    found = read(f"{between(text)}\n\n{listed('Vancouver')}")
    assert found.sentences[8:-8] == ["Ponds silt up, as Birch says.", "We had three kinds (9)."]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (NonProse.HEADINGS, "".join(f"CHAPTER {n}\n\n{BEFORE}\n\n" for n in (1, 2, 3))),
        (NonProse.NOTES, between("[Footnote: An aside.]")),
        (NonProse.SPEAKERS, "ANN.\nWho is there?\n\nOLD BEN.\nOnly the wind.\n\n" * 3),
        (NonProse.GUTENBERG, between("*** END OF THE PROJECT GUTENBERG EBOOK A TALE ***")),
        (NonProse.CITATIONS, between("It is at https://example.org/a now.")),
    ],
    ids=lambda value: value[:8],
)
def test_every_kind_can_be_kept(kind, text):
    assert set(read(text).left_out) == {kind}
    assert " ".join(read(text, keep={kind}).sentences).split() == text.split()


def test_what_only_resembles_a_citation_stays_in_a_paper():
    text = "A pond (Table 4) of 3 m² was dug (March 1991), and I paid a man 5 pounds (or 6)."
    assert read(paper(text)).sentences[8:-8] == [text]


@pytest.mark.parametrize(
    ("name", "block"),
    [
        ("a.txt", textwrap.indent(textwrap.fill(QUOTATION), "    ")),
        ("a.txt", f"“{QUOTATION}” (Alder 1998)"),
        ("a.md", f"> {QUOTATION}"),
    ],
)
def test_a_block_quotation_is_left_out_of_a_paper_only(name, block):
    body = f"The miller wrote:\n\n{block}"
    assert read(paper(body), name).sentences[8:-8] == ["The miller wrote:"]
    for found in read(between(body), name), read(paper(body), name, keep={NonProse.QUOTATIONS}):
        assert QUOTATION in " ".join(found.sentences)


def test_a_papers_title_block_and_labels_are_left_out():
    top = "Silt\n\nB. Alder, Dept. of Ponds, Leeds, U.K.\n\nAbstract. Ponds silt up.\n\n"
    found = read(top + paper("Theorem 1 (Elm). All do.\n\nProof. Look.\n\n• Ours did."))
    added = ["All do.", "Look.", "Ours did."]
    assert found.sentences == ["Ponds silt up.", *SENTENCES[:8], *added, *SENTENCES[8:]]


def test_of_the_users_own_lines_only_a_reference_list_is_dropped():
    lines = [*SENTENCES[:8], *BLOCKS["spaced"][1].splitlines(), "Figure 1: Us.", *SENTENCES[8:]]
    assert read("\n".join([*lines, "", listed()]), lines=True).sentences == lines


def test_a_file_without_prose_is_refused_with_the_way_to_read_it():
    with pytest.raises(InputError, match=r"apart from reference lists.*--keep"):
        read(listed())


def test_a_heading_leaves_the_verse_below_it():
    heading = "פרק {}"
    verses = ["הילד הלך אל הים בבוקר", "ותבוא רוח גדולה מן המערב " * 7, "וילכו לישון"] * 4
    chapters = [f"{heading.format(n)}\n\n" + "\n".join(verses) for n in (1, 2, 3)]
    found = read("\n\n".join(chapters))
    assert found.titles == [heading.format(n) for n in (1, 2, 3)]
    assert found.sentences == [verse.strip() for verse in verses] * 3


def test_offsets_are_followed_through_cuts():
    rest = CutText("one two three four")
    rest.cut([Cut(3, 7, NonProse.NOTES)])
    rest.cut([Cut(0, 4, NonProse.NOTES)])
    assert (rest.text, rest.current([0, 5, 8, 14, 18])) == ("three four", [0, 0, 0, 6, 10])
