"""Prose that resembles what is left out stays, and what a page's layout left in the text goes."""

import textwrap

import pytest

from books import prose, read, word
from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.sentences import split_sentences

BEFORE, AFTER = prose("Ann"), prose("Ben")
LIST = "\n\n".join(
    ["References", *(f"Elm, F. ({1990 + n}). Silt. Made-Up Waters, 12(3), 1-9." for n in range(3))]
)
LOOKALIKES = {
    "lives": [
        f"J. S. Elm was born in Hull in {1680 + n}. He died in York in 1750." for n in range(4)
    ],
    "Russian": [f"А. С. Ольхин жил в {1800 + n} г., а Н. В. Дубов в 1841 г." for n in range(4)],
    "diary": [f"Jan. {n}, 1871. Wind N. E. Mr. J. Elm came aboard." for n in range(1, 6)],
    "numbers": [f"Prices rose by {n}.5%, 6.1%, 7.2% and 12.0%." for n in range(4)],
    "verse": ["so much rain\nupon", "the grey slate\nroof", "the cold\nchimney", "nobody\nhome"]
    * 2,
    "story": [f"“{prose('Cy', 3)}”", *(f"“No,” said {name}." for name in ("Al", "Bo", "Cy", "Di"))],
}
SILT = (
    "The pond below the mill silts up faster than the parish expects and nobody has yet found the"
    " money to dredge it or the courage to say so in the hearing of the miller. "
) * 6


def around(paragraphs, *more):
    return "\n\n".join([BEFORE, *paragraphs, AFTER, *more])


@pytest.mark.parametrize("name", LOOKALIKES)
def test_prose_that_resembles_a_list_a_table_or_a_quotation_stays_in_a_paper(name):
    found = read(around(LOOKALIKES[name], LIST))
    assert " ".join(found.sentences).split() == around(LOOKALIKES[name]).split()


@pytest.mark.parametrize(
    "block",
    [
        'import pandas as pd\ndef load(path):\n    """Read the book and drop the empty rows."""\n'
        "    return pd.read_csv(path)",
        "public class Pond {\n    private int depth;\n}",
        'ponds |> left_join(weirs, by = "name")',
        "pip install ponds\nsudo make install",
        "Plate 4. The last boat in her field.",
        " ".join(f"2.{n} On silt . . . . . . . . . . . .\t{n + 7}" for n in range(1, 15)),
    ],
)
def test_code_in_plain_words_plates_and_dotted_contents_are_left_out(block):
    assert read(around([block], LIST)).sentences == split_sentences(f"{BEFORE} {AFTER}")


@pytest.mark.parametrize(
    "cited", ["(see Elm, 1990, for a review)", "(ibid., 45)", "(Elm 1990, 3, 9)"]
)
def test_a_citation_goes_with_its_remarks(cited):
    assert "It silts up." in read(around([f"It silts up {cited}."], LIST)).sentences


@pytest.mark.parametrize("form", ["{0} {1}", "{0:3}\t{1}", "{1} {0}", "{0} {1}\n"])
@pytest.mark.parametrize("step", [1, 3])
def test_the_numbers_of_wrapped_lines_are_left_out(form, step):
    lines = textwrap.wrap(SILT, 60)
    numbered = [line if n % step else form.format(n, line) for n, line in enumerate(lines, 1)]
    if form.endswith("\n"):
        numbered = [line.rstrip() + "\n" * (step == 1) for line in numbered]
    found = read("\n".join(numbered))
    assert found.sentences == split_sentences(SILT)
    assert found.left_out == {NonProse.LINE_NUMBERS: len(lines) // step}


def test_numbered_sentences_keep_their_numbers():
    lines = [f"{n} {sentence}" for n, sentence in enumerate(split_sentences(BEFORE), 1)]
    assert read("\n".join(lines)).sentences == lines


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("T\n\nhe ferry left.", "a.txt"),
        (
            word("".join(f"<w:p><w:r><w:t>{t}</w:t></w:r></w:p>" for t in ("T", "he ferry left."))),
            "a.docx",
        ),
        ('<div style="float:left">T</div><p>he ferry left.</p>', "a.html"),
        ('<p><span class="dropcap">T</span>\nhe ferry left.</p>', "a.html"),
        ('<div><img alt="T"></div><p>he ferry left.</p>', "a.html"),
    ],
    ids=["text", "word", "block", "span", "picture"],
)
def test_a_drop_capital_that_stands_apart_joins_its_word(content, name):
    assert read(content, name).sentences == ["The ferry left."]


def test_a_word_of_one_letter_is_no_drop_capital():
    assert read("I\nwent home.").sentences == ["I went home."]


def test_a_floating_box_follows_the_sentence_that_it_interrupts():
    page = '<div>They met <div style="float: right">A box.</div> in the spring.</div>'
    assert read(page, "a.html").sentences == ["They met in the spring.", "A box."]


def test_a_paper_loses_the_numbers_of_its_lists():
    found = read(around(["1. We counted the boats.", "(b) We weighed the catch."], LIST))
    assert {"We counted the boats.", "We weighed the catch."} < set(found.sentences)


def test_a_papers_title_block_can_be_kept():
    source = f"---\nauthor: Gail Fir\n---\n\n{around([], LIST)}"
    assert "Gail Fir" in read(source, "a.md", keep=frozenset({NonProse.METADATA})).sentences[0]
