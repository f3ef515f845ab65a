import random
import textwrap

import pytest

from books import prose, read
from sudmad_bench import InputError
from sudmad_bench.text.manuscript import read_manuscript
from sudmad_bench.text.sentences import split_sentences

NAMES = ("Ann", "Ben", "Cy", "Di")
BODIES = [[prose(name), prose(name * 2)] for name in NAMES]
SENTENCES = split_sentences("\n\n".join(paragraph for body in BODIES for paragraph in body))
LAYOUTS = {
    "blank lines": lambda parts: "\n\n".join(parts),
    "a paragraph a line": lambda parts: "\n".join(parts),
    "wrapped, CRLF": lambda parts: "\n\n".join(textwrap.fill(p) for p in parts).replace(
        "\n", "\r\n"
    ),
    "double spaced": lambda parts: "\n\n\n".join(parts),
}


def book(titles, layout="blank lines"):
    parts = [part for title, body in zip(titles, BODIES, strict=True) for part in (title, *body)]
    return LAYOUTS[layout](parts)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "titles",
    [
        "CHAPTER I|CHAPTER II|CHAPTER III|CHAPTER IV",
        "Chapter One|Chapter Two|Chapter Three|Chapter Four",
        "Erstes Kapitel|Zweites Kapitel|Drittes Kapitel|Viertes Kapitel",
        "1|2|3|4",
        "IX|X|XI|XII",
        "1. fejezet|2. fejezet|3. fejezet|4. fejezet",
        "Глава 1. Дом|Глава 2. Сад|Глава 3. Лес|Глава 4. Мост",
        "第九回 甄士隐|第十回 贾雨村|第十一回 林黛玉|第十二回 薄命女",
        "פרק א|פרק ב|פרק ג|פרק ד",
        "الفصل ١|الفصل ٢|الفصل ٣|الفصل ٤",
        "ANN TO BEN|BEN TO ANN|ANN TO BEN|BEN TO ANN",
        "The Mill|A Ferry at Dusk|Harvest|Snow",
    ],
)
def test_headings_are_found_in_any_language_and_layout(titles, layout):
    found = read(book(titles.split("|"), layout))
    assert found.sentences == SENTENCES
    assert found.sections == tuple(at // 16 for at in range(64))
    assert found.titles == titles.split("|")


def test_a_heading_may_touch_wrapped_text_or_be_underlined():
    touching = "".join(
        f"Chapter {n}\n{textwrap.fill(' '.join(b))}\n" for n, b in enumerate(BODIES, 1)
    )
    for text in (touching, book([f"So went {name}.\n=======" for name in NAMES])):
        found = read(text)
        assert (found.sentences, len(found.titles)) == (SENTENCES, 4)


@pytest.mark.parametrize("divider", ["* * *", "\n\n"])
def test_stars_or_a_wide_gap_begin_a_section_without_a_title(divider):
    found = read(book([divider] * 4))
    assert (found.sentences, found.titles) == (SENTENCES, [""] * 4)
    assert found.title(20) == "section 2"


def test_stars_within_chapters_divide_nothing():
    text = book([f"CHAPTER {n}" for n in range(1, 5)]).replace(".\n\nThen", ".\n\n* * *\n\nThen")
    assert len(read(text).titles) == 4


def test_the_contents_and_subtitles_are_not_prose():
    titles = [f"CHAPTER {n}.\n\nThe tale of {name}" for n, name in enumerate((*NAMES, "Ed"), 1)]
    contents = "\n".join(
        f"{n}. The tale of {name} . . . {n}7" for n, name in enumerate((*NAMES, "Ed"), 1)
    )
    found = read(f"{contents}\n\n\n{book(titles[:4])}\n\n{titles[4]}\n\n{prose('Ed')}")
    assert found.sentences[:64] == SENTENCES
    assert found.titles[:2] == ["CHAPTER 1, The tale of Ann", "CHAPTER 2, The tale of Ben"]


@pytest.mark.parametrize(
    "interlude",
    [
        "“No”\n\n—Yes\n\nHe left.\n\nHELP!",
        "1. Flour\n\n2. Water\n\n3. Salt",
        "He read the sign:\n\nNO ENTRY",
        "Yours ever,\n\nANN",
        "She turned round quickly, and said\n\n“Go away.”",
        "The night is long\nAnd cold the stone\nAnd I must go\nAlone",
    ],
)
def test_speech_lists_quotations_signatures_and_verse_are_no_headings(interlude):
    text = book([interlude] * 4).partition(interlude)[2]
    found = read(text)
    assert (found.sentences, found.titles) == (split_sentences(text), [""])


def test_numbered_paragraphs_and_lines_stay():
    paragraphs = [f"{n}. {prose('Ann', 1 + 7 * (n % 2))}" for n in range(1, 13)]
    lines = [f"Line {n}" for n in range(1, 30)]
    for text in ("\n\n".join(paragraphs), "\n".join(lines), "\n\n".join(lines)):
        assert read(text).sentences == split_sentences(text)


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_short_verses_without_punctuation_are_no_headings(lines, gap):
    long = " ".join(["בן אדם שים פניך אל הרי ישראל והנבא אליהם"] * 4)
    verses = ["ויהי דבר יהוה אלי לאמר", long, long, long] * 5
    assert read(gap.join(verses), lines=lines).sentences == verses


def test_only_verse_is_judged_by_whole_sentences():
    assert read("The night is long,\nand cold.\n" * 9, lines=True).running.owners[:3] == [0, 0, 1]
    for line in (prose("Ann", 3).replace(".", ","), "Short and stopped."):
        assert read(f"{line}\n{line}\nIt ends.\n" * 9, lines=True).running is None


def test_the_numbers_of_stanzas_are_left_out_and_divide_nothing():
    stanza = (
        "The night is long and dark,\nand cold the stone;\nthe hounds begin to bark,\nI walk alone."
    )
    found = read("\n\n".join(f"{n}\n\n{stanza}" for n in range(1, 21)), lines=True)
    assert (found.sentences, found.titles) == (stanza.splitlines() * 20, [""])


def test_a_pattern_overrides_the_layout_and_none_keeps_every_line():
    text = book(["CHAPTER 1", "  -- by Ben", "CHAPTER 2", "  -- by Di"])
    for pattern in ("^-- by", r"^\s+--"):
        found = read(text, sections=pattern)
        assert found.titles == ["", "-- by Ben", "-- by Di"]
        assert [s for s in found.sentences if s not in SENTENCES] == ["CHAPTER 1", "CHAPTER 2"]
    found = read(text, sections="none")
    assert (found.sentences, set(found.sections)) == (split_sentences(text), {0})


def test_prose_that_a_pattern_matches_stays():
    found = read(
        book(["* * *"] * 4, "wrapped, CRLF"), sections="^Then CyCy walked slowly past the mill"
    )
    assert (found.sentences, found.sections.index(1)) == (SENTENCES, 40)


@pytest.mark.parametrize(("pattern", "cause"), [("(", "regular expression"), ("^Book", "No line")])
def test_a_bad_pattern_is_refused(pattern, cause):
    with pytest.raises(InputError, match=cause):
        read(prose("Ann"), sections=pattern)


@pytest.mark.parametrize("lines", [False, True])
def test_any_text_is_accounted_for(lines):
    """Each word is in one sentence or is counted as left out, and the numbering has no gap."""
    rng = random.Random(1000)
    pieces = [
        prose("Ann"),
        "So.",
        "A Title",
        "ANN.",
        "BEN.",
        "* * *",
        "12",
        "13",
        "I",
        "II",
        "and so",
    ]
    pieces += ["CHAPTER 1", "CHAPTER 2", "[Pg 3]", "[Footnote: No.]", "Word.[1]", "[1] Note."]
    for _ in range(150):
        chosen = rng.choices(pieces, k=rng.randrange(1, 40))
        text = prose("Al") + "".join(
            rng.choice([" ", "\n", "\n\n", "\n\n\n\n"]) + p for p in chosen
        )
        found = read(text, lines=lines)
        edges = [edge for span in found.spans for edge in span]
        assert edges == sorted(edges)
        for numbers in (found.sections, found.paragraphs):
            assert list(numbers) == sorted(numbers)
            assert set(numbers) == set(range(numbers[-1] + 1))
        assert len(found.titles) == found.sections[-1] + 1
        kept = " ".join(found.sentences).split()
        lost = sum(word != "*" for word in text.split()) - sum(word != "*" for word in kept)
        assert lost <= sum(found.left_out.values())
        for sentence, (start, end) in zip(found.sentences, found.spans, strict=True):
            assert (text[start], text[end - 1]) == (sentence[0], sentence[-1])


def test_a_real_book_is_divided_where_its_author_changes(real_corpora):
    found = read_manuscript(real_corpora / "books" / "whole_family.txt")
    at = found.sentences.index(next(s for s in found.sentences if s.startswith("I am relegated")))
    assert found.place(at) == "II. THE OLD-MAID AUNT, by Mary E. Wilkins Freeman, line 705"
    assert found.sections[at] == found.sections[at - 1] + 1
    assert not any("Gutenberg" in sentence for sentence in found.sentences)
